//! Commands typed at the process's terminal, with editing, history and completion.

use super::{Input, Vocabulary, input};
use crate::Error;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Context, Editor};
use std::io;
use std::path::PathBuf;

const REMEMBERED_LINES: usize = 1000;

pub struct Prompt {
    editor: Editor<Completion, FileHistory>,
    history: Option<PathBuf>,
}

/// The editor takes SIGINT for all its life, though it reads Ctrl-C as a key.
fn keeping_sigint<T>(make: impl FnOnce() -> T) -> T {
    // SAFETY: zeros are a valid `sigaction`, and a null action changes nothing.
    let action = unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(libc::SIGINT, std::ptr::null(), &mut action);
        action
    };
    let made = make();
    // SAFETY: the action is one that the kernel gave.
    unsafe { libc::sigaction(libc::SIGINT, &action, std::ptr::null_mut()) };
    made
}

impl Prompt {
    /// A `history` file that cannot be read or written only means that nothing is remembered.
    pub fn new(history: Option<PathBuf>) -> io::Result<Self> {
        let editor = Config::builder().max_history_size(REMEMBERED_LINES).and_then(|config| {
            // Several lines that are pasted are then several commands.
            let config = config.bracketed_paste(false);
            let config = config.completion_type(CompletionType::List).build();
            keeping_sigint(|| Editor::with_config(config))
        });
        let mut editor = editor.map_err(io::Error::other)?;
        if let Some(path) = &history {
            _ = path.parent().map(std::fs::create_dir_all);
            _ = editor.load_history(path);
        }
        Ok(Self { editor, history })
    }

    /// At once, so that neither a crash nor another session loses it.
    fn remember(&mut self, line: &str) {
        if self.editor.add_history_entry(line).is_ok_and(|is_new| is_new)
            && let Some(path) = &self.history
        {
            _ = self.editor.append_history(path);
        }
    }
}

impl Input for Prompt {
    fn line(&mut self, vocabulary: Vocabulary) -> Option<Result<String, Error>> {
        self.editor.set_helper(Some(Completion(vocabulary)));
        loop {
            let typed = match self.editor.readline("(ndscope) ") {
                Ok(line) => input::text(line.into_bytes()),
                Err(ReadlineError::Interrupted | ReadlineError::Signal(_)) => continue,
                Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                    super::refuse("the command is not UTF-8")
                }
                Err(_) => return None,
            };
            return Some(typed.inspect(|line| self.remember(line.trim())));
        }
    }

    fn is_typed(&self) -> bool {
        true
    }
}

struct Completion(Vocabulary);

impl Completer for Completion {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.0.complete(&line[..cursor]))
    }
}

impl rustyline::hint::Hinter for Completion {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Completion {}
impl rustyline::validate::Validator for Completion {}
impl rustyline::Helper for Completion {}
