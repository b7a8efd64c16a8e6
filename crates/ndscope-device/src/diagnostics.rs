//! Reads the build logs of all drivers as `file:line:column: error: message`.

use ndscope_capsule::LineMap;
use ndscope_model::capsule::{Diagnostic, Severity};
use ndscope_model::text::printable;

const LABELS: [(&str, Severity); 7] = [
    ("fatal error", Severity::Error),
    ("catastrophic error", Severity::Error),
    ("error", Severity::Error),
    ("fatal", Severity::Error),
    ("warning", Severity::Warning),
    ("note", Severity::Note),
    ("remark", Severity::Note),
];

/// Lines that begin so only tell how far the build has come.
const PROGRESS: [&str; 12] = [
    "Compilation ",
    "Linking ",
    "Device build ",
    "Options used by",
    "Done.",
    "Kernel \"",
    "Kernel <",
    "remark: ",
    "ptxas info",
    "In file included from",
    "Error(s) while linking",
    "Failed to materialize",
];

/// The errors and warnings in `log`, each once and with its notes.
///
/// `log` is that of a [`Program`](crate::Program) or of an `Error::Build`, whose places are
/// already those of the user's files. If the build `failed`, the result has an error.
pub fn diagnostics(log: &str, failed: bool) -> Vec<Diagnostic> {
    let mut groups: Vec<Vec<Diagnostic>> = Vec::new();
    let mut others = Vec::new();
    for (line, _) in lines(log).filter(|(line, is_quoted)| !is_quoted && !is_noise(line)) {
        let parsed = parse(line);
        others.extend(parsed.is_empty().then_some(line.trim()));
        for diagnostic in parsed {
            match groups.last_mut() {
                Some(group) if diagnostic.severity == Severity::Note => group.push(diagnostic),
                _ => groups.push(vec![diagnostic]),
            }
        }
    }
    // PoCL reads the source twice, and warns twice.
    let mut seen = std::collections::BTreeSet::new();
    groups.retain(|group| seen.insert(Vec::from_iter(group.iter().map(Diagnostic::to_string))));
    let mut all = groups.concat();
    if failed && all.iter().all(|it| it.severity != Severity::Error) {
        others
            .extend(others.is_empty().then_some("the build failed, and its log does not say why"));
        all.extend(others.into_iter().map(|line| Diagnostic::unplaced(Severity::Error, line)));
    }
    all
}

/// `log` with each place turned into one in the user's files. `source` is what the driver got.
pub(crate) fn relocated(log: &str, source: &[u8]) -> String {
    let map = std::cell::LazyCell::new(|| LineMap::of(source));
    let mut result = String::new();
    for (line, is_quoted) in lines(log) {
        let parsed = if is_quoted || is_noise(line) { Vec::new() } else { parse(line) };
        if parsed.iter().all(|it| it.file.is_none()) {
            result += &format!("{line}\n");
            continue;
        }
        for mut diagnostic in parsed {
            let place = diagnostic.file.as_ref().zip(diagnostic.line);
            if let Some(found) = place.and_then(|(file, line)| map.locate(file, line)) {
                (diagnostic.file, diagnostic.line) =
                    (Some(printable(&found.file)), Some(found.line));
            }
            result += &format!("{diagnostic}\n");
        }
    }
    result
}

/// Each line, and whether it only quotes the source or points into it.
fn lines(log: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_pointer = |line: &str| line.contains('^') && line.chars().all(|it| " \t~^".contains(it));
    let has_margin = |line: &str| {
        line.starts_with(' ')
            && line.trim_start_matches(|it| " 0123456789".contains(it)).starts_with('|')
    };
    let next = log.lines().skip(1).chain([""]);
    (log.lines().zip(next))
        .map(move |(line, next)| (line, is_pointer(line) || is_pointer(next) || has_margin(line)))
}

fn is_noise(line: &str) -> bool {
    line.trim().is_empty()
        || PROGRESS.iter().any(|start| line.starts_with(start))
        || line.starts_with("Device ") && line.contains(" failed to build the program")
        || line.ends_with(" generated.")
        // NVIDIA's compiler says this of every kernel.
        || line.contains("is a kernel, so overriding noinline attribute")
}

/// One message, or two where PoCL puts a macro's place into the same line.
fn parse(line: &str) -> Vec<Diagnostic> {
    if let Some((severity, rest)) = labelled(line) {
        return after_label(severity, rest);
    }
    let found = line.match_indices(": ").find_map(|(at, _)| {
        let (severity, message) = labelled(&line[at + 2..])?;
        let diagnostic = Diagnostic::unplaced(severity, message);
        Some(placed(&line[..at], &diagnostic).unwrap_or(diagnostic))
    });
    // NVIDIA's "(0) Error: …", "ptxas error   : …" and "ptxas …, line 5; error   : …".
    let of_a_tool = || {
        let rest = line.strip_prefix("ptxas").or(line.strip_prefix('('))?;
        let (severity, message) =
            rest.match_indices(' ').find_map(|(at, _)| labelled(&rest[at + 1..]))?;
        Some(Diagnostic::unplaced(severity, message))
    };
    found.or_else(of_a_tool).into_iter().collect()
}

