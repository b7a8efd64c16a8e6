//! What the views of `check` and `lines` share.

use crate::snippet::Message;
use crate::{Page, Screen};
use annotate_snippets::Level;
use ndscope_analysis::instrumented::{Cause, Difference, Output};
use ndscope_model::kernel::{Omission, Printed};
use ndscope_model::text::{counted, triple};

/// As it is spelt in JSON.
pub fn id(id: impl serde::Serialize) -> String {
    serde_json::to_value(id).ok().and_then(|it| Some(it.as_str()?.to_owned())).unwrap_or_default()
}

/// Each line after the work-item that printed it, in however many calls.
pub fn printed(page: &mut Page, calls: &[&Printed]) {
    let width = calls.iter().map(|it| triple(it.work_item).len()).max().unwrap_or(0);
    for calls in calls.chunk_by(|a, b| a.work_item == b.work_item) {
        let label = triple(calls[0].work_item);
        for line in String::from_iter(calls.iter().map(|it| it.text.as_str())).lines() {
            page.line(&format!("{label:width$} | {}", line.replace('\t', "    ")));
        }
    }
}

pub fn unprinted(page: &mut Page, calls: u64) {
    if calls != 0 {
        page.line(&format!("… there was no room for {} of printf", counted(calls, "more call")));
    }
}

pub fn omission(page: &mut Page, omission: &Omission, note: String, screen: Screen) {
    let message = Message {
        level: Level::WARNING,
        id: "omission",
        title: &omission.reason,
        places: Vec::from_iter(omission.place.iter().map(|it| (it, String::new()))),
        notes: vec![note],
        help: None,
    };
    page.draw(&message, screen);
}

/// Why the output differs, where no finding tells.
pub fn difference(output: &Output) -> Option<String> {
    let Difference { first, cause } = output.difference.as_ref()?;
    let why = match cause {
        Cause::Findings => return None,
        Cause::Replay => {
            "the plain kernel gives the same output here, so the instrumentation is not the cause"
        }
        Cause::Varies => {
            "the plain kernel's output changes from run to run too, as it does where the order of atomics matters"
        }
        Cause::Unknown => {
            "the plain kernel could not be run for comparison; `ndscope replay` tells why"
        }
        Cause::Instrumentation => {
            "the plain kernel gave another output, the same in each run\n\
             unless the compiler rounded differently (--rtol allows for that) or the order of work-items\n\
             matters, this is a fault in ndscope's instrumentation, and its result may be wrong"
        }
    };
    Some(format!("the output differs from the capsule's: {first}\n{why}"))
}
