//! Evaluates the rules of evidence chains and graphs: type names joined by `AND` and `OR`.

use std::iter::Peekable;
use std::vec::IntoIter;

const MAX_BYTES: usize = 4096;
const MAX_TOKENS: usize = 256;
const MAX_GROUPS: usize = 32;

/// The variant of the rule syntax that a format uses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// The operators have equal precedence and group from the left. `&&` and `||` are accepted too.
    Chain,
    /// Mixing `AND` and `OR` without parentheses is rejected, because the reference implementation
    /// gives `AND` higher precedence in this format.
    Graph,
}

/// The error for a rule that cannot be evaluated.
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

    /// Evaluates `rule`, using `counts` for the truth of each type name. `None` if the rule is
    /// malformed.
    pub(super) fn evaluate(self, rule: &str, counts: impl Fn(&str) -> bool) -> Option<bool> {
        let mut tokens = self.tokens(rule)?.into_iter().peekable();
        let value = self.expression(&mut tokens, &counts, MAX_GROUPS)?;
        tokens.next().is_none().then_some(value)
    }

    fn tokens(self, rule: &str) -> Option<Vec<&str>> {
        if rule.len() > MAX_BYTES {
            return None;
        }
        let mut tokens = Vec::new();
        let mut rest = rule;
        while let text @ [_, ..] = trim_blank(rest).as_bytes() {
            rest = trim_blank(rest);
            let length = match text {
                [b'(' | b')', ..] => 1,
                [b'&', b'&', ..] | [b'|', b'|', ..] if self == Self::Chain => 2,
                _ => {
                    rest.chars().take_while(|character| self.is_name_character(*character)).count()
                }
            };
            if length == 0 {
                return None;
            }
            let (token, after) = rest.split_at_checked(length)?;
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
        let mut value = self.term(tokens, counts, groups)?;
        let mut first = None;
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
