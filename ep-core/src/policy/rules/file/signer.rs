//! Parses a rule's `signer`, `guests` and `escalate`.

use std::time::Duration;

use serde::Deserialize;
use toml::Spanned;

use super::{Approvers, Compile, Reader, lazy};
use crate::InputError;
use crate::base::{Escalation, Requirement};
use crate::policy::format_duration;
use crate::policy::rules::{Rule, Signer};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { after = \"15m\", to = \"managers\" }")]
pub(super) struct EscalateTable {
    after: Spanned<String>,
    to: Spanned<Approvers>,
}

impl Reader<'_> {
    /// The `signer` of `rule`, if it has one.
    pub(super) fn signer(
        &self,
        rule: &Rule,
        source: Option<Spanned<String>>,
        guests: Option<Spanned<bool>>,
    ) -> Result<Option<Signer>, InputError> {
        let guests = guests.filter(|guests| *guests.get_ref());
        let Some(id) = lazy(source) else {
            let problem =
                "`guests` needs a `signer`, since a guest counts only where one names them";
            return guests.map_or(Ok(None), |guests| Err(self.error(guests.span(), problem)));
        };
        let problem = if rule.requirement.is_none() {
            "`signer` needs decision = \"signoff\""
        } else if rule.action.is_administration() {
            "the gate's own actions take no `signer`"
        } else if self.compile == Compile::Now
            && self.compiled(Some(&id))?.is_some_and(|id| id.reads_variable("trust"))
        {
            "`signer` cannot read `trust`"
        } else {
            return Ok(Some(Signer { id: id.into_inner(), may_be_guest: guests.is_some() }));
        };
        Err(self.error(id.span(), problem))
    }

    /// The requirement of `rule`, with the escalation in `table`.
    pub(super) fn escalating(
        &self,
        rule: &Rule,
        table: &Spanned<EscalateTable>,
    ) -> Result<Requirement, InputError> {
        let refuse = |problem| Err(self.error(table.span(), problem));
        let Some(people) = &rule.requirement else {
            return refuse("`escalate` needs decision = \"signoff\"");
        };
        if rule.signer.is_some() && people.quorum == 1 {
            return refuse(
                "`escalate` never replaces a `signer`, and this rule needs nobody else. Put it in a \
                 rule for those who must also sign",
            );
        }
        let EscalateTable { after, to } = table.get_ref();
        let problem = format!(
            "`after` is a time such as \"15m\": at least \"1s\", and less than the rule's `expires` of {}",
            format_duration(rule.expires)
        );
        let second = Duration::from_secs(1);
        let after =
            self.duration(after, &(second..=rule.expires.saturating_sub(second)), &problem)?;
        let to = self.approvers(to)?;
        if to.is_empty() {
            return refuse("`escalate` names nobody");
        }
        let after_seconds = after.as_secs() + u64::from(after.subsec_nanos() > 0);
        let escalation = Some(Escalation { after_seconds, to, is_due: false });
        Ok(Requirement { escalation, ..people.clone() })
    }
}
