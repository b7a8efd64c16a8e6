//! `report` and `run --report`. `browser/page.test.js` uses the page itself.

use std::fs;
use std::path::Path;

use ndscope_format::layout::{self, header};
use ndscope_trace::process_files;

use crate::fixtures::FIXTURES;
use crate::support::{Sandbox, TRACE, program};

const PAGE: &str = "page.html";

#[track_caller]
fn read(sandbox: &Sandbox, name: &str) -> String {
    let page = fs::read_to_string(sandbox.path(name)).unwrap();
    assert!(page.ends_with("</html>"));
    page
}

#[track_caller]
fn report(sandbox: &Sandbox, options: &[&str]) -> String {
    sandbox.ndscope(&[&["report", TRACE, "-o", PAGE], options].concat()).expect_success();
    read(sandbox, PAGE)
}

/// The markup of one view.
#[track_caller]
fn view<'a>(page: &'a str, id: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("<section id=\"{id}\"")).unwrap();
    rest.split("<section id=").next().unwrap()
}

#[track_caller]
fn assert_says(page: &str, id: &str, wanted: &str) {
    assert!(view(page, id).contains(wanted), "no {wanted:?} in {}", view(page, id));
}

fn files(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path("")).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn with_launches() -> Sandbox {
    let sandbox = Sandbox::mock();
    sandbox.run(&[], &[&program("launches"), "10"]).expect_success();
    sandbox
}

#[test]
fn the_page_goes_beside_the_trace_and_replaces_only_a_report() {
    let sandbox = Sandbox::mock();
    let outcome = sandbox.ndscope(&["run", "--report", "--", &program("launches"), "10"]);
    let stderr = outcome.expect_success().stderr;
    assert!(
        stderr.lines().last().unwrap().starts_with("ndscope: wrote launches.html ("),
        "{stderr}"
    );
    let first = read(&sandbox, "launches.html");
    assert_says(&first, "kernels", "bump");

    let outcome = sandbox.ndscope(&["report", "launches.ndscope/"]).expect_success();
    assert_eq!(outcome.expect_stderr("it holds kernel source").stdout, "");
    assert_eq!(view(&read(&sandbox, "launches.html"), "overview"), view(&first, "overview"));

    sandbox.write("launches.html", "mine");
    sandbox.ndscope(&["report", "launches.ndscope"]).expect_code(2).expect_stderr("not a report");
    assert_eq!(fs::read_to_string(sandbox.path("launches.html")).unwrap(), "mine");
}

#[test]
fn what_cannot_be_done_is_refused_and_leaves_no_file() {
    let sandbox = with_launches();
    let before = files(&sandbox);
    for (words, error) in [
        (&["nowhere", "-o", PAGE][..], "cannot read nowhere"),
        (&[TRACE, "-o", "nowhere/page.html"], "cannot write nowhere/page.html"),
        (&[TRACE, "-o", "vendors"], "it is a folder"),
        (&[TRACE, "-o", "trace/page.ndp"], "part of the trace"),
        (&[TRACE, "--from", "2", "--to", "1"], "--to (1.00 s) must be later than --from (2.00 s)"),
        (&[TRACE, "--from", "1", "--to", "1"], "the window is empty"),
        (&[TRACE, "--to", "0"], "the window is empty"),
        (&[TRACE, "--from", "10h"], "past the end of the run"),
    ] {
        sandbox.ndscope(&[&["report"], words].concat()).expect_code(2).expect_stderr(error);
    }
    let file = process_files(sandbox.path(TRACE).as_ref()).next().unwrap();
    let mut bytes = fs::read(&file).unwrap();
    bytes[8 * header::CHECKSUM..][..8].fill(0);
    bytes[8 * header::VERSION..][..8].copy_from_slice(&(layout::MAJOR_VERSION + 1).to_le_bytes());
    fs::write(file, bytes).unwrap();
    sandbox.ndscope(&["report", TRACE]).expect_code(2).expect_stderr("newer ndscope");
    assert_eq!(files(&sandbox), before);
}

