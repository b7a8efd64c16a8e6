//! The group sizes that are worth trying.

use super::expression::Expression;
use super::request::DeviceLimits;
use ndscope_model::capsule::Manifest;
use ndscope_model::sizes::product;

/// No device has a longer side, and it bounds the search for divisors.
const LONGEST_SIDE: u64 = 1 << 14;

/// `None` lets the driver choose.
pub type Shape = Option<[u64; 3]>;

#[derive(Clone, Debug)]
pub enum Groups {
    Listed(Vec<Shape>),
    Given(Vec<Expression>),
    /// Each build says which it needs.
    Required,
}

pub fn padded(sizes: &[u64]) -> [u64; 3] {
    std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1))
}

/// Those whose sides divide the captured global size. Where the global size `follows` the group's,
/// also the powers of two and their triples.
pub fn shapes(
    manifest: &Manifest,
    device: DeviceLimits,
    follows: bool,
    has_local_memory: bool,
) -> Vec<Shape> {
    let sides = |axis: usize| {
        let Some(global) = manifest.global.get(axis) else { return vec![1] };
        let is_round = |side: u64| matches!(side >> side.trailing_zeros(), 1 | 3);
        let all = 1..=device.group_extents[axis].min(LONGEST_SIDE);
        all.filter(|&side| global.is_multiple_of(side) || (follows && is_round(side))).collect()
    };
    let [xs, ys, zs]: [Vec<u64>; 3] = std::array::from_fn(sides);
    let mut shapes = Vec::new();
    for &x in &xs {
        for &y in ys.iter().take_while(|&&y| x * y <= device.group_items) {
            let all = zs.iter().map(|&z| [x, y, z]);
            shapes.extend(all.take_while(|&it| product(it) <= device.group_items).map(Some));
        }
    }
    let captured = manifest.local.as_deref().map(padded);
    if !shapes.contains(&captured) {
        shapes.push(captured);
    }
    // The driver may choose a group that is too large for the local memory.
    if captured.is_some() && !has_local_memory && !follows {
        shapes.push(None);
    }
    shapes
}
