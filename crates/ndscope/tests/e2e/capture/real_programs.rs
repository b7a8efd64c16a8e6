//! `corpus/capsules.py` has more programs, which take longer.

use super::{expect_identical_replay, manifest, try_capture};
use crate::support::{Sandbox, installed_or_skip};

#[test]
fn an_ffmpeg_filter_replays_and_its_frames_stay_the_same() {
    if !installed_or_skip("ffmpeg") {
        return;
    }
    let sandbox = Sandbox::new();
    let command = "ffmpeg -v error -init_hw_device opencl=o:0.0 -filter_hw_device o -f lavfi \
                   -i testsrc=s=320x240:d=0.2 \
                   -vf format=yuv420p,hwupload,avgblur_opencl=3,hwdownload,format=yuv420p -f md5 -";
    let command = Vec::from_iter(command.split_whitespace());
    let digest = sandbox.native(&command).expect_success().stdout;
    assert!(digest.starts_with("MD5="));
    try_capture(&sandbox, &["--kernel", "avgblur_vert", "--launch", "4"], &command)
        .expect_success()
        .expect_stderr(&digest);
    assert_eq!(manifest(&sandbox)["memory"]["dst"]["image"]["kind"], "2d");
    expect_identical_replay(&sandbox);
}
