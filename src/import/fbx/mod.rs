//! Reads FBX, binary and text. The ufbx crate is not used outside this module.

mod baking;
mod curves;
mod fit;
mod meshes;
mod nodes;
mod takes;

use super::format::decode_lines;
use super::limits::{Budget, Limit};
use super::scene::{LoadTarget, Request, Scene};
use super::scene_graph::{Joints, NodeUsage, ShapeSlot, shape_names};
use super::unreadable;
use crate::asset::conversion::frame;
use crate::asset::origin::ClipOrigin;
use crate::asset::{RigOptions, UpAxis};
use crate::error::{Error, Result};
use crate::warning::{Warning, WarningCode};
use glam::{DMat3, DMat4, DQuat, DVec3};
use nodes::Nodes;
use std::collections::HashMap;
use takes::TakeReader;
use ufbx::{CoordinateAxis, ErrorType, WarningType};

/// Those of ufbx's warnings that can change what is loaded.
const REPAIRS: [WarningType; 5] = [
    WarningType::TruncatedArray,
    WarningType::MissingGeometryData,
    WarningType::IndexClamped,
    WarningType::DuplicateObjectId,
    WarningType::UnsupportedVersion,
];

pub(super) fn read(request: &Request, bytes: Vec<u8>, warn: &mut dyn FnMut(Warning)) -> Result<Scene> {
    let budget = &*request.files.budget;
    let scene = parse(&bytes, request.needs_meshes(), budget)?;
    drop(bytes);
    for repair in scene.metadata.warnings.iter().filter(|repair| REPAIRS.contains(&repair.type_)).take(8) {
        let message = format!("'{}' has an error that was repaired: {}", request.source, repair.description);
        warn(Warning::new(WarningCode::FileRepaired, request.source.to_string(), message));
    }
    budget.check(Limit::Nodes, scene.nodes.len() - 1)?;
    let rig_options = rig_options(&scene.settings, request.options.metres_per_unit)?;
    let target_skeleton = if let LoadTarget::ClipsFor(skeleton) = request.target { skeleton } else { None };
    let nodes = Nodes::new(&scene, target_skeleton, warn)?;
    let hierarchy = &nodes.hierarchy;
    let own_nodes = || {
        hierarchy.order.iter().filter(|&&node| !nodes.is_helper(node)).map(|&node| (node, nodes.source(node)))
    };

    let skins = scene.skin_deformers.iter().map(|deformer| meshes::skin(deformer)).collect();
    let mut usage = NodeUsage::new(nodes.len(), skins);
    let (mut slots, mut channels, mut slot_of) = (Vec::new(), Vec::new(), HashMap::new());
    for (node, source) in own_nodes() {
        usage.is_bone[node] = source.bone.is_some();
        if let Some(deformer) = source.mesh.as_deref().and_then(meshes::deformer) {
            let skin = &mut usage.skins[deformer.element.typed_id as usize];
            skin.mesh.get_or_insert_with(|| hierarchy.nodes[node].name.clone());
        }
        for channel in source.mesh.as_deref().into_iter().flat_map(meshes::channels) {
            slot_of.entry(channel.element.typed_id).or_insert_with(|| {
                let name = channel.element.name.to_string();
                slots.push(ShapeSlot { node, name, default_weight: channel.weight as f32 });
                channels.push(channel);
                slots.len() - 1
            });
        }
    }
    for (node, is_prop) in usage.is_prop.iter_mut().enumerate() {
        *is_prop = nodes.source(node).mesh.as_deref().is_some_and(|mesh| meshes::deformer(mesh).is_none());
    }
    usage.spread_props(hierarchy);
    let readers = scene
        .anim_stacks
        .iter()
        .filter_map(|stack| TakeReader::new(&scene, stack, &nodes, request).transpose());
    let readers: Vec<_> = readers.collect::<Result<_>>()?;
    readers.iter().for_each(|reader| reader.mark(&mut usage));
    let joints = Joints::choose(hierarchy, &usage, request)?;
    let key_count: f64 = readers.iter().map(|reader| reader.key_count(&joints.nodes, &channels)).sum();
    budget.check(Limit::Keys, key_count as usize)?;
    let takes =
        readers.iter().enumerate().map(|(index, reader)| reader.read(index, &joints.nodes, &channels));
    let takes: Vec<_> = takes.collect::<Result<_>>()?;
    let names = shape_names(&slots, &takes, hierarchy);
    let origin = ClipOrigin { is_fbx: true, rest_is_posed: true, ..Default::default() };
    let clips = joints.clips(takes, &names, &rig_options, &origin, request)?;
    if !request.needs_rig() {
        return Ok(Scene::with_first_clip_bound(None, clips));
    }

    let mut rig = joints.rig(rig_options, !slots.is_empty(), request.options, warn)?;
    let name_of = |channel: &ufbx::BlendChannel| &*names[slot_of[&channel.element.typed_id]];
    for (node, source) in own_nodes().filter(|_| request.needs_meshes()) {
        if let Some(mut mesh) = meshes::read(source, &joints, &usage.skins, name_of) {
            mesh.name.clone_from(&hierarchy.nodes[node].name);
            request.count_mesh_bytes(&mesh)?;
            rig.meshes.push(mesh);
        }
    }
    Ok(Scene::with_first_clip_bound(Some(rig), clips))
}

