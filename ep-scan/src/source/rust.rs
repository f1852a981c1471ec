//! Recognizes the tools of Rust's MCP SDK.

use tree_sitter::Node;

use super::declarations::{Declaration, Kind};
use super::expr::{Expr, named_children};
use super::visitor::Visitor;

impl Visitor<'_> {
    /// Records a `Tool { … }` literal.
    pub(super) fn rust_struct(&mut self, node: Node<'_>) {
        if self.code.field(node, "name") == Some("Tool") {
            let config = self.code.expr(node);
            let names = Vec::from_iter(config.get("name").cloned());
            self.declare(node, Declaration::new(Kind::MaybeTool, names, vec![config]));
        }
    }

    /// Finds Rust functions marked `#[tool]`. In the syntax tree an attribute is a sibling that
    /// precedes its function, so this scans a whole list of items.
    pub(super) fn rust_functions(&mut self, list: Node<'_>) {
        let mut marked = None;
        for item in named_children(list) {
            if item.kind() == "attribute_item"
                && let Some(attribute) = item.named_child(0)
            {
                let path = attribute.named_child(0).map(|path| self.code.text(path));
                if path.and_then(|path| path.rsplit("::").next()) == Some("tool") {
                    marked = Some(attribute);
                }
            } else if let Some((attribute, name)) = marked.take().zip(self.code.field(item, "name"))
                && item.kind() == "function_item"
            {
                let tokens = attribute.child_by_field_name("arguments");
                let mut config =
                    tokens.map(|tokens| self.rust_settings(tokens, true)).unwrap_or_default();
                config.push(("inputSchema".to_owned(), self.parameters(item)));
                let config = Expr::Record(config);
                let tool_name = config.get("name").cloned().unwrap_or(Expr::Text(name.to_owned()));
                let parts = vec![config, Expr::handler(self.code.calls_guard(item))];
                self.declare(item, Declaration::new(Kind::Tool, vec![tool_name], parts));
            }
        }
    }

    /// Parses a Rust attribute's arguments, pairing each name with the value or group that follows
    /// it.
    fn rust_settings(&self, tokens: Node<'_>, is_outermost: bool) -> Vec<(String, Expr)> {
        let setting = |pair: &[Node<'_>]| {
            let [key, value] = pair else { return None };
            let value = match value.kind() {
                "token_tree" if is_outermost => Expr::Record(self.rust_settings(*value, false)),
                "boolean_literal" => Expr::Bool(self.code.text(*value) == "true"),
                _ => self.code.expr(*value),
            };
            (key.kind() == "identifier").then(|| (self.code.text(*key).to_owned(), value))
        };
        named_children(tokens).windows(2).filter_map(setting).collect()
    }
}
