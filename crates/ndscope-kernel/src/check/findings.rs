//! Puts what a probe logged into words.

use super::checker::{Checker, Checking, Knowledge};
use super::extents::FIRST_OBJECT;
use super::log::{Fault, Log, Record, Site};
use crate::analysis::Object;
use crate::printf;
use crate::runner::Outcome;
use crate::syntax::{Builtin, Kind, Node, Root, Shape, Space, Use};
use ndscope_model::kernel::{Check, Checked, Finding, FindingId, Place, Related};
use ndscope_model::text::counted;
use std::collections::BTreeMap;

pub fn checked(rewriter: &Checking<'_>, log: &Log, outcome: &Outcome) -> Checked {
    let (checker, program) = (&rewriter.mode, rewriter.program);
    let (known, mut omissions, mut findings) =
        (checker.known, checker.omissions.clone(), Vec::new());
    let is_nan = |site: &Site<'_>| matches!(site.fault, Fault::Nan { .. });
    let logged = Vec::from_iter(
        log.0.iter().filter_map(|(&at, record)| Some((checker.sites.get(at)?, record))),
    );
    // One that was computed comes before one that was read, which may be the same NaN.
    let first_nan = logged.iter().filter(|it| is_nan(it.0));
    let first_nan =
        first_nan.min_by_key(|it| (matches!(it.0.fault, Fault::Nan { is_read: true }), it.1.item));
    for &(site, record) in logged.iter().filter(|it| !is_nan(it.0)).chain(first_nan) {
        match (site.fault, excuse(known, site, record)) {
            (Fault::Omitted(reason), _) | (_, Some(reason)) => {
                omissions.push(program.omission(&site.node.span, reason))
            }
            // These races would be false.
            (Fault::Race, _) if log.0.contains_key(&0) => {}
            (Fault::Divergence, _) if !known.checks.contains(&Check::Barriers) => {}
            _ => findings.push(finding(checker, site, record, Log::group_size(outcome))),
        }
    }

    let (calls, unprinted) = rewriter.printing.calls(known.subject, outcome);
    for call in &calls {
        let Some(misfit) = printf::misfit(&call.format, &call.types) else { continue };
        let node =
            call.node.children.get(misfit.argument.map_or(0, |it| it + 1)).unwrap_or(call.node);
        let (place, message) = (program.place(&node.span), misfit.message);
        let label = if misfit.argument.is_some() { "this argument" } else { "this format" };
        findings.push(Finding {
            message,
            label: label.into(),
            ..blank(FindingId::PrintfFormat, place, call.work_item, 1)
        });
    }
    omissions.sort();
    omissions.dedup();
    let printed = calls.iter().map(|it| it.printed()).collect();
    Checked { findings: fold(findings), omissions, printed, unprinted, kernel_ns: outcome.ns }
}

/// A macro or a helper gives many sites one place, and a race is seen from both its ends.
fn fold(findings: Vec<Finding>) -> Vec<Finding> {
    let races = findings.iter().filter(|it| it.id == FindingId::DataRace);
    let racing =
        Vec::from_iter(races.flat_map(|it| [it.place.clone(), it.related[0].place.clone()]));
    let mut folded = BTreeMap::<_, Finding>::new();
    for finding in findings {
        // It was only early.
        if finding.id == FindingId::UninitializedRead && racing.contains(&finding.place) {
            continue;
        }
        let mut places = Vec::from_iter(
            finding.related.iter().map(|it| &it.place).chain([&finding.place]).cloned(),
        );
        places.sort();
        let key = (places, finding.id, finding.argument.clone());
        let Some(known) = folded.get_mut(&key) else {
            folded.insert(key, finding);
            continue;
        };
        let count = known.count.zip(finding.count).map(|(first, second)| first + second);
        let order = |it: &Finding| [it.work_item[2], it.work_item[1], it.work_item[0]];
        if order(&finding) < order(known) {
            *known = finding;
        }
        known.count = count;
    }
    let mut all = Vec::from_iter(folded.into_values());
    all.sort_by(|first, second| first.place.cmp(&second.place));
    all
}

/// Why a race may be none.
fn excuse(known: &Knowledge<'_>, site: &Site<'_>, record: &Record) -> Option<&'static str> {
    let program = &known.subject.program;
    let calls = |test: &dyn Fn(&str, Builtin) -> bool| {
        program.any(|it| it.builtin().is_some_and(|(name, it)| test(name, it)))
    };
    let is_atomic = |it| matches!(it, Builtin::Memory(it) if it.is_atomic);
    let orders = |name: &str| {
        [
            "atomic_load",
            "atomic_store",
            "atomic_fetch",
            "atomic_flag",
            "atomic_exchange",
            "atomic_compare",
        ]
        .iter()
        .any(|it| name.starts_with(it))
    };
    if !matches!(site.fault, Fault::Race) {
        None
    } else if calls(&|name, it| it == Builtin::Fence || orders(name))
        && calls(&|_, it| is_atomic(it))
    {
        Some(
            "no barrier orders this access and another; atomics and fences may, but they are not followed",
        )
    } else {
        (record.values[3] == 0 && calls(&|_, it| it == Builtin::SubGroupBarrier))
            .then_some("no barrier orders this access and another; a sub-group's may, but those are not followed")
    }
}

