use super::{code, error, spelt, with_device};

#[test]
fn conditions_compute_as_clang_does() {
    for condition in [
        "1 + 2 * 3 == 7 && (1 + 2) * 3 == 9 && 7 - 2 - 1 == 4",
        "-7 / 2 == -3 && -7 % 2 == -1 && -8 >> 1 == -4",
        "-1 < 0 && !(-1 < 0u) && (1 ? -1 : 0u) > 0",
        "1 << 40 == 0x10000000000L && 010 == 8 && 0b11 == 3ULL",
        "0xffffffffffffffff + 1 > 0",
        r"'a' == 97 && '\n' == 10 && '\xff' < 0 && 'ab' == 0x6162",
        "true && !false && !unknown",
        "1 || 1 / 0",
        "0 ? 1 % 0 : 0 ? 0 : 1",
        "(0, 1) && (6 & 3 | 8 ^ 1) == 11 && ~0 == -1",
        "defined __LINE__ && !defined(a) && __LINE__ == 1",
    ] {
        assert_eq!(code(&format!("#if {condition}\nyes\n#endif")), "yes", "{condition}");
    }
}

#[test]
fn only_the_first_true_branch_is_read() {
    let text = "\
#define HAS defined(HAS)
#if 0
  don't /*
# if 1 / 0
#  frob
# else
   a
# endif
  b /*
#else
  */ \"/*\"
#elif HAS
  c
#elif 1 / 0
#else
  d
#endif
#ifndef HAS
#elifdef HAS
  e
#endif";
    assert_eq!(code(text), "c e");
}

#[test]
fn one_round_asks_for_all_that_any_condition_may_need() {
    let text = "\
#define MINE 1
#ifdef cl_khr_fp64
# define NEW(v) (__OPENCL_VERSION__ >= v)
#else
# if defined(IN_DEAD_BRANCH) && __has_builtin( __builtin_trap ) && MINE && GIVEN
# endif
#endif
#ifndef __ndscope_read_0
#if NEW(CL_VERSION_1_2) && __has_extension(e) && defined __has_feature && INT_MIN < 0
FLT_MAX INT_MIN
#endif
#endif";
    let device = [
        ("cl_khr_fp64", "1"),
        ("__OPENCL_VERSION__", "300"),
        ("CL_VERSION_1_2", "120"),
        ("__has_extension(e)", "1"),
        ("INT_MIN", "(-2147483647 - 1)"),
    ];
    let (outcome, rounds) = with_device(text, "-D GIVEN=BY_OPTION", &device);
    assert_eq!(spelt(&outcome.unwrap()), "FLT_MAX INT_MIN");
    let asked = "BY_OPTION CL_VERSION_1_2 INT_MIN IN_DEAD_BRANCH NEW __OPENCL_VERSION__ \
                 __has_builtin(__builtin_trap) __has_extension(e) cl_khr_fp64";
    assert_eq!(Vec::from_iter(rounds.iter().map(|it| it.join(" "))), [asked]);
}

#[test]
fn a_pasted_name_is_asked_when_it_is_met() {
    let text = "#define HAS(x) cl_ ## x\n#if A\n#elif HAS(b)\nyes\n#endif";
    let (outcome, rounds) = with_device(text, "", &[("cl_b", "1")]);
    assert_eq!((spelt(&outcome.unwrap()), &rounds[1][..]), ("yes".into(), &["cl_b".into()][..]));
}

#[test]
fn nothing_is_asked_that_the_user_has_settled() {
    let text = "#undef A\n#if defined A || A || B\n#elif 0\n#if C\n#endif\n#endif\nFLT_MAX";
    assert!(with_device(text, "-DB=0", &[]).1.is_empty());
}

#[test]
fn a_bad_condition_is_refused_with_its_line() {
    for (text, wanted) in [
        ("\n#if 1\n", "2: this condition has no #endif"),
        ("#endif", "1: #endif has no #if"),
        ("#if 1\n#else\n#elif 1\n#endif", "3: #elif follows #else"),
        ("#ifdef", "1: #ifdef needs the name of a macro"),
        ("#if", "1: the condition ends where it needs a value"),
        ("#if (1 2", "1: the condition has `2` where it needs `)`"),
        ("#if 1.0", "1: `1.0` is not an integer that a condition can use"),
        ("#if 1 / 0", "1: the condition divides by zero"),
        ("#if defined(a", "1: `defined(` has no `)` after its name"),
        ("#if f(1)", "1: the condition calls f, which is not one of the source's macros"),
        (&format!("#if {}", "(-".repeat(999)), "1: the condition is nested over 256 deep"),
    ] {
        assert_eq!(error(text), wanted);
    }
}
