//! A simplified expression tree, the same for every language, and its construction from syntax
//! nodes.

use tree_sitter::Node;

/// The maximum depth of an expression. Anything deeper becomes [`Expr::Other`].
const MAX_DEPTH: usize = 14;
const MAX_TEXT_BYTES: usize = 4000;

/// An expression, reduced to what is needed to recognize tools and agents.
#[derive(Debug, Clone, Default)]
pub(super) enum Expr {
    /// A string literal.
    Text(String),
    /// The literal parts of an interpolated or concatenated string.
    Template(String),
    Bool(bool),
    /// A variable or a dotted path, such as `Tools.STATUS`.
    Name(String),
    List(Vec<Expr>),
    /// An object, a dictionary, a class's fields or a function's parameters. A spread has an empty
    /// key.
    Record(Vec<(String, Expr)>),
    /// A field or a parameter. The string is its type annotation. The list has its value, then the
    /// classes that the annotation names.
    Member(String, Vec<Expr>),
    Call(Box<Call>),
    /// A function literal, and whether its body calls `guard`.
    Function {
        is_guarded: bool,
    },
    #[default]
    Other,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Call {
    /// The expression before the last dot: `server` in `server.tool(…)`.
    pub(super) receiver: Expr,
    pub(super) name: String,
    pub(super) args: Vec<Expr>,
    /// The keyword arguments.
    pub(super) named: Vec<(String, Expr)>,
}

/// Converts the syntax nodes of one file to expressions. It holds the file's text.
#[derive(Clone, Copy)]
pub(super) struct ExprBuilder<'a>(pub(super) &'a str);

impl<'a> ExprBuilder<'a> {
    pub(super) fn text(self, node: Node<'_>) -> &'a str {
        self.0.get(node.byte_range()).unwrap_or_default()
    }

    pub(super) fn field(self, node: Node<'_>, name: &str) -> Option<&'a str> {
        node.child_by_field_name(name).map(|child| self.text(child))
    }

    pub(super) fn expr(self, node: Node<'_>) -> Expr {
        self.lower(node, 0)
    }

    /// Returns the name of the function or method that `call` invokes, and its receiver if it has
    /// one.
    pub(super) fn callee<'t>(self, call: Node<'t>) -> (&'a str, Option<Node<'t>>) {
        let mut callee = call
            .child_by_field_name("function")
            .or_else(|| call.child_by_field_name("constructor"));
        if let Some(generic) = callee.filter(|callee| callee.kind() == "subscript") {
            callee = generic.child_by_field_name("value");
        }
        match callee {
            Some(callee) if callee.kind() == "identifier" => (self.text(callee), None),
            // For Rust's `Tool::new`, use the name of the type.
            Some(callee) if self.field(callee, "name") == Some("new") => {
                let path = self.field(callee, "path").unwrap_or_default();
                (path.rsplit("::").next().unwrap_or_default(), None)
            }
            Some(callee) => {
                let owner =
                    ["object", "value"].into_iter().find_map(|of| callee.child_by_field_name(of));
                match ["attribute", "property", "field"]
                    .into_iter()
                    .find_map(|of| self.field(callee, of))
                {
                    Some(name) => (name, owner),
                    None => ("", Some(callee)),
                }
            }
            None => ("", None),
        }
    }

    /// Whether `node` calls `guard`. A mention in a comment or a string does not count.
    pub(super) fn calls_guard(self, node: Node<'_>) -> bool {
        self.text(node).match_indices(".guard(").any(|(offset, _)| {
            let start = node.start_byte() + offset + 1;
            node.descendant_for_byte_range(start, start + 1)
                .is_some_and(|word| word.kind().ends_with("identifier"))
        })
    }

    /// Returns the fields of a class or an enum, or the parameters of a function.
    pub(super) fn members(self, list: Node<'_>) -> Vec<(String, Expr)> {
        let member = |node: Node<'_>| {
            let node =
                if node.kind() == "expression_statement" { node.named_child(0)? } else { node };
            let name = match node.kind() {
                "identifier" => node,
                "typed_parameter" => node.named_child(0)?,
                kind if kind.contains("function")
                    || kind.contains("method")
                    || kind.contains("class") =>
                {
                    return None;
                }
                _ => ["name", "left", "pattern"]
                    .into_iter()
                    .find_map(|field| node.child_by_field_name(field))?,
            };
            let value = node
                .child_by_field_name("value")
                .or_else(|| node.child_by_field_name("right"))
                .map(|value| self.expr(value));
            let typed = truncated(self.field(node, "type").unwrap_or_default());
            let classes = typed
                .split(|each: char| !each.is_alphanumeric() && each != '_')
                .filter(|word| word.starts_with(char::is_uppercase))
                .map(|word| Expr::Name(word.to_owned()));
            let parts = [value.unwrap_or_default()].into_iter().chain(classes).collect();
            Some((self.text(name).to_owned(), Expr::Member(typed, parts)))
        };
        named_children(list).into_iter().filter_map(member).collect()
    }

