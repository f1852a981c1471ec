//! Tests of the async calls against a real server: where their I/O runs, and what a cancellation does.

use std::pin::pin;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use ep_client::api::{CreateKey, Get, ListRequests, Permission, Reject};
use ep_client::{Action, Client, Connection, Outcome, Status, ToolError};
use ep_core::gate::LEASE;
use futures_lite::{StreamExt as _, future};
use tokio::runtime::{Builder, Runtime};

use crate::mock::Mock;
use crate::remote::Served;

fn one_thread() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

fn direct(served: &Served) -> Client {
    served.client(&format!("http://{}", served.address))
}

fn admin(served: &Served) -> Connection {
    let key = served.operator.call(new_key("admin", Permission::Admin)).unwrap().secret;
    Connection::remote(&format!("http://{}", served.address).parse().unwrap(), &key.0).unwrap()
}

fn new_key(name: &str, permission: Permission) -> CreateKey {
    CreateKey::new(name.parse().unwrap(), [permission].into())
}

fn pay() -> Action {
    Action::new("pay", &1).unwrap()
}

async fn never(_: u8) -> Result<(), ToolError> {
    panic!("the tool ran")
}

/// A relay that answers nothing, from the first request whose path has a given ending, until it is released.
struct Stall {
    ep: Client,
    url: String,
    is_reached: Arc<AtomicBool>,
    release: mpsc::Sender<()>,
}

impl Stall {
    /// With `is_delivered`, the server gets that request and only its reply is held. Otherwise it is lost.
    fn at(served: &Served, ending: &'static str, is_delivered: bool) -> Self {
        let (release, released) = mpsc::channel();
        let is_reached = Arc::new(AtomicBool::new(false));
        let (address, flag) = (served.address, Arc::clone(&is_reached));
        let mock = Mock::new(move |received, _| {
            if !received.path().ends_with(ending) || flag.load(Ordering::SeqCst) {
                return received.relay(address);
            }
            let reply = if is_delivered { received.relay(address) } else { String::new() };
            flag.store(true, Ordering::SeqCst);
            let _ = released.recv();
            reply
        });
        Self { ep: served.client(&mock.url), url: mock.url, is_reached, release }
    }

    async fn reached(&self) {
        until(&self.is_reached).await;
    }

    fn release(&self) {
        self.release.send(()).unwrap();
    }
}

async fn until(flag: &AtomicBool) {
    let started = Instant::now();
    while !flag.load(Ordering::SeqCst) {
        assert!(started.elapsed() < Duration::from_secs(60), "that moment never came");
        futures_timer::Delay::new(Duration::from_millis(2)).await;
    }
}

/// Drops `call` at `moment`, and fails if it ends earlier.
async fn cancel(call: impl Future, moment: impl Future<Output = ()>) {
    let call = async {
        call.await;
        panic!("the call ended");
    };
    future::or(call, moment).await;
}

#[test]
fn every_step_works_under_tokio_and_under_another_executor() {
    async fn steps(ep: &Client, served: &Served) {
        let id = ep.request_async(&pay()).await.unwrap().id;
        assert_eq!(ep.wait_async(&id, Duration::MAX).await.unwrap().status, Status::Approved);
        let permit = ep.consume_async(&id, &pay()).await.unwrap();
        assert_eq!(ep.get_async(&id).await.unwrap().status, Status::Running);
        permit.report_async(Outcome::Succeeded, None).await.unwrap();
        assert_eq!(ep.send_async(Get::new(id.clone())).await.unwrap().status, Status::Succeeded);
        assert_eq!(ep.receipt_async(&id).await.unwrap(), ep.receipt(&id).unwrap());
        assert_eq!(ep.attestation_async(&id).await.unwrap(), ep.attestation(&id).unwrap());
        let key = ep.pins_async().await.unwrap().issuer_public_key;
        assert_eq!(key, ep.pins().unwrap().issuer_public_key);

        let deploy = Action::new("deploy", &id).unwrap();
        let id = ep.call().id("call_1").request_async(&deploy).await.unwrap().id;
        assert_eq!(ep.cancel_async(&id).await.unwrap().status, Status::Cancelled);

        let id = ep.request_async(&Action::new("deploy", &id).unwrap()).await.unwrap().id;
        let reject = served.operator.call_async(Reject::new(id.clone()));
        let (waited, rejected) = future::zip(ep.wait_async(&id, Duration::MAX), reject).await;
        assert_eq!([waited.unwrap().status, rejected.unwrap().status], [Status::Rejected; 2]);
    }

    let served = Arc::new(Served::new());
    let ep = direct(&served);
    future::block_on(steps(&ep, &served));
    let runtime = one_thread();
    let shared = Arc::clone(&served);
    runtime.block_on(runtime.spawn(async move { steps(&ep, &shared).await })).unwrap();

    let admin = admin(&served);
    let pages = admin.search_async(ListRequests::new().limit(Some(4)));
    let statuses: Vec<_> = runtime.block_on(pages.map(|request| request.unwrap().status).collect());
    assert_eq!((statuses.len(), statuses), (6, served.statuses()));
}

