//! Rewrites the PTX of an OpenCL kernel so that CUDA can launch it, and assembles it alike.
//!
//! | OpenCL's driver | so the bridge |
//! |---|---|
//! | puts offsets and group counts into `%envreg` | takes the counts from `%nctaid`, and writes out the other numbers. For 0 it takes a register in which CUDA has 0, since the assembler would drop the additions |
//! | takes the size of a `__local` argument | passes an address in dynamic shared memory |
//! | assembles with `--reserve-null-pointer`, which keeps the first byte of shared memory free | declares that byte. It moves every `__local` array off its 16-byte boundary, and so decides whether loads are merged |
//! | reads `__constant` memory as global if any kernel of the program takes a pointer to it | keeps such a kernel |

use super::ptx;
use std::ffi::CString;

const REGISTER: &str = "%envreg";
const CONSTANT_POINTER: &str = ".ptr .const";
const KEEPER: &str =
    "\n.entry __ndscope_constants(.param .u64 .ptr .const .align 1 unused)\n{\n\tret;\n}\n";
const LAST_HEADER: &str = ".address_size 64";
/// The assembler places it first only if it is declared first, and some instruction names it.
const NULL_BYTE: [&str; 2] = [
    "\n.shared .align 1 .b8 __ndscope_null[1];",
    "\n\t.reg .b32 %ndscope_null;\n\tmov.u32 %ndscope_null, __ndscope_null;",
];

/// What OpenCL's work-item functions read.
#[derive(Clone, Copy, Debug)]
pub struct Environment {
    pub offset: [u64; 3],
    pub dimensions: u32,
    /// Whether CUDA has 0 in registers 3 to 5 and 16 to 18. It has its own values in the first three.
    pub has_zeros: bool,
}

impl Environment {
    /// What stands for a register, unless it stays. The first three hold the offset of the group
    /// ids, in a launch that the driver has split.
    fn substitute(&self, register: usize) -> Option<String> {
        let zero = |spare| if self.has_zeros { format!("{REGISTER}{spare}") } else { "0".into() };
        match register {
            0..=2 => Some(zero(register + 16)),
            // The driver too keeps only 32 bits of an offset.
            3..=5 => Some(match self.offset[register - 3] as u32 {
                0 => zero(register),
                offset => offset.to_string(),
            }),
            6..=8 => Some(format!("%nctaid.{}", ["x", "y", "z"][register - 6])),
            9 => Some(self.dimensions.to_string()),
            _ => None,
        }
    }

    fn apply(&self, ptx: &str) -> String {
        let mut pieces = ptx.split(REGISTER);
        let mut done = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit());
            match piece[..piece.len() - rest.len()].parse().ok().and_then(|it| self.substitute(it))
            {
                Some(substitute) => done.extend([&substitute, rest]),
                None => done.extend([REGISTER, piece]),
            }
        }
        done
    }
}

/// One kernel of a program, with all that is not another kernel.
#[derive(Clone, Debug)]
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
        let alone = ptx::reached(&ptx::keeping(program, &entries, at..at + 1));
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
        let [declaration, mention] = if reserves_null { NULL_BYTE } else { [""; 2] };
        let rewritten = Self {
            before: self.before.replacen(LAST_HEADER, &format!("{LAST_HEADER}{declaration}"), 1),
            parameters: self.parameters.iter().map(plain).collect(),
            body: format!("{mention}{}", self.body),
            ..self.clone()
        };
        CString::new(environment.apply(&with_cudas_symbols(&rewritten.original())))
            .unwrap_or_default()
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

/// CUDA loads no module with a symbol that it cannot resolve. So the samplers of other kernels go,
/// and `printf` becomes CUDA's own.
fn with_cudas_symbols(text: &str) -> String {
    let lines = text.split_inclusive('\n').filter(|it| !it.starts_with(".global .samplerref"));
    let is_printf = |line: &str| line.starts_with(".func") && line.trim_end().ends_with(" vprintf");
    lines.flat_map(|line| [if is_printf(line) { ".extern " } else { "" }, line]).collect()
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
