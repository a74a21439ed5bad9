//! A graph as text: one statement a line. The builder writes the same text that the parser reads.

mod builder;
mod parse;
mod statement;

pub use builder::GraphBuilder;
pub(super) use parse::parse;
pub use statement::*;
