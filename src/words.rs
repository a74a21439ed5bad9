//! The lexer of all text formats: splits a line into words.

use glam::Vec3;
use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

/// A result whose error is a message, to which the caller adds the line number.
pub(crate) type Parsed<T> = Result<T, String>;

/// Operators, which are words even with no space around them. Longer ones come first.
const SIGNS: [&str; 9] = ["->", ">=", "<=", "==", "!=", ">", "<", "=", "!"];
/// Some editors replace straight quotes with curly ones.
const QUOTES: [char; 3] = ['"', '\u{201c}', '\u{201d}'];

/// Decodes UTF-8, or UTF-16 as Windows saves it. Invalid bytes are an error only outside comments.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let wide = |unit: fn([u8; 2]) -> u16| {
        Cow::Owned(String::from_utf16_lossy(
            &bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>(),
        ))
    };
    match bytes {
        [0xff, 0xfe, ..] | [1..=127, 0, ..] => wide(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=127, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes),
    }
}

fn is_space(character: char) -> bool {
    character.is_whitespace() || matches!(character, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// The length of the bare word that `text` starts with.
fn bare_length(text: &str) -> usize {
    let ends = |&(at, character): &(usize, char)| {
        let is_sign = SIGNS.iter().any(|sign| text[at..].starts_with(sign));
        is_space(character) || character == '#' || QUOTES.contains(&character) || is_sign
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// The words of a line, consumed from the front. Errors are messages.
pub(crate) struct Words {
    reversed: Vec<String>,
    /// If set, a time may be a frame number such as `12f`. It is NaN if the rate is not known.
    pub(crate) frame_rate: Option<f64>,
}

impl Words {
    pub(crate) fn new(line: &str) -> Result<Self, String> {
        let (mut words, mut rest) = (Vec::new(), line.trim_start_matches(is_space));
        while !rest.is_empty() && !rest.starts_with('#') {
            let word;
            (word, rest) = match rest.strip_prefix(QUOTES) {
                Some(quoted) => unquote(quoted)?,
                None => {
                    let sign = SIGNS.iter().find(|sign| rest.starts_with(*sign));
                    let (word, rest) =
                        rest.split_at(sign.map_or_else(|| bare_length(rest), |sign| sign.len()));
                    (word.into(), rest)
                }
            };
            if word.contains(['\0', char::REPLACEMENT_CHARACTER]) {
                return Err("this is not text: save the file as UTF-8".into());
            }
            words.push(word);
            rest = rest.trim_start_matches(is_space);
        }
        words.reverse();
        Ok(Self { reversed: words, frame_rate: None })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.reversed.is_empty()
    }

    /// Takes the next word if it is this keyword.
    pub(crate) fn accept(&mut self, keyword: &str) -> bool {
        self.reversed.pop_if(|word| word.eq_ignore_ascii_case(keyword)).is_some()
    }

    /// Takes the next word if it is among the choices.
    pub(crate) fn accept_one<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(keyword, _)| self.accept(keyword)).map(|&(_, value)| value)
    }

    pub(crate) fn one_of<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T, String> {
        self.accept_one(choices).ok_or_else(|| {
            let keywords: Vec<&str> = choices.iter().map(|&(keyword, _)| keyword).collect();
            self.expected(&format!("one of {}", keywords.join(", ")))
        })
    }

    pub(crate) fn name(&mut self, what: &str) -> Result<String, String> {
        let is_name = |word: &mut String| !word.is_empty() && !SIGNS.contains(&word.as_str());
        self.reversed.pop_if(is_name).ok_or_else(|| self.expected(what))
    }

    pub(crate) fn peek(&self) -> Option<&str> {
        self.reversed.last().map(String::as_str)
    }

    pub(crate) fn is_at_one_of(&self, keywords: &[&str]) -> bool {
        self.peek().is_some_and(|word| keywords.iter().any(|keyword| word.eq_ignore_ascii_case(keyword)))
    }

    /// Makes words of the parentheses at either end of a word, unless they are part of a name.
    pub(crate) fn split_parentheses(&mut self, is_name: impl Fn(&str) -> bool) {
        let is_part_of_name = |word: &str| {
            word.len() < 2 || is_name(word.trim_end_matches(')')) && word.starts_with('(') || is_name(word)
        };
        for word in std::mem::take(&mut self.reversed) {
            let (mut inner, mut opened) = (&*word, 0);
            while inner.starts_with('(') && !is_part_of_name(inner) {
                (inner, opened) = (&inner[1..], opened + 1);
            }
            while inner.len() > 1 && inner.ends_with(')') && !is_name(inner) {
                inner = &inner[..inner.len() - 1];
                self.reversed.push(")".into());
            }
            self.reversed.push(inner.into());
            self.reversed.extend(std::iter::repeat_n("(".into(), opened));
        }
    }

    pub(crate) fn is_at_number(&self) -> bool {
        self.reversed.last().is_some_and(|word| is_numeric(word))
    }

    pub(crate) fn number<T: FromStr>(&mut self, what: &str) -> Result<T, String> {
        let word = self.reversed.last().map_or(String::new(), |word| word.replace('\u{2212}', "-"));
        // Limited to the range of `f32`, so that no later product overflows an `f64`.
        let is_finite = word.parse::<f32>().is_ok_and(f32::is_finite);
        let Some(number) = word.parse().ok().filter(|_| is_finite) else {
            let hint = if word.contains(',') { ": write numbers like 1.5, with no comma" } else { "" };
            return Err(self.expected(what) + hint);
        };
        self.reversed.pop();
        Ok(number)
    }

    /// All that is left, as text that splits into the same words.
    pub(crate) fn rest(&mut self) -> String {
        let words = self.reversed.drain(..).rev();
        let shown =
            |word: String| if SIGNS.contains(&word.as_str()) { word } else { Quoted(&word).to_string() };
        words.map(shown).collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn expected(&self, what: &str) -> String {
        match self.reversed.last() {
            Some(word) => format!("expected {what}, but found '{word}'"),
            None => format!("expected {what}, but the line ends"),
        }
    }
}

pub(crate) fn is_numeric(word: &str) -> bool {
    word.trim_start_matches(['-', '+', '.', '\u{2212}']).starts_with(|first: char| first.is_ascii_digit())
}

fn escaped_control(text: &str) -> Option<char> {
    char::from_u32(u32::from_str_radix(text.strip_prefix('u')?.get(..4)?, 16).ok()?)
        .filter(|it| it.is_control())
}

/// The text up to the closing quote, and what follows that.
fn unquote(text: &str) -> Result<(String, &str), String> {
    let (mut word, mut characters) = (String::new(), text.chars());
    loop {
        match characters.next().ok_or("a quote is not closed")? {
            // The tool prints control characters in this way.
            '\\' if escaped_control(characters.as_str()).is_some() => {
                word.extend(escaped_control(characters.as_str()));
                characters.nth(4);
            }
            '\\' => word.extend(characters.next().map(|escaped| match escaped {
                'n' => '\n',
                'r' => '\r',
                other => other,
            })),
            quote if QUOTES.contains(&quote) => return Ok((word, characters.as_str())),
            other => word.push(other),
        }
    }
}

/// Shows a name so that it is read back as one word.
pub(crate) struct Quoted<'a>(pub(crate) &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if !self.0.is_empty() && !self.0.contains(char::is_control) && bare_length(self.0) == self.0.len() {
            return formatter.write_str(self.0);
        }
        let escape = |character: char| match character {
            '\n' => "\\n".into(),
            '\r' => "\\r".into(),
            _ if character == '\\' || QUOTES.contains(&character) => format!("\\{character}"),
            _ => character.to_string(),
        };
        write!(formatter, "\"{}\"", self.0.chars().map(escape).collect::<String>())
    }
}

