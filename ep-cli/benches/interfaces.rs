//! Times an allowed `guard` call through each interface, beside the same call from Rust.
//!
//! Each interface has a gate of its own. They take turns in small batches, so that all meet the same
//! machine, and a ratio is the median of the rounds' ratios. `scripts/bench` builds the bindings.

mod common;

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use common::mcp::McpServer;
use common::servers::{Server, folder_on_disk};
use common::{BenchResult, EP, median, python};
use ep_client::Client;
use serde_json::{Value, json};

/// A debug build only shows that the benchmark works.
const ROUNDS: usize = if cfg!(debug_assertions) { 1 } else { 11 };
/// The rounds that warm up the caches, and the compilers of Node and the JVM.
const WARM_UP: usize = ROUNDS / 3;
/// Linux's limit on one environment variable.
const MAX_VARIABLE_BYTES: u64 = 128 << 10;
const ACTION: &str = "payments.send";
const POLICY: &str = "
    [[rule]]
    action = 'payments.*'
    when = 'args.amount > 0 && args.amount <= 500'
    decision = 'allow'
";

/// The arguments of the calls in one table.
struct Input {
    title: &'static str,
    args: Value,
    /// Holds `args`, for other processes.
    file: PathBuf,
    /// How many calls make a batch.
    calls: u32,
}

/// Makes one batch of calls, and returns the time that they took.
type Batch = Box<dyn FnMut(&Input) -> BenchResult<Duration>>;

fn main() -> BenchResult<()> {
    if std::env::args().any(|word| word == "--mcp-server") {
        return serve_mcp();
    }
    let folder = folder_on_disk()?;
    let mut interfaces = interfaces(folder.path())?;
    for input in inputs(folder.path())? {
        // The command is last, and is left out if the arguments do not fit in `EP_PARAMS`.
        let is_large = input.file.metadata()?.len() > MAX_VARIABLE_BYTES;
        let mut times = vec![Vec::new(); interfaces.len() - usize::from(is_large)];
        for _ in 0..WARM_UP + ROUNDS {
            for ((_, batch), times) in interfaces.iter_mut().zip(&mut times) {
                times.push((batch(&input)? / input.calls).as_secs_f64());
            }
        }
        times.iter_mut().for_each(|times| drop(times.drain(..WARM_UP)));
        let [blocking, asynchronous, ..] = &times[..] else { return Err("no baseline".into()) };
        println!("\n| {} | Time | To Rust | To async Rust |\n|---|---|---|---|", input.title);
        for ((name, _), times) in interfaces.iter().zip(&times) {
            let ratio = |base: &[f64]| median(times.iter().zip(base).map(|(a, b)| a / b).collect());
            let micros = median(times.clone()) * 1e6;
            println!(
                "| {name} | {micros:.0} µs | {:.2} | {:.2} |",
                ratio(blocking),
                ratio(asynchronous)
            );
        }
    }
    Ok(())
}

fn inputs(folder: &Path) -> BenchResult<Vec<Input>> {
    let text = "Dear Zoë, your \"order\" has left our warehouse today.\n".repeat(8_800);
    let record = |n: u32| {
        let price = f64::from(n) / 4.0;
        json!({ "id": n, "sku": format!("SKU-{n:06}"), "price": price, "gift": n.is_multiple_of(7), "tags": ["a", "b"] })
    };
    let records = Value::from_iter((0..6_700).map(record));
    let inputs = [
        ("Small arguments", json!("p_1"), 100),
        ("500 KB of text", json!(text), 3),
        ("500 KB of records", records, 3),
    ];
    let mut written = Vec::new();
    for (title, detail, calls) in inputs {
        let args = json!({ "amount": 40, "detail": detail });
        let file = folder.join(format!("{}.json", written.len()));
        std::fs::write(&file, args.to_string())?;
        written.push(Input { title, args, file, calls });
    }
    Ok(written)
}

/// The first two are the baselines.
fn interfaces(folder: &Path) -> BenchResult<Vec<(&'static str, Batch)>> {
    let home = || -> BenchResult<PathBuf> {
        let home = tempfile::tempdir_in(folder)?.keep();
        std::fs::write(home.join("policy.toml"), POLICY)?;
        Ok(home)
    };
    let embedded = || BenchResult::Ok(Client::builder().home(home()?).build()?);
    let bindings = Path::new(env!("CARGO_MANIFEST_DIR")).join("../bindings");
    let (python, script) = (python()?, bindings.join("python/benches/worker.py"));
    let node_script = bindings.join("node/benches/worker.mjs");

    let mut interfaces = vec![
        ("Rust", rust(embedded()?)),
        ("Rust, async", rust_async(embedded()?)?),
        ("Python", worker(Command::new(&python).arg(&script), &home()?)?),
        ("Python, async", worker(Command::new(&python).arg(&script).arg("async"), &home()?)?),
        ("Node, async", worker(Command::new("node").arg(node_script), &home()?)?),
    ];
    // `scripts/bench` sets this if it could compile the Kotlin.
    if let Some(options) = std::env::var_os("EP_BENCH_JAVA_OPTIONS") {
        let mut java = Command::new("java");
        java.env("JDK_JAVA_OPTIONS", options).arg("WorkerKt");
        interfaces.push(("Kotlin", worker(&mut java, &home()?)?));
    }
    interfaces.extend([
        ("HTTP, from Rust", over_http(|ep| Ok(rust(ep)))?),
        ("HTTP, from async Rust", over_http(rust_async)?),
        ("MCP, through `ep proxy`", proxy(&home()?)?),
        ("`ep protect`, running `true`", command(home()?)?),
    ]);
    Ok(interfaces)
}

