//! Turns a site's addresses into the source line that a user would look at.

mod kept;

pub use kept::{Kept, is_symbols_file};

use ndscope_model::text::file_name;
use ndscope_model::{Locate, SiteId};
use object::{Object, ReadCache};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Bindings and runtimes. The interesting line is the one that called into them.
const WRAPPER_FUNCTIONS: [&str; 15] = [
    "libcudart_static",
    "__cuda",
    "__device_stub_",
    "__wrapper__device_stub_",
    "thrust::",
    "cl::",
    "boost::compute::",
    "std::",
    "__gnu_cxx::",
    "core::",
    "alloc::",
    "cl3::",
    "opencl3::",
    "ocl::",
    "ocl_core::",
];
const WRAPPER_FOLDERS: [&str; 7] =
    ["/CL/", "/cuda_runtime.h", "/usr/include/", "/rustc/", "/cl3-", "/opencl3-", "/ocl-core-"];
const CALLERS_CONSIDERED: usize = 4;
const WRAPPER_MODULES: [&str; 6] =
    ["libOpenCL", "libcuda.so", "libcudart.so", "libcupti.so", "libc.so", "ld-linux"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Module {
    pub addresses: std::ops::Range<u64>,
    pub bias: u64,
    pub path: String,
    pub build_id: Vec<u8>,
}

impl Module {
    fn build_id_text(&self) -> String {
        self.build_id.iter().map(|byte| format!("{byte:02x}")).collect()
    }

    fn offset_text(&self, address: u64) -> String {
        format!("{}+{address:#x}", file_name(&self.path))
    }
}

/// The sites and modules of one process.
#[derive(Default)]
pub struct Sites {
    pub modules: Vec<Module>,
    /// Each site's frames, and how many modules were known when it was seen.
    stacks: FxHashMap<u64, (Vec<u64>, usize)>,
    /// Loaders, whatever their names.
    pub loaders: Vec<String>,
}

impl Sites {
    pub fn add(&mut self, id: u64, frames: Vec<u64>) {
        self.stacks.insert(id, (frames, self.modules.len()));
    }

    pub fn with<'a>(&'a self, symbolizer: &'a Symbolizer) -> impl Locate + 'a {
        Located { sites: self, symbolizer }
    }

    /// Each call's module and its address within that, innermost first, without those of loaders
    /// and runtimes. `None` if the site was not recorded.
    fn own_frames(&self, site: u64) -> Option<impl Iterator<Item = (&Module, u64)>> {
        let (frames, known_modules) = self.stacks.get(&site)?;
        // An address may have been reused, so the latest module known at the time comes first.
        let (earlier, later) = self.modules.split_at(*known_modules);
        let module_at = move |at: &u64| {
            earlier.iter().rev().chain(later).find(|module| module.addresses.contains(at))
        };
        let is_wrapper = |module: &Module| {
            WRAPPER_MODULES.iter().any(|name| file_name(&module.path).starts_with(name))
                || self.loaders.contains(&module.path)
        };
        Some(frames.iter().filter_map(move |return_address| {
            let module = module_at(return_address).filter(|module| !is_wrapper(module))?;
            Some((module, return_address.wrapping_sub(module.bias).wrapping_sub(1)))
        }))
    }
}

/// Debug information, opened on first use and shared among processes.
pub struct Symbolizer {
    kept: Arc<Kept>,
    opened: RefCell<FxHashMap<(String, Vec<u8>), Opened>>,
}

/// The error says why there are none.
type Opened = Result<Symbols, &'static str>;

struct Symbols {
    loader: addr2line::Loader,
    /// Stripped libraries still name the functions that they export. Read on first use.
    exported: OnceCell<Exported>,
    /// Stacks share most of their frames.
    looked_up: FxHashMap<u64, Vec<Place>>,
}

/// The sizes and names of exported symbols, by their addresses.
type Exported = BTreeMap<u64, (u64, String)>;

#[derive(Clone, Serialize, Deserialize)]
struct Place {
    function: Option<String>,
    line: Option<(String, u32)>,
    /// The module and offset, for where there is no line.
    binary: String,
}

impl Symbolizer {
    pub fn new(kept: Arc<Kept>) -> Self {
        Self { kept, opened: RefCell::default() }
    }

    /// The places for one address of a module, innermost inlined function first.
    fn places(&self, module: &Module, address: u64) -> Vec<Place> {
        let kept = self.kept.places(module, address).cloned();
        kept.map_or_else(|| self.read(module, address), Ok).unwrap_or_else(|why| {
            let binary = format!("{} ({why})", module.offset_text(address));
            vec![Place { function: None, line: None, binary }]
        })
    }

    /// From this machine's files.
    fn read(&self, module: &Module, address: u64) -> Result<Vec<Place>, &'static str> {
        let mut opened = self.opened.borrow_mut();
        let entry = opened.entry((module.path.clone(), module.build_id.clone()));
        let symbols = entry.or_insert_with(|| open(module)).as_mut().map_err(|why| *why)?;
        if !symbols.looked_up.contains_key(&address) {
            let places = symbols.look_up(module, address, module.offset_text(address));
            symbols.looked_up.insert(address, places);
        }
        Ok(symbols.looked_up[&address].clone())
    }
}

