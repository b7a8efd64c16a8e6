//! Expressions that read memory which the kernel writes. In a search they see what other work-items
//! have written since the last barrier, and in the record they do not.

use super::find::Stretch;
use super::inspection::Inspection;
use super::tracer::Errand;
use super::workshop::News;
use crate::analysis::{Touch, touches};
use crate::expression::Question;
use crate::syntax::{Root, Space};

/// So many groups are recorded one by one, rather than searched.
const MOST_RECORDED: u64 = 64;

const CAUTION: &str = "an expression reads memory that the kernel writes, and is left to the device\n\
    there it also sees what other work-items have written since the last barrier, which `print` does not";

impl Inspection {
    fn reads_written(&self, Question { program, node, .. }: &Question) -> bool {
        let written = &self.history.launcher.analysis.sharing.written;
        let is_written = |touch: &Touch<'_>| match touch.root {
            Root::Pointer(pointer)
                if touch.space != Space::Private && touch.space != Space::Constant =>
            {
                let argument = program
                    .kernel()
                    .parameters
                    .iter()
                    .position(|&it| Some(it) == pointer.variable());
                let is_const =
                    pointer.ty.target().is_some_and(|it| it.is_const && it.space == Space::Global);
                argument.map_or(!is_const, |it| written.contains(&it))
            }
            _ => touch.space == Space::Local,
        };
        node.any(&|it| touches(program, it).iter().any(is_written))
    }

    fn are_unsettled(&self, errands: &[Errand]) -> bool {
        errands.iter().flat_map(Errand::questions).any(|it| self.reads_written(it))
    }

    pub(super) fn prefers_records(&self, errands: &[Errand], stretch: Stretch) -> bool {
        let groups = self
            .history
            .group(stretch.last.item)
            .saturating_sub(self.history.group(stretch.first.item));
        groups < MOST_RECORDED && self.are_unsettled(errands)
    }

    /// Before a search.
    pub(super) fn caution(&mut self, errands: &[Errand]) {
        if self.are_unsettled(errands) && !std::mem::replace(&mut self.has_cautioned, true) {
            self.history.launcher.tell(News::Warning(CAUTION.into()));
        }
    }
}
