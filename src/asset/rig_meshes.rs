//! A rig's calls for its meshes and blend shapes.

use super::rig::Rig;
use super::skin::{MAX_INFLUENCES, Mesh, MeshList};
use crate::error::{Error, Result, require, require_index};
use std::sync::Arc;

impl Rig {
    /// A new rig that has these meshes too. This rig is not changed.
    pub fn with_meshes(&self, meshes: &[Arc<Mesh>]) -> Result<Arc<Self>> {
        if let Some(mesh) = meshes.iter().find(|mesh| mesh.rig_paths != self.skeleton().paths) {
            return Err(Error::MeshOfOtherRig { mesh: mesh.name().into() });
        }
        Ok(self.with_only([self.meshes(), meshes].concat()))
    }

    /// A new rig whose meshes have just `count` influences on each vertex: the strongest, renormalised.
    pub fn with_max_influences(&self, count: usize) -> Result<Arc<Self>> {
        require((1..=MAX_INFLUENCES).contains(&count), "the number of influences", "from 1 to 256")?;
        let cut = |mesh: &Arc<Mesh>| mesh.with_max_influences(count).map(Arc::new);
        Ok(self.with_only(self.meshes().iter().map(cut).collect::<Result<_>>()?))
    }

    fn with_only(&self, meshes: Vec<Arc<Mesh>>) -> Arc<Self> {
        let mut rig = self.clone();
        rig.mesh_list = Arc::new(MeshList::new(meshes));
        Arc::new(rig)
    }

    /// Every mesh, in the order in which they were loaded or added.
    pub fn meshes(&self) -> &[Arc<Mesh>] {
        &self.mesh_list.meshes
    }

    pub(crate) fn mesh(&self, index: usize) -> Result<&Mesh> {
        require_index(index, self.meshes().len(), "mesh")?;
        Ok(&self.meshes()[index])
    }

    /// The index of the first mesh with this name, or else of the first whose path ends in it.
    pub fn find_mesh(&self, name: &str) -> Result<usize> {
        let names = || self.meshes().iter().map(|mesh| mesh.name());
        (names().position(|own| own == name))
            .or_else(|| names().position(|own| own.rsplit('/').next() == Some(name)))
            .ok_or_else(|| Error::NameNotFound { what: "mesh", name: name.into() })
    }

    /// The distinct names of its meshes' blend shapes. A character has one weight for each, in this order.
    pub fn blend_shape_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.mesh_list.shape_names.iter().map(|name| name.to_str().unwrap_or_default())
    }

    /// A name's place in [`Rig::blend_shape_names`].
    pub fn find_blend_shape(&self, name: &str) -> Result<usize> {
        let found = self.blend_shape_names().position(|own| own == name);
        found.ok_or_else(|| Error::NameNotFound { what: "blend shape", name: name.into() })
    }

    /// The place among the rig's weights of the shape that a mesh's target belongs to.
    pub(crate) fn blend_shape_of_target(&self, mesh: usize, target: usize) -> usize {
        let shape = self.meshes()[mesh].blend_shapes().partition_point(|shape| shape.targets.end <= target);
        self.mesh_list.weight_indices[mesh][shape] as usize
    }

    /// The weights while nothing drives them. Where shapes share a name, the first decides.
    pub fn default_blend_shape_weights(&self) -> &[f32] {
        &self.mesh_list.default_weights
    }
}
