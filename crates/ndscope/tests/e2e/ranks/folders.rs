//! Which folder a rank joins, and who concludes it.

use serde_json::json;

use super::{all_succeed, as_task, column, rows, run, summaries, together};
use crate::support::{Cuda, Running, Sandbox, TRACE, number, program, with_mock_nvml};

#[test]
fn many_ranks_meet_in_the_first_free_folder_and_one_of_them_speaks() {
    let sandbox = Sandbox::without_drivers();
    sandbox.write("true.ndscope/notes.txt", "mine");
    for (step, trace) in [(0, "true-2.ndscope"), (1, "true-3.ndscope")] {
        let rank = |rank| as_task(run(&sandbox, &["true"]), step, rank, 32);
        let outcomes = all_succeed((0..32).map(rank));
        let whole = outcomes.iter().filter(|it| it.stderr.contains("no kernels were recorded"));
        // On a machine so slow that rank 0 stops waiting for the others, it speaks first.
        assert!(matches!(whole.count(), 1 | 2));
        assert_eq!(column(&sandbox.summary_of(trace), "rank"), Vec::from_iter(0..32));
    }
    let listed = sandbox.ndscope(&["list", "--json"]).expect_success().json();
    assert_eq!(listed["traces"].as_array().unwrap().len(), 3);
    assert!(number(&listed["traces"][2]["bytes"]) > 32 * 500);
    let inside = sandbox.ndscope(&["list", "true-2.ndscope", "--json"]).expect_success().json();
    assert_eq!(inside["traces"].as_array().unwrap().len(), 1);
}

#[test]
fn a_job_and_a_single_run_replace_each_other_only_when_told_or_after_a_false_start() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let job = |step, words: &[&str]| {
        let words = [&["-o", TRACE], words].concat();
        together([0, 1].map(|rank| as_task(run(&sandbox, &words), step, rank, 2)))
    };
    let mistyped = job(0, &["./mistyped"]);
    assert!(mistyped.iter().all(|it| it.status.code() == Some(127)));
    assert_eq!(mistyped.iter().filter(|it| it.stderr.contains("was not found")).count(), 1);
    assert_eq!(summaries(&job(1, &[&launches, "2"])), 1);

    sandbox.run(&[], &[&launches, "1"]).expect_code(2).expect_stderr("already holds a trace");
    let alone = sandbox.record(&["--force"], &[&launches, "1"]);
    assert!(alone.json["job"].is_null(), "{alone}");
    assert!(job(2, &[&launches, "2"]).iter().all(|it| it.status.code() == Some(2)));
    assert_eq!(summaries(&job(3, &["--force", &launches, "4"])), 1);
    sandbox.summary().assert_all_timed(8);
}

#[test]
fn a_running_job_is_never_replaced_and_a_rank_whose_ndscope_is_killed_is_named() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let script = ["--force", "-o", TRACE, "sh", "-c", r#""$0" 5; exec cat"#, &launches];
    let start = |step, rank| Running::start(as_task(run(&sandbox, &script), step, rank, 2));
    let [survivor, victim] = [start(0, 0), start(0, 1)];
    [&survivor, &victim].iter().for_each(|it| _ = it.wait_for_stdout("launched 5"));
    start(1, 0).finish().expect_code(2).expect_stderr("is still writing trace");
    start(0, 0).finish().expect_code(2).expect_stderr("is still writing trace");

    victim.signal_group(libc::SIGKILL);
    victim.finish();
    survivor.finish().expect_success().expect_stderr("rank 1 died");
    assert_eq!(column(&sandbox.summary(), "launches"), [5, 5]);
}

#[test]
fn a_program_that_one_rank_lacks_is_named() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let rank = |(rank, name)| as_task(run(&sandbox, &["-o", TRACE, name, "1"]), 0, rank, 2);
    together([(0, &*launches), (1, "./elsewhere")].map(rank));
    let told = sandbox.summary().expect_finding("rank-died");
    assert!(
        told.starts_with("the program of rank 1 on") && told.contains("was not found"),
        "{told}"
    );
}

#[test]
fn ranks_that_go_on_after_a_failure_get_a_summary_of_the_whole() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let rank = |rank, script| {
        as_task(run(&sandbox, &["-o", TRACE, "sh", "-c", script, &launches]), 0, rank, 2)
    };
    let survivor = Running::start(rank(0, r#"echo up; cat; exec "$0" 5"#));
    survivor.wait_for_stdout("up");
    let failed = Running::start(rank(1, "exit 1")).finish().expect_code(1);
    failed
        .expect_stderr("no process of sh reached OpenCL or CUDA so far")
        .expect_stderr("rank 1 died");
    let last =
        survivor.finish().expect_success().expect_stderr("bump").expect_stderr("rank 1 died");
    assert_eq!(summaries(&[last]), 1);
}

#[test]
fn a_rank_that_was_picked_from_its_host_has_its_own_summary() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let outcomes = all_succeed([("picked", "4"), ("node", "1(x4)")].map(|(trace, tasks)| {
        let mut command = as_task(run(&sandbox, &["-o", trace, &launches, "2"]), 0, 3, 4);
        command.env("SLURM_STEP_TASKS_PER_NODE", tasks);
        command
    }));
    assert_eq!([summaries(&outcomes[..1]), summaries(&outcomes[1..])], [1, 0]);
    assert!(outcomes[1].stderr.contains("ndscope summary node"), "{}", outcomes[1]);
}

#[test]
fn a_batch_script_is_no_job() {
    let sandbox = Sandbox::new().with_env("SLURM_PROCID", "0").with_env("SLURM_NTASKS", "8");
    let summary =
        sandbox.with_env("ENVIRONMENT", "BATCH").record(&[], &[&program("launches"), "1"]);
    assert_eq!(summary.only_process()["rank"], 0);
    assert!(summary.json["job"].is_null(), "{summary}");
}

#[test]
fn one_rank_samples_the_gpu_that_two_share() {
    let sandbox = with_mock_nvml(Sandbox::without_drivers(), "");
    let Some(cuda) = sandbox.and_then(Cuda::in_sandbox) else { return };
    let options = ["-o", TRACE, "--counters", "--wait-for-counters"];
    let words = [&options[..], &cuda.command("init launch:100:10000 sync")].concat();
    all_succeed([0, 1].map(|rank| as_task(run(&cuda.sandbox, &words), 0, rank, 2)));
    let summary = cuda.sandbox.summary();
    assert_eq!(summary.rows("gpus").len(), 2, "the mock has two: {summary}");
    assert!(summary.rows("processes").iter().all(|it| it["host_memory"].is_object()), "{summary}");
    let shared = &rows(&summary, "shared_devices")[0];
    assert_eq!(
        (&shared["ranks"], &shared["uuid"]),
        (&json!([0, 1]), &summary.rows("gpus")[1]["uuid"])
    );
    ["gpu-not-matched", "sampling-late"].into_iter().for_each(|id| summary.assert_no_finding(id));
}
