//! The views of a result that is made up.

use super::*;
use ndscope_analysis::check::Launch;
use ndscope_analysis::instrumented::{Agreement, Cause, Difference, Output};
use ndscope_model::kernel::{Check, Checked, FindingId, Omission, Place, Printed};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use std::path::Path;

const SCREEN: Screen = Screen { styled: false, width: 100 };

fn place(file: &str, line: u64, source: &str, part: &str) -> Place {
    let column = source.find(part).unwrap() as u64 + 1;
    let end_column = column + part.len() as u64;
    Place { file: file.into(), line, column, end_column, source: source.into() }
}

fn overrun() -> Finding {
    Finding {
        id: FindingId::OutOfBounds,
        place: place("/src/my blur.cl", 12, "\t/* é */ out[i + 1] = sum;", "out[i + 1]"),
        work_item: [63, 0, 0],
        message: "a write past the end of `out`".into(),
        label: "written here".into(),
        count: Some(2),
        argument: Some("out".into()),
        index: Some(64),
        size: Some(64),
        related: Vec::new(),
        notes: Vec::new(),
    }
}

fn race(other: Place) -> Finding {
    Finding {
        id: FindingId::DataRace,
        place: place("/src/my blur.cl", 9, "  sum = tile[i ^ 1];", "tile[i ^ 1]"),
        work_item: [0, 0, 0],
        message: "a read races with a write".into(),
        label: "read here".into(),
        count: None,
        argument: Some("tile".into()),
        index: Some(1),
        related: vec![Related {
            place: other,
            work_item: Some([1, 0, 0]),
            label: "written here".into(),
        }],
        notes: vec!["no barrier lies between them".into()],
        ..overrun()
    }
}

fn launch(kernel: &str, launch: u64) -> Launch {
    Launch { kernel: kernel.into(), launch, capsule: None }
}

fn program() -> Report {
    let command = vec!["./app".into(), "two words".into()];
    let mut report = Report { checks: Check::USUAL.into(), command, ..Report::default() };
    let other = place("/src/my blur.cl", 4, "  tile[i] = in[i];", "tile[i]");
    let asm = place("/usr/include/fast.h", 2, "asm(\"trap;\");", "asm");
    let omissions =
        vec![Omission { place: Some(asm), reason: "inline assembly is not followed".into() }];
    let checked =
        Checked { findings: vec![race(other), overrun()], omissions, ..Checked::default() };
    (1..=2)
        .for_each(|it| report.add(&launch("blur", it), "GPU", checked.clone(), Output::default()));

    let call = |(x, text): (u64, &str)| Printed { work_item: [x, 0, 0], text: text.into() };
    let printed = [(9, "a"), (9, "\tb\nc\x1b[2J\n"), (10, "d")].map(call).into();
    let difference =
        Some(Difference { first: "total[0] is 3, expected 4".into(), cause: Cause::Varies });
    let output = Output { output: Some(Agreement::Differs), difference };
    report.add(
        &launch("sum", 1),
        "GPU",
        Checked { printed, unprinted: 3, ..Checked::default() },
        output,
    );
    ["cached", "cached_too"]
        .into_iter()
        .for_each(|it| report.skip(it, "the kernel has no source".into()));
    report.kernels.iter_mut().for_each(|it| it.launches = 1000);
    report.ending = Some("exit status 3".into());
    report
}

#[test]
fn a_programs_page() {
    crate::snapshots::assert_matches("check-program", &page(&program(), SCREEN));
}

#[test]
fn a_clean_capsules_page() {
    let mut report = Report { checks: vec![Check::Bounds, Check::Nan], ..Report::default() };
    let launch = Launch { capsule: Some("blur.capsule".into()), ..launch("blur", 1) };
    let output = Output { output: Some(Agreement::Identical), difference: None };
    report.add(&launch, "GPU", Checked::default(), output);
    assert_eq!(
        page(&report, SCREEN),
        "no findings; checked 1 launch of blur\n\
         checks: bounds and NaNs, on GPU; the output is identical\n\
         to profile it line by line: ndscope lines blur.capsule\n"
    );
}

#[test]
fn a_process_that_was_not_recorded_keeps_a_result_from_being_clean() {
    let mut report = Report { gaps: vec!["1 process not recorded".into()], ..Report::default() };
    report.add(&launch("blur", 1), "GPU", Checked::default(), Output::default());
    let page = page(&report, SCREEN);
    assert!(page.starts_with("no findings, but not everything could be checked"), "{page}");
    assert!(page.ends_with("launches may have been missed: 1 process not recorded\n"), "{page}");
}

#[test]
fn sarif_has_uris_and_counts_columns_in_characters() {
    let sarif = sarif(&program(), Path::new("/src"));
    let [race, overrun, omission] = &sarif["runs"][0]["results"].as_array().unwrap()[..] else {
        panic!("{sarif}");
    };
    let at = &overrun["locations"][0]["physicalLocation"];
    assert_eq!(at["artifactLocation"], json!({"uri": "my%20blur.cl", "uriBaseId": "%SRCROOT%"}));
    assert_eq!(at["region"], json!({"startLine": 12, "startColumn": 10, "endColumn": 20}));
    assert_eq!(
        (&overrun["ruleId"], &overrun["occurrenceCount"]),
        (&json!("out-of-bounds"), &json!(4))
    );
    assert_eq!(race["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 4);
    let outside = &omission["locations"][0]["physicalLocation"]["artifactLocation"];
    assert_eq!(*outside, json!({"uri": "file:///usr/include/fast.h"}));
    let invocation = &sarif["runs"][0]["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    assert_eq!(invocation["toolExecutionNotifications"].as_array().unwrap().len(), 3);
}

fn any_place() -> impl Strategy<Value = Place> {
    let source = "([ \t\u{1b}\r\u{9b}\u{202e}é漢a\\[]{0,12}| {0,150}[a漢 ]{0,200})";
    (0..2_u8, prop_oneof![0..6_u64, any::<u64>()], 0..30_u64, 0..400_u64, source).prop_map(
        |(file, line, column, end_column, source)| Place {
            file: format!("\x1b{file}"),
            line,
            column,
            end_column,
            source,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_places_are_drawn_as_printable_text(one in any_place(), other in any_place(), width in 40..200_usize) {
        let text = one.source.clone();
        let finding = Finding { place: one, message: text.clone(), label: text.clone(), notes: vec![text], ..race(other) };
        let mut report = Report::default();
        let checked = Checked { findings: vec![finding], ..Checked::default() };
        report.add(&launch("k\x1b", 1), "GPU", checked, Output::default());
        let page = page(&report, Screen { width, ..SCREEN });
        prop_assert!(page.starts_with("error[data-race]"));
        prop_assert!(!page.chars().any(|it| it != '\n' && ndscope_model::text::is_unsafe(it)), "{page:?}");
    }
}
