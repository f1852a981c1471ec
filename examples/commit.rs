//! A buyer gets a commit, and a shop checks it offline and spends it. The gate is temporary.
//!
//! ```sh
//! cargo run --example commit
//! ```

use std::time::SystemTime;

use ep_client::api::{IssueCommit, VerifyCommit};
use ep_client::{Action, Client, Demands, Evidence, ToolError};
use serde_json::json;

const POLICY: &str = "
    [[rule]]
    action = 'transact'
    when = 'args.amount <= 500'
    decision = 'allow'
";

fn main() -> Result<(), ToolError> {
    let home = tempfile::tempdir()?;
    std::fs::write(home.path().join("policy.toml"), POLICY)?;
    let agent = |name| Client::builder().home(home.path()).agent(name).build();
    let buyer = agent("buyer")?;
    let shop = agent("shop")?;

    let issued = buyer.send(
        IssueCommit::new("transact", "buyer".parse()?)
            .counterparty_entity_id(Some("shop".parse()?))
            .max_value_usd(Some("49.90".parse()?)),
    )?;
    println!("decision: {}", issued.decision);

    let report = Evidence::from_json(issued.commit.to_json())?.verify(&shop.pins()?);
    let sale = json!({ "entity_id": "buyer", "counterparty_entity_id": "shop", "amount": 49.9, "currency": "USD" });
    report.authorizes(&Action::new("transact", &sale)?, &Demands::at(SystemTime::now()))?;
    println!("offline: it authorizes this sale");

    let spend = VerifyCommit::new(issued.commit.commit_id.to_string())
        .action_type(Some("transact".parse()?))
        .entity_id(Some("buyer".parse()?))
        .value_usd(Some("49.90".parse()?))
        .spend(true);
    for attempt in ["first", "second"] {
        let verdict = shop.send(spend.clone())?;
        println!("{attempt} spend: {} {:?}", verdict.valid, verdict.reasons);
    }
    Ok(())
}
