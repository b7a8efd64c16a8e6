//! `tune` on PoCL. All tests share one source, whose macros choose what goes wrong.

use crate::support::{NDSCOPE, Outcome, Running, Sandbox, eventually};
use serde_json::{Value, json};

const SOURCE: &str = r#"
#ifdef GROUP
__attribute__((reqd_work_group_size(GROUP, 1, 1)))
#endif
__kernel void halve(__global float *out, __local int *scratch, int n) {
    int i = get_global_id(0), l = get_local_id(0);
    scratch[l] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    volatile int spin = 0;
    while (spin < WASTE || FLAW == 1) spin = (spin + 1) & 0xffffff;
    if (FLAW == 2) out[(1L << 44) + i] = 0;
#if FLAW == 3
#error this variant is broken
#endif
    float half_of = scratch[l] * 0.5f;
    out[i] = FLAW == 4 ? 7 : FLAW == 5 ? half_of * 1.0000002f : half_of;
}
"#;

fn sandbox(options: &str, step: Option<f64>) -> Sandbox {
    let sandbox = Sandbox::new();
    let mut out = json!({"type": "float", "count": 4});
    if let Some(step) = step {
        out["after"] = json!({"range": {"step": step}});
    }
    let manifest = json!({
        "format": "1.0",
        "kernel": "halve",
        "program": {"source": "halve.cl", "options": options},
        "global": [4],
        "local": [2],
        "arguments": [
            {"memory": "out"},
            {"local_bytes": 8},
            {"value": 4},
        ],
        "memory": {"out": out},
    });
    sandbox.write("capsule/halve.cl", SOURCE);
    sandbox.write("capsule/capsule.json", &manifest.to_string());
    sandbox
}

const QUICK: &str = "-DWASTE=0 -DFLAW=0";

fn tune(sandbox: &Sandbox, flags: &str) -> Outcome {
    sandbox
        .ndscope(&Vec::from_iter(["tune", "capsule"].into_iter().chain(flags.split_whitespace())))
}

fn each(result: &Value, pointer: &str) -> Value {
    let variants = result["variants"].as_array().unwrap().iter();
    variants.map(|it| it.pointer(pointer).cloned().unwrap_or_default()).collect()
}

#[test]
fn with_no_flags_it_tries_the_group_sizes_and_grows_local_memory() {
    let outcome = tune(&sandbox(QUICK, Some(0.5)), "--exhaustive --json").expect_success();
    let result = outcome.expect_stderr("scratch grows with each side of the group").json();
    assert_eq!(each(&result, "/local/0"), json!([1, 2, 4]));
    assert_eq!(each(&result, "/local_bytes/scratch"), json!([8, 8, 16]));
    assert_eq!(each(&result, "/is_captured"), json!([false, true, false]));
    assert_eq!(result["dropped"], json!([]));
}

#[test]
fn variants_that_fail_are_dropped_each_for_its_reason() {
    let flags = "-D FLAW=0..6 --local captured --exhaustive --json";
    let outcome = tune(&sandbox(QUICK, None), flags).expect_success();
    let result = outcome.json();
    assert_eq!(
        each(&result, "/failure/reason"),
        json!([null, "hung", "crashed", "does-not-build", "wrong-output", "wrong-output", null]),
        "{outcome}"
    );
    let messages = each(&result, "/failure/message");
    assert!(messages[3].as_str().unwrap().contains("this variant is broken"), "{messages}");
    assert!(messages[4].as_str().unwrap().starts_with("out[0] is 7"), "{messages}");
    assert_eq!(result["rounding"]["variants"], 1);
    assert!(!outcome.stderr.contains('\r'), "{outcome}");
}

#[test]
fn the_suggested_tolerance_accepts_a_variant_that_only_rounds_otherwise() {
    let (sandbox, flags) = (sandbox(QUICK, Some(0.5)), "-D FLAW=5 --local captured");
    let shown = tune(&sandbox, flags).expect_success().stdout;
    assert!(
        shown.starts_with("halve: keep the captured setting: no other variant worked"),
        "{shown}"
    );
    let tolerance = shown.split_once("would pass with ").unwrap().1.trim();
    let result = tune(&sandbox, &format!("{flags} {tolerance} --json")).expect_success().json();
    assert_eq!(result["dropped"], json!([]));
}

