//! `EP-TOOL-CALL-BINDING-v1`: one identifier for a tool call, the same in every framework.
//!
//! Numbers are read as doubles, so two calls that differ beyond that precision share an identifier.

use std::fmt::{self, Write as _};

use super::verdict::require;
use super::{FormatVerdict, Statement};
use crate::base::json::{MAX_DEPTH, Number, Object};
use crate::{Digest, InputError, Json, object};

/// The members of `args` that carry evidence. They are left out of the identifier.
const EVIDENCE: &[&str] = &["__ep", "emilia_receipt", "emiliaReceipt"];

/// A call of a tool.
#[derive(Debug, Clone, Copy)]
pub struct ToolCall<'a> {
    /// The tool's name.
    pub tool: &'a str,
    /// The arguments, as an object. `None` means an empty object.
    pub args: Option<&'a Json>,
    /// The prefix of the identifier, which defaults to the tool's name. It is not hashed.
    pub base_action: Option<&'a str>,
    /// Tells apart calls that are otherwise the same.
    pub occurrence_id: Option<&'a str>,
}

impl<'a> ToolCall<'a> {
    /// Reads an object with the members of this type.
    pub fn read(json: &'a Json) -> Result<Self, InputError> {
        let text = |name| {
            json.member(name)
                .map(|text| text.as_str().ok_or_else(|| invalid("a name is not a string")))
                .transpose()
        };
        Ok(Self {
            tool: text("tool")?.unwrap_or_default(),
            args: json.member("args"),
            base_action: text("base_action")?,
            occurrence_id: text("occurrence_id")?,
        })
    }

    /// The base action, `:sha256:` and the hash of the call.
    pub fn identifier(&self) -> Result<String, InputError> {
        let mut names = [self.tool].into_iter().chain(self.base_action).chain(self.occurrence_id);
        if !names.all(|name| (1..=512).contains(&name.encode_utf16().count())) {
            return Err(invalid("a name is 1 to 512 characters"));
        }
        let args =
            self.args.map_or_else(|| Object::default().into(), |args| args.without(EVIDENCE));
        if args.as_object().is_none() || args.depth() >= MAX_DEPTH {
            return Err(invalid("`args` is not an object within the depth limit"));
        }
        let call = Json::from(
            object! { "tool": self.tool, "args": args }
                .with_some("occurrence_id", self.occurrence_id),
        );
        let mut text = String::new();
        call.write(&mut text, &write_ecmascript_number)
            .map_err(|_| invalid("an integer is beyond 2^53 - 1"))?;
        Ok(format!("{}:{}", self.base_action.unwrap_or(self.tool), Digest::of(text)))
    }
}

/// Checks that the `expected_caid` beside a call is its identifier.
pub(super) fn examine(document: &Json) -> FormatVerdict<Statement> {
    FormatVerdict::of(&["structure", "identifier"], |checks| {
        let identifier = checks
            .record("structure", ToolCall::read(document).and_then(|call| call.identifier()))?;
        let same = document.get("expected_caid").is(&identifier);
        checks.record(
            "identifier",
            require(same, format_args!("`expected_caid` is not {identifier}")),
        );
        Some(Statement { facts: object! { "identifier": identifier }, ..Statement::default() })
    })
}

fn write_ecmascript_number(number: &Number, out: &mut String) -> fmt::Result {
    match (number.to_profile(), number.to_f64()) {
        (Ok(integer), _) => write!(out, "{integer}"),
        (_, double) if double.is_finite() && double.fract() != 0.0 => {
            out.write_str(ryu_js::Buffer::new().format(double))
        }
        _ => Err(fmt::Error),
    }
}

fn invalid(problem: &str) -> InputError {
    InputError::new(problem).within("action_binding_invalid")
}
