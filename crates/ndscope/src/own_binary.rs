//! What to start for a helper that is this ndscope.

use std::path::PathBuf;

/// Its own path gives the helper its name, but an upgrade during a long run takes that away.
pub fn path() -> PathBuf {
    let named = std::env::current_exe().ok().filter(|path| path.exists());
    named.unwrap_or_else(|| format!("/proc/{}/exe", std::process::id()).into())
}
