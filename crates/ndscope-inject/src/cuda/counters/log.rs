//! This process's answers. The file is open only while one is written.

use ndscope_format::capture::encode;
use ndscope_format::clock::monotonic_ns;
use ndscope_format::cuda::counters::{EXTENSION, Entry};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

pub struct Log(PathBuf);

impl Log {
    pub fn create(folder: &Path) -> Self {
        let pid = std::process::id();
        // So that names sort by their processes' starts.
        let log = Self(folder.join(format!("{:020}-{pid}.{EXTENSION}", monotonic_ns())));
        log.add(&Entry::Attached { pid });
        log
    }

    /// The tool notices a launch that was begun and not measured.
    pub fn add(&self, entry: &Entry) {
        let file = File::options().create(true).append(true).open(&self.0);
        _ = file.and_then(|mut file| file.write_all(&encode(entry)));
    }
}
