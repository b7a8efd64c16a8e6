//! The command `check`. What it finds in which kernel is the matter of `corpus/cases`.

mod capsules;
mod programs;
mod suppressions;

use crate::support::Sandbox;

/// With `overrun.json` too, whose last two work-items read past the end on line 5.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with_kernels();
    sandbox.edit_json("twice.json", "overrun.json", |it| it["arguments"][2]["value"] = 2.into());
    sandbox
}
