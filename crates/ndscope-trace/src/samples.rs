//! Reads what `run` measured of a process from outside.

use crate::text;
use ndscope_format::records::Record;
use ndscope_format::samples::{CpuUse, MAGIC, MemoryUse, ThreadName};
use ndscope_format::wire::{Field, Frame};
use ndscope_model::{Counter, Fold, Process, Sample, Thread};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// More than any record takes.
const PIECE_BYTES: u64 = 1 << 20;
/// Linux adds to a running thread's time only at its tick, which comes at least this often.
const LONGEST_TICK_US: u64 = 10_000;

/// Also completes the process's threads. A file that is missing or cut gives what it has.
pub fn read(path: &Path, shift_ns: u64, process: &mut Process, fold: &mut impl Fold) {
    let mut names: BTreeMap<_, _> = process.threads.drain(..).map(|it| (it.id, it.name)).collect();
    // What a thread was charged late, beyond the length of a stretch.
    let mut carried = BTreeMap::<u32, u64>::new();
    let lifetime = process.start_ns..=process.end_ns;
    let is_sound = each_record(path, |kind, mut fields, now| {
        let now = now.checked_add(shift_ns)?;
        match kind {
            ThreadName::KIND => {
                let ThreadName { thread, name } = Field::decode(&mut fields)?;
                names.insert(thread, text(name));
            }
            CpuUse::KIND => {
                let CpuUse { length_us, used } = Field::decode(&mut fields)?;
                let start_ns = now.checked_sub(length_us.checked_mul(1000)?)?;
                let end_ns = now.min(*lifetime.end());
                for &[thread, used_us] in used.as_chunks().0 {
                    let thread = u32::try_from(thread).ok()?;
                    let due_us = used_us.saturating_add(carried.remove(&thread).unwrap_or(0));
                    if due_us > length_us {
                        carried.insert(thread, (due_us - length_us).min(LONGEST_TICK_US));
                    }
                    if start_ns < end_ns && lifetime.contains(&start_ns) {
                        names.entry(thread).or_default();
                        let value = due_us.min(length_us) as f64 / length_us as f64;
                        let counter = Counter::Cpu;
                        fold.sample(&Sample { counter, thread, start_ns, end_ns, value });
                    }
                }
            }
            MemoryUse::KIND => {
                let MemoryUse { length_ns, resident_bytes, minor_faults, major_faults } =
                    Field::decode(&mut fields)?;
                let (start_ns, end_ns) = (now.checked_sub(length_ns)?, now.min(*lifetime.end()));
                let rate = |faults: u64| faults as f64 * 1e9 / (end_ns - start_ns) as f64;
                if start_ns < end_ns && lifetime.contains(&start_ns) {
                    for (counter, value) in [
                        (Counter::ResidentMemory, resident_bytes as f64),
                        (Counter::MinorFaults, rate(minor_faults)),
                        (Counter::MajorFaults, rate(major_faults)),
                    ] {
                        fold.sample(&Sample { counter, thread: 0, start_ns, end_ns, value });
                    }
                }
            }
            _ => {}
        }
        Some(())
    });
    let name = path.file_name().unwrap_or_default().display();
    process.damaged_samples =
        is_sound.is_none().then(|| format!("{name}: it cannot be read to its end"));
    process.threads = names.into_iter().map(|(id, name)| Thread { id, name }).collect();
}

/// Stops at the first record that is not whole, or for which `visit` gives `None`. The result is
/// `None` if that is damage, and not a file or an end that has yet to be written.
fn each_record(
    path: &Path,
    mut visit: impl FnMut(u8, ndscope_format::wire::Decoder<'_>, u64) -> Option<()>,
) -> Option<()> {
    // Opening a pipe could block.
    if !path.is_file() {
        return Some(());
    }
    let (mut file, mut magic) = (File::open(path).ok()?, Vec::new());
    (&mut file).take(MAGIC.len() as u64).read_to_end(&mut magic).ok()?;
    MAGIC.starts_with(&magic).then_some(())?;
    let (mut bytes, mut now) = (Vec::new(), 0_u64);
    loop {
        (&mut file).take(PIECE_BYTES).read_to_end(&mut bytes).ok()?;
        let mut used = 0;
        while let Some(frame) = Frame::at_start_of(&bytes[used..]) {
            (used, now) = (used + frame.length, now.checked_add(frame.elapsed)?);
            visit(frame.kind, frame.fields, now)?;
        }
        if bytes.drain(..used).len() == 0 {
            // Only a long record can be torn over more bytes than a short one has.
            let is_torn = bytes.first().is_none_or(|&it| it == u8::MAX || bytes.len() < it.into());
            return is_torn.then_some(());
        }
    }
}
