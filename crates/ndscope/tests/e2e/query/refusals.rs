//! Statements that are wrong, or do more than read.

use std::fs;

use super::{on_fixture, opencl_fixture};
use crate::support::Sandbox;

#[test]
fn bad_sql_is_shown_with_its_place_and_what_exists() {
    for (sql, wanted) in [
        (
            "select 'é',\n nme from kernels",
            "line 2, column 2: no such column: nme\n   nme from kernels\n   ^\n",
        ),
        ("select nme from kernels", "kernels has process, id, name, start_ns"),
        ("select kernel_time from kernel", "line 1, column 25: no such table: kernel\n"),
        ("select * from kernel", "the tables are calls, commands, kernels, objects, counters"),
        ("selec 1", "line 1, column 1: near \"selec\": syntax error"),
        ("select 1; selec 2", "line 1, column 11"),
        ("select * from calls where", "line 1, column 26: incomplete input"),
        ("select 1; select 2", "one statement at a time"),
        (" -- nothing", "asks for nothing"),
        ("select :name", "has a parameter"),
        ("select percentile(id, 101) from kernels", "P from 0 to 100"),
        ("select median(name) from kernels", "was given text"),
        ("select \x1b[2J", "\\u{1b}"),
    ] {
        let outcome = on_fixture(&[sql]).expect_code(2).expect_stderr(wanted);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn double_quotes_name_a_column_and_a_comment_may_come_first() {
    on_fixture(&["select \"nme\" from kernels"]).expect_code(2).expect_stderr("nme");
    let commented = on_fixture(&["-- a comment\nselect 7 as n", "--csv"]).expect_success();
    assert_eq!(commented.stdout, "n\n7\n");
}

#[test]
fn a_query_can_only_read() {
    let sandbox = Sandbox::without_drivers();
    for sql in [
        "delete from calls",
        "insert into waits values (1, 2, 3) returning id",
        "drop table kernels",
        "create temp table copy as select * from calls",
        "attach 'other.db' as other",
        "vacuum into 'other.db'",
        "pragma journal_mode = wal",
        "begin",
    ] {
        let outcome = sandbox.ndscope(&["query", &opencl_fixture(), sql]);
        outcome.expect_code(2).expect_stderr("a query can only read");
    }
    assert!(!fs::exists(sandbox.path("other.db")).unwrap());

    for sql in ["pragma table_info(waits)", "select name from pragma_table_info('waits')"] {
        assert!(on_fixture(&[sql]).expect_success().stdout.contains("waits_for"));
    }
    let outcome = on_fixture(&["select sum(value) as n from json_each('[1, 2]')"]);
    assert_eq!(outcome.expect_success().stdout, "n\n3\n");
}
