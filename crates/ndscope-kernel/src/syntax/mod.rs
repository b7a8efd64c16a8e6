//! Parses a kernel's program with libclang.

mod builtins;
mod cursor;
mod declarations;
mod expressions;
mod graft;
mod header;
mod layout;
mod library;
mod reader;
mod records;
mod statements;
mod tree;
mod types;
mod usage;
mod written;

pub use builtins::{Builtin, PointerUse};
pub use graft::{Insertion, Ungrafted, graft};
pub use library::library;
pub use tree::{
    Declaration, Function, FunctionId, KERNEL, Kind, Node, NodeId, Program, Root, Span, Unit, Use,
    Variable, VariableId,
};
pub use types::{Shape, Space, Type};

use crate::Error;
use crate::preprocess::{Preprocessed, Token};
use cursor::Parsed;
use layout::Layout;
use library::Library;
use ndscope_model::kernel::{Omission, SourceFile};

/// The names that the compiler does not know, or else why the source cannot be used.
pub enum Unparsed {
    Undeclared(Vec<String>, Error),
    Failed(Error),
}

/// A source, and the device's macros that its code turned out to use.
pub struct Source {
    pub preprocessed: Preprocessed,
    pub definitions: String,
}

/// The unit that defines `kernel` may be any of `sources`.
pub fn parse(sources: Vec<Source>, kernel: &str) -> Result<Program, Unparsed> {
    let library = library().map_err(|it| Unparsed::Failed(Error::NoLibclang(it)))?;
    let (mut tokens, mut files) = (Vec::<Token>::new(), Vec::<SourceFile>::new());
    let (mut units, mut parsed) = (Vec::new(), Vec::new());
    let (mut other_files, mut skipped) = (Vec::new(), Vec::new());
    for Source { preprocessed, definitions } in sources {
        let start = tokens.len();
        preprocessed.other_files.into_iter().for_each(|it| _ = enter(&mut other_files, it));
        skipped.extend(preprocessed.skipped);
        let known = Vec::from_iter(preprocessed.files.into_iter().map(|it| enter(&mut files, it)));
        tokens.extend(preprocessed.tokens.into_iter().map(|mut token| {
            token.origin.file = known[token.origin.file as usize];
            token
        }));
        let (span, options) = (start..tokens.len(), preprocessed.options);
        let mut attempts = versions(&options).into_iter().map(|version| {
            let header = header::header(version) + &definitions;
            let layout = Layout::new(&header, &tokens, std::slice::from_ref(&span));
            match accepted(library, &layout, version, &options) {
                Ok(parsed) => Ok((version, (parsed, layout))),
                Err(errors) => Err(unparsed(&errors, &layout, &tokens, &files)),
            }
        });
        let first = attempts.next().expect("there is a version");
        let (version, own) = first.or_else(|error| attempts.find_map(Result::ok).ok_or(error))?;
        parsed.push(own);
        units.push(Unit { span, options, version, definitions, declarations: vec![] });
    }
    other_files.retain(|other| files.iter().all(|it| it.name != other.name));
    let mut program = Program { tokens, files, other_files, skipped, units, ..Program::default() };
    reader::read(&mut program, &parsed, kernel).map_err(Unparsed::Failed)?;
    Ok(program)
}

/// Each error comes with its offset in the text.
fn accepted(
    library: &'static Library,
    layout: &Layout,
    version: u32,
    options: &str,
) -> Result<Parsed, Vec<(usize, String)>> {
    let parsed = Parsed::new(library, &layout.text, &arguments(version, options));
    let errors = parsed.as_ref().map_or(vec![(0, "it gave up".into())], Parsed::errors);
    parsed.filter(|_| errors.is_empty()).ok_or(errors)
}

/// Units share their headers.
fn enter(files: &mut Vec<SourceFile>, file: SourceFile) -> u32 {
    let Some(at) = files.iter().position(|it| it.name == file.name) else {
        files.push(file);
        return files.len() as u32 - 1;
    };
    if files[at].lines.len() < file.lines.len() {
        files[at] = file;
    }
    at as u32
}

/// Drivers allow more than the version that they claim, so a later one is tried too.
fn versions(options: &str) -> Vec<u32> {
    match options.split_whitespace().filter_map(|it| it.strip_prefix("-cl-std=")).next_back() {
        Some("CL2.0") => vec![200],
        Some("CL3.0") => vec![300, 200],
        _ => vec![120, 200],
    }
}

fn arguments(version: u32, options: &str) -> Vec<String> {
    let fixed = "-x cl -target spir64 -cl-no-stdinc -Xclang -fdeclare-opencl-builtins -fasm -w \
                 -ferror-limit=200 -fbracket-depth=2048 -fno-spell-checking -Wno-int-conversion \
                 -Wno-incompatible-pointer-types -fno-color-diagnostics";
    let mut all = Vec::from_iter(fixed.split_whitespace().map(String::from));
    all.push(format!("-cl-std=CL{}.{}", version / 100, version / 10 % 10));
    if version == 300 {
        let without = "-cl-ext=-__opencl_c_generic_address_space,-__opencl_c_pipes,\
                       -__opencl_c_device_enqueue";
        all.extend(["-Xclang".into(), without.into()]);
    }
    let changes_types = |it: &&str| *it == "-cl-single-precision-constant";
    all.extend(options.split_whitespace().filter(changes_types).map(String::from));
    all
}

fn unparsed(
    errors: &[(usize, String)],
    layout: &Layout,
    tokens: &[Token],
    files: &[SourceFile],
) -> Unparsed {
    let (offset, message) = &errors[0];
    let at = layout.token(*offset);
    let place = (!layout.is_in_header(*offset)).then(|| tree::place(tokens, files, &(at..at + 1)));
    let reason = format!("libclang cannot parse the program: {message}");
    let error = Error::Unsupported(Omission { place, reason });
    match Vec::from_iter(errors.iter().filter_map(|it| undeclared(&it.1))) {
        names if names.is_empty() => Unparsed::Failed(error),
        names => Unparsed::Undeclared(names, error),
    }
}

/// The name that one of clang's messages says it does not know.
fn undeclared(message: &str) -> Option<String> {
    let is_about_name = message.contains("undeclared") || message.contains("unknown type name");
    message.split('\'').nth(1).filter(|_| is_about_name).map(String::from)
}
