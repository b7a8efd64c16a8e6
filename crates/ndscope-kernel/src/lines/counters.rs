//! 64-bit counters that each work-item keeps to itself, and adds to the totals when it ends.

use crate::front::Subject;
use crate::rewrite::{Frame, Given};
use crate::runner::Outcome;
use std::fmt::Write;

const BUFFER: &str = "__nd_totals";

/// More counters than this would not stay in registers anyway, and a loop compiles faster.
const MOST_UNROLLED: usize = 96;

#[derive(Clone, Copy)]
pub struct Counters {
    count: usize,
    /// A barrier at the kernel's end is sure to be safe.
    may_meet: bool,
}

impl Counters {
    pub fn new(may_meet: bool) -> Self {
        Self { count: 0, may_meet }
    }

    /// A new counter's number, and its name in the probe.
    pub fn add(&mut self) -> (usize, String) {
        self.count += 1;
        (self.count - 1, format!("__nd->counts[{}]", self.count - 1))
    }

    /// Whole cache lines.
    fn shard_words(self) -> usize {
        self.count.max(1).next_multiple_of(16)
    }

    pub fn frame(self, subject: &Subject) -> Frame {
        let (mut frame, count) = (Frame::new(subject), self.count);
        let shards = ((1 << 16) / self.shard_words()).next_power_of_two().clamp(8, 1024);
        frame.define("SHARDS", shards);
        frame.define("SHARD_WORDS", self.shard_words());
        frame.functions += include_str!("counters.cl");
        frame.given.push(Given::buffer(BUFFER, (shards * self.shard_words()) as u64, &[], true));
        if count == 0 {
            return frame;
        }
        let each = |statement: &str| match count {
            ..=MOST_UNROLLED => {
                (0..count).map(|at| statement.replace('@', &at.to_string())).collect()
            }
            _ => format!(
                "for (int __nd_at = 0; __nd_at < {count} && __nd_is_item(); __nd_at++) {}",
                statement.replace('@', "__nd_at")
            ),
        };
        _ = write!(frame.members, "ulong counts[{count}];");
        frame.entry += &each("__nd->counts[@] = 0;\n");
        // On a CPU an atomic takes longer than all that a short kernel does.
        let words = (count as u64 * subject.most_group_items()).div_ceil(2);
        if subject.is_cpu() && self.may_meet && words * 8 <= subject.spare_local_bytes() {
            frame.given.push(Given::local("__nd_rows", words));
            frame.exit += &each("__nd_leave(__nd_totals, __nd_rows, @, __nd->counts[@]);\n");
            _ = writeln!(frame.exit, "__nd_flush_group({BUFFER}, __nd_rows, {count});");
        } else {
            _ = writeln!(
                frame.exit,
                "__nd_uint __nd_active = __nd_lanes(); __global __nd_ulong *__nd_to = __nd_shard({BUFFER});"
            );
            let flushes = each("__nd_flush(__nd_to + @, __nd->counts[@], __nd_active);\n");
            let has_sums = subject.target.compute_capability.is_some_and(|it| it.0 >= 8);
            frame.exit +=
                &if has_sums && count <= 32 { self.flush_small(&flushes) } else { flushes };
        }
        frame
    }

    /// A short kernel has small counts, and would spend much of its time on adding them one by one.
    fn flush_small(self, otherwise: &str) -> String {
        let count =
            |at: usize| if at < self.count { format!("__nd->counts[{at}]") } else { "0".into() };
        let all = Vec::from_iter((0..self.count).map(count)).join(" | ");
        let mut text = format!(
            "if (__nd_are_small({all}, __nd_active)) {{ __nd_uint __nd_pair = 0, __nd_sums;\n"
        );
        for at in (0..self.count).step_by(2) {
            _ = writeln!(
                text,
                "__nd_sums = __nd_sum((__nd_uint){} + ((__nd_uint){} << 16), ~0u); if (__nd_lane() >= {at}) __nd_pair = __nd_sums;",
                count(at),
                count(at + 1)
            );
        }
        text + &format!(
            "__nd_flush_small(__nd_to, {}, __nd_pair); }} else {{ {otherwise} }}\n",
            self.count
        )
    }

    pub fn totals(self, outcome: &Outcome) -> Vec<u64> {
        let mut totals = vec![0_u64; self.count];
        for shard in outcome.words(BUFFER).chunks(self.shard_words()) {
            totals
                .iter_mut()
                .zip(shard)
                .for_each(|(total, more)| *total = total.wrapping_add(*more));
        }
        totals
    }
}
