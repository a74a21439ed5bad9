//! A package's graphs and setups, compiled for its rig.

use crate::animator::{Graph, GraphOptions};
use crate::asset::{Document, DocumentKind, Rig};
use crate::constraints::Setup;
use crate::error::{Error, Result};
use std::sync::Arc;

impl Rig {
    /// Compiles the package's setup with this name, or for `None` its first. Keep it: each call makes another.
    pub fn setup(&self, name: Option<&str>) -> Result<Arc<Setup>> {
        let document = self.find_document(DocumentKind::Setup, name)?;
        Setup::parse(Some(self), None, document.text.as_str()).map_err(|cause| within(document, cause))
    }

    /// The same for a graph. It plays the tags of the package's first setup.
    pub fn graph(self: &Arc<Self>, name: Option<&str>) -> Result<Arc<Graph>> {
        let (document, mut options) =
            (self.find_document(DocumentKind::Graph, name)?, GraphOptions::default());
        if self.find_document(DocumentKind::Setup, None).is_ok() {
            options.tag_tracks.clone_from(&self.setup(None)?.parts().tag_tracks);
        }
        Graph::parse(self, &document.text, &options).map_err(|cause| within(document, cause))
    }
}

fn within(document: &Document, cause: Error) -> Error {
    cause.in_file(format_args!("{} '{}'", document.kind.name(), document.name))
}
