//! Where the record keeps a work-item's private variables: in one *image*. OpenCL C has no
//! recursion, so each variable has one place in it.

use super::outline::Outline;
use crate::expression::Object;
use crate::syntax::{FunctionId, Shape, Space, Type, VariableId};
use std::ops::Range;

/// An event has 32 bits for its offset, and 24 for its length.
pub const MOST_BYTES: u64 = 1 << 23;

pub struct FunctionSlots {
    /// The site to which it will return.
    pub caller: u64,
    pub result: u64,
    /// All of its variables but its parameters.
    pub locals: Range<u64>,
}

/// Something to which a pointer may point.
pub struct Based {
    pub object: Object,
    pub space: Space,
    /// For a private variable: where the image holds its address, and where itself.
    pub slots: Option<(u64, Range<u64>)>,
}

pub struct Slots {
    pub bytes: u64,
    /// `None` for one that is not private, or that has no bytes to show.
    pub variables: Vec<Option<u64>>,
    pub functions: Vec<FunctionSlots>,
    /// The private ones first.
    pub objects: Vec<Based>,
}

pub fn has_bytes(ty: &Type) -> bool {
    use Shape::{Bool, Number, Pointer, Record};
    ty.bytes != 0 && matches!(ty.innermost().shape, Bool | Number(_) | Pointer(_) | Record)
}

impl Slots {
    pub fn new(outline: &Outline) -> Self {
        let program = &outline.program;
        let (variables, functions, objects) = (vec![None; program.variables.len()], vec![], vec![]);
        let mut own = Self { bytes: 0, variables, functions, objects };
        let mut by_function = vec![Vec::new(); program.functions.len()];
        for (id, scoped) in outline.scopes.iter().enumerate() {
            scoped.iter().for_each(|it| by_function[it.function].push(id));
        }
        for (function, all) in by_function.into_iter().enumerate() {
            own.add_function(outline, function, all);
        }
        for (id, variable) in program.variables.iter().enumerate() {
            if variable.ty.space == Space::Local {
                let object = Object::Variable(id);
                own.objects.push(Based { object, space: Space::Local, slots: None });
            }
        }
        for (at, &id) in program.kernel().parameters.iter().enumerate() {
            let variable = &program.variables[id];
            if let (Shape::Pointer(to), false) = (&variable.ty.shape, variable.name.is_empty()) {
                own.objects.push(Based {
                    object: Object::Argument(at),
                    space: to.space,
                    slots: None,
                });
            }
        }
        own
    }

    fn add_function(&mut self, outline: &Outline, function: FunctionId, all: Vec<VariableId>) {
        let program = &outline.program;
        let (caller, result) = (self.take(4), self.take(program.functions[function].result.bytes));
        let mut locals = self.bytes..self.bytes;
        // Parameters have the lowest ids of their function.
        for id in all {
            let variable = &program.variables[id];
            if variable.ty.space == Space::Private && !variable.is_static && has_bytes(&variable.ty)
            {
                let slot = self.take(variable.ty.bytes);
                self.variables[id] = Some(slot);
                if variable.is_address_taken {
                    let slots = Some((self.take(8), slot..slot + variable.ty.bytes));
                    self.objects.push(Based {
                        object: Object::Variable(id),
                        space: Space::Private,
                        slots,
                    });
                }
            }
            locals = if variable.is_parameter { self.bytes } else { locals.start }..self.bytes;
        }
        self.functions.push(FunctionSlots { caller, result, locals });
    }

    fn take(&mut self, bytes: u64) -> u64 {
        let start = self.bytes;
        self.bytes = start.saturating_add(bytes.next_multiple_of(8));
        start
    }

    pub fn number(&self, object: Object) -> Option<usize> {
        self.objects.iter().position(|it| it.object == object)
    }
}
