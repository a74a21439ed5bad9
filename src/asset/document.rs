//! The texts that a rig brings from its package.

use super::Label;

/// What a [`Document`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DocumentKind {
    /// An animator's graph.
    Graph,
    /// Limits, shapes, sockets, legs and tags.
    Setup,
}

impl DocumentKind {
    /// The word for it in a project file.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Graph => "graph",
            Self::Setup => "setup",
        }
    }
}

/// A graph or a setup, as the text that it is parsed from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Document {
    /// What it describes.
    pub kind: DocumentKind,
    /// Unique among a rig's documents of its kind.
    pub name: Label,
    /// As it was written.
    pub text: Label,
}
