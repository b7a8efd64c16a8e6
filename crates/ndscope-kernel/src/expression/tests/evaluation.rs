use super::{Format, usual_scene};
use crate::expression::{Refusal, printed};

#[test]
fn scalars_follow_the_usual_conversions() {
    usual_scene().expect(
        r#"i / 2 => -3
        i % 4 => -3
        i < u => 0
        i < l => 1
        u + u => 3705032704
        b + b => 400
        (uchar)(b + b) => 144
        ~b => -201
        -c => 3
        INT_MAX + 1 => -2147483648
        1 << 33 => 2
        i >> 1 => -4
        b << 30L => 0
        ULONG_MAX * ULONG_MAX => 1
        yes + yes => 2
        (bool)0.25f => true
        colour - 6 => 4294967295
        colour > -1 => 0
        x * i => -10.5
        0.1f + 0.2f => 0.3
        d + 0.2 => 0.30000000000000004
        h * h => 0.009995
        (int)-x => -1
        x / zero => inf
        0x1.8p1f + 010 + 'a' => 108
        zero ?: i => -7
        i ? 1 : 2.5 => 1
        sizeof(Thing) + sizeof tile => 96
        SEVEN * 2 => 14
        "abc"[1] => 98
        (i, x) => 1.5
        i / zero => Undefined("it divides by zero")
        INT_MIN % -1 => Undefined("it divides the lowest `int` by -1")
        zero && i / zero => 0
        i || unset => 1
        zero ? unset : 3 => 3"#,
    );
}

#[test]
fn vectors_work_lane_by_lane() {
    usual_scene().expect(
        r#"v.wzyx * 2 + 1 => (9, 7, 5, 3)
        v.hi - v.even => (2, 1)
        v.odd.s1 => 4
        v[i + 9] => 3
        v[4 + zero] => Undefined("the index is 4, of 4 lanes")
        v > 2 => (0, 0, -1, -1)
        !(v - 1) => (-1, 0, 0, 0)
        v > 1 && v < 4 => (0, -1, -1, 0)
        (int4)(1, -1, 0, INT_MIN) ? v : 0 => (0, 2, 0, 4)
        (float4)(v.zy, i, 0.5) => (3, 2, -7, 0.5)
        (int4)((int2)yes, (int2)(yes)) => (-1, -1, 1, 1)
        (char2)(1, -128) << (char2)(9, 1) => (2, 0)
        (uchar2)(200) + (uchar2)(b) => (144, 144)
        (int3){1, 2, x} => (1, 2, 1)
        as_uint(x) => 1069547520
        as_uchar4(i).hi => (255, 255)
        as_int2(v.lo).y + 1 => 1073741825"#,
    );
}

#[test]
fn what_is_not_assigned_stays_so() {
    usual_scene().expect(
        r#"unset => <not yet assigned>
        t => (10, <not yet assigned>, 30)
        t.zx + 1 => (31, 11)
        t.hi => (30, <not yet assigned>)
        (int2)(unset, 1) => (<not yet assigned>, 1)
        (yes ? s : s).w => {<not yet assigned>, 2}
        t + 1 => Unassigned("t")
        1 + (tile[i + 7][0]) => Unassigned("tile[i+7][0]")
        a[unset] => Unassigned("unset")"#,
    );
}

#[test]
fn pointers_stay_with_their_objects() {
    usual_scene().expect(
        r#"a[3] + 4[a] + *(a + 5) => 12
        &a[9] - (a + 2) => 7
        a + 1 > a => 1
        p == &i && p != &zero && a != NULL && !list[1].next => 1
        *p => -7
        list->next->key => 2
        list->next->next->key => Undefined("it reads through a null pointer")
        a[16] => Undefined("outside")
        a[1 << 18] => Undefined("outside")
        ((global const float4 *)a)[1].y => 5
        (&v)->wx => (4, 1)
        (**tile, tile[0][6]) => 12
        s.hi => 16256
        (size_t)&((Thing *)0)->at => 16
        *(global const real *)((size_t)a + 8) => 2
        *(global int *)1 => Undefined("it reads at 0x1, which is in no object")
        vload3(4, a) => (12, 13, 14)
        vload_half2(1, (global const half *)a) => (0, 1.875)
        a[2]@3 => {2, 3, 4}
        a + 14@i + 9 => {14, 15}
        tile[1]@1 => {{<not yet assigned>, <not yet assigned>, 12, <not yet assigned>}}
        ((a + 1@4)[2]) + 1 => 4
        a@17 => Undefined("the slice reaches outside its object, which has 16 elements from there on")
        a@i => Undefined("the count after `@` is -7")"#,
    );
}

