//! The only way from a name that the other side has sent to a file.

use serde::{Deserialize, Serialize};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// A path that, by its spelling, lies inside whichever folder it is joined to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "OsString")]
pub struct Name(OsString);

impl Name {
    /// An absolute path without `..`, as it is called in a mirror. `None` for the root.
    pub fn of_absolute(path: &Path) -> Option<Self> {
        Self::try_from(path.strip_prefix("/").ok()?.as_os_str().to_owned()).ok()
    }

    pub fn path(&self) -> &Path {
        Path::new(&self.0)
    }

    pub fn first(&self) -> &OsStr {
        self.path().iter().next().unwrap_or_default()
    }
}

impl TryFrom<OsString> for Name {
    type Error = String;

    fn try_from(name: OsString) -> Result<Self, String> {
        let is_plain = |part: &[u8]| !matches!(part, b"" | b"." | b"..") && !part.contains(&0);
        match name.as_bytes().split(|&byte| byte == b'/').all(is_plain) {
            true => Ok(Self(name)),
            false => Err(format!("the file name {name:?} could lead outside its folder")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;
    use proptest::prelude::{ProptestConfig, proptest};
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;
    use std::os::unix::ffi::OsStringExt;
    use std::path::Component;

    const PIECES: [&[u8]; 8] = [b"/", b"/", b".", b"..", b"a", b"\0", b"\xff", b"\n"];

    fn received(bytes: &[u8]) -> Option<Name> {
        serde_json::from_value(serde_json::to_value(OsStr::from_bytes(bytes)).unwrap()).ok()
    }

    #[test]
    fn odd_names_pass_and_those_that_leave_do_not() {
        for name in [&b"a/b"[..], b"...", b"..a", b"-rf", b"a b\n\xff"] {
            assert_eq!(received(name).unwrap().0.into_vec(), name);
        }
        for name in [&b""[..], b"/etc/x", b"../x", b"a/../../x", b"a/..", b".", b"a//b", b"a\0"] {
            assert_eq!(received(name), None);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 2000, ..Default::default() })]

        #[test]
        fn whatever_is_accepted_lies_inside(pieces in vec(select(&PIECES[..]), 0..7)) {
            if let Some(name) = received(&pieces.concat()) {
                let joined = Path::new("/out").join(name.path());
                let inside = joined.strip_prefix("/out").unwrap();
                assert!(inside.file_name().is_some());
                assert!(inside.components().all(|it| matches!(it, Component::Normal(_))));
                assert_eq!(serde_json::from_str::<Name>(&serde_json::to_string(&name).unwrap()).unwrap(), name);
            }
        }
    }
}
