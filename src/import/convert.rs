//! Converts a rig to an engine's unit, up axis and handedness. Its clips follow when they are bound.

use super::options::Convention;
use super::scene::SourceRig;
use crate::asset::conversion::{Conversion, frame};
use crate::asset::{Influences, MeshAttribute, MeshBuilder, RigOptions, Skeleton, UpAxis};
use crate::error::{Error, Result};
use crate::math::affine;
use glam::{DMat3, DMat4, DVec3, Vec3};

/// The transforms above the skeleton are baked into its root joints, unless their scale is non-uniform.
pub(super) fn convert(rig: &mut SourceRig, to: Convention) -> Result<Conversion> {
    let RigOptions { node_transform, up_axis, metres_per_unit, geometry_bind } = rig.rig_options;
    let mirror = DMat4::from_scale(DVec3::new(1.0, 1.0, if to.is_left_handed { -1.0 } else { 1.0 }));
    let world = frame(to.up_axis, to.metres_per_unit).inverse() * mirror * frame(up_axis, metres_per_unit);
    let mirror_axis = if to.up_axis == UpAxis::Y { 2 } else { 1 };
    let (conversion, remaining_transform) = (Conversion::new(&(world * node_transform), mirror_axis))
        .map(|conversion| (conversion, DMat4::IDENTITY))
        .or_else(|| Some((Conversion::new(&world, mirror_axis)?, world * node_transform * world.inverse())))
        .ok_or_else(|| Error::InvalidSkeleton(format!("'{}' is too large or small to convert", rig.name)))?;
    let bind_space =
        if is_bound_in_world(&rig.skeleton, &node_transform) { world } else { conversion.model() };
    rig.skeleton = convert_skeleton(&rig.skeleton, &conversion, &bind_space)?;
    rig.meshes.iter_mut().for_each(|mesh| convert_mesh(mesh, &conversion, &bind_space));
    rig.rig_options = RigOptions {
        node_transform: remaining_transform,
        up_axis: to.up_axis,
        metres_per_unit: to.metres_per_unit,
        geometry_bind: bind_space * geometry_bind * bind_space.inverse(),
    };
    Ok(conversion)
}

/// Exporters differ on whether the bind pose has the transforms above the skeleton in it. Skinning is right
/// either way; guessing well leaves the meshes' own points in the engine's unit and axes too.
fn is_bound_in_world(skeleton: &Skeleton, node_transform: &DMat4) -> bool {
    let (Some(rest), Some(inverse_bind)) = (skeleton.rest_pose().first(), skeleton.inverse_binds().first())
    else {
        return true;
    };
    let bind_error = |above: &DMat4| {
        let error = *above * affine::widen(&rest.to_affine()) * *inverse_bind - DMat4::IDENTITY;
        error.to_cols_array().iter().map(|value| value.abs()).sum::<f64>()
    };
    bind_error(node_transform) < bind_error(&DMat4::IDENTITY)
}

fn convert_skeleton(skeleton: &Skeleton, conversion: &Conversion, bind_space: &DMat4) -> Result<Skeleton> {
    let rest: Vec<_> = (skeleton.rest_pose().iter().enumerate())
        .map(|(joint, rest)| conversion.transform(rest, skeleton.parent(joint).is_none()))
        .collect();
    let bind: Vec<_> = (skeleton.inverse_binds().iter())
        .map(|&inverse_bind| *bind_space * (conversion.joint() * inverse_bind).inverse())
        .collect();
    let paths: Vec<_> = skeleton.joint_paths().collect();
    let mut converted = Skeleton::new(&paths, &rest, Some(&bind), Default::default())?;
    converted.humanoid = skeleton.humanoid.clone();
    Ok(converted)
}

fn convert_mesh(mesh: &mut MeshBuilder, conversion: &Conversion, bind_space: &DMat4) {
    let (from_bind_space, axes) = (bind_space.inverse(), DMat3::from_mat4(*bind_space));
    let rotation = axes * (1.0 / axes.x_axis.length());
    let apply = |matrix: DMat3, vectors: &mut [Vec3]| {
        vectors.iter_mut().for_each(|vector| *vector = (matrix * vector.as_dvec3()).as_vec3());
    };
    mesh.points.iter_mut().for_each(|point| *point = bind_space.transform_point3(point.as_dvec3()).as_vec3());
    if let MeshAttribute::PerPoint(normals)
    | MeshAttribute::PerCorner(normals)
    | MeshAttribute::PerFace(normals) = &mut mesh.normals
    {
        apply(rotation, normals);
    }
    for target in mesh.blend_shapes.iter_mut().flat_map(|shape| &mut shape.targets) {
        apply(axes, &mut target.offsets);
        apply(rotation, &mut target.normal_offsets);
    }
    mesh.is_clockwise ^= axes.determinant() < 0.0;
    let bound_in = if mesh.influences == Influences::None { conversion.model() } else { *bind_space };
    mesh.geometry_bind = bound_in * mesh.geometry_bind * from_bind_space;
    for entry in &mut mesh.joints {
        entry.inverse_bind = match entry.joint {
            Some(_) => {
                entry.inverse_bind.map(|inverse_bind| conversion.joint() * inverse_bind * from_bind_space)
            }
            None => Some(conversion.model() * entry.inverse_bind.unwrap_or_default() * from_bind_space),
        };
    }
}
