//! Kernel source: showing it, and leaving it out.

mod lines;
mod listing;
mod syntax;

pub use lines::coloured;
pub use listing::{Definition, Listing};
use ndscope_analysis::Summary;

/// Takes what a compiler said out of `summary`. Any line of it may quote the source.
pub fn leave_out_source(summary: &mut Summary) {
    const LEFT_OUT: &str = "--no-source left out the log, which may quote the source";
    for build in summary.builds.iter_mut().filter(|build| !build.log.is_empty()) {
        build.log = LEFT_OUT.into();
    }
    for cause in summary.findings.iter_mut().filter(|finding| finding.id == "build-failed") {
        if let Some((headline, _)) = cause.message.split_once('\n') {
            cause.message = format!("{headline}\n{LEFT_OUT}");
        }
    }
}
