//! Fetching evidence, and checking it under this gate's own keys.

use std::fmt::{self, Formatter};
use std::time::SystemTime;

use ep_client::api::VerifyReceipt;
use ep_client::{
    Action, Demands, Error, Evidence, Exact, InputError, Json, RequestId, VerificationReport,
    Verifier,
};
use ep_core::base::visible::Escaped;
use ep_core::{ActionName, object};
use ep_display::registry::{line, section, yes_or_no};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Session, Tool};
use crate::downstream::ToolCall;
use crate::serving::Answer;
use crate::serving::Effect::Reads;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Verify {
    /// A request's id, `tr_…`, or a behavioural receipt's, `ep_rcpt_…`.
    receipt_id: Option<String>,
    /// In place of an id, a receipt or any other evidence.
    document: Option<Exact>,
    /// With this, it also says whether the receipt was the approval of this action.
    action_type: Option<ActionName>,
    /// All of that action's, `amount` and the like too.
    arguments: Option<Exact>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Fetch {
    /// From `ep_guard_action`.
    receipt_id: RequestId,
}

pub(super) fn tools() -> Vec<Tool> {
    let about = "Checks a receipt's signatures and its place in the ledger, under this gate's own keys. Give its id, or the document.";
    vec![
        Tool::new(("ep_verify_receipt", Reads, about), verify).with_schema(|schema| {
            schema.typing(&[("document", "object"), ("arguments", "object")])
        }),
        Tool::new(
            (
                "ep_get_receipt",
                Reads,
                "Gives a consumed request's receipt, or a refused one's signed refusal, which anyone can verify offline.",
            ),
            fetch,
        ),
    ]
}

fn fetch(session: &Session, _: &ToolCall, Fetch { receipt_id }: Fetch) -> Result<Answer, Error> {
    let document = session.ep()?.receipt(&receipt_id)?;
    let words = format!(
        "Receipt: {receipt_id}\nTo check it offline, save the next line and run `ep verify FILE --pins PINS`.\n{}",
        ep_core::base::visible::harmless_json(&document.canonical())
    );
    Ok(Answer::Done(words, object! { "document": document, "receipt_id": &receipt_id }.into()))
}

fn verify(session: &Session, _: &ToolCall, asked: Verify) -> Result<Answer, Error> {
    let ep = session.ep()?;
    if asked.arguments.is_some() && asked.action_type.is_none() {
        return Err(InputError::new("arguments: they are compared only with an action_type").into());
    }
    let mut demands = Demands::at_any_time();
    let evidence = match (asked.receipt_id, asked.document) {
        (Some(id), None) if id.starts_with("ep_rcpt_") && asked.action_type.is_some() => {
            return Err(
                InputError::new("action_type: a behavioural receipt approves no action").into()
            );
        }
        (Some(id), None) if id.starts_with("ep_rcpt_") => {
            return Answer::of(&ep.send(VerifyReceipt::new(id.parse()?))?);
        }
        (Some(id), None) => {
            let id = id.parse().map_err(|error: InputError| error.within("receipt_id"))?;
            demands.secret_key = ep.get(&id)?.secret_key;
            Evidence::from_json(ep.receipt(&id)?)?
        }
        (None, Some(Exact(Json::String(text)))) => Evidence::parse(&text)?,
        (None, Some(Exact(document))) => Evidence::from_json(document)?,
        _ => return Err(InputError::new("give either receipt_id or document").into()),
    };
    let report = Verifier::new(&ep.pins()?).at(SystemTime::now()).verify(&evidence);
    let args = asked.arguments.map_or(object! {}.into(), |Exact(args)| args);
    let action =
        asked.action_type.map(|name| Action::from_json(name.as_str(), args)).transpose()?;
    let answer = action.map(|action| report.authorizes(&action, &demands));
    let answer = answer.map(|answer| answer.map_err(|why| why.to_string()));

    let facts = Json::from_serialize(&report)?.as_object().cloned().unwrap_or_default();
    let facts = facts
        .with("verified", report.valid())
        .with_some("approved_this_action", answer.as_ref().map(Result::is_ok));
    Ok(Answer::Done(fmt::from_fn(|f| words(f, &report, answer.as_ref())).to_string(), facts.into()))
}

fn words(
    f: &mut Formatter<'_>,
    report: &VerificationReport,
    answer: Option<&Result<(), String>>,
) -> fmt::Result {
    let said = report.statement();
    line(f, "Receipt", said.and_then(|said| said.id.as_ref()))?;
    line(f, "Hash", said.and_then(|said| said.action_hash))?;
    writeln!(
        f,
        "Format: {}\nVerified: {}",
        report.format(),
        if report.valid() { "YES" } else { "FAILED" }
    )?;
    line(f, "Is an approval", said.map(|said| yes_or_no(said.grants)))?;
    line(f, "Action", said.and_then(|said| said.action.as_ref()))?;
    line(f, "Arguments", said.and_then(|said| said.parameters.as_ref()))?;
    for signer in said.into_iter().flat_map(|said| &said.approvals) {
        line(f, "Signed by", Some(&signer.approver))?;
    }
    match answer {
        Some(Ok(())) => {
            writeln!(f, "Approved this action: YES, once. A receipt is proof, and no leave to act")?
        }
        Some(Err(why)) => writeln!(f, "Approved this action: NO, {}", Escaped(why))?,
        None => {}
    }
    let failed = report.checks().iter().filter(|check| !check.passed && !check.advisory);
    section(
        f,
        "Failed checks",
        failed.map(|check| {
            format!("{}: {}", check.name, check.problem.as_deref().unwrap_or_default())
        }),
    )
}
