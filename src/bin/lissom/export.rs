//! `lissom export`: any file, package or project to glTF or USD.

use crate::Outcome;
use crate::cook::Sources;
use crate::input::print_warning;
use lissom::export::{ExportOptions, export};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.value_name("INPUT").help("A rig's file, a package, or a project file whose name ends in .cook")))]
#[command(mut_arg("exact_keys", |flag| flag.hide(true)))]
pub struct Arguments {
    /// The file to write, whose name ends in .glb, .gltf or .usda
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write only the clips of this name, in which * stands for any text
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// Leave extracted root motion out, instead of putting it back on the root joint
    #[arg(long)]
    in_place: bool,
    #[command(flatten)]
    sources: Sources,
}

pub fn run(Arguments { output, clip, in_place, sources }: &Arguments) -> Outcome {
    let mut options = ExportOptions::default();
    (options.clip, options.in_place) = (clip.as_deref(), *in_place);
    export(&sources.input.file, output, &sources.options(), &options, &mut |warning| {
        print_warning(&warning)
    })?;
    Ok(format!("wrote {}", output.display()))
}
