//! Detects agent frameworks from package manifests. The result is informational and affects no
//! finding.

use serde_json::Value;

use crate::discovery::Discovery;

/// Each framework and the space-separated packages that indicate it. A trailing `*` matches any
/// suffix.
const FRAMEWORKS: [(&str, &str); 12] = [
    ("autogen", "autogen autogen-* pyautogen"),
    ("claude-agents", "claude-agent-sdk @anthropic-ai/claude-agent-sdk"),
    ("crewai", "crewai"),
    ("google-adk", "google-adk"),
    ("langchain", "langchain langchain-* @langchain/core"),
    ("langgraph", "langgraph @langchain/langgraph"),
    ("mcp", "mcp fastmcp rmcp @modelcontextprotocol/*"),
    ("openai-agents", "openai-agents @openai/agents"),
    ("pydantic-ai", "pydantic-ai pydantic-ai-*"),
    ("rig", "rig-core"),
    ("semantic-kernel", "semantic-kernel"),
    ("vercel-ai", "ai"),
];
/// JSON pointers to the dependency lists of npm, Cargo, `pyproject.toml` and Poetry manifests.
const DEPENDENCY_POINTERS: [&str; 5] = [
    "/dependencies",
    "/devDependencies",
    "/workspace/dependencies",
    "/project/dependencies",
    "/tool/poetry/dependencies",
];

pub(crate) fn read(file: &str, text: &str) -> Result<Discovery, String> {
    let manifest: Option<Value> = match file.rsplit('.').next() {
        Some("json") => serde_json::from_str(text).ok(),
        Some("toml") => toml::from_str(text).ok(),
        _ => Some(serde_json::json!({ "dependencies": Vec::from_iter(text.lines()) })),
    };
    let manifest = manifest.ok_or("it does not parse")?;
    let tables = DEPENDENCY_POINTERS.into_iter().filter_map(|pointer| manifest.pointer(pointer));
    let named = tables.flat_map(|table| {
        let keys = table.as_object().into_iter().flat_map(|table| table.keys().map(String::as_str));
        keys.chain(table.as_array().into_iter().flatten().filter_map(Value::as_str))
    });
    let packages = Vec::from_iter(
        named
            .filter_map(|line| line.trim().split([' ', '=', '<', '>', '~', '!', '[', ';']).next())
            .map(|name| name.to_lowercase().replace('_', "-")),
    );
    let is_used = |known: &str| {
        packages.iter().any(|package| {
            known.strip_suffix('*').map_or(package == known, |prefix| package.starts_with(prefix))
        })
    };
    let frameworks = FRAMEWORKS.into_iter().filter(|(_, known)| known.split(' ').any(is_used));
    Ok(Discovery {
        frameworks: frameworks.map(|(name, _)| name.to_owned()).collect(),
        ..Discovery::default()
    })
}
