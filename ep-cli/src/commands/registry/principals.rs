//! `ep registry principal`: principals, their identity bindings and their continuity claims.

use ep_core::api::{
    Attachment, BindIdentity, BindingType, ChallengeContinuity, ChallengerType, ClaimContinuity,
    ContinuityReason, ContinuityRuling, CreatePrincipal, GetJudgment, GetPrincipal, PrincipalType,
    ResolveContinuity, Text, VerifyBinding,
};
use ep_core::{AgentName, BindingId, ContinuityId};
use ep_display::registry::Describe as _;

use super::Registry;
use crate::output::CommandResult;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Make your entity a principal, or add entities to it
    Create {
        principal: AgentName,
        /// The entities to add, which the principal must have registered
        entities: Vec<AgentName>,
        /// Such as human, organization or software_publisher
        #[arg(long = "type", value_name = "TYPE", default_value = "organization")]
        kind: PrincipalType,
        /// The display name [default: PRINCIPAL]
        #[arg(long, value_name = "TEXT")]
        name: Option<Text<200>>,
    },
    /// Show a principal
    Show { principal: AgentName },
    /// Show how well the agents that a principal delegated to have performed
    Judgment { principal: AgentName },
    /// Claim an external identity, such as a domain, for the operator to check
    Bind {
        principal: AgentName,
        /// Such as domain_control, github_org or npm_publisher
        kind: BindingType,
        target: Text<500>,
        #[arg(long, value_name = "JSON")]
        proof: Option<Attachment>,
    },
    /// Accept an identity binding, as the operator
    Verify {
        id: BindingId,
        /// Reject the binding instead
        #[arg(long)]
        reject: bool,
    },
    /// Make a continuity claim: that the entity NEW is the successor of OLD
    Continue {
        principal: AgentName,
        old: AgentName,
        new: AgentName,
        /// Such as entity_rename, key_rotation or merger_or_acquisition
        reason: ContinuityReason,
    },
    /// Challenge a continuity claim, within 7 days
    Challenge {
        id: ContinuityId,
        reason: Text<2000>,
        /// Such as old_entity_controller or bound_host
        #[arg(long = "as", value_name = "ROLE", default_value = "dispute_counterparty")]
        role: ChallengerType,
    },
    /// Rule on a continuity claim, as the operator
    Resolve {
        id: ContinuityId,
        /// approved_full, approved_partial or rejected
        ruling: ContinuityRuling,
        reasoning: Option<Text<5000>>,
    },
}

pub(super) fn run(command: Command, registry: &Registry) -> CommandResult {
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
            let request = BindIdentity::new(principal, kind, target).proof_payload(proof);
            registry.show_with_text(request, |bound| bound.binding.text().to_string())
        }
        Command::Verify { id, reject } => registry
            .show_with_text(VerifyBinding::new(id).reject(Some(reject)), |bound| {
                bound.binding.text().to_string()
            }),
        Command::Continue { principal, old, new, reason } => {
            let request = ClaimContinuity::new(principal, old, new, reason);
            registry.show_with_text(request, |claimed| claimed.continuity.text().to_string())
        }
        Command::Challenge { id, reason, role } => {
            let request = ChallengeContinuity::new(id, role, reason);
            registry.show_with_text(request, |_| "The claim is under challenge.".to_owned())
        }
        Command::Resolve { id, ruling, reasoning } => {
            let request = ResolveContinuity::new(id, ruling).reasoning(reasoning);
            registry.show_with_text(request, |resolved| {
                format!("{} is {}.", resolved.continuity_id, resolved.decision)
            })
        }
    }
}
