//! Runs a job's worker to its end, whatever becomes of the connection.

use super::job::Job;
use super::kept::Kept;
use super::mirror::Mirror;
use super::pump::{self, Pump};
use super::unmirror::Unmirror;
use crate::Error;
use crate::error::cannot;
use crate::frame::Frame;
use crate::link::{Event, Gauge, Link, TICK, WINDOW_BYTES};
use crate::linux::{signals, terminal, wait_for_exit};
use crate::message::{Message, Order, Stream};
use std::collections::VecDeque;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

/// A signal this long after the worker's end is not the second half of a double Ctrl-C.
const STUCK: Duration = Duration::from_secs(1);
/// Between SIGTERM and SIGKILL, for `fetch --stop`. The worker has its trace to finish.
const GRACE: Duration = Duration::from_secs(10);

struct Worker<'a> {
    link: &'a Link,
    job: &'a Job,
    order: &'a Order,
    mirror: Mirror,
    child: Child,
    exited: Option<Instant>,
    input: Option<Sender<Vec<u8>>>,
    terminal: Option<File>,
    /// The streams that have not reached their end.
    open: Vec<(Stream, Gauge)>,
    /// What was sent, until the user has taken it. It is kept if the connection is lost first.
    untaken: VecDeque<(Stream, Vec<u8>)>,
    /// Those whose reader has gone.
    closed: Vec<Stream>,
    /// Once the connection is lost.
    kept: Option<Kept>,
}

/// Gives the exit status, and whether the user is still there. After an error nothing has run.
pub fn run(link: &Link, job: &Job, order: &Order, mirror: Mirror) -> Result<(u8, bool), Error> {
    let mut worker = Worker::start(link, job, order, mirror).map_err(cannot("start ndscope"))?;
    let (mut looked, mut asked_to_stop) = (Instant::now(), None);
    while worker.exited.is_none() || !worker.open.is_empty() || !worker.untaken.is_empty() {
        worker.handle(link.next());
        if looked.elapsed() >= TICK {
            looked = Instant::now();
            if job.is_asked_to_stop() {
                signals::send_to_all(worker.child.id(), libc::SIGTERM);
                asked_to_stop.get_or_insert(looked);
            } else if asked_to_stop.take_if(|it| it.elapsed() > GRACE).is_some() {
                signals::send_to_all(worker.child.id(), libc::SIGKILL);
            }
        }
    }
    let status = worker.child.wait().ok();
    let status =
        status.and_then(|it| it.code().or(it.signal().map(|signal| 128 + signal))).unwrap_or(2);
    Ok((status as u8, worker.kept.is_none()))
}

/// The agent's end of a stream, and the worker's.
fn ends(stream: Stream, order: &Order) -> io::Result<(File, File)> {
    let pipe =
        || io::pipe().map(|(from, to)| (OwnedFd::from(from).into(), OwnedFd::from(to).into()));
    match stream {
        Stream::Stdin => pipe().map(|(from, to)| (to, from)),
        // A container may have no terminals to give.
        Stream::Terminal if order.streams[0] != stream => {
            terminal::open(order.size).or_else(|_| pipe())
        }
        Stream::Terminal => terminal::open(order.size),
        Stream::Stdout | Stream::Stderr => pipe(),
    }
}

