//! Checks the constant time zones, times and durations of an expression when it is compiled.

use cel::common::ast::{CallExpr, Expr, LiteralValue};
use cel::{Context, IdedExpr, Value};

use super::ENV;
use super::reads::children;
use crate::base::visible::Quoted;
use crate::{InputError, Timestamp};

/// The functions of a time that take a zone.
pub(super) const ZONED_FUNCTIONS: [&str; 10] = [
    "getDate",
    "getDayOfMonth",
    "getDayOfWeek",
    "getDayOfYear",
    "getFullYear",
    "getHours",
    "getMilliseconds",
    "getMinutes",
    "getMonth",
    "getSeconds",
];

pub(super) fn to_cel(time: Timestamp) -> Value {
    let time = chrono::DateTime::from_timestamp_millis(time.millis()).unwrap_or_default();
    Value::Timestamp(time.fixed_offset())
}

/// Refuses a constant that could never be read. `tree` must be of bounded depth.
pub(super) fn check_constants(tree: &IdedExpr) -> Result<(), InputError> {
    children(tree).into_iter().try_for_each(check_constants)?;
    let Expr::Call(call) = &tree.expr else { return Ok(()) };
    let [IdedExpr { expr: Expr::Literal(LiteralValue::String(text)), .. }] = call.args.as_slice()
    else {
        return Ok(());
    };
    let (target, expected) = match call.func_name.as_str() {
        "duration" => (None, "a duration such as \"90m\" or \"48h\""),
        "timestamp" => (None, "a time such as \"2030-01-31T09:30:00Z\""),
        name if ZONED_FUNCTIONS.contains(&name) => {
            let now = IdedExpr { id: 0, expr: Expr::Ident("now".to_owned()) };
            (Some(Box::new(now)), "a time zone such as \"Europe/Berlin\", \"UTC\" or \"+01:00\"")
        }
        _ => return Ok(()),
    };
    let mut context = Context::with_env(std::sync::Arc::clone(&ENV));
    context.add_variable_from_value("now", to_cel(Timestamp::from_millis(0)));
    let trial = IdedExpr { id: 0, expr: Expr::Call(CallExpr { target, ..call.clone() }) };
    match context.resolve(&trial) {
        Ok(_) => Ok(()),
        Err(_) => Err(InputError::new(format!("{} is not {expected}", Quoted(text.inner())))),
    }
}
