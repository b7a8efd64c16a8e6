//! The one series of ids that a process's objects, commands and ranges share.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

static LAST_ID: AtomicU64 = AtomicU64::new(0);

#[inline]
pub fn next_id() -> u64 {
    LAST_ID.fetch_add(1, Relaxed) + 1
}

pub fn last_id() -> u64 {
    LAST_ID.load(Relaxed)
}