/// The server answers only when another future on the same thread lets it.
#[test]
fn a_slow_server_does_not_block_the_runtime() {
    for ending in ["/runs", "/outcome"] {
        let served = Served::new();
        let stall = Stall::at(&served, ending, true);
        let other = async {
            stall.reached().await;
            assert_eq!(served.statuses().len(), 1);
            stall.release();
        };
        let guarded = stall.ep.guard_async("pay", 21, async |number| Ok(number * 2));
        assert_eq!(one_thread().block_on(future::zip(guarded, other)).0.unwrap(), 42);
        assert_eq!(served.statuses(), [Status::Succeeded]);
    }
}

#[test]
fn under_tokio_only_the_callers_runtime_sends() {
    let served = Served::new();
    let (ep, runtime, action) = (direct(&served), one_thread(), pay());
    runtime.block_on(ep.pins_async()).unwrap();

    let mut request = pin!(ep.request_async(&action));
    {
        let _context = runtime.enter();
        assert!(future::block_on(future::poll_once(&mut request)).is_none());
    }
    // This round trip gives any other thread the time to send the request.
    ep.pins().unwrap();
    assert_eq!(served.statuses(), []);
    runtime.block_on(request).unwrap();
    assert_eq!(served.statuses(), [Status::Approved]);
}

/// The operation is never retried, so it would fail on a connection whose runtime is idle or gone.
#[test]
fn no_call_uses_the_connection_of_another_runtime() {
    let served = Served::new();
    let admin = admin(&served);
    let create = |name| admin.call_async(new_key(name, Permission::Act));
    let (first, second) = (one_thread(), one_thread());
    first.block_on(create("a")).unwrap();
    second.block_on(create("b")).unwrap();
    first.block_on(async { admin.call(new_key("c", Permission::Act)) }).unwrap();
    drop(first);
    second.block_on(create("d")).unwrap();
    future::block_on(create("e")).unwrap();
    // This runtime has no I/O and no timers.
    Builder::new_current_thread().build().unwrap().block_on(create("f")).unwrap();
}

#[test]
fn a_task_that_has_used_up_its_turn_can_still_make_a_blocking_call() {
    let served = Served::new();
    let ep = direct(&served);
    one_thread().block_on(async {
        while tokio::task::coop::has_budget_remaining() {
            tokio::task::coop::consume_budget().await;
        }
        assert_eq!(ep.guard("pay", 1, Ok).unwrap(), 1);
    });
}

/// The relay is released only after the cancellation has returned, so that cannot have waited for it.
#[test]
fn a_call_that_is_cancelled_before_its_tool_gives_the_grant_back() {
    for (is_delivered, is_runtime_kept) in [(true, true), (true, false), (false, true)] {
        let served = Served::new();
        let (stall, runtime) = (Stall::at(&served, "/runs", is_delivered), one_thread());
        runtime.block_on(cancel(stall.ep.guard_async("pay", 1, never), stall.reached()));
        let _idle = is_runtime_kept.then_some(runtime);
        stall.release();
        // A retry waits for that, and so needs no signature.
        stall.ep.guard("pay", 1, Ok).unwrap();
        assert_eq!(served.statuses(), [Status::NotExecuted, Status::Succeeded]);
    }
}

