//! Assembles an MCP-style definition from a declaration's parts, so that it can be classified.

use ep_core::consequence::Annotations;
use serde_json::{Map, Value, json};

use super::declarations::{HANDLER_KEYS, SCHEMA_KEYS, in_list, schema_in};
use super::expr::Expr;
use super::lookup::{Evaluator, MAX_DEPTH};

/// The most bytes of a description that are assembled.
const MAX_DESCRIPTION_BYTES: usize = 16_000;
/// Types that cannot hold free text.
const NON_TEXT_TYPES: &str = "bool boolean enum float int integer Literal literal nativeEnum number f32 f64 i32 i64 u32 \
     u64 usize";
/// Keys of a declaration that are not its inputs, besides those of its schema and its handler.
const SETTING_KEYS: &str =
    "__name__ annotations coroutine description meta _meta name output_schema outputSchema return";

impl<'a> Evaluator<'a> {
    /// Returns the description among the `parts` of the tool `name`.
    pub(super) fn description(&self, name: &str, parts: &'a [Expr]) -> String {
        let mut description = String::new();
        for part in parts {
            let text = match self.member(part, "description") {
                Some(text) => text,
                None if self.text(part).is_some_and(|text| text == name) => continue,
                None => part,
            };
            self.add_prose(text, 0, &mut description);
            description.push('\n');
        }
        description.trim().to_owned()
    }

    /// Classifies the tool `name` by its declaration's `parts`.
    pub(super) fn annotations(&self, name: &str, parts: &'a [Expr]) -> Annotations {
        let description = self.description(name, parts);
        let mut inputs = Map::new();
        let mut outputs = Map::new();
        let mut hints = Map::new();
        for part in parts.iter().map(|part| self.value(part)) {
            let holder = self.member(part, "annotations").unwrap_or(part);
            for (hint, spelling) in
                [("destructiveHint", "destructive_hint"), ("readOnlyHint", "read_only_hint")]
            {
                let given = self.member(holder, hint).or_else(|| self.member(holder, spelling));
                if let Some(Expr::Bool(value)) = given.map(|given| self.value(given)) {
                    hints.insert(hint.to_owned(), json!(value));
                }
            }
            if let Some(schema) = part.get("outputSchema").or(part.get("output_schema")) {
                self.add_inputs(schema, 0, &mut outputs);
            }
            self.add_inputs_of_part(part, 0, &mut inputs);
        }
        let mut schema = json!({ "properties": inputs });
        if !self.take_step()
            && let Some(schema) = schema.as_object_mut()
        {
            // A reference that leads nowhere tells the classifier that the schema is incomplete.
            schema.insert("$ref".to_owned(), json!("unread"));
        }
        Annotations::of_tool(&json!({
            "name": name,
            "description": description,
            "inputSchema": schema,
            "outputSchema": { "properties": outputs },
            "annotations": hints,
        }))
    }

    /// Whether the handler among `parts` calls `guard`.
    pub(super) fn is_guarded(&self, parts: &'a [Expr]) -> bool {
        let guards = |each: &Expr| {
            matches!(each, Expr::Function { is_guarded: true, .. })
                || matches!(each, Expr::Call(call) if call.name == "guard")
        };
        parts.iter().map(|part| self.value(part)).any(|it| guards(it) || it.parts().any(guards))
    }

    /// Appends the strings that make up a description, skipping the pieces that are not known.
    fn add_prose(&self, expr: &'a Expr, depth: u32, prose: &mut String) {
        if depth > MAX_DEPTH || prose.len() > MAX_DESCRIPTION_BYTES || !self.take_step() {
            return;
        }
        match self.result(expr) {
            Expr::Text(text) => *prose += text,
            Expr::Join(pieces) => pieces.iter().for_each(|it| self.add_prose(it, depth + 1, prose)),
            Expr::List(lines) => {
                for line in lines {
                    self.add_prose(line, depth + 1, prose);
                    prose.push('\n');
                }
            }
            Expr::Call(call)
                if in_list(&call.name, "cleandoc dedent format join replace strip trim") =>
            {
                let text = if call.name.starts_with(['c', 'd']) {
                    call.args.first()
                } else {
                    Some(&call.receiver)
                };
                text.into_iter().for_each(|text| self.add_prose(text, depth + 1, prose));
            }
            _ => {}
        }
    }

