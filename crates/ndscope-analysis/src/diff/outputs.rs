//! Finds the first launch at which the memory of two runs parts. The fields of [`Outputs`] are the
//! keys of `diff --outputs --json`.

use ndscope_model::{Command, Fold, HashedArgument, Hashes, Locate, Process};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A kernel's name, in one rank.
type Kernel = (Option<u32>, Arc<str>);

/// The hashes of one run. Its processes must come oldest first.
#[derive(Default)]
pub struct Hashed {
    /// By kernel, and by the number that `capture --launch` takes.
    launches: BTreeMap<(Kernel, u64), Launch>,
    /// With or without hashes: in the processes that have ended, and in the current one.
    counts: BTreeMap<Kernel, u64>,
    /// With the thread of the first launch.
    current: BTreeMap<Arc<str>, (u64, u32)>,
    /// The kernels that several threads of one process launched.
    shared: BTreeSet<String>,
    rank: Option<u32>,
    process: u32,
}

struct Launch {
    /// Its process, and its place among that one's commands.
    order: (u32, u64),
    hashes: Hashes,
}

impl Fold for Hashed {
    fn start(&mut self, process: &Process) {
        (self.rank, self.process) = (process.rank, self.process + 1);
    }

    fn command(&mut self, command: &Command) {
        // CUDA's launches have no hashes, and no numbers for `capture`.
        if command.launch.is_some() && command.call.starts_with("cl") {
            match self.current.get_mut(command.name()) {
                Some((count, thread)) => {
                    *count += 1;
                    if *thread != command.thread && !self.shared.contains(command.name()) {
                        self.shared.insert(command.name().into());
                    }
                }
                None => _ = self.current.insert(command.name().into(), (1, command.thread)),
            }
        }
    }

    fn hashes(&mut self, hashes: &Hashes) {
        let kernel = (self.rank, hashes.kernel.clone());
        let number = self.counts.get(&kernel).unwrap_or(&0).saturating_add(hashes.number);
        let launch = Launch { order: (self.process, hashes.command), hashes: hashes.clone() };
        // A launch that the driver turned down may have had the same number before.
        let kept = self.launches.get(&(kernel.clone(), number));
        if kept.is_none_or(|kept| kept.order < launch.order) {
            self.launches.insert((kernel, number), launch);
        }
    }

