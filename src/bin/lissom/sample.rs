//! `lissom sample`: the pose at given times.

use crate::Outcome;
use crate::input::{Input, print_warning};
use lissom::glam::{Mat4, Vec3};
use lissom::{Clip, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions, Rig, Skin, SkinFrame};
use serde::Serialize;
use std::fmt::Write;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The clip to play [default: the one that the file binds, or else the rest pose]
    #[arg(long, value_name = "NAME")]
    clip: Option<String>,
    /// Seconds from the clip's first key, clamped to the clip
    #[arg(long = "time", value_name = "T[,T...]", required = true, value_delimiter = ',')]
    #[arg(allow_hyphen_values = true, value_parser = seconds)]
    times: Vec<f64>,
    /// Print every model and skinning matrix as JSON, instead of a table of positions
    #[arg(long)]
    json: bool,
    /// Add each mesh's triangles and skinned vertices to the JSON
    #[arg(long, requires = "json")]
    meshes: bool,
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|time: &f64| time.is_finite())
        .ok_or("expected a finite number of seconds")
}

#[derive(Serialize)]
struct Report<'a> {
    joints: Vec<&'a str>,
    duration: f64,
    placement: [f32; 16],
    #[serde(skip_serializing_if = "Option::is_none")]
    meshes: Option<Vec<MeshReport<'a>>>,
    frames: Vec<Frame>,
}

#[derive(Serialize)]
struct MeshReport<'a> {
    name: &'a str,
    triangles: &'a [[u32; 3]],
    source_points: &'a [u32],
}

#[derive(Serialize)]
struct Frame {
    model: Vec<[f32; 16]>,
    skinning: Vec<[f32; 16]>,
    /// For each mesh, in model space.
    #[serde(skip_serializing_if = "Option::is_none")]
    vertices: Option<Vec<Vec<Vec3>>>,
}

pub fn run(arguments: &Arguments) -> Outcome {
    let input = &arguments.input;
    let rig = Rig::load(&input.file, &input.options(), &mut |warning| print_warning(&warning))?;
    let clip = match &arguments.clip {
        None => rig.default_clip(),
        Some(name) => Some(rig.find_clip(name).map_err(|error| {
            let names: Vec<&str> = rig.clips().iter().map(|clip| clip.name()).collect();
            format!(
                "{error}; the rig has {}",
                if names.is_empty() { "none".into() } else { names.join(", ") }
            )
        })?),
    };
    let meshes = rig.meshes().iter().map(|mesh| MeshReport {
        name: mesh.name(),
        triangles: mesh.triangles(),
        source_points: mesh.source_points(),
    });
    let report = Report {
        meshes: arguments.meshes.then(|| meshes.collect()),
        joints: rig.skeleton().joint_paths().collect(),
        duration: clip.map_or(0.0, |clip| clip.duration()),
        placement: Mat4::from(rig.placement()).to_cols_array(),
        frames: arguments
            .times
            .iter()
            .map(|&time| frame(&rig, clip, time, arguments.meshes))
            .collect::<Result<_, _>>()?,
    };
    if arguments.json {
        return Ok(serde_json::to_string(&report)?);
    }
    let mut text = String::new();
    for (time, frame) in arguments.times.iter().zip(&report.frames) {
        writeln!(text, "time {} s, positions in model space", time.clamp(0.0, report.duration))?;
        for (joint, [.., x, y, z, _]) in report.joints.iter().zip(&frame.model) {
            writeln!(text, "{x:12.5} {y:12.5} {z:12.5}  {joint}")?;
        }
    }
    Ok(text)
}

fn frame(rig: &Arc<Rig>, clip: Option<&Arc<Clip>>, time: f64, with_meshes: bool) -> lissom::Result<Frame> {
    let mut pose = Pose::new(rig, PoseOptions::default())?;
    let mut weights = Vec::new();
    if let Some(clip) = clip {
        let mut options = PlayheadOptions::default();
        (options.mode, options.start_time) = (PlayMode::Once, time);
        let playhead = Playhead::new(rig, clip, options)?;
        pose.sample(&playhead)?;
        weights.resize(rig.blend_shape_names().len(), 0.0);
        rig.sample_blend_shapes(&playhead, &mut weights)?;
    }
    let matrices = vec![[0.0; 16]; pose.joint_count()];
    let vertices = with_meshes.then(|| vertices(rig, &mut pose, &weights)).transpose()?;
    let mut frame = Frame { model: matrices.clone(), skinning: matrices, vertices };
    pose.model_matrices(&mut frame.model)?;
    pose.skinning_matrices(&mut frame.skinning)?;
    Ok(frame)
}

fn vertices(rig: &Arc<Rig>, pose: &mut Pose, weights: &[f32]) -> lissom::Result<Vec<Vec<Vec3>>> {
    let mut skin = Skin::new(rig, Default::default())?;
    skin.update(pose, weights)?;
    let mut all: Vec<_> = rig.meshes().iter().map(|mesh| vec![Vec3::ZERO; mesh.positions().len()]).collect();
    for (mesh, positions) in all.iter_mut().enumerate() {
        skin.vertices(mesh, SkinFrame::Current, Some(positions), None)?;
    }
    Ok(all)
}
