//! Pinned definitions of tools. An agent pins the first one, and any change needs a signature.

mod continuation;
mod normalize;
mod references;

use std::collections::BTreeMap;

use ep_core::api::{ChangedTools, ProposeTool, SeeTools};
use ep_core::base::json::Exact;
use ep_core::gate::{RequestOptions, RequestView};
use ep_core::ledger::EventKind;
use ep_core::{ActionName, Code, InputError, Json};

use self::normalize::normalize_definition;
use crate::admin::changes::{Change, pin_tool, propose};
use crate::caller::Permitted;
use crate::{Error, Perform};

impl Perform for SeeTools {
    fn perform(self, caller: &Permitted) -> Result<ChangedTools, Error> {
        if self.tools.len() > Self::MAX_TOOLS {
            return Err(InputError::new(format!("tools: at most {}", Self::MAX_TOOLS)).into());
        }
        let mut listed = Vec::new();
        for (action, Exact(definition)) in &self.tools {
            listed.push((action.clone(), canonical_definition(action, definition)?));
        }
        let changed = caller.write(move |txn, _| {
            let mut changed = BTreeMap::new();
            for (action, text) in listed {
                let known = txn.store.tool_definitions(&action)?;
                if known.is_empty() {
                    pin_tool(txn, &action, &text, EventKind::ToolSeen)?;
                } else if !known.contains(&text) {
                    changed.insert(action, known);
                }
            }
            Ok(changed)
        })?;
        // Comparing large schemas is slow, so it is done without the write lock.
        let mut reply = ChangedTools {
            changed: Default::default(),
            reworded: Default::default(),
            pinned: Default::default(),
        };
        for (action, Exact(definition)) in self.tools {
            if let Some(known) = changed.get(&action) {
                report_change(&mut reply, action, &definition, known)?;
            }
        }
        Ok(reply)
    }
}

/// Adds a changed tool to `reply`, with the pinned definition to use in its place. That is the
/// newest of `known` that differs from `now` only in wording, or else the newest of all.
fn report_change(
    reply: &mut ChangedTools,
    action: ActionName,
    now: &Json,
    known: &[String],
) -> Result<(), InputError> {
    let known = known.iter().map(|text| Json::parse(text)).collect::<Result<Vec<_>, _>>()?;
    let shape = normalize_definition(now);
    let same_shape = known.iter().rfind(|each| normalize_definition(each) == shape);
    if same_shape.is_some() {
        reply.reworded.push(action.clone());
    }
    if let Some(pinned) = same_shape.or(known.last()) {
        reply.pinned.insert(action.clone(), Exact(pinned.clone()));
    }
    reply.changed.push(action);
    Ok(())
}

impl Perform for ProposeTool {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        let Self { action, definition: Exact(now), .. } = self;
        let text = canonical_definition(&action, &now)?;
        caller.write(move |txn, caller| {
            let known = txn.store.tool_definitions(&action)?;
            let was = match known.last() {
                Some(newest) if !known.contains(&text) => Json::parse(newest)?,
                _ => {
                    return Err(Code::WrongStatus
                        .because(format!("{action} has not changed"))
                        .into());
                }
            };
            let members = was.members();
            let differing = members.filter(|(name, old)| now.get(name) != *old);
            let was = Json::Object(differing.map(|(name, old)| (name, old.clone())).collect());
            let change = Change::AcceptTool { tool: action, was: Exact(was), now: Exact(now) };
            propose(txn, caller.agent()?, change.to_action()?, RequestOptions::default())
        })
    }
}

/// `definition` as canonical JSON. Fails if that is too long.
fn canonical_definition(action: &ActionName, definition: &Json) -> Result<String, InputError> {
    let text = definition.canonical();
    if text.len() > SeeTools::MAX_BYTES {
        return Err(InputError::new(format!(
            "the definition of {action} is over {} bytes",
            SeeTools::MAX_BYTES
        )));
    }
    Ok(text)
}
