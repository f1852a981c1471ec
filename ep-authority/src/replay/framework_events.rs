//! Frameworks' own events, in our terms.

use ep_core::base::json::Object;
use ep_core::gate::replay::{Framework, RunEventKind as Kind};
use ep_core::{InputError, Json, object};

/// What an agent says happened. It holds the names of arguments, and no value of one or of a result.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Observation {
    /// Its kind.
    pub event: Kind,
    /// The action or the agent.
    pub subject: String,
    /// What more is known.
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

    fn naming<'a>(self, member: &str, names: impl Iterator<Item = &'a str>) -> Self {
        let names = Json::from_iter(names.take(Self::MAX_NAMES).map(|name| format!("{name:.64}")));
        Self { detail: self.detail.with(member, names), ..self }
    }

    /// Some frameworks give the arguments as JSON text.
    fn call(name: &Json, given: &Json) -> Result<Self, InputError> {
        let parsed = given.as_str().map(Json::parse).transpose();
        let parsed = parsed.map_err(|_| InputError::new("a tool call's arguments are not JSON"))?;
        let (action, arguments) = (
            name.as_str().ok_or_else(|| InputError::new("a tool call has no name"))?,
            parsed.as_ref().unwrap_or(given),
        );
        if !matches!(arguments, Json::Null | Json::Object(_)) {
            return Err(InputError::new("a tool call's arguments are not an object"));
        }
        let names = arguments.members().map(|(name, _)| name);
        let subject = action.parse::<ep_core::ActionName>()?.to_string();
        Ok(Self { subject, ..Self::new(Kind::ActionProposed, name) }.naming("arguments", names))
    }
}

impl Observation {
    /// One of its events as one of ours, or as nothing.
    pub fn read(framework: Framework, event: &Json) -> Result<Option<Self>, InputError> {
        use Framework::{
            Autogen, ClaudeAgents, Crewai, Generic, Langgraph, Mcp, OpenaiAgents, SemanticKernel,
        };
        if event.as_object().is_none() {
            return Err(InputError::new("an event is a JSON object"));
        }
        let first = |names: &[&str]| {
            names.iter().find_map(|name| event.member(name)).unwrap_or(&Json::Null)
        };
        let (kind, result) =
            (first(&["type", "event", "method"]).as_str().unwrap_or_default(), event.get("result"));
        let about = |kind, names| Observation::new(kind, first(names));
        Ok(Some(match (framework, kind) {
            (Mcp, "tools/call") => Observation::call(
                event.get("params").get("name"),
                event.get("params").get("arguments"),
            )?,
            (OpenaiAgents | Autogen, "tool_call" | "function_call") => {
                Observation::call(event.get("name"), event.get("arguments"))?
            }
            (ClaudeAgents, "tool_use") => Observation::call(event.get("name"), event.get("input"))?,
            (Langgraph, "on_tool_start") => {
                Observation::call(event.get("name"), event.get("data").get("input"))?
            }
            (Crewai, "tool_usage_started") => {
                Observation::call(event.get("tool_name"), event.get("tool_args"))?
            }
            (SemanticKernel, "function_invoking") => {
                Observation::call(event.get("function"), event.get("arguments"))?
            }
            (Generic, _) if event.member("action").is_some() => {
                Observation::call(event.get("action"), event.get("params"))?
            }
            (Generic, _) => about(kind.parse()?, &["subject"]),

            (Mcp, _) if result.member("tools").is_some() => {
                about(Kind::CapabilityDiscovered, &["server"]).naming(
                    "tools",
                    result.get("tools").items().iter().filter_map(|tool| tool.get("name").as_str()),
                )
            }
            (Mcp, _) if result.member("content").is_some() => about(Kind::ExecutionCompleted, &[]),
            (OpenaiAgents | Autogen, "tool_result" | "function_call_output")
            | (ClaudeAgents, "tool_result")
            | (Langgraph, "on_tool_end")
            | (Crewai, "tool_usage_finished")
            | (SemanticKernel, "function_invoked") => about(
                Kind::ExecutionCompleted,
                &["name", "tool_name", "function", "call_id", "tool_use_id"],
            ),
            (OpenaiAgents | Autogen, "handoff" | "HandoffMessage") => {
                about(Kind::AgentDelegated, &["to", "to_agent", "target"])
            }
            (OpenaiAgents, "mcp_list_tools") => {
                about(Kind::CapabilityDiscovered, &["server_label"]).naming(
                    "tools",
                    event.get("tools").items().iter().filter_map(|tool| tool.get("name").as_str()),
                )
            }
            _ => return Ok(None),
        }))
    }
}
