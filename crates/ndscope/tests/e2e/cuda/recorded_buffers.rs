//! Activity buffers that `gpu/programs/record_buffers.cu` recorded on an H200 go through the
//! injected library. NVIDIA's own CUPTI of that version steps from record to record.

use serde_json::{Value, json};

use crate::support::{Contents, Cuda, TRACE, real_cupti};
use ndscope_model::{Command, Outcome};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/cuda");

/// In the form in which the recording program described it, by NVIDIA's headers.
fn describe(command: &Command) -> Value {
    let mut described = match (&command.launch, command.kind.name()) {
        (Some(launch), _) => {
            let (function, block) = (&launch.function, launch.local.unwrap());
            json!({
                "symbol": function.symbol.as_ref().unwrap_or(&function.name),
                "grid": ([0, 1, 2].map(|axis| launch.global[axis] / block[axis])),
                "block": block,
                "registers": function.resources[0].registers,
                "static": function.resources[0].local_memory_bytes,
                "dynamic": launch.dynamic_local_bytes,
                "graph": command.graph.unwrap_or(0),
            })
        }
        (None, "fill") => json!({ "bytes": command.bytes }),
        (None, _) => json!({ "bytes": command.bytes, "pageable": command.is_pageable }),
    };
    described["kind"] = command.kind.name().into();
    described["stream"] = (command.queue as u32).into();
    described["ns"] = match command.outcome {
        Outcome::Timed(times) => times.duration_ns.into(),
        ref other => format!("{other:?}").into(),
    };
    described
}

fn check(steps: &str, unfinished: usize) {
    for release in ["12.8", "13.0"] {
        let Some(cuda) = Cuda::new() else { return };
        let stem = format!("{FIXTURES}/cupti-{release}");
        let cuda = cuda.with_env("MOCK_REAL_CUPTI", &real_cupti(release));
        let cuda = cuda.with_env("MOCK_RECORDING", &format!("{stem}.bin"));
        let (_, summary) = cuda.run(&[], steps);
        summary.kernel("void demo::scale<float>(float*, float)");

        let described = std::fs::read(format!("{stem}.json")).unwrap();
        let mut wanted: Vec<Value> = serde_json::from_slice(&described).unwrap();
        wanted.iter_mut().rev().take(unfinished).for_each(|it| it["ns"] = "Unfinished".into());
        let commands = Contents::at(cuda.sandbox.path(TRACE)).commands;
        let mut found: Vec<_> = commands.iter().map(describe).collect();
        found.iter_mut().chain(&mut wanted).for_each(Value::sort_all_objects);
        found.sort_by_key(Value::to_string);
        wanted.sort_by_key(Value::to_string);
        assert_eq!(found, wanted, "CUPTI {release}");
    }
}

#[test]
fn a_returned_buffer_is_decoded() {
    check("init replay:0 replay:1", 0);
}

#[test]
fn a_buffer_that_is_never_returned_gives_its_finished_work() {
    check("init replay:0 passes kill", 2);
}

#[test]
fn a_buffer_that_is_read_while_lent_and_again_when_returned_counts_once() {
    check("init replay:0 passes replay:1", 0);
}
