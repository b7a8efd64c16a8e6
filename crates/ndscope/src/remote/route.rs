//! Follows a local path as the kernel does, so that it leads to the same file in a mirror.

use ndscope_remote::{Content, Name, Parcel};
use std::path::{Component, Path, PathBuf};

/// Their links stand for descriptors, and lead nowhere on another machine.
const OPAQUE: [&str; 2] = ["/dev", "/proc"];

pub struct Route {
    /// Where it leads, without links. The file need not exist.
    pub end: PathBuf,
    /// The folders and links on the way.
    pub passed: Parcel,
    /// It has more `..` than there are folders, which in a mirror would lead out.
    overshoots: bool,
}

impl Route {
    pub fn of(path: &Path) -> Self {
        let whole = std::env::current_dir().unwrap_or_default().join(path);
        let mut route = Self { end: "/".into(), passed: Parcel::new(), overshoots: false };
        for part in whole.components() {
            match part {
                Component::Normal(name) => route.enter(route.end.join(name)),
                Component::ParentDir => route.overshoots |= !route.end.pop(),
                _ => {}
            }
        }
        route
    }

    fn enter(&mut self, next: PathBuf) {
        let is_link = next.is_symlink() && !OPAQUE.iter().any(|it| next.starts_with(it));
        self.end = match is_link.then(|| next.canonicalize()) {
            Some(Ok(target)) => {
                self.pass(&next, Content::Link(Name::of_absolute(&target)));
                target.parent().inspect(|it| self.pass(it, Content::Folder));
                target
            }
            _ => next,
        };
        if self.end.is_dir() {
            self.pass(&self.end.clone(), Content::Folder);
        }
    }

    fn pass(&mut self, path: &Path, content: Content) {
        self.passed.extend(Name::of_absolute(path).map(|name| (name, content)));
    }
}

/// How a worker in the mirror of this working folder spells it. A relative path mostly stays.
pub fn in_mirror(path: &Path, mirror: &Path) -> PathBuf {
    let route = Route::of(path);
    let path = if route.overshoots { &route.end } else { path };
    match path.is_absolute() {
        true => [mirror.as_os_str(), path.as_os_str()].join("".as_ref()).into(),
        false => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_after_a_link_count_from_its_target_and_never_leave_the_mirror() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(root.join("a/b")).unwrap();
        std::os::unix::fs::symlink("a/b", root.join("link")).unwrap();
        let route = Route::of(&root.join("link/../k.cl"));
        let name = |it| Name::of_absolute(&root.join(it));
        assert_eq!(route.end, root.join("a/k.cl"));
        assert_eq!(route.passed[&name("link").unwrap()], Content::Link(name("a/b")));
        assert_eq!(route.passed[&name("a/b").unwrap()], Content::Folder);

        let climbing = PathBuf::from("../".repeat(100) + "no/k.cl");
        assert_eq!(in_mirror(&climbing, "/m".as_ref()), Path::new("/m/no/k.cl"));
    }
}
