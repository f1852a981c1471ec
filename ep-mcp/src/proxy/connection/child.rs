//! The connection to a server that runs as a child process.

use std::ffi::OsString;
use std::io::BufReader;
use std::path::Path;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ep_client::api::Confidential;
use ep_client::{InputError, Outcome};
use parking_lot::Mutex;

use super::{CallContext, Connection, InFlight, program};
use crate::frame;
use crate::message::Message;
use crate::proxy::envelope::Source;

/// Environment variables with ep's credentials, which the server must not inherit.
const SECRET_VARIABLES: [&str; 3] = ["EP_API_KEY", "EP_AUTO_RECEIPT_KEY", "EP_DATABASE"];
/// How long a server whose input or output has closed is given to exit, so that its status is known.
const STATUS_TIMEOUT: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(5);
/// How long each step of the shutdown waits for the server to exit.
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
/// How long the server's output is still read after it exits.
const DRAIN_TIME: Duration = Duration::from_secs(1);

pub(super) struct ChildConnection {
    process: Mutex<std::process::Child>,
    process_id: u32,
    input: Mutex<Option<ChildStdin>>,
    in_flight: Arc<InFlight>,
}

/// Builds the command for `argv`, with piped input and output and a process group of its own. `env`
/// is added to its environment, and `folder` is its working directory.
pub(super) fn command(
    argv: &[OsString],
    env: &[(String, Confidential)],
    folder: Option<&Path>,
) -> Result<Command, InputError> {
    let (name, args) = argv.split_first().ok_or_else(|| InputError::new("no command was given"))?;
    let mut file = None;
    if cfg!(windows) {
        let given = env.iter().find(|(variable, _)| variable.eq_ignore_ascii_case("PATH"));
        let given = given.map(|(_, Confidential(path))| OsString::from(path));
        let search_path = given.or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        file = program::find(Path::new(name), &search_path, folder.unwrap_or(Path::new(".")));
    }
    let mut command = Command::new(file.unwrap_or_else(|| name.into()));
    for name in SECRET_VARIABLES {
        command.env_remove(name);
    }
    command.envs(env.iter().map(|(name, Confidential(value))| (name, value)));
    if let Some(folder) = folder {
        command.current_dir(folder);
    }
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped());
    group::create(&mut command);
    Ok(command)
}

impl ChildConnection {
    /// Starts `command`. An error calls its program `label`.
    pub(super) fn start(
        mut command: Command,
        label: &str,
        in_flight: Arc<InFlight>,
    ) -> Result<Self, InputError> {
        let mut process = command
            .spawn()
            .map_err(|error| InputError::new(format!("cannot start {label}: {error}")))?;
        let process_id = process.id();
        let output = process.stdout.take();
        let on_output = Arc::clone(&in_flight);
        std::thread::spawn(move || {
            let frames = output
                .into_iter()
                .flat_map(|output| frame::frames(BufReader::with_capacity(64 << 10, output)));
            frames.for_each(|frame| on_output.receive(frame, Source::Stdout));
            on_output.close(&describe_stop(process_id));
        });
        // Watch for the exit too. The end of the output is not enough, because a process that the
        // server started can keep the pipe open.
        let after_exit = Arc::clone(&in_flight);
        group::on_exit(&process, move || {
            std::thread::sleep(DRAIN_TIME);
            after_exit.close(&describe_stop(process_id));
        });
        Ok(Self {
            input: Mutex::new(process.stdin.take()),
            process: Mutex::new(process),
            process_id,
            in_flight,
        })
    }
}

impl Connection for ChildConnection {
    fn send(&self, message: &Message, _: Option<&CallContext>) {
        let written = self.input.lock().as_mut().map(|input| frame::write(input, message.text()));
        if let Some(Err(_)) = written
            && let Some(id) = message.id()
            && message.method().is_some()
        {
            self.in_flight.fail(&id, &describe_stop(self.process_id), Outcome::Unknown);
        }
    }

    /// Closes the server's input, then sends SIGTERM to its process group, and then SIGKILL.
    fn close(&self) {
        let mut process = self.process.lock();
        drop(self.input.try_lock_for(EXIT_TIMEOUT).and_then(|mut input| input.take()));
        for force in [false, true] {
            let started = Instant::now();
            while !group::has_exited(&mut process) && started.elapsed() < EXIT_TIMEOUT {
                std::thread::sleep(POLL_INTERVAL);
            }
            group::stop(&process, force);
        }
        let _ = process.kill().and_then(|()| process.wait());
    }
}

/// Says that the server has stopped and, if that is known, how.
fn describe_stop(process_id: u32) -> String {
    let started = Instant::now();
    while started.elapsed() < STATUS_TIMEOUT {
        if let Some(how) = group::describe_exit(process_id) {
            return format!("the server has stopped, {how}");
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    "the server has stopped".to_owned()
}

/// Process groups. The real server is often the child of a launcher such as `npx`, so signals go to
/// the whole group. The leader is reaped last, because until then its id cannot be reused for
/// another group.
#[cfg(unix)]
mod group {
    use std::os::unix::process::CommandExt as _;
    use std::process::{Child, Command};

    use rustix::io::retry_on_intr;
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

    /// Waits for an exit without reaping the process.
    const WITHOUT_REAPING: WaitIdOptions = WaitIdOptions::EXITED.union(WaitIdOptions::NOWAIT);

    pub(super) fn create(command: &mut Command) {
        command.process_group(0);
    }

    pub(super) fn on_exit(leader: &Child, then: impl FnOnce() + Send + 'static) {
        let leader = Pid::from_child(leader);
        std::thread::spawn(move || {
            retry_on_intr(|| waitid(WaitId::Pid(leader), WITHOUT_REAPING)).map(|_| then())
        });
    }

    pub(super) fn has_exited(leader: &mut Child) -> bool {
        !matches!(
            waitid(WaitId::Pid(Pid::from_child(leader)), WITHOUT_REAPING | WaitIdOptions::NOHANG),
            Ok(None)
        )
    }

    /// How the process ended, if it has.
    pub(super) fn describe_exit(id: u32) -> Option<String> {
        let leader = WaitId::Pid(Pid::from_raw(id.try_into().ok()?)?);
        let status = waitid(leader, WITHOUT_REAPING | WaitIdOptions::NOHANG).ok()??;
        Some(match status.terminating_signal() {
            Some(signal) => format!("on signal {signal}"),
            None => format!("with exit status {}", status.exit_status()?),
        })
    }

    pub(super) fn stop(leader: &Child, force: bool) {
        let _ = kill_process_group(
            Pid::from_child(leader),
            if force { Signal::KILL } else { Signal::TERM },
        );
    }
}

#[cfg(not(unix))]
mod group {
    use std::process::{Child, Command};

    pub(super) fn create(_: &mut Command) {}

    pub(super) fn on_exit(_: &Child, _: impl FnOnce()) {}

    pub(super) fn has_exited(leader: &mut Child) -> bool {
        !matches!(leader.try_wait(), Ok(None))
    }

    pub(super) fn describe_exit(_: u32) -> Option<String> {
        None
    }

    /// Ends the process and its descendants. The child of a `.cmd` file is only `cmd.exe`.
    pub(super) fn stop(leader: &Child, force: bool) {
        if force {
            let id = leader.id().to_string();
            let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id]).output();
        }
    }
}
