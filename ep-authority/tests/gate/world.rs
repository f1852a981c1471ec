//! The main test fixture: a gate with an agent, an operator and approvers.

use std::any::Any;
use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, SystemTime};

use ep_authority::{Error, random_secret};
use ep_core::api::{ApprovalPage, GetCheckpoint, GetPins, Lease, Pins, SignedChallenge};
use ep_core::base::keys::KeyClass;
use ep_core::evidence::signature::Signature;
use ep_core::evidence::webauthn::SoftwareAuthenticator;
use ep_core::evidence::{Evidence, VerificationReport};
use ep_core::gate::{Draft, Outcome, RequestView, Status};
use ep_core::ledger::{Audit, AuditError, Audited, Checkpoint};
use ep_core::{Action, ApproverId, Code, RequestId, Timestamp};
use tempfile::TempDir;

use crate::callers::{AdminApproval, Admission, Agent, Approvers, Operator};
use crate::stage::Stage;

pub(crate) const ALLOW: &str = "[[rule]]\naction = '*'\ndecision = 'allow'\n";
pub(crate) const ALLOW_ONCE: &str =
    "[[rule]]\naction = '*'\ndecision = 'allow'\nonce = 'args.id'\n";
pub(crate) const DENY: &str = "[default]\ndecision = 'deny'\n";
pub(crate) const ONE_PERSON: &str = "[default]\nquorum = 1\n";
pub(crate) const TWO_PEOPLE: &str = "[default]\nquorum = 2\n";

/// A gate in a temporary home, with a client for each role. Its clock moves only through `pass`.
pub(crate) struct World {
    pub(crate) approvers: Approvers,
    pub(crate) operator: Operator,
    /// The default agent, named `bot`.
    pub(crate) bot: Agent,
    pub(crate) stage: Stage,
    time: Arc<AtomicI64>,
    folder: TempDir,
}

/// An approver with a software passkey.
pub(crate) struct Person {
    pub(crate) id: ApproverId,
    pub(crate) device: SoftwareAuthenticator,
}

