//! Meshes, with their skins and blend shapes.

use super::{matrix, nodes, vector};
use crate::asset::{
    BlendShapeKeys, Influences, MeshAttribute, MeshBuilder, MeshJoint, ShapeTarget, SkinningMethod,
};
use crate::import::scene_graph::{Joints, Skin};
use glam::{Vec2, Vec3};

/// The clusters that have a bone, with its node's index.
fn clusters(deformer: &ufbx::SkinDeformer) -> impl Iterator<Item = (usize, &ufbx::SkinCluster)> {
    (&deformer.clusters)
        .into_iter()
        .filter_map(|cluster| Some((nodes::index(cluster.bone_node.as_deref()?)?, cluster)))
}

pub(super) fn skin(deformer: &ufbx::SkinDeformer) -> Skin {
    let bind = |(node, cluster): (usize, &ufbx::SkinCluster)| (node, matrix(&cluster.geometry_to_bone));
    let to_world =
        |(_, first): (_, &ufbx::SkinCluster)| matrix(&first.bind_to_world) * matrix(&first.geometry_to_bone);
    Skin {
        mesh: None,
        binds: clusters(deformer).map(bind).collect(),
        mesh_to_world: clusters(deformer).next().map(to_world),
    }
}

/// Of several skins on one mesh, ufbx too takes the first.
pub(super) fn deformer(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    (&mesh.skin_deformers).into_iter().next().filter(|deformer| clusters(deformer).next().is_some())
}

pub(super) fn channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    (&mesh.blend_deformers).into_iter().flat_map(|deformer| &deformer.channels)
}

/// The mesh of a node, if the skeleton or a blend shape moves it. `name_of` gives a channel's curve.
pub(super) fn read<'a>(
    node: &ufbx::Node,
    joints: &Joints,
    skins: &[Skin],
    name_of: impl Fn(&ufbx::BlendChannel) -> &'a str,
) -> Option<MeshBuilder> {
    let (source, index) =
        (node.mesh.as_deref().filter(|mesh| !mesh.vertices.is_empty())?, nodes::index(node)?);
    let to_node = matrix(&node.geometry_to_node);
    let mut mesh = match deformer(source) {
        Some(deformer) => {
            let mut mesh = joints.skinned_mesh(&skins[deformer.element.typed_id as usize])?;
            let (joint, to_joint) = joints.attach_joint(index, to_node);
            let unweighted = MeshJoint { joint, inverse_bind: Some(to_joint * mesh.geometry_bind.inverse()) };
            bind(&mut mesh, deformer, source.vertices.len(), unweighted);
            mesh
        }
        None => joints.rigid_mesh(index, to_node, channels(source).next().is_some())?,
    };
    let narrow = |value: ufbx::Vec3| vector(value).as_vec3();
    let corners =
        || source.faces.iter().flat_map(|face| (face.index_begin as usize..).take(face.num_indices as usize));
    mesh.points = source.vertices.iter().copied().map(narrow).collect();
    mesh.face_sizes = source.faces.iter().map(|face| face.num_indices).collect();
    mesh.corners = corners().map(|corner| source.vertex_indices[corner]).collect();
    let (normals, uvs) = (&source.vertex_normal, &source.vertex_uv);
    if normals.exists {
        let normal = |corner| normals.values.get(normals.indices[corner] as usize).copied().map(narrow);
        mesh.normals =
            MeshAttribute::PerCorner(corners().map(|corner| normal(corner).unwrap_or_default()).collect());
    }
    if uvs.exists {
        let uv = |corner| {
            uvs.values.get(uvs.indices[corner] as usize).map(|uv| Vec2::new(uv.x as f32, uv.y as f32))
        };
        mesh.uvs = MeshAttribute::PerCorner(corners().map(|corner| uv(corner).unwrap_or_default()).collect());
    }
    let shape = |channel: &ufbx::BlendChannel| {
        let keys = channel.keyframes.iter().filter(|key| key.target_weight.abs() >= 1e-6);
        let mut targets: Vec<_> = keys.map(|key| shape_target(key, source.vertices.len())).collect();
        targets.dedup_by_key(|target| target.weight);
        BlendShapeKeys {
            default_weight: channel.weight as f32,
            ..BlendShapeKeys::new(name_of(channel), targets)
        }
    };
    mesh.blend_shapes = channels(source).map(shape).filter(|shape| !shape.targets.is_empty()).collect();
    Some(mesh)
}

/// A point without weights is bound to `unweighted`, which is the mesh's own node.
fn bind(mesh: &mut MeshBuilder, deformer: &ufbx::SkinDeformer, point_count: usize, unweighted: MeshJoint) {
    let (mut entries, mut is_weighted) = (Vec::new(), vec![false; point_count]);
    for (joint, (_, cluster)) in (0..).zip(clusters(deformer)) {
        for (&point, &weight) in cluster.vertices.iter().zip(&cluster.weights) {
            if let Some(is_weighted) = is_weighted.get_mut(point as usize).filter(|_| weight > 0.0) {
                *is_weighted = true;
                entries.push((point, joint, weight as f32));
            }
        }
    }
    if is_weighted.contains(&false) {
        let free = (0..).zip(is_weighted).filter(|(_, is_weighted)| !is_weighted);
        entries.extend(free.map(|(point, _)| (point, mesh.joints.len() as u32, 1.0)));
        mesh.joints.push(unweighted);
    }
    let (points, joints, weights) = entries.into_iter().collect();
    mesh.influences = Influences::Listed { points, joints, weights };
    let dual_share: f64 = deformer.vertices.iter().map(|vertex| vertex.dq_weight).sum();
    if dual_share > 0.5 * deformer.vertices.len() as f64 {
        mesh.method = SkinningMethod::DualQuaternion;
    }
    // A "Blend" skin mixes the two methods at each point.
    let share = |point: usize| {
        deformer.vertices.get(point).map_or(0.0, |vertex| 0f64.max(vertex.dq_weight).min(1.0) as f32)
    };
    if [0.0, 1.0].iter().all(|&pure| (0..point_count).any(|point| share(point) != pure)) {
        mesh.dual_quaternion_weights = (0..point_count).map(share).collect();
    }
}

fn shape_target(key: &ufbx::BlendKeyframe, point_count: usize) -> ShapeTarget {
    let shape = &*key.shape;
    let kept = || {
        let entries = 0..shape.offset_vertices.len().min(shape.position_offsets.len());
        entries.filter(|&entry| (shape.offset_vertices[entry] as usize) < point_count)
    };
    let weighted = |offsets: &[ufbx::Vec3]| -> Vec<Vec3> {
        let weight = |entry| shape.offset_weights.get(entry).copied().unwrap_or(1.0);
        kept().map(|entry| (vector(offsets[entry]) * weight(entry)).as_vec3()).collect()
    };
    let indices: Vec<u32> = kept().map(|entry| shape.offset_vertices[entry]).collect();
    let mut target = ShapeTarget::new(key.target_weight as f32, indices, weighted(&shape.position_offsets));
    if shape.normal_offsets.len() == shape.position_offsets.len() {
        target.normal_offsets = weighted(&shape.normal_offsets);
    }
    target
}
