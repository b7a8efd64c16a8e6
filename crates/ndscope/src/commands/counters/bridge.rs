//! Counts a capsule's launch on NVIDIA: through CUDA if it behaves alike there, or else by sampling.

use super::nvidia::Wanted;
use super::{launch_of, sources};
use crate::replaying::{Flags, lasting_variables};
use ndscope_analysis::Median;
use ndscope_analysis::counters::Measured;
use ndscope_capsule::Capsule;
use ndscope_device::counters::Gathered;
use ndscope_device::replay::{Against, Built, Crossed, Failure, Overrides, Reference, Replayer};
use ndscope_model::capsule::{Comparison, Tolerance};
use ndscope_model::counters::{Bridge, Counted, Method};
use ndscope_model::text::duration;
use std::time::Duration;

/// Each API's timing takes about this long, in at most so many launches.
const TIMING: Duration = Duration::from_millis(100);
const MOST_REPEATS: u64 = 25;
/// A pass that counts instructions one by one runs many times as long as the kernel.
const PASSES_PATIENCE: u32 = 10;
/// Between two times, a smaller share or difference is noise.
const NOTEWORTHY: f64 = 0.05;
const NOTEWORTHY_NS: u64 = 3_000;

struct Job<'a> {
    replayer: &'a mut Replayer,
    flags: &'a Flags,
    wanted: &'a Wanted,
    built: Built,
    /// For one launch.
    patience: Duration,
}

fn median(times_ns: &[u64]) -> Option<u64> {
    Median::of(times_ns).map(|it| it.median_ns)
}

fn is_faster(ns: u64, than_ns: u64) -> bool {
    ns + NOTEWORTHY_NS < than_ns && (ns as f64) < than_ns as f64 * (1.0 - NOTEWORTHY)
}

pub fn count(
    replayer: &mut Replayer,
    capsule: &Capsule,
    flags: &Flags,
    wanted: &Wanted,
) -> Result<Measured, Failure> {
    let built = replayer.build(&flags.edits(), flags.build_timeout)?;
    let mut job = Job { replayer, flags, wanted, built, patience: flags.patience(capsule) };
    let first_ns = job.run(1)?;
    let reference = job.replayer.keep_reference()?;
    let repeats = (TIMING.as_nanos() as u64 / first_ns.max(1)).clamp(1, MOST_REPEATS) as usize;
    let opencl_ns = job.run(repeats)?;
    let mut known =
        Counted { duration_ns: Some(opencl_ns), ..launch_of(job.replayer, capsule, &job.built) };

    let gathered = match job.cross(&reference, repeats, opencl_ns, &mut known)? {
        Ok(()) => {
            known.method = Method::Bridge;
            job.replayer.count_crossed(&wanted.asked, job.patience * PASSES_PATIENCE)?
        }
        Err(why) => {
            known.method = Method::Sampling;
            known.notes.push(format!("the kernel cannot go through CUDA, since {why}"));
            known.troubles.extend(wanted.asked.lines.then(|| {
                "there are no samples by line without CUDA\n`ndscope lines` gives figures for each line of any kernel".into()
            }));
            let (usual, patience) =
                (Duration::from_nanos(opencl_ns), job.patience * PASSES_PATIENCE);
            job.replayer.sample(job.built.id, &wanted.asked, usual, patience)?
        }
    };
    let mut gathered =
        gathered.unwrap_or_else(|why| Gathered::nothing(&known.device, why, &wanted.asked));
    let measured = std::mem::take(&mut gathered.counted);
    known.troubles.extend(measured.troubles);
    known.notes.extend(measured.notes);
    let Counted { passes, counters, stalls, .. } = measured;
    let (groups, group) = (measured.groups.or(known.groups), measured.group.or(known.group));
    gathered.counted = Counted { groups, group, passes, counters, stalls, ..known };
    sources::from_capsule(&mut gathered.counted, capsule, &flags.edits());
    Ok(wanted.measured(gathered))
}

impl Job<'_> {
    /// Under OpenCL. Gives the median time.
    fn run(&mut self, repeats: usize) -> Result<u64, Failure> {
        let times =
            self.replayer.run(self.built.id, &Overrides::default(), repeats, self.patience)?;
        Ok(median(&times).unwrap_or_default())
    }

    fn compare(
        &mut self,
        reference: &Reference,
        tolerance: Tolerance,
    ) -> Result<Comparison, Failure> {
        self.replayer.compare(Against::Reference(reference), tolerance)
    }

    /// Makes the launch under CUDA, and tells `launch` how that went. The inner error is why its
    /// counters would not be those of the launch under OpenCL.
    fn cross(
        &mut self,
        reference: &Reference,
        repeats: usize,
        opencl_ns: u64,
        launch: &mut Counted,
    ) -> Result<Result<(), String>, Failure> {
        let (edits, patience) = (self.flags.edits(), self.flags.build_timeout + self.patience);
        let crossed = match self.replayer.cross(
            self.built.id,
            (&edits, self.wanted.asked.lines),
            repeats,
            patience,
        ) {
            Ok(Ok(crossed)) => crossed,
            Ok(Err(why)) => return Ok(Err(why)),
            Err(lost @ (Failure::Crashed { .. } | Failure::Hung { .. })) => {
                self.replayer.restart()?;
                self.run(1)?;
                return Ok(Err(format!("there {lost}")));
            }
            Err(failure) => return Err(failure),
        };
        let exact = self.compare(reference, Tolerance::default())?;
        let difference =
            exact.difference().and_then(|it| it.first.as_ref()).map(ToString::to_string);
        if exact.idle.is_some() && difference.is_none() {
            launch.notes.push(
                "the launch leaves its memory as it was, so the identical output proves little"
                    .into(),
            );
        }
        if let Some(difference) = &difference
            && self.compare(reference, self.flags.tolerance())?.difference().is_some()
        {
            // Atomics and races make OpenCL's own runs differ, and then this proves nothing.
            self.run(1)?;
            if lasting_variables(&self.built).is_none()
                && self.compare(reference, Tolerance::default())?.difference().is_none()
            {
                return Ok(Err(format!(
                    "its output differs there: {difference}; --rtol or --atol would allow that"
                )));
            }
            launch
                .notes
                .push("its output also differs from one run to the next under OpenCL".into());
        }
        let Crossed { times_ns, aligned_times_ns, opencl_registers, cuda_registers } = crossed;
        let cuda_ns = median(&times_ns).unwrap_or_default();
        if is_faster(cuda_ns, opencl_ns) || is_faster(opencl_ns, cuda_ns) {
            launch.notes.push(
                "the times under the two APIs differ, and the counters are those under CUDA".into(),
            );
        }
        if let Some(aligned_ns) = median(&aligned_times_ns).filter(|&it| is_faster(it, cuda_ns)) {
            launch.notes.push(format!(
                "it would take {} with __attribute__((aligned(16))) on its __local arrays: NVIDIA's OpenCL puts them \
                 after a byte of its own, where their loads cannot be merged",
                duration(aligned_ns)
            ));
        }
        launch.bridge =
            Some(Bridge { opencl_ns, cuda_ns, opencl_registers, cuda_registers, difference });
        Ok(Ok(()))
    }
}
