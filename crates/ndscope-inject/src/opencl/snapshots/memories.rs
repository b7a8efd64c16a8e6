//! Where each memory object lies, and which of its bytes anything may have written.

use super::ranges::Ranges;
use super::{ledger, zeros};
use crate::opencl::call::Call;
use crate::opencl::driver::Driver;
use ndscope_format::capture::Image;
use ndscope_format::opencl::{constants as cl, number};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

const FROM_HOST: u64 = cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR;
/// Vendors' flags lie above the standard's, and some stand for storage that others fill.
const STANDARD_FLAGS: u64 = 2 * cl::CL_MEM_KERNEL_READ_AND_WRITE - 1;

#[derive(Clone)]
pub struct Mem {
    /// The object that owns the storage: itself, unless it is a sub-buffer or an image of a buffer.
    pub root: usize,
    /// Its bytes in the root.
    pub span: Range<usize>,
    /// With those of the objects that it was made from.
    pub flags: u64,
    pub shape: Shape,
}

#[derive(Clone, PartialEq)]
pub enum Shape {
    Buffer,
    Image(Image),
    LayeredImage,
    Pipe,
}

#[derive(Clone, Copy)]
pub struct Svm {
    pub start: usize,
    pub end: usize,
    pub flags: u64,
    /// It came from Intel's extension, which has its own functions.
    pub is_unified: bool,
}

#[derive(Default)]
pub struct Memories {
    objects: BTreeMap<usize, Mem>,
    pub svm: BTreeMap<usize, Svm>,
    /// By root, or by the start of an SVM allocation.
    written: BTreeMap<usize, Ranges>,
    /// The SVM allocations that are newer than the last launch.
    untouched_svm: BTreeSet<usize>,
    pub has_unseen_writers: bool,
}

impl Memories {
    pub fn object(&self, address: usize) -> Option<&Mem> {
        self.objects.get(&address)
    }

    /// A pointer just past the end belongs to the allocation too, as in C.
    pub fn svm_at(&self, pointer: usize) -> Option<Svm> {
        self.svm.range(..=pointer).next_back().map(|it| *it.1).filter(|it| pointer <= it.end)
    }

    pub fn free_svm(&mut self, pointer: usize) {
        if self.svm.remove(&pointer).is_some() {
            self.written.remove(&pointer);
            self.untouched_svm.remove(&pointer);
        }
    }

    pub fn written(&self, root: usize, window: &Range<usize>) -> Vec<u64> {
        match self.written.get(&root) {
            Some(written) if !self.has_unseen_writers => written.within(window),
            _ => vec![0, window.len() as u64],
        }
    }

    /// Any launch may reach any allocation, through a pointer that is stored or inside a value.
    pub fn kernel_may_write_svm(&mut self) {
        while let Some(start) = self.untouched_svm.pop_first() {
            self.write_svm(start, usize::MAX);
        }
    }

    pub fn write_all(&mut self, address: usize) {
        if let Some(mem) = self.objects.get(&address) {
            self.written.entry(mem.root).or_default().add(mem.span.clone());
        }
    }

    fn write_svm(&mut self, pointer: usize, bytes: usize) {
        if let Some(svm) = self.svm_at(pointer) {
            let start = pointer - svm.start;
            self.written.entry(svm.start).or_default().add(start..start.saturating_add(bytes));
        }
    }

    /// In a buffer's bytes, or in an image's pixels.
    fn write(&mut self, address: usize, origin: [usize; 3], size: [usize; 3], pitch: [usize; 2]) {
        let Some(mem) = self.objects.get(&address) else { return };
        let written = self.written.entry(mem.root).or_default();
        match &mem.shape {
            Shape::Buffer => written.add_box(mem.span.start, origin, size, pitch),
            Shape::Image(image) if mem.root == address => {
                let pixel = image.pixel_bytes as usize;
                let in_bytes = |[x, y, z]: [usize; 3]| [x * pixel, y, z];
                let [row, rows, _] = in_bytes(image.size.map(|extent| extent as usize));
                written.add_box(0, in_bytes(origin), in_bytes(size), [row, row * rows]);
            }
            _ => written.add(mem.span.clone()),
        }
    }
}

