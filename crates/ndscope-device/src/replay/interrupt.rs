//! Lets one thread, or a signal handler, cut short what another is waiting for.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

const RAISED: u8 = 1;
const FOR_GOOD: u8 = 2;

#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicU8>);

impl Interrupt {
    pub fn raise(&self) {
        self.0.fetch_or(RAISED, SeqCst);
    }

    /// It can then no longer be lowered.
    pub fn raise_for_good(&self) {
        self.0.fetch_or(FOR_GOOD, SeqCst);
    }

    pub fn lower(&self) {
        self.0.fetch_and(!RAISED, SeqCst);
    }

    pub fn is_raised(&self) -> bool {
        self.0.load(SeqCst) != 0
    }
}
