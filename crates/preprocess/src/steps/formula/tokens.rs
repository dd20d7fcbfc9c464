//! Cutting a formula into names, numbers and symbols, and pointing at a place in it.

use std::ops::Range;

use fitwright_core::text::printable;
use fitwright_core::{Error, ErrorKind, Result};

/// Bytes of the formula's text.
pub(super) type Span = Range<usize>;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    /// A column or function. Backticks and quotes let it hold any character.
    Name(String),
    Number(f64),
    /// One of `~+-*/:^(),=.`, where `^` stands for `**` too.
    Symbol(char),
    End,
}

/// The error of a formula, which shows it with the place underlined.
pub(super) fn error_at(text: &str, span: &Span, problem: impl AsRef<str>) -> Error {
    let width = |part: &str| printable(part).chars().count();
    let (indent, length) = (width(&text[..span.start]), width(&text[span.clone()]).max(1));
    let message = format!(
        "the formula, at character {}: {}\n    {}\n    {}{}",
        text[..span.start].chars().count() + 1,
        problem.as_ref(),
        printable(text),
        " ".repeat(indent),
        "^".repeat(length)
    );
    Error::new(ErrorKind::Setting, message).about_setting("formula")
}

/// The tokens with their places. The last is [`Token::End`].
pub(super) fn tokenize(text: &str) -> Result<Vec<(Token, Span)>> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let word = &rest[..rest.find(|c: char| !is_in_word(c)).unwrap_or(rest.len())];
        let (token, length) = match first {
            _ if first.is_whitespace() => {
                start += first.len_utf8();
                continue;
            }
            '`' | '"' | '\'' => match rest[1..].split_once(first) {
                Some((name, _)) => (Token::Name(name.to_owned()), name.len() + 2),
                None => {
                    return Err(error_at(text, &(start..start + 1), "this quote is never closed"));
                }
            },
            '*' if rest.starts_with("**") => (Token::Symbol('^'), 2),
            '.' if word == "." => (Token::Symbol('.'), 1),
            '~' | '+' | '-' | '*' | '/' | ':' | '^' | '(' | ')' | ',' | '=' => {
                (Token::Symbol(first), 1)
            }
            _ if word.is_empty() => {
                let problem =
                    "a formula has no such symbol; put a name that holds it between backticks";
                return Err(error_at(text, &(start..start + first.len_utf8()), problem));
            }
            _ => number(rest, word).unwrap_or_else(|| (Token::Name(word.to_owned()), word.len())),
        };
        tokens.push((token, start..start + length));
        start += length;
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

/// The number at the start of `rest`, whose first `word` may end in the `e` of `1e-3`.
fn number(rest: &str, word: &str) -> Option<(Token, usize)> {
    if !word.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
        return None;
    }
    let exponent =
        rest[word.len()..].strip_prefix(['+', '-']).filter(|_| word.ends_with(['e', 'E']));
    let length = word.len()
        + exponent.map_or(0, |digits| 1 + digits.bytes().take_while(u8::is_ascii_digit).count());
    let value: f64 = rest[..length].parse().ok()?;
    value.is_finite().then_some((Token::Number(value), length))
}
