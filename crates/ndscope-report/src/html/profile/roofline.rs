//! The device's roofline, and the launch under it.

use crate::html::widgets::{Axis, Chart};
use crate::lines::figures::significant;
use crate::lines::words::operation_rate;
use ndscope_analysis::profile::Profile;
use ndscope_model::text::{bandwidth, bytes};

/// The axes reach this many times past what they show.
const MARGIN: f64 = 2.0;
const GIGA: f64 = 1e9;

/// `None` for a launch without operations or without bytes, which logarithmic axes cannot show.
pub fn chart(profile: &Profile) -> Option<Chart> {
    let (roofline, placement) = profile.figures.roofline.as_ref().zip(profile.placement)?;
    let (peak, slope) = (roofline.peaks.operations_per_second, roofline.peaks.bytes_per_second);
    let intensity = |bytes: u64| roofline.operations as f64 / bytes as f64;
    let (least, requested) = (intensity(roofline.least_bytes), intensity(roofline.requested_bytes));
    let (ridge, rate) = (peak / slope, placement.operations_per_second);
    if ![least, requested, ridge, rate, peak].iter().all(|it| it.is_normal() && *it > 0.0) {
        return None;
    }
    let x = Axis::decades(
        "operations a byte",
        requested.min(ridge) / MARGIN,
        least.max(ridge) * MARGIN,
    );
    let (left, right) = (x.value(0.0), x.value(1.0));
    let label = format!("{} Gop/s", crate::html::widgets::clip(&roofline.arithmetic, 10));
    let y = Axis::decades(
        &label,
        (rate / MARGIN).min(left * slope) / GIGA,
        rate.max(peak) * 1.2 / GIGA,
    );

    let mut chart = Chart::new("The launch under the device's measured peaks", x, y);
    chart.line("first", [(left, left * slope / GIGA), (ridge, peak / GIGA), (right, peak / GIGA)]);
    chart.legend(
        "first",
        format!("the peaks: {} and {}", bandwidth(slope as u64), operation_rate(peak)),
    );
    let mut place = |style: &str, name: &str, intensity: f64, moved: u64| {
        let point = (intensity, rate / GIGA);
        chart.dots(&format!("{style} large"), [point]);
        chart.legend(style, format!("{name}: {}", bytes(moved)));
        let tip = format!("{}, {} operations a byte", operation_rate(rate), significant(intensity));
        chart.tip_at(point, tip);
    };
    if roofline.requested_bytes > roofline.least_bytes {
        place(
            "second",
            "with the bytes that the source asks for",
            requested,
            roofline.requested_bytes,
        );
        place("present", "with a perfect cache", least, roofline.least_bytes);
    } else {
        place("present", "the launch", least, roofline.least_bytes);
    }
    Some(chart)
}
