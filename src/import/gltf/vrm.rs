//! The extensions of VRM 0.x, VRM 1.0 and VRM animation files: the humanoid table and the expressions.
//!
//! An avatar's expression becomes a blend shape, and an animation's becomes a curve of the same name.

use super::document::Document;
use crate::asset::{BlendShapeKeys, Interpolation, MeshBuilder, ShapeTarget};
use crate::import::scene_graph::{NodeClip, NodeUsage};
use glam::{DMat4, DVec4, Quat, Vec3};
use serde_json::Value;
use std::collections::HashSet;

/// The presets of VRM 0.x whose names changed in 1.0.
const RENAMED_PRESETS: [(&str, &str); 14] = [
    ("a", "aa"),
    ("i", "ih"),
    ("u", "ou"),
    ("e", "ee"),
    ("o", "oh"),
    ("joy", "happy"),
    ("sorrow", "sad"),
    ("fun", "relaxed"),
    ("blink_l", "blinkLeft"),
    ("blink_r", "blinkRight"),
    ("lookup", "lookUp"),
    ("lookdown", "lookDown"),
    ("lookleft", "lookLeft"),
    ("lookright", "lookRight"),
];

#[derive(Default)]
pub(super) struct Vrm {
    /// Each humanoid bone under its name in VRM 1.0, with its node.
    pub(super) bones: Vec<(String, usize)>,
    pub(super) expressions: Vec<Expression>,
    /// In an animation file, each expression with the node whose X translation is its weight.
    expression_nodes: Vec<(String, usize)>,
    /// In an animation file, the node whose rotation is the gaze.
    look_at_node: Option<usize>,
    /// In a file with no other joints, the nodes of its spring bones and node constraints.
    procedural_nodes: Vec<usize>,
    is_version_0: bool,
}

pub(super) struct Expression {
    pub(super) name: String,
    /// It is fully on above a weight of 0.5, and otherwise off.
    is_binary: bool,
    binds: Vec<MorphBind>,
}

struct MorphBind {
    owner: MorphOwner,
    target: usize,
    weight: f32,
}

#[derive(PartialEq)]
enum MorphOwner {
    Node(usize),
    Mesh(usize),
}

