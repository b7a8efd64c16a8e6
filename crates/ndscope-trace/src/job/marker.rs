//! A file that tells other processes, on any host, that its holder lives.
//!
//! A lock says so exactly, but Lustre, GPFS and NFS may keep locks to one host. So the holder also
//! renews the file's date, which other hosts go by.

use crate::file::is_locked;
use crate::this_host;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// A marker that has not been renewed for this long has lost its holder.
const LIFETIME: Duration = Duration::from_secs(30);

pub struct Marker {
    file: File,
}

impl Marker {
    /// How often a holder must [renew](Self::renew) it.
    pub const RENEWAL: Duration = Duration::from_secs(5);

    /// Of all who try, one succeeds; the others get `AlreadyExists`.
    pub fn take(path: &Path) -> io::Result<Self> {
        let marker = Self { file: File::create_new(path)? };
        // It waits, since a reader may be trying the lock.
        let is_locked = marker.file.lock().is_ok();
        // Where there are no locks, even this host must go by the date.
        _ = marker.file.write_all_at(if is_locked { this_host() } else { "\n" }.as_bytes(), 0);
        Ok(marker)
    }

    pub fn renew(&self) {
        _ = self.file.set_modified(SystemTime::now());
    }

    pub fn is_held(path: &Path) -> bool {
        // Opening a pipe could block.
        let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() else {
            return false;
        };
        // Read before the lock is tried: the holder writes its host only once it has the lock.
        let mut host = String::new();
        _ = (&file).take(256).read_to_string(&mut host);
        let age = |date: SystemTime| date.elapsed().unwrap_or_else(|ahead| ahead.duration());
        let is_fresh = || file.metadata().and_then(|it| it.modified()).map(age);
        is_locked(&file) || host != this_host() && is_fresh().is_ok_and(|age| age < LIFETIME)
    }
}

impl Drop for Marker {
    /// The file stays, so that nobody else can take it.
    fn drop(&mut self) {
        _ = self.file.set_modified(SystemTime::UNIX_EPOCH);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_held_by_its_lock_here_and_by_its_date_elsewhere() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("marker");
        let marker = Marker::take(&path).unwrap();
        assert!(Marker::is_held(&path) && Marker::take(&path).is_err());
        drop(marker);
        assert!(!Marker::is_held(&path) && Marker::take(&path).is_err());

        std::fs::write(&path, this_host()).unwrap();
        assert!(!Marker::is_held(&path), "its holder was killed on this host");
        std::fs::write(&path, "another host").unwrap();
        assert!(Marker::is_held(&path));
        File::open(&path).unwrap().set_modified(SystemTime::now() - LIFETIME).unwrap();
        assert!(!Marker::is_held(&path));
    }
}