impl Symbols {
    fn look_up(&self, module: &Module, address: u64, binary: String) -> Vec<Place> {
        let mut places = Vec::new();
        if let Ok(mut frames) = self.loader.find_frames(address) {
            while let Ok(Some(frame)) = frames.next() {
                let function =
                    frame.function.and_then(|name| Some(name.demangle().ok()?.into_owned()));
                let line = frame.location.and_then(|at| Some((at.file?.to_owned(), at.line?)));
                places.push(Place { function, line, binary: binary.clone() });
            }
        }
        if places.is_empty() {
            places.push(Place { function: None, line: None, binary });
        }
        if let Some(outermost @ Place { function: None, .. }) = places.last_mut() {
            let symbol = self.symbol(module, address);
            outermost.function =
                symbol.map(|name| addr2line::demangle_auto(name.into(), None).into_owned());
        }
        places
    }

    /// In a stripped library, the nearest symbol before an address may be an exported one that
    /// ends long before it.
    fn symbol(&self, module: &Module, address: u64) -> Option<&str> {
        let exported = self.exported.get_or_init(|| exported(module).unwrap_or_default());
        match (self.loader.find_symbol_info(address), exported.range(..=address).next_back()) {
            (Some(nearest), before) if before.is_none_or(|it| *it.0 < nearest.address()) => {
                Some(nearest.name())
            }
            (_, before) => {
                before.filter(|(start, (size, _))| address - **start < *size).map(|it| &*it.1.1)
            }
        }
    }
}

fn with_elf<T>(
    path: &Path,
    read: impl FnOnce(&object::File<'_, &ReadCache<std::fs::File>>) -> Option<T>,
) -> Option<T> {
    // A trace may come from anywhere, and opening a pipe or a device could block.
    let file = ReadCache::new(path.is_file().then(|| std::fs::File::open(path))?.ok()?);
    read(&object::File::parse(&file).ok()?)
}

fn exported(module: &Module) -> Option<Exported> {
    use object::ObjectSymbol;
    with_elf(Path::new(&module.path), |elf| {
        let defined = elf.dynamic_symbols().filter(|it| it.is_definition());
        let named =
            defined.filter_map(|it| Some((it.address(), (it.size(), it.name().ok()?.into()))));
        Some(named.collect())
    })
}

fn open(module: &Module) -> Opened {
    let path = PathBuf::from(&module.path);
    let build_id =
        |path: &Path| with_elf(path, |elf| Some(elf.build_id().ok()?.unwrap_or_default().to_vec()));
    let by_id = (module.build_id_text())
        .split_at_checked(2)
        .map(|(folder, rest)| format!("/usr/lib/debug/.build-id/{folder}/{rest}.debug"));
    let linked = with_elf(&path, |elf| Some(crate::text(elf.gnu_debuglink().ok()??.0)));
    let beside = linked
        .iter()
        .flat_map(|name| [path.with_file_name(name), path.with_file_name(".debug").join(name)]);
    let mut candidates = by_id.map(PathBuf::from).into_iter().chain(beside).chain([path.clone()]);
    match candidates.find(|candidate| build_id(candidate).as_ref() == Some(&module.build_id)) {
        Some(matching) => addr2line::Loader::new(matching)
            .map(|loader| Symbols { loader, exported: OnceCell::new(), looked_up: <_>::default() })
            .map_err(|_| "its debug information is unreadable"),
        None if path.is_file() => Err("rebuilt since the run"),
        None => Err("not on this machine"),
    }
}

struct Located<'a> {
    sites: &'a Sites,
    symbolizer: &'a Symbolizer,
}

