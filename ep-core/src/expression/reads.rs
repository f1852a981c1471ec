//! Finds, from its syntax alone, which parts of `args` and `context` an expression could read.

use std::fmt;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, LiteralValue, operators};

use crate::InputError;
use crate::base::action::Arg;
use crate::base::spelling::same_caseless;
use crate::base::visible::Escaped;

/// Evaluation recurses, so a long chain such as `a + b + c + …` needs a bound too.
const MAX_DEPTH: usize = 64;

/// A variable that holds JSON from the action.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Root {
    Args,
    Context,
}

impl Root {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Args => "args",
            Self::Context => "context",
        }
    }
}

/// A path of member names below `args` or `context`.
#[derive(Debug)]
pub(super) struct Read {
    pub(super) root: Root,
    pub(super) names: Vec<String>,
    /// Whether this is `has(…)`, which sees only whether the last member exists. Any other read may
    /// see everything under that member.
    presence_only: bool,
}

impl Read {
    /// Whether `test` holds for any value that this path could read or, if the path is cut short,
    /// for the value where it stops.
    pub(super) fn reaches(&self, args: Arg<'_>, test: &impl Fn(Arg<'_>) -> bool) -> bool {
        let mut here = args;
        for name in &self.names {
            match here.members().find(|(member, _)| member == name) {
                Some((_, inner)) => here = inner,
                None => return test(here),
            }
        }
        !self.presence_only && here.any(test)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// A member along the path whose name differs only in letter case from the one that is read.
    pub(super) fn member_in_other_case<'a>(&self, args: Arg<'a>) -> Option<&'a str> {
        let mut here = args;
        for name in &self.names {
            let mut members = here.members().map(|(member, _)| member);
            if let Some(other) = members.find(|other| other != name && same_caseless(other, name)) {
                return Some(other);
            }
            here = here.members().find(|(member, _)| member == name)?.1;
        }
        None
    }
}

impl fmt::Display for Read {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.root.name())?;
        self.names.iter().try_for_each(|name| write!(f, ".{}", Escaped(name)))
    }
}

pub(super) fn find(tree: &IdedExpr) -> Result<Vec<Read>, InputError> {
    let mut reads = Vec::new();
    let mut unvisited = vec![(tree, 0)];
    while let Some((node, depth)) = unvisited.pop() {
        if depth > MAX_DEPTH {
            return Err(InputError::new(format!(
                "an expression is at most {MAX_DEPTH} operations deep"
            )));
        }
        match path(node, MAX_DEPTH - depth) {
            Some((root, names)) => {
                let presence_only = matches!(&node.expr, Expr::Select(select) if select.test);
                reads.push(Read { root, names, presence_only });
            }
            None => unvisited.extend(children(node).into_iter().map(|child| (child, depth + 1))),
        }
    }
    Ok(reads)
}

/// The first few of `reads`, for a message: "`args.from` and `args.to`".
pub(super) fn describe(reads: &[Read]) -> String {
    const MAX_NAMES: usize = 3;
    let mut names = Vec::from_iter(reads.iter().rev().map(|read| format!("`{read}`")));
    names.dedup();
    names.truncate(MAX_NAMES);
    names.join(" and ")
}

/// The root and the names in `args.a["b"].?c`, if `node` is such a chain of at most `limit` steps.
fn path(node: &IdedExpr, limit: usize) -> Option<(Root, Vec<String>)> {
    const LOOKUPS: [&str; 3] = [operators::INDEX, operators::OPT_INDEX, operators::OPT_SELECT];
    let (operand, name) = match &node.expr {
        Expr::Ident(name) => {
            let is_named = |root: &Root| root.name() == name.trim_start_matches('.');
            return Some(([Root::Args, Root::Context].into_iter().find(is_named)?, Vec::new()));
        }
        Expr::Select(select) => (&*select.operand, select.field.as_str()),
        Expr::Call(call) if LOOKUPS.contains(&call.func_name.as_str()) => {
            match call.args.as_slice() {
                [operand, IdedExpr { expr: Expr::Literal(LiteralValue::String(name)), .. }] => {
                    (operand, name.inner())
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    let (root, mut names) = path(operand, limit.checked_sub(1)?)?;
    names.push(name.to_owned());
    Some((root, names))
}

pub(super) fn children(node: &IdedExpr) -> Vec<&IdedExpr> {
    fn of_entry(entry: &cel::common::ast::IdedEntryExpr) -> Vec<&IdedExpr> {
        match &entry.expr {
            EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
            EntryExpr::StructField(field) => vec![&field.value],
        }
    }
    match &node.expr {
        Expr::Unspecified | Expr::Ident(_) | Expr::Literal(_) => Vec::new(),
        Expr::Select(select) => vec![&select.operand],
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => map.entries.iter().flat_map(of_entry).collect(),
        Expr::Struct(fields) => fields.entries.iter().flat_map(of_entry).collect(),
        Expr::Comprehension(each) => {
            vec![&each.iter_range, &each.accu_init, &each.loop_cond, &each.loop_step, &each.result]
        }
    }
}
