//! The child process in which a device's compiler runs, and questions for it.

use crate::terminal;
use ndscope_capsule::{Edits, Folder};
use ndscope_device::compiler::{Compiler, Target};
use ndscope_model::capsule::{Manifest, Parameter};
use std::process::Command;
use std::time::Duration;

pub fn execute() -> anyhow::Result<u8> {
    ndscope_device::compiler::serve()?;
    Ok(terminal::DONE)
}

pub fn command() -> Command {
    let mut command = Command::new(crate::own_binary::path());
    command.arg("compiler");
    command
}

/// The parameters of a capsule's kernel, from the compiler of the device that it was captured on,
/// or else of the default one. `patience` is for each of its two builds.
pub fn parameters(
    folder: &Folder,
    manifest: &Manifest,
    patience: Duration,
) -> anyhow::Result<Vec<Parameter>> {
    let recipe = ndscope_capsule::prepare(folder, manifest, &Edits::default())?.recipe;
    let device = manifest.captured.as_ref().map(|it| it.device.clone()).unwrap_or_default();
    let mut compiler = Compiler::start(command(), Target::Named(device), &recipe, patience)?;
    Ok(compiler.signature(&manifest.kernel)?)
}
