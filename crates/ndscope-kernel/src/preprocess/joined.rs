//! The text with continued lines joined and trigraphs replaced, and the way back.

pub struct Joined<'a> {
    /// Every line break is `\n`.
    pub text: String,
    /// As they were written, without their breaks.
    pub lines: Vec<&'a str>,
    /// Where `text` starts a line, and where it goes on after a trigraph.
    runs: Vec<Run>,
}

struct Run {
    start: u32,
    line: u32,
    column: u32,
}

/// A part of one of [`Joined::lines`], all from 0.
pub struct Extent {
    pub line: u32,
    pub column: u32,
    pub end_column: u32,
}

impl<'a> Joined<'a> {
    pub fn new(written: &'a str) -> Self {
        let written = written.strip_prefix('\u{feff}').unwrap_or(written);
        let lines = Vec::from_iter(written.lines().flat_map(|line| line.split('\r')));
        let (mut text, mut runs) = (String::with_capacity(written.len() + 1), Vec::new());
        let has_trigraphs = written.contains("??");
        for (number, line) in (0..).zip(&lines) {
            let (start, mut copied) = (text.len(), 0);
            runs.push(Run { start: start as u32, line: number, column: 0 });
            for (at, _) in if has_trigraphs { line } else { "" }.match_indices('?') {
                let Some(meant) = trigraph(&line.as_bytes()[at..]) else { continue };
                text += &line[copied..at];
                text.push(meant);
                copied = at + 3;
                runs.push(Run { start: text.len() as u32, line: number, column: copied as u32 });
            }
            text += &line[copied..];
            // clang allows blanks after the backslash.
            match text[start..].trim_ascii_end().strip_suffix('\\') {
                Some(kept) => {
                    text.truncate(start + kept.len());
                    runs.truncate(runs.partition_point(|run| run.start as usize <= text.len()));
                }
                None => text.push('\n'),
            }
        }
        Self { text, lines, runs }
    }

    /// Of the bytes `start..end` of `text`, up to the end of the line on which they begin. `hint`
    /// makes this quick for tokens in order.
    pub fn extent(&self, start: usize, end: usize, hint: &mut usize) -> Extent {
        let (start, end, runs) = (start as u32, end as u32, &self.runs[..]);
        if runs[*hint].start > start {
            *hint = runs.partition_point(|run| run.start <= start) - 1;
        }
        while *hint + 1 < runs.len() && runs[*hint + 1].start <= start {
            *hint += 1;
        }
        let (first, mut last) = (&runs[*hint], *hint);
        while last + 1 < runs.len()
            && runs[last + 1].start <= end
            && runs[last + 1].line == first.line
        {
            last += 1;
        }
        let length = self.lines[first.line as usize].len() as u32;
        Extent {
            line: first.line,
            column: first.column + (start - first.start),
            end_column: length.min(runs[last].column + (end - runs[last].start)),
        }
    }

    /// The line after the one that holds the byte `at` of `text`.
    pub fn line_after(&self, at: usize) -> u32 {
        let runs = self.runs.partition_point(|run| run.start as usize <= at);
        self.runs[..runs].last().map_or(0, |run| run.line + 1)
    }
}

fn trigraph(text: &[u8]) -> Option<char> {
    let [b'?', b'?', third, ..] = text else { return None };
    let index = b"=/'()!<>-".iter().position(|it| it == third)?;
    Some(char::from(b"#\\^[]|{}~"[index]))
}
