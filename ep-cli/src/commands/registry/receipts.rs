//! The `ep registry` commands that submit, list, confirm and verify behavioural receipts.

use std::path::{Path, PathBuf};

use ep_core::api::{
    Attachment, BatchOutcome, ConfirmReceipt, ListReceipts, Rating, SubmitBatch, SubmitReceipt,
    Text, TransactionType, VerifyReceipt,
};
use ep_core::base::json::Exact;
use ep_core::reputation::Behavior;
use ep_core::{AgentName, DelegationId, InputError, Json, ReceiptId};
use ep_display::registry::Describe as _;

use super::Registry;
use crate::input;
use crate::output::{CommandResult, Exit, Failure};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Submit a receipt, which records how a transaction with another entity went
    Submit(Box<SubmitArgs>),
    /// Submit a file of receipts, one JSON object on each line
    Batch { file: PathBuf },
    /// List the receipts about your own entity
    Receipts { entity: AgentName },
    /// Confirm a receipt about your own entity
    Confirm {
        id: ReceiptId,
        /// Disagree with the receipt instead. To have it reversed, file a dispute
        #[arg(long)]
        disagree: bool,
    },
    /// Check a behavioural receipt against the ledger
    Verify {
        id: ReceiptId,
        /// Print its offline proof instead, for `ep verify`
        #[arg(long)]
        proof: bool,
    },
}

#[derive(clap::Args)]
pub(super) struct SubmitArgs {
    entity: AgentName,
    /// Your own reference for the transaction, such as an order number
    reference: Text<500>,
    /// completed, retried_same, retried_different, abandoned or disputed
    #[arg(long)]
    behavior: Option<Behavior>,
    /// Such as purchase, delivery or install
    #[arg(long = "type", value_name = "TYPE", default_value = "service")]
    kind: TransactionType,
    /// Delivery accuracy, from 0 to 100
    #[arg(long, value_name = "N")]
    delivery: Option<Rating>,
    /// Product accuracy, from 0 to 100
    #[arg(long, value_name = "N")]
    product: Option<Rating>,
    /// Price integrity, from 0 to 100
    #[arg(long, value_name = "N")]
    price: Option<Rating>,
    /// Return processing, from 0 to 100
    #[arg(long, value_name = "N")]
    returns: Option<Rating>,
    /// Facts, such as {"delivered": true, "on_time": false}
    #[arg(long, value_name = "JSON")]
    claims: Option<Attachment<2048>>,
    #[arg(long, value_name = "JSON")]
    evidence: Option<Attachment>,
    /// Such as {"task_type": "financial"}
    #[arg(long, value_name = "JSON")]
    context: Option<Attachment<2048>>,
    /// Ask the entity to confirm the receipt
    #[arg(long)]
    bilateral: bool,
    /// The delegation that the entity acted under
    #[arg(long, value_name = "ID")]
    delegation: Option<DelegationId>,
}

pub(super) fn run(command: Command, registry: &Registry) -> CommandResult {
    match command {
        Command::Submit(args) => registry.show(
            SubmitReceipt::new(args.entity, args.kind, args.reference)
                .agent_behavior(args.behavior)
                .delivery_accuracy(args.delivery)
                .product_accuracy(args.product)
                .price_integrity(args.price)
                .return_processing(args.returns)
                .claims(args.claims)
                .evidence(args.evidence)
                .context(args.context)
                .request_bilateral(args.bilateral.then_some(true))
                .delegation_id(args.delegation),
        ),
        Command::Batch { file } => batch(&file, registry),
        Command::Receipts { entity } => list(&entity, registry),
        Command::Confirm { id, disagree } => {
            registry.show_with_text(ConfirmReceipt::new(id, !disagree), |answer| {
                let message = if disagree {
                    "Noted. It counts until a dispute reverses it"
                } else {
                    "Confirmed"
                };
                format!("{message}: {}.", answer.receipt_id)
            })
        }
        Command::Verify { id, proof: false } => registry
            .show_with_exit(VerifyReceipt::new(id), |check| Exit::yes_if(check.is_verified())),
        Command::Verify { id, proof: true } => {
            let proof = registry.call(VerifyReceipt::new(id))?.proof;
            let proof = proof.ok_or_else(|| {
                Failure::new(
                    "not_authorized",
                    "only its two parties and the operator get its proof",
                )
            })?;
            registry.out.document(&proof).map(|()| Exit::Yes)
        }
    }
}

/// Submits a file of receipts. It is parsed in full first, so that invalid JSON submits nothing.
fn batch(file: &Path, registry: &Registry) -> CommandResult {
    let read = |line: Result<(usize, String), InputError>| {
        let (number, text) = line?;
        Json::parse(&text)
            .map(|receipt| (number, Exact(receipt)))
            .map_err(|error| error.within(format_args!("{}, line {number}", file.display())))
    };
    let receipts = input::lines(file)?.map(read).collect::<Result<Vec<_>, _>>()?;
    if receipts.is_empty() {
        return Err(InputError::new("there are no receipts").within(file.display()).into());
    }
    let mut total = BatchOutcome::default();
    for lines in receipts.chunks(SubmitBatch::MAX) {
        let receipts = lines.iter().map(|(_, receipt)| receipt.clone()).collect();
        let mut part = registry.call(SubmitBatch::new(receipts))?;
        for ((number, _), item) in lines.iter().zip(&mut part.results) {
            item.error = item.error.take().map(|error| format!("line {number}: {error}"));
        }
        total.accepted += part.accepted;
        total.rejected += part.rejected;
        total.receipt_ids.append(&mut part.receipt_ids);
        total.results.append(&mut part.results);
    }
    registry.out.result(&total, total.text()).map(|()| Exit::yes_if(total.rejected == 0))
}

fn list(entity: &AgentName, registry: &Registry) -> CommandResult {
    let mut before = None;
    loop {
        let page = registry.call(ListReceipts::new(entity.clone()).before(before))?;
        page.receipts
            .iter()
            .try_for_each(|receipt| registry.out.result(receipt, receipt.text()))?;
        before = page.next;
        if before.is_none() {
            return Ok(Exit::Yes);
        }
    }
}
