//! Tests that a document keeps its exact value in its reply type.

use ep_client::api::{EvidencePacket, ExecutionRecorded, PublishedKeys};
use ep_client::keys::{Secret, SigningKey};
use ep_client::{Client, Json, Pins, UnverifiedReceipt};
use ep_core::evidence::receipt;

use crate::mock::{Mock, reply};
use crate::recorded::exchanges;

/// Signs `payload`, and has a client fetch the receipt from a server that adds a member of its own.
fn fetched(payload: &str) -> (UnverifiedReceipt, Json, Pins) {
    let issuer = SigningKey::new(&Secret::new([7; 32]));
    let issued = receipt::issue(Json::parse(payload).unwrap(), None, &issuer).unwrap();
    let sent = Json::from(issued.as_object().unwrap().clone().with("added", "by a newer server"));
    let text = sent.to_string();
    let mock = Mock::new(move |_, _| reply(200, "", &text));
    let client = Client::builder().remote(&mock.url, "ep_live_own_0123").build().unwrap();
    let id = format!("tr_{:032}", 1).parse().unwrap();
    (client.receipt(&id).unwrap(), sent, Pins::issuer(issuer.public_key()))
}

#[test]
fn a_receipt_with_unknown_members_verifies_after_a_round_trip() {
    let (receipt, sent, pins) = fetched(
        r#"{"created_at": "2026-01-31T10:30:00.123456+01:00", "reason": null,
            "later": {"$serde_json::private::RawValue": [9007199254740991]}}"#,
    );
    let created_at = receipt.unverified_content().unwrap().payload.unwrap().created_at.unwrap();
    assert_eq!(created_at.to_string(), "2026-01-31T09:30:00.123Z");
    assert_eq!(receipt.to_string(), sent.to_string());

    let stored = Json::parse(&serde_json::to_string(&receipt).unwrap()).unwrap();
    let read: UnverifiedReceipt = stored.to_members().unwrap();
    assert_eq!(*read, sent);
    assert!(read.into_evidence().unwrap().verify(&pins).valid());
}

#[test]
fn a_receipt_whose_content_has_another_form_still_verifies() {
    let (receipt, _, pins) = fetched(r#"{"claim": "of another form"}"#);
    assert!(receipt.unverified_content().unwrap_err().to_string().contains("payload.claim"));
    assert!(receipt.into_evidence().unwrap().verify(&pins).valid());
}

#[test]
#[ignore = "needs EP_SHARED"]
fn upstreams_documents_are_kept_and_have_typed_content() {
    let mut counts = [0; 3];
    let files = ["guard-approve", "guard-policy", "guard-quorum", "client-python", "discovery"];
    for exchange in files.into_iter().flat_map(exchanges) {
        let path = exchange["request"]["path"].as_str().unwrap();
        let body = Json::from_serialize(&exchange["response"]["body"]).unwrap();
        if exchange["response"]["status"].as_u64() >= Some(300) {
            continue;
        }
        if path.ends_with("/evidence")
            && let Some(receipt) = body.to_typed::<EvidencePacket>().unwrap().document
        {
            assert_eq!(&*receipt, body.get("document"));
            let claim = receipt.unverified_content().unwrap().payload.unwrap().claim.unwrap();
            assert!(body.get("action").get("type").is(claim.action_type.as_str()));
            counts[0] += 1;
        } else if path.ends_with("/execution") {
            let recorded: ExecutionRecorded = body.to_typed().unwrap();
            assert_eq!(Json::from_serialize(&recorded).unwrap(), body);
            assert!(
                recorded.execution_integrity.unverified_content().unwrap().executed_at.is_some()
            );
            counts[1] += 1;
        } else if path.ends_with("/ep-keys.json") {
            assert_eq!(body.to_typed::<PublishedKeys>().unwrap().operator_signing_keys.len(), 1);
            counts[2] += 1;
        }
    }
    assert!(!counts.contains(&0), "{counts:?}");
}
