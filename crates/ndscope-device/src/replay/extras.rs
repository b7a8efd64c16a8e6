//! The buffers that a probe takes beside the capsule's memory.

use super::Failure;
use super::messages::Slot;
use super::storage::{Bench, Storage, ZEROS_BYTES};
use ndscope_capsule::Passed;
use ndscope_format::opencl::constants as names;
use ndscope_model::text;
use std::fs::File;
use std::os::unix::fs::FileExt;

/// They stay from one probe to the next, since gigabytes take long to allocate.
#[derive(Default)]
pub(super) struct Extras {
    /// With their sizes, in the order of the last probe's slots.
    buffers: Vec<(u64, Storage)>,
}

fn sizes(slots: &[Slot]) -> impl Iterator<Item = u64> {
    slots.iter().filter_map(|slot| match slot {
        Slot::Buffer { bytes, .. } => Some(allocated(*bytes)),
        Slot::Local(_) | Slot::Number(_) => None,
    })
}

fn allocated(bytes: u64) -> u64 {
    bytes.max(1).checked_next_multiple_of(ZEROS_BYTES).unwrap_or(bytes)
}

/// The bytes that `slots` take, if the device has them beside the capsule's.
pub(super) fn needed(bench: &Bench, slots: &[Slot], capsules: u64) -> Result<u64, Failure> {
    let device = &bench.target.device;
    let (largest, all) =
        (sizes(slots).max().unwrap_or(0), sizes(slots).fold(0, u64::saturating_add));
    let why = if largest > device.max_allocation_bytes {
        let [largest, most] = [largest, device.max_allocation_bytes].map(text::bytes);
        format!(
            "ndscope's own buffer of {largest} is too large: the device allows {most} in one piece"
        )
    } else if all > device.global_memory_bytes.saturating_sub(capsules) && all != 0 {
        let [all, capsules, has] = [all, capsules, device.global_memory_bytes].map(text::bytes);
        format!(
            "ndscope's own buffers of {all} are too large: the capsule takes {capsules} of the \
             device's {has}"
        )
    } else {
        return Ok(all);
    };
    Err(Failure::Refused { error: None, why })
}

impl Extras {
    /// Frees the buffers for which `slots` have no use.
    pub fn keep_for(&mut self, slots: &[Slot]) {
        let mut wanted = Vec::from_iter(sizes(slots));
        self.buffers.retain(|(bytes, _)| {
            wanted.iter().position(|it| it == bytes).map(|at| wanted.swap_remove(at)).is_some()
        });
    }

    /// Makes and fills the buffers, and gives an argument for each slot.
    pub fn fill(
        &mut self,
        bench: &Bench,
        slots: &[Slot],
        file: &File,
    ) -> Result<Vec<Passed>, Failure> {
        let (mut spare, mut arguments) = (std::mem::take(&mut self.buffers), Vec::new());
        for slot in slots {
            let (bytes, position, given) = match *slot {
                Slot::Buffer { bytes, position, given, .. } => (allocated(bytes), position, given),
                Slot::Local(bytes) => {
                    arguments.push(Passed::Local(bytes.max(1)));
                    continue;
                }
                Slot::Number(number) => {
                    arguments.push(Passed::Bytes(number.to_ne_bytes().into()));
                    continue;
                }
            };
            let no_room = |error: crate::Error| Failure::Refused {
                error: None,
                why: format!(
                    "ndscope's own buffer of {} is too large for what the device has left: {error}",
                    text::bytes(bytes)
                ),
            };
            let storage = match spare.iter().position(|(its, _)| *its == bytes) {
                Some(at) => spare.swap_remove(at).1,
                None => Storage::buffer(bench, names::CL_MEM_READ_WRITE, bytes).map_err(no_room)?,
            };
            // Most drivers take the memory, or fail to, only when it is written.
            storage.zero(bench, bytes).map_err(no_room)?;
            if given != 0 {
                let mut start = vec![0; given as usize];
                file.read_exact_at(&mut start, position)?;
                storage.write(bench, 0, &start)?;
            }
            // A buffer's argument is the bytes of its handle.
            arguments.push(Passed::Bytes((storage.mem() as usize).to_ne_bytes().into()));
            self.buffers.push((bytes, storage));
        }
        Ok(arguments)
    }

    /// Writes what comes back into `file`.
    pub fn collect(&self, bench: &Bench, slots: &[Slot], file: &File) -> Result<(), Failure> {
        let stretches = slots.iter().filter_map(|slot| match *slot {
            Slot::Buffer { position, read, .. } => Some((position, read)),
            Slot::Local(_) | Slot::Number(_) => None,
        });
        let mut chunk = Vec::new();
        for ((position, read), (_, storage)) in stretches.zip(&self.buffers) {
            for range in storage.chunks(read.max(1), 1).filter(|_| read != 0) {
                chunk.resize((range.end - range.start) as usize, 0);
                storage.read(bench, range.start, &mut chunk)?;
                file.write_all_at(&chunk, position + range.start)?;
            }
        }
        Ok(())
    }
}
