//! `lissom info`: what a file holds.

use crate::Outcome;
use crate::input::{Input, print_warning};
use lissom::glam::{DMat4, EulerRot, Mat4, Vec3};
use lissom::{Clip, DocumentKind, Error, Mesh, Rig, RootTrack, Warning};
use serde::Serialize;
use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    /// `None` for a file that holds only clips.
    skeleton: Option<SkeletonReport<'a>>,
    meshes: Vec<MeshReport<'a>>,
    clips: Vec<ClipReport<'a>>,
    graphs: Vec<&'a str>,
    setups: Vec<&'a str>,
    warnings: Vec<WarningReport<'a>>,
}

#[derive(Serialize)]
struct SkeletonReport<'a> {
    joints: Vec<&'a str>,
    parents: Vec<Option<usize>>,
    up_axis: String,
    metres_per_unit: f64,
    node_transform: DMat4,
    placement: Mat4,
    geometry_bind: DMat4,
    default_clip: Option<&'a str>,
}

#[derive(Serialize)]
struct MeshReport<'a> {
    name: &'a str,
    vertex_count: usize,
    triangle_count: usize,
    influences_per_vertex: usize,
    blend_shapes: Vec<&'a str>,
}

#[derive(Serialize)]
struct ClipReport<'a> {
    name: &'a str,
    duration: f64,
    joint_count: usize,
    curves: Vec<&'a str>,
    additive: bool,
    events: Vec<EventReport<'a>>,
    markers: Vec<MarkerReport<'a>>,
    root_motion: Option<RootMotionReport>,
    binding: Option<BindingReport<'a>>,
}

#[derive(Serialize)]
struct EventReport<'a> {
    name: &'a str,
    time: f64,
    value: f32,
    cosmetic: bool,
}

#[derive(Serialize)]
struct MarkerReport<'a> {
    name: &'a str,
    time: f64,
}

/// From the clip's start to its end, in Y-up metres.
#[derive(Serialize)]
struct RootMotionReport {
    translation: Vec3,
    yaw_degrees: f32,
}

impl RootMotionReport {
    fn new(track: &RootTrack) -> Self {
        let keys = track.keys();
        // Key by key, so that whole turns count.
        let yaw = keys
            .array_windows()
            .map(|[from, to]| (to.turn * from.turn.conjugate()).to_euler(EulerRot::YXZ).0);
        Self {
            translation: keys[keys.len() - 1].shift - keys[0].shift,
            yaw_degrees: yaw.sum::<f32>().to_degrees() + 0.0,
        }
    }
}

#[derive(Serialize)]
struct BindingReport<'a> {
    packed: bool,
    key_bytes: usize,
    unmatched_joints: Vec<&'a str>,
    undriven_joints: Vec<&'a str>,
    /// The same two lists for the text.
    #[serde(skip)]
    short_names: [Vec<&'a str>; 2],
}

#[derive(Serialize)]
struct WarningReport<'a> {
    code: String,
    subject: &'a str,
    message: &'a str,
}

/// A file's rig unless it holds only clips, its clips, and the load's warnings.
pub type Loaded = (Option<Arc<Rig>>, Vec<Arc<Clip>>, Vec<Warning>);

pub fn load(input: &Input) -> lissom::Result<Loaded> {
    let mut warnings = Vec::<Warning>::new();
    let mut warn = |warning| {
        if !warnings.contains(&warning) {
            print_warning(&warning);
            warnings.push(warning);
        }
    };
    let (options, asks_for_rig) = (input.options(), input.skeleton.is_some() || !input.clip_files.is_empty());
    let (rig, clips) = match Rig::load(&input.file, &options, &mut warn) {
        Ok(rig) => (Some(rig.clone()), rig.clips().to_vec()),
        Err(error) if matches!(error.cause(), Error::NoSkeleton(_)) && !asks_for_rig => {
            let clips = Clip::load(&input.file, &options, &mut warn);
            (None, clips.map_err(|other| if *other.cause() == Error::NoAnimation { error } else { other })?)
        }
        Err(error) => return Err(error),
    };
    Ok((rig, clips, warnings))
}

