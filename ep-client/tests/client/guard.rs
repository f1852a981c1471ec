//! Tests of the guard and its individual steps, on an embedded gate.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Barrier, mpsc};
use std::time::Duration;

use ep_authority::{Authority, random_secret};
use ep_client::api::{
    AddTerminalKey, ApplyPolicy, Approve, Get, GetChallenge, GetSheet, Reject, SignedChallenge,
};
use ep_client::internal::{Attempt, Tags};
use ep_client::{
    Action, Client, Code, Connection, Demands, Error, Evidence, NotExecuted, Outcome, RequestId,
    Status, ToolError,
};
use ep_core::base::keys::{KeyClass, SigningKey};
use ep_core::evidence::signature::Signature;
use ep_core::gate::{Draft, LEASE};
use futures_lite::future;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// `read` and `pay` are allowed; anything else needs a person.
const POLICY: &str = "
    [[rule]]
    action = 'read'
    decision = 'allow'
    [[rule]]
    action = 'pay'
    decision = 'allow'
    once = 'args.id'
";

struct Gate {
    ep: Client,
    authority: Authority,
    operator: Connection,
    key: SigningKey,
    _home: tempfile::TempDir,
}

impl Gate {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let (authority, key) =
            (Authority::open(home.path()).unwrap(), SigningKey::new(&random_secret().unwrap()));
        let operator = Connection::from(authority.operator());
        operator.call(ApplyPolicy::new(POLICY)).unwrap();
        let _ =
            operator.call(AddTerminalKey::new("dana".parse().unwrap(), key.public_key())).unwrap();
        Self {
            ep: Client::builder().home(home.path()).agent("bot").build().unwrap(),
            authority,
            operator,
            key,
            _home: home,
        }
    }

    fn sign(&self, id: &RequestId, comment: &str) {
        let link = self.operator.call(Get::new(id.clone())).unwrap().link().unwrap();
        let sheet = self.operator.call(GetSheet::new(link.clone())).unwrap();
        let draft = Draft {
            approver: "dana".parse().unwrap(),
            comment: comment.parse().ok(),
            shown: sheet.shown,
        };
        let challenge = self
            .operator
            .call(GetChallenge::new(link.clone(), draft.clone(), KeyClass::Terminal))
            .unwrap();
        let (signature, key_id) =
            (Signature::Software(self.key.sign(&challenge.digest.0)), self.key.public_key().id());
        self.operator
            .call(Approve::new(
                link,
                SignedChallenge::new(draft, challenge.issued_at, key_id, signature),
            ))
            .unwrap();
    }

    fn statuses(&self) -> Vec<Status> {
        self.operator.requests(false).map(|request| request.unwrap().status).collect()
    }
}

fn never<A>(_: A) -> Result<(), ToolError> {
    panic!("the tool ran")
}

#[test]
fn a_call_adds_its_context_to_the_action() {
    let gate = Gate::new();
    let mut shown = None;
    let call = gate.ep.call().context(&json!({ "user": "ann" }));
    let call = call.on_change(|request| shown = request.context.as_ref().map(ToString::to_string));
    call.guard("read", 1, Ok).unwrap();
    assert_eq!(shown.unwrap(), r#"{"user": "ann"}"#);
    let refused = gate.ep.call().context("ann").guard("read", 1, Ok).unwrap_err();
    assert!(refused.to_string().contains("must be an object"));
}

#[test]
fn the_tool_receives_what_was_hashed_and_nothing_else() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Args {
        id: u128,
        ratio: f64,
        #[serde(skip)]
        unsigned: bool,
    }
    let args = |unsigned| Args { id: (1 << 64) + 1, ratio: 0.1 + 0.2, unsigned };
    assert_eq!(Gate::new().ep.guard("read", args(true), Ok).unwrap(), args(false));
}

