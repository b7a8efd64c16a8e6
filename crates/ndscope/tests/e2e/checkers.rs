//! Leak and race checkers find nothing more in a program when it is being recorded.

use crate::support::{Route, Sandbox, sanitized_program, skip};

/// On the mock driver, since a real one has findings of its own.
fn check(sanitizer: &str, name: &str, argument: &str, launches: u64) {
    let Some(program) = sanitized_program(name, sanitizer) else {
        return skip(&format!("cc has no -fsanitize={sanitizer}"));
    };
    let sandbox = || Sandbox::mock().with_env("MOCK_KERNEL_US", "1");
    // Sanitizers of older compilers cannot start at some of the addresses that Linux picks.
    let command = ["setarch", "-R", &program, argument];
    let native = sandbox().native(&command);
    if !native.status.success() {
        return skip(&format!("-fsanitize={sanitizer} does not work here: {}", native.stderr));
    }
    for route in [Route::Layer, Route::Patch] {
        sandbox().with_route(route).record(&[], &command).assert_all_timed(launches);
    }
}

#[test]
fn address_and_leak_sanitizer() {
    check("address", "many", "threads", 4000);
}

#[test]
fn thread_sanitizer() {
    check("thread", "many", "shared-queue", 4000);
}
