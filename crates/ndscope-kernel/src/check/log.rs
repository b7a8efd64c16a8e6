//! The places where a probe may find a fault, and what it logged at each.

use crate::rewrite::{Frame, Given};
use crate::runner::Outcome;
use crate::syntax::{Node, Use};
use std::collections::BTreeMap;

const BUFFER: &str = "__nd_log";
const GROUP: &str = "__nd_group_size";

/// The words of `__nd_Record` in `check.cl`.
const RECORD_WORDS: usize = 8;

pub struct Site<'a> {
    pub node: &'a Node,
    pub usage: Use,
    pub fault: Fault<'a>,
}

/// Each names the values that are logged with it.
#[derive(Clone, Copy)]
pub enum Fault<'a> {
    /// The index.
    Index {
        whole: &'a Node,
        length: u64,
    },
    /// The offset, the object, its size and the access's bytes.
    Outside,
    /// The offset, the object, and the alignment that is needed.
    Misaligned,
    /// The offset, the object, the other's mark with its work-item in the upper half, and its group
    /// plus 1 if that is another.
    Race,
    /// The offset and the object.
    Unset,
    /// The coordinate, the object, the axis, and the image's size along it.
    Pixel,
    Division,
    Nan {
        is_read: bool,
    },
    /// A work-item of the group that did not come.
    Divergence,
    Omitted(&'static str),
}

#[derive(Clone, Copy)]
pub struct Record {
    pub count: u64,
    pub item: u64,
    pub values: [u64; 4],
    lowest_item: u32,
}

/// By site.
#[derive(Default)]
pub struct Log(pub BTreeMap<usize, Record>);

impl Log {
    pub fn frame(frame: &mut Frame, sites: usize) {
        frame.keep(Self::buffer(sites, &[]));
    }

    /// The driver may choose it.
    pub fn note_group_size(frame: &mut Frame) {
        frame.given.push(Given::buffer(GROUP, 3, &[], true));
        frame.entry += &format!("__nd_tell_group_size({GROUP});\n");
    }

    pub fn group_size(outcome: &Outcome) -> [u64; 3] {
        outcome.words(GROUP).try_into().unwrap_or([1; 3]).map(|it: u64| it.max(1))
    }

    fn buffer(sites: usize, start: &[u64]) -> Given {
        Given::buffer(BUFFER, (sites.max(1) * RECORD_WORDS) as u64, start, true)
    }

    /// For a quick probe.
    pub fn is_flagged(outcome: &Outcome) -> bool {
        outcome.words(BUFFER).iter().any(|&it| it != 0)
    }

    pub fn read(outcome: &Outcome) -> Self {
        let records = outcome.words(BUFFER).as_chunks::<RECORD_WORDS>().0.iter().enumerate();
        let record = |(site, &[count, items, claimed, item, values @ ..]): (usize, &[u64; 8])| {
            (claimed != 0)
                .then_some((site, Record { count, item, values, lowest_item: !(items as u32) }))
        };
        Self(records.filter_map(record).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A log in which only each site's lowest work-item may write, unless that one already has.
    pub fn asking_for_lowest(&self, sites: usize) -> Option<Given> {
        let mut start = vec![0; sites * RECORD_WORDS];
        for (site, record) in &self.0 {
            start[site * RECORD_WORDS + 1] = u64::from(!record.lowest_item) << 32;
        }
        self.0
            .values()
            .any(|it| it.item > it.lowest_item.into())
            .then(|| Self::buffer(sites, &start))
    }

    pub fn improve(&mut self, later: Self) {
        for (site, record) in later.0 {
            self.0
                .entry(site)
                .and_modify(|it| *it = Record { count: it.count, ..record })
                .or_insert(record);
        }
    }
}
