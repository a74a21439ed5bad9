//! N-way blends, layers and additive clips, driven directly by the host.

use super::curves::Curves;
use super::workspace::{LayerMode, Operand, Workspace};
use super::{Mask, Playhead, Pose};
use crate::asset::{Mirror, Rig, Skeleton};
use crate::error::{Error, Result, require, require_finite, require_fraction, require_non_negative};
use crate::kernel::Weights;
use std::sync::Arc;

/// Where an input's transforms come from.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum PoseSource<'a> {
    /// A clip at its playhead's time.
    Clip(&'a Playhead),
    /// Another pose, with a value for each of the mixer's curves or with none.
    Pose(&'a Pose, &'a [f32]),
}

impl<'a> From<&'a Playhead> for PoseSource<'a> {
    fn from(playhead: &'a Playhead) -> Self {
        Self::Clip(playhead)
    }
}

impl<'a> From<&'a Pose> for PoseSource<'a> {
    fn from(pose: &'a Pose) -> Self {
        Self::Pose(pose, &[])
    }
}

/// One input of a blend, or one layer.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct BlendInput<'a> {
    /// A playhead or a pose.
    pub source: PoseSource<'a>,
    /// Zero or more in a blend; from 0 to 1 for a layer. At 0 the input is not sampled.
    pub weight: f32,
    /// Multiplies the weight, joint by joint.
    pub mask: Option<&'a Mask>,
}

impl<'a> BlendInput<'a> {
    /// An input for the whole skeleton.
    pub fn new(source: impl Into<PoseSource<'a>>, weight: f32) -> Self {
        Self { source: source.into(), weight, mask: None }
    }

    /// The same input through a mask.
    pub fn masked(self, mask: &'a Mask) -> Self {
        Self { mask: Some(mask), ..self }
    }

    fn operand(&self, skeleton: &'a Skeleton, factor: f32) -> (Operand<'a>, Weights<'a>) {
        let operand = match self.source {
            PoseSource::Clip(playhead) => Operand::Clip(playhead.sample_for(skeleton)),
            PoseSource::Pose(pose, _) => Operand::Posed(pose.groups()),
        };
        (operand, Weights { factor, mask: self.mask.map(Mask::rows) })
    }
}

/// Builds poses from blends and layers, and holds the curves of the pose that it is building. One mixer can
/// serve any number of characters in turn. It does not allocate after creation.
#[derive(Debug)]
pub struct Mixer {
    skeleton: Arc<Skeleton>,
    workspace: Workspace,
    curves: Curves,
}

impl Mixer {
    /// A mixer for any rig with the joints of `rig`, and for the curves of its clips.
    pub fn new(rig: &Rig) -> Result<Self> {
        Self::with_curves(rig, &[])
    }

    /// As [`Mixer::new`], with these curves too. Curves that it does not list are ignored.
    pub fn with_curves(rig: &Rig, names: &[&str]) -> Result<Self> {
        let of_clips = rig.clips().iter().flat_map(|clip| clip.curve_names());
        Ok(Self {
            skeleton: rig.skeleton().clone(),
            workspace: Workspace::new(rig.skeleton(), true),
            curves: Curves::new(rig, names.iter().copied().chain(of_clips))?,
        })
    }

    /// The curves of the last blend, with the layers since.
    pub fn curves(&self) -> &Curves {
        &self.curves
    }

    /// Sets a pose to the inputs' mean, with the weights normalised for each joint. A joint that gets no
    /// weight is at rest. A curve that an input lacks has its default there.
    pub fn blend(&mut self, pose: &mut Pose, inputs: &[BlendInput]) -> Result<()> {
        self.blend_each(pose, inputs.iter().copied())
    }

