//! The binary that is copied to a host, and what it needs there.

use crate::Error;
use crate::error::unreadable;
use object::elf;
use object::read::ReadCache;
use object::read::elf::{FileHeader, SectionTable};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// Names a local binary to copy in place of this one.
pub const VARIABLE: &str = "NDSCOPE_HOST_BINARY";
const HASH_DIGITS: usize = 32;

type Version = (u32, u32);

pub struct Binary {
    pub file: File,
    pub path: PathBuf,
    pub bytes: u64,
    pub hash: String,
}

/// As `uname -sm` and `getconf GNU_LIBC_VERSION` describe it.
#[derive(Default)]
pub struct Machine {
    system: String,
    architecture: String,
    glibc: Option<Version>,
}

fn version(text: &str) -> Option<Version> {
    let mut numbers = text.split('.').map(|it| it.parse().ok());
    numbers.next()?.zip(numbers.next()?)
}

impl Machine {
    pub fn parse(line: &str) -> Self {
        let word = |index| line.split(' ').nth(index).unwrap_or_default();
        Self { system: word(0).into(), architecture: word(1).into(), glibc: version(word(3)) }
    }
}

impl Binary {
    pub fn open() -> Result<Self, Error> {
        let chosen = std::env::var_os(VARIABLE).filter(|it| !it.is_empty());
        let path = PathBuf::from(chosen.unwrap_or("/proc/self/exe".into()));
        let open = || {
            let file = File::open(&path)?;
            let found = file.metadata()?;
            Ok((hash(&file, &found)?, found.len(), file))
        };
        let (hash, bytes, file) = open().map_err(unreadable(&path))?;
        Ok(Self { file, path, bytes, hash })
    }

    /// Why it cannot run there, in words that follow the host's name.
    pub fn misfit(&self, machine: &Machine) -> Option<String> {
        const INSTALL: &str = "or install ndscope there, and give its path in NDSCOPE_HOST_COMMAND";
        let Machine { system, architecture, glibc } = machine;
        if system != "Linux" {
            return Some(format!("runs {system}, and ndscope needs Linux"));
        }
        let Some((own, needed)) = needs(&self.file) else {
            let path = self.path.display();
            return Some(format!(
                "cannot run {path}: it is no program for Linux\ncheck {VARIABLE}"
            ));
        };
        if own.is_some_and(|own| !architecture.starts_with(own)) {
            return Some(format!(
                "has the architecture {architecture}, and this ndscope is for {}\n\
                 build one on such a machine with scripts/release, and name its file here in {VARIABLE}\n{INSTALL}",
                own.unwrap_or_default()
            ));
        }
        let (major, minor) = needed.filter(|&needed| *glibc < Some(needed))?;
        let has =
            glibc.map_or("no glibc".into(), |(major, minor)| format!("glibc {major}.{minor}"));
        let build = match glibc.is_some_and(|it| it >= (2, 28)) {
            true => {
                "scripts/release builds one for glibc 2.28 in dist/: use it here, or name its file in"
            }
            false => {
                "even scripts/release needs glibc 2.28: build one for that system, and name its file in"
            }
        };
        Some(format!(
            "has {has}, and this ndscope needs glibc {major}.{minor}\n{build} {VARIABLE}\n{INSTALL}"
        ))
    }
}

/// How `uname -m` begins for its architecture, and the oldest glibc that has all its symbols.
fn needs(file: &File) -> Option<(Option<&'static str>, Option<Version>)> {
    type Header = elf::FileHeader64<object::Endianness>;
    let data = &ReadCache::new(file);
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let architecture = match header.e_machine(endian) {
        elf::EM_X86_64 => Some("x86_64"),
        elf::EM_AARCH64 => Some("aarch64"),
        elf::EM_PPC64 => Some("ppc64"),
        elf::EM_RISCV => Some("riscv64"),
        _ => None,
    };
    let sections: SectionTable<'_, Header, _> = header.sections(endian, data).ok()?;
    let mut newest = None;
    if let Some((mut libraries, link)) = sections.gnu_verneed(endian, data).ok()? {
        let strings = sections.strings(endian, data, link).ok()?;
        while let Some((_, mut versions)) = libraries.next().ok()? {
            while let Some(needed) = versions.next().ok()? {
                let name = String::from_utf8_lossy(needed.name(endian, strings).ok()?);
                let is_weak = needed.vna_flags.get(endian) & elf::VER_FLG_WEAK != 0;
                newest =
                    newest.max(name.strip_prefix("GLIBC_").filter(|_| !is_weak).and_then(version));
            }
        }
    }
    Some((architecture, newest))
}

/// Remembered for the file that was hashed last.
fn hash(file: &File, found: &fs::Metadata) -> std::io::Result<String> {
    let identity =
        [found.dev(), found.ino(), found.len(), found.ctime() as u64, found.ctime_nsec() as u64];
    let identity = format!("{identity:?} ");
    let note = cache().map(|it| it.join("binary-hash"));
    let known = note.as_ref().and_then(|it| fs::read_to_string(it).ok()).unwrap_or_default();
    let is_hash =
        |it: &&str| it.len() == HASH_DIGITS && it.bytes().all(|it| it.is_ascii_hexdigit());
    if let Some(hash) = known.strip_prefix(&identity).filter(is_hash) {
        return Ok(hash.to_owned());
    }
    let hash =
        blake3::Hasher::new().update_reader(file)?.finalize().to_hex()[..HASH_DIGITS].to_owned();
    _ = note.map(|note| remember(&note, &(identity + &hash)));
    Ok(hash)
}

fn cache() -> Option<PathBuf> {
    let variable = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    Some(
        variable("XDG_CACHE_HOME")
            .or_else(|| Some(variable("HOME")?.join(".cache")))?
            .join("ndscope"),
    )
}

fn remember(note: &Path, text: &str) -> std::io::Result<()> {
    let folder = note.parent().unwrap_or(note);
    fs::DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    draft.persist(note).map(drop).map_err(|error| error.error)
}
