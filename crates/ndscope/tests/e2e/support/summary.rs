//! Look-ups in the output of `summary --json`. A failed one shows the whole summary.

use std::fmt;

use serde_json::Value;

/// The findings that explain a trace without a launch.
const CAUSES: [&str; 20] = [
    "no-cupti",
    "cupti-unfit",
    "cupti-in-use",
    "cupti-failed",
    "no-cuda-driver",
    "cuda-not-started",
    "driver-not-reached",
    "ended-before-collection",
    "program-not-found",
    "opencl-not-loaded",
    "opencl-not-called",
    "no-platform",
    "no-context",
    "build-failed",
    "no-launch",
    "loader-not-reached",
    "environment-cleared",
    "outside-window",
    "recorded-elsewhere",
    "trace-not-writable",
];

pub struct Summary {
    pub json: Value,
}

impl Summary {
    pub fn new(json: Value) -> Self {
        Self { json }
    }

    #[track_caller]
    pub fn rows(&self, table: &str) -> &[Value] {
        match self.json[table].as_array() {
            Some(rows) => rows,
            None => panic!("no {table}[] in {self}"),
        }
    }

    /// The one row of `table` whose `key` is `value`.
    #[track_caller]
    pub fn row(&self, table: &str, key: &str, value: &str) -> &Value {
        let rows = self.rows(table).iter();
        let found: Vec<_> = rows.filter(|row| row[key] == value).collect();
        assert_eq!(found.len(), 1, "{table}[] with {key} {value} in {self}");
        found[0]
    }

    #[track_caller]
    pub fn kernel(&self, name: &str) -> &Value {
        self.row("kernels", "name", name)
    }

    #[track_caller]
    pub fn call(&self, name: &str) -> &Value {
        self.row("calls", "name", name)
    }

    #[track_caller]
    pub fn only_process(&self) -> &Value {
        let processes = self.rows("processes");
        assert_eq!(processes.len(), 1, "processes[] in {self}");
        &processes[0]
    }

    /// The sum of a column.
    #[track_caller]
    pub fn total(&self, table: &str, key: &str) -> u64 {
        self.rows(table).iter().map(|row| number(&row[key])).sum()
    }

    /// A column of strings, sorted.
    #[track_caller]
    pub fn column(&self, table: &str, key: &str) -> Vec<&str> {
        let mut values: Vec<_> = self.rows(table).iter().map(|row| text(&row[key])).collect();
        values.sort_unstable();
        values
    }

    pub fn has_finding(&self, id: &str) -> bool {
        self.column("findings", "id").contains(&id)
    }

    /// The messages of the findings with this id, of which there must be one at least.
    #[track_caller]
    pub fn expect_finding(&self, id: &str) -> String {
        assert!(self.has_finding(id), "no finding {id} in {self}");
        let rows = self.rows("findings").iter().filter(|row| row["id"] == id);
        let messages: Vec<_> = rows.map(|row| text(&row["message"])).collect();
        messages.join("\n")
    }

    #[track_caller]
    pub fn assert_no_finding(&self, id: &str) {
        assert!(!self.has_finding(id), "finding {id} in {self}");
    }

    pub fn causes(&self) -> Vec<&str> {
        let mut ids = self.column("findings", "id");
        ids.retain(|id| CAUSES.contains(id));
        ids
    }

    /// Asserts that `bump` was launched `count` times, and that every launch was timed.
    #[track_caller]
    pub fn assert_all_timed(&self, count: u64) {
        self.assert_launches(count, count, 0);
    }

    #[track_caller]
    pub fn assert_launches(&self, launches: u64, timed: u64, unfinished: u64) {
        let bump = self.kernel("bump");
        assert_eq!(
            ["launches", "timed", "unfinished"].map(|key| number(&bump[key])),
            [launches, timed, unfinished],
            "launches, timed and unfinished in {self}"
        );
        assert!(self.causes().is_empty(), "a needless cause in {self}");
        self.assert_no_finding("trace-damaged");
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.json.fmt(f)
    }
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    match value.as_u64() {
        Some(number) => number,
        None => panic!("{value} is not a count"),
    }
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    match value.as_str() {
        Some(text) => text,
        None => panic!("{value} is not a string"),
    }
}

/// Asserts that `location` holds `site`, as in `file.c:12` but not `file.c:120`.
#[track_caller]
pub fn assert_names_site(location: &Value, site: &str) {
    let rest = text(location).split_once(site).map(|(_, rest)| rest);
    let whole = rest.is_some_and(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()));
    assert!(whole, "{location} is not at {site}");
}
