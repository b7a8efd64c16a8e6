//! The variants of a launch, and the rules that leave some out.

use super::expression::{Expression, Faulty, Scope};
use super::groups::{Groups, Shape, padded};
use super::macros::{Choice, Macro};
use super::request::DeviceLimits;
use ndscope_model::sizes::product;
use ndscope_model::text::{bytes, count, extents};

/// For each macro the index of its value, and last that of the group's shape.
pub type Point = Vec<u32>;

pub type Defines = Vec<(String, String)>;

/// All that is needed to run a variant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    /// Empty for the captured build.
    pub defines: Defines,
    pub global: Vec<u64>,
    pub local: Option<Vec<u64>>,
    /// For each `__local` argument, by its index.
    pub local_bytes: Vec<(usize, u64)>,
}

#[derive(Clone, Debug)]
pub struct LocalArgument {
    pub index: usize,
    pub name: String,
    pub captured: u64,
    pub given: Option<Expression>,
}

#[derive(Clone, Debug)]
pub struct Space {
    pub(super) macros: Vec<Macro>,
    pub(super) constraints: Vec<Expression>,
    pub(super) groups: Groups,
    pub(super) global: Option<Vec<Expression>>,
    pub(super) locals: Vec<LocalArgument>,
    pub(super) device: DeviceLimits,
    pub captured: Setting,
    /// Warnings about the flags, and what was assumed.
    pub notes: Vec<String>,
}

