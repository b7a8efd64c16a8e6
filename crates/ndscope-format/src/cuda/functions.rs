//! What ndscope must know about a function of CUDA's runtime or driver, from the name that CUPTI
//! gives it. The runtime calls the driver, so only the driver's parameters are ever read. They are
//! counted in 64-bit words of CUPTI's `…_params` structure.

use crate::records::ObjectKind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effect {
    /// Word 0 points to the new object.
    Create(Resource, Size),
    /// Word 0 is the object.
    Destroy(Resource),
    /// Words 0 and 3 are an address and the physical memory that it keeps alive.
    Map,
    /// Words 0 and 1 are the start and the size of some mappings.
    Unmap,
    /// Seven 32-bit sizes follow word 0.
    Launch,
    /// Word 0 points to those sizes.
    LaunchConfigured,
    StartProfiling,
    StopProfiling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    DeviceMemory,
    HostMemory,
    Array,
    /// From `cuMemCreate`. It belongs to no context.
    PhysicalMemory,
    Stream,
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Size {
    Nothing,
    /// Word 1.
    Bytes,
    /// What word 1 points to, times word 3.
    Pitched,
    /// Word 1 points to a descriptor with this many extents, then the format and the channels.
    Array(usize),
    /// As an array with three extents; the levels follow word 1.
    Mipmaps,
}

impl Resource {
    pub fn kind(self) -> ObjectKind {
        match self {
            Self::Stream => ObjectKind::Queue,
            Self::Event => ObjectKind::Event,
            _ => ObjectKind::Mem,
        }
    }
}

pub const EFFECTS: &[(&str, Effect)] = {
    use {Effect::*, Resource::*};
    &[
        ("cuMemAlloc_v2", Create(DeviceMemory, Size::Bytes)),
        ("cuMemAllocManaged", Create(DeviceMemory, Size::Bytes)),
        ("cuMemAllocAsync", Create(DeviceMemory, Size::Bytes)),
        ("cuMemAllocFromPoolAsync", Create(DeviceMemory, Size::Bytes)),
        ("cuMemAllocPitch_v2", Create(DeviceMemory, Size::Pitched)),
        ("cuMemFree_v2", Destroy(DeviceMemory)),
        ("cuMemFreeAsync", Destroy(DeviceMemory)),
        ("cuMemAllocHost_v2", Create(HostMemory, Size::Bytes)),
        ("cuMemHostAlloc", Create(HostMemory, Size::Bytes)),
        ("cuMemFreeHost", Destroy(HostMemory)),
        ("cuArrayCreate_v2", Create(Array, Size::Array(2))),
        ("cuArray3DCreate_v2", Create(Array, Size::Array(3))),
        ("cuMipmappedArrayCreate", Create(Array, Size::Mipmaps)),
        ("cuArrayDestroy", Destroy(Array)),
        ("cuMipmappedArrayDestroy", Destroy(Array)),
        ("cuMemCreate", Create(PhysicalMemory, Size::Bytes)),
        ("cuMemRelease", Destroy(PhysicalMemory)),
        ("cuMemMap", Map),
        ("cuMemUnmap", Unmap),
        ("cuStreamCreate", Create(Stream, Size::Nothing)),
        ("cuStreamCreateWithPriority", Create(Stream, Size::Nothing)),
        ("cuStreamDestroy_v2", Destroy(Stream)),
        ("cuEventCreate", Create(Event, Size::Nothing)),
        ("cuEventDestroy_v2", Destroy(Event)),
        ("cuLaunchKernel", Launch),
        ("cuLaunchCooperativeKernel", Launch),
        ("cuLaunchKernelEx", LaunchConfigured),
        ("cuProfilerStart", StartProfiling),
        ("cuProfilerStop", StopProfiling),
    ]
};

pub fn effect(cupti_name: &str) -> Option<Effect> {
    let name = cupti_name.strip_suffix("_ptsz").unwrap_or(cupti_name);
    EFFECTS.iter().find(|known| known.0 == name).map(|known| known.1)
}

/// "cudaMemcpy" for "cudaMemcpy_ptds_v7000": the name that the program's source has.
pub fn source_name(cupti_name: &str) -> &str {
    let is_variant = |suffix: &str| {
        let version = suffix.strip_prefix('v').filter(|digits| digits.parse::<u32>().is_ok());
        version.is_some() || matches!(suffix, "ptsz" | "ptds")
    };
    match cupti_name.rsplit_once('_') {
        Some((rest, suffix)) if is_variant(suffix) => source_name(rest),
        _ => cupti_name,
    }
}

pub fn is_of_driver(name: &str) -> bool {
    !name.trim_start_matches('_').starts_with("cuda")
}

/// "Memcpy" for `cudaMemcpy` and for `cuMemcpy`.
pub fn verb(name: &str) -> &str {
    name.trim_start_matches('_').trim_start_matches("cuda").trim_start_matches("cu")
}

pub fn launches_kernels(name: &str) -> bool {
    let verb = verb(name);
    verb == "GraphLaunch" || verb.starts_with("Launch") && !verb.starts_with("LaunchHostFunc")
}

pub fn transfers(name: &str) -> bool {
    ["Memcpy", "Memset"].iter().any(|start| verb(name).starts_with(start))
}

/// Whether it does nothing but wait for the device.
pub fn is_wait(name: &str) -> bool {
    name.ends_with("Synchronize")
}

pub fn returns_status(name: &str) -> bool {
    !matches!(name, "cudaGetErrorName" | "cudaGetErrorString" | "cudaCreateChannelDesc")
}

/// Whether an error that it returns is that of an earlier call.
pub fn repeats_errors(name: &str) -> bool {
    matches!(name, "cudaGetLastError" | "cudaPeekAtLastError")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variants_of_a_function_share_its_name() {
        for (cupti, source) in [
            ("cudaMemcpy_ptds_v7000", "cudaMemcpy"),
            ("cuMemcpyDtoHAsync_v2_ptsz", "cuMemcpyDtoHAsync"),
            ("__cudaLaunchKernel_v13000", "__cudaLaunchKernel"),
            ("cuInit", "cuInit"),
        ] {
            assert_eq!(source_name(cupti), source);
        }
        assert_eq!(effect("cuMemFreeAsync_ptsz"), Some(Effect::Destroy(Resource::DeviceMemory)));
        // The first version has 32-bit sizes.
        assert_eq!(effect("cuMemAlloc"), None);
    }
}
