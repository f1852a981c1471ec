//! MCP's stdio framing: one JSON message on each line.

use std::io::{self, BufRead, Read as _, Write};

/// The size limit of one message, from a client or from a server.
pub(crate) const MAX_BYTES: usize = 64 << 20;

/// One line of input.
pub(crate) enum Frame {
    Whole(Vec<u8>),
    /// The start of a line that is longer than [`MAX_BYTES`].
    Oversized(Vec<u8>),
}

/// Yields each line that is not blank, until `input` ends or fails.
pub(crate) fn frames(mut input: impl BufRead) -> impl Iterator<Item = Frame> {
    let mut is_mid_line = false;
    std::iter::from_fn(move || {
        loop {
            // Skip the rest of an oversized line only here, so that the caller can answer it
            // without waiting for its end.
            if std::mem::take(&mut is_mid_line) {
                input.skip_until(b'\n').ok()?;
            }
            let mut line = Vec::new();
            let length =
                input.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut line).ok()?;
            is_mid_line = length > MAX_BYTES && !line.ends_with(b"\n");
            match length {
                0 => return None,
                _ if is_mid_line => return Some(Frame::Oversized(line)),
                _ if line.trim_ascii().is_empty() => {}
                _ => return Some(Frame::Whole(line)),
            }
        }
    })
}

/// Writes JSON as one line.
///
/// Line breaks are replaced by spaces, which mean the same in JSON. Some readers end a message at a
/// lone carriage return, and could otherwise find a second message hidden inside this one.
pub(crate) fn write(output: &mut impl Write, json: &str) -> io::Result<()> {
    let mut line = json.trim_ascii().replace(['\r', '\n'], " ");
    line.push('\n');
    output.write_all(line.as_bytes())?;
    output.flush()
}
