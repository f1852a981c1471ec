//! One module for each group of commands.

pub(crate) mod approve;
pub(crate) mod approver;
pub(crate) mod control;
pub(crate) mod demo;
pub(crate) mod log;
pub(crate) mod policy;
pub(crate) mod protect;
pub(crate) mod requests;
pub(crate) mod verify;

use std::time::Duration;

use ep_authority::pages::Host;
use ep_authority::{Administered, Authority, Operator};
use ep_core::gate::{RequestView, Status};
use serde_json::json;

use crate::describe;
use crate::output::{Answer, Exit, Failure, Output, tell};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The gate that the environment names.
fn authority() -> Result<Authority, Failure> {
    Ok(Authority::open(ep_client::home_from_environment()?)?)
}

/// Keeps the pages served for as long as the result lives.
fn serve_pages(authority: &Authority) -> Result<Host, Failure> {
    let host = Host::start(authority)?;
    if !authority.approvers().site()?.answers() {
        tell(
            "ep: another process has the pages but does not answer, so links will hang. \
             If you suspended it with Ctrl-Z, resume it with `bg`, or end it.",
        );
    }
    Ok(host)
}

/// Returns `request` once it is no longer pending.
fn decided(operator: &Operator, mut request: RequestView) -> Result<RequestView, Failure> {
    while request.status == Status::Pending {
        std::thread::sleep(POLL_INTERVAL);
        request = operator.poll(&request)?.unwrap_or(request);
    }
    Ok(request)
}

/// Says that a change was made, in the words `done`, or who must sign for it.
fn announce(change: Administered, done: &str, out: Output) -> Answer {
    match change {
        Administered::Done => out.result(&json!({ "status": "done" }), done).map(|()| Exit::Yes),
        Administered::Pending(request) => {
            let text =
                format!("{}It takes effect as soon as it is signed.", describe::waiting(&request));
            out.result(&request, text).map(|()| Exit::Waiting)
        }
    }
}
