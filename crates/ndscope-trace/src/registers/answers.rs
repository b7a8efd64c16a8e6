//! What NVIDIA's driver has said about a trace's devices and programs, and the file that keeps it.

use crate::Error;
use crate::manifest::{read_json, replace_json};
use ndscope_format::xxh64::Xxh64;
use ndscope_model::{Device, Multiprocessor, Usage, Usages};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fmt, io};

pub const FILE_NAME: &str = "ndscope-registers.json";
const PREFIX: &str = "ndscope-registers.";

/// The file, a draft of it, or one that came with a merged trace.
pub fn is_answers_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(PREFIX) && (name.ends_with(".json") || name.ends_with(".draft"))
}

/// The name under which another trace's file lies beside this one's.
pub(crate) fn merged_name(contents: &[u8]) -> String {
    format!("{PREFIX}{:016x}.json", Xxh64::of(contents))
}

/// All that decides what NVIDIA's assembler makes of a program.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Gpu {
    pub name: String,
    pub driver_version: String,
}

impl Gpu {
    /// `None` for a device of CUDA, or of another driver.
    pub(crate) fn of(device: &Device) -> Option<Self> {
        device.platform.starts_with("NVIDIA").then(|| Self {
            name: device.name.clone(),
            driver_version: device.driver_version.trim().to_owned(),
        })
    }

    /// Names a build for this device by its contents.
    pub(crate) fn code(&self, ptx_hash: u64, options: &str) -> u64 {
        Xxh64::of(format!("{self}\0{options}\0{ptx_hash:016x}").as_bytes())
    }

    /// Names the device as a [code](Question::code) names a build.
    ///
    /// [Question::code]: super::Question::code
    pub fn hash(&self) -> u64 {
        Xxh64::of(self.to_string().as_bytes())
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(to, "{} with driver {}", self.name, self.driver_version)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer<T> {
    Known(T),
    /// The driver was asked, and failed in this way.
    Unknown(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    devices: BTreeMap<String, Answer<Multiprocessor>>,
    programs: BTreeMap<String, Answer<Usages>>,
    /// The process files that leave no question open.
    pub(crate) complete: BTreeSet<String>,
    /// Why a device's other questions were not asked this time.
    #[serde(skip)]
    excuses: BTreeMap<Gpu, String>,
}

fn key(code: u64) -> String {
    format!("{code:016x}")
}

impl Answers {
    pub fn has_device(&self, gpu: &Gpu) -> bool {
        self.devices.contains_key(&gpu.to_string())
    }

    pub fn has_program(&self, code: u64) -> bool {
        self.programs.contains_key(&key(code))
    }

    pub fn set_device(&mut self, gpu: &Gpu, answer: Answer<Multiprocessor>) {
        self.devices.insert(gpu.to_string(), answer);
    }

    pub fn set_program(&mut self, code: u64, answer: Answer<Usages>) {
        self.programs.insert(key(code), answer);
    }

    /// Says why the device's other programs have no answer, and on a second line what to do. This
    /// is not saved: the next command may well get them.
    pub fn excuse(&mut self, gpu: &Gpu, why: String) {
        self.excuses.insert(gpu.clone(), why);
    }

    pub(crate) fn multiprocessor(&self, gpu: &Gpu) -> Option<Multiprocessor> {
        match self.devices.get(&gpu.to_string())? {
            Answer::Known(unit) => Some(*unit),
            Answer::Unknown(_) => None,
        }
    }

    /// The kernel's figures, or why there are none.
    pub(crate) fn usage(&self, gpu: &Gpu, code: u64, kernel: &str) -> Result<Usage, &str> {
        match self.programs.get(&key(code)) {
            Some(Answer::Known(usages)) => {
                usages.get(kernel).copied().ok_or("NVIDIA's compiler did not list the kernel")
            }
            Some(Answer::Unknown(why)) => Err(why),
            None => Err(self.excuses.get(gpu).map_or("they have not been looked up", |it| it)),
        }
    }

    /// Adds what another file of the same trace knows.
    pub(crate) fn absorb(&mut self, other: Self) {
        self.devices.extend(other.devices);
        self.programs.extend(other.programs);
        self.complete.extend(other.complete);
    }

    /// Whether the file would differ from that of `other`.
    pub(crate) fn adds_to(&self, other: &Self) -> bool {
        let differs = self.devices != other.devices
            || self.programs != other.programs
            || self.complete != other.complete;
        differs && !self.programs.is_empty()
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        serde_json::from_slice(&read_json(path)?).map_err(|cause| Error::Damaged {
            path: path.to_owned(),
            problem: format!("is not a whole list of registers: {cause}"),
        })
    }

    /// Of two writers the later one wins, and what only the other knew is asked again.
    pub(crate) fn write(&self, folder: &Path) -> io::Result<()> {
        let draft = folder.join(format!("{PREFIX}{}.draft", crate::names::unique()));
        replace_json(&folder.join(FILE_NAME), &draft, self)
    }
}
