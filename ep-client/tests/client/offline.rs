//! The offline functions, with nothing but `ep_client`'s own types.

use ep_client::offline::{
    DigestAction, GenerateKey, IssueReceipt, IssueRevocation, PreviewAction, TargetType,
};
use ep_client::{Action, Evidence, InputError, Pins};

#[test]
fn a_receipt_verifies_only_under_its_issuers_key() -> Result<(), InputError> {
    let (issuer, other) = (GenerateKey::new().run()?, GenerateKey::new().run()?);
    let receipt = IssueReceipt::new(r#"{"order": 7}"#.parse()?, issuer.secret_key).run()?;
    let receipt = Evidence::from_json(receipt)?;
    assert!(receipt.verify(&Pins::issuer(issuer.public_key)).valid());
    assert!(!receipt.verify(&Pins::issuer(other.public_key)).valid());
    Ok(())
}

#[test]
fn a_revocation_names_its_target_and_needs_an_id() -> Result<(), InputError> {
    let key = GenerateKey::new().run()?.secret_key;
    let hash = DigestAction::new(Action::parse("pay", "{}")?).run()?;
    let revoke = |id: &str| IssueRevocation::new(TargetType::Commit, id.into(), hash, key.clone());

    let revocation = revoke("c_1").reason(Some("a mistake".into())).run()?;
    assert!(revocation.get("target_type").is("commit") && revocation.get("reason").is("a mistake"));
    assert_eq!(revoke("").run().unwrap_err().to_string(), "target_id: it must not be empty");
    Ok(())
}

#[test]
fn an_error_names_the_field_at_fault() -> Result<(), InputError> {
    let error = PreviewAction::new("{".into(), "pay".parse()?).run().unwrap_err();
    assert!(error.to_string().starts_with("map: "), "{error}");
    Ok(())
}
