//! The host's side. One agent serves one connection, and stays until its worker has ended.

mod job;
mod kept;
mod mirror;
mod offer;
mod pump;
mod unmirror;
mod worker;

pub use job::hold_job;

use crate::Error;
use crate::error::{cannot, out_of_turn};
use crate::frame::Frame;
use crate::link::{Event, Link};
use crate::linux::{Standard, signals};
use crate::message::{Found, GREETING, Message, Patience, Plan, Site, State};
use job::Job;
use mirror::Mirror;
use offer::Files;
use std::ffi::OsStr;
use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};

/// The hidden subcommand that calls [`serve`].
pub const AGENT: &str = "remote-agent";

/// The status of a worker that may have had no time to complete its trace.
const KILLED: u8 = 128 + libc::SIGKILL as u8;
const MOST_TICKS_BETWEEN_LOOKS: u32 = 10;

/// What the agent must know of traces and capsules.
pub trait Folders {
    /// Refuses any other folder, with the reason.
    fn check(&self, folder: &Path) -> Result<(), String>;
    /// Whether a program still records into it.
    fn is_being_written(&self, folder: &Path) -> bool;
    /// Adds what only this machine knows to a trace whose recording has not done so.
    fn complete(&self, folder: &Path) -> Result<(), String>;
    /// Whether the file has a meaning only where it is.
    fn stays(&self, file: &Path) -> bool;
    /// The empty files that tell a copy of the folder what is still running.
    fn marks(&self, folder: &Path) -> Vec<PathBuf>;
}

struct Agent<'a> {
    link: Link,
    jobs: PathBuf,
    folders: &'a dyn Folders,
}

/// Serves stdin and stdout. `cache` is ndscope's private folder.
pub fn serve(cache: &Path, folders: &dyn Folders) -> Result<(), Error> {
    signals::survive(&[libc::SIGHUP, libc::SIGXFSZ]);
    let open = || {
        let mut output = Standard::of(io::stdout())?;
        output.write_all(format!("{GREETING}\n").as_bytes())?;
        let link = Link::new(BufReader::new(Standard::of(io::stdin())?), output);
        Ok(Agent { link, jobs: cache.canonicalize()?.join("jobs"), folders })
    };
    let agent = open().map_err(cannot("start the agent"))?;
    if let Err(error) = agent.serve() {
        let advice = match error.is_lack_of_room() {
            true => {
                "\nmake room there, or set NDSCOPE_HOST_CACHE here to another folder on the host"
            }
            false => "",
        };
        agent.link.outbox.send(Message::Failed(format!("{error}{advice}")));
    }
    agent.link.outbox.flush();
    Ok(())
}

fn lost() -> Error {
    Error::Lost("the user".into())
}

fn home() -> PathBuf {
    std::env::home_dir().unwrap_or_default()
}