pub fn created(call: &Call<'_>) {
    let (driver, address) = (call.driver, call.returned);
    let info = driver.ask(number::clGetMemObjectInfo, address);
    let kind = info.value(cl::CL_MEM_TYPE).unwrap_or(cl::CL_MEM_OBJECT_BUFFER);
    let shape = match kind {
        cl::CL_MEM_OBJECT_BUFFER => Shape::Buffer,
        cl::CL_MEM_OBJECT_PIPE => Shape::Pipe,
        _ => image(driver, address, kind),
    };
    let size: usize = info.value(cl::CL_MEM_SIZE).unwrap_or(0);
    let given_flags = call.argument("flags").unwrap_or(0) as u64;
    let flags = info.value(cl::CL_MEM_FLAGS).unwrap_or(0) | given_flags;
    let offset: usize = info.value(cl::CL_MEM_OFFSET).unwrap_or(0);
    // Some drivers do not name the buffer under an image.
    let in_description = call.argument("image_desc").and_then(|it| call.memory().word(it + 64));
    let parent = call.argument("buffer").or(in_description).unwrap_or(0);
    let has_properties = call.argument("properties").and_then(|it| call.memory().word(it));
    // The storage of OpenGL, EGL or Vulkan is written where ndscope does not see it.
    let is_shared = call.function.name.starts_with("clCreateFrom")
        || has_properties > Some(0)
        || given_flags > STANDARD_FLAGS;

    let mut ledger = ledger(driver);
    let memories = &mut ledger.memories;
    let mem = match (memories.objects.get(&parent), &shape) {
        (Some(parent), Shape::Buffer) => {
            let start = parent.span.start + offset;
            let access = cl::CL_MEM_READ_WRITE | cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY;
            let inherited = if flags & access == 0 { parent.flags } else { parent.flags & !access };
            Mem { root: parent.root, span: start..start + size, flags: flags | inherited, shape }
        }
        (Some(parent), _) => Mem { flags, shape, ..parent.clone() },
        (None, Shape::Image(image)) => Mem { root: address, span: 0..packed(image), flags, shape },
        (None, _) => Mem { root: address, span: 0..size, flags, shape },
    };
    // An unknown parent leaves the object as its own root.
    let is_blank = parent == 0 && flags & FROM_HOST == 0 && !is_shared;
    if mem.root == address {
        let mut written = Ranges::default();
        written.add(if is_blank { 0..0 } else { mem.span.clone() });
        memories.written.insert(address, written);
    }
    if flags & cl::CL_MEM_USE_HOST_PTR != 0 {
        memories.write_svm(call.argument("host_ptr").unwrap_or(0), size);
    }
    memories.objects.insert(address, mem.clone());
    drop(ledger);
    if is_blank {
        zeros::fill_object(call, &mem);
    }
}

/// The bytes of its pixels, without padding.
pub fn packed(image: &Image) -> usize {
    (image.size.iter().product::<u64>() * image.pixel_bytes) as usize
}

fn image(driver: Driver<'_>, address: usize, kind: u32) -> Shape {
    let info = driver.ask(number::clGetImageInfo, address);
    let several = |name| info.value(name).is_ok_and(|count: u32| count > 1);
    if several(cl::CL_IMAGE_NUM_MIP_LEVELS) || several(cl::CL_IMAGE_NUM_SAMPLES) {
        return Shape::LayeredImage;
    }
    let extent = |name| info.value(name).unwrap_or(1_u64).max(1);
    let (width, height) = (extent(cl::CL_IMAGE_WIDTH), extent(cl::CL_IMAGE_HEIGHT));
    let size = match kind {
        cl::CL_MEM_OBJECT_IMAGE2D => [width, height, 1],
        cl::CL_MEM_OBJECT_IMAGE3D => [width, height, extent(cl::CL_IMAGE_DEPTH)],
        cl::CL_MEM_OBJECT_IMAGE2D_ARRAY => [width, height, extent(cl::CL_IMAGE_ARRAY_SIZE)],
        cl::CL_MEM_OBJECT_IMAGE1D_ARRAY => [width, extent(cl::CL_IMAGE_ARRAY_SIZE), 1],
        _ => [width, 1, 1],
    };
    let [order, channel]: [u32; 2] = info.value(cl::CL_IMAGE_FORMAT).unwrap_or_default();
    Shape::Image(Image {
        kind,
        order,
        channel,
        size,
        pixel_bytes: extent(cl::CL_IMAGE_ELEMENT_SIZE),
    })
}

