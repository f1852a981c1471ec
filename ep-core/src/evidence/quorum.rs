//! `EP-QUORUM-v1`: several passkeys' signoffs on one action, m of n or in order.

use std::collections::HashSet;
use std::hash::Hash;

use super::signoff::{self, Counter};
use super::statement::approves;
use super::verdict::require;
use super::{FormatVerdict, MAX_SIGNOFFS, Pins, Statement, VerifiedApprover, shape};
use crate::base::keys::{KeyClass, PublicKey};
use crate::base::visible::Escaped;
use crate::evidence::webauthn::Sites;
use crate::{Digest, Json, Timestamp, object};

const SIGNOFF_CHAIN: &str = "EP-QUORUM-SIGNOFF-CHAIN-v1";
const DEFAULT_WINDOW_SECONDS: f64 = 900.0;
const CHECKS: &[&str] = &[
    "structure",
    "all_signatures_valid",
    "action_binding",
    "distinct_humans",
    "distinct_keys",
    "initiator_excluded",
    "roles_admitted",
    "threshold_met",
    "order_satisfied",
    "chain_linked",
    "within_window",
    "required_algorithms_satisfied",
    "members_approve",
];

/// A quorum that meets its policy.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Quorum {
    /// The hash of the action, in the exact text that every member signed.
    pub action_hash: String,
    /// The members who approved.
    pub members: Vec<QuorumMember>,
    /// How each member is linked to the previous one, if the policy requires that.
    pub chain: Option<QuorumChain>,
}

/// One seat of a quorum.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct QuorumMember {
    /// The role, which is not signed.
    pub role: Json,
    /// The key that signed.
    pub key: PublicKey,
    /// The context that was signed.
    pub context: Json,
}

/// The two ways of linking an ordered quorum.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QuorumChain {
    /// Each context holds the hash of the previous context. That hash covers no signature, so it
    /// does not prove who signed first.
    Context,
    /// Each context holds the hash of the previous signoff, which proves the order of signing.
    Signoff,
}

/// Checks that pinned approvers met the caller's own `policy`, and every `required_approvals` count
/// in the contexts that they signed.
pub fn verify(document: &Json, policy: &Json, pins: &Pins) -> FormatVerdict<Quorum> {
    let is_pinned =
        |member: &QuorumMember| pins.passkeys_for(&member.context).any(|key| *key == member.key);
    verify_self_consistency(document, &pins.sites())
        .and("policy_pinned", |_| {
            require(document.get("policy") == policy, "quorum_policy_mismatch")
        })
        .and("keys_pinned", |quorum| {
            require(
                quorum.members.iter().all(is_pinned),
                "a member's key is not a passkey pinned for that approver",
            )
        })
        .and("signed_count_met", |quorum| {
            let people = count_distinct(quorum.members.iter().map(QuorumMember::approver)) as u64;
            let met = |count: &Json| {
                count.is_null() || count.as_u64().is_some_and(|count| count <= people)
            };
            let all =
                quorum.members.iter().all(|member| met(member.context.get("required_approvals")));
            require(all, "a member signed for more approvals than there are")
        })
}

/// Checks a quorum against the policy and the keys inside the document.
///
/// Both are unsigned, so anyone can make a quorum that passes. The caller must still compare them
/// with its own policy and keys, as [`verify`] does.
pub fn verify_self_consistency(document: &Json, sites: &Sites) -> FormatVerdict<Quorum> {
    FormatVerdict::of(CHECKS, |checks| {
        let (action_hash, policy, seats) = checks.record("structure", read(document))?;
        let mut counted = Vec::new();
        for (index, seat) in seats.iter().enumerate() {
            let member = QuorumMember::verify(seat, sites)
                .map_err(|problem| format!("members[{index}]: {problem}"));
            let member = checks.record("all_signatures_valid", member);
            let bound = context_of(seat).get("action_hash").is(action_hash);
            checks.require(
                "action_binding",
                bound,
                format_args!("members[{index}] signed another action"),
            );
            if bound {
                counted.extend(member);
            }
        }

        let people = count_distinct(counted.iter().map(QuorumMember::approver));
        checks.require(
            "distinct_humans",
            !policy.distinct_humans || people == counted.len(),
            "one person holds two seats",
        );
        let keys = count_distinct(counted.iter().map(|member| member.key.to_string()));
        checks.require("distinct_keys", keys == counted.len(), "one key holds two seats");
        checks.record("initiator_excluded", initiator_excluded(&counted));

        let roster = HashSet::<_>::from_iter(policy.roster.iter().map(|seat| Some(*seat)));
        let admitted =
            Vec::from_iter(counted.iter().filter(|member| roster.contains(&member.seat())));
        let all_admitted = !counted.is_empty() && admitted.len() == counted.len();
        checks.require(
            "roles_admitted",
            all_admitted,
            "a member is not on the roster in that role",
        );
        let found = count_distinct(admitted.iter().map(|member| member.approver()));
        let required = policy.required;
        checks.require(
            "threshold_met",
            found >= required,
            format_args!("{found} of the {required} required people signed"),
        );

        checks.record("order_satisfied", policy.order_satisfied(seats));
        let chain = checks.record("chain_linked", policy.chain_linked(seats));
        checks.record("within_window", policy.within_window(&counted));
        checks.record("required_algorithms_satisfied", policy.algorithms_satisfied(&counted));
        checks.record("members_approve", counted.iter().try_for_each(QuorumMember::approves));
        Some(Quorum { action_hash: action_hash.to_owned(), members: counted, chain: chain? })
    })
}

