//! From lines to nodes.

use std::collections::HashSet;

use super::{Block, Directive, Encrypted, Fields, Kind, Node, Payload, Separators};
use crate::crypto::from_base64;
use crate::error::invalid;
use crate::{MAX_DEPTH, Result};

const MAX_NODES: usize = 1_000_000;
/// `DATA` may be longer.
const MAX_DIRECTIVE_BYTES: usize = 1 << 20;

struct Parser<'a> {
    text: &'a str,
    /// Where the line in hand starts and ends, and its number.
    start: usize,
    end: usize,
    line: usize,
    /// The nodes of the innermost open block.
    nodes: Vec<Node<'a>>,
    /// Where the last of them starts, if more lines can join it.
    run: Option<usize>,
    open: Vec<Open<'a>>,
    depth: usize,
    count: usize,
}

struct Open<'a> {
    directive: Directive<'a>,
    start: usize,
    line: usize,
    /// The nodes before it.
    outer: Vec<Node<'a>>,
    /// How many nodes came before the last `OURS`, and before `THEIRS`.
    ours: usize,
    theirs: Option<usize>,
}

/// `text` is inside `depth` blocks.
pub(super) fn nodes<'a>(
    text: &'a str,
    separators: &Separators,
    depth: usize,
) -> Result<Vec<Node<'a>>> {
    let (nodes, open) = (Vec::new(), Vec::new());
    let mut parser =
        Parser { text, start: 0, end: 0, line: 0, nodes, run: None, open, depth, count: 0 };
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    for line in text.split_inclusive('\n') {
        (parser.start, parser.end, parser.line) =
            (parser.end, parser.end + line.len(), parser.line + 1);
        let taken = separators.read(line).and_then(|directive| match directive {
            Some(directive) => parser.directive(directive),
            None => parser.extend_run(Kind::Plain),
        });
        taken.map_err(|error| error.at(parser.line))?;
    }
    match parser.open.pop() {
        Some(open) => Err(invalid("this block is never closed").at(open.line)),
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
            ("OURS" | "THEIRS", []) => self.take_a_side(keyword),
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
        self.nodes.push(Node { line, raw: self.since(start), kind });
        (self.run, self.count) = (None, self.count + 1);
        match self.count > MAX_NODES {
            true => Err(invalid(format_args!(
                "a file has at most {MAX_NODES} blocks and runs of lines"
            ))),
            false => Ok(()),
        }
    }

    /// Lines of one kind make one node, and an empty directive does not part them.
    fn extend_run(&mut self, kind: Kind<'a>) -> Result<()> {
        let longer = self.run.map(|start| self.since(start));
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
        self.open.push(Open {
            directive,
            start: self.start,
            line: self.line,
            outer,
            ours: 0,
            theirs: None,
        });
        if self.depth + self.open.len() > MAX_DEPTH { Err(too_deep()) } else { Ok(()) }
    }

    fn take_a_side(&mut self, side: &str) -> Result<()> {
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
        let Open { directive: open, start, line, outer, ours, theirs } =
            self.open.pop().ok_or_else(|| invalid("it closes a block, and none is open"))?;
        let (mut nodes, mut tokens) = (std::mem::replace(&mut self.nodes, outer), open.tokens());
        let word = tokens.next().unwrap_or_default();
        let may_be_bare = close.args.is_empty() && open.keyword != "ENCRYPTED";
        if (open.keyword == "IMMUTABLE") != (close.keyword == "MUTABLE")
            || close.args != word && !may_be_bare
        {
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
                Kind::Encrypted(
                    Encrypted {
                        word,
                        fields: Fields(open.args),
                        open,
                        payload,
                        close: Some(close),
                    }
                    .into(),
                )
            }
        };
        self.push_from(start, line, kind)
    }

    fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.end).unwrap_or_default()
    }
}

fn too_deep() -> crate::Error {
    invalid(format_args!("blocks nest at most {MAX_DEPTH} deep"))
}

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
