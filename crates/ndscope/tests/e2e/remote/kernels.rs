//! The commands on capsules and kernels, whose files are the user's.

use super::{KERNEL, Pair, advised};
use crate::support::{Outcome, Running, program};
use std::fs;

#[track_caller]
fn assert_no_mirror(outcome: Outcome) -> Outcome {
    assert!(!format!("{outcome}").contains("/mirror"), "{outcome}");
    outcome
}

#[test]
fn devices_and_counters_are_the_hosts() {
    let Some(pair) = Pair::new() else { return };
    pair.user.ndscope(&["devices"]).expect_code(2);
    let expected = pair.host.home.ndscope(&["devices"]).stdout;
    assert_eq!(pair.on(&["devices"]).expect_success().stdout, expected);
    pair.on(&["counters", "--list"]).expect_success().expect_stdout(&["task-clock"]);
    pair.on(&["doctor"]).expect_stdout(&["OpenCL loader"]);
    pair.assert_no_job();
}

#[test]
fn build_gets_the_headers_and_names_the_users_files() {
    let Some(pair) = Pair::new() else { return };
    let user = &pair.user;
    user.write(
        "src/k.cl",
        &format!("#include \"linked/a.h\"\n#include <b.h>\n#include <c.h>\n{KERNEL}"),
    );
    user.write("real/a.h", "#ifdef BREAK\nint broken = ;\n#endif\n");
    ["b/b.h", "c/c.h"].into_iter().for_each(|it| user.write(it, "\n"));
    user.write("b/private.txt", &"not to be sent".repeat(100_000));
    std::os::unix::fs::symlink("../real", user.path("src/linked")).unwrap();
    let (folder, options) = (user.path("b"), format!("-I {}", user.path("c")));
    let build = |more: &[&str]| {
        assert_no_mirror(
            pair.on(&[&["build", "src/k.cl", "-I", &folder, "--options", &options], more].concat()),
        )
    };
    build(&["-DBREAK"]).expect_code(1).expect_stdout(&["real/a.h:2"]);

    build(&["-o", &user.path("k.bin"), "--init-capsule", "made"]).expect_success();
    assert!(fs::metadata(user.path("k.bin")).unwrap().len() > 100);
    let manifest = pair.read("made/capsule.json");
    assert!(manifest.contains(&format!("\"{}\"", user.path("src/k.cl"))), "{manifest}");
    build(&["--init-capsule", "made"]).expect_code(2).expect_stderr("already holds a capsule");
    build(&["-o", "src/k.cl"]).expect_code(2).expect_stderr("one of the files that are built");
    pair.on(&["build", "absent.cl"])
        .expect_code(2)
        .expect_stderr("cannot read absent.cl on this machine");

    // The capsule's copy is shown by the name of the file that it came from.
    let lines = assert_no_mirror(pair.on(&[
        "lines",
        "made",
        "--counts-only",
        "--json",
        "--html",
        "k.html",
    ]));
    assert_eq!(lines.expect_success().json()["lines"][0]["file"], "src/k.cl");
    assert!(!pair.read("k.html").contains("/mirror"));
    pair.assert_no_job();
}

#[test]
fn a_capsule_comes_home_under_a_free_name_and_goes_back_to_be_replayed() {
    let Some(pair) = Pair::new() else { return };
    pair.host.home.link(&program("launches"), "app");
    pair.user.write("bump.capsule", "taken");
    let captured = assert_no_mirror(pair.on(&["capture", "--kernel", "bump", "./app", "2"]));
    captured
        .expect_success()
        .expect_stdout(&["ndscope replay bump-2.capsule"])
        .expect_stderr("launched 2");
    let replayed =
        pair.on(&["replay", "bump-2.capsule", "--repeats", "6", "--save", "bump-2.capsule/arrays"]);
    replayed.expect_success().expect_stdout(&["the output is identical"]);
    assert!(pair.shell("ls bump-2.capsule/arrays").stdout.contains(".after.npy"));

    let again = ["capture", "--launch", "2", "-o", "bump-2.capsule", "--force", "./app", "2"];
    pair.on(&[&again[..5], &again[6..]].concat())
        .expect_code(2)
        .expect_stderr("already holds a capsule");
    pair.on(&again).expect_success();
    assert!(pair.read("bump-2.capsule/capsule.json").contains("\"launch\": 2"));
    assert!(pair.shell("ls bump-2.capsule/arrays").stdout.contains(".after.npy"));

    pair.on(&["capture", "--all", "-o", "many", "./app", "3"])
        .expect_success()
        .expect_stdout(&["saved 3 launches"]);
    assert_eq!(pair.shell("ls many/*/capsule.json").stdout.lines().count(), 3);
    let tuned = pair.on(&["tune", "--local", "captured", "--kernel", "bump", "--", "./app", "1"]);
    tuned.expect_success().expect_stderr("is in bump-3.capsule");
    assert!(pair.read("bump-3.capsule/capsule.json").contains("bump"));
    pair.assert_no_job();
}

#[test]
fn check_reads_local_suppressions_and_writes_sarif_for_the_local_folder() {
    let Some(pair) = Pair::new() else { return };
    pair.write_capsule();
    pair.user.write("k.cl", &KERNEL.replace("x[i]", "x[i + 1]"));
    let found =
        pair.on(&["check", &pair.user.path("k.json"), "--only", "bounds", "--sarif", "out.sarif"]);
    assert_no_mirror(found).expect_code(1).expect_stdout(&["k.cl:3"]);
    assert!(pair.read("out.sarif").contains(&format!("\"file://{}\"", pair.user.path(""))));
    let line =
        "echo k.cl:3 | ndscope check --on gpu k.json --only bounds --suppressions /dev/stdin";
    pair.shell(line).expect_success();
    pair.on(&["check", "k.json", "--suppressions", "/dev/zero"])
        .expect_code(2)
        .expect_stderr("is a device");
}

#[test]
fn a_result_on_stdout_and_its_files_wait_for_fetch() {
    let Some(pair) = Pair::new() else { return };
    let script = "echo ready; ./await go; exec $0 1";
    let words = [
        "lines",
        "--counts-only",
        "--json",
        "--html",
        "page.html",
        "--kernel",
        "bump",
        "--",
        "sh",
        "-c",
        script,
        &program("launches"),
    ];
    let running = Running::start(pair.command(&words));
    running.wait_for_stderr("ready");
    pair.host.cut();
    let lost = running.wait().expect_code(2);
    pair.host.home.write("go", "");
    let fetched = pair
        .shell(advised(&lost))
        .expect_success()
        .expect_stderr("fetched bump.capsule, page.html");
    assert!(fetched.json()["lines"][0]["executions"].as_u64().unwrap() > 0);
    assert!(pair.read("page.html").contains("bump"));
}

#[test]
fn watch_replays_each_local_save() {
    let Some(pair) = Pair::new() else { return };
    pair.write_capsule();
    let watching = Running::start(pair.command(&["replay", "k.json", "--watch", "--repeats", "6"]));
    watching.wait_for_stdout("the output is identical");
    pair.user.write("k.cl", &format!("#include \"new.h\"\n{}", KERNEL.replace('2', "FACTOR")));
    watching.wait_for_stderr("new.h");
    pair.user.write("new.h", "#define FACTOR 3\n");
    watching.wait_for_stdout("and gave another output");
    watching.signal(libc::SIGINT);
    watching.finish().expect_code(130);
    pair.assert_no_job();
}
