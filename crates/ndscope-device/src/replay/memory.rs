//! A capsule's memory on the device, and how it gets its inputs back after a launch.

use super::Failure;
use super::storage::{Bench, Mem, Storage, extents};
use crate::Error;
use ndscope_capsule::{Block, Capsule, Element, Plan, Source, View};
use ndscope_format::opencl::constants as names;
use ndscope_format::xxh64::Xxh64;
use ndscope_model::capsule::{self, Access, ImageKind};
use ndscope_model::text;
use std::collections::{BTreeSet, HashMap};
use std::ffi::c_void;
use std::ops::Range;

/// Pristine copies leave the rest of the device's memory to the driver and to other programs.
const USABLE_SHARE: f64 = 0.75;

pub(super) struct Memory {
    /// That of the last launch.
    pub plan: Plan,
    /// One for each of the plan's blocks.
    pub residents: Vec<Resident>,
    pub notes: Vec<String>,
    /// What pristine copies leave free for a probe's extras.
    reserved_bytes: u64,
}

pub(super) struct Resident {
    /// Sub-buffers, by their range.
    parts: HashMap<Range<u64>, Mem>,
    /// For an image that lies in a buffer.
    image: Option<Mem>,
    pub storage: Storage,
    pub pristine: Pristine,
    /// XXH64 of the input.
    pub hash: u64,
    /// It may differ from the input.
    pub is_dirty: bool,
}

/// A copy of the input on the device.
pub(super) enum Pristine {
    Unneeded,
    Held(Storage),
    /// So the input comes from the capsule each time.
    NoRoom,
}

pub(super) enum Handle {
    Mem(opencl3::types::cl_mem),
    Svm(*const c_void),
}

impl Memory {
    pub fn load(bench: &Bench, capsule: &Capsule, plan: &Plan) -> Result<Self, Failure> {
        let mut memory = Self {
            plan: plan.clone(),
            residents: Vec::new(),
            notes: Vec::new(),
            reserved_bytes: 0,
        };
        let (needed, device) = (memory.held_bytes(), &bench.target.device);
        if needed > device.global_memory_bytes {
            let [needed, has] = [needed, device.global_memory_bytes].map(text::bytes);
            let problem =
                format!("the capsule needs {needed} of memory, and {} has {has}", device.name);
            return Err(Failure::Unusable(problem));
        }
        for (at, block) in plan.blocks.iter().enumerate() {
            let is_svm = memory.is_svm(bench, at)?;
            let mut resident = Resident::new(bench, block, is_svm, plan.views_of(at))
                .map_err(|error| cannot_make(bench, block, &error))?;
            resident.hash = fill(bench, capsule, block, &resident.storage)?;
            memory.residents.push(resident);
        }
        Ok(memory)
    }

