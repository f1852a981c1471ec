//! Finds tools and agents in Python, JavaScript, TypeScript and Rust source.
//!
//! This takes two passes. First each file is parsed, and anything that may declare a tool or an
//! agent is kept as an [`Expr`]. Then the names in those expressions are resolved, first in their
//! own file and then across the project.

mod classes;
mod declarations;
mod definition;
mod expr;
mod lookup;
mod names;
mod resolve;
mod rust;
mod variables;
mod visitor;

use std::collections::HashMap;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use self::declarations::{Declaration, Mount};
use self::expr::{Expr, ExprBuilder};
pub(crate) use self::resolve::resolve;
use self::variables::Variables;
use self::visitor::Visitor;
use crate::Skipped;

/// The limit on parsing effort, counted in tree-sitter's progress callbacks (one every 100 steps):
/// this many for any file, and one more for every [`BYTES_PER_PROGRESS_CALL`].
const MIN_PROGRESS_CALLS: usize = 10_000;
/// Minified source, which is the densest, has about 50 bytes for each callback.
const BYTES_PER_PROGRESS_CALL: usize = 8;

#[derive(Clone, Copy)]
pub(crate) enum Language {
    Python,
    TypeScript,
    /// TSX, whose grammar is also used for JavaScript.
    Tsx,
    Rust,
}

/// What the first pass keeps from one source file.
#[derive(Default)]
pub(crate) struct Source {
    /// A number that no other file of the scan has.
    id: usize,
    file: String,
    variables: Variables,
    /// The values that the file exports under names that need not be its variables' names.
    exports: HashMap<String, Expr>,
    declarations: Vec<Declaration>,
    mounts: Vec<Mount>,
    /// The reason, if the file could not be parsed completely.
    parse_failure: Option<Skipped>,
}

impl Source {
    /// Parses one file. After a syntax error the valid parts are still used, since they may declare
    /// a dangerous tool.
    pub(crate) fn parse(id: usize, file: &str, text: &str, language: Language) -> Self {
        let mut source = Self { id, file: file.to_owned(), ..Self::default() };
        let grammar = match language {
            Language::Python => tree_sitter_python::LANGUAGE,
            Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Language::Rust => tree_sitter_rust::LANGUAGE,
        };
        let mut parser = Parser::new();
        let mut progress_calls = 0;
        let mut on_progress = |_: &ParseState| {
            progress_calls += 1;
            if progress_calls > MIN_PROGRESS_CALLS + text.len() / BYTES_PER_PROGRESS_CALL {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let tree = parser.set_language(&grammar.into()).ok().and_then(|()| {
            let options = ParseOptions::new().progress_callback(&mut on_progress);
            parser.parse_with_options(
                &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
                None,
                Some(options),
            )
        });
        let Some(tree) = tree else {
            return Self {
                parse_failure: Some(Skipped::possibly_with_tools(
                    file,
                    "it takes too long to parse",
                )),
                ..source
            };
        };

        let mut cursor = tree.walk();
        let mut ancestors = Vec::<Node<'_>>::new();
        // A mention of `guard` in a comment or a string does not count.
        let guards = text.match_indices(".guard(").map(|(dot, _)| dot + 1).filter(|start| {
            let word = tree.root_node().descendant_for_byte_range(*start, start + 1);
            word.is_some_and(|word| word.kind().ends_with("identifier"))
        });
        let guards = Vec::from_iter(guards);
        let code = ExprBuilder { source: text, file: id, guards: &guards };
        let mut reader = Visitor::new(code, &mut source);
        'walk: loop {
            let node = cursor.node();
            if node.is_named() || node.is_missing() {
                reader.visit(node, &ancestors);
            }
            if cursor.goto_first_child() {
                ancestors.push(node);
                continue;
            }
            while !cursor.goto_next_sibling() {
                if !cursor.goto_parent() {
                    break 'walk;
                }
                ancestors.pop();
            }
        }
        reader.source.variables.advance_to(tree.root_node().end_byte());
        reader.module(tree.root_node());
        if source.declarations.is_empty() && source.mounts.is_empty() {
            source.variables.shrink();
        }
        source
    }
}
