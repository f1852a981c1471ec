//! The parser, which turns lines of text into a tree of nodes.

use std::collections::HashSet;

use super::{Block, Directive, Encrypted, Fields, Kind, Node, Payload, Separators};
use crate::crypto::from_base64;
use crate::error::invalid;
use crate::{MAX_DEPTH, Result};

const MAX_NODES: usize = 1_000_000;
/// The maximum length of a directive's arguments. `DATA` lines are exempt.
const MAX_DIRECTIVE_BYTES: usize = 1 << 20;

struct Parser<'a> {
    text: &'a str,
    /// The byte offset at which the current line starts.
    start: usize,
    /// The byte offset at which the current line ends.
    end: usize,
    /// The number of the current line.
    line: usize,
    /// The nodes of the innermost open block.
    nodes: Vec<Node<'a>>,
    /// The byte offset of the last node, if it is a run that further lines can extend.
    run: Option<usize>,
    /// The blocks that are not yet closed, outermost first.
    open: Vec<OpenBlock<'a>>,
    /// The number of blocks that enclose `text`.
    depth: usize,
    /// The number of nodes created so far.
    count: usize,
}

/// A block whose closing directive has not been reached yet.
struct OpenBlock<'a> {
    directive: Directive<'a>,
    start: usize,
    line: usize,
    /// The nodes that precede this block in its parent. They are restored when it closes.
    outer: Vec<Node<'a>>,
    /// In a conflict, the number of child nodes before the last `OURS`.
    ours: usize,
    /// In a conflict, the number of child nodes before `THEIRS`.
    theirs: Option<usize>,
}

/// Parses `text`, which is nested inside `depth` blocks.
pub(super) fn parse<'a>(
    text: &'a str,
    separators: &Separators,
    depth: usize,
) -> Result<Vec<Node<'a>>> {
    let mut parser = Parser {
        text,
        start: 0,
        end: 0,
        line: 0,
        nodes: Vec::new(),
        run: None,
        open: Vec::new(),
        depth,
        count: 0,
    };
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    for line in text.split_inclusive('\n') {
        parser.start = parser.end;
        parser.end += line.len();
        parser.line += 1;
        let parsed = separators.parse_line(line).and_then(|directive| match directive {
            Some(directive) => parser.directive(directive),
            None => parser.extend_run(Kind::Plain),
        });
        parsed.map_err(|error| error.at_line(parser.line))?;
    }
    match parser.open.pop() {
        Some(open) => Err(invalid("this block is never closed").at_line(open.line)),
        None => Ok(parser.nodes),
    }
}

impl<'a> Parser<'a> {
    fn directive(&mut self, directive: Directive<'a>) -> Result<()> {
        let Directive { keyword, args, .. } = directive;
        if keyword == "DATA" {
            directive.tokens().try_for_each(|token| from_base64(token, &mut Vec::new()))?;
            return self.extend_run(Kind::Data);
        }
        if args.len() > MAX_DIRECTIVE_BYTES {
            return Err(invalid(format_args!(
                "a directive is at most {MAX_DIRECTIVE_BYTES} bytes"
            )));
        }
        let is_a_digest =
            |digest: &str| digest.split_once('=').is_some_and(|(_, hex)| !hex.is_empty());
        let mut tokens = Vec::from_iter(directive.tokens());
        if matches!(keyword, "ENCRYPTED" | "CHAIN") {
            let mut keys = HashSet::new();
            if !Fields(args).iter().all(|(key, _)| keys.insert(key)) {
                return Err(invalid("a field is repeated"));
            }
            tokens.truncate(tokens.len() - keys.len());
        }
        match (keyword, tokens.as_slice()) {
            ("", _) => self.extend_run(Kind::Empty),
            ("BEGIN" | "CONFLICT" | "ENCRYPTED", [_]) => self.open(directive),
            ("IMMUTABLE", [_, digest]) if is_a_digest(digest) => self.open(directive),
            ("END", [] | [_]) | ("MUTABLE", [_]) => self.close(directive),
            ("OURS" | "THEIRS", []) => self.start_conflict_side(keyword),
            ("ENCRYPTED", &[word, hash]) if hash.len() == 64 => {
                let block = Encrypted {
                    word,
                    fields: Fields(args),
                    open: directive,
                    payload: Payload::Blob(hash),
                    close: None,
                };
                self.push(Kind::Encrypted(block.into()))
            }
            ("STORED", &[word, hash]) => self.push(Kind::Stored { word, hash }),
            ("MUTED", &[name, digest]) if is_a_digest(digest) => {
                self.push(Kind::Muted { name, digest })
            }
            ("CHAIN", _) if Fields(args).iter().next().is_some() => {
                self.push(Kind::Chain(Fields(args)))
            }
            ("INCLUDE" | "UNKEY" | "UNCERT", [_]) => self.push(Kind::Declaration),
            ("KEY" | "CERT", [_, digest]) if is_a_digest(digest) => self.push(Kind::Declaration),
            _ => Err(invalid(usage(keyword))),
        }
    }

    fn push(&mut self, kind: Kind<'a>) -> Result<()> {
        self.push_from(self.start, self.line, kind)
    }