/// Why a point is no variant.
#[derive(Clone, Copy, Debug)]
pub enum Excluded<'a> {
    Constraint(&'a Expression),
    Fault(Faulty<'a>),
    NotPositive(&'a Expression, i64),
    Uneven { global: [u64; 3], group: [u64; 3] },
    TooLarge { group: [u64; 3], device: &'a DeviceLimits },
    LocalMemory { needed: u64, limit: u64 },
}

impl Excluded<'_> {
    pub fn message(&self) -> String {
        match *self {
            Self::Constraint(it) => format!("{} is false", it.flag),
            Self::Fault(fault) => fault.message(),
            Self::NotPositive(it, size) => {
                it.flag.point_at(it.root.place.clone(), &format!("a size is {size}"))
            }
            Self::Uneven { global, group } => format!(
                "the group size {} does not divide the global size {}",
                extents(group),
                extents(global)
            ),
            Self::TooLarge { group, device } => format!(
                "the group size {} is beyond the device's limit of {} work-items and {}",
                extents(group),
                count(device.group_items),
                extents(device.group_extents)
            ),
            Self::LocalMemory { needed, limit } => format!(
                "it needs {} of local memory, and the device has {}",
                bytes(needed),
                bytes(limit)
            ),
        }
    }
}

impl Space {
    /// How many values each place of a point has.
    pub(super) fn lengths(&self) -> Vec<usize> {
        let shapes = if let Groups::Listed(shapes) = &self.groups { shapes.len() } else { 1 };
        self.macros.iter().map(|it| it.choices.len()).chain([shapes]).collect()
    }

    pub(super) fn choices(&self, point: &[u32]) -> impl Iterator<Item = (&Macro, &Choice)> {
        self.macros.iter().zip(point).map(|(it, &at)| (it, &it.choices[at as usize]))
    }

    /// Points with the same key share a build.
    pub(super) fn build_key(&self, point: &[u32]) -> Point {
        self.macros.iter().zip(point).map(|(it, &at)| if it.is_passed { at } else { 0 }).collect()
    }

    pub(super) fn defines(&self, point: &[u32]) -> Defines {
        let passed = || self.choices(point).filter(|(it, _)| it.is_passed);
        if passed().all(|(it, choice)| it.is_as_captured(choice)) {
            return Vec::new();
        }
        passed().filter_map(|(it, choice)| Some((it.name.clone(), choice.text.clone()?))).collect()
    }

    /// `point` may end after the last macro that the expression uses.
    fn evaluate<'a>(
        &self,
        expression: &'a Expression,
        point: &[u32],
        group: Shape,
    ) -> Result<i64, Excluded<'a>> {
        let macros =
            &|index: usize| self.macros[index].choices[point[index] as usize].value.clone();
        expression.evaluate(Scope { macros, group }).map_err(Excluded::Fault)
    }

    pub(super) fn check<'a>(
        &self,
        constraint: &'a Expression,
        point: &[u32],
        group: Shape,
    ) -> Result<(), Excluded<'a>> {
        match self.evaluate(constraint, point, group)? {
            0 => Err(Excluded::Constraint(constraint)),
            _ => Ok(()),
        }
    }

    fn size<'a>(&self, of: &'a Expression, at: &[u32], group: Shape) -> Result<u64, Excluded<'a>> {
        match self.evaluate(of, at, group)? {
            size @ 1.. => Ok(size as u64),
            size => Err(Excluded::NotPositive(of, size)),
        }
    }

    /// `required` is what the point's build asks for.
    pub(super) fn group(&self, point: &[u32], required: Shape) -> Result<Shape, Excluded<'_>> {
        Ok(match &self.groups {
            Groups::Listed(shapes) => shapes[point[self.macros.len()] as usize],
            Groups::Given(sides) => {
                let sides = sides.iter().map(|side| self.size(side, point, None));
                Some(padded(&sides.collect::<Result<Vec<_>, _>>()?))
            }
            Groups::Required => required.or(self.captured.local.as_deref().map(padded)),
        })
    }

    pub(super) fn global(&self, point: &[u32], group: Shape) -> Result<Vec<u64>, Excluded<'_>> {
        let Some(sizes) = &self.global else { return Ok(self.captured.global.clone()) };
        sizes.iter().map(|size| self.size(size, point, group)).collect()
    }

    /// The setting of a point that passes every rule, with no defines yet.
    pub(super) fn launch(&self, point: &[u32], group: Shape) -> Result<Setting, Excluded<'_>> {
        self.constraints.iter().try_for_each(|it| self.check(it, point, group))?;
        let global = self.global(point, group)?;
        let local = group.map(|group| group[..global.len().min(3)].to_vec());
        // From OpenCL 2.0 on, a program may have used a size that does not divide.
        let is_captured = global == self.captured.global && local == self.captured.local;
        if let Some(group) = group {
            let (global, device) = (padded(&global), &self.device);
            if product(group) > device.group_items
                || (0..3).any(|axis| group[axis] > device.group_extents[axis])
            {
                return Err(Excluded::TooLarge { group, device });
            } else if !is_captured && (0..3).any(|axis| !global[axis].is_multiple_of(group[axis])) {
                return Err(Excluded::Uneven { global, group });
            }
        }
        let sized = |it: &'_ LocalArgument| self.grown(it.captured, group);
        let local_bytes = self.locals.iter().map(|it| match &it.given {
            Some(given) => Ok((it.index, self.size(given, point, group)?)),
            None => Ok((it.index, sized(it))),
        });
        let local_bytes: Vec<_> = local_bytes.collect::<Result<_, _>>()?;
        let (needed, limit) =
            (crate::sum(local_bytes.iter().map(|it| it.1)), self.device.local_bytes);
        if needed > limit {
            return Err(Excluded::LocalMemory { needed, limit });
        }
        Ok(Setting { defines: Vec::new(), global, local, local_bytes })
    }

    /// Enough for an array whose sides follow the group's, with or without a border. It never
    /// shrinks, because its size may have nothing to do with the group.
    fn grown(&self, bytes: u64, group: Shape) -> u64 {
        let (Some(group), Some(captured)) = (group, &self.captured.local) else { return bytes };
        let captured = padded(captured);
        let larger = product(std::array::from_fn(|axis| group[axis].max(captured[axis])));
        let grown =
            (u128::from(bytes) * u128::from(larger)).div_ceil(product(captured).max(1).into());
        grown.try_into().unwrap_or(u64::MAX)
    }

    /// Applies every rule that needs no build.
    pub(super) fn admits(&self, point: &[u32]) -> Result<(), Excluded<'_>> {
        if !matches!(self.groups, Groups::Required) {
            return self.launch(point, self.group(point, None)?).map(drop);
        }
        let mut known = self.constraints.iter().filter(|it| !it.uses_group());
        known.try_for_each(|it| self.check(it, point, None))
    }

    /// The point that is the captured setting, if the space has one.
    pub(super) fn captured_point(&self) -> Option<Point> {
        let index = |it: &Macro| it.choices.iter().position(|choice| it.is_as_captured(choice));
        let group = self.captured.local.as_deref().map(padded);
        let shape = match &self.groups {
            Groups::Listed(shapes) => shapes.iter().position(|it| *it == group),
            _ => Some(0),
        };
        let point = self.macros.iter().map(index).chain([shape]).map(|at| Some(at? as u32));
        let point: Point = point.collect::<Option<_>>()?;
        let launch = self.launch(&point, self.group(&point, group).ok()?).ok()?;
        (launch == self.captured).then_some(point)
    }
}
