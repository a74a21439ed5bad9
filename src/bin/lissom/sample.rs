//! `lissom sample`: the pose at given times.

use crate::Outcome;
use crate::input::{Input, print_warning};
use lissom::glam::Mat4;
use lissom::{Clip, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions, Rig};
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
    frames: Vec<Frame>,
}

#[derive(Serialize)]
struct Frame {
    model: Vec<[f32; 16]>,
    skinning: Vec<[f32; 16]>,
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
    let report = Report {
        joints: rig.skeleton().joint_paths().collect(),
        duration: clip.map_or(0.0, |clip| clip.duration()),
        placement: Mat4::from(rig.placement()).to_cols_array(),
        frames: arguments.times.iter().map(|&time| frame(&rig, clip, time)).collect::<Result<_, _>>()?,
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

fn frame(rig: &Arc<Rig>, clip: Option<&Arc<Clip>>, time: f64) -> lissom::Result<Frame> {
    let mut pose = Pose::new(rig, PoseOptions::default())?;
    if let Some(clip) = clip {
        let mut options = PlayheadOptions::default();
        (options.mode, options.start_time) = (PlayMode::Once, time);
        pose.sample(&Playhead::new(rig, clip, options)?)?;
    }
    let matrices = vec![[0.0; 16]; pose.joint_count()];
    let mut frame = Frame { model: matrices.clone(), skinning: matrices };
    pose.model_matrices(&mut frame.model)?;
    pose.skinning_matrices(&mut frame.skinning)?;
    Ok(frame)
}
