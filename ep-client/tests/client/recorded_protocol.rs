//! Replays upstream's recorded exchanges for delegations, commits, handshakes and the registry.
//!
//! Like the tests in `recorded`, these need `EP_SHARED` and `--ignored`.

use ep_client::api::{self, Operation};
use ep_client::handshake::Binding;
use ep_client::{Client, Evidence, Json};
use ep_core::Digest;
use serde_json::{Value, json};

use crate::mock::{Mock, reply};
use crate::recorded::{exchanges, matches_route};

const FILES: [&str; 12] = [
    "delegations",
    "commits",
    "handshakes",
    "client-python",
    "client-mcp",
    "discovery",
    "register",
    "receipts",
    "trust",
    "disputes",
    "identity",
    "commitment-proofs",
];

fn successes(path: &str) -> impl Iterator<Item = Value> {
    let all = FILES.into_iter().flat_map(exchanges);
    all.filter(move |exchange| {
        exchange["response"]["status"].as_u64() < Some(300)
            && exchange["request"]["path"].as_str().unwrap().starts_with(path)
    })
}

fn typed<T: serde::de::DeserializeOwned>(value: &Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap_or_else(|error| panic!("{error}: {value}"))
}

/// Sends the recorded request through a client, to a mock that returns the recorded response.
fn replayed<O: ep_client::Callable>(exchange: &Value) -> O::Reply {
    let (request, response) = (exchange["request"].clone(), exchange["response"].clone());
    let url: reqwest::Url =
        format!("http://localhost{}", request["path"].as_str().unwrap()).parse().unwrap();
    let mut members = request["body"].as_object().cloned().unwrap_or_default();
    let in_path = O::ROUTE.path.split('/').zip(url.path().split('/'));
    members.extend(
        in_path.filter_map(|(name, part)| {
            Some((name.strip_prefix('{')?.replace('}', ""), json!(part)))
        }),
    );
    members.extend(url.query_pairs().map(|(name, value)| (name.into_owned(), json!(value))));

    let mock = Mock::new(move |received, _| {
        assert_eq!(received.path().replace("%2C", ","), request["path"]);
        for (name, recorded) in request["body"].as_object().into_iter().flatten() {
            // Our client writes times with milliseconds, and the recording does not.
            let sent: Value =
                serde_json::from_str(&received.body.replace(":00.000Z", ":00Z")).unwrap();
            assert_eq!(&sent[name], recorded, "{name}");
        }
        reply(response["status"].as_u64().unwrap(), "", &response["body"])
    });
    let client = Client::builder().remote(&mock.url, "ep_live_0123").build().unwrap();
    client
        .send(typed::<O>(&members.into()))
        .unwrap_or_else(|error| panic!("{}: {error}", exchange["name"]))
}

/// Replays each successful exchange under `prefixes`. Returns how many were replayed, and the paths
/// that have no operation here.
fn replay_all(prefixes: &[&str]) -> (usize, Vec<String>) {
    use api::*;
    let (mut read, mut others) = (0, Vec::new());
    for exchange in prefixes.iter().copied().flat_map(successes) {
        let (request, before) = (&exchange["request"], read);
        let whole = request["path"].as_str().unwrap();
        let path = whole.split('?').next().filter(|_| !whole.ends_with("?view=capability"));
        macro_rules! replay {
            ($($request:ident => $reply:ty, $columns:tt;)+) => {$(
                if read == before && request["method"] == $request::ROUTE.method && path.is_some_and(|path| matches_route($request::ROUTE.path, path)) {
                    let _ = replayed::<$request>(&exchange);
                    read += 1;
                }
            )+};
        }
        ep_core::operations!(replay);
        others.extend((read == before).then(|| whole.to_owned()));
    }
    (read, others)
}

#[test]
#[ignore = "needs EP_SHARED"]
fn the_client_sends_each_recorded_request_and_reads_its_reply() {
    let (read, others) = replay_all(&["/api/delegations", "/api/commit", "/api/handshake"]);
    assert!(read >= 60 && others.is_empty(), "{read} {others:?}");
}

#[test]
#[ignore = "needs EP_SHARED"]
fn the_client_reads_the_recorded_registry() {
    let (read, others) = replay_all(&[
        "/api/entities",
        "/api/keys",
        "/api/leaderboard",
        "/api/receipts",
        "/api/verify",
        "/api/trust/",
        "/api/policies",
        "/api/disputes",
        "/api/identity",
    ]);
    assert_eq!(
        others,
        [
            "/api/entities/acme-logistics/auto-receipt",
            "/api/trust/profile/freight-agent-7?view=capability",
            "/api/identity/principal/northwind-treasury/agents"
        ]
    );
    assert_eq!(read, 68);
}

