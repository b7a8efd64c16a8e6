//! Gives one process's devices and functions the answers that belong to them.

use super::{Answers, Gpu};
use ndscope_format::xxh64::Xxh64;
use ndscope_model::{Device, Function, Multiprocessor, NoRegisters};
use rustc_hash::FxHashMap;
use std::sync::Arc;

const NO_PTX: &str = "the trace holds no PTX of the kernel's program";

#[derive(Default)]
pub struct Builds {
    pub answers: Arc<Answers>,
    gpus: FxHashMap<u64, Gpu>,
    /// By program: each device, and the hash of the PTX that precedes the build's record.
    ptx: FxHashMap<u64, Vec<(u64, u64)>>,
    /// By program: each device, and the code of the last build.
    codes: FxHashMap<u64, FxHashMap<u64, u64>>,
}

impl Builds {
    pub fn device(&mut self, device: &Device) -> Option<Multiprocessor> {
        let gpu = self.gpus.entry(device.id).insert_entry(Gpu::of(device)?).into_mut();
        self.answers.multiprocessor(gpu)
    }

    pub fn ptx(&mut self, program: u64, device: u64, text: &str) {
        self.ptx.entry(program).or_default().push((device, Xxh64::of(text.as_bytes())));
    }

    /// Returns the code for each device that has PTX.
    pub fn built(&mut self, program: u64, options: &str) -> Option<&FxHashMap<u64, u64>> {
        self.codes.remove(&program);
        let code = |(device, hash)| Some((device, self.gpus.get(&device)?.code(hash, options)));
        let codes = self.ptx.remove(&program)?.into_iter().filter_map(code).collect();
        Some(self.codes.entry(program).or_insert(codes))
    }

    pub fn gpu(&self, device: u64) -> Option<&Gpu> {
        self.gpus.get(&device)
    }

    pub fn complete(&self, function: &mut Function) {
        for resources in &mut function.resources {
            let Some(gpu) = self.gpu(resources.device) else {
                resources.no_registers = Some(NoRegisters::OtherDriver);
                continue;
            };
            let codes = self.codes.get(&function.program);
            resources.code = codes.and_then(|codes| codes.get(&resources.device)).copied();
            let code = resources.code.ok_or(NO_PTX);
            match code.and_then(|code| self.answers.usage(gpu, code, &function.name)) {
                Ok(it) => {
                    (resources.registers, resources.spills) = (Some(it.registers), Some(it.spills));
                }
                Err(why) => resources.no_registers = Some(NoRegisters::Missing(why.into())),
            }
        }
    }
}
