//! Fills the demo's registry with made-up entities and receipts.
//!
//! Everything goes through the ordinary operations, so the real scorer computes every score.

use std::collections::BTreeMap;

use ep_authority::{Authority, Error};
use ep_core::api::{
    AttestSoftware, ClaimContinuity, ConfirmReceipt, ContinuityReason, ContinuityRuling,
    CreateDelegation, CreatePrincipal, EntityType, PrincipalType, RegisterEntity,
    ResolveContinuity, SetAnchor, SubmitReceipt, TransactionType, Unavailable,
};
use ep_core::base::grant::ScopeToken;
use ep_core::reputation::{Behavior, SoftwareFacts};
use ep_core::{AgentName, DelegationId, Json};
use serde::Deserialize;

/// The person behind the demo's agents, and the approver whom its policy names.
pub(super) const PRINCIPAL: &str = "ep_principal_usr_abc123";
/// The trust anchors that write the receipts. It takes more than 20 to pass the gate's `strict`.
const CUSTOMERS: usize = 21;

/// One entity of `entities.json`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MadeUpEntity {
    id: AgentName,
    name: String,
    #[serde(rename = "type")]
    kind: EntityType,
    does: String,
    attested: Option<SoftwareFacts>,
    /// What the principal has delegated to it. Its receipts then count in the principal's judgment.
    delegated: Option<Vec<ScopeToken>>,
    /// The entity that it is the successor of.
    continues: Option<AgentName>,
    #[serde(default)]
    receipts: Vec<Round>,
}

/// One receipt from each of the first `from` customers.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Round {
    from: usize,
    /// How many of them had to retry. The others completed.
    #[serde(default)]
    retried: usize,
    #[serde(default)]
    context: BTreeMap<String, String>,
}

/// An entity that is registered, with the delegation that it holds.
type Subject<'a> = (&'a MadeUpEntity, Option<DelegationId>);

pub(super) fn write(authority: &Authority) -> Result<(), Error> {
    let entities: Vec<MadeUpEntity> = Json::parse(include_str!("entities.json"))?.to_typed()?;
    let subjects = in_parallel(&entities, |entity| register(authority, entity))?;
    write_principals(authority, &entities)?;
    in_parallel(0..CUSTOMERS, |number| write_customer(authority, number, &subjects)).map(drop)
}

/// Runs `work` on every item, each on its own thread. Concurrent writes share a commit, so the
/// demo waits for the disk tens of times and not hundreds.
fn in_parallel<I: Send, T: Send>(
    items: impl IntoIterator<Item = I>,
    work: impl Fn(I) -> Result<T, Error> + Sync,
) -> Result<Vec<T>, Error> {
    std::thread::scope(|scope| {
        let start = |item| std::thread::Builder::new().spawn_scoped(scope, || work(item));
        let threads = items.into_iter().map(start).collect::<Result<Vec<_>, _>>();
        let threads = threads.map_err(Unavailable::io("start a thread"))?.into_iter();
        threads
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn register<'a>(authority: &Authority, entity: &'a MadeUpEntity) -> Result<Subject<'a>, Error> {
    let operator = authority.operator();
    operator.call(registration(&entity.id, entity.kind, &entity.name, &entity.does)?)?;
    if let Some(facts) = entity.attested {
        operator.call(AttestSoftware::new(entity.id.clone(), facts))?;
    }
    let Some(scope) = &entity.delegated else { return Ok((entity, None)) };
    let principal = authority.agent(PRINCIPAL.parse()?)?;
    let created = principal.call(CreateDelegation::new(entity.id.clone(), scope.clone()))?;
    Ok((entity, Some(created.delegation_id.parse()?)))
}

fn registration(
    id: &AgentName,
    kind: EntityType,
    name: &str,
    does: &str,
) -> Result<RegisterEntity, Error> {
    let description = format!("Made up for the demo. {does}").parse()?;
    Ok(RegisterEntity::new(id.clone(), kind, name.parse()?, description))
}

/// Creates the person who owns the delegated agents, and a firm that has renamed its entities.
fn write_principals(authority: &Authority, entities: &[MadeUpEntity]) -> Result<(), Error> {
    let operator = authority.operator();
    let agents = entities.iter().filter(|entity| entity.delegated.is_some());
    operator.call(
        CreatePrincipal::new(PRINCIPAL.parse()?, PrincipalType::Human, "Made-up Person".parse()?)
            .entities(Some(agents.map(|agent| agent.id.clone()).collect())),
    )?;
    let firm: AgentName = "ep_principal_org_demo".parse()?;
    let kind = PrincipalType::Organization;
    operator.call(CreatePrincipal::new(firm.clone(), kind, "Made-up Firm".parse()?))?;
    for entity in entities {
        let Some(old) = entity.continues.clone() else { continue };
        let reason = ContinuityReason::EntityRename;
        let claim =
            operator.call(ClaimContinuity::new(firm.clone(), old, entity.id.clone(), reason))?;
        let id = claim.continuity.continuity_id;
        operator.call(ResolveContinuity::new(id, ContinuityRuling::ApprovedPartial))?;
    }
    Ok(())
}

/// Registers one customer as a trust anchor, and submits its receipts, which their subjects confirm.
fn write_customer(
    authority: &Authority,
    number: usize,
    subjects: &[Subject<'_>],
) -> Result<(), Error> {
    let name: AgentName = format!("demo-customer-{}", number + 1).parse()?;
    let operator = authority.operator();
    operator.call(registration(&name, EntityType::Agent, name.as_str(), "Rates the others.")?)?;
    operator.call(SetAnchor::new(name.clone(), true))?;
    let customer = authority.agent(name)?;
    for (entity, delegation) in subjects {
        let subject = authority.agent(entity.id.clone())?;
        let rounds = entity.receipts.iter().enumerate();
        for (serial, round) in rounds.filter(|(_, round)| number < round.from) {
            let behavior =
                if number < round.retried { Behavior::RetriedSame } else { Behavior::Completed };
            let reference = format!("made-up-{serial}").parse()?;
            let context = Json::from_serialize(&round.context)?.to_typed()?;
            let receipt =
                SubmitReceipt::new(entity.id.clone(), TransactionType::Service, reference)
                    .agent_behavior(Some(behavior))
                    .delivery_accuracy(Some((89.0 + (number % 7) as f64).try_into()?))
                    .product_accuracy(Some((86.0 + (number % 9) as f64).try_into()?))
                    .price_integrity(Some((94.0 + (number % 5) as f64).try_into()?))
                    .context(Some(context))
                    .delegation_id(delegation.clone())
                    .request_bilateral(Some(true));
            let id = customer.call(receipt)?.receipt.receipt_id;
            subject.call(ConfirmReceipt::new(id, true))?;
        }
    }
    Ok(())
}