    fn finish(&mut self, process: &Process, _: &dyn Locate) {
        // Whether a kernel that crashes lets its enqueue return is a matter of chance.
        for name in process.open_calls.iter().filter_map(|open| open.launching.as_deref()) {
            *self.counts.entry((self.rank, name.into())).or_default() += 1;
        }
        for (name, (count, _)) in std::mem::take(&mut self.current) {
            *self.counts.entry((self.rank, name)).or_default() += count;
        }
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Outputs {
    /// The launches that both runs have hashes for, and how many of them differ.
    pub compared: u64,
    pub differing: u64,
    pub first: Option<Parting>,
    /// The kernels that one run launched more often than the other.
    pub unequal_counts: Vec<Counts>,
    /// Launches of both runs that one has no hashes for, or not for all of their memory.
    pub not_compared: u64,
    /// The first of those.
    pub first_not_compared: Option<NotCompared>,
}

#[derive(Debug, Serialize)]
pub struct Parting {
    pub kernel: String,
    /// As `capture --launch` counts.
    pub launch: u64,
    pub rank: Option<u32>,
    /// From 0.
    pub argument: usize,
    /// `None` if neither driver keeps it.
    pub argument_name: Option<String>,
    pub differs: Differs,
    /// The argument's size in each run.
    pub bytes: [u64; 2],
    /// The other arguments that differed as the launch began, values too.
    pub other_inputs: Vec<usize>,
    /// The global size, the group's size or the offset differs.
    pub has_other_sizes: bool,
    /// The launches before it, all of which agree.
    pub agreeing_before: u64,
    /// The other arguments that lead into the same memory, which is hashed as a whole.
    pub same_memory: Vec<usize>,
    /// Threads launched the kernel side by side, so its launches may be paired wrongly.
    pub has_several_threads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Differs {
    InSize,
    BeforeLaunch,
    AfterLaunch,
}

#[derive(Debug, Serialize)]
pub struct Counts {
    pub kernel: String,
    pub rank: Option<u32>,
    pub launches: [u64; 2],
}

#[derive(Debug, Serialize)]
pub struct NotCompared {
    pub kernel: String,
    pub launch: u64,
    pub reason: String,
}

impl Outputs {
    pub fn new(runs: [&Hashed; 2]) -> Self {
        let mut outputs = Self::default();
        let mut in_order: Vec<_> = runs[0].launches.iter().collect();
        in_order.sort_by_key(|(_, launch)| launch.order);
        for (key @ ((rank, _), number), launch) in in_order {
            let Some(other) = runs[1].launches.get(key) else { continue };
            let both = [&launch.hashes, &other.hashes];
            let parting = parting(both, *number, *rank, outputs.compared).map(|parting| Parting {
                has_several_threads: runs.iter().any(|run| run.shared.contains(&*both[0].kernel)),
                ..parting
            });
            outputs.differing += u64::from(parting.is_some());
            outputs.compared += u64::from(parting.is_some() || both.into_iter().all(is_whole));
            outputs.first = outputs.first.or(parting);
        }
        let mut kernels: Vec<&Kernel> = runs.iter().flat_map(|run| run.counts.keys()).collect();
        kernels.sort();
        kernels.dedup();
        let mut in_both = 0;
        for kernel @ (rank, name) in kernels {
            let launches = runs.map(|run| run.counts.get(kernel).copied().unwrap_or(0));
            if launches[0] != launches[1] {
                outputs.unequal_counts.push(Counts {
                    kernel: name.to_string(),
                    rank: *rank,
                    launches,
                });
            }
            in_both += launches[0].min(launches[1]);
            let lacking = |launch| {
                let reason = (0..2).find_map(|side| lack(runs[side], side, kernel, launch))?;
                Some(NotCompared { kernel: name.to_string(), launch, reason })
            };
            outputs.first_not_compared = (outputs.first_not_compared)
                .or_else(|| (1..=launches[0].min(launches[1])).find_map(lacking));
        }
        outputs.not_compared = in_both.saturating_sub(outputs.compared);
        outputs.first_not_compared.take_if(|_| outputs.not_compared == 0);
        outputs
    }
}

fn is_whole(hashes: &Hashes) -> bool {
    !hashes.follows_pointers
        && hashes.arguments.iter().all(|argument| !argument.is_memory || argument.after.is_some())
}

fn lack(run: &Hashed, side: usize, kernel: &Kernel, number: u64) -> Option<String> {
    let run_name = ["first", "second"][side];
    match run.launches.get(&(kernel.clone(), number)).map(|launch| &launch.hashes) {
        None => Some(format!("the {run_name} run or its recording ended before the launch did")),
        Some(hashes) if is_whole(hashes) => None,
        Some(Hashes { error: Some(error), .. }) => {
            Some(format!("in the {run_name} run, it or the reading of its memory failed: {error}"))
        }
        Some(hashes) if hashes.follows_pointers => {
            Some("it follows stored pointers, which differ from run to run".into())
        }
        Some(_) => Some("it takes a pipe, mipmaps or memory that OpenCL did not allocate".into()),
    }
}

/// Only memory that differs after the launch counts: an output may start as garbage, and a struct
/// that is passed by value may have some in its padding.
fn parting(
    both: [&Hashes; 2],
    launch: u64,
    rank: Option<u32>,
    agreeing_before: u64,
) -> Option<Parting> {
    type Pair<'a> = (&'a HashedArgument, &'a HashedArgument);
    if both.iter().any(|hashes| hashes.follows_pointers) {
        return None;
    }
    let pairs = || both[0].arguments.iter().zip(&both[1].arguments).enumerate();
    let unequal =
        |one: Option<u64>, other: Option<u64>| one.zip(other).is_some_and(|it| it.0 != it.1);
    let began_apart =
        |(one, other): Pair<'_>| unequal(one.before, other.before) || one.bytes != other.bytes;
    let ended_apart = || pairs().filter(|(_, (one, other))| unequal(one.after, other.after));
    let (argument, (one, other)) =
        ended_apart().find(|(_, pair)| began_apart(*pair)).or_else(|| ended_apart().next())?;
    let others = pairs().filter(|(index, pair)| *index != argument && began_apart(*pair));
    let is_alike = |(index, pair): &(usize, Pair<'_>)| {
        *index != argument && [pair.0.after, pair.1.after] == [one.after, other.after]
    };
    Some(Parting {
        kernel: both[0].kernel.to_string(),
        launch,
        rank,
        argument,
        argument_name: [one, other].iter().map(|it| it.name.clone()).find(|name| !name.is_empty()),
        differs: match began_apart((one, other)) {
            true if one.bytes != other.bytes => Differs::InSize,
            true => Differs::BeforeLaunch,
            false => Differs::AfterLaunch,
        },
        bytes: [one.bytes, other.bytes],
        other_inputs: others.map(|(index, _)| index).collect(),
        has_other_sizes: both[0].sizes != both[1].sizes,
        agreeing_before,
        same_memory: pairs().filter(is_alike).map(|(index, _)| index).collect(),
        has_several_threads: false,
    })
}