#[test]
#[ignore = "needs EP_SHARED"]
fn a_preflight_that_upstream_allows_with_failed_checks_is_read_as_a_denial() {
    let mut exchange = successes(api::Preflight::ROUTE.path).next().unwrap();
    exchange["response"]["body"]["decision"] = json!("allow");
    assert_eq!(replayed::<api::Preflight>(&exchange).decision.to_string(), "deny");
}

#[test]
#[ignore = "needs EP_SHARED"]
fn what_upstream_calls_valid_is_not_read_as_permission() {
    let named =
        |path, name: &str| successes(path).find(|exchange| exchange["name"] == name).unwrap();
    let (review, out_of_scope) =
        (named("/api/commit", "verify it"), named("/api/delegations", "verify out of scope"));
    assert_eq!(
        [&review, &out_of_scope].map(|exchange| &exchange["response"]["body"]["valid"]),
        [true; 2]
    );
    assert_eq!(replayed::<api::VerifyCommit>(&review).reasons, ["decision_review"]);
    assert!(!replayed::<api::VerifyCommit>(&review).valid);
    assert!(!replayed::<api::VerifyDelegation>(&out_of_scope).valid);
    assert!(replayed::<api::VerifyCommit>(&named("/api/commit", "verify")).valid);

    let mock = Mock::new(|_, _| String::new());
    let client = Client::builder().remote(&mock.url, "ep_live_0123").build().unwrap();
    let unheeded = client.send(api::VerifyCommit::new("").spend(true));
    assert_eq!(
        (unheeded.unwrap_err().to_string().contains("`spend`"), mock.calls_to("")),
        (true, 0)
    );
}

#[test]
#[ignore = "needs EP_SHARED"]
fn every_recorded_commit_verifies_under_the_published_key() {
    let pins =
        replayed::<api::GetCommitKeys>(&successes(api::GetCommitKeys::ROUTE.path).next().unwrap())
            .pins();
    let bodies = successes("/api/commit").map(|exchange| exchange["response"]["body"].clone());
    let bodies = Vec::from_iter(bodies.filter(|body| body["commit"].is_object()));
    for body in &bodies {
        let verify = |text: String| Evidence::parse(&text).unwrap().verify(&pins);
        let report = verify(body.to_string());
        let is_leave =
            body["commit"]["decision"] == "allow" && body["commit"]["status"] == "active";
        assert_eq!(report.statement().unwrap().grants, is_leave);
        assert!(
            verify(typed::<ep_client::commit::Commit>(&body["commit"]).to_json().to_string())
                .valid()
        );
        assert!(
            !verify(body.to_string().replace(r#""principal_id":null"#, r#""principal_id":"x""#))
                .valid()
        );
    }
    assert!(bodies.len() >= 9, "{}", bodies.len());
}

#[test]
#[ignore = "needs EP_SHARED"]
fn every_recorded_binding_is_computed_again() {
    let opened = Vec::from_iter(successes("/api/handshake").filter(|exchange| {
        exchange["request"]["path"] == "/api/handshake"
            && exchange["response"]["body"]["policy_hash"].is_string()
    }));
    for exchange in &opened {
        let asked: api::OpenHandshake = typed(&exchange["request"]["body"]);
        let view: api::HandshakeView = typed(&exchange["response"]["body"]);
        let (recorded, digest) =
            (view.binding.unwrap(), |text: &str| text.parse::<Digest>().unwrap());
        let payload =
            asked.payload.clone().map_or_else(|| Json::parse("{}").unwrap(), |payload| payload.0);
        let parties = asked.parties.iter().map(|party| (party.role, &party.entity_ref));
        let policy_hash = digest(&view.policy_hash.unwrap());
        let ours = Binding::new(
            &asked.subject(),
            parties,
            &payload,
            policy_hash,
            digest(&recorded.nonce),
            recorded.expires_at,
        );
        assert_eq!(
            (ours.unwrap(), Some(asked.subject().action_hash())),
            (recorded, view.action_hash)
        );
    }
    assert!(opened.len() >= 7, "{}", opened.len());
}
