//! Build options, with those that name files taken apart from the rest.

use ndscope_format::includes::{FlagKind, flags};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Of `-I`.
    pub folders: Vec<String>,
    /// Of `-include`.
    pub files: Vec<String>,
    /// For the driver, spelt as they were.
    pub rest: String,
}

impl Options {
    /// It also drops every `-D` and `-U` of the `replaced` macros.
    pub fn split(options: &str, replaced: &[(String, String)]) -> Self {
        let (mut split, mut rest) = (Self::default(), Vec::new());
        for flag in flags(options.as_bytes()) {
            let operand = String::from_utf8_lossy(&flag.operand).into_owned();
            match flag.kind {
                FlagKind::Folder => split.folders.push(operand),
                FlagKind::File => split.files.push(operand),
                _ if replaced.iter().any(|it| flag.subject() == Some(it.0.as_bytes())) => {}
                _ => rest.push(&options[flag.span]),
            }
        }
        Self { rest: rest.join(" "), ..split }
    }

    /// A word of the rest with which a compiler would open a file of its own accord.
    pub fn opening_a_file(&self) -> Option<String> {
        let opens = |word: &[u8]| {
            ["@", "--include", "--imacros", "-Wp,"].iter().any(|it| word.starts_with(it.as_bytes()))
        };
        let mut words = flags(self.rest.as_bytes()).filter(|flag| flag.kind == FlagKind::Other);
        words.find(|flag| opens(&flag.operand)).map(|flag| self.rest[flag.span].to_owned())
    }
}

/// `word` as one operand.
pub fn quoted(word: &str) -> String {
    match word.contains(|it: char| it.is_whitespace() || matches!(it, '"' | '\'')) {
        true => format!("\"{}\"", word.replace('"', "\\\"")),
        false => word.to_owned(),
    }
}