#[test]
fn bad_arguments_are_an_error_before_anything_is_asked() {
    let gate = Gate::new();
    assert!(matches!(gate.ep.guard("read", Some(f64::INFINITY), never), Err(Error::Invalid(_))));
    assert!(matches!(gate.ep.guard("", 1, never), Err(Error::Invalid(_))));
    assert!(matches!(gate.ep.call().id("").guard("read", 1, never), Err(Error::Invalid(_))));
    assert_eq!(gate.statuses(), []);
}

#[test]
fn each_way_that_a_tool_ends_is_recorded() {
    let gate = Gate::new();
    let fail = |number, error: ToolError| {
        gate.ep.guard("read", number, |_| Err::<(), _>(error)).unwrap_err()
    };
    assert_eq!(gate.ep.guard("read", 0, |_| Ok("fine")).unwrap(), "fine");
    let Error::Tool { error, .. } = fail(1, std::io::Error::other("card 4111 declined").into())
    else {
        panic!()
    };
    assert!(error.is::<std::io::Error>());
    fail(2, NotExecuted::because("no connection").into());
    assert!(catch_unwind(AssertUnwindSafe(|| gate.ep.guard("read", 3, never))).is_err());
    assert_eq!(
        gate.statuses(),
        [Status::Succeeded, Status::Failed, Status::NotExecuted, Status::Unknown]
    );

    let retries =
        [0, 1, 2, 3].map(|number| gate.ep.guard("read", number, Ok).map_err(|error| error.code()));
    assert_eq!(retries, [Ok(0), Err("pending".to_owned()), Ok(2), Err("pending".to_owned())]);
    assert!(gate.operator.export().all(|line| !line.unwrap().contains("declined")));
}

#[test]
fn a_replayed_call_is_already_done() {
    let gate = Gate::new();
    gate.ep.call().id("call_1").guard("read", 1, Ok).unwrap();
    assert!(matches!(
        gate.ep.call().id("call_1").guard("read", 1, never),
        Err(Error::AlreadyDone { result: None, .. })
    ));
}

#[test]
fn a_replay_gets_the_result_that_was_kept() {
    let gate = Gate::new();
    let call = |id| gate.ep.call().id(id);
    call("sync").keep_result().guard("read", 1, |n| Ok([n, u64::MAX])).unwrap();
    let kept = call("async").keep_result().guard_async("read", 1, async |n| Ok([n, u64::MAX]));
    future::block_on(kept).unwrap();
    for id in ["sync", "async"] {
        let Err(Error::AlreadyDone { result: Some(result), .. }) = call(id).guard("read", 1, never)
        else {
            panic!("no result for {id}");
        };
        assert_eq!(result.parse::<[u64; 2]>().unwrap(), [1, u64::MAX]);
        assert!(!format!("{result:?}").contains('1'));
    }
}

#[test]
fn the_steps_work_singly() {
    let (gate, action) = (Gate::new(), Action::new("deploy", &json!({ "version": 2 })).unwrap());
    let id = gate.ep.request(&action).unwrap().id;
    assert_eq!(gate.ep.wait(&id, Duration::from_millis(1)).unwrap().status, Status::Pending);
    assert!(matches!(gate.ep.consume(&id, &action), Err(Error::Pending(_))));
    assert_eq!(gate.ep.receipt(&id).unwrap_err().code(), "wrong_status");

    gate.sign(&id, "after lunch");
    assert_eq!(gate.ep.wait(&id, Duration::MAX).unwrap().status, Status::Approved);
    let permit = gate.ep.consume(&id, &action).unwrap();
    assert_eq!(permit.request().approvals[0].comment, "after lunch".parse().ok());
    assert_eq!(gate.ep.consume(&id, &action).unwrap_err().code(), "in_progress");
    permit.report(Outcome::Succeeded, None).unwrap();

    let report = Evidence::from_json(gate.ep.receipt(&id).unwrap())
        .unwrap()
        .verify(&gate.ep.pins().unwrap());
    assert_eq!(report.authorizes(&action, &Demands::at_any_time()), Ok(()));
}

