//! The back end for upstream's API. That API cannot find a request by its action, so this process
//! keeps track of the requests that it made.

mod binding;
mod status;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use ep_core::api::{
    Admission, AttestExecution, ConsumeReceipt, Error, GetPublicKeys, Lease, LostLease, Minted,
    Operation, Pins, Problem, ReadEvidence, ReadState, RequestSignoff, Route,
    UnverifiedAttestation, UnverifiedReceipt,
};
use ep_core::base::action::{BoundAction, Parameters};
use ep_core::base::json::Exact;
use ep_core::base::keys::Secret;
use ep_core::gate::{Outcome, RequestView, Status};
use ep_core::{Action, ApproverId, Code, InputError, Json, Remark, RequestId, Timestamp};
use parking_lot::Mutex;

use self::status::StatusFields;
use super::{Backend, Tags};
use crate::executor;
use crate::http::Http;

/// Upstream allows each IP address 120 reads a minute.
const POLL_INTERVAL: Duration = Duration::from_secs(2);
const EXECUTING_SYSTEM: &str = "ep";

#[derive(Debug, Clone)]
pub(crate) struct Upstream {
    http: Http,
    approver: Option<ApproverId>,
    tracked: Arc<Mutex<HashMap<RequestId, Tracked>>>,
    /// Held during `ask`, so that two threads that ask for the same action share one request.
    ask_lock: Arc<Mutex<()>>,
}

/// A request that this process made, and whose binding it has checked.
#[derive(Debug, Clone)]
struct Tracked {
    action: Arc<Action>,
    call_ids: HashSet<String>,
    minted: Arc<Minted>,
    request: RequestView,
    /// The revision at which upstream showed it as approved, but refused to consume it for lack of signatures.
    quorum_unmet_at: Option<u64>,
}

impl Upstream {
    pub(crate) fn new(http: Http, approver: Option<ApproverId>) -> Self {
        Self { http, approver, tracked: Arc::default(), ask_lock: Arc::default() }
    }

    async fn call<O: Operation>(&self, operation: O) -> Result<O::Reply, Error> {
        self.http.call_async(operation).await.map_err(status::translate_error)
    }

    /// [`Upstream::call`] on ep's own thread. A cancellation interrupts a request on the caller's runtime,
    /// and this one could not be sent again.
    async fn call_once<O: Operation>(&self, operation: O) -> Result<O::Reply, Error> {
        let upstream = self.clone();
        executor::offload(async move { upstream.call(operation).await }).await
    }

    fn tracked(&self, id: &RequestId) -> Result<Tracked, Error> {
        let tracked = self.tracked.lock().get(id).cloned();
        Ok(tracked.ok_or_else(|| {
            Code::NotFound.because(format!(
                "this client did not make {id}, so it cannot tell what upstream bound"
            ))
        })?)
    }

    fn update(
        &self,
        id: &RequestId,
        change: impl FnOnce(&mut Tracked),
    ) -> Result<RequestView, Error> {
        self.tracked.lock().get_mut(id).map(change);
        Ok(self.tracked(id)?.request)
    }

    /// The earlier request that must be reused: one with this call id, or else one that still blocks the action.
    fn find_earlier(&self, action: &Action, call_id: Option<&str>) -> Option<RequestId> {
        let mut tracked = self.tracked.lock();
        let now = now();
        tracked.retain(|_, tracked| {
            now < tracked.request.expires_at || tracked.request.status == Status::Running
        });
        let is_replay = |tracked: &Tracked| call_id.is_some_and(|id| tracked.call_ids.contains(id));
        let blocks_action = |tracked: &Tracked| {
            !matches!(
                tracked.request.status,
                Status::Succeeded
                    | Status::NotExecuted
                    | Status::Denied
                    | Status::Expired
                    | Status::Cancelled
            )
        };
        let same = tracked.values().filter(|tracked| {
            *tracked.action == *action && (is_replay(tracked) || blocks_action(tracked))
        });
        same.max_by_key(|tracked| is_replay(tracked)).map(|tracked| tracked.request.id.clone())
    }

