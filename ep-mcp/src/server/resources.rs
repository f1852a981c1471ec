//! The MCP resources: entities, scores, receipts and delegations, as JSON by URI.

use ep_client::api::{GetProfile, VerifyDelegation, VerifyReceipt};
use ep_client::{Client, Error, Json};
use ep_core::object;
use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, ResourceContents, ResourceTemplate};

use super::GateSession;
use crate::server_common::internal_error;

const JSON: &str = "application/json";

/// The resources under one URI scheme.
struct ResourceKind {
    scheme: &'static str,
    description: &'static str,
    /// Fetches the record with this id.
    read: fn(&Client, &str) -> Result<Json, Error>,
}

const KINDS: [ResourceKind; 4] = [
    ResourceKind { scheme: "entity", description: "An entity's trust profile", read: profile },
    ResourceKind {
        scheme: "score",
        description: "Its score, confidence and evidence",
        read: score,
    },
    ResourceKind {
        scheme: "receipt",
        description: "A behavioural receipt as it is checked, or a request's offline receipt",
        read: receipt,
    },
    ResourceKind {
        scheme: "delegation",
        description: "A delegation, and whether it is in force",
        read: delegation,
    },
];

pub(super) fn templates() -> Vec<ResourceTemplate> {
    let template = |ResourceKind { scheme, description, .. }| {
        ResourceTemplate::new(format!("{scheme}://{{id}}"), scheme)
            .with_description(description)
            .with_mime_type(JSON)
    };
    KINDS.map(template).into()
}

pub(super) fn read(session: &GateSession, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let missing = |problem: String| ErrorData::resource_not_found(problem, None);
    let found = KINDS
        .into_iter()
        .find_map(|kind| Some((kind.read, uri.strip_prefix(kind.scheme)?.strip_prefix("://")?)));
    let (read, id) = found.ok_or_else(|| {
        missing("a URI begins entity://, score://, receipt:// or delegation://".to_owned())
    })?;
    let record = session.ep().and_then(|ep| read(ep, &percent_decode_str(id).decode_utf8_lossy()));
    let record = record.map_err(|error| match error {
        Error::Unavailable(_) => internal_error(error),
        _ => missing(error.to_string()),
    })?;
    let mut contents = vec![ResourceContents::text(record.to_string(), uri).with_mime_type(JSON)];
    if session.options.demo.is_some() {
        // The label is apart from the record, which may be signed.
        contents.push(ResourceContents::text(super::demo::LABEL, uri).with_mime_type("text/plain"));
    }
    Ok(ReadResourceResult::new(contents))
}

fn profile(ep: &Client, id: &str) -> Result<Json, Error> {
    Ok(Json::from_serialize(&ep.send(GetProfile::new(id.parse()?))?)?)
}

fn score(ep: &Client, id: &str) -> Result<Json, Error> {
    let profile = profile(ep, id)?;
    // Each member's name here, and its name in the profile.
    let members = [
        ("confidence", "current_confidence"),
        ("effective_evidence", "effective_evidence_current"),
        ("entity_id", "entity_id"),
        ("established", "historical_establishment"),
        ("score", "score"),
    ];
    let mut score = object! {};
    for (name, source) in members {
        score = score.with(name, profile.get(source).clone());
    }
    Ok(score.into())
}

/// `id` is either a request's or a behavioural receipt's.
fn receipt(ep: &Client, id: &str) -> Result<Json, Error> {
    match id.parse() {
        Ok(request) => ep.receipt(&request).map(Json::from),
        Err(_) => Ok(Json::from_serialize(&ep.send(VerifyReceipt::new(id.parse()?))?)?),
    }
}

fn delegation(ep: &Client, id: &str) -> Result<Json, Error> {
    let args = VerifyDelegation::new(id);
    Ok(Json::from_serialize(&ep.send(args)?)?)
}
