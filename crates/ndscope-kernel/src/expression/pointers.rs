//! Where pointers point, and how that is put into words.

use super::numbers::{Lanes, scalar};
use super::value::Content;
use super::{Address, Object, State, Unknown, Value};
use crate::syntax::{Program, Shape, Space, Type};
use ndscope_model::capsule::Scalar;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pointer {
    /// It stays with its object, however far it is moved.
    To(Address),
    /// Into no object that is known.
    Stray(u64),
}

impl Pointer {
    pub const NULL: Self = Self::Stray(0);

    pub fn of_bits(space: Space, bits: u64, state: &dyn State) -> Self {
        // On some devices, local and private memory start at 0.
        let is_meant = |it: &Address| {
            let may_start_there = matches!(space, Space::Local | Space::Private);
            bits != 0 || may_start_there && state.extent(it.object).contains(&it.offset)
        };
        state.locate(space, bits).filter(is_meant).map_or(Self::Stray(bits), Self::To)
    }

    pub fn bits(self, state: &dyn State) -> Option<u64> {
        match self {
            Self::To(address) => state.bits(address),
            Self::Stray(bits) => Some(bits),
        }
    }

    pub fn without_bits() -> Unknown {
        Unknown::Undefined("the variable has no address, since the kernel never takes it".into())
    }

    /// Of what is read through it.
    pub fn address(self, space: Space, state: &dyn State) -> Result<Address, Unknown> {
        // Arithmetic may have brought it back into an object.
        match if let Self::Stray(bits) = self { Self::of_bits(space, bits, state) } else { self } {
            Self::To(address) => Ok(address),
            Self::NULL => Err(Unknown::Undefined("it reads through a null pointer".into())),
            // It may point to a string, or to a table at program scope.
            Self::Stray(_) if space == Space::Constant => Err(Unknown::NeedsLaunch),
            Self::Stray(bits) => {
                Err(Unknown::Undefined(format!("it reads at {bits:#x}, which is in no object")))
            }
        }
    }

    /// In bytes, from `other`.
    pub fn distance(self, other: Self, state: &dyn State) -> Option<i64> {
        match (self, other) {
            (Self::To(own), Self::To(other)) if own.object == other.object => {
                Some(own.offset.wrapping_sub(other.offset))
            }
            _ => Some(self.bits(state)?.wrapping_sub(other.bits(state)?) as i64),
        }
    }

    pub fn moved(self, bytes: i64) -> Self {
        match self {
            Self::To(address) => Self::To(address.moved(bytes)),
            Self::Stray(bits) => Self::Stray(bits.wrapping_add_signed(bytes)),
        }
    }

    /// An argument's name stands for what it was at the start.
    pub fn text(self, target: &Type, program: &Program) -> String {
        let Address { object, offset } = match self {
            Self::NULL => return "NULL".into(),
            Self::Stray(bits) => return format!("{bits:#x}"),
            Self::To(address) => address,
        };
        let id = match object {
            Object::Variable(id) => Some(id),
            Object::Argument(at) => program.kernel().parameters.get(at).copied(),
        };
        let Some(variable) = id.and_then(|it| program.variables.get(it)) else {
            return "<an unknown object>".into();
        };
        let (name, ty) = (&variable.name, &variable.ty);
        let has_elements = matches!(object, Object::Argument(_)) || ty.is_array();
        let path = |is_wanted: &dyn Fn(&Type) -> bool| match ty.target().filter(|_| has_elements) {
            Some(_) if ty.is_array() && offset == 0 && is_wanted(ty) => Some(String::new()),
            Some(element) => element_path(element, offset, is_wanted),
            None => path(ty, offset, is_wanted),
        };
        let is_target = |it: &Type| it.name == target.name && it.bytes == target.bytes;
        match path(&is_target).or_else(|| path(&|it| !it.is_array())) {
            Some(path) => format!("&{name}{path}"),
            None if offset == 0 => name.clone(),
            None => format!(
                "(char *) {}{name} {} {}",
                if has_elements { "" } else { "&" },
                if offset < 0 { '-' } else { '+' },
                offset.unsigned_abs()
            ),
        }
    }
}

/// The subscripts and members that lead to a wanted part of `whole`, which starts at `offset`.
fn path(whole: &Type, offset: i64, is_wanted: &dyn Fn(&Type) -> bool) -> Option<String> {
    match &whole.shape {
        _ if offset == 0 && is_wanted(whole) => Some(String::new()),
        Shape::Array(element, _) => element_path(element, offset, is_wanted),
        Shape::Record => whole.named_members().into_iter().find_map(|(start, member)| {
            let inner = offset.checked_sub_unsigned(start)?;
            (0..member.ty.bytes as i64).contains(&inner).then_some(())?;
            Some(format!(".{}{}", member.name, path(&member.ty, inner, is_wanted)?))
        }),
        _ => None,
    }
}

fn element_path(element: &Type, offset: i64, is_wanted: &dyn Fn(&Type) -> bool) -> Option<String> {
    let size = element.bytes as i64;
    let index = offset.checked_div_euclid(size)?;
    Some(format!("[{index}]{}", path(element, offset.rem_euclid(size), is_wanted)?))
}

impl Value {
    /// Of a pointer, or of an array that decays. `None` if it has not been assigned.
    pub(super) fn pointer(&self, state: &mut dyn State) -> Result<Option<Pointer>, Unknown> {
        match (&self.content, &self.ty.shape) {
            (Content::Pointer(pointer), _) => Ok(Some(*pointer)),
            (_, Shape::Pointer(target)) => {
                let bits = Lanes::read(scalar(Scalar::Ulong), &self.bytes(state)?);
                Ok(bits.map(|it| Pointer::of_bits(target.space, it.lane(0).bits, state)))
            }
            _ => Ok(Some(Pointer::To(self.place().ok_or(Unknown::NeedsLaunch)?.0))),
        }
    }
}
