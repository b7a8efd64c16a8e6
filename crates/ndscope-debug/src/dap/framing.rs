//! Messages on a stream: headers, an empty line, and as many bytes as `Content-Length` says.

use std::io::{self, BufRead, Read, Write};

const LENGTH: &str = "content-length:";
const MOST_BYTES: usize = 16 << 20;
/// Of a longer line, only the end is kept.
const LONGEST_HEADER: usize = 256;

#[derive(Debug, PartialEq)]
pub enum Frame {
    Body(Vec<u8>),
    /// With what is wrong. Reading goes on at the next `Content-Length`.
    Broken(String),
    End,
}

pub fn read(input: &mut impl BufRead) -> io::Result<Frame> {
    let mut length = Err("it has no Content-Length header".to_owned());
    let mut has_headers = false;
    loop {
        let Some(line) = read_line(input)? else { return Ok(Frame::End) };
        // The body of a broken message has no line end, so it may stand before the header.
        if let Some(at) = line.to_ascii_lowercase().rfind(LENGTH) {
            length = parse_length(line[at + LENGTH.len()..].trim());
        }
        if has_headers && line.trim().is_empty() {
            break;
        }
        has_headers |= !line.trim().is_empty();
    }
    let length = match length {
        Ok(length) => length,
        Err(why) => return Ok(Frame::Broken(why)),
    };
    let mut body = Vec::new();
    input.take(length as u64).read_to_end(&mut body)?;
    Ok(if body.len() == length { Frame::Body(body) } else { Frame::End })
}

fn parse_length(text: &str) -> Result<usize, String> {
    if text.is_empty() || !text.bytes().all(|it| it.is_ascii_digit()) {
        return Err(format!("its Content-Length, {text:?}, is not a number"));
    }
    let length = text.parse().ok().filter(|&it| it <= MOST_BYTES);
    length
        .ok_or_else(|| format!("its Content-Length is over the limit of {} MiB", MOST_BYTES >> 20))
}

/// `None` if the input ends first.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    while !line.ends_with(b"\n") {
        line.drain(..line.len().saturating_sub(LONGEST_HEADER));
        if input.take(LONGEST_HEADER as u64).read_until(b'\n', &mut line)? == 0 {
            return Ok(None);
        }
    }
    Ok(Some(String::from_utf8_lossy(&line).into_owned()))
}

pub fn write(output: &mut impl Write, body: &str) -> io::Result<()> {
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    output.flush()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::{ProptestConfig, any, proptest};
    use proptest::test_runner::RngSeed;
    use std::io::BufReader;

    const GOOD: &str = "Content-Length: 2\r\n\r\n{}";

    fn frames(bytes: &[u8], piece: usize) -> Vec<Frame> {
        let mut input = BufReader::with_capacity(piece, bytes);
        std::iter::repeat_with(|| read(&mut input).unwrap())
            .take_while(|it| *it != Frame::End)
            .collect()
    }

    fn good() -> Frame {
        Frame::Body(b"{}".into())
    }

    #[test]
    fn other_headers_bare_line_feeds_and_any_case_are_taken() {
        let text = "\r\nContent-Type: json\r\ncontent-length:2 \nOther: 1\n\n{}";
        assert_eq!(frames(text.as_bytes(), 3), [good()]);
    }

    #[test]
    fn the_message_after_a_broken_one_is_read() {
        let long = format!("Content-Length: x\r\n\r\n{}", "{".repeat(100_000));
        for (broken, why) in [
            ("Content-Lenght: 2\r\n\r\n{}", "no Content-Length"),
            ("Content-Length: -2\r\n\r\n{}", "\"-2\", is not a number"),
            ("Content-Length:\r\n\r\n", "not a number"),
            ("Content-Length: 16777217\r\n\r\n{}", "16 MiB"),
            ("Content-Length: 99999999999999999999999\r\n\r\n{}", "16 MiB"),
            (&long, "not a number"),
        ] {
            let found = frames(format!("{broken}{GOOD}").as_bytes(), 64);
            let [Frame::Broken(said), next] = &found[..] else { panic!("{why}: {found:?}") };
            assert!(said.contains(why), "{said}");
            assert_eq!(*next, good());
        }
    }

    #[test]
    fn a_length_that_is_too_short_costs_one_message() {
        let text = format!("Content-Length: 1\r\n\r\n{{\"a\":1}}{GOOD}");
        assert_eq!(frames(text.as_bytes(), 64), [Frame::Body(b"{".into()), good()]);
    }

    #[test]
    fn a_message_that_is_cut_short_is_not_passed_on() {
        for end in 0..GOOD.len() {
            assert_eq!(frames(&GOOD.as_bytes()[..end], 64), []);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn what_is_written_is_read_after_any_noise(
            noise in vec(any::<u8>(), 0..700),
            bodies in vec(any::<String>(), 1..4),
            piece in 1..40usize,
        ) {
            let mut stream = noise;
            bodies.iter().for_each(|it| write(&mut stream, it).unwrap());
            let mut found = frames(&stream, piece);
            found.retain(|it| !matches!(it, Frame::Broken(_)));
            assert_eq!(found, Vec::from_iter(bodies.into_iter().map(|it| Frame::Body(it.into()))));
        }
    }
}
