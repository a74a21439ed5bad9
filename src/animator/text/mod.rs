//! A graph as text: one statement a line. The builder writes the same text that the parser reads.

mod builder;
mod parse;
mod statement;

pub use builder::GraphBuilder;
#[cfg(feature = "cook")]
pub(crate) use parse::event;
pub(super) use parse::parse;
pub use statement::*;
