//! The texts that a rig brings from its package.

use super::{Label, Rig};
use crate::error::{Error, Result};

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

impl Rig {
    /// The graphs and setups of its package, in the project's order.
    pub fn documents(&self) -> &[Document] {
        &self.documents
    }

    /// The document of this kind with this name. `None` gives the first of the kind.
    pub fn find_document(&self, kind: DocumentKind, name: Option<&str>) -> Result<&Document> {
        let fits = |own: &&Document| own.kind == kind && name.is_none_or(|name| own.name == name);
        self.documents.iter().find(fits).ok_or_else(|| match name {
            Some(name) => Error::NameNotFound { what: kind.name(), name: name.into() },
            None => Error::BadIndex { what: kind.name(), index: 0, count: 0 },
        })
    }

    pub(crate) fn with_documents(mut self, documents: Vec<Document>) -> Self {
        self.documents = documents.into();
        self
    }
}
