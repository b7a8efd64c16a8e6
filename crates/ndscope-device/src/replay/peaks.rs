//! Measures the device's best bandwidth and arithmetic rate, for the roofline.

use super::{Extra, Failure, ProbeId, Replayer};
use crate::Device;
use ndscope_model::capsule::{Code, Recipe};
use ndscope_model::kernel::Peaks;
use std::collections::HashMap;
use std::time::Duration;

const SOURCE: &str = include_str!("peaks.cl");
/// In each lane: six chains, of eight steps, of two operations.
const OPERATIONS_A_ROUND: u64 = 6 * 8 * 2;
/// The kernel moves this many vectors in each pass of its loop.
const VECTORS_A_PASS: u64 = 4;
/// Work grows until a launch takes this long, so a slow device never gets much more.
const ENOUGH: Duration = Duration::from_millis(20);
/// A cache makes small launches fast, so those over memory may take longer before they count.
const ENOUGH_FOR_MEMORY: Duration = Duration::from_millis(200);
const MAX_GROWTH: u64 = 256;
const MAX_ROUNDS: u64 = 1 << 24;
const REPEATS: usize = 3;
/// Several times the last cache, which grows with the number of compute units.
const BYTES_A_UNIT: u64 = 32 << 20;
const BUFFER_BYTES: std::ops::RangeInclusive<u64> = 256 << 20..=1 << 30;

/// What has been measured so far.
#[derive(Default)]
pub(super) struct Measured {
    bytes_per_second: Option<f64>,
    by_arithmetic: HashMap<String, Peaks>,
}

#[derive(Clone, Copy)]
enum Task {
    Read,
    /// Reads and writes, which some devices do at once.
    Update,
    Multiply,
    /// For integers, which many devices add faster than they multiply.
    Add,
}

/// The kernel's form for one device and one type.
struct Form {
    items: u64,
    lanes: u64,
    /// Of the vectors in which memory is moved. Those for arithmetic are no larger.
    vector_bytes: u64,
    options: String,
}

impl Form {
    fn of(device: &Device, arithmetic: &str) -> Result<Self, Failure> {
        let (number, number_bytes) = match arithmetic {
            "float" => ("float", 4),
            "int" => ("uint", 4),
            "double" if device.double_precision => ("double", 8),
            _ => {
                let problem = format!("{} has no {arithmetic} arithmetic to measure", device.name);
                return Err(Failure::Unusable(problem));
            }
        };
        let is_cpu = device.kind == "CPU";
        let (group, groups_a_unit, vector_bytes, lanes) =
            if is_cpu { (8, 32, 64, 64 / number_bytes) } else { (128, 64, 16, 2) };
        let group = device.max_group_size.clamp(1, group);
        let defines = [
            format!("GROUP={group}"),
            format!("WORDS=uint{}", vector_bytes / 4),
            format!("NUMBER={number}"),
            format!("NUMBERS={number}{lanes}"),
            format!("IS_{}", arithmetic.to_uppercase()),
            format!("IS_{}", if is_cpu { "CPU" } else { "GPU" }),
            format!("READ={}", Task::Read as u32),
            format!("UPDATE={}", Task::Update as u32),
            format!("MULTIPLY={}", Task::Multiply as u32),
        ];
        let items = group * groups_a_unit * u64::from(device.compute_units.max(1));
        let options = defines.map(|it| format!("-D{it}")).join(" ");
        Ok(Self { items, lanes, vector_bytes, options })
    }
}

struct Meter<'a> {
    replayer: &'a mut Replayer,
    id: ProbeId,
    form: Form,
    patience: Duration,
}

