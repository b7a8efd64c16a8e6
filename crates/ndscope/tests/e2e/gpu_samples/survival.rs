//! The samples outlast the program and ndscope, and their damage costs nothing else.

use std::fs;

use super::{SAMPLED, busy_gpu, counter, machine, mean, record, start_until};
use crate::support::{Sandbox, Summary, TRACE, eventually, number, program};

fn has_samples(summary: &Summary) -> bool {
    mean(busy_gpu(summary), "gpu_clock") == Some(2000.0)
}

/// Whether a process has the sandbox's NVML loaded.
fn sampler_lives(sandbox: &Sandbox) -> bool {
    let maps = |entry: fs::DirEntry| fs::read_to_string(entry.path().join("maps")).ok();
    let library = sandbox.path("lib/libnvidia-ml.so.1");
    fs::read_dir("/proc").unwrap().flatten().filter_map(maps).any(|maps| maps.contains(&library))
}

#[test]
fn the_sampler_dies_with_ndscope_and_its_samples_stay() {
    let Some(sandbox) = machine("") else { return };
    let running = start_until(&sandbox, has_samples);
    assert!(sampler_lives(&sandbox));
    running.kill_leader();
    eventually("the sampler has died", || !sampler_lives(&sandbox));
    running.finish();
    let summary = sandbox.summary();
    assert!(has_samples(&summary) && !summary.has_finding("samples-damaged"), "{summary}");
}

#[test]
fn the_sampler_is_no_part_of_the_program() {
    let Some(sandbox) = machine("") else { return };
    let launches = program("launches");
    let run = |options: &[&str], script: &str| {
        let options = [&SAMPLED[..], &["--force"], options].concat();
        let outcome = sandbox.run(&options, &["sh", "-c", script, &launches]);
        let summary = sandbox.summary();
        assert!(!summary.expect_finding("counters-unavailable").contains("sampling process"));
        let sampled_ns = number(&counter(busy_gpu(&summary), "gpu_clock")["sampled_ns"]);
        assert!(sampled_ns >= summary.json["wall"]["total_ns"].as_u64().unwrap() / 2, "{summary}");
        outcome
    };
    run(&["--timeout", "0.5"], r#"exec "$0" 1000"#).expect_code(124);
    run(&[], r#""$0" 4; kill -KILL $$"#).expect_code(137);
    // As Ctrl-C does.
    run(&[], r#""$0" 4; kill -INT 0; sleep 9"#).expect_code(130);
    run(&[], r#""$0" 4 &"#).expect_success().expect_stderr("waiting for 1 process that it left");
    sandbox.run(&["--counters", "--force"], &["./missing"]).expect_code(127);
}

#[test]
fn damaged_samples_are_named_and_cost_nothing_else() {
    let Some(sandbox) = machine("") else { return };
    record(&sandbox, &[], "3").assert_no_finding("samples-damaged");
    let file = |extension: &str| {
        let mut paths = fs::read_dir(sandbox.path(TRACE)).unwrap().map(|it| it.unwrap().path());
        paths.find(|path| path.extension().unwrap() == extension).unwrap()
    };
    let expect = |words: &str| {
        let summary = sandbox.summary();
        summary.assert_all_timed(3);
        assert_eq!(summary.json["leaks_are_complete"], true);
        assert!(summary.expect_finding("samples-damaged").contains(words), "{summary}");
        sandbox.ndscope(&["report", TRACE, "-o", "page.html"]).expect_success();
        summary
    };
    let mut bytes = fs::read(file("gpu")).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    fs::write(file("gpu"), bytes).unwrap();
    assert!(has_samples(&expect("are lost")));
    fs::remove_file(file("gpu")).unwrap();
    expect("is missing");
    fs::write(file("samples"), "no samples").unwrap();
    expect(".samples: it cannot be read to its end");
}