fn rust(ep: Client) -> Batch {
    Box::new(move |input| {
        let batch = vec![input.args.clone(); input.calls as usize];
        timed(|| batch.into_iter().try_for_each(|args| Ok(ep.guard(ACTION, args, |_| Ok(()))?)))
    })
}

fn rust_async(ep: Client) -> BenchResult<Batch> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok(Box::new(move |input| {
        let batch = vec![input.args.clone(); input.calls as usize];
        let calls = async {
            for args in batch {
                ep.guard_async(ACTION, args, async |_| Ok(())).await?;
            }
            Ok(())
        };
        timed(|| runtime.block_on(calls))
    }))
}

fn over_http(caller: impl FnOnce(Client) -> BenchResult<Batch>) -> BenchResult<Batch> {
    let server = Server::start(None)?;
    std::fs::write(server.home().join("policy.toml"), POLICY)?;
    let key = server.run(&["key", "create", "bench"])?;
    let mut batch = caller(Client::builder().remote(&server.url, &key).build()?)?;
    Ok(Box::new(move |input| {
        let _running = &server;
        batch(input)
    }))
}

/// Starts a program that reads lines of the form `CALLS FILE`. For each, it makes that many calls with the
/// arguments in that file, and prints the seconds that they took. It exits at the end of its input.
fn worker(command: &mut Command, home: &Path) -> BenchResult<Batch> {
    command.env("EP_HOME", home).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut process = command.spawn()?;
    let mut answers = BufReader::new(process.stdout.take().ok_or("no output")?).lines();
    Ok(Box::new(move |input| {
        let orders = process.stdin.as_mut().ok_or("no input")?;
        writeln!(orders, "{} {}", input.calls, input.file.display())?;
        Ok(Duration::from_secs_f64(answers.next().ok_or("a worker has stopped")??.parse()?))
    }))
}

fn proxy(home: &Path) -> BenchResult<Batch> {
    let this = std::env::current_exe()?.display().to_string();
    let line = [EP, "proxy", "--name", "payments", "--", &this, "--mcp-server"];
    let mut server = McpServer::start(home, &line)?;
    Ok(Box::new(move |input| {
        let call = json!({ "name": "send", "arguments": input.args });
        timed(|| (0..input.calls).try_for_each(|_| server.ask("tools/call", &call)))
    }))
}

fn command(home: PathBuf) -> BenchResult<Batch> {
    // A rule allows a command only if its condition reads it.
    std::fs::write(home.join("policy.toml"), POLICY.replace("500", "500 && command != null"))?;
    Ok(Box::new(move |input| {
        let params = format!("@{}", input.file.display());
        let mut command = Command::new(EP);
        command.env("EP_HOME", &home).args(["protect", ACTION, "--params", &params, "--", "true"]);
        let run = |_| match command.output()? {
            done if done.status.success() => Ok(()),
            done => Err(String::from_utf8_lossy(&done.stderr).into()),
        };
        timed(|| (0..input.calls).try_for_each(run))
    }))
}

/// An MCP server with one tool, which does nothing.
fn serve_mcp() -> BenchResult<()> {
    #[derive(serde::Deserialize)]
    struct Message {
        id: Option<Value>,
        method: String,
    }

    for line in std::io::stdin().lines() {
        let Message { id: Some(id), method } = serde_json::from_str(&line?)? else { continue };
        let result = match method.as_str() {
            "initialize" => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": { "tools": {} },
                "serverInfo": { "name": "bench", "version": "1" },
            }),
            "tools/list" => {
                json!({ "tools": [{ "name": "send", "inputSchema": { "type": "object" } }] })
            }
            _ => json!({ "content": [] }),
        };
        println!("{}", json!({ "jsonrpc": "2.0", "id": id, "result": result }));
    }
    Ok(())
}

fn timed(work: impl FnOnce() -> BenchResult<()>) -> BenchResult<Duration> {
    let started = Instant::now();
    work().map(|()| started.elapsed())
}
