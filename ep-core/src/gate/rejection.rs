//! Rejects a request, and records who rejected it.

use serde::{Deserialize, Serialize};

use super::Request;
use super::request::State;
use crate::{ActionName, AgentName, ApproverId, Code, Refusal, Remark, Timestamp};

/// Who rejected a request, as far as the gate can tell.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rejecter {
    /// Anyone who has the approval link, which includes the request's own agent.
    Link,
    /// A process with the operator's rights in the gate's home.
    Operator,
    /// The holder of the API key with this name.
    Key(AgentName),
    /// An approver, who signed the rejection.
    Approver(ApproverId),
}

impl Rejecter {
    /// The reason that the gate signs. It leaves out the comment, whose author may be unknown.
    pub(super) fn reason(&self, action: &ActionName) -> String {
        match self {
            Self::Link => format!("{action} was rejected through its link, without a signature"),
            Self::Operator => format!("{action} was rejected by the gate's operator"),
            Self::Key(name) => format!("{action} was rejected with the API key of {name}"),
            Self::Approver(id) => format!("{action} was rejected by {id}, who signed for that"),
        }
    }
}

impl Request {
    /// Rejects an open request. No signature is needed, since a rejection can only stop an action.
    pub fn reject(
        &mut self,
        by: Rejecter,
        comment: Option<Remark>,
        now: Timestamp,
    ) -> Result<(), Refusal> {
        self.require_open(now)?;
        let mut reason = by.reason(&self.action.name);
        if let Some(comment) = &comment {
            reason += &format!(", saying {comment}");
        }
        self.end(Code::Rejected.because(reason), now, comment);
        if let State::Ended { rejecter, .. } = &mut self.state {
            *rejecter = Some(by);
        }
        Ok(())
    }
}
