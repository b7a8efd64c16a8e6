//! The child process: holds the device, the builds and the memory.

use super::counting;
use super::launch::{Launch, Shape, Variant};
use super::memory::Memory;
use super::messages::{Question, Subject};
use super::prober::Prober;
use super::storage::Bench;
use super::twin::Twin;
use super::{BuildId, Built, Failure, Overrides, Target};
use crate::error::During;
use crate::perf::{self, Passes};
use crate::{Error, Program, child, choose, discovery, nvidia};
use ndscope_capsule::{Capsule, Edits, has_global_variable, prepare};
use ndscope_model::capsule::{Parameter, Recipe};
use ndscope_model::text::counted;
use opencl3::kernel::Kernel;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;

/// Answers a [`Replayer`](super::Replayer) until that has gone.
pub fn serve() -> io::Result<()> {
    let mut worker = None;
    child::serve(|question| match (&mut worker, question) {
        (_, Question::Open { capsule, device }) => Ok(json!(
            worker.insert(Worker::open(capsule.as_ref(), device.as_deref())?).bench.target
        )),
        (Some(worker), question) => worker.answer(question),
        (None, _) => Err(out_of_turn()),
    })
}

pub(super) fn out_of_turn() -> Failure {
    Failure::Unusable("ndscope's child process was asked out of turn".into())
}

struct Worker {
    capsule: Capsule,
    variants: HashMap<BuildId, Variant>,
    /// The kernel's parameters, where the driver tells them, and the program that has them.
    signature: Option<(Recipe, Option<Vec<Parameter>>)>,
    /// Made for the first launch, since the kernel's signature may have to tell its types.
    memory: Option<Memory>,
    /// The last launch, which has ended unless it is `begun`.
    last: Option<(BuildId, Overrides)>,
    begun: Option<Launch>,
    /// The last launch that crossed to CUDA.
    twin: Option<Twin>,
    prober: Prober,
    /// The real one, and one that takes nothing in.
    stdouts: [OwnedFd; 2],
    bench: Bench,
}

impl Worker {
    fn open(path: &Path, wanted: Option<&str>) -> Result<Self, Failure> {
        let capsule = Capsule::open(path)?;
        let platforms = crate::platforms()?;
        let familiar = capsule.manifest.captured.as_ref().map(|it| it.device.as_str());
        let (platform, device) = choose(&platforms, wanted, familiar)?;
        let handle = discovery::select(Some(device.index))?;
        let extents = handle.max_work_item_sizes().during("clGetDeviceInfo")?;
        let target = Target {
            device: device.clone(),
            platform: platform.name.clone(),
            max_group_extents: std::array::from_fn(|axis| *extents.get(axis).unwrap_or(&1) as u64),
            is_timed_by_host: false,
            compute_capability: nvidia::compute_capability(&handle),
        };
        let bench = Bench::open(handle, target)?;
        let stdouts =
            [io::stdout().as_fd().try_clone_to_owned()?, File::create("/dev/null")?.into()];
        let variants = HashMap::new();
        Ok(Self {
            capsule,
            variants,
            signature: None,
            memory: None,
            last: None,
            begun: None,
            twin: None,
            prober: Prober::default(),
            stdouts,
            bench,
        })
    }

    fn answer(&mut self, question: Question) -> Result<Value, Failure> {
        let Self { capsule, bench, .. } = self;
        let memory = self.memory.as_mut().ok_or_else(out_of_turn);
        Ok(match question {
            Question::Open { .. } => return Err(out_of_turn()),
            Question::Build { id, edits } => json!(self.build(id, &edits)?),
            Question::Release(id) => json!(drop(self.variants.remove(&id))),
            Question::Load(id) => {
                if self.memory.is_none() {
                    // What earlier probes needed may leave no room for this capsule.
                    self.prober.extras.keep_for(&[]);
                }
                let plan = &self.variants.get(&id).ok_or_else(out_of_turn)?.plan;
                let memory = Memory::for_plan(&mut self.memory, bench, capsule, plan)?;
                memory.restore(bench, capsule)?;
                json!(memory.notes)
            }
            Question::Begin { id, overrides, prints } => {
                print_to(&self.stdouts[usize::from(!prints)]);
                let variant = self.variants.get(&id).ok_or_else(out_of_turn)?;
                let shape = Shape::of(capsule, &variant.built, &overrides);
                self.begun =
                    Some(Launch::begin(bench, capsule, memory?, variant, shape, &overrides)?);
                self.last = Some((id, overrides));
                Value::Null
            }
            Question::Finish { repeats } => {
                let launch = self.begun.take().ok_or_else(out_of_turn)?;
                let times = launch.finish(bench, capsule, memory?, repeats);
                flush_printed();
                json!(times?)
            }
            Question::Count(names) => {
                let launch = self.begun.take().ok_or_else(out_of_turn)?;
                let passes = Passes::new(names.iter().filter_map(|it| perf::event(it)));
                let counts = launch.count(bench, capsule, memory?, passes);
                flush_printed();
                json!(counts?)
            }
            Question::Cross { id, edits, lines, repeats } => {
                // What the twin changes says nothing about the build.
                (self.last, self.twin) = (None, None);
                let variant = self.variants.get(&id).ok_or_else(out_of_turn)?;
                let subject = counting::Subject { bench, capsule, memory: memory?, variant };
                let crossed = counting::unless_spoilt(subject.cross(&edits, lines, repeats))?;
                json!(crossed.map(|(twin, crossed)| (self.twin = Some(twin), crossed).1))
            }
            Question::CountCrossed(asked) => {
                json!(counting::measure(&mut self.twin.take().ok_or_else(out_of_turn)?, asked))
            }
            Question::Sample { id, asked, duration } => {
                self.twin = None;
                let variant = self.variants.get(&id).ok_or_else(out_of_turn)?;
                let subject = counting::Subject { bench, capsule, memory: memory?, variant };
                json!(subject.sample(&asked, duration)?)
            }
            Question::Compare { reference, tolerance } => {
                let comparison = memory?.compare(bench, capsule, reference.as_ref(), tolerance)?;
                self.note_changes();
                json!(comparison)
            }
            Question::Keep(path) => {
                let kept = memory?.keep(bench, &path)?;
                self.note_changes();
                json!(kept)
            }
            Question::Save(folder) => json!(memory?.save(bench, capsule, folder.as_ref())?),
            Question::Switch(path) => {
                *capsule = Capsule::open(path.as_ref())?;
                // A copy may still be restoring the memory that is about to go.
                bench.queue.finish().during("clFinish")?;
                self.variants.clear();
                (self.memory, self.last, self.signature) = (None, None, None);
                Value::Null
            }
            Question::Compile { id, recipe, kernel } => {
                json!(self.prober.compile(bench, id, &recipe, &kernel)?)
            }
            Question::ReleaseProbe(id) => json!(self.prober.release(id)),
            Question::Equip { id, subject, slots, file } => {
                let is_alone = matches!(subject, Subject::Alone { .. });
                self.last.take_if(|_| !is_alone);
                self.prober.equip(
                    (bench, capsule, &mut self.memory),
                    id,
                    &subject,
                    slots,
                    &file,
                )?;
                json!(self.memory.as_ref().filter(|_| !is_alone).map(|it| &it.notes))
            }
            Question::BeginProbe => {
                print_to(&self.stdouts[1]);
                json!(self.prober.begin(bench, capsule, memory.ok())?)
            }
            Question::FinishProbe => {
                let ns = self.prober.finish(bench);
                flush_printed();
                json!(ns?)
            }
            Question::Collect => json!(self.prober.collect(bench)?),
        })
    }

