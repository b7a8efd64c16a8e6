//! A signal reaches the program exactly once, whoever it was sent to.

use crate::support::{Running, Sandbox, program, with_enough_time};

/// Sends SIGTERM through ndscope and waits for it, so that any copy of an earlier signal that
/// ndscope forwarded has arrived too.
fn flush_forwarded_signals(running: &Running) {
    running.signal(libc::SIGTERM);
    running.wait_for_stdout("SIGTERM");
}

#[test]
fn a_signal_for_ndscope_alone_is_forwarded() {
    let sandbox = Sandbox::new();
    let running = sandbox.start(&[], &[&program("signals")]);
    running.wait_for_stdout("ready");
    for (signal, name) in [(libc::SIGHUP, "SIGHUP"), (libc::SIGINT, "SIGINT")] {
        running.signal(signal);
        running.wait_for_stdout(name);
    }
    flush_forwarded_signals(&running);
    let outcome = running.finish().expect_success();
    assert_eq!(outcome.stdout, "ready\nSIGHUP\nSIGINT\nSIGTERM\n");
}

#[test]
fn a_signal_for_the_whole_group_arrives_once() {
    for (signal, name) in [(libc::SIGHUP, "SIGHUP"), (libc::SIGINT, "SIGINT")] {
        let sandbox = Sandbox::new();
        let running = sandbox.start(&[], &[&program("signals")]);
        running.wait_for_stdout("ready");
        running.signal_group(signal);
        running.wait_for_stdout(name);
        flush_forwarded_signals(&running);
        let outcome = running.finish().expect_success();
        assert_eq!(outcome.stdout, format!("ready\n{name}\nSIGTERM\n"));
    }
}

#[test]
fn ctrl_c_arrives_once_and_the_program_keeps_the_terminal() {
    let sandbox = Sandbox::new();
    let command = sandbox.run_command(&[], &[&program("signals")]);
    let mut running = Running::start_on_terminal(command);
    running.wait_for_stdout("ready");
    running.send("\x03");
    running.wait_for_stdout("SIGINT");
    flush_forwarded_signals(&running);
    let ctrl_d = "\x04";
    running.send(ctrl_d);
    let outcome = running.wait().expect_success();
    assert_eq!(outcome.stdout, "ready\nSIGINT\nSIGTERM\n");
}

#[test]
fn a_timeout_asks_with_sigterm_before_it_kills() {
    let stdout = with_enough_time(|seconds| {
        let sandbox = Sandbox::new();
        let options = ["--timeout", &seconds.to_string()];
        let outcome = sandbox.start(&options, &[&program("signals")]).wait();
        let stdout = outcome.expect_code(124).stdout;
        stdout.starts_with("ready").then_some(stdout)
    });
    assert_eq!(stdout, "ready\nSIGTERM\n");
}
