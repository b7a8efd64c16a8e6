//! Connections that are cut, and `fetch`.

use super::{Pair, advised};
use crate::support::{NDSCOPE, Outcome, Running, Sandbox, TRACE, eventually, program};
use serde_json::Value;
use std::fs;
use std::path::Path;

/// Puts 8 MB that do not compress into the trace, with a copy in the host's home.
const BALLAST: &str =
    r#"head -c 8000000 /dev/urandom | tee ballast >"${NDSCOPE_SESSION%/*}/ballast""#;

/// Runs `script` on the host, and cuts the line once it has printed `ready`.
fn cut_during(pair: &Pair, script: &str) -> Outcome {
    let running = pair.start(&["sh", "-c", script, &program("launches")]);
    running.wait_for_stdout("ready");
    pair.host.cut();
    running.wait().expect_code(2).expect_stderr("the connection to gpu was lost")
}

fn assert_has_ballast(pair: &Pair) {
    let original = fs::read(pair.host.home.path("ballast")).unwrap();
    assert!(fs::read(pair.user.path(&format!("{TRACE}/ballast"))).unwrap() == original);
    assert!(pair.has_trace() && !Path::new(&pair.user.path("trace/.ndscope-partial")).exists());
    pair.assert_no_job();
}

#[test]
fn a_run_outlives_its_connection_and_fetch_waits_for_it() {
    let Some(pair) = Pair::new() else { return };
    let script = "echo ready; cat; ./await go; seq 400000; $0 7; echo late >&2; exit 3";
    let lost = cut_during(&pair, script);
    let listed = pair.user.ndscope(&["fetch", "gpu", "--json"]).expect_success().json();
    assert_eq!(
        (&listed["jobs"][0]["job"], &listed["jobs"][0]["running"]),
        (&pair.jobs()[0].as_str().into(), &true.into())
    );

    let line = format!("cd vendors && {}", advised(&lost));
    let fetching = Running::start(pair.user.command(&["sh", "-c", &line]));
    fetching.wait_for_stderr("is still running on gpu; waiting");
    pair.host.home.write("go", "");
    let fetched =
        fetching.finish().expect_success().expect_stderr("late\n").expect_stderr("exit status 3");
    let printed = String::from_iter((1..=400_000).map(|it| format!("{it}\n"))) + "launched 7\n";
    assert!(fetched.stdout.trim_start_matches("ready\n") == printed);
    pair.user.summary().assert_all_timed(7);
    pair.assert_no_job();
    pair.user.ndscope(&["fetch", "gpu"]).expect_success().expect_stderr("no job waits on gpu");
}

#[test]
fn a_job_that_never_ends_can_be_looked_at_stopped_or_discarded() {
    let Some(pair) = Pair::new() else { return };
    cut_during(&pair, "$0 4; echo ready; ./await never");
    let job = &pair.jobs()[0];
    pair.user.ndscope(&["fetch", "gpu"]).expect_stdout(&[job, "still running", "run sh -c"]);
    pair.user.ndscope(&["fetch", &format!("gpu:{job}"), "--now", "-o", "early"]).expect_success();
    let early = pair.user.summary_of("early");
    early.assert_all_timed(4);
    early.expect_finding("copied-early");
    assert_eq!(early.only_process()["ending"], "exit", "only its parent goes on");
    pair.user
        .ndscope(&["fetch", "gpu", job, "--discard"])
        .expect_code(2)
        .expect_stderr("add --stop");
    pair.user
        .ndscope(&["fetch", "gpu", job, "-o", "early"])
        .expect_code(2)
        .expect_stderr("already holds a trace");
    pair.user
        .ndscope(&["fetch", "gpu", job, "--stop"])
        .expect_success()
        .expect_stderr("exit status 143");
    pair.user.summary_of(TRACE).assert_all_timed(4);

    fs::remove_dir_all(pair.user.path(TRACE)).unwrap();
    cut_during(&pair, "echo ready; exec ./await never");
    pair.user.ndscope(&["fetch", "gpu", &pair.jobs()[0], "--discard", "--stop"]).expect_success();
    pair.assert_no_job();
}

#[test]
fn a_copy_of_a_running_rank_says_so_for_good_and_can_be_replaced_at_once() {
    let Some(pair) = Pair::new() else { return };
    let home = &pair.host.home;
    let mut rank =
        home.command(&[NDSCOPE, "run", "-o", "own", &program("launches"), "5", "5", "600000"]);
    rank.envs([("RANK", "0"), ("WORLD_SIZE", "2")]);
    let running = Running::start(rank);
    eventually("it has launched", || home.ndscope(&["summary", "own"]).stdout.contains("bump"));
    let fetch = || pair.user.ndscope(&["fetch", "gpu:own", "-o", TRACE, "--force", "--now"]);
    for _ in 0..2 {
        fetch().expect_success().expect_stderr("taken while the program ran");
    }
    let early = pair.user.summary();
    assert_eq!(early.only_process()["ending"], "running");
    ["rank-died", "ending-unknown", "leaks"].into_iter().for_each(|id| early.assert_no_finding(id));
    assert_eq!(early.json, pair.user.summary().json, "its time stands still");
    pair.user.ndscope(&["list"]).expect_stdout(&["copied early"]);

    running.signal(libc::SIGTERM);
    running.finish();
    pair.user.ndscope(&["merge", &home.path("own"), "-o", TRACE]).expect_success();
    let assert_is_whole = || {
        let summary = pair.user.summary();
        assert_eq!(summary.only_process()["ending"], "SIGTERM");
        summary.assert_no_finding("copied-early");
    };
    assert_is_whole();
    fetch().expect_success();
    assert_is_whole();
}

