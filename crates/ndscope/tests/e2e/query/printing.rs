//! How a result is printed.

use serde_json::json;

use super::{ODD_NAMES, on_fixture, opencl_fixture, with_odd_names};
use crate::support::{NDSCOPE, Running, Sandbox, TRACE};

const ENDLESS: &str =
    "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n";

#[test]
fn a_table_csv_and_json_show_the_same_values() {
    let sql =
        "select 'µs' as a, -7 as b, null as c, x'00ff' as a union all select 'long', 1.5, 3, ''";
    let printed = |flags: &[&str]| on_fixture(&[&[sql], flags].concat()).expect_success();
    assert_eq!(printed(&[]).stdout, "a       b     c  a\nµs     -7  NULL  00ff\nlong  1.5     3\n");
    assert_eq!(printed(&["--csv"]).stdout, "a,b,c,a\nµs,-7,,00ff\nlong,1.5,3,\n");
    assert_eq!(
        printed(&["--json"]).json(),
        json!([
            {"a": "µs", "b": -7, "c": null, "a_2": "00ff"},
            {"a": "long", "b": 1.5, "c": 3, "a_2": ""},
        ])
    );
}

#[test]
fn names_stay_text() {
    let sandbox = with_odd_names();
    let sql = r#"select name as "=name" from kernels order by id"#;
    let printed = |flags: &[&str]| sandbox.ndscope(&[&["query", TRACE, sql], flags].concat());

    let (table, json) = (printed(&[]).expect_success(), printed(&["--json"]).expect_success());
    assert_eq!(json.json(), json!(ODD_NAMES.map(|name| json!({"=name": name}))));
    assert_eq!(table.stdout.lines().count(), 1 + ODD_NAMES.len());
    assert!(!(table.stdout + &json.stdout).contains(['\x1b', '\u{9b}', '\u{202e}']));
    let csv = printed(&["--csv"]).expect_success().stdout;
    assert!(csv.starts_with("'=name\n'=1+1\n'@SUM(A1)\n'-2+3\n\"a,\"\"b\"\"\nc\"\n');"), "{csv}");
}

#[test]
fn rows_stream_and_a_closed_pipe_is_no_error() {
    let script = r#"{ "$@"; echo "status $?" >&2; } | head -n 2000 | wc -l"#;
    for flags in [&[][..], &["--csv"], &["--json"]] {
        let words = ["sh", "-c", script, "sh", NDSCOPE, "query", &opencl_fixture(), ENDLESS];
        let outcome = Sandbox::without_drivers().native(&[&words, flags].concat());
        assert_eq!([outcome.stdout.trim(), outcome.stderr.trim()], ["2000", "status 0"]);
    }
}

#[test]
fn sql_may_come_from_stdin() {
    let sandbox = Sandbox::without_drivers();
    let mut running = Running::start(sandbox.command(&[NDSCOPE, "query", &opencl_fixture(), "-"]));
    running.send("-- how many?\nselect count(*) as n\nfrom processes; -- four\n");
    assert_eq!(running.finish().expect_success().stdout, "n\n4\n");
}

#[test]
fn statistics_are_built_in_and_skip_null() {
    let sql = "with t(x) as (values (1), (null), (10), (2), (3)) \
        select median(x), percentile(x, 0), percentile(x, 75), percentile(x, 100), \
        round(pow(stddev(x), 2), 2), median(null), sqrt(9), floor(log2(1025)), sqrt(-1) from t";
    let outcome = on_fixture(&[sql, "--csv"]).expect_success();
    assert!(outcome.stdout.ends_with("\n2.5,1.0,4.75,10.0,16.67,,3.0,10.0,\n"), "{outcome}");
}