    /// All memory has been read, so it is known what the last launch changes.
    fn note_changes(&mut self) {
        let Some(((id, overrides), memory)) = self.last.as_ref().zip(self.memory.as_ref()) else {
            return;
        };
        if let Some(variant) = self.variants.get_mut(id) {
            variant.changes.entry(overrides.clone()).or_default().extend(memory.changed());
        }
    }

    fn build(&mut self, id: BuildId, edits: &Edits) -> Result<Built, Failure> {
        let Self { capsule, bench, .. } = self;
        let recipe = prepare(&capsule.folder, &capsule.manifest, edits)?.recipe;
        let name = &capsule.manifest.kernel;
        let (kernel, mut built) = compile(bench, id, &recipe, name)?;
        // A signature costs another build or two, so variants that differ only in macros share one.
        let plain = Edits { defines: Vec::new(), ..edits.clone() };
        let plain = prepare(&capsule.folder, &capsule.manifest, &plain)?.recipe;
        let parameters = match self.signature.take() {
            Some((known, parameters)) if known == plain => parameters,
            _ => crate::signature(&bench.context, &recipe, name).ok(),
        };
        let plan = capsule.plan(parameters.as_deref());
        let plan = plan.map_err(|error| Failure::Mismatch(error.to_string()))?;
        self.signature = Some((plain, parameters.clone()));
        let (takes, given) = (kernel.num_args().during("clGetKernelInfo")?, plan.arguments.len());
        if takes as usize != given {
            let takes = counted(takes.into(), "argument");
            let problem = format!("{name} takes {takes}, and the capsule has {given}");
            return Err(Failure::Mismatch(problem));
        }
        built.parameters = parameters.unwrap_or_default();
        let changes = HashMap::new();
        self.variants.insert(id, Variant { kernel, built: built.clone(), plan, changes });
        Ok(built)
    }
}

fn print_to(stdout: &OwnedFd) {
    // SAFETY: both descriptors are open, and Rust's own stdout is not used here.
    unsafe { libc::dup2(stdout.as_raw_fd(), 1) };
}

fn flush_printed() {
    // SAFETY: NULL stands for every stream. A driver's `printf` may go through one.
    unsafe { libc::fflush(std::ptr::null_mut()) };
}

/// One build, which does not tell the kernel's parameters.
pub(super) fn compile(
    bench: &Bench,
    id: BuildId,
    recipe: &Recipe,
    name: &str,
) -> Result<(Kernel, Built), Failure> {
    let program = Program::build(&bench.context, recipe).map_err(|error| match error {
        Error::Build { log } => Failure::Build { log },
        other => Failure::Build { log: other.to_string() },
    })?;
    let kernel = kernel(&program, name)?;
    let told = program.describe(&bench.context, name)?;
    let built = Built {
        id,
        log: program.log().to_owned(),
        max_group_size: told.max_group_size.unwrap_or(bench.target.device.max_group_size),
        required_group: told.required_group,
        preferred_multiple: told.group_multiple.unwrap_or(1),
        local_memory_bytes: told.local_bytes.unwrap_or(0),
        // PoCL 3 answers 0 for any program.
        has_variables: program.variable_bytes(&bench.context) != 0 || has_global_variable(recipe),
        parameters: Vec::new(),
    };
    Ok((kernel, built))
}

/// It keeps its program alive.
fn kernel(program: &Program, name: &str) -> Result<Kernel, Failure> {
    program.kernel(name).map_err(|error| {
        Failure::Mismatch(match program.kernel_names().unwrap_or_default() {
            names if names.iter().any(|it| it == name) => error.to_string(),
            names if names.is_empty() => {
                format!("the program has no kernel `{name}`, nor any other")
            }
            names => format!("the program has no kernel `{name}`; it has {}", names.join(", ")),
        })
    })
}
