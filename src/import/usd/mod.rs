//! Reads UsdSkel. The openusd crate parses and composes the layers, and is not used outside this module.
//!
//! `binary_check`, `binary_patch`, `sample_order`, `text_filter` and `value_clips` work around bugs of openusd 0.6
//! that later versions fix.

mod animation;
mod arcs;
mod attribute;
mod binary_check;
mod binary_patch;
mod bindings;
mod layers;
mod meshes;
mod preload;
mod properties;
mod sample_order;
mod stage;
mod text;
mod text_filter;
mod value;
mod value_clips;
mod variants;
#[cfg_attr(target_family = "wasm", path = "worker_without_threads.rs")]
mod worker;
mod xform;

use super::limits::{Budget, Limit};
use super::scene::{
    LoadTarget, Request, Scene, SourceClip, SourceRig, SourceSkeleton, shared_geometry_bind, skipped_mesh,
};
use super::unreadable;
use crate::asset::conversion::frame;
use crate::asset::origin::ClipOrigin;
use crate::asset::{RigOptions, Skeleton, SkeletonOptions};
use crate::error::{Error, Result};
use crate::math::{Transform, affine};
use crate::warning::Warning;
use animation::Animation;
use bindings::SkinnedMesh;
use layers::Layers;
use meshes::MeshReader;
use openusd::sdf::Path;
use stage::Stage;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use variants::Variants;
use worker::RemoteFiles;

/// The part of a [`Request`] that the worker thread needs.
struct Job<'a> {
    name: &'a str,
    bytes: &'a [u8],
    budget: &'a Arc<Budget>,
    target: LoadTarget<'a>,
    skeleton: Option<&'a str>,
    variants: &'a [&'a str],
    metres_per_unit: Option<f64>,
    skeleton_options: SkeletonOptions,
    strict_geometry_bind: bool,
    needs_meshes: bool,
}

pub(super) fn read(request: &Request, bytes: Vec<u8>, warn: &mut dyn FnMut(Warning)) -> Result<Scene> {
    let options = request.options;
    let job = &Job {
        name: &request.source.to_string(),
        bytes: &bytes,
        budget: &request.files.budget,
        target: request.target,
        skeleton: options.skeleton,
        variants: &options.variants,
        metres_per_unit: options.metres_per_unit,
        skeleton_options: SkeletonOptions { strict_parents: options.strict_parents },
        strict_geometry_bind: options.strict_geometry_bind,
        needs_meshes: request.needs_meshes(),
    };
    let (scene, warnings) = worker::run(&request.files, |files| {
        let stage = open(job, files)?;
        let scene = match job.target {
            LoadTarget::Rig => read_rig(&stage, job),
            LoadTarget::ClipsFor(skeleton) => read_clips(&stage, skeleton, job),
        };
        Ok((scene, stage.into_warnings()))
    })?;
    warnings.into_iter().for_each(warn);
    let mut scene = scene?;
    // What outlives the load must come from the host's allocator. Clips and meshes are copied as they are built.
    if let Some(SourceRig { skeleton, .. }) = &mut scene.rig {
        let (paths, binds) = (Vec::from_iter(skeleton.joint_paths()), skeleton.inverse_binds().to_vec());
        *skeleton = Skeleton::with_inverse_binds(&paths, skeleton.rest_pose(), binds)?;
    }
    Ok(scene)
}

fn open(job: &Job, files: RemoteFiles) -> Result<Stage> {
    let (layers, budget) = (Layers::new(files, job.budget.clone()), job.budget);
    let root = layers.add_root(job.name, job.bytes.to_vec());
    let mut variants = Variants::new(job.variants)?;
    // A variant can bring in prims with variant sets of their own.
    for round in 0.. {
        budget.check(Limit::Nesting, round)?;
        let stage = Stage::open(&layers, budget, &root, variants.session_prims().as_deref())?;
        if !variants.select(&stage)? {
            // The choices are for the rig's file. A clip file need not have the variants.
            return matches!(job.target, LoadTarget::Rig)
                .then(|| variants.require_all())
                .transpose()
                .map(|_| stage);
        }
    }
    Err(budget.exceed(Limit::Nesting))
}