impl Agent<'_> {
    fn serve(&self) -> Result<(), Error> {
        match self.message()? {
            Message::Open(plan) => self.work(plan),
            Message::Find(wanted) => match Job::open(&self.jobs, &wanted) {
                Some(job) => self.resume(&job),
                None => self.lend(&wanted),
            },
            Message::List => {
                let waiting = Job::all(&self.jobs).into_iter().map(|it| it.describe(self.folders));
                self.link.outbox.send(Message::Jobs(waiting.collect()));
                self.message().map(drop)
            }
            _ => Err(out_of_turn()),
        }
    }

    /// `None` after a pause.
    fn frame(&self) -> Result<Option<Frame>, Error> {
        match self.link.next() {
            Event::Frame(frame) => Ok(Some(frame)),
            Event::Failed(error) => Err(error),
            Event::Lost => Err(lost()),
            _ => Ok(None),
        }
    }

    /// Passes over what was still on its way to a worker that has ended.
    fn message(&self) -> Result<Message, Error> {
        use Message::{Closed, End, EndOfInput, Put, Resize, Signal, Taken};
        loop {
            match self.frame()? {
                Some(Frame::Message(
                    Put(..) | End(_) | Signal(_) | Resize(_) | EndOfInput | Taken(..) | Closed(_),
                )) => {}
                Some(Frame::Message(message)) => return Ok(message),
                _ => {}
            }
        }
    }

    fn work(&self, plan: Plan) -> Result<(), Error> {
        let (job, hold) = Job::create(&self.jobs, plan)?;
        let ran = self
            .start(&job)
            .and_then(|(order, mirror)| worker::run(&self.link, &job, &order, mirror));
        let (status, is_heard) = ran.inspect_err(|_| _ = job.remove())?;
        job.end(status);
        drop(hold);
        let offered = if is_heard { self.offer_job(&job) } else { Err(lost()) };
        if offered.is_err() && job.plan.is_attended && job.files().is_empty() {
            _ = job.remove();
        }
        offered
    }

    /// Fills the mirror until the order comes.
    fn start(&self, job: &Job) -> Result<(crate::message::Order, Mirror), Error> {
        let mut mirror = Mirror::new(job.mirror());
        self.link.outbox.send(Message::Opened(Site {
            job: job.id.clone(),
            mirror: job.mirror().into(),
            login_folder: std::env::current_dir().unwrap_or_else(|_| home()).into(),
            home: home().into(),
            ndscope: std::env::current_exe().map_err(cannot("find ndscope's binary"))?.into(),
        }));
        loop {
            match self.frame()? {
                Some(Frame::Message(Message::Start(order))) => return Ok((order, mirror)),
                Some(Frame::Message(Message::Store)) => self.link.outbox.send(Message::Stored),
                Some(frame) => mirror.take(frame)?,
                None => {}
            }
        }
    }

    /// For a job whose connection was lost.
    fn resume(&self, job: &Job) -> Result<(), Error> {
        let is_running = || job.state(self.folders) == State::Running;
        let one_folder = job.plan.results.first().filter(|_| job.plan.is_one_folder);
        let one_folder = one_folder.map(|it| it.name.clone());
        self.link.outbox.send(Message::Found(Found {
            is_job: true,
            is_running: is_running(),
            one_folder,
        }));
        let patience = match self.message()? {
            Message::Await(patience) => patience,
            Message::Remove => return self.remove(job),
            _ => return Ok(()),
        };
        if patience == Patience::Stop && is_running() {
            job.ask_to_stop()?;
        }
        self.wait_while(|| patience != Patience::Now && is_running())?;
        kept::replay(job.folder(), &self.link.outbox);
        self.offer_job(job)
    }

    /// For a folder of the user's own, which stays.
    fn lend(&self, wanted: &OsStr) -> Result<(), Error> {
        let path = Path::new(wanted).strip_prefix("~").map_or(wanted.into(), |it| home().join(it));
        let folder = path.canonicalize().map_err(|cause| {
            let what = path.display();
            Error::Other(format!("{what} is no job that waits, and no folder: {cause}"))
        })?;
        self.folders.check(&folder).map_err(Error::Other)?;
        let name = crate::Name::try_from(folder.file_name().unwrap_or_default().to_owned());
        let name = name.map_err(Error::Other)?;
        let is_running = || self.folders.is_being_written(&folder);
        let one_folder = Some(name.clone());
        self.link.outbox.send(Message::Found(Found {
            is_job: false,
            is_running: is_running(),
            one_folder,
        }));
        let Message::Await(patience) = self.message()? else { return Ok(()) };
        self.wait_while(|| patience != Patience::Now && is_running())?;
        self.complete(&folder);
        let is_final = !is_running();
        let files = Files::to_copy(&[(name, folder)], false, self.folders);
        let files = files.map_err(cannot("list the files"))?;
        match self.offer(&files, None, is_final)? {
            Message::Remove => Err(Error::Other("it is not a job's, so it is not removed".into())),
            _ => Ok(()),
        }
    }

    fn wait_while(&self, condition: impl Fn() -> bool) -> Result<(), Error> {
        // A look at a large trace is not cheap.
        for ticks in
            (1..=MOST_TICKS_BETWEEN_LOOKS).chain(std::iter::repeat(MOST_TICKS_BETWEEN_LOOKS))
        {
            if !condition() {
                break;
            }
            (0..ticks).try_for_each(|_| self.frame().map(drop))?;
        }
        Ok(())
    }

    fn complete(&self, folder: &Path) {
        if let Err(why) = self.folders.complete(folder) {
            self.link.outbox.send(Message::Note(why));
        }
    }

    fn offer_job(&self, job: &Job) -> Result<(), Error> {
        let is_final = job.state(self.folders) != State::Running;
        if job.status().is_none_or(|it| it == KILLED) {
            job.results().iter().for_each(|it| self.complete(&it.1));
        }
        job.plan.texts.iter().for_each(|it| unmirror::file(&job.mirror(), it));
        let files = Files::to_copy(&job.results(), true, self.folders);
        let files = files.map_err(cannot("list the results"))?;
        match self.offer(&files, job.status(), is_final)? {
            Message::Remove => self.remove(job),
            _ => Ok(()),
        }
    }

    /// Gives the first message that is not about the files.
    fn offer(&self, files: &Files, status: Option<u8>, is_final: bool) -> Result<Message, Error> {
        let (outbox, mut held) = (&self.link.outbox, offer::Held::new());
        files.announce(outbox);
        outbox.send(Message::Offered { status, is_final });
        loop {
            match self.message()? {
                Message::Have(number, bytes, hash) => _ = held.insert(number, (bytes, hash)),
                Message::Send => files.send(outbox, &held)?,
                other => return Ok(other),
            }
        }
    }

    fn remove(&self, job: &Job) -> Result<(), Error> {
        if job.state(self.folders) == State::Running {
            return Err(Error::Other(format!("{} is still running, so it is not removed", job.id)));
        }
        job.remove()?;
        self.link.outbox.send(Message::Removed);
        Ok(())
    }
}
