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
use crate::output::{Answer, Exit, Failure};

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Record how a dealing with another entity went
    Submit(Box<Submit>),
    /// Submit a file of receipts, one JSON object on each line
    Batch { file: PathBuf },
    /// List the receipts about your own entity
    Receipts { entity: AgentName },
    /// Confirm a receipt about your own entity
    Confirm {
        id: ReceiptId,
        /// Say that it is wrong instead. To have it reversed, file a dispute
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
pub(super) struct Submit {
    entity: AgentName,
    /// Your own name for the dealing, such as an order's number
    reference: Text<500>,
    /// completed, retried_same, retried_different, abandoned or disputed
    #[arg(long)]
    behavior: Option<Behavior>,
    /// Such as purchase, delivery or install
    #[arg(long = "type", value_name = "TYPE", default_value = "service")]
    kind: TransactionType,
    /// From 0 to 100, as are the next three
    #[arg(long, value_name = "N")]
    delivery: Option<Rating>,
    #[arg(long, value_name = "N")]
    product: Option<Rating>,
    #[arg(long, value_name = "N")]
    price: Option<Rating>,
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
    /// Ask the entity to confirm it
    #[arg(long)]
    bilateral: bool,
    /// The delegation that the entity acted under
    #[arg(long, value_name = "ID")]
    delegation: Option<DelegationId>,
}

pub(super) fn run(command: Command, registry: &Registry) -> Answer {
    match command {
        Command::Submit(asked) => registry.show(
            SubmitReceipt::new(asked.entity, asked.kind, asked.reference)
                .agent_behavior(asked.behavior)
                .delivery_accuracy(asked.delivery)
                .product_accuracy(asked.product)
                .price_integrity(asked.price)
                .return_processing(asked.returns)
                .claims(asked.claims)
                .evidence(asked.evidence)
                .context(asked.context)
                .request_bilateral(asked.bilateral.then_some(true))
                .delegation_id(asked.delegation),
        ),
        Command::Batch { file } => batch(&file, registry),
        Command::Receipts { entity } => list(&entity, registry),
        Command::Confirm { id, disagree } => {
            registry.tell(ConfirmReceipt::new(id, !disagree), |answer| {
                let said = if disagree {
                    "Noted. It counts until a dispute reverses it"
                } else {
                    "Confirmed"
                };
                format!("{said}: {}.", answer.receipt_id)
            })
        }
        Command::Verify { id, proof: false } => {
            registry.judge(VerifyReceipt::new(id), |check| Exit::yes_if(check.is_verified()))
        }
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

/// The whole file is read first, so that one that is not JSON submits nothing.
fn batch(file: &Path, registry: &Registry) -> Answer {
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
    let mut whole = BatchOutcome::default();
    for lines in receipts.chunks(SubmitBatch::MAX) {
        let receipts = lines.iter().map(|(_, receipt)| receipt.clone()).collect();
        let mut part = registry.call(SubmitBatch::new(receipts))?;
        for ((number, _), item) in lines.iter().zip(&mut part.results) {
            item.error = item.error.take().map(|error| format!("line {number}: {error}"));
        }
        (whole.accepted, whole.rejected) =
            (whole.accepted + part.accepted, whole.rejected + part.rejected);
        whole.receipt_ids.append(&mut part.receipt_ids);
        whole.results.append(&mut part.results);
    }
    registry.out.result(&whole, whole.text()).map(|()| Exit::yes_if(whole.rejected == 0))
}

fn list(entity: &AgentName, registry: &Registry) -> Answer {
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
