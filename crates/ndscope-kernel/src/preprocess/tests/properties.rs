use super::{code, with_device};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const FRAGMENTS: &[&str] = &[
    "\n#define A ",
    "\n#define F(x, ...) ",
    "\n#define G(x) ",
    "\n#undef A\n",
    "\n#if ",
    "\n#ifdef A\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#line 3 \"f%+9\"\n",
    "\n#pragma ",
    "\n#",
    "\n",
    "\n",
    "\\\n",
    "\r",
    "??/",
    "??=",
    " A ",
    " F(",
    " G(",
    " x ",
    "(",
    ")",
    ")",
    ",",
    "#",
    "##",
    "__VA_ARGS__",
    "__VA_OPT__(",
    "__LINE__",
    "_Pragma(",
    "defined ",
    "__has_builtin(",
    "\"s\"",
    "\"",
    "'",
    "\\",
    "/*",
    "*/",
    "//",
    "1",
    "e+",
    ".",
    "-",
    "<<",
    "é",
    "\u{a0}",
    "\0",
];
const TOKENS: &[&str] = &["a", "é9", "1.5e-3f", "\"/* \\\"\"", "'\\''", "<<=", "(", ")", "+", "."];
const GAPS: &[&str] =
    &[" ", "\t", "\n", "\r\n", " \\\n", "/* \n é */", " // x\n", "\n#if 0\nb\n#endif\n"];

/// An expression with its value, which stays small.
fn expression() -> impl Strategy<Value = (String, i128)> {
    let leaf = (-9..99_i128).prop_map(|it| (format!(" {it}"), it));
    leaf.prop_recursive(3, 16, 2, |inner| {
        (inner.clone(), 0..9_usize, inner).prop_map(|((left, a), choice, (right, b))| {
            let (operator, value) = [
                ("+", a + b),
                ("-", a - b),
                ("*", a * b),
                ("&", a & b),
                ("^", a ^ b),
                ("<", (a < b).into()),
                ("||", (a != 0 || b != 0).into()),
                ("? 5 :", if a != 0 { 5 } else { b }),
                ("/ 3 -", a / 3 - b),
            ][choice];
            (format!("({left} {operator} {right})"), value)
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_an_error_or_tokens_in_known_files(
        fragments in vec(select(FRAGMENTS), 0..24),
        options in vec(select(FRAGMENTS), 0..3),
    ) {
        let options = format!("-DO{}", options.concat());
        if let Ok(preprocessed) = with_device(&fragments.concat(), &options, &[("x", "2")]).0 {
            for token in preprocessed.tokens {
                prop_assert!((token.origin.file as usize) < preprocessed.files.len());
                prop_assert!(!token.text.is_empty() && !token.text.contains('\n'));
                prop_assert!((1..=token.origin.end_column).contains(&token.origin.column));
            }
        }
    }

    #[test]
    fn a_tokens_place_holds_its_text(
        pairs in vec((select(TOKENS), select(GAPS)), 0..16),
        is_argument: bool,
    ) {
        let pairs = Vec::from_iter(pairs.iter().filter(|it| !is_argument || !"()".contains(it.0)));
        let body = String::from_iter(pairs.iter().flat_map(|it| [it.0, it.1]));
        let text = if is_argument { format!("#define F(x) x\nF(F({body}))") } else { body };
        let preprocessed = with_device(&text, "", &[]).0.unwrap();
        prop_assert_eq!(preprocessed.tokens.len(), pairs.len());
        for (token, (written, _)) in preprocessed.tokens.iter().zip(pairs) {
            let at = token.origin;
            let line = &preprocessed.files[0].lines[at.line as usize - 1];
            let part = &line[at.column as usize - 1..at.end_column as usize - 1];
            prop_assert_eq!((part, &*token.text), (*written, *written));
        }
    }

    #[test]
    fn a_condition_has_its_value((text, value) in expression()) {
        prop_assert_eq!(code(&format!("#if {text} == {value}\nyes\n#endif")), "yes");
    }
}
