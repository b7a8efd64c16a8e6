//! Finds, by content, the files from which a source was put together.

use super::text::{Claim, claim, decode};
use memchr::memmem;
use ndscope_format::includes::{BOM, directives, read_plain, without_comments};
use std::cmp::Reverse;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// A file with fewer bytes of code could match by accident, unless it defines the kernel.
const LEAST_CODE: usize = 64;
const MOST_MATCHES: usize = 256;
const PATIENCE: Duration = Duration::from_secs(5);
const KERNEL_ENDINGS: [&str; 6] = ["cl", "ocl", "opencl", "clc", "clcpp", "clh"];

/// A stretch of the source, with its file if it has one.
pub type Piece = (Range<usize>, Option<PathBuf>);

/// `source` in pieces, in order. `files` have their sizes, and the likelier come first.
pub fn pieces(source: &[u8], kernel: &str, files: &[(PathBuf, u64)]) -> Vec<Piece> {
    let (plain, started) = (Plain::of(source), Instant::now());
    // A file may have two bytes a character, and a CR that the program dropped.
    let fitting = files.iter().filter(|file| file.1 <= 4 * source.len() as u64 + 64);
    let mut paths = Vec::from_iter(fitting.map(|file| &file.0));
    paths.sort_by_key(|path| !is_kernel_file(path));
    let mut matches: Vec<(Range<usize>, &PathBuf)> = Vec::new();
    for path in paths.into_iter().take_while(|_| started.elapsed() < PATIENCE) {
        let found = plain.occurrences(path, kernel);
        let is_whole = found.first().is_some_and(|it| is_blank(&source[it.end..]) && it.start == 0);
        matches.extend(found.into_iter().map(|range| (range, path)));
        if is_whole || matches.len() >= MOST_MATCHES {
            break;
        }
    }
    matches.sort_by_key(|(range, _)| Reverse(source[range.clone()].trim_ascii_end().len()));

    let mut pieces: Vec<Piece> = vec![(0..source.len(), None)];
    for (mut range, path) in matches {
        let holds = |(gap, file): &Piece| {
            file.is_none() && gap.start <= range.start && range.end <= gap.end
        };
        let Some(index) = pieces.iter().position(holds) else { continue };
        let gap = pieces[index].0.clone();
        if is_blank(&source[range.end..gap.end]) {
            range.end = gap.end;
        }
        let can_cut =
            |from: usize, at: usize| is_clean_cut(&source[from..at], &source[at..gap.end]);
        if can_cut(gap.start, range.start) && can_cut(range.start, range.end) {
            let (before, after) = (gap.start..range.start, range.end..gap.end);
            let three = [(before, None), (range, Some(path.clone())), (after, None)];
            pieces.splice(index..=index, three.into_iter().filter(|it| !it.0.is_empty()));
        }
    }
    join_separators(pieces, source)
}

/// The line break that a program puts between two files is not worth a file.
fn join_separators(mut pieces: Vec<Piece>, source: &[u8]) -> Vec<Piece> {
    pieces.dedup_by(|(range, file), (previous, _)| {
        let is_separator = file.is_none() && is_blank(&source[range.clone()]);
        previous.end = if is_separator { range.end } else { previous.end };
        is_separator
    });
    pieces
}

fn is_kernel_file(path: &Path) -> bool {
    path.extension().is_some_and(|it| KERNEL_ENDINGS.iter().any(|known| it == *known))
}

fn is_space(byte: &u8) -> bool {
    *byte == 0 || byte.is_ascii_whitespace()
}

fn is_blank(text: &[u8]) -> bool {
    text.iter().all(is_space)
}

/// Whether the two texts mean the same with a line break between them.
fn is_clean_cut(before: &[u8], after: &[u8]) -> bool {
    if before.is_empty() || after.is_empty() {
        return true;
    }
    let ends_line = before.ends_with(b"\n");
    let probe = [before, if ends_line { b"#x" } else { b"\n#x" }].concat();
    let last_two = directives(&probe).fold([0..0, 0..0], |[_, last], it| [last, it.span]);
    if last_two[1].start != probe.len() - 2 {
        return false;
    }
    let next = after.iter().find(|byte| !matches!(byte, b' ' | b'\t'));
    if ends_line || next.is_none_or(|byte| matches!(byte, b'\r' | b'\n' | 0)) {
        return true;
    }
    // Within a line: only after a declaration, where no comment, string or directive is open.
    let code = without_comments(&[before, b"/**/x"].concat());
    let follows_declaration = code.strip_suffix(b" x\n").map(<[u8]>::trim_ascii_end);
    follows_declaration.is_some_and(|it| it.ends_with(b"}") || it.ends_with(b";"))
        && last_two[0].end != last_two[1].start
        && next != Some(&b'#')
}

/// A text without its CRs.
struct Plain<'a> {
    source: &'a [u8],
    text: Vec<u8>,
    /// For each CR, how many other bytes come before it.
    returns: Vec<usize>,
}

impl<'a> Plain<'a> {
    fn of(source: &'a [u8]) -> Self {
        let returns = memchr::memchr_iter(b'\r', source).enumerate().map(|(index, at)| at - index);
        Self { source, text: without_returns(source), returns: returns.collect() }
    }

    fn in_source(&self, at: usize) -> usize {
        at + self.returns.partition_point(|&before| before < at)
    }

    fn occurrences(&self, path: &Path, kernel: &str) -> Vec<Range<usize>> {
        let whole = self.holds_start_of(path).then(|| read_plain(path, usize::MAX)).flatten();
        let text = without_returns(&decode(whole.unwrap_or_default()));
        let (body, tail) =
            text.split_at(text.iter().rposition(|it| !is_space(it)).map_or(0, |at| at + 1));
        if body.is_empty() || memmem::find(&self.text, body).is_none() {
            return Vec::new();
        }
        let code = without_comments(body).iter().filter(|it| !is_space(it)).count();
        let is_telling = code >= LEAST_CODE || claim(body, kernel) == Claim::Defines;
        let ranges = memmem::find_iter(&self.text, body).take(MOST_MATCHES).map(|at| {
            let end = at + body.len();
            let shared = tail.iter().zip(&self.text[end..]).take_while(|(a, b)| a == b).count();
            let start = self.in_source(at);
            let mark = if self.source[..start].ends_with(BOM) { BOM.len() } else { 0 };
            start - mark..self.in_source(end + shared)
        });
        let is_whole = |it: &Range<usize>| it.start == 0 && is_blank(&self.source[it.end..]);
        ranges.filter(|range| is_telling || is_whole(range)).collect()
    }

    /// Most files are ruled out by their first bytes.
    fn holds_start_of(&self, path: &Path) -> bool {
        let mut start = Vec::new();
        let read = std::fs::File::open(path).and_then(|it| it.take(256).read_to_end(&mut start));
        let start = without_returns(&decode(start));
        // The last character may be cut, and blanks after it may be the end of the file.
        let start = &start[..start.len().saturating_sub(4)];
        let end = start.iter().rposition(|it| !is_space(it)).map_or(0, |at| at + 1);
        read.is_ok() && memmem::find(&self.text, &start[..end]).is_some()
    }
}

fn without_returns(text: &[u8]) -> Vec<u8> {
    Vec::from_iter(text.split(|&byte| byte == b'\r')).concat()
}
