//! A device's roofline, and a launch under it.

use super::{Axis, Chart, clip};
use crate::lines::figures::significant;
use crate::lines::words::operation_rate;
use ndscope_model::kernel::Peaks;
use ndscope_model::text::{bandwidth, bytes};

/// The axes reach this many times past what they show.
const MARGIN: f64 = 2.0;
const GIGA: f64 = 1e9;

pub struct Roofline<'a> {
    pub title: &'static str,
    pub arithmetic: &'a str,
    pub peaks: &'a Peaks,
    pub operations: f64,
    pub operations_per_second: f64,
    /// One for each way to count the launch's bytes: its style, its name and those bytes.
    pub points: &'a [(&'static str, &'static str, f64)],
}

impl Roofline<'_> {
    /// `None` for a launch without operations or without bytes, which logarithmic axes cannot show.
    pub fn chart(&self) -> Option<Chart> {
        let (peak, slope) = (self.peaks.operations_per_second, self.peaks.bytes_per_second);
        let (ridge, rate) = (peak / slope, self.operations_per_second);
        let intensities = || self.points.iter().map(|(_, _, moved)| self.operations / moved);
        if !intensities().chain([ridge, rate, peak]).all(|it| it.is_normal() && it > 0.0) {
            return None;
        }
        let x = Axis::decades(
            "operations a byte",
            intensities().fold(ridge, f64::min) / MARGIN,
            intensities().fold(ridge, f64::max) * MARGIN,
        );
        let (left, right) = (x.value(0.0), x.value(1.0));
        let label = format!("{} Gop/s", clip(self.arithmetic, 10));
        let y = Axis::decades(
            &label,
            (rate / MARGIN).min(left * slope) / GIGA,
            rate.max(peak) * 1.2 / GIGA,
        );

        let mut chart = Chart::new(self.title, x, y);
        chart.line(
            "first",
            [(left, left * slope / GIGA), (ridge, peak / GIGA), (right, peak / GIGA)],
        );
        chart.legend(
            "first",
            format!("the peaks: {} and {}", bandwidth(slope as u64), operation_rate(peak)),
        );
        for (&(style, name, moved), intensity) in self.points.iter().zip(intensities()) {
            let point = (intensity, rate / GIGA);
            chart.dots(&format!("{style} large"), [point]);
            chart.legend(style, format!("{name}: {}", bytes(moved as u64)));
            let tip =
                format!("{}, {} operations a byte", operation_rate(rate), significant(intensity));
            chart.tip_at(point, tip);
        }
        Some(chart)
    }
}
