//! Upstream's route for minting a receipt, which asks the gate about an action.
//!
//! The body, less the action's and the agent's names, becomes the action's arguments. What the
//! caller says about risk can add a requirement, but never remove one.

use std::collections::BTreeSet;
use std::time::Duration;

use ep_core::api::{Mint, Minted, Problem};
use ep_core::base::Requirement;
use ep_core::gate::{RequestOptions, RequestView, Status};
use ep_core::{Action, ActionName, AgentName, ApproverId, DelegationId, Json, object};
use serde::Deserialize;

use super::{common_members, enforcement_mode, members};
use crate::caller::Permitted;
use crate::gate::decide::ask_as_agent;
use crate::gate::prepare::prepare_request;
use crate::{Error, Perform};

/// The most approvers that a `quorum_policy` can list.
const MAX_APPROVERS: usize = 32;

/// A member's name, what it must be in words, and the check for that.
type FieldRule = (&'static str, &'static str, fn(&Json) -> bool);

/// The rules for the body's members. Each applies unless the member is absent or null.
const FIELD_RULES: [FieldRule; 12] = [
    ("action_type", "a name of up to 256 visible bytes", |value| {
        value.as_parsed::<ActionName>().is_some()
    }),
    ("target_resource_id", "text that is not empty", |value| {
        value.as_str().is_some_and(|text| !text.is_empty())
    }),
    ("amount", "a number that is not negative", is_amount),
    ("benefit_amount", "a number that is not negative", is_amount),
    ("currency", "three capital letters", |value| {
        value.as_str().is_some_and(|code| {
            code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase())
        })
    }),
    ("display_summary", "text of up to 2,000 characters", |value| {
        value.as_str().is_some_and(|text| text.chars().count() <= 2000)
    }),
    ("delegation_id", "the id of a delegation", |value| {
        value.as_parsed::<DelegationId>().is_some()
    }),
    ("enforcement_mode", "enforce, warn or observe", is_mode),
    ("mode", "enforce, warn or observe", is_mode),
    ("expires_in_sec", "a whole number of seconds", |value| value.as_u64().is_some()),
    ("risk_flags", "a list of texts", is_list_of_texts),
    ("target_changed_fields", "a list of texts", is_list_of_texts),
];

impl Perform for Mint {
    fn perform(self, caller: &Permitted) -> Result<Minted, Error> {
        let body =
            Json::Object(self.members.into_iter().map(|(name, value)| (name, value.0)).collect());
        validate(&body, caller.agent()?)?;
        let name = body.get("action_type").as_str().unwrap_or_default();
        let action = Action::from_json(name, body.without(&["action_type", "actor_id"]))?.minted();
        let options = RequestOptions {
            delegation: body.get("delegation_id").as_parsed(),
            life: body
                .get("expires_in_sec")
                .as_u64()
                .map(|seconds| Duration::from_secs(seconds.clamp(60, 86_400))),
            ..quorum_options(body.get("quorum_policy"), caller.agent()?)?
        };
        let (mut write, action) = prepare_request(caller, action, None, &options)?;
        write.run(move |txn, caller| {
            let mut request = ask_as_agent(caller, txn, &action, None, options)?.request;
            txn.save(&mut request)?;
            Ok(mint_reply(&txn.view(&request)?))
        })
    }
}

/// Checks `body` against [`FIELD_RULES`], and that `actor_id`, if given, is `agent`.
fn validate(body: &Json, agent: &AgentName) -> Result<(), Problem> {
    let field_error = |status, code: &str, field: &str, rule: &str| {
        Err(Problem::new(status, code, format!("{field} must be {rule}")).with("field", field))
    };
    for (field, rule, is_valid) in FIELD_RULES {
        match body.get(field) {
            Json::Null if ["action_type", "target_resource_id"].contains(&field) => {
                return field_error(400, &format!("missing_{field}"), field, rule);
            }
            value if !value.is_null() && !is_valid(value) => {
                return field_error(400, &format!("invalid_{field}"), field, rule);
            }
            _ => {}
        }
    }
    match body.get("actor_id") {
        actor if actor.is_null() || actor.is(agent.as_str()) => Ok(()),
        _ => field_error(403, "actor_id_mismatch", "actor_id", "the name of the API key"),
    }
}

fn is_amount(value: &Json) -> bool {
    matches!(value, Json::Number(number) if !number.to_string().starts_with('-'))
}

