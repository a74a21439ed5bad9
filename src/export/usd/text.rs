//! Values and names in the syntax of a `.usda` file.

use glam::DMat4;
use std::collections::{HashMap, HashSet};
use std::fmt::{Display, Write, from_fn};

fn joined(open: char, items: impl IntoIterator<Item = impl Display> + Clone, close: char) -> impl Display {
    from_fn(move |out| {
        out.write_char(open)?;
        for (at, item) in items.clone().into_iter().enumerate() {
            write!(out, "{}{item}", if at == 0 { "" } else { ", " })?;
        }
        out.write_char(close)
    })
}

pub(super) fn array(items: impl IntoIterator<Item = impl Display> + Clone) -> impl Display {
    joined('[', items, ']')
}

/// The shortest text that is read back as the same number.
pub(super) fn number(value: impl std::fmt::Debug) -> impl Display {
    from_fn(move |out| write!(out, "{value:?}"))
}

pub(super) fn tuple<const N: usize>(components: impl Into<[f32; N]>) -> impl Display {
    joined('(', components.into().into_iter().map(number), ')')
}

/// USD's rows are our columns.
pub(super) fn matrix(matrix: DMat4) -> impl Display {
    joined(
        '(',
        matrix.to_cols_array_2d().into_iter().map(|row| joined('(', row.into_iter().map(number), ')')),
        ')',
    )
}

pub(super) fn quoted(text: &str) -> impl Display {
    from_fn(move |out| {
        out.write_char('"')?;
        for character in text.chars() {
            match character {
                '"' | '\\' => write!(out, "\\{character}")?,
                _ if character.is_ascii_control() => write!(out, "\\x{:02x}", u32::from(character))?,
                _ => out.write_char(character)?,
            }
        }
        out.write_char('"')
    })
}

/// Gives out distinct identifiers, as the children of one prim or joint need.
#[derive(Default)]
pub(super) struct Identifiers {
    taken: HashSet<String>,
    /// The last number that was put after each name.
    numbers: HashMap<String, usize>,
}

impl Identifiers {
    /// The name with `_` for all but ASCII letters and digits, which every version of USD accepts.
    pub(super) fn add(&mut self, name: &str) -> String {
        let mut base = name.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
        if base.chars().next().is_none_or(|first| first.is_ascii_digit()) {
            base.insert(0, '_');
        }
        let (mut identifier, number) = (base.clone(), self.numbers.entry(base.clone()).or_insert(1));
        while !self.taken.insert(identifier.clone()) {
            *number += 1;
            identifier = format!("{base}_{number}");
        }
        identifier
    }
}
