//! Compares `ep mcp` and `ep proxy` with the reference MCP file server. For Linux, with Node.

mod common;

use std::io::{BufRead as _, BufReader, Lines, Write as _};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use common::{BenchResult, EP, peak_kilobytes};
use ep_client::Client;
use serde_json::{Value, json};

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
        compare_calls(home, Server::start(home, &files)?, Server::start(home, &proxied)?)?;
    }
    Ok(())
}

fn compare_starts(home: &Path, files: &[&str]) -> BenchResult<()> {
    let start = |command: &[&str]| -> BenchResult<(Duration, u32)> {
        let started = Instant::now();
        let server = Server::start(home, command)?;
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

fn compare_calls(home: &Path, mut direct: Server, mut proxied: Server) -> BenchResult<()> {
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

struct Server {
    process: Child,
    answers: Lines<BufReader<ChildStdout>>,
    serial: u64,
}

impl Server {
    /// Starts an MCP server, and returns once it has listed its tools.
    fn start(home: &Path, command: &[&str]) -> BenchResult<Self> {
        let (program, args) = command.split_first().ok_or("no command")?;
        let mut command = Command::new(program);
        command.args(args).current_dir(home).env("EP_HOME", home);
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let answers = BufReader::new(process.stdout.take().ok_or("no output")?).lines();
        let mut server = Self { process, answers, serial: 0 };
        let client_info = json!({ "name": "bench", "version": "1" });
        server.ask(
            "initialize",
            &json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client_info }),
        )?;
        server.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }))?;
        server.ask("tools/list", &json!({}))?;
        Ok(server)
    }

    fn send(&mut self, message: &Value) -> BenchResult<()> {
        let input = self.process.stdin.as_mut().ok_or("no input")?;
        Ok(input.write_all(format!("{message}\n").as_bytes())?)
    }

    fn ask(&mut self, method: &str, params: &Value) -> BenchResult<()> {
        self.serial += 1;
        self.send(
            &json!({ "jsonrpc": "2.0", "id": self.serial, "method": method, "params": params }),
        )?;
        let answer = self.answers.next().ok_or("the server has stopped")??;
        let is_a_result = answer.contains(r#""result":"#) && !answer.contains(r#""isError":true"#);
        if is_a_result { Ok(()) } else { Err(answer.into()) }
    }
}

/// `wait` closes the server's stdin, which makes it exit.
impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.wait();
    }
}

fn time(mut call: impl FnMut() -> BenchResult<()>) -> BenchResult<Duration> {
    let started = Instant::now();
    (0..CALLS).try_for_each(|_| call())?;
    Ok(started.elapsed() / CALLS)
}

fn median<T: Ord + Copy>(mut samples: Vec<T>) -> T {
    *samples.select_nth_unstable(ROUNDS / 2).1
}
