use super::*;
use crate::instrumented::{Agreement, Cause};
use ndscope_model::capsule::{Compared, Comparison, Mismatch};
use ndscope_model::kernel::{FindingId, Related};

fn place(line: u64) -> Place {
    Place { file: "/home/ann/src/blur.cl".into(), line, ..Place::default() }
}

fn finding(id: FindingId, line: u64, other_line: Option<u64>) -> Finding {
    let related = |line| Related { place: place(line), work_item: None, label: String::new() };
    Finding {
        id,
        place: place(line),
        work_item: [0; 3],
        message: String::new(),
        label: String::new(),
        count: Some(5),
        argument: None,
        index: None,
        size: None,
        related: Vec::from_iter(other_line.map(related)),
        notes: Vec::new(),
    }
}

fn add(report: &mut Report, kernel: &str, launch: u64, findings: Vec<Finding>) {
    let omissions = vec![Omission { place: Some(place(30)), reason: "asm".into() }];
    let checked = Checked { findings, omissions, kernel_ns: 7, ..Checked::default() };
    let launch = Launch { kernel: kernel.into(), launch, capsule: None };
    report.add(&launch, "device", checked, Output::default());
}

#[test]
fn repeats_fold_across_the_launches_of_one_kernel() {
    let race = |one, other| finding(FindingId::DataRace, one, Some(other));
    let mut report = Report::default();
    add(&mut report, "a", 1, vec![race(3, 9)]);
    add(&mut report, "b", 1, vec![race(3, 9)]);
    add(&mut report, "a", 2, vec![race(9, 3), race(3, 4), race(3, 4)]);
    let folded = report.findings.iter();
    let folded =
        folded.map(|it| (&*it.seen_in.kernel, it.seen_in.launch, it.launches, it.first.count));
    let expected =
        [("a", 1, 2, Some(10)), ("b", 1, 1, Some(5)), ("a", 2, 1, Some(5)), ("a", 2, 1, Some(5))];
    assert_eq!(Vec::from_iter(folded), expected);
    assert_eq!(Vec::from_iter(report.omissions.iter().map(|it| it.launches)), [2, 1]);
    assert_eq!((report.kernels[0].checked, report.kernels[0].kernel_ns), (2, 14));
}

/// The lines of what is left, and the suppressions that were of no use.
fn left_by(text: &str) -> (Vec<u64>, Vec<String>) {
    let (mut report, mut suppressions) = (Report::default(), Suppressions::default());
    let findings = vec![
        finding(FindingId::DataRace, 3, Some(9)),
        finding(FindingId::OutOfBounds, 12, Some(1)),
    ];
    add(&mut report, "a", 1, findings);
    suppressions.read("known", text).unwrap();
    report.suppress(&suppressions);
    let omitted = report.omissions.iter().flat_map(|it| &it.first.place);
    let lines = Vec::from_iter(
        report.findings.iter().map(|it| &it.first.place).chain(omitted).map(|it| it.line),
    );
    assert_eq!((report.suppressed, report.is_complete()), (3 - lines.len(), !lines.contains(&30)));
    (lines, report.unused_suppressions)
}

#[test]
fn suppressions_go_by_the_end_of_the_path_the_line_and_the_id() {
    for (text, left) in [
        ("blur.cl:3", [12, 30]),
        ("./src/blur.cl:9:data-race # either of a race's lines", [12, 30]),
        ("# why\r\n\r\n  /home/ann/src/blur.cl:12#glued\r\n", [3, 30]),
        ("# old line ends\rblur.cl:12\r", [3, 30]),
        ("blur.cl:30:omission\nblur.cl : 30", [3, 12]),
    ] {
        assert_eq!(left_by(text), (left.to_vec(), Vec::new()), "{text}");
    }
    for text in [
        "lur.cl:3",
        "other/blur.cl:3",
        "blur.cl:1",
        "blur.cl:3:omission",
        "blur.cl:30:nan",
        "a#b.cl:3",
        ".:3",
    ] {
        assert_eq!(left_by(text), (vec![3, 12, 30], vec![format!("{text} (known:1)")]));
    }
}

#[test]
fn a_bad_suppression_is_named_with_its_line() {
    for (text, why) in [
        ("blur.cl", "write FILE:LINE"),
        ("blur.cl:0", "write FILE:LINE"),
        (":3", "write FILE:LINE"),
        ("blur.cl:3-9", "write FILE:LINE"),
        ("blur.cl:99999999999999999999", "write FILE:LINE"),
        ("blur.cl:3:14", "leave out the column"),
        ("blur.cl:3:race", "`race` is no id; the ids are out-of-bounds, data-race, "),
    ] {
        let error = Suppressions::default().read("known", &format!("# é\n{text}")).unwrap_err();
        assert!(error.starts_with(&format!("known:2: {why}")), "{error}");
        assert!(error.ends_with(&format!("the line has \"{text}\"")), "{error}");
    }
}

#[test]
fn plain_runs_tell_why_an_output_differs() {
    let launch = |hash| Comparison {
        compared: vec![Compared {
            first: (hash != 0).then(Mismatch::default),
            ..Compared::default()
        }],
        hashes: vec![("out".into(), hash)],
        idle: None,
    };
    let cause =
        |plain: &[u64]| Cause::of(&launch(1), &Vec::from_iter(plain.iter().copied().map(launch)));
    assert_eq!(cause(&[0, 0]), Cause::Instrumentation);
    assert_eq!(cause(&[0, 0, 2]), Cause::Varies);
    assert_eq!(cause(&[1, 1]), Cause::Replay);
    assert_eq!(cause(&[]), Cause::Unknown);
    let same = Output::of(&launch(0), || unreachable!("the plain kernel is not needed"));
    assert_eq!((same.output, same.difference), (Some(Agreement::Identical), None));
}