pub(super) fn index(value: &Value) -> Option<usize> {
    value.as_f64().filter(|index| *index >= 0.0).map(|index| index as usize)
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

impl Vrm {
    /// Empty for a plain glTF file. Entries that name no node of the file are left out.
    pub(super) fn read(document: &Document) -> Self {
        let extension = |name: &str| document.extensions.get(name);
        let mut vrm = match (extension("VRMC_vrm").or(extension("VRMC_vrm_animation")), extension("VRM")) {
            (Some(version_1), _) => Self::read_version_1(version_1),
            (_, Some(version_0)) => Self::read_version_0(version_0),
            _ => Self::default(),
        };
        if vrm.bones.is_empty() && document.skins.is_empty() {
            vrm.procedural_nodes = procedural_nodes(document);
        }
        let is_valid = |name: &str| !name.is_empty() && !name.contains('\0');
        for list in [&mut vrm.bones, &mut vrm.expression_nodes] {
            let mut seen = HashSet::new();
            list.retain(|(name, node)| {
                is_valid(name) && *node < document.nodes.len() && seen.insert(name.clone())
            });
        }
        vrm.look_at_node = vrm.look_at_node.filter(|&node| node < document.nodes.len());
        let mut seen = HashSet::new();
        vrm.expressions
            .retain(|own| is_valid(&own.name) && !own.binds.is_empty() && seen.insert(own.name.clone()));
        vrm
    }

    fn read_version_1(extension: &Value) -> Self {
        let with_node = |(name, entry): (&String, &Value)| Some((name.clone(), index(&entry["node"])?));
        let expressions =
            || ["preset", "custom"].into_iter().flat_map(|set| entries(&extension["expressions"][set]));
        let bind = |bind: &Value| {
            let (owner, target) = (MorphOwner::Node(index(&bind["node"])?), index(&bind["index"])?);
            Some(MorphBind { owner, target, weight: bind["weight"].as_f64()? as f32 })
        };
        let expression = |(name, entry): (&String, &Value)| Expression {
            name: name.clone(),
            is_binary: entry["isBinary"] == true,
            binds: items(&entry["morphTargetBinds"]).filter_map(bind).collect(),
        };
        Self {
            bones: entries(&extension["humanoid"]["humanBones"]).filter_map(with_node).collect(),
            expressions: expressions().map(expression).collect(),
            expression_nodes: expressions().filter_map(with_node).collect(),
            look_at_node: index(&extension["lookAt"]["node"]),
            ..Self::default()
        }
    }

    fn read_version_0(extension: &Value) -> Self {
        let bone = |entry: &Value| {
            let name = entry["bone"].as_str()?.replace("ThumbProximal", "ThumbMetacarpal");
            Some((name.replace("ThumbIntermediate", "ThumbProximal"), index(&entry["node"])?))
        };
        let bind = |bind: &Value| {
            let (owner, target) = (MorphOwner::Mesh(index(&bind["mesh"])?), index(&bind["index"])?);
            Some(MorphBind { owner, target, weight: (bind["weight"].as_f64()? / 100.0) as f32 })
        };
        let expression = |group: &Value| {
            let preset = group["presetName"].as_str().filter(|preset| !matches!(*preset, "" | "unknown"));
            let renamed = RENAMED_PRESETS.iter().find(|(old, _)| Some(*old) == preset).map(|(_, new)| *new);
            Some(Expression {
                name: renamed.or(preset).or(group["name"].as_str())?.into(),
                is_binary: group["isBinary"] == true,
                binds: items(&group["binds"]).filter_map(bind).collect(),
            })
        };
        Self {
            bones: items(&extension["humanoid"]["humanBones"]).filter_map(bone).collect(),
            expressions: items(&extension["blendShapeMaster"]["blendShapeGroups"])
                .filter_map(expression)
                .collect(),
            is_version_0: true,
            ..Self::default()
        }
    }

    /// A VRM 0.x avatar faces -Z, where glTF and VRM 1.0 face +Z.
    pub(super) fn node_transform(&self) -> DMat4 {
        let half_turn = DMat4::from_diagonal(DVec4::new(-1.0, 1.0, -1.0, 1.0));
        if self.is_version_0 { half_turn } else { DMat4::IDENTITY }
    }

    /// Marks the humanoid bones, and turns the keys of an animation file's expression and gaze nodes into curves.
    pub(super) fn apply(&self, usage: &mut NodeUsage, takes: &mut [NodeClip]) {
        self.bones.iter().for_each(|&(_, node)| usage.is_bone[node] = true);
        self.procedural_nodes.iter().for_each(|&node| usage.is_bone[node] = true);
        for node in self.expression_nodes.iter().map(|(_, node)| *node).chain(self.look_at_node) {
            (usage.has_keys[node], usage.moves[node]) = (false, false);
        }
        for take in takes {
            for (name, node) in &self.expression_nodes {
                if let Some(keys) = take.translations.get(node) {
                    take.curves.push((name.clone(), keys.clone().map(|weight| weight.x)));
                }
            }
            if let Some(mut keys) = self.look_at_node.and_then(|node| take.rotations.get(&node)).cloned() {
                // A quaternion's tangents do not convert to those of angles.
                if keys.interpolation() == Interpolation::Cubic {
                    keys = keys.with_interpolation(Interpolation::Linear);
                }
                let gaze = keys.map(|rotation: Quat| rotation.normalize() * Vec3::Z);
                take.curves.push(("lookAtYaw".into(), gaze.clone().map(|to| libm::atan2f(to.x, to.z))));
                take.curves.push(("lookAtPitch".into(), gaze.map(|to| libm::asinf(-to.y.clamp(-1.0, 1.0)))));
            }
        }
    }

    /// A blend shape for each expression that moves a primitive. Its morph targets are `mesh`'s blend shapes.
    pub(super) fn expression_shapes<'a>(
        &'a self,
        mesh: &'a MeshBuilder,
        node: usize,
        mesh_index: usize,
    ) -> impl Iterator<Item = BlendShapeKeys> {
        let owners = [MorphOwner::Node(node), MorphOwner::Mesh(mesh_index)];
        self.expressions.iter().filter_map(move |expression| {
            let mut full = ShapeTarget::new(1.0, [], []);
            for bind in expression.binds.iter().filter(|bind| owners.contains(&bind.owner)) {
                let Some(target) = mesh.blend_shapes.get(bind.target).and_then(|shape| shape.targets.first())
                else {
                    continue;
                };
                add_scaled(&mut full.offsets, &target.offsets, bind.weight);
                add_scaled(&mut full.normal_offsets, &target.normal_offsets, bind.weight);
            }
            let mut targets = vec![Some(full).filter(|full| !full.offsets.is_empty())?];
            if expression.is_binary {
                // Two in-betweens close together make the step.
                targets.extend([
                    ShapeTarget::new(0.5, [], []),
                    ShapeTarget { weight: 0.5001, ..targets[0].clone() },
                ]);
            }
            Some(BlendShapeKeys::new(&expression.name, targets))
        })
    }
}

fn procedural_nodes(document: &Document) -> Vec<usize> {
    let springs =
        items(&document.extensions["VRMC_springBone"]["springs"]).flat_map(|spring| items(&spring["joints"]));
    let mut nodes: Vec<usize> = springs.filter_map(|joint| index(&joint["node"])).collect();
    for (constrained, node) in document.nodes.iter().enumerate() {
        let constraints = entries(&node.extensions["VRMC_node_constraint"]["constraint"]);
        nodes.extend(
            constraints
                .filter_map(|(_, constraint)| index(&constraint["source"]))
                .flat_map(|source| [source, constrained]),
        );
    }
    nodes.retain(|&node| node < document.nodes.len());
    nodes
}

fn add_scaled(sum: &mut Vec<Vec3>, offsets: &[Vec3], weight: f32) {
    sum.resize(sum.len().max(offsets.len()), Vec3::ZERO);
    sum.iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += *offset * weight);
}
