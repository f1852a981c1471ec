//! The trust registry. Two of its tools are listed by default.

use std::fmt;
use std::io::Write as _;

use ep_client::api::{
    AppealDispute, EntityType, Evaluate, FileDispute, GetDispute, GetDomainScores, GetJudgment,
    GetLeaderboard, GetLineage, GetPrincipal, GetProfile, ListHandshakePolicies, ListTrustPolicies,
    Preflight, ProveClaim, RegisterEntity, ReportIssue, SearchEntities, SubmitBatch, SubmitReceipt,
    TrustGate, VerifyClaim,
};
use ep_client::reputation::{Advice, Claim, ClaimType, Domain};
use ep_client::{AgentName, Error, Json, Unavailable};
use ep_core::base::visible::Escaped;
use ep_core::object;
use ep_display::registry::{Describe as _, section};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Session, TO_LIST_ALL, Tool};
use crate::downstream::ToolCall;
use crate::serving::Effect::{Adds, Reads};
use crate::serving::{Answer, Schema};

const QUESTION: &[(&str, &str)] = &[("policy", "string")];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    /// Each word must begin a word of the entity's name, description, category or capabilities.
    query: String,
    entity_type: Option<EntityType>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Board {
    /// 10 by default, and at most 100.
    limit: Option<u32>,
    entity_type: Option<EntityType>,
    /// Also those that are not established.
    include_new: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InDomains {
    entity_id: AgentName,
    /// By default, all.
    domains: Option<Vec<Domain>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Claimed {
    /// Your own.
    entity_id: AgentName,
    claim_type: ClaimType,
    /// From 0 to 1 for a score, and a whole number for a count.
    threshold: f64,
    /// For `domain_score_above` alone.
    domain: Option<Domain>,
}

pub(super) fn tools() -> Vec<Tool> {
    let by_default = [
        Tool::new(("ep_install_preflight", Reads, "Says whether a plugin, package or server may be installed: ALLOW, REVIEW or DENY, with reasons."), preflight)
            .with_schema(|schema| schema.typing(QUESTION)),
        Tool::new(("ep_list_policies", Reads, "Lists the trust policies, and the policies for handshakes."), policies),
    ];
    let on_request = [
        Tool::of::<GetProfile>(("ep_trust_profile", Reads, "Gives an entity's score, confidence, rates, ratings and disputes.")),
        Tool::of::<Evaluate>(("ep_trust_evaluate", Reads, "Says whether an entity meets a trust policy, with reasons.")).with_schema(|schema| schema.typing(QUESTION)),
        Tool::of::<TrustGate>(("ep_trust_gate", Adds, "Says whether an entity's record is enough for an action. It is advice, and does not replace ep_guard_action."))
            .with_schema(|schema| schema.hiding(&["scope", "context"]).typing(&[("value_usd", "number")])),
        Tool::of::<SubmitReceipt>(("ep_submit_receipt", Adds, "Records, for good, how a dealing with another entity went. Give agent_behavior if you can.")),
        Tool::new(("ep_batch_submit", Adds, "Submits up to 50 receipts, each of which succeeds or fails alone."), batch)
            .with_schema(|schema| schema.listing("receipts", Schema::of::<SubmitReceipt>())),
        Tool::new(("ep_domain_score", Reads, "Gives an entity's last 90 days in each domain of work."), domains),
        Tool::new(("ep_search_entities", Reads, "Finds entities, the best evidenced first."), search),
        Tool::new(("ep_register_entity", Adds, "Registers an entity. Its key is written to a private file, for a person."), register),
        Tool::new(("ep_leaderboard", Reads, "Ranks entities by how much evidence there is about them."), leaderboard),
        Tool::telling::<FileDispute>(("ep_dispute_file", Adds, "Contests a behavioural receipt. Only the operator's ruling changes a score."), |filed, f| write!(f, "Dispute filed.\n{}", filed.text()))
            .with_schema(|schema| schema.hiding(&["entity_id"])),
        Tool::of::<GetDispute>(("ep_dispute_status", Reads, "Reads a dispute.")),
        Tool::of::<AppealDispute>(("ep_appeal_dispute", Adds, "Appeals a ruling that went against you.")),
        Tool::telling::<ReportIssue>(("ep_report_trust_issue", Adds, "Tells the registry's operator that trust has gone wrong. It changes no score."), |report, f| {
            writeln!(f, "Report received.\nID: {}\nIt stays in the operator's queue until they close it.", report.report_id)
        }),
        Tool::of::<GetPrincipal>(("ep_principal_lookup", Reads, "Gives a principal, with its entities, bindings and continuity claims.")),
        Tool::of::<GetLineage>(("ep_lineage", Reads, "Gives what an entity continues, and any sign that it is shedding a past.")),
        Tool::of::<GetJudgment>(("ep_delegation_judgment", Reads, "Says how the agents that a principal has delegated to have done.")),
        Tool::new(("ep_generate_zk_proof", Adds, "Has the registry sign a claim about your own record. It is an attestation, and not a zero-knowledge proof."), prove),
        Tool::of::<VerifyClaim>(("ep_verify_zk_proof", Reads, "Says whether a signed claim still holds.")),
    ];
    by_default.into_iter().chain(on_request.map(Tool::in_the_registry)).collect()
}

fn preflight(session: &Session, _: &ToolCall, asked: Preflight) -> Result<Answer, Error> {
    let found = match session.ep()?.send(asked) {
        Ok(found) => found,
        Err(error) => {
            return Ok(Answer::of_error(&error)
                .and("That is no ALLOW. Ask the user before you install it."));
        }
    };
    let cannot_appeal = found.decision != Advice::Allow && !session.options.includes_registry;
    Answer::of(&found).map(|answer| match cannot_appeal {
        true => answer
            .and(format_args!("To appeal from here takes ep_report_trust_issue. {TO_LIST_ALL}")),
        false => answer,
    })
}

fn policies(session: &Session, _: &ToolCall, asked: ListTrustPolicies) -> Result<Answer, Error> {
    let (trust, handshakes) =
        (session.ep()?.send(asked)?, session.ep()?.send(ListHandshakePolicies::new())?.policies);
    let lines =
        || handshakes.iter().map(|policy| format!("{} (mode: {})", policy.policy_id, policy.mode));
    let words = fmt::from_fn(|f| {
        trust.describe(f).and_then(|()| section(f, "Handshake policies", lines()))
    });
    let facts = object! { "handshake_policies": Json::from_serialize(&handshakes)?, "policies": Json::from_serialize(&trust.policies)? };
    Ok(Answer::Done(words.to_string(), facts.into()))
}

fn batch(session: &Session, _: &ToolCall, asked: SubmitBatch) -> Result<Answer, Error> {
    let outcome = session.ep()?.send(asked)?;
    let (words, facts) = (outcome.text().to_string(), Json::from_serialize(&outcome)?);
    Ok(if outcome.accepted == 0 {
        Answer::Failed(words, facts)
    } else {
        Answer::Done(words, facts)
    })
}

fn domains(
    session: &Session,
    _: &ToolCall,
    InDomains { entity_id, domains }: InDomains,
) -> Result<Answer, Error> {
    let domains = domains
        .into_iter()
        .flatten()
        .map(|domain| domain.to_string())
        .reduce(|all, one| format!("{all},{one}"));
    Answer::of(&session.ep()?.send(GetDomainScores::new(entity_id).domains(domains))?)
}

fn search(
    session: &Session,
    _: &ToolCall,
    Search { query, entity_type }: Search,
) -> Result<Answer, Error> {
    Answer::of(&session.ep()?.send(SearchEntities::new().q(Some(query)).entity_type(entity_type))?)
}

fn leaderboard(
    session: &Session,
    _: &ToolCall,
    Board { limit, entity_type, include_new }: Board,
) -> Result<Answer, Error> {
    let asked = GetLeaderboard::new()
        .limit(limit.or(Some(10)))
        .entity_type(entity_type)
        .include_new(include_new);
    Answer::of(&session.ep()?.send(asked)?)
}

fn prove(session: &Session, _: &ToolCall, asked: Claimed) -> Result<Answer, Error> {
    let Claimed { entity_id, claim_type: kind, threshold, domain } = asked;
    Answer::of(&session.ep()?.send(ProveClaim::new(entity_id, Claim { kind, threshold, domain }))?)
}

/// The file is made first, since the key is shown only once.
fn register(session: &Session, _: &ToolCall, asked: RegisterEntity) -> Result<Answer, Error> {
    let (ep, unwritable) = (session.ep()?, || Unavailable::io("write the entity's key"));
    let home = ep
        .home()
        .map_or_else(ep_client::internal::home_from_environment, |home| Ok(home.to_owned()))?;
    let folder = home.join("entity-keys");
    let mut private = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut private, 0o700);
    private.recursive(true).create(&folder).map_err(unwritable())?;
    let prefix = format!(
        "{:.60}-",
        asked.entity_id.as_str().replace(|each: char| !each.is_ascii_alphanumeric(), "-")
    );
    let mut file = tempfile::Builder::new()
        .prefix(&prefix)
        .suffix(".key")
        .tempfile_in(folder)
        .map_err(unwritable())?;

    let registered = ep.send(asked)?;
    let (name, facts) = (
        &registered.entity.entity_id,
        object! { "entity": Json::from_serialize(&registered.entity)? },
    );
    let Some(key) = &registered.api_key else {
        return Ok(Answer::Done(
            format!("Registered: {name}\nIt is an agent of this gate, and needs no new key."),
            facts.into(),
        ));
    };
    writeln!(file, "{}", key.0).and_then(|()| file.as_file().sync_all()).map_err(unwritable())?;
    let path = file.keep().map_err(|failure| unwritable()(failure.error))?.1.display().to_string();
    let words = format!(
        "Registered: {name}\nAPI Key: in the file {}\nTell the user where it is. Do not read it.",
        Escaped(&path)
    );
    Ok(Answer::Done(words, facts.with("api_key_file", path).into()))
}