    /// The memory in `place`, which is made anew unless it has the plan's blocks.
    pub fn for_plan<'a>(
        place: &'a mut Option<Self>,
        bench: &Bench,
        capsule: &Capsule,
        plan: &Plan,
    ) -> Result<&'a mut Self, Failure> {
        // The old memory goes first, so that there is room for the new.
        let mut memory = match place.take().filter(|it| it.plan.blocks == plan.blocks) {
            Some(memory) => memory,
            None => Self::load(bench, capsule, plan)?,
        };
        memory.plan = plan.clone();
        Ok(place.insert(memory))
    }

    /// Gives up the pristine copies if `bytes` would not fit beside them.
    pub fn leave_room(&mut self, bench: &Bench, bytes: u64) {
        self.reserved_bytes = bytes;
        if self.held_bytes() > self.usable_bytes(bench) {
            self.residents.iter_mut().for_each(|it| it.pristine = Pristine::Unneeded);
        }
    }

    fn usable_bytes(&self, bench: &Bench) -> u64 {
        let usable = bench.target.device.global_memory_bytes as f64 * USABLE_SHARE;
        (usable as u64).saturating_sub(self.reserved_bytes)
    }

    fn held_bytes(&self) -> u64 {
        let has_copy = |at| {
            matches!(self.residents.get(at), Some(Resident { pristine: Pristine::Held(_), .. }))
        };
        let blocks = self.plan.blocks.iter().enumerate();
        blocks.map(|(at, block)| block.bytes << u8::from(has_copy(at))).sum()
    }

    /// SVM and buffers stand in for each other where the device can do only one of them.
    fn is_svm(&mut self, bench: &Bench, at: usize) -> Result<bool, Failure> {
        let Block { name, memory, pixel, .. } = &self.plan.blocks[at];
        let (device, alignment) = (&bench.target.device, bench.alignment);
        let is_odd = |it: &&View| it.range.is_empty() || !it.range.start.is_multiple_of(alignment);
        let odd = self.plan.views_of(at).find(is_odd).map(|View { name: argument, range, .. }| {
            format!(
                "`{argument}` points {} bytes into `{name}`, and a sub-buffer on {} must begin at \
                 a multiple of {alignment} within its buffer",
                range.start, device.name
            )
        });
        let has_svm = device.svm && pixel.is_none();
        match (memory.storage == capsule::Storage::Svm, odd) {
            (true, _) if has_svm => return Ok(true),
            (true, None) => {
                self.notes.push(format!("the device has no SVM, so `{name}` is a buffer"))
            }
            (false, None) => {}
            (false, Some(why)) if has_svm => {
                self.notes.push(format!("{why}, so `{name}` is in SVM"));
                return Ok(true);
            }
            (_, Some(why)) => {
                let problem = format!("{why}\nit has no SVM either; choose another with --device");
                return Err(Failure::Unusable(problem));
            }
        }
        Ok(false)
    }

    /// The blocks that may differ from their input.
    pub fn changed(&self) -> impl Iterator<Item = usize> {
        (0..self.residents.len()).filter(|&at| self.residents[at].is_dirty)
    }

    /// Gives those their input back, without waiting where there is a pristine copy.
    pub fn restore(&mut self, bench: &Bench, capsule: &Capsule) -> Result<(), Failure> {
        let usable = self.usable_bytes(bench);
        for at in Vec::from_iter(self.changed()) {
            let (held, block) = (self.held_bytes(), &self.plan.blocks[at]);
            let resident = &mut self.residents[at];
            if let Pristine::Unneeded = resident.pristine {
                let is_svm = matches!(resident.storage, Storage::Svm(_));
                let has_room = held + block.bytes <= usable;
                let copy =
                    has_room.then(|| allocate(bench, block, is_svm, names::CL_MEM_READ_ONLY));
                // Most drivers take the memory, or fail to, only when it is written.
                let copy =
                    copy.and_then(Result::ok).filter(|it| fill(bench, capsule, block, it).is_ok());
                resident.pristine = copy.map_or(Pristine::NoRoom, Pristine::Held);
            }
            match &resident.pristine {
                Pristine::Held(copy) => resident.storage.copy_from(bench, copy, block.bytes)?,
                _ => _ = fill(bench, capsule, block, &resident.storage)?,
            }
            resident.is_dirty = false;
        }
        Ok(())
    }

    /// Fills the blocks with these names with zeros, until they are next restored.
    pub fn clear(
        &mut self,
        bench: &Bench,
        capsule: &Capsule,
        names: &BTreeSet<String>,
    ) -> Result<(), Failure> {
        let blocks = self.plan.blocks.iter().zip(&mut self.residents);
        for (block, resident) in blocks.filter(|(block, _)| names.contains(&block.name)) {
            let mut blank = block.clone();
            blank.memory.before = None;
            resident.is_dirty = true;
            fill(bench, capsule, &blank, &resident.storage)?;
        }
        Ok(())
    }

    pub fn handle(&self, view: &View) -> Handle {
        let Resident { parts, image, storage, .. } = &self.residents[view.block];
        match storage {
            Storage::Svm(svm) => Handle::Svm(svm.0.wrapping_byte_add(view.range.start as usize)),
            Storage::Buffer { mem, .. } | Storage::Image { mem, .. } => {
                let image = image.as_ref().filter(|_| view.is_image);
                Handle::Mem(image.or(parts.get(&view.range)).unwrap_or(mem).0)
            }
        }
    }
}

