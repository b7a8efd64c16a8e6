//! Rewrites the PTX of an OpenCL kernel so that CUDA can launch it, and assembles it alike.
//!
//! | OpenCL's driver | so the bridge |
//! |---|---|
//! | puts offsets and group counts into `%envreg` | reads them from one more parameter, which lies in the same bank of constants |
//! | takes the size of a `__local` argument | passes an address in dynamic shared memory |
//! | assembles with `--reserve-null-pointer`, which keeps the first byte of shared memory free | declares that byte. It moves every `__local` array off its 16-byte boundary, and so decides whether loads are merged |
//! | reads `__constant` memory as global if any kernel of the program takes a pointer to it | keeps such a kernel |

use super::ptx;
use std::ffi::CString;

const ENVIRONMENT: &str = "__ndscope_environment";
const REGISTER: &str = "%envreg";
/// The higher ones hold 0.
const REGISTERS: usize = 10;
const CONSTANT_POINTER: &str = ".ptr .const";
const KEEPER: &str =
    "\n.entry __ndscope_constants(.param .u64 .ptr .const .align 1 unused)\n{\n\tret;\n}\n";
/// The assembler places a variable first only if some instruction names it.
const NULL_BYTE: &str = "\n\t.shared .align 1 .b8 __ndscope_null[1];\n\t.reg .b32 %ndscope_null;\n\
                         \tmov.u32 %ndscope_null, __ndscope_null;";

/// What OpenCL's work-item functions read.
#[derive(Clone, Copy, Debug)]
pub struct Environment {
    pub offset: [u64; 3],
    pub groups: [u32; 3],
    pub dimensions: u32,
}

impl Environment {
    /// The first three are the offset of the group ids, in a launch that the driver has split.
    fn registers(&self) -> [u32; REGISTERS] {
        // The driver too keeps only 32 bits of an offset.
        let ([x, y, z], groups) = (self.offset.map(|it| it as u32), self.groups);
        [0, 0, 0, x, y, z, groups[0], groups[1], groups[2], self.dimensions]
    }

    /// The last argument of a rewritten kernel.
    pub fn argument(&self) -> Vec<u8> {
        self.registers().map(u32::to_le_bytes).concat()
    }
}

/// One kernel of a program, with all that is not another kernel.
#[derive(Debug)]
pub struct Kernel {
    before: String,
    /// From `.entry` to the opening parenthesis.
    head: String,
    parameters: Vec<String>,
    /// From the closing parenthesis to the opening brace.
    directives: String,
    body: String,
    after: String,
}

impl Kernel {
    /// The error is why it cannot be bridged.
    pub fn find(program: &[u8], name: &str) -> Result<Self, String> {
        let program = program.split(|&byte| byte == 0).next().unwrap_or_default();
        let entries = ptx::entries(program);
        let is_named = |entry: &std::ops::Range<usize>| {
            let text = String::from_utf8_lossy(&program[entry.clone()]);
            text.split_once('(').is_some_and(|it| it.0.split_whitespace().last() == Some(name))
        };
        let unreadable = || format!("the driver's binary is not PTX with a kernel {name}");
        let at = entries.iter().position(is_named).ok_or_else(unreadable)?;
        let alone = ptx::keeping(program, &entries, at..at + 1);
        let entry = ptx::entries(&alone).pop().ok_or_else(unreadable)?;
        let [before, text, after] =
            [&alone[..entry.start], &alone[entry.clone()], &alone[entry.end..]]
                .map(|it| String::from_utf8_lossy(it).into_owned());
        let (head, rest) = text.split_once('(').ok_or_else(unreadable)?;
        let (parameters, rest) = rest.split_once(')').ok_or_else(unreadable)?;
        let (directives, body) = rest.split_once('{').ok_or_else(unreadable)?;
        if [".texref", ".surfref", ".samplerref"].iter().any(|it| parameters.contains(it)) {
            return Err("it takes an image or a sampler, which CUDA passes differently".into());
        }
        let has_constants = String::from_utf8_lossy(program).contains(CONSTANT_POINTER);
        let keeper =
            if has_constants && !parameters.contains(CONSTANT_POINTER) { KEEPER } else { "" };
        let parameters = parameters.split(',').map(str::trim).filter(|it| !it.is_empty());
        Ok(Self {
            before,
            head: head.to_owned(),
            parameters: parameters.map(str::to_owned).collect(),
            directives: directives.to_owned(),
            body: body.to_owned(),
            after: after + keeper,
        })
    }

