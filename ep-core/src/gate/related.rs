//! How a request and a grant that was proposed from it appear on each other's page.

use serde::{Deserialize, Serialize};

use super::terms::RequestTerms;
use super::{Request, Status};
use crate::{ActionName, ApproverId, RequestId, SignoffId};

/// An outline of a request, for the page of another that is tied to it.
#[derive(Debug, Clone, Serialize, Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct RelatedRequest {
    /// The request's id.
    pub id: RequestId,
    /// The secret part of its page's address.
    pub link: SignoffId,
    /// The action's name.
    pub action: ActionName,
    /// The request's status.
    pub status: Status,
    /// Who has signed it.
    pub signed_by: Vec<ApproverId>,
    /// The fewest people who must sign it.
    pub required_approvals: u64,
    /// Whether it is waiting for something that a grant could give.
    pub is_delegable: bool,
}

impl Request {
    /// The request's outline, if it has a page. It does not need the action.
    pub fn related_view(&self) -> Option<RelatedRequest> {
        Some(RelatedRequest {
            id: self.id().clone(),
            link: self.link.clone()?,
            action: self.action.name.clone(),
            status: self.status(),
            signed_by: self.signed_by().cloned().collect(),
            required_approvals: RequestTerms::min_approvals(&self.terms.requirements),
            is_delegable: self.delegable_by().is_some(),
        })
    }
}
