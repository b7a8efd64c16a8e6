//! One command on a host, from the login to its results here.

use super::console::Console;
use super::line::Line;
use super::results::{self, Kind, Target};
use super::roles::Role;
use super::route::Route;
use super::{editor, host, inputs, watch};
use crate::terminal::{self, COULD_NOT};
use anyhow::{Context, anyhow, ensure};
use ndscope_model::capsule::MANIFEST;
use ndscope_remote::{
    Connection, Content, Delivery, Error, Host, Name, Offer, Parcel, Plan, Relay, Site, copy_input,
};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

pub struct Task {
    pub line: Line,
    /// For the worker and its program.
    pub environment: Vec<(OsString, OsString)>,
    /// `run`'s.
    pub trace: Option<ndscope_launch::Destination>,
}

pub struct Outcome {
    pub status: u8,
    /// Where the trace is, if one has come.
    pub trace: Option<PathBuf>,
}

/// A result that the command line names.
struct Expected {
    name: Name,
    /// In the mirror, as an absolute path.
    place: PathBuf,
    target: Target,
}

impl Task {
    /// A failure after the login is told here, with what has become of the command.
    pub fn perform(&self, host: &Host) -> anyhow::Result<Outcome> {
        inputs::check(&self.line)?;
        let mut targets = self.targets();
        targets.iter().try_for_each(|it| it.check().map(drop))?;
        let console = Console::default();
        let connection = Connection::open(host, &console)?;
        // Only now, since Ctrl-C at a password's prompt would leave the folders behind.
        let mut made = Vec::new();
        let outcome = self.claim(&mut targets, &mut made).and_then(|()| {
            let expected = self.name_results(targets);
            let site = connection.open_job(self.plan(&expected)?)?;
            let relay = self.prepare(&connection, &site, &expected)?;
            Ok(self.finish(connection, relay, (host, &site.job), &expected))
        });
        // A folder whose result waits on the host keeps its name for `fetch`.
        if !matches!(outcome, Ok(Err(_))) {
            made.iter().for_each(|it| _ = fs::remove_dir(it));
        }
        let status = match outcome {
            Ok(Ok(outcome)) => return Ok(outcome),
            Ok(Err(status)) => status,
            Err(error) => tell(&error, "nothing has been run"),
        };
        Ok(Outcome { status, trace: None })
    }

    fn has_program(&self) -> bool {
        self.line.has("command")
    }

    fn is_attended(&self) -> bool {
        matches!(&*self.line.name, "debug" | "dap") || self.line.has("watch")
    }

    /// Whether it may write a `KERNEL.capsule` into the working folder.
    fn may_capture(&self) -> bool {
        self.has_program()
            && self.trace.is_none()
            && !self.line.has("output")
            && !self.is_attended()
    }

    fn is_one_folder(&self) -> bool {
        self.trace.is_some() || self.line.name == "capture" && self.line.has("output")
    }

    fn targets(&self) -> Vec<Target> {
        use ndscope_launch::Destination::{Folder, Replace};
        let replaces = self.line.has("force");
        let named = self.line.given.iter().filter_map(|given| {
            let kind = match given.role {
                Role::Page | Role::Binary if given.path() != Path::new("-") => Kind::File,
                Role::NewCapsule => Kind::Capsule,
                Role::Arrays => Kind::Arrays,
                _ => return None,
            };
            Some(Target { path: given.path().into(), kind, replaces })
        });
        match &self.trace {
            Some(Folder(path) | Replace(path)) => {
                vec![Target { path: path.clone(), kind: Kind::Trace, replaces }]
            }
            _ => named.collect(),
        }
    }

    /// Makes the results' folders, which also shows that they can be written.
    fn claim(&self, targets: &mut Vec<Target>, made: &mut Vec<PathBuf>) -> anyhow::Result<()> {
        if self.trace.is_some() && targets.is_empty() {
            let program = self.line.paths(Role::Program).next().unwrap_or(Path::new(""));
            let mut tried = ndscope_launch::numbered_names(program.as_os_str(), "ndscope")
                .map(|it| (fs::create_dir(&it), it));
            let is_taken = |it: &std::io::Result<()>| {
                it.as_ref().is_err_and(|it| it.kind() == std::io::ErrorKind::AlreadyExists)
            };
            let (outcome, path) = tried.find(|it| !is_taken(&it.0)).expect("the names do not end");
            outcome.with_context(|| {
                format!(
                    "cannot write the trace to {}; choose another folder with -o",
                    path.display()
                )
            })?;
            made.push(path.clone());
            targets.push(Target { path, kind: Kind::Trace, replaces: false });
        }
        for target in targets {
            made.extend(target.make_folder()?.then(|| target.path.clone()));
        }
        Ok(())
    }

    fn name_results(&self, targets: Vec<Target>) -> Vec<Expected> {
        let mut all = Vec::<Expected>::new();
        for target in targets {
            let end = Route::of(&target.path).end;
            let own = end.file_name().and_then(|it| Name::try_from(it.to_owned()).ok());
            let is_free = |name: &Name| all.iter().all(|it| it.name != *name);
            let spare = || Name::try_from(OsString::from(format!("result-{}", all.len() + 1))).ok();
            let name = own.filter(is_free).or_else(spare).expect("that is a plain name");
            let place = if self.trace.is_some() { Path::new("/").join(name.path()) } else { end };
            all.push(Expected { name, place, target });
        }
        all
    }