#[test]
fn the_winner_comes_with_its_gain_and_a_command_that_replays_it() {
    let sandbox = sandbox("-DWASTE=2000000 -DFLAW=0", Some(0.5));
    let flags = "-D WASTE=0,2000000 --local n --local-bytes scratch=lx*4";
    let shown = tune(&sandbox, flags).expect_success().stdout;
    for wanted in [
        "halve: the winner is ",
        "define WASTE as 0, in place of 2000000",
        "launch in groups of 4, in place of 2",
        "give scratch 16 bytes, in place of 8 bytes",
    ] {
        assert!(shown.contains(wanted), "no {wanted:?} in\n{shown}");
    }
    let command = shown.split_once("to run it: ndscope ").unwrap().1;
    let words = Vec::from_iter(command.split_whitespace().chain(["--json", "--repeats", "1"]));
    let replayed = sandbox.ndscope(&words).expect_success().json();
    assert_eq!((&replayed["verdict"], &replayed["local"]), (&json!("identical"), &json!([4])));
}

#[test]
fn a_required_group_size_follows_its_macro() {
    let sandbox = sandbox(&format!("{QUICK} -DGROUP=2"), Some(0.5));
    let result = tune(&sandbox, "-D GROUP=2..4 --exhaustive --json").expect_success().json();
    assert_eq!(each(&result, "/local"), json!([[2], null, [4]]));
    assert_eq!(each(&result, "/failure/reason"), json!([null, "cannot-launch", null]));
}

#[test]
fn a_captured_setting_that_fails_is_reported_with_the_way_out() {
    let stale = sandbox(QUICK, Some(0.25));
    tune(&stale, "").expect_code(2).expect_stderr("out[1] is 0.5").expect_stderr("--own-output");
    tune(&stale, "--own-output --local captured").expect_success();
    let crashing = sandbox("-DWASTE=0 -DFLAW=2", None);
    tune(&crashing, "").expect_code(2).expect_stderr("the captured setting fails");
}

#[test]
fn mistakes_in_the_flags_are_pointed_out() {
    let sandbox = sandbox(QUICK, None);
    tune(&sandbox, "--where lx>m").expect_code(2).expect_stderr("unknown name m");
    tune(&sandbox, "--where lx>n").expect_code(2).expect_stderr("--where 'lx>n' is never true");
    tune(&sandbox, "-D WAIST=1 --where 0").expect_code(2).expect_stderr("no variant is left");
}

#[test]
fn a_mistake_in_a_macro_is_pointed_out_before_the_program_runs() {
    let sandbox = Sandbox::new();
    let outcome = sandbox.ndscope(&["tune", "-D", "N=1,,", "--", "touch", "ran"]);
    outcome.expect_code(2).expect_stderr("expected a value");
    assert!(!std::fs::exists(sandbox.path("ran")).unwrap());
}

#[test]
fn a_device_that_is_lost_leaves_the_fastest_variant_so_far() {
    let sandbox = sandbox(QUICK, Some(0.5));
    // Every other variant crashes, and the driver is then opened again.
    let flags = "tune capsule -D WAIST=1..4000 -D FLAW=0,2 --local captured --exhaustive";
    let words = Vec::from_iter([NDSCOPE].into_iter().chain(flags.split(' ')));
    let running = Running::start(sandbox.command(&words));
    running.wait_for_stderr("never mentions WAIST");
    std::fs::remove_file(sandbox.path("vendors/pocl.icd")).unwrap();
    let outcome = running.finish().expect_code(2).expect_stderr("could not be opened again");
    outcome.expect_stderr("to run it: ndscope replay capsule -D WAIST=").expect_stderr("FLAW=0");
}

#[test]
fn ctrl_c_gives_the_best_so_far() {
    let sandbox = sandbox(QUICK, None);
    let words = [NDSCOPE, "tune", "capsule", "-D", "WAIST=1..4000", "--exhaustive", "--json"];
    // ndscope takes over the shell's process id.
    let script = ["sh", "-c", "echo $$ >&2; exec \"$@\"", "sh"];
    let running = Running::start(sandbox.command(&[&script[..], &words].concat()));
    let said = running.wait_for_stderr("never mentions WAIST");
    let status = format!("/proc/{}/status", said.lines().next().unwrap());
    eventually("tune catches Ctrl-C", || {
        let status = std::fs::read_to_string(&status).unwrap();
        let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:\t")).unwrap();
        u64::from_str_radix(caught, 16).unwrap() & 1 << (libc::SIGINT - 1) != 0
    });
    running.signal_group(libc::SIGINT);
    let result = running.finish().expect_success().json();
    assert_eq!((&result["ending"], &result["dropped"]), (&json!("interrupted"), &json!([])));
}
