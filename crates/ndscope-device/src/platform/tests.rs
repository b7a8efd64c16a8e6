use super::counters;
use super::crew::Crew;
use super::source::{Candidate, Sensor, Source};
use ndscope_model::sampling::{Gpu, Metric, Report};
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::time::Duration;

/// A worker that starts, gives one sample, and crashes.
const WORKER: &str = r#"
    read question; echo '{"Ok":[]}' >&0
    read question; echo '{"Ok":[{"start_ns":1,"end_ns":2,"samples":1,"values":[0.5]}]}' >&0
    read question; kill -SEGV $$"#;

#[test]
fn another_source_takes_over_when_cupti_crashes() {
    let (sender, receiver) = mpsc::channel();
    let crew = Crew::new(move |report| _ = sender.send(report.clone()));
    let worker = Arc::new(|| {
        let mut command = Command::new("sh");
        command.args(["-c", WORKER]);
        Ok(command)
    });
    let period = Duration::from_millis(20);
    let spare = Candidate::new("spare", move || {
        Source::polling(vec![Sensor::one(Metric::Active, || Ok(Some(0.25)))], period, period)
    });
    crew.add_gpu(Gpu::default(), [vec![counters::candidate(Some([1; 16]), period, worker), spare]]);
    let told = |report| match report {
        Report::Series(_, series) => Some(series.source),
        Report::Readings { readings, .. } => Some(format!("{:?}", readings[0].values)),
        Report::Unsampled(_, it) => it.why.split(" (").next().map(str::to_owned),
        _ => None,
    };
    let reports = std::iter::from_fn(|| receiver.recv_timeout(Duration::from_secs(60)).ok());
    assert_eq!(
        Vec::from_iter(reports.filter_map(told).take(5)),
        ["CUPTI's PM sampling", "[Some(0.5)]", "it stopped: it crashed", "spare", "[Some(0.25)]"]
    );
    crew.finish();
    assert_eq!(receiver.try_iter().last(), Some(Report::Finished));
}

#[test]
fn an_energy_counter_that_stands_still_or_wraps_gives_no_false_power() {
    let mut totals = [5.0, 5.0, 9.0, 9.0, 1.0, 3.0].into_iter();
    let mut source = Source::energy(move || Ok(totals.next()), Duration::ZERO).unwrap();
    for pause_ms in [0, 0, 210, 0] {
        std::thread::sleep(Duration::from_millis(pause_ms));
        assert_eq!((source.read)().unwrap(), []);
    }
    std::thread::sleep(Duration::from_millis(210));
    let reading = (source.read)().unwrap().remove(0);
    let joules = reading.values[0].unwrap() * (reading.end_ns - reading.start_ns) as f64 / 1e9;
    assert!((joules - 2.0).abs() < 1e-9, "{reading:?}");
}
