//! Turns an action into upstream's `Mint` operation, and checks what upstream bound. The check is
//! needed because upstream silently drops the fields that it does not know.

use ep_core::api::{KEY_PREFIX, Mint, Minted};
use ep_core::base::json::Exact;
use ep_core::base::visible::Quoted;
use ep_core::{Action, Code, Digest, InputError, Json, Refusal};

/// The arguments become the members of the `Mint`. Upstream requires a target, so the action's name is
/// used if the arguments have none.
pub(super) fn mint(action: &Action) -> Result<Mint, InputError> {
    let is_plain = action.command().is_none() && action.context().is_none();
    let arguments = action.args().as_object().filter(|_| is_plain);
    let arguments = arguments.ok_or_else(|| {
        InputError::new(format!(
            "the API key does not begin {KEY_PREFIX}, so it is taken for upstream's, whose API can bind only an object of arguments, and no command or context"
        ))
    })?;
    let name = Json::from(action.name());
    let members = [("target_resource_id", &name)]
        .into_iter()
        .chain(arguments.iter())
        .chain([("action_type", &name)]);
    Ok(Mint::new(members.map(|(name, value)| (name.to_owned(), Exact(value.clone()))).collect()))
}

/// Refuses a reply that does not bind the action's name and every one of its arguments.
pub(super) fn check(minted: &Minted, action: &Action) -> Result<(), Refusal> {
    let bound = &minted.canonical_action;
    let is_bound = |name: &str, value: &Json| match name {
        "before_state" | "after_state" => {
            bound.get(&format!("{name}_hash")).as_parsed() == Some(Digest::of_json(value))
        }
        _ => bound.member(name) == Some(value),
    };
    let arguments = action.args().members();
    let lost = Vec::from_iter(
        arguments
            .filter(|(name, value)| !is_bound(name, value))
            .map(|(name, _)| Quoted(name).to_string()),
    );
    let reason = if minted.action_hash.parse().ok() != Some(Digest::of_json(bound)) {
        "the server's action_hash is not that of the action that it returned".to_owned()
    } else if !bound.get("action_type").is(action.name().as_str()) {
        "the server bound an action of another name".to_owned()
    } else if !lost.is_empty() {
        format!(
            "the server dropped or changed {}, so an approval would not cover it",
            lost.join(", ")
        )
    } else {
        return Ok(());
    };
    Err(Code::ActionMismatch.because(reason))
}
