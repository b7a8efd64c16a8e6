//! The life of a connection: `initialize`, `launch`, `configurationDone`, restarts and the end.

use super::Launcher;
use super::breakpoints::Book;
use super::client::Client;
use super::inbox::Inbox;
use super::notices::Progress;
use super::requests::{Incoming, Request};
use super::session::Session;
use super::travel::Goal;
use super::wire::{Reply, Wire};
use crate::Error;
use crate::stops::refuse;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::rc::Rc;

/// What outlasts a restart.
#[derive(Clone)]
pub struct Connection {
    pub wire: Wire,
    pub inbox: Inbox,
    pub client: Client,
    pub book: Rc<RefCell<Book>>,
    pub progress: Rc<Progress>,
}

pub struct Server<'a, 'b> {
    wire: Wire,
    inbox: Inbox,
    launcher: &'a mut Launcher<'b>,
    connection: Option<Connection>,
    configuration: Option<Value>,
    session: Option<Session>,
    is_configured: bool,
}

impl<'a, 'b> Server<'a, 'b> {
    pub fn new(wire: Wire, inbox: Inbox, launcher: &'a mut Launcher<'b>) -> Self {
        let (connection, configuration, session) = (None, None, None);
        Self { wire, inbox, launcher, connection, configuration, session, is_configured: false }
    }

    pub fn serve(mut self) {
        loop {
            match self.inbox.next() {
                Incoming::Request(request) if request.command == "disconnect" => {
                    self.session = None;
                    return self.wire.respond(&request, Ok(Value::Null));
                }
                Incoming::Request(request) => self.handle(&request),
                Incoming::Malformed(why, request) => self.complain(&why, request),
                Incoming::End => return,
            }
        }
    }

    fn complain(&self, why: &str, request: Option<Request>) {
        let text = format!("ndscope ignored a message: {why}");
        match request {
            Some(request) => self.wire.respond(&request, refuse(text)),
            None if self.connection.is_some() => self.wire.say(&text),
            // The protocol allows no event before `initialize`.
            None => eprintln!("{text}"),
        }
    }

    fn handle(&mut self, request: &Request) {
        let reply = self.answer(request);
        let is_success = reply.is_ok();
        self.connection.iter().for_each(|it| it.progress.end());
        self.wire.respond(request, reply);
        match &*request.command {
            "launch" if is_success => self.wire.event("initialized", Value::Null),
            "terminate" => self.session.take().iter_mut().for_each(Session::report_termination),
            _ => {}
        }
        self.session.iter_mut().for_each(Session::follow_up);
    }

    fn answer(&mut self, request: &Request) -> Reply {
        let Some(connection) = self.connection.clone() else {
            return match &*request.command {
                "initialize" => self.initialize(request.parse()?),
                _ => refuse("the first request must be `initialize`"),
            };
        };
        match (&*request.command, &mut self.session) {
            ("initialize", _) => return refuse("`initialize` may be sent only once"),
            ("attach", _) => return refuse("ndscope must start the program itself: use `launch`"),
            ("launch", Some(_)) => return refuse("`launch` has been sent; `restart` starts anew"),
            ("launch", None) => {
                self.is_configured = false;
                self.launch(connection, request.arguments.clone())?;
            }
            ("restart", _) => self.restart(connection, &request.arguments["arguments"])?,
            ("terminate", session) => session.iter_mut().for_each(Session::kill),
            ("configurationDone", Some(_)) if self.is_configured => {
                return refuse("`configurationDone` may be sent only once");
            }
            ("configurationDone", Some(session)) => {
                self.is_configured = true;
                session.goal = Some(Goal::Run);
            }
            (_, Some(session)) => return session.answer(request),
            ("threads", None) => return Ok(json!({"threads": []})),
            (command, None) => return refuse(format!("nothing is launched for `{command}`")),
        }
        Ok(Value::Null)
    }

    fn initialize(&mut self, client: Client) -> Reply {
        self.connection = Some(Connection {
            wire: self.wire.clone(),
            inbox: self.inbox.clone(),
            client,
            book: Rc::new(RefCell::new(Book::new(client))),
            progress: Rc::new(Progress::new(self.wire.clone(), client.shows_progress())),
        });
        Ok(json!({
            "supportsConfigurationDoneRequest": true,
            "supportsFunctionBreakpoints": true,
            "supportsConditionalBreakpoints": true,
            "supportsHitConditionalBreakpoints": true,
            "supportsLogPoints": true,
            "supportsDataBreakpoints": true,
            "supportsStepBack": true,
            "supportsSteppingGranularity": true,
            "supportsRestartRequest": true,
            "supportsTerminateRequest": true,
            "supportsEvaluateForHovers": true,
            "supportsValueFormattingOptions": true,
            "supportsCompletionsRequest": true,
            "completionTriggerCharacters": ["."],
            "supportsLoadedSourcesRequest": true,
            "supportsExceptionInfoRequest": true,
        }))
    }

    fn launch(&mut self, connection: Connection, configuration: Value) -> Result<(), Error> {
        self.session = Some(Session::open(connection, &configuration, self.launcher)?);
        self.configuration = Some(configuration);
        Ok(())
    }

    /// With a new engine, since the configuration and the files may have changed.
    fn restart(&mut self, connection: Connection, latest: &Value) -> Result<(), Error> {
        let Some(earlier) = self.configuration.clone() else {
            return refuse("nothing is launched for `restart`");
        };
        self.session = None;
        let configuration = if latest.is_null() { earlier } else { latest.clone() };
        if let Err(error) = self.launch(connection, configuration) {
            self.wire.event("terminated", Value::Null);
            return Err(error);
        }
        if let Some(session) = self.session.as_mut().filter(|_| self.is_configured) {
            session.set_off_unasked(Goal::Run);
        }
        Ok(())
    }
}
