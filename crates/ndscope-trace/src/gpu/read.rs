//! Lists what a run's file of samples holds, and then gives its readings on request.

use crate::blocks::Blocks;
use crate::text;
use ndscope_format::gpu as r;
use ndscope_format::records::Record;
use ndscope_format::wire::{Field, Frame};
use ndscope_model::Run;
use ndscope_model::sampling::{
    Gpu, Metric, Reading, Readings, SampledGpu, Sampling, Series, Unsampled,
};
use ndscope_model::text::bytes;
use std::collections::{BTreeMap, VecDeque};
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// A reader that starts in the middle passes over about this much.
const BYTES_BETWEEN_MARKS: u64 = 1 << 18;
/// Of GPUs, of series and of notes. No machine comes near it.
const MAX_LISTED: usize = 1024;

/// Adds the run's GPUs to `sampling`, and returns their places there.
pub fn add_run(folder: &Path, run: &Run, shift_ns: u64, sampling: &mut Sampling) -> Range<usize> {
    let (path, first) = (super::path(folder, run), sampling.gpus.len());
    let name = path.file_name().unwrap_or_default().display();
    let written = run.end.as_ref().and_then(|end| end.gpu_samples).map(|it| it.bytes);
    // Opening a pipe could block.
    let opened = path.is_file().then(|| File::open(&path).ok()).flatten();
    let Some((length, file)) = opened.and_then(|it| Some((it.metadata().ok()?.len(), it))) else {
        let is_missed = written.is_some_and(|bytes| bytes != 0);
        sampling.damage.extend(is_missed.then(|| format!("{name} is missing or cannot be read")));
        return first..first;
    };
    let (file, mut contents) = (Arc::new(file), Contents { shift_ns, ..Contents::default() });
    let mut blocks = Blocks::new(ndscope_format::gpu::MARK, file.clone(), 0..length);
    while let Some((offset, records)) = blocks.next() {
        contents.add_block(offset, records);
    }
    // A run that was not seen to end may have been in the middle of a block.
    let torn = written.map_or(0, |it| blocks.torn_bytes + it.saturating_sub(length));
    let lost = blocks.damaged_bytes + contents.unusable_bytes + torn;
    sampling.damage.extend((lost != 0).then(|| format!("{name}: {} are lost", bytes(lost))));

    let Contents { gpus, series, unsampled, marks, .. } = contents;
    let metrics = series.iter().map(|(&id, it)| (id, it.metrics.clone())).collect();
    let readings: Arc<dyn Readings> = Arc::new(Samples { file, length, marks, metrics, shift_ns });
    let notes = |gpu| unsampled.iter().filter(move |it| it.0 == gpu).map(|it| it.1.clone());
    sampling.unsampled.extend(notes(None));
    for (number, gpu) in gpus {
        let own = series.values().filter(|it| it.gpu == number);
        sampling.gpus.push(SampledGpu {
            number: sampling.gpus.len() as u32,
            host: run.host.clone(),
            gpu,
            series: own.map(|it| (it.series.clone(), it.span.clone())).collect(),
            unsampled: notes(Some(number)).collect(),
            readings: readings.clone(),
        });
    }
    first..sampling.gpus.len()
}

#[derive(Default)]
struct Contents {
    gpus: BTreeMap<u32, Gpu>,
    series: BTreeMap<u32, Listed>,
    unsampled: Vec<(Option<u32>, Unsampled)>,
    marks: Vec<Mark>,
    latest_ns: u64,
    unusable_bytes: u64,
    shift_ns: u64,
}

struct Listed {
    gpu: u32,
    series: Series,
    /// `None` for those that a newer ndscope wrote.
    metrics: Vec<Option<Metric>>,
    span: Range<u64>,
}

/// A block, and a time by which all readings before it have ended.
#[derive(Debug)]
struct Mark {
    offset: u64,
    latest_ns: u64,
}

impl Contents {
    fn add_block(&mut self, offset: u64, records: &[u8]) {
        if offset >= self.marks.last().map_or(0, |last| last.offset) + BYTES_BETWEEN_MARKS {
            self.marks.push(Mark { offset, latest_ns: self.latest_ns });
        }
        for frame in frames(records) {
            let length = frame.length as u64;
            self.unusable_bytes += if self.add(frame).is_some() { 0 } else { length };
        }
    }

