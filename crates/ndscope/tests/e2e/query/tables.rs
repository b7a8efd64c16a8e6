//! The tables hold what the summary counts.

use serde_json::{Value, json};

use super::{cuda_fixture, opencl_fixture, rows};
use crate::fixtures::FIXTURES;
use crate::support::{Sandbox, Summary, TRACE, assert_names_site, program, site};

/// Some keys of the summary's rows, in the order of the first.
fn of_summary(summary: &Summary, tables: &[&str], keys: &[&str]) -> Value {
    let all = tables.iter().flat_map(|table| summary.rows(table));
    let mut all: Vec<Value> =
        all.map(|it| keys.iter().map(|key| it[key].clone()).collect()).collect();
    all.sort_by_key(|row| row[0].as_str().map(str::to_owned));
    all.into()
}

fn assert_agrees_with_summary(sandbox: &Sandbox, trace: &str) {
    let summary = sandbox.summary_of(trace);
    let compare = |tables: &[&str], keys: &[&str], columns: &str, rest: &str| {
        let found = rows(sandbox, trace, columns, rest);
        assert_eq!(found, of_summary(&summary, tables, keys), "{tables:?}");
    };
    let by_name = |table| format!("from {table} group by name order by name");
    compare(
        &["kernels"],
        &["name", "launches", "timed", "total_ns", "unfinished", "registers", "local_memory_bytes"],
        "name, count(*), count(start_ns), sum(duration_ns), sum(outcome = 'unfinished'), \
         max(registers), max(local_memory_bytes)",
        &by_name("kernels"),
    );
    compare(
        &["transfers", "fills", "other_commands"],
        &["kind", "count", "bytes", "total_ns", "pageable"],
        "name, count(*), coalesce(sum(bytes), 0), sum(duration_ns), sum(pageable)",
        &by_name("commands where kind != 'kernel'"),
    );
    compare(
        &["calls"],
        &["name", "count", "errors", "total_ns"],
        "name, count(*), count(error), sum(duration_ns)",
        &by_name("calls"),
    );
    compare(
        &["ranges"],
        &["name", "count", "open", "total_ns"],
        "name, count(*), sum(end_ns is null), sum(duration_ns)",
        &by_name("ranges"),
    );
    compare(
        &["leaks"],
        &["kind", "count", "bytes"],
        "kind, count(*), coalesce(sum(bytes), 0)",
        "from objects where leaked group by kind order by kind",
    );
    let totals = "(select cast(max(value) as integer) from counters where name = 'device_memory'), \
        (select count(*) from processes), (select count(*) from builds), \
        (select count(*) from commands where kind = 'kernel')";
    let wanted = json!([[
        summary.json["peak_memory_bytes"],
        summary.rows("processes").len(),
        summary.total("builds", "count"),
        summary.total("kernels", "launches"),
    ]]);
    assert_eq!(rows(sandbox, trace, totals, ""), wanted);
}

fn assert_every_reference_joins(sandbox: &Sandbox, trace: &str) {
    let orphans = [
        "commands m left join calls c on (c.process, c.thread, c.start_ns, c.name) = \
         (m.process, m.thread, m.enqueued_ns, m.call) where c.name is null",
        "commands left join queues q using (process, queue) where q.name is null",
        "commands left join devices d using (process, device) where d.name is null",
        "calls left join threads t using (process, thread) where t.thread is null",
        "calls c left join sites using (process, site) where c.site and location is null",
        "objects o left join sites using (process, site) where o.site and location is null",
        "waits left join commands c using (process, id) where c.name is null",
    ];
    let counts = orphans.map(|from| format!("(select count(*) from {from})")).join(",");
    assert_eq!(rows(sandbox, trace, &counts, ""), json!([[0, 0, 0, 0, 0, 0, 0]]));
}

