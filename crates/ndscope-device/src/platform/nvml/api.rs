//! The few getters of NVML that are used, opened at run time. The tests' mock is built with
//! `nvml.h`, and so checks these layouts and numbers.

use crate::platform::source::Answer;
use ndscope_format::library::{Library, owned};
use std::ffi::{CStr, c_char};
use std::sync::LazyLock;

pub const CLOCK_SM: u32 = 1;
pub const CLOCK_MEMORY: u32 = 2;
const TEMPERATURE_GPU: u32 = 0;
const VALUE_TYPE_UNSIGNED_INT: u32 = 1;
const FIELD_POWER_INSTANT: u32 = 186;
const GPM_VERSION: u32 = 1;
/// More than any release's `NVML_GPM_METRIC_MAX`, which is the length of an array.
const GPM_ROOM: usize = 1024;
const TEXT_BYTES: usize = 96;

const NOT_SUPPORTED: i32 = 3;
const NO_PERMISSION: i32 = 4;
pub const DRIVER_NOT_LOADED: i32 = 9;
const TIMEOUT: i32 = 10;
pub const LIBRARY_NOT_FOUND: i32 = 12;
const FUNCTION_NOT_FOUND: i32 = 13;
const BLOCKED_BY_SYSTEM: i32 = 17;
const VERSION_MISMATCH: i32 = 18;
const IN_USE: i32 = 19;
const NO_DATA: i32 = 21;
const NOT_READY: i32 = 27;

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| Library::load(b"libnvidia-ml.so.1"));

/// An `nvmlReturn_t`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Error(pub i32);

type Result<T> = std::result::Result<T, Error>;

fn checked(status: i32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Error(status)) }
}

/// `name` ends in a NUL.
fn address(name: &str) -> Result<usize> {
    let library = LIBRARY.as_ref().ok_or(Error(LIBRARY_NOT_FOUND))?;
    let name = CStr::from_bytes_until_nul(name.as_bytes()).unwrap_or_default();
    library.symbol(name).ok_or(Error(FUNCTION_NOT_FOUND))
}

/// Calls NVML's function of that name, with arguments of these types.
macro_rules! call {
    ($name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = unsafe extern "C" fn($($type),*) -> i32;
        // SAFETY: each use gives the types of `nvml.h`, and pointers that outlive the call.
        address(concat!(stringify!($name), "\0")).and_then(|address| unsafe {
            checked(std::mem::transmute::<usize, Function>(address)($($argument),*))
        })
    }};
}

/// The same, for a function whose last argument takes a result of this type.
macro_rules! get {
    ($name:ident($($argument:expr => $type:ty),*) -> $result:ty) => {{
        let mut result = <$result>::default();
        call!($name($($argument => $type,)* &mut result => &mut $result)).map(|()| result)
    }};
}

impl From<Error> for String {
    fn from(Error(code): Error) -> Self {
        match code {
            NOT_SUPPORTED => "the GPU does not support it",
            NO_PERMISSION | BLOCKED_BY_SYSTEM => {
                "this user or container has no permission\nask for access to the GPU's files in /dev and to its performance counters"
            }
            DRIVER_NOT_LOADED => "NVIDIA's kernel module is not loaded\ncheck `nvidia-smi`",
            LIBRARY_NOT_FOUND => {
                "libnvidia-ml.so.1 was not found\ninstall it with NVIDIA's driver; in a container, add `utility` to NVIDIA_DRIVER_CAPABILITIES"
            }
            FUNCTION_NOT_FOUND => "the driver is too old for it\nupdate NVIDIA's driver",
            VERSION_MISMATCH => {
                "the library and the kernel module have different versions\nrestart the machine after a driver's update"
            }
            IN_USE => "another tool is using it\nend that tool; `dcgmi profile --pause` stops DCGM",
            _ => return format!("{} (error {code})\ncheck `nvidia-smi`", words_for(code)),
        }
        .into()
    }
}

fn words_for(code: i32) -> String {
    type Function = unsafe extern "C" fn(i32) -> *const c_char;
    // SAFETY: the function has this type, and gives a constant string.
    let words = address("nvmlErrorString\0").ok().and_then(|address| unsafe {
        owned(std::mem::transmute::<usize, Function>(address)(code))
    });
    words.unwrap_or("it failed".into())
}

/// `None` for an error that may pass.
pub fn for_now<T>(result: Result<T>) -> Answer<Option<T>> {
    match result {
        Err(Error(TIMEOUT | NO_DATA | NOT_READY)) => Ok(None),
        other => Ok(Some(other?)),
    }
}

/// Starts NVML, and returns the number of GPUs.
pub fn start() -> Result<u32> {
    call!(nvmlInit_v2())?;
    get!(nvmlDeviceGetCount_v2() -> u32)
}

#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct Device(usize);

#[derive(Default)]
#[repr(C)]
struct PciInfo {
    legacy_text: [u8; 16],
    address: [u32; 3],
    ids: [u32; 2],
    text: [u8; 32],
}

