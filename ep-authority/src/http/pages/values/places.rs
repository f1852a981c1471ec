//! Finds the texts that hold hidden characters or mix scripts. The warnings link to these places,
//! and the rendering anchors them.

use ep_core::Digest;
use ep_core::api::Hunk;
use ep_core::base::action::{Arg, Command};

use super::pieces::{self, Kind, Piece};

/// How many places are described. The others are counted.
pub(super) const MAX_PLACES: usize = 6;

/// The suspicious texts in one part of a request.
#[derive(Default)]
pub(super) struct Places<'a> {
    pub(super) first: Vec<Place<'a>>,
    pub(super) total: usize,
    pub(super) has_hidden: bool,
    pub(super) has_foreign: bool,
}

/// One suspicious text.
pub(super) struct Place<'a> {
    pub(super) path: Vec<Step<'a>>,
    /// The text is the name at the end of the path, and not its value.
    pub(super) is_name: bool,
    pub(super) text: &'a str,
    /// The first piece of each suspicious kind.
    pub(super) pieces: Vec<Piece<'a>>,
    /// The fragment of a link to the first piece. It depends only on what was found, so a warning
    /// and a rendering agree on it without being made together.
    pub(super) anchor: String,
}

/// One step of the way to a text.
#[derive(Debug, Clone, Copy)]
pub(super) enum Step<'a> {
    Member(&'a str),
    Item(usize),
    /// A part of a command or a policy, in our own words, with its number if there are several.
    Part(&'static str, Option<usize>),
}

impl<'a> Places<'a> {
    pub(super) fn in_text(text: &'a str) -> Self {
        let mut places = Self::default();
        places.examine(&[], false, text);
        places
    }

    pub(super) fn in_argument(arg: Arg<'a>) -> Self {
        let mut places = Self::default();
        places.walk(&mut Vec::new(), arg);
        places
    }

    pub(super) fn in_command(command: &'a Command) -> Self {
        let mut places = Self::default();
        for (number, word) in (1..).zip(&command.argv) {
            places.examine(&[Step::Part("word", Some(number))], false, word);
        }
        places.examine(&[Step::Part("folder", None)], false, &command.cwd);
        for file in &command.files {
            let path = [Step::Part("file ", None), Step::Member(&file.path)];
            places.examine(&path, true, &file.path);
            places.examine(&path, false, file.text.as_deref().unwrap_or_default());
        }
        places
    }

    pub(super) fn in_hunks(hunks: &'a [Hunk]) -> Self {
        let mut places = Self::default();
        for hunk in hunks {
            for line in &hunk.lines {
                places.examine(&[Step::Part("from line", Some(hunk.line))], false, line.text());
            }
        }
        places
    }

    fn walk(&mut self, path: &mut Vec<Step<'a>>, arg: Arg<'a>) {
        if let Arg::Text(text) = arg {
            self.examine(path, false, text);
        }
        for (index, item) in arg.items().enumerate() {
            path.push(Step::Item(index));
            self.walk(path, item);
            path.pop();
        }
        for (name, value) in arg.members() {
            path.push(Step::Member(name));
            self.examine(path, true, name);
            self.walk(path, value);
            path.pop();
        }
    }

    fn examine(&mut self, path: &[Step<'a>], is_name: bool, text: &'a str) {
        if text.bytes().all(|byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t')) {
            return;
        }
        let all = pieces::split(text);
        let hidden = all.iter().find(|piece| piece.kind == Kind::Hidden);
        let foreign = all.iter().find(|piece| matches!(piece.kind, Kind::Foreign { .. }));
        if hidden.is_none() && foreign.is_none() {
            return;
        }
        self.total += 1;
        self.has_hidden |= hidden.is_some();
        self.has_foreign |= foreign.is_some();
        if self.first.len() < MAX_PLACES {
            let digest = Digest::of(format!("{} {path:?} {text}", self.total));
            self.first.push(Place {
                path: path.to_vec(),
                is_name,
                text,
                pieces: hidden.into_iter().chain(foreign).copied().collect(),
                anchor: format!("at-{:.12}", digest.bare()),
            });
        }
    }
}

impl Place<'_> {
    /// Whether the anchor belongs in `part`. This compares addresses, so an equal text elsewhere in
    /// the request does not count.
    pub(super) fn is_in(&self, part: &str) -> bool {
        let addresses = part.as_bytes().as_ptr_range();
        self.pieces.first().is_some_and(|piece| addresses.contains(&piece.text.as_ptr()))
    }
}
