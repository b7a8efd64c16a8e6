use super::{ArgumentType, Class, Value, format, misfit, unquote};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use std::ffi::{CStr, CString};

fn type_of(name: &str) -> ArgumentType {
    let scalar = name.trim_end_matches(|it: char| it.is_ascii_digit());
    let integer = if scalar.starts_with('u') { Class::Unsigned } else { Class::Signed };
    let (class, bytes) = match scalar.trim_start_matches('u') {
        "char" => (integer, 1),
        "short" => (integer, 2),
        "int" => (integer, 4),
        "long" => (integer, 8),
        "half" => (Class::Float, 2),
        "float" => (Class::Float, 4),
        "double" => (Class::Float, 8),
        "text" => (Class::Text, 8),
        "pointer" => (Class::Pointer, 8),
        _ => (Class::Other, 0),
    };
    let lanes = name[scalar.len()..].parse().unwrap_or(1);
    ArgumentType { class, bytes, lanes, name: name.into() }
}

fn types(names: &str) -> Vec<ArgumentType> {
    names.split_whitespace().map(type_of).collect()
}

fn printed(text: &str, names: &str, values: &[&[u64]]) -> String {
    let values = Vec::from_iter(values.iter().map(|it| Value::Lanes(it.to_vec())));
    format(text.as_bytes(), &types(names), &values)
}

