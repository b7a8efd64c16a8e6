//! Attaches as a layer of a loader that reads `OPENCL_LAYERS`.

use crate::checkers;
use crate::linux::Library;
use crate::modules::Loaded;
use crate::opencl::driver::Route;
use crate::opencl::thunks;
use crate::thread::Thread;
use ndscope_format::opencl::vendors::LAYERS_VARIABLE;

/// Returns our table for the loader, in which 0 leaves a function as it is.
pub fn attach(thread: &Thread, next: &[usize]) -> Option<&'static [usize]> {
    super::variables::repair(LAYERS_VARIABLE);
    let loader = Loaded::at(*next.first()?);
    // The poller calls through the loader, also after the program has closed it.
    loader.iter().for_each(|loader| _ = Library::pin(&loader.name));
    let route = Route::add(true, next, loader.as_ref().map(Loaded::path).unwrap_or_default())?;
    super::record_attachment(thread);
    let thunk = |(number, &real)| (real != 0).then(|| thunks::bind(number, real, route)).flatten();
    let table: Vec<_> = next.iter().enumerate().map(|slot| thunk(slot).unwrap_or(0)).collect();
    Some(checkers::keep(table).as_slice())
}
