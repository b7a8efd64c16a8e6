//! Finds the memory that a launch's arguments lead to. Arguments that overlap share one region,
//! so that they overlap in a replay too.

use super::ledger::Value;
use super::memories::{self, Mem, Memories, Shape};
use super::pieces::{Origin, Part};
use crate::opencl::driver::Driver;
use ndscope_format::capture::{Argument, Passed, Region};
use ndscope_format::opencl::{constants as cl, number};

const HIDDEN: u64 = cl::CL_MEM_HOST_NO_ACCESS | cl::CL_MEM_HOST_WRITE_ONLY;
const RESTRICTED: u64 = cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY;
const MAX_NAME_BYTES: usize = 128;

#[derive(Default)]
pub struct Layout {
    pub arguments: Vec<Argument>,
    pub regions: Vec<Region>,
    pub parts: Vec<Part>,
}

impl Layout {
    pub fn of(values: &[Value], memories: &Memories) -> Self {
        let mut layout = Self { arguments: values.iter().map(plain).collect(), ..Self::default() };
        let object = |(index, value): (usize, &Value)| match *value {
            Value::Mem(address) => Some((index, address, memories.object(address)?)),
            _ => None,
        };
        let objects: Vec<_> = values.iter().enumerate().filter_map(object).collect();
        for (index, value) in values.iter().enumerate() {
            if layout.arguments[index].passed == Passed::Region {
                continue;
            }
            match (value, objects.iter().find(|it| it.0 == index)) {
                (&Value::Pointer(pointer), _) => layout.add_svm(pointer, values, memories),
                (_, Some(&(_, address, mem))) => match mem.shape {
                    Shape::Buffer => layout.add_buffers(mem, &objects, memories),
                    Shape::Image(_) => layout.add_image(address, mem, &objects, memories),
                    Shape::LayeredImage => layout.arguments[index].passed = Passed::LayeredImage,
                    Shape::Pipe => layout.arguments[index].passed = Passed::Pipe,
                },
                _ => {}
            }
        }
        for &(index, address, mem) in objects.iter().filter(|it| it.2.shape != Shape::Buffer) {
            let clashes = |&(_, other_address, other): &(usize, usize, &Mem)| {
                let is_written = mem.flags & other.flags & cl::CL_MEM_READ_ONLY == 0;
                other_address != address && overlap(mem, other) && is_written
            };
            if objects.iter().any(clashes) {
                layout.arguments[index].passed = Passed::AliasedImage;
            }
        }
        layout
    }

    /// Points an argument into the region that is added next.
    fn point(&mut self, index: usize, offset: usize, bytes: usize) {
        let argument = &mut self.arguments[index];
        (argument.passed, argument.region) = (Passed::Region, self.regions.len() as u64);
        (argument.offset, argument.bytes) = (offset as u64, bytes as u64);
    }

    fn add_part(&mut self, at: usize, bytes: usize, origin: Origin, flags: u64) {
        let (region, is_hidden) = (self.regions.len(), flags & HIDDEN != 0);
        self.parts.push(Part { region, at, bytes, origin, is_hidden });
    }

    fn add_svm(&mut self, pointer: usize, values: &[Value], memories: &Memories) {
        let Some(svm) = memories.svm_at(pointer) else { return };
        for (index, value) in values.iter().enumerate() {
            if let &Value::Pointer(pointer) = value
                && memories.svm_at(pointer).is_some_and(|it| it.start == svm.start)
            {
                self.point(index, pointer - svm.start, svm.end - pointer);
            }
        }
        let bytes = svm.end - svm.start;
        self.add_part(0, bytes, Origin::Svm { pointer: svm.start, is_unified: svm.is_unified }, 0);
        let (written, flags) = (memories.written(svm.start, &(0..bytes)), svm.flags);
        self.regions.push(Region {
            bytes: bytes as u64,
            flags,
            is_svm: true,
            image: None,
            written,
        });
    }