pub fn allocated(call: &Call<'_>) {
    let (start, bytes) = (call.returned, call.argument("size").unwrap_or(0));
    let flags = call.argument("flags").unwrap_or(0) as u64;
    let is_unified = call.function.number != number::clSVMAlloc;
    let svm = Svm { start, end: start + bytes, flags, is_unified };
    let needs_commands = match call.function.number {
        number::clSVMAlloc => flags & cl::CL_MEM_SVM_FINE_GRAIN_BUFFER == 0,
        function => function == number::clDeviceMemAllocINTEL,
    };
    let mut ledger = ledger(call.driver);
    ledger.memories.svm.insert(start, svm);
    ledger.memories.written.remove(&start);
    ledger.memories.untouched_svm.insert(start);
    ledger.memories.write_svm(start, if needs_commands { 0 } else { bytes });
    drop(ledger);
    zeros::fill_svm(call, svm);
}

/// Notes what a command that is no launch writes or frees. A map for reading counts too, since
/// drivers that share the host's memory keep what is written through it.
pub fn enqueued(call: &Call<'_>) {
    let three = |address| {
        let mut words = call.memory().words(address, 3).into_iter().flatten();
        [(); 3].map(|()| words.next().unwrap_or(0))
    };
    // Some drivers take 0 for an extent that an image does not have.
    let extents = |address| three(address).map(|extent| extent.max(1));
    let list =
        |count: usize, at| call.memory().words(at, count as u32 as usize).into_iter().flatten();
    let memories = &mut ledger(call.driver).memories;
    let line = |mem, at, bytes| (mem, [at, 0, 0], [bytes, 1, 1], [0, 0]);
    let block = |mem, origin, size, pitch| (mem, three(origin), extents(size), pitch);
    use number::*;
    #[allow(non_upper_case_globals)]
    let (mem, origin, size, pitch) = match (call.function.number, &call.arguments[1..]) {
        (clEnqueueWriteBuffer, &[mem, _, at, bytes, ..])
        | (clEnqueueFillBuffer | clEnqueueMapBuffer, &[mem, _, _, at, bytes, ..])
        | (clEnqueueCopyBuffer, &[_, mem, _, at, bytes, ..]) => line(mem, at, bytes),
        (clEnqueueWriteBufferRect, &[mem, _, origin, _, size, row, slice, ..])
        | (clEnqueueCopyBufferRect, &[_, mem, _, origin, size, _, _, row, slice, ..]) => {
            block(mem, origin, size, [row, slice])
        }
        (clEnqueueWriteImage | clEnqueueFillImage, &[mem, _, origin, size, ..])
        | (clEnqueueMapImage, &[mem, _, _, origin, size, ..])
        | (clEnqueueCopyImage | clEnqueueCopyBufferToImage, &[_, mem, _, origin, size, ..]) => {
            block(mem, origin, size, [0, 0])
        }
        (clEnqueueCopyImageToBuffer, &[image, mem, _, size, at, ..]) => {
            let Some(Shape::Image(image)) = memories.object(image).map(|it| &it.shape) else {
                return memories.write_all(mem);
            };
            line(mem, at, extents(size).iter().product::<usize>() * image.pixel_bytes as usize)
        }
        (clEnqueueSVMMemcpy | clEnqueueMemcpyINTEL, &[_, pointer, _, bytes, ..])
        | (clEnqueueSVMMemFill | clEnqueueMemFillINTEL, &[pointer, _, _, bytes, ..])
        | (clEnqueueMemsetINTEL, &[pointer, _, bytes, ..])
        | (clEnqueueReadBuffer, &[_, _, _, bytes, pointer, ..])
        | (clEnqueueSVMMap, &[_, _, pointer, bytes, ..]) => {
            return memories.write_svm(pointer, bytes);
        }
        (clEnqueueReadBufferRect, &[_, _, _, _, _, _, _, _, _, pointer, ..])
        | (clEnqueueReadImage, &[_, _, _, _, _, _, pointer, ..]) => {
            return memories.write_svm(pointer, usize::MAX);
        }
        (clEnqueueSVMFree, &[count, pointers, 0, ..]) => {
            return list(count, pointers).for_each(|pointer| memories.free_svm(pointer));
        }
        (clEnqueueNativeKernel, &[_, _, _, count, mems, ..]) => {
            memories.kernel_may_write_svm();
            return list(count, mems).for_each(|mem| memories.write_all(mem));
        }
        // Its commands were recorded by functions that ndscope does not cover.
        (clEnqueueCommandBufferKHR, _) => {
            return memories.written.values_mut().for_each(|it| it.add(0..usize::MAX));
        }
        _ => return,
    };
    memories.write(mem, origin, size, pitch);
}
