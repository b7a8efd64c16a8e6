//! Probes and peaks, through the library and the binary's own child process.

use super::sandbox;
use crate::support::{NDSCOPE, Sandbox};
use ndscope_capsule::Capsule;
use ndscope_device::replay::{Against, Extra, Failure, ProbeId, Replayer, Stage};
use ndscope_model::capsule::{Code, Parameter, Recipe};
use std::rc::Rc;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(180);
const PROBES: &str = "
    kernel void tell(float a, global const float *x, global float *y, global int *seen,
                     local int *scratch) {
        size_t i = get_global_id(0);
        scratch[get_local_id(0)] = 2 * y[i];
        seen[i] += scratch[get_local_id(0)];
        y[i] += a * x[i];
    }
    kernel void number(global int *out) { out[get_global_id(0)] += get_global_id(0); }
    kernel void spin(volatile global int *flag) { while (*flag == 0) {} }";

fn open(sandbox: &Sandbox, manifest: &str) -> Capsule {
    Capsule::open(sandbox.path(manifest).as_ref()).unwrap()
}

fn start() -> (Rc<Sandbox>, Replayer) {
    let sandbox = Rc::new(sandbox());
    let own = sandbox.clone();
    let worker = move || own.command(&[NDSCOPE, "replay-worker"]);
    let replayer = Replayer::start(worker, &open(&sandbox, "c"), None).unwrap();
    (sandbox, replayer)
}

fn compile(replayer: &mut Replayer, kernel: &str) -> ProbeId {
    let recipe = Recipe { code: Code::Source(PROBES.into()), options: String::new() };
    replayer.compile(&recipe, kernel, PATIENCE).unwrap().id
}

fn ints(count: u64, start: &[i32]) -> Extra {
    let start = start.iter().flat_map(|it| it.to_le_bytes()).collect();
    Extra::Buffer { bytes: 4 * count, start, read: 4 * count }
}

fn numbers(bytes: &[u8]) -> Vec<i32> {
    bytes.as_chunks().0.iter().map(|word| i32::from_le_bytes(*word)).collect()
}

fn is_identical(replayer: &mut Replayer) -> bool {
    let comparison = replayer.compare(Against::Capsule, Default::default()).unwrap();
    !comparison.compared.is_empty() && comparison.difference().is_none()
}

#[test]
fn a_probe_gets_the_capsules_inputs_and_fresh_extras_each_time() {
    let (_sandbox, mut replayer) = start();
    let parameters: Vec<Parameter> =
        replayer.build(&Default::default(), PATIENCE).unwrap().parameters;
    let id = compile(&mut replayer, "tell");
    for _ in 0..2 {
        let extras = [ints(64, &[100]), Extra::Local(256)];
        let probed = replayer.probe(id, &parameters, &extras, PATIENCE).unwrap();
        let expected = Vec::from_iter([102].into_iter().chain(3..66));
        assert_eq!(numbers(&probed.buffers[0]), expected);
        assert!(is_identical(&mut replayer));
    }
    let too_few = replayer.probe(id, &parameters, &[], PATIENCE);
    assert_eq!(too_few, Err(Failure::Mismatch("the probe takes 5 arguments, and has 3".into())));
}

#[test]
fn probes_outlast_a_hang_and_another_capsule() {
    let (sandbox, mut replayer) = start();
    let [number, spin] = ["number", "spin"].map(|it| compile(&mut replayer, it));
    let patience = Duration::from_millis(100);
    let hung = replayer.probe_alone(spin, 1, &[ints(1, &[])], patience);
    assert_eq!(hung, Err(Failure::Hung { stage: Stage::Kernel, patience }));
    for _ in ["lost", "alive"] {
        replayer.switch(&open(&sandbox, "c/values.json")).unwrap();
        let probed = replayer.probe_alone(number, 3, &[ints(4, &[7, 7])], PATIENCE).unwrap();
        assert_eq!(numbers(&probed.buffers[0]), [7, 8, 2, 0]);
    }
    let huge = Extra::Buffer { bytes: 1 << 50, start: Vec::new(), read: 0 };
    let refused = replayer.probe_alone(number, 1, &[huge], PATIENCE).unwrap_err();
    assert!(refused.to_string().contains("is too large"), "{refused}");
}

#[test]
fn peaks_are_possible_are_remembered_and_leave_the_memory_alone() {
    let (_sandbox, mut replayer) = start();
    let built = replayer.build(&Default::default(), PATIENCE).unwrap();
    replayer.run(built.id, &Default::default(), 1, PATIENCE).unwrap();
    let units = f64::from(replayer.target().device.compute_units);
    let all = ["float", "double", "int"].map(|it| replayer.peaks(it, PATIENCE).unwrap());
    for peaks in all {
        // No core does more, so a higher figure means that the compiler has dropped work.
        assert!((1e6..600e9 * units).contains(&peaks.operations_per_second), "{peaks:?}");
        assert!((1e6..300e9 * units).contains(&peaks.bytes_per_second), "{peaks:?}");
        assert_eq!(peaks.bytes_per_second, all[0].bytes_per_second);
    }
    assert_eq!(replayer.peaks("float", PATIENCE), Ok(all[0]));
    assert!(is_identical(&mut replayer));
    assert!(replayer.peaks("half", PATIENCE).unwrap_err().to_string().contains("no half"));
}
