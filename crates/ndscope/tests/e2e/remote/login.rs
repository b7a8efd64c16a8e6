//! From `ssh` to a running ndscope, and all that can be in the way.

use super::{INSTALLED, Pair};
use crate::support::{NDSCOPE, Running, installed_or_skip, skip};
use std::fs;

const BINARY: &str = "NDSCOPE_HOST_BINARY";

/// It has to copy `binary`, or this ndscope if that is empty.
fn copying(binary: &str) -> Option<Pair> {
    Some(Pair::new()?.with_env(INSTALLED, "").with_env(BINARY, binary))
}

fn cached_files(pair: &Pair) -> String {
    pair.host.home.native(&["find", "cache/ndscope", "-path", "*/bin/*", "-type", "f"]).stdout
}

#[test]
fn the_binary_is_copied_once_even_by_two_at_a_time() {
    let Some(pair) = copying("") else { return };
    let both = [(); 2].map(|()| Running::start(pair.command(&["run", "ndscope", "--version"])));
    both.into_iter().for_each(|it| _ = it.finish().expect_success().expect_stdout(&["ndscope 0."]));
    assert_eq!(cached_files(&pair).lines().count(), 1);
    assert!(pair.host.take_traffic().0 >= fs::metadata(NDSCOPE).unwrap().len());
    pair.run(&["true"]).expect_success();
    assert!(pair.host.take_traffic().0 < 50_000);
    assert_eq!(pair.host.connections(), 3);
}

#[test]
fn a_binary_that_arrived_during_the_copy_stays_unless_it_is_cut() {
    // It is quick to copy, and fails only once it is in its place.
    let Some(pair) = copying("/bin/true") else { return };
    // The draft's `chmod` is the last step before it takes its place.
    for (arrival, links) in [(r#"cp "$3" "${3%.*}""#, "2\n"), (r#": >"${3%.*}""#, "1\n")] {
        let other = format!(r#"/bin/chmod "$@" && {arrival} && ln -f "${{3%.*}}" "$HOME/other""#);
        pair.host.install("tools/chmod", &other);
        pair.host.set_login_script("PATH=$HOME/tools:$PATH");
        pair.on(&["devices"]).expect_code(2);
        let cached = cached_files(&pair);
        assert_eq!(pair.host.home.native(&["stat", "-c%h", cached.trim_end()]).stdout, links);
        fs::remove_file(pair.host.home.path(cached.trim_end())).unwrap();
    }
}

#[test]
fn what_a_login_script_prints_is_no_part_of_the_results() {
    let Some(pair) = Pair::new() else { return };
    let noise =
        r"printf 'Welcome\n\377machine\nno line end'; printf '\033]0;title\007quota: 93%%\n' >&2";
    for shell in ["sh", "bash", "tcsh", "fish"] {
        if shell != "sh" && !installed_or_skip(shell) {
            continue;
        }
        pair.host.set_login_script(&format!("{noise}\nshell={shell}"));
        let outcome =
            pair.on(&["run", "echo", "only this"]).expect_success().expect_stderr("quota: 93%");
        assert_eq!(outcome.stdout, "only this\n", "{shell}");
        assert!(!outcome.stderr.contains(['\x1b', '\x07']), "{outcome}");
    }
    pair.host.set_login_script("echo This account is closed; exit 1");
    pair.on(&["devices"]).expect_code(2).expect_stderr("it printed: This account is closed");
}

#[test]
fn a_login_that_fails_says_why_and_leaves_nothing() {
    let Some(pair) = Pair::new() else { return };
    for (host, why) in [
        ("closed", "cannot log in to closed: nothing listens on its port"),
        ("locked", "cannot log in to locked: it refused the key"),
        ("unknown", "cannot log in to unknown: ssh does not trust its host key"),
    ] {
        pair.user.run(&["--on", host], &["true"]).expect_code(2).expect_stderr(why);
    }
    assert_eq!(pair.shell("ls -A").stdout, "vendors\n");
    let pair = pair.with_env("PATH", "/nowhere");
    pair.on(&["devices"]).expect_code(2).expect_stderr("openssh-client");
}

#[test]
fn a_host_that_starts_with_a_dash_never_reaches_ssh() {
    let Some(pair) = Pair::new() else { return };
    let host = "-oProxyCommand=touch${IFS}made";
    for words in [
        &["run", "--on", host, "true"][..],
        &["devices", &format!("--on={host}")],
        &["fetch", "--", host],
    ] {
        pair.user.ndscope(words).expect_code(2).expect_stderr("cannot start with `-`");
    }
    assert_eq!((pair.shell("ls -A").stdout.as_str(), pair.host.connections()), ("vendors\n", 0));
}

#[test]
fn another_architecture_or_an_old_glibc_is_told_with_the_way_out() {
    let Some(pair) = copying("") else { return };
    for (tool, answer, why) in [
        ("uname", "Linux s390x", "gpu has the architecture s390x"),
        ("getconf", "glibc 2.17", "gpu has glibc 2.17, and this ndscope needs glibc 2."),
    ] {
        pair.host.install(&format!("{tool}/{tool}"), &format!("echo {answer}"));
        pair.host.set_login_script(&format!("PATH=$HOME/{tool}:$PATH"));
        let outcome = pair.on(&["devices"]).expect_code(2).expect_stderr(why);
        outcome.expect_stderr("scripts/release").expect_stderr(BINARY).expect_stderr(INSTALLED);
    }
    assert!(pair.host.take_traffic().0 < 50_000);

    let other = pair.host.install("other", "echo 'agent 9.9.9 (protocol 9)'");
    let pair = pair.with_env(INSTALLED, &other);
    pair.on(&["devices"]).expect_code(2).expect_stderr("is version 9.9.9");
    pair.with_env(INSTALLED, "/nowhere")
        .on(&["devices"])
        .expect_code(2)
        .expect_stderr("did not start");
}

#[test]
fn a_cache_that_cannot_hold_or_run_the_binary_is_named() {
    let Some(pair) = copying("/bin/sh") else { return };
    let refused = |why: &str| {
        pair.on(&["devices"]).expect_code(2).expect_stderr(why).expect_stderr("NDSCOPE_HOST_CACHE");
    };
    // A size limit stands for a quota.
    pair.host.set_login_script("ulimit -f 8");
    refused("cannot copy ndscope into");
    assert_eq!(cached_files(&pair), "");
    pair.host.set_login_script("chmod 777 cache/ndscope");
    refused("is not yours alone");
    if !pair.host.can_mount() {
        return skip("cannot mount a tmpfs");
    }
    pair.host.set_login_script("mount -t tmpfs -o size=16k small cache");
    refused("No space left on device");
    pair.host.set_login_script("mount -t tmpfs -o noexec strict cache");
    refused("noexec");
}
