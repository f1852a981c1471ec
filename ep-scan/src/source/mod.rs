//! Python, JavaScript, TypeScript and Rust.
//!
//! Each file is parsed, and what may declare a tool or an agent is kept as an [`Expr`]. Once all are
//! read, names are looked up, first in their own file and then in the project.

mod declarations;
mod expr;
mod resolving;

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser};

use self::declarations::{Declaration, Reader};
use self::expr::Expr;
pub(crate) use self::resolving::resolve;
use crate::Skipped;

/// The parser reports once in a hundred steps. Sound source of the largest size takes under a tenth of these.
const MAX_REPORTS: u32 = 100_000;

#[derive(Clone, Copy)]
pub(crate) enum Language {
    Python,
    TypeScript,
    /// It reads JavaScript too.
    Tsx,
    Rust,
}

#[derive(Default)]
pub(crate) struct Source {
    file: String,
    /// Each value that a name is given, with its offset.
    constants: HashMap<String, Vec<(usize, Expr)>>,
    imports: HashSet<String>,
    declarations: Vec<Declaration>,
    /// Why it was not read whole.
    fault: Option<Skipped>,
}

impl Source {
    /// What is sound in a broken file is still taken, since it may be dangerous.
    pub(crate) fn parse(file: &str, text: &str, language: Language) -> Self {
        let mut source = Self { file: file.to_owned(), ..Self::default() };
        let grammar = match language {
            Language::Python => tree_sitter_python::LANGUAGE,
            Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
            Language::Rust => tree_sitter_rust::LANGUAGE,
        };
        let (mut parser, mut reports) = (Parser::new(), 0);
        let mut watch = |_: &ParseState| {
            reports += 1;
            if reports > MAX_REPORTS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let tree = parser.set_language(&grammar.into()).ok().and_then(|()| {
            let options = ParseOptions::new().progress_callback(&mut watch);
            parser.parse_with_options(
                &mut |offset, _| text.as_bytes().get(offset..).unwrap_or_default(),
                None,
                Some(options),
            )
        });
        let Some(tree) = tree else {
            return Self {
                fault: Some(Skipped::unseen(file, "it takes too long to parse")),
                ..source
            };
        };

        let (mut cursor, mut ancestors) = (tree.walk(), Vec::<Node<'_>>::new());
        let mut reader = Reader::new(text, &mut source);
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
            source
                .constants
                .retain(|_, values| values.iter().any(|(_, value)| value.may_serve_another_file()));
        }
        source
    }
}
