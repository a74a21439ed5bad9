//! The solve stage, for a lane group and for one character, with the host's turn before it.

use super::lane_buckets::Member;
use super::lane_solver::{self, Ankles};
use super::stage_group::{Failed, LEGS_IN_GROUP, Probes};
use super::stages::StageScratch;
use super::{Actor, Character, Job};
use crate::asset::Rig;
use crate::constraints::{Constraints, Corrected, LaneStack};
use crate::error::Result;
use crate::kernel::batch::{LanePose, WIDEST};
use crate::math::lanes::each;
use crate::math::real::Real;
use crate::math::{Channel, JointGroup, LANES};
use crate::pose::Pose;
use arrayvec::ArrayVec;
use std::sync::Arc;

/// The stacks of a lane group, by lane.
type Stacks<'a> = [Option<&'a mut Constraints>; WIDEST];

/// What a member's stack is solved with, beside its pose.
#[derive(Clone, Copy, Default)]
struct SolveInputs {
    seconds: Option<f64>,
    cuts: u32,
    /// The host has changed the character's own pose, which its lane then no longer has, or layers will change it.
    is_edited: bool,
}

impl<A: Actor> Job<'_, A> {
    /// Poses and solves one character, in its own pose or else in the range's spare one. `posed` is the bucket in
    /// whose slot its animated pose waits, and that slot.
    pub(super) fn pose_and_solve_alone(
        &mut self,
        place: usize,
        seconds: f64,
        posed: Option<(usize, u8)>,
    ) -> Result<()> {
        let (buckets, scratch) = (&self.worker.buckets, &mut self.worker.scratch);
        let posed = posed
            .and_then(|(at, slot)| Some(buckets.slots.get(slot, &buckets.buckets[at].key.as_ref()?.rig)));
        let copy = posed.map(|posed| move |out: &mut [JointGroup]| out.copy_from_slice(posed));
        self.actors[place].lend(|mut character| {
            character.set_own_pose(copy.as_ref().map(|copy| copy as _))?;
            if character.pose.is_none() {
                scratch.spare.reuse_for(character.shown_rig()?, character.cuts());
                let (method, out) = scratch.spare.rewrite();
                match copy {
                    Some(copy) => copy(out),
                    None => character.write_joints(method.kernels, method.skeleton, out),
                }
            }
            if self.has_host_stages {
                probe(&character, character.pose.as_deref().unwrap_or(&scratch.spare), &mut scratch.probes)?;
            }
            Ok(())
        })?;
        self.call_host(A::after_pose, &[place as u32]).pop().map_or(Ok(()), |(_, error)| Err(error))?;
        let spare = &mut self.worker.scratch.spare;
        self.actors[place].lend(|mut character| {
            let seconds = character.take_solve_time(seconds);
            character.solve(spare, seconds)?;
            character.finish(spare.groups());
            Ok(())
        })
    }

    /// Solves the posed members of a bucket in their lanes. Those that cannot be are taken out and solved alone.
    pub(super) fn solve_lane_group(&mut self, at: usize) -> Failed {
        let mut failed = self.hand_out_poses(at);
        let (bucket, scratch) = (&self.worker.buckets.buckets[at], &mut self.worker.scratch);
        let (Some(key), StageScratch { lanes: Some(lanes), spare, corrected, table, .. }) =
            (&bucket.key, scratch)
        else {
            return failed;
        };
        let (members, mut inputs, mut solved) = (&bucket.members, [SolveInputs::default(); WIDEST], 0);
        let has_failed =
            |failed: &Failed, member: &Member| failed.iter().any(|&(place, _)| place == member.place);
        let corrected = &mut corrected[..key.rig.skeleton().rest_groups.len()];
        corrected.fill(Corrected::default());

        let mut lender = Lender { members, failed: &mut failed, inputs: &mut inputs };
        lender.lend_from(self.actors, 0, 0, Default::default(), &mut |stacks, inputs| {
            let (mut together, mut shape) = (ArrayVec::new(), None);
            for (lane, stack) in stacks.into_iter().enumerate().filter(|&(lane, _)| !inputs[lane].is_edited) {
                let Some(stack) = stack.filter(|_| key.rig.placement_parts.is_some()) else { continue };
                // The host may have changed the goals since the character joined its bucket.
                let own = stack.lane_shape();
                if own != 0 && *shape.get_or_insert(own) == own {
                    together.push(LaneStack {
                        stack,
                        lane,
                        seconds: inputs[lane].seconds,
                        cuts: Some(inputs[lane].cuts),
                    });
                }
            }
            solved = lane_solver::solve(lanes, &key.rig, &mut together, (corrected, table));
        });

        for (lane, member) in members.iter().enumerate() {
            if has_failed(&failed, member) {
                continue;
            }
            let outcome = self.actors[member.place as usize].lend(|mut character| {
                if solved >> lane & 1 == 0 {
                    solve_lane_alone(&mut character, inputs[lane], (&mut lanes.pose, lane), spare)?;
                } else if let Some(pose) = &mut character.pose {
                    pose.corrected_by_stack(|pose| take_corrections(pose, (&lanes.pose, lane), corrected));
                }
                character.finish(&[]);
                Ok(())
            });
            failed.extend(outcome.err().map(|error| (member.place, error)));
        }
        failed
    }

    /// Gives each member that has a pose of its own its lane, and then gives the host its turn.
    fn hand_out_poses(&mut self, at: usize) -> Failed {
        let (buckets, scratch, mut failed) = (&self.worker.buckets, &mut self.worker.scratch, Failed::new());
        let (bucket, mut places) = (&buckets.buckets[at], ArrayVec::<_, WIDEST>::new());
        let (Some(key), StageScratch { lanes: Some(lanes), spare, probes, .. }) = (&bucket.key, scratch)
        else {
            return failed;
        };
        let (mut ankles, mut ankles_setup) = (ArrayVec::<Ankles, LEGS_IN_GROUP>::new(), std::ptr::null());
        let mut is_separated = false;
        for (lane, member) in bucket.members.iter().enumerate() {
            let posed =
                member.slot.filter(|_| key.list.is_none()).map(|slot| buckets.slots.get(slot, &key.rig));
            let outcome = self.actors[member.place as usize].lend(|mut character| {
                if posed.is_none() && character.pose.is_some() && !std::mem::replace(&mut is_separated, true)
                {
                    lanes.separate();
                }
                character.set_own_pose(Some(&|out| match posed {
                    Some(posed) => out.copy_from_slice(posed),
                    None => lanes.copy_separated(lane, out),
                }))?;
                character.pose.as_deref_mut().map(Pose::take_change);
                let Some(stack) = character.constraints.as_deref().filter(|_| self.has_host_stages) else {
                    return Ok(());
                };
                if let Some(setup) = stack.setup().map(Arc::as_ptr).filter(|&setup| setup != ankles_setup) {
                    ankles.clear();
                    ankles.extend((0..stack.leg_count()).map(|leg| Ankles::new(lanes, &key.rig, stack, leg)));
                    ankles_setup = setup;
                }
                probe_lane(stack, &ankles, (&lanes.pose, lane), (spare, &key.rig), probes)
            });
            match outcome {
                Ok(()) => {
                    places.push(member.place);
                    probes.ends.push(probes.points.len());
                }
                Err(error) => failed.push((member.place, error)),
            }
        }
        failed.extend(self.call_host(A::after_pose, &places));
        failed
    }
}

