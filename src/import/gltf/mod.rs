//! Reads glTF 2, GLB and VRM. The gltf crate is not used outside this module.

mod accessors;
mod animations;
mod compression;
mod container;
mod document;
mod meshes;
mod scenes;
mod vrm;
mod vrm_setup;

use super::limits::{Budget, Limit};
use super::scene::{Request, Scene, skipped_mesh};
use super::scene_graph::{Hierarchy, Joints, Node, NodeUsage, ShapeSlot, Skin, shape_names};
use super::unreadable;
use crate::asset::{BlendShapeKeys, MeshBuilder, RigOptions};
use crate::error::Result;
use crate::math::{Transform, affine, quat};
use crate::warning::Warning;
use accessors::Accessors;
use animations::AnimationReader;
use document::{Document, item};
use glam::{DMat4, Mat4, Quat, Vec3};
use gltf::json;
use std::collections::HashSet;
use std::ops::Range;
use vrm::Vrm;

pub(super) fn read(request: &Request, bytes: Vec<u8>, warn: &mut dyn FnMut(Warning)) -> Result<Scene> {
    let budget = &*request.files.budget;
    let (document, binary_chunk) = container::parse(&bytes)?;
    budget.check(Limit::Nodes, document.nodes.len())?;
    let accessors = Accessors::new(&document, binary_chunk, request);
    let (hierarchy, vrm) = (Hierarchy::new(nodes(&document)?)?, Vrm::read(&document));
    let is_hidden = scenes::hidden_nodes(&document, &hierarchy, request.options.skeleton);
    let (slots, node_slots) = shape_slots(&document, &is_hidden, budget)?;
    let mut usage =
        NodeUsage::new(document.nodes.len(), skins(&document, &accessors, &hierarchy, &is_hidden)?);
    usage.is_hidden = is_hidden;
    usage.is_prop = document.nodes.iter().map(|node| node.mesh.is_some() && node.skin.is_none()).collect();
    usage.spread_props(&hierarchy);
    for (is_prop, node) in usage.is_prop.iter_mut().zip(&document.nodes) {
        *is_prop |= node.camera.is_none() && node.skin.is_none();
    }
    let reader = AnimationReader { accessors: &accessors, hierarchy: &hierarchy, slots: &node_slots, budget };
    let mut takes = reader.read(&document, &mut usage)?;
    vrm.apply(&mut usage, &mut takes);
    let joints = Joints::choose(&hierarchy, &usage, request)?;
    let mut names = shape_names(&slots, &takes, &hierarchy);
    // An expression keeps its name, and a morph target of the same name gives way.
    let expression_names: HashSet<&String> =
        vrm.expressions.iter().map(|expression| &expression.name).collect();
    for name in names.iter_mut().filter(|name| expression_names.contains(&**name)) {
        name.push_str(".morph");
    }
    // glTF is in Y-up metres.
    let metres_per_unit = request.options.metres_per_unit.unwrap_or(1.0);
    let rig_options =
        RigOptions { metres_per_unit, node_transform: vrm.node_transform(), ..RigOptions::default() };
    let clips = joints.clips(takes, &names, &rig_options, &Default::default(), request)?;
    if !request.needs_rig() {
        return Ok(Scene::with_first_clip_bound(None, clips));
    }

    let mut rig = joints.rig(rig_options, !slots.is_empty(), request.options, warn)?;
    let humanoid_bone = |(bone, node): &(String, usize)| Some((bone.clone(), joints.joints[*node]?));
    rig.skeleton.humanoid = vrm.bones.iter().filter_map(humanoid_bone).collect();
    rig.setup = vrm_setup::draft(&document, &hierarchy, &joints, (vrm.node_transform(), metres_per_unit));
    for &index in hierarchy.order.iter().filter(|&&node| request.needs_meshes() && !usage.is_hidden[node]) {
        let (node, own_slots) = (&document.nodes[index], node_slots[index].clone());
        let Some(mesh) = node.mesh.filter(|mesh| !document.meshes[mesh.value()].primitives.is_empty()) else {
            continue;
        };
        let placed = match node.skin {
            Some(skin) => joints.skinned_mesh(&usage.skins[skin.value()]),
            None => joints.rigid_mesh(index, DMat4::IDENTITY, !own_slots.is_empty()),
        };
        let Some(mut placed) = placed else { continue };
        placed.blend_shapes = own_slots
            .map(|slot| BlendShapeKeys {
                default_weight: slots[slot].default_weight,
                ..BlendShapeKeys::new(&names[slot], vec![])
            })
            .collect();
        let (name, mesh_index) = (&hierarchy.nodes[index].name, mesh.value());
        let primitives = &document.meshes[mesh_index].primitives;
        for (number, primitive) in primitives.iter().enumerate() {
            let name = if primitives.len() == 1 { name.clone() } else { format!("{name}_{number}") };
            let mut mesh = MeshBuilder { name, ..placed.clone() };
            request.count_mesh_bytes(&mesh)?;
            match meshes::fill(&mut mesh, primitive, node.skin.is_some(), &accessors) {
                Ok(()) => {
                    let expressions = vrm.expression_shapes(&mesh, index, mesh_index).map(|shape| {
                        budget
                            .spend(Limit::UnpackedBytes, 32 * shape.targets.len() * mesh.points.len())
                            .map(|()| shape)
                    });
                    mesh.blend_shapes.extend(expressions.collect::<Result<Vec<_>>>()?);
                    mesh.blend_shapes.retain(|shape| !shape.targets.is_empty());
                    rig.meshes.push(mesh);
                }
                Err(cause) => warn(skipped_mesh(&mesh.name, &cause)),
            }
        }
    }
    Ok(Scene::with_first_clip_bound(Some(rig), clips))
}

