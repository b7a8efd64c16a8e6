//! `print`, against what the kernel itself makes of the same expressions.

use crate::support::Sandbox;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::json;
use std::fmt::Write;

const INTEGERS: [&str; 8] = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
const FLOATS: [&str; 2] = ["float", "double"];
const TESTS: [&str; 8] = ["==", "!=", "<", "<=", ">", ">=", "&&", "||"];

/// Makes expressions whose results are the same on every device.
struct Generator(TestRng);

impl Generator {
    fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn any(&mut self) -> String {
        let lane = self.pick(&[&INTEGERS[..], &FLOATS].concat());
        match self.pick(&[0, 0, 1, 2, 3, 4, 8]) {
            0 => self.integer(3),
            1 => self.float(3),
            lanes => self.vector(lane, lanes, 3),
        }
    }

    fn lanes(&mut self, lane: &str, lanes: usize) -> String {
        let chosen = String::from_iter((0..lanes).map(|_| self.below(8).to_string()));
        format!("v_{lane}.s{chosen}")
    }

    fn integer(&mut self, depth: u32) -> String {
        let ty = self.pick(&INTEGERS);
        let Some(depth) = depth.checked_sub(1) else {
            let others =
                ["7", "3u", "-9L", "'a'", "odd", "side", "s.tag", "s.low", "p->pair[1]", "id"];
            return if self.below(3) == 0 { self.pick(&others).into() } else { self.lanes(ty, 1) };
        };
        let (a, b) = (self.integer(depth), self.integer(depth));
        match self.below(12) {
            0..4 => format!("({a} {} {b})", self.pick(&["+", "-", "*", "&", "|", "^", "<<", ">>"])),
            4 => format!("({a} {} ({b} & 62 | 1))", self.pick(&["/", "%"])),
            5 => format!("({a} {} {b})", self.pick(&TESTS)),
            6 => format!("({} {} {b})", self.float(depth), self.pick(&TESTS)),
            7 => format!("({}({ty})({a}))", self.pick(&["", "- ", "~", "!"])),
            8 => format!("({} ? {a} : {b})", self.integer(depth)),
            9 => format!("((global const {ty} *)(words + 2))[{a} & 7]"),
            10 => format!("{}(({ty})({a}))", self.pick(&["abs", "clz", "popcount"])),
            _ => format!("(int)({} * 0.125f)", self.float(0)),
        }
    }

    fn float(&mut self, depth: u32) -> String {
        let ty = self.pick(&FLOATS);
        let Some(depth) = depth.checked_sub(1) else {
            let others = ["0.1f", "2.5e3", "0x1.3p-2f", "reals[id]"];
            return if self.below(3) == 0 { self.pick(&others).into() } else { self.lanes(ty, 1) };
        };
        let (a, b) = (self.float(depth), self.float(depth));
        match self.below(6) {
            0 | 1 => format!("({a} {} {b})", self.pick(&["+", "-", "*"])),
            2 => format!("({a} / (fabs({b}) + 1))"),
            3 => format!("({a} + {})", self.integer(depth)),
            4 => format!("({ty})({})", self.integer(depth)),
            _ => format!("{}(-({ty}){a})", self.pick(&["floor", "ceil", "round", "rint", "trunc"])),
        }
    }

    fn vector(&mut self, lane: &str, lanes: usize, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else { return self.lanes(lane, lanes) };
        let (a, b) = (self.vector(lane, lanes, depth), self.vector(lane, lanes, depth));
        let (ty, is_float) = (format!("{lane}{lanes}"), FLOATS.contains(&lane));
        match self.below(9) {
            0 => format!("({a} {} {b})", self.pick(&["+", "-", "*"])),
            1 => format!("(({lane})({}) * {a})", self.integer(depth)),
            2 => format!("({a} {} {b} ? {a} : {b})", self.pick(&TESTS)),
            3 => format!("{}({a}, {b})", self.pick(&["min", "max"])),
            4 if lanes < 8 => {
                format!("(({ty})({}, {}))", self.integer(depth), self.lanes(lane, lanes - 1))
            }
            5 if lanes < 8 && lanes != 3 => {
                let half = self.pick(&["lo", "hi", "even", "odd"]);
                format!("{}.{half}", self.vector(lane, lanes * 2, depth))
            }
            _ if is_float => format!("(-{a} / (fabs({b}) + 1))"),
            6 => format!("({a} {} ({b} & ({lane})62 | ({lane})1))", self.pick(&["/", "%"])),
            7 => format!("as_{ty}({a} {} {b})", self.pick(&TESTS)),
            _ => format!("(~{a} {} {b})", self.pick(&["&", "|", "^", "<<", ">>"])),
        }
    }
}

/// Those that the generator does not make. Some need the device, and some a launch.
const OTHERS: [&str; 12] = [
    "vload3(1, reals)",
    "vload_half4(2, (global const half *)words)",
    "(global const char *)&reals[id] - (global const char *)reals",
    "(int4)((int2)odd, (int2)(odd))",
    "s",
    "p->pair + 1",
    "get_global_id(0) * get_num_groups(0) + get_local_size(1)",
    "sqrt(fabs(v_float.s012))",
    "(int)(M_PI_F * 1000) + __OPENCL_C_VERSION__",
    "convert_uchar4_sat(v_short.lo)",
    "cube(id) + SQUARES[id]",
    "((int[]){4, 5, 6})[id % 3]",
];

