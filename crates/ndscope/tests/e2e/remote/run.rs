//! `run --on`: what the program gets, and what comes back.

use super::Pair;
use crate::support::{Running, TRACE, assert_names_site, program, site};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

#[test]
fn the_trace_comes_home_with_its_source_lines_and_the_host_keeps_nothing() {
    let Some(pair) = Pair::new() else { return };
    let copy = pair.host.home.link(&program("leaks"), "work/app");
    let outcome = pair.on(&["run", "-C", "work", "--report", "--fail-on", "leaks", "--", "./app"]);
    let outcome = outcome.expect_code(1).expect_stderr("ndscope summary --all app.ndscope");
    assert_eq!(outcome.stderr.matches("--fail-on: the program has leaks").count(), 1);
    assert_eq!(pair.host.connections(), 1);
    pair.assert_no_job();

    fs::remove_file(copy).unwrap();
    let summary = pair.user.summary_of("app.ndscope");
    let sampler = summary.row("leaks", "kind", "sampler");
    assert_names_site(&sampler["sites"][0]["location"], &site("leaks", "sampler"));
    assert!(pair.read("app.html").starts_with("<!"));
}

#[test]
fn arguments_streams_and_status_arrive_unchanged() {
    let Some(pair) = Pair::new() else { return };
    let script =
        r#"printf '[%s]' "$@" | od -An -v -tx1 | tr -d ' \n'; echo complaint >&2; exit 255"#;
    let odd: [&[u8]; 9] = [
        b"a b",
        b"",
        b"'\"\\",
        b"$(touch made) `id` $HOME",
        b"1\n~.\n",
        b"\xff\xfe",
        b"--on",
        b"*",
        b"~/x",
    ];
    let mut command = pair.user.run_command(&["--on", "gpu"], &["sh", "-c", script, "sh"]);
    command.args(odd.map(OsStr::from_bytes));
    let outcome = Running::start(command).finish().expect_code(255).expect_stderr("complaint\n");
    let bytes = odd.iter().flat_map(|it| [b"[", *it, b"]"].concat());
    assert_eq!(outcome.stdout, String::from_iter(bytes.map(|it| format!("{it:02x}"))));
    assert!(!outcome.stderr.contains("lost") && pair.has_trace(), "{outcome}");

    // More than any window holds, in both directions at once.
    let line =
        "head -c 6000000 /dev/urandom >in && ndscope run --on gpu -- cat <in >out && cmp in out";
    pair.shell(line).expect_success();
    let both = pair.shell(
        "ndscope run --on gpu -- sh -c 'for i in 1 2 3; do echo o$i; echo e$i >&2; done' 2>&1",
    );
    both.expect_success().expect_stdout(&["o1\ne1\no2\ne2\no3\ne3\n"]);
    let cut_off = pair.shell("{ ndscope run --on gpu -- yes; echo status $? >&2; } | head -1");
    cut_off.expect_stderr("status 141");
}

#[test]
fn signals_reach_the_program_once_and_leave_the_connection_alone() {
    let Some(pair) = Pair::new() else { return };
    let command = pair.user.run_command(&["--on", "gpu"], &[&program("signals")]);
    let mut running = Running::start_on_terminal(command);
    running.wait_for_stdout("ready\n");
    running.send("\x03");
    running.wait_for_stdout("SIGINT\n");
    running.signal(libc::SIGTERM);
    running.wait_for_stdout("SIGTERM\n");
    running.signal_group(libc::SIGHUP);
    running.wait_for_stdout("SIGHUP\n");
    running.send("\x04");
    assert_eq!(running.wait().expect_success().stdout, "ready\nSIGINT\nSIGTERM\nSIGHUP\n");
    assert!(pair.has_trace());
}

#[test]
fn a_signal_passes_streams_that_nobody_reads() {
    let Some(pair) = Pair::new() else { return };
    // `sleep` reads no input, and the reader of stdout waits for the file `go`.
    let script =
        "trap 'kill $!; echo got it >&2; exit 7' TERM; yes & sleep 0.3; echo stuck >&2; wait";
    let line = r#"mkfifo out; (exec <out; until [ -f go ]; do sleep 0.05; done; cat >/dev/null) &
        exec ndscope run --on gpu -- sh -c "$0" </dev/zero >out"#;
    let running = Running::start(pair.user.command(&["sh", "-c", line, script]));
    running.wait_for_stderr("stuck");
    running.signal(libc::SIGTERM);
    running.wait_for_stderr("got it");
    pair.user.write("go", "");
    running.finish().expect_code(7);
}

#[test]
fn the_program_has_a_terminal_where_the_user_has_one() {
    let Some(pair) = Pair::new() else { return };
    let probe = r#"[ -t 1 ] && [ ! -t 2 ] && echo "$TERM $(stty size <&3)" >&2"#;
    let line =
        r#"stty rows 31 cols 97; TERM=vt220 ndscope run --on gpu -- sh -c "exec 3>&1; $0" >&0"#;
    let running = Running::start_on_terminal(pair.user.command(&["sh", "-c", line, probe]));
    running.wait().expect_success().expect_stderr("vt220 31 97\n");
}

#[test]
fn a_trace_is_replaced_only_by_force_and_a_mistake_leaves_nothing() {
    let Some(pair) = Pair::new() else { return };
    let launches = program("launches");
    pair.run(&[&launches, "3"]).expect_success();
    pair.run(&[&launches, "5"]).expect_code(2).expect_stderr("already holds a trace");
    assert_eq!(pair.host.connections(), 1);
    pair.user.write(&format!("{TRACE}/notes.txt"), "mine");
    pair.user.record(&["--on", "gpu", "--force"], &[&launches, "5"]).assert_all_timed(5);
    assert_eq!(pair.read(&format!("{TRACE}/notes.txt")), "mine");

    pair.on(&["run", "no-such-program"]).expect_code(127).expect_stderr("no-such-program");
    pair.on(&["run", "-C", "nowhere", "true"])
        .expect_code(2)
        .expect_stderr("cannot run the program in");
    assert_eq!(pair.shell("ls -A").stdout, "trace\nvendors\n");
    pair.assert_no_job();
}

#[test]
fn a_preset_runs_on_its_host() {
    let Some(pair) = Pair::new() else { return };
    pair.host.install("work/app", r#"echo "${PWD##*/} $SIZE $*"; cd; exec ./await never"#);
    let preset = "[far]\nhost = 'gpu'\nprogram = './app'\nfolder = '~/work'\nargs = ['a']\nenv = 'SIZE=9'\ntimeout = 0.001";
    pair.user.write("ndscope.toml", preset);
    pair.user.ndscope(&["run", "--preset", "far"]).expect_code(124);
    let running =
        Running::start(pair.user.command(&["ndscope", "run", "--preset=far", "--timeout=1h", "b"]));
    running.wait_for_stdout("work 9 a b\n");
    running.signal(libc::SIGINT);
    running.finish().expect_code(130);
    pair.user.summary_of("app-2.ndscope");
    pair.user
        .ndscope(&["run", "--preset", "far", "--on", "closed"])
        .expect_code(2)
        .expect_stderr("log in to closed");
}