#[derive(Default)]
#[repr(C)]
struct FieldValue {
    field: u32,
    scope: u32,
    times: [i64; 2],
    value_type: u32,
    status: i32,
    value: u64,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct GpmMetric {
    id: u32,
    status: i32,
    value: f64,
    names: [usize; 3],
}

#[repr(C)]
struct GpmQuestion {
    version: u32,
    count: u32,
    samples: [usize; 2],
    metrics: [GpmMetric; GPM_ROOM],
}

fn text_in(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}

impl Device {
    pub fn at(index: u32) -> Result<Self> {
        get!(nvmlDeviceGetHandleByIndex_v2(index => u32) -> Device)
    }

    pub fn name(self) -> Result<String> {
        let mut text = [0; TEXT_BYTES];
        call!(nvmlDeviceGetName(self => Device, text.as_mut_ptr() => *mut u8, TEXT_BYTES as u32 => u32))?;
        Ok(text_in(&text))
    }

    /// "GPU-" and 32 digits in groups.
    pub fn uuid(self) -> Result<String> {
        let mut text = [0; TEXT_BYTES];
        call!(nvmlDeviceGetUUID(self => Device, text.as_mut_ptr() => *mut u8, TEXT_BYTES as u32 => u32))?;
        Ok(text_in(&text))
    }

    pub fn pci(self) -> Result<[u32; 3]> {
        get!(nvmlDeviceGetPciInfo_v3(self => Device) -> PciInfo).map(|it| it.address)
    }

    pub fn clock_mhz(self, clock: u32) -> Result<u32> {
        get!(nvmlDeviceGetClockInfo(self => Device, clock => u32) -> u32)
    }

    pub fn max_clock_mhz(self) -> Result<u32> {
        get!(nvmlDeviceGetMaxClockInfo(self => Device, CLOCK_SM => u32) -> u32)
    }

    pub fn celsius(self) -> Result<u32> {
        get!(nvmlDeviceGetTemperature(self => Device, TEMPERATURE_GPU => u32) -> u32)
    }

    /// Bits. The function was renamed with driver 535.
    pub fn clock_reasons(self) -> Result<u64> {
        match get!(nvmlDeviceGetCurrentClocksEventReasons(self => Device) -> u64) {
            Err(Error(FUNCTION_NOT_FOUND)) => {
                get!(nvmlDeviceGetCurrentClocksThrottleReasons(self => Device) -> u64)
            }
            other => other,
        }
    }

    /// With what the driver reserves.
    pub fn used_bytes(self) -> Result<u64> {
        get!(nvmlDeviceGetMemoryInfo(self => Device) -> [u64; 3]).map(|[_total, _free, used]| used)
    }

    /// The percentages of time in which a kernel ran, and in which the memory was busy.
    pub fn utilization(self) -> Result<[u32; 2]> {
        get!(nvmlDeviceGetUtilizationRates(self => Device) -> [u32; 2])
    }

    pub fn average_milliwatts(self) -> Result<u32> {
        get!(nvmlDeviceGetPowerUsage(self => Device) -> u32)
    }

    pub fn instant_milliwatts(self) -> Result<u32> {
        let mut it = FieldValue { field: FIELD_POWER_INSTANT, ..FieldValue::default() };
        call!(nvmlDeviceGetFieldValues(self => Device, 1 => i32, &mut it => &mut FieldValue))?;
        checked(it.status)?;
        checked(if it.value_type == VALUE_TYPE_UNSIGNED_INT { 0 } else { NOT_SUPPORTED })?;
        Ok(it.value as u32)
    }

    pub fn millijoules(self) -> Result<u64> {
        get!(nvmlDeviceGetTotalEnergyConsumption(self => Device) -> u64)
    }
}

/// Two samples of a GPU's performance monitor, the older first. They last as long as the process.
pub struct Gpm(Device, [usize; 2]);

impl Gpm {
    /// `None` if the GPU has no such monitor.
    pub fn start(device: Device) -> Result<Option<Self>> {
        let mut support = [GPM_VERSION, 0];
        call!(nvmlGpmQueryDeviceSupport(device => Device, &mut support => &mut [u32; 2]))?;
        if support[1] == 0 {
            return Ok(None);
        }
        let samples = [get!(nvmlGpmSampleAlloc() -> usize)?, get!(nvmlGpmSampleAlloc() -> usize)?];
        call!(nvmlGpmSampleGet(device => Device, samples[1] => usize))?;
        Ok(Some(Self(device, samples)))
    }

    /// The metrics' means since the last sample.
    pub fn sample<const N: usize>(&mut self, ids: [u32; N]) -> Result<[Option<f64>; N]> {
        call!(nvmlGpmSampleGet(self.0 => Device, self.1[0] => usize))?;
        self.1.reverse();
        let mut metrics = [GpmMetric::default(); GPM_ROOM];
        metrics.iter_mut().zip(ids).for_each(|(metric, id)| metric.id = id);
        let mut it =
            GpmQuestion { version: GPM_VERSION, count: N as u32, samples: self.1, metrics };
        call!(nvmlGpmMetricsGet(&mut it => &mut GpmQuestion))?;
        Ok(std::array::from_fn(|at| (it.metrics[at].status == 0).then_some(it.metrics[at].value)))
    }
}
