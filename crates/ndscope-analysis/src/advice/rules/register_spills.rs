//! A kernel has more values than registers, so that it moves some to memory and back.

use super::{Basis, Facts, Found, LONG_KERNEL_NS, Rule, Step, Tally, Watcher};
use ndscope_model::sizes::product;
use ndscope_model::text::count;
use ndscope_model::{Build, Resources};
use rustc_hash::FxHashMap;

pub const RULE: Rule = Rule {
    id: "register-spills",
    title: "registers spill to memory",
    basis: Basis::UpperBound,
    least_count: 1,
    least_percent: 10,
    watcher: || Box::<Spilling>::default(),
    words,
};

/// Stores and loads together. In a loop of arithmetic on an H200, 80 B cost 2% and 264 B nearly
/// doubled the time.
const LEAST_SPILL_BYTES: u64 = 128;
/// No work-item of an NVIDIA GPU can have more.
const MOST_REGISTERS: u32 = 255;
const CAP: &str = "-cl-nv-maxrregcount";

#[derive(Default)]
struct Spilling {
    /// By program, the most registers that its options allow.
    caps: FxHashMap<u64, u32>,
}

impl Watcher for Spilling {
    fn build(&mut self, build: &Build, _tally: &mut Tally) {
        let value = |word: &str| word.strip_prefix(CAP)?.strip_prefix('=')?.parse().ok();
        match build.options.split_whitespace().rev().find_map(value) {
            Some(cap) => self.caps.insert(build.program, cap),
            None => self.caps.remove(&build.program),
        };
    }

    fn step(&mut self, step: &Step<'_>, tally: &mut Tally) {
        self.watch(step, tally);
    }
}

impl Spilling {
    fn watch(&self, step: &Step<'_>, tally: &mut Tally) -> Option<()> {
        let launch = step.command.launch.as_ref().filter(|_| step.duration_ns >= LONG_KERNEL_NS)?;
        let resources = launch.function.resources_on(step.command.device)?;
        let spills = resources.spills.filter(|it| it.total_bytes() >= LEAST_SPILL_BYTES)?;
        let registers = resources.registers?;
        // The compiler does not say how often they run: they may take none of its time, or most.
        let saving_ns = step.exposed_ns;
        tally.count(step, saving_ns, step.duration_ns).with_detail(saving_ns, || {
            let limit =
                limit(registers, resources, self.caps.get(&launch.function.program).copied());
            format!("has {registers} registers{limit}, and spills ({spills} in its code)")
        });
        None
    }
}

/// What keeps the compiler from using more.
fn limit(registers: u32, resources: &Resources, cap: Option<u32>) -> String {
    match resources.required_group {
        _ if registers >= MOST_REGISTERS => ", the most there can be".into(),
        // A required group can override the cap.
        _ if cap.is_some_and(|cap| registers <= cap) => format!(" under {CAP}"),
        Some(group) => format!(" for its required group of {}", count(product(group))),
        None => String::new(),
    }
}

fn words(found: &Found<'_>, facts: &Facts<'_>) -> Option<[String; 2]> {
    let kernel = facts.summary.kernel(found.subject)?;
    let mut configurations = kernel.configurations.iter();
    let spilling =
        configurations.find(|it| it.spills.is_some_and(|it| it.total_bytes() >= LEAST_SPILL_BYTES));
    let fewer =
        "keep fewer values at once: unroll less, give a work-item less to do, or split the kernel";
    let fix = match spilling?.registers? {
        MOST_REGISTERS.. => fewer.into(),
        _ => format!("allow it more registers ({CAP}, a smaller required group), or {fewer}"),
    };
    Some([found.kernel_with_detail(facts), fix])
}