#[test]
fn the_fixtures_agree_with_their_summaries() {
    let sandbox = Sandbox::without_drivers();
    for trace in [opencl_fixture(), cuda_fixture(), format!("{FIXTURES}/format-1.2")] {
        assert_agrees_with_summary(&sandbox, &trace);
        assert_every_reference_joins(&sandbox, &trace);
    }
}

#[test]
fn a_killed_run_keeps_its_open_calls_and_unfinished_commands() {
    let sandbox = Sandbox::new();
    let running = sandbox.start(&[], &[&program("blocked"), "hang"]);
    running.wait_for_stdout("ready");
    running.signal_group(libc::SIGKILL);
    running.wait();
    assert_agrees_with_summary(&sandbox, TRACE);
    assert_every_reference_joins(&sandbox, TRACE);

    let open = "from calls where outcome = 'unfinished'";
    assert_eq!(rows(&sandbox, TRACE, "count(*), count(end_ns)", open), json!([[3, 0]]));
    let columns = "outcome, count(*), count(start_ns), count(duration_ns), count(enqueued_ns)";
    assert_eq!(
        rows(&sandbox, TRACE, columns, "from kernels group by outcome"),
        json!([["timed", 10, 10, 10, 10], ["unfinished", 5, 0, 0, 5]])
    );
    let held = "from objects where released_ns is null";
    assert_eq!(rows(&sandbox, TRACE, "count(*) > 0, count(leaked)", held), json!([[1, 0]]));
}

#[test]
fn a_launch_has_its_sizes_arguments_and_ordered_times() {
    let sandbox = Sandbox::new();
    sandbox.record(&[], &[&program("launches"), "3", "1", "100"]);
    let columns = "name, dimensions, global_y, local_x, arguments like '% = mem#% (% B)', \
        0 < enqueued_ns and enqueued_ns <= queued_ns and queued_ns <= submit_ns \
        and submit_ns <= start_ns and end_ns <= (select end_ns from processes)";
    let launch = json!(["bump", 1, 1, null, 1, 1]);
    assert_eq!(rows(&sandbox, TRACE, columns, "from kernels"), json!([launch, launch, launch]));
    let columns = "count(*) > 0, min(value) > 0, max(value) <= 1, min(c.start_ns < c.end_ns)";
    let cpu = "from counters c join threads using (process, thread) where c.name = 'cpu'";
    assert_eq!(rows(&sandbox, TRACE, columns, cpu), json!([[1, 1, 1, 1]]));
}

#[test]
fn a_cuda_launch_has_the_summarys_occupancy() {
    let (sandbox, trace) = (Sandbox::without_drivers(), cuda_fixture());
    let summary = sandbox.summary_of(&trace);
    let rest = "from kernels group by name having count(distinct occupancy) = 1";
    let found = rows(&sandbox, &trace, "name, occupancy, limiter", rest);
    assert!(found.as_array().unwrap().len() > 2, "{found}");
    for row in found.as_array().unwrap() {
        let wanted = &summary.kernel(row[0].as_str().unwrap())["occupancy"];
        assert_eq!([&row[1], &row[2]], [&wanted["fraction"], &wanted["limiter"]]);
    }
}

#[test]
fn a_failed_call_has_its_error_argument_and_site() {
    let sandbox = Sandbox::new();
    sandbox.record(&[], &[&program("failures")]);
    let rest = "from calls join sites using (process, site) \
        where error = 'CL_INVALID_WORK_GROUP_SIZE' order by start_ns limit 1";
    let found = rows(&sandbox, TRACE, "outcome, argument, location, stack, description", rest);
    let [outcome, argument, location, stack, description] = found[0].as_array().unwrap().as_slice()
    else {
        panic!("{found}")
    };
    assert_eq!([outcome, argument], ["failed", "local_work_size"]);
    assert_names_site(location, &site("failures", "local"));
    assert!(stack.as_str().unwrap().lines().any(|frame| frame.ends_with("(main)")), "{stack}");
    assert!(description.as_str().unwrap().ends_with(") = CL_INVALID_WORK_GROUP_SIZE"));
}
