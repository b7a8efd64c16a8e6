//! Perfetto's trace processor finds in both timelines just what the tables hold.

use serde_json::{Value, json};

use super::{damaged, empty, export, readers};
use crate::query::{ODD_NAMES, cuda_fixture, opencl_fixture, rows, with_odd_names};
use crate::support::{Sandbox, TRACE, number, program, program_with_nvtx};

const BOTH: [&str; 2] = ["perfetto", "chrome"];

/// A statement for the trace processor, then the columns and the rest of one for `ndscope query`.
type Comparison = (&'static str, &'static str, &'static str);

const COMPARISONS: [Comparison; 8] = [
    (
        "select name, ts, dur, depth, extract_arg(arg_set_id, '{args}.id'), \
         extract_arg(arg_set_id, '{args}.bytes') \
         from slice where category in ('kernel', 'transfer', 'command')",
        "iif(kind = 'kernel', name, '[' || name || ']'), coalesce(start_ns, enqueued_ns), \
         coalesce(duration_ns, 0), 0, id, bytes",
        "from commands",
    ),
    (
        "select ts, extract_arg(arg_set_id, '{args}.arguments') \
         from slice where category = 'kernel'",
        "coalesce(start_ns, enqueued_ns), arguments",
        "from kernels",
    ),
    (
        "select name, ts, dur, extract_arg(arg_set_id, '{args}.description'), \
         extract_arg(arg_set_id, '{args}.error') from calls",
        "name, start_ns, coalesce(end_ns - start_ns, -1), description, error",
        "from calls",
    ),
    (
        r"select replace(coalesce(nullif(name, '[No name]'), ''), '\u001b', char(27)), ts, dur
        from slice where category = 'range'",
        "name, start_ns, coalesce(end_ns - start_ns, -1)",
        "from ranges",
    ),
    (
        "select a.name, a.ts, b.ts from flow \
         join slice a on a.id = slice_out join slice b on b.id = slice_in \
         where a.category = 'call'",
        "c.name, c.start_ns, coalesce(m.start_ns, m.enqueued_ns)",
        "from commands m join calls c \
         on (c.process, c.thread, c.start_ns) = (m.process, m.thread, m.enqueued_ns)",
    ),
    (
        "select a.ts, b.ts from flow \
         join slice a on a.id = slice_out join slice b on b.id = slice_in \
         where a.category != 'call'",
        "source, target",
        "from (select coalesce(a.start_ns, a.enqueued_ns) as source, \
         coalesce(b.start_ns, b.enqueued_ns) as target from waits w \
         join commands a on (a.process, a.id) = (w.process, w.waits_for) \
         join commands b on (b.process, b.id) = (w.process, w.id)) where source <= target",
    ),
    (
        "select ts, cast(round(value) as int), name like '%cpu%' from counter \
         join track on track.id = track_id where value > 0",
        "start_ns, cast(round(value * iif(name = 'cpu', 100, 1)) as integer), name = 'cpu'",
        "from counters",
    ),
    ("select count(*) from process where upid != 0", "count(*)", "from processes"),
];

const CALLS: &str = "with calls as (select slice.*, utid, upid, thread.name as thread from slice \
    join thread_track on thread_track.id = track_id join thread using (utid) \
    where category = 'call')";

const COMPLAINTS: &str = "select name, value from stats \
    where value > 0 and (severity != 'info' or name like 'flow%' or name like '%slice%')";

fn sorted(rows: &Value) -> Vec<String> {
    let mut rows: Vec<_> = rows.as_array().unwrap().iter().map(Value::to_string).collect();
    rows.sort_unstable();
    rows
}

fn chrome_events(sandbox: &Sandbox) -> Vec<Value> {
    let file = export(sandbox, TRACE, "chrome", "-").expect_success().json();
    file["traceEvents"].as_array().unwrap().clone()
}

/// Returns, for each format, the rows of `also`.
#[track_caller]
fn check(sandbox: &Sandbox, trace: &str, formats: &[&str], also: &str) -> Vec<Value> {
    let wanted = COMPARISONS.map(|(_, columns, rest)| sorted(&rows(sandbox, trace, columns, rest)));
    let check_format = |format: &&str| {
        export(sandbox, trace, format, format).expect_success();
        let prefix = if *format == "chrome" { "args" } else { "debug" };
        let statements = COMPARISONS.iter().map(|it| it.0).chain([also, COMPLAINTS]);
        let complete = |sql: &str| format!("{CALLS} {}", sql.replace("{args}", prefix));
        let statements: Vec<_> = statements.map(complete).collect();
        let all: Vec<_> = statements.iter().map(String::as_str).collect();
        let mut results = readers::perfetto(sandbox, format, &all);
        assert_eq!(results.pop().unwrap(), json!([]), "{format}");
        for ((found, wanted), sql) in results.iter().map(sorted).zip(&wanted).zip(&statements) {
            assert_eq!(found.iter().zip(wanted).find(|(a, b)| a != b), None, "{format}: {sql}");
            assert_eq!(found.len(), wanted.len(), "{format}: {sql}");
        }
        results.pop().unwrap()
    };
    formats.iter().map(check_format).collect()
}

#[test]
fn overlapping_commands_of_a_killed_run_lie_side_by_side_with_their_flows() {
    let sandbox = Sandbox::new().with_env("POCL_MAX_PTHREAD_COUNT", "4");
    sandbox.run(&[], &[&program("export_overlap")]).expect_code(128 + libc::SIGKILL);

    let events = chrome_events(&sandbox);
    for kernel in sandbox.summary().rows("kernels") {
        let events = events.iter();
        let phases: Vec<_> =
            events.filter(|it| it["name"] == kernel["name"]).map(|it| &it["ph"]).collect();
        assert_eq!(phases, vec!["X"; number(&kernel["launches"]) as usize]);
    }

    if readers::are_installed() {
        let also = "select count(distinct track_id) > 1, \
            (select count(*) from flow join slice on slice.id = slice_out where name = 'copy'), \
            (select name from slice where category = 'process') from slice where name = 'copy'";
        assert_eq!(check(&sandbox, TRACE, &BOTH, also), vec![json!([[1, 4, "[SIGKILL]"]]); 2]);
    }
}

#[test]
fn the_fixtures_have_open_calls_streams_ranges_and_graphs() {
    if !readers::are_installed() {
        return;
    }
    let sandbox = Sandbox::without_drivers();
    let also = "select count(distinct utid), min(thread) from calls where dur = -1";
    assert_eq!(check(&sandbox, &opencl_fixture(), &BOTH, also), vec![json!([[4, "blocked"]]); 2]);

    let also = "select (select max(depth) from slice where category = 'range'), max(nodes) > 1, \
        (select count(*) > 0 from (select name from track union select name from thread) \
         where name = 'stream 13 on NVIDIA H200') \
        from (select count(*) as nodes from flow group by slice_out)";
    assert_eq!(check(&sandbox, &cuda_fixture(), &BOTH, also), vec![json!([[1, 1, 1]]); 2]);
}

#[test]
fn processes_with_one_pid_stay_apart() {
    if !readers::are_installed() {
        return;
    }
    let sandbox = Sandbox::mock();
    sandbox.record(&[], &[&program("family"), "exec"]);
    let pids = rows(&sandbox, TRACE, "count(*), count(distinct pid)", "from processes");
    assert_eq!(pids, json!([[2, 1]]));
    let also = "select count(*) from calls where name = 'clEnqueueNDRangeKernel' group by upid";
    assert_eq!(check(&sandbox, TRACE, &BOTH, also), vec![json!([[10], [10]]); 2]);
}

#[test]
fn ranges_that_cross_or_never_end_keep_their_times() {
    let Some(program) = program_with_nvtx("annotated") else { return };
    if readers::are_installed() {
        let sandbox = Sandbox::mock();
        sandbox.run(&[], &[&program]);
        let also = "select count(*) from slice where category = 'range'";
        assert_eq!(check(&sandbox, TRACE, &BOTH, also), vec![json!([[8]]); 2]);
    }
}

/// It has more calls and more commands than an export holds back.
#[test]
fn a_long_backlog_loses_no_flow() {
    if readers::are_installed() {
        let sandbox = Sandbox::new();
        sandbox.record(&[], &[&program("export_chain"), "18000"]);
        let flows = check(&sandbox, TRACE, &["perfetto"], "select count(*) from flow");
        assert_eq!(flows, [json!([[18_000 + 17_999]])]);
    }
}

#[test]
fn empty_and_damaged_traces_load() {
    if readers::are_installed() {
        let kernels = "select count(distinct name) from slice where category = 'kernel'";
        for (sandbox, names) in [(empty(), 0), (damaged(), 1)] {
            assert_eq!(check(&sandbox, TRACE, &BOTH, kernels), vec![json!([[names]]); 2]);
        }
    }
}

#[test]
fn names_stay_text() {
    let sandbox = with_odd_names();
    // The trace processor shows a name from JSON with its escapes still in it.
    let events = chrome_events(&sandbox);
    let names = events.iter().filter(|it| it["cat"] == "kernel").map(|it| it["name"].clone());
    assert_eq!(Value::from_iter(names), json!(ODD_NAMES));
    if readers::are_installed() {
        let kernels = "select name from slice where category = 'kernel' order by ts";
        assert_eq!(
            check(&sandbox, TRACE, &["perfetto"], kernels),
            [json!(ODD_NAMES.map(|it| [it]))]
        );
    }
}