fn nodes(document: &Document) -> Result<Vec<Node>> {
    let node = |node: &document::Node| {
        let rotation = node.rotation.and_then(|rotation| quat::unit(Quat::from_array(rotation)));
        let rest = Transform {
            translation: node.translation.map_or(Vec3::ZERO, Vec3::from_array),
            rotation: rotation.unwrap_or_default(),
            scale: node.scale.map_or(Vec3::ONE, Vec3::from_array),
        };
        let matrix = node.matrix.map(|matrix| Mat4::from_cols_array(&matrix).as_dmat4());
        let matrix = matrix.filter(|matrix| *matrix != DMat4::IDENTITY);
        Node {
            name: node.name.clone().unwrap_or_default(),
            parent: None,
            rest: matrix.as_ref().map_or(rest, Transform::decompose),
            matrix: matrix.unwrap_or_else(|| affine::widen(&rest.to_affine())),
        }
    };
    let mut nodes: Vec<Node> = document.nodes.iter().map(node).collect();
    for (parent, node) in document.nodes.iter().enumerate() {
        for child in node.children.iter().flatten().map(|child| child.value()) {
            item(&nodes, child, "node")?;
            if nodes[child].parent.replace(parent).is_some_and(|other| other != parent) {
                return Err(unreadable(format_args!("node {child} has two parents")));
            }
        }
    }
    Ok(nodes)
}

fn skins(
    document: &Document,
    accessors: &Accessors,
    hierarchy: &Hierarchy,
    is_hidden: &[bool],
) -> Result<Vec<Skin>> {
    let skin = |skin: &json::Skin| {
        let matrices = skin.inverse_bind_matrices.map(|index| accessors.floats::<16>(index)).transpose()?;
        let bind = |(entry, node): (usize, &json::Index<json::Node>)| {
            item(&document.nodes, node.value(), "node")?;
            let Some(matrices) = &matrices else { return Ok((node.value(), DMat4::IDENTITY)) };
            Ok((
                node.value(),
                Mat4::from_cols_array(item(matrices, entry, "inverse bind matrix")?).as_dmat4(),
            ))
        };
        let binds = skin.joints.iter().enumerate().map(bind).collect::<Result<_>>()?;
        Ok(Skin { mesh: None, binds, mesh_to_world: None })
    };
    let mut skins: Vec<Skin> = document.skins.iter().map(skin).collect::<Result<_>>()?;
    for ((node, named), is_hidden) in document.nodes.iter().zip(&hierarchy.nodes).zip(is_hidden) {
        if let Some(skin) = node.skin.filter(|_| node.mesh.is_some() && !is_hidden).map(|skin| skin.value()) {
            item(&skins, skin, "skin")?;
            skins[skin].mesh.get_or_insert_with(|| named.name.clone());
        }
    }
    Ok(skins)
}

/// Every morph target of every node's mesh, and which of them are each node's.
fn shape_slots(
    document: &Document,
    is_hidden: &[bool],
    budget: &Budget,
) -> Result<(Vec<ShapeSlot>, Vec<Range<usize>>)> {
    let names: Vec<_> =
        document.meshes.iter().enumerate().map(|(index, mesh)| meshes::target_names(mesh, index)).collect();
    let (mut slots, mut ranges) = (Vec::new(), Vec::new());
    for (index, node) in document.nodes.iter().enumerate() {
        let first = slots.len();
        if let Some(mesh) = node.mesh.filter(|_| !is_hidden[index]).map(|mesh| mesh.value()) {
            let weights = node.weights.as_ref().or(item(&document.meshes, mesh, "mesh")?.weights.as_ref());
            for (target, name) in names[mesh].iter().enumerate() {
                budget.spend(Limit::UnpackedBytes, 8 * (size_of::<ShapeSlot>() + name.len()))?;
                let default_weight = weights.and_then(|weights| weights.get(target).copied()).unwrap_or(0.0);
                slots.push(ShapeSlot { node: index, name: name.clone(), default_weight });
            }
        }
        ranges.push(first..slots.len());
    }
    Ok((slots, ranges))
}
