//! Primitives, as meshes.

use super::accessors::Accessors;
use crate::asset::{BlendShapeKeys, Influences, MeshAttribute, MeshBuilder, ShapeTarget};
use crate::error::Result;
use crate::import::unreadable;
use glam::{Vec2, Vec3};
use gltf::json::mesh::{Mode, MorphTarget, Primitive, Semantic};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index, Mesh};
use serde::Deserialize;

/// A name for each morph target. Exporters agree on where to put them, though glTF does not say.
pub(super) fn target_names(mesh: &Mesh, index: usize) -> Vec<String> {
    #[derive(Default, Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Extras {
        target_names: Vec<String>,
    }
    let extras = [&mesh.extras].into_iter().chain(mesh.primitives.first().map(|first| &first.extras));
    let given: Extras =
        extras.flatten().find_map(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    let count = mesh.primitives.iter().filter_map(|primitive| Some(primitive.targets.as_ref()?.len())).max();
    let mesh_name = mesh.name.clone().unwrap_or_else(|| format!("mesh_{index}"));
    let name =
        |target| given.target_names.get(target).cloned().unwrap_or_else(|| format!("{mesh_name}_{target}"));
    (0..count.unwrap_or(0)).map(name).collect()
}

/// Adds a primitive's geometry to a mesh that has its place on the skeleton, and its blend shapes' names.
pub(super) fn fill(
    mesh: &mut MeshBuilder,
    primitive: &Primitive,
    is_skinned: bool,
    data: &Accessors,
) -> Result<()> {
    let attribute = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
    let positions = attribute(Semantic::Positions).ok_or_else(|| unreadable("it has no positions"))?;
    mesh.points = vectors(data, positions)?;
    let indices = match primitive.indices {
        Some(indices) => data.integers::<1>(indices)?.into_flattened(),
        None => (0..mesh.points.len() as u32).collect(),
    };
    mesh.corners = triangles(indices, primitive.mode);
    if let Some(normals) = attribute(Semantic::Normals) {
        mesh.normals = MeshAttribute::PerPoint(vectors(data, normals)?);
    }
    if let Some(uvs) = attribute(Semantic::TexCoords(0)) {
        // glTF counts from the top of the texture.
        let flip = |[u, v]: [f32; 2]| Vec2::new(u, 1.0 - v);
        mesh.uvs = MeshAttribute::PerPoint(data.floats(uvs)?.into_iter().map(flip).collect());
    }
    if is_skinned {
        let sets =
            (0..).map_while(|set| attribute(Semantic::Joints(set)).zip(attribute(Semantic::Weights(set))));
        mesh.influences = influences(data, sets, mesh.points.len())?;
    }
    for (shape, target) in mesh.blend_shapes.iter_mut().zip(primitive.targets.iter().flatten()) {
        *shape = BlendShapeKeys { targets: vec![shape_target(data, target)?], ..std::mem::take(shape) };
    }
    mesh.blend_shapes.retain(|shape| !shape.targets.is_empty());
    Ok(())
}

fn vectors(data: &Accessors, index: Index<Accessor>) -> Result<Vec<Vec3>> {
    Ok(data.floats(index)?.into_iter().map(Vec3::from_array).collect())
}

/// The corners of a primitive's triangles. Points and lines have none.
fn triangles(indices: Vec<u32>, mode: Checked<Mode>) -> Vec<u32> {
    let windows = indices.array_windows();
    match mode {
        Checked::Valid(Mode::Triangles) => indices,
        Checked::Valid(Mode::TriangleStrip) => windows
            .enumerate()
            .flat_map(|(at, &[a, b, c])| if at % 2 == 0 { [a, b, c] } else { [a, c, b] })
            .collect(),
        Checked::Valid(Mode::TriangleFan) => windows.flat_map(|&[_, b, c]| [b, c, indices[0]]).collect(),
        _ => Vec::new(),
    }
}

fn influences(
    data: &Accessors,
    sets: impl Iterator<Item = (Index<Accessor>, Index<Accessor>)>,
    points: usize,
) -> Result<Influences> {
    let read = |(joints, weights)| Ok((data.integers::<4>(joints)?, data.normalized::<4>(weights)?));
    let sets: Vec<_> = sets.map(read).collect::<Result<_>>()?;
    if sets.is_empty()
        || sets.iter().any(|(joints, weights)| joints.len() != points || weights.len() != points)
    {
        return Err(unreadable("it has a skin, but not joints and weights for each vertex"));
    }
    let entries = || (0..points).flat_map(|point| sets.iter().map(move |set| (set.0[point], set.1[point])));
    Ok(Influences::PerPoint {
        count: 4 * sets.len(),
        joints: entries().flat_map(|entry| entry.0).collect(),
        weights: entries().flat_map(|entry| entry.1).collect(),
    })
}

fn shape_target(data: &Accessors, target: &MorphTarget) -> Result<ShapeTarget> {
    let read = |index: Option<_>| index.map_or(Ok(Vec::new()), |index| vectors(data, index));
    let (mut offsets, normal_offsets) = (read(target.positions)?, read(target.normals)?);
    if offsets.is_empty() {
        offsets = vec![Vec3::ZERO; normal_offsets.len()];
    }
    Ok(ShapeTarget { normal_offsets, ..ShapeTarget::new(1.0, [], offsets) })
}