fn read_clips(stage: &Stage, skeleton: Option<&Skeleton>, job: &Job) -> Result<Scene> {
    let (up_axis, unit) =
        (stage.up_axis()?, job.metres_per_unit.map_or_else(|| stage.metres_per_unit(), Ok)?);
    // A file that states neither is taken to agree with whatever plays it, as it would if referenced.
    let usd_frame = (stage.states_unit_or_axis() || job.metres_per_unit.is_some()).then_some((up_axis, unit));
    let own_skeleton = stage.prims_of_type("Skeleton").next();
    // Only a comparison with the rig needs it, so a broken one is no error.
    let rest_pose = own_skeleton.and_then(|path| rest_pose(stage, path).ok()).unwrap_or_default();
    let read = |path: &Path| {
        let animation = Animation::read(stage, path)?;
        let place = own_skeleton.and_then(|path| xform::to_world_quietly(stage, path, animation.first_key()));
        let placement = usd_frame.map(|_| frame(up_axis, unit) * place.unwrap_or_default());
        let is_root = |path: &str| !path.trim_start_matches('/').contains('/');
        let origin = ClipOrigin {
            parents: animation.joints.iter().map(|path| placement.filter(|_| is_root(path))).collect(),
            rest_pose: animation.joints.iter().map(|path| rest_pose.get(path).copied()).collect(),
            usd_frame,
            ..Default::default()
        };
        Ok(SourceClip { keys: animation.keys(skeleton)?, origin, above: None })
    };
    let clips = animation_paths(stage, None)?.iter().map(read).collect::<Result<_>>()?;
    Ok(Scene { rig: None, clips, bound_clip: None })
}

fn rest_pose(stage: &Stage, skeleton: &Path) -> Result<HashMap<String, Transform>> {
    let prim = stage.prim(skeleton)?;
    Ok(prim
        .names("joints")?
        .into_iter()
        .zip(prim.matrices("restTransforms")?.iter().map(Transform::decompose))
        .collect())
}

fn read_rig(stage: &Stage, job: &Job) -> Result<Scene> {
    let mut found = bindings::skinned_meshes(stage)?;
    let path = choose_skeleton(stage, &found, job.skeleton)?;
    found.retain(|mesh| mesh.skeleton == *path);
    let skeleton = read_skeleton(stage, path, job.skeleton_options)?;
    let bound = bindings::animation_source(stage, path)?;
    let (mut clips, mut bound_clip, mut time) = (Vec::new(), None, 0.0);
    for path in animation_paths(stage, bound.as_ref())? {
        let animation = Animation::read(stage, &path)?;
        if bound.as_ref() == Some(&path) {
            (bound_clip, time) = (Some(clips.len()), animation.first_key());
        }
        clips.push(SourceClip {
            keys: animation.keys(Some(&skeleton))?,
            origin: ClipOrigin::default(),
            above: None,
        });
    }
    let geometry_binds: Vec<_> =
        found.iter().filter_map(|mesh| Some((mesh.path.to_string(), mesh.geometry_bind?))).collect();
    let rig_options = RigOptions {
        node_transform: xform::to_world(stage, path, time)?,
        up_axis: stage.up_axis()?,
        metres_per_unit: job.metres_per_unit.map_or_else(|| stage.metres_per_unit(), Ok)?,
        geometry_bind: shared_geometry_bind(&geometry_binds, job.strict_geometry_bind, &mut |warning| {
            stage.add_warning(warning)
        })?,
    };
    let world_to_model = affine::inverse(&rig_options.node_transform).unwrap_or_default();
    let (reader, mut meshes) = (MeshReader { stage, skeleton: &skeleton, world_to_model, time }, Vec::new());
    for found in found.iter().filter(|_| job.needs_meshes) {
        // A mesh without a joint map gets the whole skeleton's.
        stage.budget.spend(Limit::UnpackedBytes, 256 * skeleton.joint_count())?;
        match reader.read(found) {
            Ok(mesh) => meshes.push(mesh),
            Err(cause) => stage.add_warning(skipped_mesh(found.path.as_str(), &cause)),
        }
    }
    let usd_frame = Some((rig_options.up_axis, rig_options.metres_per_unit));
    let rig = SourceRig {
        name: path.to_string(),
        skeleton,
        rig_options,
        usd_frame,
        meshes,
        setup: Default::default(),
    };
    Ok(Scene { rig: Some(rig), clips, bound_clip })
}

