//! Capsules as people write them, and as they get damaged.

use ndscope_capsule::{Capsule, Comparer, Error, Source};
use ndscope_model::capsule::{Compared, Tolerance};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

fn manifest() -> Value {
    json!({
        "format": "1.0", "kernel": "k", "program": {"source": "k.cl"},
        "global": [4, 2], "local": [2, 1], "offset": [1, 1],
        "arguments": [
            {"type": "uchar2", "value": [1, 2]},
            {"type": "float*", "memory": "raw", "offset": 4, "bytes": 8},
            {"type": "short3*", "memory": "array"},
            {"type": "image2d_t", "memory": "image"},
        ],
        "memory": {
            "raw": {"bytes": 16, "before": {"raw": {"file": "a.bin"}}, "written": [[0, 8]]},
            "array": {"before": {"npy": "a.npy"}, "after": {"range": {"start": 1, "step": 1}}},
            "image": {
                "image": {"kind": "2d", "size": [2, 2], "order": "CL_R", "channel": "CL_FLOAT"},
                "before": {"random": {"seed": 1, "min": 0, "max": 1}}, "after": {"constant": 1},
            },
        },
    })
}

fn array() -> Vec<u8> {
    let header = "{'descr': '>i4', 'fortran_order': True, 'shape': (2, 3), }\n";
    let data = [1_i32, 4, 2, 5, 3, 6].map(i32::to_be_bytes);
    [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), data.as_flattened()]
        .concat()
}