pub fn run(arguments: &Arguments) -> Outcome {
    let (rig, clips, warnings) = load(&arguments.input)?;
    let documents = |kind| {
        let all = rig.iter().flat_map(|rig| rig.documents());
        all.filter(|document| document.kind == kind).map(|document| &*document.name).collect()
    };
    let report = Report {
        graphs: documents(DocumentKind::Graph),
        setups: documents(DocumentKind::Setup),
        skeleton: rig.as_deref().map(SkeletonReport::new),
        meshes: rig.iter().flat_map(|rig| rig.meshes()).map(|mesh| MeshReport::new(mesh)).collect(),
        clips: clips.iter().map(|clip| ClipReport::new(clip, rig.as_deref())).collect(),
        warnings: (warnings.iter())
            .map(|Warning { code, subject, message, .. }| WarningReport {
                code: format!("{code:?}"),
                subject,
                message,
            })
            .collect(),
    };
    Ok(if arguments.json { serde_json::to_string(&report)? } else { report.to_string() })
}

impl<'a> SkeletonReport<'a> {
    fn new(rig: &'a Rig) -> Self {
        let skeleton = rig.skeleton();
        Self {
            joints: skeleton.joint_paths().collect(),
            parents: (0..skeleton.joint_count()).map(|joint| skeleton.parent(joint)).collect(),
            up_axis: format!("{:?}", rig.up_axis()),
            metres_per_unit: rig.metres_per_unit(),
            node_transform: rig.node_transform(),
            placement: rig.placement().into(),
            geometry_bind: rig.geometry_bind(),
            default_clip: rig.default_clip().map(|clip| clip.name()),
        }
    }
}

impl<'a> MeshReport<'a> {
    fn new(mesh: &'a Mesh) -> Self {
        Self {
            name: mesh.name(),
            vertex_count: mesh.positions().len(),
            triangle_count: mesh.triangles().len(),
            influences_per_vertex: mesh.influences_per_vertex(),
            blend_shapes: mesh.blend_shapes().iter().map(|shape| &*shape.name).collect(),
        }
    }
}

impl<'a> ClipReport<'a> {
    fn new(clip: &'a Clip, rig: Option<&'a Rig>) -> Self {
        let joints: Vec<&str> = clip.joint_paths().collect();
        let binding = rig.map(Rig::skeleton).map(|skeleton| {
            let binding = clip.bind(skeleton);
            BindingReport {
                packed: binding.is_packed(),
                key_bytes: binding.key_bytes(),
                unmatched_joints: binding.unmatched_clip_joints().map(|joint| joints[joint]).collect(),
                undriven_joints: binding
                    .undriven_rig_joints()
                    .filter_map(|joint| skeleton.joint_path(joint))
                    .collect(),
                short_names: [
                    short_names(&joints, binding.unmatched_clip_joints()),
                    short_names(&Vec::from_iter(skeleton.joint_paths()), binding.undriven_rig_joints()),
                ],
            }
        });
        let (name, duration, curves) = (clip.name(), clip.duration(), clip.curve_names().collect());
        let (notes, additive) = (clip.notes(), clip.is_additive());
        let events = (notes.events.iter())
            .map(|it| EventReport {
                name: &it.name,
                time: it.time,
                value: it.value,
                cosmetic: it.is_cosmetic,
            })
            .collect();
        let markers = notes.markers.iter().map(|it| MarkerReport { name: &it.name, time: it.time }).collect();
        let root_motion = notes.root_motion.as_ref().map(RootMotionReport::new);
        Self {
            name,
            duration,
            joint_count: joints.len(),
            curves,
            additive,
            events,
            markers,
            root_motion,
            binding,
        }
    }
}

/// For each chosen joint, its name if no other has it, and otherwise its path.
fn short_names<'a>(paths: &[&'a str], chosen: impl Iterator<Item = usize>) -> Vec<&'a str> {
    let name = |path: &'a str| path.rsplit('/').next().unwrap_or(path);
    let mut counts = HashMap::<&str, usize>::new();
    paths.iter().for_each(|path| *counts.entry(name(path)).or_default() += 1);
    chosen
        .map(|joint| paths[joint])
        .map(|path| if counts[name(path)] == 1 { name(path) } else { path })
        .collect()
}

