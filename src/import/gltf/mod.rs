//! Reads glTF 2 and GLB. The gltf crate is not used outside this module.

mod accessors;
mod animations;
mod document;
mod meshes;

use super::limits::{Budget, Limit};
use super::scene::{LoadTarget, Request, Scene, decompose, skipped_mesh};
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
use std::ops::Range;

pub(super) fn read(request: &Request, bytes: Vec<u8>, warn: &mut dyn FnMut(Warning)) -> Result<Scene> {
    let budget = &*request.files.budget;
    let (document, binary_chunk) = document::parse(&bytes, request.needs_meshes())?;
    budget.check(Limit::Nodes, document.nodes.len())?;
    let accessors = Accessors::new(&document, binary_chunk.as_deref(), request);
    let hierarchy = Hierarchy::new(nodes(&document)?)?;
    let (slots, node_slots) = shape_slots(&document, budget)?;
    let none = || vec![false; document.nodes.len()];
    let skins = skins(&document, &accessors, &hierarchy)?;
    let is_prop = document.nodes.iter().map(|node| node.camera.is_none() && node.skin.is_none()).collect();
    let mut usage = NodeUsage { skins, is_prop, is_bone: none(), has_keys: none(), moves: none() };
    let reader = AnimationReader { accessors: &accessors, hierarchy: &hierarchy, slots: &node_slots, budget };
    let takes = reader.read(&document, &mut usage)?;
    let joints = Joints::choose(&hierarchy, &usage, request)?;
    let names = shape_names(&slots, &takes, &hierarchy);
    // glTF is always in Y-up metres.
    let rig_options = RigOptions::default();
    let clips = joints.clips(takes, &names, &rig_options, request)?;
    if let LoadTarget::ClipsFor(_) = request.target {
        return Ok(Scene { rig: None, clips, bound_clip: None });
    }

    let mut rig = joints.rig(rig_options, !slots.is_empty(), request.options, warn)?;
    for &index in hierarchy.order.iter().filter(|_| request.needs_meshes()) {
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
        let (name, primitives) = (&hierarchy.nodes[index].name, &document.meshes[mesh.value()].primitives);
        for (number, primitive) in primitives.iter().enumerate() {
            let name = if primitives.len() == 1 { name.clone() } else { format!("{name}_{number}") };
            let mut mesh = MeshBuilder { name, ..placed.clone() };
            request.count_mesh_bytes(&mesh)?;
            match meshes::fill(&mut mesh, primitive, node.skin.is_some(), &accessors) {
                Ok(()) => rig.meshes.push(mesh),
                Err(cause) => warn(skipped_mesh(&mesh.name, &cause)),
            }
        }
    }
    Ok(Scene { rig: Some(rig), bound_clip: (!clips.is_empty()).then_some(0), clips })
}

fn nodes(document: &Document) -> Result<Vec<Node>> {
    let node = |node: &json::Node| {
        let rotation = node.rotation.and_then(|rotation| quat::unit(Quat::from_array(rotation.0)));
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
            rest: matrix.as_ref().map_or(rest, decompose),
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

fn skins(document: &Document, accessors: &Accessors, hierarchy: &Hierarchy) -> Result<Vec<Skin>> {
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
    for (node, named) in document.nodes.iter().zip(&hierarchy.nodes) {
        if let Some(skin) = node.skin.filter(|_| node.mesh.is_some()).map(|skin| skin.value()) {
            item(&skins, skin, "skin")?;
            skins[skin].mesh.get_or_insert_with(|| named.name.clone());
        }
    }
    Ok(skins)
}

/// Every morph target of every node's mesh, and which of them are each node's.
fn shape_slots(document: &Document, budget: &Budget) -> Result<(Vec<ShapeSlot>, Vec<Range<usize>>)> {
    let names: Vec<_> =
        document.meshes.iter().enumerate().map(|(index, mesh)| meshes::target_names(mesh, index)).collect();
    let (mut slots, mut ranges) = (Vec::new(), Vec::new());
    for (index, node) in document.nodes.iter().enumerate() {
        let first = slots.len();
        if let Some(mesh) = node.mesh.map(|mesh| mesh.value()) {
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
