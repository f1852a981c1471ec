//! The rules of chains and graphs: names of types, joined by `AND` and `OR`.

use std::iter::Peekable;
use std::vec::IntoIter;

const MAX_BYTES: usize = 4096;
const MAX_TOKENS: usize = 256;
const MAX_GROUPS: usize = 32;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// The operators rank alike and group from the left. `&&` and `||` spell them too.
    Chain,
    /// Upstream ranks `AND` first here, so mixing the two without parentheses is refused.
    Graph,
}

/// What is said of a rule that has no value.
pub(super) struct Malformed;

impl std::fmt::Display for Malformed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "requirement_malformed: it must be well formed, in at most {MAX_BYTES} bytes, {MAX_TOKENS} tokens and {MAX_GROUPS} nested groups"
        )
    }
}

impl Dialect {
    pub(super) fn is_name_character(self, character: char) -> bool {
        character.is_ascii_alphanumeric()
            || character == '_'
            || self == Self::Chain && ".:-".contains(character)
    }

    /// The value of `rule` where just the types that `counts` are true. `None` if it is malformed.
    pub(super) fn evaluate(self, rule: &str, counts: impl Fn(&str) -> bool) -> Option<bool> {
        let mut tokens = self.tokens(rule)?.into_iter().peekable();
        let value = self.expression(&mut tokens, &counts, MAX_GROUPS)?;
        tokens.next().is_none().then_some(value)
    }

    fn tokens(self, rule: &str) -> Option<Vec<&str>> {
        let (mut tokens, mut rest) =
            (Vec::new(), Some(rule).filter(|rule| rule.len() <= MAX_BYTES)?);
        while let text @ [_, ..] = trim_blank(rest).as_bytes() {
            rest = trim_blank(rest);
            let length = match text {
                [b'(' | b')', ..] => 1,
                [b'&', b'&', ..] | [b'|', b'|', ..] if self == Self::Chain => 2,
                _ => {
                    rest.chars().take_while(|character| self.is_name_character(*character)).count()
                }
            };
            let (token, after) = rest.split_at_checked(length).filter(|_| length > 0)?;
            tokens.push(match token {
                "&&" => "AND",
                "||" => "OR",
                other => other,
            });
            rest = after;
        }
        (tokens.len() <= MAX_TOKENS).then_some(tokens)
    }

    fn expression(
        self,
        tokens: &mut Peekable<IntoIter<&str>>,
        counts: &impl Fn(&str) -> bool,
        groups: usize,
    ) -> Option<bool> {
        let (mut value, mut first) = (self.term(tokens, counts, groups)?, None);
        while let Some(operator) = tokens.next_if(|token| matches!(*token, "AND" | "OR")) {
            if self == Self::Graph && *first.get_or_insert(operator) != operator {
                return None;
            }
            let right = self.term(tokens, counts, groups)?;
            value = if operator == "AND" { value && right } else { value || right };
        }
        Some(value)
    }

    fn term(
        self,
        tokens: &mut Peekable<IntoIter<&str>>,
        counts: &impl Fn(&str) -> bool,
        groups: usize,
    ) -> Option<bool> {
        match tokens.next()? {
            "(" => {
                let value = self.expression(tokens, counts, groups.checked_sub(1)?)?;
                (tokens.next()? == ")").then_some(value)
            }
            ")" | "AND" | "OR" => None,
            name => Some(counts(name)),
        }
    }
}

pub(super) fn trim_blank(text: &str) -> &str {
    text.trim_matches([' ', '\t', '\r', '\n'])
}
