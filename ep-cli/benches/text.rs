//! Measures the time and peak memory of `ep text` on files of 10 and 100 MB. For Linux.

mod common;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use common::{BenchResult, EP, peak_kilobytes};

const ROUNDS: usize = 3;
const LINE: &str = "a line of a secret, which is about as long as most lines of text are\n";

#[derive(Clone, Copy)]
struct Run {
    seconds: f64,
    /// Peak memory divided by the size of the input file.
    memory_ratio: f64,
}

fn main() -> BenchResult<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    // Key derivation takes the same time for any size and so flatters the ratio. Also measure
    // without it.
    for (costs, pbkdf) in [("default costs", "argon2"), ("no costs", "$argon2$m=8,p=1,t=1")] {
        for (shape, block_bytes) in [("one block", usize::MAX), ("blocks of 1 KB", 1000)] {
            let [small, large] = [10_000_000, 100_000_000]
                .map(|bytes| measure(folder.path(), bytes, block_bytes, pbkdf));
            let runs = small?.into_iter().zip(large?);
            for (verb, (small, large)) in ["encrypt", "decrypt"].into_iter().zip(runs) {
                let times = large.seconds / small.seconds;
                println!(
                    "{verb}, {shape}, {costs}: {:.2} s and {:.2} s, {times:.1} times; {:.2} times its size in memory",
                    small.seconds, large.seconds, large.memory_ratio
                );
            }
        }
    }
    Ok(())
}

/// Returns the run with the median time, for encryption and for decryption.
fn measure(folder: &Path, bytes: usize, block_bytes: usize, pbkdf: &str) -> BenchResult<[Run; 2]> {
    let block = format!(
        "// <( BEGIN W )>\n{}// <( END W )>\n",
        LINE.repeat(block_bytes.min(bytes) / LINE.len())
    );
    let path = folder.join("file");
    let text = block.repeat((bytes / block.len()).max(1));
    std::fs::write(&path, &text)?;
    let mut runs = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        runs[0].push(run(folder, &["encrypt", "--pbkdf", pbkdf])?);
        runs[1].push(run(folder, &["decrypt"])?);
    }
    if std::fs::read_to_string(&path)? != text {
        return Err("the file did not come back".into());
    }
    Ok(runs.map(|mut runs| {
        *runs
            .select_nth_unstable_by(ROUNDS / 2, |one, other| one.seconds.total_cmp(&other.seconds))
            .1
    }))
}

fn run(folder: &Path, args: &[&str]) -> BenchResult<Run> {
    let size = folder.join("file").metadata()?.len();
    let started = Instant::now();
    let mut command = Command::new(EP);
    command.args(["--json", "text"]).args(args).args(["file", "W", "--password-env", "PASSWORD"]);
    let mut child =
        command.env("PASSWORD", "made up").current_dir(folder).stdout(Stdio::piped()).spawn()?;
    let mut peak_kib = 0_u32;
    while child.try_wait()?.is_none() {
        peak_kib = peak_kilobytes(&child).unwrap_or(peak_kib);
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    let seconds = started.elapsed().as_secs_f64();
    let reply: serde_json::Value = serde_json::from_slice(&child.wait_with_output()?.stdout)?;
    if reply.get("derivations").is_none_or(|count| count != 1) {
        return Err(format!("it did not derive the password exactly once: {reply}").into());
    }
    Ok(Run { seconds, memory_ratio: f64::from(peak_kib) * 1024.0 / size as f64 })
}
