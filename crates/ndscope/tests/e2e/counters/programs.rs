//! OpenCL programs, on PoCL.

use crate::support::{NDSCOPE, Running, Sandbox, program};
use serde_json::json;

#[test]
fn the_chosen_launches_of_one_run_are_counted_and_no_capsule_is_left() {
    let sandbox = Sandbox::new();
    sandbox.write("scratch/kept", "");
    let scratch = sandbox.path("scratch");
    let (sandbox, program) = (sandbox.with_env("TMPDIR", &scratch), program("launches"));
    let count = |first| {
        let options = ["--json", "--metrics", "page-faults", "--launch", first, "--launches", "2"];
        sandbox.ndscope(&[&["counters"], &options[..], &["--", &program, "5"]].concat())
    };
    let result = count("3").expect_success().json();
    let launches = result["counters"].as_array().unwrap().iter().map(|it| &it["launch"]);
    assert_eq!(json!(Vec::from_iter(launches)), json!([3, 4]));
    count("9").expect_code(2).expect_stderr("there is no launch 9 of any kernel");
    let many = ["counters", "--launches", "40", "--", &program, "40"];
    let running = Running::start(sandbox.command(&[&[NDSCOPE], &many[..]].concat()));
    running.wait_for_stderr("counting launch 2 of");
    running.signal(libc::SIGINT);
    running.wait().expect_stdout(&["bump, launch 1", "ndscope was interrupted"]);
    assert_eq!(std::fs::read_dir(scratch).unwrap().count(), 1);
}
