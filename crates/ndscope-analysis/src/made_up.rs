//! Events for the tests that need exact times.

use ndscope_model::{Command, CommandKind, Function, Launch, Locate, Outcome, SiteId, Times};
use std::ops::Range;
use std::sync::Arc;

pub const MS: u64 = 1_000_000;

pub struct Nowhere;

impl Locate for Nowhere {
    fn locate(&self, _: SiteId) -> String {
        String::new()
    }
}

pub fn launch(name: &str, ms: &Range<u64>) -> Command {
    let (start_ns, end_ns) = (ms.start * MS, ms.end * MS);
    let (queued_ns, submit_ns, duration_ns) = (start_ns, start_ns, end_ns - start_ns);
    Command {
        id: start_ns,
        kind: CommandKind::Kernel,
        call: "",
        thread: 0,
        site: SiteId::default(),
        is_blocking: false,
        queue: 1,
        device: 0,
        enqueued_ns: start_ns,
        settled_ns: end_ns,
        launch: Some(Launch {
            function: Arc::new(Function { name: name.into(), ..Function::default() }),
            dimensions: 1,
            offset: [0; 3],
            global: [1; 3],
            local: None,
            dynamic_local_bytes: 0,
            arguments: None,
        }),
        bytes: None,
        waits_for: Vec::new(),
        is_pageable: false,
        extras: None,
        graph: None,
        within: None,
        outcome: Outcome::Timed(Times { queued_ns, submit_ns, start_ns, end_ns, duration_ns }),
    }
}
