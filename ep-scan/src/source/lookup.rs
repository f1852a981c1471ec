//! Evaluates an expression as far as a project's variables, imports and functions allow.

use std::cell::Cell;
use std::collections::HashMap;

use super::Source;
use super::expr::{Expr, Import, Place, module_name};

/// The maximum number of steps spent on one declaration, since variables can refer to each other in
/// a cycle.
const MAX_STEPS: u32 = 10_000;
/// How many members of an object are searched in one step.
const PARTS_PER_STEP: usize = 16;
pub(super) const MAX_DEPTH: u32 = 24;
/// The longest name that is assembled from pieces.
const MAX_NAME_BYTES: usize = 4000;

/// The names that each file offers to the others.
pub(super) struct Project<'a> {
    sources: HashMap<usize, &'a Source>,
    /// For each module and name, the files that define it, sorted by path, with its value in each.
    /// Every name is also listed under the empty module.
    exports: HashMap<(&'a str, &'a str), Vec<(&'a str, &'a Expr)>>,
}

/// Evaluates the expressions of one declaration, within a limit on its steps.
pub(super) struct Evaluator<'a> {
    project: &'a Project<'a>,
    steps: Cell<u32>,
    /// The list of the first loop whose variable was needed.
    pub(super) loop_list: Cell<Option<&'a Expr>>,
    /// The value of that loop's variable, if one is chosen.
    item: Option<&'a Expr>,
}

impl<'a> Project<'a> {
    /// Indexes `sources`, which are sorted by path.
    pub(super) fn new(sources: &'a [Source]) -> Self {
        let mut exports = HashMap::<_, Vec<_>>::new();
        for source in sources {
            let own = source.variables.top_level().filter(|(name, value)| {
                !source.exports.contains_key(*name) && !matches!(value, Expr::Import(_))
            });
            for (name, value) in own.chain(&source.exports) {
                for module in [module_name(&source.file), ""] {
                    exports.entry((module, &**name)).or_default().push((&*source.file, value));
                }
            }
        }
        Self { sources: sources.iter().map(|source| (source.id, source)).collect(), exports }
    }

    /// Returns the value of `name` in `module` or, since a module may only pass it on, in any other.
    /// Of several files, the nearest to `file` is chosen: a package often holds several builds.
    fn exported(&self, module: &'a str, name: &'a str, file: usize) -> Option<&'a Expr> {
        let anywhere = || self.exports.get(&("", name)).filter(|_| name != "default");
        let all = self.exports.get(&(module, name)).or_else(anywhere)?;
        let from = &*self.sources.get(&file)?.file;
        let after = all.partition_point(|(path, _)| *path < from);
        let shared =
            |path: &str| path.bytes().zip(from.bytes()).take_while(|(a, b)| a == b).count();
        let neighbours = all.iter().skip(after.saturating_sub(1)).take(2);
        neighbours.max_by_key(|(path, _)| shared(path)).map(|(_, value)| *value)
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(project: &'a Project<'a>) -> Self {
        Self { project, steps: Cell::new(0), loop_list: Cell::new(None), item: None }
    }

    /// Returns an evaluator for the turn of the loop in which its variable is `item`.
    pub(super) fn with_item(&self, item: &'a Expr) -> Self {
        Self { item: Some(item), loop_list: self.loop_list.clone(), ..Self::new(self.project) }
    }

    /// Counts one step, and returns whether the declaration is still within [`MAX_STEPS`].
    pub(super) fn take_step(&self) -> bool {
        self.steps.replace(self.steps.get().saturating_add(1)) < MAX_STEPS
    }