    fn lower(self, node: Node<'_>, depth: usize) -> Expr {
        let inner = |child: Node<'_>| self.lower(child, depth + 1);
        match node.kind() {
            _ if depth > MAX_DEPTH => Expr::Other,
            "string" | "template_string" | "string_literal" | "raw_string_literal" => {
                self.string(node)
            }
            "concatenated_string" | "binary_expression" | "binary_operator" => concatenate(
                named_children(node).into_iter().map(inner).collect(),
                node.kind() == "concatenated_string",
            ),
            "true" => Expr::Bool(true),
            "false" => Expr::Bool(false),
            "identifier" | "this" | "shorthand_property_identifier" => {
                Expr::Name(truncated(self.text(node)))
            }
            "attribute" | "member_expression" => {
                match (node.child_by_field_name("object").map(inner), node.named_child(1)) {
                    (Some(Expr::Name(path)), Some(last)) => {
                        Expr::Name(format!("{path}.{}", self.text(last)))
                    }
                    (object, _) => {
                        object.filter(|object| matches!(object, Expr::Call(_))).unwrap_or_default()
                    }
                }
            }
            "list" | "tuple" | "array" => {
                Expr::List(named_children(node).into_iter().map(inner).collect())
            }
            "struct_expression" => node.child_by_field_name("body").map(inner).unwrap_or_default(),
            "dictionary" | "object" | "field_initializer_list" => Expr::Record(
                named_children(node)
                    .into_iter()
                    .filter_map(|entry| self.entry(entry, depth))
                    .collect(),
            ),
            "call" | "call_expression" | "new_expression" => self.call(node, depth),
            "as_expression"
            | "satisfies_expression"
            | "parenthesized_expression"
            | "non_null_expression"
            | "await_expression"
            | "await"
            | "spread_element"
            | "list_splat"
            | "dictionary_splat" => {
                named_children(node).into_iter().next().map(inner).unwrap_or_default()
            }
            "arrow_function" | "function_expression" | "lambda" => {
                Expr::Function { is_guarded: self.calls_guard(node) }
            }
            _ => Expr::Other,
        }
    }

    fn string(self, node: Node<'_>) -> Expr {
        let pieces = named_children(node);
        let fixed = pieces.iter().filter(|piece| {
            matches!(piece.kind(), "string_content" | "string_fragment" | "escape_sequence")
        });
        let text = truncated(&String::from_iter(fixed.map(|piece| self.text(*piece))));
        let is_computed = pieces
            .iter()
            .any(|piece| matches!(piece.kind(), "interpolation" | "template_substitution"));
        if is_computed { Expr::Template(text) } else { Expr::Text(text) }
    }

