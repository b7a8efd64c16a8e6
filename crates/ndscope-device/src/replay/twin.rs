//! A capsule's launch under CUDA: its rewritten kernel, its memory and its arguments.

use super::memory::{Memory, chunks};
use super::storage::Bench;
use crate::nvidia::bridge::{Environment, Kernel, assembler_options};
use ndscope_capsule::{Capsule, Passed, Source};
use ndscope_cupti::driver::{self, Allocation, Module, function_attribute};
use ndscope_cupti::{Launch, Outcome, Replay, cuda};
use std::ffi::CString;

/// What a launch needs besides its memory.
pub(super) struct Code<'a> {
    pub kernel: &'a Kernel,
    pub options: &'a str,
    pub ground: Ground,
    pub environment: Environment,
    pub groups: [u32; 3],
    pub group: [u32; 3],
}

pub(super) struct Twin {
    pub context: usize,
    pub launch: Launch,
    module: Option<Module>,
    arguments: Vec<Vec<u8>>,
    /// One for each of the plan's blocks.
    blocks: Vec<Block>,
}

struct Block {
    memory: Allocation,
    /// Its input, if the launch changes it.
    pristine: Option<Allocation>,
    bytes: u64,
}

struct Event(usize);

impl Event {
    fn record() -> Result<Self, driver::Error> {
        let mut event = Self(0);
        cuda!(cuEventCreate(&mut event.0 => &mut usize, 0 => u32))?;
        cuda!(cuEventRecord(event.0 => usize, 0 => usize)).map(|()| event)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        _ = cuda!(cuEventDestroy_v2(self.0 => usize));
    }
}

fn read(from: u64, to: &mut [u8]) -> Result<(), driver::Error> {
    cuda!(cuMemcpyDtoH_v2(to.as_mut_ptr() => *mut u8, from => u64, to.len() => usize))
}

fn copy(to: &Allocation, from: &Allocation, bytes: u64) -> Result<(), driver::Error> {
    cuda!(cuMemcpyDtoDAsync_v2(to.0 => u64, from.0 => u64, bytes => u64, 0 => usize))
}

impl Twin {
    /// `context` is current. `memory` is OpenCL's, and knows which blocks the launch changes.
    pub fn new(
        context: usize,
        capsule: &Capsule,
        memory: &Memory,
        code: &Code<'_>,
    ) -> Outcome<Self> {
        let mut blocks = Vec::new();
        for (block, resident) in memory.plan.blocks.iter().zip(&memory.residents) {
            let source = Source::open(capsule, block, block.memory.before.as_ref());
            let mut source = source.map_err(|error| error.to_string())?;
            let (bytes, memory, mut chunk) =
                (block.bytes, Allocation::new(block.bytes)?, Vec::new());
            for range in chunks(block, &resident.storage) {
                chunk.resize((range.end - range.start) as usize, 0);
                source.fill(&mut chunk).map_err(|error| error.to_string())?;
                let to = memory.0 + range.start;
                cuda!(cuMemcpyHtoD_v2(to => u64, chunk.as_ptr() => *const u8, chunk.len() => usize))?;
            }
            let pristine = resident.is_dirty.then(|| Allocation::new(bytes)).transpose()?;
            pristine.iter().try_for_each(|it| copy(it, &memory, bytes))?;
            blocks.push(Block { memory, pristine, bytes });
        }
        let (grid, block) = (code.groups, code.group);
        let launch = Launch { function: 0, grid, block, shared_bytes: 0 };
        let mut twin = Self { context, launch, module: None, arguments: Vec::new(), blocks };
        twin.load(capsule, memory, code, true)?;
        Ok(twin)
    }

