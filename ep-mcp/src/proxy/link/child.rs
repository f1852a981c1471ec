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
const EXITS_WITHIN: Duration = Duration::from_secs(2);

pub(super) struct Child {
    process: Mutex<std::process::Child>,
    input: Mutex<Option<ChildStdin>>,
    exchanges: Arc<Exchanges>,
}

impl Child {
    pub(super) fn start(argv: &[OsString], exchanges: Arc<Exchanges>) -> Result<Self, InputError> {
        let (program, args) =
            argv.split_first().ok_or_else(|| InputError::new("no command was given"))?;
        let mut command = Command::new(program);
        for name in WITHHELD {
            command.env_remove(name);
        }
        let started = command.args(args).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut process = started.map_err(|error| {
            InputError::new(format!("cannot start {}: {error}", program.display()))
        })?;
        let (output, listener) = (process.stdout.take(), Arc::clone(&exchanges));
        std::thread::spawn(move || {
            let frames = output
                .into_iter()
                .flat_map(|output| framing::frames(BufReader::with_capacity(64 << 10, output)));
            frames.for_each(|frame| listener.hear(frame));
            listener.close("the server has stopped");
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
            self.exchanges.fail(
                &id,
                &format!("the server cannot be written to: {error}"),
                Outcome::Unknown,
            );
        }
    }

    /// The end of its input asks it to stop. A write that is stuck holds that open, until it is killed.
    fn close(&self) {
        let (mut process, asked) = (self.process.lock(), Instant::now());
        drop(self.input.try_lock_for(EXITS_WITHIN).and_then(|mut input| input.take()));
        while matches!(process.try_wait(), Ok(None)) && asked.elapsed() < EXITS_WITHIN {
            std::thread::sleep(Duration::from_millis(5));
        }
        let _ = process.kill().and_then(|()| process.wait());
    }
}
