//! `ndscope fetch`: what a lost connection has left on a host, or any trace or capsule there.

use super::summary::summarize;
use crate::remote::console::Console;
use crate::remote::results::{self, Kind, Target};
use crate::remote::{self, task};
use crate::terminal::{self, DONE};
use anyhow::{anyhow, bail, ensure};
use clap::ValueHint;
use ndscope_model::capsule::MANIFEST;
use ndscope_model::text::{bytes, shell_word};
use ndscope_remote::{Connection, Found, Host, Offer, Patience, State, Waiting};
use ndscope_report::Column::{Left, Right};
use ndscope_report::{Page, View};
use ndscope_trace::Trace;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// As for --on; HOST:JOB does too
    #[arg(value_name = "[USER@]HOST", value_hint = ValueHint::Hostname)]
    host: String,
    /// A job that --on has left there, or the folder of a trace or a capsule [default: list the jobs]
    #[arg(value_name = "JOB")]
    wanted: Option<OsString>,
    /// The trace's or the capsule's folder; for other results, the folder that gets them [default: here]
    #[arg(short, long, value_name = "FOLDER", value_hint = ValueHint::DirPath)]
    output: Option<PathBuf>,
    /// Replace a result that is there
    #[arg(long)]
    force: bool,
    /// End a job that still runs: SIGTERM, then SIGKILL 10 s later
    #[arg(long, conflicts_with = "now")]
    stop: bool,
    /// Take what a run has recorded so far, and leave it running
    #[arg(long)]
    now: bool,
    /// Remove the job from the host, and copy nothing
    #[arg(long, conflicts_with_all = ["output", "force", "now"])]
    discard: bool,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

impl Arguments {
    fn source(&self) -> anyhow::Result<(Host, Option<OsString>)> {
        let joined = self.host.split_once(':').filter(|(host, rest)| {
            self.wanted.is_none() && *host != "ssh" && !host.contains('[') && !rest.contains(':')
        });
        let (host, wanted) = match joined {
            Some((host, wanted)) => (host, Some(wanted.into()).filter(|_| !wanted.is_empty())),
            None => (self.host.as_str(), self.wanted.clone()),
        };
        Ok((host.parse().map_err(|why| anyhow!("{}: {why}", shell_word(host)))?, wanted))
    }

    fn patience(&self) -> Patience {
        match (self.stop, self.now) {
            (true, _) => Patience::Stop,
            (_, true) => Patience::Now,
            _ => Patience::Wait,
        }
    }

    /// For a result that the host calls `name`.
    fn target(&self, name: &OsStr, kind: Kind, is_alone: bool) -> anyhow::Result<Target> {
        let path = match &self.output {
            Some(path) if is_alone => path.clone(),
            // Such a file may be some program's settings.
            _ if name.as_encoded_bytes().starts_with(b".") => bail!(results::unasked(name)),
            folder => folder.as_deref().unwrap_or("".as_ref()).join(name),
        };
        let is_in_the_way = kind == Kind::File && path.symlink_metadata().is_ok() && !self.force;
        ensure!(
            !is_in_the_way,
            "{} exists\nchoose another folder with -o, or replace it with --force",
            path.display()
        );
        Ok(Target { path, kind, replaces: self.force })
    }
}

pub fn execute(arguments: &Arguments) -> anyhow::Result<u8> {
    let (host, wanted) = arguments.source()?;
    let Arguments { output, force, stop, now, discard, json, .. } = arguments;
    let is_about_one = output.is_some() || *force || *stop || *now || *discard;
    ensure!(wanted.is_some() || !is_about_one, "name the job; `ndscope fetch {host}` lists them");
    ensure!(
        wanted.is_none() || !json,
        "--json is for the list; `ndscope summary --json` reads a trace"
    );
    let console = Console::default();
    let connection = Connection::open(&host, &console)?;
    let Some(wanted) = wanted else {
        let jobs = connection.list()?;
        connection.close();
        return list(&host, &jobs, *json).map(|()| DONE);
    };
    let found = connection.find(&wanted)?;
    let name = shell_word(&wanted.to_string_lossy());
    ensure!(
        found.is_job || !stop && !discard,
        "{name} is not a job of --on, so ndscope neither stops nor removes it"
    );
    if *discard {
        if found.is_running {
            ensure!(*stop, "{name} is still running; add --stop to end it");
            connection.await_offer(Patience::Stop)?;
        }
        connection.remove_job()?;
        connection.close();
        terminal::say(&format!("removed {name} from {host}"));
        return Ok(DONE);
    }
    fetch(arguments, connection, (&host, &wanted), &found)
}

