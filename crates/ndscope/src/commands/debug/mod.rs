#![allow(unused)]
mod arguments;
mod program;

pub use arguments::Arguments;

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    todo!()
}
