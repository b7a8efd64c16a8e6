//! Where CUPTI may be. It is no part of the driver, but of toolkits and pip packages.

use ndscope_format::cuda::CUPTI_VARIABLE;
use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const MAJOR_VERSIONS: [u32; 2] = [13, 12];
const TRITONS: &str = "triton/backends/nvidia/lib/cupti";
const IN_SITE_PACKAGES: [&str; 3] = ["nvidia/cu13/lib", "nvidia/cuda_cupti/lib", TRITONS];
const IN_TOOLKITS: [&str; 3] = ["lib64", "extras/CUPTI/lib64", "lib"];
const SYSTEM_FOLDERS: [&str; 3] =
    ["/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64"];

pub struct Search<'a> {
    loaded: &'a [PathBuf],
    driver_major: u32,
    chosen: Option<OsString>,
}

impl<'a> Search<'a> {
    /// `loaded` are the modules of the program.
    pub fn new(loaded: &'a [PathBuf], driver_version: u32) -> Self {
        let chosen = env::var_os(CUPTI_VARIABLE).filter(|path| !path.is_empty());
        Self { loaded, driver_major: driver_version / 1000, chosen }
    }

    pub fn chosen_by_user(&self) -> &[u8] {
        self.chosen.as_deref().unwrap_or_default().as_bytes()
    }

    /// The files to try, best first. The program's own comes before the machine's, because a module
    /// that the program loads later gets whichever copy is there already.
    pub fn candidates(&self) -> Vec<PathBuf> {
        let mut found = match self.chosen.as_deref().map(Path::new) {
            Some(file) if file.is_file() => vec![file.to_owned()],
            Some(folder) => self.libraries_in(toolkit_folders(folder).chain([folder.into()])),
            None => {
                let in_use = self.modules().filter(|path| is_named(path, "libcupti.so"));
                let (near, elsewhere) = (self.folders_of_program(), folders_of_machine());
                let others = [self.libraries_in(near), self.libraries_in(elsewhere)];
                // Triton's profiler opens its own copy later, which works only if that is ours.
                let profilers = self.modules().filter(|path| is_named(path, "libproton"));
                let wanted = profilers
                    .filter_map(site_of)
                    .map(|site| site.join(TRITONS).join("libcupti.so"));
                wanted
                    .filter(|it| it.is_file())
                    .chain(in_use.map(PathBuf::from))
                    .chain(others.concat())
                    .collect()
            }
        };
        let mut seen = Vec::new();
        found.retain(|path| {
            let file = path.canonicalize().unwrap_or_else(|_| path.clone());
            (!seen.contains(&file)).then(|| seen.push(file)).is_some()
        });
        // One that is too new for the driver comes last, and is tried only for its error.
        found.sort_by_key(|path| major_of(path).is_some_and(|major| major > self.driver_major));
        found
    }

    fn modules(&self) -> impl Iterator<Item = &'a Path> + use<'a> {
        self.loaded.iter().map(PathBuf::as_path)
    }

    fn folders_of_program(&self) -> impl Iterator<Item = PathBuf> + use<'a> {
        let runtimes = self.modules().filter(|path| is_named(path, "libcudart"));
        let beside = runtimes
            .filter_map(Path::parent)
            .flat_map(|folder| [folder.to_owned(), folder.join("../extras/CUPTI/lib64")]);
        let mut sites: Vec<_> = self.modules().filter_map(site_of).collect();
        sites.sort_unstable();
        sites.dedup();
        beside.chain(sites.into_iter().flat_map(|site| IN_SITE_PACKAGES.map(|it| site.join(it))))
    }

    fn libraries_in(&self, folders: impl Iterator<Item = PathBuf>) -> Vec<PathBuf> {
        let runtime = self.modules().find(|path| is_named(path, "libcudart")).and_then(major_of);
        let names = MAJOR_VERSIONS.map(|major| format!("libcupti.so.{major}"));
        let files = folders.flat_map(|folder| names.each_ref().map(|name| folder.join(name)));
        let mut found: Vec<_> = files.filter(|file| file.is_file()).collect();
        // An older CUPTI does not know a newer runtime's functions.
        found.sort_by_key(|file| major_of(file) != runtime.or(Some(self.driver_major)));
        found
    }
}

fn is_named(path: &Path, start: &str) -> bool {
    path.file_name().is_some_and(|name| name.as_bytes().starts_with(start.as_bytes()))
}

/// The folder of Python's packages that holds a module.
fn site_of(module: &Path) -> Option<&Path> {
    module.ancestors().find(|it| it.ends_with("site-packages") || it.ends_with("dist-packages"))
}

/// 13 for "libcupti.so.13".
pub(crate) fn major_of(path: &Path) -> Option<u32> {
    let version = path.file_name()?.to_str()?.split_once(".so.")?.1;
    version.split('.').next()?.parse().ok().filter(|&major| major < 100)
}

fn toolkit_folders(root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    IN_TOOLKITS.map(|folder| root.join(folder)).into_iter()
}

/// The entries of `folder` whose names start so, in reverse order: newer versions first.
fn entries(folder: PathBuf, start: &str) -> Vec<PathBuf> {
    let all = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = all.filter(|path| is_named(path, start)).collect();
    found.sort_unstable_by(|a, b| b.cmp(a));
    found
}

fn folders_of_machine() -> impl Iterator<Item = PathBuf> {
    let paths = |variable| env::split_paths(&env::var_os(variable).unwrap_or_default()).collect();
    let variables = |names: &[&'static str]| -> Vec<PathBuf> {
        let all = names.iter().flat_map(|name| -> Vec<PathBuf> { paths(*name) });
        all.filter(|path| path.is_absolute()).collect()
    };
    let prefixes_with = |program: &'static str| {
        let holders =
            variables(&["PATH"]).into_iter().filter(move |bin| bin.join(program).exists());
        holders.filter_map(|bin| bin.parent().map(Path::to_owned))
    };
    let toolkits = (variables(&["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]).into_iter())
        .chain(prefixes_with("nvcc"))
        .chain(["/usr/local/cuda".into(), "/opt/cuda".into()])
        .chain(entries("/usr/local".into(), "cuda-"));
    let pythons = (variables(&["VIRTUAL_ENV"]).into_iter())
        .chain(prefixes_with("python3"))
        .chain(variables(&["HOME"]).into_iter().map(|home| home.join(".local")))
        .chain(["/usr/local".into()]);
    let sites = pythons
        .flat_map(|prefix| entries(prefix.join("lib"), "python3"))
        .flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.join(name)));
    (variables(&["LD_LIBRARY_PATH"]).into_iter())
        .chain(toolkits.flat_map(|root| toolkit_folders(&root)))
        .chain(SYSTEM_FOLDERS.map(PathBuf::from))
        .chain(sites.flat_map(|site| IN_SITE_PACKAGES.map(|it| site.join(it))))
}
