//! `EP-CURRENCY-v1`: whether a receipt that was valid when issued is still current.
//!
//! The check uses only facts that the caller has already authenticated. Without a recent head of
//! the issuer's status list, the answer is unknown. It does not check that the receipt is
//! authentic, which the caller must do as well.

use super::shape;
use super::verdict::require;
use crate::{Digest, Json, Timestamp};

pub(super) const VERSION: &str = "EP-CURRENCY-v1";

/// The inputs to a currency check.
#[derive(Debug, Clone, Copy)]
pub struct CurrencyQuery<'a> {
    /// The digest of the receipt's action.
    pub action_hash: Option<Digest>,
    /// The present time.
    pub now: Option<Timestamp>,
    /// How old the head may be.
    pub max_staleness_seconds: Option<f64>,
    /// Whether a missing head gives `Stale` instead of `Unknown`.
    pub fresh_head_required: bool,
    /// A recent head of the issuer's status list, or `null`.
    pub fresh_head: &'a Json,
}

/// Whether a receipt is still current, with the protocol's reason code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[must_use]
pub enum CurrencyStatus {
    /// A recent head shows that the receipt is not revoked.
    Fresh,
    /// The receipt is revoked, or the head is too old to tell.
    Stale(&'static str),
    /// There is not enough information to tell.
    Unknown(&'static str),
}

impl CurrencyStatus {
    /// `fresh`, `stale` or `unknown`.
    pub fn status(self) -> &'static str {
        match self {
            Self::Fresh => "fresh",
            Self::Stale(_) => "stale",
            Self::Unknown(_) => "unknown",
        }
    }

    /// The protocol's reason code, such as `fresh_head_stale`.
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

impl<'a> CurrencyQuery<'a> {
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

    /// Decides whether the receipt is still current.
    pub fn evaluate(&self) -> CurrencyStatus {
        let head = self.fresh_head;
        match (head.is_null(), self.fresh_head_required) {
            (true, true) => return CurrencyStatus::Stale("fresh_head_required_but_absent"),
            (true, false) => return CurrencyStatus::Unknown("offline_only_no_fresh_head"),
            (false, _) => {}
        }
        let Some(now) = self.now else { return CurrencyStatus::Unknown("now_invalid") };
        let seen = shape::instant(head.get("observed_at"))
            .or_else(|| shape::instant(head.get("issued_at")));
        let Some((seen, revoked)) = seen.zip(self.is_revoked()) else {
            return CurrencyStatus::Unknown("fresh_head_malformed");
        };
        match self.max_staleness_seconds.filter(|bound| bound.is_finite() && *bound >= 0.0) {
            None => CurrencyStatus::Stale("max_staleness_invalid"),
            Some(_) if now < seen => CurrencyStatus::Stale("fresh_head_in_future"),
            Some(_) if revoked => CurrencyStatus::Stale("revoked_by_fresh_head"),
            Some(bound) if now.since(seen).as_secs_f64() > bound => {
                CurrencyStatus::Stale("fresh_head_stale")
            }
            Some(_) => CurrencyStatus::Fresh,
        }
    }

    /// Whether the head revokes the receipt. `None` if its revocation fields cannot be interpreted.
    fn is_revoked(&self) -> Option<bool> {
        let flag = self.fresh_head.get("revoked");
        let list = self.fresh_head.get("revoked_target_hashes");
        let ours = [self.action_hash, shape::loose_digest(self.fresh_head.get("target_hash"))];
        let mut listed = list.items().iter().map(shape::loose_digest);
        if flag.is_true() || listed.any(|entry| entry.is_some() && ours.contains(&entry)) {
            return Some(true);
        }
        let readable = list.as_array().is_some() && self.action_hash.is_some();
        let flag_is_clear = matches!(flag, Json::Null | Json::Bool(false));
        if flag_is_clear && (list.is_null() || readable) { Some(false) } else { None }
    }
}
