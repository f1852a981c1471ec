//! What an expression reads of an action's arguments, for reports on a policy.

use super::reads::{Read, Root};
use super::{LazyExpression, is_secret};
use crate::base::action::Arg;

impl LazyExpression {
    /// The path of each argument that it reads, as member names below `args`.
    pub(crate) fn paths(&self) -> impl Iterator<Item = Vec<&str>> {
        self.argument_reads().map(|read| read.names().collect())
    }

    /// Whether it could read a secret among `args`.
    pub(crate) fn reads_a_secret_in(&self, args: Arg<'_>) -> bool {
        self.argument_reads().any(|read| read.reaches(args, &is_secret))
    }

    fn argument_reads(&self) -> impl Iterator<Item = &Read> {
        let reads = self.compile().into_iter().flat_map(|expression| &expression.reads);
        reads.filter(|read| read.root == Root::Args)
    }
}
