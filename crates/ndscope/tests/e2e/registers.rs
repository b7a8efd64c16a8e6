//! Registers of OpenCL kernels: how they are looked up and kept, on a mock of NVIDIA's driver.
//! `gpu/register_checks.py` checks the figures themselves.

use std::fs;

use serde_json::json;

use crate::fixtures::FIXTURES;
use crate::support::{Cuda, NDSCOPE, Running, Sandbox, Summary, TRACE, eventually, program, text};

const FILE: &str = "trace/ndscope-registers.json";
const LIMIT: &str = "NDSCOPE_REGISTERS_SECS";
const LIGHT: &str = "light 32 0 0";

fn nvidia() -> Sandbox {
    let sandbox = Sandbox::on_mock_nvidia();
    let assembled = sandbox.path("assembled");
    sandbox.with_env("MOCK_ASSEMBLED", &assembled)
}

fn start(sandbox: &Sandbox, words: &[&str]) -> Running {
    sandbox.start(&["--force"], &[&[program("registers").as_str()], words].concat())
}

/// The kernels that the assembler was asked about, in the order of their names.
fn assembled(sandbox: &Sandbox) -> Vec<String> {
    let lines = fs::read_to_string(sandbox.path("assembled")).unwrap_or_default();
    let mut names: Vec<_> = lines.lines().map(str::to_owned).collect();
    names.sort();
    names
}

fn elsewhere(sandbox: &Sandbox) -> Summary {
    Sandbox::without_drivers().with_own_cache().summary_of(&sandbox.path(TRACE))
}

#[test]
fn a_crashed_programs_summary_has_them_and_its_trace_keeps_them() {
    let Some(Cuda { sandbox, .. }) = Cuda::in_sandbox(nvidia()) else { return };
    let sandbox = sandbox.with_env("MOCK_KERNEL_US", "30000");
    let words =
        ["wide 128 0 0", "unused 8 0 0", "-cl-nv-maxrregcount=40", "tight 128 600 700", "crash"];
    let shown = start(&sandbox, &words).finish().expect_code(139).stderr;
    let row = |name| shown.lines().find(|line| line.starts_with(name)).unwrap();
    assert!(row("wide ").ends_with("128        25%  by registers"), "{shown}");
    assert!(row("tight ").ends_with("40        75%  by registers, spills 600 B"), "{shown}");
    assert_eq!(assembled(&sandbox), ["tight", "wide"]);

    let summary = elsewhere(&sandbox);
    assert_eq!(summary.kernel("tight")["spills"], json!({"store_bytes": 600, "load_bytes": 700}));
    assert_eq!(summary.kernel("wide")["occupancy"]["blocks_per_multiprocessor"], 2);
    let spills = summary.expect_finding("register-spills");
    assert!(spills.contains("tight has 40 registers under -cl-nv-maxrregcount"), "{spills}");
    assert!(summary.expect_finding("low-occupancy").contains("128 registers a work-item"));
    summary.assert_no_finding("registers-unknown");
}

