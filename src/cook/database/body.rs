//! Finds the joints, the size and the forward axis of a rig's body.

use crate::anatomy::Anatomy;
use crate::asset::database::{Body, MAX_FEET};
use crate::asset::{Clip, Rig};
use crate::constraints::Setup;
use crate::error::Result;
use crate::math::ground::{heading, wrapped};
use crate::pose::{PlayMode, Playhead, PlayheadOptions, Pose, PoseOptions};
use glam::{Affine3A, Vec3, Vec3Swizzles};
use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

/// A person's leg from the hip to the ankle, in metres.
const PERSONS_LEG: f32 = 0.85;
/// A rest pose that faces within so many radians of an axis is meant to face along it.
const SNAP_ANGLE: f32 = 0.35;

pub(super) struct Figure<'a> {
    pub(super) rig: &'a Arc<Rig>,
    pub(super) setup: &'a Setup,
    pub(super) body: Body,
    /// Each joint at rest, in character space.
    pub(super) rest: Vec<Affine3A>,
    /// The lowest joint that carries all limbs.
    pub(super) hips: usize,
    pub(super) leg_length: f32,
    /// The hip joints and the shoulders, each as the left and the right in a right-handed space.
    pub(super) girdles: Vec<[usize; 2]>,
    /// Each is a shoulder and a wrist.
    pub(super) arms: Vec<[usize; 2]>,
}

fn length_of(pose: &[Affine3A], joints: [usize; 3]) -> f32 {
    let [top, middle, end] = joints.map(|joint| Vec3::from(pose[joint].translation));
    top.distance(middle) + middle.distance(end)
}

impl<'a> Figure<'a> {
    /// `None` if the setup has no leg of any length.
    pub(super) fn new(rig: &'a Arc<Rig>, setup: &'a Setup) -> Option<Self> {
        let (skeleton, anatomy, rest) = (rig.skeleton(), Anatomy::of(rig), rig.placed_rest());
        let chains = setup.parts().legs.iter().take(MAX_FEET).map(|leg| leg.chain);
        let legs = chains.clone().filter_map(|chain| {
            let knee = chain.mid.or(skeleton.parent(chain.end))?;
            Some([chain.root.or(skeleton.parent(knee))?, knee, chain.end])
        });
        let legs: Vec<[usize; 3]> = legs.collect();
        let leg_length = Some(length_of(&rest, *legs.first()?)).filter(|it| (1e-4..1e4).contains(it))?;

        let [left, right] = anatomy.sides.each_ref().map(|side| [side.leg.whole(), side.arm.whole()]);
        let girdles = left.into_iter().zip(right).filter_map(|(left, right)| Some([left?[0], right?[0]]));
        let mut girdles: Vec<[usize; 2]> = girdles.collect();
        let between = |from: usize, to: usize| Vec3::from(rest[to].translation - rest[from].translation);
        let mut across: Vec3 = girdles.iter().map(|&[left, right]| between(right, left)).sum();
        // In a left-handed rig the sides are swapped, which only the toes show.
        let toes = anatomy.sides.iter().filter_map(|side| Some(between(side.leg.whole()?[2], side.leg.toe?)));
        if across.cross(Vec3::Y).normalize_or_zero().dot(toes.sum::<Vec3>()) < -0.05 * leg_length {
            across = -across;
            girdles.iter_mut().for_each(|pair| pair.reverse());
        }
        let tops: Vec<usize> = legs.iter().map(|leg| leg[0]).chain(girdles.concat()).collect();
        let carries_all =
            |&joint: &usize| tops.iter().all(|&top| skeleton.lineage(top).any(|it| it == joint));
        let hips = skeleton.lineage(tops[0]).find(carries_all).or(skeleton.lineage(tops[0]).last())?;

        let forward =
            if across.xz().length() > 1e-3 * leg_length { heading(across.xz()) - FRAC_PI_2 } else { 0.0 };
        let axis = (forward / FRAC_PI_2).round() * FRAC_PI_2;
        let body = Body {
            forward: wrapped(if (forward - axis).abs() < SNAP_ANGLE { axis } else { forward }),
            size: leg_length / PERSONS_LEG,
            feet: chains.map(|chain| chain.end as u32).collect(),
            legs: legs.iter().map(|leg| leg.map(|joint| joint as u32)).collect(),
            chest: anatomy.chest.map(|joint| joint as u32),
        };
        let arms =
            [left[1], right[1]].into_iter().flatten().map(|[shoulder, _, wrist]| [shoulder, wrist]).collect();
        Some(Self { rig, setup, body, rest, hips, leg_length, girdles, arms })
    }

    /// Measures a clip's pose at each time.
    pub(super) fn sample<T>(
        &self,
        clip: &Arc<Clip>,
        times: impl Iterator<Item = f64>,
        mut measure: impl FnMut(&Pose, f64) -> T,
    ) -> Result<Vec<T>> {
        let options = PlayheadOptions { mode: PlayMode::Once, ..PlayheadOptions::default() };
        let mut playhead = Playhead::new(self.rig, clip, options)?;
        let mut pose = Pose::new(self.rig, PoseOptions::default())?;
        let at = |time: f64| {
            playhead.seek(time)?;
            pose.sample(&playhead).map(|()| measure(&pose, time))
        };
        times.map(at).collect()
    }
}

/// A joint's position in character space.
pub(super) fn place(pose: &Pose, joint: usize) -> Vec3 {
    pose.in_character(Some(joint)).translation.into()
}
