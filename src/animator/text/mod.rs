//! A graph as text: one statement a line. The builder writes the same text that the parser reads.

mod parse;
mod statement;
mod write;

#[cfg(feature = "cook")]
pub(crate) use parse::event;
pub(super) use parse::parse;
pub use statement::*;