    fn add(&mut self, frame: Frame<'_>) -> Option<()> {
        let from = &mut { frame.fields };
        match frame.kind {
            r::Gpu::KIND if self.gpus.len() < MAX_LISTED => {
                let r::Gpu { gpu, name, uuid, pci, max_clock_mhz } = Field::decode(from)?;
                let (name, address) = (text(name), super::address(uuid, pci));
                self.gpus.insert(gpu, Gpu { name, address, max_clock_mhz });
            }
            r::Series::KIND if self.series.len() < MAX_LISTED => {
                let r::Series { series: id, gpu, source, interval_ns, lag_ns, metrics } =
                    Field::decode(from)?;
                self.gpus.get(&gpu)?;
                let metrics: Vec<_> = metrics.into_iter().map(Metric::from_code).collect();
                let known = metrics.iter().flatten().copied().collect();
                let series =
                    Series { id, source: text(source), interval_ns, lag_ns, metrics: known };
                self.series.entry(id).or_insert(Listed { gpu, series, metrics, span: 0..0 });
            }
            r::Rows::KIND => {
                let r::Rows { series, rows } = Field::decode(from)?;
                let span = &mut self.series.get_mut(&series)?.span;
                for (during, _) in timed(frame.elapsed.saturating_add(self.shift_ns), rows) {
                    span.start = if span.end == 0 { during.start } else { span.start };
                    span.end = span.end.max(during.end);
                }
                self.latest_ns = self.latest_ns.max(span.end);
            }
            r::Unsampled::KIND if self.unsampled.len() < MAX_LISTED => {
                let r::Unsampled { gpu, source, why } = Field::decode(from)?;
                self.unsampled.push((gpu, Unsampled { source: text(source), why: text(why) }));
            }
            _ => {}
        }
        Some(())
    }
}

fn frames(mut records: &[u8]) -> impl Iterator<Item = Frame<'_>> {
    std::iter::from_fn(move || {
        Frame::at_start_of(records).inspect(|frame| records = &records[frame.length..])
    })
}

fn timed(mut now: u64, rows: Vec<r::Row>) -> impl Iterator<Item = (Range<u64>, r::Row)> {
    rows.into_iter().map_while(move |row| {
        let start_ns = now.checked_add(row.pause_ns)?;
        now = start_ns.checked_add(row.length_ns)?;
        Some((start_ns..now, row))
    })
}

#[derive(Debug)]
struct Samples {
    file: Arc<File>,
    /// When it was listed. A running program's file grows, and all passes must see the same.
    length: u64,
    marks: Vec<Mark>,
    metrics: BTreeMap<u32, Vec<Option<Metric>>>,
    shift_ns: u64,
}

impl Readings for Samples {
    fn of(&self, series: u32, from_ns: u64) -> Box<dyn Iterator<Item = Reading> + Send> {
        let passed = &self.marks[..self.marks.partition_point(|mark| mark.latest_ns <= from_ns)];
        let offset = passed.last().map_or(0, |mark| mark.offset);
        Box::new(Cursor {
            blocks: Blocks::new(ndscope_format::gpu::MARK, self.file.clone(), offset..self.length),
            series,
            metrics: self.metrics.get(&series).cloned().unwrap_or_default(),
            due: VecDeque::new(),
            from_ns,
            last_ns: 0,
            shift_ns: self.shift_ns,
        })
    }
}

struct Cursor {
    blocks: Blocks,
    series: u32,
    metrics: Vec<Option<Metric>>,
    due: VecDeque<(Range<u64>, r::Row)>,
    from_ns: u64,
    last_ns: u64,
    shift_ns: u64,
}

impl Iterator for Cursor {
    type Item = Reading;

    fn next(&mut self) -> Option<Reading> {
        loop {
            let Some((during, row)) = self.due.pop_front() else {
                self.take_block()?;
                continue;
            };
            if during.is_empty() || during.start < self.last_ns || during.end <= self.from_ns {
                continue;
            }
            self.last_ns = during.end;
            let value = |(index, metric): (usize, &Option<Metric>)| {
                let (unit, steps) = ((*metric)?.unit(), row.values.get(index));
                Some(steps.and_then(|it| it.checked_sub(1)).map(|it| unit.of_steps(it)))
            };
            return Some(Reading {
                start_ns: during.start,
                end_ns: during.end,
                samples: row.samples.clamp(1, during.end - during.start),
                values: self.metrics.iter().enumerate().filter_map(value).collect(),
            });
        }
    }
}

impl Cursor {
    fn take_block(&mut self) -> Option<()> {
        let is_ours = |frame: &Frame<'_>| {
            frame.kind == r::Rows::KIND && u32::decode(&mut { frame.fields }) == Some(self.series)
        };
        for mut frame in frames(self.blocks.next()?.1).filter(is_ours) {
            let rows = r::Rows::decode(&mut frame.fields).map_or(Vec::new(), |it| it.rows);
            self.due.extend(timed(frame.elapsed.saturating_add(self.shift_ns), rows));
        }
        Some(())
    }
}
