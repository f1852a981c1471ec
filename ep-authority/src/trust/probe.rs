//! Running a probe, the command that measures an action. It runs outside any transaction.

use std::io::Read as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use ep_core::Action;
use ep_core::consequence::{Probe, ProbeResult};

use super::assess::consequence_map;
use crate::Unavailable;
use crate::txn::Txn;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// Runs `probe` in `folder`, with no shell. It inherits only `PATH` and the variables that it
/// names.
pub fn run_probe(
    probe: &Probe,
    folder: &Path,
    action: &Action,
    target: Option<&str>,
) -> ProbeResult {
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
            output.map_or_else(ProbeResult::Failed, |output| ProbeResult::read(&output))
        }
        Err(error) => ProbeResult::Failed(format!("it could not be started: {}", error.kind())),
    }
}

/// The standard output of `child`, if it succeeds within the limits of time and size.
fn output_of(child: &mut Child) -> Result<String, String> {
    let started = Instant::now();
    let (sender, receiver) = mpsc::channel();
    let pipe = child.stdout.take();
    let too_slow = || format!("it did not end within {} s", TIMEOUT.as_secs());
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(pipe) = pipe {
            let _ = pipe.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut bytes);
        }
        sender.send(bytes)
    });
    let bytes = receiver.recv_timeout(TIMEOUT).map_err(|_| too_slow())?;
    if bytes.len() > MAX_OUTPUT_BYTES {
        return Err(format!("it printed more than {MAX_OUTPUT_BYTES} bytes"));
    }
    loop {
        match child.try_wait().map_err(|error| error.to_string())? {
            Some(status) if status.success() => {
                return Ok(String::from_utf8_lossy(&bytes).into_owned());
            }
            Some(status) => return Err(format!("it ended with {status}")),
            None if started.elapsed() > TIMEOUT => return Err(too_slow()),
            None => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

/// The probe for `action` and the folder to run it in, if the map in force has one and the gate is
/// not frozen.
pub(crate) fn probe_for(
    txn: &mut Txn<'_>,
    action: &Action,
) -> Result<Option<(Probe, PathBuf)>, Unavailable> {
    let folder = txn.settings.map.as_ref().and_then(|map| map.folder.clone());
    let Some(folder) = folder else { return Ok(None) };
    if txn.settings.frozen_at.is_some() {
        return Ok(None);
    }
    let Some(map) = consequence_map(txn)? else { return Ok(None) };
    Ok(map.probe(action.name()).map(|probe| (probe.clone(), folder.into())))
}
