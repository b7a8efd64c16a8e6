//! A typed value, in memory or apart from it.

use super::numbers::{Lanes, number_of};
use super::pointers::Pointer;
use super::{Address, Bytes, Object, State, Unknown};
use crate::syntax::{Program, Shape, Type, VariableId};
use ndscope_model::text;
use std::borrow::Cow;
use std::sync::Arc;

/// Of a value that is read whole.
const MOST_BYTES: u64 = 16 << 20;

/// Memory is read only when it is shown.
#[derive(Clone, Debug)]
pub(crate) struct Value {
    pub(super) ty: Arc<Type>,
    pub(super) content: Content,
}

#[derive(Clone, Debug)]
pub(super) enum Content {
    At(Address),
    /// With where they were read.
    Held(Bytes, Option<Address>),
    /// A pointer that was worked out. Its bits may not be known.
    Pointer(Pointer),
}

/// Only [fetched](Value::fetched) values are compared by what they hold.
impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (&self.content, &other.content) {
            (Content::At(own), Content::At(other)) => own == other,
            (Content::Held(own, _), Content::Held(other, _)) => own == other,
            (Content::Pointer(own), Content::Pointer(other)) => own == other,
            _ => false,
        }
    }
}

impl Value {
    pub fn variable(program: &Program, id: VariableId) -> Self {
        let address = Address { object: Object::Variable(id), offset: 0 };
        Self::at(program.variables[id].ty.clone(), address)
    }

    /// One that lies nowhere, such as a function's result.
    pub fn held(ty: Arc<Type>, mut bytes: Bytes) -> Self {
        bytes.resize(ty.used_bytes().min(MOST_BYTES) as usize, None);
        Self { ty, content: Content::Held(bytes, None) }
    }

    pub(super) fn at(ty: Arc<Type>, address: Address) -> Self {
        Self { ty, content: Content::At(address) }
    }

    pub(super) fn of_pointer(ty: Arc<Type>, pointer: Pointer) -> Self {
        Self { ty, content: Content::Pointer(pointer) }
    }

    /// As the source has it, with typedefs and address spaces.
    pub fn type_name(&self) -> String {
        self.ty.written.clone()
    }

    /// Where it lies, and its bytes, if it is an object.
    pub fn place(&self) -> Option<(Address, u64)> {
        match self.content {
            Content::At(address) | Content::Held(_, Some(address)) => {
                Some((address, self.ty.used_bytes()))
            }
            _ => None,
        }
    }

    /// The same value, with its memory read now.
    pub fn fetched(&self, state: &mut dyn State) -> Result<Self, Unknown> {
        let Content::At(address) = self.content else { return Ok(self.clone()) };
        let content = Content::Held(self.bytes(state)?.into_owned(), Some(address));
        Ok(Self { ty: self.ty.clone(), content })
    }

    /// As a breakpoint's condition, a vector holds if any of its lanes does.
    pub fn is_true(&self, state: &mut dyn State) -> Result<bool, Unknown> {
        let truth = match self.ty.lanes() {
            1 => self.truth(state)?,
            lanes => self.lanes(state)?.map(|it| (0..lanes).any(|lane| it.is_set(lane))),
        };
        truth.ok_or_else(|| Unknown::Unassigned("the condition".into()))
    }

    /// `None` if it has not been assigned.
    pub(super) fn truth(&self, state: &mut dyn State) -> Result<Option<bool>, Unknown> {
        match self.ty.shape {
            Shape::Array(..) => Ok(Some(true)),
            Shape::Pointer(_) => Ok(self.pointer(state)?.map(|it| it != Pointer::NULL)),
            _ if number_of(&self.ty).is_some_and(|it| it.lanes == 1) => {
                Ok(self.lanes(state)?.map(|it| it.is_set(0)))
            }
            _ => Err(Unknown::Undefined(format!(
                "a `{}` is neither true nor false{}",
                self.ty.written,
                if self.ty.lanes() > 1 { "; use `any` or `all`" } else { "" }
            ))),
        }
    }

    /// Without the padding of a vector of three.
    pub(super) fn bytes(&self, state: &mut dyn State) -> Result<Cow<'_, [Option<u8>]>, Unknown> {
        let length = self.ty.used_bytes();
        match &self.content {
            Content::Held(bytes, _) => Ok(bytes.into()),
            Content::At(_) if length == 0 => Ok(Cow::default()),
            Content::At(_) if length > MOST_BYTES => Err(Unknown::Undefined(format!(
                "it takes {}, and at most {} are read at once",
                text::bytes(length),
                text::bytes(MOST_BYTES)
            ))),
            Content::At(address) => Ok(state.read(*address, length)?.into()),
            Content::Pointer(pointer) => {
                let bits = pointer.bits(state).ok_or_else(Pointer::without_bits)?;
                Ok(Vec::from(bits.to_le_bytes().map(Some)).into())
            }
        }
    }

    /// `None` if any of them has not been assigned.
    pub(super) fn lanes(&self, state: &mut dyn State) -> Result<Option<Lanes>, Unknown> {
        let number = number_of(&self.ty).ok_or(Unknown::NeedsLaunch)?;
        Ok(Lanes::read(number, &self.bytes(state)?))
    }

    /// The member, lane or element that starts `offset` bytes into it.
    pub(super) fn part(&self, offset: u64, ty: Arc<Type>) -> Self {
        let content = match &self.content {
            Content::At(address) => Content::At(address.moved(offset as i64)),
            Content::Held(bytes, address) => {
                let rest = bytes.get(offset as usize..).unwrap_or_default();
                let mut own = rest[..rest.len().min(ty.used_bytes() as usize)].to_vec();
                own.resize(ty.used_bytes().min(MOST_BYTES) as usize, None);
                Content::Held(own, address.map(|it| it.moved(offset as i64)))
            }
            Content::Pointer(pointer) => Content::Pointer(*pointer),
        };
        Self { ty, content }
    }
}

impl Address {
    pub(super) fn moved(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}
