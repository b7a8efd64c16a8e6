//! All that is known of a launch before it is instrumented.

use crate::syntax::{Program, Shape, Space, Variable};
use crate::{Error, Job};
use ndscope_capsule::Plan;
use ndscope_device::replay::{Failure, Target};
use ndscope_model::capsule::{self, Parameter, Recipe};
use std::rc::Rc;

#[derive(Clone)]
pub struct Subject {
    pub program: Rc<Program>,
    pub recipe: Recipe,
    pub parameters: Vec<Parameter>,
    pub plan: Plan,
    pub target: Target,
    pub global: [u64; 3],
    pub offset: [u64; 3],
    /// The work-items in a group, unless the driver chooses.
    pub group_items: Option<u64>,
    /// The group size that the driver once chose, if all probes must have the same.
    pub local: Option<Vec<u64>>,
}

impl Subject {
    pub(super) fn new(program: Rc<Program>, recipe: Recipe, job: &Job<'_>) -> Result<Self, Error> {
        let parameters = program.kernel().parameters.iter();
        let parameters = Vec::from_iter(parameters.map(|&it| parameter(&program.variables[it])));
        let plan = job.capsule.plan(Some(&parameters));
        let plan = plan.map_err(|it| Failure::Mismatch(it.to_string()))?;
        let manifest = &job.capsule.manifest;
        let three =
            |sizes: &[u64], rest| [0, 1, 2].map(|at| sizes.get(at).copied().unwrap_or(rest));
        Ok(Self {
            program,
            recipe,
            parameters,
            plan,
            target: job.replayer.target().clone(),
            global: three(&manifest.global, 1),
            offset: three(manifest.offset.as_deref().unwrap_or_default(), 0),
            group_items: manifest.local.as_ref().map(|it| it.iter().product()),
            local: None,
        })
    }

    pub fn work_items(&self) -> u64 {
        self.global.iter().fold(1, |all, it| all.saturating_mul(*it))
    }

    pub fn most_group_items(&self) -> u64 {
        self.group_items.unwrap_or(self.target.device.max_group_size.min(self.work_items())).max(1)
    }

    /// The global id of the work-item with this number, which counts x first.
    pub fn work_item(&self, number: u64) -> [u64; 3] {
        let id = spread(number, self.global);
        [0, 1, 2].map(|axis| id[axis] + self.offset[axis])
    }

    /// The global id of a work-item, by its number within its group. The group is given by its
    /// number, or else it is that of the work-item `beside`.
    pub fn member(&self, size: [u64; 3], group: Option<u64>, beside: u64, item: u64) -> [u64; 3] {
        let groups = [0, 1, 2].map(|axis| self.global[axis].div_ceil(size[axis]));
        let own = spread(beside, self.global);
        let group =
            group.map_or([0, 1, 2].map(|axis| own[axis] / size[axis]), |it| spread(it, groups));
        let item = spread(item, size);
        [0, 1, 2].map(|axis| self.offset[axis] + group[axis] * size[axis] + item[axis])
    }

    pub fn is_cpu(&self) -> bool {
        self.target.device.kind == "CPU"
    }

    /// The local memory of the kernel's variables and arguments.
    pub fn used_local_bytes(&self) -> u64 {
        let given = self.plan.arguments.iter().map(|it| match it {
            ndscope_capsule::Passed::Local(bytes) => *bytes,
            _ => 0,
        });
        let declared = self.program.variables.iter().filter(|it| it.ty.space == Space::Local);
        given.chain(declared.map(|it| it.ty.bytes)).map(|it| it.next_multiple_of(128)).sum()
    }

    /// What the kernel leaves of the device's local memory, less some for the driver's padding.
    pub fn spare_local_bytes(&self) -> u64 {
        self.target.device.local_memory_bytes.saturating_sub(self.used_local_bytes() + 1024)
    }
}

/// A number that counts x first, along each axis.
pub fn spread(number: u64, sizes: [u64; 3]) -> [u64; 3] {
    let [width, height, _] = sizes.map(|it| it.max(1));
    [number % width, number / width % height, number / width / height]
}

fn parameter(Variable { name, ty, .. }: &Variable) -> Parameter {
    let object = ty.target().unwrap_or(ty);
    let space = match (&ty.shape, object.space) {
        (Shape::Image(_), _) | (_, Space::Global | Space::Generic) => capsule::Space::Global,
        (_, Space::Local) => capsule::Space::Local,
        (_, Space::Constant) => capsule::Space::Constant,
        (_, Space::Private) => capsule::Space::Private,
    };
    Parameter {
        name: name.clone(),
        type_name: if ty.shape == Shape::Sampler { "sampler_t".into() } else { ty.name.clone() },
        element_bytes: Some(object.bytes).filter(|&it| it != 0),
        space,
        is_const: space != capsule::Space::Private && object.is_const,
    }
}