    /// Takes the kernel, [with or without](Kernel::for_cuda) OpenCL's free byte.
    pub fn load(
        &mut self,
        capsule: &Capsule,
        memory: &Memory,
        code: &Code<'_>,
        reserves_null: bool,
    ) -> Outcome<()> {
        let name = CString::new(capsule.manifest.kernel.as_str()).unwrap_or_default();
        let ptx = code.kernel.for_cuda(&code.environment, reserves_null);
        let module = Module::load(&ptx, &name, &assembler_options(code.options))
            .map_err(|why| format!("CUDA does not take its PTX: {}", why.replace('\n', "; ")))?;
        self.launch.function = self.module.insert(module).function;

        let (passed, alignments) = (&memory.plan.arguments, code.kernel.local_alignments());
        if passed.len() != alignments.len() {
            return Err(format!(
                "its PTX has {} parameters, not {}",
                alignments.len(),
                passed.len()
            ));
        }
        let declared = u64::from(self.launch.attribute(function_attribute::SHARED_SIZE_BYTES)?);
        let start = declared + code.ground.first_local;
        let mut end = start;
        let argument = |(passed, alignment): (&Passed, Option<u64>)| {
            let address = match (passed, alignment) {
                (Passed::Bytes(bytes), None) => return Ok(bytes.clone()),
                (Passed::Null, None) => 0,
                (Passed::Memory(view), None) => self.blocks[view.block].memory.0 + view.range.start,
                (Passed::Local(bytes), Some(alignment)) => {
                    end = end.next_multiple_of(alignment) + bytes;
                    end - bytes
                }
                _ => return Err("a parameter of its PTX has a form that ndscope does not know"),
            };
            Ok(address.to_le_bytes().to_vec())
        };
        self.arguments = passed.iter().zip(alignments).map(argument).collect::<Result<_, _>>()?;
        self.launch.shared_bytes = (end - start) as u32;
        Ok(cuda!(cuFuncSetAttribute(
            self.launch.function => usize, function_attribute::MAX_DYNAMIC_SHARED_SIZE_BYTES => u32,
            self.launch.shared_bytes => u32
        ))?)
    }

    /// Puts the output of one launch into OpenCL's memory, where it can be compared.
    pub fn run_into(&mut self, bench: &Bench, memory: &mut Memory) -> Outcome<()> {
        self.launch()?;
        driver::synchronize()?;
        let mut chunk = Vec::new();
        for (at, resident) in memory.residents.iter_mut().enumerate() {
            resident.is_dirty = true;
            for range in chunks(&memory.plan.blocks[at], &resident.storage) {
                chunk.resize((range.end - range.start) as usize, 0);
                read(self.blocks[at].memory.0 + range.start, &mut chunk)?;
                resident.storage.write(bench, range.start, &chunk).map_err(|it| it.to_string())?;
            }
        }
        self.restore()
    }

    /// In nanoseconds. As under OpenCL, the launches and their restoring are enqueued together.
    pub fn times(&mut self, repeats: usize) -> Outcome<Vec<u64>> {
        let mut events = Vec::new();
        for _ in 0..repeats {
            let start = Event::record()?;
            self.launch()?;
            events.push((start, Event::record()?));
            self.restore()?;
        }
        driver::synchronize()?;
        let time = |(start, end): &(Event, Event)| {
            let mut ms = 0.0;
            cuda!(cuEventElapsedTime(&mut ms => &mut f32, start.0 => usize, end.0 => usize))?;
            Ok((f64::from(ms) * 1e6) as u64)
        };
        events.iter().map(time).collect()
    }
}

impl Replay for Twin {
    fn launch(&mut self) -> Outcome<()> {
        Ok(self.launch.start(&Vec::from_iter(self.arguments.iter().map(Vec::as_slice)))?)
    }

    fn restore(&mut self) -> Outcome<()> {
        for Block { memory, pristine, bytes } in &self.blocks {
            pristine.iter().try_for_each(|it| copy(memory, it, *bytes))?;
        }
        Ok(())
    }
}

/// What CUDA gives any kernel in the current context.
pub(super) struct Ground {
    /// The address at which shared memory begins.
    first_local: u64,
    /// For an [`Environment`].
    pub has_zeros: bool,
}

impl Ground {
    pub fn ask() -> Outcome<Self> {
        let ptx = CString::new(include_str!("ground.ptx")).unwrap_or_default();
        let (module, answer) = (Module::load(&ptx, c"ground", &[])?, Allocation::new(8)?);
        let launch =
            Launch { function: module.function, grid: [1; 3], block: [1; 3], shared_bytes: 0 };
        launch.start(&[&answer.0.to_le_bytes()])?;
        let mut words = [[0; 4]; 2];
        read(answer.0, words.as_flattened_mut())?;
        let [first_local, registers] = words.map(u32::from_le_bytes);
        Ok(Self { first_local: first_local.into(), has_zeros: registers == 0 })
    }
}
