//! The build on one device.

use super::{Arguments, Subject};
use crate::commands::compiler;
use anyhow::Context;
use ndscope_analysis::build::{DeviceBuild, Figures, Setting, Status};
use ndscope_device::child::Lost;
use ndscope_device::compiler::{Compiler, Failure, Target};
use ndscope_device::{Device, Platform, diagnostics, nvidia};
use ndscope_model::NoRegisters;
use ndscope_model::capsule::{BuiltKernel, Code};
use std::time::Duration;

pub struct Attempt {
    pub build: DeviceBuild,
    /// Those that the user asked for.
    pub kernels: Vec<BuiltKernel>,
    compiler: Option<Compiler>,
}

impl Attempt {
    /// Whatever the driver does is part of the result, and no error.
    pub fn run(
        arguments: &Arguments,
        subject: &Subject,
        platform: &Platform,
        device: &Device,
    ) -> anyhow::Result<Self> {
        let mut build = DeviceBuild {
            index: device.index,
            name: device.name.clone(),
            platform: platform.name.clone(),
            status: Status::Failed,
            problem: None,
            diagnostics: Vec::new(),
            log: String::new(),
            kernels: Vec::new(),
        };
        let mut command = compiler::command();
        nvidia::without_cache(&mut command);
        let (recipe, patience) =
            (&subject.prepared.recipe, Duration::from_nanos(arguments.timeout));
        let started = Compiler::start(command, Target::Index(device.index), recipe, patience);
        let (built, mut compiler) = match started.and_then(|mut it| Ok((it.build()?, it))) {
            Ok(both) => both,
            Err(failure) => {
                let (status, problem) = explain(failure, &recipe.code);
                let build = DeviceBuild { status, problem: Some(problem), ..build };
                return Ok(Self { build, kernels: Vec::new(), compiler: None });
            }
        };
        build.diagnostics = diagnostics(&built.log, built.kernels.is_none());
        subject.prepared.quote(&mut build.diagnostics);
        build.log = built.log;
        let Some(mut kernels) = built.kernels else {
            return Ok(Self { build, kernels: Vec::new(), compiler: None });
        };
        build.status = Status::Built;
        if let Some(wanted) = &arguments.kernel {
            let all = names(&kernels);
            kernels.retain(|kernel| kernel.name == *wanted);
            let known = if all.is_empty() { "none" } else { &all };
            let missing = || format!("there is no kernel `{wanted}`; the program has {known}");
            build.problem = kernels.is_empty().then(missing);
        }
        let setting = measure(&mut compiler, &mut kernels, platform, device);
        let figures = |kernel: &BuiltKernel| {
            Figures::new(kernel.clone(), &setting, subject.intent(arguments, &kernel.name))
        };
        build.kernels = kernels.iter().map(figures).collect();
        Ok(Self { build, kernels, compiler: Some(compiler) })
    }

    pub fn compiler(&mut self) -> anyhow::Result<&mut Compiler> {
        self.compiler.as_mut().context("the program did not build")
    }
}

pub fn names(kernels: &[BuiltKernel]) -> String {
    Vec::from_iter(kernels.iter().map(|kernel| kernel.name.as_str())).join(", ")
}

/// Gives the kernels their `usage`, where the driver is NVIDIA's.
fn measure(
    compiler: &mut Compiler,
    kernels: &mut [BuiltKernel],
    platform: &Platform,
    device: &Device,
) -> Setting {
    let mut setting = Setting {
        max_group_size: device.max_group_size,
        no_usage: NoRegisters::OtherDriver.to_string(),
        unit: Err(NoRegisters::OtherDriver.to_string()),
        no_private: [ndscope_device::POCL, "Oclgrind"]
            .contains(&platform.name.as_str())
            .then(|| "this driver gives the same figure for every kernel".into()),
    };
    match compiler.usages() {
        Ok(None) => {}
        Ok(Some(usages)) => {
            kernels.iter_mut().for_each(|kernel| kernel.usage = usages.get(&kernel.name).copied());
            setting.no_usage = "the log of NVIDIA's assembler does not name this kernel".into();
            setting.unit = compiler.multiprocessor().map_err(|why| why.to_string());
        }
        Err(why) => setting.no_usage = why.to_string(),
    }
    setting
}

fn explain(failure: Failure, code: &Code) -> (Status, String) {
    match (failure, code) {
        (Failure::Lost(Lost::Crashed(status), printed), _) => {
            let advice =
                "that is a fault of the driver; other options or another device may avoid it";
            (Status::Crashed, format!("it ended with {status}{printed}\n{advice}"))
        }
        (Failure::Lost(lost @ Lost::Hung(_), printed), _) => {
            (Status::Hung, format!("{lost}{printed}\nallow it more with --timeout"))
        }
        (failure, Code::Binary(_)) => (
            Status::Refused,
            format!("{failure}\na binary suits only the driver and device that made it"),
        ),
        (failure, Code::Spirv { .. }) => {
            (Status::Refused, format!("{failure}\nthis driver may not take SPIR-V"))
        }
        (failure, _) => (Status::Refused, failure.to_string()),
    }
}
