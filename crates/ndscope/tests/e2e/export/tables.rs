//! DuckDB and Python's SQLite find in the exports just what `ndscope query` does.

use std::fs;

use ndscope_report::export::tables::{TABLES, Table, Type};
use serde_json::{Value, json};

use super::{FORMATS, damaged, empty, export, names_in, readers};
use crate::query::{ODD_NAMES, cuda_fixture, opencl_fixture, rows, with_odd_names};
use crate::support::{Sandbox, TRACE, program};

fn all_rows(sandbox: &Sandbox, trace: &str, table: &Table) -> Value {
    let sql = format!("select * from {}", table.name);
    let objects = sandbox.ndscope(&["query", trace, &sql, "--json"]).expect_success().json();
    let values =
        |row: &Value| Value::from_iter(table.columns.iter().map(|it| row[it.name].clone()));
    objects.as_array().unwrap().iter().map(values).collect()
}

fn read_csv(table: &Table) -> String {
    let types = table.columns.iter().map(|column| match column.kind {
        Type::Integer => "'bigint'",
        Type::Real => "'double'",
        Type::Text => "'varchar'",
    });
    let (name, types) = (table.name, types.collect::<Vec<_>>().join(","));
    let dialect = r#"header = true, delim = ',', quote = '"', escape = '"'"#;
    format!("from read_csv('csv/{name}.csv', {dialect}, types = [{types}])")
}

/// CSV has no empty text, and marks what a spreadsheet would take for a formula.
fn as_in_csv(value: &Value) -> Value {
    match value {
        Value::Array(values) => values.iter().map(as_in_csv).collect(),
        Value::String(text) if text.is_empty() => Value::Null,
        Value::String(text) if text.starts_with(['=', '+', '-', '@']) => format!("'{text}").into(),
        other => other.clone(),
    }
}

#[track_caller]
fn check(sandbox: &Sandbox, trace: &str) {
    for format in ["parquet", "csv", "sqlite"] {
        export(sandbox, trace, format, format).expect_success();
    }
    let statements = TABLES.map(|it| [format!("from 'parquet/{}.parquet'", it.name), read_csv(it)]);
    let statements: Vec<_> = statements.as_flattened().iter().map(String::as_str).collect();
    let by_duckdb = readers::duckdb(sandbox, &statements);
    let selects = TABLES.map(|table| format!("select * from {}", table.name));
    let statements: Vec<_> =
        selects.iter().map(String::as_str).chain(["pragma integrity_check"]).collect();
    let by_sqlite = readers::sqlite(sandbox, "sqlite", &statements);
    assert_eq!(by_sqlite.last().unwrap(), &json!([["ok"]]));

    for ((table, [parquet, csv]), sqlite) in
        TABLES.iter().zip(by_duckdb.as_chunks().0).zip(by_sqlite)
    {
        let wanted = all_rows(sandbox, trace, table);
        assert_eq!(sqlite, wanted, "{} in SQLite", table.name);
        assert_eq!(parquet, &wanted, "{} in Parquet", table.name);
        assert_eq!(csv, &as_in_csv(&wanted), "{} in CSV", table.name);
    }
}

#[test]
fn the_fixtures_read_back() {
    if readers::are_installed() {
        check(&Sandbox::without_drivers(), &opencl_fixture());
        check(&Sandbox::without_drivers(), &cuda_fixture());
    }
}

#[test]
fn a_killed_run_reads_back() {
    if readers::are_installed() {
        let sandbox = Sandbox::new();
        sandbox.run(&[], &[&program("endings"), "other-queue", "sigkill"]).expect_code(137);
        check(&sandbox, TRACE);
        let sql =
            "select name, count(*), sum(duration_ns) from 'parquet/kernels.parquet' group by name";
        let total_ns = &sandbox.summary().kernel("bump")["total_ns"].clone();
        assert_eq!(readers::duckdb(&sandbox, &[sql]), [json!([["bump", 100, total_ns]])]);
    }
}

#[test]
fn empty_damaged_and_oddly_named_traces_read_back() {
    if readers::are_installed() {
        let odd = with_odd_names();
        assert_eq!(rows(&odd, TRACE, "name", "from kernels"), json!(ODD_NAMES.map(|it| [it])));
        [empty(), damaged(), odd].iter().for_each(|sandbox| check(sandbox, TRACE));
    }
}

#[test]
fn parquet_of_several_row_groups_is_whole() {
    if readers::are_installed() {
        let sandbox = Sandbox::mock().with_env("MOCK_KERNEL_US", "1");
        let summary = sandbox.record(&[], &[&program("launches"), "60000", "1000"]);
        let words = ["export", TRACE, "--to", "parquet", "--table", "kernels", "-o", "k.parquet"];
        sandbox.ndscope(&words).expect_success();
        let found = readers::duckdb(
            &sandbox,
            &[
                "select count(distinct id), sum(duration_ns) from 'k.parquet'",
                "select num_row_groups > 1 from parquet_file_metadata('k.parquet')",
            ],
        );
        assert_eq!(found, [json!([[60_000, summary.kernel("bump")["total_ns"]]]), json!([[true]])]);
    }
}

#[test]
fn a_running_program_can_be_exported() {
    let sandbox = Sandbox::mock();
    let mut running = sandbox.start(&[], &[&program("stepped")]);
    running.send("7\n");
    running.wait_for_stdout("total 7.");
    for format in FORMATS {
        export(&sandbox, TRACE, format, format).expect_success().expect_stderr("still running");
    }
    running.finish().expect_success();
    if readers::are_installed() {
        let sql = "select count(*) from slice where name = 'bump'";
        assert_eq!(readers::perfetto(&sandbox, "perfetto", &[sql]), [json!([[7]])]);
        let statements = ["parquet/kernels.parquet", "csv/kernels.csv"];
        let statements = statements.map(|file| format!("select count(duration_ns) from '{file}'"));
        let found = readers::duckdb(&sandbox, &statements.each_ref().map(String::as_str));
        assert_eq!(found, [json!([[7]]), json!([[7]])]);
    }
}

#[test]
fn a_csv_file_or_stdout_gets_one_table() {
    let (sandbox, trace) = (Sandbox::without_drivers(), opencl_fixture());
    let csv = |more: &[&str]| sandbox.ndscope(&[&["export", &trace, "--to", "csv"], more].concat());
    let read = |name| fs::read_to_string(sandbox.path(name)).unwrap();
    csv(&["-o", "all"]).expect_success();
    assert_eq!(names_in(&sandbox, "all").len(), TABLES.len());

    csv(&["-o", "one.csv"]).expect_success().expect_stderr("wrote the table `commands`");
    assert_eq!(read("one.csv"), read("all/commands.csv"));
    assert_eq!(
        csv(&["-o", "-", "--table", "calls"]).expect_success().stdout,
        read("all/calls.csv")
    );
    csv(&["-o", "two", "--table", "calls,waits"]).expect_success();
    assert_eq!(names_in(&sandbox, "two"), ["calls.csv", "waits.csv"]);
    csv(&["-o", "two.csv", "--table", "calls,waits"]).expect_code(2).expect_stderr("one table");
    csv(&["-o", "-", "--table", "call"]).expect_code(2).expect_stderr("calls, commands");
}
