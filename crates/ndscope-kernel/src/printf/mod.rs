//! OpenCL C's `printf`, on the host.

mod fit;
mod float;
mod literal;
mod render;
mod specifier;
#[cfg(test)]
mod tests;

pub use fit::misfit;
pub use literal::unquote;
pub use render::format;
pub(crate) use specifier::with_any_as_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Signed,
    Unsigned,
    Float,
    Pointer,
    /// A pointer to constant `char`.
    Text,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArgumentType {
    pub class: Class,
    /// Of a lane, before the default promotions.
    pub bytes: u8,
    /// 1 for a scalar.
    pub lanes: u8,
    /// As in the source.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Value {
    /// The bits of each lane, zero-extended.
    Lanes(Vec<u64>),
    Text {
        address: u64,
        bytes: Vec<u8>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Misfit {
    /// From 0, after the format. `None` if the fault is in the format itself.
    pub argument: Option<usize>,
    pub message: String,
}
