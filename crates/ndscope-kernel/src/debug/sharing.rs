//! Whether one work-group can tell what the others do.

use crate::analysis::{Class, Object, Provenance, Touch, touches};
use crate::front::Subject;
use crate::syntax::{Builtin, Kind, NodeId, Shape, Space};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Sharing {
    /// The accesses that may read what some work-item writes.
    pub observing: FxHashSet<NodeId>,
    /// The arguments whose memory the kernel may write.
    pub written: FxHashSet<usize>,
    /// Some global memory may be both written and read, so a group may depend on others.
    pub is_possible: bool,
    /// By atomics or `volatile`, so a group may wait for others.
    pub is_meant: bool,
    /// Its work-items wait for each other somewhere.
    pub has_meetings: bool,
}

impl Sharing {
    pub fn new(subject: &Subject) -> Self {
        let (program, mut all) = (&*subject.program, Vec::new());
        let (provenance, mut own) = (Provenance::new(program, &subject.plan), Self::default());
        program.visit(|node| {
            all.extend(touches(program, node));
            own.has_meetings |= node.is_meeting()
                || matches!(&node.kind, Kind::Builtin(name) if name.contains("sub_group"))
                || node.kind == Kind::Assembly;
            let is_unknown = matches!(node.builtin(), Some((_, Builtin::Unknown)));
            own.is_meant |= is_unknown || node.kind == Kind::Assembly && !node.children.is_empty();
        });
        let class = |it: &Touch<'_>| provenance.class(it.root);
        let written: FxHashSet<Class> =
            all.iter().filter(|it| it.usage.writes()).filter_map(class).collect();
        for touch in all.iter().filter(|it| it.usage.reads()) {
            let space = provenance.space(touch.root, touch.space).unwrap_or(Space::Global);
            if space.is_shared() && class(touch).is_some_and(|it| written.contains(&it)) {
                own.observing.insert(touch.node.id);
                own.is_possible |= space == Space::Global;
                own.is_meant |= space == Space::Global && (touch.is_atomic || touch.is_volatile);
            }
        }
        for (at, &id) in program.kernel().parameters.iter().enumerate() {
            if provenance.class_of(Object::Argument(at)).is_some_and(|it| written.contains(&it)) {
                own.written.insert(at);
            }
            own.is_possible |= matches!(&program.variables[id].ty.shape, Shape::Image(_))
                && program.tokens.iter().any(|it| it.text.ends_with("read_write"));
        }
        own.is_possible |= own.is_meant;
        own
    }
}