fn labelled(text: &str) -> Option<(Severity, &str)> {
    LABELS.iter().find_map(|&(label, severity)| {
        let (start, rest) = text.split_at_checked(label.len())?;
        let message = rest.trim_start().strip_prefix(':')?;
        start.eq_ignore_ascii_case(label).then(|| (severity, message.trim()))
    })
}

/// PoCL's `error: k.cl:3:35 <Spelling=k.h:1:17>: message`, or a message with no place.
fn after_label(severity: Severity, rest: &str) -> Vec<Diagnostic> {
    let found = rest.match_indices(": ").find_map(|(at, _)| {
        let (places, message) = (&rest[..at], &rest[at + 2..]);
        let both = places.strip_suffix('>').and_then(|it| it.split_once(" <Spelling="));
        let (place, spelling) = both.unwrap_or((places, ""));
        let first = placed(place, &Diagnostic::unplaced(severity, message))?;
        let note =
            placed(spelling, &Diagnostic::unplaced(Severity::Note, "spelt here, in a macro"));
        let is_news = |it: &Diagnostic| {
            !spelling.starts_with('<') && (&it.file, it.line) != (&first.file, first.line)
        };
        let note = note.filter(is_news);
        Some([first].into_iter().chain(note).collect())
    });
    found.unwrap_or_else(|| vec![Diagnostic::unplaced(severity, rest)])
}

/// `diagnostic` at `file:line:column`, `file:line` or `"file", line 3`.
fn placed(place: &str, diagnostic: &Diagnostic) -> Option<Diagnostic> {
    fn number_after<'a>(text: &'a str, mark: &str) -> Option<(&'a str, u64)> {
        let (start, digits) = text.rsplit_once(mark)?;
        Some((start, digits.parse().ok()?))
    }
    let (file, line, column) = match number_after(place, ":") {
        Some((start, last)) => match number_after(start, ":") {
            Some((file, line)) => (file, line, Some(last)),
            None => (start, last, None),
        },
        None => number_after(place.strip_prefix('"')?, "\", line ").map(|it| (it.0, it.1, None))?,
    };
    Some(Diagnostic { file: Some(file.into()), line: Some(line), column, ..diagnostic.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const SOURCE: &[u8] = b"#line 1 \"a %22b%22.h\"\n#define M nope\n#line 13 \"k.cl%+10\"\nM\n";

    fn read(log: &str) -> Vec<String> {
        diagnostics(&relocated(log, SOURCE), true).iter().map(Diagnostic::to_string).collect()
    }

    #[test]
    fn the_same_error_reads_the_same_from_each_driver() {
        let pocl = "error: k.cl%+10:13:1 <Spelling=a %22b%22.h:1:11>: no: 'nope'\n\
                    Device pthread failed to build the program\n";
        let intel = "Compilation started\nk.cl%+10:13:1: error: no: 'nope'\n   13 | M // x: error: y\n      \
                     | ^\na %22b%22.h:1:11: note: spelt here, in a macro\nCompilation failed\n";
        let counting = "input.cl:4:1: error: no: 'nope'\nerror: goto error;\n^~~\n\
                        input.cl:2:11: note: spelt here, in a macro\n1 error generated.\n";
        for log in [pocl, intel, counting, &counting.replace("input.cl", "<kernel>")] {
            let expected =
                ["k.cl:3:1: error: no: 'nope'", "a \"b\".h:1:11: note: spelt here, in a macro"];
            assert_eq!(read(log), expected, "{log}");
        }
    }

    #[test]
    fn a_failure_without_a_place_is_still_an_error() {
        let pocl = "warning: k.h:1:2: hi\nwarning: k.h:1:2: hi\nError(s) while linking: \n\
                    Cannot find symbol f in kernel library\n";
        assert_eq!(
            read(pocl),
            ["k.h:1:2: warning: hi", "error: Cannot find symbol f in kernel library"]
        );
        let nvidia = "(): Warning: Function k is a kernel, so overriding noinline attribute.\n\
                      ptxas error   : Entry function 'k' uses too much shared data\n";
        assert_eq!(read(nvidia), ["error: Entry function 'k' uses too much shared data"]);
        assert_eq!(read("\n"), ["error: the build failed, and its log does not say why"]);
        assert_eq!(diagnostics("remark: <unknown>:0:0: vectorized\nDone.", false), []);
    }
}
