//! The declared structures and constants, checked against the headers of each release that has
//! them and that `scripts/cuda-headers` installs.

use ndscope_cupti::driver::{device_attribute, function_attribute, jit};
use ndscope_cupti::parameters::{OF_CODE, OF_COUNTERS, OF_PC_SAMPLING, WHOLE, constants};
use std::io::Write;
use std::process::{Command, Stdio};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/cuda");
const HEADERS: [&str; 8] = [
    "",
    "_target",
    "_profiler_target",
    "_profiler_host",
    "_range_profiler",
    "_pmsampling",
    "_pcsampling",
    "_checkpoint",
];

#[test]
fn structures_and_constants_are_those_of_the_headers() {
    let mut source = Vec::from_iter(HEADERS.map(|it| format!("#include <cupti{it}.h>")));
    for (name, _, members) in [OF_COUNTERS, OF_PC_SAMPLING, OF_CODE, WHOLE].concat() {
        source.extend(members.iter().map(|(field, at, size)| {
            format!("static_assert(offsetof({name}, {field}) == {at} && sizeof({name}::{field}) == {size});")
        }));
    }
    // These come in arrays, or have their size compared.
    source.extend(
        WHOLE.iter().map(|(name, size, _)| format!("static_assert(sizeof({name}) == {size});")),
    );
    let all = [constants::ALL, jit::ALL, function_attribute::ALL, device_attribute::ALL].concat();
    source.extend(all.iter().map(|(name, value)| format!("static_assert({name} == {value});")));

    for release in ["12.8", "13.0", "13.5"] {
        if !std::fs::exists(format!("{ROOT}/{release}")).unwrap() {
            let notice =
                format!("SKIPPED the headers of CUDA {release}: run scripts/cuda-headers\n");
            std::io::stderr().write_all(notice.as_bytes()).unwrap();
            continue;
        }
        let mut command = Command::new("c++");
        command.args(["-x", "c++", "-std=c++17", "-w", "-fsyntax-only", "-"]);
        command.args([release, "13.0"].map(|it| format!("-I{ROOT}/{it}/include")));
        let mut compiler = command.stdin(Stdio::piped()).spawn().unwrap();
        compiler.stdin.take().unwrap().write_all(source.join("\n").as_bytes()).unwrap();
        assert!(compiler.wait().unwrap().success(), "the headers of {release} disagree");
    }
}
