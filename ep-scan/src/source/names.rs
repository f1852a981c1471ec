//! Records what a file's names stand for: its variables, parameters, imports and exports.

use std::sync::Arc;

use tree_sitter::Node;

use super::expr::{Expr, Import, module_name, named_children};
use super::visitor::Visitor;

/// The deepest destructuring pattern that is followed.
const MAX_PATTERN_DEPTH: usize = 6;

impl Visitor<'_> {
    /// Records a declaration, which in Python is any assignment.
    pub(super) fn variable(&mut self, node: Node<'_>) {
        let [name, value] = [["name", "left"], ["value", "right"]]
            .map(|fields| fields.into_iter().find_map(|field| node.child_by_field_name(field)));
        match (name, value) {
            (Some(name), Some(value)) => self.bind(name, node.end_byte(), self.code.expr(value), 0),
            (Some(name), None) if name.kind() == "identifier" => {
                self.source.variables.declare(self.code.text(name), 0, None);
            }
            _ => {}
        }
    }

    /// Records a JavaScript assignment. Compilers also write exports, enums and static fields so.
    pub(super) fn assignment(&mut self, node: Node<'_>) {
        let [Some(left), Some(right)] = ["left", "right"].map(|it| node.child_by_field_name(it))
        else {
            return;
        };
        let Expr::Name(path, _) = self.code.expr(left) else { return };
        let value = match self.code.expr(right) {
            Expr::Other if path.contains('.') => return,
            value => value,
        };
        match path.rsplit_once('.') {
            None => self.source.variables.assign(&path, node.end_byte(), value),
            Some(("exports" | "module.exports", key)) => self.export(key, value),
            Some(("module", "exports")) => {
                if let Expr::Record(members) = &value {
                    members.iter().for_each(|(key, value)| self.export(key, value.clone()));
                }
                self.export("default", value);
            }
            Some((_, key)) if key.starts_with(char::is_uppercase) => {
                if matches!(value, Expr::Text(_)) {
                    self.export(key, value);
                }
            }
            Some((class, key)) => self.static_field(class, key, value),
        }
    }

    /// Records `export default value`, or the `name as alias` of an export list.
    pub(super) fn export_statement(&mut self, node: Node<'_>) {
        if let Some(value) = node.child_by_field_name("value") {
            self.export("default", self.code.expr(value));
        } else if let Some((name, alias)) =
            node.child_by_field_name("name").zip(self.code.field(node, "alias"))
        {
            self.export(alias, self.code.expr(name));
        }
    }

    pub(super) fn import_statement(&mut self, node: Node<'_>) {
        let module = match node.child_by_field_name("source").map(|path| self.code.expr(path)) {
            Some(Expr::Text(path)) => module_name(&path).to_owned(),
            _ => {
                let path = self.code.field(node, "module_name").unwrap_or_default();
                format!("{:.256}", path.rsplit('.').next().unwrap_or_default())
            }
        };
        let mut pending = named_children(node);
        pending.retain(|part| Some(*part) != node.child_by_field_name("module_name"));
        while let Some(part) = pending.pop() {
            let text = self.code.text(part);
            let (local, name) = match part.kind() {
                "import_clause" | "named_imports" => {
                    pending.extend(named_children(part));
                    continue;
                }
                "identifier" => (text, "default"),
                "namespace_import" => (text.rsplit(' ').next().unwrap_or(text), ""),
                "dotted_name" => (text, text),
                "import_specifier" | "aliased_import" => {
                    let name = self.code.field(part, "name").unwrap_or_default();
                    (self.code.field(part, "alias").unwrap_or(name), name)
                }
                _ => continue,
            };
            let name = name.rsplit('.').next().unwrap_or(name).to_owned();
            let import = Import { module: module.clone(), name, file: self.code.file };
            self.source.variables.declare(local, 0, Some(Expr::Import(import.into())));
        }
    }

    /// Opens a function's scope, with its parameters. In `list.forEach(item => …)` or `list.map`,
    /// the first parameter is a loop variable.
    pub(super) fn open_function(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let call = ancestors.iter().nth_back(1).filter(|call| call.kind() == "call_expression");
        let is_first = ancestors.last().and_then(|args| args.named_child(0)) == Some(node);
        let mut item = match call.map(|call| self.code.callee(*call)) {
            Some(("forEach" | "map", Some(list))) if is_first => {
                Expr::Item(self.code.expr(list).into())
            }
            _ => Expr::Other,
        };
        self.source.variables.open(node.start_byte(), node.end_byte());
        let list = node.child_by_field_name("parameters").map(named_children);
        for parameter in list.into_iter().flatten().chain(node.child_by_field_name("parameter")) {
            if !matches!(self.code.text(parameter), "self" | "cls") {
                self.bind(parameter, 0, std::mem::take(&mut item), 0);
            }
        }
    }

    pub(super) fn loop_variable(&mut self, node: Node<'_>) {
        let [pattern, list] = [["left", "pattern"], ["right", "value"]]
            .map(|fields| fields.into_iter().find_map(|field| node.child_by_field_name(field)));
        if let Some((pattern, list)) = pattern.zip(list) {
            self.bind(pattern, list.end_byte(), Expr::Item(self.code.expr(list).into()), 0);
        }
    }

    fn export(&mut self, name: &str, value: Expr) {
        self.source.exports.insert(name.to_owned(), value);
    }

    /// Declares the variables of `pattern`, each with its part of `value`.
    fn bind(&mut self, pattern: Node<'_>, offset: usize, value: Expr, depth: usize) {
        match pattern.kind() {
            _ if depth > MAX_PATTERN_DEPTH => {}
            "identifier" | "shorthand_property_identifier_pattern" => {
                self.source.variables.declare(self.code.text(pattern), offset, Some(value));
            }
            kind @ ("object_pattern" | "array_pattern" | "pattern_list" | "tuple_pattern") => {
                let whole = Arc::new(value);
                for (index, part) in named_children(pattern).into_iter().enumerate() {
                    let key = ["key", "left"].into_iter().find_map(|it| self.code.field(part, it));
                    let key = match kind {
                        "object_pattern" => format!("{:.256}", key.unwrap_or(self.code.text(part))),
                        _ => index.to_string(),
                    };
                    self.bind(part, offset, Expr::Part(Arc::clone(&whole), key), depth + 1);
                }
            }
            "attribute" | "subscript" => {}
            _ => {
                let fields = ["pattern", "name", "left", "value"];
                let inner = fields.into_iter().find_map(|field| pattern.child_by_field_name(field));
                if let Some(inner) = inner.or(pattern.named_child(0)) {
                    self.bind(inner, offset, value, depth + 1);
                }
            }
        }
    }
}
