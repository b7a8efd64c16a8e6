//! Names how a process ended, from what it wrote and what `ndscope run` saw.

use crate::{ProcessFile, this_host};
use ndscope_model::{Ending, Exit, Status};

/// `has_successor` is true if the same process wrote another file later, and `is_live` if its run
/// goes on.
pub fn ending(
    file: &ProcessFile,
    seen: Option<&Exit>,
    has_successor: bool,
    is_live: bool,
) -> Ending {
    let exit_status = file.exit_status();
    if has_successor {
        return Ending::Exec;
    }
    let Some(seen) = seen else {
        // A shared file system may keep another host's locks from this one.
        let is_here = file.identity.host == this_host();
        let is_locked = file.is_being_written().filter(|&is_locked| is_locked || is_here);
        return match (is_locked.unwrap_or(is_live && exit_status.is_none()), exit_status) {
            (true, _) => Ending::Running,
            (false, Some(code)) => Ending::Exit(code),
            (false, None) => Ending::Unknown,
        };
    };
    let was_renamed = seen.last_name.as_ref().is_some_and(|name| *name != file.short_name);
    match (&seen.status, exit_status) {
        _ if seen.seen_after_exec => Ending::Exec,
        _ if seen.timed_out => Ending::Timeout,
        // Also after `exit`: an exit handler may crash.
        (Some(Status::Signaled { name, .. }), _) => Ending::Signal(name.clone()),
        (Some(Status::Exited(code)), Some(_)) => Ending::Exit(*code),
        (None, Some(code)) => Ending::Exit(code),
        (_, None) if was_renamed => Ending::Exec,
        (Some(Status::Exited(code)), None) => Ending::QuickExit(*code),
        (None, None) => Ending::Unknown,
    }
}