#[test]
fn exact_functions_need_no_device() {
    let mut scene = usual_scene();
    scene.expect(
        "get_global_id(0) * 100 + get_local_id(1) => 1301
        (ulong4)(get_num_groups(1), get_local_size(2), get_group_id(7), get_work_dim()) => (3, 1, 0, 2)
        isnan(v / (v - 2) * 0) => (0, -1, 0, 0)
        isinf(x / 0) + isfinite(d) + signbit(-h) => 3
        fabs(-v.lo) => (1, 2)
        abs(INT_MIN) => 2147483648
        min(v, 2.5f) + max(i, 1) => (2, 3, 3.5, 3.5)
        any(v > 3) * 10 + all(v > 3) => 10
        (float4)(floor(-x), round(2.5f), rint(2.5f), trunc(-x)) => (-2, 3, 2, -1)
        clz(b) + clz(1) + popcount(i) => 61",
    );
    assert_eq!(scene.memory.calculated, [""; 0]);
}

#[test]
fn the_device_works_out_the_rest() {
    let mut scene = usual_scene();
    for text in [
        "(int)(M_PI_F * 2)",
        "dot(v.xyz, v.yzw)",
        "convert_int(yes)",
        "(uchar)-x",
        "fmin(x, 0 / 0.f)",
    ] {
        assert_eq!(scene.shown(text, Format::Natural), "0");
    }
    let expected = [
        "M_PI_F of [] is float",
        "dot(a0, a1) of [float3, float3] is float",
        "convert_int(a0) of [int] is int",
        "(uchar)(a0) of [float] is uchar",
        "fmin(a0, a1) of [float, float] is float",
    ];
    assert_eq!(scene.memory.calculated, expected);
    scene.expect(
        "TABLE[1] => NeedsLaunch
        read_imagef(image, (int2)(0)).x => NeedsLaunch
        get_image_width(image) => NeedsLaunch
        (int[]){1, 2}[zero] => NeedsLaunch",
    );
}

#[test]
fn printing_takes_printfs_formats_and_any_number() {
    let mut scene = usual_scene();
    let mut print = |arguments| match scene.asker().ask_to_print(arguments) {
        Ok(question) => {
            printed(&question, &mut scene.memory).unwrap_or_else(|it| format!("{it:?}"))
        }
        Err(Refusal::Wrong(message)) => message,
        Err(other) => panic!("{other:?}"),
    };
    assert_eq!(
        print(r#""%d %.2f " "%v2hlf %s\n", c, x, v.hi, zero ? "a" : "b""#),
        "-3 1.50 3.000000,4.000000 b\n"
    );
    assert_eq!(
        print(r#""%%? %*d %? %5?|%? %?", 3, b, v, colour, "a", unset"#),
        "%? 200 (1, 2, 3, 4)  BLUE|a <not yet assigned>"
    );
    assert_eq!(print(r#""%d", unset"#), r#"Unassigned("unset")"#);
    assert_eq!(print(r#""%d", x"#), "`%d` takes `int`, but is given `float`; use `%f`");
    assert_eq!(print(r#""%?""#), "`%?` has no argument: the format is followed by 0 arguments");
    assert_eq!(print(r#""%?", s"#), "`%?` takes a number or a vector, but is given `Thing`");
    assert!(print("i").starts_with("the first argument must be a format"));
    assert!(print(r#""%d" + 1, i"#).starts_with("the first argument must be a format"));
    assert!(print(r#""%d", i++"#).contains("side effects"));
    assert_eq!(print(r#""a"), printf("b""#), "`)` closes nothing");
}
