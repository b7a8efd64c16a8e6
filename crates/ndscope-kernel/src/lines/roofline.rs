//! The kernel's operations and bytes, beside what the device can do.

use super::flow::Flow;
use super::tally::Tally;
use crate::Error;
use crate::analysis::{Class, Object, Provenance, touches};
use crate::front::Subject;
use crate::runner::Runner;
use crate::syntax::{Builtin, Root, Space};
use ndscope_capsule::Passed;
use ndscope_model::kernel::Roofline;
use std::collections::BTreeMap;

pub fn place(
    runner: &mut Runner<'_, '_>,
    provenance: &Provenance<'_>,
    flow: &Flow,
    tally: &Tally<'_>,
) -> Result<Roofline, Error> {
    let (floats, integers) =
        (tally.sum(|it| it.float_operations), tally.sum(|it| it.integer_operations));
    // Even a kernel that is about floats works out its indexes with more integer operations.
    let (arithmetic, operations) = match tally.double_operations {
        _ if floats == 0 || floats < integers / 16 => ("int", integers),
        doubles if doubles > floats / 2 => ("double", floats),
        _ => ("float", floats),
    };
    let (subject, mut requested) = (runner.subject, BTreeMap::<(Option<Class>, bool), u64>::new());
    tally.program.visit(|node| {
        for touch in touches(tally.program, node) {
            let is_far = matches!(
                provenance.space(touch.root, touch.space),
                Some(Space::Global | Space::Constant)
            );
            for (does, is_write) in [(touch.usage.reads(), false), (touch.usage.writes(), true)] {
                let bytes = flow.accesses(node) * touch.bytes() * u64::from(is_far && does);
                *requested.entry((provenance.class(touch.root), is_write)).or_default() += bytes;
            }
        }
        if let Some((_, kind @ (Builtin::ReadImage | Builtin::WriteImage))) = node.builtin() {
            let class = provenance.class(Root::Pointer(&node.children[0]));
            let pixel = provenance
                .objects_of(class)
                .filter_map(|it| view(subject, it.0)?.element_bytes)
                .max();
            *requested.entry((class, kind == Builtin::WriteImage)).or_default() +=
                flow.runs(node) * pixel.unwrap_or(0);
        }
    });
    let size = |object| match (object, view(subject, object)) {
        (_, Some(view)) => view.range.end - view.range.start,
        (Object::Variable(id), _) => subject.program.variables[id].ty.bytes,
        _ => 0,
    };
    let least = |(&(class, _), &bytes): (&(Option<Class>, bool), &u64)| {
        bytes.min(provenance.objects_of(class).map(|it| size(it.0)).sum())
    };
    Ok(Roofline {
        arithmetic: arithmetic.into(),
        operations,
        requested_bytes: requested.values().sum(),
        least_bytes: requested.iter().map(least).sum(),
        peaks: runner.job.replayer.peaks(arithmetic, runner.job.build_patience)?,
    })
}

fn view(subject: &Subject, object: Object) -> Option<&ndscope_capsule::View> {
    let Object::Argument(at) = object else { return None };
    if let Passed::Memory(view) = &subject.plan.arguments[at] { Some(view) } else { None }
}
