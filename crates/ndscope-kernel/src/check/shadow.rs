//! Makes accesses leave their marks in shadow memory, which shows races and reads of what nobody
//! wrote. `stamps.cl` and `cells.cl` tell how.

use super::checker::{Checker, Knowledge};
use super::extents::FIRST_OBJECT;
use super::log::Fault;
use super::shadow_plan::How;
use crate::analysis::Touch;
use crate::rewrite::{Frame, Given};
use crate::syntax::Node;
use std::fmt::Write;

/// No GPU has more groups running on one compute unit, nor more local memory there.
const MOST_RESIDENT_GROUPS: u64 = 32;
const MOST_LOCAL_BYTES: u64 = 256 << 10;

/// The granules of an access that are noted without a call.
const MOST_INLINED: u64 = 4;

/// With more accesses that may race, a quick or a detailed probe calls a function for each.
/// Inlining them all can take PoCL minutes.
const MOST_CONTESTED: [usize; 2] = [40, 8];

/// Statements for an access that is known to lie at `offset` within `extent`.
pub fn note<'a>(
    checker: &mut Checker<'a>,
    touch: &Touch<'a>,
    extent: &str,
    offset: &str,
    stored: Option<&str>,
) -> String {
    let Some(How { cells, is_contested, is_tolerant }) = checker.known.shadow.how(touch) else {
        return String::new();
    };
    let site = checker.site(touch.node, touch.usage, Fault::Race);
    let unset = checker.site(touch.node, touch.usage, Fault::Unset);
    checker.marks.extend(is_contested.then_some(site));
    let mark = format!(
        "{} * __nd_MARK{}",
        checker.marks.len(),
        if is_tolerant { " | __nd_TOLERANT" } else { "" }
    );
    // An exchange may be what first sets a value.
    let is_exchange = touch
        .node
        .builtin()
        .is_some_and(|(name, _)| name.contains("_xchg") || name.contains("atomic_exchange"));
    let flags = [
        (is_contested, "CONTESTED"),
        (touch.usage.reads() && !is_exchange, "READS"),
        (touch.usage.writes(), "WRITES"),
        (touch.usage.writes() && touch.is_atomic, "ATOMIC"),
        (cells.has_readers, "HAS_READERS"),
        (cells.has_atomics, "HAS_ATOMICS"),
        (cells.may_be_unset && (touch.usage.reads() || touch.is_atomic), "MAY_BE_UNSET"),
        (touch.is_record, "RECORD"),
        (!cells.exist, "NO_CELLS"),
        (touch.node.is_copy(), "COPY"),
    ];
    let how =
        String::from_iter(flags.iter().filter(|it| it.0).map(|it| format!(" | __nd_{}", it.1)));
    let (kind, mut text, mut done) =
        (if cells.is_global { "global" } else { "local" }, String::new(), 0);
    let granule = cells.granule;
    let is_large =
        checker.known.shadow.contested > MOST_CONTESTED[usize::from(checker.is_detailed)];
    for &(start, length) in &touch.pieces {
        let value = |at: u64| {
            stored.map(|it| format!("(__private const __nd_byte *)&{it} + {}", done + at))
        };
        if length > MOST_INLINED * granule || touch.is_record || is_contested && is_large {
            let value = value(0).unwrap_or("0".into());
            _ = write!(
                text,
                "__nd_note_all_{kind}(__nd, {site}, {extent}.cell, {extent}.object, {offset} + {start}, {length}, {granule}, 0{how}, {mark}, {value}); "
            );
        } else {
            for at in (0..length).step_by(granule as usize) {
                let hash = value(at).map_or("0".into(), |it| format!("__nd_hash({it}, {granule})"));
                let place = format!("{offset} + {}", start + at);
                _ = write!(
                    text,
                    "if (__nd_note_{kind}(__nd, {site}, {extent}, {place}, {granule}, 0{how}, {mark}, {hash}) && (0{how}) & __nd_READS) \
                    __nd_fault({unset}, {place}, {extent}.object, 0, 0); "
                );
            }
        }
        done += length;
    }
    text
}