    /// Adds the inputs that one argument of a declaration shows. A tool's settings and its inputs
    /// can look alike, so unless it has a description and a schema, every key that is not a known
    /// setting counts as an input.
    fn add_inputs_of_part(&self, part: &'a Expr, depth: u32, inputs: &mut Map<String, Value>) {
        let members = match part {
            Expr::Record(members) if !self.is_json_schema(part) && depth < MAX_DEPTH => members,
            _ => return self.add_inputs(part, 0, inputs),
        };
        let description = part.get("description").map(|text| self.result(text));
        let is_a_config = schema_in(part).is_some()
            && matches!(description, Some(Expr::Text(_) | Expr::Join(_) | Expr::List(_)));
        for (key, value) in members {
            match self.value(value) {
                _ if !self.take_step() => return,
                spread if key.is_empty() => self.add_inputs_of_part(spread, depth + 1, inputs),
                _ if in_list(key, SCHEMA_KEYS) => {
                    if !is_a_config && in_list(key, "args input params") {
                        self.add_input(key, value, inputs);
                    }
                    self.add_inputs(value, 0, inputs);
                }
                _ if is_a_config || in_list(key, SETTING_KEYS) || in_list(key, HANDLER_KEYS) => {}
                Expr::Call(_) | Expr::Name(..) | Expr::Import(_) | Expr::Record(_) => {
                    self.add_input(key, value, inputs);
                    self.add_inputs(value, 1, inputs);
                }
                _ => {}
            }
        }
    }

    /// Adds every key under `schema` as a possible input. The schema may be JSON Schema, zod, a
    /// class or a function signature.
    fn add_inputs(&self, schema: &'a Expr, depth: u32, inputs: &mut Map<String, Value>) {
        if !self.take_step() || depth > MAX_DEPTH {
            return;
        }
        let schema = self.value(schema);
        match schema {
            Expr::Record(members) if !self.is_json_schema(schema) => {
                members.iter().for_each(|(name, value)| self.add_input(name, value, inputs));
            }
            Expr::Call(call) => {
                // A function may build the whole schema. Further in, calls are the schema library's.
                if depth == 0
                    && !std::ptr::eq(self.result(schema), schema)
                    && call.args.iter().all(|arg| !arg.has_data())
                {
                    self.add_inputs(self.result(schema), depth + 1, inputs);
                }
                // An object whose method is called is a library, such as `z`, unless it is a class.
                let receiver = self.value(&call.receiver);
                let is_a_library = matches!(receiver, Expr::Record(_))
                    && !receiver.parts().any(|part| matches!(part, Expr::Member(..)));
                let parts = schema.parts().skip(usize::from(is_a_library));
                return parts.for_each(|part| self.add_inputs(part, depth + 1, inputs));
            }
            // In `schema.shape`, the schema is known although its member is not.
            Expr::Name(..) => {
                if let Some(owner @ Expr::Call(_)) = self.owner(schema).map(|it| self.value(it)) {
                    self.add_inputs(owner, depth + 1, inputs);
                }
            }
            _ => {}
        }
        schema.parts().for_each(|part| self.add_inputs(part, depth + 1, inputs));
    }

    fn add_input(&self, name: &str, value: &'a Expr, inputs: &mut Map<String, Value>) {
        if !self.take_step() {
            return;
        }
        let value =
            if matches!(self.value(value), Expr::Call(_)) { self.value(value) } else { value };
        let mut words = String::new();
        let mut choices = Vec::new();
        self.collect_text(value, &mut words);
        self.add_choices(value, &mut choices);
        let schema = match non_text_type(value) {
            Some("bool" | "boolean") => json!({ "type": "boolean", "description": words }),
            Some("object") => json!({ "additionalProperties": false, "description": words }),
            Some(_) => json!({ "enum": choices, "description": words }),
            None => json!({ "anyOf": [{ "enum": choices }, {}], "description": words }),
        };
        if !name.is_empty() {
            inputs.insert(name.to_owned(), schema);
        }
    }

