//! Finds where a condition compares the action's name with a constant, as in
//! `action.endsWith(".drop")`.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};

use super::reads::children;
use crate::base::spelling::caseless;

/// One comparison of the action's name with a constant.
#[derive(Debug)]
pub(super) struct NameCheck {
    holds: fn(&str, &str) -> bool,
    constant: String,
}

impl NameCheck {
    /// Whether the constant is `name` itself.
    pub(super) fn is_for(&self, name: &str) -> bool {
        self.constant == name
    }

    /// Whether `name` fails the test only by its letter case.
    pub(super) fn is_missed_by_case(&self, name: &str) -> bool {
        !(self.holds)(name, &self.constant)
            && (self.holds)(&caseless(name), &caseless(&self.constant))
    }
}

/// Finds every such comparison in `tree`, which must be of bounded depth.
pub(super) fn find(tree: &IdedExpr) -> Vec<NameCheck> {
    let mut tests = Vec::from_iter(children(tree).into_iter().flat_map(find));
    let Expr::Call(call) = &tree.expr else { return tests };
    let holds: fn(&str, &str) -> bool = match call.func_name.as_str() {
        operators::EQUALS | operators::NOT_EQUALS | operators::IN => |name, text| name == text,
        "startsWith" => |name, text| name.starts_with(text),
        "endsWith" => |name, text| name.ends_with(text),
        "contains" => |name, text| name.contains(text),
        _ => return tests,
    };
    let operands = children(tree);
    if operands.iter().any(|operand| matches!(&operand.expr, Expr::Ident(name) if name == "action"))
    {
        let constants = operands.into_iter().flat_map(constants);
        tests.extend(constants.map(|constant| NameCheck { holds, constant }));
    }
    tests
}

/// The string literal `node`, or the string literals in the list `node`.
fn constants(node: &IdedExpr) -> Vec<String> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => vec![text.inner().to_owned()],
        Expr::List(list) => list.elements.iter().flat_map(constants).collect(),
        _ => Vec::new(),
    }
}