    /// Resolves `expr` through variables and their members, as far as possible.
    pub(super) fn value(&self, expr: &'a Expr) -> &'a Expr {
        self.follow(expr, 0)
    }

    /// Like [`Self::value`], and also replaces a call to a known function with what that returns.
    pub(super) fn result(&self, expr: &'a Expr) -> &'a Expr {
        self.follow_calls(expr, 0)
    }

    /// Returns the member `key` of the object that `expr` evaluates to.
    pub(super) fn member(&self, expr: &'a Expr, key: &'a str) -> Option<&'a Expr> {
        self.member_at(expr, key, 0)
    }

    /// For a dotted path, returns the value of the path without its last key.
    pub(super) fn owner(&self, expr: &'a Expr) -> Option<&'a Expr> {
        let Expr::Name(path, place) = expr else { return None };
        self.path(path.rsplit_once('.')?.0, *place, 0)
    }

    /// Returns the string that `expr` evaluates to, if every piece of it is known.
    pub(super) fn text(&self, expr: &'a Expr) -> Option<String> {
        let mut text = String::new();
        let mut pending = vec![expr];
        while let Some(piece) = pending.pop() {
            match self.result(piece) {
                _ if text.len() > MAX_NAME_BYTES || !self.take_step() => return None,
                Expr::Text(piece) => text += piece,
                // A function such as `tool_name("wipe")` usually adds a prefix only if one is set.
                _ if let Expr::Call(call) = piece
                    && let [name @ Expr::Text(_)] = call.args.as_slice()
                    && call.name.to_lowercase().replace('_', "").ends_with("toolname") =>
                {
                    pending.push(name);
                }
                Expr::Join(pieces) => pending.extend(pieces.iter().rev()),
                _ => return None,
            }
        }
        Some(text)
    }

    /// Returns the items of a list, or the values of an object, with those of any lists that are
    /// spread or concatenated into it. What is not known to be a list counts as one item.
    pub(super) fn items(&self, list: &'a Expr) -> Vec<&'a Expr> {
        let mut items = Vec::new();
        let mut pending = vec![(list, true)];
        while let Some((item, is_whole)) = pending.pop() {
            let (parts, are_whole) = match self.result(item) {
                _ if !self.take_step() => return [items, vec![&Expr::Other]].concat(),
                // A list that is written as an item of another is a tuple.
                Expr::List(_) if !is_whole && matches!(item, Expr::List(_)) => (None, false),
                Expr::Record(_) if !is_whole => (None, false),
                all @ (Expr::List(_) | Expr::Record(_)) => (Some(all.parts().collect()), false),
                all @ Expr::Join(_) => (Some(all.parts().collect()), true),
                Expr::Call(call) if call.name == "values" => {
                    (Some(vec![call.args.first().unwrap_or(&call.receiver)]), true)
                }
                _ => (None::<Vec<_>>, false),
            };
            match parts {
                Some(parts) => pending.extend(parts.into_iter().rev().map(|it| (it, are_whole))),
                None => items.push(item),
            }
        }
        items
    }

    fn follow(&self, expr: &'a Expr, depth: u32) -> &'a Expr {
        let next = match expr {
            Expr::Text(_) => None,
            // The caller will search it, so a large one costs more.
            Expr::Record(_) | Expr::List(_) => {
                let cost = u32::try_from(expr.parts().size_hint().0 / PARTS_PER_STEP);
                self.steps.update(|steps| steps.saturating_add(cost.unwrap_or(MAX_STEPS)));
                None
            }
            _ if depth > MAX_DEPTH || !self.take_step() => None,
            Expr::Name(path, place) => self.path(path, *place, depth + 1),
            Expr::Import(import) => {
                self.project.exported(&import.module, &import.name, import.file)
            }
            Expr::Part(whole, key) => self.member_at(whole, key, depth + 1),
            Expr::Either(options) => (options.iter().map(|option| self.follow(option, depth + 1)))
                .find(|value| value.has_data() || matches!(value, Expr::Call(_))),
            Expr::Item(list) => {
                let first = self.loop_list.get().unwrap_or(list);
                self.loop_list.set(Some(first));
                if std::ptr::eq(first, &**list) { self.item } else { None }
            }
            _ => None,
        };
        next.map_or(expr, |next| self.follow(next, depth + 1))
    }

    fn follow_calls(&self, expr: &'a Expr, depth: u32) -> &'a Expr {
        let value = self.follow(expr, depth);
        let Expr::Call(call) = value else { return value };
        let function = match &call.receiver {
            _ if depth > MAX_DEPTH => None,
            Expr::Other if call.place.is_some() => {
                call.place.and_then(|place| self.variable(&call.name, place))
            }
            receiver @ Expr::Name(..) => self.member_at(receiver, &call.name, depth + 1),
            _ => None,
        };
        let function = function.map(|function| self.follow(function, depth + 1));
        match function.map(|function| function.get("return").unwrap_or(function)) {
            Some(Expr::Function { returns, .. }) => match self.follow_calls(returns, depth + 1) {
                Expr::Other => value,
                result => result,
            },
            _ => value,
        }
    }

    fn member_at(&self, whole: &'a Expr, key: &'a str, depth: u32) -> Option<&'a Expr> {
        if depth > MAX_DEPTH || !self.take_step() {
            return None;
        }
        match self.follow(whole, depth + 1) {
            record @ Expr::Record(members) => {
                record.get(key).map(Expr::member_value).or_else(|| {
                    let mut spreads = members.iter().rev().filter(|(key, _)| key.is_empty());
                    spreads.find_map(|(_, spread)| self.member_at(spread, key, depth + 1))
                })
            }
            Expr::List(items) => items.get(key.parse::<usize>().ok()?),
            // In Python, an imported name can itself be a module.
            Expr::Import(import) => {
                let Import { module, name, file } = &**import;
                let is_the_module = name.is_empty() || name == "default";
                self.project.exported(if is_the_module { module } else { name }, key, *file)
            }
            // A wrapper, such as `defineTool({…})` or `Object.freeze({…})`, keeps the members.
            whole @ Expr::Call(call) => (whole.get(key))
                .or_else(|| self.member_at(call.args.first()?, key, depth + 1))
                .or_else(|| match self.follow_calls(whole, depth + 1) {
                    Expr::Call(_) => None,
                    result => self.member_at(result, key, depth + 1),
                }),
            // The `value` of a member of a Python enum.
            text @ Expr::Text(_) if key == "value" => Some(text),
            _ => None,
        }
    }

    /// Looks up a variable or a dotted path.
    fn path(&self, path: &'a str, place: Place, depth: u32) -> Option<&'a Expr> {
        let mut keys = path.split('.');
        let root = keys.next()?;
        let direct = self.variable(root, place);
        let direct = keys.fold(direct, |whole, key| self.member_at(whole?, key, depth));
        let Some((_, last)) = path.rsplit_once('.').filter(|_| direct.is_none()) else {
            return direct;
        };
        // A method, an export of this file, or a member of a compiled enum.
        match root {
            "self" | "cls" => self.variable(last, place).filter(|it| it.get("__name__").is_some()),
            "exports" => self.project.sources.get(&place.file)?.exports.get(last),
            _ if last.starts_with(char::is_uppercase) => {
                self.project.exported("", last, place.file)
            }
            _ => None,
        }
    }

    fn variable(&self, name: &'a str, place: Place) -> Option<&'a Expr> {
        let source = self.project.sources.get(&place.file)?;
        source.variables.get(name, place.offset).or_else(|| {
            // A wildcard import may supply it. A plain lowercase word is more likely a builtin.
            let may_be_imported = name.contains(|each: char| each.is_uppercase() || each == '_');
            if may_be_imported { self.project.exported("", name, place.file) } else { None }
        })
    }
}
