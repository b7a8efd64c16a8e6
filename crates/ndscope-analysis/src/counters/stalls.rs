//! NVIDIA's reasons why a warp issued no instruction, in plain words.

/// What a warp does, such as "waits at a barrier". PC sampling and the metrics spell a few of the
/// reasons differently, and both are known.
pub fn stall_meaning(reason: &str) -> Option<&'static str> {
    Some(match reason.strip_suffix("_not_issued").unwrap_or(reason) {
        "long_scoreboard" => "waits for data from global memory, a texture or a spill",
        "short_scoreboard" => "waits for shared (__local) memory or special math",
        "mio_throttle" => "waits for the queue to shared memory and special math",
        "lg_throttle" => "waits for the queue to global memory and spills",
        "tex_throttle" => "waits for the queue to textures",
        "math_pipe_throttle" => "waits for an arithmetic unit that is busy",
        "barrier" => "waits at a barrier for the rest of its group",
        "membar" => "waits at a memory fence for its earlier accesses",
        "wait" => "waits out the fixed latency of an earlier instruction",
        "selected" => "issues an instruction, so it is not stalled",
        "not_selected" => "is ready, but another warp goes first",
        "no_instruction" | "no_instructions" => "waits for its next instruction to be fetched",
        "branch_resolving" => "waits for a branch's target to be worked out",
        "dispatch_stall" => "is held back by a conflict in the dispatcher",
        "drain" => "has ended, and waits for its writes to finish",
        "imc_miss" => "waits for a constant or argument that was not cached",
        "sleeping" => "sleeps, yields or is blocked",
        "gmma" | "warpgroup_arrive" => "waits for its warp group's matrix operations",
        "misc" => "waits for another reason of the hardware's",
        _ => return None,
    })
}
