//! A host whose disk is full, and one that sends what it should not.

use super::{INSTALLED, Pair};
use crate::support::{NDSCOPE, Outcome, program, skip};
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::fs;

#[test]
fn a_full_disk_on_the_host_costs_records_or_refuses_before_anything_runs() {
    let Some(pair) = Pair::new() else { return };
    if !pair.host.can_mount() {
        return skip("cannot mount a tmpfs");
    }
    let pair = pair.with_env("NDSCOPE_HOST_CACHE", "disk");
    let mount = "mkdir -p disk && mount -t tmpfs -o size=600k small disk";
    pair.host.set_login_script(mount);
    pair.run(&[&program("launches"), "8000", "100"])
        .expect_success()
        .expect_stdout(&["launched 8000"]);
    assert!(pair.user.summary().expect_finding("recording-stopped").contains("disk"));

    pair.write_capsule();
    pair.user.write("big.cl", &format!("// {}\n{}", "x".repeat(1 << 20), super::KERNEL));
    let refused = pair.on(&["replay", "k.json", "--source", "big.cl"]).expect_code(2);
    refused.expect_stderr("on gpu: cannot write").expect_stderr("No space left on device");

    pair.host.set_login_script(&format!("{mount}; cat /dev/zero >disk/filler 2>/dev/null"));
    let refused = pair
        .on(&["run", "echo", "started"])
        .expect_code(2)
        .expect_stderr("No space left on device");
    assert_eq!(refused.expect_stderr("NDSCOPE_HOST_CACHE").stdout, "");
    assert!(!fs::exists(pair.user.path("echo.ndscope")).unwrap());
}

fn frame(kind: u8, body: &[u8]) -> Vec<u8> {
    [&[kind][..], &(body.len() as u32).to_le_bytes(), body].concat()
}

/// Runs `words` against a stand-in for the agent that offers one file as `name`, with a wrong hash.
fn offered(pair: &Pair, name: &str, words: &[&str]) -> Outcome {
    let message = |it: Value| frame(0x81, it.to_string().as_bytes());
    let (name, path) = (json!(OsStr::new(name)), json!(OsStr::new("/x")));
    let site = json!({"job": "job-\x1b[2J", "mirror": path, "login_folder": path, "home": path, "ndscope": path});
    let mut frames = vec![match words[0] {
        "fetch" => message(json!({"Found": {"is_job": true, "is_running": false}})),
        _ => message(json!({"Opened": site})),
    }];
    frames.extend([
        message(json!({"Listed": [name, 4]})),
        message(json!({"Offered": {"status": 0, "is_final": true}})),
        message(json!({"Begin": 0})),
        frame(0x82, b"evil"),
        message(json!({"End": vec![0; 32]})),
    ]);
    fs::write(pair.host.home.path("frames"), frames.concat()).unwrap();
    let outcome = pair.user.ndscope(words).expect_code(2);
    assert!(!outcome.stderr.contains('\x1b'), "{outcome}");
    outcome
}

#[test]
fn no_name_from_the_host_leads_outside_and_no_damaged_file_is_kept() {
    let Some(pair) = Pair::new() else { return };
    let body = format!("{NDSCOPE} \"$@\" </dev/null | head -1; cat frames; cat >>heard");
    let agent = pair.host.install("agent", &body);
    let pair = pair.with_env(INSTALLED, &agent);
    let (run, absolute) = (["run", "--on", "gpu", "-o", "out/t", "true"], pair.user.path("evil"));
    for name in ["t/../../evil", "../evil", &absolute] {
        offered(&pair, name, &run).expect_stderr("could lead outside its folder");
    }
    offered(&pair, "evil", &run).expect_stderr("no result of this command");
    offered(&pair, "t", &run).expect_stderr("no result of this command");
    offered(&pair, ".profile", &["fetch", "gpu", "job-1"])
        .expect_stderr("no result of this command");
    assert_eq!(pair.shell("find . -type f").stdout, "");

    offered(&pair, "t/file", &run).expect_stderr("its hash is not that of the original");
    assert!(!fs::exists(pair.user.path("out/t/file")).unwrap());
    let heard = fs::read(pair.host.home.path("heard")).unwrap();
    assert!(!String::from_utf8_lossy(&heard).contains("Remove"));
}