#[test]
fn of_several_copies_of_a_run_merge_keeps_the_one_that_holds_most() {
    let Some(pair) = Pair::new() else { return };
    let (home, launches) = (&pair.host.home, program("launches"));
    let running =
        Running::start(home.command(&[NDSCOPE, "run", "-o", "own", &launches, "9000", "1", "50"]));
    let launched = |sandbox: &Sandbox, trace| {
        let summary = sandbox.ndscope(&["summary", "--json", trace]).stdout;
        serde_json::from_str::<Value>(&summary)
            .ok()
            .and_then(|it| it["kernels"][0]["timed"].as_u64())
    };
    let mut so_far = None;
    for copy in ["first", "second"] {
        eventually("it has launched more", || launched(home, "own") > so_far);
        pair.user.ndscope(&["fetch", "gpu:own", "--now", "-o", copy]).expect_success();
        so_far = launched(&pair.user, copy);
    }
    let merge = |trace: &str| pair.user.ndscope(&["merge", trace, "-o", TRACE]).expect_success();
    ["first", "second", "first"].into_iter().for_each(|it| _ = merge(it));
    assert_eq!(pair.user.summary().json, pair.user.summary_of("second").json);
    running.signal(libc::SIGTERM);
    running.finish();
    [&*home.path("own"), "first"].into_iter().for_each(|it| _ = merge(it));
    pair.user
        .native(&["diff", "-r", "-x*.session", "-xndscope-symbols*", TRACE, &home.path("own")])
        .expect_success();
}

#[test]
fn a_copy_that_is_cut_goes_on_where_it_was() {
    let Some(pair) = Pair::new() else { return };
    pair.host.cut_after(3_000_000);
    let first = pair
        .run(&["sh", "-c", BALLAST])
        .expect_code(2)
        .expect_stderr("the results are safe on gpu");
    assert!(!pair.has_trace() && pair.jobs().len() == 1);
    pair.host.cut_after(3_000_000);
    let second = pair.shell(advised(&first)).expect_code(2);
    let here = fs::metadata(pair.user.path("trace/.ndscope-partial/ballast")).unwrap().len();
    pair.host.take_traffic();
    pair.shell(advised(&second)).expect_success().expect_stderr("had been copied before");
    assert!(pair.host.take_traffic().1 < 8_100_000 - here);
    assert_has_ballast(&pair);
}

#[test]
fn a_full_disk_here_loses_nothing_and_a_damaged_part_is_copied_again() {
    let Some(pair) = Pair::new() else { return };
    let line = format!("ulimit -f 2000; exec ndscope run --on gpu -o {TRACE} -- sh -c \"$0\"");
    let full = pair
        .user
        .native(&["sh", "-c", &line, BALLAST])
        .expect_code(2)
        .expect_stderr("File too large");
    let part = pair.user.path("trace/.ndscope-partial/ballast");
    let mut bytes = fs::read(&part).unwrap();
    bytes[1000] ^= 1;
    fs::write(part, bytes).unwrap();
    pair.shell(advised(&full)).expect_success();
    assert_has_ballast(&pair);
}

#[test]
fn a_program_whose_ndscope_was_killed_keeps_its_trace_on_the_host() {
    let Some(pair) = Pair::new() else { return };
    let script = "(./await go; echo 6) | $0 >log 2>&1 &
        until grep -q ready log; do sleep 0.02; done 2>/dev/null; kill -KILL $PPID";
    let killed = pair
        .run(&["sh", "-c", script, &program("stepped")])
        .expect_code(137)
        .expect_stderr("stays on gpu");
    pair.host.home.write("go", "");
    let log = pair.host.home.path("log");
    eventually("the program ends", || fs::read_to_string(&log).unwrap().contains("closed"));
    pair.shell(advised(&killed)).expect_success();
    pair.user.summary().assert_all_timed(6);
}

#[test]
fn a_trace_of_the_users_own_is_fetched_compressed_and_never_removed() {
    let Some(pair) = Pair::new() else { return };
    let home = &pair.host.home;
    home.record(&[], &[&program("launches"), "9"]);
    home.write("trace/rank-0-ab/log", &"compressible\n".repeat(400_000));
    home.write("secret", "not for the user's folder");
    std::os::unix::fs::symlink("../secret", home.path("trace/link")).unwrap();
    pair.user.ndscope(&["fetch", "gpu", "~/trace"]).expect_success();
    assert!(pair.host.take_traffic().1 < 1_000_000);
    pair.user.summary().assert_all_timed(9);
    assert_eq!(pair.read("trace/rank-0-ab/log").len(), 5_200_000);
    assert!(fs::symlink_metadata(pair.user.path("trace/link")).is_err());

    pair.user
        .ndscope(&["fetch", "gpu", TRACE, "--discard"])
        .expect_code(2)
        .expect_stderr("is not a job");
    pair.user
        .ndscope(&["fetch", "gpu", "vendors"])
        .expect_code(2)
        .expect_stderr("not the folder of a trace");
    pair.user
        .ndscope(&["fetch", "gpu", "job-0"])
        .expect_code(2)
        .expect_stderr("is no job that waits");
    home.summary().assert_all_timed(9);
}
