//! What the holder of a request's link can do: read, sign, reject, or revoke what it granted.

use ep_core::api::{
    ApprovalPage, Approve, GetChallenge, GetSheet, RejectByLink, RevokeByLink, SignedChallenge,
};
use ep_core::base::action::BoundAction;
use ep_core::base::grant::ScopeToken;
use ep_core::gate::{Challenge, Rejecter, Request, RequestView};
use ep_core::{AgentName, Code, SignoffId};

use crate::admin::changes::{Change, apply_if_approved};
use crate::caller::Permitted;
use crate::delegation::drafts::related;
use crate::delegation::lifecycle::{delegation_granted_by, revoke_delegation};
use crate::delegation::view::delegation_view;
use crate::gate::correct::{replace_corrected, withdraw_if_too_late};
use crate::gate::decide::{context, load_inputs, review_request};
use crate::gate::stop::reject_request;
use crate::store::Lookup;
use crate::txn::Txn;
use crate::{Error, Perform};

impl Perform for GetSheet {
    fn perform(self, caller: &Permitted) -> Result<ApprovalPage, Error> {
        caller.write_about(Lookup::Link(&self.link)).run(move |txn, _| {
            let mut request = txn.load(Lookup::Link(&self.link))?;
            review_request(txn, &mut request)?;
            approval_page(txn, self.link, &request)
        })
    }
}

impl Perform for GetChallenge {
    fn perform(self, caller: &Permitted) -> Result<Challenge, Error> {
        caller.write_about(Lookup::Link(&self.link)).run(move |txn, _| {
            let mut request = txn.load(Lookup::Link(&self.link))?;
            let inputs = load_inputs(txn, &request)?;
            let context = context(txn, &inputs);
            txn.apply(&mut request, |request, _| {
                request.challenge(&self.draft, self.class, &context)
            })
        })
    }
}

impl Perform for Approve {
    fn perform(self, caller: &Permitted) -> Result<ApprovalPage, Error> {
        caller.write_about(Lookup::Link(&self.link)).run(move |txn, _| {
            let mut request = txn.load(Lookup::Link(&self.link))?;
            add_signature(txn, &mut request, self.signed)?;
            approval_page(txn, self.link, &request)
        })
    }
}

impl Perform for RejectByLink {
    fn perform(self, caller: &Permitted) -> Result<ApprovalPage, Error> {
        caller.write_about(Lookup::Link(&self.link)).run(move |txn, _| {
            let mut request = txn.load(Lookup::Link(&self.link))?;
            reject_request(txn, &mut request, Rejecter::Link, self.comment)?;
            approval_page(txn, self.link, &request)
        })
    }
}

/// Verifies a signature and adds it to `request`. If that approves an administrative change or a
/// grant, it is carried out too.
pub(crate) fn add_signature(
    txn: &mut Txn<'_>,
    request: &mut Request,
    signed: SignedChallenge,
) -> Result<(), Error> {
    let SignedChallenge { draft, issued_at, key_id, signature, .. } = signed;
    withdraw_if_too_late(txn, request)?;
    let inputs = load_inputs(txn, request)?;
    let context = context(txn, &inputs);
    let site = txn.settings.site.relying_party();
    let key = txn.apply(request, |request, _| {
        request.sign(&draft, issued_at, &key_id, signature, site, &context)
    })?;
    // Store the key again, for its new signature counter.
    txn.store.put_approver_key(&key)?;
    replace_corrected(txn, request, &key.approver)?;
    apply_if_approved(txn, request)
}

/// Loads everything that the page of `request` shows.
pub(crate) fn approval_page(
    txn: &mut Txn<'_>,
    link: SignoffId,
    request: &Request,
) -> Result<ApprovalPage, Error> {
    let agent = &request.action().agent;
    let resolved_run = Change::of(request).and_then(Change::resolved_run);
    let corrected = request.options().correction.as_ref().map(|correction| &correction.of);
    let mut earlier = Vec::new();
    for id in request.doubts().chain(&resolved_run).chain(corrected) {
        let run = match txn.load(Lookup::Id(id)) {
            // The job will run again. Going on postpones all the large runs at once.
            Err(_) if txn.offload.require_none_postponed().is_err() => continue,
            run => run?,
        };
        let mut view = txn.view(&run)?;
        view.url = None;
        // The requesting agent also has this link, so show only an outline of another agent's run.
        // So does any guest who must sign, and they see only their own runs.
        let is_another_agents = view.agent != *agent && *agent != AgentName::operator();
        if is_another_agents || !request.guests().all(|guest| run.guests().any(|it| it == guest)) {
            let redacted =
                BoundAction { parameters: None, context: None, command: None, ..view.bound() };
            let consumed_at = view.consumed_at;
            view = RequestView::outline(redacted, view.action_hash, view.status, view.expires_at);
            view.consumed_at = consumed_at;
        }
        earlier.push(view);
    }
    Ok(ApprovalPage {
        link,
        request: txn.view(request)?,
        shown: request.shown(),
        earlier,
        signers: request.signers(&txn.store.roster_for(request)?).cloned().collect(),
        is_delegable: request.delegable_by().is_some()
            && request.action().context.is_none()
            && ScopeToken::only(&request.action().name).is_some(),
        granted: delegation_granted_by(txn, request.id())?
            .map(|chain| delegation_view(txn, chain))
            .transpose()?,
        related: related(txn, request)?,
        rp_id: txn.settings.site.rp_id().to_owned(),
        now: txn.now,
    })
}

impl Perform for RevokeByLink {
    const IS_URGENT: bool = true;

    fn perform(self, caller: &Permitted) -> Result<ApprovalPage, Error> {
        caller.write(move |txn, _| {
            let request = txn.load(Lookup::Link(&self.link))?;
            let chain = delegation_granted_by(txn, request.id())?
                .ok_or_else(|| Code::WrongStatus.because("this request has granted nothing"))?;
            revoke_delegation(txn, chain.leaf().clone(), None)?;
            approval_page(txn, self.link, &request)
        })
    }
}