fn is_mode(value: &Json) -> bool {
    ["enforce", "warn", "observe"].iter().any(|mode| value.is(mode))
}

fn is_list_of_texts(value: &Json) -> bool {
    value.as_array().is_some_and(|items| items.iter().all(|item| item.as_str().is_some()))
}

/// Upstream's `quorum_policy`.
#[derive(Deserialize)]
struct QuorumPolicy {
    #[serde(default)]
    mode: QuorumMode,
    required: Option<usize>,
    approvers: Vec<QuorumMember>,
    window_sec: Option<u32>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum QuorumMode {
    #[default]
    Threshold,
    Ordered,
}

#[derive(Deserialize)]
struct QuorumMember {
    approver: ApproverId,
}

/// The request options that enforce the `quorum_policy` given by `agent`.
fn quorum_options(policy: &Json, agent: &AgentName) -> Result<RequestOptions, Problem> {
    if policy.is_null() {
        return Ok(RequestOptions::default());
    }
    let field_error = |why: String| {
        Problem::new(422, "invalid_quorum_policy", format!("quorum_policy: {why}"))
            .with("field", "quorum_policy")
    };
    let QuorumPolicy { mode, required, approvers, window_sec } =
        policy.to_typed().map_err(|error| field_error(error.to_string()))?;
    let order = Vec::from_iter(approvers.into_iter().map(|member| member.approver));
    let people = BTreeSet::from_iter(order.iter().filter(|person| !person.is(agent)).cloned());
    if people.iter().any(ApproverId::is_guest) {
        return Err(field_error("only a rule's `signer` can name a guest".to_owned()));
    }
    let quorum =
        if mode == QuorumMode::Ordered { order.len() } else { required.unwrap_or(people.len()) };
    if order.len() > MAX_APPROVERS || !(1..=people.len()).contains(&quorum) {
        return Err(field_error(format!(
            "it needs 1 to {MAX_APPROVERS} approvers, and at least `required` different ones besides the agent"
        )));
    }
    Ok(RequestOptions {
        requirements: vec![Requirement {
            approvers: Some(people),
            quorum,
            passkey_only: true,
            ..Requirement::anyone("the agent's quorum")
        }],
        order: if mode == QuorumMode::Ordered { order } else { Vec::new() },
        window: Some(Duration::from_secs(window_sec.unwrap_or(900).into())),
        ..RequestOptions::default()
    })
}

/// The reply to a mint. A repeat gets the same reply as the first call, even after the request has
/// been signed, so that the client continues through the same steps.
fn mint_reply(request: &RequestView) -> Minted {
    let (decision, receipt_status) = match request.status {
        Status::Approved if request.requirements.is_empty() => ("allow", "issued"),
        Status::Approved | Status::Pending => ("allow_with_signoff", "pending_signoff"),
        _ => ("deny", "denied"),
    };
    let signoff_required = receipt_status == "pending_signoff";
    let action = request.bound().to_json();
    let values = action.without(&["request_id", "requested_at"]);
    let field_names = Json::from_iter(values.members().map(|(name, _)| name));
    let binding = object! {
        "@version": "EP-EXECUTION-BINDING-v1",
        "action_type": &request.action,
        "field_hash": ep_core::Digest::of_json(&values).bare(),
        "required": true,
        "required_fields": field_names,
        "field_values": values,
    };
    let other = common_members(request)
        .with("execution_binding", binding)
        .with("nonce", &request.id)
        .with("observed_decision", Json::Null)
        .with("required_assurance", signoff_required.then_some("A"))
        .with(
            "risk_flags",
            Json::from_iter(action.get("parameters").get("risk_flags").items().iter().cloned()),
        )
        .with("signoff_request_id", Json::Null)
        .with("signoff_url", request.url.as_ref());
    Minted {
        receipt_id: request.id.clone(),
        decision: decision.to_owned(),
        receipt_status: receipt_status.to_owned(),
        enforcement_mode: enforcement_mode(request).to_owned(),
        evidence_status: "durable".to_owned(),
        signoff_required,
        action_hash: request.action_hash.to_string(),
        canonical_action: action,
        expires_at: request.expires_at,
        reasons: Vec::from_iter(request.refusal.as_ref().map(ToString::to_string)),
        other: members(&other),
    }
}
