//! Upstream's API. It cannot find a request by its action, so this process remembers its own.

mod binding;
mod standing;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use ep_core::api::{
    Admission, AttestExecution, ConsumeReceipt, Error, GetPublicKeys, Lease, LostLease, Minted,
    Operation, Pins, Problem, ReadEvidence, ReadState, RequestSignoff, Route,
};
use ep_core::base::action::{BoundAction, Parameters};
use ep_core::base::json::Exact;
use ep_core::base::keys::Secret;
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Action, ApproverId, Code, InputError, Json, Remark, RequestId, Timestamp};
use parking_lot::Mutex;

use self::standing::Standing;
use super::{Backend, Tags};
use crate::http::Http;

/// Upstream allows an address 120 reads a minute.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const EXECUTING_SYSTEM: &str = "ep";

#[derive(Debug)]
pub(crate) struct Upstream {
    http: Http,
    approver: Option<ApproverId>,
    known: Mutex<HashMap<RequestId, Known>>,
    /// Two threads that ask for one action must not get a request each.
    asking: Mutex<()>,
}

/// A request that this process made, and whose binding it has checked.
#[derive(Debug, Clone)]
struct Known {
    action: Arc<Action>,
    call_ids: HashSet<String>,
    minted: Arc<Minted>,
    request: RequestView,
    /// The revision at which it read as approved, though more signatures were needed.
    short_at: Option<u64>,
}

impl Upstream {
    pub(crate) fn new(http: Http, approver: Option<ApproverId>) -> Self {
        Self { http, approver, known: Mutex::default(), asking: Mutex::default() }
    }

    fn call<O: Operation>(&self, operation: &O) -> Result<O::Reply, Error> {
        self.http.call(operation).map_err(standing::translated)
    }

    fn known(&self, id: &RequestId) -> Result<Known, Error> {
        let known = self.known.lock().get(id).cloned();
        Ok(known.ok_or_else(|| {
            Code::NotFound.because(format!(
                "this client did not make {id}, so it cannot tell what upstream bound"
            ))
        })?)
    }

    fn update(
        &self,
        id: &RequestId,
        change: impl FnOnce(&mut Known),
    ) -> Result<RequestView, Error> {
        self.known.lock().get_mut(id).map(change);
        Ok(self.known(id)?.request)
    }

    /// The request that asking again must lead to.
    fn earlier(&self, action: &Action, call_id: Option<&str>) -> Option<RequestId> {
        let (mut known, now) = (self.known.lock(), now());
        known.retain(|_, known| {
            now < known.request.expires_at || known.request.status == Status::Running
        });
        let is_replay = |known: &Known| call_id.is_some_and(|id| known.call_ids.contains(id));
        let holds = |known: &Known| {
            !matches!(
                known.request.status,
                Status::Succeeded
                    | Status::NotExecuted
                    | Status::Denied
                    | Status::Expired
                    | Status::Cancelled
            )
        };
        let same = known
            .values()
            .filter(|known| *known.action == *action && (is_replay(known) || holds(known)));
        same.max_by_key(|known| is_replay(known)).map(|known| known.request.id.clone())
    }

    fn mint(&self, action: &Action, call_id: Option<&str>) -> Result<RequestView, Error> {
        let minted = self.call(&binding::mint(action)?)?;
        let Minted { decision, receipt_status, enforcement_mode, .. } = &minted;
        let status = match (Standing { decision, receipt_status, enforcement_mode })
            .status(minted.expires_at <= now())
        {
            _ if minted.evidence_status != "durable" => Status::Denied,
            Status::Approved if minted.signoff_required => Status::Denied,
            status => status,
        };
        if status != Status::Denied {
            binding::check(&minted, action)?;
        }
        let bound = BoundAction {
            id: minted.receipt_id.clone(),
            name: action.name().clone(),
            parameters: Some(Parameters::plain(action.args())),
            command: None,
            agent: minted.canonical_action.get("actor_id").as_str().unwrap_or("unknown").parse()?,
            requested_at: now(),
        };
        let mut request =
            RequestView::outline(bound, minted.action_hash.parse()?, status, minted.expires_at);
        standing::set(&mut request, status, &minted.reasons);
        if status == Status::Pending {
            request.url = self.request_signoff(&request.id)?;
        }
        let known = Known {
            action: Arc::new(action.clone()),
            call_ids: call_id.map(str::to_owned).into_iter().collect(),
            minted: Arc::new(minted),
            request: request.clone(),
            short_at: None,
        };
        self.known.lock().insert(request.id.clone(), known);
        Ok(request)
    }

