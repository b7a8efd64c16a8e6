//! One engine, from a launch configuration until it is ended or restarted.

use super::Launcher;
use super::breakpoints::Book;
use super::client::Client;
use super::inbox::Inbox;
use super::notices::{Progress, listener};
use super::output::Output;
use super::requests::{self, Launch, Request, SourceName, SourceText, Thread};
use super::server::Connection;
use super::travel::Goal;
use super::variables::Handles;
use super::wire::{Reply, Wire};
use crate::stops::refuse;
use crate::{Debugger, Error, Shown, WorkItem};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;

pub struct Session {
    pub debugger: Debugger,
    pub wire: Wire,
    pub inbox: Inbox,
    pub client: Client,
    pub book: Rc<RefCell<Book>>,
    pub progress: Rc<Progress>,
    pub output: Output,
    pub handles: Handles,
    pub is_debugging: bool,
    pub stops_on_entry: bool,
    /// Where to go once the present request has its response.
    pub goal: Option<Goal>,
    /// The request did not imply the motion, so the editor must be told of it.
    pub is_unasked: bool,
    /// What the function that has just been left gave to this work-item.
    pub returned: Option<(WorkItem, Shown)>,
    /// The serial of the launch that the console last named.
    pub announced: Option<u64>,
    pub has_terminated: bool,
}

impl Session {
    pub fn open(
        connection: Connection,
        configuration: &Value,
        launcher: &mut Launcher<'_>,
    ) -> Result<Self, Error> {
        let Connection { wire, inbox, client, book, progress } = connection;
        let launch: Launch = requests::parse(configuration).map_err(Error::Request)?;
        let pin = launch.work_item()?;
        let is_debugging = launch.no_debug != Some(true);

        let (output, descriptor) = Output::open(wire.clone())
            .map_err(|error| Error::Failed(format!("cannot make a pipe: {error}")))?;
        let mut setting =
            launcher(configuration, inbox.interrupt(), descriptor).map_err(Error::Request)?;
        setting.launches = inbox.yielding(setting.launches);
        setting.checks.retain(|_| is_debugging);
        let listener = listener(wire.clone(), book.clone(), progress.clone());
        let mut debugger = Debugger::new(setting, listener);
        debugger.pin(pin.filter(|_| is_debugging));

        let mut session = Self {
            debugger,
            wire,
            inbox,
            client,
            book,
            progress,
            output,
            handles: Handles::default(),
            is_debugging,
            stops_on_entry: is_debugging && launch.stop_on_entry == Some(true),
            goal: None,
            is_unasked: false,
            returned: None,
            announced: None,
            has_terminated: false,
        };
        session.take_over_breakpoints();
        Ok(session)
    }

    pub fn answer(&mut self, request: &Request) -> Reply {
        match &*request.command {
            "setBreakpoints" | "setFunctionBreakpoints" | "setDataBreakpoints" => {
                self.set_breakpoints(request)
            }
            // No filter is offered: `check` in the configuration says whether findings stop.
            "setExceptionBreakpoints" => Ok(Value::Null),
            "dataBreakpointInfo" => self.data_breakpoint_info(request.parse()?),
            "continue" | "reverseContinue" | "next" | "stepIn" | "stepOut" | "stepBack" => {
                self.plan(&request.command, &request.parse()?)
            }
            // One that comes during a motion is answered as that ends.
            "pause" => request.parse::<Thread>().map(|_| Value::Null),
            "threads" => Ok(self.threads()),
            "stackTrace" => self.stack_trace(&request.parse()?),
            "exceptionInfo" => self.exception_info(&request.parse()?),
            "scopes" => self.scopes(&request.parse()?),
            "variables" => self.variables(&request.parse()?),
            "evaluate" => self.evaluate(&request.parse()?),
            "completions" => self.completions(&request.parse()?),
            "source" => self.source(request.parse()?),
            "loadedSources" => {
                self.refresh_sources();
                Ok(json!({"sources": self.book.borrow().sources.all()}))
            }
            command => refuse(format!("ndscope has no request `{command}`")),
        }
    }

    pub fn kill(&mut self) {
        self.debugger.kill();
        self.output.flush();
    }

    pub fn refresh_sources(&mut self) {
        let sources = self.debugger.sources();
        for body in self.book.borrow_mut().sources.update(sources) {
            self.wire.event("loadedSource", body);
        }
    }

    fn source(&mut self, asked: SourceText) -> Reply {
        let source = asked.source.unwrap_or_default();
        let source_reference = source.source_reference.or(asked.source_reference);
        let source = SourceName { source_reference, ..source };
        Ok(json!({"content": self.book.borrow_mut().sources.text(&source)?}))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.kill();
    }
}