#[test]
fn they_are_looked_up_even_if_ndscope_was_removed_during_the_run() {
    let sandbox = nvidia();
    let own = sandbox.link(NDSCOPE, "ndscope");
    let script = ["sh", "-c", r#"rm ndscope && exec "$@""#, "sh", &program("registers"), LIGHT];
    sandbox.native(&[&[&*own, "run", "-o", TRACE], &script[..]].concat()).expect_success();
    assert_eq!(elsewhere(&sandbox).kernel("light")["registers"], 32);
}

#[test]
fn the_same_contents_are_asked_about_once() {
    let sandbox = nvidia();
    start(&sandbox, &[LIGHT, LIGHT]).finish().expect_success();
    start(&sandbox, &["other 9 0 0", LIGHT]).finish().expect_success();
    assert_eq!(sandbox.summary().kernel("light")["registers"], 32);
    assert_eq!(assembled(&sandbox), ["light", "other"]);

    start(&sandbox, &["-cl-nv-maxrregcount=24", LIGHT]).finish().expect_success();
    assert_eq!(sandbox.summary().kernel("light")["registers"], 24);
    assert_eq!(fs::read_to_string(sandbox.path(FILE)).unwrap().matches("light").count(), 1);
    let sandbox = sandbox.with_env("MOCK_DRIVER", "590.0");
    start(&sandbox, &[LIGHT]).finish().expect_success();
    assert_eq!(assembled(&sandbox), ["light", "light", "light", "other"]);
}

#[test]
fn a_program_may_have_more_kernels_than_fit_the_compilers_log() {
    let sandbox = nvidia();
    let kernels =
        (1..=20).map(|number| format!("{}{number} {number} 0 0 ", "k".repeat(10 * number)));
    start(&sandbox, &[&kernels.collect::<String>()]).finish().expect_success();
    let kept = fs::read_to_string(sandbox.path(FILE)).unwrap();
    assert_eq!(kept.matches("stack_bytes").count(), 20, "{kept}");
}

#[test]
fn a_program_that_the_compiler_fails_on_costs_only_its_own_figures() {
    let sandbox = nvidia();
    start(&sandbox, &["fatal 1 0 0", "refused 1 0 0", LIGHT]).finish().expect_success();
    let summary = sandbox.summary();
    let why = |name, figure| text(&summary.kernel(name)["why_unknown"][figure]);
    assert!(why("fatal", "registers").contains("it crashed"), "{summary}");
    assert!(why("refused", "spills").ends_with("Unresolved extern function 'f'"), "{summary}");
    assert_eq!(summary.kernel("light")["registers"], 32);
    assert_eq!(assembled(&sandbox), ["fatal", "light", "refused"]);
}

#[test]
fn a_trace_without_them_gets_them_from_the_same_device_and_driver() {
    let sandbox = nvidia().with_env(LIMIT, "0");
    start(&sandbox, &[LIGHT]).finish().expect_success().expect_stderr("REGISTERS_SECS is 0");
    let note = elsewhere(&sandbox).expect_finding("registers-unknown");
    assert!(note.contains("has no Mock GPU 0 with driver 580.0"), "{note}");
    let sandbox = sandbox.with_env(LIMIT, "soon");
    assert!(sandbox.summary().expect_finding("registers-unknown").contains("is not a time"));
    let sandbox = sandbox.with_env(LIMIT, "").with_env("MOCK_DRIVER", "590.0");
    sandbox.summary().expect_finding("registers-unknown");
    assert_eq!(assembled(&sandbox), [""; 0]);

    let sandbox = sandbox.with_env("MOCK_DRIVER", "580.0");
    let rows = sandbox.ndscope(&["query", TRACE, "select registers from kernels", "--json"]);
    assert_eq!(rows.json(), json!([{"registers": 32}]));
    assert_eq!(elsewhere(&sandbox).kernel("light")["registers"], 32);
}

#[test]
fn a_damaged_file_is_named_or_else_made_again() {
    let sandbox = nvidia();
    start(&sandbox, &[LIGHT]).finish().expect_success();
    sandbox.write(FILE, "{\"devices\": {");
    for entry in fs::read_dir(sandbox.path("cache/ndscope/registers")).unwrap() {
        fs::write(entry.unwrap().path(), "[").unwrap();
    }
    assert!(elsewhere(&sandbox).expect_finding("trace-damaged").contains("ndscope-registers.json"));
    sandbox.summary().assert_no_finding("trace-damaged");
    assert_eq!(elsewhere(&sandbox).kernel("light")["registers"], 32);

    start(&sandbox, &[]).finish().expect_success();
    assert!(!fs::exists(sandbox.path(FILE)).unwrap(), "--force left it");
}

#[test]
fn a_running_program_keeps_the_device_to_itself() {
    let sandbox = nvidia();
    let running = start(&sandbox, &[LIGHT, "wait", "later 8 0 0"]);
    running.wait_for_stdout("waiting");
    assert!(sandbox.summary().expect_finding("registers-unknown").contains("running program"));
    assert_eq!(assembled(&sandbox), [""; 0]);
    let sandbox = sandbox.with_env(LIMIT, "170");
    assert_eq!(sandbox.summary().kernel("light")["registers"], 32);
    running.finish().expect_success();
    assert_eq!(elsewhere(&sandbox).kernel("later")["registers"], 8);
}

#[test]
fn a_compiler_that_hangs_is_ended_by_the_limit_or_by_ctrl_c() {
    let sandbox = nvidia().with_env("MOCK_HANGS_ON", "light").with_env(LIMIT, "0.2");
    start(&sandbox, &[LIGHT]).finish().expect_success().expect_stderr("took more than 200 ms");

    let sandbox = sandbox.with_env(LIMIT, "170");
    _ = fs::remove_file(sandbox.path("assembled"));
    let running = start(&sandbox, &[LIGHT]);
    running.wait_for_stderr("registers of 1 program; Ctrl-C");
    eventually("the compiler hangs", || !assembled(&sandbox).is_empty());
    running.signal_group(libc::SIGINT);
    running.finish().expect_success().expect_stderr("looking them up was interrupted");

    let sandbox = sandbox.with_env("MOCK_HANGS_ON", "");
    assert_eq!(sandbox.summary().kernel("light")["registers"], 32);
}

/// `barely_capped` spills 80 B, and `binned` has an array of 1 KiB on its stack.
#[test]
fn a_trace_from_a_gpu_shows_them_in_every_output() {
    let (sandbox, trace) = (Sandbox::without_drivers(), format!("{FIXTURES}/format-1.3"));
    let summary = sandbox.summary_of(&trace);
    let spills = summary.expect_finding("register-spills");
    assert!(spills.contains("\ncapped has 64 registers") && !spills.contains("other"), "{spills}");
    let why = &summary.kernel("ungrouped")["why_unknown"];
    assert!(why["registers"].is_null() && text(&why["occupancy"]).contains("the driver chose"));

    let sql = "select distinct registers, spill_store_bytes, spill_load_bytes, occupancy \
               from kernels where name = 'capped'";
    assert_eq!(
        sandbox.ndscope(&["query", &trace, sql, "--json"]).json(),
        json!([{"registers": 64, "spill_store_bytes": 664, "spill_load_bytes": 688, "occupancy": 0.5}])
    );
    let written = |command: &[&str]| {
        sandbox.ndscope(&[command, &[&trace, "-o", command[0]]].concat()).expect_success();
        fs::read_to_string(sandbox.path(command[0])).unwrap()
    };
    assert!(written(&["export", "--to", "chrome"]).contains("\"spill_load_bytes\":688"));
    let page = written(&["report"]);
    for wanted in ["664 B of stores", "holds 4 groups of 128", "Unknown: the driver chose"] {
        assert!(page.contains(wanted), "{wanted}");
    }
}

#[test]
fn another_driver_is_asked_nothing_and_the_figures_say_why() {
    let sandbox = Sandbox::new();
    let summary = sandbox.record(&[], &[&program("launches"), "1"]);
    for figure in ["registers", "spills", "occupancy"] {
        assert!(text(&summary.kernel("bump")["why_unknown"][figure]).contains("only from NVIDIA"));
    }
    summary.assert_no_finding("registers-unknown");
    assert!(!fs::exists(sandbox.path(FILE)).unwrap());
    assert!(sandbox.ndscope(&["summary", "--all", TRACE]).stdout.contains("only from NVIDIA"));
}
