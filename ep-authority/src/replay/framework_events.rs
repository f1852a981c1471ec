//! Translates the events of agent frameworks into one common form.

use ep_core::base::json::Object;
use ep_core::gate::replay::{Framework, RunEventKind as Kind};
use ep_core::{InputError, Json, object};

/// An event that an agent reports. It holds the names of arguments, but never their values or a
/// result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    /// The kind of event.
    pub event: Kind,
    /// The action or the agent that the event is about.
    pub subject: String,
    /// Further details, which depend on the kind.
    pub detail: Object,
}

impl Observation {
    const MAX_NAMES: usize = 100;

    fn new(event: Kind, subject: &Json) -> Self {
        Self {
            event,
            subject: format!("{:.64}", subject.as_str().unwrap_or("unnamed")),
            detail: object! {},
        }
    }

    /// Adds `names` to the details as `member`, limiting their number and length.
    fn with_names<'a>(self, member: &str, names: impl Iterator<Item = &'a str>) -> Self {
        let names = Json::from_iter(names.take(Self::MAX_NAMES).map(|name| format!("{name:.64}")));
        Self { detail: self.detail.with(member, names), ..self }
    }

    /// A proposed tool call. `given` is its arguments: an object or, in some frameworks, JSON text.
    fn tool_call(name: &Json, given: &Json) -> Result<Self, InputError> {
        let parsed = given.as_str().map(Json::parse).transpose();
        let parsed = parsed.map_err(|_| InputError::new("a tool call's arguments are not JSON"))?;
        let action = name.as_str().ok_or_else(|| InputError::new("a tool call has no name"))?;
        let arguments = parsed.as_ref().unwrap_or(given);
        if !matches!(arguments, Json::Null | Json::Object(_)) {
            return Err(InputError::new("a tool call's arguments are not an object"));
        }
        let names = arguments.members().map(|(name, _)| name);
        let subject = action.parse::<ep_core::ActionName>()?.to_string();
        Ok(Self { subject, ..Self::new(Kind::ActionProposed, name) }.with_names("arguments", names))
    }

    /// Translates one event of `framework`. Returns `None` for a kind of event that is not
    /// recorded.
    pub fn read(framework: Framework, event: &Json) -> Result<Option<Self>, InputError> {
        use Framework::{
            Autogen, ClaudeAgents, Crewai, Generic, Langgraph, Mcp, OpenaiAgents, SemanticKernel,
        };
        if event.as_object().is_none() {
            return Err(InputError::new("an event is a JSON object"));
        }
        let first_member = |names: &[&str]| {
            names.iter().find_map(|name| event.member(name)).unwrap_or(&Json::Null)
        };
        let kind = first_member(&["type", "event", "method"]).as_str().unwrap_or_default();
        let result = event.get("result");
        let observation = |kind, names| Observation::new(kind, first_member(names));
        Ok(Some(match (framework, kind) {
            (Mcp, "tools/call") => Observation::tool_call(
                event.get("params").get("name"),
                event.get("params").get("arguments"),
            )?,
            (OpenaiAgents | Autogen, "tool_call" | "function_call") => {
                Observation::tool_call(event.get("name"), event.get("arguments"))?
            }
            (ClaudeAgents, "tool_use") => {
                Observation::tool_call(event.get("name"), event.get("input"))?
            }
            (Langgraph, "on_tool_start") => {
                Observation::tool_call(event.get("name"), event.get("data").get("input"))?
            }
            (Crewai, "tool_usage_started") => {
                Observation::tool_call(event.get("tool_name"), event.get("tool_args"))?
            }
            (SemanticKernel, "function_invoking") => {
                Observation::tool_call(event.get("function"), event.get("arguments"))?
            }
            (Generic, _) if event.member("action").is_some() => {
                Observation::tool_call(event.get("action"), event.get("params"))?
            }
            (Generic, _) => observation(kind.parse()?, &["subject"]),

            (Mcp, _) if result.member("tools").is_some() => {
                observation(Kind::CapabilityDiscovered, &["server"]).with_names(
                    "tools",
                    result.get("tools").items().iter().filter_map(|tool| tool.get("name").as_str()),
                )
            }
            (Mcp, _) if result.member("content").is_some() => {
                observation(Kind::ExecutionCompleted, &[])
            }
            (OpenaiAgents | Autogen, "tool_result" | "function_call_output")
            | (ClaudeAgents, "tool_result")
            | (Langgraph, "on_tool_end")
            | (Crewai, "tool_usage_finished")
            | (SemanticKernel, "function_invoked") => observation(
                Kind::ExecutionCompleted,
                &["name", "tool_name", "function", "call_id", "tool_use_id"],
            ),
            (OpenaiAgents | Autogen, "handoff" | "HandoffMessage") => {
                observation(Kind::AgentDelegated, &["to", "to_agent", "target"])
            }
            (OpenaiAgents, "mcp_list_tools") => {
                observation(Kind::CapabilityDiscovered, &["server_label"]).with_names(
                    "tools",
                    event.get("tools").items().iter().filter_map(|tool| tool.get("name").as_str()),
                )
            }
            _ => return Ok(None),
        }))
    }
}
