//! The `ep registry` commands that register, find and list entities.

use ep_core::AgentName;
use ep_core::api::{
    EntityType, GetLeaderboard, GetLineage, RegisterEntity, RotateOwnKey, SearchEntities, Text,
};
use ep_core::base::keys::PublicKey;
use ep_core::reputation::Confidence;

use super::Registry;
use crate::output::CommandResult;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Register an entity, and print its registry key
    Register(Box<RegisterArgs>),
    /// Find entities by the words that describe them
    Search {
        /// Search terms. Each must match the start of a word that describes the entity
        words: Vec<String>,
        #[command(flatten)]
        filter: FilterArgs,
        #[arg(long)]
        capability: Option<Text<100>>,
        #[arg(long, value_name = "SCORE")]
        min_score: Option<f64>,
    },
    /// List the entities with the most evidence
    Leaderboard {
        #[command(flatten)]
        filter: FilterArgs,
        /// Include entities that are not yet established
        #[arg(long)]
        include_new: bool,
        #[arg(long, value_name = "N")]
        offset: Option<u32>,
    },
    /// Show an entity's predecessors, and any sign that it took a new name to escape a bad record
    Lineage { entity: AgentName },
    /// Replace the registry key in EP_API_KEY, and print the new one
    RotateKey,
}

#[derive(clap::Args)]
pub(super) struct RegisterArgs {
    /// The entity's id, such as acme-logistics or npm:@scope/name
    entity: AgentName,
    /// agent, merchant, service_provider, github_app, github_action, mcp_server, npm_package,
    /// chrome_extension, shopify_app, marketplace_plugin or agent_tool
    #[arg(long = "type", value_name = "TYPE")]
    entity_type: EntityType,
    #[arg(long, value_name = "TEXT")]
    description: Text<2000>,
    /// The display name [default: ENTITY]
    #[arg(long, value_name = "TEXT")]
    name: Option<Text<200>>,
    #[arg(long)]
    category: Option<Text<100>>,
    /// Something that the entity can do. May be repeated
    #[arg(long)]
    capability: Vec<Text<100>>,
    #[arg(long, value_name = "URL")]
    website: Option<Text<500>>,
    /// The Ed25519 public key that verifies the receipts that the entity signs
    #[arg(long, value_name = "KEY")]
    public_key: Option<PublicKey>,
}

#[derive(clap::Args)]
pub(super) struct FilterArgs {
    #[arg(long = "type", value_name = "TYPE")]
    entity_type: Option<EntityType>,
    #[arg(long)]
    category: Option<Text<100>>,
    /// pending, insufficient, provisional, emerging or confident
    #[arg(long, value_name = "LEVEL")]
    min_confidence: Option<Confidence>,
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
}

pub(super) fn run(command: Command, registry: &Registry) -> CommandResult {
    match command {
        Command::Register(args) => register(*args, registry),
        Command::Search { words, filter, capability, min_score } => {
            let FilterArgs { entity_type, category, min_confidence, limit } = filter;
            let q = Some(words.join(" "));
            registry.show(
                SearchEntities::new()
                    .q(q)
                    .entity_type(entity_type)
                    .category(category)
                    .capability(capability)
                    .min_score(min_score)
                    .min_confidence(min_confidence)
                    .limit(limit),
            )
        }
        Command::Leaderboard { filter, include_new, offset } => {
            let FilterArgs { entity_type, category, min_confidence, limit } = filter;
            let include_new = Some(include_new);
            registry.show(
                GetLeaderboard::new()
                    .entity_type(entity_type)
                    .category(category)
                    .include_new(include_new)
                    .min_confidence(min_confidence)
                    .limit(limit)
                    .offset(offset),
            )
        }
        Command::Lineage { entity } => registry.show(GetLineage::new(entity)),
        Command::RotateKey => {
            registry.show_with_text(RotateOwnKey::new(), |rotated| rotated.new_key.0.clone())
        }
    }
}

fn register(args: RegisterArgs, registry: &Registry) -> CommandResult {
    let name = args.name.map_or_else(|| args.entity.as_str().parse(), Ok)?;
    let registration = RegisterEntity::new(args.entity, args.entity_type, name, args.description)
        .capabilities(Some(args.capability))
        .category(args.category)
        .website_url(args.website)
        .public_key(args.public_key);
    registry.show_with_text(registration, |registered| match &registered.api_key {
        Some(key) => {
            let name = &registered.entity.entity_id;
            registry.out.note(format_args!(
                "Registered {name}. This is its key for a server, which is never shown again."
            ));
            key.0.clone()
        }
        None => format!("Described {}.", registered.entity.entity_id),
    })
}
