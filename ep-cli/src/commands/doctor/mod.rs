//! `ep doctor`: checks the gate that the environment selects, and says what to do about each fault.
//!
//! It changes nothing. `local.rs` reads a home or a database, and `remote.rs` asks a server.

mod clock;
mod gate;
mod home;
mod local;
mod probe;
mod remote;
mod report;

use std::sync::mpsc;
use std::time::Duration;

use ep_client::internal::Config;
use ep_client::{Client, Location};

use self::report::{Check, Report};
use crate::gate::database;
use crate::output::{CommandResult, Output};

/// How long a server or a database has to answer.
const TIMEOUT: Duration = Duration::from_secs(4);

pub(crate) fn run(out: Output) -> CommandResult {
    let mut report = Report::default();
    let database = database();
    let location = Location::from_environment().and_then(|location| {
        // An agent is never given EP_DATABASE, so its other settings do not matter with that.
        if database.is_none() {
            Config::resolve(Client::builder())?;
        }
        Ok(location)
    });
    match location {
        Ok(Location::Home(home)) => local::check(&home, database, &mut report),
        Ok(Location::Server(base, key)) => remote::check(&base, &key, &mut report),
        Ok(Location::Upstream(base, key)) => remote::check_other(&base, &key, &mut report),
        Err(error) => report.fault(
            Check::Settings,
            "invalid_input",
            error,
            "Correct the variable, or unset it. Then run `ep doctor` again.",
        ),
    }
    report.print(out)
}

/// The result of `work`, or `None` if it takes longer than `limit`. It is then left to run.
fn within<T: Send + 'static>(
    limit: Duration,
    work: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    let (finish, finished) = mpsc::channel();
    std::thread::Builder::new().spawn(move || finish.send(work()).is_ok()).ok()?;
    finished.recv_timeout(limit).ok()
}