/// Borrows the stacks of all members at once. An actor lends its objects only to a closure, so this recurses.
struct Lender<'a> {
    /// By rising place.
    members: &'a [Member],
    failed: &'a mut Failed,
    inputs: &'a mut [SolveInputs; WIDEST],
}

impl Lender<'_> {
    /// `actors` start at the place `first`. It calls `body` once.
    fn lend_from<A: Actor>(
        &mut self,
        actors: &mut [A],
        first: usize,
        lane: usize,
        stacks: Stacks,
        body: &mut dyn FnMut(Stacks, &[SolveInputs; WIDEST]),
    ) {
        let Some(&Member { place, seconds, .. }) = self.members.get(lane) else {
            return body(stacks, self.inputs);
        };
        let Some((actor, rest)) = actors[place as usize - first..].split_first_mut() else { return };
        let (next, mut stacks) = (place as usize + 1, Some(stacks));
        if self.failed.iter().all(|&(other, _)| other != place) {
            let outcome = actor.lend(|mut character| {
                let is_edited = character.pose.as_deref_mut().is_some_and(Pose::take_change)
                    || character.has_late_layers();
                self.inputs[lane] = SolveInputs {
                    seconds: character.take_solve_time(seconds),
                    cuts: character.cuts(),
                    is_edited,
                };
                if let Some(stacks) = stacks.take() {
                    let mut stacks: Stacks = stacks;
                    stacks[lane] = character.constraints;
                    self.lend_from(rest, next, lane + 1, stacks, body);
                }
                Ok(())
            });
            self.failed.extend(outcome.err().map(|error| (place, error)));
        }
        if let Some(stacks) = stacks {
            self.lend_from(rest, next, lane + 1, stacks, body);
        }
    }
}

