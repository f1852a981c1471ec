//! Four kinds of record, as JSON, by URI.

use ep_client::api::{GetProfile, VerifyDelegation, VerifyReceipt};
use ep_client::{Client, Error, Json};
use ep_core::object;
use percent_encoding::percent_decode_str;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, ResourceContents, ResourceTemplate};

use super::Session;
use crate::serving::internal;

const JSON: &str = "application/json";

type Read = fn(&Client, &str) -> Result<Json, Error>;

const KINDS: [(&str, &str, Read); 4] = [
    ("entity", "An entity's trust profile", profile),
    ("score", "Its score, confidence and evidence", score),
    ("receipt", "A behavioural receipt as it is checked, or a request's offline receipt", receipt),
    ("delegation", "A delegation, and whether it is in force", delegation),
];

pub(super) fn templates() -> Vec<ResourceTemplate> {
    let template = |(kind, about, _): (&str, &str, Read)| {
        ResourceTemplate::new(format!("{kind}://{{id}}"), kind)
            .with_description(about)
            .with_mime_type(JSON)
    };
    KINDS.map(template).into()
}

pub(super) fn read(session: &Session, uri: &str) -> Result<ReadResourceResult, ErrorData> {
    let missing = |problem: String| ErrorData::resource_not_found(problem, None);
    let found = KINDS
        .into_iter()
        .find_map(|(kind, _, read)| Some((read, uri.strip_prefix(kind)?.strip_prefix("://")?)));
    let (read, id) = found.ok_or_else(|| {
        missing("a URI begins entity://, score://, receipt:// or delegation://".to_owned())
    })?;
    let record = session.ep().and_then(|ep| read(ep, &percent_decode_str(id).decode_utf8_lossy()));
    let record = record.map_err(|error| match error {
        Error::Unavailable(_) => internal(error),
        _ => missing(error.to_string()),
    })?;
    Ok(ReadResourceResult::new(vec![
        ResourceContents::text(record.to_string(), uri).with_mime_type(JSON),
    ]))
}

fn profile(ep: &Client, id: &str) -> Result<Json, Error> {
    Ok(Json::from_serialize(&ep.send(GetProfile::new(id.parse()?))?)?)
}

fn score(ep: &Client, id: &str) -> Result<Json, Error> {
    let profile = profile(ep, id)?;
    let members = [
        ("confidence", "current_confidence"),
        ("effective_evidence", "effective_evidence_current"),
        ("entity_id", "entity_id"),
        ("established", "historical_establishment"),
        ("score", "score"),
    ];
    Ok(members
        .into_iter()
        .fold(object! {}, |score, (name, source)| score.with(name, profile.get(source).clone()))
        .into())
}

fn receipt(ep: &Client, id: &str) -> Result<Json, Error> {
    match id.parse() {
        Ok(request) => ep.receipt(&request),
        Err(_) => Ok(Json::from_serialize(&ep.send(VerifyReceipt::new(id.parse()?))?)?),
    }
}

fn delegation(ep: &Client, id: &str) -> Result<Json, Error> {
    let asked = VerifyDelegation::new(id);
    Ok(Json::from_serialize(&ep.send(asked)?)?)
}
