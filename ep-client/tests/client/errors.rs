//! Tests that errors say which kind of input was bad, and keep their causes.

use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::io;

use ep_client::api::{ApplyPolicy, CreateKey, Permission};
use ep_client::keys::PublicKey;
use ep_client::{
    Action, Client, Connection, Error, Evidence, InputKind, NotExecuted, Pins, ToolError, api,
};

use crate::mock::Mock;
use crate::remote::Served;

fn causes<'a>(
    error: &'a (dyn StdError + 'static),
) -> impl Iterator<Item = &'a (dyn StdError + 'static)> {
    std::iter::successors(error.source(), |cause| (*cause).source())
}

#[test]
fn bad_json_keys_and_evidence_have_their_own_kinds() {
    assert_eq!(Action::parse("pay", "{").unwrap_err().kind(), InputKind::Json);
    assert_eq!("nonsense".parse::<PublicKey>().unwrap_err().kind(), InputKind::Key);
    assert_eq!(Pins::parse("{").unwrap_err().kind(), InputKind::Key);
    assert_eq!(Evidence::parse("{").unwrap_err().kind(), InputKind::Evidence);
    assert_eq!(Evidence::parse("{}").unwrap_err().kind(), InputKind::Evidence);
    assert_eq!(Action::parse("", "{}").unwrap_err().kind(), InputKind::Other);

    let home = tempfile::tempdir().unwrap();
    let ep = Client::builder().home(home.path()).build().unwrap();
    let keyed_by_pairs = BTreeMap::from([((1, 2), 3)]);
    let Err(Error::Invalid(error)) = ep.guard("pay", keyed_by_pairs, Ok) else {
        panic!("not invalid")
    };
    assert_eq!(error.kind(), InputKind::Json);
}

#[test]
fn a_bad_policy_has_its_kind_embedded_and_over_http() {
    let served = Served::new();
    let create_key = CreateKey::new("admin".parse().unwrap(), [Permission::Admin].into());
    let key = served.operator.call(create_key).unwrap().secret.0;
    let base = format!("http://{}", served.address).parse().unwrap();
    let remote = Connection::remote(&base, &key).unwrap();
    for gate in [&served.operator, &remote] {
        let Err(api::Error::Invalid(error)) = gate.call(ApplyPolicy::new("[[rule")) else {
            panic!("not invalid")
        };
        assert_eq!(error.kind(), InputKind::Policy);
    }
}

#[test]
fn a_tools_error_is_the_source() {
    let served = Served::new();
    let ep = served.client(&format!("http://{}", served.address));
    let fail =
        |number, error: ToolError| ep.guard("pay", number, |_| Err::<(), _>(error)).unwrap_err();

    let failed = fail(1, io::Error::other("declined").into());
    assert!(failed.source().unwrap().is::<io::Error>());

    let not_executed = fail(2, NotExecuted::because(io::Error::other("offline")).into());
    let chain = Vec::from_iter(causes(&not_executed));
    assert!(chain[0].is::<NotExecuted>() && chain[1].is::<io::Error>());
}

#[test]
fn an_unusable_home_has_an_io_error_as_its_source() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for home in [file.path().join("home"), "".into()] {
        let error = Client::builder().home(home).build().unwrap_err();
        assert!(causes(&error).any(|cause| cause.is::<io::Error>()), "{error:?}");
    }
}

#[test]
fn a_network_error_is_the_source_and_holds_no_url_or_key() {
    let hangs_up = Mock::new(|_, _| String::new());
    let base = format!("{}/private-path", hangs_up.url).parse().unwrap();
    let gate = Connection::remote(&base, "private-key").unwrap();
    let error = gate.call(api::Freeze::new()).unwrap_err();
    assert!(error.source().unwrap().is::<reqwest::Error>());
    for cause in causes(&error) {
        assert!(!format!("{cause} {cause:?}").contains("private"), "{cause:?}");
    }
}
