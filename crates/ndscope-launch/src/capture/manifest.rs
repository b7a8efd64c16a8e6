//! Turns the library's description of a launch into a manifest's arguments and memory.

use ndscope_format::capture::{self as raw, Launch, Passed};
use ndscope_format::opencl::constants::{self as cl, Group};
use ndscope_model::capsule::{
    Access, Addressing, Argument, Captured, Contents, FORMAT, Filter, Given, Hex, Image, ImageKind,
    Manifest, Memory, Sampler, Storage,
};

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim().to_owned()
}

pub fn first_argument(launch: &Launch, region: usize) -> usize {
    let leads_there =
        |it: &raw::Argument| it.passed == Passed::Region && it.region == region as u64;
    launch.arguments.iter().position(leads_there).unwrap_or(0)
}

/// Memory is named by the index of its first argument.
pub fn memory_name(launch: &Launch, region: usize) -> String {
    format!("arg{}", first_argument(launch, region))
}

pub fn contents(file: String, hash: u64) -> Contents {
    Contents::Raw { file, xxh64: Some(format!("{hash:016x}")) }
}

/// Without its program and the memory's contents.
pub fn outline(launch: &Launch, captured: Captured) -> Manifest {
    let given = |sizes: &[u64]| (!sizes.is_empty()).then(|| sizes.to_vec());
    let memory = |(index, region)| (memory_name(launch, index), memory(region));
    Manifest {
        format: FORMAT.into(),
        kernel: text(&launch.kernel),
        global: launch.global.clone(),
        local: given(&launch.local),
        offset: given(&launch.offset).filter(|offset| offset.iter().any(|&it| it != 0)),
        arguments: launch.arguments.iter().map(|it| argument(launch, it)).collect(),
        memory: launch.regions.iter().enumerate().map(memory).collect(),
        captured: Some(Captured {
            device: text(&launch.device),
            platform: text(&launch.platform),
            driver_version: text(&launch.driver_version),
            ..captured
        }),
        ..Manifest::default()
    }
}

fn argument(launch: &Launch, argument: &raw::Argument) -> Argument {
    let given = match argument.passed {
        Passed::Region => {
            let region = &launch.regions[argument.region as usize];
            let is_part = !region.is_svm && argument.bytes != region.bytes;
            let name = memory_name(launch, argument.region as usize);
            Given::Memory {
                name,
                offset: argument.offset,
                bytes: is_part.then_some(argument.bytes),
            }
        }
        // Or a null buffer, which only the kernel's signature tells. The driver gets the same.
        Passed::Nothing => Given::Local { bytes: argument.bytes },
        Passed::Sampler => Given::Sampler(sampler(argument.sampler)),
        _ => Given::Bytes(Hex(argument.value.to_vec())),
    };
    let name = Some(text(&argument.name)).filter(|name| !name.is_empty());
    Argument { name, type_name: None, given }
}

fn sampler([normalized, addressing, filter]: [u32; 3]) -> Sampler {
    use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
    let mut modes = [ClampToEdge, Clamp, Repeat, MirroredRepeat].into_iter();
    Sampler {
        normalized: normalized != 0,
        addressing: modes.find(|&mode| mode as u32 == addressing).unwrap_or(Addressing::None),
        filter: if filter == cl::CL_FILTER_LINEAR { Filter::Linear } else { Filter::Nearest },
    }
}

fn memory(region: &raw::Region) -> Memory {
    let has = |flag| region.flags & flag != 0;
    let written = region.written.as_chunks().0;
    Memory {
        bytes: region.image.is_none().then_some(region.bytes),
        image: region.image.as_ref().map(image),
        storage: match () {
            () if region.is_svm => Storage::Svm,
            () if has(cl::CL_MEM_USE_HOST_PTR) => Storage::Host,
            () if has(cl::CL_MEM_ALLOC_HOST_PTR) => Storage::Pinned,
            () => Storage::Device,
        },
        access: match () {
            () if has(cl::CL_MEM_READ_ONLY) => Access::ReadOnly,
            () if has(cl::CL_MEM_WRITE_ONLY) => Access::WriteOnly,
            () => Access::ReadWrite,
        },
        written: (written != [[0, region.bytes]]).then(|| written.to_vec()),
        ..Memory::default()
    }
}

fn image(image: &raw::Image) -> Image {
    let kind = ImageKind::ALL.into_iter().find(|&kind| kind as u32 == image.kind);
    let kind = kind.unwrap_or(ImageKind::Volume);
    let name =
        |code: u32| Group::Name.name(code.into()).map_or(format!("{code:#x}"), str::to_owned);
    let size = image.size[..kind.extents()].to_vec();
    Image { kind, size, order: name(image.order), channel: name(image.channel) }
}
