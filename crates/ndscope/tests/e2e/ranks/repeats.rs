//! Jobs that have the same id.

use std::fs;
use std::process::Command;

use ndscope_trace::job::{RankName, rank_folders};

use super::{all_succeed, as_task, as_worker, column, run, run_in, summaries, together};
use crate::support::{NDSCOPE, Running, Sandbox, TRACE, program};

/// `command` as a worker of the torchrun that `agent` names.
fn of_agent(command: Command, agent: &str, rank: u32, restarts: u32) -> Command {
    let mut command = as_worker(command, rank, 2, restarts);
    command.env("TORCHELASTIC_ERROR_FILE", format!("/{agent}/attempt_{restarts}/0/error.json"));
    command
}

#[test]
fn jobs_with_one_id_are_told_apart_and_restarts_stay_with_their_own() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let job = |agent, options: &[&str], count: &str, restarts| {
        let words = [options, &[&launches, count]].concat();
        together([0, 1].map(|rank| of_agent(run(&sandbox, &words), agent, rank, restarts)))
    };
    let launches_in = |trace| column(&sandbox.summary_of(trace), "launches");
    assert_eq!(summaries(&job("a", &["-o", TRACE], "3", 0)), 1);
    for refused in [0, 1].into_iter().flat_map(|it| job("b", &["-o", TRACE], "5", it)) {
        refused.expect_code(2).expect_stderr("already holds a trace");
    }
    assert_eq!(summaries(&job("a", &["-o", TRACE], "10", 1)), 1);
    assert_eq!(launches_in(TRACE), [13, 13]);
    assert!(sandbox.summary().expect_finding("job-restarted").contains("1 time;"));
    assert_eq!(summaries(&job("c", &["-o", TRACE, "--force"], "7", 0)), 1);
    assert_eq!(launches_in(TRACE), [7, 7]);

    for (agent, count, restarts) in [("d", "1", 0), ("e", "20", 0), ("e", "30", 1)] {
        assert_eq!(summaries(&job(agent, &[], count, restarts)), 1);
    }
    assert_eq!(["launches.ndscope", "launches-2.ndscope"].map(launches_in), [[1, 1], [50, 50]]);
}

#[test]
fn a_restart_goes_by_its_count_where_the_torchrun_is_not_known() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    for (count, restarts) in [("3", 0), ("10", 1)] {
        let rank = |it| as_worker(run(&sandbox, &["-o", TRACE, &launches, count]), it, 2, restarts);
        assert_eq!(summaries(&all_succeed([0, 1].map(rank))), 1);
    }
    assert_eq!(column(&sandbox.summary(), "launches"), [13, 13]);
}

#[test]
fn a_node_that_does_not_count_a_restart_is_in_the_new_attempt_all_the_same() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let rank = |(agent, rank, restarts)| {
        of_agent(run(&sandbox, &["-o", TRACE, &launches, "2"]), agent, rank, restarts)
    };
    for attempt in
        [[("a", 0, 0), ("b", 1, 0)], [("a", 0, 1), ("b", 1, 0)], [("b", 0, 1), ("a", 1, 1)]]
    {
        assert_eq!(summaries(&all_succeed(attempt.map(rank))), 1);
    }
    assert_eq!(column(&sandbox.summary(), "launches"), [6, 6]);
    assert_eq!(sandbox.summary().json["job"]["restarts"], 2);
}

#[test]
fn ranks_that_are_leaving_a_failed_run_do_not_disturb_the_next() {
    let sandbox = Sandbox::new();
    let both = r#"for code in 1 0; do "$0" run --force -o trace sh -c "echo up $code; read _; exit $code"; done"#;
    let rank = |rank| as_worker(sandbox.command(&["sh", "-c", both, NDSCOPE]), rank, 12, 0);
    let mut ranks = Vec::from_iter((0..12).map(rank).map(Running::start));
    ranks.iter().for_each(|it| _ = it.wait_for_stdout("up 1"));
    ranks.iter_mut().for_each(|it| it.send("\n"));
    ranks.iter().for_each(|it| _ = it.wait_for_stdout("up 0"));
    let said = Vec::from_iter(ranks.into_iter().map(|it| it.finish().expect_success().stderr));
    for ending in ["exited with status 1", "exited with status 0"] {
        assert_eq!(said.concat().matches(ending).count(), 1, "{said:?}");
    }
    assert_eq!(column(&sandbox.summary(), "exit_code"), [0; 12]);
}

#[test]
fn a_replaced_job_leaves_nothing_for_the_ranks_that_the_next_one_lacks() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let rank = |rank, words: &[&str]| {
        as_worker(run(&sandbox, &[&["-o", TRACE], words].concat()), rank, 2, 0)
    };
    all_succeed([0, 1].map(|it| rank(it, &[&program("leaks")])));
    all_succeed([rank(0, &["--force", "--fail-on=leaks", &launches, "3"])]);
    assert_eq!(column(&sandbox.summary(), "launches"), [3]);
}

