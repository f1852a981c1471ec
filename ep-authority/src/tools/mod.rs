//! Remembering tools' definitions. An agent can add the first; only a signature adds another.

mod continuation;
mod wording;

use ep_core::api::{ChangedTools, ProposeTool, SeeTools};
use ep_core::base::json::Exact;
use ep_core::gate::{RequestOptions, RequestView};
use ep_core::ledger::EventKind;
use ep_core::{ActionName, Code, InputError, Json};

use self::wording::without_wording;
use crate::admin::changes::{Change, pin_tool, propose};
use crate::caller::Permitted;
use crate::{Error, Perform};

impl Perform for SeeTools {
    fn perform(self, caller: &Permitted) -> Result<ChangedTools, Error> {
        if self.tools.len() > Self::MAX_TOOLS {
            return Err(InputError::new(format!("tools: at most {}", Self::MAX_TOOLS)).into());
        }
        caller.write(move |txn, _| {
            let (changed, reworded, pinned) = Default::default();
            let mut reply = ChangedTools { changed, reworded, pinned };
            for (action, Exact(definition)) in self.tools {
                let text = within_limit(&action, &definition)?;
                match txn.store.tool_definitions(&action)?.as_slice() {
                    [] => pin_tool(txn, &action, &text, EventKind::ToolSeen)?,
                    known if known.contains(&text) => {}
                    known => note_change(&mut reply, action, &definition, known)?,
                }
            }
            Ok(reply)
        })
    }
}

/// Pins the newest of the `known` definitions that `now` only rewords, or else the newest of all.
fn note_change(
    reply: &mut ChangedTools,
    action: ActionName,
    now: &Json,
    known: &[String],
) -> Result<(), InputError> {
    let known = known.iter().map(|text| Json::parse(text)).collect::<Result<Vec<_>, _>>()?;
    let shape = without_wording(now);
    let alike = known.iter().rfind(|each| without_wording(each) == shape);
    reply.reworded.extend(alike.map(|_| action.clone()));
    reply.pinned.extend(alike.or(known.last()).map(|pin| (action.clone(), Exact(pin.clone()))));
    reply.changed.push(action);
    Ok(())
}

impl Perform for ProposeTool {
    fn perform(self, caller: &Permitted) -> Result<RequestView, Error> {
        let Self { action, definition: Exact(now), .. } = self;
        let text = within_limit(&action, &now)?;
        caller.write(move |txn, caller| {
            let known = txn.store.tool_definitions(&action)?;
            let was = known.last().filter(|_| !known.contains(&text));
            let was =
                was.ok_or_else(|| Code::WrongStatus.because(format!("{action} has not changed")))?;
            let was = Json::parse(was)?;
            let members = was.members();
            let differing = members.filter(|(name, old)| now.get(name) != *old);
            let was = Json::Object(differing.map(|(name, old)| (name, old.clone())).collect());
            let change = Change::AcceptTool { tool: action, was: Exact(was), now: Exact(now) };
            propose(txn, caller.agent()?, &change.to_action()?, RequestOptions::default())
        })
    }
}

fn within_limit(action: &ActionName, definition: &Json) -> Result<String, InputError> {
    let text = Some(definition.canonical()).filter(|text| text.len() <= SeeTools::MAX_BYTES);
    text.ok_or_else(|| {
        InputError::new(format!("the definition of {action} is over {} bytes", SeeTools::MAX_BYTES))
    })
}