#[test]
fn a_window_clips_only_the_timeline() {
    let sandbox = with_launches();
    let (whole, clipped) = (report(&sandbox, &[]), report(&sandbox, &["--to", "0.000001"]));
    assert_eq!(view(&clipped, "kernels"), view(&whole, "kernels"));
    assert_ne!(view(&clipped, "timeline"), view(&whole, "timeline"));
}

#[test]
fn run_refuses_a_bad_page_before_the_program_starts() {
    let sandbox = Sandbox::mock();
    sandbox.write("trace.html", "mine");
    let before = files(&sandbox);
    for (options, error) in [
        (&["--report=nowhere/page.html"][..], "cannot write nowhere/page.html"),
        (&["--report=vendors"], "cannot write vendors"),
        (&["--report"], "trace.html exists and is not a report"),
        (&["--report", PAGE], "write --report=page.html"),
        (&["--no-source"], "--report"),
    ] {
        sandbox.run(options, &["touch", "started"]).expect_code(2).expect_stderr(error);
    }
    sandbox.ndscope(&["run", "--report", "--", "./mistyped"]).expect_code(127);
    assert_eq!(files(&sandbox), before);
}

#[test]
fn a_page_that_cannot_be_written_does_not_hide_the_programs_status() {
    for (status, expected) in [(7, 7), (0, 2)] {
        let sandbox = Sandbox::mock();
        let script = format!("mkdir {PAGE}; exit {status}");
        let outcome = sandbox.run(&["--report=page.html"], &["sh", "-c", &script]);
        outcome.expect_code(expected).expect_stderr("cannot write page.html");
    }
}

#[test]
fn the_program_inherits_the_same_signals_with_a_report() {
    let masks = ["grep", "^Sig[IB]", "/proc/self/status"];
    let [plain, reported] = [&[][..], &["--report=page.html"]]
        .map(|options| Sandbox::mock().run(options, &masks).expect_success().stdout);
    assert!(plain.contains("SigIgn"));
    assert_eq!(reported, plain);
}

#[test]
fn a_crash_and_a_time_out_still_give_a_page() {
    let sandbox = Sandbox::mock();
    sandbox.run(&["--report"], &[&program("endings"), "finish", "segv"]).expect_code(139);
    let page = read(&sandbox, "trace.html");
    assert_says(&page, "overview", "ended by SIGSEGV");
    assert_says(&page, "kernels", "<dd>100</dd>");
    assert_says(&page, "leaks", "Leaks are unknown");

    let options = ["--force", "--report", "--timeout", "0.1"];
    sandbox.run(&options, &["sleep", "600"]).expect_code(124);
    let page = read(&sandbox, "trace.html");
    assert_says(&page, "overview", "ended by --timeout");
    assert_says(&page, "machine", "--timeout 100 ms");
}

#[test]
fn a_crash_is_the_first_fault_and_names_its_call() {
    let sandbox = Sandbox::new();
    sandbox.run(&[], &[&program("blocked"), "crash"]);
    let page = report(&sandbox, &[]);
    for id in ["overview", "findings"] {
        assert_says(&page, id, "ended by SIGSEGV, inside ");
        assert!(!view(&page, id).contains("Record a longer run"));
    }
}

#[test]
fn a_live_trace_gives_a_page() {
    let sandbox = Sandbox::mock();
    let running = sandbox.start(&[], &[&program("endings"), "finish", "stdin"]);
    running.wait_for_stdout("ready");
    let page = report(&sandbox, &[]);
    assert_says(&page, "overview", "still running");
    assert_says(&page, "kernels", "<dd>100</dd>");
    let late = sandbox.ndscope(&["report", TRACE, "--from", "10h"]);
    late.expect_code(2).expect_stderr("past the end of the run");
    running.finish().expect_success();
}