#[test]
fn each_document_of_a_gate_has_typed_content() {
    use ep_client::api::{ExportAuthority, ExportExecutionReceipt, GetCheckpoint, GetHistory};

    let gate = Gate::new();
    let request = |name| {
        let action = Action::new(name, &json!({ "n": 2.5 })).unwrap();
        (gate.ep.request(&action).unwrap().id, action)
    };
    let content = |id| gate.ep.receipt(id).unwrap().unverified_content().unwrap();
    let [(allowed, read), (signed, deploy), (refused, _)] = ["read", "deploy", "drop"].map(request);
    gate.ep.consume(&allowed, &read).unwrap().report(Outcome::Failed, None).unwrap();
    gate.sign(&signed, "after lunch");
    gate.ep.consume(&signed, &deploy).unwrap().report(Outcome::Succeeded, None).unwrap();
    gate.ep.cancel(&refused).unwrap();

    let claim = content(&allowed).payload.unwrap().claim.unwrap();
    assert_eq!(claim.canonical_action.request_id.as_ref(), Some(&allowed));
    assert_eq!(content(&signed).contexts.unwrap()[0].comment.as_deref(), Some("after lunch"));
    assert_eq!(content(&refused).payload.unwrap().code.as_deref(), Some("cancelled"));

    let attested = |id| gate.ep.attestation(id).unwrap().unverified_content().unwrap();
    assert_eq!(attested(&allowed).payload.unwrap().code.as_deref(), Some("failed"));
    assert_eq!(attested(&signed).execution_id.as_deref(), Some(signed.as_str()));

    let authority = gate.ep.send(ExportAuthority::new(signed.clone())).unwrap();
    assert_eq!(authority.unverified_content().unwrap().session, signed);
    let size =
        gate.operator.call(GetCheckpoint::new()).unwrap().unverified_content().unwrap().tree_size;
    for id in [&allowed, &signed, &refused] {
        let exported = gate.operator.call(ExportExecutionReceipt::new(id.clone())).unwrap();
        assert_eq!(exported.unverified_content().unwrap().executed.is_none(), *id == refused);
        for entry in gate.ep.send(GetHistory::new(id.clone())).unwrap() {
            let entry = entry.unverified_content().unwrap();
            assert!(entry.seq < size && entry.request.as_ref() == Some(id) && entry.salt.is_none());
        }
    }
}

#[test]
fn a_waiting_caller_wakes_to_a_signature_or_a_rejection() {
    let gate = Gate::new();
    let wait_while = |decide: &(dyn Fn(&RequestId) + Sync)| {
        let (asked, requests) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || decide(&requests.recv().unwrap()));
            let call = gate
                .ep
                .call()
                .wait(Duration::MAX)
                .on_change(|request| drop(asked.send(request.id.clone())));
            call.guard("deploy", 1, Ok)
        })
    };
    assert_eq!(wait_while(&|id| gate.sign(id, "")).unwrap(), 1);
    let rejected = wait_while(&|id| {
        drop(gate.operator.call(Reject::new(id.clone()).comment("not today".parse().ok())).unwrap())
    });
    assert!(
        matches!(rejected, Err(Error::Denied { refusal, .. }) if refusal.code == Code::Rejected && refusal.reason.contains("not today"))
    );
    assert!(matches!(
        gate.ep.call().wait(Duration::from_millis(1)).guard("deploy", 2, never),
        Err(Error::Pending(_))
    ));
}

#[test]
fn an_attempt_that_is_dropped_between_steps_runs_nothing() {
    let gate = Gate::new();
    let action = Action::new("deploy", &1).unwrap();
    let new_attempt = || Attempt::new(&gate.ep, action.clone(), Tags::default(), Duration::MAX);

    let mut attempt = new_attempt();
    assert!(!attempt.step(Duration::ZERO).unwrap());
    let id = attempt.take_update().unwrap().id.clone();
    assert!(attempt.take_update().is_none() && attempt.take_permit().is_none());
    gate.sign(&id, "");
    // The step that sees the signature does not consume it.
    assert!(!attempt.step(Duration::ZERO).unwrap());
    drop(attempt);
    assert_eq!(gate.statuses(), [Status::Approved]);

    assert!(new_attempt().step(Duration::ZERO).unwrap());
    assert_eq!(gate.statuses(), [Status::NotExecuted]);
}

