//! The tables in a part for each host and rank: `TABLE.parquet/host=H/rank=R/part.parquet`.
//!
//! A part's paths and keys depend on no other part. So nodes can each write their own, and the
//! union is the job.

use super::writer::Writer;
use super::{GROUP_BYTES, file_name, hive};
use crate::export::tables::{Batch, Clock, Rows, Selection, Sink, Table};
use ndscope_format::xxh64::Xxh64;
use ndscope_model::TraceInfo;
use ndscope_model::sampling::SampledGpu;
use rustc_hash::FxHashMap;
use std::fs::File;
use std::io;
use std::sync::OnceLock;

/// The folders give these columns, and some readers refuse to find them in the files too.
const PARTITION_COLUMNS: [&str; 2] = ["host", "rank"];
const ORIGIN_COLUMN: &str = "origin_unix_ns";
/// With many cores, the groups of rows shrink to this.
const MIN_GROUP_BYTES: usize = 4 << 20;
/// JavaScript and pandas hold no longer integer exactly.
const KEY_BITS: u32 = 53;

/// Creates one file, given its path in the export. Threads call it at the same time.
pub type CreatePart<'a> = &'a (dyn Fn(&str) -> io::Result<File> + Sync);

/// What the threads of one export share.
pub struct Dataset<'a> {
    selections: Vec<Selection>,
    clock: Clock,
    /// By their numbers in this trace.
    gpu_keys: FxHashMap<u32, u64>,
    group_bytes: usize,
    create: CreatePart<'a>,
    failure: OnceLock<io::Error>,
}

impl<'a> Dataset<'a> {
    /// `gpus` are all of the trace's, also those of the parts that are left out.
    pub fn new(
        info: &TraceInfo,
        gpus: &[SampledGpu],
        tables: &[&'static Table],
        create: CreatePart<'a>,
    ) -> Self {
        let select = |&table| Selection::of(table, |name| !PARTITION_COLUMNS.contains(&name));
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let mut seen = FxHashMap::<&str, u32>::default();
        let gpu_keys = gpus.iter().map(|gpu| {
            let place = seen.entry(&gpu.host).and_modify(|it| *it += 1).or_default();
            (gpu.number, key(&gpu.host, *place))
        });
        Self {
            gpu_keys: gpu_keys.collect(),
            selections: tables.iter().map(select).collect(),
            clock: Clock::of(info),
            group_bytes: (GROUP_BYTES / cores).max(MIN_GROUP_BYTES),
            create,
            failure: OnceLock::new(),
        }
    }

    /// One thread's. It must [begin](Rows::begin) each part, and [end](Rows::end) the last.
    pub fn fold(&self) -> Rows<Parts<'_>> {
        let parts = Parts { dataset: self, writers: Vec::new(), folder: String::new(), seen: 0 };
        Rows::new(&self.selections, self.clock.clone(), parts)
    }

    pub fn has_failed(&self) -> bool {
        self.failure.get().is_some()
    }

    pub fn finish(self) -> io::Result<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    fn note(&self, written: io::Result<()>) {
        _ = written.map_err(|error| self.failure.set(error));
    }

    fn writer(&self, selection: Selection, folder: &str) -> Writer<'_> {
        let has = |name| selection.columns().any(|column| column.name == name);
        let lacks_origin = (has("start_ns") || has("created_ns")) && !has(ORIGIN_COLUMN);
        let origin = lacks_origin.then_some((ORIGIN_COLUMN, self.clock.origin_unix_ns));
        let path = format!("{}/{folder}/part.parquet", file_name(selection.table));
        Writer::new(selection, origin, self.group_bytes, Box::new(move || (self.create)(&path)))
    }
}

/// For the thing at a place among those of one owner. It is the same on every node.
fn key(owner: &str, place: u32) -> u64 {
    Xxh64::of(format!("{owner}/{place}").as_bytes()) >> (u64::BITS - KEY_BITS)
}

/// Writes one part at a time.
pub struct Parts<'a> {
    dataset: &'a Dataset<'a>,
    writers: Vec<Writer<'a>>,
    folder: String,
    /// How many of the part's processes have begun.
    seen: u32,
}

impl Rows<Parts<'_>> {
    /// All processes of this host and rank must follow, the oldest first, and then its GPUs.
    pub fn begin(&mut self, host: &str, rank: Option<u32>) {
        self.end();
        let (dataset, folder) = (self.sink.dataset, hive::folder(host, rank));
        let writers = dataset.selections.iter().map(|&it| dataset.writer(it, &folder)).collect();
        self.sink = Parts { dataset, writers, folder, seen: 0 };
    }

    pub fn end(&mut self) {
        let Parts { dataset, writers, .. } = &mut self.sink;
        let mut wanted = writers.drain(..).filter(|_| !dataset.has_failed());
        dataset.note(wanted.try_for_each(Writer::finish));
    }
}

impl Sink for Parts<'_> {
    fn put(&mut self, batch: Batch) -> bool {
        self.dataset.note(self.writers[batch.index].add(&batch));
        !self.dataset.has_failed()
    }

    fn next_process(&mut self) -> u64 {
        self.seen += 1;
        key(&self.folder, self.seen)
    }

    fn gpu(&self, gpu: &SampledGpu) -> u64 {
        self.dataset.gpu_keys.get(&gpu.number).copied().unwrap_or_default()
    }
}
