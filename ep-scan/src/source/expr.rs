//! A simplified expression tree, the same for every language, and its construction from syntax
//! nodes.

use std::sync::Arc;

use tree_sitter::Node;

/// The maximum depth of an expression. Anything deeper becomes [`Expr::Other`].
const MAX_DEPTH: usize = 24;
const MAX_TEXT_BYTES: usize = 4000;

/// An expression, reduced to what is needed to recognize tools and agents.
#[derive(Debug, Clone, Default)]
pub(super) enum Expr {
    /// A string literal.
    Text(String),
    /// The pieces of an interpolated string, or the operands of `+`.
    Join(Vec<Expr>),
    /// The branches of a conditional, or the operands of `||`, `??` or `or`.
    Either(Vec<Expr>),
    Bool(bool),
    /// A variable or a dotted path, such as `Tools.STATUS`.
    Name(String, Place),
    Import(Box<Import>),
    /// A loop's variable: any item of the list.
    Item(Arc<Expr>),
    /// A destructured variable: a member of an object, or an item of a tuple by its index.
    Part(Arc<Expr>, String),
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
        returns: Box<Expr>,
    },
    #[default]
    Other,
}

/// Where a name is written, which decides the variable that it refers to.
#[derive(Debug, Clone, Copy)]
pub(super) struct Place {
    /// The id of the file.
    pub(super) file: usize,
    pub(super) offset: usize,
}

/// A name that comes from another module.
#[derive(Debug, Clone)]
pub(super) struct Import {
    /// The module, as [`module_name`] gives it.
    pub(super) module: String,
    /// The name in that module, or empty for the whole module.
    pub(super) name: String,
    /// The id of the importing file.
    pub(super) file: usize,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Call {
    /// Where the function is named, unless it is a method.
    pub(super) place: Option<Place>,
    /// The expression before the last dot: `server` in `server.tool(…)`.
    pub(super) receiver: Expr,
    pub(super) name: String,
    pub(super) args: Vec<Expr>,
    /// The keyword arguments.
    pub(super) named: Vec<(String, Expr)>,
}

/// Converts the syntax nodes of one file to expressions.
#[derive(Clone, Copy)]
pub(super) struct ExprBuilder<'a> {
    /// The file's text.
    pub(super) source: &'a str,
    /// The file's id.
    pub(super) file: usize,
    /// The byte offsets of the file's calls to `guard`, in order.
    pub(super) guards: &'a [usize],
}

