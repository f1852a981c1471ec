//! Removing the content of ledger entries. Their hashes stay, so every proof holds.

use ep_core::api::Erasable;
use ep_core::gate::{Code, Remark, Request};
use ep_core::ledger::Event;
use ep_core::{Json, RequestId};

use crate::Error;
use crate::store::Lookup;
use crate::work::Work;

/// What an erasure would remove.
pub(crate) struct Erasure {
    request: Option<Request>,
    entries: Vec<u64>,
}

impl Work<'_> {
    /// Refuses whatever the gate or an audit still needs.
    pub(crate) fn plan_erasure(&mut self, target: &Erasable) -> Result<Erasure, Error> {
        let seq = match target {
            Erasable::Request(id) => return self.plan_for_request(id),
            Erasable::Entry(seq) if *seq < self.ledger().len()? => *seq,
            Erasable::Entry(seq) => {
                return Err(Code::NotFound
                    .because(format!("the ledger has no entry {seq}"))
                    .into());
            }
        };
        let Some(entry) = self.ledger().content(seq)? else {
            return Err(Code::Erased.because(format!("entry {seq} was erased before")).into());
        };
        let needed_for = if is_kept(&entry) {
            "audits need it"
        } else if self.settings.policy.is_some_and(|policy| policy.entry == seq) {
            "it is the policy in force"
        } else if self.settings.trust.iter().chain(&self.settings.map).any(|file| file.entry == seq)
        {
            "it is the trust file or the map in force"
        } else if let Some(id) = entry.get("request").as_parsed() {
            return self.plan_for_request(&id);
        } else {
            return Ok(Erasure { request: None, entries: vec![seq] });
        };
        Err(Code::WrongStatus.because(format!("entry {seq} cannot be erased: {needed_for}")).into())
    }

    fn plan_for_request(&mut self, id: &RequestId) -> Result<Erasure, Error> {
        let request = self.load(Lookup::Id(id))?;
        request.require_over()?;
        if let Some(chain) = self.granted_by(id)?.filter(|chain| !chain.leaf().is_over(self.now)) {
            let reason =
                format!("{id} granted {}, which is in force; revoke that first", chain.leaf().id());
            return Err(Code::WrongStatus.because(reason).into());
        }
        let history = self.history(&request, usize::MAX)?;
        let erasable = history.iter().filter(|entry| !is_kept(entry));
        let entries = Vec::from_iter(erasable.filter_map(|entry| entry.get("seq").as_u64()));
        if entries.is_empty() {
            return Err(Code::Erased.because(format!("{id} was erased before")).into());
        }
        Ok(Erasure { request: Some(request), entries })
    }

    pub(crate) fn erase(
        &mut self,
        Erasure { request, entries }: Erasure,
        reason: Option<&Remark>,
    ) -> Result<(), Error> {
        entries.iter().try_for_each(|seq| self.ledger().erase(*seq))?;
        self.has_erased = true;
        let Some(mut request) = request else {
            return Ok(self
                .append(Event::erasure(&entries, reason.map(Remark::as_str)))
                .map(drop)?);
        };
        request.erase(&entries, reason);
        self.erase_granted_by(request.id())?;
        self.store.remove_notifications_of(request.id())?;
        Ok(self.save(&mut request)?)
    }
}

fn is_kept(entry: &Json) -> bool {
    entry.get("kind").as_str().is_some_and(Event::must_be_kept)
}
