//! What is watched on a rig: its knees and elbows, and its soles.

use super::measure::Sample;
use super::measure::bend::{Hinge, bones};
use super::measure::slide::Sole;
use lissom::constraints::{Leg, Setup};
use lissom::glam::{Affine3A, Vec3A};
use lissom::ik::LimitShape;
use lissom::{BlendInput, Clip, LayerMode, Mixer, PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions};
use lissom::{Result, Rig, Skeleton};
use std::sync::Arc;

/// How many poses of each clip show which way the limbs bend.
const BEND_SAMPLES: usize = 8;

pub struct Body {
    pub rig: Arc<Rig>,
    pub setup: Option<Arc<Setup>>,
    pub rest: Sample,
    pub hinges: Vec<Hinge>,
    pub soles: Vec<Sole>,
    /// The height of the ground.
    pub floor: f32,
}

/// Samples one clip alone. An additive one plays over the rest pose.
pub struct ClipSampler {
    pub pose: Pose,
    playhead: Playhead,
    mixer: Option<Mixer>,
}

impl ClipSampler {
    pub fn new(rig: &Arc<Rig>, clip: &Arc<Clip>) -> Result<Self> {
        let mut options = PlayheadOptions::default();
        options.mode = PlayMode::Once;
        Ok(Self {
            pose: Pose::new(rig, PoseOptions::default())?,
            playhead: Playhead::new(rig, clip, options)?,
            mixer: clip.is_additive().then(|| Mixer::new(rig)).transpose()?,
        })
    }

    pub fn at(&mut self, time: f64) -> Result<Sample> {
        self.playhead.seek(time)?;
        match &mut self.mixer {
            Some(mixer) => {
                self.pose.set_rest();
                mixer.layer(&mut self.pose, BlendInput::new(&self.playhead, 1.0), LayerMode::Additive)?;
            }
            None => self.pose.sample(&self.playhead)?,
        }
        Sample::of(&mut self.pose)
    }
}

fn first_child(skeleton: &Skeleton, parent: usize) -> Option<usize> {
    (parent..skeleton.joint_count()).find(|&joint| skeleton.parent(joint) == Some(parent))
}

/// A leg's hip, knee and ankle, if it has two bones.
fn two_bones(skeleton: &Skeleton, leg: &Leg) -> Option<[usize; 3]> {
    let knee = leg.chain.mid.or(skeleton.parent(leg.chain.end))?;
    let hip = leg.chain.root.or(skeleton.parent(knee))?;
    (leg.chain.mid.is_some() || skeleton.parent(knee) == Some(hip)).then_some([hip, knee, leg.chain.end])
}

impl Body {
    /// `hinges` names knees and elbows beside those that the legs and the joints' names give.
    pub fn new(
        rig: &Arc<Rig>,
        setup: Option<Arc<Setup>>,
        hinges: &[String],
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let skeleton = rig.skeleton();
        let rest = Sample::of(&mut Pose::new(rig, PoseOptions::default())?)?;
        let floor = setup.as_ref().map_or(0.0, |setup| setup.parts().footing.floor);
        let legs = setup.as_ref().map_or(Vec::new(), |setup| setup.parts().legs.clone());
        let mut body = Self { rig: rig.clone(), setup, rest, hinges: Vec::new(), soles: Vec::new(), floor };
        body.soles = legs.iter().map(|leg| body.sole(leg)).collect();

        let mut limbs: Vec<_> = legs.iter().filter_map(|leg| two_bones(skeleton, leg)).collect();
        limbs.extend(rig.guess_limbs());
        for name in hinges {
            let joint = skeleton.find_joint(name)?;
            let ends = skeleton.parent(joint).zip(first_child(skeleton, joint));
            let (parent, child) = ends.ok_or(format!("the hinge '{name}' must have a parent and a child"))?;
            limbs.push([parent, joint, child]);
        }
        limbs.sort_by_key(|limb| limb[1]);
        limbs.dedup_by_key(|limb| limb[1]);
        let samples = if limbs.is_empty() { Vec::new() } else { body.poses()? };
        let hinge = |limb: [usize; 3]| {
            let parent = skeleton.parent(limb[1])?;
            body.limited_hinge(limb, parent).or_else(|| Hinge::observed(limb, parent, &samples))
        };
        body.hinges = limbs.into_iter().filter_map(hinge).collect();
        Ok(body)
    }

    /// The rest pose, and a few poses of each clip.
    fn poses(&self) -> Result<Vec<Sample>> {
        let mut samples = vec![self.rest.clone()];
        for clip in self.rig.clips() {
            let mut sampler = ClipSampler::new(&self.rig, clip)?;
            for index in 0..BEND_SAMPLES {
                samples.push(sampler.at(clip.duration() * index as f64 / BEND_SAMPLES as f64)?);
            }
        }
        Ok(samples)
    }

    /// A hinge limit gives the right way to bend: the side on which its range is larger.
    fn limited_hinge(&self, limb: [usize; 3], parent: usize) -> Option<Hinge> {
        let limit = self.setup.as_ref()?.parts().limits.iter().find(|limit| limit.joint == limb[1])?;
        let (side, model) = (limit.twist_min + limit.twist_max, self.rest.transform(limb[1]));
        let axis =
            model.transform_vector3a(limit.frame * Vec3A::X) * side * model.matrix3.determinant().signum();
        let fold = axis.cross(bones(limb, &self.rest)[0]).try_normalize()?;
        (limit.shape == LimitShape::Hinge).then(|| Hinge::new(limb, parent, &self.rest, fold))
    }

    /// The rest pose stands with flat feet on the floor.
    fn sole(&self, leg: &Leg) -> Sole {
        let on_floor = |joint: usize| self.rest.positions[joint].with_y(self.floor);
        let ankle = on_floor(leg.chain.end);
        let to_toe =
            first_child(self.rig.skeleton(), leg.chain.end).map_or(Vec3A::ZERO, |toe| on_floor(toe) - ankle);
        let forward = if to_toe.length() > 1e-3 { to_toe.normalize() } else { Vec3A::Z };
        let footprint = [-leg.heel, leg.ball.unwrap_or(to_toe.length())].map(|along| ankle + forward * along);
        Sole::new(leg.chain.end, &self.rest, footprint)
    }
}

pub fn to_affine(location: lissom::RootTransform) -> Affine3A {
    Affine3A::from_rotation_translation(location.rotation.as_quat(), location.translation.as_vec3())
}
