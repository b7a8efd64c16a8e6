//! Under `--hash-outputs`, new memory starts as zeros. Its contents are undefined, so the program
//! may not rely on others, and whatever lay there would make any two runs differ.

use super::memories::{Mem, Shape, Svm};
use crate::linux;
use crate::opencl::call::Call;
use crate::opencl::collecting::is_in_callback;
use ndscope_format::opencl::{constants as cl, number};

/// As large as a pixel's colour.
static ZEROS: [u32; 4] = [0; 4];

pub fn fill_object(call: &Call<'_>, mem: &Mem) {
    let (driver, zeros) = (call.driver, ZEROS.as_ptr() as usize);
    with_queue(call, |queue| match &mem.shape {
        Shape::Buffer => {
            let fill = [queue, mem.root, zeros, 1, 0, mem.span.end, 0, 0, 0];
            driver.command(driver.function(number::clEnqueueFillBuffer), &fill);
        }
        Shape::Image(image) => {
            let origin = [0_usize; 3];
            let fill =
                [queue, mem.root, zeros, origin.as_ptr() as _, image.size.as_ptr() as _, 0, 0, 0];
            driver.command(driver.function(number::clEnqueueFillImage), &fill);
        }
        Shape::LayeredImage | Shape::Pipe => {}
    });
}

pub fn fill_svm(call: &Call<'_>, svm: Svm) {
    with_queue(call, |queue| {
        let function = match svm.is_unified {
            true => call.driver.extension(queue, c"clEnqueueMemFillINTEL"),
            false => call.driver.function(number::clEnqueueSVMMemFill),
        };
        let fill = [queue, svm.start, ZEROS.as_ptr() as usize, 1, svm.end - svm.start, 0, 0, 0];
        call.driver.command(function, &fill);
    });
}

/// Lends `enqueue` a queue of its own, on which nothing of the program's waits, and finishes it.
fn with_queue(call: &Call<'_>, enqueue: impl FnOnce(usize)) {
    let (driver, context) = (call.driver, call.arguments[0]);
    // A callback may have the very thread that the fill needs.
    if !driver.thread.process.wishes.hash_outputs || is_in_callback() {
        return;
    }
    let devices = || driver.ask(number::clGetContextInfo, context).list(cl::CL_CONTEXT_DEVICES);
    let device =
        call.argument("device").filter(|&it| it != 0).or_else(|| devices().first().copied());
    linux::uncancelled(|| {
        if let Ok(queue) =
            driver.create(number::clCreateCommandQueue, &[context, device.unwrap_or(0), 0])
        {
            enqueue(queue);
            driver.tell(number::clFinish, queue);
            driver.release_queue(queue);
        }
    });
}
