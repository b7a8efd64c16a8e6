//! A job of several hosts: its partitions in Parquet, its timelines, and picking parts of it.

use std::fs;

use ndscope_report::export::tables::TABLES;
use serde_json::{Value, json};

use super::{empty, export, names_in, readers};
use crate::fixtures::FIXTURES;
use crate::query::rows;
use crate::support::{NDSCOPE, Outcome, Running, Sandbox, TRACE, program};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const JOB: &str = "job";
/// Each would mislead a reader or a path if it stood in a folder's name as it is.
const HOSTS: [&str; 3] = ["../../a=b %41*", "NULL", "007"];

/// Two ranks on each host, of which rank 3 is slower. Every host has the same pids.
fn job(ranks: u32) -> Sandbox {
    let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "1");
    for (trace, launches) in [("usual", "20"), ("slow", "50")] {
        let run = ["run", "-o", trace, "--", &program("launches"), launches, "5"];
        sandbox.ndscope(&run).expect_success();
    }
    let (script, ranks) = (format!("{ROOT}/bench/cloned_job.py"), format!("--ranks={ranks}"));
    let hosts = HOSTS.map(|host| format!("--host={host}"));
    let clone = ["python3", &script, "usual", JOB, &ranks, "--per-host=2", "--other", "3", "slow"];
    sandbox.native(&[&clone[..], &hosts.each_ref().map(String::as_str)].concat()).expect_success();
    sandbox
}

fn parquet(sandbox: &Sandbox, trace: &str, path: &str, options: &[&str]) -> Outcome {
    sandbox.ndscope(&[&["export", trace, "--to=parquet", "-o", path], options].concat())
}

/// The queries of docs/partitions.md must give what the job's summary has.
#[track_caller]
fn check_documented_queries(sandbox: &Sandbox, tables: &str) {
    let script = format!("{ROOT}/corpus/partitions.py");
    let check = [&script, JOB, "--ndscope", NDSCOPE, "--engine=duckdb", "--tables", tables];
    let outcome = sandbox.native(&[&[readers::python_path().as_str()], &check[..]].concat());
    outcome.expect_success().expect_stdout(&["query 3: 6 rows agree", "query 7: "]);
}

#[test]
fn hosts_export_their_own_traces_at_once_and_the_union_is_the_job() {
    if !readers::are_installed() {
        return;
    }
    let sandbox = job(6);
    for (rank, folder) in names_in(&sandbox, JOB).iter().enumerate() {
        let local = format!("local-{}", rank / 2);
        fs::create_dir_all(sandbox.path(&local)).unwrap();
        sandbox.native(&["cp", "-r", &format!("{JOB}/{folder}"), &local]).expect_success();
    }
    let start = |local| {
        Running::start(sandbox.command(&[NDSCOPE, "export", local, "--to=parquet", "-o", "tables"]))
    };
    for running in ["local-0", "local-1", "local-2"].map(start) {
        running.finish().expect_success();
    }
    check_documented_queries(&sandbox, "tables");
    assert_eq!(names_in(&sandbox, "tables").len(), TABLES.len() + 1, "the tables and one mark");

    parquet(&sandbox, JOB, "whole", &[]).expect_success();
    let who = |folder| {
        let columns = "process, host, rank, pid, origin_unix_ns + start_ns, clock_error_ns";
        format!("select {columns} from '{folder}/processes.parquet' order by rank")
    };
    let keys = "select count(distinct process), count(distinct pid), count(distinct origin_unix_ns), \
        count(clock_error_ns) from 'tables/processes.parquet'";
    let found = readers::duckdb(&sandbox, &[&who("tables"), &who("whole"), keys]);
    assert_eq!(found[0], found[1]);
    assert_eq!(found[2], json!([[6, 2, 3, 6]]));
}

#[test]
fn parts_of_a_shared_trace_can_be_copied_together_and_exported_again() {
    if !readers::are_installed() {
        return;
    }
    let sandbox = job(6);
    let outcome = parquet(&sandbox, JOB, "one", &["--host", HOSTS[0]]).expect_success();
    assert!(!outcome.stderr.contains("missing"), "{}", outcome.stderr);
    assert_eq!(names_in(&sandbox, "one/calls.parquet"), ["host=%2E.%2F..%2Fa%3Db%20%2541%2A"]);
    parquet(&sandbox, JOB, "other", &["--rank=2-4,5"]).expect_success();
    sandbox.native(&["cp", "-r", "other/.", "one"]).expect_success();
    parquet(&sandbox, JOB, "one", &["--rank=1-2"]).expect_success();
    check_documented_queries(&sandbox, "one");
}

#[test]
fn any_trace_can_have_either_layout() {
    if !readers::are_installed() {
        return;
    }
    let (sandbox, nothing, sampled) = (job(4), empty(), format!("{FIXTURES}/format-1.4"));
    parquet(&sandbox, JOB, "flat", &["--layout=flat"]).expect_success();
    assert!(fs::metadata(sandbox.path("flat/kernels.parquet")).unwrap().is_file());
    parquet(&sandbox, &sampled, "gpus", &["--layout=partitioned"]).expect_success();
    parquet(&sandbox, &nothing.path(TRACE), "empty", &["--layout=partitioned"]).expect_success();

    let of_used = "select count(*), max(value) from 'gpus/counters.parquet' \
        join 'gpus/gpus.parquet' g using (gpu) join 'gpus/devices.parquet' using (gpu) where g.rank is null";
    let statements = [
        "select process, rank, host from 'flat/processes.parquet'",
        of_used,
        "select count(duration_ns) from 'empty/kernels.parquet'",
    ];
    let found = readers::duckdb(&sandbox, &statements);
    let processes = (0..4).map(|rank| json!([rank + 1, rank, HOSTS[rank / 2]]));
    assert_eq!(found[0], Value::from_iter(processes));
    let joined = "from counters join devices using (gpu)";
    assert_eq!(found[1], rows(&sandbox, &sampled, "count(*), max(value)", joined));
    assert!(found[1][0][0].as_u64() > Some(0));
    assert_eq!(found[2], json!([[0]]));
}

