//! `ep serve`, which runs the server, and `ep migrate`, which moves a gate to PostgreSQL.

use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ep_authority::server::{Options, Server};
use ep_authority::{Authority, Site};
use ep_client::internal::home_with_database;
use ep_core::api::GetOverview;
use serde_json::json;
use signal_hook::consts::{SIGINT, SIGTERM};
use tracing::Level;
use tracing_appender::non_blocking::NonBlockingBuilder;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt as _;
use tracing_subscriber::util::SubscriberInitExt as _;

use crate::gate::{POLL_INTERVAL, warn};
use crate::output::{CommandResult, Exit, Failure, Output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The address to listen on. Any address but loopback needs a public URL
    #[arg(long, value_name = "ADDR", default_value_t = Options::default().listen)]
    listen: SocketAddr,
    /// The URL at which people reach the pages, such as https://gate.example.com. The gate saves it
    #[arg(long, value_name = "URL")]
    public_url: Option<Site>,
    /// Confirm a change of the public host, which revokes every passkey
    #[arg(long, requires = "public_url")]
    confirm_new_host: bool,
    /// Also accept signatures made in this Android app: android:apk-key-hash:…
    #[arg(long = "app-origin", value_name = "ORIGIN")]
    app_origins: Vec<String>,
    /// Let anyone read the registry and register an entity, with no key
    #[arg(long)]
    public_registry: bool,
    /// Keep the gate in PostgreSQL: postgres://USER@HOST/NAME. The URL is saved in EP_HOME
    #[arg(long, value_name = "URL", env = "EP_DATABASE", hide_env_values = true)]
    database: Option<String>,
    /// The maximum calls per second for each API key, and for each address that calls without one
    #[arg(long, value_name = "N", default_value_t = Options::default().rate_limit)]
    rate_limit: NonZeroU32,
}

pub(crate) fn run(args: Args, out: Output) -> CommandResult {
    let Args {
        listen,
        public_url,
        confirm_new_host,
        app_origins,
        public_registry,
        database,
        rate_limit,
    } = args;
    let authority = match database.filter(|url| !url.is_empty()) {
        Some(url) => Authority::open_for_server(home_with_database()?, &url)?,
        None => Authority::open(ep_client::internal::home_from_environment()?)?,
    };
    let server = Server::bind(
        authority.clone(),
        &Options {
            listen,
            public_site: public_url,
            confirm_new_host,
            app_origins,
            public_registry,
            rate_limit,
        },
    )?;
    on_termination(server.stopper()).map_err(Failure::usage)?;
    // If stderr is not being read, log lines are dropped so that the gate does not block.
    let (log, _flushed_on_drop) =
        NonBlockingBuilder::default().buffered_lines_limit(8192).finish(std::io::stderr());
    // Log only ep's own events. A library's event could quote a query or a URL.
    let lines = tracing_subscriber::fmt::layer()
        .json()
        .flatten_event(true)
        .with_target(false)
        .with_writer(log);
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("ep", Level::INFO))
        .init();

    let overview = authority.operator().call(GetOverview::new())?;
    if let Some(backup) = overview.restored {
        tracing::warn!("the gate is frozen. {}", backup.warning());
    }
    if let Some(warning) = overview.mode.warning() {
        tracing::warn!("{warning}");
    }
    let address = server.address();
    let site = authority.site()?;
    let summary = json!({ "listen": address, "url": site.origin() });
    out.result(
        &summary,
        format_args!(
            "Listening at {address}, for {}. `ep key create NAME` makes an agent's key.",
            site.origin()
        ),
    )?;
    server.run()?;
    tracing::info!("stopped");
    Ok(Exit::Yes)
}

fn on_termination(stop: impl Fn() + Send + 'static) -> std::io::Result<()> {
    let stop_requested = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&stop_requested))?;
    }
    let watch = move || {
        while !stop_requested.load(Ordering::Relaxed) {
            std::thread::sleep(POLL_INTERVAL);
        }
        stop();
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

#[derive(clap::Args)]
pub(crate) struct MigrateArgs {
    /// An empty database: postgres://USER@HOST/NAME
    #[arg(long, value_name = "URL", env = "EP_DATABASE", hide_env_values = true)]
    database: String,
}

pub(crate) fn migrate(args: &MigrateArgs, out: Output) -> CommandResult {
    let authority = Authority::migrate(home_with_database()?, &args.database)?;
    let overview = authority.operator().call(GetOverview::new())?;
    warn(&overview);
    let entries = overview.entries;
    let mut text =
        format!("The gate is in PostgreSQL, with {entries} ledger entries. This home now uses it.");
    if authority.home().join("store.db").exists() {
        text += &format!(
            "\nstore.db and keys.json in {} are closed for good; delete them once you have run `ep backup`.",
            authority.home().display()
        );
    }
    out.result(&json!({ "status": "done", "entries": entries }), text).map(|()| Exit::Yes)
}