/// Each expression's value is in the variable `r0`, `r1` and so on, on the line that it gives.
fn write_kernel(sandbox: &Sandbox, expressions: &[String]) -> usize {
    let mut source = String::from(
        "#pragma OPENCL FP_CONTRACT OFF
        typedef enum { LEFT, RIGHT } Side;
        typedef struct { char tag; union { uint whole; struct { short low, high; }; }; long pair[2]; } Record;
        constant int SQUARES[8] = {0, 1, 4, 9, 16, 25, 36, 49};
        int unreached(int a) { int sum = 0; while (a) sum += a--; return sum; }
        int cube(int a) { return a * a * a; }
        kernel void k(global const ulong *words, global const float *reals) {
            int id = get_global_id(0);
            bool odd = id & 1;
            Side side = odd ? RIGHT : LEFT;
            Record s = {words[0], {words[1]}, {words[2], words[3]}}, *p = &s;
            float8 v_float = vload8(1, reals);
            double8 v_double = convert_double8(vload8(2, reals)) / 3;\n",
    );
    for (at, ty) in INTEGERS.iter().enumerate() {
        _ = writeln!(source, "{ty}8 v_{ty} = vload8(0, (global const {ty} *)(words + 8 * {at}));");
    }
    for (at, text) in expressions.iter().enumerate() {
        _ = writeln!(source, "__typeof__(((void)0, {text})) r{at} = {text};");
    }
    source += "return; }";
    let random = |least: f64, most: f64| json!({"random": {"seed": 1, "min": least, "max": most}});
    let launch = json!({
        // Signed overflow is to wrap.
        "program": {"options": "-cl-opt-disable"},
        "global": [8],
        "local": [4],
        "arguments": [{"memory": "words"}, {"memory": "reals"}],
        "memory": {
            "words": {"type": "uchar", "count": 512, "before": random(0.0, 255.0)},
            "reals": {"count": 24, "before": random(-100.0, 100.0)},
        },
    });
    sandbox.write_kernel(&source, launch);
    source.lines().count()
}

#[test]
fn expressions_have_the_values_that_the_kernel_gives_them() {
    let mut generator = Generator(TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]));
    let expressions =
        Vec::from_iter((0..150).map(|_| generator.any()).chain(OTHERS.map(String::from)));
    let sandbox = Sandbox::new();
    let mut script =
        format!("work-item 5 0 0\nbreak {}\nrun\n", write_kernel(&sandbox, &expressions));
    for (at, text) in expressions.iter().enumerate() {
        _ = writeln!(script, "print r{at}\nprint {text}");
    }
    let outcome = sandbox.debug(&["k.json"], &script).expect_success();
    let value = |text: &str| {
        let found =
            outcome.stdout.lines().find_map(|it| it.strip_prefix(text)?.strip_prefix(" = "));
        found.filter(|it| !it.contains('<')).unwrap_or_else(|| panic!("no {text} in\n{outcome}"))
    };
    for (at, text) in expressions.iter().enumerate() {
        assert_eq!(value(text), value(&format!("r{at}")), "{text}");
    }
}

#[test]
fn any_function_can_be_called_even_from_within_itself() {
    let sandbox = Sandbox::new();
    write_kernel(&sandbox, &["cube(id)".into()]);
    let script = "work-item 3 0 0\nbreak cube\nrun\nprint cube(a + 1) + unreached(a)\n";
    sandbox.debug(&["k.json"], script).expect_success().expect_stdout(&["unreached(a) = 70\n"]);
}

#[test]
fn a_bad_expression_gets_an_error_and_the_debugger_carries_on() {
    let cases = [
        ("id +", "expected expression"),
        ("id) + (id", "`)` closes nothing"),
        ("id; id", "cannot hold `;`"),
        ("nowhere + 1", "`nowhere`"),
        ("s.nothing", "no member named 'nothing' in 'Record'"),
        ("id++", "no side effects"),
        ("id / (id - 5)", "divides by zero"),
        ("reals[24]", "outside"),
        ("reals@25", "has 24 elements"),
        ("*(global int *)0", "null pointer"),
    ];
    let sandbox = Sandbox::new();
    let line = write_kernel(&sandbox, &[]);
    let mut session = sandbox.start_debugging(&["k.json"]);
    session.send(&format!("work-item 5 0 0\nbreak {line}\nrun\n"));
    cases.iter().for_each(|it| session.send(&format!("print {}\n", it.0)));
    session.send("print id\n");
    let outcome = session.finish().expect_in_order(&["id = 5\n"]);
    for (text, reason) in cases {
        assert!(
            [&outcome.stdout, &outcome.stderr].iter().any(|it| it.contains(reason)),
            "{text}: {outcome}"
        );
    }
}
