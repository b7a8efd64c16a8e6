//! Works out which argument made a CUDA call fail. It answers only where the trace shows the fault.

use ndscope_format::cuda::records::{Refused, Request};
use ndscope_model::text::bytes;

const INVALID_VALUE: u32 = 1;
const OUT_OF_MEMORY: u32 = 2;
const INVALID_CONFIGURATION: u32 = 9;
const OUT_OF_RESOURCES: u32 = 701;

/// These have been the same on every device that CUDA 12 supports.
const MAX_THREADS: u64 = 1024;
const MAX_BLOCK: [u64; 3] = [1024, 1024, 64];
const MAX_GRID: [u64; 3] = [i32::MAX as u64, 65_535, 65_535];
const DEFAULT_SHARED_BYTES: u64 = 48 << 10;

pub fn arguments(refused: &Refused) -> Option<String> {
    match (refused.request, &refused.numbers[..]) {
        (Request::Allocation, [size]) => Some(format!("size={size}, …")),
        (Request::Launch, [gx, gy, gz, bx, by, bz, shared]) => Some(format!(
            "gridDim={{{gx}, {gy}, {gz}}}, blockDim={{{bx}, {by}, {bz}}}, sharedMem={shared}, …"
        )),
        _ => None,
    }
}

/// The parameter's name, and what is wrong with it.
pub fn blame(status: u32, refused: Option<&Refused>) -> Option<(&'static str, String)> {
    let refused = refused?;
    match (status, refused.request, &refused.numbers[..]) {
        (OUT_OF_MEMORY, Request::Allocation, &[size]) => {
            Some(("size", format!("there was no room for {}", bytes(size))))
        }
        (
            INVALID_VALUE | INVALID_CONFIGURATION | OUT_OF_RESOURCES,
            Request::Launch,
            &[gx, gy, gz, bx, by, bz, shared],
        ) => launch(status, [gx, gy, gz], [bx, by, bz], shared),
        _ => None,
    }
}

fn launch(
    status: u32,
    grid: [u64; 3],
    block: [u64; 3],
    shared: u64,
) -> Option<(&'static str, String)> {
    let threads = block.into_iter().fold(1, u64::saturating_mul);
    if threads > MAX_THREADS {
        return Some((
            "blockDim",
            format!("{threads} threads are more than a block's {MAX_THREADS}"),
        ));
    }
    for (name, sizes, limits) in [("blockDim", block, MAX_BLOCK), ("gridDim", grid, MAX_GRID)] {
        let mut axes = "xyz".chars().zip(sizes).zip(limits);
        if let Some(((axis, size), limit)) = axes.find(|&((_, it), limit)| it == 0 || it > limit) {
            return Some((name, format!("{axis} is {size}, and must be from 1 to {limit}")));
        }
    }
    if status == OUT_OF_RESOURCES {
        return Some(("blockDim", format!("the kernel's registers do not fit {threads} threads")));
    }
    (shared > DEFAULT_SHARED_BYTES).then(|| {
        let rule = "beyond 48 KiB, a kernel needs cudaFuncAttributeMaxDynamicSharedMemorySize";
        ("sharedMem", format!("it is {}; {rule}", bytes(shared)))
    })
}
