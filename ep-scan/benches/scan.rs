//! Times a whole scan, from the directory walk to the report, on 1,000 and 10,000 source files.

use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

use ep_core::consequence::Map;
use ep_scan::{MergePurpose, ScanOptions, ScanReport};

const ROUNDS: usize = 5;

type BenchResult<T> = Result<T, Box<dyn Error>>;

fn main() -> BenchResult<()> {
    let small = project(1000)?;
    let large = project(10_000)?;
    let mut small_times = Vec::new();
    let mut large_times = Vec::new();
    for _ in 0..ROUNDS {
        small_times.push(scan(small.path(), 1000)?);
        large_times.push(scan(large.path(), 10_000)?);
    }
    let [small, large] =
        [small_times, large_times].map(|mut times| *times.select_nth_unstable(ROUNDS / 2).1);
    println!(
        "1,000 files {small:.2?}, 10,000 files {large:.2?}: {:.1} times",
        large.div_duration_f64(small)
    );
    Ok(())
}

/// Generates a project of files of about 3 KB, half Python and half TypeScript. One file in five
/// declares a tool, and one in a hundred declares an agent.
fn project(files: usize) -> BenchResult<tempfile::TempDir> {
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
        if n % 5 == 0 {
            text += &tool;
        }
        if n % 100 == 0 {
            text += &format!("agent = Agent(name=\"agent-{n}\", tools=[delete_{n}])\n");
        }
        let folder = root.path().join(format!("part{}", n / 50));
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(format!("file{n}.{extension}")), text)?;
    }
    Ok(root)
}

fn scan(root: &Path, files: usize) -> BenchResult<Duration> {
    let started = Instant::now();
    let found = ep_scan::discover(root, &ScanOptions::default(), |_, _| {})?;
    let map = Map::parse(&found.merged(None, MergePurpose::Report)?)?;
    std::hint::black_box(ScanReport::new(&map, None, &found).to_string());
    let time = started.elapsed();
    if map.actions().len() == files / 5 {
        Ok(time)
    } else {
        Err("it did not find every tool".into())
    }
}
