//! Installs the handlers of commands that have something to do at a signal.

/// Under `nohup`, or in a shell's background job, a signal stays ignored.
///
/// # Safety
/// `handler` must do only what is safe in a signal handler.
pub unsafe fn catch_unless_ignored(signal: i32, handler: extern "C" fn(i32), flags: i32) {
    // SAFETY: zeros are a valid `sigaction`, and the caller answers for the handler.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        if action.sa_sigaction != libc::SIG_IGN {
            (action.sa_sigaction, action.sa_flags) = (handler as usize, flags);
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}