#[test]
fn a_cancelled_consumption_is_given_back() {
    let served = Served::new();
    let stall = Stall::at(&served, "/consume", true);
    let id = stall.ep.request(&pay()).unwrap().id;
    one_thread().block_on(cancel(stall.ep.consume_async(&id, &pay()), stall.reached()));
    stall.release();
    stall.ep.flush();
    assert_eq!(served.statuses(), [Status::NotExecuted]);
}

#[test]
fn a_cancelled_wait_leaves_the_request_open() {
    let served = Served::new();
    let (ep, is_pending) = (direct(&served), AtomicBool::new(false));
    let call =
        ep.call().wait(Duration::MAX).on_change(|_| is_pending.store(true, Ordering::SeqCst));
    one_thread().block_on(cancel(call.guard_async("deploy", 1, never), until(&is_pending)));
    ep.flush();
    assert_eq!(served.statuses(), [Status::Pending]);
}

#[test]
fn a_cancelled_tool_or_a_dropped_permit_is_reported_in_the_background() {
    let check = |give_up: &dyn Fn(&Client), status| {
        let served = Served::new();
        let stall = Stall::at(&served, "/outcome", false);
        give_up(&stall.ep);
        assert_eq!(served.statuses(), [Status::Running]);
        stall.release();
        stall.ep.flush();
        assert_eq!(served.statuses(), [status]);
    };
    check(&|ep| one_thread().block_on(cancel_tool(ep)), Status::Unknown);
    check(&|ep| future::block_on(cancel_tool(ep)), Status::Unknown);
    let permit = |ep: &Client| ep.call().permit(&pay()).unwrap();
    check(&|ep| one_thread().block_on(async { drop(permit(ep)) }), Status::Unknown);
    check(&|ep| drop(permit(ep).report_async(Outcome::Failed, None)), Status::Failed);
}

async fn cancel_tool(ep: &Client) {
    let is_running = AtomicBool::new(false);
    let guarded = ep.guard_async("pay", 1, async |_| {
        is_running.store(true, Ordering::SeqCst);
        future::pending::<Result<(), ToolError>>().await
    });
    cancel(guarded, until(&is_running)).await;
}

#[test]
fn a_call_that_is_cancelled_while_it_reports_keeps_its_outcome() {
    let served = Served::new();
    let stall = Stall::at(&served, "/outcome", false);
    let guarded = stall.ep.guard_async("pay", 1, async |number| Ok(number));
    one_thread().block_on(cancel(guarded, stall.reached()));
    stall.release();
    stall.ep.flush();
    assert_eq!(served.statuses(), [Status::Succeeded]);
}

/// The test runs itself as that program. Its first report is lost, so only a later try can succeed.
#[test]
fn a_program_that_exits_right_after_a_cancellation_still_reports() {
    if let Ok(url) = std::env::var("EP_TEST_RELAY") {
        let ep = Client::builder().remote(&url, &std::env::var("EP_TEST_KEY").unwrap());
        one_thread().block_on(cancel_tool(&ep.build().unwrap()));
        std::process::exit(0);
    }
    let served = Served::new();
    let stall = Stall::at(&served, "/outcome", false);
    stall.release();
    let program = Command::new(std::env::current_exe().unwrap())
        .arg("a_program_that_exits_right_after_a_cancellation_still_reports")
        .envs([("EP_TEST_RELAY", &stall.url), ("EP_TEST_KEY", &served.key)])
        .output();
    assert!(program.unwrap().status.success());
    assert_eq!(served.statuses(), [Status::Unknown]);
}

#[test]
fn a_lease_is_renewed_while_the_runtime_is_blocked() {
    let served = Served::new();
    let ep = direct(&served);
    let guarded = ep.guard_async("pay", 1, async |_| {
        std::thread::sleep(LEASE + Duration::from_millis(500));
        Ok(served.statuses())
    });
    assert_eq!(one_thread().block_on(guarded).unwrap(), [Status::Running]);
}

#[test]
fn a_grant_that_lapses_before_it_is_read_runs_nothing() {
    let served = Served::new();
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
    let stall = Stall::at(&served, "/runs", true);
    let mut guarded = pin!(stall.ep.guard_async("pay", 1, never));
    runtime.block_on(cancel(&mut guarded, stall.reached()));
    stall.release();
    std::thread::sleep(LEASE + Duration::from_millis(500));
    assert!(runtime.block_on(guarded).is_err());
    assert_eq!(served.statuses(), [Status::NotExecuted]);
}