    async fn find_or_mint(
        &self,
        action: &Action,
        call_id: Option<&str>,
    ) -> Result<RequestView, Error> {
        let Some(id) = self.find_earlier(action, call_id) else {
            return self.mint(action, call_id).await;
        };
        self.update(&id, |tracked| tracked.call_ids.extend(call_id.map(str::to_owned)))?;
        self.get(&id).await
    }

    async fn mint(&self, action: &Action, call_id: Option<&str>) -> Result<RequestView, Error> {
        if !action.secrets().is_empty() {
            let problem =
                "upstream's API cannot hide a secret argument; leave it out of the action";
            return Err(ep_core::InputError::new(problem).into());
        }
        let minted = self.call(binding::mint(action)?).await?;
        let Minted { decision, receipt_status, enforcement_mode, .. } = &minted;
        let fields = StatusFields { decision, receipt_status, enforcement_mode };
        let status = match fields.status(minted.expires_at <= now()) {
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
            context: None,
            command: None,
            agent: minted.canonical_action.get("actor_id").as_str().unwrap_or("unknown").parse()?,
            requested_at: now(),
        };
        let mut request =
            RequestView::outline(bound, minted.action_hash.parse()?, status, minted.expires_at);
        status::set(&mut request, status, &minted.reasons);
        if status == Status::Pending {
            request.url = self.request_signoff(&request.id).await?;
        }
        let tracked = Tracked {
            action: Arc::new(action.clone()),
            call_ids: call_id.map(str::to_owned).into_iter().collect(),
            minted: Arc::new(minted),
            request: request.clone(),
            quorum_unmet_at: None,
        };
        self.tracked.lock().insert(request.id.clone(), tracked);
        Ok(request)
    }

