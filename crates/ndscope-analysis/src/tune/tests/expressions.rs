use super::{seeded, space};
use crate::tune::expression::{Scope, Value};
use crate::tune::macros::Macro;
use proptest::prelude::*;

/// With `TILE` 16, `T` half, and a group of 32 × 2.
fn value(text: &str) -> Result<i64, String> {
    let space = space(&[("-D", "TILE=16"), ("-D", "T=float,half,0.5f"), ("--where", text)])?;
    let macros = &|index| Value::of(["16", "half"][index]);
    let value = space.constraints[0].evaluate(Scope { macros, group: Some([32, 2, 1]) });
    value.map_err(|fault| fault.message())
}

#[test]
fn operators_bind_and_round_as_in_c() {
    for (text, expected) in [
        ("1 + 2 * 3 - 4", 3),
        ("100 / 10 / 5", 2),
        ("-7 / 2 * 10 + -7 % 2", -31),
        ("1 << 2 + 1", 8),
        ("6 & 3 == 2", 0),
        ("1 | 6 ^ 3 & 2", 5),
        ("2 < 3 == 1 >= 1", 1),
        ("1 || 0 && 0", 1),
        ("0 ? 1 : 0 ? 2 : 3", 3),
        ("!5 + ~0 - -+2", 1),
        ("0x10 + 010 + 2u", 26),
        ("min(3, 4) * max(3, 4) + ceil_div(9, 4) + round_up(n, lx)", 143),
        ("TILE * FIXED + gx + gy + gz + lx0 * ly + arg0", 277),
        ("(T == half) + (T != float) + (T == \"0.5f\") + sizeof(T) * sizeof(int3)", 34),
        ("(0 && 1 / 0) + (1 || 1 / 0) + (1 ? 2 : 1 / 0)", 3),
    ] {
        assert_eq!(value(text), Ok(expected), "{text}");
    }
}

#[test]
fn a_mistake_is_named_and_marked() {
    for (text, what, marked) in [
        ("TIEL % 2", "unknown name TIEL; there are TILE, T, gx, gy, lx, ly, n", "TIEL"),
        ("TILE = 2", "`==` compares", "="),
        ("TILE 2", "expected an operator", "2"),
        ("(TILE + 2", "expected `)`", "'"),
        ("TILE + é", "expected a number", "é"),
        ("TILE > 1.5", "expected an integer", "1.5"),
        ("pow(2, 3)", "no such function", "pow"),
        ("1 + min(2)", "min takes 2 arguments", "min(2)"),
        ("lx > 1, ly > 1", "takes one expression", "ly > 1"),
        ("1 + n / (TILE - 16)", "division by zero", "n / (TILE - 16)"),
        ("1 + (1 << 62) * 2", "does not fit", "(1 << 62) * 2"),
        ("1 << -1", "a shift", "1 << -1"),
        ("T + 1", "can only be compared", "T"),
    ] {
        let message = value(text).unwrap_err();
        let [first, quoted, marks] = Vec::from_iter(message.lines())[..] else {
            panic!("{message}")
        };
        let under = quoted.chars().zip(marks.chars()).filter(|it| it.1 == '^').map(|it| it.0);
        assert!(first.contains(what) && String::from_iter(under) == marked, "{message}");
    }
    assert!(value(&"(".repeat(100_000)).unwrap_err().contains("more than 256"));
    assert_eq!(value(&format!("{}1", "-".repeat(254))), Ok(1));
}

#[test]
fn values_are_listed_with_ranges_and_words() {
    let values = |text| {
        let choices = Macro::parse(text)?.choices.into_iter();
        Ok::<_, String>(Vec::from_iter(choices.map(|it| it.text.unwrap_or("-".into()))).join(" "))
    };
    assert_eq!(values("A=32, 1..3, 8..64*2, 0x2").unwrap(), "1 2 3 8 16 32 64");
    assert_eq!(values("A=-4..7+4").unwrap(), "-4 0 4");
    assert_eq!(values("A=half,(float2)(1,2),4").unwrap(), "4 half (float2)(1,2)");
    assert_eq!(values("A").unwrap(), "- 1");
    for bad in ["", "=1", "1A=1", "A=", "A=1,,2", "A=4..1", "A=0..8*2", "A=1..8+0", "A=1..x"] {
        assert!(values(bad).unwrap_err().ends_with('^'), "{bad}");
    }
    assert!(values("A=1..9223372036854775807").unwrap_err().contains("at most"));
}

/// Its text, and its value by Rust's checked arithmetic.
fn tree() -> impl Strategy<Value = (String, Option<i64>)> {
    let leaf = prop_oneof![0..9_i64, 0..i64::MAX].prop_map(|it| (it.to_string(), Some(it)));
    leaf.prop_recursive(4, 24, 2, |inner| {
        (inner.clone(), 0..5_usize, inner).prop_map(|((left, a), operator, (right, b))| {
            use i64 as I;
            let all =
                [I::checked_add, I::checked_sub, I::checked_mul, I::checked_div, I::checked_rem];
            let text = format!("({left} {} {right})", ["+", "-", "*", "/", "%"][operator]);
            (text, a.zip(b).and_then(|(a, b)| all[operator](a, b)))
        })
    })
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn arithmetic_is_checked((text, expected) in tree()) {
        prop_assert_eq!(value(&text).ok(), expected);
    }

    #[test]
    fn any_text_is_read_or_marked(text in r#"(TILE|T|lx|min|é|\n|\.\.|[-+*/%<>=!&|?:(),." 019]){0,12}"#) {
        for error in [value(&text).err(), Macro::parse(&format!("A={text}")).err()] {
            prop_assert!(error.is_none_or(|it| it.lines().count() == 3 && it.ends_with('^')));
        }
    }
}
