//! The bridge's rewriting, on the PTX that NVIDIA's driver 580 made of gpu/workloads/bridged.cl.
//! Where `scripts/cuda-headers` has installed NVIDIA's assembler, that judges the result.

use ndscope_device::nvidia::bridge::{Environment, Kernel, assembler_options};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::io::Write;
use std::path::Path;
use std::process::Command;

const PROGRAM: &str = include_str!("recorded/bridged.ptx");
const ASSEMBLER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/cuda/ptxas/bin/ptxas");
const ENVIRONMENT: Environment =
    Environment { offset: [0, 0, 1 << 32 | 77], dimensions: 3, has_zeros: true };

fn kernel(name: &str) -> Kernel {
    Kernel::find(PROGRAM.as_bytes(), name).unwrap()
}

fn for_cuda(name: &str, reserves_null: bool) -> String {
    kernel(name).for_cuda(&ENVIRONMENT, reserves_null).into_string().unwrap()
}

#[test]
fn registers_are_read_only_where_cuda_has_0_in_them() {
    let ptx = for_cuda("ids", true);
    let stays = |number: &u32| ptx.contains(&format!("%envreg{number};"));
    assert_eq!(Vec::from_iter((0..32).filter(stays)), [3, 4, 16, 17, 18]);
    let elsewhere = kernel("ids").for_cuda(&Environment { has_zeros: false, ..ENVIRONMENT }, true);
    assert!(!elsewhere.to_string_lossy().contains("%envreg"));
    assert!(["%nctaid.x;", "%nctaid.y;", "%nctaid.z;", ", 77;"].iter().all(|it| ptx.contains(it)));
}

#[test]
fn local_arguments_become_numbers_and_keep_their_alignments() {
    assert_eq!(
        kernel("arguments").local_alignments(),
        [None, None, Some(1), Some(32), None, None, None]
    );
    assert!(!for_cuda("arguments", true).contains(".ptr .shared"));
}

#[test]
fn nothing_is_left_that_cuda_cannot_resolve() {
    let ptx = for_cuda("ticketing", true);
    assert!(!ptx.contains(".samplerref") && !ptx.contains(" both("));
    assert!(ptx.contains(".extern .func  (.param .b32 func_retval0) vprintf"));
    assert!(ptx.contains(".ptr .const"), "its constants would be in another kind of memory");
}

#[test]
fn what_cannot_cross_is_named() {
    let why = |program: &str, name| Kernel::find(program.as_bytes(), name).unwrap_err();
    assert!(why(PROGRAM, "pictured").contains("takes an image"));
    assert!(why(PROGRAM, "tile").contains("not PTX with a kernel tile"));
    assert!(why("\x7fELF\0.entry ids() {\n}", "ids").contains("not PTX"));
}

#[test]
fn the_assemblers_options_are_passed_on() {
    assert_eq!(
        assembler_options("-DA=1 -cl-nv-maxrregcount=64 -cl-nv-maxrregcount 40 -cl-nv-opt-level=2"),
        [(0, 40), (7, 2)]
    );
    assert_eq!(assembler_options("-cl-mad-enable -cl-nv-maxrregcount"), []);
}

/// The assembler's line on the kernel's registers and shared memory, and the size of its code.
fn assembled(ptx: &str, name: &str, options: &[&str]) -> (String, u64) {
    use object::{Object, ObjectSection};
    let folder = tempfile::tempdir().unwrap();
    let (source, cubin) = (folder.path().join("in.ptx"), folder.path().join("out.cubin"));
    std::fs::write(&source, ptx).unwrap();
    let mut command = Command::new(ASSEMBLER);
    let output = command
        .args(["-arch=sm_90a", "-v", "-o"])
        .args([&cubin, &source])
        .args(options)
        .output()
        .unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{log}");
    let usage =
        log.split_once(&format!("'{name}'")).unwrap().1.lines().find(|it| it.contains("Used "));
    let bytes = std::fs::read(cubin).unwrap();
    let code = object::File::parse(&*bytes)
        .unwrap()
        .section_by_name(&format!(".text.{name}"))
        .unwrap()
        .size();
    (usage.unwrap().to_owned(), code)
}

#[test]
fn cuda_assembles_the_code_that_opencl_does() {
    if !Path::new(ASSEMBLER).exists() {
        return std::io::stderr().write_all(b"SKIPPED ptxas: run scripts/cuda-headers\n").unwrap();
    }
    let opencls = |name| assembled(PROGRAM, name, &["--reserve-null-pointer"]);
    for name in ["crowded", "arguments", "ticketing"] {
        assert_eq!(assembled(&for_cuda(name, true), name, &[]).1, opencls(name).1, "{name}");
    }
    assembled(&for_cuda("ids", true), "ids", &[]);
    let opencls = opencls("tiled");
    assert_eq!(assembled(&for_cuda("tiled", true), "tiled", &[]), opencls);
    // Without that byte, the arrays are aligned and their loads are merged.
    assert!(assembled(&for_cuda("tiled", false), "tiled", &[]).1 < opencls.1);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), cases: 64, ..Default::default() })]

    #[test]
    fn damaged_ptx_is_rewritten_or_refused(at in 0..PROGRAM.len(), cut in 0..200_usize, text in r"(%envreg|mov\.|\.func|\.entry |[(){};,é9\n]){0,6}") {
        let program = [&PROGRAM[..at], &text, &PROGRAM[(at + cut).min(PROGRAM.len())..]].concat();
        if let Ok(kernel) = Kernel::find(program.as_bytes(), "ids") {
            let ptx = kernel.for_cuda(&ENVIRONMENT, true);
            prop_assert!(ptx.to_string_lossy().contains("mov.u32 %ndscope_null"));
        }
    }
}
