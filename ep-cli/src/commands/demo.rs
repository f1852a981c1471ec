//! `ep demo`: runs the whole flow in a temporary home, checking the gate's answer at each step.

use std::cell::Cell;
use std::fmt::Display;
use std::time::{Duration, SystemTime};

use ep_authority::Authority;
use ep_authority::pages::Host;
use ep_client::internal::SoftwareApprover;
use ep_client::{Action, Client, Code, Demands, Error, Evidence, Pins, RequestId, RequestView};
use ep_core::api::{ApplyPolicy, Invite};
use serde_json::{Value, json};

use super::approver;
use crate::gate::Gate;
use crate::output::{CommandResult, Exit, Failure, Output};

pub(super) const POLICY: &str = include_str!("demo.toml");
pub(super) const APPROVER: &str = "approver@example.com";
const SEND: &str = "payments.send";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Sign with your own passkey, in your browser
    #[arg(long)]
    browser: bool,
}

pub(crate) fn run(args: &Args, out: Output) -> CommandResult {
    let home = tempfile::tempdir()
        .map_err(|error| Failure::usage(format_args!("cannot make a temporary folder: {error}")))?;
    let authority = Authority::open(home.path())?;
    let gate = Gate::from(authority.clone());
    gate.call(ApplyPolicy::new(POLICY))?;
    let client = Client::builder().home(home.path()).agent("billing-agent").build()?;
    let demo = Demo { authority, gate, client, out, payments: Cell::new(0), steps: Cell::new(0) };

    out.text("This is the real gate, in a throw-away home, before a pretend bank.")?;
    out.text(
        "Its policy: payments up to 500 are allowed, larger ones need a person, db.* is denied.",
    )?;
    let _pages = if args.browser { Some(Host::start(&demo.authority)?) } else { None };
    let person = demo.enrol(args.browser)?;
    demo.allow()?;
    demo.deny()?;
    let request = demo.hold()?;
    demo.sign(&request, person.as_ref())?;
    demo.refuse_altered(&request.id)?;
    demo.run_once()?;
    demo.verify(&request.id)?;
    out.text("\nTo guard a command of your own: ep protect ACTION -- CMD")?;
    Ok(Exit::Yes)
}

struct Demo {
    authority: Authority,
    gate: Gate,
    client: Client,
    out: Output,
    /// The number of payments that the simulated bank has made.
    payments: Cell<usize>,
    steps: Cell<usize>,
}

fn payment(amount: u64) -> Value {
    json!({ "to": "Example Supplies Ltd", "amount": amount, "currency": "EUR" })
}

impl Demo {
    fn enrol(&self, in_browser: bool) -> Result<Option<SoftwareApprover>, Failure> {
        let invite = Invite::new(APPROVER.parse()?);
        if in_browser {
            let enrolment = self.gate.call(invite)?;
            self.step("invited", "Become the approver: make a passkey at", &enrolment.url)?;
            return approver::await_enrolment(&self.gate, &enrolment, self.out).map(|_| None);
        }
        let person = SoftwareApprover::enrol(&self.authority, invite)?;
        let caveat = "A software authenticator stands in for the person. `ep demo --browser` uses your passkey.";
        self.step("enrolled", format_args!("{APPROVER} enrols a passkey."), caveat)?;
        Ok(Some(person))
    }

    fn allow(&self) -> Result<(), Failure> {
        self.pay("call_1", 40)?;
        self.step(
            "allowed",
            "The agent pays 40.",
            format_args!("Allowed. Payments at the bank: {}.", self.payments.get()),
        )
    }

    fn deny(&self) -> Result<(), Failure> {
        let answer = self.client.guard("db.drop_table", json!({ "table": "orders" }), |_| Ok(()));
        self.step(
            "denied",
            "The agent tries to drop a table.",
            refusal(answer, Code::PolicyDenied)?,
        )
    }

    fn hold(&self) -> Result<RequestView, Failure> {
        let Err(Error::Pending(request)) = self.pay("call_2", 82_000) else {
            return Err(unexpected("a wait"));
        };
        let reason = request.refusal.as_ref().map_or("", |refusal| &refusal.reason);
        self.step("pending", "The agent tries to pay 82000.", format_args!("Held: {reason}."))?;
        Ok(*request)
    }

