//! Looks, from outside, for processes that use OpenCL or CUDA without ndscope in them. That is how
//! an empty trace gets its cause with nothing preloaded and no process traced.

use crate::environment::{Loader, listed_drivers, vendors_place};
use crate::library::{NAME_PREFIX, has_cuda_code, needed_libraries};
use crate::linux::{self, procfs};
use crate::tracked::{Key, Tracked};
use ndscope_format::cuda::INJECTION_VARIABLE;
use ndscope_format::opencl::vendors::{FILENAMES_VARIABLE, FOLDER_VARIABLE, LAYERS_VARIABLE};
use ndscope_format::session;
use ndscope_model::text::file_name;
use ndscope_model::{Obstacle, Sighting};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const LOADER: &str = "libOpenCL";
const CUDA_DRIVER: &str = "libcuda.so";
const CUDA_RUNTIME: &str = "libcudart";
/// A process maps it once it has a CUDA context. Many load the driver and never use it.
const CUDA_DEVICE: &str = "/dev/nvidia-uvm";
/// For drivers that no vendors' folder lists.
const KNOWN_DRIVERS: [&str; 9] = [
    "libpocl",
    "libnvidia-opencl",
    "libamdocl64",
    "libigdrcl",
    "libintelocl",
    "libRusticlOpenCL",
    "libMesaOpenCL",
    "liboclgrind-rt",
    "libmali",
];
const MAX_SIGHTINGS: usize = 1000;
/// Larger executables are not read to see what they link.
const MAX_EXECUTABLE_BYTES: u64 = 64 << 20;

pub struct Sightings {
    session_file: PathBuf,
    driver_names: Vec<String>,
    /// At the last look: each living process's size, which loading a library changes, and whether
    /// it only annotates.
    states: HashMap<Key, (u64, bool)>,
    /// With the `OCL_ICD_VENDORS` that the process had.
    found: BTreeMap<Key, (Sighting, Option<OsString>)>,
}

/// "libpocl" for "/usr/lib/libpocl.so.2".
fn stem(path: &str) -> &str {
    file_name(path).split(".so").next().unwrap_or_default()
}

impl Sightings {
    pub fn new(session_file: &Path) -> Self {
        let listed =
            listed_drivers().into_iter().map(|driver| stem(&driver.to_string_lossy()).to_owned());
        let driver_names = listed.chain(KNOWN_DRIVERS.map(String::from)).collect();
        Self {
            session_file: session_file.to_owned(),
            driver_names,
            states: HashMap::new(),
            found: BTreeMap::new(),
        }
    }

    /// Looks at the processes that are not recorded. True if one of them is new.
    pub fn look(&mut self, processes: &[u32], tracked: &Tracked) -> bool {
        let last_states = std::mem::take(&mut self.states);
        let mut any_new = false;
        for (pid, stat) in processes.iter().filter_map(|&pid| Some((pid, procfs::stat(pid)?))) {
            let key = (pid, stat.birth);
            // The library is mapped a moment before it says that only NVTX has loaded it.
            let annotates = tracked.annotating.contains(&key);
            let state = (stat.virtual_bytes, annotates);
            self.states.insert(key, state);
            any_new |= !last_states.contains_key(&key);
            if tracked.known.contains(&key) {
                self.found.remove(&key);
            } else if last_states.get(&key) != Some(&state)
                && self.found.len() < MAX_SIGHTINGS
                && let Some(found) = self.inspect(pid, &stat, annotates)
                // A program may close its driver before it ends.
                && self.found.get(&key).is_none_or(|earlier| earlier.0.driver.is_none() || found.0.driver.is_some())
            {
                self.found.insert(key, found);
            }
        }
        any_new
    }

