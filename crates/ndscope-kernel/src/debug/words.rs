//! The numbers that the host and the probes' OpenCL C must agree on.

use crate::rewrite::Frame;

/// Numbers its names from 0, and defines each as a macro for the probe.
macro_rules! numbered {
    ($(#[$about:meta])* $module:ident { $($(#[$each:meta])* $name:ident,)* }) => {
        $(#[$about])*
        #[allow(dead_code, reason = "some are for the probe only")]
        pub mod $module {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Numbers { $($name,)* Count }
            $($(#[$each])* pub const $name: usize = Numbers::$name as usize;)*
            pub const COUNT: usize = Numbers::Count as usize;
            pub const NAMES: &[&str] = &[$(stringify!($name)),*];
        }
    };
}

numbered! {
    /// The words that every probe of the debugger takes and gives back. [`SHARDS`] sums follow, of
    /// what atomics gave and what was read from global memory that the kernel writes.
    head {
        LOCAL_X,
        LOCAL_Y,
        LOCAL_Z,
        GROUP_ITEMS,
        /// A work-item is *spent* after so many steps: it leaves every loop.
        LIMIT,
        /// The lowest such work-item, inverted in 32 bits.
        SPENT,
        /// Only in this group is `STUCK` kept.
        GROUP,
        /// Plus 1, the only work-item of a group that need run. Zero for all.
        ONLY,
        /// Inverted in 32 bits: the fewest barriers that a spent work-item had passed, above its
        /// number in its group.
        STUCK,
        /// Those barriers in full, likewise inverted.
        HORIZON,
    }
}

pub const SHARDS: usize = 32;
pub const ITEM_BITS: u32 = 13;

numbered! {
    /// The start of the recorder's buffer, from which all its offsets count. For each private
    /// object there follow its address's slot, its own slot and its bytes.
    orders {
        STEP_LIMIT,
        /// Where the work-items' states are, and the words of each.
        STATES,
        STATE_WORDS,
        /// A byte for each site, and then for each of the checker's, which is set if it is sought.
        MARKS,
        IS_BACKWARD,
        /// No window begins after more barriers than this.
        LAST_EPOCH,
        /// Writes to `PEEK_BYTES` at this offset in this object go into two arrays of cells: those
        /// before `LAST_EPOCH`, and those in it, with their work-item.
        PEEK_OBJECT,
        PEEK_OFFSET,
        PEEK_REALM,
        PEEK_BYTES,
        CELLS,
        TICKETS,
    }
}

numbered! {
    /// A work-item's state. Two addresses of each object follow: in its realm, and in its space.
    state {
        /// This state's offset, and its work-item's number in the group.
        OWN,
        MEMBER,
        PHASE,
        /// The log's next word, and its end.
        CURSOR,
        END,
        STEPS,
        /// The barriers that it has passed.
        EPOCH,
        HASH,
        /// The window begins at step `START`, or at that visit of this site plus 1.
        START_SITE,
        START,
        /// Until then, these are kept up to date. Zero for none.
        IMAGE,
        VISITS,
        FIRST_STEP,
        FIRST_EPOCH,
        /// As the window's last step began.
        LAST_HASH,
        /// The hash at this step goes into `CHECKED`.
        CHECK,
        CHECKED,
        /// A marked site among these steps, the second not included, goes into `FOUND`, plus 1.
        SEEK_FROM,
        SEEK_TO,
        FOUND,
        HAS_ENDED,
    }
}

numbered! {
    phase {
        IDLE,
        /// Only its writes before `LAST_EPOCH` are wanted, so it runs at nearly its usual speed.
        STORING,
        WAITING,
        LOGGING,
        DONE,
        /// It has come to the limit of its steps.
        CUT_OFF,
    }
}

numbered! {
    /// The lowest 4 bits of an event's first word. Above them are 4 flags, 24 bits of length and
    /// 32 of operand.
    event {
        /// Of the operand's site.
        STEP,
        /// At the operand's offset in the image. A word with up to 8 bytes follows.
        VALUE,
        /// That stretch of the image has no value.
        CLEAR,
        /// Into shared memory of the operand's realm. The address follows, and then the bytes.
        STORE,
        /// Likewise, for what a load gave.
        SEEN,
        /// The operand orders the next stores among those of the group's atomics.
        TICKET,
        BARRIER,
    }
}

/// The value is a number, and so the same in every run that takes the same course.
pub const IS_HASHED: u64 = 16;
/// The address may be that of a private variable.
pub const MAY_BE_PRIVATE: u64 = 32;
pub const IS_PRIVATE: u64 = 64;

numbered! {
    /// The start of a search's buffer. [`HIT_ROWS`] rows of work-item, step and trap follow, and
    /// then the answers.
    quest {
        /// The steps from here to there count, both included.
        FROM_ITEM,
        FROM_STEP,
        TO_ITEM,
        TO_STEP,
        WANTS_LAST,
        /// The best work-item with a hit: plus 1 if the last is wanted, and else inverted in 32 bits.
        BEST,
        /// The visit of its site at which a question is answered.
        VISIT,
    }
}

pub const HIT_ROWS: usize = 1024;

/// A site's visits are numbered within each epoch.
pub fn next_visit(last: u64, epoch: u64) -> u64 {
    if last >> 32 == epoch & 0xffff_ffff { last + 1 } else { epoch << 32 | 1 }
}

pub fn define(frame: &mut Frame) {
    let all = [
        ("HEAD", head::NAMES),
        ("ORDERS", orders::NAMES),
        ("STATE", state::NAMES),
        ("PHASE", phase::NAMES),
        ("EVENT", event::NAMES),
        ("QUEST", quest::NAMES),
    ];
    for (family, names) in all {
        frame.define(&format!("{family}_COUNT"), names.len());
        names.iter().enumerate().for_each(|(number, name)| frame.define(name, number));
    }
    frame.define("SHARDS", SHARDS);
    frame.define("ITEM_BITS", ITEM_BITS);
    frame.define("HIT_ROWS", HIT_ROWS);
    frame.define("IS_HASHED", IS_HASHED);
    frame.define("MAY_BE_PRIVATE", MAY_BE_PRIVATE);
    frame.define("IS_PRIVATE", IS_PRIVATE);
}
