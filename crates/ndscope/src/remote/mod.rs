//! `--on`: the same command on another machine. The program and its folder are the host's; what
//! ndscope itself reads is sent there, and what it writes comes back.

pub mod console;
mod editor;
pub mod host;
mod inputs;
pub mod line;
pub mod results;
mod roles;
mod route;
pub mod task;
mod watch;

use clap::{Arg, ArgMatches, ValueHint, value_parser};
use line::Line;
use ndscope_model::text::shell_word;
use ndscope_remote::{Connection, Host};
use results::Target;
use std::ffi::OsStr;
use task::Task;

const FLAG: &str = "on";

pub fn flag() -> Arg {
    let flag = Arg::new(FLAG).long(FLAG).value_name("[USER@]HOST").value_hint(ValueHint::Hostname);
    // So that such a name gets its own message, and is not read as a flag.
    let flag = flag.allow_hyphen_values(true).value_parser(value_parser!(Host));
    flag.help(
        "Do it on that host, through ssh; the program is the host's, and ndscope's files are local",
    )
}

/// What was typed, for a command that may be done on a host.
pub struct Typed {
    pub host: Option<Host>,
    pub line: Line,
}

impl Typed {
    pub fn of(cli: &clap::Command, matches: &ArgMatches) -> Self {
        let (name, matches) = matches.subcommand().expect("a subcommand is required");
        let command = cli.find_subcommand(name).expect("it has been parsed");
        let host = matches.try_get_one::<Host>(FLAG).ok().flatten().cloned();
        Self { host, line: Line::of(command, matches) }
    }
}

/// For every command but `run`.
pub fn execute(host: &Host, line: Line) -> anyhow::Result<u8> {
    Ok(Task { line, environment: Vec::new(), trace: None }.perform(host)?.status)
}

/// As the user can type it, in any folder if it has an `output`.
pub fn fetch_command(host: &Host, wanted: &OsStr, output: Option<&Target>) -> String {
    let flags = output.map(|Target { path, replaces, .. }| {
        let path = std::path::absolute(path).unwrap_or(path.clone());
        format!(
            " -o {}{}",
            shell_word(&path.to_string_lossy()),
            if *replaces { " --force" } else { "" }
        )
    });
    let wanted = shell_word(&wanted.to_string_lossy());
    format!("{}ndscope fetch {host} {wanted}{}", Connection::settings(), flags.unwrap_or_default())
}