    fn inspect(
        &self,
        pid: u32,
        stat: &procfs::Stat,
        annotates: bool,
    ) -> Option<(Sighting, Option<OsString>)> {
        let files = procfs::mapped_files(pid);
        let named = |start: &str| files.iter().find(|file| file_name(file).starts_with(start));
        let mut loader = named(LOADER);
        let mut driver =
            files.iter().find(|file| self.driver_names.iter().any(|name| name == stem(file)));
        let cuda_in_use = named(CUDA_DRIVER).filter(|_| files.iter().any(|it| it == CUDA_DEVICE));
        let is_cuda = driver.is_none() && (loader.is_none() || cuda_in_use.is_some());
        if is_cuda {
            (loader, driver) = (named(CUDA_DRIVER).or(named(CUDA_RUNTIME)), cuda_in_use);
        }
        let was_reached = named(NAME_PREFIX).is_some();
        // A fork has its parent's libraries, whether or not it ever calls them.
        if loader.or(driver).is_none() || stat.is_bare_fork && (was_reached || driver.is_none()) {
            return None;
        }
        // NVTX loads the library too, which says nothing about the way to the device.
        let was_reached = was_reached && !annotates;
        let mut environment = procfs::environment(pid)?;
        let names_library = |variable| {
            environment
                .get(variable)
                .is_some_and(|list| list.to_string_lossy().contains(NAME_PREFIX))
        };
        let is_preloaded = |driver: &String| {
            let preloaded = environment.get("LD_PRELOAD").map(|list| list.to_string_lossy());
            preloaded.is_some_and(|list| list.split([':', ' ']).any(|it| stem(it) == stem(driver)))
        };
        let mut obstacle = driver.filter(|it| is_preloaded(it)).map(|_| Obstacle::PreloadedDriver);
        let missing_variable = match environment.get(session::VARIABLE) {
            None => Some(session::VARIABLE),
            Some(session_file) if *session_file != self.session_file => {
                obstacle = Some(Obstacle::InnerRun);
                None
            }
            Some(_) if was_reached => None,
            Some(_) if is_cuda => Some(INJECTION_VARIABLE).filter(|it| !names_library(*it)),
            Some(_) => [LAYERS_VARIABLE, FILENAMES_VARIABLE]
                .into_iter()
                .find(|variable| !names_library(*variable)),
        };
        let sighting = Sighting {
            pid,
            // Read last: if it is still there, the rest was not cut short by the process's end.
            program: procfs::program(pid)?,
            loader: loader.cloned(),
            driver: driver.cloned(),
            missing_variable: missing_variable.map(String::from),
            was_reached,
            obstacle,
            is_cuda,
        };
        Some((sighting, environment.remove(FOLDER_VARIABLE)))
    }

    /// For a program that ended before it could be looked at: what it links, it has loaded.
    pub fn add_if_linked(&mut self, pid: u32, program: &Path) -> Option<()> {
        let is_worth_reading =
            self.found.is_empty() && program.metadata().ok()?.len() <= MAX_EXECUTABLE_BYTES;
        let elf = is_worth_reading.then(|| std::fs::read(program))?.ok()?;
        let needed = needed_libraries(&elf)?;
        let linked = |start: &str| needed.iter().find(|it| it.starts_with(start)).cloned();
        let built_in = || has_cuda_code(&elf).then(|| CUDA_RUNTIME.into());
        let is_cuda = linked(LOADER).is_none();
        let loader =
            linked(LOADER).or(linked(CUDA_DRIVER)).or(linked(CUDA_RUNTIME)).or_else(built_in)?;
        let sighting = Sighting {
            pid,
            program: program.to_string_lossy().into(),
            loader: Some(loader),
            is_cuda,
            ..Sighting::default()
        };
        self.found.insert((pid, 0), (sighting, None));
        Some(())
    }

    /// Where the program looked for drivers in vain, if it did or would have. `finds_no_platform`
    /// asks a real loader, with the given `OCL_ICD_VENDORS`.
    pub fn no_platform_in(
        &self,
        finds_no_platform: &dyn Fn(Option<&OsStr>) -> bool,
    ) -> Option<String> {
        let shown = |vendors: Option<&OsStr>| {
            vendors.map_or_else(vendors_place, PathBuf::from).display().to_string()
        };
        if self.found.is_empty() {
            // No driver is loaded just to explain a program that never used one.
            return (listed_drivers().is_empty() && !linux::has_cuda_driver()).then(|| shown(None));
        }
        let with_loader = |(sighting, _): &&(Sighting, _)| {
            !sighting.is_cuda && sighting.loader.is_some() && sighting.missing_variable.is_none()
        };
        let vendors = self.found.values().find(with_loader)?.1.as_deref();
        finds_no_platform(vendors).then(|| shown(vendors))
    }

    pub fn into_unrecorded(self, recorded: &HashSet<Key>) -> Vec<Sighting> {
        self.found
            .into_iter()
            .filter(|(key, _)| !recorded.contains(key))
            .map(|(_, (sighting, _))| {
                let loader = || Loader::at(sighting.loader.as_ref()?.into()).filter(Loader::is_old);
                let has_driver = || {
                    sighting
                        .loader
                        .as_ref()
                        .is_some_and(|it| it.contains(CUDA_DRIVER) && it.contains('/'))
                        || linux::has_cuda_driver()
                };
                let obstacle = sighting.obstacle.or_else(|| match sighting.is_cuda {
                    true => (!has_driver()).then_some(Obstacle::NoDriver),
                    false => loader().map(|_| Obstacle::OldLoader),
                });
                Sighting { obstacle, ..sighting }
            })
            .collect()
    }
}
