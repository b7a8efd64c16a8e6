//! The names of CUDA's functions. They come from the trace, since every release adds some.

use crate::LOST_NAME;
use ndscope_format::cuda::functions;
use ndscope_format::opencl::FUNCTION_NUMBERS;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// Names are kept for good, so a damaged trace must not be able to invent them without end.
const MAX_NAMES: usize = 8192;
const MAX_NAME_BYTES: usize = 128;

#[derive(Clone, Copy)]
pub struct Name {
    pub text: &'static str,
    /// As in [`Call::index`](ndscope_model::Call::index).
    pub index: usize,
    pub is_of_driver: bool,
    /// Work on a device may name a call of it as its origin.
    pub launches: bool,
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
        let verb = text.trim_start_matches('_').trim_start_matches("cuda").trim_start_matches("cu");
        let launches =
            ["Launch", "GraphLaunch", "Memcpy", "Memset"].iter().any(|it| verb.starts_with(it));
        Self {
            text,
            index,
            is_of_driver: functions::is_of_driver(text),
            launches: launches && !verb.starts_with("LaunchHostFunc"),
            launches_one: verb.starts_with("LaunchKernel"),
        }
    }
}
