//! The scenario of `tests/bindings/test_scenario.py`, in Rust. Its argument is the issuer's secret key.

use std::time::{Duration, SystemTime};

use ep_client::api::{
    Delegate, EntityType, Evaluate, GetDelegation, GetHandshake, GetHistory, GetProfile,
    IssueCommit, OpenHandshake, Party, Present, RegisterEntity, SubmitReceipt, TransactionType,
    VerifyCommit, VerifyHandshake,
};
use ep_client::delegation::Bounds;
use ep_client::handshake::{Attestation, Mode, PresentationType, Role};
use ep_client::keys::SigningKey;
use ep_client::reputation::Behavior;
use ep_client::{Action, Client, Demands, Error, Evidence, Exact, Json, RequestId, ToolError};
use serde_json::{Value, json};

fn main() -> Result<(), ToolError> {
    let issuer = SigningKey::new(&std::env::args().nth(1).ok_or("give a key")?.parse()?);
    let buyer = Client::builder().agent("buyer").build()?;
    let shop = Client::builder().agent("shop").build()?;
    allowed(&buyer)?;
    signed(&buyer)?;
    delegation(&buyer)?;
    commit(&buyer, &shop)?;
    handshake(&buyer, &shop, &issuer)?;
    registry(&buyer)
}

fn request_id() -> Result<RequestId, ToolError> {
    Ok(ep_client::current().ok_or("no run")?.request_id().clone())
}

fn authorizes(ep: &Client, saved: &str, action: &str, args: &Value) -> Result<bool, ToolError> {
    let report = Evidence::parse(saved)?.verify(&ep.pins()?);
    Ok(report.authorizes(&Action::new(action, args)?, &Demands::at(SystemTime::now())).is_ok())
}

fn allowed(ep: &Client) -> Result<(), ToolError> {
    let order = json!({ "order": "o_1", "weight": 2.5 });
    let id = ep.guard("orders.ship", order.clone(), |_| request_id())?;
    let receipt = ep.receipt(&id)?;
    let payload = receipt.unverified_content()?.payload.ok_or("no payload")?;
    let claim = payload.claim.ok_or("no claim")?;
    let is_its_own = payload.receipt_id.as_ref() == Some(&id);
    println!("receipt: {} {} {is_its_own}", claim.action_type, claim.outcome);
    let saved = receipt.to_string();
    let same = authorizes(ep, &saved, "orders.ship", &order)?;
    let other = authorizes(ep, &saved, "orders.ship", &json!({ "order": "o_2" }))?;
    println!("authorizes: {same} {other}");

    let ran = ep.attestation(&id)?.unverified_content()?.executed_action.ok_or("no action")?;
    let history = ep.send(GetHistory::new(id))?;
    let first = history.first().ok_or("no entry")?.unverified_content()?;
    println!("attested: {} {}", ran.action_type, first.kind);
    Ok(())
}

fn signed(ep: &Client) -> Result<(), ToolError> {
    let mut runs = 0;
    let mut close = |seconds| {
        let call = ep.call().id("close-1").wait(Duration::from_secs(seconds));
        call.guard("accounts.close", json!({ "account": "a_1" }), |_| {
            runs += 1;
            request_id()
        })
    };
    let Err(Error::Pending(request)) = close(0) else { return Err("it was not held".into()) };
    println!("held: {}", ep.get(&request.id)?.status);
    println!("sign {}", request.url.ok_or("no link")?);
    let id = close(60)?;
    let contexts = ep.receipt(&id)?.unverified_content()?.contexts.unwrap_or_default();
    let signer = &contexts.first().ok_or("no signer")?.approver;
    println!("signed: {signer} {}", ep.get(&id)?.status);
    let again = close(0).err().ok_or("it ran again")?;
    println!("again: {} {runs}", again.code());
    Ok(())
}