    /// Asks upstream for a signoff, and returns the address of its approval page.
    async fn request_signoff(&self, id: &RequestId) -> Result<Option<String>, Error> {
        let operation = RequestSignoff::new(id.clone()).approver_id(self.approver.clone());
        match self.call(operation).await {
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

#[async_trait]
impl Backend for Upstream {
    async fn ask(&self, action: &Action, tags: &Tags) -> Result<RequestView, Error> {
        if tags.delegation.is_some() || tags.handshake.is_some() {
            return Err(InputError::new(
                "upstream's gate cannot hold a request to a delegation or a handshake",
            )
            .into());
        }
        let (upstream, action, call_id) = (self.clone(), action.clone(), tags.call_id.clone());
        // The lock is never held by a task, for which a blocking call on the same thread would wait forever.
        let ask = move || {
            let _lock = upstream.ask_lock.lock();
            executor::block_on(upstream.find_or_mint(&action, call_id.as_deref()))
        };
        executor::unblock(ask).await
    }

    async fn begin(&self, action: &Action, tags: &Tags, _: &Secret) -> Result<Admission, Error> {
        if tags.signoff_reason.is_some() {
            return Err(InputError::new("upstream cannot be asked to add a signoff").into());
        }
        Ok(Admission { granted: false, request: self.ask(action, tags).await? })
    }

    /// The operation is never retried. If its reply is lost, the action does not run.
    async fn consume(
        &self,
        id: &RequestId,
        action: &Action,
        _: &Secret,
    ) -> Result<RequestView, Error> {
        let tracked = self.tracked(id)?;
        if *tracked.action != *action {
            return Err(Code::ActionMismatch
                .because(format!("{id} was made for another action or other arguments"))
                .into());
        }
        if let Some(refusal) = self.get(id).await?.obstacle() {
            return Err(refusal.into());
        }
        let consumed = self
            .call_once(ConsumeReceipt::new(
                id.clone(),
                tracked.minted.action_hash.clone(),
                EXECUTING_SYSTEM.parse()?,
            ))
            .await;
        match consumed {
            Ok(consumed) if consumed.status == "consumed" && consumed.receipt_id == *id => self
                .update(id, |tracked| {
                    tracked.request.status = Status::Running;
                    tracked.request.consumed_at = Some(consumed.consumed_at);
                }),
            Ok(_) => Err(Problem::new(
                502,
                "consume_unconfirmed",
                "the server did not confirm the consumption, so nothing ran",
            )
            .into()),
            Err(Error::Refused(refusal)) if refusal.code == Code::Pending => self
                .update(id, |tracked| tracked.quorum_unmet_at = Some(tracked.request.revision))
                .and(Err(refusal.into())),
            Err(error) => Err(error),
        }
    }

    async fn renew(&self, _: Vec<Lease>) -> Result<Vec<LostLease>, Error> {
        Ok(Vec::new())
    }

    /// Upstream can be told only of a success.
    async fn report(
        &self,
        lease: &Lease,
        outcome: Outcome,
        _: Option<Remark>,
    ) -> Result<(), Error> {
        let tracked = self.tracked(&lease.id)?;
        self.update(&lease.id, |tracked| tracked.request.status = outcome.into())?;
        if outcome == Outcome::Succeeded {
            self.call_once(AttestExecution::new(
                lease.id.clone(),
                Exact(tracked.minted.canonical_action.clone()),
                Exact(tracked.action.args().clone()),
                EXECUTING_SYSTEM.parse()?,
            ))
            .await?;
        }
        Ok(())
    }

    async fn get(&self, id: &RequestId) -> Result<RequestView, Error> {
        let request = self.tracked(id)?.request;
        if !matches!(request.status, Status::Pending | Status::Approved) {
            return Ok(request);
        }
        let state = self.call(ReadState::new(id.clone())).await?;
        let fields = StatusFields {
            decision: &state.decision,
            receipt_status: &state.receipt_status,
            enforcement_mode: &state.enforcement_mode,
        };
        self.update(id, |tracked| {
            let status = match fields.status(state.expires_at <= now()) {
                // Another thread has consumed it meanwhile.
                _ if tracked.request.consumed_at.is_some() => return,
                Status::Approved if tracked.quorum_unmet_at == Some(state.timeline_event_count) => {
                    Status::Pending
                }
                status => status,
            };
            tracked.request.revision = state.timeline_event_count;
            status::set(&mut tracked.request, status, &[]);
        })
    }

    async fn watch(
        &self,
        seen: &RequestView,
        timeout: Duration,
    ) -> Result<Option<RequestView>, Error> {
        executor::sleep(timeout.min(POLL_INTERVAL)).await;
        let request = self.get(&seen.id).await?;
        let has_changed = request.status != seen.status || request.revision != seen.revision;
        Ok(if has_changed { Some(request) } else { None })
    }

    /// Upstream ignores members that it does not know, and would answer as if it had checked them.
    fn require_support(&self, route: &Route, members: &Json) -> Result<(), Error> {
        if !route.is_upstreams() {
            return Err(unsupported(&format!("carry out {}", route.name)));
        }
        let Some(understood) = route.upstream_reads else { return Ok(()) };
        for (name, value) in members.members() {
            if !value.is_null() && !understood.contains(&name) {
                return Err(unsupported(&format!("heed `{name}`")));
            }
        }
        Ok(())
    }

    async fn cancel(&self, _: &RequestId) -> Result<RequestView, Error> {
        Err(unsupported("cancel a request"))
    }

    /// Upstream also signs a document for a consumed denial and for an incomplete quorum, so the status
    /// inside the document is checked.
    async fn receipt(&self, id: &RequestId) -> Result<UnverifiedReceipt, Error> {
        let evidence = self.call(ReadEvidence::new(id.clone())).await?;
        let document = evidence.document.unwrap_or_else(|| Json::Null.into());
        let payload = document.get("payload");
        let claim = payload.get("claim");
        let fields = StatusFields {
            decision: claim.get("outcome").as_str().unwrap_or_default(),
            receipt_status: payload.get("authorization").get("status").as_str().unwrap_or_default(),
            enforcement_mode: claim.get("enforcement_mode").as_str().unwrap_or_default(),
        };
        match fields.status(false) {
            // Granted and consumed. Upstream does not say how the run ended.
            Status::Unknown => Ok(document),
            _ => Err(Code::WrongStatus
                .because(format!("{id} has not been granted and consumed"))
                .into()),
        }
    }

    async fn attestation(&self, _: &RequestId) -> Result<UnverifiedAttestation, Error> {
        Err(unsupported("sign how a run ended"))
    }

    async fn pins(&self) -> Result<Pins, Error> {
        let published = self.call(GetPublicKeys::new()).await?;
        let listed = published.operator_signing_keys.values();
        let mut keys = listed.filter_map(|key| key.public_key.parse().ok());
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
