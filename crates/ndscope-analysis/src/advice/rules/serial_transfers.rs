//! A GPU takes turns at copying and computing, although it has engines to do both at once.

use super::{Basis, Facts, Found, LARGE_TRANSFER_BYTES, Rule, Step, Tally, Watcher};
use crate::{add, sum};
use ndscope_model::text::{bytes, count, duration};
use ndscope_model::{CommandKind, SiteId};

pub const RULE: Rule = Rule {
    id: "transfers-not-overlapped",
    title: "transfers could overlap the kernels",
    basis: Basis::Estimate,
    least_count: LEAST_TURNS,
    least_percent: 20,
    watcher: || Box::new(Turns::default()),
    words,
};

const LEAST_TURNS: u64 = 4;
const KINDS: [CommandKind; 2] = [CommandKind::Write, CommandKind::Read];

/// Only transfers between two kernels count: those of the setup and the end overlap nothing.
#[derive(Default)]
struct Turns {
    since_kernel: [Transfers; KINDS.len()],
    transfer_ns: [u64; KINDS.len()],
    kernel_ns: u64,
    /// The time that all of them took together.
    exposed_ns: u64,
    turns: u64,
}

#[derive(Default)]
struct Transfers {
    time_ns: u64,
    exposed_ns: u64,
    bytes: u64,
    site: SiteId,
}

impl Watcher for Turns {
    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        if step.device.kind == "CPU" {
            return;
        }
        let size = step.host_transfer_bytes().filter(|&size| size >= LARGE_TRANSFER_BYTES);
        if let Some(size) = size.filter(|_| step.follows_kernel) {
            let transfers = &mut self.since_kernel[usize::from(step.command.kind == KINDS[1])];
            add(&mut transfers.time_ns, step.duration_ns);
            add(&mut transfers.exposed_ns, step.exposed_ns);
            add(&mut transfers.bytes, size);
            transfers.site = step.site;
        } else if step.command.launch.is_some() {
            add(&mut self.kernel_ns, step.duration_ns);
            add(&mut self.exposed_ns, step.exposed_ns);
            self.turns += u64::from(self.since_kernel.iter().any(|it| it.bytes != 0));
            for (index, it) in std::mem::take(&mut self.since_kernel).into_iter().enumerate() {
                if it.bytes != 0 {
                    add(&mut self.transfer_ns[index], it.time_ns);
                    add(&mut self.exposed_ns, it.exposed_ns);
                    let case = tally.case(index as u64, KINDS[index].name());
                    case.count(it.time_ns, it.time_ns, it.site).with_bytes(it.bytes);
                }
            }
        }
    }

    fn finish(&mut self, tally: &mut Tally) {
        let parts = [self.transfer_ns[0], self.transfer_ns[1], self.kernel_ns];
        let is_serial = self.turns >= LEAST_TURNS && self.exposed_ns >= sum(parts) / 10 * 9;
        tally.retain(|_, _| is_serial);
        // With all three side by side, the longest sets the pace.
        tally.share_out(self.exposed_ns.saturating_sub(parts.into_iter().max().unwrap_or(0)));
    }
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let evidence = format!(
        "{} times, the kernels paused for transfers: {} in {}",
        count(found.top.count),
        bytes(found.all.bytes),
        duration(found.all.time_ns)
    );
    let how =
        facts.word("non-blocking calls on a second queue", "`cudaMemcpyAsync` on other streams");
    Some([
        evidence,
        format!(
            "where batches are independent, copy one while another computes: use pinned memory and {how}"
        ),
    ])
}