fn delegation(ep: &Client) -> Result<(), ToolError> {
    let bounds = Bounds {
        scope: vec!["payments.refund".parse()?],
        budget: Some("30".parse()?),
        currency: Some("USD".parse()?),
        ..Bounds::default()
    };
    let id = ep.send(Delegate::new("helper".parse()?, bounds))?.id;
    let helper = Client::builder().agent("helper").delegation(id.as_str()).build()?;
    for amount in [12.5, 20.0] {
        let args = json!({ "amount": amount, "currency": "USD" });
        let refunded = helper.guard("payments.refund", args, |_| Ok("refunded".to_owned()));
        println!("refund: {}", refunded.unwrap_or_else(|refused| refused.code()));
    }
    let view = ep.send(GetDelegation::new(id))?;
    println!("delegation: {} {} {}", view.status, view.used, view.budget_left.ok_or("no budget")?);
    Ok(())
}

fn commit(buyer: &Client, shop: &Client) -> Result<(), ToolError> {
    let purchase = IssueCommit::new("transact", "buyer".parse()?)
        .counterparty_entity_id(Some("shop".parse()?))
        .max_value_usd(Some("49.90".parse()?));
    let commit = buyer.send(purchase)?.commit;
    let sale = json!({ "entity_id": "buyer", "counterparty_entity_id": "shop", "amount": 49.9, "currency": "USD" });
    let is_authorized = authorizes(shop, &commit.to_json().to_string(), "transact", &sale)?;
    let life = commit.expires_at.since(commit.created_at).as_secs();
    println!("commit: {} {is_authorized} {life}", commit.decision);
    for _ in 0..2 {
        let spend = VerifyCommit::new(commit.commit_id.to_string())
            .action_type(Some("transact".parse()?))
            .value_usd(Some("49.90".parse()?))
            .spend(true);
        println!("spend: {}", shop.send(spend)?.valid);
    }
    Ok(())
}

fn handshake(buyer: &Client, shop: &Client, issuer: &SigningKey) -> Result<(), ToolError> {
    let payment = json!({ "to": "shop", "amount": 900 });
    let parties = [
        Party::new(Role::Initiator, "buyer".parse()?),
        Party::new(Role::Responder, "shop".parse()?),
    ];
    let opened = buyer.send(
        OpenHandshake::new(Mode::Mutual, "screened", parties)
            .action_type(Some("payments.send".parse()?))
            .payload(Some(Exact(Json::from_serialize(&payment)?))),
    )?;
    let id = opened.handshake_id;
    let nothing = Exact("{}".parse()?);
    buyer.send(Present::new(
        id.clone(),
        Role::Initiator,
        PresentationType::SelfAsserted,
        nothing,
    ))?;

    let claims = r#"{"sanctions_screened": true}"#.parse()?;
    let attestation = Attestation {
        binding_hash: &opened.binding.ok_or("no binding")?.binding_hash,
        party_role: Role::Responder,
        entity_ref: &"shop".parse()?,
        claims: &claims,
    };
    let proof = attestation.sign(issuer);
    shop.send(
        Present::new(id.clone(), Role::Responder, PresentationType::Attestation, Exact(claims))
            .issuer_ref(Some("screening".to_owned()))
            .issuer_proof(Some(proof)),
    )?;
    let outcome = buyer.send(VerifyHandshake::new(id.clone()))?.outcome;
    buyer.call().handshake(&id).guard("payments.send", payment, |_| Ok(()))?;
    println!("handshake: {outcome} {}", buyer.send(GetHandshake::new(id))?.status);
    Ok(())
}

fn registry(ep: &Client) -> Result<(), ToolError> {
    let (name, description) = ("Books".parse()?, "A bookshop".parse()?);
    ep.send(RegisterEntity::new("books".parse()?, EntityType::Merchant, name, description))?;
    ep.send(
        SubmitReceipt::new("books".parse()?, TransactionType::Purchase, "order-1".parse()?)
            .agent_behavior(Some(Behavior::Completed)),
    )?;
    let profile = ep.send(GetProfile::new("books".parse()?))?;
    let receipts = profile.receipt_count.ok_or("no count")?;
    let advice = ep.send(Evaluate::new("books".parse()?))?.decision;
    println!("registry: {} {} {receipts} {advice}", profile.display_name, profile.entity_type);
    Ok(())
}
