//! Links commands with their calls, and with what they waited for.
//!
//! A slice is written with the flows that begin at it, and their other ends come later in a trace.
//! So the latest calls and commands are held back.

use ndscope_model::Command;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

const HELD_CALLS: usize = 1 << 15;
/// At least this many are held, and at most twice as many.
const HELD_COMMANDS: usize = 1 << 13;
/// Calls that are captured into a graph never get a command.
const MAX_UNANSWERED_CALLS: usize = 1 << 20;

/// A thread, and when its call began.
type CallKey = (u32, u64);

pub struct HeldCall {
    pub name: &'static str,
    pub thread: u32,
    pub start_ns: u64,
    /// `None` if it never returned.
    pub end_ns: Option<u64>,
    pub description: String,
    pub error: Option<String>,
    pub may_enqueue: bool,
    pub flows_out: Vec<u64>,
}

pub struct HeldCommand {
    pub command: Command,
    pub flows_out: Vec<u64>,
    pub flows_in: Vec<u64>,
    has_call: bool,
    /// The part of its wait list that has no flow yet.
    unlinked: Vec<u64>,
}

impl HeldCommand {
    pub fn start_ns(&self) -> u64 {
        self.command.outcome.times().map_or(self.command.enqueued_ns, |times| times.start_ns)
    }

    /// A viewer takes a flow to lead from the slice that it meets first.
    fn order(&self) -> (u64, u64) {
        (self.start_ns(), self.command.id)
    }
}

/// Draws what is no longer held.
pub trait Draw {
    fn call(&mut self, call: &HeldCall);
    fn command(&mut self, command: &HeldCommand);
}

#[derive(Default)]
pub struct Flows {
    last_flow: u64,
    calls: VecDeque<HeldCall>,
    drawn_calls: usize,
    /// The number, among all calls, of each held one that may enqueue.
    call_numbers: FxHashMap<CallKey, usize>,
    /// The flows of calls that were drawn before any command of theirs had come.
    unanswered: FxHashMap<CallKey, u64>,
    commands: Vec<HeldCommand>,
}

impl Flows {
    pub fn add_call(&mut self, call: HeldCall, to: &mut impl Draw) {
        if self.calls.len() == HELD_CALLS {
            self.draw_oldest_call(to);
        }
        if call.may_enqueue {
            let number = self.drawn_calls + self.calls.len();
            self.call_numbers.insert((call.thread, call.start_ns), number);
        }
        self.calls.push_back(call);
    }

    pub fn last_call(&mut self) -> Option<&mut HeldCall> {
        self.calls.back_mut()
    }

    pub fn add_command(&mut self, command: &Command, to: &mut impl Draw) {
        let mut held = HeldCommand {
            command: command.clone(),
            flows_out: Vec::new(),
            flows_in: Vec::new(),
            has_call: false,
            unlinked: command.waits_for.clone(),
        };
        self.link_call(&mut held);
        self.commands.push(held);
        if self.commands.len() == 2 * HELD_COMMANDS {
            self.draw_commands(HELD_COMMANDS, to);
        }
    }

    /// Ends a process.
    pub fn draw_all(&mut self, to: &mut impl Draw) {
        self.draw_commands(self.commands.len(), to);
        self.calls.drain(..).for_each(|call| to.call(&call));
        self.call_numbers.clear();
        self.unanswered.clear();
    }

    fn new_flow(&mut self) -> u64 {
        self.last_flow += 1;
        self.last_flow
    }

    fn draw_oldest_call(&mut self, to: &mut impl Draw) {
        let Some(mut call) = self.calls.pop_front() else { return };
        self.drawn_calls += 1;
        if call.may_enqueue {
            let key = (call.thread, call.start_ns);
            self.call_numbers.remove(&key);
            if call.flows_out.is_empty() {
                if self.unanswered.len() == MAX_UNANSWERED_CALLS {
                    self.unanswered.clear();
                }
                call.flows_out.push(self.new_flow());
                self.unanswered.insert(key, self.last_flow);
            }
        }
        to.call(&call);
    }

    fn link_call(&mut self, held: &mut HeldCommand) {
        let key = (held.command.thread, held.command.enqueued_ns);
        if held.has_call || held.start_ns() < held.command.enqueued_ns {
            return;
        }
        let flow = match self.call_numbers.get(&key).copied() {
            Some(number) => {
                let flow = self.new_flow();
                self.calls[number - self.drawn_calls].flows_out.push(flow);
                Some(flow)
            }
            None => self.unanswered.remove(&key),
        };
        held.has_call = flow.is_some();
        held.flows_in.extend(flow);
    }

    /// Draws the `count` that began first.
    fn draw_commands(&mut self, count: usize, to: &mut impl Draw) {
        let mut commands = std::mem::take(&mut self.commands);
        commands.sort_by_key(HeldCommand::order);
        self.link_waits(&mut commands);
        // A blocking call may have returned after its command came.
        commands[..count].iter_mut().for_each(|held| self.link_call(held));
        for held in commands.drain(..count) {
            // Of two slices with one start, the flow's source has to be written first.
            let key = (held.command.thread, held.start_ns());
            while key.1 == held.command.enqueued_ns && self.call_numbers.contains_key(&key) {
                self.draw_oldest_call(to);
            }
            to.command(&held);
        }
        self.commands = commands;
    }

    fn link_waits(&mut self, commands: &mut [HeldCommand]) {
        if commands.iter().all(|held| held.unlinked.is_empty()) {
            return;
        }
        let mut earlier = FxHashMap::<u64, usize>::default();
        for place in 0..commands.len() {
            let (before, [held, ..]) = commands.split_at_mut(place) else { break };
            held.unlinked.retain(|id| {
                let Some(&source) = earlier.get(id) else { return true };
                let flow = self.new_flow();
                before[source].flows_out.push(flow);
                held.flows_in.push(flow);
                false
            });
            earlier.insert(held.command.id, place);
        }
    }
}
