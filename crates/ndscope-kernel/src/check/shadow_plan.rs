//! Decides which memory gets a shadow, how fine it is, and what each access does to it.

use crate::analysis::{Class, Jumps, Object, Phases, Provenance, Touch, touches};
use crate::front::Subject;
use crate::syntax::{FunctionId, Kind, NodeId, Space, Use};
use ndscope_capsule::{Block, Passed};
use ndscope_model::capsule::Storage;
use ndscope_model::kernel::{Check, Omission};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// In bytes.
const LARGEST_GRANULE: u64 = 16;

/// What an access does to its class's cells.
#[derive(Clone, Copy)]
pub struct How {
    pub cells: Cells,
    /// It may race.
    pub is_contested: bool,
    /// A read that may well go with other work-items' atomics.
    pub is_tolerant: bool,
}

/// A class has a cell for each granule of its objects.
#[derive(Clone, Copy)]
pub struct Cells {
    pub is_global: bool,
    pub granule: u64,
    /// False for global memory that the kernel only reads.
    pub exist: bool,
    pub has_readers: bool,
    pub has_atomics: bool,
    pub may_be_unset: bool,
}

impl Cells {
    fn words(self, bytes: u64) -> u64 {
        bytes / self.granule
            * (1 + 2 * u64::from(self.has_readers) + 2 * u64::from(self.has_atomics))
    }
}

#[derive(Default)]
pub struct ShadowPlan {
    accesses: FxHashMap<(NodeId, bool), How>,
    first_cells: FxHashMap<Object, u64>,
    /// The accesses that may race.
    pub contested: usize,
    pub global_words: u64,
    pub local_words: u64,
    /// For arguments, from the start of their extents.
    pub unwritten: FxHashMap<Object, Vec<Range<u64>>>,
    pub omissions: Vec<Omission>,
}

struct Member<'a> {
    touch: Touch<'a>,
    function: FunctionId,
    phases: u128,
}

impl Member<'_> {
    fn is_store(&self) -> bool {
        self.touch.usage.writes() && !self.touch.is_atomic
    }

    fn is_update(&self) -> bool {
        self.touch.usage.writes() && self.touch.is_atomic
    }
}

impl ShadowPlan {
    pub fn new(
        subject: &Subject,
        provenance: &Provenance<'_>,
        jumps: &Jumps<'_>,
        checks: &[Check],
    ) -> Self {
        let (mut plan, program) = (Self::default(), &*subject.program);
        if !checks.contains(&Check::Races) && !checks.contains(&Check::Uninitialized) {
            return plan;
        }
        let mut classes = BTreeMap::<Class, Vec<Member<'_>>>::new();
        for (function, it) in program.functions.iter().enumerate() {
            it.body.visit(&mut |node| {
                for touch in
                    touches(program, node).into_iter().filter(|it| it.space != Space::Private)
                {
                    let Some(class) = provenance.class(touch.root) else { continue };
                    classes.entry(class).or_default().push(Member {
                        touch,
                        function,
                        phases: u128::MAX,
                    });
                }
            });
        }
        let mut phases = None;
        let mut shadowed = Vec::new();
        for (class, mut members) in classes {
            let objects = Vec::from_iter(provenance.objects_of(Some(class)));
            let has = |space| objects.iter().any(|it| it.1 == space);
            if [Space::Global, Space::Local, Space::Private]
                .into_iter()
                .filter(|&it| has(it))
                .count()
                > 1
            {
                let reason = "this pointer may point into several address spaces, so only its bounds are checked";
                plan.omissions.push(program.omission(&members[0].touch.node.span, reason));
            } else if has(Space::Local) {
                let phases = phases.get_or_insert_with(|| Phases::new(program, jumps));
                members.iter_mut().for_each(|it| it.phases = phases.of(it.touch.node));
                let cells =
                    plan.add_class(&members, false, checks.contains(&Check::Uninitialized), checks);
                shadowed.push((cells, objects));
            } else if !has(Space::Private) {
                let unset = checks.contains(&Check::Uninitialized)
                    && members.iter().any(|it| it.touch.usage.reads());
                let found =
                    objects.iter().filter(|_| unset).map(|it| (it.0, unwritten(subject, it.0)));
                let found = Vec::from_iter(found.filter(|it| !it.1.is_empty()));
                shadowed.push((plan.add_class(&members, true, !found.is_empty(), checks), objects));
                plan.unwritten.extend(found);
            }
        }
        plan.contested = plan.accesses.values().filter(|it| it.is_contested).count();
        shadowed.retain(|it| it.0.exist);
        // Variables come first, since their places are compiled in.
        for is_argument in [false, true] {
            for (cells, objects) in &shadowed {
                let mut blocks = FxHashMap::default();
                for &(object, _) in
                    objects.iter().filter(|it| matches!(it.0, Object::Argument(_)) == is_argument)
                {
                    plan.lay_out(subject, *cells, object, &mut blocks);
                }
            }
        }
        plan
    }

