//! The timeline view.

use super::Context;
use ndscope_model::{Fold, TraceInfo};
use std::ops::Range;

pub const STYLE: &str = "";
pub const SCRIPTS: &[&str] = &[];

pub struct Timeline;

impl Fold for Timeline {}

impl Timeline {
    /// `window` counts from the trace's origin.
    pub fn new(_info: &TraceInfo, _window: Range<u64>) -> Self {
        Self
    }

    pub fn merge(self, _other: Self) -> Self {
        self
    }

    /// The contents of the view's section.
    pub fn render(self, _context: &Context<'_>) -> String {
        String::new()
    }
}
