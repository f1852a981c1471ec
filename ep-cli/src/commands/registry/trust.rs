//! The `ep registry` commands that show an entity's score and evaluate it against a policy.

use ep_core::api::{
    Attachment, Evaluate, GetDomainScores, GetProfile, ListTrustPolicies, Preflight, ProveClaim,
    TrustDecision, TrustGate, VerifyClaim,
};
use ep_core::base::grant::Amount;
use ep_core::base::json::Exact;
use ep_core::reputation::{Advice, Claim, ClaimType, Domain, NamedPolicy};
use ep_core::{ActionName, AgentName, DelegationId, HandshakeId, InputError, Json, ProofId};

use super::Registry;
use crate::input;
use crate::output::{CommandResult, Exit};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Show an entity's score, the score's components, and the link to its page
    Profile {
        entity: AgentName,
        /// Also compute a score with these weights: {"behavioral", "consistency", "delivery",
        /// "product", "price", "returns"}
        #[arg(long, value_name = "JSON")]
        weights: Option<String>,
    },
    /// Say whether an entity meets a trust policy. The exit status is 0, 1 for deny, or 3 for review
    Evaluate(EvaluateArgs),
    /// Like `evaluate`, for installing a piece of software
    Preflight(EvaluateArgs),
    /// Like `evaluate`, for letting an entity perform an action. This requires more evidence
    Gate {
        entity: AgentName,
        action: ActionName,
        /// strict, standard or permissive
        #[arg(long)]
        policy: Option<NamedPolicy>,
        #[arg(long, value_name = "AMOUNT")]
        value_usd: Option<Amount>,
        #[arg(long, value_name = "ID")]
        delegation: Option<DelegationId>,
        #[arg(long, value_name = "ID")]
        handshake: Option<HandshakeId>,
    },
    /// Show an entity's scores over the last 90 days, for each domain of work
    Domains { entity: AgentName },
    /// List the built-in trust policies. With --json, include each one's requirements
    Policies,
    /// Have the registry sign a claim about your own entity
    Claim {
        entity: AgentName,
        /// score_above, domain_score_above or receipt_count_above
        kind: ClaimType,
        /// From 0 to 1, or a count
        threshold: f64,
        #[arg(long)]
        domain: Option<Domain>,
    },
    /// Say whether a signed claim still holds
    CheckClaim { id: ProofId },
}

#[derive(clap::Args)]
pub(super) struct EvaluateArgs {
    entity: AgentName,
    /// A policy's name, or @FILE with one of your own as JSON
    #[arg(long, value_parser = policy)]
    policy: Option<Exact>,
    /// JSON: the kind of transaction or, for an install, its permission_class, install_scope and
    /// site_scope
    #[arg(long, value_name = "JSON")]
    context: Option<Attachment<2048>>,
}

pub(super) fn run(command: Command, registry: &Registry) -> CommandResult {
    let exit = |found: &TrustDecision| match found.decision {
        Advice::Allow => Exit::Yes,
        Advice::Review => Exit::Waiting,
        Advice::Deny => Exit::No,
    };
    match command {
        Command::Profile { entity, weights } => {
            registry.show(GetProfile::new(entity).weights(weights))
        }
        Command::Evaluate(EvaluateArgs { entity, policy, context }) => {
            registry.show_with_exit(Evaluate::new(entity).policy(policy).context(context), exit)
        }
        Command::Preflight(EvaluateArgs { entity, policy, context }) => {
            registry.show_with_exit(Preflight::new(entity).policy(policy).context(context), exit)
        }
        Command::Gate { entity, action, policy, value_usd, delegation, handshake } => {
            let request = TrustGate::new(entity, action)
                .policy(policy)
                .value_usd(value_usd)
                .delegation_id(delegation)
                .handshake_id(handshake);
            registry.show_with_exit(request, exit)
        }
        Command::Domains { entity } => registry.show(GetDomainScores::new(entity)),
        Command::Policies => registry.show(ListTrustPolicies::new()),
        Command::Claim { entity, kind, threshold, domain } => {
            registry.show(ProveClaim::new(entity, Claim { kind, threshold, domain }))
        }
        Command::CheckClaim { id } => {
            registry.show_with_exit(VerifyClaim::new(id), |verdict| Exit::yes_if(verdict.valid))
        }
    }
}

fn policy(given: &str) -> Result<Exact, InputError> {
    match given.strip_prefix('@') {
        Some(file) => input::parse(file.as_ref(), Json::parse).map(Exact),
        None => Ok(Exact(given.into())),
    }
}
