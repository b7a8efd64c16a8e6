//! A file of sysfs that holds one number.

use crate::platform::source::Answer;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub struct Number {
    path: PathBuf,
    /// What one of its units is in ours.
    scale: f64,
}

impl Number {
    /// The first of `names` that exists. Kernels and chips differ in which they have.
    pub fn among(folder: &Path, names: &[&str], scale: f64) -> Self {
        let name = names.iter().find(|name| folder.join(name).exists()).unwrap_or(&names[0]);
        Self { path: folder.join(name), scale }
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Only opening fails for good. A GPU that sleeps refuses to be read until it wakes.
    pub fn read(&self) -> Answer<Option<f64>> {
        let path = self.path.display();
        let file = std::fs::File::open(&self.path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => format!("this GPU or this Linux has no {path}"),
            ErrorKind::PermissionDenied => {
                format!("there is no permission to read {path}\nallow it with a udev rule, or run as root")
            }
            _ => format!("cannot open {path}: {error}"),
        })?;
        let number = std::io::read_to_string(file).ok().and_then(|it| it.trim().parse().ok());
        Ok(number.map(|it: u64| it as f64 * self.scale))
    }
}
