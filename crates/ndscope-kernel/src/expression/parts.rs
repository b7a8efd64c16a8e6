//! Opens a value into its members, lanes or elements.

use super::numbers::scalar;
use super::pointers::Pointer;
use super::{Address, Part, Parts, State, Unknown, Value};
use crate::syntax::{Shape, Type};
use std::ops::Range;
use std::sync::Arc;

/// That are opened at once.
const MOST_PARTS: usize = 100_000;

impl Value {
    pub fn parts(&self, state: &mut dyn State) -> Parts {
        let parts = match &self.ty.shape {
            Shape::Number(number) if number.lanes > 1 => Parts::Named(number.lanes as u64),
            Shape::Record => Parts::Named(self.ty.named_members().len() as u64),
            Shape::Array(_, Some(length)) => Parts::Indexed(*length),
            _ => self.rest_of_object(state).map_or(Parts::None, |it| Parts::Indexed(it.1)),
        };
        if matches!(parts, Parts::Named(0) | Parts::Indexed(0)) { Parts::None } else { parts }
    }

    /// The range may reach past the last.
    pub fn open(&self, state: &mut dyn State, range: Range<u64>) -> Result<Vec<Part>, Unknown> {
        let within = |count: u64| (range.start..range.end.min(count)).take(MOST_PARTS);
        let named = |name: String, value| Part { suffix: format!(".{name}"), name, value };
        let elements = |whole: &Self, element: &Arc<Type>, count| {
            Vec::from_iter(within(count).map(|at| Part {
                name: format!("[{at}]"),
                suffix: format!("[{at}]"),
                value: whole.part(at.wrapping_mul(element.bytes), element.clone()),
            }))
        };
        Ok(match &self.ty.shape {
            Shape::Number(number) if number.lanes > 1 => {
                let lane = Arc::new(Type::of_number(scalar(number.scalar)));
                Vec::from_iter(within(number.lanes as u64).map(|at| {
                    let letter = "xyzw".chars().nth(at as usize).filter(|_| number.lanes <= 4);
                    let name = letter.map_or(format!("s{at:x}"), String::from);
                    named(name, self.part(at * lane.bytes, lane.clone()))
                }))
            }
            Shape::Record => {
                let members = self.ty.named_members();
                Vec::from_iter(within(members.len() as u64).map(|at| {
                    let (offset, member) = members[at as usize];
                    named(member.name.clone(), self.part(offset, member.ty.clone()))
                }))
            }
            Shape::Array(element, Some(length)) => elements(self, element, *length),
            _ => match self.rest_of_object(state).zip(self.ty.target()) {
                Some(((start, count), element)) => {
                    elements(&Self::at(element.clone(), start), element, count)
                }
                None => Vec::new(),
            },
        })
    }

    /// Where it points, and the whole elements from there on.
    fn rest_of_object(&self, state: &mut dyn State) -> Option<(Address, u64)> {
        let element = self.ty.target()?;
        let Pointer::To(start) = self.pointer(state).ok()?? else { return None };
        let extent = Some(state.extent(start.object)).filter(|it| it.contains(&start.offset))?;
        Some((start, extent.end.abs_diff(start.offset).checked_div(element.bytes)?))
    }
}
