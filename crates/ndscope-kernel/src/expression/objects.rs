//! Finds the elements, members and lanes that an expression names.

use super::evaluator::Evaluator;
use super::pointers::Pointer;
use super::{Unknown, Value};
use crate::syntax::{Kind, Node, Root, Shape, Type};
use ndscope_model::text::counted;

impl Evaluator<'_> {
    pub fn object(&mut self, node: &Node) -> Result<Value, Unknown> {
        let (parent, is_pointer) = node.parent_object().ok_or(Unknown::NeedsLaunch)?;
        let ty = node.ty.clone();
        if let Kind::Swizzle { lanes, .. } = &node.kind {
            let whole = match parent.ty.target() {
                Some(to) => {
                    Value::at(to.clone(), self.pointer(parent)?.address(to.space, self.state)?)
                }
                None => self.value(parent)?,
            };
            let size = ty.number().map_or(1, |it| it.scalar.bytes());
            if let [only] = lanes[..] {
                return Ok(whole.part(u64::from(only) * ty.bytes, ty));
            }
            let bytes = whole.bytes(self.state)?;
            let chosen =
                lanes.iter().map(|&it| usize::from(it) * size).flat_map(|it| it..it + size);
            return Ok(Value::held(
                ty,
                chosen.map(|it| bytes.get(it).copied().flatten()).collect(),
            ));
        }
        if is_pointer || parent.ty.is_array() && !matches!(parent.root(), Root::Temporary(_)) {
            if node.ty.shape == Shape::Void {
                return Err(Unknown::Undefined("it reads through a pointer to `void`".into()));
            }
            let space = parent.ty.target().map_or(ty.space, |it| it.space);
            return Ok(Value::at(ty, self.address_of(node)?.address(space, self.state)?));
        }
        let offset = match node.kind {
            Kind::Subscript => self.index_within(node)? * ty.bytes,
            _ => self.member_offset(node)?,
        };
        Ok(self.value(parent)?.part(offset, ty))
    }

    /// It reads nothing of the object, which need not exist.
    pub fn address_of(&mut self, node: &Node) -> Result<Pointer, Unknown> {
        let node = node.bare();
        match (&node.kind, node.parent_object()) {
            (Kind::Subscript, Some((base, _))) if base.ty.target().is_some() => {
                self.indexed(base, node.base_and_index().1, 1)
            }
            (Kind::Dereference | Kind::Member { .. }, Some((parent, _))) => {
                let is_pointer = parent.ty.target().is_some();
                let whole = if is_pointer { self.pointer(parent) } else { self.address_of(parent) };
                Ok(whole?.moved(self.member_offset(node)? as i64))
            }
            (&Kind::Variable(id), _) => place(&Value::variable(self.program, id)),
            _ => place(&self.value(node)?),
        }
    }

    /// `base + sign * index`
    pub fn indexed(&mut self, base: &Node, index: &Node, sign: i64) -> Result<Pointer, Unknown> {
        let (pointer, index) = (self.pointer(base)?, self.lanes(index)?.lane(0).integer() as i64);
        Ok(pointer.moved(index.wrapping_mul(sign).wrapping_mul(stride(&base.ty))))
    }

    /// Zero for `*`.
    fn member_offset(&self, node: &Node) -> Result<u64, Unknown> {
        let (Kind::Member { .. }, [parent]) = (&node.kind, &node.children[..]) else {
            return Ok(0);
        };
        let record = parent.ty.target().unwrap_or(&parent.ty);
        Ok(record.member(self.token(node.span.end - 1)).ok_or(Unknown::NeedsLaunch)?.0)
    }

    /// Of a vector's lane, or of an element of an array that lies nowhere.
    fn index_within(&mut self, subscript: &Node) -> Result<u64, Unknown> {
        let (base, index) = subscript.base_and_index();
        let (length, noun) = match base.ty.shape {
            Shape::Array(_, length) => (length.unwrap_or(0), "element"),
            _ => (base.ty.lanes() as u64, "lane"),
        };
        let index = self.lanes(index)?.lane(0).integer();
        u64::try_from(index).ok().filter(|&it| it < length).ok_or_else(|| {
            Unknown::Undefined(format!("the index is {index}, of {}", counted(length, noun)))
        })
    }
}

fn place(object: &Value) -> Result<Pointer, Unknown> {
    Ok(Pointer::To(object.place().ok_or(Unknown::NeedsLaunch)?.0))
}

/// The bytes from one of a pointer's elements to the next. For `void` it is 1, as in GNU C.
pub fn stride(pointer: &Type) -> i64 {
    pointer.target().map_or(1, |it| it.bytes.max(1) as i64)
}