impl Resident {
    fn new<'a>(
        bench: &Bench,
        block: &Block,
        is_svm: bool,
        views: impl Iterator<Item = &'a View>,
    ) -> Result<Self, Error> {
        let access = match block.memory.access {
            Access::ReadWrite => names::CL_MEM_READ_WRITE,
            Access::ReadOnly => names::CL_MEM_READ_ONLY,
            Access::WriteOnly => names::CL_MEM_WRITE_ONLY,
        };
        let place = match block.memory.storage {
            _ if is_svm || block.pixel.is_some() => 0,
            capsule::Storage::Pinned => names::CL_MEM_ALLOC_HOST_PTR,
            capsule::Storage::Host => names::CL_MEM_USE_HOST_PTR,
            capsule::Storage::Device | capsule::Storage::Svm => 0,
        };
        let storage = allocate(bench, block, is_svm, access | place)?;
        let (mut parts, mut image) = (HashMap::new(), None);
        if let Storage::Buffer { mem, .. } = &storage {
            for view in views.filter(|view| view.range != (0..block.bytes)) {
                parts.insert(view.range.clone(), mem.part(&view.range)?);
            }
            let format = block.memory.image.as_ref().zip(block.pixel);
            image = format.map(|it| Mem::image(bench, access, it, Some(mem))).transpose()?;
        }
        Ok(Self { parts, image, storage, pristine: Pristine::Unneeded, hash: 0, is_dirty: false })
    }
}

fn allocate(bench: &Bench, block: &Block, is_svm: bool, flags: u64) -> Result<Storage, Error> {
    match block.memory.image.as_ref().zip(block.pixel) {
        Some((image, pixel)) if image.kind != ImageKind::LineInBuffer => Ok(Storage::Image {
            mem: Mem::image(bench, flags, (image, pixel), None)?,
            extents: extents(image),
            pixel_bytes: pixel.element.bytes(),
        }),
        _ if is_svm => Storage::svm(bench, flags, block.bytes),
        _ => Storage::buffer(bench, flags, block.bytes),
    }
}

fn cannot_make(bench: &Bench, block: &Block, error: &Error) -> Failure {
    let device = &bench.target.device;
    let why = match &block.memory.image {
        Some(_) if !device.images => "\nthe device has no images".into(),
        Some(image) => {
            format!("\nit is an image of {:?}, {}, {}", image.size, image.order, image.channel)
        }
        None if block.bytes > device.max_allocation_bytes => {
            format!("\nthe device allows {} in one piece", text::bytes(device.max_allocation_bytes))
        }
        None => String::new(),
    };
    let (name, bytes) = (&block.name, text::bytes(block.bytes));
    Failure::Unusable(format!("cannot make `{name}` ({bytes}) on {}: {error}{why}", device.name))
}

pub(super) fn chunks(block: &Block, storage: &Storage) -> impl Iterator<Item = Range<u64>> + use<> {
    storage.chunks(block.bytes, block.element.map_or(1, Element::bytes))
}

/// Writes the block's input, and gives its XXH64.
fn fill(
    bench: &Bench,
    capsule: &Capsule,
    block: &Block,
    storage: &Storage,
) -> Result<u64, Failure> {
    let mut source = Source::open(capsule, block, block.memory.before.as_ref())?;
    let (mut chunk, mut hash) = (Vec::new(), Xxh64::default());
    for range in chunks(block, storage) {
        chunk.resize((range.end - range.start) as usize, 0);
        source.fill(&mut chunk)?;
        hash.update(&chunk);
        storage.write(bench, range.start, &chunk).map_err(|it| cannot_make(bench, block, &it))?;
    }
    Ok(hash.finish())
}
