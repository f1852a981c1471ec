//! `ep registry dispute`: files, answers, appeals and resolves disputes.

use ep_core::api::{
    AppealDispute, AppealRuling, Attachment, DisputeReason, FileDispute, GetDispute, ResolveAppeal,
    ResolveDispute, RespondToDispute, Ruling, Text, WithdrawDispute,
};
use ep_core::{DisputeId, ReceiptId};

use super::Registry;
use crate::output::CommandResult;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Dispute a receipt
    File {
        receipt: ReceiptId,
        /// fraudulent_receipt, inaccurate_signals, identity_dispute, context_mismatch,
        /// duplicate_transaction, coerced_receipt or other
        reason: DisputeReason,
        #[command(flatten)]
        case: CaseArgs,
    },
    /// Show a dispute
    Show { id: DisputeId },
    /// Answer a dispute over your receipt, within 7 days
    Respond {
        id: DisputeId,
        #[command(flatten)]
        case: CaseArgs,
    },
    /// Withdraw your dispute
    Withdraw { id: DisputeId },
    /// Appeal a ruling that went against you
    Appeal {
        id: DisputeId,
        #[command(flatten)]
        case: CaseArgs,
    },
    /// Rule on a dispute, as the operator
    Resolve {
        id: DisputeId,
        /// reversed (the receipt stops counting), or upheld or dismissed (it still counts)
        ruling: Ruling,
        rationale: Text<5000>,
    },
    /// Rule on an appeal, as the operator
    ResolveAppeal {
        id: DisputeId,
        /// appeal_reversed, which overturns the first ruling; or appeal_upheld or appeal_dismissed
        ruling: AppealRuling,
        rationale: Text<5000>,
    },
}

#[derive(clap::Args)]
pub(super) struct CaseArgs {
    /// Your explanation. Except in a response, anyone who can read the registry can read it
    explanation: Text<5000>,
    /// Evidence that only the parties and the operator can read
    #[arg(long, value_name = "JSON")]
    evidence: Option<Attachment>,
}

pub(super) fn run(command: Command, registry: &Registry) -> CommandResult {
    match command {
        Command::File { receipt, reason, case: CaseArgs { explanation, evidence } } => registry
            .show(
                FileDispute::new(receipt, reason).description(Some(explanation)).evidence(evidence),
            ),
        Command::Show { id } => registry.show(GetDispute::new(id)),
        Command::Respond { id, case: CaseArgs { explanation, evidence } } => {
            registry.show(RespondToDispute::new(id, explanation).evidence(evidence))
        }
        Command::Withdraw { id } => registry.show(WithdrawDispute::new(id)),
        Command::Appeal { id, case: CaseArgs { explanation, evidence } } => {
            registry.show(AppealDispute::new(id, explanation).evidence(evidence))
        }
        Command::Resolve { id, ruling, rationale } => {
            registry.show(ResolveDispute::new(id, ruling, rationale))
        }
        Command::ResolveAppeal { id, ruling, rationale } => {
            registry.show(ResolveAppeal::new(id, ruling, rationale))
        }
    }
}
