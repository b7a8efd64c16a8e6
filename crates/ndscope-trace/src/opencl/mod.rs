//! Turns OpenCL's records into the model's events.

mod blame;
mod calls;
mod commands;
mod display;
mod objects;

pub use calls::ThreadState;

use crate::clock::HostClock;
use crate::symbols::{Module, Sites};
use crate::text;
use commands::Commands;
use ndscope_format::opencl;
use ndscope_format::records::{self as r, ENTER, RETURN, Record, Topic};
use ndscope_format::wire::{Field, Frame};
use ndscope_model::{Build, Fold, Process, ProgramText, Route, SiteId, TextKind};
use objects::Objects;
use std::collections::BTreeSet;

/// Further distinct faults and uncovered functions are not listed.
const MAX_NOTES: usize = 32;

#[derive(Default)]
pub struct Interpreter {
    pub clock: HostClock,
    pub sites: Sites,
    pub last_ticks: u64,
    pub malformed_records: u64,
    unknown_records: u64,
    objects: Objects,
    commands: Commands,
    route: Option<Route>,
    not_covered: BTreeSet<String>,
    faults: BTreeSet<String>,
}

impl Interpreter {
    /// Interprets one thread's `records` up to the time `until`; `ticks` is the time before the
    /// first. Returns how many bytes were used, and the time then.
    #[inline]
    pub fn run(
        &mut self,
        records: &[u8],
        mut ticks: u64,
        until: u64,
        thread: &mut ThreadState,
        fold: &mut impl Fold,
    ) -> (usize, u64) {
        let mut rest = records;
        while let Some(frame) = Frame::at_start_of(rest) {
            let at = ticks.saturating_add(frame.elapsed);
            if at > until {
                break;
            }
            (rest, ticks) = (&rest[frame.length..], at);
            let decoded = match frame.kind {
                // Most calls return with nothing in between, and need not be kept as open.
                ENTER => match Frame::at_start_of(rest).filter(|next| next.kind == RETURN) {
                    Some(next) => {
                        (rest, ticks) = (&rest[next.length..], at.saturating_add(next.elapsed));
                        self.whole_call(frame.fields, next.fields, at..ticks, thread, fold)
                    }
                    None => thread.enter(frame.fields, at),
                },
                RETURN => self.leave(frame.fields, at, thread, fold),
                _ => self.record(frame, at, thread, fold),
            };
            self.malformed_records += u64::from(decoded.is_none());
        }
        self.last_ticks = self.last_ticks.max(ticks);
        (records.len() - rest.len(), ticks)
    }

    /// `None` if the record is malformed.
    #[inline(never)]
    fn record(
        &mut self,
        frame: Frame<'_>,
        ticks: u64,
        thread: &mut ThreadState,
        fold: &mut impl Fold,
    ) -> Option<()> {
        let (from, now) = (&mut { frame.fields }, self.clock.ns(ticks));
        match frame.kind {
            r::Command::KIND => self.enqueued(Field::decode(from)?, now, thread),
            r::Times::KIND => self.commands.times(Field::decode(from)?, now, fold),
            r::NoTimes::KIND => self.commands.no_times(Field::decode(from)?, now, fold),
            r::Created::KIND => self.objects.created(Field::decode(from)?, now, fold),
            r::Released::KIND => {
                let r::Released { id } = Field::decode(from)?;
                self.objects.released(id);
                thread.note_released(id);
                fold.released(id, now);
            }
            r::FailedAt::KIND => thread.failed_at(SiteId(r::FailedAt::decode(from)?.site)),
            r::Device::KIND => fold.device(self.objects.device(Field::decode(from)?)),
            r::Queue::KIND => fold.queue(&self.objects.queue(Field::decode(from)?)),
            r::Memory::KIND => self.objects.memory(Field::decode(from)?),
            r::Resources::KIND => self.objects.resources(Field::decode(from)?),
            r::Function::KIND => self.objects.function(Field::decode(from)?),
            r::Kernel::KIND => self.objects.kernel(Field::decode(from)?),
            r::Text::KIND => Self::text(Field::decode(from)?, thread, fold),
            r::Build::KIND => self.build(Field::decode(from)?, ticks, thread, fold),
            r::Thread::KIND => thread.name = text(r::Thread::decode(from)?.name),
            r::Attached::KIND => {
                let r::Attached { route, library } = Field::decode(from)?;
                self.route.get_or_insert(if route == r::Route::Layer {
                    Route::Layer
                } else {
                    Route::Patch
                });
                self.sites.loaders.push(text(library));
            }
            r::Module::KIND => {
                let r::Module { start, end, bias, path, build_id } = Field::decode(from)?;
                let (path, build_id) = (text(path), build_id.to_vec());
                self.sites.modules.push(Module { addresses: start..end, bias, path, build_id });
            }
            r::Site::KIND => {
                let r::Site { id, frames } = Field::decode(from)?;
                self.sites.add(id, frames);
            }
            r::NotCovered::KIND => note(&mut self.not_covered, r::NotCovered::decode(from)?.name),
            r::Fault::KIND => note(&mut self.faults, r::Fault::decode(from)?.message),
            _ => self.unknown_records += 1,
        }
        Some(())
    }

    fn text(piece: r::Text<'_>, thread: &mut ThreadState, fold: &mut impl Fold) {
        thread.text.extend_from_slice(piece.bytes);
        if piece.more {
            return;
        }
        let whole = text(&std::mem::take(&mut thread.text));
        let kind = match piece.topic {
            Topic::Source => TextKind::Source,
            Topic::Ptx => TextKind::Ptx,
            Topic::BuildLog if whole.trim().is_empty() || thread.logs.contains(&whole) => return,
            Topic::BuildLog => return thread.logs.push(whole),
        };
        fold.text(&ProgramText {
            program: piece.program,
            device: piece.device,
            kind,
            text: &whole,
        });
    }

    fn build(
        &mut self,
        build: r::Build<'_>,
        ticks: u64,
        thread: &mut ThreadState,
        fold: &mut impl Fold,
    ) {
        self.objects.built(build.program, build.status == 0);
        let build = Build {
            program: build.program,
            call: opencl::function(build.function as usize)
                .map_or("a build", |function| function.name),
            start_ns: self.clock.ns(ticks.saturating_sub(build.ticks)),
            end_ns: self.clock.ns(ticks),
            error: (build.status != 0).then(|| display::error_name(build.status)),
            options: text(build.options),
            log: std::mem::take(&mut thread.logs).join("\n").trim().to_owned(),
            site: SiteId(build.site),
        };
        thread.report_build(build, fold);
    }

    /// Reports the commands that are left, and adds what the records said about the process.
    pub fn finish<'a>(
        &mut self,
        process: &mut Process,
        threads: impl Iterator<Item = &'a ThreadState>,
        fold: &mut impl Fold,
    ) {
        self.commands.finish(process, fold);
        for thread in threads {
            thread.builds_of_open_calls().for_each(|build| fold.build(build));
            // Where records were lost, a call without its return may well have returned.
            if process.is_whole() {
                process.open_calls.extend(self.open_calls(thread, process.end_ns));
            }
        }
        process.route = self.route;
        process.unknown_records = self.unknown_records;
        process.not_covered = self.not_covered.iter().cloned().collect();
        process.faults = self.faults.iter().cloned().collect();
    }
}

fn note(notes: &mut BTreeSet<String>, bytes: &[u8]) {
    if notes.len() < MAX_NOTES {
        notes.insert(text(bytes));
    }
}
