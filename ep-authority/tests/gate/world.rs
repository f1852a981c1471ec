//! An agent, its approvers and the authority in one fixture.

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

pub(crate) struct World {
    pub(crate) approvers: Approvers,
    pub(crate) operator: Operator,
    pub(crate) bot: Agent,
    pub(crate) stage: Stage,
    time: Arc<AtomicI64>,
    folder: TempDir,
}

pub(crate) struct Person {
    pub(crate) id: ApproverId,
    pub(crate) device: SoftwareAuthenticator,
}

pub(crate) fn refund(id: u64, amount: u64) -> Action {
    Action::parse("refund", &format!(r#"{{"id": {id}, "amount": {amount}}}"#)).unwrap()
}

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
    pub(crate) fn new(policy: &str) -> Self {
        Self::on(Stage::chosen().as_deref(), policy)
    }

    /// For tests of a home's own files.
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

    /// Closes the gate, leaving its files.
    pub(crate) fn into_folder(self) -> TempDir {
        self.folder
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(crate) fn sql(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.file("store.db")).unwrap()
    }

    /// Changes the store behind the gate's back.
    pub(crate) fn tamper(&self, sql: &str) {
        match &self.stage.database {
            Some(url) => postgres::Client::connect(url, postgres::NoTls)
                .unwrap()
                .batch_execute(&format!("SET search_path = ep; {sql}"))
                .unwrap(),
            None => self.sql().execute_batch(sql).unwrap(),
        }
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

    pub(crate) fn pass(&self, seconds: i64) {
        self.time.fetch_add(seconds * 1000, Ordering::SeqCst);
    }

    pub(crate) fn apply(&self, policy: &str) {
        self.operator.apply_policy(policy).unwrap();
    }

    /// Edits the file by hand, and dates the edit back so that the gate need not let it settle.
    pub(crate) fn edit_policy(&self, text: impl AsRef<[u8]>) {
        std::fs::write(self.file("policy.toml"), text).unwrap();
        let file = std::fs::File::options().write(true).open(self.file("policy.toml")).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(1)).unwrap();
    }

    pub(crate) fn enrol(&self, name: &str) -> Person {
        self.enrol_by(name, AdminApproval::Admin).0
    }

    /// Also returns the request that must be signed for the key to count.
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

    /// Someone with a new authenticator, not enrolled.
    pub(crate) fn person(&self, name: &str) -> Person {
        let site = self.stage.authority.site().unwrap();
        let device =
            SoftwareAuthenticator::new(&random_secret().unwrap(), site.rp_id(), site.origin())
                .unwrap();
        Person { id: name.parse().unwrap(), device }
    }

    pub(crate) fn ask(&self, action: &Action) -> RequestView {
        self.bot.request(action, None).unwrap()
    }

    pub(crate) fn status(&self, id: &RequestId) -> Status {
        self.operator.get(id).unwrap().status
    }

    /// Reads the page and uses the passkey, but does not send the answer yet.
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

    pub(crate) fn sign(&self, person: &Person, id: &RequestId) -> Result<Status, Error> {
        let page = self.operator.page(id)?;
        Ok(self.approvers.approve(&page.link, self.prepare(person, &page)?)?.request.status)
    }

    pub(crate) fn approved(&self, action: &Action, people: &[&Person]) -> RequestId {
        let id = self.ask(action).id;
        for person in people {
            self.sign(person, &id).unwrap();
        }
        assert_eq!(self.status(&id), Status::Approved);
        id
    }

    #[track_caller]
    pub(crate) fn start(&self, action: &Action) -> Lease {
        match self.bot.begin(action, None).unwrap() {
            Admission::Granted(grant) => grant.lease,
            Admission::Withheld(request) => panic!("withheld: {request}"),
        }
    }

    #[track_caller]
    pub(crate) fn run(&self, action: &Action, outcome: Outcome) -> RequestId {
        let lease = self.start(action);
        self.bot.report(&lease, outcome, None).unwrap();
        lease.id
    }

    /// The code with which asking for `action` is held or refused.
    #[track_caller]
    pub(crate) fn withheld(&self, agent: &Agent, action: &Action) -> Code {
        match agent.begin(action, None) {
            Ok(Admission::Withheld(request)) => request.refusal.unwrap().code,
            other => code(other),
        }
    }

    pub(crate) fn verify(&self, id: &RequestId) -> VerificationReport {
        let receipt = self.operator.receipt(id).unwrap().to_string();
        Evidence::parse(&receipt).unwrap().verify(&self.pins())
    }

    pub(crate) fn export(&self) -> Vec<String> {
        self.operator.admin.export().map(Result::unwrap).collect()
    }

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
