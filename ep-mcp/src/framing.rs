//! One message on each line.

use std::io::{self, BufRead, Read as _, Write};

/// The longest message, in either direction.
pub(crate) const MAX_BYTES: usize = 64 << 20;

/// A message's bytes or, if there were too many, its first ones.
pub(crate) enum Frame {
    Whole(Vec<u8>),
    Oversized(Vec<u8>),
}

/// Each line that is not blank, until `input` ends or fails.
pub(crate) fn frames(mut input: impl BufRead) -> impl Iterator<Item = Frame> {
    let mut is_within_a_line = false;
    std::iter::from_fn(move || {
        loop {
            // The rest of an oversized line is passed over only once it has been answered.
            if std::mem::take(&mut is_within_a_line) {
                input.skip_until(b'\n').ok()?;
            }
            let mut line = Vec::new();
            let length =
                input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line).ok()?;
            is_within_a_line = length > MAX_BYTES && !line.ends_with(b"\n");
            match length {
                0 => return None,
                _ if is_within_a_line => return Some(Frame::Oversized(line)),
                _ if line.trim_ascii().is_empty() => {}
                _ => return Some(Frame::Whole(line)),
            }
        }
    })
}

/// Writes JSON as one line. Within JSON a line break is only space, but some readers end a message
/// at a lone carriage return, and would find another one inside this.
pub(crate) fn write(output: &mut impl Write, json: &str) -> io::Result<()> {
    let mut line = json.trim_ascii().replace(['\r', '\n'], " ");
    line.push('\n');
    output.write_all(line.as_bytes())?;
    output.flush()
}
