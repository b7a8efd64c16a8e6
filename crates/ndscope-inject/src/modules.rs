//! The process's module map, which turns a site's addresses into source lines later.

use crate::linux::{self, LoadedObject};
use ndscope_format::records::Module;
use ndscope_format::writer::Writer;
use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

const PT_LOAD: u32 = 1;
const PT_NOTE: u32 = 4;

#[derive(Clone, PartialEq)]
pub struct Loaded {
    pub addresses: Range<usize>,
    /// As the dynamic linker knows it; empty for the program itself.
    pub name: Vec<u8>,
    pub bias: usize,
    build_id: Vec<u8>,
}

impl Loaded {
    fn of(object: &LoadedObject) -> Self {
        Self {
            addresses: addresses(object),
            name: object.name().to_vec(),
            bias: object.bias,
            build_id: build_id(object).unwrap_or_default().to_vec(),
        }
    }

    pub fn all() -> Vec<Self> {
        changed_since(0).unwrap_or_default().1
    }

    pub fn at(address: usize) -> Option<Self> {
        with_object_at(address, Self::of)
    }

    pub fn this_library() -> Option<Self> {
        Self::at(Self::this_library as *const () as usize)
    }

    pub fn path(&self) -> Vec<u8> {
        let name = if self.name.is_empty() { b"/proc/self/exe" } else { &self.name[..] };
        std::fs::canonicalize(OsStr::from_bytes(name))
            .map_or_else(|_| self.name.clone(), |path| path.into_os_string().into_vec())
    }

    /// The first C string among the module's constants that ends with `suffix`.
    pub fn constant_ending_with(&self, suffix: &[u8]) -> Option<Vec<u8>> {
        const WRITABLE: u32 = 2;
        with_object_at(self.addresses.start, |object| {
            let constant = object.segments(PT_LOAD).filter(|part| part.0.flags & WRITABLE == 0);
            let mut strings =
                constant.flat_map(|part| object.bytes(part.1).split(|&byte| byte == 0));
            strings.find(|string| string.ends_with(suffix)).map(<[u8]>::to_vec)
        })?
    }
}

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

fn with_object_at<T>(address: usize, mut read: impl FnMut(&LoadedObject) -> T) -> Option<T> {
    let mut found = None;
    linux::visit_loaded_objects(&mut |object| {
        found = addresses(object).contains(&address).then(|| read(object));
        found.is_none()
    });
    found
}

fn addresses(object: &LoadedObject) -> Range<usize> {
    let ranges = object.segments(PT_LOAD).map(|(_, range)| range);
    ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}

fn build_id(object: &LoadedObject) -> Option<&[u8]> {
    const NT_GNU_BUILD_ID: usize = 3;
    const NOTE_HEADER: usize = 12;
    object.segments(PT_NOTE).find_map(|(segment, range)| {
        let (mut notes, alignment) = (object.bytes(range), segment.alignment.max(4));
        loop {
            let field =
                |at: usize| Some(u32::from_le_bytes(*notes.get(at..)?.first_chunk()?) as usize);
            let (name_size, size, kind) = (field(0)?, field(4)?, field(8)?);
            let start = (NOTE_HEADER + name_size).next_multiple_of(alignment);
            if kind == NT_GNU_BUILD_ID && notes[NOTE_HEADER..].starts_with(b"GNU\0") {
                return notes.get(start..start + size);
            }
            notes = notes.get((start + size).next_multiple_of(alignment)..)?;
        }
    })
}

/// The modules that are in the trace already.
#[derive(Default)]
pub struct ModuleMap {
    loads: u64,
    written: Vec<Loaded>,
}

impl ModuleMap {
    /// The modules that were loaded at the last update.
    pub fn loads(&self) -> u64 {
        self.loads
    }

    pub fn update(&mut self, writer: &mut Writer, (loads, modules): (u64, Vec<Loaded>)) {
        self.loads = loads;
        for module in modules.iter().filter(|module| !self.written.contains(module)) {
            writer.append(&Module {
                start: module.addresses.start as u64,
                end: module.addresses.end as u64,
                bias: module.bias as u64,
                path: &module.path(),
                build_id: &module.build_id,
            });
        }
        self.written = modules;
    }
}

/// The count of loads and every module, unless the count is still `known_loads`.
pub fn changed_since(known_loads: u64) -> Option<(u64, Vec<Loaded>)> {
    let (mut loads, mut modules) = (known_loads, Vec::new());
    linux::visit_loaded_objects(&mut |object| {
        loads = object.loads;
        modules.extend((loads != known_loads).then(|| Loaded::of(object)));
        loads != known_loads
    });
    (loads != known_loads).then_some((loads, modules))
}
