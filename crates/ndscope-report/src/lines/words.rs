//! What a profile says beside its table, for the terminal and the page alike.

use super::figures::{prefixed, significant};
use ndscope_analysis::profile::{Bound, Placement, Profile};
use ndscope_model::kernel::{Clock, Lines, Roofline, Warp};
use ndscope_model::text::{bandwidth, bytes};

/// A launch that is shorter than this is mostly the cost of launching.
const SHORT_NS: u64 = 20_000;
const NEAR_THE_PEAK: f64 = 0.7;

pub fn operation_rate(per_second: f64) -> String {
    let (digits, prefix) = prefixed(per_second);
    format!("{digits} {prefix}op/s")
}

pub fn share(placement: &Placement) -> String {
    match 100.0 * placement.share {
        ..0.05 => "<0.1%".into(),
        percent @ ..9.95 => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

pub fn peak_name(roofline: &Roofline, placement: &Placement) -> String {
    match placement.bound {
        Bound::Memory => "the device's memory bandwidth".into(),
        Bound::Arithmetic => format!("the device's peak for {} arithmetic", roofline.arithmetic),
    }
}

/// Its first line is the verdict.
pub fn roofline(Profile { figures, placement, .. }: &Profile) -> Option<String> {
    let roofline = figures.roofline.as_ref()?;
    let Some(placement) = placement else {
        return Some(
            "the launch has no place on it: it does no arithmetic, and moves no global bytes"
                .into(),
        );
    };
    let Roofline { operations, requested_bytes, least_bytes, peaks, arithmetic } = roofline;
    let mut lines = vec![
        format!("the launch reaches {} of {}", share(placement), peak_name(roofline, placement)),
        format!(
            "{} in {arithmetic} of a measured peak of {}; {} of a measured peak of {}",
            operation_rate(placement.operations_per_second),
            operation_rate(peaks.operations_per_second),
            bandwidth(placement.bytes_per_second as u64),
            bandwidth(peaks.bytes_per_second as u64),
        ),
    ];
    let intensity = |bytes: &u64| significant(*operations as f64 / *bytes as f64);
    if *least_bytes != 0 {
        let ridge = significant(peaks.operations_per_second / peaks.bytes_per_second);
        lines.push(format!(
            "{} operations a byte; below {ridge}, memory is the limit",
            intensity(least_bytes)
        ));
    }
    if requested_bytes > least_bytes {
        lines.push(format!(
            "that takes a perfect cache, which moves {}; the source asks for {}, {} operations a byte",
            bytes(*least_bytes),
            bytes(*requested_bytes),
            intensity(requested_bytes),
        ));
    }
    lines.extend(remark(placement, figures.plain_ns).map(str::to_owned));
    Some(lines.join("\n"))
}

fn remark(placement: &Placement, time_ns: u64) -> Option<&'static str> {
    Some(match (placement.bound, placement.share) {
        (Bound::Memory, 1.0..) => "a launch can pass that peak when its buffers stay in a cache",
        (Bound::Arithmetic, 1.0..) => {
            "a launch can pass that peak when the compiler removes some of its operations"
        }
        (Bound::Memory, NEAR_THE_PEAK..) => "to be much faster, it must move fewer bytes",
        (Bound::Arithmetic, NEAR_THE_PEAK..) => "to be much faster, it must do fewer operations",
        _ if time_ns < SHORT_NS => "it is so short that its time is mostly the cost of launching",
        _ => return None,
    })
}

pub fn model(lines: &Lines) -> Option<String> {
    let Warp { lanes, sector_bytes, banks, is_the_devices } = lines.warp?;
    let whose = if is_the_devices {
        ""
    } else {
        "\nthis device runs no warps, so they say what a GPU would do"
    };
    Some(format!(
        "from the recorded addresses and branches, for warps of {lanes} lanes, sectors of {sector_bytes} bytes and {banks} banks\n\
         sectors and passes are those of one request; in brackets, what would do if its bytes lay side by side{whose}"
    ))
}

pub fn clock(lines: &Lines) -> Option<String> {
    match &lines.clock {
        Clock::NotAsked => None,
        Clock::Used(name) => Some(format!("mean latencies, in ticks of {name}")),
        Clock::Missing(why) => Some(format!("no latencies: {why}")),
    }
}
