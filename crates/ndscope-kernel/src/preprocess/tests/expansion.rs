use super::{code, error, spelt, with_device};
use crate::preprocess::{Kind, Stop};

/// Each text follows these.
const MACROS: &str = "\
#define ONE 1
#define NOTHING
#define SAME(x) x
#define JOIN(a, b) a ## b
#define JOINED(a, b) JOIN(a, b)
#define QUOTE(...) #__VA_ARGS__
#define QUOTED(...) QUOTE(__VA_ARGS__)
";

#[track_caller]
fn expect(cases: &[(&str, &str)]) {
    for (text, wanted) in cases {
        assert_eq!(code(&format!("{MACROS}{text}")), *wanted, "{text}");
    }
}

#[test]
fn tokens_are_as_long_as_they_can_be() {
    expect(&[
        ("a+++b<<=c->d...e..f", "a ++ + b <<= c -> d ... e . . f"),
        ("1e+5f 0x1.p-3 0xe+1 .5.x 1+2", "1e+5f 0x1.p-3 0xe+1 .5.x 1 + 2"),
        (r#"'\''"a\"/*"L'x'/**/b//c"#, r#"'\'' "a\"/*" L'x' b"#),
        ("a<:1:><%%>\n%:define D(x) %:x x%:%:x\nD(<)", r#"a [ 1 ] { } "<" <<"#),
        ("a??(1??) ???!", "a [ 1 ] ? |"),
        ("O\\\nN\\  \r\nE /\\\n* x *\\\n/ // \\\n y\nz", "1 z"),
        ("größe\u{a0}$a", "größe $a"),
        ("/* a\n*/ # /* b\n*/ define X 2 /* c\n*/ 3\nX\n#\n", "2 3"),
    ]);
    let tokens = with_device("a 1 \"b\" 'c' +\n#pragma d", "", &[]).0.unwrap().tokens;
    let kinds =
        [Kind::Word, Kind::Number, Kind::Text, Kind::Character, Kind::Punctuation, Kind::Directive];
    assert_eq!(Vec::from_iter(tokens.iter().map(|it| it.kind)), kinds);
}

#[test]
fn a_macro_does_not_expand_inside_itself() {
    expect(&[
        ("#define a a b\n#define b a\na b SAME(a)", "a a a b a a"),
        ("SAME(SAME(ONE)) SAME(SAME)(2)", "1 SAME ( 2 )"),
        ("#define p(x) x+q\n#define q(x) p(x)\np(1)(2)", "1 + 2 + q"),
        ("#define open SAME(open\nopen)", "open"),
        ("#define LATER(f) f NOTHING\nLATER(SAME)(1) SAME(LATER(JOIN)(2, 3))", "SAME ( 1 ) 23"),
    ]);
}

#[test]
fn arguments_may_span_lines_and_conditions() {
    expect(&[
        ("SAME + SAME\n(\n(a, b)\n)", "SAME + ( a , b )"),
        ("SAME(\n#if ONE\na\n#else\nb\n#endif\n)", "a"),
        ("SAME\n#define X\n(a)", "SAME ( a )"),
        ("#define F() f\n#define G (x) x\nF() G SAME()", "f ( x ) x"),
    ]);
}

#[test]
fn pasting_and_quoting_take_arguments_as_written() {
    expect(&[
        ("JOIN(ONE, ONE) JOINED(ONE, ONE) JOIN(O, NE)", "ONEONE 11 1"),
        ("JOIN(,) JOIN(a,) JOIN(, b) JOIN(a b, c d) JOIN(<, <=)", "a b a bc d <<="),
        ("#define T(a, b, c) [a ## b ## c]\nT(1,,3) T(,,3) T(,,)", "[ 13 ] [ 3 ] [ ]"),
        ("#define H # ## #\nQUOTED(a H b)", r#""a ## b""#),
        ("QUOTE( a  +\nb/**/c,ONE ) QUOTED(a ONE) QUOTE()", r#""a + b c,ONE" "a 1" """#),
        (r#"QUOTE("a\n" '"' \n)"#, r#""\"a\\n\" '\"' \n""#),
        ("QUOTED(a NOTHING+SAME( b)SAME(c ))", r#""a +bc""#),
    ]);
}

#[test]
fn variable_arguments_work_in_every_dialect() {
    expect(&[
        ("#define V(a, ...) a(__VA_ARGS__)\nV(f) V(f, ONE, 2)", "f ( ) f ( 1 , 2 )"),
        ("#define V(a, rest...) a(rest)\nV(f, 1, 2)", "f ( 1 , 2 )"),
        ("#define V(a, ...) [a, ## __VA_ARGS__]\nV(f) V(f,) V(f, ONE)", "[ f ] [ f , ] [ f , 1 ]"),
        ("#define V(...) [0 __VA_OPT__(,(__VA_ARGS__))]\nV(NOTHING) V(2)", "[ 0 ] [ 0 , ( 2 ) ]"),
        ("#define V(a, ...) a ## __VA_OPT__(x y) #__VA_OPT__(a)\nV(p) V(p, 1)", r#"p "" px y "p""#),
    ]);
}

#[test]
fn pragmas_go_on_to_the_compiler() {
    expect(&[
        ("#pragma unroll ONE // c\nfor", "#pragma unroll 1 for"),
        ("#define loop x\n#pragma clang loop count(ONE)", "#pragma clang loop count(1)"),
        ("#define M -\n#pragma unroll 2-M 1", "#pragma unroll 2- - 1"),
        ("#pragma OPENCL EXTENSION ONE : enable", "#pragma OPENCL EXTENSION ONE : enable"),
        ("#define U(n) _Pragma(QUOTE(unroll n))\na U(ONE) b", "a #pragma unroll 1 b"),
        (r#"_Pragma("message(\"a\\n\")")"#, r#"#pragma message("a\n")"#),
        ("#pragma once\n#warning don't /*\na", "a"),
        ("#pragma push_macro(\"ONE\")\n#undef ONE\nONE\n#pragma pop_macro(\"ONE\")\nONE", "ONE 1"),
    ]);
}

#[test]
fn the_compiler_learns_what_happens_to_the_devices_macros() {
    expect(&[
        ("#undef min\n#undef min\n#undef ONE\nONE", "#undef min ONE"),
        (
            "#pragma push_macro(\"min\")\n#undef min\n#pragma pop_macro(\"min\")",
            r#"#pragma push_macro("min") #undef min #pragma pop_macro("min")"#,
        ),
    ]);
}

#[test]
fn a_constant_of_the_device_is_expanded_only_where_it_would_be_lost() {
    let text = "CHAR_BIT SAME(CHAR_BIT) QUOTE(CHAR_BIT) QUOTED(CHAR_BIT) JOINED(u, CHAR_BIT)";
    let outcome = with_device(&format!("{MACROS}{text}"), "", &[("CHAR_BIT", "8")]).0;
    assert_eq!(spelt(&outcome.unwrap()), r#"CHAR_BIT CHAR_BIT "CHAR_BIT" "8" u8"#);
}

#[test]
fn options_define_macros_and_the_others_are_kept() {
    let options = r#"-DA -D B=2 -cl-mad-enable -D "C=3 + 4" -DF(x)=#x -DE= -I d -DG -UG -U min -w"#;
    let preprocessed = with_device("A B C F(y) E G", options, &[]).0.unwrap();
    assert_eq!(spelt(&preprocessed), r#"#undef min 1 2 3 + 4 "y" G"#);
    assert_eq!(preprocessed.options, "-cl-mad-enable -w");
    assert_eq!(preprocessed.files[preprocessed.tokens[0].origin.file as usize].lines[1], "-U min");

    let message = "in the option -D 3=4: #define needs the name of a macro".into();
    assert_eq!(with_device("", "-D 3=4", &[]).0, Err(Stop::Error { place: None, message }));
}

#[test]
fn bad_source_is_refused_with_its_line() {
    for (text, wanted) in [
        ("\n#error it's \"bad\"", "2: #error it's \"bad\""),
        ("#include <a.h>", "1: the file of `#include <a.h>` was not put in place"),
        ("#frob", "1: #frob is not a directive"),
        ("a\n/* b\n", "2: this comment never ends"),
        ("a 'b\nc'", "1: this quote is not closed on its line"),
        ("#define F(a) a\nF(1,\n2)", "2: the macro F takes 1 argument, but is given 2"),
        ("#define F(a) a\nF(1", "2: the arguments of the macro F have no `)`"),
        ("#define F(a) a ## +\nF(b)", "2: `##` gives `b+`, which is not one token"),
        ("#define F(a) #b", "1: `#` must be followed by a parameter"),
        ("#define F a ##", "1: `##` needs a token on each side"),
        ("#define F(a b)", "1: a parameter must be one name"),
        ("#define F(..., a)", "1: `...` must be the last parameter"),
        ("#line x", "1: #line needs a number, and may have a name in quotes"),
        ("_Pragma(a)", "1: _Pragma needs a string in parentheses"),
    ] {
        assert_eq!(error(text), wanted);
    }
}

#[test]
fn expansion_has_limits() {
    let nested = |name: &str, depth| format!("{}a{}", name.repeat(depth), ")".repeat(depth));
    assert_eq!(code(&format!("{MACROS}{}", nested("SAME(", 256))), "a");
    assert!(error(&format!("{MACROS}{}", nested("SAME(", 257))).contains("over 256 deep"));

    let wide = format!("#define W(x) {}\n{}", "x ".repeat(210), nested("W(", 3));
    assert_eq!(error(&wide), "2: the macros expand to over 8,000,000 tokens");
    let long = format!("#define L \"{}\"\n{}", "a".repeat(100_000), "L ".repeat(3000));
    assert!(error(&long).contains("the macros expand to over"));
}
