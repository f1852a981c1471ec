//! `EP-CURRENCY-v1`: a receipt was genuine when it was issued; does it still stand?
//!
//! This is a decision over facts that the caller has already authenticated. Offline, the answer is
//! unknown. It says nothing of authenticity, which a usable receipt needs as well.

use super::shape;
use super::verdict::require;
use crate::{Digest, Json, Timestamp};

pub(super) const VERSION: &str = "EP-CURRENCY-v1";

/// What the caller knows.
#[derive(Debug, Clone, Copy)]
pub struct Inquiry<'a> {
    /// The receipt's action.
    pub action_hash: Option<Digest>,
    /// The present time.
    pub now: Option<Timestamp>,
    /// How old the head may be.
    pub max_staleness_seconds: Option<f64>,
    /// Whether having no head counts as stale, and not as unknown.
    pub fresh_head_required: bool,
    /// A recent head of the issuer's status list, or `null`.
    pub fresh_head: &'a Json,
}

/// Whether a receipt still stands, and the protocol's code for why.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum Currency {
    /// A recent head does not revoke it.
    Fresh,
    /// It is revoked, or the head is too old to tell.
    Stale(&'static str),
    /// There is nothing to go by.
    Unknown(&'static str),
}

impl Currency {
    /// `fresh`, `stale` or `unknown`.
    pub fn status(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Stale(_) => "stale",
            Self::Unknown(_) => "unknown",
        }
    }

    /// Such as `fresh_head_stale`.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Fresh => "fresh_head_within_window",
            Self::Stale(reason) | Self::Unknown(reason) => reason,
        }
    }

    pub(super) fn require_fresh(self) -> Result<(), String> {
        require(self == Self::Fresh, format_args!("{}: {}", self.status(), self.reason()))
    }
}

impl<'a> Inquiry<'a> {
    /// Reads the protocol's arguments: `receipt`, `now`, `maxStalenessSeconds`, `freshHeadRequired`
    /// and `freshHead`.
    pub fn read(arguments: &'a Json) -> Self {
        Self {
            action_hash: shape::loose_digest(arguments.get("receipt").get("action_hash")),
            now: Timestamp::from_json(arguments.get("now")),
            max_staleness_seconds: arguments.get("maxStalenessSeconds").as_f64(),
            fresh_head_required: arguments.get("freshHeadRequired").is_true(),
            fresh_head: arguments.get("freshHead"),
        }
    }

    /// Decides.
    pub fn evaluate(&self) -> Currency {
        let head = self.fresh_head;
        match (head.is_null(), self.fresh_head_required) {
            (true, true) => return Currency::Stale("fresh_head_required_but_absent"),
            (true, false) => return Currency::Unknown("offline_only_no_fresh_head"),
            (false, _) => {}
        }
        let Some(now) = self.now else { return Currency::Unknown("now_invalid") };
        let seen = shape::instant(head.get("observed_at"))
            .or_else(|| shape::instant(head.get("issued_at")));
        let Some((seen, revoked)) = seen.zip(self.is_revoked()) else {
            return Currency::Unknown("fresh_head_malformed");
        };
        match self.max_staleness_seconds.filter(|bound| bound.is_finite() && *bound >= 0.0) {
            None => Currency::Stale("max_staleness_invalid"),
            Some(_) if now < seen => Currency::Stale("fresh_head_in_future"),
            Some(_) if revoked => Currency::Stale("revoked_by_fresh_head"),
            Some(bound) if now.since(seen).as_secs_f64() > bound => {
                Currency::Stale("fresh_head_stale")
            }
            Some(_) => Currency::Fresh,
        }
    }

    /// `None` if the head may be trying to say so, but cannot be understood.
    fn is_revoked(&self) -> Option<bool> {
        let (flag, list) =
            (self.fresh_head.get("revoked"), self.fresh_head.get("revoked_target_hashes"));
        let ours = [self.action_hash, shape::loose_digest(self.fresh_head.get("target_hash"))];
        let mut listed = list.items().iter().map(shape::loose_digest);
        if flag.is_true() || listed.any(|entry| entry.is_some() && ours.contains(&entry)) {
            return Some(true);
        }
        let readable = list.as_array().is_some() && self.action_hash.is_some();
        (matches!(flag, Json::Null | Json::Bool(false)) && (list.is_null() || readable))
            .then_some(false)
    }
}
