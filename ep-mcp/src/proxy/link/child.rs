//! A server that is a child process.

use std::ffi::OsString;
use std::io::BufReader;
use std::process::{ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ep_client::{InputError, Outcome};
use ep_core::Json;
use parking_lot::Mutex;

use super::{Exchanges, Link};
use crate::framing;
use crate::message::Message;

const WITHHELD: [&str; 3] = ["EP_API_KEY", "EP_AUTO_RECEIPT_KEY", "EP_DATABASE"];
const STOPPED: &str = "the server has stopped";
const EXITS_WITHIN: Duration = Duration::from_secs(1);
const DRAINED_WITHIN: Duration = Duration::from_secs(1);

pub(super) struct Child {
    process: Mutex<std::process::Child>,
    input: Mutex<Option<ChildStdin>>,
    exchanges: Arc<Exchanges>,
}

pub(super) fn command(argv: &[OsString]) -> Result<Command, InputError> {
    let (program, args) =
        argv.split_first().ok_or_else(|| InputError::new("no command was given"))?;
    let mut command = Command::new(program);
    for name in WITHHELD {
        command.env_remove(name);
    }
    command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped());
    group::make(&mut command);
    Ok(command)
}

impl Child {
    pub(super) fn start(
        mut command: Command,
        exchanges: Arc<Exchanges>,
    ) -> Result<Self, InputError> {
        let mut process = command.spawn().map_err(|error| {
            InputError::new(format!("cannot start {}: {error}", command.get_program().display()))
        })?;
        let (output, listener) = (process.stdout.take(), Arc::clone(&exchanges));
        std::thread::spawn(move || {
            let frames = output
                .into_iter()
                .flat_map(|output| framing::frames(BufReader::with_capacity(64 << 10, output)));
            frames.for_each(|frame| listener.hear(frame));
            listener.close(STOPPED);
        });
        // Its output stays open for as long as any process that it started holds that.
        let mourner = Arc::clone(&exchanges);
        group::on_exit(&process, move || {
            std::thread::sleep(DRAINED_WITHIN);
            mourner.close(STOPPED);
        });
        Ok(Self {
            input: Mutex::new(process.stdin.take()),
            process: Mutex::new(process),
            exchanges,
        })
    }
}

impl Link for Child {
    fn send(&self, message: &Message, _: Option<&Json>) {
        let written = self.input.lock().as_mut().map(|input| framing::write(input, message.text()));
        if let (Some(Err(error)), Some(id), Some(_)) = (written, message.id(), message.method()) {
            self.exchanges.fail(&id, &format!("{STOPPED} reading: {error}"), Outcome::Unknown);
        }
    }

    /// It is asked by the end of its input, then by a signal, and then killed.
    fn close(&self) {
        let mut process = self.process.lock();
        drop(self.input.try_lock_for(EXITS_WITHIN).and_then(|mut input| input.take()));
        for is_final in [false, true] {
            let asked = Instant::now();
            while !group::has_exited(&mut process) && asked.elapsed() < EXITS_WITHIN {
                std::thread::sleep(Duration::from_millis(5));
            }
            group::stop(&process, is_final);
        }
        let _ = process.kill().and_then(|()| process.wait());
    }
}

/// A server is often a launcher's child. Until the leader is reaped, its id names no other group.
#[cfg(unix)]
mod group {
    use std::os::unix::process::CommandExt as _;
    use std::process::{Child, Command};

    use rustix::io::retry_on_intr;
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

    const UNREAPED: WaitIdOptions = WaitIdOptions::EXITED.union(WaitIdOptions::NOWAIT);

    pub(super) fn make(command: &mut Command) {
        command.process_group(0);
    }

    pub(super) fn on_exit(leader: &Child, then: impl FnOnce() + Send + 'static) {
        let leader = Pid::from_child(leader);
        std::thread::spawn(move || {
            retry_on_intr(|| waitid(WaitId::Pid(leader), UNREAPED)).map(|_| then())
        });
    }

    pub(super) fn has_exited(leader: &mut Child) -> bool {
        !matches!(
            waitid(WaitId::Pid(Pid::from_child(leader)), UNREAPED | WaitIdOptions::NOHANG),
            Ok(None)
        )
    }

    pub(super) fn stop(leader: &Child, is_final: bool) {
        let _ = kill_process_group(
            Pid::from_child(leader),
            if is_final { Signal::KILL } else { Signal::TERM },
        );
    }
}

#[cfg(not(unix))]
mod group {
    use std::process::{Child, Command};

    pub(super) fn make(_: &mut Command) {}

    pub(super) fn on_exit(_: &Child, _: impl FnOnce()) {}

    pub(super) fn has_exited(leader: &mut Child) -> bool {
        !matches!(leader.try_wait(), Ok(None))
    }

    pub(super) fn stop(_: &Child, _: bool) {}
}