pub(crate) fn refund(id: u64, amount: u64) -> Action {
    Action::parse("refund", &format!(r#"{{"id": {id}, "amount": {amount}}}"#)).unwrap()
}

/// Asserts that `result` is a refusal, and returns its code.
#[track_caller]
pub(crate) fn code<T: Debug>(result: Result<T, Error>) -> Code {
    match result {
        Err(Error::Refused(refusal)) => refusal.code,
        other => panic!("not a refusal: {other:?}"),
    }
}

#[track_caller]
pub(crate) fn assert_mentions(text: impl ToString, words: &str) {
    let text = text.to_string();
    assert!(text.contains(words), "{text:?} does not mention {words:?}");
}

impl World {
    /// Creates a gate with `policy`, embedded or behind a server as `EP_TEST_GATE` says.
    pub(crate) fn new(policy: &str) -> Self {
        Self::on(Stage::chosen().as_deref(), policy)
    }

    /// Like `new`, but always embedded on SQLite, for tests that inspect the home's files.
    pub(crate) fn embedded(policy: &str) -> Self {
        Self::on(None, policy)
    }

    fn on(store: Option<&str>, policy: &str) -> Self {
        let (folder, time) =
            (tempfile::tempdir().unwrap(), Arc::new(AtomicI64::new(1_800_000_000_000)));
        let clock = Arc::clone(&time);
        let stage = Stage::new(
            store,
            folder.path(),
            Arc::new(move || Timestamp::from_millis(clock.load(Ordering::SeqCst))),
        );
        let operator = Operator { admin: stage.admin(), local: stage.authority.operator().into() };
        let world = Self {
            approvers: Approvers(stage.anyone()),
            operator,
            bot: Agent(stage.agent("bot")),
            stage,
            time,
            folder,
        };
        world.apply(policy);
        world
    }

    /// Closes the gate, and returns its home folder.
    pub(crate) fn into_folder(self) -> TempDir {
        self.folder
    }

    /// The path of a file in the gate's home.
    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Opens the SQLite store directly.
    pub(crate) fn sql(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.file("store.db")).unwrap()
    }

    /// Runs SQL directly on the store, bypassing the gate.
    pub(crate) fn tamper(&self, sql: &str) {
        match &self.stage.database {
            Some(url) => postgres::Client::connect(url, postgres::NoTls)
                .unwrap()
                .batch_execute(&format!("SET search_path = ep; {sql}"))
                .unwrap(),
            None => self.sql().execute_batch(sql).unwrap(),
        }
    }

    /// Takes the store's write lock, as another process would, until the result is dropped.
    pub(crate) fn lock(&self) -> Box<dyn Any> {
        let Some(url) = &self.stage.database else {
            let connection = self.sql();
            connection.execute_batch("BEGIN IMMEDIATE").unwrap();
            return Box::new(connection);
        };
        let mut client = postgres::Client::connect(url, postgres::NoTls).unwrap();
        client.batch_execute("SELECT pg_advisory_lock(28552368792630373)").unwrap();
        Box::new(client)
    }

    /// Runs `call` on `count` threads. They queue up behind the write lock, so that they share transactions.
    pub(crate) fn all_at_once<T: Send>(
        &self,
        count: u64,
        call: impl Fn(u64) -> T + Sync,
    ) -> Vec<T> {
        let lock = self.lock();
        std::thread::scope(|scope| {
            let call = &call;
            let threads =
                Vec::from_iter((0..count).map(|number| scope.spawn(move || call(number))));
            std::thread::sleep(Duration::from_millis(200));
            drop(lock);
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        })
    }

    pub(crate) fn pins(&self) -> Pins {
        self.operator.admin.call(GetPins::new()).unwrap()
    }

    pub(crate) fn checkpoint(&self) -> Checkpoint {
        Checkpoint::verify(
            &self.operator.admin.call(GetCheckpoint::new()).unwrap(),
            &self.pins().log_keys(),
        )
        .unwrap()
    }

    pub(crate) fn agent(&self, name: &str) -> Agent {
        Agent(self.stage.agent(name))
    }

    /// Moves the gate's clock forward.
    pub(crate) fn pass(&self, seconds: i64) {
        self.time.fetch_add(seconds * 1000, Ordering::SeqCst);
    }

    /// Replaces the gate's policy.
    pub(crate) fn apply(&self, policy: &str) {
        self.operator.apply_policy(policy).unwrap();
    }

    /// Overwrites the policy file directly. The modification time is backdated, so that the gate
    /// need not wait for the write to finish.
    pub(crate) fn edit_policy(&self, text: impl AsRef<[u8]>) {
        std::fs::write(self.file("policy.toml"), text).unwrap();
        let file = std::fs::File::options().write(true).open(self.file("policy.toml")).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(1)).unwrap();
    }

    /// Enrols an approver on the admin's authority, so that nobody has to sign.
    pub(crate) fn enrol(&self, name: &str) -> Person {
        self.enrol_by(name, AdminApproval::Admin).0
    }

    /// Enrols a new passkey for `name`. Also returns the request that must be signed to activate
    /// it, if there is one.
    pub(crate) fn enrol_by(
        &self,
        name: &str,
        approval: AdminApproval,
    ) -> (Person, Option<RequestView>) {
        let enrolment = self.operator.invite(name.parse().unwrap(), approval).unwrap();
        let person = self.person(name);
        let registration = person.device.register(&enrolment.challenge).unwrap();
        (person, self.approvers.enrol(&enrolment.token, &registration).unwrap())
    }

    /// Creates a person with a new authenticator, without enrolling them.
    pub(crate) fn person(&self, name: &str) -> Person {
        let site = self.stage.authority.site().unwrap();
        let device =
            SoftwareAuthenticator::new(&random_secret().unwrap(), site.rp_id(), site.origin())
                .unwrap();
        Person { id: name.parse().unwrap(), device }
    }

    /// Requests `action` as `bot`, without consuming the request.
    pub(crate) fn ask(&self, action: &Action) -> RequestView {
        self.bot.request(action, None).unwrap()
    }

    pub(crate) fn status(&self, id: &RequestId) -> Status {
        self.operator.get(id).unwrap().status
    }

    /// Signs the page's challenge with the person's passkey, without submitting the approval.
    pub(crate) fn prepare(
        &self,
        person: &Person,
        page: &ApprovalPage,
    ) -> Result<SignedChallenge, Error> {
        let draft = Draft { approver: person.id.clone(), comment: None, shown: page.shown };
        let challenge = self.approvers.challenge(&page.link, &draft, KeyClass::Passkey)?;
        let signature = Signature::Passkey(person.device.sign(&challenge.digest));
        Ok(SignedChallenge::new(
            draft,
            challenge.issued_at,
            person.device.public_key().id(),
            signature,
        ))
    }

    /// Approves the request as `person`, and returns its new status.
    pub(crate) fn sign(&self, person: &Person, id: &RequestId) -> Result<Status, Error> {
        let page = self.operator.page(id)?;
        Ok(self.approvers.approve(&page.link, self.prepare(person, &page)?)?.request.status)
    }

    /// Requests `action`, has `people` sign, and asserts that the request is then approved.
    pub(crate) fn approved(&self, action: &Action, people: &[&Person]) -> RequestId {
        let id = self.ask(action).id;
        for person in people {
            self.sign(person, &id).unwrap();
        }
        assert_eq!(self.status(&id), Status::Approved);
        id
    }

    /// Begins a run of `action` as `bot`. Panics if the gate withholds it.
    #[track_caller]
    pub(crate) fn start(&self, action: &Action) -> Lease {
        match self.bot.begin(action, None).unwrap() {
            Admission::Granted(grant) => grant.lease,
            Admission::Withheld(request) => panic!("withheld: {request}"),
        }
    }

    /// Begins a run of `action`, and reports `outcome`.
    #[track_caller]
    pub(crate) fn run(&self, action: &Action, outcome: Outcome) -> RequestId {
        let lease = self.start(action);
        self.bot.report(&lease, outcome, None).unwrap();
        lease.id
    }

    /// Asserts that `agent` may not run `action` yet, and returns the code of the hold or refusal.
    #[track_caller]
    pub(crate) fn withheld(&self, agent: &Agent, action: &Action) -> Code {
        match agent.begin(action, None) {
            Ok(Admission::Withheld(request)) => request.refusal.unwrap().code,
            other => code(other),
        }
    }

    /// Verifies the request's receipt offline, against the gate's pins.
    pub(crate) fn verify(&self, id: &RequestId) -> VerificationReport {
        let receipt = self.operator.receipt(id).unwrap().to_string();
        Evidence::parse(&receipt).unwrap().verify(&self.pins())
    }

    /// The ledger's export, as lines.
    pub(crate) fn export(&self) -> Vec<String> {
        self.operator.admin.export().map(Result::unwrap).collect()
    }

    /// Audits exported lines, and checks that they extend the `earlier` checkpoint, if given.
    pub(crate) fn audit(
        &self,
        lines: &[String],
        earlier: Option<&Checkpoint>,
    ) -> Result<Audited, AuditError> {
        let pins = self.pins();
        let mut audit = Audit::new(pins.log_keys(), earlier);
        lines.iter().try_for_each(|line| audit.line(line))?;
        audit.finish()
    }
}
