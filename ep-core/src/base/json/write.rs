//! The writer of canonical JSON text.

use std::fmt::{self, Write};

use super::{Json, Number, Object, plain_prefix};

impl Json {
    /// The canonical text: sorted members and no whitespace. In the number profile, this is RFC
    /// 8785.
    pub fn canonical(&self) -> String {
        let mut text = String::with_capacity(1024);
        // Writing to a `String` cannot fail.
        let _ = self.write(&mut text, &write_exact_number);
        text
    }

    /// The length of the canonical text, in bytes.
    pub(crate) fn canonical_len(&self) -> usize {
        struct Counter(usize);

        impl Write for Counter {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                self.0 += text.len();
                Ok(())
            }
        }

        let mut counter = Counter(0);
        // Counting cannot fail.
        let _ = self.write(&mut counter, &write_exact_number);
        counter.0
    }

    /// Writes the canonical text, using `write_number` for each number.
    pub(crate) fn write<W: Write>(
        &self,
        out: &mut W,
        write_number: &impl Fn(&Number, &mut W) -> fmt::Result,
    ) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(truth) => out.write_str(if *truth { "true" } else { "false" }),
            Self::Number(number) => write_number(number, out),
            Self::String(text) => write_string(text, out),
            Self::Object(members) => members.write(out, write_number),
            Self::Array(items) => {
                out.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.write_char(',')?;
                    }
                    item.write(out, write_number)?;
                }
                out.write_char(']')
            }
        }
    }
}

impl Object {
    fn write<W: Write>(
        &self,
        out: &mut W,
        write_number: &impl Fn(&Number, &mut W) -> fmt::Result,
    ) -> fmt::Result {
        out.write_char('{')?;
        for (index, (name, value)) in self.iter().enumerate() {
            if index > 0 {
                out.write_char(',')?;
            }
            write_string(name, out)?;
            out.write_char(':')?;
            value.write(out, write_number)?;
        }
        out.write_char('}')
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &write_exact_number)
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &write_exact_number)
    }
}

fn write_exact_number(number: &Number, out: &mut impl Write) -> fmt::Result {
    write!(out, "{number}")
}

fn write_string(text: &str, out: &mut impl Write) -> fmt::Result {
    if plain_prefix(text) < text.len() {
        // `serde_json` escapes exactly as RFC 8785 does.
        return out.write_str(&serde_json::to_string(text).map_err(|_| fmt::Error)?);
    }
    out.write_char('"')?;
    out.write_str(text)?;
    out.write_char('"')
}
