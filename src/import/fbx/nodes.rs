//! FBX's nodes as a plain hierarchy, in which a child simply inherits its parent's transform.
//!
//! A node may instead ignore its parent's scale, or apply it along its own axes. Its own scale can compensate
//! if the parent's is uniform. Otherwise it gets a helper node above it that cancels the scale.

use super::{curves, quaternion, vector};
use crate::asset::Skeleton;
use crate::error::Result;
use crate::import::scene_graph::{Hierarchy, Node};
use crate::math::Transform;
use crate::warning::{Warning, WarningCode};
use glam::{DMat4, DQuat, DVec3};
use std::collections::HashSet;
use ufbx::InheritMode;

const HELPER_SUFFIX: &str = "_unscale";

/// A transform in double precision.
#[derive(Clone, Copy)]
pub(super) struct Local {
    pub(super) translation: DVec3,
    pub(super) rotation: DQuat,
    pub(super) scale: DVec3,
}

impl From<ufbx::Transform> for Local {
    fn from(ufbx::Transform { translation, rotation, scale }: ufbx::Transform) -> Self {
        Self { translation: vector(translation), rotation: quaternion(rotation), scale: vector(scale) }
    }
}

impl Local {
    pub(super) fn matrix(&self) -> DMat4 {
        DMat4::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

/// What part of an FBX node's transform one of our nodes has.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    /// The translation, and the inverse of the parent's scale.
    Helper,
    BelowHelper,
}

/// Our nodes: FBX's own in their order, without the root, and then the helpers.
pub(super) struct Nodes<'a> {
    pub(super) hierarchy: Hierarchy,
    parts: Vec<(&'a ufbx::Node, Part)>,
}

/// Our node for one of FBX's; `None` for the root, which ufbx puts first.
pub(super) fn index(node: &ufbx::Node) -> Option<usize> {
    (node.element.typed_id as usize).checked_sub(1)
}

impl<'a> Nodes<'a> {
    /// A `rig` that is to play the file's clips decides which nodes get helpers.
    pub(super) fn new(
        scene: &'a ufbx::Scene,
        rig: Option<&Skeleton>,
        warn: &mut dyn FnMut(Warning),
    ) -> Result<Self> {
        let is_non_uniform = non_uniform_scales(scene);
        let rig_names: Option<HashSet<&str>> =
            rig.map(|rig| (0..rig.joint_count()).filter_map(|joint| rig.joint_name(joint)).collect());
        let (mut nodes, mut helpers) = (Vec::new(), Vec::new());
        for node in scene.nodes.into_iter().skip(1) {
            let (name, mut parent) = (node.element.name.to_string(), node.parent.as_deref().and_then(index));
            let helper_name = format!("{name}{HELPER_SUFFIX}");
            let is_needed = node.inherit_mode != InheritMode::Normal
                && parent.is_some_and(|parent| is_non_uniform[parent + 1]);
            let has_helper = rig_names.as_ref().map_or(is_needed, |names| names.contains(&*helper_name));
            if has_helper {
                helpers.push((node, Part::Helper, helper_name, parent));
                parent = Some(scene.nodes.len() - 2 + helpers.len());
            } else if is_needed && node.bone.is_some() {
                let message = format!("joint '{name}' keeps some of a scale that it should not inherit");
                warn(Warning::new(WarningCode::ClipNotExact, &name, message));
            }
            nodes.push((node, if has_helper { Part::BelowHelper } else { Part::Whole }, name, parent));
        }
        let plain = |(node, part, name, parent): (&'a ufbx::Node, Part, String, Option<usize>)| {
            let local = local(node, part, node.local_transform.into(), |above| vector(above.inherit_scale));
            let Local { translation, rotation, scale } = local;
            let rest = Transform {
                translation: translation.as_vec3(),
                rotation: rotation.as_quat(),
                scale: scale.as_vec3(),
            };
            ((node, part), Node { name, parent, rest, matrix: local.matrix() })
        };
        let (parts, nodes) = nodes.into_iter().chain(helpers).map(plain).unzip();
        Ok(Self { hierarchy: Hierarchy::new(nodes)?, parts })
    }

    pub(super) fn len(&self) -> usize {
        self.parts.len()
    }

    /// The FBX node that a node is all or part of.
    pub(super) fn source(&self, node: usize) -> &'a ufbx::Node {
        self.parts[node].0
    }

    pub(super) fn is_helper(&self, node: usize) -> bool {
        self.parts[node].1 == Part::Helper
    }

    /// A node's transform, from its source's own and from the scale inherited from each ancestor.
    pub(super) fn local(
        &self,
        node: usize,
        own: Local,
        inherited_scale: impl Fn(&ufbx::Node) -> DVec3,
    ) -> Local {
        local(self.parts[node].0, self.parts[node].1, own, inherited_scale)
    }
}

fn local(node: &ufbx::Node, part: Part, own: Local, inherited_scale: impl Fn(&ufbx::Node) -> DVec3) -> Local {
    let (mut parent_scale, mut wanted) = (DVec3::ONE, DVec3::ONE);
    if node.inherit_mode != InheritMode::Normal {
        let scale_of = |above: Option<&ufbx::Node>| above.map_or(DVec3::ONE, &inherited_scale);
        (parent_scale, wanted) =
            (scale_of(node.parent.as_deref()), scale_of(node.inherit_scale_node.as_deref()));
    }
    // A scale of zero cannot be undone.
    let compensated = |scale: DVec3| {
        DVec3::select(parent_scale.abs().cmpgt(DVec3::splat(1e-12)), scale / parent_scale, DVec3::ONE)
    };
    match part {
        Part::Helper => Local { rotation: DQuat::IDENTITY, scale: compensated(DVec3::ONE), ..own },
        Part::BelowHelper => Local { translation: DVec3::ZERO, scale: own.scale * wanted, ..own },
        Part::Whole => {
            // Moving a negative scale across a rotation mirrors the rotation.
            let signs = parent_scale.signum();
            let axis = own.rotation.xyz() * signs * signs.element_product();
            let rotation = DQuat::from_vec4(axis.extend(own.rotation.w));
            Local { rotation, scale: own.scale * compensated(wanted), ..own }
        }
    }
}

/// For each of FBX's nodes, whether the scale that its children inherit is ever non-uniform.
fn non_uniform_scales(scene: &ufbx::Scene) -> Vec<bool> {
    let is_non_uniform = |scale: DVec3| scale.abs().min_element() < scale.abs().max_element() * (1.0 - 3e-5);
    let mut non_uniform: Vec<bool> =
        scene.nodes.iter().map(|node| is_non_uniform(vector(node.local_transform.scale))).collect();
    let properties = scene.anim_layers.iter().flat_map(|layer| &layer.anim_props);
    for property in properties.filter(|property| curves::is_scale(property)) {
        let value = &*property.anim_value;
        let mut keys = value.curves.iter().flatten().flat_map(|curve| &curve.keyframes);
        non_uniform[property.element.typed_id as usize] |= is_non_uniform(vector(value.default_value))
            && value.curves.iter().all(Option::is_none)
            || keys.any(|key| is_non_uniform(vector(ufbx::evaluate_anim_value_vec3(value, key.time))));
    }
    // ufbx lists parents first.
    for (index, node) in
        scene.nodes.iter().enumerate().filter(|(_, node)| node.inherit_mode != InheritMode::Normal)
    {
        non_uniform[index] |= node
            .inherit_scale_node
            .as_ref()
            .is_some_and(|above| non_uniform[above.element.typed_id as usize]);
    }
    non_uniform
}