impl<'a> ExprBuilder<'a> {
    pub(super) fn text(self, node: Node<'_>) -> &'a str {
        self.source.get(node.byte_range()).unwrap_or_default()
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
        // A compiler calls an imported function as `(0, module.function)(…)`.
        if let Some(inner) = callee.filter(|it| it.kind() == "parenthesized_expression")
            && let Some(pair) = inner.named_child(0).filter(|it| it.kind() == "sequence_expression")
        {
            callee = pair.named_child(1);
        }
        match callee {
            Some(callee) if matches!(callee.kind(), "identifier" | "super") => {
                (self.text(callee), None)
            }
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

    /// Whether `node` calls `guard`.
    pub(super) fn calls_guard(self, node: Node<'_>) -> bool {
        let next = self.guards.partition_point(|offset| *offset < node.start_byte());
        self.guards.get(next).is_some_and(|offset| *offset < node.end_byte())
    }

    /// Returns what a function's last statement returns.
    pub(super) fn returned(self, function: Node<'_>, depth: usize) -> Expr {
        let value = function.child_by_field_name("body").and_then(|body| match body.kind() {
            "statement_block" | "block" => {
                let last = named_children(body).pop()?;
                (last.kind() == "return_statement").then(|| named_children(last).pop())?
            }
            _ => Some(body),
        });
        value.map(|value| self.lower(value, depth + 1)).unwrap_or_default()
    }

    fn place(self, node: Node<'_>) -> Place {
        Place { file: self.file, offset: node.start_byte() }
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
                .map(|word| Expr::Name(word.to_owned(), self.place(node)));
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
                self.string(node, depth)
            }
            "concatenated_string" => {
                Expr::Join(named_children(node).into_iter().map(inner).collect())
            }
            "binary_expression" | "binary_operator" | "boolean_operator" => {
                self.operation(node, depth)
            }
            "ternary_expression" | "conditional_expression" => {
                let condition = usize::from(node.kind() == "conditional_expression");
                let parts = named_children(node).into_iter().enumerate();
                let branches = parts.filter(|(index, _)| *index != condition);
                Expr::Either(branches.map(|(_, branch)| inner(branch)).collect())
            }
            // Minified code writes `!0` and `!1`.
            "unary_expression" if matches!(self.text(node), "!0" | "!1") => {
                Expr::Bool(self.text(node) == "!0")
            }
            "true" => Expr::Bool(true),
            "false" => Expr::Bool(false),
            "identifier" | "this" | "shorthand_property_identifier" => {
                Expr::Name(truncated(self.text(node)), self.place(node))
            }
            "attribute" | "member_expression" | "subscript_expression" | "subscript" => {
                let fields = ["attribute", "property", "index", "subscript"];
                let key = fields.into_iter().find_map(|field| node.child_by_field_name(field));
                let key = key.and_then(|key| match node.kind() {
                    "attribute" | "member_expression" => Some(truncated(self.text(key))),
                    _ if let Expr::Text(key) = inner(key) => Some(key),
                    _ => None,
                });
                match (node.named_child(0).map(inner), key) {
                    (Some(Expr::Name(path, place)), Some(key)) => {
                        Expr::Name(format!("{path}.{key}"), place)
                    }
                    (Some(call @ Expr::Call(_)), _) => call,
                    _ => Expr::Other,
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
            "assignment_expression" => {
                node.child_by_field_name("right").map(inner).unwrap_or_default()
            }
            "arrow_function"
            | "function_expression"
            | "function_declaration"
            | "method_definition"
            | "lambda" => Expr::Function {
                is_guarded: self.calls_guard(node),
                returns: self.returned(node, depth).into(),
            },
            _ => Expr::Other,
        }
    }

    fn string(self, node: Node<'_>, depth: usize) -> Expr {
        let mut pieces = Vec::new();
        let mut text = String::new();
        let finish = |text: &mut String| Expr::Text(unescaped(&std::mem::take(text)));
        for piece in named_children(node) {
            match piece.kind() {
                "string_content" | "string_fragment" | "escape_sequence" => {
                    text += self.text(piece)
                }
                "interpolation" | "template_substitution" => {
                    let value = piece.named_child(0).map(|value| self.lower(value, depth + 1));
                    pieces.extend([finish(&mut text), value.unwrap_or_default()]);
                }
                _ => {}
            }
        }
        if pieces.is_empty() {
            return finish(&mut text);
        }
        pieces.push(finish(&mut text));
        Expr::Join(pieces)
    }

    /// Converts a chain of one operator. A long chain nests to the left, so it is walked in a loop.
    fn operation(self, mut node: Node<'_>, depth: usize) -> Expr {
        let operator = self.field(node, "operator");
        let combine = match operator {
            Some("+") => Expr::Join,
            Some("||" | "??" | "or" | "&&") => Expr::Either,
            _ => return Expr::Other,
        };
        let mut operands = Vec::new();
        while self.field(node, "operator") == operator
            && let [Some(left), Some(right)] =
                ["left", "right"].map(|it| node.child_by_field_name(it))
        {
            operands.push(right);
            node = left;
        }
        operands.push(node);
        combine(operands.into_iter().rev().map(|operand| self.lower(operand, depth + 1)).collect())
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
            "method_definition" => {
                (key(node.child_by_field_name("name")?), self.lower(node, depth + 1))
            }
            _ => (String::new(), self.lower(node, depth + 1)),
        })
    }

    fn call(self, node: Node<'_>, depth: usize) -> Expr {
        let (name, receiver) = self.callee(node);
        let mut call = Call {
            receiver: receiver.map(|receiver| self.lower(receiver, depth + 1)).unwrap_or_default(),
            place: receiver.is_none().then(|| self.place(node)),
            name: truncated(name),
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
        match (&call.receiver, call.args.as_slice()) {
            (Expr::Text(_), _) if ["into", "to_owned", "to_string"].contains(&name) => {
                call.receiver
            }
            // Older compilers write an interpolated string as `"a".concat(b)`.
            (Expr::Text(_) | Expr::Join(_) | Expr::List(_), _) if name == "concat" => {
                Expr::Join([call.receiver].into_iter().chain(call.args).collect())
            }
            (_, [Expr::Text(path)]) if name == "require" => {
                let module = module_name(path).to_owned();
                Expr::Import(Import { module, name: String::new(), file: self.file }.into())
            }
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
            Self::List(items)
            | Self::Join(items)
            | Self::Either(items)
            | Self::Member(_, items) => (None, items, &[]),
            Self::Record(members) => (None, &[], members),
            Self::Call(call) => (Some(&call.receiver), &call.args, &call.named),
            _ => (None, &[], &[]),
        };
        first.into_iter().chain(items).chain(members.iter().map(|(_, value)| value))
    }

    /// Whether the value holds a string or an object, as opposed to only names and calls.
    pub(super) fn has_data(&self) -> bool {
        matches!(self, Self::Text(_) | Self::Record(_)) || self.parts().any(Self::has_data)
    }

    /// A function of which only its use of `guard` is known.
    pub(super) fn handler(is_guarded: bool) -> Self {
        Self::Function { is_guarded, returns: Box::default() }
    }
}

/// Returns the name by which a file or an import path is matched: its stem or, for an index file,
/// its folder's name.
pub(super) fn module_name(path: &str) -> &str {
    let mut stems = path.rsplit('/').map(|part| match part.rsplit_once('.') {
        Some((stem, "js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "cts" | "tsx" | "py")) => stem,
        _ => part,
    });
    stems.find(|stem| !matches!(*stem, "index" | "__init__")).unwrap_or("index")
}

/// Returns a node's named children, without comments.
pub(super) fn named_children(node: Node<'_>) -> Vec<Node<'_>> {
    node.named_children(&mut node.walk()).filter(|child| !child.is_extra()).collect()
}

/// Decodes a string's escapes. Most are JSON's; in a string that has others, only `\n` is decoded.
fn unescaped(text: &str) -> String {
    let text = truncated(text);
    if !text.contains('\\') {
        return text;
    }
    serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text.replace("\\n", "\n"))
}

fn truncated(text: &str) -> String {
    text.get(..text.floor_char_boundary(MAX_TEXT_BYTES)).unwrap_or_default().to_owned()
}
