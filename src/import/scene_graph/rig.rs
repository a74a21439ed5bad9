//! Builds a skeleton from the chosen nodes, and binds meshes to it.

use super::{Joints, Skin};
use crate::asset::{Influences, MeshBuilder, MeshJoint, RigOptions, Skeleton};
use crate::error::{Error, Result};
use crate::import::LoadOptions;
use crate::import::scene::{SourceRig, shared_geometry_bind, warn_of_shear};
use crate::math::affine;
use crate::warning::{Warning, WarningCode};
use glam::DMat4;

impl Joints<'_> {
    /// The rig, without meshes. `rig_options` has the scene's unit and axes.
    pub(in crate::import) fn rig(
        &self,
        rig_options: RigOptions,
        has_shapes: bool,
        options: &LoadOptions,
        warn: &mut dyn FnMut(Warning),
    ) -> Result<SourceRig> {
        if self.nodes.is_empty() && !has_shapes {
            let cause =
                "it has no skin, bones, animated nodes or blend shapes: export its meshes with their skin";
            return Err(Error::NoSkeleton(cause.into()));
        }
        let name = self.hierarchy.path(self.base.or(self.nodes.first().copied()));
        let nodes = || self.nodes.iter().map(|&node| &self.hierarchy.nodes[node]);
        let rest: Vec<_> = nodes().map(|node| node.rest).collect();
        let bind = self.bind_pose(warn);
        let skeleton = Skeleton::new(&self.paths, &rest, Some(&bind), Default::default())?;
        warn_of_shear(&name, &skeleton, nodes().map(|node| node.matrix), warn);
        let geometry_bind =
            shared_geometry_bind(&self.geometry_binds(&bind), options.strict_geometry_bind, warn)?;
        let node_transform = rig_options.node_transform * self.base_to_world();
        let rig_options = RigOptions { node_transform, geometry_bind, ..rig_options };
        Ok(SourceRig {
            name,
            skeleton,
            rig_options,
            usd_frame: None,
            meshes: Vec::new(),
            setup: Default::default(),
        })
    }

    /// A joint's name if no other has it, and otherwise its path.
    fn short_name(&self, joint: usize) -> &str {
        let name = |&node: &usize| &*self.hierarchy.nodes[node].name;
        let own = name(&self.nodes[joint]);
        if self.nodes.iter().filter(|node| name(node) == own).count() == 1 { own } else { &self.paths[joint] }
    }

    fn base_to_world(&self) -> DMat4 {
        self.base.map_or(DMat4::IDENTITY, |base| self.hierarchy.world[base])
    }

    fn world_to_model(&self) -> DMat4 {
        affine::inverse(&self.base_to_world()).unwrap_or_default()
    }

    fn is_own(&self, skin: &Skin) -> bool {
        !skin.binds.is_empty() && skin.binds.iter().all(|&(node, _)| self.joints[node].is_some())
    }

    /// This character's skins. Those that a mesh uses come first.
    fn own_skins(&self) -> impl Iterator<Item = &Skin> {
        let skins = |is_used| self.usage.skins.iter().filter(move |skin| skin.mesh.is_some() == is_used);
        skins(true).chain(skins(false)).filter(|skin| self.is_own(skin))
    }

    fn geometry_bind(&self, skin: &Skin) -> DMat4 {
        let in_model = skin.mesh_to_world.map(|to_world| self.world_to_model() * to_world);
        in_model.filter(|bind| affine::inverse(bind).is_some()).unwrap_or_default()
    }

    /// A joint's bind comes from the first skin that has it. Other joints keep their rest transform.
    fn bind_pose(&self, warn: &mut dyn FnMut(Warning)) -> Vec<DMat4> {
        let usable = |bind: &DMat4| affine::is_affine(bind) && affine::inverse(bind).is_some();
        let (mut bind, mut unusable) = (vec![None; self.nodes.len()], None);
        for skin in self.own_skins() {
            let geometry_bind = self.geometry_bind(skin);
            for (joint, to_node) in
                skin.binds.iter().filter_map(|(node, bind)| Some((self.joints[*node]?, bind)))
            {
                bind[joint] =
                    bind[joint].or_else(|| Some(geometry_bind * affine::inverse(to_node)?).filter(usable));
                unusable = unusable.or(bind[joint].is_none().then_some(joint));
            }
        }
        if let Some(name) = unusable.map(|joint| self.short_name(joint)) {
            let message = format!("the bind transform of joint '{name}' cannot be inverted, and was derived");
            warn(Warning::new(WarningCode::PoseDerived, name, message));
        }
        let to_model = self.world_to_model();
        let at_rest = |joint: usize| to_model * self.hierarchy.world[self.nodes[joint]];
        let first = bind
            .iter()
            .enumerate()
            .find_map(|(joint, bind)| Some((*bind)? * affine::inverse(&at_rest(joint))?));
        let mut derived: Vec<DMat4> = Vec::with_capacity(bind.len());
        for (joint, bind) in bind.into_iter().enumerate() {
            let above = self.parent(joint).map_or(first.unwrap_or_default(), |parent| derived[parent]);
            let from_rest = above * self.hierarchy.nodes[self.nodes[joint]].matrix;
            // A scale of zero hides a node, and leaves it no bind of its own.
            derived.push(bind.or([from_rest, above].into_iter().find(usable)).unwrap_or_default());
        }
        derived
    }

    /// The geometry bind transform that each mesh needs in the rig's palette. A mesh whose joints need
    /// different ones is listed twice.
    fn geometry_binds(&self, bind: &[DMat4]) -> Vec<(String, DMat4)> {
        let largest = |matrix: DMat4| matrix.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max);
        let margin = 1e-4 * bind.iter().copied().map(largest).fold(1.0, f64::max);
        let mut needed: Vec<(String, DMat4)> = Vec::new();
        for (mesh, skin) in self.own_skins().filter_map(|skin| Some((skin.mesh.as_ref()?, skin))) {
            let own = self.geometry_bind(skin);
            let shared = needed.first().map_or(own, |first| first.1);
            let mut per_joint =
                skin.binds.iter().filter_map(|&(node, to_node)| Some(bind[self.joints[node]?] * to_node));
            needed.push((mesh.clone(), shared));
            needed.extend(
                per_joint.find(|bind| largest(*bind - shared) > margin).map(|bind| (mesh.clone(), bind)),
            );
        }
        needed
    }

    /// A mesh that is bound to a skin's joints, in their order; `None` if the skin is another character's.
    pub(in crate::import) fn skinned_mesh(&self, skin: &Skin) -> Option<MeshBuilder> {
        let geometry_bind = self.geometry_bind(skin);
        let from_bind_space = geometry_bind.inverse();
        let entry = |&(node, to_node): &(usize, DMat4)| MeshJoint {
            joint: self.joints[node],
            inverse_bind: Some(to_node * from_bind_space),
        };
        self.is_own(skin).then(|| MeshBuilder {
            joints: skin.binds.iter().map(entry).collect(),
            geometry_bind,
            normalize_weights: true,
            ..MeshBuilder::default()
        })
    }

    /// A mesh that is rigidly attached to its node; `None` if neither a joint nor a blend shape moves it.
    pub(in crate::import) fn rigid_mesh(
        &self,
        node: usize,
        to_node: DMat4,
        has_shapes: bool,
    ) -> Option<MeshBuilder> {
        let (joint, geometry_bind) = self.attach_joint(node, to_node);
        if joint.is_none() {
            return (has_shapes && !self.is_other_character[node])
                .then(|| MeshBuilder { geometry_bind, ..MeshBuilder::default() });
        }
        Some(MeshBuilder {
            joints: vec![MeshJoint { joint, inverse_bind: Some(DMat4::IDENTITY) }],
            influences: Influences::Rigid { joints: vec![0], weights: vec![1.0] },
            geometry_bind,
            ..MeshBuilder::default()
        })
    }

    /// The joint that a node's mesh is attached to, and the transform from the mesh to it, or else to model space.
    pub(in crate::import) fn attach_joint(&self, node: usize, to_node: DMat4) -> (Option<usize>, DMat4) {
        match self.attach_joints[node] {
            Some(attach_joint) => (self.joints[attach_joint], self.to_attach_joints[node] * to_node),
            None => (None, self.world_to_model() * self.hierarchy.world[node] * to_node),
        }
    }
}
