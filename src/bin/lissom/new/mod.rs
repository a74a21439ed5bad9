//! `lissom new`: writes a starter project, graph and setup for a character.

mod body;
mod clips;
mod graph;
mod motion;
mod names;
mod project;
mod setup;
mod shapes;
mod sources;
mod text;

use crate::Outcome;
use crate::input::{positive, print_warning};
use body::Body;
use clips::Clips;
use sources::Sources;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(clap::Args)]
pub struct Arguments {
    /// The character: a USD, glTF, VRM, FBX or BVH file, or a package
    file: PathBuf,
    /// Files with more clips. Those of another skeleton are retargeted
    #[arg(value_name = "CLIP_FILE")]
    clip_files: Vec<PathBuf>,
    /// The folder to write to [default: the current one]
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// The name of the three files, without an extension [default: that of FILE]
    #[arg(long, value_parser = given_name)]
    name: Option<String>,
    /// A skeleton's prim path, or a node at or above it [default: one that a mesh binds]
    #[arg(long, value_name = "PATH")]
    skeleton: Option<String>,
    /// The length of FILE's own unit, if it states none or a wrong one
    #[arg(long, value_name = "METRES", value_parser = positive)]
    unit: Option<f64>,
}

/// A name that needs no quotes in a project or a shell, and is neither hidden nor taken for a flag.
fn plain_name(name: &str) -> String {
    let plain = name.replace(|it: char| !it.is_alphanumeric() && !matches!(it, '-' | '.'), "_");
    Some(plain.trim_start_matches(['-', '.'])).filter(|it| !it.is_empty()).unwrap_or("character").into()
}

fn given_name(name: &str) -> std::result::Result<String, &'static str> {
    Some(plain_name(name))
        .filter(|plain| plain == name)
        .ok_or("expected letters, digits, _, - and ., with neither of the last two at the start")
}

/// Writes all of the files or none, and replaces nothing.
fn write_new(folder: &Path, files: &[(PathBuf, &str)]) -> Result<()> {
    let write = |(path, text): &(PathBuf, &str)| -> io::Result<()> {
        std::fs::create_dir_all(folder)?;
        let create = |path: &Path| std::fs::File::create_new(path);
        let mut file = tempfile::Builder::new().prefix(".lissom-").suffix(".tmp").make_in(folder, create)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_all()?;
        file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    for (count, file) in files.iter().enumerate() {
        if let Err(cause) = write(file) {
            // The first failure is the one to report.
            files[..count].iter().for_each(|(path, _)| drop(std::fs::remove_file(path)));
            return Err(format!("cannot write {}: {cause}", file.0.display()).into());
        }
    }
    Ok(())
}

pub fn run(arguments: &Arguments) -> Outcome {
    let stem = arguments.file.file_stem().unwrap_or_default().to_string_lossy();
    let name = arguments.name.clone().unwrap_or_else(|| plain_name(&stem));
    let folder = arguments.output.clone().unwrap_or_default();
    let paths = ["setup", "graph", "cook"].map(|extension| folder.join(format!("{name}.{extension}")));
    if let Some(taken) = paths.iter().rfind(|path| path.symlink_metadata().is_ok()) {
        let advice = "nothing was written. Choose another --name or --output";
        return Err(format!("{} already exists, so {advice}", taken.display()).into());
    }

    let sources = Sources::new(arguments, &folder)?;
    let rig = sources.assemble("", &mut |warning| print_warning(&warning))?;
    let body = Body::guess(&rig)?;
    let clips = Clips::choose(&body)?;
    let (setup, graph) = (setup::write(&body, &clips), graph::write(&body, &clips));
    let clip_settings = project::clip_settings(&clips);
    sources.validate(&clip_settings.text, &graph.text, &setup.text)?;
    let project = project::write(&sources, &name, &folder, clip_settings);

    let [setup_path, graph_path, project_path] = paths.clone();
    let files = [(setup_path, &*setup.text), (graph_path, &graph.text), (project_path, &project.text)];
    write_new(&Path::new(".").join(&folder), &files)?;
    Ok(text::summary(&paths, [&setup, &graph, &project]))
}
