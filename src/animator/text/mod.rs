//! A graph as text: one statement a line. The builder writes the same text that the parser reads.

mod parse;
mod statement;
mod write;

pub(super) use parse::parse;
#[cfg(feature = "cook")]
pub(crate) use parse::{curve, event};
pub use statement::*;
