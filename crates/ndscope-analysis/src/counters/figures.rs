//! Counters, and figures made of them, each with a value or its cause.

use ndscope_model::counters::{Counted, Figure};

/// A value, or why there is none.
pub type Known = Result<f64, String>;

pub fn value(launch: &Counted, name: &str) -> Known {
    let counter = launch.counters.iter().find(|it| it.name == name);
    let why = counter.and_then(|it| it.missing.clone());
    launch.value(name).ok_or_else(|| why.unwrap_or(format!("{name} was not counted")))
}

pub fn ratio(launch: &Counted, part: &str, whole: &str) -> Known {
    let ratio = value(launch, part)? / value(launch, whole)?;
    if ratio.is_finite() { Ok(ratio) } else { Err(format!("{whole} is 0")) }
}

pub fn figure(label: &str, value: Known, unit: &str, remark: &str) -> Figure {
    let remark = value.clone().err().unwrap_or(remark.into());
    Figure { label: label.into(), value: value.ok(), unit: unit.into(), remark }
}