fn read(document: &Json) -> Result<(&str, QuorumPolicy<'_>, &[Json]), String> {
    let action_hash = shape::name(document.get("action_hash")).ok_or("`action_hash` is missing")?;
    let seats = document.get("members").items();
    require(
        (1..=MAX_SIGNOFFS).contains(&seats.len()),
        format_args!("`members` is not an array of 1 to {MAX_SIGNOFFS} items"),
    )?;
    Ok((action_hash, QuorumPolicy::read(document.get("policy"))?, seats))
}

impl QuorumMember {
    fn verify(seat: &Json, sites: &Sites) -> Result<Self, String> {
        let key = seat
            .get("approver_public_key")
            .as_parsed()
            .ok_or("`approver_public_key` is not a P-256 key")?;
        let signoff =
            signoff::verify(seat.get("signoff"), &key, sites, Counter::default()).into_result()?;
        Ok(Self { role: seat.get("role").clone(), key, context: signoff.context })
    }

    fn approver(&self) -> Option<&str> {
        self.context.get("approver").as_str()
    }

    fn seat(&self) -> Option<(&str, &str)> {
        self.role.as_str().zip(self.approver())
    }

    fn approves(&self) -> Result<(), String> {
        require(approves(&self.context), "a member signed a decision other than `approved`")?;
        let issued_at = issued_at(&self.context);
        let lasts = |end| issued_at.zip(shape::instant(end)).is_some_and(|(from, to)| from <= to);
        require(
            self.context.member("expires_at").is_none_or(lasts),
            "a member's context expires before it is issued",
        )
    }
}

fn initiator_excluded(counted: &[QuorumMember]) -> Result<(), String> {
    let first = counted.first().ok_or("no member counts")?;
    let initiator = shape::name(first.context.get("initiator")).ok_or("no initiator is named")?;
    counted.iter().try_for_each(|member| {
        require(
            member.context.get("initiator").is(initiator),
            "the members name different initiators",
        )?;
        require(member.approver() != Some(initiator), "the initiator approves its own action")
    })
}

/// A quorum's parsed `policy`.
struct QuorumPolicy<'a> {
    json: &'a Json,
    ordered: bool,
    required: usize,
    /// Each seat's role and approver.
    roster: Vec<(&'a str, &'a str)>,
    distinct_humans: bool,
    window_seconds: f64,
    algorithms: Vec<&'a str>,
}

impl<'a> QuorumPolicy<'a> {
    fn read(json: &'a Json) -> Result<Self, String> {
        let ordered = json.get("mode").is("ordered");
        require(
            ordered || json.get("mode").is("threshold"),
            "`policy.mode` is not threshold or ordered",
        )?;
        require(
            ordered || !json.get("ordered_chain").is_true(),
            "`ordered_chain` needs the ordered mode",
        )?;
        let seat = |seat: &'a Json| seat.get("role").as_str().zip(seat.get("approver").as_str());
        let roster = json.get("approvers").items().iter().map(seat).collect::<Option<Vec<_>>>();
        let roster = roster.ok_or("each of `policy.approvers` needs a role and an approver")?;
        let required = json.get("required").as_u64().and_then(|count| usize::try_from(count).ok());
        let required = required.filter(|count| (1..=roster.len()).contains(count));
        let window =
            shape::given(json.get("window_sec")).map_or(Some(DEFAULT_WINDOW_SECONDS), Json::as_f64);
        Ok(Self {
            json,
            ordered,
            required: required.ok_or("`policy.required` is not from 1 to the roster's length")?,
            roster,
            distinct_humans: *json.get("distinct_humans") != Json::Bool(false),
            window_seconds: window.ok_or("`policy.window_sec` is not a number")?,
            algorithms: read_algorithms(json.get("required_algorithms"), ordered)?,
        })
    }

    fn fills_seats(&self, seats: &[Json]) -> Result<(), String> {
        require(
            (self.required..=self.roster.len()).contains(&seats.len()),
            "there are too few members, or too many",
        )
    }

    fn order_satisfied(&self, seats: &[Json]) -> Result<(), String> {
        if !self.ordered {
            return Ok(());
        }
        self.fills_seats(seats)?;
        let in_place = |(seat, (role, approver)): (&Json, &(&str, &str))| {
            seat.get("role").is(role) && context_of(seat).get("approver").is(approver)
        };
        require(
            seats.iter().zip(&self.roster).all(in_place),
            "the members are not in the roster's order",
        )?;
        let times =
            seats.iter().map(|seat| issued_at(context_of(seat))).collect::<Option<Vec<_>>>();
        require(
            times.is_some_and(|times| times.is_sorted_by(|a, b| a < b)),
            "`issued_at` does not increase",
        )
    }