    fn add_image(
        &mut self,
        address: usize,
        mem: &Mem,
        all: &[(usize, usize, &Mem)],
        memories: &Memories,
    ) {
        let Shape::Image(image) = &mem.shape else { return };
        let bytes = memories::packed(image);
        all.iter().filter(|it| it.1 == address).for_each(|it| self.point(it.0, 0, bytes));
        match memories.object(mem.root).filter(|_| image.kind == cl::CL_MEM_OBJECT_IMAGE1D_BUFFER) {
            // PoCL 3 crashes on a copy from such an image, whose pixels are its buffer's bytes.
            Some(root) if root.shape == Shape::Buffer => {
                self.add_part(
                    0,
                    bytes,
                    Origin::Buffer { mem: mem.root, offset: mem.span.start },
                    root.flags,
                );
            }
            _ => self.add_part(
                0,
                bytes,
                Origin::Image { mem: address, image: image.clone() },
                mem.flags,
            ),
        }
        let written = match mem.root == address {
            true => memories.written(address, &mem.span),
            false => vec![0, bytes as u64],
        };
        let (flags, image) = (mem.flags, Some(image.clone()));
        self.regions.push(Region { bytes: bytes as u64, flags, is_svm: false, image, written });
    }

    /// Of a parent, only what the arguments cover is read: it may be a pool of all the device's memory.
    fn add_buffers(&mut self, first: &Mem, all: &[(usize, usize, &Mem)], memories: &Memories) {
        let buffers = || all.iter().filter(|it| it.2.shape == Shape::Buffer);
        let mut whole = first.clone();
        for (_, _, mem) in buffers().cycle().take(all.len() * all.len()) {
            if overlap(&whole, mem) {
                whole.span = whole.span.start.min(mem.span.start)..whole.span.end.max(mem.span.end);
                whole.flags &= mem.flags | !RESTRICTED;
            }
        }
        let mut members: Vec<_> = buffers().filter(|it| overlap(&whole, it.2)).collect();
        members.sort_by_key(|it| it.2.span.start);
        let mut reached = whole.span.start;
        for &(index, address, mem) in members {
            self.point(index, mem.span.start - whole.span.start, mem.span.len());
            if mem.span.end > reached {
                let origin = Origin::Buffer { mem: address, offset: reached - mem.span.start };
                self.add_part(
                    reached - whole.span.start,
                    mem.span.end - reached,
                    origin,
                    mem.flags,
                );
                reached = mem.span.end;
            }
        }
        let (bytes, written) = (whole.span.len() as u64, memories.written(whole.root, &whole.span));
        self.regions.push(Region {
            bytes,
            flags: whole.flags,
            is_svm: false,
            image: None,
            written,
        });
    }

    /// Adds what only the driver knows.
    pub fn ask(&mut self, driver: Driver<'_>, kernel: usize, values: &[Value]) {
        for (index, (argument, value)) in self.arguments.iter_mut().zip(values).enumerate() {
            let info = driver.ask(number::clGetKernelArgInfo, kernel).about(index);
            let mut name = info.text(cl::CL_KERNEL_ARG_NAME);
            name.truncate(MAX_NAME_BYTES);
            argument.name = name.into();
            if let &Value::Sampler(sampler) = value {
                let info = driver.ask(number::clGetSamplerInfo, sampler);
                argument.sampler = [
                    cl::CL_SAMPLER_NORMALIZED_COORDS,
                    cl::CL_SAMPLER_ADDRESSING_MODE,
                    cl::CL_SAMPLER_FILTER_MODE,
                ]
                .map(|name| info.value(name).unwrap_or(0));
            }
        }
    }
}

fn overlap(one: &Mem, other: &Mem) -> bool {
    one.root == other.root && one.span.start < other.span.end && other.span.start < one.span.end
}

/// The argument as it is unless it leads to known memory.
fn plain(value: &Value) -> Argument {
    let (passed, bytes, value): (_, _, &[u8]) = match value {
        Value::Unset | Value::Mem(_) => (Passed::Unset, 0, &[]),
        Value::Bytes(bytes) => (Passed::Value, bytes.len(), bytes),
        Value::Nothing(bytes) => (Passed::Nothing, *bytes, &[]),
        Value::Sampler(_) => (Passed::Sampler, 0, &[]),
        Value::Queue => (Passed::Queue, 0, &[]),
        Value::Pointer(_) => (Passed::StrayPointer, 0, &[]),
    };
    let (name, region, offset, sampler) = Default::default();
    Argument { passed, name, value: value.into(), bytes: bytes as u64, region, offset, sampler }
}