impl Located<'_> {
    /// The program's own, innermost first. `None` if the site was not recorded.
    fn places(&self, site: SiteId) -> Option<impl Iterator<Item = Place>> {
        let places = (self.sites.own_frames(site.0)?)
            .flat_map(|(module, address)| self.symbolizer.places(module, address))
            .filter(|place| !place.is_wrapper());
        Some(places)
    }
}

impl Locate for Located<'_> {
    fn stack(&self, site: SiteId) -> Vec<String> {
        self.places(site).into_iter().flatten().map(|place| place.show()).collect()
    }

    fn locate(&self, site: SiteId) -> String {
        let Some(mut places) = self.places(site) else {
            return "an unknown place (no stack was recorded)".into();
        };
        let Some(first) = places.next() else {
            return "an unknown place (generated code, or no unwind tables)".into();
        };
        // The first place is often a helper or a library, so its caller says more. One in another
        // file is the likelier to be the code that wanted the object.
        let nearest: Vec<Place> =
            places.filter(|place| place.line.is_some()).take(CALLERS_CONSIDERED).collect();
        match nearest.iter().find(|caller| caller.file() != first.file()).or(nearest.first()) {
            Some(caller) => format!("{} from {}", first.show(), caller.show()),
            None => first.show(),
        }
    }
}

impl Place {
    fn file(&self) -> &str {
        self.line.as_ref().map_or("", |(file, _)| file)
    }

    fn is_wrapper(&self) -> bool {
        let name = self.function.as_deref().map(qualified_name).unwrap_or_default();
        // CUDA's runtime is usually linked statically, and has no lines.
        let is_runtime = self.line.is_none() && name.starts_with("cuda");
        is_runtime
            || WRAPPER_FUNCTIONS.iter().any(|prefix| name.starts_with(prefix))
            || WRAPPER_FOLDERS.iter().any(|folder| self.file().contains(folder))
    }

    fn show(&self) -> String {
        let name = self.function.as_deref().map(qualified_name).unwrap_or_default();
        // With a line, the function's own name is enough.
        let own_name = name.rsplit("::").find(|part| !part.starts_with('{')).unwrap_or_default();
        match &self.line {
            Some((file, line)) if own_name.is_empty() => format!("{}:{line}", file_name(file)),
            Some((file, line)) => format!("{}:{line} ({own_name})", file_name(file)),
            None if name.is_empty() => self.binary.clone(),
            None => format!("{} ({name})", self.binary),
        }
    }
}

/// A demangled name without its return type, template arguments and parameters.
fn qualified_name(demangled: &str) -> String {
    let (mut name, mut depth) = (String::new(), 0_u32);
    for character in demangled.replace("(anonymous namespace)::", "").chars() {
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            '(' if depth == 0 => break,
            ' ' if depth == 0 => name.clear(),
            _ if depth == 0 => name.push(character),
            _ => {}
        }
    }
    name.trim_start_matches("::").to_owned()
}

#[cfg(test)]
mod tests {
    use super::qualified_name;

    #[test]
    fn names_lose_types_and_parameters() {
        for (demangled, name) in [
            ("main", "main"),
            ("int cl::detail::get<std::pair<int, char> >(void (*)(int))", "cl::detail::get"),
            ("(anonymous namespace)::Solver<float>::step() const", "Solver::step"),
            ("opencl3::memory::Buffer<T>::create", "opencl3::memory::Buffer::create"),
        ] {
            assert_eq!(qualified_name(demangled), name);
        }
    }
}
