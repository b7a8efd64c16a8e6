//! Where commands come from.

use super::{Vocabulary, refuse};
use crate::Error;
use std::io::{BufRead, Read};

pub(super) const MOST_LINE_BYTES: usize = 16 << 10;

pub trait Input {
    /// `None` at the end. After an error there may be more.
    fn line(&mut self, vocabulary: Vocabulary) -> Option<Result<String, Error>>;

    /// A person types the commands and reads the errors. Only then is there a vocabulary.
    fn is_typed(&self) -> bool {
        false
    }
}

/// Commands from a file or a pipe, one a line.
pub struct Script<R>(Option<R>);

impl<R: BufRead> Script<R> {
    pub fn new(reader: R) -> Self {
        Self(Some(reader))
    }
}

impl<R: BufRead> Input for Script<R> {
    fn line(&mut self, _: Vocabulary) -> Option<Result<String, Error>> {
        let reader = self.0.as_mut()?;
        let mut line = Vec::new();
        let mut read = reader.take(MOST_LINE_BYTES as u64 + 1).read_until(b'\n', &mut line);
        if line.pop_if(|last| *last == b'\n').is_none() && line.len() > MOST_LINE_BYTES {
            read = reader.skip_until(b'\n').map(|_| line.len());
        }
        match read {
            Ok(0) => None,
            Ok(_) => Some(text(line)),
            Err(error) => {
                self.0 = None;
                Some(Err(Error::Failed(format!("cannot read the commands: {error}"))))
            }
        }
    }
}

pub(super) fn text(line: Vec<u8>) -> Result<String, Error> {
    if line.len() > MOST_LINE_BYTES {
        return refuse(format!("a command may have {MOST_LINE_BYTES} bytes, and this has more"));
    }
    String::from_utf8(line).or_else(|_| refuse("the command is not UTF-8"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_line_costs_no_other() {
        let (longest, huge) = (vec![b'x'; MOST_LINE_BYTES], vec![b'x'; MOST_LINE_BYTES + 1]);
        let bytes = [b"one", &huge[..], b"\xff", &longest, b"", b"last"].join(&b'\n');
        let mut script = Script::new(&bytes[..]);
        let lines = std::iter::from_fn(|| script.line(Vocabulary::default()));
        let lengths = Vec::from_iter(lines.map(|line| line.ok().map(|it| it.len())));
        assert_eq!(lengths, [Some(3), None, None, Some(MOST_LINE_BYTES), Some(0), Some(4)]);
    }
}
