//! The parts that views are made of. Each bounds its own size.

mod axis;
mod chart;
mod heat_map;
mod roofline;
mod table;
mod text;

pub use axis::{Axis, Unit};
pub use chart::Chart;
pub use heat_map::HeatMap;
pub use roofline::Roofline;
pub use table::{Cell, Column, Table};
pub use text::{Fact, Facts, Html, Prose, clip, within};
