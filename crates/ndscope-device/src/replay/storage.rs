//! A queue, and one allocation on its device, whether a buffer, an image or SVM.

use super::Target;
use crate::error::{During, Error};
use crate::loader::{cl, cl_new, loader};
use cl3::memory::{CL_BUFFER_CREATE_TYPE_REGION, cl_buffer_region, cl_image_desc, cl_image_format};
use ndscope_capsule::Pixel;
use ndscope_format::opencl::constants as names;
use ndscope_model::capsule::{Image, ImageKind};
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::event::Event;
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_context, cl_mem};
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::{null, null_mut};

const CHUNK_BYTES: u64 = 4 << 20;
/// The pattern of a fill. Some drivers copy it piece by piece, so it is long.
pub(super) const ZEROS_BYTES: u64 = 64;

pub(super) struct Bench {
    pub queue: CommandQueue,
    pub context: Context,
    pub target: Target,
    /// Of a sub-buffer's offset, in bytes.
    pub alignment: u64,
}

impl Bench {
    pub fn open(device: Device, mut target: Target) -> Result<Self, Error> {
        let context = Context::from_device(&device).during("clCreateContext")?;
        // Deprecated since 2.0, but the only form that every driver has.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, CL_QUEUE_PROFILING_ENABLE)
            .during("clCreateCommandQueue")?;
        let mut marker = null_mut();
        if cl!(clEnqueueMarkerWithWaitList(queue.get(), 0, null(), &mut marker)).is_ok() {
            let marker = Event::new(marker);
            queue.finish().during("clFinish")?;
            // Old versions of rusticl answer 0, 1, 2 and 3 for any command's four times.
            target.is_timed_by_host = marker.profiling_command_end().is_ok_and(|it| it == 3);
        }
        let alignment = device.mem_base_addr_align().during("clGetDeviceInfo")? / 8;
        Ok(Self { queue, context, target, alignment: alignment.max(1).into() })
    }
}

/// A buffer or an image, which is released when it is dropped.
pub(super) struct Mem(pub cl_mem);

impl Drop for Mem {
    fn drop(&mut self) {
        _ = cl!(clReleaseMemObject(self.0));
    }
}

impl Mem {
    pub fn part(&self, range: &Range<u64>) -> Result<Self, Error> {
        let (origin, size) = (range.start as usize, (range.end - range.start) as usize);
        let region = cl_buffer_region { origin, size };
        let region = (&raw const region).cast();
        cl_new!(clCreateSubBuffer(self.0, 0, CL_BUFFER_CREATE_TYPE_REGION, region)).map(Self)
    }

    /// `buffer` holds the pixels of an image that lies in one.
    pub fn image(
        bench: &Bench,
        flags: u64,
        (image, pixel): (&Image, Pixel),
        buffer: Option<&Self>,
    ) -> Result<Self, Error> {
        let format = cl_image_format {
            image_channel_order: pixel.order,
            image_channel_data_type: pixel.channel,
        };
        let [width, second, third] = extents(image);
        let (height, depth, layers) = match image.kind {
            ImageKind::Line | ImageKind::LineInBuffer => (0, 0, 0),
            ImageKind::Lines => (0, 0, second),
            ImageKind::Plane => (second, 0, 0),
            ImageKind::Planes => (second, 0, third),
            ImageKind::Volume => (second, third, 0),
        };
        let description = cl_image_desc {
            image_type: image.kind as u32,
            image_width: width,
            image_height: height,
            image_depth: depth,
            image_array_size: layers,
            image_row_pitch: 0,
            image_slice_pitch: 0,
            num_mip_levels: 0,
            num_samples: 0,
            buffer: buffer.map_or(null_mut(), |it| it.0),
        };
        cl_new!(clCreateImage(bench.context.get(), flags, &format, &description, null_mut()))
            .map(Self)
    }
}

pub(super) fn extents(image: &Image) -> [usize; 3] {
    std::array::from_fn(|axis| image.size.get(axis).map_or(1, |&it| it as usize))
}

