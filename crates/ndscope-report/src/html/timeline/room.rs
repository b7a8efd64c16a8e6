//! How much of a page one event takes, from which the page tells whether a view fits in full.
//!
//! The texts of thinned events were never made. So each is taken to be unlike all others, and as
//! long as the longest of its name.

use super::catalog::{Group, Name};
use super::scene::Scene;
use super::spans::{BYTES_FOR_EACH_TEXT, Class, MAX_TEXT_BYTES};
use serde::Serialize;

/// Texts that were not seen may be longer than those that were, or pack worse.
const TEXT_MARGIN: f32 = 1.2;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    class: usize,
    /// The share of its class's budget, by number or by text.
    pub of_class: f32,
    /// The share of what all classes have together.
    pub of_page: f32,
}

/// `packed_share` is the share of a page's packed texts that one byte of text takes.
pub fn cost(name: &Name, scene: &Scene, packed_share: f32) -> Cost {
    let class = match name.group {
        Group::Call(_) => Class::Calls,
        Group::Range | Group::Build => Class::Ranges,
        Group::Kernel | Group::Transfer | Group::Work | Group::Command => Class::Commands,
    };
    let by_number = |class: Class| 1.0 / scene.budget.spans[class as usize] as f32;
    let bytes = TEXT_MARGIN * name.argument_bytes.min(MAX_TEXT_BYTES) as f32;
    let by_text = (bytes + BYTES_FOR_EACH_TEXT as f32) / scene.budget.text_bytes as f32;
    // A bin does not tell whether its events failed.
    let may_have_failed = scene.floors_ns[Class::Faults as usize] != 0;
    let as_fault = if may_have_failed { by_number(Class::Faults).max(by_text) } else { 0.0 };
    Cost {
        class: class as usize,
        of_class: by_number(class).max(by_text),
        of_page: (bytes * packed_share).max(as_fault),
    }
}
