//! The user's side.

mod binary;
mod bootstrap;
mod download;
mod feeder;
mod relay;
mod ssh;

pub use download::Offer;
pub use feeder::{Content, Feeder, Parcel, copy_input};
pub use relay::Relay;
pub use ssh::Host;

use crate::Error;
use crate::error::{cannot, out_of_turn};
use crate::frame::Frame;
use crate::link::{Event, Link};
use crate::linux::signals::{self, Catcher};
use crate::message::{Found, Message, Plan, Site, Waiting};
use ndscope_model::text::shell_word;
use ssh::Ssh;
use std::ffi::OsStr;

pub struct Progress<'a> {
    pub what: &'a str,
    pub done: u64,
    pub total: u64,
}

/// Shows the user what goes on.
pub trait Watcher {
    /// `None` once a copy has ended.
    fn progress(&self, progress: Option<Progress<'_>>);
    fn note(&self, text: &str);
}

/// To an agent. While it lives, signals do not end this process: they go to a running worker, and
/// give [`Error::Interrupted`] at other times.
pub struct Connection<'a> {
    host: &'a Host,
    watcher: &'a dyn Watcher,
    link: Link,
    ssh: Ssh,
    catcher: Catcher,
}

impl<'a> Connection<'a> {
    /// Logs in, and copies the binary if the host lacks it. The connection ends with this thread.
    pub fn open(host: &'a Host, watcher: &'a dyn Watcher) -> Result<Self, Error> {
        let started = bootstrap::start_agent(host, watcher)?;
        let link = Link::new(started.output, started.input);
        let inbox = link.inbox.clone();
        let catcher = Catcher::start(move |signal| _ = inbox.send(Event::Signal(signal)));
        let catcher = catcher.map_err(cannot("watch for Ctrl-C"))?;
        signals::survive(&[libc::SIGXFSZ]);
        Ok(Self { host, watcher, link, ssh: started.ssh, catcher })
    }

    /// The variables that another connection needs to find the same jobs, each with a space after it.
    pub fn settings() -> String {
        let assignment = |name| {
            let value = std::env::var_os(name).filter(|it| !it.is_empty())?;
            Some(format!("{name}={} ", shell_word(&value.to_string_lossy())))
        };
        [binary::VARIABLE, bootstrap::INSTALLED, bootstrap::CACHE]
            .into_iter()
            .filter_map(assignment)
            .collect()
    }

    pub fn open_job(&self, plan: Plan) -> Result<Site, Error> {
        let Message::Opened(site) = self.ask(Message::Open(plan))? else {
            return Err(out_of_turn());
        };
        Ok(site)
    }

    /// The jobs whose results have not been fetched, the oldest first.
    pub fn list(&self) -> Result<Vec<Waiting>, Error> {
        let Message::Jobs(jobs) = self.ask(Message::List)? else { return Err(out_of_turn()) };
        Ok(jobs)
    }

    /// `wanted` is a job's id, or the folder of a trace or a capsule.
    pub fn find(&self, wanted: &OsStr) -> Result<Found, Error> {
        let Message::Found(found) = self.ask(Message::Find(wanted.into()))? else {
            return Err(out_of_turn());
        };
        Ok(found)
    }

    /// Removes the job that was opened or found, with all its files.
    pub fn remove_job(&self) -> Result<(), Error> {
        let Message::Removed = self.ask(Message::Remove)? else { return Err(out_of_turn()) };
        Ok(())
    }

    pub fn close(mut self) {
        self.link.outbox.send(Message::Bye);
        drop(self.catcher);
        self.ssh.wait_quietly();
    }

    fn ask(&self, question: Message) -> Result<Message, Error> {
        self.link.outbox.send(question);
        let Frame::Message(answer) = self.frame()? else { return Err(out_of_turn()) };
        Ok(answer)
    }

    fn frame(&self) -> Result<Frame, Error> {
        loop {
            if let Some(frame) = self.frame_or_tick()? {
                return Ok(frame);
            }
        }
    }

    fn frame_or_tick(&self) -> Result<Option<Frame>, Error> {
        match self.event()? {
            Event::Frame(frame) => Ok(Some(frame)),
            Event::Signal(signal) if signal != libc::SIGWINCH => Err(Error::Interrupted(signal)),
            _ => Ok(None),
        }
    }

    fn event(&self) -> Result<Event, Error> {
        let host = self.host;
        match self.link.next() {
            Event::Tick if self.link.has_fallen_silent() => Err(Error::Lost(host.to_string())),
            Event::Lost => {
                self.ssh.hear_out();
                Err(Error::Lost(host.to_string()))
            }
            Event::Failed(error) => Err(error),
            Event::Frame(Frame::Message(Message::Failed(why))) => {
                Err(Error::Refused { host: host.to_string(), why })
            }
            Event::Frame(Frame::Message(Message::Note(text))) => {
                self.watcher.note(&format!("on {host}: {text}"));
                Ok(Event::Tick)
            }
            event => Ok(event),
        }
    }
}
