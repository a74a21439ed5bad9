//! Builds a graph's text from statements.

use super::graph::{Graph, GraphOptions};
use super::text::Statement;
use crate::asset::Rig;
use crate::error::{Error, Result};
use std::sync::Arc;

/// Builds a graph from code. It generates the graph's text, so the result can be saved and loaded like any
/// other graph.
#[derive(Clone, Debug, Default)]
pub struct GraphBuilder {
    text: String,
}

impl GraphBuilder {
    /// An empty graph.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a line. [`GraphBuilder::build`] reports any error in it.
    pub fn add(&mut self, statement: &Statement) -> &mut Self {
        self.text += &format!("{statement}\n");
        self
    }

    /// Adds text as it is, and ends its last line.
    pub fn add_text(&mut self, text: &str) -> &mut Self {
        self.text += text;
        self.text.extend((!text.ends_with('\n')).then_some('\n'));
        self
    }

    /// The text so far.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Checks and compiles the graph. An error quotes the offending line; the first statement added is line
    /// 1.
    pub fn build(&self, rig: &Arc<Rig>, options: &GraphOptions) -> Result<Arc<Graph>> {
        Graph::parse(rig, &self.text, options).map_err(|error| match error {
            Error::InvalidGraph { line, reason } => {
                let text = self.text.lines().nth(line - 1).unwrap_or_default().trim();
                Error::InvalidGraph { line, reason: format!("{reason}, in `{text}`") }
            }
            other => other,
        })
    }
}
