//! An expression that is compiled when it is first needed.

use std::sync::OnceLock;

use super::{EvalContext, Expression, with_parser_stack};
use crate::InputError;

/// A rule's expression. Compiling is most of the cost of reading a policy, and one action needs
/// only the rules that name it.
///
/// One that does not compile counts as impossible to evaluate, which never allows an action.
#[derive(Debug)]
pub(crate) struct LazyExpression {
    source: String,
    compiled: OnceLock<Box<Result<Expression, InputError>>>,
}

impl LazyExpression {
    pub(crate) fn new(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }

    pub(crate) fn source(&self) -> &str {
        &self.source
    }

    /// Compiles it, unless that has been tried already.
    pub(crate) fn compile(&self) -> Result<&Expression, &InputError> {
        Result::as_ref(self.compiled.get_or_init(|| Box::new(self.source.parse())))
    }

    pub(crate) fn reads_variable(&self, name: &str) -> bool {
        self.compile().is_ok_and(|expression| expression.reads_variable(name))
    }

    /// The name of each member of the arguments that it reads.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.compile().into_iter().flat_map(Expression::names)
    }

    /// The path of each part of the arguments that it reads. An empty one is all of them.
    pub(crate) fn argument_paths(&self) -> impl Iterator<Item = &[String]> {
        self.compile().into_iter().flat_map(Expression::argument_paths)
    }

    pub(crate) fn holds(&self, context: &EvalContext<'_>) -> Result<bool, String> {
        self.compile().map_err(describe)?.holds(context)
    }

    pub(crate) fn key(&self, context: &EvalContext<'_>) -> Result<String, String> {
        self.compile().map_err(describe)?.key(context)
    }
}

/// Compiles those of `expressions` that are not compiled yet, on one parser stack. Each keeps its own
/// error, and reports it when it is evaluated.
pub(crate) fn compile_all<'e, I: Iterator<Item = &'e LazyExpression>>(expressions: impl Fn() -> I) {
    if expressions().any(|expression| expression.compiled.get().is_none()) {
        with_parser_stack(|| expressions().for_each(|expression| _ = expression.compile()));
    }
}

fn describe(error: &InputError) -> String {
    format!("cannot be compiled ({error})")
}
