//! ndscope's own calls to a driver, which are never recorded.

use super::objects::Link;
use crate::thread::Thread;
use ndscope_format::opencl::constants::{
    CL_COMPLETE, CL_DEVICE_PLATFORM, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_INVALID_OPERATION,
    CL_QUEUE_DEVICE, CL_SUCCESS,
};
use ndscope_format::opencl::{DISPATCH_SLOTS, number};
use ndscope_format::records::{self, Attached};
use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// How many loaders and patched drivers one process may have.
pub const MAX_ROUTES: usize = 8;

/// One way to the drivers: the rest of a loader's chain, or a driver's table before the patch.
pub struct Route {
    pub is_layer: bool,
    /// The functions behind our hooks, or 0.
    pub next: [usize; DISPATCH_SLOTS],
    library: Vec<u8>,
    announced_in: AtomicU32,
}

static ROUTES: [Link<Route>; MAX_ROUTES] = [const { Link::new() }; MAX_ROUTES];
static ROUTE_COUNT: AtomicUsize = AtomicUsize::new(0);

impl Route {
    pub fn add(is_layer: bool, next: &[usize], library: Vec<u8>) -> Option<&'static Self> {
        let slot = ROUTES.get(ROUTE_COUNT.fetch_add(1, Relaxed))?;
        let next = std::array::from_fn(|index| next.get(index).copied().unwrap_or(0));
        let route = Self { is_layer, next, library, announced_in: AtomicU32::new(0) };
        slot.set(Some(Box::leak(Box::new(route))));
        slot.get()
    }
}

/// Records the routes that this process's file does not mention yet.
pub fn announce_routes(thread: &Thread) {
    let generation = thread.process.generation;
    for route in ROUTES.iter().filter_map(Link::get) {
        if route.announced_in.swap(generation, Relaxed) != generation {
            let kind = if route.is_layer { records::Route::Layer } else { records::Route::Patch };
            thread.process.file.note_api();
            thread.append(&Attached { route: kind, library: &route.library });
        }
    }
}

/// Calls through it must pass objects that a driver has just accepted or that ndscope holds.
#[derive(Clone, Copy)]
pub struct Driver<'a> {
    pub route: &'static Route,
    pub thread: &'a Thread,
}

/// What a `clGet…Info` function is asked about.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    driver: Driver<'a>,
    function: usize,
    object: usize,
    /// The device or index that some functions take after the object.
    detail: Option<usize>,
}

