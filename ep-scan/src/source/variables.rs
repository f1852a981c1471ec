//! The variables of one file, by lexical scope. Minified code reuses every short name, so a name
//! means something only at a position.

use std::collections::HashMap;

use super::expr::Expr;

/// The most enclosing scopes that are searched for a name, before the file's own.
const MAX_NESTING: usize = 64;
const FILE_SCOPE: usize = 0;

/// The scopes of one file. They are opened and filled in the order of the source text.
pub(super) struct Variables {
    scopes: Vec<Scope>,
    /// Each byte offset at which the innermost scope changes, and the scope from there on.
    boundaries: Vec<(usize, usize)>,
    /// The innermost scope at the point that the visitor has reached.
    current: usize,
}

/// A file, a class or a function.
#[derive(Default)]
struct Scope {
    parent: usize,
    end: usize,
    /// For each name, every value assigned to it, with the byte offset of the assignment.
    values: HashMap<String, Vec<(usize, Expr)>>,
}

impl Default for Variables {
    fn default() -> Self {
        let file = Scope { end: usize::MAX, ..Scope::default() };
        Self { scopes: vec![file], boundaries: Vec::new(), current: FILE_SCOPE }
    }
}

impl Variables {
    /// Closes the scopes that end at or before `offset`.
    pub(super) fn advance_to(&mut self, offset: usize) {
        while let Some(scope) = self.scopes.get(self.current).filter(|scope| scope.end <= offset) {
            self.boundaries.push((scope.end, scope.parent));
            self.current = scope.parent;
        }
    }

    /// Opens a scope inside the current one.
    pub(super) fn open(&mut self, start: usize, end: usize) {
        self.scopes.push(Scope { parent: self.current, end, ..Scope::default() });
        self.current = self.scopes.len() - 1;
        self.boundaries.push((start, self.current));
    }

    /// Declares `name` in the current scope, with the value that it has from `offset` on, if any.
    pub(super) fn declare(&mut self, name: &str, offset: usize, value: Option<Expr>) {
        self.add(self.current, name, value.map(|value| (offset, value)));
    }

    /// Assigns to `name` in the scope that declares it.
    pub(super) fn assign(&mut self, name: &str, offset: usize, value: Expr) {
        let scope = self.declaring_scope(self.current, name).unwrap_or(FILE_SCOPE);
        self.add(scope, name, Some((offset, value)));
    }

    /// Returns the latest value of `name`, as seen from the current scope.
    pub(super) fn latest_mut(&mut self, name: &str) -> Option<&mut Expr> {
        let scope = self.declaring_scope(self.current, name)?;
        let (_, value) = self.scopes.get_mut(scope)?.values.get_mut(name)?.last_mut()?;
        Some(value)
    }

    /// Returns the last value assigned to `name` before `offset` or, if there is none, the first
    /// one after it. Returns `None` if no scope around `offset` declares the name.
    pub(super) fn get(&self, name: &str, offset: usize) -> Option<&Expr> {
        let passed = self.boundaries.partition_point(|(start, _)| *start <= offset);
        let innermost = passed.checked_sub(1).and_then(|index| self.boundaries.get(index));
        let scope =
            self.declaring_scope(innermost.map_or(FILE_SCOPE, |(_, scope)| *scope), name)?;
        let values = self.scopes.get(scope)?.values.get(name)?;
        let assigned = values.partition_point(|(start, _)| *start <= offset);
        Some(values.get(assigned.saturating_sub(1)).map_or(&Expr::Other, |(_, value)| value))
    }

    /// Yields the last value of each of the file's top-level variables.
    pub(super) fn top_level(&self) -> impl Iterator<Item = (&String, &Expr)> {
        let all = self.scopes.iter().take(1).flat_map(|scope| &scope.values);
        all.filter_map(|(name, values)| Some((name, &values.last()?.1)))
    }

    /// Forgets the local values that cannot be part of a tool's definition, to save memory. Their
    /// names are forgotten too, unless they hide a top-level variable.
    pub(super) fn shrink(&mut self) {
        let Some((file, locals)) = self.scopes.split_first_mut() else { return };
        for scope in locals {
            scope.values.retain(|name, values| {
                file.values.contains_key(name) || values.iter().any(|(_, value)| value.has_data())
            });
            scope.values.shrink_to_fit();
        }
    }

    fn add(&mut self, scope: usize, name: &str, value: Option<(usize, Expr)>) {
        if let Some(scope) = self.scopes.get_mut(scope) {
            scope.values.entry(name.to_owned()).or_default().extend(value);
        }
    }

    fn declaring_scope(&self, innermost: usize, name: &str) -> Option<usize> {
        let parent = |scope: &usize| Some(self.scopes.get(*scope)?.parent);
        let outwards = std::iter::successors(Some(innermost), parent);
        (outwards.take_while(|scope| *scope != FILE_SCOPE).take(MAX_NESTING).chain([FILE_SCOPE]))
            .find(|scope| self.scopes.get(*scope).is_some_and(|it| it.values.contains_key(name)))
    }
}