    fn plan(&self, expected: &[Expected]) -> anyhow::Result<Plan> {
        let here = std::env::current_dir().context("cannot read the working folder")?;
        let pages = self.line.paths(Role::Page).map(PathBuf::from);
        let manifests = self.line.given.iter().filter(|it| it.id == "init_capsule");
        let texts = pages.chain(manifests.map(|it| it.path().join(MANIFEST)));
        let delivery =
            |it: &Expected| Delivery { name: it.name.clone(), place: Name::of_absolute(&it.place) };
        Ok(Plan {
            command: self.line.title(),
            results: expected.iter().map(delivery).collect(),
            is_one_folder: self.is_one_folder(),
            folder: Name::of_absolute(&here).filter(|_| self.trace.is_none()),
            may_capture: self.may_capture(),
            texts: texts.filter_map(|it| Name::of_absolute(&Route::of(&it).end)).collect(),
            is_attended: self.is_attended(),
        })
    }

    /// Sends the files, and says what to run.
    fn prepare(
        &self,
        connection: &Connection<'_>,
        site: &Site,
        expected: &[Expected],
    ) -> anyhow::Result<Relay> {
        let (line, mirror) = (&self.line, Path::new(&site.mirror));
        let inputs = inputs::gather(line, mirror);
        let mut relay = Relay {
            arguments: host::worker_words(site, &line.name),
            environment: self.environment.clone(),
            feed: match &*line.name {
                "dap" => Some(editor::feed(site)?),
                _ if line.has("watch") => Some(watch::feed(line, mirror, &inputs)),
                name if name == "debug" || self.has_program() => Some(Box::new(copy_input)),
                _ => None,
            },
            reads_keys: line.name == "debug" && !line.has("batch"),
            is_stdout_exact: matches!(&*line.name, "run" | "dap")
                || line.paths(Role::Binary).any(|it| it == Path::new("-")),
            is_stderr_exact: line.name == "run",
        };
        let mut parcel = Parcel::new();
        match expected {
            [trace] if self.trace.is_some() => {
                relay.arguments.extend(["--output".into(), mirror.join(trace.name.path()).into()]);
            }
            _ => parcel.extend(expected.iter().flat_map(|it| Route::of(&it.target.path).passed)),
        }
        if self.may_capture() {
            // So that the worker finds taken the names that are taken here.
            let entries = fs::read_dir(std::env::current_dir()?).into_iter().flatten().flatten();
            let taken = entries.map(|it| it.path()).filter(|it| is_capsules_name(it));
            parcel.extend(taken.filter_map(|it| Some((Name::of_absolute(&it)?, Content::Folder))));
        }
        parcel.extend(inputs);
        relay.arguments.extend(line.words(site));
        connection.upload(parcel)?;
        Ok(relay)
    }

    /// The error is the exit status after a failure that has been told.
    fn finish(
        &self,
        connection: Connection<'_>,
        relay: Relay,
        (host, job): (&Host, &str),
        expected: &[Expected],
    ) -> Result<Outcome, u8> {
        let output = expected.first().filter(|_| self.is_one_folder()).map(|it| &it.target);
        let fetch = super::fetch_command(host, job.as_ref(), output);
        let offer = connection.run(relay).map_err(|error| {
            let then =
                format!("the command goes on there, and its results wait; to get them:\n{fetch}");
            tell(&error.into(), if self.is_attended() { "the session there ends" } else { &then })
        })?;
        let brought = results::bring(&connection, &offer, |name| self.target_of(name, expected));
        let brought = brought.map_err(|error| {
            tell(
                &error,
                &format!("the results are safe on {host}; to go on with the copy:\n{fetch}"),
            )
        })?;
        clean_up(connection, &offer, (host, job.as_ref()), output);
        let trace = brought.targets.into_iter().find(|it| it.kind == Kind::Trace).map(|it| it.path);
        Ok(Outcome { status: offer.status.unwrap_or(COULD_NOT), trace })
    }

    fn target_of(&self, name: &OsStr, expected: &[Expected]) -> anyhow::Result<Target> {
        if let Some(found) = expected.iter().find(|it| it.name.path() == name) {
            return Ok(found.target.clone());
        }
        ensure!(
            self.may_capture() && is_capsules_name(name.as_ref()),
            anyhow!(results::unasked(name))
        );
        Ok(Target { path: name.into(), kind: Kind::Capsule, replaces: false })
    }
}

fn is_capsules_name(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "capsule")
}

/// Gives the exit status.
pub fn tell(error: &anyhow::Error, then: &str) -> u8 {
    terminal::say(&format!("{error:#}\n{then}"));
    match error.downcast_ref() {
        Some(Error::Interrupted(signal)) => 128 + *signal as u8,
        _ => COULD_NOT,
    }
}

/// Removes a job whose results are safe here, and logs out. `output` is as for `fetch`.
pub fn clean_up(
    connection: Connection<'_>,
    offer: &Offer,
    (host, job): (&Host, &OsStr),
    output: Option<&Target>,
) {
    if !offer.is_final {
        let again = output.map(|it| Target { replaces: true, ..it.clone() });
        terminal::say(&format!(
            "this is what had been written so far; the job goes on, and stays on {host}:\n{}",
            super::fetch_command(host, job, again.as_ref())
        ));
    } else if let Err(error) = connection.remove_job() {
        let fetch = super::fetch_command(host, job, None);
        return terminal::say(&format!(
            "all is here, but the copy on {host} may be left: {error}\n{fetch} --discard"
        ));
    }
    connection.close();
}
