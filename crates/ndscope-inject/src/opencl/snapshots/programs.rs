//! Keeps what each program was made from, with its headers as they were when it was built.

use super::{holds, ledger};
use crate::linux;
use crate::opencl::call::Call;
use crate::opencl::memory::Memory;
use ndscope_format::capture::{Bytes, Constant, Form, Header, Program};
use ndscope_format::includes;
use ndscope_format::opencl::{constants as cl, number};
use std::collections::BTreeMap;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::sync::Arc;

/// In place of a device: for every device that has no entry of its own.
const ANY_DEVICE: usize = 0;

/// By program, and then by device.
type Builds = BTreeMap<usize, BTreeMap<usize, Arc<Program>>>;

#[derive(Default)]
pub struct Programs {
    now: Builds,
    /// As they were before their last build with a callback, which the driver may yet refuse.
    before: Builds,
}

impl Programs {
    pub fn on(&self, program: usize, device: usize) -> Arc<Program> {
        // A sub-device runs what was built for its parent.
        let builds = self.now.get(&program);
        let found = builds.and_then(|builds| builds.get(&device).or(builds.values().next_back()));
        found.cloned().unwrap_or_else(|| Arc::new(Program::new(Form::Unknown, Bytes::default())))
    }
}

fn is_needed(call: &Call<'_>) -> bool {
    call.driver.thread.process.wishes.capture_launch != 0
}

/// The list at the parameter of this name, whose length stands before it.
fn list(call: &Call<'_>, name: &str) -> Vec<usize> {
    let words = call.function.position(name).and_then(|at| {
        Memory::CHECKED.words(call.arguments[at], call.arguments[at - 1] as u32 as usize)
    });
    words.into_iter().flatten().collect()
}

pub fn created(call: &Call<'_>) {
    if !is_needed(call) {
        return;
    }
    let memory = Memory::CHECKED;
    let made = |form, code: Option<&[u8]>| Arc::new(Program::new(form, code.unwrap_or(&[]).into()));
    let builds = match (call.function.number, call.arguments) {
        (number::clCreateProgramWithSource, _) => {
            let source = crate::opencl::hooks::source_of(call);
            [(ANY_DEVICE, made(Form::Source, source.as_deref()))].into()
        }
        (number::clCreateProgramWithBinary, &[_, _, _, lengths, binaries, ..]) => {
            let binary =
                |at: usize| memory.bytes(memory.word(binaries + at)?, memory.word(lengths + at)?);
            let devices = list(call, "device_list").into_iter().zip((0..).step_by(8));
            devices.map(|(device, at)| (device, made(Form::Binary, binary(at)))).collect()
        }
        (number::clCreateProgramWithBuiltInKernels, _) => {
            [(ANY_DEVICE, made(Form::BuiltIn, None))].into()
        }
        (_, &[_, il, length, _]) => {
            [(ANY_DEVICE, made(Form::Spirv, memory.bytes(il, length)))].into()
        }
        _ => BTreeMap::new(),
    };
    ledger(call.driver).programs.now.insert(call.returned, builds);
}

pub fn specialized(call: &Call<'_>) {
    let &[program, id, size, value] = call.arguments else { return };
    let value = call.memory().bytes(value, size).unwrap_or_default();
    for build in ledger(call.driver).programs.now.entry(program).or_default().values_mut() {
        let constants = &mut Arc::make_mut(build).constants;
        constants.retain(|constant| constant.id != id as u32);
        constants.push(Constant { id: id as u32, value: value.into() });
    }
}

/// For a build whose callback may launch a kernel before the call returns.
pub fn begun(call: &Call<'_>) {
    let known = ledger(call.driver).programs.now.get(&call.arguments[0]).cloned();
    ledger(call.driver).programs.before.extend(known.map(|builds| (call.arguments[0], builds)));
    built(call);
}

pub fn refused(call: &Call<'_>) {
    let programs = &mut ledger(call.driver).programs;
    let known = programs.before.remove_entry(&call.arguments[0]);
    programs.now.extend(known.filter(|_| call.argument("pfn_notify") != Some(0)));
}

/// A build, a compilation or a link.
pub fn built(call: &Call<'_>) {
    let is_link = call.function.number == number::clLinkProgram;
    let program = if is_link { call.returned } else { call.arguments[0] };
    if !is_needed(call) || program == 0 {
        return;
    }
    let mut devices = list(call, "device_list");
    if devices.is_empty() && call.succeeded() {
        devices = call.driver.ask(number::clGetProgramInfo, program).list(cl::CL_PROGRAM_DEVICES);
    }
    if devices.is_empty() {
        devices.push(ANY_DEVICE);
    }
    if is_link {
        ledger(call.driver).programs.now.remove(&program);
    }
    for device in devices {
        let build = linux::uncancelled(|| build_for(call, program, device));
        linux::uncancelled(|| holds::note_build(call.driver, &build));
        ledger(call.driver).programs.now.entry(program).or_default().insert(device, build.into());
    }
}

fn build_for(call: &Call<'_>, program: usize, device: usize) -> Program {
    let known = |program| ledger(call.driver).programs.on(program, device);
    let text = |address| Memory::CHECKED.text(address, usize::MAX).unwrap_or_default();
    let path_bytes = |path: PathBuf| path.into_os_string().into_vec().into();
    let mut build = match call.function.number {
        number::clLinkProgram => Program::new(Form::Link, Bytes::default()),
        _ => Program::clone(&known(program)),
    };
    build
        .parts
        .extend(list(call, "input_programs").into_iter().map(|it| Program::clone(&known(it))));
    build.options = text(call.argument("options").unwrap_or(0)).into();
    build.working_folder = path_bytes(std::env::current_dir().unwrap_or_default());
    if build.form == Form::Source {
        let given: Vec<_> = list(call, "input_headers").into_iter().map(known).collect();
        let names = call.argument("header_include_names");
        let names = names.and_then(|names| Memory::CHECKED.words(names, given.len()));
        let given = names.into_iter().flatten().map(text).zip(given.iter().map(|it| &*it.code));
        let headers = includes::collect(&build.code, &build.options, &Vec::from_iter(given));
        let kept = |header: includes::Header| Header {
            name: header.name.into(),
            path: header.path.map(path_bytes),
            is_beside: header.is_beside,
            text: header.text.into(),
        };
        build.headers = headers.into_iter().map(kept).collect();
    }
    build
}
