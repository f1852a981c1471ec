//! Rejects a request, and records who rejected it.

use serde::{Deserialize, Serialize};

use super::Request;
use super::request::State;
use crate::{ActionName, AgentName, ApproverId, Code, Refusal, Remark, RequestId, Timestamp};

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
    /// An approver who was signed in to the pages.
    Session(ApproverId),
    /// An approver who signed a correction in the request's place.
    Correction {
        /// The approver.
        by: ApproverId,
        /// The correction.
        request: RequestId,
    },
}

impl Rejecter {
    /// The reason that the gate signs. It leaves out the comment, whose author may be unknown.
    pub(super) fn reason(&self, action: &ActionName) -> String {
        match self {
            Self::Link => format!("{action} was rejected through its link, without a signature"),
            Self::Operator => format!("{action} was rejected by the gate's operator"),
            Self::Key(name) => format!("{action} was rejected with the API key of {name}"),
            Self::Approver(id) => format!("{action} was rejected by {id}, who signed for that"),
            Self::Session(id) => format!("{action} was rejected by {id}"),
            Self::Correction { by, request } => {
                format!("{action} was corrected by {by}, who signed {request} in its place")
            }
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
        self.end_as_rejected(by, Code::Rejected.because(reason), comment, now);
        Ok(())
    }

    pub(super) fn end_as_rejected(
        &mut self,
        by: Rejecter,
        refusal: Refusal,
        comment: Option<Remark>,
        now: Timestamp,
    ) {
        self.end(refusal, now, comment);
        if let State::Ended { rejecter, .. } = &mut self.state {
            *rejecter = Some(by);
        }
    }

    pub(super) fn rejecter(&self) -> Option<&Rejecter> {
        match &self.state {
            State::Ended { rejecter, .. } => rejecter.as_ref(),
            _ => None,
        }
    }

    /// The person who rejected the request, if the gate knows who it was.
    pub(super) fn rejected_by(&self) -> Option<&ApproverId> {
        match self.rejecter()? {
            Rejecter::Approver(id)
            | Rejecter::Session(id)
            | Rejecter::Correction { by: id, .. } => Some(id),
            Rejecter::Link | Rejecter::Operator | Rejecter::Key(_) => None,
        }
    }
}
