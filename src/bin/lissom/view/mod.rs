//! `lissom view`: one web page that plays a file.

pub mod data;

use crate::Outcome;
use crate::input::Input;
use lissom::{Clip, Rig, Skeleton, Transform};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The page to write [default: FILE's name with .html, in the current folder]
    #[arg(short, long, value_name = "PAGE")]
    output: Option<PathBuf>,
}

/// The scripts that `lissom preview` uses too.
pub const DRAWING_MODULES: [&str; 5] = [
    include_str!("elements.js"),
    include_str!("maths.js"),
    include_str!("camera.js"),
    include_str!("solids.js"),
    include_str!("overlay.js"),
];
const MODULES: [&str; 2] = [include_str!("rig.js"), include_str!("page.js")];

/// Joins JavaScript modules into one script, so that a page is one file. Each must follow those that it imports,
/// and keep each import on one line. Their top-level names share one scope.
pub fn bundle<'a>(modules: impl Iterator<Item = &'a &'static str>) -> String {
    let lines = modules.flat_map(|module| module.lines()).filter(|line| !line.starts_with("import "));
    lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect()
}

pub fn run(arguments: &Arguments) -> Outcome {
    let input = &arguments.input;
    let name = input.file.file_name().unwrap_or_default();
    let output = arguments.output.clone().unwrap_or_else(|| Path::new(name).with_extension("html"));

    let (rig, clips, warnings) = crate::info::load(input)?;
    let mut notes: Vec<String> = warnings.into_iter().map(|warning| warning.message).collect();
    let rig = match rig {
        Some(rig) => rig,
        None => {
            notes.push("The file has no skeleton, so this one is guessed from its clips' joints.".into());
            placeholder_rig(&clips)?
        }
    };
    let json = serde_json::to_string(&data::Page::new(&name.to_string_lossy(), &rig, notes)?)?;
    // In JSON, < occurs only in strings. Without it, no name can end the element that holds the data.
    let page = include_str!("page.html")
        .replace("/*SCRIPT*/", &bundle(DRAWING_MODULES.iter().chain(&MODULES)))
        .replace("/*DATA*/", &json.replace('<', "\\u003c"));
    let inputs = [std::slice::from_ref(&input.file), &input.clip_files].concat();
    lissom::output::write_file(&output, page.as_bytes(), &inputs)?;
    Ok(format!("wrote {}", output.display()))
}

/// A skeleton of the joints that the clips name. Only their keys give it a shape.
fn placeholder_rig(clips: &[Arc<Clip>]) -> lissom::Result<Arc<Rig>> {
    // Sorted, each path follows its parent's.
    let paths: BTreeSet<&str> = clips.iter().flat_map(|clip| clip.joint_paths()).collect();
    let paths = if paths.is_empty() { vec!["root"] } else { Vec::from_iter(paths) };
    let skeleton = Skeleton::new(&paths, &vec![Transform::IDENTITY; paths.len()], None, Default::default())?;
    Ok(Rig::new(skeleton, Default::default())?.with_clips(clips, &mut |_| ()))
}
