//! Takes the mirror's path out of text, so that it names the user's own files.

use crate::Name;
use memchr::memmem;
use percent_encoding::percent_decode;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// For text that comes in pieces.
pub struct Unmirror {
    mirror: Vec<u8>,
    /// The end of the last piece, if the mirror's path begins so.
    held: Vec<u8>,
}

impl Unmirror {
    pub fn new(mirror: &Path) -> Self {
        Self { mirror: mirror.as_os_str().as_bytes().to_vec(), held: Vec::new() }
    }

    pub fn pass(&mut self, piece: &[u8]) -> Vec<u8> {
        self.held.extend(piece);
        let (text, mut passed, mut at) = (std::mem::take(&mut self.held), Vec::new(), 0);
        for found in memmem::find_iter(&text, &self.mirror) {
            passed.extend(&text[at..found]);
            at = found + self.mirror.len();
        }
        let earliest = text.len().saturating_sub(self.mirror.len()).max(at);
        let open = (earliest..text.len()).find(|&start| self.mirror.starts_with(&text[start..]));
        passed.extend(&text[at..open.unwrap_or(text.len())]);
        self.held = text[open.unwrap_or(text.len())..].to_vec();
        passed
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn release(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}

/// How the text's first URI in the mirror spells the mirror's path.
fn spelling_in_uris<'a>(text: &'a [u8], mirror: &[u8]) -> Option<&'a [u8]> {
    const SCHEME: &[u8] = b"file://";
    memmem::find_iter(text, SCHEME).find_map(|at| {
        let rest = &text[at + SCHEME.len()..];
        let mut lengths = mirror.len()..=rest.len().min(3 * mirror.len());
        let length = lengths.find(|&it| percent_decode(&rest[..it]).eq(mirror.iter().copied()))?;
        Some(&rest[..length])
    })
}

/// For a result. If that fails, it keeps the host's paths.
pub fn file(mirror: &Path, name: &Name) {
    let path = mirror.join(name.path());
    let Ok(before) = fs::read(&path) else { return };
    let plain = mirror.as_os_str().as_bytes();
    let without = |text: Vec<u8>, mirror: &[u8]| {
        let mut unmirror = Unmirror { mirror: mirror.to_vec(), held: Vec::new() };
        [unmirror.pass(&text), unmirror.release()].concat()
    };
    let spellings = [plain].into_iter().chain(spelling_in_uris(&before, plain));
    let (after, draft) = (spellings.fold(before.clone(), without), mirror.with_file_name("text"));
    if after != before {
        _ = fs::write(&draft, after).and_then(|()| fs::rename(&draft, path));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::{ProptestConfig, proptest};
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    const MIRROR: &str = "/h/job/mirror";

    #[test]
    fn a_file_loses_the_path_in_uris_too() {
        let folder = tempfile::tempdir().unwrap();
        let mirror = folder.path().join("my mirror");
        let (plain, name) = (mirror.to_str().unwrap(), "out.sarif");
        fs::create_dir(&mirror).unwrap();
        let text = format!("{plain}/a file://{}/b file:///c", plain.replace(' ', "%20"));
        fs::write(mirror.join(name), text).unwrap();
        file(&mirror, &Name::try_from(std::ffi::OsString::from(name)).unwrap());
        assert_eq!(fs::read_to_string(mirror.join(name)).unwrap(), "/a file:///b file:///c");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

        #[test]
        fn the_pieces_make_no_difference(words in vec(select(&[MIRROR, "/h", "/", "/h/job/m", "x"][..]), 0..12), piece in 1..20_usize) {
            let (text, mut unmirror) = (words.concat(), Unmirror::new(Path::new(MIRROR)));
            let mut passed = Vec::from_iter(text.as_bytes().chunks(piece).flat_map(|it| unmirror.pass(it)));
            passed.extend(unmirror.release());
            assert_eq!(String::from_utf8(passed).unwrap(), text.replace(MIRROR, ""));
        }
    }
}
