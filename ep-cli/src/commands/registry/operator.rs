//! The `ep registry` commands for the operator, and for reporting a problem to the operator.

use ep_core::api::{
    AttestSoftware, CloseReport, EntityStatus, GetQueue, ReportIssue, ReportType, SetAnchor,
    SetEntityStatus, Text,
};
use ep_core::{AgentName, ReportId};
use ep_display::registry::Describe as _;

use super::Registry;
use crate::input;
use crate::output::CommandResult;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Report a problem with an entity or its rating to the operator
    Report {
        entity: AgentName,
        /// wrongly_downgraded, harmed_by_trusted_entity, fraudulent_entity, inaccurate_profile or other
        kind: ReportType,
        /// What happened, in at most 5,000 characters
        description: Text<5000>,
        #[arg(long, value_name = "EMAIL")]
        contact: Option<Text<320>>,
    },
    /// List the disputes, reports, bindings and claims that wait for the operator
    Queue {
        /// Skip this many of each kind. Up to 100 are listed
        #[arg(long, value_name = "N")]
        skip: Option<u32>,
        /// Start from the newest, instead of the oldest
        #[arg(long)]
        newest: bool,
    },
    /// Take a report off the queue, as the operator
    CloseReport {
        id: ReportId,
        /// What was done
        note: Text<5000>,
    },
    /// Make an entity a trust anchor, whose receipts count in full, as the operator
    Anchor {
        entity: AgentName,
        /// Remove the entity's trust anchor status instead
        #[arg(long)]
        remove: bool,
    },
    /// Record all the facts that you have checked about a piece of software, as the operator
    Attest {
        entity: AgentName,
        /// JSON or @FILE, such as {"publisher_verified": true, "permission_class": "read_only"}
        facts: String,
    },
    /// Suspend an entity, as the operator. Every policy then refuses it, and its receipts stop
    /// counting
    Suspend {
        entity: AgentName,
        /// Why. Anyone who can read the entity's profile sees it
        reason: Text<2000>,
    },
    /// End a suspension
    Reinstate {
        entity: AgentName,
        /// Why. Anyone who can read the entity's profile sees it
        reason: Text<2000>,
    },
}

pub(super) fn run(command: Command, registry: &Registry) -> CommandResult {
    let set = |entity_id, status, reason| {
        registry.show_with_text(SetEntityStatus::new(entity_id, status, reason), |entity| {
            format!("{} is {status}.", entity.entity_id)
        })
    };
    match command {
        Command::Report { entity, kind, description, contact } => {
            let report = ReportIssue::new(entity, kind)
                .description(Some(description))
                .contact_email(contact);
            registry.show_with_text(report, |received| {
                format!("Report {} is in the operator's queue.", received.report_id)
            })
        }
        Command::Queue { skip, newest } => {
            let asked = GetQueue::new().skip(skip).newest(newest.then_some(true));
            registry.show_with_text(asked, |queue| {
                let more = match queue.next_skip {
                    None => String::new(),
                    Some(next) if newest => {
                        format!("\n`ep registry queue --newest --skip {next}` lists the next.")
                    }
                    Some(next) => format!(
                        "\n`ep registry queue --skip {next}` lists the next, and `--newest` starts from the newest."
                    ),
                };
                format!("{}{more}", queue.text())
            })
        }
        Command::CloseReport { id, note } => {
            registry.show_with_text(CloseReport::new(id, note), |_| "Closed.".to_owned())
        }
        Command::Anchor { entity, remove } => {
            registry.show_with_text(SetAnchor::new(entity, !remove), |entity| {
                format!(
                    "{} is {} trust anchor.",
                    entity.entity_id,
                    if remove { "not a" } else { "a" }
                )
            })
        }
        Command::Attest { entity, facts } => {
            let facts = input::json("FACTS", &facts)?.to_members()?;
            registry.show_with_text(AttestSoftware::new(entity, facts), |entity| {
                format!("Attested, for {}.", entity.entity_id)
            })
        }
        Command::Suspend { entity, reason } => set(entity, EntityStatus::Suspended, reason),
        Command::Reinstate { entity, reason } => set(entity, EntityStatus::Active, reason),
    }
}