impl<'a> Driver<'a> {
    #[inline]
    pub fn ask(self, function: usize, object: usize) -> Subject<'a> {
        Subject { driver: self, function, object, detail: None }
    }

    #[inline]
    pub fn release_event(self, event: usize) {
        self.call(number::clReleaseEvent, [event, 0, 0, 0, 0, 0]);
    }

    /// `properties` ends with 0, or is empty for none.
    pub fn create_queue(
        self,
        context: usize,
        device: usize,
        properties: &[usize],
    ) -> Option<usize> {
        let list = if properties.is_empty() { 0 } else { properties.as_ptr() as usize };
        let arguments = [context, device, list, 0, 0, 0];
        self.invoke(number::clCreateCommandQueueWithProperties, arguments)
            .filter(|&queue| queue != 0)
    }

    pub fn release_queue(self, queue: usize) {
        self.call(number::clReleaseCommandQueue, [queue, 0, 0, 0, 0, 0]);
    }

    /// For a function that takes nothing but its object.
    pub fn tell(self, function: usize, object: usize) {
        self.call(function, [object, 0, 0, 0, 0, 0]);
    }

    /// An event's execution status, or the error of asking for it.
    pub fn status(self, event: usize) -> i32 {
        let info = self.ask(number::clGetEventInfo, event);
        info.value(CL_EVENT_COMMAND_EXECUTION_STATUS).unwrap_or_else(|error| error)
    }

    /// Completes a user event.
    pub fn open_gate(self, event: usize) {
        self.call(number::clSetUserEventStatus, [event, CL_COMPLETE as usize, 0, 0, 0, 0]);
    }

    /// For a function that returns an object. `arguments` lacks the place for the status.
    pub fn create(self, function: usize, arguments: &[usize]) -> Result<usize, i32> {
        let (mut all, mut status) = ([0; 6], CL_INVALID_OPERATION);
        all[..arguments.len()].copy_from_slice(arguments);
        all[arguments.len()] = &raw mut status as usize;
        self.invoke(function, all).filter(|&object| object != 0).ok_or(status)
    }

    /// The address of the function with this number, or 0.
    pub fn function(self, number: usize) -> usize {
        self.route.next[number]
    }

    /// The address of an extension's function on the platform of `queue`, or 0.
    pub fn extension(self, queue: usize, name: &CStr) -> usize {
        let of = |function, object, name| self.ask(function, object).value(name).unwrap_or(0);
        let device = of(number::clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
        let platform = of(number::clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
        let arguments = [platform, name.as_ptr() as usize, 0, 0, 0, 0];
        self.invoke(number::clGetExtensionFunctionAddressForPlatform, arguments).unwrap_or(0)
    }

    /// Calls the function at an address from [`function`](Self::function) or
    /// [`extension`](Self::extension). Memory that it fills must outlive the command.
    pub fn command(self, function: usize, arguments: &[usize]) -> i32 {
        type Word = usize;
        type UpToElevenArguments = unsafe extern "C" fn(
            Word,
            Word,
            Word,
            Word,
            Word,
            Word,
            Word,
            Word,
            Word,
            Word,
            Word,
        ) -> i32;
        // SAFETY: the address is null or a C function. On the supported processors each of its
        // arguments takes a register or a word of the stack, which the caller clears.
        let real: Option<UpToElevenArguments> = unsafe { std::mem::transmute(function) };
        let Some(real) = real else { return CL_INVALID_OPERATION };
        let [a, b, c, d, e, f, g, h, i, j, k] =
            std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        // SAFETY: the objects are valid, as this type requires, and the caller sizes the memory.
        self.thread
            .unfenced(self.route.is_layer, || unsafe { real(a, b, c, d, e, f, g, h, i, j, k) })
    }

    /// For functions that return a status.
    #[inline]
    fn call(self, function: usize, arguments: [usize; 6]) -> i32 {
        self.invoke(function, arguments).map_or(CL_INVALID_OPERATION, |status| status as i32)
    }

    /// `None` if the driver lacks the function.
    #[inline]
    fn invoke(self, function: usize, [a, b, c, d, e, f]: [usize; 6]) -> Option<usize> {
        type UpToSixArguments =
            unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> usize;
        // SAFETY: a slot is null or a C function. Its arguments are integers and pointers, and on
        // the supported processors six of them travel in registers that a callee may ignore.
        let real: Option<UpToSixArguments> =
            unsafe { std::mem::transmute(self.route.next[function]) };
        let real = real?;
        // SAFETY: the objects are valid, as this type requires, and `Subject` sizes the buffers.
        Some(self.thread.unfenced(self.route.is_layer, || unsafe { real(a, b, c, d, e, f) }))
    }
}

impl Subject<'_> {
    pub fn about(self, detail: usize) -> Self {
        Self { detail: Some(detail), ..self }
    }

    /// Fills `answer`, and returns the size of the whole answer.
    #[inline]
    fn get<T>(self, name: u32, answer: &mut [T]) -> Result<usize, i32> {
        let mut whole_size = 0_usize;
        let value = if answer.is_empty() { 0 } else { answer.as_mut_ptr() as usize };
        let (name, size, size_out) =
            (name as usize, size_of_val(answer), &raw mut whole_size as usize);
        let arguments = match self.detail {
            Some(detail) => [self.object, detail, name, size, value, size_out],
            None => [self.object, name, size, value, size_out, 0],
        };
        match self.driver.call(self.function, arguments) {
            CL_SUCCESS => Ok(whole_size),
            error => Err(error),
        }
    }

    #[inline]
    pub fn value<T: Copy + Default>(self, name: u32) -> Result<T, i32> {
        let mut answer = [T::default()];
        self.get(name, &mut answer).map(|_| answer[0])
    }

    pub fn size_of(self, name: u32) -> Result<usize, i32> {
        self.get::<u8>(name, &mut [])
    }

    /// Empty if the driver does not answer.
    pub fn list<T: Copy + Default>(self, name: u32) -> Vec<T> {
        let Some(mut answer) = zeroed(self.size_of(name).unwrap_or(0) / size_of::<T>()) else {
            return Vec::new();
        };
        if answer.is_empty() || self.get(name, &mut answer).is_err() {
            answer.clear();
        }
        answer
    }

    pub fn text(self, name: u32) -> Vec<u8> {
        until_nul(self.list(name))
    }

    /// Fills buffers whose sizes the driver gave, as `CL_PROGRAM_BINARIES` asks.
    pub fn buffers(self, name: u32, sizes: &[usize]) -> Option<Vec<Vec<u8>>> {
        let mut buffers: Vec<Vec<u8>> =
            sizes.iter().map(|&size| zeroed(size)).collect::<Option<_>>()?;
        let address =
            |buffer: &mut Vec<u8>| if buffer.is_empty() { 0 } else { buffer.as_mut_ptr() as usize };
        let mut pointers: Vec<usize> = buffers.iter_mut().map(address).collect();
        self.get(name, &mut pointers).ok().map(|_| buffers)
    }
}

/// `None` where a size from a driver is too large, since a failed allocation would abort.
fn zeroed<T: Copy + Default>(length: usize) -> Option<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(length).ok()?;
    list.resize(length, T::default());
    Some(list)
}

pub fn until_nul(mut text: Vec<u8>) -> Vec<u8> {
    text.truncate(text.iter().position(|&byte| byte == 0).unwrap_or(text.len()));
    text
}
