//! Getting into the program, whichever loader it uses and however it finds it.

use std::fs;

use crate::support::{Route, Sandbox, Summary, library, pocl_driver, program, system_loader};

const SYSTEM_LOADER: &str = "libOpenCL.so.1";

/// Launches 10 times through each loader, and checks that the program sees nothing new.
#[track_caller]
fn record_through(sandbox: &Sandbox, loaders: &[&str]) -> Summary {
    let program = program("opens_library");
    let command = [&[program.as_str()], loaders].concat();
    let native = sandbox.native(&command).expect_success();
    assert_eq!(sandbox.run(&[], &command).expect_success().stdout, native.stdout);

    let summary = sandbox.summary();
    summary.assert_all_timed(10 * loaders.len() as u64);
    assert_eq!(summary.call("clFinish")["count"], loaders.len());
    summary
}

/// A copy of the system's loader under another file name and soname, as Python wheels carry.
fn bundle_loader(sandbox: &Sandbox) -> String {
    const BUNDLED: &str = "libBundle.so.1";
    let mut bytes = fs::read(system_loader()).unwrap();
    let mut windows = bytes.windows(SYSTEM_LOADER.len());
    let soname = windows.position(|window| window == SYSTEM_LOADER.as_bytes());
    bytes[soname.unwrap()..][..SYSTEM_LOADER.len()].copy_from_slice(BUNDLED.as_bytes());
    let path = sandbox.path(BUNDLED);
    fs::write(&path, bytes).unwrap();
    path
}

#[test]
fn the_route_is_recorded() {
    for (route, name) in [(Route::Layer, "layer"), (Route::Patch, "patch")] {
        let sandbox = Sandbox::new().with_route(route);
        let summary = sandbox.record(&[], &[&program("launches"), "10"]);
        summary.assert_all_timed(10);
        assert_eq!(summary.only_process()["route"], name);
    }
}

#[test]
fn with_both_routes_on_nothing_is_counted_twice() {
    let calls_on = |route| {
        let sandbox = Sandbox::new().with_route(route);
        let summary = sandbox.record(&[], &[&program("commands"), "events"]);
        let mut counts: Vec<_> = summary
            .rows("calls")
            .iter()
            .map(|row| format!("{} {}", row["name"], row["count"]))
            // The loader makes these itself, which only a patched table can see.
            .filter(|line| !line.contains("clGetPlatform") && !line.contains("clGetDeviceIDs"))
            .collect();
        counts.sort();
        counts
    };
    let expected = calls_on(Route::Layer);
    assert!(expected.len() > 20);
    assert_eq!(calls_on(Route::Both), expected);
    assert_eq!(calls_on(Route::Patch), expected);
}

#[test]
fn a_program_that_opens_the_system_loader_itself() {
    let summary = record_through(&Sandbox::new(), &[SYSTEM_LOADER]);
    assert_eq!(summary.only_process()["route"], "layer");
}

#[test]
fn a_program_that_bundles_a_renamed_loader() {
    let sandbox = Sandbox::new();
    record_through(&sandbox, &[&bundle_loader(&sandbox)]);
}

#[test]
fn a_loader_that_ignores_layers() {
    // The mock's dispatch table is read-only, and mostly empty.
    for sandbox in [Sandbox::new(), Sandbox::mock()] {
        let summary = record_through(&sandbox, &[&library("tiny_loader")]);
        assert_eq!(summary.only_process()["route"], "patch");
    }
}

#[test]
fn a_loader_that_finds_ndscopes_driver_twice() {
    let sandbox = Sandbox::new().with_route(Route::Both);
    record_through(&sandbox, &[&library("tiny_loader")]);
}

#[test]
fn a_driver_that_only_the_users_ocl_icd_filenames_lists() {
    let sandbox = Sandbox::without_drivers().with_env("OCL_ICD_FILENAMES", &pocl_driver());
    record_through(&sandbox, &[&library("tiny_loader")]);
}

#[test]
fn two_loaders_with_layers_at_once() {
    let sandbox = Sandbox::new();
    record_through(&sandbox, &[SYSTEM_LOADER, &bundle_loader(&sandbox)]);
}

#[test]
fn a_loader_with_layers_and_then_one_without() {
    record_through(&Sandbox::new(), &[SYSTEM_LOADER, &library("tiny_loader")]);
}

#[test]
fn a_loader_without_layers_and_then_one_with() {
    record_through(&Sandbox::new(), &[&library("tiny_loader"), SYSTEM_LOADER]);
}

#[test]
fn a_users_own_layer_keeps_working_even_in_a_later_child() {
    for route in [Route::Layer, Route::Both] {
        let sandbox = Sandbox::new().with_counting_layer().with_route(route);
        let summary = sandbox.record(&[], &[&program("family"), "spawn"]);
        assert_eq!(sandbox.tally(), 20, "{route:?}");
        summary.assert_all_timed(20);
    }
}
