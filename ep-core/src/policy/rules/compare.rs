//! Compares two versions of a policy, and appends one file's rules to another.

use std::collections::BTreeSet;
use std::fmt;

use super::{Decision, Fallback, Policy, Rule, file};
use crate::base::visible::{Escaped, Quoted};
use crate::policy::{Mode, PolicyChanges, Verdict, format_duration};
use crate::{InputError, InputKind};

impl Policy {
    /// What would change if `new` took its place.
    pub fn changes_to(&self, new: &Self) -> PolicyChanges {
        let before = self.descriptions();
        let after = new.descriptions();
        let only_in = |these: &[String], those: &[String]| {
            let those = BTreeSet::from_iter(those);
            these.iter().filter(|each| !those.contains(each)).cloned().collect()
        };
        let is_kept = |rule: &&Rule| new.rules.iter().any(|other| other.is_as_strict_as(rule));
        let strict = self.rules.iter().filter(|rule| rule.decision != Decision::Allow);
        let lost = strict
            .filter(|rule| !is_kept(rule))
            .map(|rule| format!("{} loses its last {} rule", rule.action, rule.decision));
        let lost_keys = self.rules.iter().flat_map(|rule| rule.keys_lost_in(new));
        let mut losses = Vec::from_iter(BTreeSet::from_iter(lost.chain(lost_keys)));
        if new.fallback.is_looser_than(&self.fallback) {
            losses.push(format!("the default loosens from {} to {}", self.fallback, new.fallback));
        }
        losses.extend(self.lost_limits(new));
        if (self.mode, new.mode) == (Mode::Enforce, Mode::Observe) {
            losses.push("the gate only observes, so every action runs".to_owned());
        }
        PolicyChanges { added: only_in(&after, &before), removed: only_in(&before, &after), losses }
    }

    /// Appends the file `addition` to this policy, unless it adds nothing new. An error's line
    /// number refers to `addition`.
    pub fn with(&self, addition: &str) -> Result<Self, InputError> {
        // Parse it alone first. A key above its first table would otherwise join this policy's last
        // rule.
        file::require_joinable(&self.text, addition)
            .map_err(|error| error.with_kind(InputKind::Policy))?;
        let present = self.text.trim_end();
        let gap = if present.is_empty() { "" } else { "\n\n" };
        let joined = Self::parse(&format!("{present}{gap}{addition}")).map_err(|error| {
            Self::parse(&format!("{addition}\n{present}")).err().unwrap_or(error)
        })?;
        if self.changes_to(&joined).added.is_empty() { Self::parse(&self.text) } else { Ok(joined) }
    }

    fn descriptions(&self) -> Vec<String> {
        let default = format!(
            "default: {}, within {}",
            self.fallback,
            format_duration(self.fallback.expires)
        );
        let rules = self.rules.iter().map(Rule::to_string);
        let limits = self.limits.iter().map(ToString::to_string);
        let mode = format!("mode: {}", self.mode);
        [mode, default]
            .into_iter()
            .chain(rules)
            .chain(limits)
            .chain(self.other_tables.iter().cloned())
            .collect()
    }
}

impl Rule {
    /// A line for each `secret`, `once` and `signer` of this rule that its actions lack under `new`.
    fn keys_lost_in(&self, new: &Policy) -> Vec<String> {
        let successors = || new.rules.iter().filter(|rule| rule.action.includes(&self.action));
        let is_denied = successors().any(|it| it.decision == Decision::Deny && it.when.is_none());
        let is_lost = |has: fn(&Self) -> bool| has(self) && !is_denied && !successors().any(has);
        // The arguments of a denied request are stored too, so a denial does not replace a secret.
        let secrets = (self.secrets.iter())
            .filter(|path| !successors().any(|rule| rule.secrets.contains(path)))
            .map(|path| format!("secret {}", Quoted(&path.to_string())));
        let once = is_lost(|rule| rule.once.is_some()).then(|| "`once`".to_owned());
        let signer = is_lost(|rule| rule.signer.is_some()).then(|| "`signer`".to_owned());
        let keys = secrets.chain(once).chain(signer);
        keys.map(|key| format!("{} loses its {key}", self.action)).collect()
    }

    /// Whether this rule can replace `other` without loosening the policy.
    ///
    /// A rule with a different condition counts only as an edit of `other`, with the same actions
    /// and decision. Otherwise one conditional deny on `*` would seem to replace every rule.
    fn is_as_strict_as(&self, other: &Self) -> bool {
        let condition = |rule: &Self| rule.when.as_ref().map(|when| when.source().to_owned());
        let is_an_edit = self.decision == other.decision && other.action.includes(&self.action);
        self.decision >= other.decision
            && self.action.includes(&other.action)
            && (self.when.is_none() || is_an_edit || condition(self) == condition(other))
    }
}

/// The whole rule on one line, without its line number, which unrelated edits change.
impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.decision, self.action)?;
        let expressions =
            [("when", &self.when), ("counterparty", &self.counterparty), ("once", &self.once)];
        for (key, expression) in expressions {
            if let Some(expression) = expression {
                write!(f, ", {key} `{}`", Escaped(expression.source()))?;
            }
        }
        match (&self.signer, &self.requirement) {
            (Some(signer), Some(people)) => {
                write!(f, ", signer `{}`", Escaped(signer.id.source()))?;
                if signer.may_be_guest {
                    f.write_str(", guests")?;
                }
                if !signer.may_be_guest || people.approvers.is_some() || people.quorum > 1 {
                    write!(f, ", approvers: {people}")?;
                }
            }
            (None, Some(people)) => write!(f, ", by {people}")?,
            (_, None) => {}
        }
        for secret in &self.secrets {
            write!(f, ", secret {}", Quoted(&secret.to_string()))?;
        }
        if let Some(handshake) = &self.handshake {
            write!(f, ", handshake {}", Quoted(handshake))?;
        }
        if self.repeatable {
            f.write_str(", repeatable")?;
        }
        if self.reconcile {
            f.write_str(", reconcile")?;
        }
        if self.expires != Verdict::DEFAULT_EXPIRY {
            write!(f, ", within {}", format_duration(self.expires))?;
        }
        if self.is_named {
            write!(f, " ({})", Quoted(&self.label))?;
        }
        Ok(())
    }
}

impl Fallback {
    /// Whether some set of signatures would satisfy this default but not `other`.
    fn is_looser_than(&self, other: &Self) -> bool {
        let ours = &self.requirement;
        let theirs = &other.requirement;
        let admits_others = match (&ours.approvers, &theirs.approvers) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some(ours), Some(theirs)) => !ours.is_subset(theirs),
        };
        self.decision == Decision::Signoff
            && (other.decision == Decision::Deny
                || admits_others
                || ours.quorum < theirs.quorum
                || theirs.passkey_only && !ours.passkey_only)
    }
}

impl fmt::Display for Fallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.decision {
            Decision::Signoff => write!(f, "signoff by {}", self.requirement),
            other => other.fmt(f),
        }
    }
}
