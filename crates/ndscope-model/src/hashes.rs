//! What `run --hash-outputs` keeps of a launch's memory.

use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Hashes {
    /// The id of the launch's command.
    pub command: u64,
    pub kernel: Arc<str>,
    /// Among its process's launches of kernels with that name, from 1.
    pub number: u64,
    /// Equal for launches with the same global size, group size and offset.
    pub sizes: Vec<u64>,
    /// Why hashes are missing.
    pub error: Option<String>,
    pub arguments: Vec<HashedArgument>,
    /// The kernel was given memory that no argument leads to.
    pub follows_pointers: bool,
}

#[derive(Clone, Debug)]
pub struct HashedArgument {
    /// Empty if the driver keeps none.
    pub name: String,
    pub is_memory: bool,
    pub bytes: u64,
    /// Of the memory, or of the value.
    pub before: Option<u64>,
    pub after: Option<u64>,
}
