//! Rewrites a text layer into what openusd's lexer accepts. Every line keeps its number.

use super::{is_well_formed_path, text_filter};
use crate::error::{Error, Result};
use crate::import::format::decode_lines;
use crate::import::limits::{Budget, Limit};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// White space or a comment.
    Blank,
    Word,
    Number,
    /// A string, an asset path or a prim path.
    Quoted,
    Open,
    Close,
    Other,
}

pub(super) fn normalise(bytes: &[u8], budget: &Budget) -> Result<Vec<u8>> {
    let text = decode_lines(bytes);
    let text = text.trim_start_matches('\u{feff}').as_bytes();
    let mut out = Vec::with_capacity(text.len() + 16);
    let (mut at, mut open) = (0, Vec::new());
    while let Some((kind, range)) = token_at(text, at) {
        let (token, start) = (&text[range.clone()], range.start);
        match kind {
            Kind::Open => {
                open.push(start);
                budget.check(Limit::Nesting, open.len())?;
            }
            Kind::Close => drop(open.pop()),
            Kind::Quoted if token[0] == b'<' && (token.contains(&b'\n') || !is_well_formed_path(token)) => {
                return Err(fault(text, start, "this path is malformed or lacks its '>'"));
            }
            _ => {}
        }
        match kind {
            Kind::Number => push_number(token, &mut out),
            // The header is the one comment that must stay. What later versions added is dealt with by name.
            Kind::Blank if token.starts_with(b"#usda") && out.trim_ascii().is_empty() => {
                out.extend(b"#usda 1.0")
            }
            Kind::Blank => out.extend(token.iter().map(|&byte| blanked(byte))),
            _ => out.extend_from_slice(token),
        }
        at = range.end;
    }
    if let Some(&start) = open.last() {
        let cause = format!("this '{}' is never closed: is the file cut short?", char::from(text[start]));
        return Err(fault(text, start, &cause));
    }
    Ok(text_filter::filter(&mut out))
}

/// The lexer wants a digit on each side of a decimal point.
fn push_number(number: &[u8], out: &mut Vec<u8>) {
    let Some(point) = number.iter().position(|&byte| byte == b'.') else {
        return out.extend_from_slice(number);
    };
    let (whole, fraction) = (&number[..point], &number[point + 1..]);
    let zero_unless_digit = |byte: Option<&u8>| (!byte.is_some_and(u8::is_ascii_digit)).then_some(b'0');
    out.extend_from_slice(whole);
    out.extend(zero_unless_digit(whole.last()));
    out.push(b'.');
    out.extend(zero_unless_digit(fraction.first()));
    out.extend_from_slice(fraction);
}

pub(super) fn blanked(byte: u8) -> u8 {
    if byte == b'\n' { byte } else { b' ' }
}

fn fault(text: &[u8], at: usize, cause: &str) -> Error {
    let line = 1 + text[..at].iter().filter(|&&byte| byte == b'\n').count();
    Error::Unreadable(format!("line {line}: {cause}"))
}

/// The token that starts at `at`. A quote that is never closed runs to the end.
pub(super) fn token_at(text: &[u8], at: usize) -> Option<(Kind, Range<usize>)> {
    let rest = &text[at..];
    let run = |from: usize, belongs: fn(u8) -> bool| {
        from + rest[from..].iter().position(|&byte| !belongs(byte)).unwrap_or(rest.len() - from)
    };
    let until = |from: usize, end: &[u8], has_escapes: bool| {
        let mut at = from;
        while at < rest.len() && !rest[at..].starts_with(end) {
            at += 1 + usize::from(has_escapes && rest[at] == b'\\');
        }
        rest.len().min(at + end.len())
    };
    let (kind, length) = match *rest {
        [] => return None,
        [b'0'..=b'9', ..] | [b'.' | b'-', b'0'..=b'9', ..] | [b'-', b'.', b'0'..=b'9', ..] => {
            (Kind::Number, run(1, |byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'-' | b'+')))
        }
        [b'(' | b'[' | b'{', ..] => (Kind::Open, 1),
        [b')' | b']' | b'}', ..] => (Kind::Close, 1),
        [b'#', ..] | [b'/', b'/', ..] => (Kind::Blank, run(1, |byte| byte != b'\n')),
        [b'/', b'*', ..] => (Kind::Blank, until(2, b"*/", false)),
        [0xc2, 0xa0, ..] => (Kind::Blank, 2),
        [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => (Kind::Quoted, until(3, &rest[..3], true)),
        [b'"' | b'\'', ..] => (Kind::Quoted, until(1, &rest[..1], true)),
        [b'@', b'@', b'@', ..] => (Kind::Quoted, until(3, b"@@@", true)),
        [b'@', ..] => (Kind::Quoted, until(1, b"@", false)),
        [b'<', ..] => (Kind::Quoted, until(1, b">", false)),
        [first, ..] if first.is_ascii_whitespace() => {
            (Kind::Blank, run(1, |byte| byte.is_ascii_whitespace()))
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | 0x80.., ..] | [b'-', b'i', ..] => {
            (Kind::Word, run(1, |byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b':' | 0x80..)))
        }
        _ => (Kind::Other, 1),
    };
    Some((kind, at..at + length))
}
