//! The views of a profile that is made up.

use super::*;
use ndscope_model::kernel::{
    Advice, AdviceId, Clock, Latency, Line, Lines, Modelled, Omission, Peaks, Place, Requests,
    Roofline, SourceFile, Warp,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unicode_width::UnicodeWidthStr;

const SOURCE: &str = "// Turns a matrix over.

float unused(float x) {
  return x * x;
}

/* Each work-item
   moves one value. */
kernel void turn(global float *out, global const float *in, int n) {
  int x = get_global_id(0), y = get_global_id(1);
  if (x >= n)
    return;
\tout[y * n + x] = in[x * n + y] * 2.0f; // 漢字 <b>\x1b and a comment that is too long for most terminals
}";

fn profile() -> Profile {
    let (all, file) = (1 << 20, "/src/turn.cl");
    let line = |line, executions| Line { file: file.into(), line, executions, ..Line::default() };
    let full = Modelled { active_lanes: Some(32.0), ..Modelled::default() };
    let requests = |cost| Some(Requests { count: all / 32, cost, ideal: 4.0 });
    let copy = Line {
        global_read_bytes: 4 * all,
        global_write_bytes: 4 * all,
        float_operations: all,
        integer_operations: 4 * all,
        modelled: Modelled {
            global_reads: requests(32.0),
            global_writes: requests(4.0),
            ..full.clone()
        },
        load_latency: Some(Latency { ticks: 612.4, samples: 100 }),
        ..line(13, all)
    };
    let place = |line: u64, column, end_column| {
        let source = SOURCE.lines().nth(line as usize - 1).unwrap().into();
        Place { file: file.into(), line, column, end_column, source }
    };
    let figures = Lines {
        kernel: "turn".into(),
        device: "GPU".into(),
        work_items: all,
        plain_ns: 40_000,
        lines: vec![
            line(4, 0),
            Line { modelled: full.clone(), ..line(10, all) },
            Line {
                integer_operations: all,
                modelled: Modelled { divergence: Some(0.0), ..full },
                ..line(11, all)
            },
            line(12, 0),
            copy,
        ],
        warp: Some(Warp { lanes: 32, sector_bytes: 32, banks: 32, is_the_devices: true }),
        clock: Clock::Used("%clock64".into()),
        roofline: Some(Roofline {
            arithmetic: "int".into(),
            operations: 5 * all,
            requested_bytes: 8 * all,
            least_bytes: 8 * all,
            peaks: Peaks { bytes_per_second: 2e12, operations_per_second: 2.5e13 },
        }),
        findings: vec![Advice {
            id: AdviceId::Uncoalesced,
            place: place(13, 19, 32),
            message: "line 13 reads with a stride of 4 KB: 32 sectors a request where 4 would do"
                .into(),
            remedy: "let neighbouring work-items read neighbouring values".into(),
        }],
        omissions: vec![Omission { place: Some(place(4, 10, 15)), reason: "an example".into() }],
        files: vec![SourceFile {
            name: file.into(),
            lines: SOURCE.lines().map(str::to_owned).collect(),
        }],
        ..Lines::default()
    };
    Profile::new(figures, Default::default())
}

fn shown(profile: &Profile, width: usize, all_lines: bool) -> String {
    page(profile, &View { screen: Screen { styled: false, width }, all_lines, next: None })
}

#[test]
fn a_wide_terminal_has_one_table() {
    crate::snapshots::assert_matches("lines-wide", &shown(&profile(), 150, true));
}

#[test]
fn a_narrow_terminal_has_several() {
    crate::snapshots::assert_matches("lines-narrow", &shown(&profile(), 80, false));
}

#[test]
fn tables_fit_any_width() {
    let mut profile = profile();
    (profile.figures.findings, profile.figures.omissions) = Default::default();
    for width in (40..160).step_by(3) {
        let page = shown(&profile, width, true);
        assert!(page.lines().all(|line| line.width() <= width), "{width}:\n{page}");
        assert!(page.contains("32 (4)") && page.contains("612"), "{width}:\n{page}");
    }
}

#[test]
fn a_profile_is_read_back_from_its_json() {
    let json = crate::json(&profile()).unwrap();
    assert_eq!(serde_json::from_str::<Profile>(&json).unwrap(), profile());
}

/// Puts `numbers` in place of those in `value`, in turns.
fn garble(value: &mut serde_json::Value, numbers: &mut impl Iterator<Item = Option<u64>>) {
    match value {
        serde_json::Value::Number(it) => {
            numbers.next().flatten().into_iter().for_each(|new| *it = new.into())
        }
        serde_json::Value::Array(all) => all.iter_mut().for_each(|it| garble(it, numbers)),
        serde_json::Value::Object(all) => all.values_mut().for_each(|it| garble(it, numbers)),
        _ => {}
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn wild_numbers_give_a_page_of_finite_figures(
        numbers in prop::collection::vec(prop::option::of(prop_oneof![0..20_u64, Just(u64::MAX), any::<u64>()]), 1..40),
    ) {
        let mut json = serde_json::to_value(profile()).unwrap();
        garble(&mut json, &mut numbers.into_iter().cycle());
        let page = crate::html::profile_page(&serde_json::from_value(json).unwrap(), true);
        let (_, views) = page.split_once("<main>").unwrap();
        let (views, _) = views.split_once("</main>").unwrap();
        prop_assert!(views.contains("<table") && !views.contains("<b>\x1b"));
        prop_assert!(!views.contains("NaN") && !views.contains("inf"), "{views}");
    }
}
