//! Sends the calls of every client in the process to the open test gate.
//!
//! The state is the whole process's, because the code under test may use any thread or executor.

use std::backtrace::Backtrace;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use ep_authority::{Authority, Caller};
use parking_lot::{Condvar, MappedMutexGuard, Mutex, MutexGuard};

use crate::{AgentName, Client, InputError, api};

/// How long one test gate may keep another test waiting.
const MAX_WAIT: Duration = Duration::from_mins(2);

/// The id of the process that has a test gate open, or 0. It is all that a call reads when there is none.
static PROCESS: AtomicU32 = AtomicU32::new(0);
static OPEN: Mutex<Option<Target>> = Mutex::new(None);
static CLOSED: Condvar = Condvar::new();

thread_local! {
    /// Dropped when its thread ends.
    static LIFE: Arc<()> = Arc::default();
}

/// The open test gate.
struct Target {
    authority: Authority,
    opened_at: Instant,
    opener: Thread,
    opener_life: Weak<()>,
    clients: BTreeMap<AgentName, Client>,
}

/// Redirects every client until it is dropped.
#[derive(Debug)]
pub(super) struct Redirection(());

impl Redirection {
    /// Waits for another thread's redirection to end. On the same thread that would never happen.
    pub(super) fn begin(authority: &Authority) -> Result<Self, InputError> {
        require_unforked()?;
        let opener = thread::current();
        let mut open = lock_unless(|other| other.opener.id() != opener.id())?;
        if open.is_some() {
            return Err(InputError::new(
                "a test gate is already open, and every client uses it; close it first",
            ));
        }
        *open = Some(Target {
            authority: authority.clone(),
            opened_at: Instant::now(),
            opener,
            opener_life: LIFE.try_with(Arc::downgrade).unwrap_or_default(),
            clients: BTreeMap::new(),
        });
        PROCESS.store(std::process::id(), Ordering::SeqCst);
        Ok(Self(()))
    }
}

impl Drop for Redirection {
    fn drop(&mut self) {
        let mut open = OPEN.lock();
        PROCESS.store(0, Ordering::SeqCst);
        *open = None;
        CLOSED.notify_all();
    }
}

/// Locks the open test gate, once there is none or `must_wait` is false of it.
fn lock_unless(
    must_wait: impl Fn(&Target) -> bool,
) -> Result<MutexGuard<'static, Option<Target>>, InputError> {
    let started = Instant::now();
    let mut open = OPEN.lock();
    while let Some(target) = open.as_ref().filter(|target| must_wait(target)) {
        if started.max(target.opened_at).elapsed() > MAX_WAIT {
            return Err(InputError::new(
                "another thread has kept its test gate open for two minutes, and a process has one \
                 at a time",
            ));
        }
        // Nothing announces the end of the opener's thread, so the wait is short.
        CLOSED.wait_for(&mut open, Duration::from_millis(50));
    }
    Ok(open)
}

/// The open test gate, if there is one. On the thread of another Rust test, it first waits for that gate
/// to close.
fn target() -> Option<MappedMutexGuard<'static, Target>> {
    if PROCESS.load(Ordering::SeqCst) == 0 {
        return None;
    }
    #[expect(clippy::panic, reason = "only a test's own thread waits, and that test must fail")]
    let open = lock_unless(Target::is_another_tests).unwrap_or_else(|error| panic!("{error}"));
    MutexGuard::try_map(open, Option::as_mut).ok()
}

/// The test gate's client for `agent`, if one is open.
pub(crate) fn client_for(agent: &AgentName) -> Option<Client> {
    let mut target = target()?;
    let Target { authority, clients, .. } = &mut *target;
    let client = clients.entry(agent.clone()).or_insert_with(|| {
        // No client is built with a name that the gate refuses. This caller would be refused too.
        let caller = authority.agent(agent.clone()).unwrap_or_else(|_| authority.anyone());
        let client = Client::on_own_gate(caller.into());
        // Only the store is resumed, so the approval pages stay off and take no port.
        client.gate.suspend();
        authority.resume();
        client
    });
    Some(client.clone())
}

/// An embedded gate that is opened by its first call. A client that is built while a test gate is open
/// has one, so that the test does not create or open the real home.
#[derive(Debug)]
pub(crate) struct Deferred {
    pub(crate) home: PathBuf,
    agent: AgentName,
    caller: OnceLock<Caller>,
}

impl Deferred {
    /// `None` unless a test gate is open.
    pub(crate) fn while_redirected(
        home: &Path,
        agent: &AgentName,
    ) -> Result<Option<Self>, InputError> {
        let Some(target) = target() else { return Ok(None) };
        // A reserved name is refused now, as it would be without a test gate.
        target.authority.agent(agent.clone())?;
        Ok(Some(Self { home: home.to_owned(), agent: agent.clone(), caller: OnceLock::new() }))
    }

    pub(crate) fn open(&self) -> Result<&Caller, api::Error> {
        if let Some(caller) = self.caller.get() {
            return Ok(caller);
        }
        let caller = Authority::open(&self.home)?.agent(self.agent.clone())?;
        Ok(self.caller.get_or_init(|| caller))
    }

    /// The gate, if it has been opened.
    pub(crate) fn authority(&self) -> Option<&Authority> {
        self.caller.get().map(Caller::authority)
    }
}

/// Fails in a process that was forked while a test gate was open. It has neither the gate's threads
/// nor its locks, and must not fall back on a real gate.
pub(crate) fn require_unforked() -> Result<(), InputError> {
    match PROCESS.load(Ordering::SeqCst) {
        opener if opener == 0 || opener == std::process::id() => Ok(()),
        _ => Err(InputError::new(
            "this process was forked while a test gate was open, so it can use no gate; use a \
             thread, or start a new program with the test gate's home as its EP_HOME",
        )),
    }
}

impl Target {
    /// Whether Rust's test harness started this thread for one test, and another has the gate. A gate
    /// that has outlived its test, as in a `static`, belongs to them all.
    ///
    /// The harness names each thread after its test, but a program may use such names too. Only the stack
    /// tells them apart, and reading it is slow, so that is done last and once.
    fn is_another_tests(&self) -> bool {
        thread_local! {
            static IS_TEST: bool = Backtrace::force_capture().to_string().contains(" test::run_test");
        }
        let has_test_name = |thread: &Thread| {
            thread.name().is_some_and(|name| name != "main" && !name.contains(['-', ' ']))
        };
        let current = thread::current();
        current.id() != self.opener.id()
            && self.opener_life.strong_count() > 0
            && has_test_name(&self.opener)
            && has_test_name(&current)
            && IS_TEST.try_with(|is_test| *is_test).unwrap_or(false)
    }
}
