//! Replays upstream's recorded HTTP exchanges against the client.
//!
//! The recordings are in the folder that `EP_SHARED` names, so these tests run only with
//! `--ignored`.

use std::path::Path;

use ep_client::{Action, Client, Connection, Error, Json, Outcome, Status, api};
use serde_json::{Value, json};

use crate::mock::{Mock, reply};

const GATE_FILES: [&str; 7] = [
    "guard-approve",
    "guard-expiry",
    "guard-policy",
    "guard-quorum",
    "guard-reject",
    "errors",
    "client-python",
];

pub(crate) fn exchanges(file: &str) -> Vec<Value> {
    let path =
        Path::new(&std::env::var("EP_SHARED").unwrap()).join(format!("vectors/http/{file}.json"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Builds the recorded response, with an expiry time that does not depend on the recording's age.
/// Hashed fields are unchanged.
fn replay(exchange: &Value) -> String {
    let (response, mut body) = (&exchange["response"], exchange["response"]["body"].clone());
    if let Some(deadline) = body.get_mut("expires_at") {
        *deadline = json!(if exchange["fault"] == "expiry-hidden" {
            "2020-01-01T00:00:00.000Z"
        } else {
            "2999-01-01T00:00:00.000Z"
        });
    }
    reply(
        response["status"].as_u64().unwrap(),
        "",
        if body.is_null() { "<html>".to_owned() } else { body.to_string() },
    )
}

/// Starts a mock of upstream that answers each route with the matching exchange from `names`.
fn upstream(file: &str, names: &[&str]) -> (Mock, Client, Action) {
    let all = exchanges(file);
    let chosen = Vec::from_iter(
        names
            .iter()
            .map(|name| all.iter().find(|exchange| exchange["name"] == *name).unwrap().clone()),
    );
    let mut args = chosen[0]["request"]["body"].clone();
    let name = args.as_object_mut().unwrap().remove("action_type").unwrap();
    let mock = Mock::new(move |received, _| {
        replay(
            chosen.iter().find(|exchange| exchange["request"]["path"] == received.path()).unwrap(),
        )
    });
    let client = Client::builder()
        .remote(&mock.url, "ep_live_0123")
        .approver("dana@northwind.example")
        .build()
        .unwrap();
    (mock, client, Action::new(name.as_str().unwrap(), &args).unwrap())
}

pub(crate) fn matches_route(pattern: &str, path: &str) -> bool {
    let (pattern, path) = (pattern.split('/'), path.split('/'));
    pattern.clone().count() == path.clone().count()
        && pattern.zip(path).all(|(wanted, part)| wanted == part || wanted.starts_with('{'))
}

#[test]
#[ignore = "needs EP_SHARED"]
fn every_recorded_success_on_the_gates_routes_is_read_as_its_type() {
    use api::*;
    let mut read = 0;
    for exchange in GATE_FILES
        .into_iter()
        .flat_map(exchanges)
        .filter(|exchange| exchange["response"]["status"].as_u64() < Some(300))
    {
        let (request, body) =
            (&exchange["request"], Json::from_serialize(&exchange["response"]["body"]).unwrap());
        macro_rules! read_as {
            ($($request:ident => $reply:ty, $columns:tt;)+) => {$(
                if request["method"] == $request::ROUTE.method && matches_route($request::ROUTE.path, request["path"].as_str().unwrap()) {
                    assert!(body.to_typed::<$reply>().is_ok(), "{}: {:?}", exchange["name"], body.to_typed::<$reply>().err());
                    read += 1;
                }
            )+};
        }
        ep_core::operations!(read_as);
    }
    assert!(read >= 50, "{read}");
}

#[test]
#[ignore = "needs EP_SHARED"]
fn every_recorded_error_has_its_code_and_its_words() {
    let files = GATE_FILES.into_iter().chain(["handshakes", "commits", "delegations"]);
    let errors = Vec::from_iter(
        files
            .flat_map(exchanges)
            .filter(|exchange| exchange["response"]["status"].as_u64() >= Some(400)),
    );
    let answers = errors.clone();
    let mock = Mock::new(move |_, count| replay(&answers[count]));
    let gate = Connection::remote(&mock.url.parse().unwrap(), "ep_live_0123").unwrap();
    for exchange in &errors {
        let (status, body) =
            (exchange["response"]["status"].as_u64().unwrap(), &exchange["response"]["body"]);
        let code = body["code"]
            .as_str()
            .or(body["error"]["code"].as_str())
            .or(body["type"].as_str().map(|kind| kind.rsplit('/').next().unwrap()));
        let code = code.map_or(format!("http_{status}"), str::to_owned);
        match gate.call(api::Freeze::new()).unwrap_err() {
            api::Error::Api(problem) => assert_eq!(
                (u64::from(problem.status), problem.code, problem.detail.is_empty()),
                (status, code, false)
            ),
            api::Error::Unavailable(cause) => {
                assert!(status >= 500 && cause.to_string().contains(&code), "{cause}")
            }
            other => panic!("{}: {other:?}", exchange["name"]),
        }
    }
    assert!(errors.len() >= 60, "{}", errors.len());
}

#[test]
#[ignore = "needs EP_SHARED"]
fn a_signed_request_runs_once_and_is_attested() {
    let flow = [
        "mint an $82,000 wire",
        "signoff request",
        "state after approval",
        "consume",
        "execution",
        "evidence after consume",
    ];
    let (mock, client, action) = upstream("guard-approve", &flow);
    let Err(Error::Pending(request)) = client.call().id("c").permit(&action) else {
        panic!("not pending")
    };
    assert!(request.url.unwrap().starts_with(&format!("{}/signoff/sig_", mock.url)));
    client.call().id("c").permit(&action).unwrap().report(Outcome::Succeeded, None).unwrap();
    assert!(matches!(client.call().id("c").permit(&action), Err(Error::AlreadyDone { .. })));
    assert_eq!(
        ["/trust-receipts", "/consume", "/execution"].map(|route| mock.calls_to(route)),
        [1; 3]
    );
    assert!(client.receipt(&request.id).unwrap().get("@version").is("EP-RECEIPT-v1"));
}

#[test]
#[ignore = "needs EP_SHARED"]
fn a_field_that_upstream_drops_or_changes_stops_the_action() {
    for (name, value) in
        [("memo", json!("unheard of")), ("amount", json!(1)), ("action_type", json!("other"))]
    {
        let (mock, client, action) = upstream(
            "guard-policy",
            &["mint needing no signoff, organization_id omitted", "its state", "consume it"],
        );
        let args = action
            .args()
            .as_object()
            .unwrap()
            .clone()
            .with(name, Json::from_serialize(&value).unwrap());
        let error = client
            .call()
            .permit(&Action::from_json(action.name().as_str(), args.into()).unwrap())
            .unwrap_err();
        assert_eq!(
            (error.code().as_str(), error.to_string().contains(name), mock.calls_to("/consume")),
            ("action_mismatch", true, 0)
        );
        assert!(client.call().permit(&action).is_ok());
    }
}

#[test]
#[ignore = "needs EP_SHARED"]
fn no_fault_is_taken_for_authorization() {
    let denied = [
        "mint denied by a risk flag",
        "state of the denied receipt afterwards",
        "consume the denied receipt",
        "evidence of the denied receipt afterwards",
    ];
    let one_of_two = [
        "mint $1.4M without a quorum policy",
        "signoff request",
        "state after one approval",
        "consume with one approval",
        "evidence with one of two approvals",
    ];
    for (file, names, expected) in [
        ("guard-policy", &denied[..], Status::Denied),
        ("guard-quorum", &one_of_two, Status::Pending),
    ] {
        let (mock, client, action) = upstream(file, names);
        let id = client.request(&action).unwrap().id;
        assert!(
            client.call().permit(&action).is_err()
                && client.consume(&id, &action).is_err()
                && client.receipt(&id).is_err()
        );
        assert_eq!(
            (client.get(&id).unwrap().status, mock.calls_to("/consume")),
            (expected, usize::from(expected == Status::Pending))
        );
    }
    for (name, code) in [
        ("mint in observe mode", "policy_denied"),
        ("mint an amount with cents", "authority_unreachable"),
    ] {
        let (mock, client, action) = upstream("guard-policy", &[name]);
        assert_eq!(
            (client.call().permit(&action).unwrap_err().code().as_str(), mock.calls_to("")),
            (code, 1)
        );
    }
}

#[test]
#[ignore = "needs EP_SHARED"]
fn a_hidden_expiry_shows() {
    let (minted, later) = (exchanges("guard-policy"), exchanges("guard-expiry"));
    let mut args = minted[0]["request"]["body"].clone();
    let (name, _) = (
        args.as_object_mut().unwrap().remove("action_type").unwrap(),
        args.as_object_mut().unwrap().remove("expires_in_sec"),
    );
    let mock = Mock::new(move |_, count| replay([&minted[0], &minted[1], &later[0]][count]));
    let client = Client::builder().remote(&mock.url, "ep_live_0123").build().unwrap();
    let id = client.request(&Action::new(name.as_str().unwrap(), &args).unwrap()).unwrap().id;
    assert_eq!(client.get(&id).unwrap().status, Status::Expired);
}
