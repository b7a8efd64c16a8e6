//! docs/query.md is true.

use ndscope_report::export::tables::{Column, TABLES, Table};

use super::{cuda_fixture, on_fixture, opencl_fixture};
use crate::support::Sandbox;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/query.md");

fn page() -> String {
    std::fs::read_to_string(PAGE).unwrap()
}

/// `kernels` lists only what it does not share with `commands`.
fn section(table: &Table) -> String {
    let commands = TABLES.into_iter().find(|it| it.name == "commands").unwrap();
    let is_shared = |name| table.name == "kernels" && commands.column_names().contains(&name);
    let own = table.columns.iter().filter(|column| !is_shared(column.name));
    let line = |it: &Column| format!("| `{}` | {} | {} |\n", it.name, it.kind.name(), it.meaning);
    format!("| column | type | meaning |\n|---|---|---|\n{}", own.map(line).collect::<String>())
}

#[test]
fn every_column_is_documented_as_it_is_defined() {
    let page = page();
    for table in TABLES {
        let heading = format!("### `{}`\n\nA row for each {}.", table.name, table.each);
        let (_, rest) = page.split_once(&heading).unwrap_or_else(|| panic!("no {heading}"));
        let own_part = rest.split("\n#").next().unwrap();
        assert!(own_part.ends_with(&section(table)), "{heading} should have\n{}", section(table));
    }
}

#[test]
fn without_sql_every_column_is_listed() {
    let listed = on_fixture(&["--json"]).expect_success().json();
    let columns =
        TABLES.iter().flat_map(|it| it.columns.iter().map(|column| [it.name, column.name]));
    let names = listed.as_array().unwrap().iter().map(|it| [&it["table"], &it["column"]]);
    assert_eq!(
        serde_json::json!(Vec::from_iter(names)),
        serde_json::json!(Vec::from_iter(columns))
    );
    let (text, help) = (on_fixture(&[]).stdout, on_fixture(&["--help"]).stdout);
    assert!(TABLES.iter().all(|table| text.contains(table.name) && help.contains(table.each)));
}

#[test]
fn every_example_gives_rows() {
    let (page, sandbox) = (page(), Sandbox::without_drivers());
    let examples: Vec<_> =
        page.split("```sql\n").skip(1).flat_map(|it| it.split("```").next()).collect();
    assert!(examples.len() >= 5);
    for sql in examples {
        let has_rows = |trace: &String| {
            let outcome = sandbox.ndscope(&["query", "--json", "--", trace, sql]);
            outcome.expect_success().json() != serde_json::json!([])
        };
        assert!([opencl_fixture(), cuda_fixture()].iter().any(has_rows), "{sql}");
    }
}
