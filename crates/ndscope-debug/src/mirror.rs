//! Under `--on`, the debugger runs on a host, where the user's files lie in a mirror: one folder that
//! holds them under their own paths. Elsewhere, these functions change nothing.

use std::borrow::Cow;
use std::path::Path;
use std::sync::OnceLock;

static ROOT: OnceLock<String> = OnceLock::new();

/// For all of this process.
pub fn enter(root: &Path) {
    _ = ROOT.set(root.to_string_lossy().into_owned());
}

pub(crate) fn is_entered() -> bool {
    ROOT.get().is_some()
}

/// Whether the user can open this file.
pub(crate) fn is_users(path: &Path) -> bool {
    ROOT.get().is_none_or(|root| path.starts_with(root))
}

/// Where the user's file is here.
pub(crate) fn copy_of(path: &str) -> String {
    let root = ROOT.get().filter(|_| path.starts_with('/'));
    format!("{}{path}", root.map_or("", String::as_str))
}

pub(crate) fn original(path: &str) -> &str {
    ROOT.get().and_then(|root| path.strip_prefix(root)).unwrap_or(path)
}

/// With the user's paths for those in the mirror.
pub(crate) fn as_for_user(json: &str) -> Cow<'_, str> {
    let Some(root) = ROOT.get() else { return json.into() };
    let quoted = serde_json::Value::from(root.as_str()).to_string();
    json.replace(&quoted[1..quoted.len() - 1], "").into()
}