#[repr(align(4096))]
pub(super) struct Page(#[expect(dead_code, reason = "only the driver reads it")] [u8; 4096]);

pub(super) struct Svm(pub *mut c_void, cl_context);

impl Drop for Svm {
    fn drop(&mut self) {
        _ = loader().map(|it| it.clSVMFree(self.1, self.0));
    }
}

/// The queue must be idle when it is dropped.
pub(super) enum Storage {
    /// With the host's memory that it uses, which is dropped after it.
    Buffer {
        mem: Mem,
        _host: Vec<Page>,
    },
    Image {
        mem: Mem,
        extents: [usize; 3],
        pixel_bytes: u64,
    },
    Svm(Svm),
}

fn no_room(call: &'static str) -> Error {
    let (name, code) =
        ("CL_MEM_OBJECT_ALLOCATION_FAILURE", names::CL_MEM_OBJECT_ALLOCATION_FAILURE);
    Error::Call { call, name, code }
}

impl Storage {
    pub fn buffer(bench: &Bench, flags: u64, bytes: u64) -> Result<Self, Error> {
        let (mut host, mut start) = (Vec::<Page>::new(), null_mut());
        if flags & names::CL_MEM_USE_HOST_PTR != 0 {
            let pages = (bytes as usize).div_ceil(size_of::<Page>());
            host.try_reserve_exact(pages).map_err(|_| no_room("malloc"))?;
            start = host.as_mut_ptr().cast();
        }
        let mem = cl_new!(clCreateBuffer(bench.context.get(), flags, bytes as usize, start))?;
        Ok(Self::Buffer { mem: Mem(mem), _host: host })
    }

    pub fn svm(bench: &Bench, flags: u64, bytes: u64) -> Result<Self, Error> {
        let context = bench.context.get();
        let start = loader()?.clSVMAlloc(context, flags, bytes as usize, 0);
        let start = start.filter(|it| !it.is_null()).ok_or_else(|| no_room("clSVMAlloc"))?;
        Ok(Self::Svm(Svm(start, context)))
    }

    /// Null for SVM.
    pub fn mem(&self) -> cl_mem {
        match self {
            Self::Buffer { mem, .. } | Self::Image { mem, .. } => mem.0,
            Self::Svm(_) => null_mut(),
        }
    }

    /// Fills a buffer on the device, and waits for that. `bytes` is a multiple of [`ZEROS_BYTES`].
    pub fn zero(&self, bench: &Bench, bytes: u64) -> Result<(), Error> {
        let (zeros, mut event) = ([0_u8; ZEROS_BYTES as usize], null_mut());
        let (queue, from, size) = (bench.queue.get(), zeros.as_ptr().cast(), bytes as usize);
        cl!(clEnqueueFillBuffer(
            queue,
            self.mem(),
            from,
            zeros.len(),
            0,
            size,
            0,
            null(),
            &mut event
        ))?;
        Event::new(event).wait().during("clEnqueueFillBuffer")
    }

    /// The parts in which to move `bytes` to or from it. Each holds whole elements of `unit`
    /// bytes, and for an image whole rows of one plane.
    pub fn chunks(&self, bytes: u64, unit: u64) -> impl Iterator<Item = Range<u64>> + use<> {
        let (unit, plane) = match *self {
            Self::Image { extents: [width, rows, _], pixel_bytes, .. } => {
                (width as u64 * pixel_bytes, (width * rows) as u64 * pixel_bytes)
            }
            _ => (unit * size_of::<u64>() as u64, bytes),
        };
        let step = (CHUNK_BYTES / unit).max(1) * unit;
        (0..bytes).step_by(plane as usize).flat_map(move |start| {
            let end = start + plane;
            (start..end).step_by(step as usize).map(move |from| from..end.min(from + step))
        })
    }

    /// The origin and the region of one of an image's [`chunks`](Self::chunks).
    fn rows(extents: [usize; 3], pixel_bytes: u64, start: u64, bytes: usize) -> [[usize; 3]; 2] {
        let row_bytes = extents[0] * pixel_bytes as usize;
        let row = start as usize / row_bytes;
        [[0, row % extents[1], row / extents[1]], [extents[0], bytes / row_bytes, 1]]
    }

    pub fn write(&self, bench: &Bench, start: u64, chunk: &[u8]) -> Result<(), Error> {
        let (queue, at, size, from) =
            (bench.queue.get(), start as usize, chunk.len(), chunk.as_ptr().cast());
        let (wait, none, event) = (CL_BLOCKING, null(), null_mut());
        match self {
            Self::Buffer { mem, .. } => {
                cl!(clEnqueueWriteBuffer(queue, mem.0, wait, at, size, from, 0, none, event))
            }
            Self::Image { mem, extents, pixel_bytes } => {
                let rows = Self::rows(*extents, *pixel_bytes, start, size);
                let [at, size] = rows.each_ref().map(|it| it.as_ptr());
                let from = from.cast_mut();
                cl!(clEnqueueWriteImage(queue, mem.0, wait, at, size, 0, 0, from, 0, none, event))
            }
            Self::Svm(svm) => {
                let to = svm.0.wrapping_byte_add(at);
                cl!(clEnqueueSVMMemcpy(queue, wait, to, from, size, 0, none, event))
            }
        }
    }

    pub fn read(&self, bench: &Bench, start: u64, chunk: &mut [u8]) -> Result<(), Error> {
        let (queue, at, size, to) =
            (bench.queue.get(), start as usize, chunk.len(), chunk.as_mut_ptr().cast());
        let (wait, none, event) = (CL_BLOCKING, null(), null_mut());
        match self {
            Self::Buffer { mem, .. } => {
                cl!(clEnqueueReadBuffer(queue, mem.0, wait, at, size, to, 0, none, event))
            }
            Self::Image { mem, extents, pixel_bytes } => {
                let rows = Self::rows(*extents, *pixel_bytes, start, size);
                let [at, size] = rows.each_ref().map(|it| it.as_ptr());
                cl!(clEnqueueReadImage(queue, mem.0, wait, at, size, 0, 0, to, 0, none, event))
            }
            Self::Svm(svm) => {
                let from = svm.0.wrapping_byte_add(at);
                cl!(clEnqueueSVMMemcpy(queue, wait, to, from, size, 0, none, event))
            }
        }
    }

    /// Enqueues a copy of all of `other`, which is of the same kind and size.
    pub fn copy_from(&self, bench: &Bench, other: &Self, bytes: u64) -> Result<(), Error> {
        let (queue, size, none, event) = (bench.queue.get(), bytes as usize, null(), null_mut());
        match (other, self) {
            (Self::Buffer { mem: from, .. }, Self::Buffer { mem: to, .. }) => {
                cl!(clEnqueueCopyBuffer(queue, from.0, to.0, 0, 0, size, 0, none, event))
            }
            (Self::Image { mem: from, .. }, Self::Image { mem: to, extents, .. }) => {
                let (zero, all) = ([0_usize; 3], extents.as_ptr());
                let zero = zero.as_ptr();
                cl!(clEnqueueCopyImage(queue, from.0, to.0, zero, zero, all, 0, none, event))
            }
            (Self::Svm(from), Self::Svm(to)) => {
                cl!(clEnqueueSVMMemcpy(queue, CL_NON_BLOCKING, to.0, from.0, size, 0, none, event))
            }
            _ => unreachable!("a pristine copy is made like its original"),
        }
    }
}
