//! Finds the installed drivers as OpenCL's loaders do, without loading any.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";
pub const FILENAMES_VARIABLE: &str = "OCL_ICD_FILENAMES";
pub const FOLDER_VARIABLE: &str = "OCL_ICD_VENDORS";
pub const SYSTEM_FOLDER: &str = "/etc/OpenCL/vendors";

/// Where a loader looks, given the folder that it was built with. ocl-icd also takes one `.icd`
/// file or one library in place of a folder.
pub fn folder(built_in: Option<&OsStr>) -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let usual = variable("OPENCL_VENDOR_PATH").or(built_in.map(OsStr::to_owned));
    let usual = PathBuf::from(usual.unwrap_or(SYSTEM_FOLDER.into()));
    match variable(FOLDER_VARIABLE).map(PathBuf::from) {
        Some(name) if is_icd(&name) && usual.join(&name).is_file() => usual.join(name),
        chosen => chosen.unwrap_or(usual),
    }
}

/// The libraries that [`folder`] leads to, in the order in which loaders meet them.
pub fn in_folder(folder: &Path) -> Vec<OsString> {
    let library = |icd: &Path| {
        let text = std::fs::read(icd).ok()?;
        let name = text.split(|&byte| byte == b'\n').next().filter(|name| !name.is_empty())?;
        Some(OsStr::from_bytes(name).to_owned())
    };
    match std::fs::read_dir(folder) {
        Ok(entries) => {
            let paths = entries.flatten().map(|entry| entry.path());
            paths.filter(|path| is_icd(path)).filter_map(|path| library(&path)).collect()
        }
        Err(_) if is_icd(folder) => library(folder).into_iter().collect(),
        Err(_) if folder.to_string_lossy().contains(".so") => vec![folder.into()],
        Err(_) => Vec::new(),
    }
}

/// The libraries in `OCL_ICD_FILENAMES`, which only some loaders read.
pub fn in_variable() -> Vec<OsString> {
    let list = std::env::var_os(FILENAMES_VARIABLE).unwrap_or_default();
    let names = list.as_bytes().split(|&byte| byte == b':').filter(|name| !name.is_empty());
    names.map(|name| OsStr::from_bytes(name).to_owned()).collect()
}

fn is_icd(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "icd")
}
