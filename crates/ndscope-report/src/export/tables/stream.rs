//! The rows of a whole trace, read on one thread while another writes them.

use super::{Batch, Clock, Rows, Selection, Sink};
use crate::export::Source;
use ndscope_model::sampling::SampledGpu;
use std::sync::mpsc::{SyncSender, sync_channel};

const BATCHES_UNDER_WAY: usize = 8;

/// Gives `write` all rows of the selections.
pub(in crate::export) fn stream<E>(
    source: &mut impl Source,
    selections: &[Selection],
    write: impl FnMut(Batch) -> Result<(), E>,
) -> Result<(), E> {
    let (sender, receiver) = sync_channel(BATCHES_UNDER_WAY);
    let clock = source.info().map_or_else(|| Clock::from_origin(source.origin_ns()), Clock::of);
    let rows = Rows::new(selections, clock, Channel { sender, processes: 0 });
    std::thread::scope(|scope| {
        scope.spawn(|| drop(source.read(rows)));
        receiver.into_iter().try_for_each(write)
    })
}

struct Channel {
    sender: SyncSender<Batch>,
    processes: u64,
}

impl Sink for Channel {
    fn put(&mut self, batch: Batch) -> bool {
        self.sender.send(batch).is_ok()
    }

    fn next_process(&mut self) -> u64 {
        self.processes += 1;
        self.processes
    }

    fn gpu(&self, gpu: &SampledGpu) -> u64 {
        gpu.number.into()
    }
}
