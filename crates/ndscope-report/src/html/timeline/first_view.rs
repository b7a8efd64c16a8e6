//! Where the timeline opens: on the device's work, so that a long start-up does not hide it.

use super::bins::Bin;
use super::catalog::LaneKind;
use super::scene::Scene;
use std::ops::Range;

/// The earliest commands count as set-up while they are less than this share of all, both by
/// their number and by their time.
const SET_UP_SHARE: f64 = 0.05;
/// The view has this part of its length to spare on each side.
const MARGIN_PARTS: u64 = 25;
const MIN_MARGIN_NS: u64 = 20_000;

pub fn choose(scene: &Scene) -> Range<u64> {
    let (bounds, catalog) = (scene.bounds.clone(), &scene.catalog);
    let is_work = |series| {
        catalog.name_of(series).group.keeps_device_busy()
            && matches!(catalog.lane_of(series).kind, LaneKind::Queue | LaneKind::Untimed)
    };
    let of_all_ranks = |(Range { start, end }, sum)| Bin {
        count: sum,
        total_ns: sum,
        ..Bin::of(start, end - start, 0)
    };
    let mut work: Vec<_> = match scene.ranks_with_lanes {
        Some(_) => scene.grid.sums().map(of_all_ranks).collect(),
        None => scene.events().filter(|it| is_work(it.0)).map(|it| it.1).collect(),
    };
    work.sort_by_key(|bin| bin.start_ns);
    let (Some(first), Some(end_ns), false) =
        (work.first(), work.iter().map(|bin| bin.end_ns).max(), scene.is_clipped)
    else {
        return bounds;
    };

    let mut count_left = SET_UP_SHARE * work.iter().map(|bin| bin.count as f64).sum::<f64>();
    let mut time_left = SET_UP_SHARE * work.iter().map(|bin| bin.total_ns as f64).sum::<f64>();
    // The work begins after the set-up's last pause that is long beside all that follows.
    let (mut start_ns, mut busy_until_ns) = (first.start_ns, first.start_ns);
    for bin in &work {
        if bin.start_ns.saturating_sub(busy_until_ns) > (end_ns - bin.start_ns) / 4 {
            start_ns = bin.start_ns;
        }
        busy_until_ns = busy_until_ns.max(bin.end_ns);
        count_left -= bin.count as f64;
        time_left -= bin.total_ns as f64;
        if count_left < 0.0 || time_left < 0.0 {
            break;
        }
    }
    let margin_ns = ((end_ns - start_ns) / MARGIN_PARTS).max(MIN_MARGIN_NS);
    start_ns.saturating_sub(margin_ns)..(end_ns + margin_ns).min(bounds.end)
}
