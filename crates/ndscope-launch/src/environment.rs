//! The variables that lead OpenCL's loaders, CUDA's driver and NVTX to ndscope's library. The
//! user's values stay in effect.

use crate::library::NAME_PREFIX;
use crate::linux;
use ndscope_format::cuda::{CHAINED_VARIABLE, INJECTION_VARIABLE, NVTX_VARIABLE};
use ndscope_format::layout::checksum;
use ndscope_format::opencl::vendors::{self, FILENAMES_VARIABLE, FOLDER_VARIABLE, LAYERS_VARIABLE};
use ndscope_format::session;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Attach {
    /// As a layer or an extra driver, and through the vendors' folder if the system's loader
    /// knows neither.
    #[default]
    Auto,
    VendorFolder,
}

pub struct Loader {
    pub path: PathBuf,
    pub reads_layers: bool,
    pub reads_filenames: bool,
}

impl Loader {
    pub(crate) fn at(path: PathBuf) -> Option<Self> {
        let bytes = std::fs::read(&path).ok()?;
        // A loader has no way to say what it supports, but it must hold the names that it reads.
        let holds = |name: &str| {
            bytes.split(|&byte| byte == 0).any(|string| string.ends_with(name.as_bytes()))
        };
        Some(Self {
            reads_layers: holds(LAYERS_VARIABLE),
            reads_filenames: holds(FILENAMES_VARIABLE),
            path,
        })
    }

    /// Whether only a vendors' folder leads into it.
    pub(crate) fn is_old(&self) -> bool {
        !self.reads_layers && !self.reads_filenames
    }
}

/// The `libOpenCL.so.1` that a program gets unless it brings its own.
pub fn system_loader() -> Option<Loader> {
    Loader::at(linux::library_path(c"libOpenCL.so.1")?)
}

/// Whether this process runs under `ndscope run`.
pub fn is_being_recorded() -> bool {
    std::env::var_os(session::VARIABLE).is_some()
}

/// Where loaders look for drivers.
pub fn vendors_place() -> PathBuf {
    vendors::folder(None)
}

/// The drivers' libraries, by path or by name.
pub fn listed_drivers() -> Vec<OsString> {
    let all = vendors::in_variable().into_iter().chain(vendors::in_folder(&vendors_place()));
    all.filter(|name| !is_ours(name.as_bytes())).collect()
}

/// True also for another version's library, which an outer `ndscope run` may have listed.
fn is_ours(path: &[u8]) -> bool {
    path.rsplit(|&byte| byte == b'/')
        .next()
        .is_some_and(|name| name.starts_with(NAME_PREFIX.as_bytes()))
}

/// Ours comes first: as a driver it must patch the others before the loader hands them out, and
/// as a layer it is then the nearest to the drivers, where other layers do not see its calls.
fn ours_then_the_users(library: &Path, variable: &str) -> OsString {
    let theirs = std::env::var_os(variable).unwrap_or_default();
    let theirs = theirs
        .as_bytes()
        .split(|&byte| byte == b':')
        .filter(|entry| !entry.is_empty() && !is_ours(entry));
    let entries: Vec<&[u8]> = [library.as_os_str().as_bytes()].into_iter().chain(theirs).collect();
    OsString::from_vec(entries.join(&b':'))
}

/// `program` is the executable, if it was found.
pub(crate) fn variables(
    library: &Path,
    session_file: &Path,
    attach: Attach,
    program: Option<&Path>,
) -> io::Result<Vec<(&'static str, OsString)>> {
    let mut variables = vec![
        (session::VARIABLE, session_file.into()),
        (FILENAMES_VARIABLE, ours_then_the_users(library, FILENAMES_VARIABLE)),
        (LAYERS_VARIABLE, ours_then_the_users(library, LAYERS_VARIABLE)),
        (INJECTION_VARIABLE, library.into()),
    ];
    let users =
        |name| std::env::var_os(name).filter(|it| !it.is_empty() && !is_ours(it.as_bytes()));
    variables.extend(users(INJECTION_VARIABLE).map(|theirs| (CHAINED_VARIABLE, theirs)));
    // NVTX takes one library, and has no way to pass its calls on to another.
    variables.extend(users(NVTX_VARIABLE).is_none().then(|| (NVTX_VARIABLE, library.into())));
    if attach == Attach::VendorFolder || needs_vendor_folder(program) {
        variables.push((FOLDER_VARIABLE, vendor_folder(library)?));
    }
    Ok(variables)
}

/// Keeps every tool out of a child of ndscope's own, such as an outer `ndscope run`.
pub(crate) fn keep_out_of(command: &mut std::process::Command) {
    for variable in
        [session::VARIABLE, LAYERS_VARIABLE, FILENAMES_VARIABLE, INJECTION_VARIABLE, NVTX_VARIABLE]
    {
        command.env_remove(variable);
    }
}

/// The variable overrides every loader's own folder, so it would hide a conda environment's drivers.
fn needs_vendor_folder(program: Option<&Path>) -> bool {
    let beside_program = program
        .and_then(|program| Some(program.canonicalize().ok()?.parent()?.parent()?.to_owned()));
    let prefixes =
        std::env::var_os("CONDA_PREFIX").map(PathBuf::from).into_iter().chain(beside_program);
    let has_own_drivers =
        |prefix: PathBuf| prefix != Path::new("/") && prefix.join("etc/OpenCL/vendors").is_dir();
    !{ prefixes }.any(has_own_drivers) && system_loader().is_some_and(|loader| loader.is_old())
}

/// A folder that lists our library and then the real drivers. It stays in the cache, since
/// children may start after ndscope is gone.
fn vendor_folder(library: &Path) -> io::Result<OsString> {
    let drivers =
        vendors::in_folder(&vendors_place()).into_iter().filter(|name| !is_ours(name.as_bytes()));
    let entries: Vec<OsString> = [library.into()].into_iter().chain(drivers).collect();
    let hash = checksum(entries.join(OsStr::new("\n")).as_bytes());
    let folder = library.with_file_name(format!("vendors-{hash:016x}"));
    if vendors::in_folder(&folder) != entries {
        let draft = tempfile::tempdir_in(library.parent().unwrap_or(library))?;
        for index in 0..entries.len() {
            std::fs::write(draft.path().join(format!("{index}.icd")), "")?;
        }
        // Loaders take the files in the file system's order, which decides the platforms' order.
        let files: Vec<_> = std::fs::read_dir(draft.path())?.collect::<io::Result<_>>()?;
        for (file, entry) in files.iter().zip(&entries) {
            std::fs::write(file.path(), [entry.as_bytes(), b"\n"].concat())?;
        }
        // This fails if another run has just made the same folder, which serves as well.
        if std::fs::rename(draft.path(), &folder).is_err()
            && vendors::in_folder(&folder).len() != entries.len()
        {
            std::fs::remove_dir_all(&folder)?;
            std::fs::rename(draft.path(), &folder)?;
        }
    }
    // CUDA 12's loader needs the final slash.
    Ok(folder.join("").into_os_string())
}
