//! Finds the kernels in PTX, so that the assembler can be given a few at a time.

use std::collections::HashSet;
use std::ops::Range;

/// Where each kernel stands: whole lines, from `.entry` to the brace that closes its body.
pub fn entries(ptx: &[u8]) -> Vec<Range<usize>> {
    blocks(ptx, b".entry")
}

fn blocks(ptx: &[u8], directive: &[u8]) -> Vec<Range<usize>> {
    let (mut blocks, mut open, mut depth, mut end) = (Vec::new(), None, 0_usize, 0);
    for line in ptx.split_inclusive(|&byte| byte == b'\n') {
        let start = end;
        end += line.len();
        let comment = line.windows(2).position(|pair| pair == b"//");
        let code = line[..comment.unwrap_or(line.len())].trim_ascii();
        if depth == 0 && first_word(code) == Some(directive) {
            open = Some(start);
        }
        let count = |brace| code.iter().filter(|&&byte| byte == brace).count();
        depth = (depth + count(b'{')).saturating_sub(count(b'}'));
        if depth == 0 && count(b'}') != 0 {
            blocks.extend(open.take().map(|start| start..end));
        } else if depth == 0 && (code == b";" || code.ends_with(b");")) {
            // It was only declared.
            open = None;
        }
    }
    blocks
}

fn first_word(code: &[u8]) -> Option<&[u8]> {
    let mut words = code.split(u8::is_ascii_whitespace);
    words.find(|word| !matches!(*word, b"" | b".visible" | b".weak"))
}

/// `ptx` with only the [`entries`] at `kept`. If others go, so does the metadata that names them;
/// the assembler takes a required group from the kernel's own `.reqntid`.
pub fn keeping(ptx: &[u8], entries: &[Range<usize>], kept: Range<usize>) -> Vec<u8> {
    if kept.len() == entries.len() {
        return ptx.to_vec();
    }
    let text = without(ptx, entries[..kept.start].iter().chain(&entries[kept.end..]));
    without(&text, &blocks(&text, b".metadata_section"))
}

/// `ptx` without the functions that its kernels never reach.
pub fn reached(ptx: &[u8]) -> Vec<u8> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_$%".contains(byte);
    let words = |part: &Range<usize>| ptx[part.clone()].split(move |byte| !is_word(byte));
    // It follows `.func`, and the declaration of its result if it has one.
    let name = |function: &Range<usize>| {
        let text = str::from_utf8(&ptx[function.clone()]).ok()?.split_once(".func")?.1.trim_start();
        let text = if text.starts_with('(') { text.split_once(')')?.1.trim_start() } else { text };
        text.as_bytes().split(|byte| !is_word(byte)).next()
    };
    let (mut unreached, mut open) = (blocks(ptx, b".func"), entries(ptx));
    while let Some(part) = open.pop() {
        let named = HashSet::<&[u8]>::from_iter(words(&part));
        open.extend(unreached.extract_if(.., |it| name(it).is_none_or(|it| named.contains(it))));
    }
    without(ptx, &unreached)
}

fn without<'a>(ptx: &[u8], parts: impl IntoIterator<Item = &'a Range<usize>>) -> Vec<u8> {
    let (mut text, mut from) = (Vec::new(), 0);
    for part in parts {
        text.extend(&ptx[from..part.start]);
        from = part.end;
    }
    text.extend(&ptx[from..]);
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const PARTS: [&str; 5] = [
        ".version 9.0\n.entry last(\n)\n;\n.const .b8 table[2] = {1,\n2};\n.func mix(\n)\n{\n\tret;\n}\n",
        ".entry first(\n\t.param .u64 p\n)\n.reqntid 64, 1, 1\n{\n\t{ // call }\n\tcall mix;\n}\n\tld.v2.f32 {%f1, %f2}, [p];\n}\n",
        "\t// .entry none() {\n",
        ".visible .entry last() { ret; }\n",
        ".metadata_section {\n.metadata 0 {\n\t\"first\"\n}\n} // end\n",
    ];

    #[test]
    fn only_the_other_kernels_and_the_metadata_go() {
        let ptx = PARTS.concat().into_bytes();
        let entries = entries(&ptx);
        assert_eq!(entries.len(), 2);
        for (kept, left) in [(0..1, &[0, 1, 2][..]), (1..2, &[0, 2, 3]), (0..2, &[0, 1, 2, 3, 4])] {
            let wanted: String = left.iter().map(|&part| PARTS[part]).collect();
            assert_eq!(keeping(&ptx, &entries, kept), wanted.as_bytes());
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2), ..Default::default() })]

        #[test]
        fn any_text_is_cut_at_its_own_entries(text in r"(\.entry k|[{}(;\n/ é]){0,60}") {
            let (ptx, entries) = (text.as_bytes(), entries(text.as_bytes()));
            let inside: usize = entries.iter().map(Range::len).sum();
            prop_assert_eq!(keeping(ptx, &entries, 0..0).len(), ptx.len() - inside);
        }
    }
}