    fn sign(
        &self,
        request: &RequestView,
        person: Option<&SoftwareApprover>,
    ) -> Result<(), Failure> {
        match person {
            Some(person) => person.sign(self.gate.approval_page(&request.id)?, None).map(drop)?,
            None => self.step(
                "asked",
                "Read the request, and sign it, at",
                request.url.as_deref().unwrap_or_default(),
            )?,
        }
        match self.client.wait(&request.id, Duration::MAX)?.refusal {
            Some(refusal) => Err(refusal.into()),
            None => self.step(
                "signed",
                format_args!("{APPROVER} signs that exact action."),
                request.action_hash,
            ),
        }
    }

    fn refuse_altered(&self, id: &RequestId) -> Result<(), Failure> {
        let answer = self.client.consume(id, &Action::new(SEND, &payment(820_000))?);
        self.step(
            "altered",
            "The agent presents the approval for 820000.",
            refusal(answer, Code::ActionMismatch)?,
        )
    }

    fn run_once(&self) -> Result<(), Failure> {
        self.pay("call_2", 82_000)?;
        self.step(
            "ran",
            "The agent pays 82000, as signed.",
            format_args!("Done. Payments at the bank: {}.", self.payments.get()),
        )?;
        let refused = refusal(self.pay("call_2", 82_000), Code::AlreadyDone)?;
        self.step(
            "replayed",
            "The agent replays that call.",
            format_args!("{refused}\nPayments at the bank: {}.", self.payments.get()),
        )
    }

    /// Verifies the receipt offline. It and the pins are serialized and parsed again, as they would
    /// be on their way to an auditor.
    fn verify(&self, id: &RequestId) -> Result<(), Failure> {
        let receipt = self.client.receipt(id)?.to_string();
        let pins = json!(self.client.pins()?).to_string();
        let report = Evidence::parse(&receipt)?.verify(&Pins::parse(&pins)?);
        let authorizes = |amount| {
            Action::new(SEND, &payment(amount))
                .map(|action| report.authorizes(&action, &Demands::at(SystemTime::now())).is_ok())
        };
        let signer = report.statement().and_then(|statement| statement.approvals.first());
        let authorizes_signed = authorizes(82_000)?;
        let authorizes_altered = authorizes(820_000)?;
        let (Some(signer), true, false) = (signer, authorizes_signed, authorizes_altered) else {
            return Err(unexpected("a receipt for exactly that payment"));
        };
        let checks = report.checks().len();
        let approver = &signer.approver;
        let class = signer.key_class;
        let result = format!(
            "Authentic: all {checks} checks pass, and {approver} signed with a {class}.\n\
             It authorizes 82000, and not 820000."
        );
        self.step(
            "verified",
            "Anyone verifies the receipt offline, with the public keys alone.",
            result,
        )
    }

    fn pay(&self, call_id: &str, amount: u64) -> Result<(), Error> {
        self.client.call().id(call_id).guard(SEND, payment(amount), |_| {
            self.payments.update(|count| count + 1);
            Ok(())
        })
    }

    fn step(&self, name: &str, event: impl Display, result: impl Display) -> Result<(), Failure> {
        self.steps.update(|count| count + 1);
        let event = event.to_string();
        let result = result.to_string();
        let summary = json!({ "step": name, "event": event, "result": result, "payments": self.payments.get() });
        self.out.result(
            &summary,
            format_args!("\n{}. {event}\n   {}", self.steps.get(), result.replace('\n', "\n   ")),
        )
    }
}

/// Describes the gate's refusal. Fails unless the gate refused with the code `expected`.
fn refusal<T>(answer: Result<T, Error>, expected: Code) -> Result<String, Failure> {
    match answer {
        Err(Error::Denied { refusal, .. } | Error::AlreadyDone { refusal, .. })
            if refusal.code == expected =>
        {
            Ok(format!("Refused ({expected}): {}.", refusal.reason))
        }
        _ => Err(unexpected(expected)),
    }
}

fn unexpected(expected: impl Display) -> Failure {
    Failure::new(
        "demo_failed",
        format_args!("the demo expected {expected}, and the gate answered otherwise"),
    )
}
