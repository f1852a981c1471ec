//! Finds tools and agents in Python, JavaScript, TypeScript and Rust source.
//!
//! This takes two passes. First each file is parsed, and anything that may declare a tool or an
//! agent is kept as an [`Expr`]. Then the names in those expressions are resolved, first in their
//! own file and then across the project.

mod declarations;
mod expr;
mod resolve;

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use self::declarations::{Declaration, DeclarationVisitor};
use self::expr::Expr;
pub(crate) use self::resolve::resolve;
use crate::Skipped;

/// The limit on parsing effort, counted in tree-sitter's progress callbacks (one every 100 steps).
/// Valid source of the maximum size uses less than a tenth of it.
const MAX_PROGRESS_CALLS: u32 = 100_000;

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
    file: String,
    /// For each name, every value assigned to it, with the byte offset of the assignment.
    constants: HashMap<String, Vec<(usize, Expr)>>,
    imports: HashSet<String>,
    declarations: Vec<Declaration>,
    /// The reason, if the file could not be parsed completely.
    parse_failure: Option<Skipped>,
}

impl Source {
    /// Parses one file. After a syntax error the valid parts are still used, since they may declare
    /// a dangerous tool.
    pub(crate) fn parse(file: &str, text: &str, language: Language) -> Self {
        let mut source = Self { file: file.to_owned(), ..Self::default() };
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
            if progress_calls > MAX_PROGRESS_CALLS {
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
        let mut reader = DeclarationVisitor::new(text, &mut source);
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
        if source.declarations.is_empty() {
            source.constants.retain(|_, values| {
                values.iter().any(|(_, value)| value.is_useful_to_other_files())
            });
        }
        source
    }
}
