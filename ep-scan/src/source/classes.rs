//! Reads a class's fields, however they were written or compiled, and recognizes tool classes.

use tree_sitter::Node;

use super::declarations::{Declaration, HANDLER_KEYS, Kind, NAME_KEYS, SCHEMA_KEYS, in_list};
use super::expr::{Call, Expr, named_children};
use super::visitor::Visitor;

/// The fields that a tool's base class usually takes as arguments, in order.
const BASE_ARGUMENTS: [&str; 3] = ["name", "description", "schema"];

/// What a class's body says about its instances.
#[derive(Default)]
struct Class {
    fields: Vec<(String, Expr)>,
    /// The constructor's call to the base class.
    base_call: Option<Call>,
    has_handler: bool,
    /// The parameters of `_run` or `_arun`, which are the inputs if there is no schema.
    inputs: Option<Expr>,
}

impl Visitor<'_> {
    /// Records a class as a variable, opens its scope, and declares it if it may be a tool.
    pub(super) fn class(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        let Some(body) = node.child_by_field_name("body") else { return };
        let name = self.code.field(node, "name").or(self.binding(ancestors));
        let Class { mut fields, base_call, has_handler, inputs } = self.read_class(body);
        let heading = self.code.source.get(node.start_byte()..body.start_byte());
        let heading = format!("{:.500}", heading.unwrap_or_default());
        // `(` indicates a Python base class.
        let extends_a_tool =
            heading.contains("Tool") && (heading.contains('(') || heading.contains("extends"));
        let has = |keys: &str| {
            let mut set = fields.iter().filter(|(_, it)| !matches!(it.member_value(), Expr::Other));
            set.any(|(key, _)| in_list(key, keys))
        };
        let is_complete = has(NAME_KEYS) && has("description");
        let may_be_a_tool =
            heading.contains("Tool") || has("description") && (has(SCHEMA_KEYS) || has_handler);
        if let Some(call) = base_call.filter(|_| extends_a_tool) {
            fields.extend(call.named);
            fields.extend(BASE_ARGUMENTS.map(str::to_owned).into_iter().zip(call.args));
        }
        if may_be_a_tool {
            let values = fields.iter().map(|(key, it)| (key.clone(), it.member_value().clone()));
            let config = Expr::Record(values.filter(|(key, _)| is_a_setting(key)).collect());
            let names = NAME_KEYS.split(' ').filter_map(|key| config.get(key).cloned()).collect();
            let kind = if extends_a_tool && is_complete { Kind::Tool } else { Kind::IfDescribed };
            let inputs = inputs.map(|inputs| Expr::Record(vec![("parameters".to_owned(), inputs)]));
            let declaration =
                Declaration::new(kind, names, [config].into_iter().chain(inputs).collect());
            self.classes.extend(name.map(|name| (name, self.source.declarations.len())));
            self.declare(node, Declaration { binding: name.map(str::to_owned), ..declaration });
        }

        let (record, variables) = (Expr::Record(fields), &mut self.source.variables);
        if let Some(name) = name {
            variables.declare(name, node.end_byte(), Some(record.clone()));
        }
        variables.open(node.start_byte(), node.end_byte());
        let instance = if node.kind() == "class_definition" { "self" } else { "this" };
        variables.declare(instance, 0, Some(record));
    }

    /// Adds `Class.key = value`, as a static field is compiled, to the class's declaration.
    pub(super) fn static_field(&mut self, class: &str, key: &str, value: Expr) {
        let index = self.classes.get(class);
        match index.and_then(|index| self.source.declarations.get_mut(*index)) {
            Some(declared) if in_list(key, NAME_KEYS) => declared.names.push(value),
            Some(declared) if is_a_setting(key) => {
                declared.parts.push(Expr::Record(vec![(key.to_owned(), value)]));
            }
            _ => {}
        }
    }

    fn read_class(&self, body: Node<'_>) -> Class {
        let mut class = Class::default();
        for member in named_children(body) {
            let method = member.child_by_field_name("definition").unwrap_or(member);
            let Some(block) = method.child_by_field_name("body") else { continue };
            match self.code.field(method, "name").unwrap_or("constructor") {
                "constructor" | "__init__" => self.read_constructor(block, &mut class),
                "_run" | "_arun" => {
                    class.has_handler = true;
                    class.inputs.get_or_insert_with(|| self.parameters(method));
                }
                name if in_list(name, HANDLER_KEYS) => class.has_handler = true,
                // A getter, such as `get name()` or `getName()`.
                name => {
                    let key = name.strip_prefix("get").unwrap_or(name).trim_start_matches('_');
                    let known = [NAME_KEYS, SCHEMA_KEYS, "description annotations"];
                    let mut known = known.into_iter().flat_map(|list| list.split(' '));
                    if let Some(key) = known.find(|known| known.eq_ignore_ascii_case(key)) {
                        class.fields.push((key.to_owned(), self.code.returned(method, 0)));
                    }
                }
            }
        }
        class.fields.extend(self.code.members(body));
        class
    }

    /// Reads `this.key = value`, a compiler's `defineProperty(this, "key", value)`, and `super(…)`.
    fn read_constructor(&self, block: Node<'_>, class: &mut Class) {
        let expressions = named_children(block).into_iter().filter_map(|it| it.named_child(0));
        let expressions = expressions.flat_map(|each| match each.kind() {
            "sequence_expression" => named_children(each),
            _ => vec![each],
        });
        for node in expressions {
            let sides = node.child_by_field_name("left").zip(node.child_by_field_name("right"));
            if let Some((left, right)) = sides {
                if let Some(("this" | "self", key)) = self.code.text(left).split_once('.') {
                    class.fields.push((key.to_owned(), self.code.expr(right)));
                }
            } else if let Expr::Call(call) = self.code.expr(node) {
                match call.args.as_slice() {
                    _ if matches!(&*call.name, "super" | "__init__") => {
                        class.base_call = Some(*call);
                    }
                    [Expr::Name(this, _), Expr::Text(key), value] if this == "this" => {
                        let value = value.get("value").unwrap_or(value);
                        class.fields.push((key.clone(), value.clone()));
                    }
                    _ => {}
                }
            }
        }
    }
}

/// Whether a field is part of a tool's definition, as opposed to its state.
fn is_a_setting(key: &str) -> bool {
    let others = "description annotations outputSchema output_schema";
    [NAME_KEYS, SCHEMA_KEYS, HANDLER_KEYS, others].iter().any(|list| in_list(key, list))
}