    fn chain_linked(&self, seats: &[Json]) -> Result<Option<QuorumChain>, String> {
        if !self.json.get("ordered_chain").is_true() {
            return Ok(None);
        }
        self.fills_seats(seats)?;
        let chain = match self.json.member("ordered_chain_profile") {
            None => QuorumChain::Context,
            Some(profile) if profile.is(SIGNOFF_CHAIN) => QuorumChain::Signoff,
            Some(_) => return Err("`ordered_chain_profile` is not a known one".to_owned()),
        };
        let previous = std::iter::once(None).chain(seats.iter().map(Some));
        let linked = seats
            .iter()
            .zip(previous)
            .all(|(seat, previous)| chain.links(context_of(seat), previous));
        require(linked, "a member is not linked to the one before")?;
        Ok(Some(chain))
    }

    fn within_window(&self, counted: &[QuorumMember]) -> Result<(), String> {
        let times =
            counted.iter().map(|member| issued_at(&member.context)).collect::<Option<Vec<_>>>();
        let times = times.ok_or("an `issued_at` is not a time")?;
        let (first, last) = times.iter().min().zip(times.iter().max()).ok_or("no member counts")?;
        let spread = last.since(*first).as_millis() as f64;
        require(spread <= self.window_seconds * 1000.0, "the members signed too far apart")
    }

    /// Checks `required_algorithms`. Only ES256 keys are supported, so a policy that requires
    /// ML-DSA-65 is never met.
    fn algorithms_satisfied(&self, counted: &[QuorumMember]) -> Result<(), String> {
        require(
            self.algorithms.is_empty() || !counted.is_empty(),
            "required_algorithms_no_counted_members",
        )?;
        require(!self.algorithms.contains(&"ML-DSA-65"), "required_algorithms_missing:ML-DSA-65")
    }
}

fn read_algorithms(list: &Json, ordered: bool) -> Result<Vec<&str>, String> {
    const MALFORMED: &str = "required_algorithms_malformed";
    require(list.is_null() || !list.items().is_empty(), MALFORMED)?;
    let mut names = Vec::new();
    for name in list.items() {
        let name = name.as_str().ok_or(MALFORMED)?;
        require(
            ["ES256", "ML-DSA-65"].contains(&name),
            format_args!("required_algorithms_unknown:{}", Escaped(name)),
        )?;
        require(!names.contains(&name), format_args!("required_algorithms_duplicate:{name}"))?;
        names.push(name);
    }
    require(names.is_empty() || !ordered, "required_algorithms_ordered_unsupported")?;
    Ok(names)
}

impl QuorumChain {
    /// Whether `context` is correctly linked to the `previous` member. The first member must have
    /// no link.
    fn links(self, context: &Json, previous: Option<&Json>) -> bool {
        let holds = |member, hash: Option<Digest>| {
            hash.is_some_and(|hash| context.get(member).is(&hash.bare()))
        };
        match (self, previous) {
            (Self::Context, None) => context.get("prev_context_hash").is_null(),
            (Self::Context, Some(seat)) => holds("prev_context_hash", context_of(seat).digest()),
            (Self::Signoff, _) if context.member("prev_context_hash").is_some() => false,
            (Self::Signoff, None) => context.member("prev_signoff_hash").is_none(),
            (Self::Signoff, Some(seat)) => {
                let text = seat.get("signoff").signed_text();
                holds(
                    "prev_signoff_hash",
                    text.map(|text| Digest::of(format!("{SIGNOFF_CHAIN}\0{text}"))),
                )
            }
        }
    }
}

fn context_of(seat: &Json) -> &Json {
    seat.get("signoff").get("context")
}

fn issued_at(context: &Json) -> Option<Timestamp> {
    shape::instant(context.get("issued_at"))
}

fn count_distinct<T: Eq + Hash>(items: impl Iterator<Item = T>) -> usize {
    items.collect::<HashSet<_>>().len()
}

impl From<Quorum> for Statement {
    fn from(Quorum { action_hash, members, chain }: Quorum) -> Self {
        let contexts = members.iter().map(|member| &member.context);
        let mut people = HashSet::new();
        let mut approvals =
            Vec::from_iter(members.iter().map(|member| {
                VerifiedApprover::of(&member.context, &member.key, KeyClass::Passkey)
            }));
        approvals.retain(|signer| people.insert(signer.approver.clone()));
        let policies = HashSet::<_>::from_iter(
            contexts.clone().map(|context| shape::digest(context.get("policy_hash"))),
        );
        let chain =
            chain.map(|chain| if chain == QuorumChain::Signoff { "signoff" } else { "context" });
        let statement = Self {
            grants: true,
            action_hash: action_hash.parse().ok(),
            agent: contexts.clone().find_map(|context| context.get("initiator").as_parsed()),
            approvals,
            at: contexts.clone().filter_map(issued_at).max(),
            policy_hash: if policies.len() == 1 {
                policies.into_iter().next().flatten()
            } else {
                None
            },
            facts: object! {}.with_some("chain", chain),
            ..Self::default()
        };
        statement.within(contexts).revocable()
    }
}
