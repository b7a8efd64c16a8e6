//! A heat simulation that gives the right answer wastefully. Each `FLAW`, here and in `demo.cl`,
//! is a common mistake that a summary shows.

use std::f32::consts::TAU;
use std::io::Write;

use opencl3::error_codes::CL_INVALID_WORK_GROUP_SIZE;
use opencl3::kernel::Kernel;
use opencl3::memory::Buffer;

use crate::discovery;
use crate::error::{During, Error};
use crate::workbench::Workbench;

const SOURCE: &str = include_str!("demo.cl");
const SIDE: usize = 256;
const CELLS: usize = SIDE * SIDE;
const ROUNDS: i32 = 512;
/// The share of a cell's heat that flows to each neighbour in one pass.
const RATE: f32 = 0.25;

// The plate starts as a wave of hot and cold spots, in degrees around a mean.
const MEAN: f32 = 50.0;
const AMPLITUDE: f32 = 40.0;
const WAVELENGTH_X: usize = 128;
const WAVELENGTH_Y: usize = 256;
const TOLERANCE: f32 = 0.01;

/// Runs the simulation, checks it against the exact solution and prints three lines to `out`.
/// With no index it takes the first GPU, or else the first device.
///
/// It leaks device memory on purpose, so call it in a process that ends soon after.
pub fn demo(device_index: Option<usize>, out: &mut dyn Write) -> Result<(), Error> {
    let device = discovery::select(device_index)?;
    let name = device.name().during("clGetDeviceInfo")?;
    writeln!(out, "spreading heat over a {SIDE} x {SIDE} plate on {}", name.trim().escape_debug())?;

    let mut plate = exact_plate(0);
    let hottest = simulate(&Workbench::open(device)?, &mut plate)?;
    writeln!(
        out,
        "in {ROUNDS} rounds the hottest spot cooled from {:.1} to {hottest:.1} degrees",
        MEAN + AMPLITUDE
    )?;

    check(&plate)?;
    writeln!(out, "every cell agrees with the exact solution")?;
    Ok(())
}

/// Advances `plate` by all rounds and returns the last temperature of its hottest cell.
fn simulate(bench: &Workbench, plate: &mut [f32]) -> Result<f32, Error> {
    // FLAW: the same source is built once for each kernel. One program could give both.
    let rows = bench.build_kernel(SOURCE, "diffuse_rows")?;
    let columns = bench.build_kernel(SOURCE, "diffuse_columns")?;

    let on_device = bench.buffer(CELLS)?;
    let halfway = bench.buffer(CELLS)?;
    bench.write(&on_device, plate)?;

    // FLAW: 24 does not divide the plate's side, so the first launch fails.
    let mut group = Some([24, 1]);
    let mut hottest = plate[0];
    for _ in 0..ROUNDS {
        let rates = bench.buffer(SIDE)?;
        bench.write(&rates, &[RATE; SIDE])?;
        run_pass(bench, &rows, [&rates, &on_device, &halfway], &mut group)?;
        hottest = run_pass(bench, &columns, [&rates, &halfway, &on_device], &mut group)?;
        // FLAW: every round makes a buffer and none releases it.
        std::mem::forget(rates);
    }

    bench.read(&on_device, plate)?;
    Ok(hottest)
}

/// Runs one kernel over the plate and returns the first cell, which is always a hottest one.
/// A `group` size that the driver refuses is dropped for good.
fn run_pass(
    bench: &Workbench,
    kernel: &Kernel,
    [rates, from, to]: [&Buffer<f32>; 3],
    group: &mut Option<[usize; 2]>,
) -> Result<f32, Error> {
    // SAFETY: both kernels take a line of rates and two plates, and wrap every index into them.
    let launch = |group| unsafe { bench.launch(kernel, &[rates, from, to], [SIDE, SIDE], group) };
    match launch(*group) {
        Err(Error::Call { code, .. }) if code == CL_INVALID_WORK_GROUP_SIZE => {
            *group = None;
            launch(None)?;
        }
        other => other?,
    }

    // FLAW: a wait and a four-byte blocking read after every launch leave the device idle each
    // time, and only the last of these values is used.
    bench.finish()?;
    let mut first_cell = [0.0];
    bench.read(to, &mut first_cell)?;
    Ok(first_cell[0])
}

/// A pass keeps a cosine's shape and only scales it, so the answer needs no second simulation.
fn exact_plate(rounds: i32) -> Vec<f32> {
    let wave = |wavelength: usize| -> Vec<f32> {
        let step = TAU / wavelength as f32;
        let damping = (1.0 - 2.0 * RATE * (1.0 - step.cos())).powi(rounds);
        (0..SIDE).map(|cell| damping * (step * (cell % wavelength) as f32).cos()).collect()
    };
    let along_x = wave(WAVELENGTH_X);
    wave(WAVELENGTH_Y)
        .into_iter()
        .flat_map(|y| along_x.iter().map(move |x| MEAN + AMPLITUDE * x * y))
        .collect()
}

fn check(plate: &[f32]) -> Result<(), Error> {
    for (cell, (&actual, expected)) in plate.iter().zip(exact_plate(ROUNDS)).enumerate() {
        if actual.is_nan() || (actual - expected).abs() > TOLERANCE {
            return Err(Error::WrongResult(format!(
                "cell ({}, {}) is at {actual} degrees, not {expected}",
                cell % SIDE,
                cell / SIDE
            )));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::inventory::tests::pocl_device;

    #[test]
    fn pocl_reaches_the_exact_solution() {
        let mut out = Vec::new();
        demo(Some(pocl_device().index), &mut out).unwrap();
        let text = String::from_utf8(out).unwrap();
        assert_eq!(text.lines().count(), 3, "{text}");
        assert!(text.contains("from 90.0 to 77.2 degrees"), "{text}");
    }

    #[test]
    fn the_check_notices_a_missing_round_and_a_nan() {
        assert!(check(&exact_plate(ROUNDS - 1)).is_err());
        let mut plate = exact_plate(ROUNDS);
        check(&plate).unwrap();
        plate[CELLS - 1] = f32::NAN;
        assert!(check(&plate).is_err());
    }
}
