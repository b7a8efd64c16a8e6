//! Finds a space's variants: all of them where they are few enough, and samples otherwise.

use super::expression::{Expression, Fault};
use super::groups::Groups;
use super::space::{Excluded, Point, Space};
use fastrand::Rng;
use ndscope_model::text::count;
use std::ops::ControlFlow::{self, Break, Continue};

/// How many variants are listed at most, and in how many steps.
const FOR_A_SEARCH: (usize, u64) = (20_000, 500_000);
const FOR_EVERY_VARIANT: (usize, u64) = (100_000, 20_000_000);
/// A sample that has walked into a dead end starts again after this many steps.
const STEPS_FOR_A_SAMPLE: u64 = 2_000;
const TRIES_FOR_THE_FIRST_SAMPLE: usize = 500;

/// A space that has a variant.
pub struct Survey {
    /// Those of one build follow each other. `None` if they are too many to list.
    pub variants: Option<Vec<Point>>,
    /// An example of a point that was left out because an expression has no value there.
    pub fault: Option<String>,
}

/// Gives the places their values one by one, and turns back as soon as a constraint is false.
pub struct Walk<'a> {
    space: &'a Space,
    lengths: Vec<usize>,
    /// For each place, the constraints that have all they need once it has a value.
    due: Vec<Vec<&'a Expression>>,
    /// Without them, only the constraints count.
    has_size_rules: bool,
    steps_left: u64,
    last_excluded: Option<Excluded<'a>>,
    fault: Option<Excluded<'a>>,
}

impl<'a> Walk<'a> {
    pub fn new(space: &'a Space) -> Self {
        Self::under(space, &space.constraints, true)
    }

    fn under(space: &'a Space, constraints: &'a [Expression], has_size_rules: bool) -> Self {
        let (lengths, macros) = (space.lengths(), space.macros.len());
        let mut due = vec![Vec::new(); lengths.len()];
        for constraint in constraints {
            if !constraint.uses_group() {
                let last = (0..macros).rfind(|&index| constraint.uses_macro(index));
                due[last.unwrap_or(0)].push(constraint);
            } else if !matches!(space.groups, Groups::Required) {
                due[macros].push(constraint);
            }
        }
        Self {
            space,
            lengths,
            due,
            has_size_rules,
            steps_left: 0,
            last_excluded: None,
            fault: None,
        }
    }

    fn passes(&mut self, point: &[u32]) -> bool {
        let (space, is_whole) = (self.space, point.len() == self.lengths.len());
        let checked = if is_whole && self.has_size_rules {
            space.admits(point)
        } else {
            let group = if is_whole { space.group(point, None) } else { Ok(None) };
            let mut due = self.due[point.len() - 1].iter();
            group.and_then(|group| due.try_for_each(|it| space.check(it, point, group)))
        };
        let Err(excluded) = checked else { return true };
        // That the driver's choice is left out explains nothing.
        if !matches!(excluded, Excluded::Fault(it) if it.fault == Fault::NoGroup) {
            self.last_excluded = Some(excluded);
            self.fault = self.fault.or(matches!(excluded, Excluded::Fault(_)).then_some(excluded));
        }
        self.last_excluded.get_or_insert(excluded);
        false
    }

    /// Breaks off if `found` does, or when the steps are used up.
    fn descend(
        &mut self,
        point: &mut Point,
        order: &mut impl FnMut(&mut [u32]),
        found: &mut impl FnMut(&Point) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        let Some(&length) = self.lengths.get(point.len()) else { return found(point) };
        let mut values = Vec::from_iter(0..length as u32);
        order(&mut values);
        for value in values {
            let Some(left) = self.steps_left.checked_sub(1) else { return Break(()) };
            self.steps_left = left;
            point.push(value);
            if self.passes(point) {
                self.descend(point, order, found)?;
            }
            point.pop();
        }
        Continue(())
    }

