//! Extension functions bypass the dispatch table, so they are wrapped as their address is given out.

use crate::opencl::call::Call;
use crate::opencl::memory::Memory;
use crate::opencl::{snapshots, thunks};
use ndscope_format::opencl::{self, FIRST_EXTENSION};
use ndscope_format::records::NotCovered;

const MAX_NAME_BYTES: usize = 256;

pub fn wrap(call: &mut Call<'_>) {
    let name =
        call.argument("func_name").and_then(|name| Memory::CHECKED.text(name, MAX_NAME_BYTES));
    let Some(name) = name.filter(|_| call.returned != 0) else { return };
    let known = opencl::functions().iter().find(|function| function.name.as_bytes() == name);
    // A loader answers with its own entry point for what is in the table, and we see those calls.
    let is_loaders =
        |number| number < FIRST_EXTENSION && (name.ends_with(b"KHR") || name.ends_with(b"EXT"));
    match known.map(|function| function.number) {
        Some(number) if is_loaders(number) => {}
        number => {
            match number.and_then(|number| thunks::bind(number, call.returned, call.driver.route)) {
                Some(thunk) => call.returned = thunk,
                None if name.starts_with(b"clEnqueue") => {
                    call.driver.thread.append(&NotCovered { name });
                    snapshots::note_unseen_command(call.driver);
                }
                None => {}
            }
        }
    }
}
