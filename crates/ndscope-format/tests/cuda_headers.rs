//! The declared layouts, constants and parameters of CUDA, checked against the headers of each
//! release that `scripts/cuda-headers` installs.

use ndscope_format::cuda::cupti::{self as c, Member};
use ndscope_format::cuda::functions::{EFFECTS, Effect, Size};
use ndscope_format::cuda::{errors, records};
use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/cuda");
const RELEASES: [&str; 4] = ["12.0", "12.8", "13.0", "13.5"];
const PRELUDE: &str = "#include <stddef.h>
#include <cupti.h>
#include <nvtx3/nvToolsExt.h>
#define AT(type, field, offset, size) _Static_assert(offsetof(type, field) == offset && \\
    sizeof(((type *)0)->field) == size, #type \" \" #field);
";

/// Compiles what `checks` makes of each release's name and preprocessed headers.
fn check_each_release(checks: impl Fn(&str, &str) -> Vec<String>) {
    for release in RELEASES {
        if !fs::exists(format!("{ROOT}/{release}")).unwrap() {
            let notice =
                format!("SKIPPED the headers of CUDA {release}: run scripts/cuda-headers\n");
            std::io::stderr().write_all(notice.as_bytes()).unwrap();
            continue;
        }
        let checks = checks(release, &cc(release, "-E", ""));
        assert!(!checks.is_empty());
        cc(release, "-fsyntax-only", &checks.join("\n"));
    }
}

fn cc(release: &str, flag: &str, source: &str) -> String {
    // NVTX and the compiler's own headers are installed with one release only.
    let folders = [release, "13.0"].map(|release| format!("-I{ROOT}/{release}/include"));
    let mut command = Command::new("cc");
    command.args(["-x", "c", "-w", "-P", flag, "-"]).args(folders);
    let mut compiler = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    compiler.stdin.take().unwrap().write_all([PRELUDE, source].concat().as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(
        output.status.success(),
        "the headers of {release} disagree; see the compiler's message"
    );
    String::from_utf8(output.stdout).unwrap()
}

fn equal(name: &str, value: u32) -> String {
    format!("_Static_assert({name} == {value}, \"{name}\");")
}

fn members(structure: &str, members: &[Member]) -> Vec<String> {
    members
        .iter()
        .map(|(name, at, size)| format!("AT({structure}, {name}, {at}, {size})"))
        .collect()
}

/// CUPTI's notifications came after 12.0, where asking for them has no effect.
fn lacks(release: &str, name: &str) -> bool {
    release == "12.0" && name.to_lowercase().contains("state")
}

#[test]
fn every_version_of_each_record_has_the_declared_fields() {
    let copy = [c::Operation::MEMBERS, c::Memcpy::MEMBERS].concat();
    let peer_copy =
        [c::Operation::MEMBERS, &c::Memcpy::MEMBERS[..3], c::PeerMemcpy::MEMBERS].concat();
    let memset = [c::Operation::MEMBERS, c::Memset::MEMBERS].concat();
    // With the version that CUDA 12.0 has.
    let records = [
        ("CUpti_ActivityKernel", 9, c::Kernel::MEMBERS),
        ("CUpti_ActivityMemcpy", 5, &copy),
        ("CUpti_ActivityMemcpyPtoP", 4, &peer_copy),
        ("CUpti_ActivityMemset", 4, &memset),
        ("CUpti_ActivityJit", 1, c::Jit::MEMBERS),
        ("CUpti_CallbackData", 1, c::Callback::MEMBERS),
        ("CUpti_ResourceData", 1, c::Resource::MEMBERS),
        ("CUpti_ModuleResourceData", 1, c::Module::MEMBERS),
        ("cuLaunchKernel_params", 1, c::Launch::MEMBERS),
        ("cuLaunchKernel_params", 1, c::LaunchExtra::MEMBERS),
        ("cuLaunchCooperativeKernel_params", 1, c::Launch::MEMBERS),
        ("cuLaunchKernelEx_params", 1, c::ConfiguredLaunch::MEMBERS),
        ("CUpti_StateData", 1, c::Notification::MEMBERS),
        ("nvtxEventAttributes_v", 2, c::NvtxEvent::MEMBERS),
    ];
    check_each_release(|release, headers| {
        let mut checks = Vec::new();
        for &(name, first, fields) in records.iter().filter(|record| !lacks(release, record.0)) {
            let versions =
                (first..30).map(|it| if it == 1 { name.into() } else { format!("{name}{it}") });
            let declared: Vec<_> =
                versions.filter(|it| headers.contains(&format!(" {it};"))).collect();
            assert!(!declared.is_empty(), "{release} has no {name}");
            checks.extend(declared.iter().flat_map(|structure| members(structure, fields)));
        }
        checks
    });
}

#[test]
fn constants_have_the_headers_values() {
    check_each_release(|release, _| {
        let all = [c::ALL, c::cache::ALL, c::nvtx::ALL, records::attribute::ALL].concat();
        all.iter()
            .filter(|it| !lacks(release, it.0))
            .map(|&(name, value)| equal(name, value))
            .collect()
    });
}

#[test]
fn errors_have_the_headers_codes() {
    check_each_release(|release, headers| {
        let all = errors::all(false).chain(errors::all(true));
        // The newest release must know them all.
        let known =
            all.filter(|(_, name)| release == "13.5" || headers.contains(&format!("{name} =")));
        known.map(|(code, name)| equal(&name, code)).collect()
    });
}

/// The size of each parameter that is read, in order.
fn parameter_sizes(effect: Effect) -> &'static [usize] {
    match effect {
        Effect::Create(_, Size::Nothing) | Effect::Destroy(_) | Effect::LaunchConfigured => &[8],
        Effect::Create(_, Size::Bytes | Size::Array(_)) | Effect::Unmap => &[8, 8],
        Effect::Create(_, Size::Mipmaps) => &[8, 8, 4],
        Effect::Create(_, Size::Pitched) | Effect::Map => &[8, 8, 8, 8],
        Effect::Launch => &[8, 4, 4, 4, 4, 4, 4, 4],
        Effect::StartProfiling | Effect::StopProfiling => &[],
    }
}

#[test]
fn the_drivers_parameters_stand_where_they_are_read() {
    check_each_release(|_, headers| {
        let mut checks = [
            members(
                "CUDA_ARRAY_DESCRIPTOR",
                &[("Height", 8, 8), ("Format", 16, 4), ("NumChannels", 20, 4)],
            ),
            members(
                "CUDA_ARRAY3D_DESCRIPTOR",
                &[("Depth", 16, 8), ("Format", 24, 4), ("NumChannels", 28, 4)],
            ),
            members(
                "CUlaunchConfig",
                &[("gridDimX", 0, 4), ("blockDimX", 12, 4), ("sharedMemBytes", 24, 4)],
            ),
            members("cuMemAllocPitch_v2_params", &[("pPitch", 8, 8), ("Height", 24, 8)]),
            members("cuMemMap_params", &[("handle", 24, 8)]),
        ]
        .concat();
        for &(function, effect) in EFFECTS {
            checks.push(format!("int {function}_id = CUPTI_DRIVER_TRACE_CBID_{function};"));
            let body = headers
                .split_once(&format!("struct {function}_params_st {{"))
                .unwrap_or_default()
                .1;
            let mut names = body.split(';').map(|field| field.rsplit([' ', '*']).next().unwrap());
            let mut offset = 0;
            for &size in parameter_sizes(effect) {
                checks.push(format!(
                    "AT({function}_params, {}, {offset}, {size})",
                    names.next().unwrap()
                ));
                offset += size;
            }
        }
        checks
    });
}
