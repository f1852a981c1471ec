//! Helpers for running and measuring other processes, on Linux.

#![allow(dead_code, reason = "each benchmark uses a part")]

pub(crate) mod mcp;
pub(crate) mod servers;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

pub(crate) const EP: &str = env!("CARGO_BIN_EXE_ep");

pub(crate) type BenchResult<T> = Result<T, Box<dyn Error + Send + Sync>>;

/// The peak resident memory of `process` so far. Fails once the process has ended.
pub(crate) fn peak_kilobytes(process: &Child) -> BenchResult<u32> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", process.id()))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak.ok_or("the process has ended")?.trim().parse()?)
}

pub(crate) fn output(command: &mut Command) -> BenchResult<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("{command:?} failed").into());
    }
    Ok(String::from_utf8(output.stdout)?)
}

/// The Python interpreter that has the packages that the benchmarks compare with.
pub(crate) fn python() -> BenchResult<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let tools = output(&mut Command::new(root.join("scripts/python-tools")))?;
    Ok(root.join(tools.trim()).join("python"))
}

pub(crate) fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}
