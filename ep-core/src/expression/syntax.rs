//! Says in words why an expression does not parse.

use cel::ParseErrors;

use super::MAX_NESTING;
use crate::InputError;
use crate::base::visible::{Escaped, Quoted};

/// What other languages write, and what CEL has for it.
const HINTS: [(&str, &str); 9] = [
    ("=", "to compare, write `==`"),
    ("&", "write `&&`"),
    ("|", "write `||`"),
    ("and", "write `&&`"),
    ("AND", "write `&&`"),
    ("or", "write `||`"),
    ("OR", "write `||`"),
    ("\"", "a quotation mark is not closed"),
    ("'", "a quotation mark is not closed"),
];

pub(super) fn explain(source: &str, errors: &ParseErrors) -> InputError {
    let Some(error) = errors.errors.iter().min_by_key(|error| error.pos) else {
        return InputError::new("this expression cannot be read");
    };
    if error.msg.contains("Recursion limit") {
        return InputError::new(format!("an expression is nested at most {MAX_NESTING} deep"));
    }
    let [line, column] = [error.pos.0, error.pos.1].map(|it| it.max(1).unsigned_abs() - 1);
    let earlier_lines = source.split_inclusive('\n').take(line).flat_map(str::chars).count();
    let position = earlier_lines + column;
    let place = format!("at character {} of this CEL expression", position + 1);
    if !error.msg.starts_with("Syntax error") {
        return InputError::new(format!("{place}: {}", Escaped(&error.msg)));
    }

    let rest = String::from_iter(source.chars().skip(position));
    let word = rest.split(|each: char| !each.is_alphanumeric() && each != '_').next();
    let found = word.filter(|word| !word.is_empty()).map(str::to_owned);
    let Some(found) = found.or_else(|| rest.trim().chars().next().map(String::from)) else {
        return InputError::new(match source.trim() {
            "" => "this CEL expression is empty".to_owned(),
            _ => format!("{place}: it ends too soon; a value or a closing bracket is missing"),
        });
    };
    let hint = HINTS.iter().find(|(written, _)| *written == found);
    let hint = hint.map(|(_, hint)| format!("; {hint}")).unwrap_or_default();
    InputError::new(format!("{place}: {} is not expected there{hint}", Quoted(&found)))
}