fn blank(id: FindingId, place: Place, work_item: [u64; 3], count: u64) -> Finding {
    let (message, label, argument, index, size, related, notes) = Default::default();
    Finding {
        id,
        place,
        work_item,
        message,
        label,
        count: Some(count),
        argument,
        index,
        size,
        related,
        notes,
    }
}

/// A noun with its article, and a participle.
fn words(site: &Site<'_>) -> (&'static str, &'static str) {
    match (site.node.builtin(), site.usage) {
        (Some((_, Builtin::Memory(it))), _) if it.is_atomic => {
            ("an atomic operation", "accessed atomically")
        }
        (Some((_, Builtin::AsyncCopy { .. })), Use::Write) => ("an asynchronous copy", "copied to"),
        (Some((_, Builtin::AsyncCopy { .. })), _) => ("an asynchronous copy", "copied from"),
        (_, Use::Write) => ("a write", "written"),
        (_, Use::Update) => ("an update", "read and written"),
        _ => ("a read", "read"),
    }
}

/// What a logged number stands for.
struct Named {
    name: String,
    space: Space,
    element_bytes: u64,
    bytes: u64,
    /// The bytes that lie before index 0.
    lead: u64,
}

fn named(known: &Knowledge<'_>, number: u64) -> Option<Named> {
    let program = &known.subject.program;
    let &(object, space) =
        known.provenance.objects.get((number as usize).checked_sub(FIRST_OBJECT)?)?;
    let (variable, bytes, lead) = match object {
        Object::Argument(at) => {
            (&program.variables[program.kernel().parameters[at]], known.size(at), known.lead(at))
        }
        Object::Variable(id) => (&program.variables[id], program.variables[id].ty.bytes, 0),
        Object::Literal(_) => return None,
    };
    let element = if matches!(object, Object::Argument(_)) {
        variable.ty.target().unwrap_or(&variable.ty)
    } else {
        variable.ty.innermost()
    };
    Some(Named {
        name: variable.name.clone(),
        space,
        element_bytes: element.bytes.max(1),
        bytes,
        lead,
    })
}

impl Named {
    fn describe(&self, finding: &mut Finding, offset: u64) {
        let (offset, bytes) = (offset.wrapping_sub(self.lead) as i64, self.bytes - self.lead);
        let unit = if bytes % self.element_bytes == 0 { self.element_bytes } else { 1 };
        finding.argument = Some(self.name.clone());
        (finding.index, finding.size) = (Some(offset.div_euclid(unit as i64)), Some(bytes / unit));
        if unit != self.element_bytes {
            finding.notes.push(format!(
                "the index and the size are in bytes, since `{}` holds no whole number of elements",
                self.name
            ));
        }
    }
}

fn finding(
    checker: &Checker<'_>,
    site: &Site<'_>,
    record: &Record,
    group_size: [u64; 3],
) -> Finding {
    let (known, [first, second, third, fourth]) = (checker.known, record.values);
    let (program, (access, accessed)) = (&known.subject.program, words(site));
    let place = program.place(&site.node.span);
    let mut it =
        blank(FindingId::OutOfBounds, place, known.subject.work_item(record.item), record.count);
    it.label = format!("{accessed} here");
    let has_object = matches!(
        site.fault,
        Fault::Outside | Fault::Misaligned | Fault::Race | Fault::Unset | Fault::Pixel
    );
    let object = named(known, second).filter(|_| has_object);
    object.iter().for_each(|object| object.describe(&mut it, first));
    let name = object.as_ref().map_or("a literal".into(), |it| format!("`{}`", it.name));
    let side = if (first as i64) < 0 { "before the start" } else { "past the end" };
    match site.fault {
        Fault::Index { whole, length } => {
            let text = array_name(known, whole);
            it.message = format!("{access} {side} of `{text}`");
            (it.index, it.size) = (Some(first as i64), Some(length));
            it.argument = Some(root_name(known, whole).unwrap_or(text));
        }
        Fault::Outside => {
            it.message = match second {
                0 => format!("{access} through a pointer that is null or was never set"),
                1 => format!("{access} at an address that lies in no buffer or variable"),
                _ if third == 0 => format!("{access} through {name}, which is null"),
                _ => format!("{access} {side} of {name}"),
            };
            if first < third {
                it.notes.push(format!(
                    "it takes {}, of which {} lie inside",
                    counted(fourth, "byte"),
                    third - first
                ));
            }
        }
        Fault::Misaligned => {
            it.id = FindingId::Misaligned;
            it.message = format!(
                "{access} at byte {first} of {name} needs an address that is a multiple of {third}"
            );
        }
        Fault::Race => race(checker, site, record, group_size, object.as_ref(), &mut it),
        Fault::Unset => {
            it.id = FindingId::UninitializedRead;
            it.message = match object.is_some_and(|it| it.space == Space::Local) {
                true => format!("a part of {name} that the group has not written is {accessed}"),
                false => format!("a part of {name} that nothing has written is {accessed}"),
            };
        }
        Fault::Pixel => {
            let axis = ["x", "y", "z"].get(third as usize).unwrap_or(&"z");
            it.message = format!(
                "{access} outside the image {name}: its {axis} is {}, and the size {fourth}",
                first as i64
            );
            (it.index, it.size, it.notes) = (Some(first as i64), Some(fourth), Vec::new());
        }
        Fault::Division => {
            (it.id, it.message, it.label) = (
                FindingId::DivisionByZero,
                "an integer is divided by zero".into(),
                "divided here".into(),
            );
        }
        Fault::Nan { is_read } => {
            (it.id, it.label) = (FindingId::Nan, "this is NaN".into());
            it.message = if is_read {
                "a NaN is read, and the kernel computes none before it"
            } else {
                "a NaN first appears here"
            }
            .into();
            it.argument = root_name(known, site.node).filter(|_| is_read);
        }
        Fault::Divergence => {
            let name = site.node.builtin().map_or("barrier", |it| it.0);
            let [x, y, z] = known.subject.member(group_size, None, record.item, first);
            (it.id, it.label) = (FindingId::BarrierDivergence, "not all come here".into());
            it.message = format!("only some work-items of a group reach this `{name}`");
            it.notes.push(format!(
                "work-item ({x}, {y}, {z}), for one, is in the same group and does not"
            ));
        }
        Fault::Omitted(_) => {}
    }
    it
}

