//! What an expression reads of an action's arguments, for reports on a policy.

use super::LazyExpression;
use crate::base::action::Arg;

impl LazyExpression {
    /// The path of each argument that it reads, as member names below `args`.
    pub(crate) fn paths(&self) -> impl Iterator<Item = Vec<&str>> {
        let reads = self.compile().into_iter().flat_map(|expression| &expression.reads);
        reads.map(|read| read.names().collect())
    }

    /// Whether it could read a secret among `args`.
    pub(crate) fn reads_a_secret_in(&self, args: Arg<'_>) -> bool {
        self.compile().is_ok_and(|expression| expression.reads_a_secret_in(args))
    }
}
