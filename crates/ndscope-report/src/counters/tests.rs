use super::*;
use crate::html::counters_page;
use crate::snapshots::assert_matches;
use ndscope_model::counters::{Metric, StalledLine};
use serde_json::Value;

fn made_up() -> Counters {
    let path =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../ndscope/tests/fixtures/counters/made-up.json");
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn screen(width: usize) -> Screen {
    Screen { styled: false, width }
}

#[test]
fn every_method_is_shown() {
    assert_matches("counters", &page(&made_up(), screen(120), false));
}

#[test]
fn a_launch_fits_a_narrow_screen() {
    let mut result = made_up();
    result.launches.truncate(1);
    assert_matches("counters-narrow", &page(&result, screen(80), false));
}

#[test]
fn json_has_whole_counts_and_null_for_the_missing_and_reads_back() {
    let text = crate::json(&json(&made_up())).unwrap();
    assert_eq!(serde_json::from_str::<Counters>(&text).unwrap(), made_up());
    let rows = &serde_json::from_str::<Value>(&text).unwrap()["counters"];
    assert_eq!(
        (&rows[1]["kernel"], rows[1]["value"].as_u64()),
        (&"blur".into(), Some(12_345_678_901))
    );
    assert_eq!(rows[2]["value"], 31.256);
    assert!(rows[3]["value"].is_null() && rows[3]["missing"].is_string());
}

#[test]
fn rare_lines_are_left_out_and_counted() {
    let mut result = made_up();
    let stalls = result.launches[0].counted.stalls.as_mut().unwrap();
    let line = |line| StalledLine {
        file: "far.py".into(),
        line,
        samples: line - 100,
        reasons: Vec::new(),
    };
    stalls.lines.extend((101..=130).map(line));
    let [some, all] = [false, true].map(|all_lines| page(&result, screen(120), all_lines));
    assert!(some.contains("left out: 26 lines") && !some.contains("\n  101 "), "{some}");
    assert!(!all.contains("left out") && all.contains("\n  101 "), "{all}");
}

/// Every text and number, one kind at a time.
fn spoil(value: &mut Value, text: &str, number: &Value) {
    match value {
        Value::String(it) => *it = text.into(),
        Value::Number(_) => *value = number.clone(),
        Value::Array(items) => items.iter_mut().for_each(|it| spoil(it, text, number)),
        Value::Object(fields) => {
            let is_free = |key: &str| {
                !["method", "limit", "pid"].contains(&key) && !key.ends_with("registers")
            };
            fields
                .iter_mut()
                .filter(|(key, _)| is_free(key))
                .for_each(|(_, it)| spoil(it, text, number));
        }
        _ => {}
    }
}

#[test]
fn any_text_stays_text_and_any_number_is_shown() {
    let text = "<img src=\"x\">\x1b[2J\u{202e}";
    for (text, number) in
        [(text, 0), (text, u64::MAX), (&format!("{text}{}", "w".repeat(70_000)), 1)]
    {
        let mut value = serde_json::to_value(made_up()).unwrap();
        spoil(&mut value, text, &number.into());
        let result = serde_json::from_value(value).unwrap();
        let html = counters_page(&result, true);
        assert!(html.contains("&#60;img") && !html.contains("<img"));
        assert!(html.len() < 500_000, "{}", html.len());
        for shown in [page(&result, screen(80), true), html] {
            assert!(!shown.contains(['\x1b', '\u{202e}']) && !shown.contains("NaN"));
        }
    }
}

#[test]
fn a_list_is_filtered_by_name_and_description_and_suggests() {
    let metric = |name: &str, description: &str, missing: Option<&str>| Metric {
        name: name.into(),
        unit: "byte".into(),
        description: description.into(),
        missing: missing.map(Into::into),
    };
    let all = [
        metric("dram__bytes", "moved", Some("no permission")),
        metric("lts__bytes", "to DRAM", None),
        metric("l1tex__bytes", "to L2", None),
    ];
    let list = |filter| List::new("G", all.to_vec(), filter).page(screen(80));
    assert_eq!(
        list("Dram"),
        "G has 3 metrics, 2 with `Dram`\n\nlts__bytes   to DRAM (byte)\n\n\
         cannot be counted: no permission\ndram__bytes  moved (byte)\n"
    );
    assert_eq!(
        list("dram_byts"),
        "G has 3 metrics, 0 with `dram_byts`; the nearest are dram__bytes\n"
    );
}