#[test]
fn many_ranks_replace_their_earlier_job_at_once_and_lose_none_of_their_own() {
    let sandbox = Sandbox::without_drivers();
    for round in ["a", "b", "c", "d"] {
        // No rank ends before all have begun, as in a job whose ranks communicate.
        let words = ["--force", "-o", TRACE, "sh", "-c", "echo up; cat", round];
        let ranks =
            (0..16).map(|rank| Running::start(as_worker(run(&sandbox, &words), rank, 16, 0)));
        let ranks = Vec::from_iter(ranks);
        ranks.iter().for_each(|it| _ = it.wait_for_stdout("up"));
        let outcomes = Vec::from_iter(ranks.into_iter().map(|it| it.finish().expect_success()));
        assert_eq!(outcomes.iter().filter(|it| it.stderr.contains("no kernels were")).count(), 1);
        let runs = ndscope_trace::Trace::open(sandbox.path(TRACE).as_ref()).unwrap().info.runs;
        assert_eq!(Vec::from_iter(runs.iter().map(|it| &*it.command[3])), [round; 16]);
        sandbox.write("trace/notes.txt", "mine");
    }
}

#[test]
fn a_ranks_second_run_waits_for_the_first_of_its_peers() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let start = |rank, script, count| {
        let words = ["--force", "-o", TRACE, "sh", "-c", script, &launches, count];
        Running::start(as_task(run(&sandbox, &words), 0, rank, 2))
    };
    let (at_once, later) = (r#"exec "$0" "$1""#, r#"echo up; cat; exec "$0" "$1""#);
    // It concludes the part that is there, and its peer comes late.
    start(0, at_once, "3").finish().expect_success();
    let slow = start(1, later, "3");
    slow.wait_for_stdout("up");
    let second = start(0, later, "5");
    let first = slow.finish().expect_success();
    assert!(!first.stderr.contains("missing") && summaries(&[first]) == 1);
    second.wait_for_stdout("up");
    start(1, at_once, "5").finish().expect_success();
    assert_eq!(summaries(&[second.finish().expect_success()]), 1);
    assert_eq!(column(&sandbox.summary(), "launches"), [5, 5]);
}

#[test]
fn the_next_job_keeps_out_of_a_part_that_has_ended_or_was_killed() {
    let sandbox = Sandbox::without_drivers();
    let rank = |rank, words: &[&str]| as_worker(run(&sandbox, words), rank, 2, 0);
    let killed = Running::start(rank(0, &["sh", "-c", "echo up; cat"]));
    killed.wait_for_stdout("up");
    killed.signal_group(libc::SIGKILL);
    killed.finish();
    all_succeed([rank(0, &["true"])]);
    all_succeed([rank(1, &["true"]), rank(1, &["sh", "-c", ":"])]);
    for (trace, rank) in [("true", 0), ("true-2", 1), ("sh", 0), ("sh-2", 1)] {
        assert_eq!(column(&sandbox.summary_of(&format!("{trace}.ndscope")), "rank"), [rank]);
    }
}

#[test]
fn parts_that_ran_at_different_times_are_neither_merged_nor_exported_together() {
    let (sandbox, launches) = (Sandbox::new(), program("launches"));
    let words = |trace| ["-o", trace, "sh", "-c", r#"echo up; cat; exec "$0" 2"#, &launches];
    let start = |(rank, trace)| Running::start(as_worker(run(&sandbox, &words(trace)), rank, 2, 0));
    let ranks = [(0, "a"), (1, "b")].map(start);
    ranks.iter().for_each(|it| _ = it.wait_for_stdout("up"));
    ranks.into_iter().for_each(|it| _ = it.finish().expect_success());
    sandbox.native(&["cp", "-r", "b", "later"]).expect_success();
    let (_, folder) = rank_folders(sandbox.path("later").as_ref()).remove(0);
    let mut later = run_in(&folder);
    later.started_unix_ms += 3_600_000;
    ndscope_trace::manifest::write(&folder, &later).unwrap();

    let merge = |words: &[&str]| sandbox.ndscope(&[&["merge", "a"], words].concat());
    merge(&["later", "-o", "out"])
        .expect_code(2)
        .expect_stderr("a and later ran at different times");
    merge(&["later", "-o", "out", "--any-job"]).expect_success();
    merge(&["b", "-o", "job"]).expect_success();
    // A rank that ran all the while joins them, in whichever order they come.
    let (name, bridge) =
        (rank_folders(sandbox.path("b").as_ref()).remove(0).0, sandbox.path("bridge"));
    let (folder, mut long) = (RankName { rank: 2, ..name }.folder(bridge.as_ref()), later.clone());
    (long.id, long.started_unix_ms) = (format!("{:016x}", 2), 0);
    long.rank.as_mut().unwrap().number = 2;
    long.end.as_mut().unwrap().end_ns = u64::MAX / 2;
    fs::create_dir_all(&folder).unwrap();
    ndscope_trace::manifest::write(&folder, &long).unwrap();
    merge(&["later", "bridge", "-o", "bridged"]).expect_success();

    let export = |trace, more: &[&str]| {
        sandbox.ndscope(&[&["export", trace, "--to=parquet", "-o"], more].concat())
    };
    ["a", "b", "job"].into_iter().for_each(|it| _ = export(it, &["tables"]).expect_success());
    export("later", &["tables"]).expect_code(2).expect_stderr("holds parts of another job");
    for rank in ["--rank=0", "--rank=1"] {
        export("out", &["picked", rank]).expect_success();
    }
}
