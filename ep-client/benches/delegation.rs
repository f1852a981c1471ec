//! A call under a standing approval beside one that the policy allows, with one grant stored and with
//! 10,000. All of them are live, and held by the calling agent for the same action.

use std::error::Error;
use std::time::{Duration, Instant};

use ep_authority::Authority;
use ep_client::delegation::Bounds;
use ep_client::internal::SoftwareApprover;
use ep_client::{Client, api};
use ep_core::DelegationId;
use serde_json::json;

const BATCHES: usize = 41;
const CALLS: u32 = 250;

const POLICY: &str = "
    [[rule]]
    action = 'payments.send'
    when = 'args.amount > 0 && args.amount <= 500'
    decision = 'allow'
    [[rule]]
    action = 'payments.refund'
    when = 'args.amount > 0 && args.amount <= 500'
    decision = 'signoff'
";

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> Fallible<()> {
    // Under the build folder, since the system's temporary one may be memory, where a sync is free.
    let home = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    std::fs::write(home.path().join("policy.toml"), POLICY)?;
    let ep = Client::builder().home(home.path()).build()?;
    let authority = Authority::open(home.path())?;
    let approver = SoftwareApprover::enrol(&authority, api::Invite::new("approver".parse()?))?;

    let mut serial = 0;
    let root = grant(&authority, &approver)?;
    let part =
        ep.send(api::Delegate::new("local".parse()?, Bounds::default()).parent(Some(root)))?.id;
    let mut batch = |name, under: Option<&DelegationId>| -> Fallible<Duration> {
        let started = Instant::now();
        for _ in 0..CALLS {
            serial += 1;
            let args =
                json!({ "payment_id": format!("p_{serial}"), "amount": 40, "currency": "USD" });
            under.into_iter().fold(ep.call(), |call, id| call.under(id)).guard(
                name,
                args,
                |_| Ok(()),
            )?;
        }
        Ok(started.elapsed() / CALLS)
    };
    for (stored, more) in [(1, 0), (10_000, 9_999)] {
        (0..more).try_for_each(|_| grant(&authority, &approver).map(drop))?;
        let (mut allowed, mut granted, mut passed_on) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..BATCHES {
            allowed.push(batch("payments.send", None)?);
            granted.push(batch("payments.refund", None)?);
            passed_on.push(batch("payments.refund", Some(&part))?);
        }
        let allowed = median(allowed);
        println!("grants stored: {stored}\n  allowed          {:>5} µs", allowed.as_micros());
        for (label, times) in [("under a grant", granted), ("under a part ", passed_on)] {
            let cost = median(times);
            let ratio = cost.div_duration_f64(allowed);
            println!("  {label}    {:>5} µs   {ratio:.2} times", cost.as_micros());
        }
    }
    Ok(())
}

fn median(mut times: Vec<Duration>) -> Duration {
    *times.select_nth_unstable(BATCHES / 2).1
}

/// Makes and signs a grant that has every kind of limit.
fn grant(authority: &Authority, approver: &SoftwareApprover) -> Fallible<DelegationId> {
    let bounds = Bounds {
        scope: vec!["payments.*".parse()?],
        uses: Some(1_000_000),
        cap: Some(500.into()),
        budget: Some(100_000_000.into()),
        currency: Some("USD".parse()?),
        when: Some("args.payment_id.startsWith('p_')".to_owned()),
        ..Bounds::default()
    };
    let gate = authority.operator();
    let request = gate.call(api::ProposeGrant::new("local".parse()?, bounds))?;
    let page = gate.call(api::GetSheet::new(request.link().ok_or("it has no link")?))?;
    Ok(approver.sign(page, None)?.granted.ok_or("nothing was granted")?.id)
}
