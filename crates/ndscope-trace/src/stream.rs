//! Merges a process's threads into one stream in the order of time.

use crate::ProcessFile;
use crate::cursor::Cursor;
use crate::interpreter::Interpreter;
use crate::opencl::ThreadState;
use ndscope_format::layout::header;
use ndscope_model::{Ending, Fold, Process};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// More than this many damaged places are counted and not listed.
const MAX_DAMAGE_LISTED: usize = 3;

pub struct Stream {
    pub file: ProcessFile,
    pub interpreter: Interpreter,
    threads: Vec<(Cursor, ThreadState)>,
    thread_indexes: FxHashMap<u32, usize>,
    next_chunk: u64,
    damage: Vec<String>,
}

impl Stream {
    pub fn new(file: ProcessFile) -> Self {
        Self {
            damage: file.process.damage.clone(),
            file,
            interpreter: Interpreter::default(),
            threads: Vec::new(),
            thread_indexes: FxHashMap::default(),
            next_chunk: 0,
        }
    }

    /// Reads all that has been written since the last call.
    pub fn read(&mut self, fold: &mut impl Fold) {
        self.file.reread_header();
        self.interpreter.cuda.origin_ns = self.file.syncs()[0].ns;
        self.interpreter.cuda.collected_ns = self.file.moment(header::COLLECTED_NS).unwrap_or(0);
        let chunks = self.file.chunks(&mut self.next_chunk, &mut self.damage);
        let header_syncs =
            self.file.syncs().into_iter().filter(|_| self.file.process.damage.is_empty());
        self.interpreter.clock.add(header_syncs.chain(chunks.iter().map(|chunk| chunk.sync)));
        for chunk in chunks {
            let index = *self.thread_indexes.entry(chunk.thread_number).or_insert_with(|| {
                self.threads.push((Cursor::default(), ThreadState::new(chunk.thread_id)));
                self.threads.len() - 1
            });
            self.threads[index].0.add(chunk);
        }

        let mut due = BinaryHeap::new();
        for (index, (cursor, _)) in self.threads.iter_mut().enumerate() {
            cursor.refresh(&self.file, &mut self.damage);
            due.extend(cursor.next_ticks().map(|ticks| Reverse((ticks, index))));
        }
        while let Some(Reverse((_, index))) = due.pop() {
            let (cursor, thread) = &mut self.threads[index];
            if !cursor.fill(&self.file, &mut self.damage) {
                thread.forget_open_calls();
            }
            let until = due.peek().map_or(u64::MAX, |Reverse((ticks, _))| *ticks);
            let (records, ticks) = cursor.ready();
            let (bytes, ticks) = self.interpreter.run(records, ticks, until, thread, fold);
            cursor.consume(bytes, ticks);
            match cursor.next_ticks() {
                Some(ticks) => due.push(Reverse((ticks, index))),
                None => cursor.rest(),
            }
        }
    }

    pub fn threads(&mut self) -> (&Interpreter, impl Iterator<Item = &mut ThreadState>) {
        (&self.interpreter, self.threads.iter_mut().map(|(_, thread)| thread))
    }

    /// Reports the commands that are left, and returns the process as a whole. `ended_ns` is
    /// when it was seen to end, if it was.
    pub fn finish(
        &mut self,
        ending: Ending,
        ended_ns: Option<u64>,
        fold: &mut impl Fold,
    ) -> Process {
        if self.interpreter.malformed_records != 0 {
            let records =
                ndscope_model::text::counted(self.interpreter.malformed_records, "record");
            self.damage.push(format!("{records} could not be decoded"));
        }
        if self.damage.len() > MAX_DAMAGE_LISTED + 1 {
            let more = self.damage.drain(MAX_DAMAGE_LISTED..).count();
            self.damage.push(format!("{more} more places are damaged"));
        }
        let name = self.file.path.file_name().unwrap_or_default().display();
        let [first, late] = self.file.syncs();
        let last_record_ns = self.interpreter.clock.ns(self.interpreter.last_ticks);
        let mut process = Process {
            start_ns: first.ns,
            end_ns: late.ns.max(last_record_ns).max(ended_ns.unwrap_or(0)),
            ending,
            only_annotates: self.file.only_annotates(),
            loss: self.file.dropped().map(crate::loss),
            stopped_ns: self.file.stopped_ns(),
            damage: self.damage.iter().map(|problem| format!("{name}: {problem}")).collect(),
            ..self.file.process.clone()
        };
        let threads = self.threads.iter().map(|(_, thread)| thread);
        self.interpreter.finish(&mut process, threads, fold);
        process
    }
}
