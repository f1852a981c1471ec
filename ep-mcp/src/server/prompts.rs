//! The three MCP prompts, each of which leads a model through the registry's tools.

use ep_core::base::visible::Quoted;
use rmcp::ErrorData;
use rmcp::model::{
    self, GetPromptRequestParams, GetPromptResult, PromptArgument, PromptMessage, Role,
};

use super::HOW_TO_ENABLE_REGISTRY;

struct PromptTemplate {
    name: &'static str,
    description: &'static str,
    /// The name of each argument, and whether it is required.
    arguments: &'static [(&'static str, bool)],
    steps: &'static str,
}

const PROMPTS: [PromptTemplate; 3] = [
    PromptTemplate {
        name: "trust_decision",
        description: "Decide whether to trust an entity with an action",
        arguments: &[("entity_id", true), ("action", true), ("value_usd", false)],
        steps: "Call ep_trust_gate with the values below. If it allows, read ep_trust_profile \
            too. Conclude ALLOW, REVIEW or DENY, never more leniently than the gate, and name \
            the signals that decided. On DENY, say what the entity lacks, and give the appeal \
            path.",
    },
    PromptTemplate {
        name: "receipt_quality_check",
        description: "Write an accurate receipt, with the user",
        arguments: &[("entity_id", true), ("transaction_ref", true)],
        steps: "Read ep_trust_profile for the entity below. Ask me what happened next in this \
            dealing, and for ratings of delivery, product, price and returns. Point out any \
            that do not fit, such as a good delivery that was abandoned. A receipt cannot be \
            deleted, so call ep_submit_receipt only once I have confirmed it.",
    },
    PromptTemplate {
        name: "install_decision",
        description: "Review a plugin or package before it is installed",
        arguments: &[("entity_id", true), ("install_context", false)],
        steps: "Call ep_install_preflight for the software below, then ep_lineage and \
            ep_trust_profile. Take the install to be in production unless it says otherwise. \
            Conclude INSTALL, REVIEW or DENY, never more leniently than the preflight. Unless \
            it is INSTALL, list what I should look into.",
    },
];

pub(super) fn list() -> Vec<model::Prompt> {
    let to_entry = |PromptTemplate { name, description, arguments, .. }| {
        let arguments = arguments
            .iter()
            .map(|(name, is_required)| PromptArgument::new(*name).with_required(*is_required));
        model::Prompt::new(name, Some(description), Some(arguments.collect()))
    };
    PROMPTS.map(to_entry).into()
}

/// Renders a prompt. The user's values are quoted and come after the steps, so that they are not
/// taken for instructions.
pub(super) fn get(
    params: &GetPromptRequestParams,
    includes_registry: bool,
) -> Result<GetPromptResult, ErrorData> {
    let invalid = |problem: String| ErrorData::invalid_params(problem, None);
    let prompt = PROMPTS.into_iter().find(|prompt| prompt.name == params.name);
    let prompt = prompt.ok_or_else(|| {
        invalid(format!("there is no prompt {:.100}", Quoted(&params.name).to_string()))
    })?;
    let mut text = format!("{}\n", prompt.steps);
    for (name, is_required) in prompt.arguments {
        let value = params.arguments.as_ref().and_then(|given| given.get(*name));
        match value.filter(|value| *value != "") {
            Some(value) => {
                text +=
                    &format!("\n{name}: {}", Quoted(value.as_str().unwrap_or(&value.to_string())))
            }
            None if *is_required => return Err(invalid(format!("{} needs {name}", prompt.name))),
            None => {}
        }
    }
    if !includes_registry {
        text += &format!(
            "\n\nSome of these tools are turned off here, so tell me this first: \
             {HOW_TO_ENABLE_REGISTRY}"
        );
    }
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)])
        .with_description(prompt.description))
}
