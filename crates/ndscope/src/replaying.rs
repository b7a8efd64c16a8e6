//! What the commands that run a capsule share: their flags, and their child process.

use crate::{terminal, values};
use clap::ValueHint;
use ndscope_capsule::{Capsule, Edits, sources_of};
use ndscope_device::replay::{self, Built, Failure, Replayer};
use ndscope_model::capsule::{Manifest, Recipe, Tolerance};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// The hidden subcommand that calls [`serve`].
pub const WORKER: &str = "replay-worker";

const USUAL_PATIENCE: Duration = Duration::from_secs(60);
/// A launch that was slow in its program may take this many times as long.
const SLOWDOWN: u32 = 10;

#[derive(Clone, clap::Args)]
#[group(id = "replaying")]
pub struct Flags {
    /// An index, gpu, cpu, or part of a name [default: the captured device, or else the first GPU]
    #[arg(long)]
    pub device: Option<String>,
    /// Use this file in place of one of the capsule's sources; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub source: Vec<PathBuf>,
    /// Look for headers here before the capsule; may be repeated
    #[arg(short = 'I', value_name = "FOLDER", value_parser = values::folder, value_hint = ValueHint::DirPath)]
    pub folders: Vec<PathBuf>,
    /// Build with these options in place of the capsule's
    #[arg(long, allow_hyphen_values = true)]
    pub options: Option<String>,
    /// Let a floating-point value differ by this share of the expected one, such as 1e-5
    #[arg(long, value_name = "SHARE", value_parser = tolerance)]
    rtol: Option<f64>,
    /// Let any number differ by this much; adds to --rtol
    #[arg(long, value_name = "AMOUNT", value_parser = tolerance)]
    atol: Option<f64>,
    /// Let a floating-point value differ by this many units in its last place
    #[arg(long, value_name = "N")]
    ulps: Option<u64>,
    /// Take a launch to hang after this time [default: 60, or 10 times the captured time]
    #[arg(long, value_name = "SECS", value_parser = patience)]
    pub timeout: Option<Duration>,
    /// Take the compiler to hang after this time
    #[arg(long, value_name = "SECS", value_parser = patience, default_value = "300")]
    pub build_timeout: Duration,
}

fn tolerance(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|it: &f64| it.is_finite() && *it >= 0.0);
    number.ok_or_else(|| "give a number from 0, such as 0.001 or 1e-6".into())
}

fn patience(text: &str) -> Result<Duration, String> {
    let ns = Some(values::seconds(text)?).filter(|&ns| ns != 0);
    ns.map(Duration::from_nanos).ok_or_else(|| "it must be more than 0".into())
}

impl Flags {
    /// From `--source`, `-I` and `--options`, with no macros yet.
    pub fn edits(&self) -> Edits {
        let (sources, folders) = (self.source.clone(), self.folders.clone());
        Edits { sources, folders, options: self.options.clone(), ..Edits::default() }
    }

    pub fn tolerance(&self) -> Tolerance {
        Tolerance {
            relative: self.rtol.unwrap_or(0.0),
            absolute: self.atol.unwrap_or(0.0),
            ulps: self.ulps.unwrap_or(0),
        }
    }

    /// For one launch.
    pub fn patience(&self, capsule: &Capsule) -> Duration {
        let captured = capsule.manifest.captured.as_ref().and_then(|it| it.duration_ns);
        let slow = Duration::from_nanos(captured.unwrap_or(0)) * SLOWDOWN;
        self.timeout.unwrap_or(slow.max(USUAL_PATIENCE))
    }

    /// Opens the capsule on `--device`, in a child process.
    pub fn start(&self, capsule: &Capsule) -> Result<Replayer, Failure> {
        let worker = || {
            // Unlike the program's path, this outlasts an upgrade during a long session.
            let mut command = Command::new("/proc/self/exe");
            // Ctrl-C is for ndscope, which may want to go on. The child ends when ndscope does.
            command.arg0("ndscope").arg(WORKER).process_group(0);
            command
        };
        Replayer::start(worker, capsule, self.device.as_deref())
    }
}

/// For a launch that may hang, where one like it took `usual`.
pub fn patience_beside(usual: Duration) -> Duration {
    Duration::from_secs(1) + usual * SLOWDOWN
}

/// The words of the sources, and of the values that the options give to macros.
pub fn words(mut recipe: Recipe, kernel: &str) -> Vec<String> {
    let mut text = String::new();
    for (source, options) in sources_of(&mut recipe, kernel) {
        let values = options.split_whitespace().filter_map(|it| Some(it.split_once('=')?.1));
        text +=
            &format!("{} {} ", String::from_utf8_lossy(source), Vec::from_iter(values).join(" "));
    }
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    words.filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// Gives the arguments that have no name or type those of the kernel's parameters.
pub fn name_arguments(manifest: &mut Manifest, built: &Built) {
    for (argument, parameter) in manifest.arguments.iter_mut().zip(&built.parameters) {
        let known = |text: &String| Some(text.clone()).filter(|it| !it.is_empty());
        argument.name = argument.name.take().or(known(&parameter.name));
        argument.type_name = argument.type_name.take().or(known(&parameter.type_name));
    }
}

/// Why one launch of this build may differ from the next, if its program keeps a state.
pub fn lasting_variables(built: &Built) -> Option<&'static str> {
    let why = "the program has variables in global memory, which are not restored between launches";
    built.has_variables.then_some(why)
}

pub fn serve() -> anyhow::Result<u8> {
    replay::serve()?;
    Ok(terminal::DONE)
}
