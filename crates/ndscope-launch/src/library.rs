//! Puts the embedded library where a program can load it.

use crate::{Error, linux};
use ndscope_format::layout::checksum;
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libndscope_inject.so"));
pub(crate) const NAME_PREFIX: &str = "libndscope-";

/// The library's path in a private cache folder, named by its contents.
pub fn unpack_library() -> Result<PathBuf, Error> {
    let variable =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
    let shared =
        [variable("TMPDIR").unwrap_or("/tmp".into()), "/var/tmp".into(), "/dev/shm".into()];
    let own_name = format!("ndscope-{}", linux::user_id());
    let folders = cache
        .map(|cache| cache.join("ndscope"))
        .into_iter()
        .chain(shared.map(|folder| folder.join(&own_name)));

    let mut first_error = None;
    for folder in folders {
        match unpack_into(&folder) {
            Ok(path) => return Ok(path),
            Err(cause) => _ = first_error.get_or_insert(Error::NoCache { path: folder, cause }),
        }
    }
    Err(first_error.expect("there is always a folder to try"))
}

fn unpack_into(folder: &Path) -> io::Result<PathBuf> {
    if folder.to_string_lossy().contains([':', '\n']) {
        return Err(io::Error::other("OpenCL's loaders cannot take a path with a colon"));
    }
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    // Whoever can write here can run code as this user.
    let metadata = folder.symlink_metadata()?;
    if !metadata.is_dir() || metadata.uid() != linux::user_id() || metadata.mode() & 0o022 != 0 {
        return Err(io::Error::other("other users may write to it"));
    }
    if linux::forbids_execution(folder) {
        return Err(io::Error::other("its file system is mounted noexec"));
    }
    let path = folder.join(format!("{NAME_PREFIX}{:016x}.so", checksum(LIBRARY)));
    if !std::fs::read(&path).is_ok_and(|bytes| bytes == LIBRARY) {
        // Renamed into place, since a running program may have the old file mapped.
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(LIBRARY)?;
        draft.persist(&path)?;
    }
    Ok(path)
}

/// The libraries that an ELF file is linked with.
pub(crate) fn needed_libraries(elf: &[u8]) -> Option<Vec<String>> {
    use object::read::elf::{Dyn, ElfFile64};
    let file = ElfFile64::<object::Endianness>::parse(elf).ok()?;
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let (entries, strings) = sections.dynamic(endian, elf).ok()??;
    let strings = sections.strings(endian, elf, strings).ok()?;
    let needed = entries.iter().filter(|entry| entry.tag32(endian) == Some(object::elf::DT_NEEDED));
    needed
        .map(|entry| {
            Some(String::from_utf8_lossy(entry.string(endian, strings).ok()?).into_owned())
        })
        .collect()
}

/// Whether nvcc has put device code into an ELF file.
pub(crate) fn has_cuda_code(elf: &[u8]) -> bool {
    use object::Object;
    object::File::parse(elf).is_ok_and(|file| file.section_by_name(".nv_fatbin").is_some())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    #[test]
    fn the_library_brings_nothing_but_the_c_library_into_a_program() {
        const PARTS_OF_GLIBC: [&str; 4] = ["libc.so", "ld-linux", "libpthread.so", "libdl.so"];
        for needed in needed_libraries(LIBRARY).unwrap() {
            assert!(
                PARTS_OF_GLIBC.iter().any(|part| needed.starts_with(part)),
                "it needs {needed}"
            );
        }
    }

    #[test]
    fn a_changed_copy_is_replaced_and_an_open_folder_is_refused() {
        let cache = tempfile::tempdir().unwrap();
        let folder = cache.path().join("ndscope");
        let path = unpack_into(&folder).unwrap();
        std::fs::write(&path, b"something else").unwrap();
        assert!(std::fs::read(unpack_into(&folder).unwrap()).unwrap() == LIBRARY);

        std::fs::set_permissions(&folder, std::fs::Permissions::from_mode(0o777)).unwrap();
        assert!(unpack_into(&folder).is_err());
    }
}
