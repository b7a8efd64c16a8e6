//! What the tab key offers.

use super::commands::{self, Command, Takes};
use super::{Session, syntax};
use ndscope_model::text::{file_name, is_unsafe};

/// The names that the session knows now.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    pub variables: Vec<String>,
    pub functions: Vec<String>,
    pub files: Vec<String>,
}

impl Session {
    pub(super) fn vocabulary(&mut self) -> Vocabulary {
        let vocabulary = Vocabulary {
            variables: self.debugger.names(self.frame),
            functions: self.debugger.functions().into_iter().map(|it| it.name).collect(),
            files: self.debugger.sources().map(|it| it.name.clone()).collect(),
        };
        self.console.flush();
        vocabulary
    }
}

impl Vocabulary {
    /// Where the last word of `typed` starts, and all that it could become.
    pub fn complete(&self, typed: &str) -> (usize, Vec<String>) {
        let (word, rest) = syntax::command(typed.trim_start());
        let takes = match commands::find(commands::ALL, word, "command") {
            _ if word == typed.trim_start() => Takes::Command,
            Ok(command) => command.takes,
            Err(_) => Takes::Other,
        };
        let is_past_place = rest.contains(" if ") || rest.contains('"');
        let takes = if takes == Takes::Place && is_past_place { Takes::Expression } else { takes };
        let names = |all: &[Command]| Vec::from_iter(all.iter().map(|it| format!("{} ", it.name)));
        let mut all = match takes {
            Takes::Command => names(commands::ALL),
            Takes::Subject => names(commands::SUBJECTS),
            Takes::Expression => self.variables.clone(),
            Takes::Place => {
                let files = self.files.iter().flat_map(|it| [it, file_name(it)]);
                files.map(|it| format!("{it}:")).chain(self.functions.clone()).collect()
            }
            Takes::Other => Vec::new(),
        };
        let before = typed.trim_end_matches(|it: char| match takes {
            Takes::Expression => it.is_alphanumeric() || it == '_',
            _ => !matches!(it, ' ' | ',' | ':'),
        });
        let is_member = before.ends_with('.') || before.ends_with("->");
        all.retain(|it| !is_member && it.starts_with(&typed[before.len()..]));
        all.retain(|it| !it.contains(is_unsafe));
        all.sort();
        all.dedup();
        (before.len(), all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_command_is_offered_what_it_takes() {
        let vocabulary = Vocabulary {
            variables: vec!["sum".into(), "size".into(), "sum".into()],
            functions: vec!["scale".into()],
            files: vec!["cl/scan.cl".into(), "s\x1b[2J.cl".into()],
        };
        let cases: [(&str, usize, &[&str]); 10] = [
            ("reverse-s", 0, &["reverse-step ", "reverse-stepi "]),
            ("help fin", 5, &["finish "]),
            ("i lo", 2, &["locals "]),
            ("b s", 2, &["scale", "scan.cl:"]),
            ("list cl/", 5, &["cl/scan.cl:"]),
            ("b 4 if 2*su", 9, &["sum"]),
            ("p/x a[s", 6, &["size", "sum"]),
            ("p é.s", 5, &[]),
            ("next s", 5, &[]),
            ("nonsense s", 9, &[]),
        ];
        for (typed, start, offered) in cases {
            let (at, all) = vocabulary.complete(typed);
            assert_eq!(
                (at, Vec::from_iter(all.iter().map(String::as_str))),
                (start, offered.into())
            );
        }
    }
}
