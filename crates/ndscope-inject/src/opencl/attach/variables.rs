//! Some loaders split their list of layers or drivers in place, which cuts the variable short for
//! the program and its children. With ours in front, that would hide all of the user's entries.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// Gives the variable `name` its whole value again. The loader goes on with the old memory.
pub fn repair(name: &str) {
    let Some(now) = std::env::var_os(name) else { return };
    let environment = std::fs::read("/proc/self/environ").unwrap_or_default();
    if let Some(whole) = rejoined(&environment, &[name.as_bytes(), b"=", now.as_bytes()].concat()) {
        // SAFETY: glibc replaces an existing variable by one pointer store and frees nothing, so
        // another thread's `getenv` stays valid.
        unsafe { std::env::set_var(name, OsStr::from_bytes(&whole[name.len() + 1..])) };
    }
}

/// `entry` and the pieces that were cut from it, if there are any.
fn rejoined(environment: &[u8], entry: &[u8]) -> Option<Vec<u8>> {
    let is_variable = |piece: &[u8]| piece.iter().find(|byte| b"=/".contains(byte)) == Some(&b'=');
    let from_entry = environment.split(|&byte| byte == 0).skip_while(|piece| *piece != entry);
    let cut_off = from_entry.skip(1).take_while(|piece| !piece.is_empty() && !is_variable(piece));
    let pieces: Vec<&[u8]> = [entry].into_iter().chain(cut_off).collect();
    (pieces.len() > 1).then(|| pieces.join(&b':'))
}

#[cfg(test)]
mod tests {
    use super::rejoined;

    #[test]
    fn only_a_list_that_was_cut_is_joined_again() {
        let environment = b"A=1\0LIST=/ours.so\0/a=b/first.so\0second.so:third.so\0B=/2\0";
        let whole = b"LIST=/ours.so:/a=b/first.so:second.so:third.so";
        assert_eq!(rejoined(environment, b"LIST=/ours.so").unwrap(), whole);
        for untouched in [&b"A=1"[..], b"B=/2", b"LIST=set by the program"] {
            assert_eq!(rejoined(environment, untouched), None);
        }
    }
}
