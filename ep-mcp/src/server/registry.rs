//! The tools of the trust registry. Two are always listed, and the others only on request.

use std::fmt;
use std::io::Write as _;

use ep_client::api::{
    AppealDispute, DisputeStatus, EntityType, Evaluate, FileDispute, GetDispute, GetDomainScores,
    GetJudgment, GetLeaderboard, GetLineage, GetPrincipal, GetProfile, ListHandshakePolicies,
    ListTrustPolicies, Preflight, ProveClaim, RegisterEntity, ReportIssue, SearchEntities,
    SubmitBatch, SubmitReceipt, TrustDecision, TrustGate, VerifyClaim,
};
use ep_client::reputation::{Advice, Claim, ClaimType, Domain};
use ep_client::{AgentName, Callable, Error, Json, Unavailable};
use ep_core::base::visible::Escaped;
use ep_core::object;
use ep_display::registry::{Describe as _, section};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{GateSession, GateTool, HOW_TO_ENABLE_REGISTRY};
use crate::downstream::ToolCall;
use crate::server_common::Effect::{Adds, Reads};
use crate::server_common::{Answer, Schema};

/// Declares `policy` as a string, in the tools that evaluate a trust policy.
const POLICY_AS_STRING: &[(&str, &str)] = &[("policy", "string")];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SearchArgs {
    /// Each word must begin a word of the entity's name, description, category or capabilities.
    query: String,
    entity_type: Option<EntityType>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LeaderboardArgs {
    /// 10 by default, and at most 100.
    limit: Option<u32>,
    entity_type: Option<EntityType>,
    /// Also those that are not established.
    include_new: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DomainScoreArgs {
    entity_id: AgentName,
    /// By default, all.
    domains: Option<Vec<Domain>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProveClaimArgs {
    /// Your own.
    entity_id: AgentName,
    claim_type: ClaimType,
    /// From 0 to 1 for a score, and a whole number for a count.
    threshold: f64,
    /// For `domain_score_above` alone.
    domain: Option<Domain>,
}

pub(super) fn tools() -> Vec<GateTool> {
    let by_default = [
        GateTool::new(
            "ep_install_preflight",
            Reads,
            "Says whether a plugin, package or server may be installed: ALLOW, REVIEW or DENY, \
             with reasons.",
            preflight,
        )
        .with_schema(|schema| schema.with_types(POLICY_AS_STRING)),
        GateTool::new(
            "ep_list_policies",
            Reads,
            "Lists the trust policies, and the policies for handshakes.",
            policies,
        ),
    ];
    let on_request = [
        GateTool::operation::<GetProfile>(
            "ep_trust_profile",
            Reads,
            "Gives an entity's score, confidence, rates, ratings and disputes.",
        ),
        GateTool::new(
            "ep_trust_evaluate",
            Reads,
            "Says whether an entity meets a trust policy, with reasons.",
            decide::<Evaluate>,
        )
        .with_schema(|schema| schema.with_types(POLICY_AS_STRING)),
        GateTool::new(
            "ep_trust_gate",
            Adds,
            "Says whether an entity's record is enough for an action. It is advice, and does not \
             replace ep_guard_action.",
            decide::<TrustGate>,
        )
        .with_schema(|schema| {
            schema.without(&["scope", "context"]).with_types(&[("value_usd", "number")])
        }),
        GateTool::operation::<SubmitReceipt>(
            "ep_submit_receipt",
            Adds,
            "Records, for good, how a dealing with another entity went. Give agent_behavior if \
             you can.",
        ),
        GateTool::new(
            "ep_batch_submit",
            Adds,
            "Submits up to 50 receipts, each of which succeeds or fails alone.",
            batch,
        )
        .with_schema(|schema| schema.with_items("receipts", Schema::of::<SubmitReceipt>())),
        GateTool::new(
            "ep_domain_score",
            Reads,
            "Gives an entity's last 90 days in each domain of work.",
            domains,
        ),
        GateTool::new(
            "ep_search_entities",
            Reads,
            "Finds entities, the best evidenced first.",
            search,
        ),
        GateTool::new(
            "ep_register_entity",
            Adds,
            "Registers an entity. Its key is written to a private file, for a person.",
            register,
        ),
        GateTool::new(
            "ep_leaderboard",
            Reads,
            "Ranks entities by how much evidence there is about them.",
            leaderboard,
        ),
        GateTool::new(
            "ep_dispute_file",
            Adds,
            "Contests a behavioural receipt. Until the operator rules, a decision that would differ \
             without it is REVIEW.",
            file_dispute,
        )
        .with_schema(|schema| schema.without(&["entity_id"])),
        GateTool::operation::<GetDispute>("ep_dispute_status", Reads, "Reads a dispute."),
        GateTool::new(
            "ep_appeal_dispute",
            Adds,
            "Appeals a ruling that went against you.",
            appeal,
        ),
        GateTool::operation_with_text::<ReportIssue>(
            "ep_report_trust_issue",
            Adds,
            "Tells the registry's operator that trust has gone wrong. It changes no score.",
            |report, f| {
                writeln!(
                    f,
                    "Report received.\nID: {}\nIt stays in the operator's queue until they close it.",
                    report.report_id
                )
            },
        ),
        GateTool::operation::<GetPrincipal>(
            "ep_principal_lookup",
            Reads,
            "Gives a principal, with its entities, bindings and continuity claims.",
        ),
        GateTool::operation::<GetLineage>(
            "ep_lineage",
            Reads,
            "Gives what an entity continues, and any sign that it is shedding a past.",
        ),
        GateTool::operation::<GetJudgment>(
            "ep_delegation_judgment",
            Reads,
            "Says how the agents that a principal has delegated to have done.",
        ),
        GateTool::new(
            "ep_generate_zk_proof",
            Adds,
            "Has the registry sign a claim about your own record. It is an attestation, and not \
             a zero-knowledge proof.",
            prove,
        ),
        GateTool::operation::<VerifyClaim>(
            "ep_verify_zk_proof",
            Reads,
            "Says whether a signed claim still holds.",
        ),
    ];
    by_default.into_iter().chain(on_request.map(GateTool::in_registry)).collect()
}

/// Asks for a trust decision, and says what follows from it.
fn decide<O: Callable<Reply = TrustDecision>>(
    session: &GateSession,
    _: &ToolCall,
    args: O,
) -> Result<Answer, Error> {
    let found = session.ep()?.send(args)?;
    let answer = Answer::from_reply(&found)?.with_next_step(match found.decision {
        Advice::Allow => "Before any action that cannot be undone, still call ep_guard_action.",
        Advice::Review => "Do not go ahead yet. Show the user the reasons: a person must decide.",
        Advice::Deny => "Do not go ahead. Tell the user the reasons, and that they can appeal.",
    });
    if found.decision == Advice::Allow || session.options.includes_registry {
        return Ok(answer);
    }
    Ok(answer.with_note(format_args!(
        "To appeal from here takes ep_report_trust_issue. {HOW_TO_ENABLE_REGISTRY}"
    )))
}

fn preflight(session: &GateSession, call: &ToolCall, args: Preflight) -> Result<Answer, Error> {
    Ok(decide(session, call, args).unwrap_or_else(|error| {
        Answer::from_error(&error)
            .with_next_step("That is no ALLOW. Ask the user before you install it.")
    }))
}

/// Files a dispute. If the caller already has an open one of that receipt, it answers with that.
fn file_dispute(session: &GateSession, _: &ToolCall, args: FileDispute) -> Result<Answer, Error> {
    const NEXT_STEP: &str = "The operator will rule on it. ep_dispute_status says where it stands.";
    let ep = session.ep()?;
    let problem = match ep.send(args) {
        Err(Error::Api(problem)) => problem,
        filed => {
            let filed = filed?;
            let text = format!("Dispute filed.\n{}", filed.text());
            return Ok(Answer::new(text, &filed)?.with_next_step(NEXT_STEP));
        }
    };
    let Some(id) = problem.extras.get("existing_dispute").and_then(Json::as_parsed) else {
        return Err(problem.into());
    };
    let earlier = ep.send(GetDispute::new(id))?;
    if !matches!(earlier.status, DisputeStatus::Open | DisputeStatus::UnderReview) {
        return Err(problem.into());
    }
    Ok(Answer::from_reply(&earlier)?
        .with_note(
            "You had already filed this dispute. It is unchanged: this call's reason, description \
             and evidence were not recorded.",
        )
        .with_next_step(NEXT_STEP))
}

fn appeal(session: &GateSession, _: &ToolCall, args: AppealDispute) -> Result<Answer, Error> {
    let ep = session.ep()?;
    // The appeal is tried first, so that one with a mistake in it leaves the dispute open.
    match (ep.send(args.clone()), &session.options.demo) {
        (Err(Error::Api(problem)), Some(demo))
            if problem.code == "invalid_state" && demo.dismiss(&args.dispute_id)? =>
        {
            Ok(Answer::from_reply(&ep.send(args)?)?.with_note(
                "The demo dismissed this dispute first, so that there was a ruling to appeal. On a \
                 real gate, wait for the operator's ruling.",
            ))
        }
        (appealed, _) => Answer::from_reply(&appealed?),
    }
}

fn policies(session: &GateSession, _: &ToolCall, args: ListTrustPolicies) -> Result<Answer, Error> {
    let trust = session.ep()?.send(args)?;
    let handshakes = session.ep()?.send(ListHandshakePolicies::new())?.policies;
    let lines =
        || handshakes.iter().map(|policy| format!("{} (mode: {})", policy.policy_id, policy.mode));
    let text = fmt::from_fn(|f| {
        trust.describe(f).and_then(|()| section(f, "Handshake policies", lines()))
    });
    let content = object! {
        "handshake_policies": Json::from_serialize(&handshakes)?,
        "policies": Json::from_serialize(&trust.policies)?,
    };
    Ok(Answer::Done(text.to_string(), content.into()))
}

fn batch(session: &GateSession, _: &ToolCall, args: SubmitBatch) -> Result<Answer, Error> {
    let outcome = session.ep()?.send(args)?;
    let text = outcome.text().to_string();
    let content = Json::from_serialize(&outcome)?;
    Ok(if outcome.accepted == 0 {
        Answer::Failed(text, content)
    } else {
        Answer::Done(text, content)
    })
}

fn domains(
    session: &GateSession,
    _: &ToolCall,
    DomainScoreArgs { entity_id, domains }: DomainScoreArgs,
) -> Result<Answer, Error> {
    let domains = domains
        .into_iter()
        .flatten()
        .map(|domain| domain.to_string())
        .reduce(|all, one| format!("{all},{one}"));
    Answer::from_reply(&session.ep()?.send(GetDomainScores::new(entity_id).domains(domains))?)
}

fn search(
    session: &GateSession,
    _: &ToolCall,
    SearchArgs { query, entity_type }: SearchArgs,
) -> Result<Answer, Error> {
    Answer::from_reply(
        &session.ep()?.send(SearchEntities::new().q(Some(query)).entity_type(entity_type))?,
    )
}

fn leaderboard(
    session: &GateSession,
    _: &ToolCall,
    LeaderboardArgs { limit, entity_type, include_new }: LeaderboardArgs,
) -> Result<Answer, Error> {
    let args = GetLeaderboard::new()
        .limit(limit.or(Some(10)))
        .entity_type(entity_type)
        .include_new(include_new);
    Answer::from_reply(&session.ep()?.send(args)?)
}

fn prove(session: &GateSession, _: &ToolCall, args: ProveClaimArgs) -> Result<Answer, Error> {
    let ProveClaimArgs { entity_id, claim_type: kind, threshold, domain } = args;
    Answer::from_reply(
        &session.ep()?.send(ProveClaim::new(entity_id, Claim { kind, threshold, domain }))?,
    )
}

/// Registers an entity, and writes its API key to a private file so that the model never sees it.
///
/// The file is created first. The gate returns the key only once, so it would be lost if the file
/// then could not be created.
fn register(session: &GateSession, _: &ToolCall, args: RegisterEntity) -> Result<Answer, Error> {
    let ep = session.ep()?;
    let write_error = || Unavailable::io("write the entity's key");
    let home = ep
        .home()
        .map_or_else(ep_client::internal::home_from_environment, |home| Ok(home.to_owned()))?;
    let folder = home.join("entity-keys");
    let mut private_dir = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private_dir, 0o700);
    private_dir.recursive(true).create(&folder).map_err(write_error())?;
    let prefix = format!(
        "{:.60}-",
        args.entity_id.as_str().replace(|each: char| !each.is_ascii_alphanumeric(), "-")
    );
    let mut file = tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(".key")
        .tempfile_in(folder)
        .map_err(write_error())?;

    let registered = ep.send(args)?;
    let name = &registered.entity.entity_id;
    let content = object! { "entity": Json::from_serialize(&registered.entity)? };
    let Some(key) = &registered.api_key else {
        return Ok(Answer::Done(
            format!("Registered: {name}\nIt is an agent of this gate, and needs no new key."),
            content.into(),
        ));
    };
    writeln!(file, "{}", key.0).and_then(|()| file.as_file().sync_all()).map_err(write_error())?;
    let (_, path) = file.keep().map_err(|failure| write_error()(failure.error))?;
    let path = path.display().to_string();
    let text = format!("Registered: {name}\nAPI Key: in the file {}", Escaped(&path));
    Ok(Answer::Done(text, content.with("api_key_file", path).into())
        .with_next_step("Tell the user where the key's file is. Do not read it."))
}
