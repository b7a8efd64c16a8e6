//! The terminal front as a process: its streams, flags, signals and prompt. The commands' answers
//! are tested by `corpus/sessions.py`.

use crate::support::{NDSCOPE, Running, Sandbox, eventually};
use serde_json::json;
use std::fs;

const SOURCE: &str = "kernel void k(global int *out) {
    int counted = 1; // \x1b[2J
    counted += 2;
    counted += 3;
    out[get_global_id(0)] = counted;
}
";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    let launch = json!({
        "global": [4],
        "local": [2],
        "arguments": [{"memory": "out"}],
        "memory": {"out": {"count": 4}},
    });
    sandbox.write_kernel(SOURCE, launch);
    let state = sandbox.path("state");
    sandbox.with_env("XDG_STATE_HOME", &state).with_env("TERM", "xterm")
}

fn on_terminal(sandbox: &Sandbox) -> Running {
    Running::start_on_terminal(sandbox.command(&[NDSCOPE, "debug", "k.json"]))
}

/// Keys that came before the prompt would be edited by the terminal, and not by ndscope.
#[track_caller]
fn type_at_prompt(session: &mut Running, keys: &str, answer: &str) {
    let prompts = |session: &Running| {
        let shown = session.wait_for_stdout("");
        shown.rsplit('\n').next().unwrap().contains("(ndscope) ").then_some(shown.len())
    };
    eventually("there is a prompt", || prompts(session).is_some());
    let seen = prompts(session).unwrap();
    session.send(keys);
    eventually(&format!("{keys:?} gives {answer:?}"), || {
        session.wait_for_stdout("")[seen..].contains(answer)
    });
}

#[test]
fn a_pipe_gets_each_answer_at_once_and_nothing_else() {
    let sandbox = sandbox();
    let mut session = sandbox.start_debugging(&["k.json"]);
    session.send("start\n");
    session.wait_for_stdout("2\t    int counted = 1; // \\u{1b}[2J\n");
    session.send("next\n\nprint nonsense\n  print  counted + 1 \r\n");
    let outcome = session.finish().expect_success().expect_stderr("nonsense");
    assert!(outcome.stdout.ends_with("[2J\n3\t    counted += 2;\ncounted + 1 = 2\n"), "{outcome}");
    assert!(outcome.stdout.starts_with("[Launch 1 of k on "), "{outcome}");
    assert!(outcome.stderr.starts_with("error: ") && !outcome.stderr.contains('\x1b'), "{outcome}");
}

#[test]
fn flags_give_commands_in_their_order_before_stdin() {
    let sandbox = sandbox();
    let script = [&b"echo b\n\xff\xfe\n"[..], &[b'p'; 1 << 20], b"\necho c"].concat();
    fs::write(sandbox.path("commands"), script).unwrap();
    let flags = ["k.json", "--ex", "echo a", "-x", "commands", "--ex", "echo d"];
    let mut session = sandbox.start_debugging(&flags);
    session.send("echo e\nquit\necho f\n");
    let outcome = session.wait().expect_success().expect_stderr("not UTF-8");
    assert_eq!(outcome.expect_stderr("16384 bytes").stdout, "a\nb\nc\nd\ne\n");
    sandbox.ndscope(&["debug", "k.json", "-x", "none"]).expect_code(2).expect_stderr("read none");
    sandbox.ndscope(&["debug", "none.json"]).expect_code(2).expect_stderr("none.json");
}

#[test]
fn a_script_that_could_not_be_carried_out_exits_with_2() {
    let sandbox = sandbox();
    let outcome = sandbox.debug(&["k.json", "--device", "no such device"], "start\necho went on");
    outcome.expect_code(2).expect_stderr("no such device").expect_stdout(&["went on"]);
    sandbox.write("k.cl", &SOURCE.replace("+= 3", "+= undeclared"));
    sandbox.debug(&["k.json"], "start").expect_code(2).expect_stderr("undeclared");
}

