//! The query over a gate's requests.

use crate::base::macros::{reply_types, request_types};
use crate::base::pattern;
use crate::gate::{RequestView, Status};
use crate::{ActionName, AgentName, ApproverId, InputError, Timestamp};

request_types! {
    /// Lists the requests that meet every filter, a page at a time.
    ListRequests {
        [optional]
        /// The `next` of the page before.
        #[serde(default)]
        pub from: u64,
        /// Only those that wait for people.
        #[serde(default)]
        pub pending: bool,
        /// Only the runs in doubt: they failed or have an unknown outcome, and hold back their action.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub in_doubt: bool,
        /// Only those that needed a signature, and are no longer pending.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub needed_people: bool,
        /// Begin with the newest request, and not the oldest.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub newest_first: bool,
        /// Only those for this action, or for the actions under `prefix.*`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub action: Option<ActionName>,
        /// Only those of this agent.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub agent: Option<AgentName>,
        /// Only those that have this status now.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub status: Option<Status>,
        /// Only those that hold this approver's signature.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub signer: Option<ApproverId>,
        /// Only those that this person signed or rejected, or that name them as a guest.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub person: Option<ApproverId>,
        /// Only those made at this time or later.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub since: Option<Timestamp>,
        /// Only those made before this time.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub until: Option<Timestamp>,
        /// Only those for which this CEL condition holds, as in a rule's `when`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub condition: Option<String>,
        /// The most requests in the page, from 1 to 1,000. The default is 100.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub limit: Option<u32>,
    }
}

impl ListRequests {
    /// The most requests in one page.
    pub const MAX_LIMIT: u32 = 1000;
    const DEFAULT_LIMIT: u32 = 100;

    /// The most requests that the page may hold. Fails if the query contradicts itself.
    pub fn page_size(&self) -> Result<usize, InputError> {
        if self.since.zip(self.until).is_some_and(|(since, until)| since >= until) {
            return Err(InputError::new("`since` must be earlier than `until`"));
        }
        match self.limit.unwrap_or(Self::DEFAULT_LIMIT) {
            limit @ 1..=Self::MAX_LIMIT => Ok(limit as usize),
            _ => Err(InputError::new(format!("a page holds 1 to {} requests", Self::MAX_LIMIT))),
        }
    }

    /// `action`, unless it is a pattern.
    pub fn exact_action(&self) -> Option<&ActionName> {
        self.action.as_ref().filter(|action| !action.as_str().ends_with('*'))
    }

    /// Whether `request` meets the filters, apart from `pending`, `needed_people` and `condition`.
    pub fn admits(&self, request: &RequestView) -> bool {
        let names =
            |action: &ActionName| pattern::matches(action.as_str(), request.action.as_str());
        let has_signed =
            |signer: &ApproverId| request.approvals.iter().any(|each| each.approver == *signer);
        self.action.as_ref().is_none_or(names)
            && self.agent.as_ref().is_none_or(|agent| *agent == request.agent)
            && self.status.is_none_or(|status| status == request.status)
            && self.signer.as_ref().is_none_or(has_signed)
            && self.person.as_ref().is_none_or(|person| request.involves(person))
            && (request.is_in_doubt || !self.in_doubt)
            && self.since.is_none_or(|since| since <= request.requested_at)
            && self.until.is_none_or(|until| request.requested_at < until)
    }
}

reply_types! {
    /// One page of requests.
    RequestPage {
        /// The requests. A page may be short or empty even though more follow.
        pub requests: Vec<RequestView>,
        /// Where the next page begins, if there is one.
        pub next: Option<u64>,
        /// How many requests were left out because `condition` could not be evaluated for them.
        #[serde(default)]
        pub untested: u64,
        /// Why that was so for the first of them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub untested_reason: Option<String>,
    }
}