    /// Returns the page's address.
    fn request_signoff(&self, id: &RequestId) -> Result<Option<String>, Error> {
        let asking = RequestSignoff::new(id.clone()).approver_id(self.approver.clone());
        match self.call(&asking) {
            Err(Error::Api(problem))
                if problem.code == "invalid_approver_id" && self.approver.is_none() =>
            {
                Err(InputError::new("upstream needs to be told who signs; set EP_APPROVER").into())
            }
            requested => Ok(requested?
                .signoff_id
                .map(|link| self.http.url(&format!("/signoff/{link}")).into())),
        }
    }
}

impl Backend for Upstream {
    fn ask(&self, action: &Action, tags: &Tags) -> Result<RequestView, Error> {
        if tags.delegation.is_some() || tags.handshake.is_some() {
            return Err(InputError::new(
                "upstream's gate cannot hold a request to a delegation or a handshake",
            )
            .into());
        }
        let (_turn, call_id) = (self.asking.lock(), tags.call_id.as_deref());
        let Some(id) = self.earlier(action, call_id) else { return self.mint(action, call_id) };
        self.update(&id, |known| known.call_ids.extend(call_id.map(str::to_owned)))?;
        self.get(&id)
    }

    fn begin(&self, action: &Action, tags: &Tags, _: &Secret) -> Result<Admission, Error> {
        Ok(Admission { granted: false, request: self.ask(action, tags)? })
    }

    /// It is sent once. If its reply is lost, nothing runs.
    fn consume(&self, id: &RequestId, action: &Action, _: &Secret) -> Result<RequestView, Error> {
        let known = self.known(id)?;
        if *known.action != *action {
            return Err(Code::ActionMismatch
                .because(format!("{id} was made for another action or other arguments"))
                .into());
        }
        if let Some(refusal) = self.get(id)?.obstacle() {
            return Err(refusal.into());
        }
        let consumed = self.call(&ConsumeReceipt::new(
            id.clone(),
            known.minted.action_hash.clone(),
            EXECUTING_SYSTEM.parse()?,
        ));
        match consumed {
            Ok(consumed) if consumed.status == "consumed" && consumed.receipt_id == *id => self
                .update(id, |known| {
                    (known.request.status, known.request.consumed_at) =
                        (Status::Running, Some(consumed.consumed_at));
                }),
            Ok(_) => Err(Problem::new(
                502,
                "consume_unconfirmed",
                "the server did not confirm the consumption, so nothing ran",
            )
            .into()),
            Err(Error::Refused(refusal)) if refusal.code == Code::Pending => self
                .update(id, |known| known.short_at = Some(known.request.revision))
                .and(Err(refusal.into())),
            Err(error) => Err(error),
        }
    }

    fn renew(&self, _: Vec<Lease>) -> Result<Vec<LostLease>, Error> {
        Ok(Vec::new())
    }

    /// Upstream can be told only of a success.
    fn report(&self, lease: &Lease, outcome: Outcome, _: Option<Remark>) -> Result<(), Error> {
        let known = self.known(&lease.id)?;
        self.update(&lease.id, |known| known.request.status = outcome.into())?;
        if outcome == Outcome::Succeeded {
            self.call(&AttestExecution::new(
                lease.id.clone(),
                Exact(known.minted.canonical_action.clone()),
                Exact(known.action.args().clone()),
                EXECUTING_SYSTEM.parse()?,
            ))?;
        }
        Ok(())
    }

    fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        let request = self.known(id)?.request;
        if !matches!(request.status, Status::Pending | Status::Approved) {
            return Ok(request);
        }
        let state = self.call(&ReadState::new(id.clone()))?;
        let standing = Standing {
            decision: &state.decision,
            receipt_status: &state.receipt_status,
            enforcement_mode: &state.enforcement_mode,
        };
        self.update(id, |known| {
            let status = match standing.status(state.expires_at <= now()) {
                // Another thread has consumed it meanwhile.
                _ if known.request.consumed_at.is_some() => return,
                Status::Approved if known.short_at == Some(state.timeline_event_count) => {
                    Status::Pending
                }
                status => status,
            };
            known.request.revision = state.timeline_event_count;
            standing::set(&mut known.request, status, &[]);
        })
    }

    fn watch(&self, seen: &RequestView, patience: Duration) -> Result<Option<RequestView>, Error> {
        std::thread::sleep(patience.min(POLL_INTERVAL));
        Ok(Some(self.get(&seen.id)?)
            .filter(|request| (request.status, request.revision) != (seen.status, seen.revision)))
    }

    /// Upstream passes over members that it does not know, and would answer as if it had checked them.
    fn require_support(&self, route: &Route, members: &Json) -> Result<(), Error> {
        if !route.is_upstreams() {
            return Err(unsupported(&format!("carry out {}", route.name)));
        }
        let Some(understood) = route.upstream_reads else { return Ok(()) };
        let mut given = members.members();
        given
            .find(|(name, value)| !value.is_null() && !understood.contains(name))
            .map_or(Ok(()), |(name, _)| Err(unsupported(&format!("heed `{name}`"))))
    }

    fn cancel(&self, _: &RequestId) -> Result<RequestView, Error> {
        Err(unsupported("cancel a request"))
    }

    /// Upstream also signs a document for a denial that was consumed, and for part of a quorum.
    fn receipt(&self, id: &RequestId) -> Result<Json, Error> {
        let evidence = self.call(&ReadEvidence::new(id.clone()))?;
        let (document, payload) =
            (evidence.get("document"), evidence.get("document").get("payload"));
        let text = |json: &'_ Json| json.as_str().unwrap_or_default().to_owned();
        let (decision, mode) = (
            text(payload.get("claim").get("outcome")),
            text(payload.get("claim").get("enforcement_mode")),
        );
        let standing = Standing {
            decision: &decision,
            receipt_status: &text(payload.get("authorization").get("status")),
            enforcement_mode: &mode,
        };
        match standing.status(false) {
            Status::Unknown => Ok(document.clone()),
            _ => Err(Code::WrongStatus
                .because(format!("{id} has not been granted and consumed"))
                .into()),
        }
    }

    fn attestation(&self, _: &RequestId) -> Result<Json, Error> {
        Err(unsupported("sign how a run ended"))
    }

    fn pins(&self) -> Result<Pins, Error> {
        let published = self.call(&GetPublicKeys::new())?;
        let listed = published
            .get("operator_signing_keys")
            .as_object()
            .into_iter()
            .flat_map(|keys| keys.iter());
        let mut keys = listed.filter_map(|(_, key)| key.get("public_key").as_parsed());
        let mut pins = Pins::issuer(keys.next().ok_or_else(|| unsupported("name a signing key"))?);
        pins.earlier.issuer_public_keys = keys.collect();
        Ok(pins)
    }
}

fn unsupported(what: &str) -> Error {
    Problem::new(501, "unsupported", format!("upstream's API does not {what}")).into()
}

fn now() -> Timestamp {
    SystemTime::now().into()
}
