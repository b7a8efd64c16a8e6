//! What a capsule cannot hold: the reasons to refuse a launch, and the doubts to note.

use ndscope_format::capture::{Form, Launch, Passed, Phase, Program};
use ndscope_model::text::{bytes, count};
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

const WORD: usize = size_of::<u64>();
const CHUNK_BYTES: u64 = 1 << 20;

/// "argument 2 (weights)".
pub fn argument(launch: &Launch, index: usize) -> String {
    match String::from_utf8_lossy(&launch.arguments[index].name) {
        name if name.is_empty() => format!("argument {index}"),
        name => format!("argument {index} ({name})"),
    }
}

/// The program, and all that was linked into it.
fn any_part(program: &Program, test: &impl Fn(&Program) -> bool) -> bool {
    test(program) || program.parts.iter().any(|part| any_part(part, test))
}

pub fn refusal(launch: &Launch) -> Option<String> {
    let of_argument = |(index, given): (usize, &ndscope_format::capture::Argument)| {
        let what = match given.passed {
            Passed::Unset => "was set by a function that ndscope does not know",
            Passed::Pipe => "is a pipe, whose packets the host can neither read nor put back",
            Passed::Queue => "is a queue for device-side enqueue",
            Passed::StrayPointer => {
                "points to memory that OpenCL did not allocate (system SVM), whose size is unknown"
            }
            Passed::LayeredImage => "is an image with mipmaps or several samples a pixel",
            Passed::AliasedImage => {
                "is an image of a buffer that another argument also leads to, and one of them may be written"
            }
            Passed::Value | Passed::Nothing | Passed::Region | Passed::Sampler => return None,
        };
        Some(format!("{} {what}", argument(launch, index)))
    };
    let has = |form| any_part(&launch.program, &|part| part.form == form);
    let reasons = [
        (has(Form::BuiltIn), "it is a built-in kernel of the device, which has no code to save"),
        (has(Form::Unknown), "its program was made by a function that ndscope does not know"),
        (launch.has_device_queue && may_enqueue(&launch.program), "it uses device-side enqueue"),
        (launch.global.is_empty() || launch.global.contains(&0), "it has no work-items"),
    ];
    let of_launch = reasons.into_iter().find(|reason| reason.0).map(|reason| reason.1.to_owned());
    launch.arguments.iter().enumerate().find_map(of_argument).or(of_launch)
}

fn may_enqueue(program: &Program) -> bool {
    let mentions = |text: &[u8]| text.windows(14).any(|word| word == b"enqueue_kernel");
    any_part(program, &|part| match part.form {
        Form::Source => mentions(&part.code) || part.headers.iter().any(|it| mentions(&it.text)),
        form => form != Form::Link,
    })
}

/// Where a value or a written word of memory holds an address inside one of the SVM allocations.
pub fn stored_pointer(launch: &Launch, folder: &Path) -> io::Result<Option<String>> {
    let allocations = launch.svm.as_chunks::<2>().0;
    let (Some([lowest, _]), Some([_, highest])) = (allocations.first(), allocations.last()) else {
        return Ok(None);
    };
    let find = |bytes: &[u8]| {
        let is_inside = |word: u64| {
            (*lowest..*highest).contains(&word)
                && word < allocations[allocations.partition_point(|it| it[0] <= word) - 1][1]
        };
        bytes.as_chunks().0.iter().position(|word| is_inside(u64::from_le_bytes(*word)))
    };
    if let Some(index) = launch.arguments.iter().position(|it| find(&it.value).is_some()) {
        return Ok(Some(format!(
            "the value of {} holds a pointer to SVM",
            argument(launch, index)
        )));
    }
    let mut chunk = vec![0; CHUNK_BYTES as usize];
    for (index, region) in launch.regions.iter().enumerate().filter(|it| it.1.image.is_none()) {
        let file = File::open(folder.join(Phase::Before.file(index)))?;
        for &[start, end] in region.written.as_chunks().0 {
            for at in (start.next_multiple_of(WORD as u64)..end).step_by(CHUNK_BYTES as usize) {
                let chunk = &mut chunk[..CHUNK_BYTES.min(end - at) as usize];
                file.read_exact_at(chunk, at)?;
                if let Some(word) = find(chunk) {
                    let owner = argument(launch, super::manifest::first_argument(launch, index));
                    let byte = count(at + (word * WORD) as u64);
                    return Ok(Some(format!(
                        "the memory of {owner} holds a pointer to SVM, at byte {byte}"
                    )));
                }
            }
        }
    }
    Ok(None)
}

pub fn notes(launch: &Launch) -> Vec<String> {
    let variables = format!(
        "the program has {} of variables in global memory; a replay starts from their initial values",
        bytes(launch.variable_bytes)
    );
    let declared =
        "the kernel was given SVM through clSetKernelExecInfo, which the capsule does not hold";
    let notes =
        [(launch.variable_bytes != 0, variables), (launch.declares_pointers, declared.into())];
    notes.into_iter().filter(|note| note.0).map(|note| note.1).collect()
}
