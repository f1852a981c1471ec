//! Prints every operation and offline function with its types, for `bindings/generate.py`.

#[allow(clippy::wildcard_imports, reason = "the tables name every type of the modules")]
use ep_client::api::*;
use ep_client::handshake::IssuerProof;
use ep_core::Digest;
#[allow(clippy::wildcard_imports, reason = "the tables name every type of the modules")]
use ep_facade::offline::*;
use schemars::SchemaGenerator;
use serde_json::json;

fn main() {
    let mut types = SchemaGenerator::default();
    macro_rules! describe {
        ($($request:ident => $reply:ty $(, $columns:tt)?;)+) => {
            vec![$(json!({
                "name": stringify!($request),
                "members": <$request as schemars::JsonSchema>::json_schema(&mut types),
                "reply": types.subschema_for::<$reply>(),
            })),+]
        };
    }
    macro_rules! routes {
        ($($request:ident => $reply:ty, $columns:tt;)+) => { [$($request::ROUTE),+] };
    }
    let routes = serde_json::Map::from_iter(ep_core::operations!(routes).map(|route| {
        let permission = match route.access {
            Access::Needs(permission) => Some(permission),
            Access::Open | Access::Lookup | Access::Keyed => None,
        };
        (route.name.to_owned(), json!({ "path": route.path, "permission": permission }))
    }));
    let (operations, functions) = (ep_core::operations!(describe), ep_facade::functions!(describe));
    println!(
        "{}",
        json!({ "operations": operations, "functions": functions, "routes": routes, "types": types.take_definitions(true) })
    );
}
