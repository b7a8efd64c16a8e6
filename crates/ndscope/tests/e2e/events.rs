//! The details of a trace that the summary does not show.

use ndscope_model::{Outcome, Times};

use crate::support::{Contents, Route, Sandbox, TRACE, program};

fn record(sandbox: &Sandbox, command: &[&str]) -> Contents {
    sandbox.run(&[], command).expect_success();
    Contents::at(sandbox.path(TRACE))
}

/// Every launch lies between its enqueue and the return of the next `clFinish`.
fn launch_times(contents: &Contents) -> Vec<Times> {
    let check = |command: &ndscope_model::Command| {
        let Outcome::Timed(times) = command.outcome else { panic!("not timed: {command:?}") };
        let mut later = contents.calls.iter().filter(|call| call.start_ns >= command.enqueued_ns);
        let wait = later.find(|call| call.name == "clFinish").unwrap();
        let order = [
            command.enqueued_ns,
            times.queued_ns,
            times.submit_ns,
            times.start_ns,
            times.end_ns,
            wait.end_ns,
        ];
        assert!(order.is_sorted(), "{order:?}");
        times
    };
    contents.commands.iter().map(check).collect()
}

#[test]
fn times_are_in_order_on_a_real_runtime() {
    for route in [Route::Layer, Route::Patch] {
        let contents =
            record(&Sandbox::new().with_route(route), &[&program("launches"), "600", "7", "1"]);
        assert_eq!(launch_times(&contents).len(), 600);
    }
}

#[test]
fn times_are_in_order_and_keep_their_length_under_offset_and_drift() {
    const KERNEL_NS: u64 = 2_000_000;
    for (offset, ppm) in [("1700000000000000000", "100"), ("-1000000000", "-100")] {
        let sandbox = Sandbox::mock()
            .with_env("MOCK_KERNEL_US", &(KERNEL_NS / 1000).to_string())
            .with_env("MOCK_CLOCK_OFFSET_NS", offset)
            .with_env("MOCK_CLOCK_PPM", ppm);
        let contents = record(&sandbox, &[&program("launches"), "500", "50", "50"]);
        let times = launch_times(&contents);
        assert_eq!(times.len(), 500);
        // By the end the clocks are 150 µs apart. Order alone could come from clamping, which
        // would shorten launches or push them into each other.
        for pair in times[250..].windows(2) {
            assert!((pair[1].end_ns - pair[1].start_ns).abs_diff(KERNEL_NS) < 20_000, "{pair:?}");
            assert!(pair[0].end_ns < pair[1].start_ns + 20_000, "{pair:?}");
        }
    }
}

#[test]
fn sources_builds_sizes_and_wait_lists_are_kept() {
    let contents = record(&Sandbox::new(), &[&program("detailed")]);
    let code = "\nkernel void tile(global int *out, local int *scratch) { scratch[0] = N; out[0] = scratch[0]; }";
    assert!(contents.sources[1] == "/".repeat(100_000) + code);

    let builds: Vec<_> = contents.builds[1..]
        .iter()
        .map(|build| (build.call, &*build.options, build.error.is_some()))
        .collect();
    assert_eq!(
        builds,
        [
            ("clCompileProgram", "-DN=3", false),
            ("clLinkProgram", "", false),
            ("clBuildProgram", "-w", true)
        ]
    );
    assert!(contents.builds[3].log.contains("misspelt"));

    let command = |dimensions| {
        let found = contents
            .commands
            .iter()
            .find(|it| it.launch.as_ref().unwrap().dimensions == dimensions)
            .unwrap();
        (found, found.launch.as_ref().unwrap())
    };
    let ((first, tiled), (second, flat)) = (command(2), command(1));
    assert_eq!((tiled.offset, tiled.global, tiled.local), ([1, 2, 0], [12, 6, 1], Some([4, 3, 1])));
    assert_eq!((&*tiled.function.name, tiled.dynamic_local_bytes), ("tile", 512));
    assert_eq!((flat.global, flat.local), ([12, 1, 1], None));
    assert_eq!((&first.waits_for, &second.waits_for), (&vec![], &vec![first.id]));

    let queues: Vec<_> = contents.queues.iter().map(|queue| (queue.id, queue.in_order)).collect();
    assert_eq!(queues, [(first.queue, true), (second.queue, false)]);
    let described = |text| contents.calls.iter().any(|call| call.described.contains(text));
    assert!(described("arg_index=1, arg_size=512, arg_value=NULL) = CL_SUCCESS"));
    assert!(described(
        "global_work_offset={1, 2}, global_work_size={12, 6}, local_work_size={4, 3}"
    ));
}