    /// Collects the string values that an input's type allows, from `Literal[…]`, `z.enum([…])`, an
    /// `enum` key or an enum class.
    fn add_choices(&self, input: &'a Expr, choices: &mut Vec<String>) {
        if !self.take_step() {
            return;
        }
        let offered = match input {
            Expr::Record(_) => input.get("enum").or(input.get("const")),
            Expr::Call(call) if in_list(&call.name, "enum literal nativeEnum") => call.args.first(),
            // A bundler renames `z.enum`, so any call on a list of strings counts.
            Expr::Call(call)
                if let [list @ Expr::List(items)] = call.args.as_slice()
                    && items.iter().all(|item| matches!(item, Expr::Text(_))) =>
            {
                Some(list)
            }
            Expr::Member(written, _) if written.contains("Literal[") => {
                let quoted = written.split(['"', '\'']).skip(1).step_by(2);
                return choices.extend(quoted.map(str::to_owned));
            }
            Expr::Name(..) => Some(input),
            _ => None,
        };
        let Some(offered) = offered else {
            return input.parts().for_each(|part| self.add_choices(part, choices));
        };
        let offered = self.value(offered);
        let is_an_enum = |class: &Expr| {
            class
                .parts()
                .all(|member| matches!(member, Expr::Member(written, _) if written.is_empty()))
        };
        let values = match offered {
            Expr::Text(_) if !matches!(input, Expr::Name(..)) => vec![offered],
            Expr::List(items) => items.iter().collect(),
            Expr::Record(_) if is_an_enum(offered) => {
                offered.parts().map(Expr::member_value).collect()
            }
            _ => Vec::new(),
        };
        for value in values {
            if let Expr::Text(text) = self.value(value) {
                choices.push(text.clone());
            }
        }
    }

    /// Whether `schema` is a JSON Schema object, as opposed to a map of inputs, one of which may
    /// happen to be called `properties` or `type`.
    fn is_json_schema(&self, schema: &'a Expr) -> bool {
        let is_a_table = |properties: &'a Expr| {
            matches!(self.value(properties), Expr::Record(_) | Expr::Name(..))
                && !matches!(properties.get("type"), Some(Expr::Text(_)))
        };
        schema.get("properties").is_some_and(is_a_table)
            || (matches!(schema.get("type"), Some(Expr::Text(_))) && schema_in(schema).is_none())
    }

    /// Appends the strings and type annotations in `expr` to `words`, one on each line.
    fn collect_text(&self, expr: &Expr, words: &mut String) {
        match expr {
            Expr::Text(text) | Expr::Member(text, _) => {
                *words += &format!("\n{text}");
                expr.parts().take(1).for_each(|value| self.collect_text(value, words));
            }
            _ if self.take_step() => expr.parts().for_each(|part| self.collect_text(part, words)),
            _ => {}
        }
    }
}

/// Returns the type of `input` if it is one that cannot hold free text, such as a number or an
/// enum.
fn non_text_type(input: &Expr) -> Option<&str> {
    let is_one = |word: &&str| in_list(word, NON_TEXT_TYPES);
    match input {
        Expr::Record(_) if input.get("enum").is_some() => Some("enum"),
        Expr::Record(_) if input.get("properties").is_some() => Some("object"),
        Expr::Call(call) if call.name == "object" => Some("object"),
        Expr::Record(_) => match input.get("type")? {
            Expr::Text(kind) => Some(kind.as_str()).filter(is_one),
            _ => None,
        },
        Expr::Call(call) => {
            Some(call.name.as_str()).filter(is_one).or_else(|| non_text_type(&call.receiver))
        }
        Expr::Member(written, _) if !written.contains("| str") => {
            let mut words = written.split(|each: char| !each.is_alphanumeric());
            words
                .find(|word| !["", "Annotated", "Option", "Optional"].contains(word))
                .filter(is_one)
        }
        _ => None,
    }
}
