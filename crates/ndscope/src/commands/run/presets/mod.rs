//! `--preset`: fills in what the command line leaves out, from an `ndscope.toml`.

mod file;
mod place;
mod preset;
mod source;

use super::Arguments;
use anyhow::{bail, ensure};
use clap::{ArgGroup, ValueHint};
pub use file::PresetFile;
use ndscope_model::text::shell_word;
use ndscope_remote::Host;
pub use place::find;
use preset::{Preset, Stated};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The group of the flags that can turn the counters on.
pub const MAY_SAMPLE: &str = "may_sample";

#[derive(clap::Args)]
#[group(id = "presetting")]
#[command(group = ArgGroup::new(MAY_SAMPLE).multiple(true))]
pub struct Choice {
    /// Take the program and its setting from this preset of ndscope.toml; other flags win
    #[arg(long, value_name = "NAME", group = MAY_SAMPLE)]
    preset: Option<String>,
    /// The file of presets [default: ndscope.toml in this folder, or the nearest above it]
    #[arg(long, value_name = "FILE", requires = "preset", value_hint = ValueHint::FilePath)]
    preset_file: Option<PathBuf>,
    /// Leave out the counters that the preset asks for
    #[arg(long, requires = "preset", conflicts_with = "counters")]
    no_counters: bool,
}

/// A run on another machine.
pub(super) struct Elsewhere {
    pub host: Host,
    pub environment: Vec<(OsString, OsString)>,
}

/// `host` is that of `--on`. For a run on this machine, it also gives this process the preset's
/// environment, so no other thread may have been started.
pub(super) fn apply(
    arguments: &mut Arguments,
    host: Option<Host>,
) -> anyhow::Result<Option<Elsewhere>> {
    let Some(name) = &arguments.preset.preset else {
        return Ok(host.map(|host| Elsewhere { host, environment: Vec::new() }));
    };
    let file = match &arguments.preset.preset_file {
        Some(path) if path.is_dir() => PresetFile::read(&path.join(place::FILE_NAME))?,
        Some(path) => PresetFile::read(path)?,
        None => PresetFile::read(&place::require(name)?)?,
    };
    let preset = file.preset(name)?;
    let host = host.map(Ok).or_else(|| other_host(preset.host.as_ref()?)).transpose()?;

    arguments.timeout = arguments.timeout.or(preset.timeout_ns);
    arguments.counters |= preset.counters && !arguments.preset.no_counters;
    ensure!(
        arguments.counters || arguments.counters_interval.is_none() && !arguments.wait_for_counters,
        "--counters-interval and --wait-for-counters need --counters, or `counters = true` in the preset"
    );
    let Some(host) = host else {
        return place_here(arguments, preset, &file.folder).map(|()| None);
    };
    // The file's folder means nothing there, so paths count as those of the command line do.
    set_command(arguments, preset, preset.program.as_ref().map(|it| it.text.clone().into()))?;
    let folder = preset.folder.as_ref().map(|it| PathBuf::from(&it.text));
    arguments.directory = arguments.directory.take().or(folder);
    let environment = preset.environment.iter().map(|(name, value)| (name.into(), value.into()));
    Ok(Some(Elsewhere { host, environment: environment.collect() }))
}

fn place_here(arguments: &mut Arguments, preset: &Preset, base: &Path) -> anyhow::Result<()> {
    for (variable, value) in &preset.environment {
        // SAFETY: this is the only thread.
        unsafe { std::env::set_var(variable, value) };
    }
    let folder = folder(preset, base);
    let program = preset.program.as_ref().map(|it| locate(it, base, folder.as_deref().ok()));
    set_command(arguments, preset, program.transpose()?)?;
    // A program from the command line runs where it was typed, unless the preset says where.
    if arguments.directory.is_none() && (preset.program.is_some() || preset.folder.is_some()) {
        arguments.directory = Some(folder?);
    }
    Ok(())
}

/// `program` is the preset's own.
fn set_command(
    arguments: &mut Arguments,
    preset: &Preset,
    program: Option<OsString>,
) -> anyhow::Result<()> {
    let mut added = std::mem::take(&mut arguments.command).into_iter();
    let program = program.or_else(|| added.next()).ok_or_else(|| {
        preset
            .place
            .error("this preset has no program\nadd `program = \"./app\"`, or give one after --")
    })?;
    let own = preset.arguments.iter().map(OsString::from);
    arguments.command = [program].into_iter().chain(own).chain(added).collect();
    Ok(())
}

/// `None` if it names this machine.
fn other_host(host: &Stated) -> Option<anyhow::Result<Host>> {
    let (own, text) = (ndscope_launch::host_name(), host.text.trim());
    let short = own.split('.').next().unwrap_or_default();
    let names = ["", "local", "localhost", "127.0.0.1", "::1", &own, short];
    let is_here = names.iter().any(|name| name.eq_ignore_ascii_case(text));
    (!is_here).then(|| text.parse().map_err(|why| host.place.error(format!("`host`: {why}"))))
}

/// Where the program runs.
fn folder(preset: &Preset, base: &Path) -> anyhow::Result<PathBuf> {
    let Some(stated) = &preset.folder else { return Ok(base.to_owned()) };
    let folder = resolve(&stated.text, base);
    match std::fs::read_dir(&folder) {
        Ok(_) => Ok(folder),
        Err(cause) => {
            Err(stated.place.error(format!("cannot run in {}: {cause}", folder.display())))
        }
    }
}

/// A path counts from `base`, and a bare name is looked for on the `PATH`. Failing that, either may
/// be in `base` or `folder`. What is nowhere is left for the recording to explain.
fn locate(program: &Stated, base: &Path, folder: Option<&Path>) -> anyhow::Result<OsString> {
    let find = |name: &str| {
        let search = std::env::var_os("PATH").filter(|_| !name.contains('/')).unwrap_or_default();
        if std::env::split_paths(&search).any(|it| it.is_absolute() && it.join(name).is_file()) {
            return Some(name.into());
        }
        [base].into_iter().chain(folder).map(|it| resolve(name, it)).find(|it| it.is_file())
    };
    let name = program.text.as_str();
    let found: PathBuf = match (find(name), name.split_once(' ')) {
        (Some(found), _) => found,
        (None, Some((first, _))) if find(first).is_some() => bail!(program.place.error(format!(
            "there is no program named {}\nput its arguments under `arguments`, or the whole line under `command`",
            shell_word(name)
        ))),
        (None, _) if name.contains('/') => resolve(name, base),
        (None, _) => name.into(),
    };
    Ok(found.into())
}

fn resolve(path: &str, base: &Path) -> PathBuf {
    let in_home = Path::new(path).strip_prefix("~").ok().zip(std::env::home_dir());
    in_home.map_or_else(|| base.join(path), |(rest, home)| home.join(rest)).components().collect()
}
