//! A delegation's CEL condition, and the limits on its cost.

use std::str::FromStr;
use std::sync::Arc;

use cel::IdedExpr;
use cel::common::ast::{Expr, operators};

use super::reads::children;
use super::time::ZONED_FUNCTIONS;
use super::{EvalContext, Expression};
use crate::base::action::{BoundAction, HashedAction};
use crate::{InputError, Timestamp};

/// The functions that an agent's condition may call. None loops, or makes a value larger than its
/// inputs.
const CHEAP_FUNCTIONS: [&str; 21] = [
    operators::CONDITIONAL,
    operators::DIVIDE,
    operators::EQUALS,
    operators::GREATER,
    operators::GREATER_EQUALS,
    operators::IN,
    operators::INDEX,
    operators::LESS,
    operators::LESS_EQUALS,
    operators::LOGICAL_AND,
    operators::LOGICAL_NOT,
    operators::LOGICAL_OR,
    operators::MODULO,
    operators::MULTIPLY,
    operators::NEGATE,
    operators::NOT_EQUALS,
    operators::SUBSTRACT,
    "contains",
    "endsWith",
    "size",
    "startsWith",
];

/// The most bytes that agents' conditions may read for one action. Each read counts as the whole
/// action.
const MAX_BYTES_READ: usize = 2 << 20;

/// CEL over an action, as in a rule's `when`.
#[derive(Debug)]
pub struct Condition(Expression);

impl Condition {
    /// Refuses a condition that could be slow. An agent writes these, and the gate's processor
    /// evaluates them.
    pub(crate) fn require_cheap(&self) -> Result<(), InputError> {
        if is_cheap_tree(self.0.tree()) {
            return Ok(());
        }
        Err(InputError::new(
            "an agent's condition may compare, combine and look up, and call `has`, `size`, \
                 `contains`, `startsWith` and `endsWith`. It may not loop, use `+` or `command`, or put \
                 anything but constants in a list",
        ))
    }

    /// Fails if the conditions would read too much. Even a cheap one costs as much as the arguments
    /// that it reads.
    pub(crate) fn require_affordable(
        conditions: &[Arc<Self>],
        action: &HashedAction,
    ) -> Result<(), String> {
        let reads: usize = conditions.iter().map(|condition| condition.0.read_count()).sum();
        if reads * action.size() > MAX_BYTES_READ {
            return Err("its condition reads too much of such large arguments".to_owned());
        }
        Ok(())
    }

    /// Whether it holds for `action`, at the time of its request. An error completes the sentence "the condition …".
    pub fn holds_for(
        &self,
        action: &BoundAction,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Result<bool, String> {
        self.0.holds(&EvalContext::new(action, action.requested_at, time_is_up))
    }

    /// Fails unless every condition holds. One that cannot be evaluated does not hold.
    pub(crate) fn require_all(
        conditions: &[Arc<Self>],
        action: &BoundAction,
        now: Timestamp,
        time_is_up: &(impl Fn() -> bool + Send + Sync),
    ) -> Result<(), String> {
        let context = EvalContext::new(action, now, time_is_up);
        conditions.iter().try_for_each(|condition| match condition.0.holds(&context) {
            Ok(true) => Ok(()),
            Ok(false) => Err("its condition does not hold".to_owned()),
            Err(problem) => Err(format!("its condition {problem}")),
        })
    }
}

impl FromStr for Condition {
    type Err = InputError;

    fn from_str(source: &str) -> Result<Self, InputError> {
        let expression: Expression = source.parse()?;
        expression.require_boolean()?;
        if expression.reads_variable("trust") {
            return Err(InputError::new("`trust` is only for a rule that has a `counterparty`"));
        }
        Ok(Self(expression))
    }
}

fn is_cheap_tree(node: &IdedExpr) -> bool {
    let is_cheap = match &node.expr {
        Expr::Ident(name) => name.trim_start_matches('.') != "command",
        Expr::Literal(_) | Expr::Select(_) => true,
        Expr::Call(call) => {
            CHEAP_FUNCTIONS.iter().chain(&ZONED_FUNCTIONS).any(|name| *name == call.func_name)
        }
        Expr::List(list) => list.elements.iter().all(|item| matches!(item.expr, Expr::Literal(_))),
        _ => false,
    };
    is_cheap && children(node).into_iter().all(is_cheap_tree)
}
