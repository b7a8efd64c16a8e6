//! The mode that reads the device's clock around loads and barriers, in some of the groups.

use super::counters::Counters;
use super::flow::Flow;
use super::tally::Tally;
use crate::Error;
use crate::analysis::{Provenance, Touch};
use crate::rewrite::{Access, Given, Guard, Mode, Rewriter, space_keyword};
use crate::runner::Runner;
use crate::syntax::{Builtin, Node, Space};
use ndscope_model::kernel::{Clock, Latency};
use std::collections::BTreeMap;
use std::fmt::Write;

const CLOCKS: [&str; 4] = ["%clock64", "rdtsc", "cntvct_el0", "cl_khr_kernel_clock"];
const CLOCK: &str = "__nd_which_clock";

/// About this many groups are timed, since timing makes a work-item's loads wait for each other.
const GROUPS: u64 = 64;

struct Timing<'a> {
    provenance: &'a Provenance<'a>,
    flow: &'a Flow,
    tally: &'a Tally<'a>,
    counters: Counters,
    /// For a line's loads and for its barriers, the counter of ticks. That of samples is the next.
    timers: BTreeMap<(super::tally::Spot, bool), (usize, String)>,
}

fn timer(counters: &mut Counters) -> (usize, String) {
    let ((at, ticks), (_, samples)) = (counters.add(), counters.add());
    (at, format!("{ticks}, {samples}"))
}

impl Timing<'_> {
    fn timer(&mut self, node: &Node, is_barrier: bool) -> String {
        let entry = self.timers.entry((self.tally.spot(node), is_barrier));
        entry.or_insert_with(|| timer(&mut self.counters)).1.clone()
    }
}

impl<'a> Mode<'a> for Timing<'a> {
    fn expression(rewriter: &mut Rewriter<'a, Self>, node: &'a Node) -> String {
        let text = rewriter.plain(node);
        if !matches!(node.builtin(), Some((_, Builtin::Barrier)))
            || rewriter.mode.flow.runs(node) == 0
        {
            return text;
        }
        format!("__nd_time_wait({}, ({text}))", rewriter.mode.timer(node, true))
    }

    fn watches(&self, touch: &Touch<'a>) -> bool {
        let is_memory =
            self.provenance.space(touch.root, touch.space).is_some_and(|it| it != Space::Private);
        is_memory && touch.usage.reads() && !touch.is_atomic && self.flow.runs(touch.node) != 0
    }

    fn guard(
        rewriter: &mut Rewriter<'a, Self>,
        Access { touch, object, shift, .. }: &Access<'a>,
    ) -> Guard {
        let (timer, space) = (rewriter.mode.timer(touch.node, false), space_keyword(touch.space));
        let load = format!(
            "((const {space} __nd_byte *){object})[{shift} + {} + __nd_zero]",
            touch.hull().0
        );
        Guard { before: format!("__nd_time_load({timer}, ({load}))"), condition: None }
    }
}

pub fn measure(
    runner: &mut Runner<'_, '_>,
    mut counters: Counters,
    provenance: &Provenance<'_>,
    flow: &Flow,
    tally: &mut Tally<'_>,
) -> Result<Clock, Error> {
    let (idle_load, idle_wait) = (timer(&mut counters), timer(&mut counters));
    let rewriter = Rewriter::run(
        tally.program,
        Timing { provenance, flow, tally, counters, timers: BTreeMap::new() },
    );
    let mut frame = rewriter.mode.counters.frame(runner.subject);
    frame.functions += include_str!("latency.cl");
    frame.members += "bool is_timed; volatile __local uint *sink;";
    frame.keep(Given::number("__nd_nothing", 0));
    frame.given.push(Given::buffer(CLOCK, 1, &[], true));
    _ = writeln!(
        frame.entry,
        "__local __nd_uint __nd_sink; __nd->sink = &__nd_sink; if (!__nd_item()) *{CLOCK} = __nd_CLOCK;\n\
         __nd->is_timed = __nd_group() % (__nd_groups() / {GROUPS} | 1) == 0;"
    );
    // At the end, where the instructions that it needs have been fetched.
    frame.exit.insert_str(
        0,
        &format!(
            "__nd_time_load({}, __nd_zero) __nd_time_wait({}, 0);\n",
            idle_load.1, idle_wait.1
        ),
    );
    let outcome = runner.run(&rewriter.assemble(frame))?;
    let Some(name) =
        outcome.words(CLOCK).first().and_then(|&it| CLOCKS.get((it as usize).wrapping_sub(1)))
    else {
        let why =
            "the device has no clock that a kernel can read, such as that of cl_khr_kernel_clock";
        return Ok(Clock::Missing(why.into()));
    };

    let Timing { counters, timers, .. } = rewriter.mode;
    let totals = counters.totals(&outcome);
    let mean = |at: usize| totals[at] as f64 / totals[at + 1].max(1) as f64;
    for ((spot, is_barrier), (at, _)) in timers.into_iter().filter(|it| totals[it.1.0 + 1] != 0) {
        let line = tally.line(spot);
        let (latency, idle) = if is_barrier {
            (&mut line.barrier_latency, idle_wait.0)
        } else {
            (&mut line.load_latency, idle_load.0)
        };
        *latency =
            Some(Latency { ticks: (mean(at) - mean(idle)).max(0.0), samples: totals[at + 1] });
    }
    Ok(Clock::Used((*name).into()))
}