fn folder(manifest: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    let files = [
        ("capsule.json", manifest.as_ref()),
        ("k.cl", b""),
        ("a.bin", &[0; 16]),
        ("a.npy", &array()),
    ];
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

/// Opens the capsule, and compares each small memory's `before` with its `after`.
fn exercise(path: &Path) -> Result<Vec<Compared>, Error> {
    let capsule = Capsule::open(path)?;
    let (plan, mut compared) = (capsule.plan(None)?, Vec::new());
    for (at, block) in plan.blocks.iter().enumerate().filter(|(_, it)| it.bytes < 1 << 16) {
        let read = |contents: &Option<_>| {
            let mut bytes = vec![0; block.bytes as usize];
            Source::open(&capsule, block, contents.as_ref())?.fill(&mut bytes).map(|()| bytes)
        };
        let mut comparer = Comparer::new(&plan, at, Tolerance::default());
        comparer.feed(0, &read(&block.memory.after)?, &read(&block.memory.before)?);
        compared.extend(comparer.finish());
    }
    Ok(compared)
}

#[track_caller]
fn assert_refused(folder: &TempDir, why: &str) {
    let error = exercise(folder.path()).expect_err(why).to_string();
    assert!(error.contains(why), "no {why:?} in {error:?}");
}

#[test]
fn a_manifest_is_read_as_any_editor_saves_it() {
    let text = format!("\u{feff}{:#}", manifest()).replace('\n', "\r\n");
    let wide = |unit: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(unit));
    for bytes in [text.clone().into(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
        let compared = exercise(folder(bytes).path()).unwrap();
        let array = compared.iter().find(|it| it.name == "array").unwrap();
        assert_eq!((array.values, array.unequal), (6, 0));
    }
}

#[test]
fn each_inconsistency_names_its_key() {
    let cases = [
        ("/format", json!("2.0"), "use a newer ndscope"),
        ("/format", json!(1.0), "`format` must be a version in quotes"),
        ("/global", json!([u64::MAX, 2]), "`global`: the number of work-items overflows"),
        ("/local", json!([2]), "`local`: it has 1 dimension"),
        ("/offset/0", json!(u64::MAX), "`offset`: with the global size"),
        ("/program", json!({}), "`program`: it needs exactly one"),
        ("/program/source", json!("../k.cl"), "`program.source`: the path `../k.cl` leads outside"),
        ("/arguments/0/value/1", json!(256), "`arguments[0].value`: 256 is outside uchar's range"),
        ("/arguments/0/value", json!([1, 2, 3]), "uchar2 takes 2 numbers, not 3"),
        ("/arguments/1/offset", json!(u64::MAX), "`arguments[1]`: `offset` and `bytes` must lie"),
        ("/arguments/1/memory", json!("rwa"), "no memory is named `rwa`"),
        ("/arguments/1/memory", json!("image"), "float* needs a buffer"),
        ("/memory/raw/bytes", json!(32), "`memory.raw.before`: a.bin is cut short"),
        ("/memory/raw/bytes", json!(1_u64 << 50), "1.00 TiB at most"),
        ("/memory/raw/before/raw/file", json!("gone.bin"), "gone.bin: No such file"),
        ("/memory/raw/before/raw", json!({"file": "a.bin", "xxh64": "0"}), "a.bin is damaged"),
        ("/memory/raw/written/0/1", json!(17), "`memory.raw.written`"),
        ("/memory/array/before/npy", json!("a.bin"), "a.bin: it is not a .npy file"),
        ("/memory/array/after/range/step", json!(10_000), "at its end, 50001 is outside"),
        ("/memory/image/image/size", json!([u64::MAX, 2]), "`memory.image.image`: a memory may"),
        ("/memory/image/image/order", json!("RGBA"), "`memory.image.image.order`"),
        ("/memory/image/before/random/min", json!(2), "more than `max`"),
    ];
    for (place, value, why) in cases {
        let mut manifest = manifest();
        *manifest.pointer_mut(place).unwrap() = value;
        assert_refused(&folder(manifest.to_string()), why);
    }
}

#[test]
fn json_that_is_not_a_manifest_is_placed() {
    let unknown =
        |format| folder(format!("{{\"format\": \"{format}\",\n \"program\": {{\"sauce\": 1}}}}"));
    assert_refused(&unknown("1.0"), "capsule.json:2:20: `program.sauce`: unknown key");
    assert_refused(&unknown("1.7"), "has format 1.7, and this ndscope knows 1.0");
    let (open, close) = ("{\"link\": [".repeat(50_000), "]}".repeat(50_000));
    let deep = format!("{{\"format\": \"1.0\", \"program\": {open}{close}}}");
    assert_refused(&folder(deep), "nested too deeply");
}

#[test]
fn only_plain_files_inside_the_capsule_are_opened() {
    let outside = folder(manifest().to_string());
    for name in ["capsule.json", "k.cl", "a.bin", "a.npy"] {
        let folder = folder(manifest().to_string());
        let path = folder.path().join(name);
        fs::remove_file(&path).unwrap();
        std::os::unix::fs::symlink(outside.path().join(name), &path).unwrap();
        assert_refused(&folder, "leads outside the capsule");
        fs::remove_file(&path).unwrap();
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        assert_refused(&folder, "not a plain file");
    }
}

#[test]
fn floats_are_compared_by_value_and_tolerances_by_kind() {
    let folder = folder(manifest().to_string());
    let plan = Capsule::open(folder.path()).unwrap().plan(None).unwrap();
    let differs = |expected: f32, actual: f32, (relative, absolute, ulps)| {
        let mut comparer = Comparer::new(&plan, 2, Tolerance { relative, absolute, ulps });
        comparer.feed(8, &expected.to_le_bytes(), &actual.to_le_bytes());
        comparer.finish().any(|it| it.differing != 0)
    };
    let (exact, any, tiny) = ((0.0, 0.0, 0), (1e30, 1e300, u64::MAX), f32::from_bits(1));
    assert!(!differs(f32::NAN, -f32::NAN, exact) && !differs(0.0, -0.0, exact));
    assert!(differs(1.0, f32::NAN, any) && differs(f32::INFINITY, f32::MAX, any));
    assert!(differs(tiny, -tiny, (0.0, 0.0, 1)) && !differs(tiny, -tiny, (0.0, 0.0, 2)));
    assert!(differs(100.0, 102.0, (0.01, 0.5, 0)) && !differs(100.0, 102.0, (0.01, 1.0, 0)));
}

/// JSON pointers to every value.
fn places(value: &Value, at: String) -> Vec<String> {
    let inner: Vec<(String, &Value)> = match value {
        Value::Array(items) => {
            items.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect()
        }
        Value::Object(keys) => keys.iter().map(|(key, it)| (key.clone(), it)).collect(),
        _ => Vec::new(),
    };
    let inner = inner.into_iter().flat_map(|(key, it)| places(it, format!("{at}/{key}")));
    inner.chain([at.clone()]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(11), cases: 1000, ..Default::default() })]

    #[test]
    fn a_wrong_value_anywhere_works_or_names_a_file(
        changes in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..3),
    ) {
        let odd = json!([
            0, 1, 3, 6, -1, 0.5, 1e308, -1e308, u64::MAX, i64::MIN, null, [], {}, "", "a.npy", "a.bin",
            "double16*", "char*", "Thing*", "raw", "array", "image", "1d-buffer", "CL_RGx",
        ]);
        let mut manifest = manifest();
        for [place, value] in changes {
            let place = place.get(&places(&manifest, String::new())).clone();
            *manifest.pointer_mut(&place).unwrap() = value.get(odd.as_array().unwrap()).clone();
        }
        let folder = folder(manifest.to_string());
        if let Err(error) = exercise(folder.path()) {
            prop_assert!(error.to_string().contains(folder.path().to_str().unwrap()), "{error}");
        }
    }

    #[test]
    fn a_file_that_is_cut_is_refused_and_one_that_is_changed_does_no_harm(
        name in prop::sample::select(vec!["capsule.json", "a.npy"]),
        place: prop::sample::Index,
        byte in prop::option::of(prop_oneof![any::<u8>(), b'0'..=b'9']),
    ) {
        let folder = folder(manifest().to_string());
        let mut bytes = fs::read(folder.path().join(name)).unwrap();
        let place = place.index(bytes.len());
        match byte {
            Some(byte) => bytes[place] = byte,
            None => bytes.truncate(place),
        }
        fs::write(folder.path().join(name), bytes).unwrap();
        let outcome = exercise(folder.path());
        prop_assert!(outcome.is_err() || byte.is_some());
    }
}
