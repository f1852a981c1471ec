//! The canonical text.

use std::fmt::{self, Write};

use super::{Json, Number, Object, plain_prefix};

impl Json {
    /// Sorted members and no whitespace. In the number profile, this is RFC 8785.
    pub fn canonical(&self) -> String {
        let mut text = String::with_capacity(1024);
        // A `String` takes whatever is written to it.
        let _ = self.write(&mut text, &spell_exactly);
        text
    }

    /// Writes the canonical text, leaving each number to `spell`.
    pub(crate) fn write<W: Write>(
        &self,
        out: &mut W,
        spell: &impl Fn(&Number, &mut W) -> fmt::Result,
    ) -> fmt::Result {
        match self {
            Self::Null => out.write_str("null"),
            Self::Bool(truth) => out.write_str(if *truth { "true" } else { "false" }),
            Self::Number(number) => spell(number, out),
            Self::String(text) => write_string(text, out),
            Self::Object(members) => members.write(out, spell),
            Self::Array(items) => {
                out.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.write_char(',')?;
                    }
                    item.write(out, spell)?;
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
        spell: &impl Fn(&Number, &mut W) -> fmt::Result,
    ) -> fmt::Result {
        out.write_char('{')?;
        for (index, (name, value)) in self.iter().enumerate() {
            if index > 0 {
                out.write_char(',')?;
            }
            write_string(name, out)?;
            out.write_char(':')?;
            value.write(out, spell)?;
        }
        out.write_char('}')
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &spell_exactly)
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &spell_exactly)
    }
}

fn spell_exactly(number: &Number, out: &mut impl Write) -> fmt::Result {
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
