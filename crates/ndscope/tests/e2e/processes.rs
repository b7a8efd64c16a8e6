//! Children, launchers, threads, queues, devices and platforms.

use crate::support::{Route, Sandbox, Summary, library, number, program, with_enough_time};

fn family(mode: &str) -> Summary {
    Sandbox::new().record(&[], &[&program("family"), mode])
}

#[test]
fn children_forked_before_opencl_are_recorded() {
    let summary = family("fork-first");
    summary.assert_all_timed(40);
    assert_eq!(summary.column("processes", "ending"), ["exit"; 4]);
}

#[test]
fn children_forked_after_opencl_leave_the_parents_trace_alone() {
    let summary = family("fork-later");
    summary.assert_all_timed(20);
    assert_eq!(summary.only_process()["ending"], "exit");
    assert!(summary.rows("leaks").is_empty(), "{summary}");
}

#[test]
fn calls_of_a_forked_child_are_recorded_apart() {
    let summary = family("fork-calls");
    summary.assert_all_timed(20);
    assert_eq!(summary.call("clGetKernelInfo")["count"], 1000);
    assert!(summary.rows("leaks").is_empty(), "{summary}");
}

#[test]
fn a_child_started_after_opencl_was_used_is_recorded() {
    for route in Route::ALL {
        let sandbox = Sandbox::new().with_route(route);
        let summary = sandbox.record(&[], &[&program("family"), "spawn"]);
        summary.assert_all_timed(20);
        assert_eq!(summary.column("processes", "ending"), ["exit"; 2]);
    }
}

#[test]
fn both_sides_of_an_exec_are_recorded() {
    let summary = family("exec");
    summary.assert_all_timed(20);
    assert_eq!(summary.column("processes", "ending"), ["exec", "exit"]);
    let processes = summary.rows("processes");
    assert_eq!(processes[0]["pid"], processes[1]["pid"]);
}

#[test]
fn calls_from_an_exit_handler_are_recorded() {
    let summary = family("at-exit");
    summary.assert_all_timed(20);
    assert!(summary.rows("leaks").is_empty(), "{summary}");
}

#[test]
fn a_program_may_close_every_descriptor() {
    family("close-fds").assert_all_timed(50_010);
}

#[test]
fn a_wrapper_script_may_run_several_programs_from_any_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("wrapper.sh", r#""$1" 1; cd /; "$1" 20 & "$1" 300 & wait; exit 7"#);
    let outcome = sandbox.run(&[], &["sh", "wrapper.sh", &program("launches")]);
    outcome.expect_code(7).expect_stderr("exit status 7; 3 processes");
    let summary = sandbox.summary();
    assert_eq!(summary.json["launcher"]["exit_code"], 7);
    summary.assert_all_timed(321);
    assert_eq!(summary.column("processes", "ending"), ["exit"; 3]);
}

#[test]
fn run_waits_for_the_children_of_a_launcher_that_returned() {
    let sandbox = Sandbox::new();
    let running = sandbox.start(&[], &[&program("family"), "daemon"]);
    running.wait_for_stderr("waiting for");
    let outcome = running.finish().expect_success().expect_stderr("bump");
    assert_eq!(outcome.stdout, "daemon done\n");
    sandbox.summary().assert_all_timed(10);
}

#[test]
fn run_does_not_speak_of_waiting_when_nothing_is_left() {
    let outcome = Sandbox::new().run(&[], &[&program("family"), "spawn"]);
    let stderr = outcome.expect_success().stderr;
    assert!(!stderr.contains("waiting for"), "{stderr}");
}

#[test]
fn a_timeout_ends_children_that_left_the_session() {
    let script = r#"setsid "$0" finish hang & "$0" finish hang &"#;
    let summary = with_enough_time(|seconds| {
        let sandbox = Sandbox::new();
        let options = ["--timeout", &seconds.to_string()];
        let outcome = sandbox.run(&options, &["sh", "-c", script, &program("endings")]);
        let both_ready = outcome.expect_code(124).stdout == "ready\nready\n";
        both_ready.then(|| sandbox.summary())
    });
    summary.assert_all_timed(200);
    assert_eq!(summary.column("processes", "ending"), ["timeout"; 2]);
}

#[test]
fn a_process_has_its_host_pid_and_exit_code() {
    let sandbox = Sandbox::new();
    let script = r#"echo $$; exec "$0" 3 >/dev/null"#;
    let outcome = sandbox.run(&[], &["sh", "-c", script, &program("leaks")]);
    let pid: u64 = outcome.expect_code(3).stdout.trim().parse().unwrap();
    let summary = sandbox.summary();
    let process = summary.only_process();
    assert_eq!(process["host"], sandbox.native(&["uname", "-n"]).stdout.trim());
    assert_eq!(process["pid"], pid);
    assert_eq!(process["exit_code"], 3);
    assert!(summary.json["launcher"].is_null(), "{summary}");
    assert!(process["rank"].is_null(), "{process}");
}

#[test]
fn ranks_come_from_the_launchers_variables() {
    let script = r#"OMPI_COMM_WORLD_RANK=0 "$0" 1; PMI_RANK=1 "$0" 1; SLURM_PROCID=2 "$0" 1
        RANK=3 "$0" 1; RANK=captain "$0" 1"#;
    let summary = Sandbox::new().record(&[], &["sh", "-c", script, &program("launches")]);
    let processes = summary.rows("processes").iter();
    let mut ranks: Vec<_> = processes.map(|row| row["rank"].as_u64()).collect();
    ranks.sort_unstable();
    assert_eq!(ranks, [None, Some(0), Some(1), Some(2), Some(3)]);
}

fn check_many(sandbox: impl Fn() -> Sandbox, what: &str, launches: u64) {
    for route in Route::ALL {
        println!("{route:?}");
        let sandbox = sandbox().with_route(route);
        let outcome = sandbox.run(&[], &[&program("many"), what]).expect_success();
        assert_eq!(outcome.stdout, format!("launched {launches}\n"));
        let summary = sandbox.summary();
        summary.assert_all_timed(launches);
        let calls = number(&summary.call("clEnqueueNDRangeKernel")["count"]);
        assert_eq!(calls, launches);
        assert!(summary.rows("leaks").is_empty(), "{summary}");
        summary.assert_no_finding("impossible-times");
    }
}

#[test]
fn many_threads_with_a_queue_each() {
    check_many(Sandbox::new, "threads", 4000);
}

#[test]
fn many_threads_on_one_queue() {
    check_many(Sandbox::new, "shared-queue", 4000);
}

#[test]
fn many_threads_that_end_before_their_launches() {
    check_many(Sandbox::new, "short-threads", 200);
}

#[test]
fn many_queues() {
    check_many(Sandbox::new, "queues", 500);
}

#[test]
fn two_devices() {
    let sandbox = || Sandbox::new().with_env("POCL_DEVICES", "pthread basic");
    check_many(sandbox, "devices", 20);
}

#[test]
fn two_platforms_with_different_clocks() {
    let sandbox = || {
        Sandbox::new()
            .with_driver("mock", &library("mock_driver"))
            .with_env("MOCK_CLOCK_OFFSET_NS", "1700000000000000000")
    };
    check_many(sandbox, "platforms", 20);
}
