//! Meshes in the space of the bind pose, with a morph target for each blend shape and in-between.

use super::buffer::{Buffer, Target};
use super::set_list;
use crate::asset::{Mesh, SkinningMethod};
use crate::export::scene::SkinnedMesh;
use crate::warning::{Warning, WarningCode};
use glam::{DMat3, Vec3};
use serde_json::{Value, json};

const POINTS: u32 = 0;

pub(super) fn name(mesh: &Mesh) -> &str {
    mesh.name().rsplit('/').next().unwrap_or_default()
}

/// The weight of each of a mesh's targets, given those of its shapes.
pub(super) fn target_weights(mesh: &Mesh, weight_of: impl Fn(&crate::BlendShape) -> f32) -> Vec<f32> {
    let mut weights = vec![0.0; mesh.shape_targets().len()];
    for shape in mesh.blend_shapes() {
        mesh.shapes.shares(shape, weight_of(shape)).for_each(|(target, share)| weights[target] = share);
    }
    weights
}

pub(super) fn write(skinned: &SkinnedMesh, buffer: &mut Buffer, warn: &mut dyn FnMut(Warning)) -> Value {
    let (mesh, bind) = (skinned.mesh, skinned.geometry_bind);
    let mut approximate = |what: &str| {
        let message =
            format!("mesh '{}' has {what}, which glTF cannot hold: export it as .usda", mesh.name());
        warn(Warning::new(WarningCode::ExportNotExact, mesh.name(), message));
    };
    if mesh.method() != SkinningMethod::Linear {
        approximate("dual quaternion skinning");
    }
    let normal_matrix = DMat3::from_mat4(bind).inverse().transpose();
    let normal = |normal: Vec3| (normal_matrix * normal.as_dvec3()).normalize_or(glam::DVec3::Y).as_vec3();
    let positions: Vec<_> = mesh
        .positions()
        .iter()
        .map(|point| bind.transform_point3(point.as_dvec3()).as_vec3().to_array())
        .collect();
    let normals: Vec<_> = mesh.normals().iter().map(|&it| normal(it).to_array()).collect();
    let mut attributes = json!({"POSITION": buffer.positions(&positions), "NORMAL": buffer.floats(&normals, Target::Vertices)});
    if !mesh.uvs().is_empty() {
        let uvs: Vec<_> = mesh.uvs().iter().map(|uv| [uv.x, 1.0 - uv.y]).collect();
        attributes["TEXCOORD_0"] = buffer.floats(&uvs, Target::Vertices).into();
    }
    if !write_influences(skinned, &mut attributes, buffer) {
        approximate("skin weights that are negative or do not sum to 1");
    }

    let turns_normals = mesh.shape_targets().iter().any(|target| !target.normal_offsets.is_empty());
    let target = |target: &crate::ShapeTarget| {
        let offsets: Vec<_> = target
            .offsets
            .iter()
            .map(|it| bind.transform_vector3(it.as_dvec3()).as_vec3().to_array())
            .collect();
        let mut written = json!({"POSITION": buffer.sparse(positions.len(), &target.indices, &offsets)});
        if turns_normals {
            let turned = |(&vertex, offset): (&u32, &Vec3)| {
                let length = (normal_matrix * mesh.normals()[vertex as usize].as_dvec3()).length();
                (normal_matrix * offset.as_dvec3() / length).as_vec3().to_array()
            };
            let offsets: Vec<_> = target.indices.iter().zip(&target.normal_offsets).map(turned).collect();
            written["NORMAL"] = buffer.sparse(positions.len(), &target.indices, &offsets).into();
        }
        written
    };
    let targets: Vec<Value> = mesh.shape_targets().iter().map(target).collect();
    let mut primitive = match mesh.triangles() {
        [] => json!({"attributes": attributes, "mode": POINTS}),
        triangles => json!({"attributes": attributes, "indices": buffer.indices(triangles.as_flattened())}),
    };
    set_list(&mut primitive, "targets", targets);
    let mut written = json!({"name": name(mesh), "primitives": [primitive]});
    if !mesh.shape_targets().is_empty() {
        written["weights"] = target_weights(mesh, |shape| shape.default_weight).into();
        written["extras"] = json!({"targetNames": target_names(mesh)});
    }
    written
}

/// A shape that is one plain target keeps its name. The others' weights are not the shape's, so their names say
/// where each lies.
fn target_names(mesh: &Mesh) -> Vec<String> {
    let names = mesh.blend_shapes().iter().flat_map(|shape| {
        mesh.shape_targets()[shape.targets.clone()].iter().map(|target| {
            match (shape.targets.len(), target.weight) {
                (1, 1.0) => shape.name.clone(),
                (_, weight) => format!("{}@{weight}", shape.name),
            }
        })
    });
    names.collect()
}

/// In sets of four. Returns whether the weights could stay as they are.
fn write_influences(skinned: &SkinnedMesh, attributes: &mut Value, buffer: &mut Buffer) -> bool {
    let (mesh, width) = (skinned.mesh, skinned.mesh.influences_per_vertex());
    let count = mesh.positions().len();
    let mut sets = vec![(vec![[0u16; 4]; count], vec![[0f32; 4]; count]); width.div_ceil(4)];
    let mut is_exact = true;
    for (vertex, (entries, weights)) in
        mesh.joint_indices().chunks(width).zip(mesh.joint_weights().chunks(width)).enumerate()
    {
        // Two entries of the mesh may be one joint of the scene.
        let mut row: Vec<(usize, f32)> = Vec::new();
        for (&entry, &weight) in entries.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
            let joint = skinned.joints[usize::from(entry)];
            match row.iter_mut().find(|known| known.0 == joint) {
                Some(known) => known.1 += weight,
                None => row.push((joint, weight)),
            }
        }
        let sum: f32 = row.iter().map(|influence| influence.1).sum();
        is_exact &= (sum - 1.0).abs() < 1e-3 && weights.iter().all(|&weight| weight >= 0.0);
        sets[0].1[vertex][0] = 1.0;
        for (at, (joint, weight)) in row.into_iter().enumerate() {
            (sets[at / 4].0[vertex][at % 4], sets[at / 4].1[vertex][at % 4]) = (joint as u16, weight / sum);
        }
    }
    for (set, (joints, weights)) in sets.iter().enumerate() {
        attributes[format!("JOINTS_{set}")] = buffer.joints(joints).into();
        attributes[format!("WEIGHTS_{set}")] = buffer.floats(weights, Target::Vertices).into();
    }
    is_exact
}

/// glTF has no float curves, so those that drive no shape become the empty morph targets of a triangle without area.
pub(super) fn curve_carrier(curves: &[&str], buffer: &mut Buffer) -> Value {
    let positions = buffer.positions(&[[0.0; 3]; 3]);
    let attributes = json!({
        "POSITION": positions,
        "JOINTS_0": buffer.joints(&[[0; 4]; 3]),
        "WEIGHTS_0": buffer.floats(&[[1.0, 0.0, 0.0, 0.0]; 3], Target::Vertices),
    });
    let primitive =
        json!({"attributes": attributes, "targets": vec![json!({"POSITION": positions}); curves.len()]});
    json!({"name": "Curves", "primitives": [primitive], "extras": {"targetNames": curves}})
}