    /// As OpenCL's driver takes it.
    pub fn original(&self) -> String {
        let Self { before, head, directives, body, after, .. } = self;
        format!(
            "{before}{head}(\n\t{}\n){directives}{{{body}{after}",
            self.parameters.join(",\n\t")
        )
    }

    /// For each parameter: its alignment, if it points to `__local` memory.
    pub fn local_alignments(&self) -> Vec<Option<u64>> {
        self.parameters.iter().map(|it| Some(local_pointer(it)?.0)).collect()
    }

    /// Without `reserves_null`, its `__local` arrays are as fast as if they were aligned.
    pub fn for_cuda(&self, environment: &Environment, reserves_null: bool) -> CString {
        let plain = |it: &String| local_pointer(it).map_or(it.clone(), |it| it.1);
        let own = format!(".param .align 4 .b8 {ENVIRONMENT}[{}]", 4 * REGISTERS);
        let parameters = self.parameters.iter().map(plain).chain([own]).collect();
        let null = if reserves_null { NULL_BYTE } else { "" };
        let registers = environment.registers();
        let rewritten = Self {
            before: without_registers(&self.before, &registers, false),
            head: self.head.clone(),
            parameters,
            directives: self.directives.clone(),
            body: null.to_owned() + &without_registers(&self.body, &registers, true),
            after: without_registers(&self.after, &registers, false),
        };
        CString::new(rewritten.original()).unwrap_or_default()
    }
}

/// The alignment in `.param .u64 .ptr .shared .align 4 name`, and the parameter as a plain number.
fn local_pointer(parameter: &str) -> Option<(u64, String)> {
    match Vec::from_iter(parameter.split_whitespace())[..] {
        [param, width, ".ptr", ".shared", ".align", bytes, name] => {
            Some((bytes.parse().ok().filter(|&it| it != 0)?, format!("{param} {width} {name}")))
        }
        _ => None,
    }
}

/// Only the kernel itself can read its parameters. The functions that it calls get the numbers.
fn without_registers(text: &str, values: &[u32; REGISTERS], is_kernel: bool) -> String {
    let mut pieces = text.split(REGISTER);
    let mut done = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit());
        let Ok(number) = piece[..piece.len() - rest.len()].parse::<usize>() else {
            done.extend([REGISTER, piece]);
            continue;
        };
        let statement = done.rfind([';', '\n', '{', '}']).map_or(0, |it| it + 1);
        let is_move =
            |at: &usize| ["mov.b32", "mov.u32"].iter().any(|it| done[*at..].starts_with(it));
        let instruction = done[statement..].find("mov.").map(|it| statement + it).filter(is_move);
        match instruction.filter(|_| is_kernel && number < REGISTERS) {
            Some(at) => {
                done.replace_range(at..at + "mov".len(), "ld.param");
                done += &format!("[{ENVIRONMENT}+{}]", 4 * number);
            }
            None => done += &values.get(number).unwrap_or(&0).to_string(),
        }
        done += rest;
    }
    done
}

/// The `CUjit_option`s that stand for the options which OpenCL's driver hands to its assembler.
pub fn assembler_options(options: &str) -> Vec<(u32, usize)> {
    use ndscope_cupti::driver::jit::{MAX_REGISTERS, OPTIMIZATION_LEVEL};
    let words = Vec::from_iter(options.split([' ', '\t', '\n', '=']).filter(|it| !it.is_empty()));
    let value = |name| words.windows(2).rfind(|it| it[0] == name).and_then(|it| it[1].parse().ok());
    let level = value("-cl-nv-opt-level").or(words.contains(&"-cl-opt-disable").then_some(0));
    let chosen = [(MAX_REGISTERS, value("-cl-nv-maxrregcount")), (OPTIMIZATION_LEVEL, level)];
    chosen.into_iter().filter_map(|(option, value)| Some((option, value?))).collect()
}