fn race(
    checker: &Checker<'_>,
    site: &Site<'_>,
    record: &Record,
    group_size: [u64; 3],
    object: Option<&Named>,
    it: &mut Finding,
) {
    let (subject, [_, _, mark, group]) = (checker.known.subject, record.values);
    let other = checker
        .marks
        .get((mark as u32 as usize).wrapping_sub(1))
        .map_or(site, |&at| &checker.sites[at]);
    let ((access, _), (others, accessed)) = (words(site), words(other));
    (it.id, it.count) = (FindingId::DataRace, None);
    it.message =
        format!("{access} races with {others} in `{}`", object.map_or("memory", |it| &it.name));
    it.related.push(Related {
        place: subject.program.place(&other.node.span),
        work_item: (!other.node.is_copy())
            .then(|| subject.member(group_size, group.checked_sub(1), record.item, mark >> 32)),
        label: format!("{accessed} here"),
    });
    let (fence, bit) = if object.is_some_and(|it| it.space == Space::Local) {
        ("LOCAL", 1)
    } else {
        ("GLOBAL", 2)
    };
    let lacks_fence = |it: &Node| {
        matches!(it.builtin(), Some((_, Builtin::Barrier)))
            && subject.program.value(&it.children[0]).is_some_and(|it| it & bit == 0)
    };
    it.notes.push(if group != 0 {
        "the two work-items are in different groups, and barriers do not order groups".into()
    } else if other.node.is_copy() {
        "the copy has not been waited for".into()
    } else if subject.program.any(lacks_fence) {
        format!("no barrier with CLK_{fence}_MEM_FENCE lies between them")
    } else {
        "no barrier lies between them".into()
    });
}

/// Such as `tile[…]` or `stack.items`.
fn array_name(known: &Knowledge<'_>, node: &Node) -> String {
    let program = &known.subject.program;
    let last = &program.tokens[node.bare().span.end - 1].text;
    match (&node.bare().kind, node.bare().parent_object()) {
        (Kind::Subscript, Some((parent, _))) => array_name(known, parent) + "[…]",
        (Kind::Member { is_arrow } | Kind::Swizzle { is_arrow, .. }, Some((parent, _))) => {
            format!("{}{}{last}", array_name(known, parent), if *is_arrow { "->" } else { "." })
        }
        (Kind::Variable(_), _) => last.to_string(),
        _ => "(…)".into(),
    }
}

/// The variable or the argument in which an object lies, if only one can be meant.
fn root_name(known: &Knowledge<'_>, node: &Node) -> Option<String> {
    let root = match node.builtin() {
        Some(_) => Root::Pointer(
            node.children
                .iter()
                .find(|it| it.ty.target().is_some() || matches!(it.ty.shape, Shape::Image(_)))?,
        ),
        None => node.root(),
    };
    if let Root::Variable(id) = root {
        return Some(known.subject.program.variables[id].name.clone());
    }
    let [(object, _)] =
        Vec::from_iter(known.provenance.objects_of(known.provenance.class(root)))[..]
    else {
        return None;
    };
    named(known, known.number(object) as u64).map(|it| it.name)
}
