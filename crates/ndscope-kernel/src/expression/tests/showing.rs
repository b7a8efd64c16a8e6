use super::{Format, Scene, source, usual_scene};
use crate::expression::{Parts, Value};

#[test]
fn values_are_shown_by_their_types() {
    usual_scene().expect(
        "yes => true
        colour => BLUE
        (Colour)2 => 2
        h => 0.1
        (float4)(1e9f, 16777216, 1e-5f, -0.0f) => (1e+09, 16777216, 1e-05, -0)
        (double3)(0 / 0.0, -1 / 0.0, 0.0001) => (nan, -inf, 0.0001)
        s => {tag = 65, {f = 1, {lo = 0, hi = 16256}}, at = <not yet assigned>, w = {<not yet assigned>, 2}}
        *list => {key = 1, next = &list[1]}
        image => <image2d_t>",
    );
}

#[test]
fn later_versions_types_are_shown_too() {
    let text = "kernel void k(global atomic_int *count) { event_t event; int i, *p; 4242; }";
    let mut scene = Scene::of(source(text, "-cl-std=CL2.0"));
    scene.give(0, [7, 0, 0, 0]);
    scene.assign("i = 3; p = &i");
    scene.expect("*count => 7\n event => <event_t>\n p => &i\n *p + get_global_linear_id() => 94");
    assert_eq!(scene.value("p").type_name(), "int *");
}

#[test]
fn pointers_are_shown_by_their_objects() {
    usual_scene().expect(
        "a => &a[0]
        a - 2 => &a[-2]
        (global const float4 *)a + 1 => &a[4]
        (global const char *)a + 3 => (char *) a + 3
        &tile => &tile
        tile + 1 => &tile[1]
        tile[1] + 2 => &tile[1][2]
        p => &i
        &s => &s
        &s.hi => &s.hi
        s.w + 1 => &s.w[1]
        (char *)&s + 1 => (char *) &s + 1
        &list[1].next => &list[1].next
        list[1].next => NULL
        (global int *)0x123 => 0x123",
    );
}

#[test]
fn formats_apply_to_each_number() {
    use Format::*;
    let mut scene = usual_scene();
    let cases = [
        ("c", Hexadecimal, "0xfd"),
        ("v.lo", Hexadecimal, "(0x3f800000, 0x40000000)"),
        ("a + 1", Hexadecimal, "0x1600004"),
        ("colour", Binary, "101"),
        ("(int2)(8, 0)", Octal, "(010, 0)"),
        ("b", Signed, "-56"),
        ("x", Signed, "1"),
        ("c", Unsigned, "253"),
        ("(char3)('A', '\\n', -1)", Character, r"(65 'A', 10 '\n', -1 '\377')"),
    ];
    for (text, format, expected) in cases {
        assert_eq!(scene.shown(text, format), expected, "{text}");
    }
}

#[test]
fn long_arrays_are_cut_and_only_their_start_is_read() {
    let mut scene = Scene::new("kernel void k(global uchar *runs, global uchar *count) { 4242; }");
    scene.give(0, [[1; 9], [2; 9], [2; 9]].concat());
    scene.give(1, (0..1 << 20).map(|it| it as u8));
    scene.expect("runs@27 => {1, 1, 1, 1, 1, 1, 1, 1, 1, 2 <repeats 18 times>}");
    let numbers = Vec::from_iter((0..200).map(|it| it.to_string())).join(", ");
    assert_eq!(scene.shown("count@1 << 20", Format::Natural), format!("{{{numbers}…}}"));
    assert!(scene.memory.bytes_read < 1 << 19);
    let rows = scene.shown("*(global uchar (*)[150])count@3", Format::Natural);
    assert!(rows.ends_with("198, 199…}…}"), "{rows}");
}

#[test]
fn types_are_named_as_in_the_source() {
    let mut scene = usual_scene();
    let cases = [
        ("a", "const global real *"),
        ("tile", "local int[3][4]"),
        ("s", "Thing"),
        ("s.w", "real[2]"),
        ("p", "int *"),
        ("v.xy", "float2"),
        ("wide.lo", "uchar8"),
        ("v > 0", "int4"),
        ("a@4", "const global real[4]"),
        ("list->next", "global struct Link *"),
        ("image", "read_only image2d_t"),
    ];
    assert_eq!(cases.map(|it| scene.value(it.0).type_name()), cases.map(|it| it.1));
}

/// Gives how many values it has compared.
fn compare_parts(scene: &mut Scene, expression: &str, value: &Value, depth: u32) -> usize {
    let shown = value.text(&scene.program, &mut scene.memory, Format::Natural).unwrap();
    assert_eq!(scene.shown(expression, Format::Natural), shown, "{expression}");
    let parts = value.open(&mut scene.memory, 0..u64::MAX).unwrap();
    let (Parts::Named(count) | Parts::Indexed(count)) = value.parts(&mut scene.memory) else {
        assert!(parts.is_empty());
        return 1;
    };
    assert_eq!(parts.len() as u64, count);
    let deeper = parts.iter().filter(|_| depth > 0);
    1 + deeper
        .map(|it| {
            compare_parts(scene, &format!("({expression}){}", it.suffix), &it.value, depth - 1)
        })
        .sum::<usize>()
}

#[test]
fn a_parts_suffix_leads_to_it() {
    let mut scene = usual_scene();
    for (whole, count) in [
        ("s", 12),
        ("wide", 17),
        ("v.zy * 2", 3),
        ("a + 13", 4),
        ("list", 8),
        ("tile[1]@1", 6),
        ("a@2", 3),
    ] {
        let value = scene.value(whole);
        assert_eq!(compare_parts(&mut scene, whole, &value, 3), count, "{whole}");
    }
}

#[test]
fn a_fetched_value_keeps_what_it_held() {
    let mut scene = usual_scene();
    let lane = scene.value("v.y");
    let old = lane.fetched(&mut scene.memory).unwrap();
    assert_eq!(old.place().map(|it| (it.0.offset, it.1)), Some((4, 4)));
    assert_eq!(old, lane.fetched(&mut scene.memory).unwrap());
    scene.assign("v.y = 0");
    assert_ne!(old, lane.fetched(&mut scene.memory).unwrap());
    assert!(old.is_true(&mut scene.memory).unwrap() && !lane.is_true(&mut scene.memory).unwrap());
    assert!(scene.value("v == 3").is_true(&mut scene.memory).unwrap());
    assert!(!scene.value("v == 9").is_true(&mut scene.memory).unwrap());
    assert_eq!(scene.value("v.y + 1").place(), None);
}
