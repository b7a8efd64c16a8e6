use super::{Format, usual_scene};
use crate::expression::numbers::Lane;
use crate::expression::numerals::numeral;
use ndscope_model::capsule::Scalar;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use std::cell::RefCell;

fn runner(cases: u32) -> TestRunner {
    let rng_seed = RngSeed::Fixed(7);
    TestRunner::new(ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        ..ProptestConfig::default()
    })
}

fn one_of(words: &'static str) -> impl Strategy<Value = String> {
    select(Vec::from_iter(words.split_whitespace())).prop_map(String::from)
}

fn integer_expression() -> impl Strategy<Value = String> {
    let leaf =
        one_of("0 1 7 31 200 'a' 3u 0x80000000 4294967295 5L 9ul INT_MIN LONG_MAX GREEN true");
    leaf.prop_recursive(4, 24, 3, |inner| {
        let prefix = one_of(
            "- ~ ! (char) (uchar) (short) (ushort) (int) (uint) (long) (ulong) (bool) (Colour)",
        );
        let operator = one_of("+ - * & | ^ < <= == != > >= && || << >>");
        prop_oneof![
            (prefix, inner.clone()).prop_map(|(prefix, a)| format!("({prefix}{a})")),
            (inner.clone(), operator, inner.clone())
                .prop_map(|(a, operator, b)| format!("({a} {operator} {b})")),
            (inner.clone(), one_of("/ %"), one_of("3 -5 7u -2L"))
                .prop_map(|(a, operator, b)| format!("({a} {operator} {b})")),
            (inner.clone(), inner.clone(), inner)
                .prop_map(|(a, b, c)| format!("({a} ? {b} : {c})")),
        ]
    })
}

/// The reader has clang fold the kernel's constants, and leaves a question's to the evaluator.
#[test]
fn integers_come_out_as_clang_folds_them() {
    let compare = |expressions: Vec<String>| {
        let statements = String::from_iter(expressions.iter().map(|it| format!("(long){it};\n")));
        let text = format!(
            "typedef enum {{ RED, GREEN }} Colour; kernel void k() {{ 4242; {statements} }}"
        );
        let mut scene = super::Scene::new(&text);
        let program = scene.program.clone();
        for (text, statement) in expressions.iter().zip(&program.kernel().body.children[1..]) {
            let folded = program.value(&statement.children[0]).unwrap().to_string();
            prop_assert_eq!(
                scene.shown(&format!("(long){text}"), Format::Natural),
                folded,
                "{}",
                text
            );
        }
        Ok(())
    };
    runner(12).run(&prop::collection::vec(integer_expression(), 20), compare).unwrap();
}

#[test]
fn any_text_gives_a_value_or_a_reason() {
    let word = one_of(
        "a list s v t tile p i x unset image wide 0 -1 LONG_MIN 2.5f \"a\" ( ) [ ] [i] [LONG_MAX] { } + - * & ! / << \
         ? : , @ @2 .w .at .hi ->next (int) (void*) (float4) as_int vload2 min sizeof NULL",
    );
    let scene = RefCell::new(usual_scene());
    let show = |words: Vec<String>| {
        prop_assert!(!scene.borrow_mut().shown(&words.join(" "), Format::Natural).is_empty());
        Ok(())
    };
    runner(400).run(&prop::collection::vec(word, 1..5), show).unwrap();
}

#[test]
fn floats_lead_back_to_their_bits() {
    let leads_back = |lane: Lane| {
        let text = numeral(lane, Format::Natural);
        let value = match lane.scalar {
            Scalar::Float => text.parse::<f32>().unwrap().into(),
            _ => text.parse().unwrap(),
        };
        lane.float().is_nan() || Lane::of_float(lane.scalar, value) == lane
    };
    assert!((0..=0xffff).all(|bits| leads_back(Lane { scalar: Scalar::Half, bits })));
    let check = |bits: u64| {
        let double = Lane { scalar: Scalar::Double, bits };
        let single = Lane { scalar: Scalar::Float, bits: bits >> 32 };
        prop_assert!(leads_back(single) && leads_back(double));
        Ok(())
    };
    runner(5000).run(&any::<u64>(), check).unwrap();
}

#[test]
fn a_double_is_rounded_to_half_only_once() {
    for bits in 0..0x7bff {
        let [below, above] =
            [bits, bits + 1].map(|bits| Lane { scalar: Scalar::Half, bits }.float());
        let middle = (below + above) / 2.0;
        let rounded = [middle.next_down(), middle, middle.next_up()]
            .map(|it| Lane::of_float(Scalar::Half, it).bits);
        assert_eq!(rounded, [bits, bits + bits % 2, bits + 1]);
    }
}
