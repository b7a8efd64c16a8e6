//! The child's side of probes.

use super::extras::{self, Extras};
use super::launch::{Launch, Shape, Variant};
use super::memory::Memory;
use super::messages::{Slot, Subject};
use super::storage::Bench;
use super::worker::{compile, out_of_turn};
use super::{BuildId, Compiled, Failure, Overrides, ProbeId};
use crate::error::During;
use ndscope_capsule::{Capsule, Plan};
use ndscope_model::capsule::Recipe;
use ndscope_model::text::counted;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::path::Path;

#[derive(Default)]
pub(super) struct Prober {
    variants: HashMap<ProbeId, Variant>,
    pub extras: Extras,
    current: Option<Equipped>,
}

/// A probe whose arguments are ready.
struct Equipped {
    id: ProbeId,
    shape: Shape,
    slots: Vec<Slot>,
    file: File,
    /// An empty one, in place of the capsule's, for a probe that runs alone.
    own_memory: Option<Memory>,
    begun: Option<Launch>,
}

impl Prober {
    pub fn compile(
        &mut self,
        bench: &Bench,
        id: ProbeId,
        recipe: &Recipe,
        name: &str,
    ) -> Result<Compiled, Failure> {
        let (kernel, built) = compile(bench, BuildId(id.0), recipe, name)?;
        let compiled = Compiled {
            id,
            max_group_size: built.max_group_size,
            local_memory_bytes: built.local_memory_bytes,
            required_group: built.required_group,
        };
        self.variants
            .insert(id, Variant { kernel, built, plan: no_plan(), changes: HashMap::new() });
        Ok(compiled)
    }

    pub fn release(&mut self, id: ProbeId) {
        self.variants.remove(&id);
    }

    /// Makes the extras and, unless the probe runs alone, restores the capsule's memory.
    pub fn equip(
        &mut self,
        (bench, capsule, memory): (&Bench, &Capsule, &mut Option<Memory>),
        id: ProbeId,
        subject: &Subject,
        slots: Vec<Slot>,
        file: &Path,
    ) -> Result<(), Failure> {
        let variant = self.variants.get_mut(&id).ok_or_else(out_of_turn)?;
        let (mut plan, shape) = match subject {
            Subject::Alone { global } => (no_plan(), Shape::line(*global, &variant.built)),
            Subject::Capsule(parameters, local) => (
                capsule.plan(Some(parameters)).map_err(|it| Failure::Mismatch(it.to_string()))?,
                Shape::of(
                    capsule,
                    &variant.built,
                    &Overrides { local: local.clone(), ..Overrides::default() },
                ),
            ),
        };
        let takes = variant.kernel.num_args().during("clGetKernelInfo")?;
        let given = plan.arguments.len() + slots.len();
        if takes as usize != given {
            let takes = counted(takes.into(), "argument");
            return Err(Failure::Mismatch(format!("the probe takes {takes}, and has {given}")));
        }
        self.extras.keep_for(&slots);
        let mut changes = BTreeSet::new();
        let own_memory = match subject {
            Subject::Alone { .. } => {
                extras::needed(bench, &slots, 0)?;
                Some(Memory::load(bench, capsule, &plan)?)
            }
            Subject::Capsule(parameters, _) => {
                let memory = Memory::for_plan(memory, bench, capsule, &plan)?;
                let capsules = plan.blocks.iter().map(|it| it.bytes).sum();
                memory.leave_room(bench, extras::needed(bench, &slots, capsules)?);
                memory.restore(bench, capsule)?;
                // Some devices let a faulty kernel write into a buffer that was made read-only.
                let written = plan.views().filter(|it| !parameters[it.argument].is_const);
                changes.extend(written.map(|it| it.block));
                None
            }
        };
        let file = File::options().read(true).write(true).open(file)?;
        plan.arguments.extend(self.extras.fill(bench, &slots, &file)?);
        (variant.plan, variant.changes) = (plan, [(Overrides::default(), changes)].into());
        self.current = Some(Equipped { id, shape, slots, file, own_memory, begun: None });
        Ok(())
    }

    pub fn begin(
        &mut self,
        bench: &Bench,
        capsule: &Capsule,
        memory: Option<&mut Memory>,
    ) -> Result<(), Failure> {
        let Equipped { id, shape, own_memory, begun, .. } =
            self.current.as_mut().ok_or_else(out_of_turn)?;
        let variant = self.variants.get(id).ok_or_else(out_of_turn)?;
        let memory = own_memory.as_mut().or(memory).ok_or_else(out_of_turn)?;
        let overrides = Overrides::default();
        *begun = Some(Launch::begin(bench, capsule, memory, variant, shape.clone(), &overrides)?);
        Ok(())
    }

    /// Gives the launch's time.
    pub fn finish(&mut self, bench: &Bench) -> Result<u64, Failure> {
        let begun = self.current.as_mut().and_then(|it| it.begun.take());
        begun.ok_or_else(out_of_turn)?.wait(bench)?.pop().ok_or_else(out_of_turn)
    }

    pub fn collect(&mut self, bench: &Bench) -> Result<(), Failure> {
        let Equipped { slots, file, .. } = self.current.take().ok_or_else(out_of_turn)?;
        self.extras.collect(bench, &slots, &file)
    }
}

fn no_plan() -> Plan {
    Plan { arguments: Vec::new(), blocks: Vec::new() }
}
