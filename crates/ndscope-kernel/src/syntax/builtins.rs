//! What OpenCL C's built-in functions do with memory and with the work-group.

use super::{Kind, Node, Use};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Builtin {
    /// It reads or writes behind one argument.
    Memory(PointerUse),
    Barrier,
    SubGroupBarrier,
    Fence,
    AsyncCopy {
        is_strided: bool,
    },
    /// `wait_group_events`
    Wait,
    /// One that all of a group must call, such as `work_group_reduce_add`.
    Collective,
    ReadImage,
    WriteImage,
    Printf,
    /// It gives its argument back in another address space.
    PointerCast,
    /// It takes a pointer or a pipe, and is not known.
    Unknown,
    Plain,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PointerUse {
    pub argument: usize,
    pub usage: Use,
    pub bytes: u64,
    pub alignment: u64,
    /// The argument that counts steps from the pointer, and the bytes in a step.
    pub steps: Option<(usize, u64)>,
    /// The argument that is stored as it is.
    pub stored: Option<usize>,
    pub is_atomic: bool,
}

impl Node {
    pub fn builtin(&self) -> Option<(&str, Builtin)> {
        let Kind::Builtin(name) = &self.kind else { return None };
        Some((name, classify(name, &self.children)))
    }

    /// Whether it starts an asynchronous copy.
    pub fn is_copy(&self) -> bool {
        matches!(self.builtin(), Some((_, Builtin::AsyncCopy { .. })))
    }

    /// Whether every work-item of a group must come here if one does.
    pub fn is_meeting(&self) -> bool {
        use Builtin::{AsyncCopy, Barrier, Collective, Wait};
        matches!(self.builtin(), Some((_, Barrier | AsyncCopy { .. } | Wait | Collective)))
    }
}

fn classify(name: &str, arguments: &[Node]) -> Builtin {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
    let pointer = arguments.iter().position(|it| it.ty.target().is_some());
    match name {
        "barrier" | "work_group_barrier" => Builtin::Barrier,
        "sub_group_barrier" => Builtin::SubGroupBarrier,
        "mem_fence" | "read_mem_fence" | "write_mem_fence" | "atomic_work_item_fence" => {
            Builtin::Fence
        }
        "async_work_group_copy" => Builtin::AsyncCopy { is_strided: false },
        "async_work_group_strided_copy" => Builtin::AsyncCopy { is_strided: true },
        "wait_group_events" => Builtin::Wait,
        "printf" => Builtin::Printf,
        "to_global" | "to_local" | "to_private" => Builtin::PointerCast,
        "prefetch" | "get_fence" => Builtin::Plain,
        _ if name.contains("_pipe") => Builtin::Unknown,
        _ if starts(&["work_group_"]) => Builtin::Collective,
        _ if starts(&["read_image"]) => Builtin::ReadImage,
        _ if starts(&["write_image"]) => Builtin::WriteImage,
        _ => match pointer {
            None => Builtin::Plain,
            Some(at) => pointer_use(name, arguments, at).map_or(Builtin::Unknown, Builtin::Memory),
        },
    }
}

fn pointer_use(name: &str, arguments: &[Node], argument: usize) -> Option<PointerUse> {
    let target = arguments[argument].ty.target()?;
    let plain = PointerUse {
        argument,
        usage: Use::Write,
        bytes: target.used_bytes(),
        alignment: target.alignment,
        steps: None,
        stored: None,
        is_atomic: false,
    };
    if let Some(operation) = name.strip_prefix("atomic_").or(name.strip_prefix("atom_")) {
        let usage = match operation.trim_end_matches("_explicit") {
            "load" => Use::Read,
            "store" | "init" | "flag_clear" => Use::Write,
            _ => Use::Update,
        };
        let bytes = plain.bytes.max(4);
        return Some(PointerUse { usage, bytes, is_atomic: operation != "init", ..plain });
    }
    let (usage, rest) = match (name.strip_prefix("vload"), name.strip_prefix("vstore")) {
        (Some(rest), _) => (Use::Read, rest),
        (_, Some(rest)) => (Use::Write, rest),
        _ => {
            let has_output = ["fract", "frexp", "modf", "sincos", "remquo", "lgamma_r"];
            return has_output.contains(&name).then_some(plain);
        }
    };
    let (is_aligned, is_half) = (rest.starts_with('a'), rest.contains("_half"));
    let digits = String::from_iter(rest.chars().filter(char::is_ascii_digit));
    let (lanes, lane) = (digits.parse().unwrap_or(1_u64), if is_half { 2 } else { target.bytes });
    let step = lane * if is_aligned { lanes.next_power_of_two() } else { lanes };
    (lane != 0).then_some(PointerUse {
        usage,
        bytes: lanes * lane,
        alignment: if is_aligned { step } else { lane },
        steps: Some((argument.checked_sub(1)?, step)),
        stored: (usage == Use::Write && !is_half).then_some(0),
        ..plain
    })
}
