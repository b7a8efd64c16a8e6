//! What a traced kernel takes, and how it begins and ends.

use super::{Errand, Tracer};
use crate::debug::sharing::Sharing;
use crate::debug::words;
use crate::front::Subject;
use crate::rewrite::{Frame, Given};
use std::fmt::Write;

pub const HEAD: &str = "__nd_head";
pub const RECORD: &str = "__nd_record";
pub const QUEST: &str = "__nd_quest";
/// Only these groups run, the second not included.
pub const GROUPS_FROM: &str = "__nd_groups_from";
pub const GROUPS_TO: &str = "__nd_groups_to";

/// Its zero depends on the work-item, or PoCL would let a group share the variables.
const ENTRY: &str = "\
__nd_tell_sizes(__nd_head, __nd_item(), get_local_size(0), get_local_size(1), get_local_size(2));
if (__nd_group() - __nd_groups_from >= __nd_groups_to - __nd_groups_from) return;
__nd->steps = __nd->turns = __nd->epoch = __nd->observed = !__nd_is_item();
__nd->limit = __nd_head[__nd_LIMIT];
__nd->member = __nd_local_item();
#define __nd_own_item (__nd_group() * __nd_head[__nd_GROUP_ITEMS] + __nd->member)
";

const EXIT: &str = "\
if (__nd->observed | __nd_is_missed)
__nd_sign_off(__nd_head, __nd_own_item, __nd_is_missed ? __nd->epoch : ~0UL, __nd->observed);
";

const RECORDER_ENTRY: &str = "\
__nd->state = __nd_record + __nd_record[__nd_STATES] + __nd->member * __nd_record[__nd_STATE_WORDS];
__nd->stores = __nd_unless(__nd->state, __nd_group() != __nd_head[__nd_GROUP], __nd_IDLE);
__nd->state = __nd_unless(__nd->stores, 0, __nd_STORING);
";

const SEARCH_ENTRY: &str = "\
__nd->quest = __nd_quest;
__nd->found = __nd->visit = __nd->trap = !__nd_is_item();
__nd->wants_last = __nd_quest[__nd_WANTS_LAST];
__nd->from = __nd_own_item == __nd_quest[__nd_FROM_ITEM] ? __nd_quest[__nd_FROM_STEP] : 0;
__nd->to = __nd_own_item < __nd_quest[__nd_FROM_ITEM] || __nd_own_item > __nd_quest[__nd_TO_ITEM] ? 0
: __nd_own_item == __nd_quest[__nd_TO_ITEM] ? add_sat(__nd_quest[__nd_TO_STEP], 1UL) : ~0UL;
";

impl Tracer<'_> {
    /// Adds to what a mode has made. The buffers are given anew for each launch.
    pub fn frame(&self, frame: &mut Frame, subject: &Subject) {
        let (slots, mut entry) = (&self.analysis.slots, String::from(ENTRY));
        words::define(frame);
        frame.define("HAS_GENERIC", u8::from(subject.program.has_generic));
        frame.members +=
            "ulong steps, limit, turns, epoch, observed; uint member; volatile uint site;";
        let mut functions = String::from(include_str!("trace.cl"));
        frame.exit += EXIT;
        let Sharing { has_meetings, observing, .. } = &self.analysis.sharing;
        if !has_meetings && observing.is_empty() {
            entry +=
                "if (__nd_head[__nd_ONLY] && __nd_head[__nd_ONLY] != __nd->member + 1) return;\n";
        }
        frame.define(
            "SHUNS_BRANCHES",
            u8::from(*has_meetings && subject.target.platform == ndscope_device::POCL),
        );
        // A spent work-item matters if its own steps are sought, or if others wait for it.
        let matters = if *has_meetings || self.records() { "1" } else { "__nd->to >= __nd->limit" };
        frame.define("is_missed", format!("(!__nd_goes_on && {matters})"));
        if self.records() {
            frame.define("IMAGE_BYTES", slots.bytes);
            frame.define(
                "PRIVATE_OBJECTS",
                slots.objects.iter().filter(|it| it.slots.is_some()).count(),
            );
            let seek =
                format!("__nd_seek(__nd->state, {} + site)", self.analysis.outline.sites.len());
            frame.define("note_fault(site)", format!("(__nd->state ? {seek} : (void)0)"));
            frame.members += "__global ulong *state, *stores;";
            functions += include_str!("record.cl");
            entry += RECORDER_ENTRY;
            frame.exit += "if (__nd->state) __nd->state[__nd_HAS_ENDED] = 1;\n";
        } else {
            frame.members +=
                "__global ulong *quest; ulong from, to, found, visit; uint trap, wants_last;";
            functions += include_str!("search.cl");
            entry += SEARCH_ENTRY;
            frame.exit += "if (__nd->found) __nd_publish(__nd_quest, __nd_own_item, __nd->found - 1, __nd->trap);\n";
        }
        for errand in self.errands() {
            if let Errand::Watch { trap, .. } = errand {
                _ = write!(frame.members, "ulong watched{trap};");
                _ = writeln!(entry, "__nd->watched{trap} = 1UL << 62;");
            }
        }
        frame.functions.insert_str(0, &functions);
        frame.entry.insert_str(0, &entry);
        let own = if self.records() { RECORD } else { QUEST };
        frame.given.extend([HEAD, own].map(|it| Given::buffer(it, 1, &[], true)));
        frame.given.extend([GROUPS_FROM, GROUPS_TO].map(|it| Given::number(it, 0)));
    }
}