    fn list(&mut self, (most, steps): (usize, u64)) -> Option<Vec<Point>> {
        let mut all = Vec::new();
        self.steps_left = steps;
        let walked = self.descend(&mut Vec::new(), &mut |_| (), &mut |point| {
            all.push(point.clone());
            if all.len() > most { Break(()) } else { Continue(()) }
        });
        walked.is_continue().then_some(all)
    }

    pub fn sample(&mut self, random: &mut Rng) -> Option<Point> {
        let mut sample = None;
        self.steps_left = STEPS_FOR_A_SAMPLE + self.lengths.iter().sum::<usize>() as u64;
        _ = self.descend(&mut Vec::new(), &mut |values| random.shuffle(values), &mut |point| {
            sample = Some(point.clone());
            Break(())
        });
        sample
    }

    /// `None` if the space is too large to be sure.
    fn has_any(&mut self) -> Option<bool> {
        match self.list((0, FOR_A_SEARCH.1)) {
            Some(_) => Some(false),
            None if self.steps_left != 0 => Some(true),
            None => {
                let mut random = Rng::with_seed(0);
                (0..TRIES_FOR_THE_FIRST_SAMPLE).find_map(|_| self.sample(&mut random)).map(|_| true)
            }
        }
    }
}

impl Survey {
    pub fn of(space: &Space, needs_every_variant: bool) -> Result<Self, String> {
        let mut walk = Walk::new(space);
        let limits = if needs_every_variant { FOR_EVERY_VARIANT } else { FOR_A_SEARCH };
        let mut variants = walk.list(limits);
        let fault = walk.fault.map(|it| it.message());
        match &mut variants {
            Some(none) if none.is_empty() => return Err(why_empty(space)),
            Some(all) => all.sort_by_cached_key(|point| space.build_key(point)),
            None if needs_every_variant => {
                return Err(format!(
                    "the space is too large for --exhaustive, which takes {} variants at most, out \
                     of {} combinations\nleave the flag out, or give fewer values",
                    count(limits.0 as u64),
                    count(limits.1)
                ));
            }
            None if walk.has_any().is_none() => return Err(why_empty(space)),
            None => {}
        }
        Ok(Self { variants, fault })
    }
}

/// Adds the constraints one by one, and then the rules on sizes, until nothing is left.
fn why_empty(space: &Space) -> String {
    let all = space.constraints.len();
    for taken in 1..=all + 1 {
        let mut walk = Walk::under(space, &space.constraints[..taken.min(all)], taken > all);
        let verdict = match walk.has_any() {
            Some(true) => continue,
            Some(false) => "no variant is left",
            None => "no variant was found in a large sample",
        };
        let Some(constraint) = space.constraints.get(taken - 1) else {
            let example = size_fault(space).unwrap_or_default();
            return format!("{verdict}: none has sizes that can be launched\nin one, {example}");
        };
        let mut alone = Walk::under(space, std::slice::from_ref(constraint), false);
        let (flag, is_possible) = (&constraint.flag, alone.has_any() == Some(true));
        return match alone.last_excluded {
            _ if is_possible => {
                format!("{verdict}: {flag} is false wherever the constraints before it are true")
            }
            Some(Excluded::Constraint(_)) | None => format!("{verdict}: {flag} is never true"),
            Some(other) => format!("{verdict}: {}", other.message()),
        };
    }
    "no variant was found in a large sample\ngive fewer values".into()
}

/// What is wrong with the sizes of a point that the constraints allow.
fn size_fault(space: &Space) -> Option<String> {
    let (mut walk, mut random) = (Walk::under(space, &space.constraints, false), Rng::with_seed(0));
    let point = (0..TRIES_FOR_THE_FIRST_SAMPLE).find_map(|_| walk.sample(&mut random));
    let excluded = point.map_or(walk.last_excluded, |point| space.admits(&point).err());
    excluded.map(|it| it.message())
}
