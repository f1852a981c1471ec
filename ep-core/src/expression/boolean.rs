//! Detects, from its syntax alone, a condition that cannot give a boolean.

use cel::IdedExpr;
use cel::common::ast::{Expr, LiteralValue, operators};

use super::operators::COMPARISONS;

/// The functions that give a boolean, or a value of any type.
const MAY_GIVE_A_BOOLEAN: [&str; 10] = [
    "bool",
    "contains",
    "dyn",
    "endsWith",
    "hasValue",
    "matches",
    "orValue",
    "startsWith",
    "value",
    operators::NOT_STRICTLY_FALSE,
];

/// False if `node`, or an operand of one of its logical operators, is certainly of another type.
pub(super) fn can_be_boolean(node: &IdedExpr) -> bool {
    match &node.expr {
        Expr::Literal(literal) => matches!(literal, LiteralValue::Boolean(_)),
        Expr::Ident(name) => {
            !["action", "agent", "command", "now", "trust"].contains(&name.as_str())
        }
        Expr::Select(select) => select.test || may_hold_a_boolean(&select.operand, &select.field),
        Expr::Call(call) => match (call.func_name.trim_start_matches('.'), call.args.as_slice()) {
            (operators::LOGICAL_AND | operators::LOGICAL_OR | operators::LOGICAL_NOT, operands) => {
                operands.iter().all(can_be_boolean)
            }
            (operators::CONDITIONAL, [test, then, otherwise]) => {
                can_be_boolean(test) && (can_be_boolean(then) || can_be_boolean(otherwise))
            }
            (operators::INDEX, [operand, _]) => may_hold_a_boolean(operand, ""),
            (name, _) => {
                MAY_GIVE_A_BOOLEAN.contains(&name)
                    || COMPARISONS.iter().any(|(own, ..)| *own == name)
            }
        },
        // `map` and `filter` build a list. The other loops give a boolean.
        Expr::Comprehension(each) => !matches!(each.accu_init.expr, Expr::List(_)),
        Expr::List(_) | Expr::Map(_) | Expr::Struct(_) | Expr::Unspecified => false,
    }
}

/// Whether the member `field` of `operand` could be a boolean. Nothing in `command` is.
fn may_hold_a_boolean(operand: &IdedExpr, field: &str) -> bool {
    match &operand.expr {
        Expr::Ident(name) if name == "trust" => {
            !["score", "evidence", "confidence", "passes"].contains(&field)
        }
        Expr::Ident(name) => !["action", "agent", "command"].contains(&name.as_str()),
        Expr::Select(select) => may_hold_a_boolean(&select.operand, ""),
        _ => true,
    }
}
