//! Guards a refund, waiting for a person if the policy asks for one.
//!
//! ```sh
//! cargo run --example refund -- p_1 40
//! ```

use std::time::Duration;

use ep_client::{Client, NotExecuted, Status, ToolError};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Refund {
    payment_id: String,
    amount: u64,
}

fn send_refund(refund: Refund) -> Result<String, ToolError> {
    if !refund.payment_id.starts_with("p_") {
        // The bank was never called, so a retry needs nobody's signature.
        return Err(NotExecuted::because("that is not a payment id").into());
    }
    Ok(format!("refunded {} on {}", refund.amount, refund.payment_id))
}

fn run() -> Result<String, ToolError> {
    let mut args = std::env::args().skip(1);
    let (Some(payment_id), Some(amount)) = (args.next(), args.next()) else {
        return Err("usage: refund PAYMENT_ID AMOUNT".into());
    };
    let refund = Refund { payment_id, amount: amount.parse()? };

    let ep = Client::builder().agent("support-agent").build()?;
    let call = ep.call().wait(Duration::from_secs(600)).on_change(|request| match request.status {
        Status::Pending => eprintln!("{request}"),
        _ => eprintln!("running as {}", request.id),
    });
    Ok(call.guard("payments.refund", refund, send_refund)?)
}

fn main() -> std::process::ExitCode {
    match run() {
        Ok(result) => println!("{result}"),
        Err(error) => {
            eprintln!("{error}");
            return std::process::ExitCode::FAILURE;
        }
    }
    std::process::ExitCode::SUCCESS
}
