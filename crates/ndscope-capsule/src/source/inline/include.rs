//! What takes the place of one `#include`.

use super::{Inliner, MOST_INCLUDES, MOST_NESTED_COPIES, Stop};
use crate::source::File;
use crate::source::lines::Position;
use crate::source::lookup::stays_inside;
use ndscope_format::includes::{Directive, Macros, Reading, as_path};
use ndscope_model::text::printable;

/// As in clang.
const DEEPEST: usize = 200;

/// A macro that holds the number of the directive which last set the macro `name`.
pub fn witness(name: &[u8]) -> String {
    format!("__ndscope_set_{}", String::from_utf8_lossy(name))
}

fn error(message: &str) -> String {
    format!("#error \"{}\"\n", printable(message).replace(['"', '\\', '?'], "_"))
}

impl Inliner<'_> {
    pub(super) fn find(
        &self,
        directive: &Directive,
        from: &File,
        is_main: bool,
        reading: &Reading,
    ) -> Option<File> {
        let mut candidates = self.job.lookup.candidates(from, is_main, reading).into_iter();
        candidates.find(|it| directive.name != b"include_next" || !self.stack.contains(&it.path))
    }

    /// Where macros name the header, each file that they may name is written under a condition.
    pub(super) fn include(
        &mut self,
        directive: &Directive,
        from: &File,
        is_main: bool,
        position: &Position,
    ) -> Result<(), Stop> {
        self.includes += 1;
        if self.includes > MOST_INCLUDES {
            return Err(Stop::TooLarge);
        }
        if directive.body == b"__FILE__" {
            return self.header(from, false);
        }
        let readings = self.macros.readings(&directive.body);
        // With one reading, any other state of the macros would be an error anyway.
        let given = readings.iter().filter(|_| readings.len() > 1).flat_map(|it| &it.given);
        let set = given.filter(|(_, number)| *number != Macros::AT_START);
        self.known.chosen.extend(set.map(|(name, _)| name.clone()));

        let (mut conditions, mut absent) = (Vec::new(), None);
        for reading in &readings {
            let Some(file) = self.find(directive, from, is_main, reading) else {
                absent = Some(reading);
                continue;
            };
            self.done.found.insert((reading.name.clone(), from.path.clone(), file.path.clone()));
            let given = reading.given.iter().filter(|it| self.known.chosen.contains(&it.0));
            let terms = given.map(|(name, number)| format!("{} == {number}", witness(name)));
            let condition = Vec::from_iter(terms).join(" && ");
            let is_import = directive.name == b"import";

            if conditions.is_empty() && (condition.is_empty() || readings.len() == 1) {
                return self.header(&file, is_import);
            }
            if !condition.is_empty() && !conditions.contains(&condition) {
                let keyword = if conditions.is_empty() { "if" } else { "elif" };
                self.write(&format!("#{keyword} {condition}\n"));
                self.branches.enter(false);
                self.header(&file, is_import)?;
                self.branches.leave();
                conditions.push(condition);
            }
        }
        let error = error(&missing(directive, from, absent));
        match conditions.is_empty() {
            true => self.write(&error),
            false => self.write(&format!("#else\n{}{error}#endif\n", position.directive())),
        }
        Ok(())
    }

    pub(super) fn header(&mut self, file: &File, is_import: bool) -> Result<(), Stop> {
        let scanned = self.scan(file)?;
        let is_once = scanned.is_once || is_import;
        let copies = self.stack.iter().filter(|&path| *path == file.path).count();
        if is_once || scanned.guard.as_ref().is_some_and(|it| self.is_own_guard(it, file)) {
            let branches = self.read_in.entry(file.path.clone()).or_default();
            if copies != 0 || branches.iter().any(|&branch| self.branches.is_open(branch)) {
                return Ok(());
            }
            branches.push(self.branches.current());
        } else if copies > self.nesting || self.stack.len() >= DEEPEST {
            self.write(&error(&format!("{} is included too deeply in itself", file.shown())));
            return Ok(());
        } else if copies != 0 && self.nesting > 1 {
            self.nested_copies += 1;
            if self.nested_copies > MOST_NESTED_COPIES || self.done.text.len() > 16 << 20 {
                return Err(Stop::Nested);
            }
        }
        if self.stack.len() >= DEEPEST {
            return Err(Stop::TooLarge);
        }
        if is_once {
            let index = self.done.files.iter().position(|it| it.path == file.path).unwrap_or(0);
            self.write(&format!(
                "#ifndef __ndscope_read_{index}\n#define __ndscope_read_{index}\n"
            ));
        }
        self.file(file, 1, false)?;
        self.write(if is_once { "#endif\n" } else { "" });
        Ok(())
    }
}

fn missing(directive: &Directive, from: &File, absent: Option<&Reading>) -> String {
    let Some(reading) = absent else {
        return format!("'{}' does not name a file", String::from_utf8_lossy(&directive.body));
    };
    let name = String::from_utf8_lossy(&reading.name);
    let beside = from.name.as_ref().map(|it| as_path(it.as_bytes()).with_file_name(""));
    match beside.filter(|_| !from.is_users) {
        Some(folder) if stays_inside(&folder.join(&name[..])) => {
            format!("'{name}' file not found in the capsule")
        }
        Some(_) => format!("'{name}' leads outside the capsule; copy the file into it"),
        None => format!("'{name}' file not found; give its folder with -I"),
    }
}
