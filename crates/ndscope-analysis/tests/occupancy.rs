//! Occupancy, against a real driver's answers and against NVIDIA's calculator for other GPUs.

use ndscope_analysis::{Needs, occupancy};
use ndscope_model::Multiprocessor;
use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

const HEADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/cuda/13.5/include");

/// The compute capability, and a multiprocessor's threads, blocks and KiB of shared memory.
const DEVICES: [((u32, u32), u32, u32, u32); 11] = [
    ((9, 0), 2048, 32, 228),
    ((5, 0), 2048, 32, 64),
    ((6, 1), 2048, 32, 96),
    ((7, 0), 2048, 32, 96),
    ((7, 5), 1024, 16, 64),
    ((8, 0), 2048, 32, 164),
    ((8, 6), 1536, 16, 100),
    ((8, 7), 1536, 16, 164),
    ((8, 9), 1536, 24, 100),
    ((10, 0), 2048, 32, 228),
    ((12, 0), 1536, 24, 100),
];

fn unit(device: ((u32, u32), u32, u32, u32)) -> Multiprocessor {
    let (compute_capability, max_threads, max_groups, shared_kib) = device;
    Multiprocessor {
        compute_capability,
        warp_size: 32,
        max_threads,
        max_groups,
        registers: 65_536,
        shared_bytes: shared_kib << 10,
        reserved_shared_bytes: if compute_capability.0 >= 8 { 1024 } else { 0 },
    }
}

/// A carveout of -1 is none.
fn blocks(unit: &Multiprocessor, [threads, registers, shared, carveout]: [i64; 4]) -> i64 {
    let needs = Needs {
        threads: threads as u64,
        registers: registers as u32,
        shared_bytes: shared as u64,
        carveout_percent: carveout.try_into().ok(),
    };
    occupancy(unit, needs).unwrap().blocks_per_multiprocessor as i64
}

#[test]
fn it_equals_the_drivers_on_an_h200() {
    let lines: Vec<_> =
        include_str!("h200.txt").lines().filter(|it| !it.starts_with('#')).collect();
    assert!(lines.len() > 400);
    for line in lines {
        let numbers: Vec<i64> = line.split(' ').map(|number| number.parse().unwrap()).collect();
        let [threads, dynamic, registers, fixed, carveout, wanted] = numbers[..] else { panic!() };
        let found = blocks(&unit(DEVICES[0]), [threads, registers, dynamic + fixed, carveout]);
        assert_eq!(found, wanted, "{line}");
    }
}

#[test]
fn it_equals_nvidias_calculator_on_every_generation() {
    if !fs::exists(HEADERS).unwrap() {
        let notice = b"SKIPPED the comparison with cuda_occupancy.h: run scripts/cuda-headers\n";
        return std::io::stderr().write_all(notice).unwrap();
    }
    let [calculator, input] =
        ["calculator", "launches"].map(|name| format!("{}/{name}", env!("CARGO_TARGET_TMPDIR")));
    let compiler = ["tests/calculator.cpp", "-isystem", HEADERS, "-o", &calculator];
    assert!(Command::new("c++").args(compiler).status().unwrap().success());

    let (mut lines, mut ours) = (Vec::new(), Vec::new());
    for unit in DEVICES.map(unit) {
        let Multiprocessor { compute_capability: (major, minor), max_threads, .. } = unit;
        let (all, reserved) = (unit.shared_bytes, unit.reserved_shared_bytes);
        let most = if major < 7 { 48 << 10 } else { i64::from(all - reserved) };
        // Steps that share no factor with the ranges visit them evenly.
        for step in 0..3000 {
            let (threads, registers) = (1 + step * 389 % 1024, 1 + step * 97 % (40 + step % 216));
            let shared = (step * 7919 % (most + 1)) >> (step % 5);
            let carveout = if step % 3 == 0 { step % 101 } else { -1 };
            let launch = format!("{threads} {registers} {shared} {carveout}");
            lines.push(format!("{major} {minor} {max_threads} {all} {reserved} {launch}\n"));
            ours.push(blocks(&unit, [threads, registers, shared, carveout]).to_string());
        }
    }
    fs::write(&input, lines.concat()).unwrap();
    let output = Command::new(calculator).stdin(File::open(input).unwrap()).output().unwrap();
    let theirs = String::from_utf8(output.stdout).unwrap();
    assert_eq!(theirs.lines().count(), ours.len());
    for ((ours, theirs), line) in ours.iter().zip(theirs.lines()).zip(lines) {
        assert_eq!(ours, theirs, "{line}");
    }
}
