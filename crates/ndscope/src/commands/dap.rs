//! `ndscope dap`: a launch configuration does what `cd`, `env` and `ndscope debug` would.

use super::debug::Arguments;
use crate::terminal;
use anyhow::{Context, anyhow, bail, ensure};
use clap::{ArgMatches, Args, FromArgMatches};
use ndscope_debug::dap;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::{AsFd, AsRawFd};
use std::path::PathBuf;

/// The key under which `--on` gives a host the words of `debug`, or why there are none.
pub const PREPARED: &str = "ndscopePrepared";

pub fn execute() -> anyhow::Result<u8> {
    let (input, output) = claim_streams().context("cannot take over stdin and stdout")?;
    let mut surroundings = Surroundings { folder: env::current_dir().ok(), replaced: Vec::new() };
    dap::serve(BufReader::new(input), output, &mut |json, interrupt, output| {
        let mut configuration: Configuration = dap::parse(json)?;
        let prepared = configuration.ndscope_prepared.take().transpose()?;
        // Only VS Code's extension turns the key into the flag.
        if let (None, Some(host)) =
            (&prepared, configuration.host.take().filter(|it| !it.is_empty()))
        {
            return Err(format!("`host`: have the editor start `ndscope dap --on {host}`"));
        }
        let setting = (surroundings.enter(&configuration))
            .and_then(|()| parse(prepared.map_or_else(|| configuration.words(), Ok)?))
            .and_then(|(_, it)| Arguments::from_arg_matches(&it)?.setting(interrupt, Some(output)));
        setting.map_err(|error| format!("{error:#}"))
    })?;
    Ok(terminal::DONE)
}

