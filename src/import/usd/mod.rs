//! Reads UsdSkel. The openusd crate parses and composes the layers, and is not used outside this module.
//!
//! `binary_check`, `sample_order`, `text_filter` and `value_clips` make up for faults of openusd 0.6
//! that later versions mend.

mod animation;
mod attribute;
mod binary_check;
mod bindings;
mod contain;
mod layers;
mod sample_order;
mod stage;
mod text;
mod text_filter;
mod value;
mod value_clips;
mod xform;

use super::LoadOptions;
use super::scene::{Request, Scene, SourceSkeleton, Wanted, shared_geometry_bind};
use crate::asset::{Rig, RigOptions, Skeleton};
use crate::error::{Error, Result};
use crate::warning::Warning;
use animation::Animation;
use bindings::SkinnedMesh;
use layers::Layers;
use openusd::sdf::Path;
use stage::Stage;
use std::collections::HashSet;

/// The deepest that prims, dictionaries or packages may nest.
const MAX_NESTING: usize = 128;

pub(super) fn read(request: Request, warn: &mut dyn FnMut(Warning)) -> Result<Scene> {
    let Request { source, bytes, files, wanted, options } = request;
    let mut warnings = Vec::new();
    let scene = contain::run(|| {
        let stage = Stage::open(Layers::new(files), &source.to_string(), bytes)?;
        let scene = read_scene(&stage, wanted, options);
        warnings = stage.into_warnings();
        scene
    });
    warnings.into_iter().for_each(warn);
    scene
}

fn read_scene(stage: &Stage, wanted: Wanted, options: &LoadOptions) -> Result<Scene> {
    if let Wanted::ClipsFor(skeleton) = wanted {
        let clips = (animation_paths(stage, None)?.iter())
            .map(|path| Animation::read(stage, path)?.into_clip(skeleton, options))
            .collect::<Result<_>>()?;
        return Ok(Scene { rig: None, clips, bound_clip: None });
    }
    let meshes = bindings::skinned_meshes(stage)?;
    let path = choose_skeleton(stage, &meshes, options.skeleton)?;
    let skeleton = read_skeleton(stage, path, options)?;
    let bound = bindings::animation_source(stage, path)?;
    let (mut clips, mut bound_clip, mut first_key) = (Vec::new(), None, 0.0);
    for path in animation_paths(stage, bound.as_ref())? {
        let animation = Animation::read(stage, &path)?;
        if bound.as_ref() == Some(&path) {
            (bound_clip, first_key) = (Some(clips.len()), animation.first_key());
        }
        clips.push(animation.into_clip(Some(&skeleton), options)?);
    }
    let geometry_binds: Vec<_> = (meshes.iter().filter(|mesh| mesh.skeleton == *path))
        .filter_map(|mesh| Some((mesh.path.to_string(), mesh.geometry_bind?)))
        .collect();
    let surroundings = RigOptions {
        node_transform: xform::to_world(stage, path, first_key)?,
        up_axis: stage.up_axis()?,
        metres_per_unit: stage.metres_per_unit()?,
        geometry_bind: shared_geometry_bind(&geometry_binds, options, &mut |warning| {
            stage.add_warning(warning)
        })?,
    };
    let rig = Rig::new(skeleton, surroundings)
        .map_err(|cause| Error::InvalidSkeleton(format!("'{path}': {cause}")))?;
    Ok(Scene { rig: Some(rig), clips, bound_clip })
}

/// The one asked for; else the first that skins a mesh, that a mesh binds, that has joints, or at all.
fn choose_skeleton<'a>(stage: &'a Stage, meshes: &[SkinnedMesh], asked: Option<&str>) -> Result<&'a Path> {
    let skeletons: Vec<&Path> = stage.prims_of_type("Skeleton").collect();
    let Some(&first) = skeletons.first() else {
        let has = |type_name| stage.prims_of_type(type_name).next().is_some();
        let cause = match stage.first_composition_fault() {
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

fn read_skeleton(stage: &Stage, path: &Path, options: &LoadOptions) -> Result<Skeleton> {
    let prim = stage.prim(path)?;
    let skeleton = SourceSkeleton {
        name: path.as_str(),
        joints: prim.names("joints")?,
        rest: prim.matrices("restTransforms")?,
        bind: prim.matrices("bindTransforms")?,
    };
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
fn is_sound_path(path: &[u8]) -> bool {
    path.iter().find(|byte| b"{}".contains(byte)) != Some(&b'}')
}

/// An error of the openusd crate, with the causes that it carries.
fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::Unreadable(format!("{cause:#}"))
}
