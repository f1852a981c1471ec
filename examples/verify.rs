//! Checks a receipt with `ep-core` alone: no database, runtime or policy engine.
//!
//!     cargo run -p ep-core --example verify -- receipt.json pins.json payments.refund '{"amount": 40}'

use std::error::Error;
use std::fs;
use std::time::SystemTime;

use ep_core::Action;
use ep_core::evidence::{Demands, Evidence, Pins};

fn main() -> Result<(), Box<dyn Error>> {
    let [receipt, pins, name, arguments] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err("usage: verify RECEIPT PINS ACTION ARGUMENTS".into());
    };
    let pins = Pins::parse(&fs::read_to_string(pins)?)?;
    let report = Evidence::read(&fs::read(receipt)?)?.verify(&pins);
    for check in report.checks() {
        println!("{:<24}{}", check.name, if check.passed { "passed" } else { "FAILED" });
    }

    report.authorizes(&Action::parse(name, arguments)?, &Demands::at(SystemTime::now()))?;
    println!("This {} authorizes that action now.", report.format());
    Ok(())
}
