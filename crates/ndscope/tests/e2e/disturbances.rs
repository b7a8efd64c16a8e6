//! What a process may do to itself while it is being recorded.

use crate::support::{NDSCOPE, Sandbox, TRACE, number, program, with_enough_time};

#[test]
fn a_pending_cancellation_never_strikes_in_ndscopes_code() {
    let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "1");
    sandbox.record(&[], &[&program("disturbed"), "cancel"]).assert_all_timed(5000);
}

#[test]
fn a_signal_handler_may_exit_in_the_middle_of_a_call() {
    // The signal strikes in ndscope's code about every other time.
    for _ in 0..10 {
        let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "0");
        let summary = sandbox.record(&[], &[&program("disturbed"), "alarm"]);
        summary.assert_all_timed(100);
        assert_eq!(summary.json["dropped_records"], 0);
        assert_eq!(summary.only_process()["ending"], "exit");
    }
}

#[test]
fn a_program_may_use_up_its_descriptors() {
    Sandbox::new().record(&[], &[&program("disturbed"), "descriptors"]).assert_all_timed(20_000);
}

#[test]
fn a_new_name_is_not_taken_for_an_exec() {
    with_enough_time(|seconds| {
        let sandbox = Sandbox::new();
        let running = sandbox.start(&[], &[&program("disturbed"), "rename"]);
        running.wait_for_stdout("ready");
        // Long enough for one of ndscope's looks at the process.
        std::thread::sleep(std::time::Duration::from_millis(300 * seconds));
        running.finish().expect_success();
        (sandbox.summary().only_process()["ending"] == "_exit").then_some(())
    });
}

#[test]
fn a_closed_stream_stays_closed() {
    let script = format!(r#""$0" run -o {TRACE} -- sh -c 'test ! -e /proc/self/fd/1' >&-"#);
    Sandbox::new().native(&["sh", "-c", &script, NDSCOPE]).expect_success();
}

#[test]
fn a_long_backlog_is_not_asked_about_at_every_wait_and_release() {
    const PENDING: u64 = 2000;
    for shape in ["out-of-order", "queues"] {
        let sandbox = Sandbox::mock()
            .with_env("MOCK_KERNEL_US", "3600000000")
            .with_env("MOCK_INSTANT_MARKERS", "1");
        let outcome = sandbox.run(&[], &[&program("backlog"), shape]).expect_success();
        let questions = number(&outcome.json());
        assert!(questions <= 100 * PENDING, "{shape}: {questions} questions");
        sandbox.summary().assert_launches(PENDING, 0, PENDING);
    }
}