#[test]
fn several_capsules_are_launches_in_turn() {
    let sandbox = sandbox();
    sandbox.edit_json("k.json", "wide.json", |it| it["local"] = json!([4]));
    let script = "break 4\nrun\ncontinue\nnext-launch\ncontinue 9";
    let outcome = sandbox.debug(&["k.json", "wide.json"], script).expect_success();
    assert_eq!(outcome.stdout.matches("[Launch").count(), 2, "{outcome}");
    let stops = ["size 2]", "[Work-item (1, 0, 0)", "size 4]\n[Work-item (0, 0, 0)", "no more"];
    outcome.expect_in_order(&stops);
}

#[test]
fn the_prompt_completes_repeats_and_remembers() {
    let sandbox = sandbox();
    let mut session = on_terminal(&sandbox);
    type_at_prompt(&mut session, "tbr\tk.\t2\r", "Temporary breakpoint 1 at k.cl:2");
    type_at_prompt(&mut session, "quit\x03", "\n");
    type_at_prompt(&mut session, "run\r", "2\t");
    type_at_prompt(&mut session, "next\r", "3\t");
    type_at_prompt(&mut session, "\r", "4\t");
    type_at_prompt(&mut session, "p 2*cou\t\r", "2*counted = 6");
    type_at_prompt(&mut session, "echo one\recho two\r", "\ntwo\n");
    type_at_prompt(&mut session, "\x04", "\n");
    session.wait().expect_success();

    let mut session = on_terminal(&sandbox);
    type_at_prompt(&mut session, "\x1b[A\x1b[A\r", "\none\n");
    type_at_prompt(&mut session, "q\r", "\n");
    session.wait().expect_success();
    assert!(sandbox.read("state/ndscope/debug-history").contains("tbreak k.cl:2\nrun\n"));
}

#[test]
fn a_signal_ends_a_session_that_waits_for_a_command() {
    let sandbox = sandbox();
    for signal in [libc::SIGTERM, libc::SIGHUP] {
        let mut piped = sandbox.start_debugging(&["k.json", "--ex", "start"]);
        piped.wait_for_stdout("2\t");
        piped.signal(libc::SIGINT);
        piped.send("next\n");
        piped.wait_for_stdout("3\t");
        let typed = on_terminal(&sandbox);
        typed.wait_for_stdout("(ndscope) ");
        for session in [piped, typed] {
            session.signal(signal);
            assert_eq!(session.wait().expect_success().stderr, "");
        }
    }
}

#[test]
fn a_capsule_with_a_binary_says_why_nothing_hits() {
    let sandbox = sandbox();
    sandbox.ndscope(&["build", "k.cl", "-o", "k.bin"]).expect_success();
    sandbox.edit_json("k.json", "built.json", |it| {
        it["program"] = json!({"binary": "k.bin"});
        it["memory"]["out"]["type"] = json!("int");
    });
    let outcome = sandbox.debug(&["built.json"], "break k\nbreak k.cl:3\nrun");
    outcome.expect_in_order(&["1 (k) never hit", "binary", "2 (k.cl:3) never hit", "binary"]);
}

#[test]
fn ctrl_c_interrupts_a_command_when_the_output_is_a_terminal_too() {
    let sandbox = sandbox();
    let line = r#"exec "$0" debug -- sh -c 'echo started; exec sleep 1000' >/dev/tty"#;
    let mut session = Running::start_on_terminal(sandbox.command(&["sh", "-c", line, NDSCOPE]));
    session.send("run\n");
    session.wait_for_stderr("started");
    session.send("\x03nonsense\n");
    session.wait_for_stderr("`nonsense` is no command");
    session.signal(libc::SIGTERM);
    session.wait().expect_success();
}

#[test]
fn another_run_takes_the_source_as_it_then_is() {
    let sandbox = sandbox();
    let mut session = sandbox.start_debugging(&["k.json"]);
    session.send("break 3\nrun\necho first\n");
    session.wait_for_stdout("first");
    sandbox.write("k.cl", &SOURCE.replace("    counted += 2;", "\n\n    counted += 20;"));
    session.send("run\nbreak 7\ncontinue\nprint counted\nlist 5,5\n");
    session.finish().expect_success().expect_in_order(&[
        "first",
        "moved to line 5",
        "Breakpoint 1, k () at k.cl:5",
        "counted = 24",
        "counted += 20",
    ]);
}
