//! Runs foot placement, and fades the goals whose targets it gives. The general pass does so through this code too.

use super::Target;
use super::members::Members;
use crate::constraints::fade::Fade;
use crate::constraints::feet::{self, FootGoal, FootTarget, LegPose, LegSetup, SolveContext};
use crate::math::fields::{Fields, lane_struct};
use crate::math::real::Real;
use crate::math::spatial::{Affine, Quaternion, Similarity, Vector};
use arrayvec::ArrayVec;

lane_struct! {
    struct Inputs<L> {
        world: Affine<L>,
        inverse: Affine<L>,
        seconds: L,
        /// Whether the feet act at the character's LOD, and the share of their weight that their label leaves.
        acts: L,
        share: L,
    }
}

lane_struct! {
    struct Faded<L> {
        fade: Fade<L>,
        is_resolved: L,
    }
}

/// The targets of the goals of up to `LEGS` legs and their pelvis.
pub(in crate::constraints) struct FeetTargets<L, const LEGS: usize> {
    legs: ArrayVec<Target<L>, LEGS>,
    pelvis: Option<Target<L>>,
}

impl<L: Real, const LEGS: usize> FeetTargets<L, LEGS> {
    #[inline(always)]
    pub(in crate::constraints) fn new() -> Self {
        Self { legs: ArrayVec::new(), pelvis: None }
    }

    #[inline(always)]
    pub(in crate::constraints) fn of(&self, part: FootGoal) -> Target<L> {
        let pelvis = || self.pelvis.expect("a setup with goals for its pelvis has one");
        match part {
            FootGoal::Place(leg) | FootGoal::Turn(leg) => self.legs[usize::from(leg)],
            FootGoal::Drop => pelvis(),
            FootGoal::Lean => Target { position: pelvis().rotation.to_vector(), ..pelvis() },
        }
    }
}

/// `model` gives an animated joint in character space, and is passed its parent where that is known.
#[inline(always)]
pub(in crate::constraints) fn place_feet<'m, L: Real, const LEGS: usize>(
    members: &mut impl Members<'m, L>,
    setup: &LegSetup,
    out: &mut FeetTargets<L, LEGS>,
    mut model: impl FnMut(usize, Option<Similarity<L>>) -> Similarity<L>,
) {
    let goal = &members.first().goals.feet[0].goal;
    let (label, max_lod, ease, goals) =
        (goal.label, goal.max_lod, [goal.ease_in, goal.ease_out], members.first().goals.feet.len());
    let Inputs { world, inverse, seconds, acts, share }: Inputs<L> = members.gather(|member| Inputs {
        world: member.world.transform.into(),
        inverse: member.world.inverse.into(),
        seconds: member.seconds,
        acts: (member.progress.lod <= max_lod).into(),
        share: member.labels.share(label),
    });
    let zero = seconds.all(0.0);
    let (mut legs, mut fades) = (ArrayVec::<_, LEGS>::new(), ArrayVec::<Fade<L>, LEGS>::new());
    let mut targets = ArrayVec::<_, LEGS>::new();
    let pelvis = match setup.pelvis {
        Some(pelvis) if setup.leans() => model(pelvis, None).translation,
        _ => Vector::zero(zero),
    };
    for (leg, rest) in setup.rest_legs.iter().enumerate() {
        // The legs usually hang from one joint, which is then computed once.
        let mut above = None;
        if let Some(&parent) = rest.lineage.get(rest.bones + 1) {
            above = Some(model(parent, None));
        }
        let (mut hip, mut length) = (Vector::zero(zero), zero);
        for (link, &joint) in rest.lineage[..=rest.bones].iter().rev().enumerate() {
            let placed = model(joint, above);
            match above.replace(placed).filter(|_| link > 0) {
                Some(above) => length = length + (placed.translation - above.translation).length(),
                None => hip = placed.translation,
            }
        }
        let ankle = above.expect("a leg has joints");
        fades.push(members.gather(|member| member.goals.foot_states[2 * leg].fade));
        legs.push(LegPose { hip, ankle, length, weight: fades[leg].weight });
        targets.push(FootTarget::filled(zero));
    }
    let context = SolveContext { world, inverse, seconds };
    let pelvis = members.with_feet(
        #[inline(always)]
        |body, states| {
            seconds.outlined(
                #[inline(always)]
                || feet::place(setup, body, states, &legs, pelvis, &context, &mut targets),
            )
        },
    );

    // A leg's two goals fade as one, and so do the pelvis's.
    for first in (0..goals).step_by(2) {
        let (position, rotation, backing, mut fade): (_, Quaternion<L>, _, _) = match targets.get(first / 2) {
            Some(foot) => (foot.position, foot.rotation, foot.backing, fades[first / 2]),
            None => {
                let fade = members.gather(|member| member.goals.foot_states[first].fade);
                (Vector::new(zero, -pelvis.drop, zero), pelvis.rotation, pelvis.backing, fade)
            }
        };
        fade.follow(backing * acts * share, seconds, [zero.all(ease[0]), zero.all(ease[1])]);
        let is_resolved = (backing * acts).is_set();
        members.scatter(&Faded { fade, is_resolved: zero.flag(is_resolved) }, |member, faded: Faded| {
            for state in member.goals.foot_states[first..].iter_mut().take(2) {
                member.progress.has_faded |= state.set_fade(faded.fade, faded.is_resolved > 0.0);
            }
        });
        let is_active = zero.flag(is_resolved | fade.weight.is_set());
        let target = Target { position, rotation, weight: fade.weight, is_active };
        if first / 2 < targets.len() { out.legs.push(target) } else { out.pelvis = Some(target) }
    }
}
