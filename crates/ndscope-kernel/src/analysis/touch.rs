//! The reads and writes of memory that a node makes by itself.

use crate::syntax::{Builtin, Kind, Node, Program, Root, Shape, Space, Use};

#[derive(Clone)]
pub struct Touch<'a> {
    pub node: &'a Node,
    pub root: Root<'a>,
    pub space: Space,
    pub usage: Use,
    /// The start and the length of each stretch, in bytes from the start of the object. For an
    /// asynchronous copy, those of one element.
    pub pieces: Vec<(u64, u64)>,
    /// The address is a multiple of this, in a correct program.
    pub alignment: u64,
    pub is_atomic: bool,
    pub is_volatile: bool,
    /// Of a struct or a union, whose padding nobody need have written.
    pub is_record: bool,
}

impl Touch<'_> {
    pub fn bytes(&self) -> u64 {
        self.pieces.iter().map(|it| it.1).sum()
    }

    /// From the first byte to just past the last.
    pub fn hull(&self) -> (u64, u64) {
        let ends = self.pieces.iter().map(|(start, length)| start + length);
        (self.pieces.iter().map(|it| it.0).min().unwrap_or(0), ends.max().unwrap_or(0))
    }
}

/// An asynchronous copy has its destination first.
pub fn touches<'a>(program: &Program, node: &'a Node) -> Vec<Touch<'a>> {
    let through = |pointer: &'a Node, usage, bytes, alignment, is_atomic| {
        let target = pointer.ty.target()?;
        Some(Touch {
            node,
            root: Root::Pointer(pointer),
            space: target.space,
            usage,
            pieces: vec![(0, bytes)],
            alignment,
            is_atomic,
            is_volatile: target.is_volatile,
            is_record: false,
        })
    };
    match node.builtin() {
        Some((_, Builtin::Memory(it))) => {
            let pointer = &node.children[it.argument];
            Vec::from_iter(through(pointer, it.usage, it.bytes, it.alignment, it.is_atomic))
        }
        Some((_, Builtin::AsyncCopy { .. })) => {
            let ends = node.children.iter().zip([Use::Write, Use::Read]);
            let end = |(pointer, usage): (&'a Node, Use)| {
                let element = pointer.ty.target()?;
                through(
                    pointer,
                    usage,
                    if usage == Use::Read { element.used_bytes() } else { element.bytes },
                    element.alignment,
                    false,
                )
            };
            ends.filter_map(end).collect()
        }
        _ if program.is_access(node) => vec![of_object(program, node)],
        _ => Vec::new(),
    }
}

fn of_object<'a>(program: &Program, node: &'a Node) -> Touch<'a> {
    let lane = node.ty.number().map_or(0, |it| it.scalar.bytes() as u64);
    let mut pieces = Vec::<(u64, u64)>::new();
    match lanes(node) {
        None => pieces.push((0, node.ty.used_bytes())),
        Some(lanes) => {
            for start in lanes.into_iter().map(|it| u64::from(it) * lane) {
                match pieces.last_mut() {
                    Some(last) if last.0 + last.1 == start => last.1 += lane,
                    _ => pieces.push((start, lane)),
                }
            }
        }
    }
    // A member of a packed struct is aligned no better than the struct.
    let (mut alignment, mut is_volatile, mut part) = (node.ty.alignment, node.ty.is_volatile, node);
    while let Some((parent, is_pointer)) = part.parent_object() {
        let whole = parent.ty.target().unwrap_or(&parent.ty);
        (alignment, part) = (alignment.min(whole.alignment), parent);
        is_volatile |= whole.is_volatile;
        if is_pointer {
            break;
        }
    }
    Touch {
        node,
        root: node.root(),
        space: program.space(node),
        usage: node.usage,
        pieces,
        alignment: alignment.max(1),
        is_atomic: false,
        is_volatile,
        is_record: node.ty.shape == Shape::Record,
    }
}

/// The lanes of the outermost vector, if `node` is a swizzle.
pub fn lanes(node: &Node) -> Option<Vec<u8>> {
    let Kind::Swizzle { lanes: own, is_arrow } = &node.bare().kind else { return None };
    let inner = lanes(&node.bare().children[0]).filter(|_| !is_arrow);
    let Some(inner) = inner else { return Some(own.clone()) };
    Some(own.iter().filter_map(|&it| inner.get(usize::from(it)).copied()).collect())
}