#[test]
fn an_empty_trace_leads_with_its_cause_and_no_view_is_blank() {
    let sandbox = Sandbox::mock();
    let summary = sandbox.record(&[], &["true"]);
    summary.expect_finding("opencl-not-loaded");
    let page = report(&sandbox, &[]);
    assert_says(&page, "overview", "<h2><span class=\"prose\">No kernels were recorded");
    for id in ["findings", "kernels", "transfers", "calls", "sites", "leaks", "builds", "machine"] {
        assert_says(&page, id, "class=\"card empty\"");
        assert!(!view(&page, id).contains("<table"), "{id}");
    }
}

#[test]
fn a_damaged_trace_gives_a_page_that_says_so() {
    let sandbox = Sandbox::without_drivers();
    for (index, file) in process_files(Path::new(FIXTURES).join("format-1.1").as_ref()).enumerate()
    {
        let bytes = fs::read(file).unwrap();
        sandbox.write(&format!("{TRACE}/{index}.ndp"), "");
        fs::write(sandbox.path(&format!("{TRACE}/{index}.ndp")), &bytes[..bytes.len() - 9])
            .unwrap();
    }
    let page = report(&sandbox, &[]);
    assert_says(&page, "overview", "The trace is damaged");
    assert_says(&page, "kernels", "step");
    assert_says(&page, "machine", "the trace has no manifest");
}

#[test]
fn estimates_are_marked_and_missing_calls_explained() {
    let sandbox = Sandbox::mock();
    sandbox.record(&["--time-every", "4", "--no-calls"], &[&program("launches"), "20"]);
    let page = report(&sandbox, &[]);
    assert_says(&page, "kernels", "<dt>Total</dt><dd>~");
    assert_says(&page, "overview", "totals marked ~ are estimates");
    assert_says(&page, "calls", "<code>--no-calls</code> left the calls out");
}

#[test]
fn source_is_held_once_and_no_source_leaves_all_of_it_out() {
    let sandbox = Sandbox::new();
    sandbox.run(&["--report", "--no-source"], &[&program("report_text")]).expect_success();
    let page = report(&sandbox, &[]);
    assert_says(&page, "overview", "This page holds kernel source");
    assert_says(&page, "builds", "log_secret");
    assert_eq!(page.matches("comment_secret").count(), 1);
    for page in [read(&sandbox, "trace.html"), report(&sandbox, &["--no-source"])] {
        assert!(!page.contains("_secret") && !page.contains("This page holds kernel source"));
        assert_says(&page, "kernels", "No source: --no-source left it out");
    }

    // The cause of an empty trace quotes the log too.
    let options = ["--force", "--report", "--no-source"];
    sandbox.run(&options, &[&program("report_text"), "broken"]).expect_stderr("log_secret");
    assert_says(&report(&sandbox, &[]), "overview", "log_secret");
    assert!(!read(&sandbox, "trace.html").contains("_secret"));
}

#[test]
fn a_crowded_trace_gives_a_small_page_that_says_what_it_leaves_out() {
    let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "1");
    sandbox.run(&["--report"], &[&program("report_crowd")]).expect_success();
    let page = read(&sandbox, "trace.html");
    let bytes = page.len() - view(&page, "timeline").len();
    assert!(bytes < 4_000_000, "{bytes}");
    assert_says(&page, "kernels", "of 2,001 rows. <code>ndscope summary --all trace</code>");
    assert_says(&page, "kernels", "kernels that matter most have details");
    assert_says(&page, "kernels", "Other shapes have 392 more launches");
    assert_says(&page, "kernels", "Only the lines nearest to the kernels fit");
    assert_says(&page, "builds", "of 601 rows");
    for link in view(&page, "kernels").split("href=\"#source-").skip(1) {
        let anchor = link.split('"').next().unwrap();
        assert!(anchor.contains('-') && page.contains(&format!("id=\"source-{anchor}\"")));
    }
}