#[test]
fn literals_are_joined_and_unescaped() {
    let literals = [r#""a\n\t\"\\""#, r#""\x41\101\1019\0""#, r#""é\u00e9'""#, r#""""#];
    assert_eq!(unquote(literals), "a\n\t\"\\AAA9\0éé'".as_bytes());
}

#[test]
fn each_lane_is_converted_by_itself() {
    let floats = [1.0, -2.5, f32::INFINITY, -f32::NAN].map(|it| u64::from(it.to_bits()));
    assert_eq!(printed("%5.2v4hlf|", "float4", &[&floats]), " 1.00,-2.50,  inf, -nan|");
    assert_eq!(printed("%#v2hhx %v2hhd", "uchar2 uchar2", &[&[250, 0][..]; 2]), "0xfa,0 -6,0");
    assert_eq!(printed("%v3hd", "short3", &[&[0xffff, 2, 3, 99]]), "-1,2,3");
    assert_eq!(printed("%v2hg", "half2", &[&[0x3e00, 0x8001]]), "1.5,-5.96046e-08");
    assert_eq!(printed("%v2lu", "long2", &[&[u64::MAX, 1]]), "18446744073709551615,1");
}

#[test]
fn scalars_are_promoted() {
    assert_eq!(
        printed("%d %d %x", "char uchar short", &[&[255], &[255], &[0xfffe]]),
        "-1 255 fffffffe"
    );
    assert_eq!(printed("%-3c|%6p|%%", "int pointer", &[&[65], &[0xa0]]), "A  |  0xa0|%");
    assert_eq!(printed("%*.*d|", "int int int", &[&[-5_i32 as u32 as u64], &[3], &[7]]), "007  |");
    let text = Value::Text { address: 16, bytes: b"abc\0d".to_vec() };
    let all = format(b"%s|%4.2s|%p\0!", &types("text text text"), &vec![text; 3]);
    assert_eq!(all, "abc|  ab|0x10");
}

#[test]
fn a_misfit_still_shows_its_values() {
    assert_eq!(printed("%d %f", "double int", &[&[1.5_f64.to_bits()], &[3]]), "1.500000 3");
    assert_eq!(printed("%d %s", "ulong pointer", &[&[1 << 40], &[8]]), "1099511627776 0x8");
    assert_eq!(printed("%q %d %d %", "int2", &[&[1, 2]]), "%q 1,2 %d %");
    let wide = printed(&"%99999999999999999999d".repeat(40), &"int ".repeat(40), &[&[1][..]; 40]);
    assert!(wide.len() < 70_000 && wide.ends_with('…'));
}

#[test]
fn promotions_and_signs_are_no_misfits() {
    for (text, names) in [
        ("100%% %d %u %hhx %hd %c", "uchar int int uint char"),
        ("%f %lf %e %lu %p %p %s", "half float double long pointer text text"),
        ("%v4hlf %v4f %v2hf %v16ld %v3hhu %v8d", "float4 float4 half2 ulong16 char3 int8"),
        ("%-+ #08.3f %*.*d\0%d", "float int int int"),
    ] {
        assert_eq!(misfit(text.as_bytes(), &types(names)), None, "{text}");
    }
}

#[test]
fn a_misfit_is_named_with_its_argument() {
    for (text, names, argument, message) in [
        ("%d %d", "int float", Some(1), "`%d` takes `int`, but is given `float`; use `%f`"),
        ("%x", "ulong", Some(0), "`%x` takes `uint`, but is given `ulong`; use `%lx`"),
        ("%ld", "int", Some(0), "`%ld` takes `long`, but is given `int`; use `%d`"),
        ("%g", "float4", Some(0), "takes `float` or `double`, but is given `float4`; use `%v4hlg`"),
        ("%v4hld", "int2", Some(0), "takes `int4`, but is given `int2`; use `%v2hld`"),
        ("%v2hd", "int2", Some(0), "takes `short2`, but is given `int2`; use `%v2hld`"),
        ("%s", "pointer", Some(0), "`%s` takes a string literal, but is given `pointer`; use `%p`"),
        ("%d", "record", Some(0), "`%d` takes `int`, but is given `record`"),
        ("%*d", "float int", Some(0), "the `*` of `%*d` takes `int`, but is given `float`"),
        ("%d", "int int", Some(1), "the format takes 1 argument, but is given 2"),
        ("%d %u", "int", None, "`%u` has no argument: the format is followed by 1 argument"),
        ("%n", "pointer", None, "`%n` is not a conversion that OpenCL has"),
        ("%\x1b", "", None, "`%\\u{1b}` is not a conversion that OpenCL has"),
        ("%zu", "ulong", None, "the length `z`, which OpenCL does not have; `l` is for 64 bits"),
        ("%v5hld", "int4", None, "needs 2, 3, 4, 8 or 16 lanes after its `v`"),
        ("%hld", "int", None, "has the length `hl`, which is only for vectors"),
        ("%v2c", "char2", None, "has a vector size, but `c` takes none"),
        ("a %5", "", None, "`%5` is cut off by the end of the format"),
    ] {
        let found = misfit(text.as_bytes(), &types(names)).expect(text);
        assert!(found.message.ends_with(message) && found.argument == argument, "{found:?}");
    }
}

/// Up to the length.
fn start() -> impl Strategy<Value = String> {
    let flags = vec(select(&["-", "+", " ", "#", "0"][..]), 0..3);
    let precision = prop_oneof![9 => 0..20_u32, 1 => 0..400_u32];
    (flags, option::of(1..30_u32), option::of(precision)).prop_map(|(flags, width, precision)| {
        let width = width.map_or(String::new(), |it| it.to_string());
        format!(
            "%{}{width}{}",
            flags.concat(),
            precision.map_or(String::new(), |it| format!(".{it}"))
        )
    })
}

fn real() -> impl Strategy<Value = f64> {
    prop_oneof![
        any::<u64>().prop_map(f64::from_bits),
        any::<u32>().prop_map(|it| f32::from_bits(it).into()),
        // Ties, and numbers that round up to the next power.
        (-4096..4096, 0..14).prop_map(|(whole, shift)| f64::from(whole) / f64::from(1 << shift)),
        (-8..12, 1..9).prop_map(|(up, down)| 10_f64.powi(up) * (1.0 - 0.1_f64.powi(down))),
        select(&[0.0, -0.0, f64::INFINITY, f64::NAN, f64::MAX, 5e-324, 2.2e-308][..]),
    ]
}

macro_rules! by_libc {
    ($specifier:expr, $value:expr) => {{
        let (specifier, mut out) = (CString::new(&$specifier[..]).unwrap(), [0_u8; 1024]);
        // SAFETY: the one specifier fits the value's type, and the size is that of `out`.
        unsafe { libc::snprintf(out.as_mut_ptr().cast(), out.len(), specifier.as_ptr(), $value) };
        CStr::from_bytes_until_nul(&out).unwrap().to_str().unwrap().to_owned()
    }};
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn integers_are_as_libcs(
        start in start(),
        length in select(&["hh", "h", "", "l"][..]),
        conversion in select(&['d', 'i', 'o', 'u', 'x', 'X'][..]),
        bits in (any::<i64>(), 0..64).prop_map(|(bits, shift)| (bits >> shift) as u64),
    ) {
        let specifier = format!("{start}{length}{conversion}");
        let (name, bits, wanted) = match length {
            "l" => ("long", bits, by_libc!(specifier, bits)),
            _ => ("int", (bits as u32).into(), by_libc!(specifier, bits as i32)),
        };
        prop_assert_eq!(printed(&specifier, name, &[&[bits]]), wanted);
    }

    #[test]
    fn floats_are_as_libcs(
        start in start(),
        conversion in select(&['f', 'F', 'e', 'E', 'g', 'G', 'a', 'A'][..]),
        value in real(),
    ) {
        let specifier = format!("{start}{conversion}");
        let wanted = by_libc!(specifier, value);
        prop_assert_eq!(printed(&specifier, "double", &[&[value.to_bits()]]), wanted);
    }

    #[test]
    fn any_call_is_printed_and_one_that_fits_has_no_specifier_left(
        text in vec(select(&b"%%%%dfgsxcp*.v24hl#\xff"[..]), 0..8),
        names in vec(select(&["char", "long2", "half4", "float", "text", "record"][..]), 0..3),
        bits: u64,
    ) {
        let types = types(&names.join(" "));
        let value = |given: &ArgumentType| match given.class {
            Class::Text => Value::Text { address: bits, bytes: b"a".to_vec() },
            _ => Value::Lanes(vec![bits & !1; given.lanes.into()]),
        };
        let out = format(&text, &types, &Vec::from_iter(types.iter().map(value)));
        if misfit(&text, &types).is_none() && !text.windows(2).any(|it| it == b"%%") {
            prop_assert!(!out.contains('%'), "{out}");
        }
    }
}
