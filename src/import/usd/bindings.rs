//! Which animation drives a skeleton, and which meshes it skins.

use super::stage::Stage;
use super::{unreadable, xform};
use crate::error::Result;
use crate::warning::WarningCode;
use glam::DMat4;
use openusd::sdf::Path;

const GEOMETRY_BIND: &str = "primvars:skel:geomBindTransform";

pub(super) struct SkinnedMesh {
    pub(super) path: Path,
    pub(super) skeleton: Path,
    /// `None` if no joint moves it: it has only blend shapes.
    pub(super) geometry_bind: Option<DMat4>,
    pub(super) sources: PrimvarSources,
}

/// The prims from which a mesh has its inherited properties: itself or an ancestor.
#[derive(Clone, Default)]
pub(super) struct PrimvarSources {
    pub(super) indices: Option<Path>,
    pub(super) weights: Option<Path>,
    pub(super) joints: Option<Path>,
    pub(super) method: Option<Path>,
}

/// The first opinion on the way up from the skeleton decides, even an empty one.
pub(super) fn animation_source(stage: &Stage, skeleton: &Path) -> Result<Option<Path>> {
    for path in skeleton.ancestors_below_root() {
        if let Some(target) = target(stage, &path, "skel:animationSource", "SkelAnimation")? {
            return Ok(target);
        }
    }
    Ok(None)
}

/// What a prim's binding points at, if it has an opinion.
fn target(stage: &Stage, path: &Path, name: &str, type_name: &str) -> Result<Option<Option<Path>>> {
    let prim = stage.composed.prim(path.clone());
    let relationship = prim.relationship(name);
    if !relationship.has_authored_targets().map_err(unreadable)? {
        return Ok(None);
    }
    let warn =
        |fault: &str| stage.warn(WarningCode::IrregularBinding, path, format!("'{path}.{name}' {fault}"));
    let Some(target) = relationship.forwarded_targets().map_err(unreadable)?.into_iter().next() else {
        return Ok(Some(None));
    };
    if stage.type_of(&target)? != type_name
        || !stage.composed.prim(target.clone()).is_active().map_err(unreadable)?
    {
        warn(&format!("is ignored: '{target}' is not an active {type_name}"));
        return Ok(Some(None));
    }
    if !prim.has_api_schema("SkelBindingAPI").map_err(unreadable)? {
        warn("is used, though other tools ignore it because the prim lacks SkelBindingAPI");
    }
    Ok(Some(Some(target)))
}

/// What a prim under a SkelRoot passes on to its children.
#[derive(Clone, Default)]
struct Inherited {
    skeleton: Option<Path>,
    sources: PrimvarSources,
    has_blend_shapes: bool,
    geometry_bind: DMat4,
}

/// As in Pixar's reader, the search starts at a SkelRoot and stops at geometry and at what cannot be drawn.
pub(super) fn skinned_meshes(stage: &Stage) -> Result<Vec<SkinnedMesh>> {
    let mut meshes = Vec::new();
    // One entry for each ancestor: `None` where the search does not go.
    let mut ancestors: Vec<Option<Inherited>> = Vec::new();
    for (path, type_name) in &stage.prims {
        ancestors.truncate(path.prim_element_count().saturating_sub(1));
        let above = ancestors
            .last()
            .cloned()
            .flatten()
            .or_else(|| (type_name == "SkelRoot").then(Inherited::default));
        let Some(mut inherited) = above.filter(|_| type_name == "Scope" || xform::has_transform(type_name))
        else {
            ancestors.push(None);
            continue;
        };
        let prim = stage.prim(path)?;
        if let Some(skeleton) = target(stage, path, "skel:skeleton", "Skeleton")? {
            inherited.skeleton = skeleton;
        }
        let PrimvarSources { indices, weights, joints, method } = &mut inherited.sources;
        for (owner, name) in [
            (indices, "primvars:skel:jointIndices"),
            (weights, "primvars:skel:jointWeights"),
            (joints, "skel:joints"),
            (method, "primvars:skel:skinningMethod"),
        ] {
            if prim.has_value(name)? {
                *owner = Some(path.clone());
            }
        }
        inherited.has_blend_shapes = prim.has_value("skel:blendShapes")?;
        let bind = prim.time_varying(GEOMETRY_BIND)?;
        if bind.changes() {
            let message =
                format!("'{path}.{GEOMETRY_BIND}' is animated, but is held at its first time sample");
            stage.warn(WarningCode::ClipNotExact, path, message);
        }
        if let Some(bind) = bind.at(f64::NEG_INFINITY).and_then(|numbers| numbers.matrices().next()) {
            inherited.geometry_bind = bind;
        }
        if !xform::is_geometry(type_name) {
            ancestors.push(Some(inherited));
            continue;
        }
        let sources = inherited.sources;
        let geometry_bind =
            (sources.indices.is_some() && sources.weights.is_some()).then_some(inherited.geometry_bind);
        if let Some(skeleton) =
            inherited.skeleton.filter(|_| geometry_bind.is_some() || inherited.has_blend_shapes)
        {
            meshes.push(SkinnedMesh { path: path.clone(), skeleton, geometry_bind, sources });
        }
        ancestors.push(None);
    }
    Ok(meshes)
}
