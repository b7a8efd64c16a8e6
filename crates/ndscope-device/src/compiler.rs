//! A device's compiler in a child process, where it may crash or hang.
//!
//! Each step is a question of its own, so that a late crash does not lose the earlier answers.

use std::io::{self, Read, Seek, SeekFrom};
use std::process::Command;
use std::time::Duration;

use ndscope_model::capsule::{BuiltKernel, Bytes, Code, Parameter, Recipe};
use ndscope_model::{Multiprocessor, Usages};
use opencl3::context::Context;
use opencl3::device::Device;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::child::{self, Child, Lost};
use crate::compile::Program;
use crate::error::{During, Error};
use crate::{choose, discovery, nvidia, platforms, signature};

/// Of what a compiler printed before it crashed.
const LAST_WORDS_BYTES: u64 = 600;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Target {
    Index(usize),
    /// The device with this name if there is one, or else the first GPU, or else the first device.
    Named(String),
}

/// The outcome of a build that ran to its end.
#[derive(Debug, Serialize, Deserialize)]
pub struct Built {
    /// For [`diagnostics`](crate::diagnostics).
    pub log: String,
    /// `None` if the compiler rejected the program.
    pub kernels: Option<Vec<BuiltKernel>>,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// With the end of what the compiler printed.
    #[error("the compiler was lost: {0}{1}")]
    Lost(Lost, String),
    #[error("{0}")]
    Refused(String),
}

#[derive(Serialize, Deserialize)]
enum Question {
    Open(Target, Recipe),
    Build,
    Binary,
    Usages,
    Multiprocessor,
    Declared(String),
    Resolved(String, Vec<Parameter>),
}

pub struct Compiler {
    child: Child,
    printed: std::fs::File,
    /// For each step.
    patience: Duration,
}

impl Compiler {
    /// `command` must call [`serve`].
    pub fn start(
        mut command: Command,
        target: Target,
        recipe: &Recipe,
        patience: Duration,
    ) -> Result<Self, Failure> {
        let start = || {
            let printed = tempfile::tempfile()?;
            command.stdout(printed.try_clone()?).stderr(printed.try_clone()?);
            Ok(Self { child: Child::start(command)?, printed, patience })
        };
        let mut compiler = start().map_err(|lost| Failure::Lost(lost, String::new()))?;
        compiler.ask::<()>(&Question::Open(target, recipe.clone()))?;
        Ok(compiler)
    }

    pub fn build(&mut self) -> Result<Built, Failure> {
        self.ask(&Question::Build)
    }

    /// After [`Self::build`]. NVIDIA's is PTX.
    pub fn binary(&mut self) -> Result<Vec<u8>, Failure> {
        self.ask(&Question::Binary).map(|Bytes(bytes)| bytes)
    }

    /// After [`Self::build`]. `None` on other drivers than NVIDIA's.
    pub fn usages(&mut self) -> Result<Option<Usages>, Failure> {
        self.ask(&Question::Usages)
    }

    /// For NVIDIA's driver only.
    pub fn multiprocessor(&mut self) -> Result<Multiprocessor, Failure> {
        self.ask(&Question::Multiprocessor)
    }

    /// As [`signature`](crate::signature). If the compiler is lost over the typedefs and structs,
    /// they stay unresolved.
    pub fn signature(&mut self, kernel: &str) -> Result<Vec<Parameter>, Failure> {
        let declared: Vec<Parameter> = self.ask(&Question::Declared(kernel.into()))?;
        Ok(self.ask(&Question::Resolved(kernel.into(), declared.clone())).unwrap_or(declared))
    }

    fn ask<A: DeserializeOwned>(&mut self, question: &Question) -> Result<A, Failure> {
        match self.child.ask::<Result<A, String>>(question, Some(self.patience)) {
            Ok(answer) => answer.map_err(Failure::Refused),
            Err(lost) => Err(Failure::Lost(lost, self.last_words().unwrap_or_default())),
        }
    }

    fn last_words(&mut self) -> io::Result<String> {
        let start = self.printed.metadata()?.len().saturating_sub(LAST_WORDS_BYTES);
        self.printed.seek(SeekFrom::Start(start))?;
        let mut bytes = Vec::new();
        (&self.printed).take(LAST_WORDS_BYTES).read_to_end(&mut bytes)?;
        let text = String::from_utf8_lossy(&bytes);
        let lines = text.lines().skip(usize::from(start != 0)).filter(|it| !it.trim().is_empty());
        Ok(lines.map(|line| format!("\n{line}")).collect())
    }
}

/// The child's side.
pub fn serve() -> io::Result<()> {
    let mut bench = None;
    child::serve(|question| {
        let answer = match (question, &mut bench) {
            (Question::Open(target, recipe), _) => Bench::open(&target, recipe)
                .map(|opened| bench = Some(opened))
                .map(|()| Value::Null),
            (question, Some(bench)) => bench.answer(question),
            (_, None) => Err(Error::NoDevice(None)),
        };
        answer.map_err(|error| error.to_string())
    })
}

struct Bench {
    program: Option<Program>,
    context: Context,
    recipe: Recipe,
}

impl Bench {
    fn open(target: &Target, recipe: Recipe) -> Result<Self, Error> {
        let index = match target {
            Target::Index(index) => *index,
            Target::Named(name) => choose(&platforms()?, None, Some(name))?.1.index,
        };
        let context = Context::from_device(&discovery::select(Some(index))?);
        Ok(Self { program: None, context: context.during("clCreateContext")?, recipe })
    }

    fn answer(&mut self, question: Question) -> Result<Value, Error> {
        let (context, recipe) = (&self.context, &self.recipe);
        let device = Device::new(context.default_device());
        Ok(match question {
            Question::Open(..) => unreachable!("it makes the bench"),
            Question::Build => json!(self.build()?),
            Question::Binary => json!(Bytes(self.binary()?)),
            Question::Usages if !nvidia::is_nvidia(&device) => Value::Null,
            Question::Usages => json!(nvidia::usages(context, &self.binary()?, &recipe.options)?),
            Question::Multiprocessor => json!(nvidia::multiprocessor(&device)?),
            Question::Declared(kernel) => json!(signature::declared(context, recipe, &kernel)?),
            Question::Resolved(kernel, mut parameters) => {
                signature::resolve(context, recipe, &kernel, &mut parameters);
                json!(parameters)
            }
        })
    }

    fn build(&mut self) -> Result<Built, Error> {
        let program = match Program::build(&self.context, &self.recipe) {
            Ok(program) => self.program.insert(program),
            Err(Error::Build { log }) => return Ok(Built { log, kernels: None }),
            Err(error) if is_programs_fault(&error, &self.recipe) => {
                return Ok(Built { log: error.to_string(), kernels: None });
            }
            Err(error) => return Err(error),
        };
        let names = program.kernel_names()?;
        let kernels = names.iter().map(|name| program.describe(&self.context, name));
        Ok(Built { log: program.log().into(), kernels: Some(kernels.collect::<Result<_, _>>()?) })
    }

    fn binary(&self) -> Result<Vec<u8>, Error> {
        let program = self.program.as_ref();
        program.ok_or(Error::Build { log: "nothing was built".into() })?.binary()
    }
}

/// For a failure that came without a log.
fn is_programs_fault(error: &Error, recipe: &Recipe) -> bool {
    let Error::Call { name, .. } = error else { return false };
    let is_compiled = matches!(recipe.code, Code::Binary(_) | Code::Spirv { .. });
    !is_compiled && (name.ends_with("_PROGRAM_FAILURE") || name.ends_with("_OPTIONS"))
}
