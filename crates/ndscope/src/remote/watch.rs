//! `replay --watch`: sends each file as it is saved, and the worker finds it changed.

use super::inputs::gather;
use super::line::Line;
use ndscope_remote::{Content, Feeder, Name, Parcel};
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

const PAUSE: Duration = Duration::from_millis(100);

/// Inode, size and time of change. A folder's changes when a missing header appears in it.
type Stamp = Option<(u64, u64, i64, i64)>;

fn stamp(name: &Name) -> Stamp {
    let found = Path::new("/").join(name.path()).symlink_metadata().ok()?;
    Some((found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}

/// `sent` must not have been read yet, so that no save goes unseen.
pub fn feed(line: &Line, mirror: &Path, sent: &Parcel) -> Box<dyn FnOnce(Feeder) + Send> {
    let (line, mirror) = (line.clone(), mirror.to_owned());
    let known = sent.iter().map(|(name, content)| (name.clone(), (stamp(name), content.clone())));
    let mut known = BTreeMap::from_iter(known);
    Box::new(move |feeder| {
        loop {
            std::thread::sleep(PAUSE);
            let now = BTreeMap::from_iter(known.keys().map(|name| (name.clone(), stamp(name))));
            if known.iter().all(|(name, (seen, _))| now[name] == *seen) {
                continue;
            }
            let mut needed = gather(&line, &mirror);
            // What an error hides for the moment is still followed.
            for (name, (_, content)) in &known {
                needed.entry(name.clone()).or_insert_with(|| match content {
                    _ if now[name].is_none() => Content::Gone,
                    Content::Bytes(_) | Content::File(_) => {
                        Content::File(Path::new("/").join(name.path()))
                    }
                    other => other.clone(),
                });
            }
            let mut changed = Parcel::new();
            for (name, content) in needed {
                let stamp = now.get(&name).copied().unwrap_or_else(|| stamp(&name));
                let before = known.insert(name.clone(), (stamp, content.clone()));
                let is_file = matches!(content, Content::File(_) | Content::Bytes(_));
                if before.is_none_or(|it| it.1 != content || is_file && it.0 != stamp) {
                    changed.insert(name, content);
                }
            }
            feeder.put(&changed);
        }
    })
}
