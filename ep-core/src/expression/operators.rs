//! Strict replacements for CEL's operators, which answer `false` when two types differ.
//!
//! Many tools read `"true"` as `true` and `"1"` as `1`, so `false` could be the wrong answer. These
//! operators fail instead. The last argument of each names its operands, for the error message.

use std::any::Any;
use std::cmp::Ordering;
use std::sync::{Arc, LazyLock};

use cel::common::ast::operators;
use cel::common::functions::Function;
use cel::common::types::{CelBool, CelOptional, CelString, DYN_TYPE, Kind, Type};
use cel::common::value::{CowVal, StaticVal, Val};
use cel::{DeclarationError, Env, ExecutionError};

use super::re2::Regex;
use crate::base::spelling::same_caseless;

/// CEL's comparisons, and the functions that replace them.
pub(super) const COMPARISONS: [(&str, &str, Function); 7] = [
    (operators::EQUALS, "@equals", |args| compare(&args, equals)),
    (operators::NOT_EQUALS, "@differs", |args| compare(&args, |a, b| Ok(!equals(a, b)?))),
    (operators::IN, "@within", |args| compare(&args, is_in)),
    (operators::LESS, "@less", |args| compare(&args, |a, b| Ok(order(a, b)?.is_lt()))),
    (operators::LESS_EQUALS, "@at_most", |args| compare(&args, |a, b| Ok(order(a, b)?.is_le()))),
    (operators::GREATER, "@more", |args| compare(&args, |a, b| Ok(order(a, b)?.is_gt()))),
    (operators::GREATER_EQUALS, "@at_least", |args| {
        compare(&args, |a, b| Ok(order(a, b)?.is_ge()))
    }),
];

/// The function that wraps the operand of `has` or `.?`. Its second argument is the member wanted.
///
/// It fails if the operand cannot have members, or has that member only in another letter case.
pub(super) const CONTAINER: &str = "@container";
pub(super) const MATCHES: &str = "matches";

/// The `function` of each error that this module makes. Their messages quote no values, and so are
/// safe to show.
pub(super) const OWN_ERROR: &str = "@ep";

pub(super) fn declare(env: &mut Env) -> Result<(), DeclarationError> {
    for (_, name, function) in COMPARISONS {
        env.add_overload(name, name, vec![DYN_TYPE, DYN_TYPE, DYN_TYPE], function)?;
    }
    env.add_overload(CONTAINER, CONTAINER, vec![DYN_TYPE, DYN_TYPE, DYN_TYPE], container)?;
    env.add_overload(MATCHES, MATCHES, vec![DYN_TYPE, DYN_TYPE, DYN_TYPE], matches)
}

/// A constant pattern, compiled when its expression was read, as a CEL value.
#[derive(Debug, Clone)]
pub(super) struct CompiledPattern(pub(super) Arc<Regex>);

impl Val for CompiledPattern {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        static TYPE: LazyLock<Type> = LazyLock::new(|| Type::new_opaque_type("pattern"));
        &TYPE
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }
}

impl StaticVal for CompiledPattern {}

type CallResult<'b, 'v> = Result<CowVal<'b, 'v>, ExecutionError>;

/// The types of two values that cannot be compared.
struct Mismatch(&'static str, &'static str);

impl Mismatch {
    fn of(left: &dyn Val, right: &dyn Val) -> Self {
        Self(type_of(left), type_of(right))
    }
}

fn compare<'b, 'v>(
    args: &[CowVal<'b, 'v>],
    test: fn(&dyn Val, &dyn Val) -> Result<bool, Mismatch>,
) -> CallResult<'b, 'v> {
    let [left, right, names] = args else { return Err(ExecutionError::MissingArgumentOrTarget) };
    test(left.as_ref(), right.as_ref())
        .map(boolean)
        .map_err(|Mismatch(left, right)| failure(format!("compares {left} with {right}"), names))
}

/// Compares two values, lists and maps member by member. One unequal pair gives `false`, even if
/// another pair cannot be compared.
fn equals(left: &dyn Val, right: &dyn Val) -> Result<bool, Mismatch> {
    let size = |value: &dyn Val| value.as_sizer().map(|sized| sized.size().into_inner());
    let kind = left.get_type().kind();
    let other_kind = right.get_type().kind();
    let any_differs = match (kind, other_kind) {
        (Kind::NullType, _) | (_, Kind::NullType) => return Ok(kind == other_kind),
        _ if type_of(left) != type_of(right) => return Err(Mismatch::of(left, right)),
        (Kind::List | Kind::Map, _) if size(left) != size(right) => return Ok(false),
        (Kind::List, _) => any(items(left).zip(items(right)).map(|(a, b)| Ok(!equals(a, b)?))),
        (Kind::Map, _) => any(items(left).map(|key| {
            match [left, right].map(|map| map.as_indexer()?.get(key).ok()) {
                [Some(ours), Some(theirs)] => Ok(!equals(ours.as_ref(), theirs.as_ref())?),
                _ => is_in(key, right).map(|_| true),
            }
        })),
        _ if let (Some(left), Some(right)) = (inner(left), inner(right)) => {
            return equals(left, right);
        }
        _ => return Ok(left.equals(right)),
    };
    any_differs.map(|differs| !differs)
}

