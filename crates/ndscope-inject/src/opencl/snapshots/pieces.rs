//! Cuts a launch's memory into reads that fit a few small slots of host memory.

use ndscope_format::capture::Image;

/// Large enough for a bus's full speed, and small enough to stay in the processor's cache.
const SLOT_BYTES: usize = 4 << 20;
const MAX_SLOT_BYTES: usize = 32 << 20;
/// Slots grow before there are more batches than this, since each takes two events.
const BATCHES: usize = 256;

/// Where a part of a region is read from.
#[derive(Clone)]
pub enum Origin {
    Buffer { mem: usize, offset: usize },
    Image { mem: usize, image: Image },
    Svm { pointer: usize, is_unified: bool },
}

#[derive(Clone)]
pub struct Part {
    pub region: usize,
    /// In the region.
    pub at: usize,
    pub bytes: usize,
    pub origin: Origin,
    /// The host may not read it, so it is copied to a buffer first.
    pub is_hidden: bool,
}

#[derive(Clone)]
pub struct Piece {
    pub part: Part,
    /// For an image: the first pixel, and the extents.
    pub pixels: [[usize; 3]; 2],
}

/// The pieces that share a slot, in the order of the parts. There is always a batch.
pub fn batches(parts: &[Part]) -> Vec<Vec<Piece>> {
    let total: usize = parts.iter().map(|part| part.bytes).sum();
    let slot = (total / BATCHES).next_power_of_two().clamp(SLOT_BYTES, MAX_SLOT_BYTES);
    let (mut batches, mut batch, mut used) = (Vec::new(), Vec::new(), 0);
    for piece in parts.iter().flat_map(|part| cut(part, slot)) {
        if used + room(&piece) > slot {
            batches.push(std::mem::take(&mut batch));
            used = 0;
        }
        used += room(&piece);
        batch.push(piece);
    }
    batches.push(batch);
    batches
}

/// What it takes of its slot. Each piece starts where any pixel may.
pub fn room(piece: &Piece) -> usize {
    piece.part.bytes.next_multiple_of(128)
}

fn cut(whole: &Part, limit: usize) -> Vec<Piece> {
    // Other memory is cut as an image of one row of bytes.
    let (size, pixel) = match &whole.origin {
        Origin::Image { image, .. } => {
            (image.size.map(|it| it as usize), image.pixel_bytes as usize)
        }
        _ => ([whole.bytes, 1, 1], 1),
    };
    // Whole slices if one fits, or else whole rows, so that each piece's bytes are contiguous.
    let (mut step, mut left) = ([1; 3], limit / pixel);
    for axis in 0..3 {
        step[axis] = size[axis].min(left).max(1);
        left /= size[axis].max(1);
    }
    let starts = |axis: usize| (0..size[axis]).step_by(step[axis]);
    let corners =
        starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z])));
    let piece = |corner @ [x, y, z]: [usize; 3]| {
        let extents = [0, 1, 2].map(|axis| step[axis].min(size[axis] - corner[axis]));
        let skipped = ((z * size[1] + y) * size[0] + x) * pixel;
        let mut part = whole.clone();
        (part.at, part.bytes) = (whole.at + skipped, extents.iter().product::<usize>() * pixel);
        if let Origin::Buffer { offset: start, .. } | Origin::Svm { pointer: start, .. } =
            &mut part.origin
        {
            *start += skipped;
        }
        Piece { part, pixels: [corner, extents] }
    };
    corners.map(piece).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_fit_their_limit_and_follow_each_other_without_a_gap() {
        for size in [[1000, 1, 1], [7, 300, 1], [7, 5, 40], [30, 20, 3], [900, 2, 2], [1, 1, 1]] {
            let bytes = size.iter().product::<u64>() as usize * 3;
            let image = Image { kind: 0, order: 0, channel: 0, size, pixel_bytes: 3 };
            let origin = Origin::Image { mem: 1, image };
            let mut next = 0;
            for piece in cut(&Part { region: 0, at: 0, bytes, origin, is_hidden: false }, 256) {
                assert!(piece.part.at == next && (1..=256).contains(&piece.part.bytes), "{size:?}");
                next += piece.part.bytes;
            }
            assert_eq!(next, bytes);
        }
    }
}