impl Display for Report<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match &self.skeleton {
            Some(skeleton) => skeleton.fmt(out)?,
            None => writeln!(out, "No skeleton: the file holds only clips.")?,
        }
        writeln!(out, "\nMeshes: {}", self.meshes.len())?;
        for MeshReport { name, vertex_count, triangle_count, influences_per_vertex, blend_shapes } in
            &self.meshes
        {
            write!(out, "  {}  vertices: {vertex_count}  triangles: {triangle_count}", one_line(name))?;
            writeln!(out, "  influences: {influences_per_vertex}")?;
            write_list(out, "blend shapes", blend_shapes)?;
        }
        writeln!(out, "\nClips: {}", self.clips.len())?;
        let default = self.skeleton.as_ref().and_then(|skeleton| skeleton.default_clip);
        let width = self.clips.iter().map(|clip| clip.name.chars().count().min(60)).max().unwrap_or(0);
        for clip @ ClipReport { name, duration, joint_count, curves, binding, .. } in &self.clips {
            write!(out, "  {:width$}  {duration:7.3} s  joints: {joint_count}", one_line(name))?;
            if let Some(BindingReport { packed, key_bytes, .. }) = binding {
                write!(out, "  {} keys: {key_bytes} bytes", if *packed { "packed" } else { "exact" })?;
            }
            write!(out, "{}", if clip.additive { "  additive" } else { "" })?;
            writeln!(out, "{}", if default == Some(name) { "  (default)" } else { "" })?;
            write_list(out, "curves", curves)?;
            clip.write_notes(out)?;
            if let Some(binding) = binding {
                write_list(out, "not in the rig", &binding.short_names[0])?;
                write_list(out, "left at rest", &binding.short_names[1])?;
            }
        }
        for (title, names) in [("Graphs", &self.graphs), ("Setups", &self.setups)] {
            if !names.is_empty() {
                writeln!(out, "\n{title}: {}", one_line(&names.join(", ")))?;
            }
        }
        Ok(())
    }
}

impl ClipReport<'_> {
    fn write_notes(&self, out: &mut Formatter) -> fmt::Result {
        let events: Vec<_> = self.events.iter().map(|event| (event.name, event.time)).collect();
        let markers: Vec<_> = self.markers.iter().map(|marker| (marker.name, marker.time)).collect();
        for (title, list) in
            [("events", events), ("markers", markers)].into_iter().filter(|it| !it.1.is_empty())
        {
            let list: Vec<_> = list.iter().map(|(name, time)| format!("{name} at {time:.3} s")).collect();
            writeln!(out, "    {title}: {}", one_line(&list.join(", ")))?;
        }
        self.root_motion.iter().try_for_each(|RootMotionReport { translation, yaw_degrees }| {
            let distance = translation.length();
            writeln!(out, "    root motion: travels {distance:.3} m, turns {yaw_degrees:.1} degrees")
        })
    }
}

/// A name cannot start a line of its own.
fn one_line(text: &str) -> String {
    lissom::output::printable(text, &[]).to_string()
}

impl Display for SkeletonReport<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "Up axis: {}\nMetres per unit: {}", self.up_axis, self.metres_per_unit)?;
        write_matrix(out, "Placement", self.placement.as_dmat4())?;
        write_matrix(out, "Geometry bind", self.geometry_bind)?;
        writeln!(out, "\nJoints: {}", self.joints.len())?;
        let mut depths = Vec::new();
        for (joint, (path, parent)) in self.joints.iter().zip(&self.parents).enumerate() {
            depths.push(parent.map_or(0, |parent| depths[parent] + 1));
            let name = parent.map_or(*path, |parent| &path[self.joints[parent].len() + 1..]);
            writeln!(out, "{joint:5}  {}{}", "  ".repeat(depths[joint]), one_line(name))?;
        }
        Ok(())
    }
}

fn write_matrix(out: &mut Formatter, title: &str, matrix: DMat4) -> fmt::Result {
    if matrix == DMat4::IDENTITY {
        return writeln!(out, "{title}: identity");
    }
    writeln!(out, "{title}:")?;
    (0..3).try_for_each(|row| {
        // Adding zero turns -0 into 0.
        let [x, y, z, w] = (matrix.row(row) + 0.0).to_array();
        writeln!(out, "{x:12.5} {y:12.5} {z:12.5} {w:12.5}")
    })
}

fn write_list(out: &mut Formatter, title: &str, names: &[&str]) -> fmt::Result {
    const LISTED: usize = 6;
    match names.split_at(names.len().min(LISTED)) {
        ([], _) => Ok(()),
        (listed, []) => writeln!(out, "    {title}: {}", one_line(&listed.join(", "))),
        (listed, more) => {
            writeln!(out, "    {title}: {} and {} more", one_line(&listed.join(", ")), more.len())
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_name_that_two_joints_have_keeps_its_path() {
        let paths = ["Hips", "Hips/Left", "Hips/Left/End", "Hips/Right", "Hips/Right/End"];
        assert_eq!(super::short_names(&paths, [1, 2].into_iter()), ["Left", "Hips/Left/End"]);
    }
}
