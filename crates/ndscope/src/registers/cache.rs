//! Keeps the driver's answers by content, so that a second run of a program does not wait for them.

use ndscope_trace::registers::{Answer, Answers, Question};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::PathBuf;

/// Without a folder, it keeps nothing.
pub struct Cache(Option<PathBuf>);

impl Cache {
    /// Beside the injected library, in a folder that no other user can write.
    pub fn open() -> Self {
        let library = ndscope_launch::unpack_library().ok();
        Self(library.map(|library| library.with_file_name("registers")))
    }

    /// Adds what it knows to `answers`, and returns the questions that are still open.
    pub fn answer<'a>(
        &self,
        questions: &'a [Question],
        answers: &mut Answers,
    ) -> Vec<&'a Question> {
        let is_open = |Question { gpu, code, .. }: &&Question| {
            if let Some(unit) = self.get(gpu.hash()) {
                answers.set_device(gpu, Answer::Known(unit));
            }
            if let Some(usages) = self.get(*code) {
                answers.set_program(*code, Answer::Known(usages));
            }
            !answers.has_device(gpu) || !answers.has_program(*code)
        };
        questions.iter().filter(is_open).collect()
    }

    /// A damaged entry is asked for again.
    fn get<T: DeserializeOwned>(&self, key: u64) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.path(key)?).ok()?).ok()
    }

    /// A full disk only costs time in the next run.
    pub fn put(&self, key: u64, value: &impl Serialize) {
        let Some((folder, path)) = self.0.as_ref().zip(self.path(key)) else { return };
        let write = || -> anyhow::Result<()> {
            std::fs::create_dir_all(folder)?;
            let draft = tempfile::NamedTempFile::new_in(folder)?;
            std::fs::write(&draft, serde_json::to_vec(value)?)?;
            Ok(draft.persist(path).map(drop)?)
        };
        _ = write();
    }

    fn path(&self, key: u64) -> Option<PathBuf> {
        Some(self.0.as_ref()?.join(format!("{key:016x}.json")))
    }
}
