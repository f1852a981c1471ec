use ep_core::api::{
    Attachment, BindIdentity, BindingType, ChallengeContinuity, ChallengerType, ClaimContinuity,
    ContinuityReason, ContinuityRuling, CreatePrincipal, GetJudgment, GetPrincipal, PrincipalType,
    ResolveContinuity, Text, VerifyBinding,
};
use ep_core::{AgentName, BindingId, ContinuityId};
use ep_display::registry::Describe as _;

use super::Registry;
use crate::output::Answer;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Make your entity a principal, or add entities to it
    Create {
        principal: AgentName,
        /// Entities that it registered
        entities: Vec<AgentName>,
        /// Such as human, organization or software_publisher
        #[arg(long = "type", value_name = "TYPE", default_value = "organization")]
        kind: PrincipalType,
        /// [default: PRINCIPAL]
        #[arg(long, value_name = "TEXT")]
        name: Option<Text<200>>,
    },
    /// Show a principal
    Show { principal: AgentName },
    /// Show how the agents that it has delegated to have done
    Judgment { principal: AgentName },
    /// Claim an outside identity, for the operator to check
    Bind {
        principal: AgentName,
        /// Such as domain_control, github_org or npm_publisher
        kind: BindingType,
        target: Text<500>,
        #[arg(long, value_name = "JSON")]
        proof: Option<Attachment>,
    },
    /// Accept a binding, as the operator
    Verify {
        id: BindingId,
        /// Refuse it instead
        #[arg(long)]
        reject: bool,
    },
    /// Claim that the entity NEW continues OLD
    Continue {
        principal: AgentName,
        old: AgentName,
        new: AgentName,
        /// Such as entity_rename, key_rotation or merger_or_acquisition
        reason: ContinuityReason,
    },
    /// Object to such a claim, within 7 days
    Challenge {
        id: ContinuityId,
        reason: Text<2000>,
        /// Such as old_entity_controller or bound_host
        #[arg(long = "as", value_name = "ROLE", default_value = "dispute_counterparty")]
        role: ChallengerType,
    },
    /// Rule on such a claim, as the operator
    Resolve {
        id: ContinuityId,
        /// approved_full, approved_partial or rejected
        ruling: ContinuityRuling,
        reasoning: Option<Text<5000>>,
    },
}

pub(super) fn run(command: Command, registry: &Registry) -> Answer {
    match command {
        Command::Create { principal, entities, kind, name } => registry.show(
            CreatePrincipal::new(
                principal.clone(),
                kind,
                name.map_or_else(|| principal.as_str().parse(), Ok)?,
            )
            .entities(Some(entities)),
        ),
        Command::Show { principal } => registry.show(GetPrincipal::new(principal)),
        Command::Judgment { principal } => registry.show(GetJudgment::new(principal)),
        Command::Bind { principal, kind, target, proof } => {
            let asked = BindIdentity::new(principal, kind, target).proof_payload(proof);
            registry.tell(asked, |bound| bound.binding.text().to_string())
        }
        Command::Verify { id, reject } => registry
            .tell(VerifyBinding::new(id).reject(Some(reject)), |bound| {
                bound.binding.text().to_string()
            }),
        Command::Continue { principal, old, new, reason } => {
            let asked = ClaimContinuity::new(principal, old, new, reason);
            registry.tell(asked, |claimed| claimed.continuity.text().to_string())
        }
        Command::Challenge { id, reason, role } => {
            let asked = ChallengeContinuity::new(id, role, reason);
            registry.tell(asked, |_| "The claim is under challenge.".to_owned())
        }
        Command::Resolve { id, ruling, reasoning } => {
            let asked = ResolveContinuity::new(id, ruling).reasoning(reasoning);
            registry.tell(asked, |resolved| {
                format!("{} is {}.", resolved.continuity_id, resolved.decision)
            })
        }
    }
}