/// One thread drives both futures, so the signature can arrive only if the wait does not block it.
#[test]
fn an_async_wait_does_not_block_its_executor() {
    fn sendable<F: Future + Send>(future: F) -> F {
        future
    }
    let gate = Gate::new();
    let guarded =
        gate.ep.call().wait(Duration::MAX).guard_async("deploy", 21, async |number| Ok(number * 2));
    let person = async {
        loop {
            match gate.operator.requests(true).next().map(Result::unwrap) {
                Some(request) => return gate.sign(&request.id, ""),
                None => future::yield_now().await,
            }
        }
    };
    assert_eq!(future::block_on(future::zip(sendable(guarded), person)).0.unwrap(), 42);
    assert_eq!(gate.statuses(), [Status::Succeeded]);
}

#[test]
fn an_async_tool_that_is_cancelled_has_an_unknown_outcome() {
    let (gate, started) = (Gate::new(), AtomicUsize::new(0));
    let guarded = gate.ep.guard_async("read", 1, async |_| {
        started.store(1, Ordering::SeqCst);
        future::pending::<Result<(), ToolError>>().await
    });
    let cancel = async {
        while started.load(Ordering::SeqCst) == 0 {
            future::yield_now().await;
        }
        Ok(())
    };
    future::block_on(future::or(guarded, cancel)).unwrap();
    gate.ep.flush();
    assert_eq!(gate.statuses(), [Status::Unknown]);
}

/// The store is unlocked only after the cancellation has returned, so that cannot have waited for it.
#[test]
fn a_call_that_is_cancelled_while_the_store_is_locked_gives_its_grant_back() {
    let gate = Gate::new();
    let store = rusqlite::Connection::open(gate.authority.home().join("store.db")).unwrap();
    store.execute_batch("BEGIN IMMEDIATE").unwrap();
    let guarded = gate.ep.guard_async("read", 1, async |number| never(number));
    assert!(future::block_on(future::poll_once(guarded)).is_none());
    store.execute_batch("ROLLBACK").unwrap();
    future::block_on(gate.ep.flush_async());
    assert_eq!(gate.statuses(), [Status::NotExecuted]);
}

#[test]
fn threads_that_share_a_client_get_one_effect() {
    let (gate, effects, start) = (Gate::new(), AtomicUsize::new(0), Barrier::new(16));
    std::thread::scope(|scope| {
        for amount in 0..16 {
            let (ep, effects, start) = (gate.ep.clone(), &effects, &start);
            scope.spawn(move || {
                start.wait();
                ep.guard("pay", json!({ "id": 7, "amount": amount }), |_: Value| {
                    Ok(effects.fetch_add(1, Ordering::SeqCst))
                })
            });
        }
    });
    assert_eq!(effects.into_inner(), 1);
}

#[test]
fn a_long_run_keeps_its_lease() {
    let gate = Gate::new();
    let statuses = gate.ep.guard("read", 1, |_| {
        std::thread::sleep(LEASE + Duration::from_millis(500));
        Ok(gate.statuses())
    });
    assert_eq!(statuses.unwrap(), [Status::Running]);
}

#[test]
fn a_result_is_kept_even_if_its_outcome_cannot_be_recorded() {
    let gate = Gate::new();
    let store = rusqlite::Connection::open(gate.authority.home().join("store.db")).unwrap();
    let result = gate.ep.guard("read", 1, |_| {
        Ok(store.execute_batch("PRAGMA user_version = 99").map(|()| "paid")?)
    });
    assert_eq!(result.unwrap(), "paid");
    store.execute_batch("PRAGMA user_version = 1").unwrap();
    assert_eq!(gate.ep.guard("read", 1, never).unwrap_err().code(), "in_progress");
}
