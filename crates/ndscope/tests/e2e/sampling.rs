//! What `run` measures from outside: each thread's CPU use, and the machine.

use std::fs;
use std::path::Path;

use ndscope_model::{Fold, Locate, Process, Sample, Thread};
use ndscope_trace::Trace;

use crate::support::{Sandbox, TRACE, eventually, number, program};

#[derive(Default)]
struct Samples(Vec<Sample>, Vec<Thread>);

impl Fold for Samples {
    fn sample(&mut self, sample: &Sample) {
        self.0.push(*sample);
    }

    fn finish(&mut self, process: &Process, _: &dyn Locate) {
        self.1.clone_from(&process.threads);
    }
}

impl Samples {
    fn of(sandbox: &Sandbox) -> Self {
        let mut samples = Self::default();
        Trace::open(Path::new(&sandbox.path(TRACE))).unwrap().fold_in_order(&mut samples);
        samples
    }

    fn cpu_ms(&self, name: &str) -> f64 {
        let is_its = |it: &&Sample| self.1.contains(&Thread { id: it.thread, name: name.into() });
        let used = |it: &Sample| it.value * (it.end_ns - it.start_ns) as f64 / 1e6;
        self.0.iter().filter(is_its).map(used).sum()
    }
}

#[test]
fn a_threads_cpu_time_is_sampled_and_survives_the_end_of_ndscope() {
    let sandbox = Sandbox::new();
    let running = sandbox.start(&[], &[&program("spinning")]);
    running.wait_for_stdout("spun");
    eventually("the samples are saved", || Samples::of(&sandbox).cpu_ms("spinner") > 200.0);
    running.kill_leader();
    running.finish();

    let samples = Samples::of(&sandbox);
    assert!((200.0..330.0).contains(&samples.cpu_ms("spinner")), "{:?}", samples.0);
    assert!(samples.cpu_ms("sleeper") < 20.0, "{:?}", samples.0);
    assert!(samples.0.iter().all(|it| it.start_ns < it.end_ns && (0.0..=1.0).contains(&it.value)));

    let files = fs::read_dir(sandbox.path(TRACE)).unwrap().map(|entry| entry.unwrap().path());
    let path = { files }.find(|path| path.extension().unwrap() == "samples").unwrap();
    let whole = fs::read(&path).unwrap();
    for length in 0..whole.len() {
        fs::write(&path, &whole[..length]).unwrap();
        assert!(samples.0.starts_with(&Samples::of(&sandbox).0), "cut at {length}");
        let mut damaged = whole.clone();
        damaged[length] ^= 0xff;
        fs::write(&path, damaged).unwrap();
        assert!(Samples::of(&sandbox).0.iter().all(|it| (0.0..=1.0).contains(&it.value)));
    }
}

#[test]
fn the_summary_describes_the_machine() {
    let summary = Sandbox::new().record(&[], &[&program("launches"), "1"]);
    let machine = &summary.json["machine"];
    assert_eq!(machine["kernel"], fs::read_to_string("/proc/sys/kernel/osrelease").unwrap().trim());
    assert_eq!(machine["cores"], std::thread::available_parallelism().unwrap().get());
    assert!(number(&machine["memory_bytes"]) > 1 << 28, "{machine}");
}
