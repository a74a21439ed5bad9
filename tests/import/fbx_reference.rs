//! FBX poses and vertices against ufbx's own evaluation of the whole scene.

use crate::corpus::corpus;
use crate::scene::Posed;
use lissom::glam::{Affine3A, Vec3};
use lissom::{Error, LoadOptions, Rig};
use std::path::{Path, PathBuf};

/// As a share of the size of the rig with its meshes.
const TOLERANCE: f32 = 2e-4;

fn affine(m: &ufbx::Matrix) -> Affine3A {
    let columns = [m.m00, m.m10, m.m20, m.m01, m.m11, m.m21, m.m02, m.m12, m.m22, m.m03, m.m13, m.m23];
    Affine3A::from_cols_array(&columns.map(|value| value as f32))
}

/// The only node with this name.
fn node<'a>(scene: &'a ufbx::Scene, name: &str) -> Option<&'a ufbx::Node> {
    let mut named = (&scene.nodes).into_iter().filter(|node| node.element.name == name);
    named.next().filter(|_| named.next().is_none())
}

/// Points beside each joint, and every vertex: ufbx's, then ours.
fn error(scene: &ufbx::Scene, rig: &Rig, ours: &Posed) -> f32 {
    let mut pairs = Vec::new();
    for (mesh, vertices) in rig.meshes().iter().zip(&ours.vertices) {
        let Some(node) = node(scene, mesh.name()) else { continue };
        let source = node.mesh.as_deref().unwrap();
        if source.skin_deformers.iter().any(|skin| skin.vertices.iter().any(|vertex| vertex.dq_weight > 0.0))
        {
            continue;
        }
        let to_world =
            if source.skinned_is_local { affine(&node.geometry_to_world) } else { Affine3A::IDENTITY };
        for (&point, &vertex) in mesh.source_points().iter().zip(vertices) {
            let ufbx::Vec3 { x, y, z } = source.skinned_position.values[point as usize];
            pairs.push((to_world.transform_point3(Vec3::new(x as f32, y as f32, z as f32)), vertex));
        }
    }
    let joint = |(joint, ours): (usize, &Affine3A)| {
        Some((affine(&node(scene, rig.skeleton().joint_name(joint)?)?.node_to_world), *ours))
    };
    let joints: Vec<_> = ours.placed.iter().enumerate().filter_map(joint).collect();
    let places = pairs.iter().map(|pair| pair.0).chain(joints.iter().map(|joint| joint.0.translation.into()));
    let (low, high) = (places.clone().reduce(Vec3::min), places.reduce(Vec3::max));
    let size = low.zip(high).map_or(0.0, |(low, high)| low.distance(high)).max(0.01);
    for (theirs, ours) in joints {
        let reach =
            0.02 * size / theirs.matrix3.to_cols_array().into_iter().map(f32::abs).fold(1e-9, f32::max);
        let near = Vec3::AXES.map(|axis| axis * reach);
        pairs.extend(near.map(|point| (theirs.transform_point3(point), ours.transform_point3(point))));
    }
    pairs.into_iter().map(|(theirs, ours)| theirs.distance(ours) / size).fold(0.0, f32::max)
}

/// The worst error at rest and in every take, at any times or only on frames.
pub fn worst_error(bytes: &[u8], rig: &std::sync::Arc<Rig>, on_frames: bool) -> f32 {
    let options = ufbx::LoadOpts {
        target_axes: ufbx::CoordinateAxes::right_handed_y_up(),
        target_unit_meters: 1.0,
        evaluate_skinning: true,
        ..Default::default()
    };
    let scene = ufbx::load_memory(bytes, options).unwrap();
    let mut worst = error(&scene, rig, &Posed::new(rig, None, 0.0));
    let start = |stack: &ufbx::AnimStack| {
        let values =
            stack.layers.iter().flat_map(|layer| &layer.anim_props).map(|property| &property.anim_value);
        let curves = values.flat_map(|value| value.curves.iter().flatten());
        let first_key = curves.flat_map(|curve| &curve.keyframes).map(|key| key.time).reduce(f64::min)?;
        Some(if (stack.time_begin, stack.time_end) == (0.0, 0.0) { first_key } else { stack.time_begin })
    };
    let takes: Vec<_> = scene.anim_stacks.iter().filter_map(|stack| Some((stack, start(stack)?))).collect();
    let rate = scene.settings.frames_per_second;
    for clip in rig.clips() {
        let named = takes.iter().find(|take| take.0.element.name == clip.name());
        let Some((stack, start)) = named.or(takes.first().filter(|_| takes.len() == 1)) else { continue };
        for time in [0.0, 0.1371, 0.5003, 0.7313, 0.9931].map(|phase| phase * clip.duration()) {
            let time = if on_frames { (time * rate).floor() / rate } else { time };
            let options = ufbx::EvaluateOpts { evaluate_skinning: true, ..Default::default() };
            let state = ufbx::evaluate_scene(&scene, &stack.anim, start + time, options).unwrap();
            worst = worst.max(error(&state, rig, &Posed::new(rig, Some(clip), time)));
        }
    }
    worst
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

#[test]
fn exact_curves_agree_with_ufbx_at_any_time() {
    compare_folder(true);
}

#[test]
fn baked_keys_agree_with_ufbx_on_frames() {
    compare_folder(false);
}

/// `LISSOM_FBX_FOLDER` names other files to try.
fn compare_folder(exact_curves: bool) {
    let mut options = LoadOptions::default();
    options.fbx_exact_curves = exact_curves;
    let Some(folder) = std::env::var_os("LISSOM_FBX_FOLDER").map(PathBuf::from).or_else(|| corpus("fbx"))
    else {
        return;
    };
    let (mut passed, mut faults) = (Vec::new(), Vec::new());
    for file in
        files_under(&folder).into_iter().filter(|file| file.extension().is_some_and(|end| end == "fbx"))
    {
        match Rig::load(&file, &options, &mut drop)
            .map(|rig| worst_error(&std::fs::read(&file).unwrap(), &rig, !exact_curves))
        {
            Ok(error) if error <= TOLERANCE => passed.push(error),
            Ok(error) => faults.push(format!("{}: off by {error:e}", file.display())),
            Err(error) if matches!(error.cause(), Error::NoSkeleton(_)) => {}
            Err(error) => faults.push(error.to_string()),
        }
    }
    println!("{} files agree, within {:e}", passed.len(), passed.iter().copied().fold(0.0, f32::max));
    assert!(faults.is_empty() && !passed.is_empty(), "{}", faults.join("\n"));
}
