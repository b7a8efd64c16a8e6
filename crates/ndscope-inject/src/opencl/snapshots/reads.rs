//! Puts the reads of a launch's memory into the program's own queue, before and after the launch.
//!
//! They form one chain, so an out-of-order queue keeps their order. Each batch fills a slot of host
//! memory, and has a gate: a user event that the worker opens once it has emptied the slot. The
//! slot's next batch waits for that gate, and the launch for the gate of its last input.

use super::job::{Batch, Job};
use super::pace;
use super::pieces::{self, Origin, Part, Piece};
use crate::opencl::driver::Driver;
use crate::opencl::objects;
use ndscope_format::capture::{Failure, Phase, Trouble};
use ndscope_format::opencl::{constants as cl, number};
use ndscope_format::records::ObjectKind;
use std::sync::Arc;

/// One is filled while another is emptied, and two more even out their speeds.
const SLOTS: usize = 4;

pub struct Reads {
    pub job: Arc<Job>,
    context: usize,
    batches: Vec<Vec<Piece>>,
    /// The address of each slot. The job owns their memory.
    slots: Vec<usize>,
    /// Of every batch so far.
    gates: Vec<usize>,
    /// The event that the next command waits for.
    last: usize,
    /// The buffer through which hidden memory is read, or 0 until it is needed.
    passage: usize,
    /// This thread waits for each gate before it makes a command wait for it.
    is_paced: bool,
}

/// The memory for the slots of `batches`. `None` if the host has no room for that.
pub fn slots(batches: &[Vec<Piece>]) -> Option<Vec<Vec<u8>>> {
    let bytes = batches.iter().map(|batch| batch.iter().map(pieces::room).sum()).max().unwrap_or(0);
    // Its pages are not touched, so it costs nothing until its turn has come.
    let slot = |_| {
        let mut slot = Vec::new();
        slot.try_reserve_exact(bytes).ok().map(|()| slot)
    };
    (0..SLOTS.min(2 * batches.len())).map(slot).collect()
}

impl Reads {
    pub fn new(
        driver: Driver<'_>,
        job: Arc<Job>,
        batches: Vec<Vec<Piece>>,
        slots: Vec<usize>,
    ) -> Self {
        let info = driver.ask(number::clGetCommandQueueInfo, job.queue);
        let context = info.value(cl::CL_QUEUE_CONTEXT).unwrap_or(0);
        Self {
            job,
            context,
            batches,
            slots,
            gates: Vec::new(),
            last: 0,
            passage: 0,
            is_paced: pace::may_wait(driver),
        }
    }

    /// Returns the event that the launch must wait for, in addition to the program's `wait_list`.
    pub fn before(&mut self, driver: Driver<'_>, wait_list: &[usize]) -> Result<usize, i32> {
        // The reads do not wait for the program's events themselves, but for a gate that can be
        // opened if the driver turns the launch down. An unknown event is left to the driver's check.
        let is_known = |event: &usize| objects::find(*event, ObjectKind::Event).is_some();
        let (awaited, mut after): (Vec<usize>, Vec<usize>) =
            wait_list.iter().copied().partition(is_known);
        if !awaited.is_empty() {
            let gate = self.gate(driver)?;
            for &event in &awaited {
                driver.tell(number::clRetainEvent, event);
                self.job.own(event);
            }
            self.job.open_after(gate, awaited);
            after.push(self.paced(driver, gate));
        }
        self.last = self.marker(driver, &after)?;
        self.phase(driver, Phase::Before)
    }

    /// Returns the last gate, and a marker behind it that makes the queue's later work wait.
    pub fn after(&mut self, driver: Driver<'_>, launch: usize) -> Result<[usize; 2], i32> {
        self.last = launch;
        // A launch that still runs must not hold up its enqueue: it may crash, or never end.
        self.is_paced &= driver.status(launch) <= cl::CL_COMPLETE;
        let gate = self.phase(driver, Phase::After)?;
        Ok([gate, self.marker(driver, &[gate])?])
    }

    /// No more batches follow.
    pub fn close(self, driver: Driver<'_>, error: Option<i32>) {
        if self.passage != 0 {
            driver.tell(number::clReleaseMemObject, self.passage);
        }
        self.job.close(error.map(|error| Failure { trouble: Trouble::Read, error }));
        driver.tell(number::clFlush, self.job.queue);
    }

