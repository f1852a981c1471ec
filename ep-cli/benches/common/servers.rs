//! Runs `ep serve` and PostgreSQL on loopback, with their stores on a disk.

use std::io::{BufRead as _, BufReader};
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt as _;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use ep_core::Json;
use tempfile::TempDir;

use super::{BenchResult, EP, output, peak_kilobytes};

/// Linux reports processor time in hundredths of a second.
const TICK: Duration = Duration::from_millis(10);

/// An `ep serve` process with a home of its own. Dropping it kills the process.
///
/// It runs the program that `EP_BENCH_BINARY` names, if that is set, so that builds can be compared.
pub(crate) struct Server {
    pub(crate) url: String,
    process: Child,
    home: TempDir,
}

impl Server {
    /// Serves the PostgreSQL database at the URL `database`, or else a new SQLite store.
    pub(crate) fn start(database: Option<&str>) -> BenchResult<Self> {
        let home = folder_on_disk()?;
        let (process, url) = serve(home.path(), "127.0.0.1:0", database)?;
        Ok(Self { url, process, home })
    }

    /// Kills the process, with any calls that it has queued, and starts another at the same address.
    pub(crate) fn restart(&mut self) -> BenchResult<()> {
        self.process.kill()?;
        self.process.wait()?;
        let port = self.url.rsplit(':').next().unwrap_or_default();
        (self.process, _) = serve(self.home(), &format!("127.0.0.1:{port}"), None)?;
        Ok(())
    }

    pub(crate) fn home(&self) -> &Path {
        self.home.path()
    }

    /// Runs an `ep` command in the server's home, and returns what it prints.
    pub(crate) fn run(&self, arguments: &[&str]) -> BenchResult<String> {
        let done = ep(self.home()).args(arguments).output()?;
        if !done.status.success() {
            return Err(String::from_utf8_lossy(&done.stderr).into());
        }
        Ok(String::from_utf8(done.stdout)?.trim().to_owned())
    }

    pub(crate) fn processor_time(&self) -> BenchResult<Duration> {
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.process.id()))?;
        Ok(TICK
            * stat.split(' ').skip(13).take(2).map(str::parse::<u32>).sum::<Result<u32, _>>()?)
    }

    pub(crate) fn peak_megabytes(&self) -> BenchResult<f64> {
        Ok(f64::from(peak_kilobytes(&self.process)?) * 1024.0 / 1e6)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn ep(home: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("EP_BENCH_BINARY").unwrap_or(EP.into()));
    command.env_clear().env("EP_HOME", home);
    command
}

/// Starts `ep serve`, and returns the process and its URL.
fn serve(home: &Path, address: &str, database: Option<&str>) -> BenchResult<(Child, String)> {
    let mut process = ep(home)
        .args(["--json", "serve", "--listen", address, "--rate-limit", "100000"])
        .envs(database.map(|url| ("EP_DATABASE", url)))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let mut announced = String::new();
    BufReader::new(process.stdout.take().ok_or("no output")?).read_line(&mut announced)?;
    let url = Json::parse(&announced)
        .ok()
        .and_then(|line| line.get("url").as_str().map(str::to_owned))
        .ok_or_else(|| format!("ep serve did not start: {announced}"))?;
    Ok((process, url))
}

/// A temporary PostgreSQL server with its default settings. Dropping it stops the server.
pub(crate) struct Postgres {
    pub(crate) port: u16,
    folder: TempDir,
    databases: AtomicU32,
}

impl Postgres {
    pub(crate) fn start() -> BenchResult<Self> {
        let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let folder = folder_on_disk()?;
        output(postgres_script().arg("start").arg(folder.path()).arg(port.to_string()))?;
        Ok(Self { port, folder, databases: AtomicU32::new(0) })
    }

    pub(crate) fn new_database(&self) -> BenchResult<Database<'_>> {
        let name = format!("gate{}", self.databases.fetch_add(1, Ordering::Relaxed));
        self.sql("postgres", &format!("CREATE DATABASE {name}"))?;
        Ok(Database { postgres: self, name })
    }

    fn sql(&self, database: &str, statement: &str) -> BenchResult<String> {
        output(Command::new("psql").args([&database_url(self.port, database), "-XAtc", statement]))
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        let _ = postgres_script().arg("crash").arg(self.folder.path()).status();
    }
}

/// One database of a [`Postgres`]. Dropping it deletes the database, so that no later measurement
/// shares the machine with its vacuum.
pub(crate) struct Database<'a> {
    postgres: &'a Postgres,
    name: String,
}

impl Database<'_> {
    pub(crate) fn url(&self) -> String {
        self.url_through(self.postgres.port)
    }

    /// The URL that reaches the database through a relay on `port`.
    pub(crate) fn url_through(&self, port: u16) -> String {
        database_url(port, &self.name)
    }

    pub(crate) fn sql(&self, statement: &str) -> BenchResult<String> {
        self.postgres.sql(&self.name, statement)
    }
}

impl Drop for Database<'_> {
    fn drop(&mut self) {
        let _ = self.postgres.sql("postgres", &format!("DROP DATABASE {} (FORCE)", self.name));
    }
}

fn database_url(port: u16, name: &str) -> String {
    format!("postgres://ep@127.0.0.1:{port}/{name}")
}

fn postgres_script() -> Command {
    Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../scripts/postgres"))
}

/// A temporary folder under the build folder or, if PostgreSQL's user could not enter that, under
/// `/var/tmp`. The system's usual temporary folder may be memory, where a sync is free.
pub(crate) fn folder_on_disk() -> BenchResult<TempDir> {
    let build = PathBuf::from(env!("CARGO_TARGET_TMPDIR"));
    let is_open = |folder: &Path| {
        folder.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o001 != 0)
    };
    let parent = if build.ancestors().all(is_open) { build } else { "/var/tmp".into() };
    Ok(tempfile::tempdir_in(parent)?)
}
