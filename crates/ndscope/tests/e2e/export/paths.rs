//! Where a result goes, and that no failure leaves half of one.

use std::fs;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;

use ndscope_format::layout::{self, header};
use ndscope_trace::process_files;

use super::{FORMATS, export, names_in};
use crate::query::opencl_fixture;
use crate::support::{NDSCOPE, Running, Sandbox, TRACE, eventually, program, with_enough_time};

/// With a copy of a fixture as its trace, and an empty folder `out`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::without_drivers();
    sandbox.native(&["cp", "-r", &opencl_fixture(), TRACE]).expect_success();
    fs::create_dir(sandbox.path("out")).unwrap();
    sandbox
}

fn read(sandbox: &Sandbox, name: &str) -> Vec<u8> {
    fs::read(sandbox.path(name)).unwrap()
}

#[test]
fn a_bad_path_is_refused() {
    let sandbox = sandbox();
    sandbox.write("file", "mine");
    for format in FORMATS {
        let refused = |path| export(&sandbox, TRACE, format, path).expect_code(2);
        refused("missing/x").expect_stderr("cannot write missing/x: No such file or directory");
        refused("file/x").expect_stderr("cannot write file/x: Not a directory");
        match format {
            "parquet" | "csv" => refused("file").expect_stderr("a folder is needed"),
            _ => refused("out").expect_stderr("it is a folder"),
        };
    }
    assert_eq!(names_in(&sandbox, "."), ["file", "out", TRACE, "vendors"]);
    assert_eq!(read(&sandbox, "file"), b"mine");
}

#[test]
fn the_trace_is_never_written_to() {
    let sandbox = sandbox();
    let before = names_in(&sandbox, TRACE);
    let (file, manifest) = (format!("{TRACE}/{}", before[0]), format!("{TRACE}/{}", before[4]));
    symlink(&file, sandbox.path("link")).unwrap();
    for format in FORMATS {
        for path in [TRACE, "trace/", "trace/new", "out/../trace/new", &file, &manifest, "link"] {
            export(&sandbox, TRACE, format, path).expect_code(2).expect_stderr("part of the trace");
        }
    }
    let of_another_trace = export(&sandbox, &opencl_fixture(), "chrome", &manifest);
    of_another_trace.expect_code(2).expect_stderr("part of a trace");
    assert_eq!(names_in(&sandbox, TRACE), before);
    sandbox.summary().assert_no_finding("trace-damaged");
}

#[test]
fn a_newer_trace_is_refused_before_anything_is_written() {
    let sandbox = sandbox();
    let path = process_files(sandbox.path(TRACE).as_ref()).next().unwrap();
    let mut bytes = fs::read(&path).unwrap();
    bytes[8 * header::CHECKSUM..][..8].fill(0);
    bytes[8 * header::VERSION..][..8].copy_from_slice(&(layout::MAJOR_VERSION + 1).to_le_bytes());
    fs::write(path, bytes).unwrap();
    for format in FORMATS {
        export(&sandbox, TRACE, format, "out/x").expect_code(2).expect_stderr("newer ndscope");
    }
    sandbox.ndscope(&["query", TRACE, "select 1"]).expect_code(2).expect_stderr("newer ndscope");
    assert!(names_in(&sandbox, "out").is_empty());
}

#[test]
fn a_folder_keeps_the_users_other_files() {
    let sandbox = sandbox();
    sandbox.write("out/notes.csv", "mine");
    sandbox.write("out/calls.csv", "old");
    sandbox.write("elsewhere", "mine too");
    symlink("../elsewhere", sandbox.path("out/kernels.csv")).unwrap();
    export(&sandbox, TRACE, "csv", "out").expect_success();
    assert_eq!(
        [read(&sandbox, "out/notes.csv"), read(&sandbox, "elsewhere")],
        [&b"mine"[..], b"mine too"]
    );
    assert!(read(&sandbox, "out/calls.csv").starts_with(b"process,thread,name,"));
    assert!(names_in(&sandbox, "out").iter().all(|name| name.ends_with(".csv")));
}

