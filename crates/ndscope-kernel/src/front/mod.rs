//! From a capsule to its kernel's trees.

mod device_macros;
mod subject;

pub use subject::{Subject, spread};

use crate::preprocess::{DeviceMacros, Stop, Token, expand_aside, preprocess};
use crate::syntax::{self, Program, Source, Unparsed};
use crate::{Error, Job};
use ndscope_device::replay::Failure;
use ndscope_model::capsule::{Code, Recipe};
use ndscope_model::kernel::Omission;
use std::collections::BTreeMap;
use std::rc::Rc;

/// What parsing needs of the device's compiler.
pub trait Device {
    /// Afterwards `macros` has each of `names`.
    fn learn(
        &mut self,
        flags: &str,
        names: &[String],
        macros: &mut DeviceMacros,
    ) -> Result<(), Error>;

    /// See [`blame`].
    fn blame(&mut self, error: Error) -> Error;
}

impl Device for Job<'_> {
    fn learn(
        &mut self,
        flags: &str,
        names: &[String],
        macros: &mut DeviceMacros,
    ) -> Result<(), Error> {
        device_macros::learn(self, flags, names, macros)
    }

    fn blame(&mut self, error: Error) -> Error {
        blame(self, error)
    }
}

#[derive(Default)]
pub struct Front {
    /// By the options that may change them.
    macros: BTreeMap<String, DeviceMacros>,
    /// The latest last.
    parsed: Vec<(Recipe, String, Rc<Program>)>,
}

/// Parsed programs that are kept for a kernel's later launches.
const KEPT: usize = 8;

impl Front {
    pub fn subject(&mut self, job: &mut Job<'_>) -> Result<Subject, Error> {
        let manifest = &job.capsule.manifest;
        let prepared = ndscope_capsule::prepare(&job.capsule.folder, manifest, job.edits);
        let (recipe, kernel) = (prepared.map_err(Failure::from)?.recipe, manifest.kernel.clone());
        let known = self.parsed.iter().position(|it| it.1 == kernel && it.0 == recipe);
        let program = match known {
            Some(at) => self.parsed.remove(at).2,
            None => self.parse(job, &recipe, &kernel)?.into(),
        };
        self.parsed.drain(..self.parsed.len().saturating_sub(KEPT));
        self.parsed.push((recipe.clone(), kernel, program.clone()));
        Subject::new(program, recipe, job)
    }

    pub fn parse(
        &mut self,
        device: &mut dyn Device,
        recipe: &Recipe,
        kernel: &str,
    ) -> Result<Program, Error> {
        syntax::library().map_err(Error::NoLibclang)?;
        let (mut units, mut has_binary) = (Vec::new(), false);
        gather(recipe, &mut units, &mut has_binary);
        // The device's macros that the code uses and libclang does not know.
        let mut used = Vec::<String>::new();
        loop {
            let sources =
                units.iter().map(|(text, options)| self.source(device, text, options, &used));
            match syntax::parse(sources.collect::<Result<_, _>>()?, kernel) {
                Ok(program) => return Ok(program),
                Err(Unparsed::Failed(Error::Replay(Failure::Mismatch(_)))) if has_binary => {
                    return Err(Error::NoSource);
                }
                Err(Unparsed::Failed(error)) => return Err(device.blame(error)),
                Err(Unparsed::Undeclared(mut names, error)) => {
                    names.retain(|it| !used.contains(it));
                    if names.is_empty() {
                        return Err(device.blame(error));
                    }
                    used.extend(names);
                }
            }
        }
    }

    fn source(
        &mut self,
        device: &mut dyn Device,
        text: &str,
        options: &str,
        used: &[String],
    ) -> Result<Source, Error> {
        let definitions = self.definitions(device, options, used)?;
        let flags = flags(options);
        let macros = self.macros.entry(flags.clone()).or_default();
        loop {
            match preprocess(text, options, macros) {
                Ok(preprocessed) => return Ok(Source { preprocessed, definitions }),
                Err(Stop::Ask(names)) => device.learn(&flags, &names, macros)?,
                Err(Stop::Error { place, message }) => {
                    let reason = format!("the source cannot be preprocessed: {message}");
                    return Err(device.blame(Error::Unsupported(Omission { place, reason })));
                }
            }
        }
    }

    /// A `#define` for each of `names` that the device has.
    pub fn definitions(
        &mut self,
        device: &mut dyn Device,
        options: &str,
        names: &[String],
    ) -> Result<String, Error> {
        let flags = flags(options);
        let macros = self.macros.entry(flags.clone()).or_default();
        device.learn(&flags, names, macros)?;
        let define = |name| Some(format!("#define {name} {}\n", macros.get(name)?.as_ref()?));
        Ok(names.iter().filter_map(define).collect())
    }

    /// The tokens of `text`, with the macros as they are at one of the program's, or else what is
    /// wrong with it.
    pub fn expand(
        &mut self,
        device: &mut dyn Device,
        (recipe, program): (&Recipe, &Program),
        token: usize,
        text: &str,
    ) -> Result<Result<Vec<Token>, String>, Error> {
        let mut units = Vec::new();
        gather(recipe, &mut units, &mut false);
        let unit = program.unit_at(token).filter(|&it| it < units.len()).ok_or(Error::NoSource)?;
        let ((source, options), before) = (&units[unit], token - program.units[unit].span.start);
        let flags = flags(options);
        let macros = self.macros.entry(flags.clone()).or_default();
        loop {
            match expand_aside(source, options, macros, before, text) {
                Ok(tokens) => return Ok(Ok(tokens)),
                Err(Stop::Ask(names)) => device.learn(&flags, &names, macros)?,
                Err(Stop::Error { message, .. }) => return Ok(Err(message)),
            }
        }
    }
}

/// The options that may change the device's macros.
fn flags(options: &str) -> String {
    Vec::from_iter(options.split_whitespace().filter(|it| it.starts_with("-cl-"))).join(" ")
}

/// The text and the options of each unit that has source.
fn gather<'a>(recipe: &'a Recipe, units: &mut Vec<(String, &'a str)>, has_binary: &mut bool) {
    match &recipe.code {
        Code::Source(text) => units.push((String::from_utf8_lossy(text).into(), &recipe.options)),
        Code::Link(parts) => parts.iter().for_each(|it| gather(it, units, has_binary)),
        Code::Binary(_) | Code::Spirv { .. } => *has_binary = true,
    }
}

/// If the device rejects the program as it is written, that is the better explanation.
pub fn blame(job: &mut Job<'_>, error: Error) -> Error {
    if !matches!(error, Error::Unsupported(_)) {
        return error;
    }
    match job.replayer.build(job.edits, job.build_patience) {
        Err(failure @ Failure::Build { .. }) => failure.into(),
        Err(_) => error,
        Ok(built) => {
            job.replayer.release(built.id);
            error
        }
    }
}
