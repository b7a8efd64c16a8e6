//! On other people's programs, ndscope's launch count equals that of an independent layer.

use crate::support::{Sandbox, installed_or_skip, skip};

fn check_launch_count(sandbox: Sandbox, command: &[&str]) {
    if !installed_or_skip(command[0]) {
        return;
    }
    let sandbox = sandbox.with_counting_layer();
    let summary = sandbox.record(&[], command);
    assert!(sandbox.tally() > 0, "{summary}");
    assert_eq!(summary.total("kernels", "launches"), sandbox.tally());
    assert_eq!(summary.total("kernels", "timed"), sandbox.tally());
}

fn check_command_line(line: &str) {
    let words: Vec<_> = line.split_whitespace().collect();
    check_launch_count(Sandbox::new(), &words);
}

/// Runs `script` in the first Python that has `module`: the search path's, or else the system's.
fn check_python(sandbox: Sandbox, module: &str, script: &str) {
    let import = format!("import {module}");
    let python = ["python3", "/usr/bin/python3"].into_iter().find(|python| {
        let attempt = sandbox.native(&["env", python, "-c", &import]);
        attempt.status.success()
    });
    match python {
        Some(python) => check_launch_count(sandbox, &["env", python, "-c", script]),
        None => skip(&format!("no Python has {module}")),
    }
}

#[test]
fn clpeak() {
    check_command_line("clpeak --kernel-latency");
}

#[test]
#[ignore = "compiles dozens of kernels"]
fn clblast() {
    check_command_line("clblast_tuner_xdot -n 65536 -runs 2");
}

#[test]
fn ffmpeg() {
    check_command_line(
        "ffmpeg -init_hw_device opencl=o:0.0 -filter_hw_device o \
         -f lavfi -i testsrc=s=160x120:d=0.4 \
         -vf format=yuv420p,hwupload,avgblur_opencl=3,hwdownload,format=yuv420p -f null -",
    );
}

#[test]
#[ignore = "takes most of a minute on a cold cache"]
fn hashcat() {
    let sandbox = Sandbox::new();
    sandbox.write("words", "one\nabc\n");
    let data = sandbox.path("data");
    let md5_of_abc = "900150983cd24fb0d6963f7d28e17f72";
    let options = ["hashcat", "-m0", "-a0", "-D1", "--force", "--potfile-disable"];
    let command = [&options[..], &[md5_of_abc, "words"]].concat();
    check_launch_count(sandbox.with_env("XDG_DATA_HOME", &data), &command);
}

#[test]
fn pyopencl() {
    let script = "
import numpy, pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
cells = numpy.zeros(64, numpy.int32)
buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=cells)
bump = cl.Program(context, 'kernel void bump(global int *c) { c[get_global_id(0)]++; }').build().bump
for _ in range(25):
    bump(queue, cells.shape, None, buffer)
cl.enqueue_copy(queue, cells, buffer)
assert cells[0] == 25
";
    check_python(Sandbox::new(), "pyopencl", script);
}

#[test]
fn opencv() {
    let script = "
import cv2, numpy
image = cv2.UMat(numpy.ones((64, 64), numpy.uint8))
for _ in range(3):
    image = cv2.add(image, image)
assert image.get()[0, 0] == 8
";
    let sandbox = Sandbox::new().with_env("OPENCV_OPENCL_DEVICE", ":CPU:");
    check_python(sandbox, "cv2", script);
}
