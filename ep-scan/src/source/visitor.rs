//! The first pass over one file: passes each syntax node to the code that records it.

use std::collections::HashMap;

use tree_sitter::Node;

use super::Source;
use super::expr::ExprBuilder;
use crate::Skipped;

/// Visits the syntax nodes of one file, and records its declarations and variables.
pub(super) struct Visitor<'a> {
    pub(super) code: ExprBuilder<'a>,
    pub(super) source: &'a mut Source,
    /// The byte offset up to which object literals belong to a declaration that is already
    /// recorded.
    pub(super) consumed_until: usize,
    /// For each class that may be a tool, the index of its declaration.
    pub(super) classes: HashMap<&'a str, usize>,
}

impl<'a> Visitor<'a> {
    pub(super) fn new(code: ExprBuilder<'a>, source: &'a mut Source) -> Self {
        Self { code, source, consumed_until: 0, classes: HashMap::new() }
    }

    /// Records whatever `node` declares. `ancestors` runs from the root to the node's parent.
    pub(super) fn visit(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        if node.is_error() || node.is_missing() {
            let line = node.start_position().row + 1;
            let Source { file, parse_failure, .. } = &mut *self.source;
            parse_failure.get_or_insert_with(|| {
                Skipped::new(file, format!("it does not parse, at line {line}"))
            });
        }
        self.source.variables.advance_to(node.start_byte());
        let is_unconsumed = node.start_byte() >= self.consumed_until;
        match node.kind() {
            "assignment" | "variable_declarator" | "const_item" => self.variable(node),
            "assignment_expression" => self.assignment(node),
            "import_from_statement" | "import_statement" => self.import_statement(node),
            "export_statement" | "export_specifier" => self.export_statement(node),
            "for_statement" | "for_in_statement" | "for_expression" => self.loop_variable(node),
            "class_definition"
            | "class_declaration"
            | "abstract_class_declaration"
            | "class"
            | "enum_declaration"
            | "struct_item" => self.class(node, ancestors),
            "function_definition" => {
                self.python_function(node, ancestors);
                self.open_function(node, ancestors);
            }
            "function_declaration" => {
                let name = self.code.field(node, "name").unwrap_or_default();
                self.source.variables.declare(name, 0, Some(self.code.expr(node)));
                self.open_function(node, ancestors);
            }
            "arrow_function"
            | "function_expression"
            | "generator_function"
            | "generator_function_declaration"
            | "method_definition"
            | "lambda"
            | "function_item"
            | "closure_expression" => self.open_function(node, ancestors),
            "impl_item" | "declaration_list" | "source_file" => self.rust_functions(node),
            "call" | "call_expression" | "new_expression"
                if ancestors.last().is_none_or(|parent| parent.kind() != "decorator") =>
            {
                self.call(node, ancestors)
            }
            "object" | "dictionary" if is_unconsumed => self.object(node, ancestors),
            "tuple" | "array" => self.tuple(node, ancestors),
            "struct_expression" => self.rust_struct(node),
            _ => {}
        }
    }
}
