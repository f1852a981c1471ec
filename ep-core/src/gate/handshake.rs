//! Checks a request against the handshake that it names, and against those that the policy requires.

use super::{DecisionContext, Request};
use crate::base::visible::Quoted;
use crate::policy::Verdict;
use crate::{Code, Refusal};

impl Request {
    /// A handshake that the request names must be valid for it, even if no rule requires one.
    pub(super) fn require_handshake(
        &self,
        verdict: &Verdict,
        context: &DecisionContext<'_>,
    ) -> Result<(), Refusal> {
        let refuse = |reason| Code::HandshakeRequired.because(reason);
        let accepted = match context.handshake {
            None => None,
            Some(Ok(accepted)) => Some(accepted),
            Some(Err(reason)) => return Err(refuse(reason.clone())),
        };
        if let Some(accepted) = accepted {
            if let Some(needed) = accepted.delegation()
                && self.options.delegation.as_ref() != Some(needed)
            {
                return Err(refuse(format!(
                    "its handshake was made under the delegation {needed}"
                )));
            }
            accepted.require_parties_in(&self.action).map_err(refuse)?;
        }
        for policy in &verdict.handshakes {
            if accepted.is_none_or(|accepted| accepted.policy_id() != policy) {
                let name = &self.action.name;
                return Err(refuse(format!(
                    "{name} needs an accepted handshake under {}",
                    Quoted(policy)
                )));
            }
        }
        Ok(())
    }
}
