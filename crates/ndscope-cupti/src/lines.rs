//! PC sampling: where a kernel's warps wait, and why, by source line.

use crate::library::{Gpu, call, text};
use crate::parameters::{Checksum, Locate, Pc, PcAttribute, PcBatch, PcReason, constants as c};
use crate::{Cupti, Outcome};
use ndscope_format::cuda::counters::Samples;
use ndscope_format::cuda::cupti::{Module, Resource};
use std::collections::BTreeMap;
use std::path::Path;
use std::slice::from_raw_parts;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

const PCS_AT_ONCE: usize = 4096;
const BUFFER_BYTES: u64 = 64 << 20;
/// Stopping waits for a thread of CUPTI's that sleeps this long.
const WORKER_SLEEP_MS: u64 = 5;
/// For each multiprocessor, if its clock had 1 GHz.
const WANTED_SAMPLES: u128 = 2048;
/// Periods are powers of two, in cycles. At 6, an H200 drops nearly half of its samples.
const SHORTEST_PERIOD: u32 = 8;
/// Slow enough for a kernel of any length.
pub(crate) const FIRST_PERIOD: u32 = 16;
const REASON_PREFIX: &str = "smsp__pcsamp_warps_issue_stalled_";

/// By their checksums. The driver's copy may be gone when the samples come.
static CUBINS: Mutex<BTreeMap<u64, Vec<u8>>> = Mutex::new(BTreeMap::new());

unsafe extern "C" {
    fn free(memory: usize);
}

/// Keeps a module's code, which has its lines.
///
/// # Safety
/// `data` must be that of CUPTI's callback for a loaded module.
pub unsafe fn note_module(cupti: &Cupti, data: *const u8) {
    // SAFETY: as the caller promised.
    let cubin = unsafe {
        let Module { cubin, bytes } = Module::read(Resource::read(data).descriptor as *const u8);
        let Some(start) = (cubin as *const u8).as_ref() else { return };
        from_raw_parts(start, bytes)
    };
    let asked =
        Checksum { bytes: cubin.len(), cubin: cubin.as_ptr() as usize, ..Default::default() };
    // SAFETY: the pointer has its length.
    if let Ok(Checksum { checksum, .. }) = unsafe { cupti.try_call(asked) } {
        let mut cubins = CUBINS.lock().unwrap_or_else(PoisonError::into_inner);
        cubins.entry(checksum).or_insert_with(|| cubin.to_vec());
    }
}

/// Room for CUPTI to put samples.
struct Batch {
    head: Box<PcBatch>,
    _room: (Vec<Pc>, Vec<PcReason>),
}

impl Batch {
    fn new(reasons_each: usize) -> Self {
        let mut reasons = vec![PcReason::default(); PCS_AT_ONCE * reasons_each];
        let pc = |room: &mut [PcReason]| Pc {
            size: size_of::<Pc>(),
            reasons: room.as_mut_ptr() as usize,
            ..Pc::default()
        };
        let mut pcs = Vec::from_iter(reasons.chunks_mut(reasons_each).map(pc));
        let (size, room) = (size_of::<PcBatch>(), PCS_AT_ONCE);
        let head = PcBatch { size, room, pcs: pcs.as_mut_ptr() as usize, ..PcBatch::default() };
        Self { head: Box::new(head), _room: (pcs, reasons) }
    }

    fn address(&mut self) -> usize {
        &raw mut *self.head as usize
    }

    fn samples(&self) -> impl Iterator<Item = (&Pc, &[PcReason])> {
        // SAFETY: these point into the room, where CUPTI has filled so many of each.
        unsafe {
            let pcs = from_raw_parts(self.head.pcs as *const Pc, self.head.count);
            pcs.iter().map(|pc| (pc, from_raw_parts(pc.reasons as *const PcReason, pc.count)))
        }
    }
}

/// It has the device's counters until it is dropped.
struct Session {
    gpu: Gpu,
    context: usize,
    /// CUPTI writes to it until the end, though nothing is left then.
    last: Option<Batch>,
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the batch is still there.
        _ = unsafe { call!(self.gpu, DisablePcs { context: self.context }) };
    }
}

pub(crate) struct Sampled {
    pub samples: Vec<Samples>,
    /// The share that the hardware dropped.
    pub dropped: f64,
    /// Some are of code that CUPTI does not know.
    pub has_foreign: bool,
}

/// For a kernel that takes about this long.
pub(crate) fn period_for(duration: Duration) -> u32 {
    (duration.as_nanos() / WANTED_SAMPLES).max(1).ilog2().max(SHORTEST_PERIOD)
}