    fn entry(self, node: Node<'_>, depth: usize) -> Option<(String, Expr)> {
        let key = |key: Node<'_>| {
            if let Expr::Text(text) = self.lower(key, depth + 1) {
                text
            } else {
                truncated(self.text(key))
            }
        };
        Some(match node.kind() {
            "pair" => (
                key(node.child_by_field_name("key")?),
                self.lower(node.child_by_field_name("value")?, depth + 1),
            ),
            "field_initializer" => (
                key(node.child_by_field_name("field")?),
                self.lower(node.child_by_field_name("value")?, depth + 1),
            ),
            "shorthand_property_identifier" => (key(node), self.lower(node, depth + 1)),
            "method_definition" => (
                key(node.child_by_field_name("name")?),
                Expr::Function { is_guarded: self.calls_guard(node) },
            ),
            _ => (String::new(), self.lower(node, depth + 1)),
        })
    }

    fn call(self, node: Node<'_>, depth: usize) -> Expr {
        let (name, receiver) = self.callee(node);
        let mut call = Call {
            receiver: receiver.map(|receiver| self.lower(receiver, depth + 1)).unwrap_or_default(),
            name: name.to_owned(),
            ..Call::default()
        };
        for argument in
            node.child_by_field_name("arguments").map(named_children).unwrap_or_default()
        {
            match (
                argument.kind(),
                self.field(argument, "name"),
                argument.child_by_field_name("value"),
            ) {
                ("keyword_argument", Some(name), Some(value)) => {
                    call.named.push((name.to_owned(), self.lower(value, depth + 1)))
                }
                _ => call.args.push(self.lower(argument, depth + 1)),
            }
        }
        match call.receiver {
            text @ Expr::Text(_) if ["into", "to_owned", "to_string"].contains(&name) => text,
            _ => Expr::Call(call.into()),
        }
    }
}

impl Expr {
    pub(super) fn get(&self, name: &str) -> Option<&Self> {
        let members = match self {
            Self::Record(members) => members,
            Self::Call(call) => &call.named,
            _ => return None,
        };
        members.iter().find_map(|(key, value)| (key == name).then_some(value))
    }

    /// Returns a class member's value, looking inside Pydantic's `Field(…)`. Any other expression
    /// is returned unchanged.
    pub(super) fn member_value(&self) -> &Self {
        let Self::Member(_, parts) = self else { return self };
        match parts.first().unwrap_or(&Self::Other) {
            field @ Self::Call(call) if call.name == "Field" => {
                field.get("default").or(call.args.first()).unwrap_or(&Self::Other)
            }
            value => value,
        }
    }

    /// Iterates over the direct subexpressions.
    pub(super) fn parts(&self) -> impl Iterator<Item = &Self> {
        let (first, items, members): (_, &[_], &[_]) = match self {
            Self::List(items) | Self::Member(_, items) => (None, items, &[]),
            Self::Record(members) => (None, &[], members),
            Self::Call(call) => (Some(&call.receiver), &call.args, &call.named),
            _ => (None, &[], &[]),
        };
        first.into_iter().chain(items).chain(members.iter().map(|(_, value)| value))
    }

    /// Whether another file could use this value as a tool's name or schema. Other constants can be
    /// dropped to save memory.
    pub(super) fn is_useful_to_other_files(&self) -> bool {
        match self {
            Self::Text(text) => text.len() <= 256,
            Self::Record(_) => true,
            _ => self.parts().any(|part| {
                matches!(part, Self::Record(_))
                    || matches!(part, Self::Call(_)) && part.is_useful_to_other_files()
            }),
        }
    }
}

/// Returns a node's named children, without comments.
pub(super) fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// Concatenates strings or lists. The result is a literal string only if `can_be_fixed` and every
/// piece is one.
fn concatenate(pieces: Vec<Expr>, can_be_fixed: bool) -> Expr {
    if pieces.iter().any(|piece| matches!(piece, Expr::List(_))) {
        return Expr::List(pieces);
    }
    let mut text = String::new();
    let mut is_fixed = can_be_fixed;
    for piece in pieces {
        is_fixed &= matches!(piece, Expr::Text(_));
        if let Expr::Text(part) | Expr::Template(part) = piece {
            text += &part;
        }
    }
    if is_fixed { Expr::Text(truncated(&text)) } else { Expr::Template(truncated(&text)) }
}

fn truncated(text: &str) -> String {
    text.get(..text.floor_char_boundary(MAX_TEXT_BYTES)).unwrap_or_default().to_owned()
}
