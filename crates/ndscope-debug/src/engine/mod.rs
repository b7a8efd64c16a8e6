//! Breakpoints, motions and values, over one launch after another.

mod breakpoints;
mod course;
mod hunt;
mod launch;
mod motions;
mod reasons;
mod sources;
mod values;

use crate::launches::Launches;
use crate::{Error, Interrupt, Notice, Stop, WorkItem};
use breakpoints::Point;
use launch::{Kernel, Launch};
use ndscope_capsule::{Capsule, Edits};
use ndscope_device::replay::{Failure, Replayer, Stage};
use ndscope_kernel::debug::{Handle, Trouble, Workshop};
use ndscope_model::kernel::Check;
use reasons::Lost;
use sources::Sources;
pub(crate) use sources::has_text;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

/// Opens a capsule on the user's device, or else on the captured one.
pub type Opener = Box<dyn Fn(&Capsule) -> Result<Replayer, Failure>>;

pub struct Setting {
    pub launches: Box<dyn Launches>,
    /// The flags that leave some of a program's launches out, if there are any.
    pub selection: Option<String>,
    pub open: Opener,
    pub edits: Edits,
    pub build_patience: Duration,
    /// For one run of a launch. `None` waits until the user interrupts.
    pub run_patience: Option<Duration>,
    /// It stops at what these find.
    pub checks: Vec<Check>,
    /// Any thread or signal handler may raise it, and the front lowers it as a command begins. The
    /// engine lowers it only to answer it: a command may be many requests, and one may come between.
    pub interrupt: Interrupt,
}

/// It must stay on the thread that made it. Frames count from the innermost, which is 0.
pub struct Debugger {
    /// It goes before the launches, whose files it uses.
    launch: Option<Launch>,
    setting: Setting,
    listener: Rc<dyn Fn(Notice)>,
    /// The warnings of the present request, each of which is given once.
    said: Rc<RefCell<HashSet<String>>>,
    /// By the device on which their capsules were captured.
    workshops: HashMap<Option<String>, Rc<RefCell<Workshop>>>,
    /// Capsules that have been parsed ahead of `run`. `None` until that is needed.
    previews: Option<Vec<Launch>>,
    kernels: Vec<Rc<Kernel>>,
    /// Kernels that could not be debugged.
    lost: Vec<Lost>,
    sources: Sources,
    points: Vec<Point>,
    last_point: u32,
    pin: Option<WorkItem>,
    run: Option<course::Run>,
    launches_entered: u64,
    values: Vec<Option<Handle>>,
    warnings: HashSet<String>,
}

impl Debugger {
    pub fn new(setting: Setting, listener: Box<dyn FnMut(Notice)>) -> Self {
        let (listener, said) = (RefCell::new(listener), Rc::<RefCell<HashSet<_>>>::default());
        Self {
            launch: None,
            setting,
            said: said.clone(),
            listener: Rc::new(move |notice| match &notice {
                Notice::Warning(text) if !said.borrow_mut().insert(text.clone()) => {}
                _ => listener.borrow_mut()(notice),
            }),
            workshops: HashMap::new(),
            previews: None,
            kernels: Vec::new(),
            lost: Vec::new(),
            sources: Sources::default(),
            points: Vec::new(),
            last_point: 0,
            pin: None,
            run: None,
            launches_entered: 0,
            values: Vec::new(),
            warnings: HashSet::new(),
        }
    }

    /// Between `run` and the end.
    pub fn is_running(&self) -> bool {
        self.run.is_some()
    }

    /// Breakpoints then hit for this work-item only.
    pub fn pin(&mut self, work_item: Option<WorkItem>) {
        self.pin = work_item;
        self.setting.launches.reconsider();
    }

    pub fn pinned(&self) -> Option<WorkItem> {
        self.pin
    }

    pub fn stop(&self) -> Option<&Stop> {
        self.launch.as_ref()?.stand.as_ref().map(|it| &it.stop)
    }

    fn begin_request(&self) {
        self.said.borrow_mut().clear();
    }

    fn warn(&self, text: impl Into<String>) {
        (self.listener)(Notice::Warning(text.into()));
    }

    fn warn_once(&mut self, text: String) {
        if self.warnings.insert(text.clone()) {
            self.warn(text);
        }
    }
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Self {
        use ndscope_kernel::Error::{Replay, Unsupported};
        let error = match trouble {
            Trouble::Interrupted { .. } => return Self::Interrupted,
            Trouble::Wrong(why) => return Self::Request(why),
            Trouble::Failed(error) => error,
        };
        let text = error.to_string().trim_end().to_owned();
        Self::Failed(match error {
            Unsupported(it) => {
                it.place.map(|it| format!("{}:{}: ", it.file, it.line)).unwrap_or_default() + &text
            }
            Replay(Failure::Hung { stage: Stage::Compiler, .. }) => {
                text + "\ngive it longer with --build-timeout"
            }
            Replay(Failure::Hung { stage: Stage::Kernel, .. }) => {
                text + "\ngive it longer with --timeout"
            }
            _ => text,
        })
    }
}
