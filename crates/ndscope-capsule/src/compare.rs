//! Compares a memory with what was expected, chunk by chunk, by the types of its arguments.

use crate::number::{Number, bits};
use crate::{Block, Element, Plan, View};
use ndscope_model::capsule::{Compared, Mismatch, Scalar, Tolerance};
use std::ops::Range;

/// Equal runs of this many bytes are passed over without a look at their values.
const RUN: usize = 4096;

pub struct Comparer<'a> {
    block: &'a Block,
    tolerance: Tolerance,
    /// They cover the memory once, in order. Each has the index of its tally.
    stretches: Vec<(Range<u64>, usize)>,
    tallies: Vec<Tally<'a>>,
}

struct Tally<'a> {
    view: Option<&'a View>,
    /// `None` for bytes.
    element: Option<Element>,
    compared: Compared,
}

impl<'a> Comparer<'a> {
    /// Where arguments overlap, a byte belongs to one through which the kernel may write, and
    /// among those to the one that begins nearest.
    pub fn new(plan: &'a Plan, block: usize, tolerance: Tolerance) -> Self {
        let views = Vec::from_iter(plan.views_of(block));
        let block = &plan.blocks[block];
        let edges = views.iter().flat_map(|view| [view.range.start, view.range.end]);
        let mut edges = Vec::from_iter(edges.chain([0, block.bytes]));
        edges.sort_unstable();
        edges.dedup();
        let mut comparer = Self { block, tolerance, stretches: Vec::new(), tallies: Vec::new() };
        for (&from, &to) in edges.iter().zip(&edges[1..]) {
            let covering = views.iter().copied().filter(|view| view.range.contains(&from));
            let view = covering.rev().max_by_key(|view| (view.is_writable, view.range.start));
            // No value may straddle two chunks, whose edges are multiples of any scalar's size.
            let width = |element: &Element| element.scalar.bytes() as u64;
            let typed = view
                .and_then(|it| it.element.filter(|of| it.range.start.is_multiple_of(width(of))));
            let width = typed.as_ref().map_or(1, width);
            let start = from.next_multiple_of(width).min(to);
            let end = (to - to % width).max(start);
            comparer.add(from..start, view, None);
            comparer.add(start..end, view, typed);
            comparer.add(end..to, view, None);
        }
        comparer
    }

    fn add(&mut self, range: Range<u64>, view: Option<&'a View>, element: Option<Element>) {
        if range.is_empty() {
            return;
        }
        let known = self.tallies.iter().position(|it| it.view == view && it.element == element);
        let at = known.unwrap_or(self.tallies.len());
        if known.is_none() {
            let is_packed = self.block.pixel.is_some_and(|it| it.packed.is_some());
            let is_float = element.is_some_and(|it| it.scalar.is_float());
            let compared = Compared {
                argument: view.map(|it| it.argument),
                name: view.map_or(&self.block.name, |it| &it.name).clone(),
                type_name: element.map(Element::name),
                max_absolute: (element.is_some() && !is_packed).then_some(0.0),
                max_relative: is_float.then_some(0.0),
                max_ulps: is_float.then_some(0),
                ..Compared::default()
            };
            self.tallies.push(Tally { view, element, compared });
        }
        let element = element.unwrap_or(Element::BYTE);
        let bytes = range.end - range.start;
        self.tallies[at].compared.values += bytes * element.lanes as u64 / element.bytes();
        self.stretches.push((range, at));
    }

    /// Both chunks begin `position` bytes into the memory. Chunks come in order.
    pub fn feed(&mut self, position: u64, expected: &[u8], actual: &[u8]) {
        let within = |at: u64| at.saturating_sub(position).min(actual.len() as u64) as usize;
        for (range, tally) in &self.stretches {
            let (tally, end) = (&mut self.tallies[*tally], within(range.end));
            let width = tally.element.map_or(1, |it| it.scalar.bytes());
            for run in (within(range.start)..end).step_by(RUN).map(|at| at..end.min(at + RUN)) {
                if expected[run.clone()] == actual[run.clone()] {
                    continue;
                }
                for at in run.step_by(width) {
                    let pair = [expected, actual].map(|bytes| bits(&bytes[at..at + width]));
                    if pair[0] != pair[1] {
                        tally.note(self.block, position + at as u64, pair, self.tolerance);
                    }
                }
            }
        }
    }

    /// Sets the padding in a chunk to zero. A kernel may store anything there.
    pub fn blank_padding(&self, position: u64, chunk: &mut [u8]) {
        for (range, tally) in &self.stretches {
            let Tally { view: Some(view), element: Some(element), .. } = self.tallies[*tally]
            else {
                continue;
            };
            let used = (element.lanes * element.scalar.bytes()) as u64;
            if used != element.bytes() {
                let places =
                    range.start.max(position)..range.end.min(position + chunk.len() as u64);
                let padding = places.filter(|at| (at - view.range.start) % element.bytes() >= used);
                padding.for_each(|at| chunk[(at - position) as usize] = 0);
            }
        }
    }