/// Each line with its number, whichever way it ends.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

/// Reads the rest of a line as options, in any order. Those that a `|` joins exclude each other.
pub(crate) fn options(
    words: &mut Words,
    known: &[&str],
    mut read: impl FnMut(&str, &mut Words) -> Parsed<()>,
) -> Parsed<()> {
    let choices = known.iter().flat_map(|&set| set.split('|').map(move |option| (option, (option, set))));
    let (choices, mut seen): (Vec<_>, Vec<(&str, &str)>) = (choices.collect(), Vec::new());
    while !words.is_empty() {
        let (option, set) = words.one_of(&choices)?;
        if let Some((earlier, _)) = seen.iter().find(|&&(_, earlier)| earlier == set) {
            return Err(format!("'{option}' cannot follow '{earlier}': give only one"));
        }
        seen.push((option, set));
        read(option, words)?;
    }
    Ok(())
}

pub(crate) fn time(words: &mut Words) -> Parsed<f64> {
    let frame = |word: &String| word.strip_suffix('f')?.parse::<f64>().ok().filter(|frame| frame.abs() < 1e9);
    if let Some((frame, rate)) = words.reversed.last().and_then(frame).zip(words.frame_rate) {
        words.reversed.pop();
        let advice = "the clip has no key on every frame, so a frame number needs a `frame_rate` before it";
        return if rate.is_nan() { Err(advice.into()) } else { Ok(frame / rate) };
    }
    if words.accept("end") { Ok(f64::INFINITY) } else { words.number("a time in seconds, or 'end'") }
}

pub(crate) fn vector(words: &mut Words) -> Parsed<Vec3> {
    Ok(Vec3::new(
        words.number("a number for X")?,
        words.number("a number for Y")?,
        words.number("a number for Z")?,
    ))
}
