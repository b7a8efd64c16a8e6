//! Registers and spills of OpenCL kernels on NVIDIA. A process records only the PTX and options of
//! its builds. The tool puts [questions](Question) about those to the driver afterwards, and the
//! [answers](Answers) become a file of the trace.

mod answers;
mod builds;
mod questions;

pub use answers::{Answer, Answers, Gpu};
pub(crate) use answers::{FILE_NAME, is_answers_file, merged_name};
pub(crate) use builds::Builds;
pub use questions::{Question, Unanswered};
