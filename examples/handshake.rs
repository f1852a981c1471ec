//! A payment that runs only after a screening service has attested to the supplier. The gate and
//! the issuer's key are temporary.
//!
//! ```sh
//! cargo run --example handshake
//! ```

use ep_client::api::{OpenHandshake, Party, Present, VerifyHandshake};
use ep_client::handshake::{Attestation, Disclosure, Mode, PresentationType, Role};
use ep_client::keys::{Secret, SigningKey};
use ep_client::{AgentName, Client, Exact, Json, ToolError};
use serde_json::json;

const POLICY: &str = "
    [issuers.screening]
    public_key = 'ISSUER_KEY'
    assurance = 'substantial'

    [handshakes.screened_supplier]
    initiator = { self_asserted = true }
    responder = { claims = ['sanctions_screened'], details = ['legal_name'], named_in = 'to' }

    [[rule]]
    action = 'payments.send'
    decision = 'allow'
    handshake = 'screened_supplier'
";

fn main() -> Result<(), ToolError> {
    let mut seed = [0; 32];
    getrandom::fill(&mut seed).map_err(|error| error.to_string())?;
    let issuer = SigningKey::new(&Secret::new(seed));
    let home = tempfile::tempdir()?;
    std::fs::write(
        home.path().join("policy.toml"),
        POLICY.replace("ISSUER_KEY", &issuer.public_key().to_string()),
    )?;
    let agent = |name| Client::builder().home(home.path()).agent(name).build();
    let buyer = agent("buyer")?;
    let supplier = agent("supplier")?;
    let supplier_name: AgentName = "supplier".parse()?;

    let payment = json!({ "to": "supplier", "amount": 900, "currency": "USD" });
    let parties = [
        Party::new(Role::Initiator, "buyer".parse()?),
        Party::new(Role::Responder, supplier_name.clone()),
    ];
    let handshake = buyer.send(
        OpenHandshake::new(Mode::Mutual, "screened_supplier", parties)
            .action_type(Some("payments.send".parse()?))
            .payload(Some(Exact(Json::from_serialize(&payment)?))),
    )?;
    let id = handshake.handshake_id;
    let binding = handshake.binding.ok_or("it has no binding")?;

    let self_asserted = Present::new(
        id.clone(),
        Role::Initiator,
        PresentationType::SelfAsserted,
        Exact("{}".parse()?),
    );
    buyer.send(self_asserted)?;
    println!("too early: {:?}", buyer.send(VerifyHandshake::new(id.clone()))?.reason_codes);

    // In practice, the issuer does this on its own machine.
    let claims =
        r#"{"legal_name": "Example Ltd", "sanctions_screened": true, "case": 41}"#.parse()?;
    let attestation = Attestation {
        binding_hash: &binding.binding_hash,
        party_role: Role::Responder,
        entity_ref: &supplier_name,
        claims: &claims,
    };
    let proof = attestation.sign(&issuer);

    let attested =
        Present::new(id.clone(), Role::Responder, PresentationType::Attestation, Exact(claims))
            .issuer_ref(Some("screening".to_owned()))
            .issuer_proof(Some(proof))
            .disclosure_mode(Some(Disclosure::Selective));
    supplier.send(attested)?;
    println!("outcome: {}", buyer.send(VerifyHandshake::new(id.clone()))?.outcome);

    for attempt in ["first", "second"] {
        let paid = buyer
            .call()
            .handshake(&id)
            .guard("payments.send", payment.clone(), |_| Ok("paid".to_owned()));
        println!("{attempt} payment: {}", paid.unwrap_or_else(|refused| refused.code()));
    }
    Ok(())
}
