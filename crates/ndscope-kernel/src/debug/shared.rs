//! What a group has done to global and local memory, by address.

use super::window::{Timed, Window};
use crate::expression::Bytes;
use rustc_hash::FxHashMap;
use std::rc::Rc;

const CELL_BYTES: u64 = 8;

/// A work-item at one step.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    pub item: u64,
    pub step: u64,
    pub epoch: u64,
}

/// By realm and cell: each access with its work-item, in the order of the work-items and their steps.
pub struct Shared(FxHashMap<(u64, u64), Vec<(u64, Timed)>>);

impl Shared {
    pub fn new(windows: &[Rc<Window>]) -> Self {
        let mut cells = FxHashMap::<_, Vec<_>>::default();
        for window in windows {
            for timed @ Timed { access, .. } in window.accesses() {
                let last = access.address.saturating_add(access.bytes.max(1) - 1);
                for cell in access.address / CELL_BYTES..=last / CELL_BYTES {
                    cells.entry((access.realm, cell)).or_default().push((window.item, timed));
                }
            }
        }
        Self(cells)
    }

    /// Brings `bytes`, which hold the launch's input from `start` on, up to the viewpoint.
    pub fn apply(&self, from: Viewpoint, realm: u64, start: u64, bytes: &mut Bytes) {
        let length = bytes.len() as u64;
        let mut ranks = vec![None; bytes.len()];
        let mut is_written = Vec::from_iter(bytes.iter().map(Option::is_some));
        let mut latest = bytes.clone();
        let cells = start / CELL_BYTES..start.saturating_add(length).div_ceil(CELL_BYTES);
        for &(item, timed) in cells.filter_map(|cell| self.0.get(&(realm, cell))).flatten() {
            let Timed { access, epoch, ticket, .. } = timed;
            let rank = match epoch.cmp(&from.epoch) {
                std::cmp::Ordering::Greater => continue,
                std::cmp::Ordering::Less if access.is_store => Some((epoch, ticket + 1)),
                _ => (item == from.item && timed.is_known_at(from.step)).then_some((epoch, 0)),
            };
            for (at, byte) in access.within(start, length) {
                is_written[at] |= access.is_store;
                if rank.is_some() && rank >= ranks[at] {
                    (ranks[at], latest[at]) = (rank, Some(byte));
                }
            }
        }
        // What a load finds in local memory that nobody has written is no value.
        *bytes = latest
            .into_iter()
            .zip(is_written)
            .map(|(byte, is_written)| byte.filter(|_| is_written))
            .collect();
    }
}