impl<'a> Worker<'a> {
    fn start(link: &'a Link, job: &'a Job, order: &'a Order, mirror: Mirror) -> io::Result<Self> {
        let mut streams = Vec::<(Stream, (File, File))>::new();
        let mut theirs = |number: usize| {
            let stream = order.streams[number];
            if let Some((_, (_, shared))) = streams.iter().find(|it| it.0 == stream) {
                return shared.try_clone();
            }
            let ends = ends(stream, order)?;
            ends.1.try_clone().inspect(|_| streams.push((stream, ends)))
        };
        // Unlike the binary's path, this outlasts its removal from the cache.
        let mut command = Command::new("/proc/self/exe");
        command.arg0("ndscope").args(&order.arguments).envs(order.environment.iter().cloned());
        command
            .current_dir(job.working_folder())
            .stdin(theirs(0)?)
            .stdout(theirs(1)?)
            .stderr(theirs(2)?);
        signals::set_apart(&mut command);
        let ours = |stream| {
            streams.iter().find(|it| it.0 == stream).map(|it| it.1.0.try_clone()).transpose()
        };
        let input = ours(order.streams[0])?.map(|it| pump::input(it, link.outbox.clone()));
        let (terminal, (exit, until_exit)) = (ours(Stream::Terminal)?, io::pipe()?);

        let child = command.spawn()?;
        let (pid, inbox, exit) = (child.id(), link.inbox.clone(), Arc::new(exit));
        std::thread::spawn(move || {
            wait_for_exit(pid);
            drop(until_exit);
            _ = inbox.send(Event::Exited);
        });
        let start_pump = |(stream, (source, _))| {
            let unmirror = (!order.exact.contains(&stream)).then(|| Unmirror::new(&job.mirror()));
            let (untaken, exit, inbox) = (Gauge::default(), exit.clone(), link.inbox.clone());
            let pump = Pump { stream, source, unmirror, untaken: untaken.clone(), exit, inbox };
            std::thread::spawn(|| pump.run());
            (stream, untaken)
        };
        let open = streams.into_iter().filter(|it| it.0 != Stream::Stdin).map(start_pump).collect();
        let (exited, untaken, closed, kept) = Default::default();
        Ok(Self {
            link,
            job,
            order,
            mirror,
            child,
            exited,
            input,
            terminal,
            open,
            untaken,
            closed,
            kept,
        })
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Output(stream, output) if output.is_empty() => {
                self.open.retain(|it| it.0 != stream)
            }
            Event::Output(stream, _) if self.closed.contains(&stream) => {}
            Event::Output(stream, output) if self.kept.is_some() => self.keep(stream, output),
            Event::Output(stream, output) => {
                self.link.outbox.send(Frame::Data(stream, output.clone()));
                self.untaken.push_back((stream, output));
            }
            Event::Exited => self.exited = Some(Instant::now()),
            Event::Frame(frame) if self.kept.is_none() => {
                if let Err(error) = self.obey(frame) {
                    self.give_up(&error.to_string());
                }
            }
            Event::Failed(error) => self.give_up(&error.to_string()),
            Event::Lost => self.go_on_alone(),
            // A silent user may yet come back, and is given up only once the worker has to wait.
            Event::Tick if self.link.has_fallen_silent() && self.is_held_up() => {
                self.give_up("nothing was heard from here for a minute");
            }
            _ => {}
        }
    }

    fn obey(&mut self, frame: Frame) -> Result<(), Error> {
        match frame {
            Frame::Data(_, bytes) => _ = self.input.as_ref().map(|it| it.send(bytes)),
            Frame::Message(Message::EndOfInput) => self.input = None,
            Frame::Message(Message::Signal(signal))
                if self.exited.is_some_and(|it| it.elapsed() > STUCK) =>
            {
                self.link.outbox.send(Message::Signal(signal));
            }
            Frame::Message(Message::Signal(signal)) => self.signal(signal),
            Frame::Message(Message::Resize(size)) => {
                self.terminal.iter().for_each(|it| terminal::resize(it, size))
            }
            Frame::Message(Message::Taken(stream, bytes)) => {
                let first = self.untaken.iter().position(|it| it.0 == stream);
                first.and_then(|at| self.untaken.remove(at));
                self.gauge(stream).inspect(|it| it.lower(bytes));
            }
            Frame::Message(Message::Closed(stream)) => {
                self.closed.push(stream);
                self.untaken.retain(|it| it.0 != stream);
                self.gauge(stream).inspect(|it| it.close());
            }
            other => self.mirror.take(other)?,
        }
        Ok(())
    }

    fn gauge(&self, stream: Stream) -> Option<&Gauge> {
        self.open.iter().find(|it| it.0 == stream).map(|it| &it.1)
    }

    fn signal(&self, signal: i32) {
        signals::pass_on(self.child.id(), signal);
    }

    fn is_held_up(&self) -> bool {
        let bytes: usize = self.untaken.iter().map(|it| it.1.len()).sum();
        bytes >= WINDOW_BYTES || bytes != 0 && self.exited.is_some()
    }

    fn give_up(&mut self, why: &str) {
        self.link.outbox.send(Message::Failed(why.into()));
        self.go_on_alone();
    }

    fn go_on_alone(&mut self) {
        if self.kept.is_some() {
            return;
        }
        (self.kept, self.input) = (Some(Kept::new(self.job.folder())), None);
        for (stream, output) in std::mem::take(&mut self.untaken) {
            self.keep(stream, output);
        }
        if self.job.plan.is_attended {
            self.signal(libc::SIGHUP);
        }
    }

    fn keep(&mut self, stream: Stream, output: Vec<u8>) {
        self.gauge(stream).inspect(|it| it.lower(output.len()));
        let stream = if stream == self.order.streams[1] { Stream::Stdout } else { Stream::Stderr };
        if let Some(kept) = &mut self.kept {
            kept.add(stream, output);
        }
    }
}