/// Samples what `run` launches and waits for.
pub(crate) fn sample(
    gpu: Gpu,
    context: usize,
    period: u32,
    run: impl FnOnce() -> Outcome<()>,
) -> Outcome<Sampled> {
    // SAFETY: CUPTI checks the context.
    unsafe { call!(gpu, EnablePcs { context }) }?;
    let mut session = Session { gpu, context, last: None };
    let names = reason_names(gpu, context)?;
    let new_batch = || Batch::new(names.len().max(1));
    let mut attributes = [
        (c::PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD, period.into()),
        (c::PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE, BUFFER_BYTES),
        (c::PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL, 1),
        (c::PC_SAMPLING_CONFIGURATION_ATTR_TYPE_WORKER_THREAD_PERIODIC_SLEEP_SPAN, WORKER_SLEEP_MS),
        (
            c::PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER,
            session.last.insert(new_batch()).address() as u64,
        ),
    ]
    .map(|(kind, value)| PcAttribute { kind, status: 0, value: [value, 0, 0] });
    // SAFETY: there are so many attributes, and the batch lives as long as the session.
    unsafe {
        let (count, attributes) = (attributes.len(), attributes.as_mut_ptr() as usize);
        call!(gpu, ConfigurePcs { context, count, attributes })?;
        call!(gpu, StartPcs { context })?;
        let ran = run();
        ran.and(call!(gpu, StopPcs { context }))?;
    }

    let (mut batch, mut counts, mut all, mut dropped) = (new_batch(), BTreeMap::new(), 0, 0);
    let mut has_foreign = false;
    loop {
        // SAFETY: the batch has the room that it states.
        unsafe { call!(gpu, TakePcs { context, data: batch.address() }) }?;
        (all, dropped) = (all + batch.head.samples, dropped + batch.head.dropped);
        has_foreign |= batch.head.foreign != 0;
        for (pc, reasons) in batch.samples() {
            let (file, line) = locate(gpu.cupti, pc).unwrap_or_default();
            for PcReason { index, samples } in reasons {
                let name = names.get(index).and_then(|it| it.strip_prefix(REASON_PREFIX));
                // Those that were not issued are a part of the others.
                if let Some(reason) = name.filter(|it| !it.ends_with("_not_issued")) {
                    *counts.entry((file.clone(), line, reason)).or_default() += u64::from(*samples);
                }
            }
        }
        if batch.head.remaining == 0 || batch.head.count == 0 {
            break;
        }
    }
    let samples = |((file, line, reason), count): ((_, _, &str), _)| Samples {
        file,
        line,
        reason: reason.to_owned(),
        count,
    };
    let (samples, dropped) =
        (counts.into_iter().map(samples).collect(), dropped as f64 / all.max(1) as f64);
    Ok(Sampled { samples, dropped, has_foreign })
}

fn reason_names(gpu: Gpu, context: usize) -> Outcome<BTreeMap<u32, String>> {
    let mut count = 0_usize;
    // SAFETY: each pointer has the room that the header asks for.
    unsafe {
        call!(gpu, ReasonCount { context, count: &raw mut count as usize })?;
        let mut rooms = vec![[0_u8; c::STALL_REASON_STRING_SIZE as usize + 1]; count];
        let mut names = Vec::from_iter(rooms.iter_mut().map(|it| it.as_mut_ptr() as usize));
        let mut indexes = vec![0_u32; count];
        call!(
            gpu,
            Reasons {
                context,
                count,
                indexes: indexes.as_mut_ptr() as usize,
                names: names.as_mut_ptr() as usize
            }
        )?;
        Ok(indexes.into_iter().zip(names.into_iter().map(|it| text(it))).collect())
    }
}

fn locate(cupti: &Cupti, pc: &Pc) -> Option<(String, u32)> {
    let cubins = CUBINS.lock().unwrap_or_else(PoisonError::into_inner);
    let cubin = cubins.get(&pc.checksum)?;
    let (cubin, bytes, function, offset) =
        (cubin.as_ptr() as usize, cubin.len(), pc.function, pc.offset);
    // SAFETY: the function's name is CUPTI's own, and the two strings are the caller's to free.
    unsafe {
        let found =
            cupti.try_call(Locate { cubin, bytes, function, offset, ..Default::default() }).ok()?;
        let [folder, file] = [found.folder, found.file].map(|it| (text(it), free(it)).0);
        let path = Path::new(&folder).join(&file).to_string_lossy().into_owned();
        (!file.is_empty() && found.line != 0).then_some((path, found.line))
    }
}

impl Cupti {
    /// Calls [`note_module`] from now on, in a process where nothing else subscribes to CUPTI.
    pub fn watch_modules(&'static self) -> Outcome<()> {
        use ndscope_format::cuda::cupti::{CB_DOMAIN_RESOURCE, CBID_RESOURCE_MODULE_LOADED};
        unsafe extern "C" fn on_event(cupti: usize, _: u32, _: u32, data: *const u8) {
            // SAFETY: this is the one callback that is enabled, and `cupti` lives for ever.
            unsafe { note_module(&*(cupti as *const Cupti), data) }
        }
        let subscriber = self.subscribe(on_event)?;
        self.enable_callback(subscriber, CB_DOMAIN_RESOURCE, CBID_RESOURCE_MODULE_LOADED);
        Ok(())
    }
}