/// Afterwards no library and no child process can read or write the protocol's streams.
fn claim_streams() -> io::Result<(File, File)> {
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    let nothing = File::open("/dev/null")?;
    let swaps =
        [(nothing.as_raw_fd(), libc::STDIN_FILENO), (libc::STDERR_FILENO, libc::STDOUT_FILENO)];
    for (from, to) in swaps {
        // SAFETY: it replaces a standard descriptor, which nothing owns.
        if unsafe { libc::dup2(from, to) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok((input.into(), output.into()))
}

/// Editors add keys of their own, so an unknown one is no error.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Configuration {
    program: Option<String>,
    args: Option<Vec<String>>,
    stdin: Option<String>,
    cwd: Option<PathBuf>,
    program_cwd: Option<String>,
    host: Option<String>,
    env: Option<BTreeMap<String, Option<String>>>,
    kernel: Option<String>,
    launch: Option<u64>,
    rank: Option<u32>,
    source_dirs: Option<Paths>,
    ignore_pointers: Option<bool>,
    attach: Option<String>,
    capsule: Option<Paths>,
    device: Option<Device>,
    check: Option<bool>,
    nan: Option<bool>,
    source: Option<Paths>,
    includes: Option<Paths>,
    options: Option<String>,
    timeout: Option<f64>,
    build_timeout: Option<f64>,
    ndscope_prepared: Option<Result<Vec<String>, String>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a path or a list of paths")]
enum Paths {
    One(String),
    Many(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected an index, gpu, cpu, or part of a name")]
enum Device {
    Index(u32),
    Name(String),
}

fn listed(paths: Option<Paths>) -> Vec<String> {
    match paths {
        Some(Paths::One(path)) => vec![path],
        Some(Paths::Many(paths)) => paths,
        None => Vec::new(),
    }
}

impl Configuration {
    /// By way of a command line, so that the checks and the defaults are those of `debug`.
    fn words(self) -> anyhow::Result<Vec<String>> {
        let (capsules, args) = (listed(self.capsule), self.args.unwrap_or_default());
        match (&self.program, capsules.is_empty()) {
            (None, true) => bail!("the launch configuration needs a `program` or a `capsule`"),
            (Some(_), false) => bail!("give either `program` or `capsule`, not both"),
            (None, false) => ensure!(
                args.is_empty() && self.stdin.is_none(),
                "`args` and `stdin` are for a `program`, not for a `capsule`"
            ),
            (Some(_), true) => {}
        }
        ensure!(self.check == Some(true) || self.nan != Some(true), "`nan` needs `check`");
        ensure!(self.kernel.is_some() || self.launch.is_none(), "`launch` needs `kernel`");

        let device = self.device.map(|it| match it {
            Device::Index(index) => index.to_string(),
            Device::Name(name) => name,
        });
        let flags = [
            ("--device", Vec::from_iter(device)),
            ("-C", Vec::from_iter(self.program_cwd)),
            ("--stdin", Vec::from_iter(self.stdin)),
            ("--kernel", Vec::from_iter(self.kernel)),
            ("--launch", Vec::from_iter(self.launch.map(|it| it.to_string()))),
            ("--rank", Vec::from_iter(self.rank.map(|it| it.to_string()))),
            ("--source-dir", listed(self.source_dirs)),
            ("--attach", Vec::from_iter(self.attach)),
            ("--source", listed(self.source)),
            ("-I", listed(self.includes)),
            ("--options", Vec::from_iter(self.options)),
            ("--timeout", Vec::from_iter(self.timeout.map(|it| it.to_string()))),
            ("--build-timeout", Vec::from_iter(self.build_timeout.map(|it| it.to_string()))),
        ];
        let switches = [
            ("--check", self.check),
            ("--nan", self.nan),
            ("--ignore-pointers", self.ignore_pointers),
        ];
        let switches = switches.into_iter().filter(|it| it.1 == Some(true));
        let mut words = Vec::from_iter(switches.map(|it| it.0.to_owned()));
        for (flag, values) in flags {
            words.extend(values.iter().map(|it| format!("{flag}={it}")));
        }
        let unlike_flag = |it: String| if it.starts_with('-') { format!("./{it}") } else { it };
        words.extend(capsules.into_iter().map(unlike_flag));
        words.extend(self.program.into_iter().flat_map(|it| ["--".to_owned(), it]).chain(args));
        Ok(words)
    }
}

fn parse(words: Vec<String>) -> anyhow::Result<(clap::Command, ArgMatches)> {
    let mut command = Arguments::augment_args(clap::Command::new("debug")).no_binary_name(true);
    let matches = command.try_get_matches_from_mut(words).map_err(|error| {
        let text = error.to_string();
        anyhow!("{}", text.lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    Ok((command, matches))
}

/// The command line of `debug` that a launch configuration stands for.
pub fn command_line(json: &serde_json::Value) -> anyhow::Result<(clap::Command, ArgMatches)> {
    parse(dap::parse::<Configuration>(json).map_err(anyhow::Error::msg)?.words()?)
}

/// The folder and the environment are ndscope's own, and not only the program's, because the
/// processes that run launches again must find the same drivers and files.
struct Surroundings {
    /// Where ndscope was started.
    folder: Option<PathBuf>,
    /// The variables that the last configuration changed, with their values before it.
    replaced: Vec<(String, Option<OsString>)>,
}

impl Surroundings {
    fn enter(&mut self, configuration: &Configuration) -> anyhow::Result<()> {
        let folder = PathBuf::from_iter(self.folder.iter().chain(&configuration.cwd));
        if !folder.as_os_str().is_empty() {
            env::set_current_dir(&folder)
                .with_context(|| format!("`cwd`: cannot enter {}", folder.display()))?;
        }
        self.replaced.drain(..).for_each(|(name, value)| set_variable(&name, value));
        for (name, value) in configuration.env.iter().flatten() {
            let has_nul = value.as_ref().is_some_and(|it| it.contains('\0'));
            let is_fit = !name.is_empty() && !name.contains(['=', '\0']) && !has_nul;
            ensure!(is_fit, "`env`: {name:?} cannot be a variable with this value");
            self.replaced.push((name.clone(), env::var_os(name)));
            set_variable(name, value.as_ref().map(OsString::from));
        }
        Ok(())
    }
}

fn set_variable(name: &str, value: Option<OsString>) {
    // SAFETY: no engine exists while a configuration is read. The only other threads carry
    // messages and a program's output, and call nothing that reads the environment.
    unsafe {
        match value {
            Some(value) => env::set_var(name, value),
            None => env::remove_var(name),
        }
    }
}