    fn add_class(
        &mut self,
        members: &[Member<'_>],
        is_global: bool,
        may_be_unset: bool,
        checks: &[Check],
    ) -> Cells {
        let phases = |test: &dyn Fn(&Member<'_>) -> bool| {
            members.iter().filter(|it| test(it)).fold(0, |all, it| all | it.phases)
        };
        let swaps = members.iter().filter(|it| matches!(&it.touch.node.kind, Kind::Builtin(name) if name.contains("cmpxchg") || name.contains("compare_exchange")));
        let swapping = Vec::from_iter(swaps.map(|it| it.function));
        let is_tolerant = |it: &Member<'_>| {
            !it.touch.usage.writes()
                && (it.touch.is_volatile || it.touch.is_atomic || swapping.contains(&it.function))
        };
        let (stores, updates) = (phases(&|it| it.is_store()), phases(&|it| it.is_update()));
        let strict_reads = phases(&|it| !it.touch.usage.writes() && !is_tolerant(it));
        let is_contested = |it: &Member<'_>| {
            let others = if it.is_update() {
                strict_reads
            } else if is_tolerant(it) {
                0
            } else {
                updates
            };
            checks.contains(&Check::Races) && it.phases & (stores | others) != 0
        };
        let sizes = members.iter().flat_map(|it| {
            it.touch.pieces.iter().map(|(start, length)| start | length).chain([it.touch.alignment])
        });
        let cells = Cells {
            is_global,
            granule: 1 << sizes.fold(LARGEST_GRANULE, |all, it| all | it).trailing_zeros(),
            exist: members.iter().any(is_contested)
                || may_be_unset && (!is_global || stores | updates != 0),
            has_readers: members.iter().any(|it| is_contested(it) && !it.touch.usage.writes()),
            has_atomics: members.iter().any(|it| is_contested(it) && it.is_update()),
            may_be_unset,
        };
        for member in members.iter().filter(|it| may_be_unset || is_contested(it)) {
            let how =
                How { cells, is_contested: is_contested(member), is_tolerant: is_tolerant(member) };
            self.accesses.insert(key(&member.touch), how);
        }
        cells
    }

    /// `blocks` has the first cell of each memory, which arguments may share.
    fn lay_out(
        &mut self,
        subject: &Subject,
        cells: Cells,
        object: Object,
        blocks: &mut FxHashMap<usize, u64>,
    ) {
        let end = if cells.is_global { &mut self.global_words } else { &mut self.local_words };
        let mut take =
            |bytes: u64| std::mem::replace(end, *end + cells.words(bytes + 2 * cells.granule));
        let first = match object {
            Object::Variable(id) => take(subject.program.variables[id].ty.bytes),
            Object::Argument(at) => match &subject.plan.arguments[at] {
                Passed::Local(bytes) => take(*bytes),
                Passed::Memory(view) if !view.is_image => {
                    let block = &subject.plan.blocks[view.block];
                    *blocks.entry(view.block).or_insert_with(|| take(block.bytes))
                        + cells.words(start(block, &view.range))
                }
                _ => 0,
            },
            Object::Literal(_) => 0,
        };
        self.first_cells.insert(object, first);
    }

    pub fn how(&self, touch: &Touch<'_>) -> Option<How> {
        self.accesses.get(&key(touch)).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.accesses.is_empty()
    }

    pub fn has_global_races(&self) -> bool {
        self.accesses.values().any(|it| it.is_contested && it.cells.is_global)
    }

    pub fn has_cells(&self, object: Object) -> bool {
        self.first_cells.contains_key(&object)
    }

    pub fn first_cell(&self, object: Object) -> u64 {
        self.first_cells.get(&object).copied().unwrap_or(0)
    }
}

/// An asynchronous copy is two accesses.
fn key(touch: &Touch<'_>) -> (NodeId, bool) {
    (touch.node.id, touch.node.is_copy() && touch.usage == Use::Write)
}

/// Where an argument's extent starts in its memory.
fn start(block: &Block, view: &Range<u64>) -> u64 {
    if block.memory.storage == Storage::Svm { 0 } else { view.start }
}

fn unwritten(subject: &Subject, object: Object) -> Vec<Range<u64>> {
    let Object::Argument(at) = object else { return Vec::new() };
    let Passed::Memory(view) = &subject.plan.arguments[at] else { return Vec::new() };
    let block = &subject.plan.blocks[view.block];
    let mut written = match (&block.memory.written, &block.memory.before) {
        (Some(written), _) => written.clone(),
        (None, Some(_)) => return Vec::new(),
        (None, None) => Vec::new(),
    };
    written.sort_unstable();
    written.push([block.bytes; 2]);
    let (start, mut at) = (start(block, &view.range), 0);
    let gaps = written.into_iter().map(|[from, to]| {
        let gap = at.max(start) - start..from.max(start) - start;
        at = at.max(to);
        gap
    });
    gaps.filter(|it| !it.is_empty()).collect()
}
