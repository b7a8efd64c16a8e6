//! What may follow the text in the debug console: commands, variables, and their members.

use super::console::COMMANDS;
use super::requests::Completions;
use super::session::Session;
use super::variables::View;
use super::wire::Reply;
use crate::{Error, Format, Parts};
use serde_json::json;

fn is_in_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

impl Session {
    pub fn completions(&mut self, asked: &Completions) -> Reply {
        let number = asked.line.map_or(1, |it| self.client.line_from_1(it));
        let line = asked.text.lines().nth(number.saturating_sub(1) as usize).unwrap_or_default();
        let units = (asked.column as usize).saturating_sub(self.client.first_column());
        let typed = String::from_utf16_lossy(&Vec::from_iter(line.encode_utf16().take(units)));
        let before = typed.trim_end_matches(is_in_name);
        let word = &typed[before.len()..];

        let mut targets = Vec::new();
        // There is no `start`, which editors count from 0 where the protocol does from 1. All of
        // them replace the `length` characters before the cursor.
        let mut offer = |label: &str, kind: &str, begun: &str| {
            if label.starts_with(begun) {
                targets.push(json!({"label": label, "type": kind, "length": begun.len()}));
            }
        };
        COMMANDS.iter().for_each(|it| offer(it.0, "keyword", typed.trim_start()));
        if let Ok(view) = self.view(asked.frame_id) {
            let (names, kind) = match owner(before) {
                Some(owner) => (self.members(view, &owner), "field"),
                None => {
                    (self.debugger.visit(view.work_item, |it| Ok(it.names(view.frame))), "variable")
                }
            };
            names.iter().flatten().for_each(|it| offer(it, kind, word));
        }
        Ok(json!({"targets": targets}))
    }

    fn members(&mut self, view: View, owner: &str) -> Result<Vec<String>, Error> {
        self.debugger.visit(view.work_item, |debugger| {
            let value = debugger.evaluate(view.frame, owner, Format::Natural)?;
            let count = if let Parts::Named(count) = value.parts { count } else { 0 };
            let parts = debugger.parts(value.id, 0..count, Format::Natural)?;
            Ok(parts.into_iter().map(|it| it.name).collect())
        })
    }
}

/// The expression whose member follows `text`. It has no calls, so it is quick to evaluate.
fn owner(text: &str) -> Option<String> {
    let pointer = text.strip_suffix("->");
    let path = pointer.or(text.strip_suffix('.'))?.replace("->", "[0].");
    let mut depth = 0;
    let start = path.trim_end_matches(|it| {
        depth += i32::from(it == ']') - i32::from(it == '[');
        depth >= 0 && (is_in_name(it) || ".[]".contains(it) || depth > 0 && " +-*".contains(it))
    });
    Some(format!("{}{}", &path[start.len()..], if pointer.is_some() { "[0]" } else { "" }))
}

#[cfg(test)]
mod tests {
    use super::owner;

    #[test]
    fn a_members_owner_is_the_path_before_it() {
        assert_eq!(owner("1 + a[i + 1].b.").as_deref(), Some("a[i + 1].b"));
        assert_eq!(owner("x[p->q->").as_deref(), Some("p[0].q[0]"));
        assert_eq!(owner("a + "), None);
    }
}