/// ufbx opens no other file, since `load_external_files` is off.
fn parse(bytes: &[u8], needs_meshes: bool, budget: &Budget) -> Result<ufbx::SceneRoot> {
    // Zero would mean no limit.
    let memory_limit = usize::try_from(budget.left(Limit::UnpackedBytes)).unwrap_or(usize::MAX).max(1);
    let allocator = || ufbx::AllocatorOpts { memory_limit, ..Default::default() };
    let options = ufbx::LoadOpts {
        temp_allocator: allocator(),
        result_allocator: allocator(),
        file_format: ufbx::FileFormat::Fbx,
        ignore_geometry: !needs_meshes,
        ignore_embedded: true,
        skip_mesh_parts: true,
        ..Default::default()
    };
    let text = (!bytes.starts_with(b"Kaydara")).then(|| decode_lines(bytes));
    if text.as_deref().is_some_and(ends_inside_a_block) {
        return Err(unreadable("it is an FBX file that is damaged or cut short: a '{' is never closed"));
    }
    ufbx::load_memory(text.as_deref().map_or(bytes, str::as_bytes), options).map_err(|error| {
        match error.type_ {
            ErrorType::MemoryLimit => budget.exceed(Limit::UnpackedBytes),
            ErrorType::UnsupportedVersion => {
                Error::Unsupported("it is FBX of a version that is not read".into())
            }
            _ => unreadable(format_args!(
                "it is an FBX file that is damaged or cut short: {}",
                error.description
            )),
        }
    })
}

/// ufbx accepts a text file that ends anywhere in its last block, though its joints then lack parents.
fn ends_inside_a_block(text: &str) -> bool {
    let (mut depth, mut awaited) = (0_isize, None);
    for byte in text.bytes() {
        match byte {
            _ if awaited.is_some() => awaited = awaited.filter(|&end| end != byte),
            b'"' => awaited = Some(b'"'),
            b';' => awaited = Some(b'\n'),
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {}
        }
    }
    depth > 0
}

/// Axes other than plain Y-up or Z-up ones go into the node transform.
fn rig_options(settings: &ufbx::SceneSettings, unit: Option<f64>) -> Result<RigOptions> {
    let metres_per_unit = unit.unwrap_or(settings.unit_meters);
    if !(metres_per_unit.is_normal() && metres_per_unit > 0.0) {
        return Err(unreadable(format_args!("its unit is {metres_per_unit} m, but must be positive")));
    }
    let direction = |axis| match axis {
        CoordinateAxis::PositiveX => DVec3::X,
        CoordinateAxis::NegativeX => DVec3::NEG_X,
        CoordinateAxis::PositiveY => DVec3::Y,
        CoordinateAxis::NegativeY => DVec3::NEG_Y,
        CoordinateAxis::PositiveZ => DVec3::Z,
        CoordinateAxis::NegativeZ => DVec3::NEG_Z,
        CoordinateAxis::Unknown => DVec3::ZERO,
    };
    let ufbx::CoordinateAxes { right, up, front } = settings.axes;
    let to_y_up = DMat3::from_cols(direction(right), direction(up), direction(front)).transpose();
    if to_y_up.determinant() == 0.0 {
        return Ok(RigOptions { metres_per_unit, ..RigOptions::default() });
    }
    let up_axis = if up == CoordinateAxis::PositiveZ { UpAxis::Z } else { UpAxis::Y };
    let node_transform = frame(up_axis, 1.0).transpose() * DMat4::from_mat3(to_y_up);
    Ok(RigOptions { node_transform, up_axis, metres_per_unit, ..RigOptions::default() })
}

fn vector(ufbx::Vec3 { x, y, z }: ufbx::Vec3) -> DVec3 {
    DVec3::new(x, y, z)
}

fn quaternion(ufbx::Quat { x, y, z, w }: ufbx::Quat) -> DQuat {
    DQuat::from_xyzw(x, y, z, w)
}

fn matrix(m: &ufbx::Matrix) -> DMat4 {
    DMat4::from_cols_array_2d(&[
        [m.m00, m.m10, m.m20, 0.0],
        [m.m01, m.m11, m.m21, 0.0],
        [m.m02, m.m12, m.m22, 0.0],
        [m.m03, m.m13, m.m23, 1.0],
    ])
}
