//! What can be sampled of a GPU, and in which units.

use crate::text;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    /// From 0 to 1.
    Share,
    Bytes,
    BytesPerSecond,
    PerSecond,
    Megahertz,
    Watts,
    Celsius,
}

impl Unit {
    /// Traces and pages hold whole multiples of this.
    pub fn precision(self) -> f64 {
        match self {
            Self::Share => 0.001,
            Self::Bytes => 4096.0,
            Self::BytesPerSecond => 1e6,
            Self::PerSecond | Self::Megahertz => 1.0,
            Self::Watts | Self::Celsius => 0.1,
        }
    }

    /// The value of so many steps of precision. Dividing keeps 0.3 from being 0.30000000000000004.
    pub fn of_steps(self, steps: u64) -> f64 {
        match self.precision() {
            step @ ..1.0 => steps as f64 / step.recip().round(),
            step => steps as f64 * step,
        }
    }

    pub fn show(self, value: f64) -> String {
        match self {
            Self::Share => text::percent((value * 1e6) as u64, 1_000_000),
            Self::Bytes => text::bytes(value as u64),
            Self::BytesPerSecond => text::bandwidth(value as u64),
            Self::PerSecond => format!("{}/s", text::count(value.round() as u64)),
            Self::Megahertz => format!("{} MHz", text::count(value.round() as u64)),
            Self::Watts if value < 99.95 => format!("{value:.1} W"),
            Self::Watts => format!("{value:.0} W"),
            Self::Celsius => format!("{value:.0} °C"),
        }
    }
}

macro_rules! metrics {
    ($($(#[$doc:meta])* $code:literal $case:ident $name:literal $label:literal $unit:ident,)*) => {
        /// A figure of a whole GPU, whichever programs use it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        pub enum Metric {
            $($(#[$doc])* #[serde(rename = $name)] $case = $code,)*
        }

        impl Metric {
            /// By its number in a trace.
            pub fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$case),)*
                    _ => None,
                }
            }

            /// As JSON and SQL have it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$case => $name,)*
                }
            }

            pub fn label(self) -> &'static str {
                match self {
                    $(Self::$case => $label,)*
                }
            }

            pub fn unit(self) -> Unit {
                match self {
                    $(Self::$case => Unit::$unit,)*
                }
            }
        }
    };
}

metrics! {
    1 Active "gpu_active" "Active" Share,
    /// Resident warps, of all that the GPU can hold.
    2 Occupancy "gpu_occupancy" "Achieved occupancy" Share,
    /// Cycles in which an instruction was issued.
    3 Issue "gpu_issue" "Instruction issue" Share,
    4 Tensor "gpu_tensor" "Tensor cores" Share,
    /// Of the memory's bandwidth, or of the time in which it was busy.
    5 Dram "gpu_dram" "DRAM use" Share,
    6 DramRead "gpu_dram_read" "DRAM read" BytesPerSecond,
    7 DramWrite "gpu_dram_write" "DRAM write" BytesPerSecond,
    8 PcieIn "gpu_pcie_in" "PCIe to GPU" BytesPerSecond,
    9 PcieOut "gpu_pcie_out" "PCIe from GPU" BytesPerSecond,
    10 MemoryUsed "gpu_memory_used" "Memory used" Bytes,
    11 Clock "gpu_clock" "Clock" Megahertz,
    12 MemoryClock "gpu_memory_clock" "Memory clock" Megahertz,
    13 Power "gpu_power" "Board power" Watts,
    14 Temperature "gpu_temperature" "Temperature" Celsius,
    /// Each of these four is 1 while that reason holds the clock down.
    15 ThrottledByPower "gpu_throttled_power" "Throttled: power cap" Share,
    16 ThrottledByHeat "gpu_throttled_thermal" "Throttled: heat" Share,
    17 ThrottledByHardware "gpu_throttled_hardware" "Throttled: hardware" Share,
    18 ThrottledBySetting "gpu_throttled_setting" "Throttled: setting" Share,
}

impl Metric {
    pub const THROTTLES: [Self; 4] = [
        Self::ThrottledByPower,
        Self::ThrottledByHeat,
        Self::ThrottledByHardware,
        Self::ThrottledBySetting,
    ];

    pub fn is_throttle(self) -> bool {
        Self::THROTTLES.contains(&self)
    }
}
