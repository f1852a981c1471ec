//! `ep text` on files of 10 and of 100 MB: the whole command's time, and its peak memory. For Linux.

mod common;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use common::{EP, Outcome, peak_kilobytes};

const ROUNDS: usize = 3;
const LINE: &str = "a line of a secret, which is about as long as most lines of text are\n";

fn main() -> Outcome<()> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    // So that deriving a key, which takes the same for any size, does not flatter the ratio.
    for (costs, pbkdf) in [("default costs", "argon2"), ("no costs", "$argon2$m=8,p=1,t=1")] {
        for (shape, block_bytes) in [("one block", usize::MAX), ("blocks of 1 KB", 1000)] {
            let [small, large] = [10_000_000, 100_000_000]
                .map(|bytes| measure(folder.path(), (bytes, block_bytes), pbkdf));
            for (verb, ((then, _), (now, memory))) in
                ["encrypt", "decrypt"].into_iter().zip(small?.into_iter().zip(large?))
            {
                let times = now / then;
                println!(
                    "{verb}, {shape}, {costs}: {then:.2} s and {now:.2} s, {times:.1} times (at most 12); {memory:.2} times its size in memory (at most 4)"
                );
            }
        }
    }
    Ok(())
}

/// To encrypt, and to decrypt: the median seconds, and the peak memory over the size of the file that is read.
fn measure(
    folder: &Path,
    (bytes, block_bytes): (usize, usize),
    pbkdf: &str,
) -> Outcome<[(f64, f64); 2]> {
    let block = format!(
        "// <( BEGIN W )>\n{}// <( END W )>\n",
        LINE.repeat(block_bytes.min(bytes) / LINE.len())
    );
    let (path, text) = (folder.join("file"), block.repeat((bytes / block.len()).max(1)));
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
        *runs.select_nth_unstable_by(ROUNDS / 2, |one, other| one.0.total_cmp(&other.0)).1
    }))
}

fn run(folder: &Path, args: &[&str]) -> Outcome<(f64, f64)> {
    let (size, started) = (folder.join("file").metadata()?.len(), Instant::now());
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
    let said: serde_json::Value = serde_json::from_slice(&child.wait_with_output()?.stdout)?;
    match said.get("derivations").is_some_and(|count| count == 1) {
        true => Ok((seconds, f64::from(peak_kib) * 1024.0 / size as f64)),
        false => Err(format!("it did not derive the password exactly once: {said}").into()),
    }
}
