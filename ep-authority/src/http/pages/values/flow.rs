//! Inline markup that continues in a new block every few thousand characters. A browser takes
//! quadratic time to lay out one paragraph of many marks, or of many changes of direction.

use maud::{Markup, PreEscaped, Render};

use super::pieces::{Kind, Piece};

/// The bytes of markup after which a block ends.
const BLOCK_BYTES: usize = 8_000;
const PART_BYTES: usize = 2_000;

#[derive(Default)]
pub(super) struct Flow {
    html: String,
    /// Where the present block starts. The first, at 0, has no element of its own.
    block_start: usize,
    /// The open element, which each new block opens again.
    element: Option<&'static str>,
}

impl Flow {
    /// Appends `content`, which stays in one block.
    pub(super) fn push(&mut self, content: impl Render) {
        if self.html.len() - self.block_start > BLOCK_BYTES {
            let element = self.element;
            self.end_block();
            self.block_start = self.html.len();
            self.html += "<span class=\"continued\">";
            self.set_element(element);
        }
        content.render_to(&mut self.html);
    }

    /// Puts what follows inside `element`, or inside none.
    pub(super) fn set_element(&mut self, element: Option<&'static str>) {
        if element != self.element {
            self.html.extend(self.element.map(|name| format!("</{name}>")));
            self.html.extend(element.map(|name| format!("<{name}>")));
            self.element = element;
        }
    }

    pub(super) fn finish(mut self) -> Markup {
        self.end_block();
        PreEscaped(self.html)
    }

    fn end_block(&mut self) {
        self.set_element(None);
        if self.block_start > 0 {
            self.html += "</span>";
        }
    }
}

/// `piece` in parts between which a block may end. They end at a space where there is one.
pub(super) fn parts(piece: Piece<'_>) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = piece.text;
    std::iter::from_fn(move || {
        let mut end = rest.len();
        if end > PART_BYTES && matches!(piece.kind, Kind::Plain | Kind::Foreign { .. }) {
            let (most, _) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
            end = most.rfind(' ').map_or(most.len(), |space| space + 1);
        }
        let (text, after) = rest.split_at(end);
        rest = after;
        (!text.is_empty()).then_some(Piece { text, ..piece })
    })
}
