//! The folder through which the library in a CUDA program gets its request, and answers.

use super::nvidia::Wanted;
use super::sources;
use anyhow::Context;
use ndscope_analysis::counters::Counters;
use ndscope_device::counters::Gathered;
use ndscope_format::capture::encode;
use ndscope_format::cuda::counters::{EXTENSION, Entry, REQUEST, Request, entries};
use ndscope_model::counters::Method;
use ndscope_model::text::{count, suggestions};
use ndscope_trace::kernel_name;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const MAX_LISTED: usize = 40;
const GRAPHS: &str = "kernels in CUDA graphs are not counted";
const WITHOUT_GRAPHS: &str = "launch them directly: for JAX, set XLA_FLAGS=--xla_gpu_enable_command_buffer=; \
                              for torch.compile, use a mode without cudagraphs";

pub struct Post {
    folder: PathBuf,
    request: Request,
}

impl Post {
    pub fn open(folder: PathBuf, request: Request) -> anyhow::Result<Self> {
        let written = std::fs::create_dir(&folder)
            .and_then(|()| std::fs::write(folder.join(REQUEST), encode(&request)));
        written.with_context(|| {
            format!("cannot write to {}; TMPDIR chooses where", folder.display())
        })?;
        Ok(Self { folder, request })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// One list for each process, in the order in which they started CUDA.
    fn logs(&self) -> Vec<Vec<Entry>> {
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
        let paths = BTreeSet::from_iter(
            paths.filter(|it| it.extension().is_some_and(|it| it == EXTENSION)),
        );
        paths
            .iter()
            .map(|path| entries(&std::fs::read(path).unwrap_or_default()).collect())
            .collect()
    }

    pub fn launches_so_far(&self) -> u64 {
        self.logs().iter().flatten().filter(|it| matches!(it, Entry::Measured(_))).count() as u64
    }

    /// Once the program has ended in this way. With no launch, the text says why, if the
    /// program used CUDA.
    pub fn collect(
        &self,
        wanted: &Wanted,
        ending: &str,
        was_stopped: bool,
    ) -> (Counters, Option<String>) {
        let (logs, mut counters) = (self.logs(), Counters::default());
        let (mut seen, mut has_graphs) = (BTreeSet::new(), false);
        let uses_cuda = !logs.is_empty();
        for log in logs {
            let (mut pid, mut begun) = (None, None);
            let mut add = |(symbol, launch): (String, u64), pid, mut gathered: Gathered| {
                let counted = &mut gathered.counted;
                (counted.kernel, counted.launch, counted.pid, counted.method) =
                    (kernel_name(&symbol), launch, pid, Method::Cuda);
                sources::from_disk(counted);
                counters.launches.push(wanted.measured(gathered));
            };
            for entry in log {
                match entry {
                    Entry::Attached { pid: its } => pid = Some(its),
                    Entry::Trouble(why) if counters.troubles.contains(&why) => {}
                    Entry::Trouble(why) => counters.troubles.push(why),
                    Entry::Note(note) if counters.notes.contains(&note) => {}
                    Entry::Note(note) => counters.notes.push(note),
                    Entry::Seen(symbol) => _ = seen.insert(symbol),
                    Entry::Graph => has_graphs = true,
                    Entry::Begun { symbol, launch } => begun = Some((symbol, launch)),
                    Entry::Measured(it) => {
                        if let Some(begun) = begun.take() {
                            add(begun, pid, Gathered::new(it, &wanted.asked));
                        }
                    }
                }
            }
            // After --stop, the program has gone on to a launch that was not asked for.
            if let Some(begun) = begun.filter(|_| !was_stopped) {
                let why = format!(
                    "the process ended while this launch was replayed (the program's end: {ending})\n\
                     if it hung: a kernel that waits for the host or for another kernel cannot be replayed; choose others with --kernel"
                );
                add(begun, pid, Gathered::nothing("its GPU", why, &wanted.asked));
            }
        }
        if has_graphs {
            counters.notes.push(format!("{GRAPHS}; {WITHOUT_GRAPHS}"));
        }
        if self.request.kernel.is_none() && seen.iter().any(|it| it.contains("nccl")) {
            counters
                .notes
                .push("NCCL's kernels were left out, since they wait for other ranks".into());
        }
        let why_none =
            (uses_cuda && counters.launches.is_empty()).then(|| match counters.troubles.first() {
                Some(trouble) => trouble.clone(),
                None => self.why_none(&seen, has_graphs),
            });
        (counters, why_none)
    }

    fn why_none(&self, seen: &BTreeSet<String>, has_graphs: bool) -> String {
        let name = self.request.kernel.as_deref().unwrap_or("any kernel");
        let cause = if seen.is_empty() {
            "the program started CUDA, and launched no kernel directly".into()
        } else if seen.iter().any(|it| self.request.wants(it)) {
            format!(
                "there is no launch {} of {name}: the program made fewer\n--launch counts from 1",
                count(self.request.first)
            )
        } else {
            let mut names = Vec::from_iter(seen.iter().map(|it| kernel_name(it)));
            let near = Vec::from_iter(
                suggestions(name, names.iter().map(String::as_str)).into_iter().map(str::to_owned),
            );
            names.sort_by_key(|it| !near.contains(it));
            let more = names
                .len()
                .checked_sub(MAX_LISTED + 1)
                .map(|it| format!("\n… {} more, which `ndscope run` lists", it + 1));
            names.truncate(MAX_LISTED);
            format!(
                "no kernel named {name} was launched; these were:\n{}{}",
                names.join("\n"),
                more.unwrap_or_default()
            )
        };
        if has_graphs {
            format!("{cause}\nit also launched graphs, and {GRAPHS}\n{WITHOUT_GRAPHS}")
        } else {
            cause
        }
    }
}