fn fetch(
    arguments: &Arguments,
    connection: Connection<'_>,
    (host, wanted): (&Host, &OsStr),
    found: &Found,
) -> anyhow::Result<u8> {
    // Not only after a long wait.
    let alone = found.one_folder.as_ref().map(|name| {
        let mut target = arguments.target(name.first(), Kind::Trace, true)?;
        if target.path.join(MANIFEST).exists() {
            target.kind = Kind::Capsule;
        }
        target.check().map(|_| target)
    });
    let (alone, name) = (alone.transpose()?, wanted.to_string_lossy());
    if found.is_running && arguments.patience() == Patience::Wait {
        let stop = if found.is_job { ", and --stop ends it" } else { "" };
        terminal::say(&format!(
            "{} is still running on {host}; waiting for its end\n\
             Ctrl-C leaves it running, --now takes what it has so far{stop}",
            shell_word(&name)
        ));
    }
    let bring = |offer: Offer| {
        if let Some(folder) = arguments.output.as_ref().filter(|_| alone.is_none()) {
            Target { path: folder.clone(), kind: Kind::Trace, replaces: false }.make_folder()?;
        }
        let target_of = |result: &OsStr| {
            ensure!(
                found.one_folder.as_ref().is_none_or(|it| it.first() == result),
                results::unasked(result)
            );
            arguments.target(result, results::kind_of(&offer, result), alone.is_some())
        };
        results::bring(&connection, &offer, target_of).map(|brought| (offer, brought))
    };
    let (offer, brought) =
        match connection.await_offer(arguments.patience()).map_err(Into::into).and_then(bring) {
            Ok(done) => done,
            Err(error) => {
                let folder = arguments.output.clone().map(|path| Target {
                    path,
                    kind: Kind::Trace,
                    replaces: arguments.force,
                });
                let again = remote::fetch_command(host, wanted, alone.or(folder).as_ref());
                return Ok(task::tell(
                    &error,
                    &format!("nothing is lost on {host}; to go on:\n{again}"),
                ));
            }
        };
    if found.is_job {
        task::clean_up(connection, &offer, (host, wanted), alone.as_ref());
    } else {
        connection.close();
    }
    let places = brought.targets.iter().map(|it| shell_word(&it.path.to_string_lossy()));
    let mut news = match Vec::from_iter(places).join(", ") {
        none if none.is_empty() => "it has left no files".to_owned(),
        places => format!("fetched {places} ({})", bytes(offer.bytes())),
    };
    if brought.resumed_bytes != 0 {
        news += &format!(", of which {} had been copied before", bytes(brought.resumed_bytes));
    }
    if let Some(status @ 1..) = offer.status {
        news += &format!("\nthe command ended with exit status {status}");
    }
    terminal::say(&news);
    brought
        .targets
        .iter()
        .filter(|it| it.kind == Kind::Trace)
        .for_each(|it| show_summary(&it.path));
    Ok(DONE)
}

/// As `run` would have. A folder of other results has none.
fn show_summary(folder: &Path) {
    let Ok(trace) = Trace::open(folder) else { return };
    let styled = terminal::is_styled(&std::io::stderr());
    let view = View { trace: Some(&folder.to_string_lossy()), all: false, styled };
    terminal::print_on_stderr(&format!("\n{}", ndscope_report::summary(&summarize(&trace), &view)));
}

fn list(host: &Host, jobs: &[Waiting], as_json: bool) -> anyhow::Result<()> {
    if as_json {
        let row = |Waiting { job, command, age_secs, state, bytes }: &Waiting| {
            let status = if let State::Ended(status) = state { *status } else { None };
            serde_json::json!({
                "job": job, "command": command, "age_secs": age_secs, "bytes": bytes,
                "running": *state == State::Running, "exit_status": status,
            })
        };
        return terminal::print_json(
            &serde_json::json!({ "jobs": Vec::from_iter(jobs.iter().map(row)) }),
        );
    }
    let Some(last) = jobs.last() else {
        terminal::say(&format!("no job waits on {host}"));
        return Ok(());
    };
    let row = |it: &Waiting| {
        let state = match it.state {
            State::Running => "still running".into(),
            State::Ended(Some(status)) => format!("exit status {status}"),
            State::Ended(None) => "ending unknown".into(),
        };
        [it.job.clone(), age(it.age_secs), bytes(it.bytes), state, it.command.clone()]
    };
    let mut page = Page::new(terminal::is_styled(&std::io::stdout()));
    let columns = [Left("job"), Right("age"), Right("size"), Left("ending"), Left("command")];
    page.table(columns, jobs.iter().map(row), usize::MAX);
    page.gap();
    page.line(&format!("to get one: {}", remote::fetch_command(host, last.job.as_ref(), None)));
    terminal::print(&page.into_text())
}

fn age(secs: u64) -> String {
    let units = [(86_400, "d"), (3600, "h"), (60, "min")];
    let (length, unit) = units.into_iter().find(|it| secs >= 2 * it.0).unwrap_or((1, "s"));
    format!("{} {unit}", secs / length)
}