    pub fn finish(self) -> impl Iterator<Item = Compared> {
        self.tallies.into_iter().map(|tally| tally.compared)
    }
}

/// A float's place among all floats of its type, in order.
fn rank(scalar: Scalar, bits: u64) -> i128 {
    let sign = 1 << (8 * scalar.bytes() - 1);
    if bits & sign == 0 { bits.into() } else { -i128::from(bits ^ sign) }
}

impl Tally<'_> {
    /// `pair` holds the expected and the actual bits at `position`, which are not the same.
    fn note(&mut self, block: &Block, position: u64, pair: [u64; 2], tolerance: Tolerance) {
        let Element { scalar, lanes, stored_lanes } = self.element.unwrap_or(Element::BYTE);
        let offset = position - self.view.map_or(0, |view| view.range.start);
        let is_padding = offset as usize / scalar.bytes() % stored_lanes >= lanes;
        let packed = block.pixel.and_then(|it| it.packed);
        let [expected, actual] =
            pair.map(|it| Number::from_bits(scalar, it & packed.unwrap_or(!0)));
        let are_nan = expected.as_float().is_nan() && actual.as_float().is_nan();
        if is_padding || are_nan || expected == actual {
            return;
        }
        let finite = |number: f64| Some(number).filter(|it| it.is_finite());
        let (absolute, relative, ulps) = match (expected, actual) {
            _ if self.element.is_none() || packed.is_some() => (None, None, None),
            (Number::Integer(expected), Number::Integer(actual)) => {
                (Some(expected.abs_diff(actual) as f64), None, None)
            }
            _ => {
                let gap = finite((expected.as_float() - actual.as_float()).abs());
                let ulps = rank(scalar, pair[0]).abs_diff(rank(scalar, pair[1])) as u64;
                (
                    gap,
                    gap.and_then(|it| finite(it / expected.as_float().abs())),
                    gap.and(Some(ulps)),
                )
            }
        };
        let compared = &mut self.compared;
        compared.unequal += 1;
        compared.max_absolute = compared.max_absolute.zip(absolute).map(|(a, b)| a.max(b));
        compared.max_relative = compared.max_relative.zip(relative).map(|(a, b)| a.max(b));
        compared.max_ulps = compared.max_ulps.zip(ulps).map(|(a, b)| a.max(b));

        let share = relative.map_or(0.0, |_| tolerance.relative * expected.as_float().abs());
        let is_near = absolute.is_some_and(|it| it <= tolerance.absolute + share);
        if is_near || ulps.is_some_and(|it| it <= tolerance.ulps) {
            return;
        }
        compared.differing += 1;
        if compared.first.is_none() {
            let is_raw = self.element.is_none() || packed.is_some();
            let [expected, actual] = match is_raw {
                true => pair.map(|bits| format!("{bits:#04x}")),
                false => [expected, actual].map(|it| it.show(scalar)),
            };
            let (element, place) = self.place(block, offset);
            self.compared.first = Some(Mismatch { element, place, expected, actual });
        }
    }

    /// The index of the element that is `offset` bytes into the view, and how a person names it.
    fn place(&self, block: &Block, offset: u64) -> (u64, String) {
        let name = &self.compared.name;
        let Some(element) = self.element else {
            return match self.view.and_then(|view| view.element_bytes) {
                Some(size) => {
                    (offset / size, format!("byte {} of {name}[{}]", offset % size, offset / size))
                }
                None => (offset, format!("byte {offset} of {name}")),
            };
        };
        let index = offset / element.bytes();
        let lane = (offset % element.bytes()) as usize / element.scalar.bytes();
        let image = block.memory.image.as_ref().filter(|_| self.view.is_some_and(|it| it.is_image));
        let place = match (image, element.lanes) {
            (Some(image), lanes) => {
                let mut rest = index;
                let next = |size: &u64| (rest % size, rest /= size).0.to_string();
                let pixel = Vec::from_iter(image.size.iter().map(next)).join(", ");
                let channel = if lanes > 1 { format!("channel {lane} of ") } else { "".into() };
                format!("{channel}{name} at ({pixel})")
            }
            (None, 1) => format!("{name}[{index}]"),
            (None, ..=4) => format!("{name}[{index}].{}", ["x", "y", "z", "w"][lane]),
            (None, _) => format!("{name}[{index}].s{lane:x}"),
        };
        (index, place)
    }
}
