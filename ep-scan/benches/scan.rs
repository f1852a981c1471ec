//! Projects of 1,000 and of 10,000 source files, from the walk to the report.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use ep_core::consequence::Map;
use ep_scan::{Options, Purpose, Report};

const ROUNDS: usize = 5;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn main() -> Outcome<()> {
    let (small, large) = (project(1000)?, project(10_000)?);
    let (mut smalls, mut larges) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        smalls.push(scan(small.path(), 1000)?);
        larges.push(scan(large.path(), 10_000)?);
    }
    let [small, large] = [smalls, larges].map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    println!(
        "1,000 files {small:.2?}, 10,000 files {large:.2?}: {:.1} times (at most 12)",
        large.div_duration_f64(small)
    );
    Ok(())
}

/// Half Python and half TypeScript, of about 3 KB each. One in five has a tool, and one in a hundred an agent.
fn project(files: usize) -> Outcome<tempfile::TempDir> {
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    for n in 0..files {
        let (extension, plain, tool) = match n % 2 {
            0 => (
                "py",
                "def step(rows, limit=10):\n    kept = [row for row in rows if row.total > limit]\n    return {\"count\": len(kept)}\n\n",
                format!("@mcp.tool()\ndef delete_{n}(key: str):\n    pass\n"),
            ),
            _ => (
                "ts",
                "function step(rows: Row[], limit = 10) {\n  return { count: rows.filter((row) => row.total > limit).length };\n}\n",
                format!("server.tool(\"delete_{n}\", {{ key: z.string() }}, async () => {{}});\n"),
            ),
        };
        let mut text =
            String::from_iter((0..25).map(|step| plain.replace("step", &format!("step_{step}"))));
        text.extend((n % 5 == 0).then_some(tool));
        text.extend(
            (n % 100 == 0)
                .then(|| format!("agent = Agent(name=\"agent-{n}\", tools=[delete_{n}])\n")),
        );
        let folder = root.path().join(format!("part{}", n / 50));
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(format!("file{n}.{extension}")), text)?;
    }
    Ok(root)
}

fn scan(root: &Path, files: usize) -> Outcome<Duration> {
    let started = Instant::now();
    let found = ep_scan::discover(root, &Options::default(), |_, _| {})?;
    let map = Map::parse(&found.merged(None, Purpose::Reporting)?)?;
    std::hint::black_box(Report::new(&map, None, &found).to_string());
    let time = started.elapsed();
    if map.actions().len() == files / 5 {
        Ok(time)
    } else {
        Err("it did not find every tool".into())
    }
}