/// The probes of a character that is alone in its group.
fn probe(character: &Character, pose: &Pose, probes: &mut Probes) -> Result<()> {
    if let Some(stack) = &character.constraints {
        for leg in 0..stack.leg_count() {
            probes.points.push(stack.foot_probe_ahead(pose, leg)?);
        }
    }
    probes.ends.push(probes.points.len());
    Ok(())
}

#[inline(always)]
fn probe_lane(
    stack: &Constraints,
    ankles: &[Ankles],
    (lanes, lane): (&LanePose, usize),
    (spare, rig): (&mut Pose, &Arc<Rig>),
    probes: &mut Probes,
) -> Result<()> {
    for (leg, ankles) in ankles.iter().enumerate().take(stack.leg_count()) {
        if ankles.has(lane) {
            probes.points.push(0f32.outlined(
                #[inline(always)]
                || stack.probes_at(leg, || ankles.of(lane)),
            ));
        } else {
            spare.reuse_for(rig, 0);
            lanes.copy_lane(lane, spare.rewrite().1);
            probes.points.push(stack.foot_probe_ahead(spare, leg)?);
        }
    }
    Ok(())
}

/// Solves a member in a pose, and copies what has changed back into its lane.
fn solve_lane_alone(
    character: &mut Character,
    SolveInputs { seconds, cuts, is_edited }: SolveInputs,
    (lanes, lane): (&mut LanePose, usize),
    spare: &mut Pose,
) -> Result<()> {
    if character.pose.is_none() {
        spare.reuse_for(character.shown_rig()?, cuts);
        lanes.copy_lane(lane, spare.rewrite().1);
    }
    character.solve(spare, seconds)?;
    let pose = character.pose.as_deref().unwrap_or(spare);
    let copy = |joint| lanes.set_lane(lane, joint, &pose.local(joint));
    match is_edited {
        true => (0..pose.joint_count()).for_each(copy),
        false => pose.corrected_joints().for_each(copy),
    }
    Ok(())
}

/// Gives a character's own pose the joints that were corrected in its lane, as a solve of that pose would.
#[inline]
fn take_corrections(pose: &mut Pose, (lanes, lane): (&LanePose, usize), corrected: &[Corrected]) {
    for (group, corrected) in corrected.iter().enumerate() {
        each!(at in [0, 1, 2] => for joint in JointGroup::lanes(corrected.0[at]) {
            let (joint, channel) = (group * LANES + joint, Channel::ALL[at]);
            pose.correct_channel(joint, channel, lanes.get_lane(lane, joint, channel));
        });
    }
}
