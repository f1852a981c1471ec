//! Runs a guarded command as a child process, sharing this process's streams and signals.

use std::io;
use std::process::{Command, ExitStatus};

/// The reason why a child process gave no exit status.
pub(crate) enum RunError {
    /// The process could not be started.
    NotStarted(io::Error),
    /// The process started, but waiting for it failed.
    WaitFailed(io::Error),
}

/// Runs `command` on this process's own streams, and passes on the signals sent to this process.
#[cfg(unix)]
pub(crate) fn run(command: &mut Command) -> Result<ExitStatus, RunError> {
    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithOrigin;

    // Catching a signal that is being ignored, as under `nohup`, would un-ignore it for the child.
    let relayed = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2]
        .into_iter()
        .filter(|signal| !unix::is_ignored(*signal));
    let mut signals =
        SignalsInfo::<WithOrigin>::new(relayed.chain([SIGCHLD])).map_err(RunError::NotStarted)?;
    unix::inherit_streams();
    let mut child = command.spawn().map_err(RunError::NotStarted)?;
    loop {
        if let Some(status) = child.try_wait().map_err(RunError::WaitFailed)? {
            return Ok(status);
        }
        for origin in signals.wait() {
            // The terminal sends its own Ctrl-C and Ctrl-\ to the child as well.
            let from_keyboard =
                matches!(origin.signal, SIGINT | SIGQUIT) && origin.process.is_none();
            if origin.signal != SIGCHLD && !from_keyboard {
                unix::send(origin.signal, &child);
            }
        }
    }
}

/// Runs `command`. The console sends Ctrl-C to both processes. If that ends this one, the run's
/// lease expires.
#[cfg(not(unix))]
pub(crate) fn run(command: &mut Command) -> Result<ExitStatus, RunError> {
    command.spawn().map_err(RunError::NotStarted)?.wait().map_err(RunError::WaitFailed)
}

#[cfg(unix)]
#[expect(
    unsafe_code,
    reason = "the standard library cannot read a disposition, send a signal or set a descriptor's flags"
)]
mod unix {
    use std::mem::MaybeUninit;
    use std::process::Child;

    pub(super) fn is_ignored(signal: libc::c_int) -> bool {
        let mut action = MaybeUninit::<libc::sigaction>::zeroed();
        // SAFETY: with no new action, `sigaction` only fills `action`, and all zeros is valid too.
        unsafe {
            libc::sigaction(signal, std::ptr::null(), action.as_mut_ptr());
            action.assume_init().sa_sigaction == libc::SIG_IGN
        }
    }

    /// Lets a child inherit stdin, stdout and stderr. Node, which can host `ep`, marks them
    /// close-on-exec.
    pub(super) fn inherit_streams() {
        for stream in 0..=2 {
            // SAFETY: `fcntl` with `F_SETFD` touches no memory.
            unsafe { libc::fcntl(stream, libc::F_SETFD, 0) };
        }
    }

    /// Sends `signal` to `child`. It has not been reaped, so its process id cannot have been
    /// reused.
    pub(super) fn send(signal: libc::c_int, child: &Child) {
        // SAFETY: `kill` touches no memory.
        unsafe { libc::kill(child.id().cast_signed(), signal) };
    }
}