    pub(crate) fn blend_each<'a>(
        &mut self,
        pose: &mut Pose,
        inputs: impl Iterator<Item = BlendInput<'a>> + Clone,
    ) -> Result<()> {
        self.require_pose(pose)?;
        for input in inputs.clone() {
            require_non_negative(input.weight.into(), "a blend weight")?;
            self.require_input(&input, false)?;
        }
        let total: f64 = inputs.clone().map(|input| f64::from(input.weight)).sum();
        let shares = inputs.map(|input| (input, (f64::from(input.weight) / total) as f32));
        let shares = shares.filter(|&(_, share)| share > 0.0);
        pose.note_playheads(shares.clone().filter_map(|(input, _)| match input.source {
            PoseSource::Clip(playhead) => Some(playhead.version),
            PoseSource::Pose(..) => None,
        }));
        let (method, local) = pose.rewrite();
        let operands = shares.clone().map(|(input, share)| input.operand(method.skeleton, share));
        method.blend(operands, 0, local);
        self.curves.start_blend();
        shares.for_each(|(input, share)| self.mix_curves(input.source, share));
        Ok(())
    }

    /// Applies one input as a layer over a pose, at its weight times its mask. Layers act in the order of the
    /// calls.
    pub fn layer(&mut self, pose: &mut Pose, input: BlendInput, mode: LayerMode) -> Result<()> {
        self.require_pose(pose)?;
        require_fraction(input.weight, "a layer's weight")?;
        self.require_input(&input, mode.is_additive())?;
        if input.weight == 0.0 {
            return Ok(());
        }
        let (method, local) = pose.rewrite();
        let (operand, weights) = input.operand(method.skeleton, input.weight);
        let whole = std::iter::once((operand, Weights { factor: 1.0, mask: None }));
        self.workspace.layer(method, mode, whole, weights, local);
        self.curves.start_layer(mode, input.mask.is_some(), input.weight);
        self.mix_curves(input.source, input.weight);
        Ok(())
    }

    fn mix_curves(&mut self, source: PoseSource, weight: f32) {
        match source {
            PoseSource::Clip(playhead) => {
                playhead.clip().visit_curves(playhead.time(), |curve, value| {
                    if let Some(place) =
                        playhead.clip().curve_name(curve).and_then(|name| self.curves.place(name))
                    {
                        self.curves.mix(place, value, weight);
                    }
                });
            }
            PoseSource::Pose(_, values) => {
                values.iter().enumerate().for_each(|(curve, &value)| self.curves.mix(curve, value, weight));
            }
        }
    }

    fn require_pose(&self, pose: &Pose) -> Result<()> {
        self.skeleton
            .has_same_joints(pose.rig().skeleton())
            .then_some(())
            .ok_or(Error::WrongRig { what: "mixer" })
    }

    fn require_input(&self, input: &BlendInput, is_additive: bool) -> Result<()> {
        input.mask.map(|mask| mask.require_fit(&self.skeleton)).transpose()?;
        match input.source {
            PoseSource::Clip(playhead) => playhead.require_fit_as(&self.skeleton, is_additive),
            PoseSource::Pose(pose, curves) => {
                require(!is_additive, "an additive layer", "an additive clip, not a pose")?;
                let fits = curves.is_empty() || curves.len() == self.curves.values().len();
                require(fits, "the number of curve values", "the mixer's curve count, or none")?;
                require_finite(curves.iter().all(|value| value.is_finite()), "a curve's value")?;
                pose.require_joints_of(&self.skeleton, "input pose")
            }
        }
    }
}

impl Pose {
    /// Copies another pose's transforms.
    pub fn copy_from(&mut self, other: &Pose) -> Result<()> {
        self.interpolate(other, other, 0.0)
    }

    /// Interpolates between two poses: exactly `from` at 0, and exactly `to` at 1.
    pub fn interpolate(&mut self, from: &Pose, to: &Pose, fraction: f32) -> Result<()> {
        require_fraction(fraction, "the fraction")?;
        [from, to].iter().try_for_each(|pose| pose.require_joints_of(self.rig().skeleton(), "input pose"))?;
        let (method, local) = self.rewrite();
        local.copy_from_slice(from.groups());
        if fraction > 0.0 {
            method.overlay(to.groups(), Weights { factor: fraction, mask: None }, local);
        }
        Ok(())
    }

    /// Swaps left and right.
    pub fn mirror(&mut self, mirror: &Mirror) -> Result<()> {
        mirror.require_fit(self.rig().skeleton())?;
        mirror.apply(self.rewrite().1);
        Ok(())
    }

    #[inline]
    pub(crate) fn require_joints_of(&self, skeleton: &Skeleton, what: &'static str) -> Result<()> {
        if self.rig().skeleton().has_same_joints(skeleton) { Ok(()) } else { Err(Error::WrongRig { what }) }
    }
}
