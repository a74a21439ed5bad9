//! From clip curves to blend shape weights, and from those to the weights of shape targets.

use super::{Frame, Skin, SkinFrame};
use crate::asset::Rig;
use crate::error::{Result, require_fraction, room_for};
use crate::pose::Playhead;

impl Rig {
    /// Writes a weight for each of [`Rig::blend_shape_names`]: the value of the clip's curve with that name,
    /// or else the shape's default.
    pub fn sample_blend_shapes(&self, playhead: &Playhead, out: &mut [f32]) -> Result<()> {
        self.mix_blend_shapes(playhead, playhead, 0.0, out)
    }

    /// As [`Rig::sample_blend_shapes`], between two clips. A weight of 0 gives exactly `from`, and 1 `to`.
    pub fn mix_blend_shapes(
        &self,
        from: &Playhead,
        to: &Playhead,
        weight: f32,
        out: &mut [f32],
    ) -> Result<()> {
        require_fraction(weight, "the blend weight")?;
        let defaults = self.default_blend_shape_weights();
        let out = room_for(out, defaults.len(), "weights")?;
        for ((out, name), &default) in out.iter_mut().zip(self.blend_shape_names()).zip(defaults) {
            let value =
                |playhead: &Playhead| playhead.clip().curve_at(name, playhead.time()).unwrap_or(default);
            *out =
                if weight == 0.0 { value(from) } else { value(from) * (1.0 - weight) + value(to) * weight };
        }
        Ok(())
    }
}

impl Frame {
    /// The shape targets of a mesh that are in use, each with its weight.
    pub(super) fn shares<'a>(&'a self, rig: &'a Rig, mesh: usize) -> impl Iterator<Item = (usize, f32)> {
        let shapes = &rig.meshes()[mesh].shapes;
        let own = shapes.shapes.iter().zip(&rig.mesh_list.weight_indices[mesh]);
        own.flat_map(|(shape, &index)| shapes.shares(shape, self.weights[index as usize]))
    }
}

impl Skin {
    /// Writes the weight of each of [`Mesh::shape_targets`](crate::Mesh::shape_targets), with in-betweens
    /// resolved: a GPU adds each target's offsets times its weight.
    pub fn target_weights(&self, mesh: usize, frame: SkinFrame, out: &mut [f32]) -> Result<()> {
        let out = room_for(out, self.rig.mesh(mesh)?.shape_targets().len(), "weights")?;
        out.fill(0.0);
        self.frames[frame as usize].shares(&self.rig, mesh).for_each(|(target, share)| out[target] = share);
        Ok(())
    }
}
