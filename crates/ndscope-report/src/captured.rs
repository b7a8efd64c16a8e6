//! What `capture` has saved, for a terminal.

use crate::Page;
use crate::page::Column::{Left, Right};
use ndscope_model::capsule::{Given, Manifest, Memory, Program, Storage};
use ndscope_model::text::{
    bytes, count, counted, duration, shell_word, sizes, untyped, work_items,
};

const MAX_ARGUMENTS: usize = 16;
const MAX_FILES: usize = 3;
/// Of a value without a type.
const MAX_SHOWN_BYTES: usize = 16;

pub fn captured(capsule: &str, manifest: &Manifest, styled: bool) -> String {
    let (captured, capsule) = (manifest.captured.clone().unwrap_or_default(), shell_word(capsule));
    let mut page = Page::new(styled);
    page.heading(&format!(
        "launch {} of {} is in {capsule}",
        count(captured.launch),
        manifest.kernel
    ));
    let took = captured.duration_ns.map(|ns| format!(", {}", duration(ns))).unwrap_or_default();
    let local = manifest.local.as_deref().map_or("the driver's choice".into(), sizes);
    page.line(&format!(
        "{} in groups of {local}{took} on {}",
        work_items(&manifest.global),
        captured.device
    ));
    page.message("", &code(manifest));

    let rows = manifest.arguments.iter().enumerate().map(|(index, argument)| {
        let text = |text: &Option<String>| text.clone().unwrap_or_default();
        [
            index.to_string(),
            text(&argument.name),
            text(&argument.type_name),
            given(&argument.given, manifest),
        ]
    });
    let has_names = manifest.arguments.iter().any(|it| it.name.is_some());
    let has_types = manifest.arguments.iter().any(|it| it.type_name.is_some());
    let [name, type_name] =
        [(has_names, "name"), (has_types, "type")].map(|it| if it.0 { it.1 } else { "" });
    page.table(
        [Right("argument"), Left(name), Left(type_name), Left("holds")],
        rows,
        MAX_ARGUMENTS,
    );
    page.gap();
    let unfinished =
        captured.unfinished.map(|why| format!("the capsule has the inputs and no output: {why}"));
    unfinished.iter().chain(&captured.notes).for_each(|note| page.message("note: ", note));
    page.line(&format!("to run it alone: ndscope replay {capsule}"));
    page.into_text()
}

fn parts(program: &Program) -> Vec<&Program> {
    [program].into_iter().chain(program.link.iter().flat_map(parts)).collect()
}

fn code(manifest: &Manifest) -> String {
    let parts = parts(&manifest.program);
    let files: Vec<&String> = parts.iter().flat_map(|part| &part.source).collect();
    let origins: Vec<&str> =
        files.iter().filter_map(|it| Some(manifest.origins.get(*it)?.as_str())).collect();
    let headers = match manifest.origins.len().saturating_sub(origins.len()) {
        0 => String::new(),
        headers => format!(", with {}", counted(headers as u64, "header")),
    };
    match (&files[..], &origins[..]) {
        ([], _) if parts.iter().any(|part| part.spirv.is_some()) => "the program gave SPIR-V, and no source".into(),
        ([], _) => "the program gave a binary, which only this driver runs\n\
                    if that came from its own cache, capture again without the cache to get the source,\n\
                    as with PYOPENCL_NO_CACHE=1 or OPENCV_OPENCL_CACHE_ENABLE=0"
            .into(),
        ([file, ..], []) => format!("source: {file} in the capsule{headers}; no file on disk matched, and --source-dir looks further"),
        (_, origins) if origins.len() > MAX_FILES => {
            format!("source: {} and {} more{headers}", origins[..MAX_FILES].join(", "), origins.len() - MAX_FILES)
        }
        (_, origins) => format!("source: {}{headers}", origins.join(", ")),
    }
}

fn given(given: &Given, manifest: &Manifest) -> String {
    match given {
        Given::Value(numbers) => {
            Vec::from_iter(numbers.0.iter().map(ToString::to_string)).join(", ")
        }
        Given::Bytes(hex) if hex.0.len() > MAX_SHOWN_BYTES => bytes(hex.0.len() as u64),
        Given::Bytes(hex) => untyped(&hex.0),
        Given::Null => "NULL".into(),
        Given::Local { bytes: size } => format!("{} of local memory", bytes(*size)),
        Given::Sampler(_) => "a sampler".into(),
        Given::Memory { name, offset, bytes: part } => {
            let whole = manifest.memory.get(name).map(memory).unwrap_or_default();
            let is_user =
                |other: &Given| matches!(other, Given::Memory { name: its, .. } if its == name);
            let first = manifest.arguments.iter().find(|it| is_user(&it.given));
            let whole = match first.is_some_and(|first| std::ptr::eq(&first.given, given)) {
                true => whole,
                false => format!("the memory `{name}`"),
            };
            match (part, offset) {
                (None, 0) => whole,
                (None, _) => format!("byte {} of {whole}", count(*offset)),
                (Some(part), _) => {
                    format!("{} from byte {} of {whole}", bytes(*part), count(*offset))
                }
            }
        }
    }
}

fn memory(memory: &Memory) -> String {
    let size = match &memory.image {
        Some(image) => {
            format!("{} pixels of {} {}", sizes(&image.size), image.order, image.channel)
        }
        None if memory.storage == Storage::Svm => {
            format!("{} of SVM", bytes(memory.bytes.unwrap_or(0)))
        }
        None => bytes(memory.bytes.unwrap_or(0)),
    };
    match &memory.after {
        Some(_) if memory.after == memory.before => format!("{size}, unchanged"),
        Some(_) => format!("{size}, changed"),
        None => size,
    }
}