    fn phase(&mut self, driver: Driver<'_>, phase: Phase) -> Result<usize, i32> {
        let mut gate = 0;
        for index in 0..self.batches.len() {
            let (turn, pieces, cause) = (self.gates.len(), self.batches[index].clone(), self.last);
            gate = self.gate(driver)?;
            let slot = self.slots[turn % self.slots.len()];
            let emptied =
                turn.checked_sub(self.slots.len()).map(|turn| self.paced(driver, self.gates[turn]));
            let read = pieces.iter().try_fold(slot, |to, piece| {
                self.read(driver, piece, to, emptied).map(|()| to + pieces::room(piece))
            });
            self.gates.push(gate);
            // Given even if it is not whole, so that the slot outlives its reads.
            self.job.give(Batch {
                phase,
                is_last: index + 1 == self.batches.len(),
                cause: (index == 0).then_some(cause),
                event: self.last,
                gate,
                slot,
                pieces: read.map(|_| pieces),
            });
            read?;
        }
        Ok(self.paced(driver, gate))
    }

    fn paced(&mut self, driver: Driver<'_>, gate: usize) -> usize {
        if self.is_paced {
            driver.tell(number::clFlush, self.job.queue);
            self.is_paced = pace::wait(driver, || driver.status(gate) <= cl::CL_COMPLETE);
        }
        gate
    }

    fn read(
        &mut self,
        driver: Driver<'_>,
        piece: &Piece,
        to: usize,
        emptied: Option<usize>,
    ) -> Result<(), i32> {
        let Part { bytes, ref origin, is_hidden, .. } = piece.part;
        let [corner, extents] = piece.pixels.each_ref().map(|it| it.as_ptr() as usize);
        let via = if is_hidden { self.passage(driver)? } else { 0 };
        let queue = self.job.queue;
        let mut chain = |function, arguments: &[usize]| {
            let after = Vec::from_iter([self.last].into_iter().chain(emptied));
            self.enqueue(driver, function, arguments, &after).map(|event| self.last = event)
        };
        let read_buffer = driver.function(number::clEnqueueReadBuffer);
        match (origin, is_hidden) {
            (&Origin::Buffer { mem, offset }, false) => {
                chain(read_buffer, &[mem, 0, offset, bytes, to])
            }
            (&Origin::Buffer { mem, offset }, true) => {
                chain(driver.function(number::clEnqueueCopyBuffer), &[mem, via, offset, 0, bytes])?;
                chain(read_buffer, &[via, 0, 0, bytes, to])
            }
            (&Origin::Image { mem, .. }, false) => chain(
                driver.function(number::clEnqueueReadImage),
                &[mem, 0, corner, extents, 0, 0, to],
            ),
            (&Origin::Image { mem, .. }, true) => {
                let copy = driver.function(number::clEnqueueCopyImageToBuffer);
                chain(copy, &[mem, via, corner, extents, 0])?;
                chain(read_buffer, &[via, 0, 0, bytes, to])
            }
            (&Origin::Svm { pointer, is_unified }, _) => {
                let copy = match is_unified {
                    true => driver.extension(queue, c"clEnqueueMemcpyINTEL"),
                    false => driver.function(number::clEnqueueSVMMemcpy),
                };
                chain(copy, &[0, to, pointer, bytes])
            }
        }
    }

    fn passage(&mut self, driver: Driver<'_>) -> Result<usize, i32> {
        if self.passage == 0 {
            let hidden = self.batches.iter().flatten().filter(|piece| piece.part.is_hidden);
            let bytes = hidden.map(|piece| piece.part.bytes).fold(2, usize::max);
            self.passage = driver.create(number::clCreateBuffer, &[self.context, 0, bytes, 0])?;
        }
        Ok(self.passage)
    }

    fn gate(&self, driver: Driver<'_>) -> Result<usize, i32> {
        driver
            .create(number::clCreateUserEvent, &[self.context])
            .inspect(|&gate| self.job.own(gate))
    }

    /// A copy of one byte. PoCL's real markers wait for all that an out-of-order queue holds,
    /// whatever their list, and some of that may be waiting for the launch to end.
    fn marker(&mut self, driver: Driver<'_>, after: &[usize]) -> Result<usize, i32> {
        let own = self.passage(driver)?;
        self.enqueue(
            driver,
            driver.function(number::clEnqueueCopyBuffer),
            &[own, own, 0, 1, 1],
            after,
        )
    }

    /// `arguments` are those between the queue and the wait list.
    fn enqueue(
        &self,
        driver: Driver<'_>,
        function: usize,
        arguments: &[usize],
        after: &[usize],
    ) -> Result<usize, i32> {
        let mut event = 0_usize;
        let list = if after.is_empty() { 0 } else { after.as_ptr() as usize };
        let end = [after.len(), list, &raw mut event as usize];
        match driver.command(function, &[&[self.job.queue], arguments, &end].concat()) {
            cl::CL_SUCCESS => {
                self.job.own(event);
                Ok(event)
            }
            error => Err(error),
        }
    }
}
