//! Compares `ep mcp` and `ep proxy` with the reference MCP file server. For Linux, with Node.

mod common;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use common::mcp::McpServer;
use common::{BenchResult, EP, peak_kilobytes};
use ep_client::Client;
use serde_json::json;

const POLICY: &str = "[[rule]]\naction = 'files.*'\ndecision = 'allow'\n";
const TOOL: &str = "list_allowed_directories";
const ROUNDS: usize = 31;
const CALLS: u32 = 200;

fn main() -> BenchResult<()> {
    // Use the build folder, since the system's temporary folder may be in memory, where a sync is
    // free.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let home = folder.path();
    let peers = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/mcp/package.json");
    std::fs::copy(peers, home.join("package.json"))?;
    Command::new("npm").args(["install", "--silent"]).current_dir(home).status()?;

    let files = ["node", "node_modules/.bin/mcp-server-filesystem", "."];
    let proxied = [&[EP, "proxy", "--name", "files", "--"], files.as_slice()].concat();
    compare_starts(home, &files)?;
    for rule in ["repeatable = true", "repeatable = false"] {
        println!("under {rule}");
        std::fs::write(home.join("policy.toml"), [POLICY, rule].concat())?;
        compare_calls(home, McpServer::start(home, &files)?, McpServer::start(home, &proxied)?)?;
    }
    Ok(())
}

fn compare_starts(home: &Path, files: &[&str]) -> BenchResult<()> {
    let start = |command: &[&str]| -> BenchResult<(Duration, u32)> {
        let started = Instant::now();
        let server = McpServer::start(home, command)?;
        Ok((started.elapsed(), peak_kilobytes(&server.process)?))
    };
    let mut ours = Vec::new();
    let mut theirs = Vec::new();
    for _ in 0..ROUNDS {
        ours.push(start(&[EP, "mcp", "--registry"])?);
        theirs.push(start(files)?);
    }
    let (our_time, our_size) = median(ours);
    let (time, size) = median(theirs);
    let speed = time.div_duration_f64(our_time);
    let share = f64::from(our_size) / f64::from(size);
    println!("to the first list   {our_time:.1?} against {time:.0?}: {speed:.0} times as fast");
    println!("peak memory         {our_size} kB against {size} kB: {share:.2} of it");
    Ok(())
}

fn compare_calls(home: &Path, mut direct: McpServer, mut proxied: McpServer) -> BenchResult<()> {
    let ep = Client::builder().home(home).build()?;
    let call = json!({ "name": TOOL, "arguments": {} });
    let action = format!("files.{TOOL}");
    let mut bare = Vec::new();
    let mut alone = Vec::new();
    let mut through = Vec::new();
    for _ in 0..ROUNDS {
        bare.push(time(|| Ok(ep.guard(&action, json!({}), |_| Ok(()))?))?);
        alone.push(time(|| direct.ask("tools/call", &call))?);
        through.push(time(|| proxied.ask("tools/call", &call))?);
    }
    let bare = median(bare);
    let alone = median(alone);
    let through = median(through);
    let ratio = through.saturating_sub(alone).div_duration_f64(bare);
    println!("a bare guard {bare:.2?}, a direct call {alone:.2?}, through the proxy {through:.2?}");
    println!("the proxy adds      {ratio:.2} times a guard");
    Ok(())
}

fn time(mut call: impl FnMut() -> BenchResult<()>) -> BenchResult<Duration> {
    let started = Instant::now();
    (0..CALLS).try_for_each(|_| call())?;
    Ok(started.elapsed() / CALLS)
}

fn median<T: Ord + Copy>(mut samples: Vec<T>) -> T {
    *samples.select_nth_unstable(ROUNDS / 2).1
}
