//! An agent that holds a standing approval passes a part of it to a helper, which pays until its
//! share is gone.
//!
//! ```sh
//! ep delegate --to planner --scope payments.refund --cap 20 --budget 100 --currency USD
//! cargo run --example delegation
//! ```

use ep_client::api::{Delegate, GetDelegation, ListDelegations};
use ep_client::delegation::{Bounds, DelegationStatus};
use ep_client::{Client, Error, ToolError};
use serde_json::json;

fn main() -> Result<(), ToolError> {
    let planner = Client::builder().agent("planner").build()?;
    let held = planner.send(ListDelegations::default())?.delegations;
    let grant = held
        .into_iter()
        .find(|held| held.made_by.is_none() && held.status == DelegationStatus::Active);
    let grant = grant.ok_or("the planner holds no grant; `ep delegate` makes one")?;

    // Limits that are not set here, such as the cap and the expiry, come from the parent.
    let bounds = Bounds { budget: Some("30".parse()?), ..Bounds::default() };
    let part =
        planner.send(Delegate::new("helper".parse()?, bounds).parent(Some(grant.id.clone())))?;

    let helper = Client::builder().agent("helper").delegation(part.id.as_str()).build()?;
    for payment_id in ["p_1", "p_2", "p_3"] {
        let args = json!({ "payment_id": payment_id, "amount": 12.5, "currency": "USD" });
        match helper.guard("payments.refund", args, |_| Ok(())) {
            Ok(()) => println!("refunded {payment_id}"),
            Err(Error::Pending(request)) => println!("{payment_id} waits: {request}"),
            Err(error) => return Err(error.into()),
        }
    }
    println!("the grant has left: {}", planner.send(GetDelegation::new(grant.id))?.left());
    Ok(())
}
