use ep_core::api::{
    AppealDispute, AppealRuling, Attachment, DisputeReason, FileDispute, GetDispute, ResolveAppeal,
    ResolveDispute, RespondToDispute, Ruling, Text, WithdrawDispute,
};
use ep_core::{DisputeId, ReceiptId};

use super::Registry;
use crate::output::Answer;

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Contest a receipt
    File {
        receipt: ReceiptId,
        /// fraudulent_receipt, inaccurate_signals, identity_dispute, context_mismatch,
        /// duplicate_transaction, coerced_receipt or other
        reason: DisputeReason,
        #[command(flatten)]
        case: Case,
    },
    /// Show a dispute
    Show { id: DisputeId },
    /// Answer a dispute over your receipt, within 7 days
    Respond {
        id: DisputeId,
        #[command(flatten)]
        case: Case,
    },
    /// Withdraw your dispute
    Withdraw { id: DisputeId },
    /// Appeal a ruling that went against you
    Appeal {
        id: DisputeId,
        #[command(flatten)]
        case: Case,
    },
    /// Rule on a dispute, as the operator
    Resolve {
        id: DisputeId,
        /// reversed, so that the receipt counts for nothing; or upheld or dismissed, so that it stands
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
pub(super) struct Case {
    /// Your account of it. Unless it is a response, whoever can read the registry can read it
    words: Text<5000>,
    /// For the parties and the operator
    #[arg(long, value_name = "JSON")]
    evidence: Option<Attachment>,
}

pub(super) fn run(command: Command, registry: &Registry) -> Answer {
    match command {
        Command::File { receipt, reason, case: Case { words, evidence } } => registry
            .show(FileDispute::new(receipt, reason).description(Some(words)).evidence(evidence)),
        Command::Show { id } => registry.show(GetDispute::new(id)),
        Command::Respond { id, case: Case { words, evidence } } => {
            registry.show(RespondToDispute::new(id, words).evidence(evidence))
        }
        Command::Withdraw { id } => registry.show(WithdrawDispute::new(id)),
        Command::Appeal { id, case: Case { words, evidence } } => {
            registry.show(AppealDispute::new(id, words).evidence(evidence))
        }
        Command::Resolve { id, ruling, rationale } => {
            registry.show(ResolveDispute::new(id, ruling, rationale))
        }
        Command::ResolveAppeal { id, ruling, rationale } => {
            registry.show(ResolveAppeal::new(id, ruling, rationale))
        }
    }
}