pub fn frame(checker: &Checker<'_>, frame: &mut Frame) {
    let Knowledge { subject, shadow, .. } = checker.known;
    if shadow.is_empty() {
        frame.define("pass(context, fences)", "(fences)");
        frame.members += "uint waits;";
        return;
    }
    let is_pooled = shadow.local_words * 8 > subject.spare_local_bytes();
    let cell = if is_pooled { "__global" } else { "__local" };
    frame.define("MARK_BITS", usize::BITS - checker.marks.len().leading_zeros());
    frame.define("HAS_COPIES", u8::from(subject.program.any(Node::is_copy)));
    frame.define("HAS_GLOBAL_RACES", u8::from(shadow.has_global_races()));
    _ = write!(
        frame.members,
        "ulong local_stamp, global_stamp, epoch_unit; uint group_shift, waits; {cell} ulong *local_cells;"
    );
    frame.functions += include_str!("stamps.cl");
    for (kind, is_global, cell) in [("global", "1", "__global"), ("local", "0", cell)] {
        let text = include_str!("cells.cl").replace("KIND", kind).replace("IS_GLOBAL", is_global);
        frame.functions += &text.replace("CELL ", &format!("{cell} "));
    }
    frame.entry += "__nd_start_stamps(__nd);\n";
    frame.keep(Given::buffer("__nd_global_cells", shadow.global_words, &[], false));
    let table = unwritten_table(checker.known);
    frame.keep(Given::buffer("__nd_unwritten", table.len() as u64, &table, false));
    if shadow.local_words == 0 {
        return;
    }
    frame.given.push(Given::number("__nd_local_words", shadow.local_words));
    if is_pooled {
        borrow_cells(checker.known, frame);
    } else {
        frame.given.push(Given::local("__nd_local_cells", shadow.local_words));
        frame.entry += "__nd->local_cells = __nd_local_cells;\n";
    }
    frame.entry += "for (__nd_uint __nd_at = __nd_local_item(); __nd_at < (__nd_uint)__nd_local_words; __nd_at += __nd_group_items())\n\
                    __nd->local_cells[__nd_at] = 0;\n__nd_barrier();\n";
}

fn borrow_cells(Knowledge { subject, shadow, .. }: &Knowledge<'_>, frame: &mut Frame) {
    let device = &subject.target.device;
    let used = subject.used_local_bytes().max(1);
    let each =
        if subject.is_cpu() { 2 } else { (MOST_LOCAL_BYTES / used).clamp(2, MOST_RESIDENT_GROUPS) };
    let slots = (each * u64::from(device.compute_units.max(1)))
        .min(subject.work_items().div_ceil(subject.group_items.unwrap_or(1)));
    frame.functions += include_str!("pool.cl");
    frame.given.extend([
        Given::buffer("__nd_pool", slots * shadow.local_words, &[], false),
        Given::buffer("__nd_locks", slots, &[], false),
        Given::number("__nd_slots", slots),
    ]);
    frame.entry += "__local __nd_uint __nd_loan[2];\n\
                    __nd->local_cells = __nd_pool + __nd_local_words * __nd_borrow(__nd_locks, __nd_slots, __nd_loan);\n";
    frame.exit += "__nd_give_back(__nd_locks, __nd_loan);\n";
}

/// As `__nd_was_unwritten` reads it.
fn unwritten_table(known: &Knowledge<'_>) -> Vec<u64> {
    let objects = &known.provenance.objects;
    let starts = (FIRST_OBJECT + objects.len() + 1).next_multiple_of(2);
    let mut table = vec![starts as u64; starts];
    for (at, (object, _)) in objects.iter().enumerate() {
        table.extend(
            known
                .shadow
                .unwritten
                .get(object)
                .into_iter()
                .flatten()
                .flat_map(|it| [it.start, it.end]),
        );
        table[FIRST_OBJECT + at + 1] = table.len() as u64;
    }
    table
}
