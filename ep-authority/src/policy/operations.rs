//! The operations that read and replace the policy.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ep_core::api::{ApplyPolicy, GetPolicy, PolicyApplied, PolicyText};
use ep_core::policy::Policy;
use ep_core::{Code, Refusal};

use super::current::{current_policy, policy_changes, readable_policy, replace_policy};
use crate::caller::{Permitted, Write};
use crate::{Error, Perform, Unavailable};

impl Perform for GetPolicy {
    fn perform(self, caller: &Permitted) -> Result<PolicyText, Error> {
        caller.write(move |txn, _| Ok(PolicyText { text: current_policy(txn)??.text().to_owned() }))
    }
}

impl Perform for ApplyPolicy {
    fn perform(self, caller: &Permitted) -> Result<PolicyApplied, Error> {
        let replacement = if self.add {
            None
        } else {
            Some(Arc::new(Policy::parse(&self.text).map_err(|error| error.within("text"))?))
        };
        // The file is written before the commit, so it may hold the new policy even if the commit
        // fails.
        let in_file = Arc::new(AtomicBool::new(false));
        let is_written = Arc::clone(&in_file);
        let applied = Write::new(caller).alone().run(move |txn, _| {
            let policy = match replacement {
                Some(policy) => policy,
                None => Arc::new(readable_policy(txn)?.with(&self.text)?),
            };
            let changes = policy_changes(txn, &policy)?;
            if !self.replace && !changes.losses.is_empty() {
                return Err(loosening_refusal(&changes.losses).into());
            }
            if !self.dry_run {
                is_written.store(replace_policy(txn, &policy)?, Ordering::Relaxed);
            }
            Ok(PolicyApplied { changes, ..PolicyApplied::unchanged(&policy) })
        });
        match applied {
            Err(cause) if in_file.load(Ordering::Relaxed) => {
                let doing = "log the new policy, which is in policy.toml and so counts from the next decision";
                Err(Unavailable::failed(doing, cause).into())
            }
            applied => applied,
        }
    }
}

fn loosening_refusal(losses: &[String]) -> Refusal {
    const MAX_NAMED: usize = 10;
    let mut named = Vec::from_iter(losses.iter().take(MAX_NAMED).cloned());
    if losses.len() > MAX_NAMED {
        named.push(format!("and {} more", losses.len() - MAX_NAMED));
    }
    Code::PolicyLoosens.because(format!("under the new policy, {}", named.join("; ")))
}
