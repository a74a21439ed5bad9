//! Primitives, as meshes.

use super::accessors::Accessors;
use super::compression::{DracoMesh, DracoPrimitive};
use super::document::{Mesh, Primitive};
use crate::asset::{BlendShapeKeys, Influences, MeshAttribute, MeshBuilder, ShapeTarget};
use crate::error::Result;
use crate::import::unreadable;
use glam::{Vec2, Vec3};
use gltf::json::mesh::{Mode, MorphTarget};
use gltf::json::validation::Checked;
use gltf::json::{Accessor, Index};

/// A name for each morph target. Exporters agree on where to put them, though glTF does not say.
pub(super) fn target_names(mesh: &Mesh, index: usize) -> Vec<String> {
    let mut extras = [&mesh.extras].into_iter().chain(mesh.primitives.first().map(|first| &first.extras));
    let given = extras.find_map(|extras| extras["targetNames"].as_array());
    let count = mesh.primitives.iter().filter_map(|primitive| Some(primitive.targets.as_ref()?.len())).max();
    let mesh_name = mesh.name.clone().unwrap_or_else(|| format!("mesh_{index}"));
    let name = |target: usize| match given.and_then(|names| names.get(target)?.as_str()) {
        Some(name) => name.into(),
        None => format!("{mesh_name}_{target}"),
    };
    (0..count.unwrap_or(0)).map(name).collect()
}

/// A primitive's vertex attributes, whether they are in accessors or compressed with Draco.
struct Attributes<'a> {
    primitive: &'a Primitive,
    data: &'a Accessors<'a>,
    draco: Option<(&'a DracoPrimitive, DracoMesh)>,
}

impl<'a> Attributes<'a> {
    fn new(primitive: &'a Primitive, data: &'a Accessors<'a>) -> Result<Self> {
        let draco = primitive.extensions.as_ref().and_then(|extensions| extensions.draco.as_ref());
        let draco = draco.map(|draco| data.draco_mesh(draco).map(|mesh| (draco, mesh))).transpose()?;
        Ok(Self { primitive, data, draco })
    }

    /// `None` if the primitive lacks it.
    fn read<const N: usize>(&self, name: &str, always_normalize: bool) -> Result<Option<Vec<[f32; N]>>> {
        let Some(&accessor) = self.primitive.attributes.get(name) else { return Ok(None) };
        match self.draco.as_ref().and_then(|(draco, mesh)| Some((mesh, *draco.attributes.get(name)?))) {
            Some((mesh, id)) => self.data.draco_floats(mesh, id, accessor, always_normalize),
            None if always_normalize => self.data.normalized(accessor),
            None => self.data.floats(accessor),
        }
        .map(Some)
    }

    fn vectors(&self, name: &str) -> Result<Option<Vec<Vec3>>> {
        Ok(self.read(name, false)?.map(|values| values.into_iter().map(Vec3::from_array).collect()))
    }
}

/// Adds a primitive's geometry to a mesh that has its place on the skeleton, and its blend shapes' names.
pub(super) fn fill(
    mesh: &mut MeshBuilder,
    primitive: &Primitive,
    is_skinned: bool,
    data: &Accessors,
) -> Result<()> {
    let attributes = Attributes::new(primitive, data)?;
    mesh.points = attributes.vectors("POSITION")?.ok_or_else(|| unreadable("it has no positions"))?;
    mesh.corners = match (&attributes.draco, primitive.indices) {
        (Some((_, draco)), _) => draco.indices(),
        (_, Some(indices)) => triangles(data.integers::<1>(indices)?.into_flattened(), primitive.mode),
        _ => triangles((0..mesh.points.len() as u32).collect(), primitive.mode),
    };
    if let Some(normals) = attributes.vectors("NORMAL")? {
        mesh.normals = MeshAttribute::PerPoint(normals);
    }
    if let Some(uvs) = attributes.read("TEXCOORD_0", false)? {
        // glTF counts from the top of the texture.
        let flip = |[u, v]: [f32; 2]| Vec2::new(u, 1.0 - v);
        mesh.uvs = MeshAttribute::PerPoint(uvs.into_iter().map(flip).collect());
    }
    if is_skinned {
        mesh.influences = influences(&attributes, mesh.points.len())?;
    }
    for (shape, target) in mesh.blend_shapes.iter_mut().zip(primitive.targets.iter().flatten()) {
        *shape = BlendShapeKeys { targets: vec![shape_target(data, target)?], ..std::mem::take(shape) };
    }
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

fn influences(attributes: &Attributes, points: usize) -> Result<Influences> {
    let mut sets = Vec::new();
    while let Some(joints) = attributes.read::<4>(&format!("JOINTS_{}", sets.len()), false)?
        && let Some(weights) = attributes.read::<4>(&format!("WEIGHTS_{}", sets.len()), true)?
    {
        sets.push((joints, weights));
    }
    if sets.is_empty()
        || sets.iter().any(|(joints, weights)| joints.len() != points || weights.len() != points)
    {
        return Err(unreadable("it has a skin, but not joints and weights for each vertex"));
    }
    let entries = || (0..points).flat_map(|point| sets.iter().map(move |set| (set.0[point], set.1[point])));
    Ok(Influences::PerPoint {
        count: 4 * sets.len(),
        joints: entries().flat_map(|entry| entry.0).map(|joint| joint as u32).collect(),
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
