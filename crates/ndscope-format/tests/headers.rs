//! The table of functions and the constants, checked against the system's OpenCL headers.

use ndscope_format::opencl::constants::Group;
use ndscope_format::opencl::{self, DISPATCH_SLOTS, Kind, Returns};
use std::fmt::Write as _;
use std::io::Write as _;
use std::process::{Command, Stdio};

const PRELUDE: &str = "#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#include <stddef.h>
#include <CL/cl_icd.h>
";

fn cc(flag: &str, source: &str) -> String {
    let mut compiler = Command::new("cc")
        .args(["-x", "c", "-P", flag, "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("the tests need a C compiler named cc");
    compiler.stdin.take().unwrap().write_all([PRELUDE, source].concat().as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success(), "the headers disagree; see the compiler's message");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn numbers_are_the_dispatch_tables_slots() {
    let mut source =
        format!("_Static_assert(sizeof(cl_icd_dispatch) >= 8 * {DISPATCH_SLOTS}, \"size\");\n");
    for function in opencl::functions().iter().filter(|function| function.number < DISPATCH_SLOTS) {
        let (name, offset) = (function.name, 8 * function.number);
        writeln!(
            source,
            "_Static_assert(offsetof(cl_icd_dispatch, {name}) == {offset}, \"{name}\");"
        )
        .unwrap();
    }
    cc("-fsyntax-only", &source);
}

#[test]
fn constants_have_the_headers_values() {
    let mut source = String::new();
    for (name, value) in Group::ALL.iter().flat_map(|group| group.members()) {
        writeln!(source, "_Static_assert({name} == {value}, \"{name}\");").unwrap();
    }
    cc("-fsyntax-only", &source);
}

#[test]
fn every_function_of_opencl_3_is_in_the_table() {
    let header = std::fs::read_to_string("/usr/include/CL/cl.h").unwrap();
    let declared = header
        .lines()
        .filter_map(|line| Some(line.split_once('(')?.0.trim()).filter(|_| line.starts_with("cl")));
    // Newer headers also declare the one function that OpenCL 3.1 adds.
    let declared: Vec<_> =
        declared.filter(|name| *name != "clGetKernelSuggestedLocalWorkSize").collect();
    assert!(declared.len() > 110);
    for name in declared {
        assert!(opencl::functions().iter().any(|function| function.name == name), "{name}");
    }
}

/// The declaration's result and parameters, as text.
fn prototype<'a>(headers: &'a str, name: &str) -> Option<(&'a str, Vec<&'a str>)> {
    let (before, after) = headers.split_once(&format!("\n{name}("))?;
    let (mut parameters, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, character) in after.char_indices() {
        if depth == 0 && matches!(character, ',' | ')') {
            parameters.push(after[start..at].trim());
            start = at + 1;
        }
        depth += i32::from(character == '(') - i32::from(character == ')');
        if depth < 0 {
            break;
        }
    }
    parameters.retain(|parameter| *parameter != "void");
    Some((before.rsplit("extern").next()?.trim(), parameters))
}

#[test]
fn parameters_have_the_headers_count_width_and_indirection() {
    let headers = cc("-E", "").lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let mut checks = String::new();
    for function in opencl::functions() {
        let Some((result, declared)) = prototype(&headers, function.name) else {
            assert!(
                function.number >= opencl::FIRST_EXTENSION,
                "{} is not declared",
                function.name
            );
            eprintln!("SKIPPED {}: these headers do not declare it", function.name);
            continue;
        };
        assert_eq!(function.returns == Returns::Status, result == "cl_int", "{}", function.name);
        assert_eq!(function.parameters.len(), declared.len(), "{}", function.name);
        for (parameter, text) in function.parameters.iter().zip(declared) {
            let place = format!("{} of {}", parameter.name, function.name);
            if text.contains(['*', '[']) {
                assert!(
                    !parameter.kind.is_by_value() || parameter.kind == Kind::Address,
                    "{place}"
                );
            } else {
                assert!(parameter.kind.is_by_value(), "{place}");
                let (c_type, bytes) = (
                    text.rsplit_once(' ').unwrap().0,
                    if parameter.kind.is_32_bits() { 4 } else { 8 },
                );
                writeln!(checks, "_Static_assert(sizeof({c_type}) == {bytes}, \"{place}\");")
                    .unwrap();
            }
        }
    }
    cc("-fsyntax-only", &checks);
}
