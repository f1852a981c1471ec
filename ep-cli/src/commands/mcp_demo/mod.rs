//! The throw-away gate of `ep mcp --demo`. It lives in a temporary folder, and reads none of the
//! environment's settings, so it cannot reach the user's own gate.

mod history;

use ep_authority::pages::Host;
use ep_authority::{Authority, Caller};
use ep_client::Error;
use ep_client::internal::client_on;
use ep_core::api::{ApplyPolicy, DisputeStatus, GetDispute, ResolveDispute, Ruling};
use ep_core::{AgentName, DisputeId};
use ep_mcp::server::Demo;
use tempfile::TempDir;

use self::history::PRINCIPAL;
use super::demo::{APPROVER, POLICY};
use crate::output::{Failure, print_stderr};

const DEFAULT_AGENT: &str = "demo-agent";

pub(super) struct DemoGate {
    authority: Authority,
    agent_name: AgentName,
    agent: Caller,
    /// Serves the profiles and the report form, whose links any answer may hold.
    _pages: Option<Host>,
    home: TempDir,
}

impl DemoGate {
    /// Creates the gate, with its policy and its registry. `agent` names the session's agent.
    pub(super) fn create(agent: Option<&str>) -> Result<Self, Failure> {
        let agent_name: AgentName = agent.unwrap_or(DEFAULT_AGENT).parse()?;
        let home = tempfile::Builder::new().prefix("ep-demo-").tempdir().map_err(|error| {
            Failure::usage(format_args!("cannot make a temporary folder: {error}"))
        })?;
        let authority = Authority::open(home.path())?;
        let agent = authority.agent(agent_name.clone())?;
        authority.operator().call(ApplyPolicy::new(POLICY.replace(APPROVER, PRINCIPAL)))?;
        history::write(&authority)?;
        // The tools work even where this process may not listen.
        let pages = Host::start(&authority).ok();
        let gate = Self { authority, agent_name, agent, _pages: pages, home };
        print_stderr(format_args!(
            "ep: this is a demo with made-up data, deleted when it stops. {}",
            gate.how_to_enrol()
        ));
        Ok(gate)
    }

    /// Connects with the rights of the session's agent.
    pub(super) fn connect(&self) -> ep_mcp::Connect {
        let agent = self.agent.clone();
        Box::new(move || Ok(client_on(agent.clone().into())))
    }
}

impl Demo for DemoGate {
    fn how_to_enrol(&self) -> String {
        format!(
            "To sign in this demo, a person first runs `ep approver invite {PRINCIPAL}` in a \
             terminal, with EP_HOME set to {}",
            self.home.path().display()
        )
    }

    fn dismiss(&self, id: &DisputeId) -> Result<bool, Error> {
        let operator = self.authority.operator();
        let dispute = operator.call(GetDispute::new(id.clone()))?;
        let is_open = matches!(dispute.status, DisputeStatus::Open | DisputeStatus::UnderReview);
        if !is_open || dispute.filed_by.entity_id != self.agent_name {
            return Ok(false);
        }
        let rationale = "A made-up ruling, so that the demo has one to appeal.".parse()?;
        operator.call(ResolveDispute::new(id.clone(), Ruling::Dismissed, rationale))?;
        Ok(true)
    }

    fn delete(&self) {
        if let Err(error) = std::fs::remove_dir_all(self.home.path()) {
            print_stderr(format_args!("ep: cannot delete {}: {error}", self.home.path().display()));
        }
    }
}