impl Meter<'_> {
    fn time(&mut self, task: Task, count: u64) -> Result<Duration, Failure> {
        let vectors = match task {
            Task::Read | Task::Update => self.form.items * count,
            Task::Multiply | Task::Add => self.form.items + 6,
        };
        // With a factor and a term of 1, no value becomes denormal or infinite.
        let start = [task as u32, count as u32, 1, 1].map(u32::to_le_bytes).concat();
        let extras = [
            Extra::Buffer { bytes: start.len() as u64, start, read: 0 },
            Extra::Buffer { bytes: vectors * self.form.vector_bytes, start: Vec::new(), read: 0 },
        ];
        let probed = self.replayer.probe_alone(self.id, self.form.items, &extras, self.patience)?;
        Ok(Duration::from_nanos(probed.ns.max(1)))
    }

    /// The multiple of `least`, up to `most`, at which a launch takes about `enough`.
    fn scale(
        &mut self,
        task: Task,
        [least, most]: [u64; 2],
        enough: Duration,
    ) -> Result<u64, Failure> {
        let mut count = least;
        while count < most {
            let growth = enough.div_duration_f64(self.time(task, count)?) as u64;
            if growth < 2 {
                break;
            }
            count = most.min(count * growth.min(MAX_GROWTH));
        }
        Ok(count)
    }

    /// Counts a second for each work-item, in the fastest of a few launches.
    fn best_rate(&mut self, task: Task, count: u64) -> Result<f64, Failure> {
        let mut best = Duration::MAX;
        for _ in 0..REPEATS {
            best = best.min(self.time(task, count)?);
        }
        Ok(count as f64 / best.as_secs_f64())
    }

    fn bandwidth(&mut self) -> Result<f64, Failure> {
        let device = &self.replayer.target().device;
        let mut bytes = (BYTES_A_UNIT * u64::from(device.compute_units))
            .clamp(*BUFFER_BYTES.start(), *BUFFER_BYTES.end())
            .min(device.max_allocation_bytes)
            .min(device.global_memory_bytes / 4);
        loop {
            match self.bandwidth_over(bytes) {
                // The capsule, or another program, has taken the room.
                Err(Failure::Refused { .. }) if bytes >= *BUFFER_BYTES.start() => bytes /= 2,
                measured => return measured,
            }
        }
    }

    fn bandwidth_over(&mut self, bytes: u64) -> Result<f64, Failure> {
        let bytes_a_count = self.form.items * self.form.vector_bytes;
        let most = (bytes / bytes_a_count / VECTORS_A_PASS).max(1) * VECTORS_A_PASS;
        let count = self.scale(Task::Read, [VECTORS_A_PASS, most], ENOUGH_FOR_MEMORY)?;
        let read = self.best_rate(Task::Read, count)?;
        Ok(read.max(2.0 * self.best_rate(Task::Update, count)?) * bytes_a_count as f64)
    }

    fn arithmetic(&mut self, tasks: &[Task]) -> Result<f64, Failure> {
        let mut best = 0.0_f64;
        for &task in tasks {
            let rounds = self.scale(task, [1, MAX_ROUNDS], ENOUGH)?;
            best = best.max(self.best_rate(task, rounds)?);
        }
        Ok(best * (self.form.items * self.form.lanes * OPERATIONS_A_ROUND) as f64)
    }

    fn peaks(&mut self, arithmetic: &str) -> Result<Peaks, Failure> {
        let tasks: &[_] =
            if arithmetic == "int" { &[Task::Multiply, Task::Add] } else { &[Task::Multiply] };
        // First, since it also brings a GPU's clocks up.
        let operations_per_second = self.arithmetic(tasks)?;
        let known = self.replayer.measured.bytes_per_second;
        let bytes_per_second = known.map_or_else(|| self.bandwidth(), Ok)?;
        Ok(Peaks { bytes_per_second, operations_per_second })
    }
}

impl Replayer {
    /// The best bandwidth of global memory, and the best rate of `float`, `double` or `int`
    /// arithmetic, in which a multiply-add counts twice. Each is measured once, in about a second.
    /// The capsule's memory stays as it is. `patience` is for the build and for each launch.
    pub fn peaks(&mut self, arithmetic: &str, patience: Duration) -> Result<Peaks, Failure> {
        if let Some(&peaks) = self.measured.by_arithmetic.get(arithmetic) {
            return Ok(peaks);
        }
        let form = Form::of(&self.target().device, arithmetic)?;
        let recipe = Recipe { code: Code::Source(SOURCE.into()), options: form.options.clone() };
        let id = self.compile(&recipe, "ndscope_peak", patience)?.id;
        let peaks = Meter { replayer: self, id, form, patience }.peaks(arithmetic);
        self.release_probe(id);
        let peaks = peaks?;
        self.measured.bytes_per_second = Some(peaks.bytes_per_second);
        self.measured.by_arithmetic.insert(arithmetic.to_owned(), peaks);
        Ok(peaks)
    }
}
