//! The names of CUDA's functions. They come from the trace, since every release adds some.

use crate::LOST_NAME;
use ndscope_format::cuda::functions;
use ndscope_format::opencl::FUNCTION_NUMBERS;
use ndscope_model::CallKind;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// Names are kept for good, so a damaged trace must not be able to invent them without end.
const MAX_NAMES: usize = 8192;
const MAX_NAME_BYTES: usize = 128;
const MEMORY_VERBS: [&str; 6] =
    ["Malloc", "Free", "HostAlloc", "MemAlloc", "MemFree", "MemHostAlloc"];

#[derive(Clone, Copy)]
pub struct Name {
    pub text: &'static str,
    /// As in [`Call::index`](ndscope_model::Call::index).
    pub index: usize,
    pub is_of_driver: bool,
    pub kind: CallKind,
    /// A copy that the call waits for, as far as CUDA says.
    pub blocks: bool,
    /// Each call launches one kernel at most.
    pub launches_one: bool,
}

impl Name {
    pub fn lost() -> Self {
        Self::new(LOST_NAME, FUNCTION_NUMBERS)
    }

    pub fn of(bytes: &[u8]) -> Self {
        static KNOWN: Mutex<BTreeMap<&str, Name>> = Mutex::new(BTreeMap::new());
        let is_plain = |text: &&str| {
            text.len() <= MAX_NAME_BYTES
                && text.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_')
        };
        let Some(text) = str::from_utf8(bytes).ok().filter(is_plain) else { return Self::lost() };
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        match known.get(text) {
            Some(&name) => name,
            None if known.len() == MAX_NAMES => Self::lost(),
            None => {
                let name = Self::new(String::from(text).leak(), FUNCTION_NUMBERS + 1 + known.len());
                *known.entry(name.text).or_insert(name)
            }
        }
    }

    fn new(text: &'static str, index: usize) -> Self {
        let verb = functions::verb(text);
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| verb.starts_with(it));
        let kind = match () {
            _ if functions::launches_kernels(text) => CallKind::Launch,
            _ if functions::transfers(text) => CallKind::Transfer,
            _ if functions::is_wait(text) => CallKind::Wait,
            _ if starts(&MEMORY_VERBS) => CallKind::Memory,
            _ => CallKind::Other,
        };
        Self {
            text,
            index,
            is_of_driver: functions::is_of_driver(text),
            kind,
            blocks: verb.starts_with("Memcpy") && !verb.contains("Async"),
            launches_one: verb.starts_with("LaunchKernel"),
        }
    }
}
