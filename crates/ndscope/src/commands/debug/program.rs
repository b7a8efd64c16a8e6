//! The launches of a program, which waits at each until the debugger has done with it.

use super::Arguments;
use ndscope_debug::launches::Launches;
use std::os::fd::OwnedFd;

/// The program's stdout and stderr go to `output`, or else to ndscope's stderr.
pub fn launches(
    arguments: &Arguments,
    output: Option<OwnedFd>,
) -> anyhow::Result<Box<dyn Launches>> {
    todo!()
}
