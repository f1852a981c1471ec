//! The tools that fetch receipts, and verify evidence under this gate's own keys.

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

use super::{GateSession, GateTool};
use crate::downstream::ToolCall;
use crate::server_common::Answer;
use crate::server_common::Effect::Reads;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VerifyArgs {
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
struct GetReceiptArgs {
    /// From `ep_guard_action`.
    receipt_id: RequestId,
}

pub(super) fn tools() -> Vec<GateTool> {
    let description = "Checks a receipt's signatures and its place in the ledger, under this \
        gate's own keys. Give its id, or the document.";
    vec![
        GateTool::new("ep_verify_receipt", Reads, description, verify).with_schema(|schema| {
            schema.with_types(&[("document", "object"), ("arguments", "object")])
        }),
        GateTool::new(
            "ep_get_receipt",
            Reads,
            "Gives a consumed request's receipt, or a refused one's signed refusal, which anyone \
             can verify offline.",
            get_receipt,
        ),
    ]
}

fn get_receipt(
    session: &GateSession,
    _: &ToolCall,
    GetReceiptArgs { receipt_id }: GetReceiptArgs,
) -> Result<Answer, Error> {
    let document = session.ep()?.receipt(&receipt_id)?;
    let text = format!(
        "Receipt: {receipt_id}\nTo check it offline, save the next line and run `ep verify FILE \
         --pins PINS`.\n{}",
        ep_core::base::visible::escape_hidden_in_json(&document.canonical())
    );
    Ok(Answer::Done(text, object! { "document": document, "receipt_id": &receipt_id }.into())
        .with_member(
            "next_step",
            "To check it offline, save `document` and run `ep verify FILE --pins PINS`.",
        ))
}

fn verify(session: &GateSession, _: &ToolCall, args: VerifyArgs) -> Result<Answer, Error> {
    let ep = session.ep()?;
    if args.arguments.is_some() && args.action_type.is_none() {
        return Err(InputError::new("arguments: they are compared only with an action_type").into());
    }
    let mut demands = Demands::at_any_time();
    let evidence = match (args.receipt_id, args.document) {
        (Some(id), None) if id.starts_with("ep_rcpt_") && args.action_type.is_some() => {
            return Err(
                InputError::new("action_type: a behavioural receipt approves no action").into()
            );
        }
        (Some(id), None) if id.starts_with("ep_rcpt_") => {
            return Answer::from_reply(&ep.send(VerifyReceipt::new(id.parse()?))?);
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
    let arguments = args.arguments.map_or(object! {}.into(), |Exact(arguments)| arguments);
    let action =
        args.action_type.map(|name| Action::from_json(name.as_str(), arguments)).transpose()?;
    let authorization =
        action.map(|action| report.authorizes(&action, &demands).map_err(|why| why.to_string()));

    let content = Json::from_serialize(&report)?.as_object().cloned().unwrap_or_default();
    let content = content
        .with("verified", report.valid())
        .with_some("approved_this_action", authorization.as_ref().map(Result::is_ok))
        .with_some("why_not", authorization.clone().and_then(Result::err));
    let next_step = if report.valid() && !matches!(authorization, Some(Err(_))) {
        "A receipt is proof, not permission to act. To act, call ep_guard_action."
    } else {
        "Do not rely on this receipt. Tell the user."
    };
    let text = fmt::from_fn(|f| write_report(f, &report, authorization.as_ref())).to_string();
    Ok(Answer::Done(text, content.into()).with_next_step(next_step))
}

/// Describes `report`. `authorization` says whether the receipt approved the action, if one was
/// given.
fn write_report(
    f: &mut Formatter<'_>,
    report: &VerificationReport,
    authorization: Option<&Result<(), String>>,
) -> fmt::Result {
    let statement = report.statement();
    line(f, "Receipt", statement.and_then(|statement| statement.id.as_ref()))?;
    line(f, "Hash", statement.and_then(|statement| statement.action_hash))?;
    writeln!(
        f,
        "Format: {}\nVerified: {}",
        report.format(),
        if report.valid() { "YES" } else { "FAILED" }
    )?;
    line(f, "Is an approval", statement.map(|statement| yes_or_no(statement.grants)))?;
    line(f, "Action", statement.and_then(|statement| statement.action.as_ref()))?;
    line(f, "Arguments", statement.and_then(|statement| statement.parameters.as_ref()))?;
    for signer in statement.into_iter().flat_map(|statement| &statement.approvals) {
        line(f, "Signed by", Some(&signer.approver))?;
    }
    match authorization {
        Some(Ok(())) => writeln!(f, "Approved this action: YES, once")?,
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
