//! `lissom graph`: checks a graph against a rig.

use crate::Outcome;
use crate::input::{Input, print_warning};
use lissom::Rig;
use lissom::animator::{Graph, GraphOptions};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The graph's text file
    graph: PathBuf,
}

pub fn run(Arguments { input, graph }: &Arguments) -> Outcome {
    let rig = Rig::load(&input.file, &input.options(), &mut |warning| print_warning(&warning))?;
    let graph = Graph::load(&rig, graph, &GraphOptions::default())?;
    graph.warnings().iter().for_each(print_warning);
    Ok(graph.to_string())
}