/// The requested skeleton. Otherwise, in order of preference: one that skins a mesh, one that a mesh binds,
/// one with joints, the first.
fn choose_skeleton<'a>(stage: &'a Stage, meshes: &[SkinnedMesh], asked: Option<&str>) -> Result<&'a Path> {
    let skeletons: Vec<&Path> = stage.prims_of_type("Skeleton").collect();
    let Some(&first) = skeletons.first() else {
        let has = |type_name| stage.prims_of_type(type_name).next().is_some();
        let cause = match stage.first_composition_error() {
            Some(fault) => format!("none was found, perhaps because {fault}"),
            None if has("SkelAnimation") => "it holds only animation: load it as a clip file".into(),
            None if has("Mesh") => "it has meshes but no Skeleton prim: export it with its skin".into(),
            None => "it has no Skeleton prim".into(),
        };
        return Err(Error::NoSkeleton(cause));
    };
    if let Some(asked) = asked {
        return skeletons.iter().copied().find(|path| path.as_str() == asked).ok_or_else(|| {
            let listed: Vec<&str> = skeletons.iter().take(8).map(|path| path.as_str()).collect();
            Error::NoSkeleton(format!(
                "there is none at '{asked}', but there is at '{}'",
                listed.join("', '")
            ))
        });
    }
    let bound: HashSet<&Path> = meshes.iter().map(|mesh| &mesh.skeleton).collect();
    let skinning: HashSet<&Path> =
        meshes.iter().filter(|mesh| mesh.geometry_bind.is_some()).map(|mesh| &mesh.skeleton).collect();
    let has_joints = |path: &&Path| {
        stage.prim(path).and_then(|prim| prim.names("joints")).is_ok_and(|joints| !joints.is_empty())
    };
    let among = |preferred: &HashSet<&Path>| skeletons.iter().copied().find(|path| preferred.contains(path));
    Ok((among(&skinning).or_else(|| among(&bound)).or_else(|| skeletons.iter().copied().find(has_joints)))
        .unwrap_or(first))
}

fn read_skeleton(stage: &Stage, path: &Path, options: SkeletonOptions) -> Result<Skeleton> {
    let prim = stage.prim(path)?;
    let skeleton = SourceSkeleton {
        name: path.as_str(),
        joints: prim.names("joints")?,
        rest: prim.matrices("restTransforms")?,
        bind: prim.matrices("bindTransforms")?,
    };
    stage.budget.check(Limit::Joints, skeleton.joints.len())?;
    skeleton.build(options, &mut |warning| stage.add_warning(warning))
}

/// Every animation, counting once those that instances share. `bound` may lie where traversal does not go.
fn animation_paths(stage: &Stage, bound: Option<&Path>) -> Result<Vec<Path>> {
    let mut seen: HashSet<Path> = bound.map(|path| stage.original(path)).transpose()?.into_iter().collect();
    let mut paths = Vec::new();
    for path in stage.prims_of_type("SkelAnimation") {
        if seen.insert(stage.original(path)?) || Some(path) == bound {
            paths.push(path.clone());
        }
    }
    paths.extend(bound.filter(|bound| !paths.contains(bound)).cloned());
    Ok(paths)
}

/// openusd takes a path that closes a variant selection it never opened for its own parent, and recurses.
fn is_well_formed_path(path: &[u8]) -> bool {
    path.iter().find(|byte| b"{}".contains(byte)) != Some(&b'}')
}