#[test]
fn ranks_under_one_run_stay_flat_unless_asked() {
    let (sandbox, launches) = (Sandbox::mock(), program("launches"));
    let ranks = format!("for rank in 1 0; do PMI_RANK=$rank {launches} 3; done");
    sandbox.run(&[], &["sh", "-c", &ranks]).expect_success();
    export(&sandbox, TRACE, "parquet", "flat").expect_success();
    assert!(fs::metadata(sandbox.path("flat/kernels.parquet")).unwrap().is_file());
    assert_eq!(rows(&sandbox, TRACE, "process, rank", "from processes"), json!([[1, 1], [2, 0]]));

    parquet(&sandbox, TRACE, "parts", &["--layout=partitioned", "--this-host"]).expect_success();
    let host = names_in(&sandbox, "parts/kernels.parquet").remove(0);
    assert_eq!(names_in(&sandbox, &format!("parts/kernels.parquet/{host}")), ["rank=0", "rank=1"]);
}

#[test]
fn what_would_give_a_wrong_dataset_is_refused_and_changes_nothing() {
    let sandbox = job(4);
    parquet(&sandbox, JOB, "parts", &[]).expect_success();
    parquet(&sandbox, "usual", "flat", &[]).expect_success();
    let contents =
        || sandbox.native(&["find", ".", "-name", "*parquet", "-printf", "%p %i\n"]).stdout;
    let before = contents();
    for (trace, path, options, message) in [
        ("usual", "parts", &["--layout=partitioned"][..], "holds parts of another job"),
        ("usual", "parts", &[], "as --layout partitioned makes it"),
        (JOB, "flat", &[], "as --layout flat makes it"),
        (JOB, "-", &["--layout=partitioned"], "with a folder to write"),
        (JOB, "new", &["--rank=0,4-9"], "no rank from 4 to 9\n  it has ranks from 0 to 3, on "),
        (JOB, "new", &["--rank=3-1"], "a range such as 0-7"),
        (JOB, "new", &["--host=\x1b[2J"], "no host named \\u{1b}[2J"),
        (JOB, "new", &["--this-host"], "no host named"),
        (JOB, "new", &["--host=NULL", "--rank=0"], "no such rank on such a host"),
    ] {
        parquet(&sandbox, trace, path, options).expect_code(2).expect_stderr(message);
    }
    // A file size limit stands in for a full disk.
    for path in ["parts", "new"] {
        let export = format!("ulimit -f 2; exec \"$0\" export {JOB} --to parquet -o {path}");
        sandbox.native(&["sh", "-c", &export, NDSCOPE]).expect_code(2).expect_stderr("too large");
    }
    assert_eq!(contents(), before);
    assert_eq!(names_in(&sandbox, "parts").len(), TABLES.len() + 1);
    assert!(!fs::exists(sandbox.path("new")).unwrap());
}

#[test]
fn many_ranks_need_few_open_files() {
    let sandbox = job(60);
    let cores = std::thread::available_parallelism().unwrap().get();
    let limit = 16 + 2 * cores;
    let export = format!("ulimit -n {limit}; exec \"$0\" export {JOB} --to parquet -o parts");
    sandbox.native(&["sh", "-c", &export, NDSCOPE]).expect_success();
    let files = sandbox.native(&["find", "parts", "-name", "part.parquet"]).stdout;
    assert_eq!(files.lines().count(), 60 * TABLES.len());
}

#[test]
fn query_and_the_timelines_keep_equal_pids_of_two_hosts_apart() {
    let sandbox = job(4);
    let by_rank = "from kernels join processes using (process) group by rank";
    let launches = json!([[0, 20], [1, 20], [2, 20], [3, 50]]);
    assert_eq!(rows(&sandbox, JOB, "rank, count(*)", by_rank), launches);
    let picked = ["query", JOB, "--host=NULL", "--csv", "select count(*) as n from kernels"];
    assert_eq!(sandbox.ndscope(&picked).expect_success().stdout.lines().nth(1), Some("70"));
    if !readers::are_installed() {
        return;
    }
    let named = "select process.name, count(*) from slice \
        left join thread_track on thread_track.id = track_id left join thread using (utid) \
        left join process_track on process_track.id = track_id \
        join process on process.upid = coalesce(thread.upid, process_track.upid) \
        where slice.name = 'bump' group by process.upid order by 1";
    for format in ["perfetto", "chrome"] {
        export(&sandbox, JOB, format, format).expect_success();
        let found = readers::perfetto(&sandbox, format, &[named]).remove(0);
        assert_eq!(found.as_array().unwrap().len(), 4, "{format}: {found}");
        for rank in 0..4 {
            let (name, host) = (found[rank][0].as_str().unwrap(), HOSTS[rank / 2]);
            assert!(name.contains(&format!(", rank {rank} (")), "{format}: {name}");
            assert!(name.ends_with(&format!("on {host})")), "{format}: {name}");
            assert_eq!(found[rank][1], launches[rank][1], "{format}");
        }
    }
    let chrome: Value = serde_json::from_slice(&fs::read(sandbox.path("chrome")).unwrap()).unwrap();
    let events = chrome["traceEvents"].as_array().unwrap().iter();
    let order = events.filter(|it| it["name"] == "process_sort_index");
    assert_eq!(Vec::from_iter(order.map(|it| &it["args"]["sort_index"])), [0, 1, 2, 3]);
}