#[test]
fn a_link_is_followed_and_a_file_keeps_its_permissions() {
    let sandbox = sandbox();
    sandbox.write("out/old", "old");
    fs::set_permissions(sandbox.path("out/old"), fs::Permissions::from_mode(0o600)).unwrap();
    for (link, file) in [("to-old", "out/old"), ("to-new", "out/new")] {
        symlink(file, sandbox.path(link)).unwrap();
        export(&sandbox, TRACE, "sqlite", link).expect_success();
        assert!(fs::symlink_metadata(sandbox.path(link)).unwrap().is_symlink());
        assert!(read(&sandbox, file).starts_with(b"SQLite format 3"));
    }
    assert_eq!(fs::metadata(sandbox.path("out/old")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn stdout_pipes_and_devices_are_written_and_not_replaced() {
    let sandbox = sandbox().with_env("TMPDIR", "out");
    sandbox.native(&["mkfifo", "fifo"]).expect_success();
    let script = r#"
        "$@" -o plain
        "$@" -o - >dash
        "$@" -o /proc/self/fd/1 | cat >piped
        { echo before; "$@" -o stdout; echo after; } >between
        cat fifo >from-fifo & "$@" -o fifo; wait
        { "$@" -o - 2>/dev/null; echo $? >status; } | true"#;
    symlink("/proc/self/fd/1", sandbox.path("stdout")).unwrap();
    for format in ["perfetto", "chrome", "sqlite"] {
        let words = ["sh", "-ec", script, "sh", NDSCOPE, "export", TRACE, "--to", format];
        sandbox.native(&words).expect_success();
        let plain = read(&sandbox, "plain");
        for name in ["dash", "piped", "from-fifo"] {
            assert!(read(&sandbox, name) == plain, "{format} in {name}");
        }
        assert!(read(&sandbox, "between") == [b"before\n", &plain[..], b"after\n"].concat());
        assert_eq!(read(&sandbox, "status"), b"0\n");
    }
    assert!(fs::metadata(sandbox.path("fifo")).unwrap().file_type().is_fifo());
    assert!(names_in(&sandbox, "out").is_empty());
}

#[test]
fn a_terminal_gets_no_binary_format() {
    let sandbox = sandbox();
    let script = r#"exec "$@" >&0"#;
    let words = ["sh", "-c", script, "sh", NDSCOPE, "export", TRACE, "--to", "perfetto", "-o", "-"];
    let outcome = Running::start_on_terminal(sandbox.command(&words)).wait();
    outcome.expect_code(2).expect_stderr("not for a terminal");
}

#[test]
fn running_out_of_room_keeps_the_old_result() {
    let sandbox = sandbox();
    let limited = |words: &[&str]| {
        let outcome = sandbox
            .native(&[&["sh", "-c", r#"ulimit -f 4; exec "$@""#, "sh", NDSCOPE], words].concat());
        outcome.expect_code(2).expect_stderr("cannot write out/x: ")
    };
    for format in FORMATS {
        limited(&["export", TRACE, "--to", format, "-o", "out/x"]);
        assert!(names_in(&sandbox, "out").is_empty(), "{format}");
    }
    sandbox.write("out/x", "old");
    limited(&["export", TRACE, "--to", "chrome", "-o", "out/x"]).expect_stderr("File too large");
    limited(&["report", TRACE, "-o", "out/x"]);
    assert_eq!(
        (names_in(&sandbox, "out"), read(&sandbox, "out/x")),
        (vec!["x".into()], b"old".into())
    );

    let script = r#"exec "$@" >/dev/full"#;
    let words = ["sh", "-c", script, "sh", NDSCOPE, "export", TRACE, "--to", "csv", "-o", "-"];
    sandbox.native(&words).expect_code(2).expect_stderr("No space left on device");
}

#[test]
fn a_signal_leaves_nothing_behind() {
    with_enough_time(|scale| {
        let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "1");
        let launches = (20_000 * scale).to_string();
        sandbox.run(&[], &[&program("launches"), &launches, "1000"]).expect_success();
        fs::create_dir(sandbox.path("out")).unwrap();
        let signals = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP].into_iter().cycle();
        for (format, signal) in FORMATS.into_iter().zip(signals) {
            let words = [NDSCOPE, "export", TRACE, "--to", format, "-o", "out/x"];
            let running = Running::start(sandbox.command(&words));
            let entries = || fs::read_dir(sandbox.path("out")).unwrap().flatten();
            let has_begun = |entry: fs::DirEntry| entry.metadata().is_ok_and(|it| it.len() != 0);
            eventually("the export has begun", || entries().any(has_begun));
            running.signal(signal);
            let outcome = running.wait();
            if names_in(&sandbox, "out") == ["x"] && !outcome.stderr.contains("interrupted") {
                return None;
            }
            assert_eq!(outcome.status.signal(), Some(signal), "{outcome}");
            outcome.expect_stderr("interrupted; nothing was written");
            assert!(names_in(&sandbox, "out").is_empty(), "{format}");
        }
        Some(())
    });
}
