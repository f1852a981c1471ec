//! Running the command that measures an action. It runs between transactions, so it holds no lock.

use std::io::Read as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use ep_core::Action;
use ep_core::consequence::{Probe, Probed};

use super::assess::consequence_map;
use crate::Unavailable;
use crate::txn::Txn;

const ENDS_WITHIN: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// Runs `probe` in `folder`, with no shell and little of the environment.
pub fn run_probe(probe: &Probe, folder: &Path, action: &Action, target: Option<&str>) -> Probed {
    let is_a_path = Path::new(&probe.command).components().count() > 1;
    let mut command = Command::new(if is_a_path {
        folder.join(&probe.command)
    } else {
        probe.command.clone().into()
    });
    let inherited = probe.env.iter().map(String::as_str).chain(["PATH"]);
    command
        .args(&probe.args)
        .current_dir(folder)
        .env_clear()
        .envs(inherited.filter_map(|name| Some((name, std::env::var_os(name)?))))
        .env("PCTR_ACTION", action.name().as_str())
        .env("PCTR_TARGET", target.unwrap_or_default())
        .env("PCTR_PARAMS", action.args().to_string());
    match command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn() {
        Ok(mut child) => {
            let output = output_of(&mut child);
            let _ = child.kill().and_then(|()| child.wait());
            output.map_or_else(Probed::Failed, |output| Probed::read(&output))
        }
        Err(error) => Probed::Failed(format!("it could not be started: {}", error.kind())),
    }
}

fn output_of(child: &mut Child) -> Result<String, String> {
    let (started, (sender, receiver), pipe) =
        (Instant::now(), mpsc::channel(), child.stdout.take());
    let too_slow = || format!("it did not end within {} s", ENDS_WITHIN.as_secs());
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = pipe.map(|pipe| pipe.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes));
        sender.send(bytes)
    });
    let bytes = receiver.recv_timeout(ENDS_WITHIN).map_err(|_| too_slow())?;
    if bytes.len() > MAX_OUTPUT_BYTES {
        return Err(format!("it printed more than {MAX_OUTPUT_BYTES} bytes"));
    }
    loop {
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(status) if status.success() => {
                return Ok(String::from_utf8_lossy(&bytes).into_owned());
            }
            Some(status) => return Err(format!("it ended with {status}")),
            None if started.elapsed() > ENDS_WITHIN => return Err(too_slow()),
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// The command that measures `action`, and the folder to run it in, if the map in force has one.
pub(crate) fn probe_for(
    txn: &mut Txn<'_>,
    action: &Action,
) -> Result<Option<(Probe, PathBuf)>, Unavailable> {
    let folder = txn.settings.map.as_ref().and_then(|map| map.folder.clone());
    let Some(folder) = folder.filter(|_| txn.settings.frozen_at.is_none()) else {
        return Ok(None);
    };
    Ok(consequence_map(txn)?
        .and_then(|map| Some((map.probe(action.name())?.clone(), folder.into()))))
}
