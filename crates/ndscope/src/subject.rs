//! What a kernel tool works on: a capsule, or a program from which it captures one first.

use crate::commands::capture::{Choice, Setting, capture};
use crate::terminal;
use clap::ValueHint;
use ndscope_model::text::{count, shell_word};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Subject {
    /// A capsule's folder, or its capsule.json
    #[arg(value_hint = ValueHint::AnyPath, required_unless_present = "command", conflicts_with_all = ["command", "Choice"])]
    capsule: Option<PathBuf>,
    #[command(flatten)]
    choice: Choice,
    /// In place of a capsule: a program from which to capture one, as KERNEL.capsule
    #[arg(last = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

impl Subject {
    pub fn is_program(&self) -> bool {
        self.capsule.is_none()
    }

    pub fn capsule(&self) -> anyhow::Result<PathBuf> {
        if let Some(capsule) = &self.capsule {
            return Ok(capsule.clone());
        }
        let saved = capture(&self.choice, &Setting::default(), &self.command)?;
        let launch = count(saved.manifest.captured.map_or(1, |captured| captured.launch));
        let (kernel, folder) = (saved.manifest.kernel, shell_word(&saved.folder.to_string_lossy()));
        terminal::say(&format!("launch {launch} of {kernel} is in {folder}"));
        Ok(saved.folder)
    }
}
