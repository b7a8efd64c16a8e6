//! Runs each job on a thread, and reports what it finds and why it fails.

use super::source::{Answer, Candidate, Source};
use ndscope_model::sampling::{Gpu, Report, Series, Unsampled};
use ndscope_model::text::duration;
use std::collections::BTreeMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const REPORT_PERIOD: Duration = Duration::from_millis(100);
/// For the sources' last reads.
const PATIENCE_AT_END: Duration = Duration::from_millis(300);
/// A sensor is asked for at most one part in this many of the time: drivers lock while they answer.
const PAUSE_FOR_EACH_READ: u32 = 10;

/// Looks for GPUs, and gives the crew their jobs.
pub type Discovery = Box<dyn FnOnce(&Crew) -> Answer<()> + Send>;

#[derive(Clone)]
pub struct Crew(Arc<(Mutex<State>, Condvar)>);

struct State {
    output: Box<dyn FnMut(&Report) + Send>,
    jobs: BTreeMap<u32, Job>,
    /// The last number that was given to a job or a series.
    numbers: u32,
    gpus: u32,
    has_started: bool,
    is_ending: bool,
}

struct Job {
    gpu: Option<u32>,
    source: &'static str,
    /// When it began to open that source; `None` once it samples.
    opening: Option<Instant>,
}

impl State {
    fn number(&mut self) -> u32 {
        self.numbers += 1;
        self.numbers
    }

    fn unsampled(&mut self, gpu: Option<u32>, source: &str, why: String) {
        (self.output)(&Report::Unsampled(gpu, Unsampled { source: source.into(), why }));
    }

    fn note_start(&mut self) {
        if !self.has_started && self.jobs.values().all(|job| job.opening.is_none()) {
            self.has_started = true;
            (self.output)(&Report::Started);
        }
    }
}

impl Crew {
    pub fn new(output: impl FnMut(&Report) + Send + 'static) -> Self {
        let (jobs, numbers, gpus, has_started, is_ending) = Default::default();
        let state = State { output: Box::new(output), jobs, numbers, gpus, has_started, is_ending };
        Self(Arc::new((Mutex::new(state), Condvar::new())))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn discover<const N: usize>(&self, discoveries: [(&'static str, Discovery); N]) {
        // Held throughout, so that the first to end does not look like the last.
        let mut state = self.state();
        for (source, discover) in discoveries {
            self.spawn(&mut state, None, source, move |crew, _| {
                _ = discover(crew).map_err(|why| crew.state().unsampled(None, source, why));
            });
        }
        state.note_start();
    }

    /// Each job lists the sources of some metrics, the best first.
    pub fn add_gpu(&self, gpu: Gpu, jobs: impl IntoIterator<Item = Vec<Candidate>>) {
        let mut state = self.state();
        let number = state.gpus;
        state.gpus += 1;
        (state.output)(&Report::Gpu(number, gpu));
        for candidates in jobs {
            let Some(best) = candidates.first().map(|it| it.name) else { continue };
            let work = move |crew: &Self, job| crew.sample(job, number, candidates);
            self.spawn(&mut state, Some(number), best, work);
        }
    }

    fn spawn(
        &self,
        state: &mut State,
        gpu: Option<u32>,
        source: &'static str,
        work: impl FnOnce(&Self, u32) + Send + 'static,
    ) {
        let (crew, job) = (self.clone(), state.number());
        let spawned = std::thread::Builder::new().spawn(move || {
            work(&crew, job);
            crew.dismiss(job);
        });
        match spawned {
            Ok(_) => _ = state.jobs.insert(job, Job { gpu, source, opening: Some(Instant::now()) }),
            Err(error) => state.unsampled(gpu, source, format!("it got no thread: {error}")),
        }
    }

    fn dismiss(&self, job: u32) {
        let mut state = self.state();
        state.jobs.remove(&job);
        state.note_start();
        self.0.1.notify_all();
    }

    /// Goes on to the next source when one fails, at its start or later.
    fn sample(&self, job: u32, gpu: u32, candidates: Vec<Candidate>) {
        for Candidate { name, open } in candidates {
            let opening = Some(Instant::now());
            self.state().jobs.insert(job, Job { gpu: Some(gpu), source: name, opening });
            let followed = open().and_then(|mut source| {
                let series = self.announce(job, gpu, name, &source);
                self.follow(series, &mut source).map_err(|why| format!("it stopped: {why}"))?;
                // Before the source is dropped, which may take long.
                self.dismiss(job);
                Ok(())
            });
            let Err(why) = followed else { return };
            let mut state = self.state();
            state.unsampled(Some(gpu), name, why);
            if state.is_ending {
                return;
            }
        }
    }

    fn announce(&self, job: u32, gpu: u32, name: &str, source: &Source) -> u32 {
        let mut state = self.state();
        let id = state.number();
        let series = Series {
            id,
            source: name.into(),
            interval_ns: source.interval.as_nanos() as u64,
            lag_ns: source.lag.as_nanos() as u64,
            metrics: source.metrics.clone(),
        };
        (state.output)(&Report::Series(gpu, series));
        source.lacks.iter().for_each(|why| state.unsampled(Some(gpu), name, why.clone()));
        state.jobs.entry(job).and_modify(|job| job.opening = None);
        state.note_start();
        id
    }

    fn follow(&self, series: u32, source: &mut Source) -> Answer<()> {
        let (mut pause, mut readings, mut reported) = (source.period, Vec::new(), Instant::now());
        loop {
            let waited = self.0.1.wait_timeout_while(self.state(), pause, |it| !it.is_ending);
            let is_last = waited.unwrap_or_else(PoisonError::into_inner).0.is_ending;
            let (started, mut outcome) = (Instant::now(), Ok(()));
            if !is_last || source.is_buffered {
                outcome = (source.read)().map(|new| readings.extend(new));
            }
            if !source.is_buffered {
                pause = source.period.max(started.elapsed() * PAUSE_FOR_EACH_READ);
            }
            let is_last = is_last || outcome.is_err();
            if !readings.is_empty() && (is_last || reported.elapsed() + pause > REPORT_PERIOD) {
                let readings = std::mem::take(&mut readings);
                (self.state().output)(&Report::Readings { series, readings });
                reported = Instant::now();
            }
            if is_last {
                return outcome;
            }
        }
    }

    /// Gives the sources that sample a moment for their last readings, and waits for no other.
    pub fn finish(&self) {
        let mut state = self.state();
        state.is_ending = true;
        self.0.1.notify_all();
        let is_busy = |it: &mut State| it.jobs.values().any(|job| job.opening.is_none());
        let waited = self.0.1.wait_timeout_while(state, PATIENCE_AT_END, is_busy);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        for Job { gpu, source, opening } in std::mem::take(&mut state.jobs).into_values() {
            let why = opening.map_or("it hung, and its last samples are missing".into(), |since| {
                format!(
                    "it was still starting when the run ended, after {}\nadd --wait-for-counters",
                    duration(since.elapsed().as_nanos() as u64)
                )
            });
            state.unsampled(gpu, source, why);
        }
        (state.output)(&Report::Finished);
    }
}
