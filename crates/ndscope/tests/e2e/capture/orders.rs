//! The memory is that of the launch, whatever the program enqueues around it.

use super::{numbers, round_trip, try_mode};
use crate::support::{Route, Sandbox};

#[test]
fn a_launch_behind_a_user_event_gets_the_inputs_that_come_later() {
    let sandbox = Sandbox::new();
    round_trip(&sandbox, &["--kernel", "add"], "orders gated");
    for phase in ["before", "after"] {
        assert!(numbers(&sandbox, "terms", phase).iter().all(|&term| term == 5));
    }
}

#[test]
fn a_launch_still_overtakes_a_blocked_command_of_an_out_of_order_queue() {
    round_trip(&Sandbox::new(), &["--kernel", "add"], "orders overtaking");
}

#[test]
fn a_program_that_learns_of_the_end_cannot_change_the_output_before_it_is_read() {
    let sandbox = Sandbox::new();
    for way in ["callback", "poll", "wait"] {
        let manifest = round_trip(&sandbox, &["--kernel", "add"], &format!("orders hasty {way}"));
        let terms = &manifest["memory"]["terms"];
        assert_eq!(terms["after"], terms["before"], "{way}");
    }
}

#[test]
fn a_launch_that_the_driver_turns_down_has_no_number() {
    let sandbox = Sandbox::new();
    round_trip(&sandbox, &["--launch", "2"], "orders rejected 3 wait");
    assert_eq!(numbers(&sandbox, "sums", "before")[0], 3);
    try_mode(&sandbox, &["--kernel", "add"], "orders rejected 0")
        .expect_code(2)
        .expect_stderr("turned down launch 1 of add with CL_INVALID_WORK_GROUP_SIZE");
}

#[test]
fn launches_are_counted_across_processes_and_on_every_route() {
    let program = super::command("orders").remove(0);
    let script = format!("{program} rejected 2 wait; {program} rejected 2 wait");
    for route in Route::ALL {
        let sandbox = Sandbox::new();
        let flags = [&["--kernel", "add", "--launch", "4"], route.options()].concat();
        let command = [route.launcher(), &["sh", "-c", &script]].concat();
        super::try_capture(&sandbox, &flags, &command).expect_success();
        assert_eq!(numbers(&sandbox, "sums", "after")[0], 6, "{route:?}");
    }
}

#[test]
fn a_driver_that_runs_each_command_inside_its_enqueue_does_not_hang() {
    let sandbox = Sandbox::synchronous();
    let manifest = round_trip(&sandbox, &["--kernel", "add"], "arguments hidden");
    assert!(manifest["captured"]["device"].as_str().unwrap().starts_with("basic"));
}

#[test]
fn events_callbacks_and_exit_handlers_hold_up_neither_the_program_nor_the_capture() {
    let sandbox = Sandbox::new();
    for (mode, launch) in
        [("abandoned", "1"), ("backlog", "300"), ("allocating-callback", "1"), ("exiting", "2")]
    {
        round_trip(&sandbox, &["--launch", launch], &format!("waits {mode}"));
    }
}

#[test]
fn another_thread_cannot_write_between_the_reads_and_the_launch() {
    let manifest = round_trip(&Sandbox::new(), &["--launch", "2"], "waits rival");
    assert_eq!(manifest["memory"]["terms"]["after"], manifest["memory"]["terms"]["before"]);
}

#[test]
fn a_rank_counts_its_own_launches() {
    let (sandbox, program) = (Sandbox::new(), super::command("orders").remove(0));
    let script = format!("for r in 0 1; do OMPI_COMM_WORLD_RANK=$r {program} steps $r; done");
    let capture = |rank| super::try_capture(&sandbox, &["--rank", rank], &["sh", "-c", &script]);
    capture("1").expect_success();
    assert_eq!(numbers(&sandbox, "terms", "before")[0], 1);
    capture("2").expect_code(2).expect_stderr("rank 2 made no launch 1");
}