fn is_in(value: &dyn Val, container: &dyn Val) -> Result<bool, Mismatch> {
    match container.get_type().kind() {
        Kind::List => any(items(container).map(|item| equals(value, item))),
        Kind::Map
            if container.as_container().is_some_and(|map| map.contains(value) == Ok(true)) =>
        {
            Ok(true)
        }
        Kind::Map => any(items(container).map(|key| is_key(value, key))),
        _ => Err(Mismatch(type_of(container), "a list or a map")),
    }
}

/// Compares `value` with a map's key. A difference only in letter case is an error, since some JSON
/// readers, such as Go's, take `Force` for `force`.
fn is_key(value: &dyn Val, key: &dyn Val) -> Result<bool, Mismatch> {
    match (text(value), text(key)) {
        (Some(value), Some(key)) if value != key && same_caseless(value, key) => {
            Err(Mismatch("a name", "a key in another letter case"))
        }
        _ => equals(value, key),
    }
}

fn order(left: &dyn Val, right: &dyn Val) -> Result<Ordering, Mismatch> {
    let ordering = left.as_comparer().and_then(|left| left.compare(right).ok());
    ordering.ok_or_else(|| Mismatch::of(left, right))
}

/// True if any is true. Otherwise it is false only if all could be compared.
fn any(results: impl Iterator<Item = Result<bool, Mismatch>>) -> Result<bool, Mismatch> {
    let mut first_mismatch = None;
    for result in results {
        match result {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(mismatch) => first_mismatch = first_mismatch.or(Some(mismatch)),
        }
    }
    first_mismatch.map_or(Ok(false), Err)
}

fn container<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let Ok([value, member, name]) = <[_; 3]>::try_from(args) else {
        return Err(ExecutionError::MissingArgumentOrTarget);
    };
    let held = inner(value.as_ref()).unwrap_or(value.as_ref());
    match held.get_type().kind() {
        Kind::Map if text(&*member).is_some() && is_in(&*member, held).is_err() => Err(failure(
            "looks for a member that is there in another letter case".to_owned(),
            &name,
        )),
        Kind::Map | Kind::List | Kind::Opaque | Kind::NullType => Ok(value),
        _ => Err(failure(format!("looks for a member of {}", type_of(held)), &name)),
    }
}

fn matches<'b, 'v>(args: Vec<CowVal<'b, 'v>>) -> CallResult<'b, 'v> {
    let [subject, pattern, names] = args.as_slice() else {
        return Err(ExecutionError::MissingArgumentOrTarget);
    };
    let Some(text) = subject.downcast_ref::<CelString>() else {
        return Err(failure(format!("matches a pattern against {}", type_of(&**subject)), names));
    };
    if let Some(CompiledPattern(regex)) = pattern.downcast_ref() {
        return Ok(boolean(regex.is_match(text.inner())));
    }
    let Some(source) = pattern.downcast_ref::<CelString>() else {
        return Err(failure(format!("takes {} for a pattern", type_of(&**pattern)), names));
    };
    let regex = Regex::new(source.inner())
        .map_err(|error| failure(format!("is given a bad pattern ({error})"), names))?;
    Ok(boolean(regex.is_match(text.inner())))
}

/// A list's items, or a map's keys.
fn items<'b, 'v>(value: &'b (dyn Val + 'v)) -> impl Iterator<Item = &'b (dyn Val + 'v)> {
    let mut items = value.as_iterable().map(|iterable| iterable.iter());
    std::iter::from_fn(move || items.as_mut()?.next())
}

fn text(value: &dyn Val) -> Option<&str> {
    value.downcast_ref::<CelString>().map(CelString::inner)
}

/// What an optional holds.
fn inner<'b, 'v>(value: &'b (dyn Val + 'v)) -> Option<&'b (dyn Val + 'v)> {
    value.downcast_ref::<CelOptional>()?.inner()
}

/// All numbers are one type here, since they compare with each other.
fn type_of(value: &dyn Val) -> &'static str {
    match value.get_type().kind() {
        Kind::Int | Kind::UInt | Kind::Double => "a number",
        Kind::String => "text",
        Kind::Boolean => "a boolean",
        Kind::NullType => "null",
        Kind::List => "a list",
        Kind::Map => "a map",
        Kind::Bytes => "bytes",
        Kind::Timestamp => "a time",
        Kind::Duration => "a duration",
        Kind::Type => "a type",
        _ => "an optional value",
    }
}

fn boolean<'b, 'v>(truth: bool) -> CowVal<'b, 'v> {
    CowVal::owned(CelBool::from(truth))
}

fn failure(problem: String, names: &CowVal<'_, '_>) -> ExecutionError {
    let message = match names.downcast_ref::<CelString>().map(CelString::inner) {
        None | Some("") => problem,
        Some(names) => format!("{problem} at {names}"),
    };
    ExecutionError::FunctionError { function: OWN_ERROR.to_owned(), message }
}