    fn push_from(&mut self, start: usize, line: usize, kind: Kind<'a>) -> Result<()> {
        self.nodes.push(Node { line, raw: self.text_since(start), kind });
        self.run = None;
        self.count += 1;
        if self.count > MAX_NODES {
            return Err(invalid(format_args!(
                "a file has at most {MAX_NODES} blocks and runs of lines"
            )));
        }
        Ok(())
    }

    /// Adds the current line to the last node if both are plain text or both are `DATA`, and
    /// otherwise starts a new node. An empty directive does not interrupt a run.
    fn extend_run(&mut self, kind: Kind<'a>) -> Result<()> {
        let longer = self.run.map(|start| self.text_since(start));
        if let Some((last, longer)) = self.nodes.last_mut().zip(longer)
            && matches!(
                (&last.kind, &kind),
                (Kind::Plain, Kind::Plain) | (Kind::Data, Kind::Data) | (_, Kind::Empty)
            )
        {
            last.raw = longer;
            return Ok(());
        }
        self.push(kind)?;
        self.run = Some(self.start);
        Ok(())
    }

    fn open(&mut self, directive: Directive<'a>) -> Result<()> {
        let outer = std::mem::take(&mut self.nodes);
        self.open.push(OpenBlock {
            directive,
            start: self.start,
            line: self.line,
            outer,
            ours: 0,
            theirs: None,
        });
        if self.depth + self.open.len() > MAX_DEPTH { Err(too_deep()) } else { Ok(()) }
    }

    fn start_conflict_side(&mut self, side: &str) -> Result<()> {
        let conflict = self
            .open
            .last_mut()
            .filter(|open| open.directive.keyword == "CONFLICT" && open.theirs.is_none());
        let conflict = conflict
            .ok_or_else(|| invalid("OURS and then THEIRS belong directly inside a CONFLICT"))?;
        match side {
            "OURS" => conflict.ours = self.nodes.len(),
            _ => conflict.theirs = Some(self.nodes.len()),
        }
        self.run = None;
        Ok(())
    }

    fn close(&mut self, close: Directive<'a>) -> Result<()> {
        let OpenBlock { directive: open, start, line, outer, ours, theirs } =
            self.open.pop().ok_or_else(|| invalid("it closes a block, and none is open"))?;
        let mut nodes = std::mem::replace(&mut self.nodes, outer);
        let mut tokens = open.tokens();
        let word = tokens.next().unwrap_or_default();
        let may_be_bare = close.args.is_empty() && open.keyword != "ENCRYPTED";
        let keyword_matches = (open.keyword == "IMMUTABLE") == (close.keyword == "MUTABLE");
        let word_matches = close.args == word || may_be_bare;
        if !keyword_matches || !word_matches {
            return Err(invalid(format_args!(
                "it does not match the block that opens at line {line}"
            )));
        }
        nodes.shrink_to_fit();
        let theirs = theirs.map_or(0..ours, |first| first..nodes.len());
        let block = |nodes| Box::new(Block { word, open, nodes, close });
        let kind = match open.keyword {
            "BEGIN" => Kind::Clear(block(nodes)),
            "IMMUTABLE" => Kind::Immutable(block(nodes), tokens.next().unwrap_or_default()),
            "CONFLICT" => Kind::Conflict(block(nodes), theirs),
            _ => {
                nodes.retain(|node| !matches!(node.kind, Kind::Empty));
                let payload = match nodes.as_slice() {
                    [Node { kind: Kind::Data, raw, .. }] => Payload::Inline(raw),
                    [Node { kind: Kind::Stored { hash, .. }, .. }] => Payload::Blob(hash),
                    _ => {
                        return Err(invalid(format_args!(
                            "the encrypted block at line {line} must hold only DATA lines or one STORED, and no blank line"
                        )));
                    }
                };
                let fields = Fields(open.args);
                Kind::Encrypted(Box::new(Encrypted {
                    word,
                    fields,
                    open,
                    payload,
                    close: Some(close),
                }))
            }
        };
        self.push_from(start, line, kind)
    }

    /// Returns the text from the offset `start` to the end of the current line.
    fn text_since(&self, start: usize) -> &'a str {
        self.text.get(start..self.end).unwrap_or_default()
    }
}

fn too_deep() -> crate::Error {
    invalid(format_args!("blocks nest at most {MAX_DEPTH} deep"))
}

/// Returns the error message for a directive with wrong arguments or an unknown keyword.
fn usage(keyword: &str) -> String {
    let takes = match keyword {
        "BEGIN" | "CONFLICT" | "END" | "MUTABLE" | "UNKEY" | "UNCERT" => "one word",
        "ENCRYPTED" => "a word with no colon, perhaps a hash of 64 digits, and then fields",
        "STORED" => "a word and a hash",
        "INCLUDE" => "a hash",
        "CHAIN" => "fields",
        "IMMUTABLE" | "MUTED" | "KEY" | "CERT" => "a name and alg=hex",
        _ => return "its keyword is unknown; keywords are in capitals".to_owned(),
    };
    format!("{keyword} takes {takes}")
}
