//! One step of a system, for any number of lanes.
//!
//! Each row is integrated, then its links are relaxed, and then its limits and collisions give its joints' rotations.

use super::clock::Past;
use super::collider::Collider;
use super::layout::{BLOCKS, MAX_COLLIDERS, MAX_FRAMES, Row, SpringSystem};
use crate::constraints::post_solve::PosedJoints;
use crate::kernel::prefetch;
use crate::math::fields::{Access, FieldRow, Fields, OneLane, SomeLanes, lane_struct};
use crate::math::real::{Choose, F32s, Mask, Real};
use crate::math::spatial::{Affine, Quaternion, Similarity, Trs, Vector};
use crate::math::{LANES, Transform};
use arrayvec::ArrayVec;
use fearless_simd::{Level, prelude::*};

const LINK_ITERATIONS: usize = 2;
/// The share of its length by which a settling tail moves along its force in a step.
const SETTLING_PACE: f32 = 0.3;
/// The most metres that it moves in a row with colliders, so that it does not pass through them.
const CAREFUL_PACE: f32 = 0.04;
/// Adding and subtracting this rounds away what would decay into subnormal numbers, which are slow.
const ROUNDER: f32 = 1.0 / 1024.0;

lane_struct! {
    /// A joint's settings for one step. Lengths are in the joint's units. All are zero in a spare lane.
    pub(super) struct Parameters<L> {
        pub(super) axis: Vector<L>,
        pub(super) length: L,
        /// The share of its length by which the tail is drawn along the animated direction.
        pub(super) pull: L,
        /// The shares of its speed that the tail keeps.
        pub(super) after_damping: L,
        pub(super) after_drag: L,
        /// The metres that gravity adds to a step, and the seconds for which the wind acts in it.
        pub(super) gravity: Vector<L>,
        pub(super) wind: L,
        pub(super) inertia: L,
        pub(super) radius: L,
        pub(super) limit_cosine: L,
        pub(super) limit_sine: L,
        /// The furthest that it may be from its two neighbours; zero for none.
        pub(super) first_link: L,
        pub(super) second_link: L,
    }
}

lane_struct! {
    /// A joint's state, in character space.
    pub(super) struct Particle<L> {
        head: Vector<L>,
        tail: Vector<L>,
        /// In metres a step.
        velocity: Vector<L>,
        /// The joint's animated transform, and the turn in its parent's space that the spring adds.
        local: Similarity<L>,
        bend: Quaternion<L>,
    }
}

lane_struct! {
    /// A joint between the phases of a step.
    struct Swinging<L> {
        /// It comes first, for its neighbours to read.
        tail: Vector<L>,
        /// The joint before it bends, and the direction and length of its bone.
        frame: Similarity<L>,
        axis: Vector<L>,
        length: L,
        /// Where the tail was.
        start: Vector<L>,
    }
}

impl Parameters {
    pub(super) const ROWS: usize = <Self as Fields<f32>>::COUNT;
}

impl Particle {
    pub(super) const ROWS: usize = <Self as Fields<f32>>::COUNT;
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum StepKind {
    /// Settling, from the animated directions.
    Starting,
    /// Creeping towards rest, with no velocity.
    Settling,
    /// Moving, with the velocity of the body.
    Joining,
    Moving,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) kind: StepKind,
    /// Its moment, from 0 at the last step to 1 at the frame's pose.
    pub(super) share: f32,
    /// It changes no state, and is shown by this share.
    pub(super) trial: Option<f32>,
    /// It is written to the pose, at this weight.
    pub(super) shown_weight: Option<f32>,
    /// Takes a point that stands still in the world from the last step's character space to this one's.
    pub(super) drift: Similarity,
    /// In metres a second.
    pub(super) wind: Vector,
    /// Turns gravity.
    pub(super) tilt: Option<Quaternion>,
    pub(super) placement: Similarity,
    pub(super) simd: Option<Level>,
}

/// A bundle's values in the row under way, for one block of lanes.
#[derive(Default)]
struct Block {
    locals: [FieldRow; 10],
    /// The joints above the row, and after it the row's own.
    parents: [FieldRow; <Similarity as Fields<f32>>::COUNT],
    swinging: [FieldRow; <Swinging as Fields<f32>>::COUNT],
    /// The tails on either side, and at the end the rotations to show.
    exchange: [FieldRow; 6],
}

/// What all rows of a step share.
struct Scene<'a> {
    step: &'a Step,
    colliders: ArrayVec<Collider, MAX_COLLIDERS>,
    frames: ArrayVec<Similarity, MAX_FRAMES>,
    /// Where a point without inertia goes, if it moves; and how much further one goes that has all its inertia.
    carried: Option<Affine>,
    drift: Affine,
}

impl Step {
    /// Says whether all that it has shown is finite.
    pub(super) fn take(&self, system: &SpringSystem, past: &mut Past, pose: &mut dyn PosedJoints) -> bool {
        macro_rules! take_at {
            ($simd:expr) => {
                $simd.vectorize(
                    #[inline(always)]
                    || self.take_in_lanes($simd, system, past, pose),
                )
            };
        }
        match self.simd {
            None => self.take_with(OneLane, 1, system, past, pose),
            // SSE4.2 gains little here, so it shares the code of SSE2.
            #[cfg(target_arch = "x86_64")]
            Some(Level::Avx512(simd)) => take_at!(simd),
            #[cfg(target_arch = "x86_64")]
            Some(Level::Avx2(simd)) => take_at!(simd),
            #[cfg(target_arch = "x86_64")]
            Some(level) => level.as_sse2().is_some_and(|simd| take_at!(simd)),
            #[cfg(not(target_arch = "x86_64"))]
            Some(level) => fearless_simd::dispatch!(level, simd => take_at!(simd)),
        }
    }

    #[inline(always)]
    fn take_in_lanes<S: Simd>(
        &self,
        simd: S,
        system: &SpringSystem,
        past: &mut Past,
        pose: &mut dyn PosedJoints,
    ) -> bool {
        self.take_with::<F32s<S>, _>(|first| SomeLanes(simd, first), S::f32s::LEN, system, past, pose)
    }

    /// `from_lane` gives access to `width` lanes.
    #[inline(always)]
    fn take_with<L: Real, A: Access<L>>(
        &self,
        from_lane: impl Fn(usize) -> A,
        width: usize,
        system: &SpringSystem,
        past: &mut Past,
        pose: &mut dyn PosedJoints,
    ) -> bool {
        let (colliders, frames) = (ArrayVec::new(), ArrayVec::new());
        let mut scene = Scene { step: self, colliders, frames, carried: None, drift: Affine::default() };
        0f32.outlined(
            #[inline(always)]
            || scene.place_carriers(system, past, pose),
        );
        let (mut blocks, mut is_sound) = (ArrayVec::<Block, BLOCKS>::new(), true);
        for bundle in &system.bundles {
            while blocks.len() < bundle.parents.len().div_ceil(LANES) {
                blocks.push(Block::default());
            }
            for (lane, &parent) in bundle.parents.iter().enumerate() {
                scene.frames[parent].store(OneLane(lane), &mut blocks[lane / LANES].parents);
            }
            for row in &bundle.rows {
                // In a crowd, the next row is not in the cache.
                let blocks_here = row.joints.len().div_ceil(LANES);
                past.particles
                    .iter()
                    .skip(row.first_block + blocks_here)
                    .take(blocks_here)
                    .for_each(prefetch);
                let parts =
                    (0..row.joints.len().div_ceil(width)).map(|part| (part * width, part * width / LANES));
                for (joints, block) in row.joints.chunks(LANES).zip(&mut blocks) {
                    pose.gather(joints, &mut block.locals);
                }
                for (lane, block) in parts.clone() {
                    let (parameters, particles) = (
                        &system.parameters[row.first_block + block],
                        &mut past.particles[row.first_block + block],
                    );
                    scene.integrate(from_lane(lane), row, parameters, particles, &mut blocks[block]);
                }
                for _ in 0..if row.neighbours.is_empty() { 0 } else { LINK_ITERATIONS } {
                    exchange_tails(row, &mut blocks);
                    for (lane, block) in parts.clone() {
                        scene.relax_links(
                            from_lane(lane),
                            (row, block),
                            &system.parameters[row.first_block + block],
                            &mut blocks[block],
                        );
                    }
                }
                for (lane, block) in parts {
                    let (parameters, particles) = (
                        &system.parameters[row.first_block + block],
                        &mut past.particles[row.first_block + block],
                    );
                    is_sound &= scene.finish(
                        from_lane(lane),
                        (row, block),
                        parameters,
                        particles,
                        &mut blocks[block],
                    );
                }
                for &lane in &row.forks {
                    scene.frames.push(Similarity::load(OneLane(lane), &blocks[lane / LANES].parents));
                }
                for (joints, block) in
                    row.joints.chunks(LANES).zip(&blocks).filter(|_| self.shown_weight.is_some())
                {
                    let [rotations @ .., _, _] = &block.exchange;
                    pose.scatter(joints, rotations);
                }
            }
        }
        is_sound
    }
}

#[inline(never)]
fn exchange_tails(row: &Row, blocks: &mut [Block]) {
    for (lane, sides) in row.neighbours.iter().enumerate() {
        for (side, other) in sides.map(usize::from).into_iter().enumerate() {
            let tail = Vector::<f32>::load(OneLane(other), &blocks[other / LANES].swinging);
            tail.store(OneLane(lane), &mut blocks[lane / LANES].exchange[3 * side..]);
        }
    }
}

#[inline(always)]
fn splat<L: Real>(like: L, Affine { x, y, z, translation }: &Affine) -> Affine<L> {
    let (x, y, z) = (
        Vector::splat(like, (*x).into()),
        Vector::splat(like, (*y).into()),
        Vector::splat(like, (*z).into()),
    );
    Affine { x, y, z, translation: Vector::splat(like, (*translation).into()) }
}

#[inline(always)]
fn with_length<L: Real>(vector: Vector<L>, length: L) -> Vector<L> {
    vector * (length / vector.length_squared().at_least(1e-30).root())
}

/// A joint's rotation with a share of a bend.
#[cfg_attr(not(debug_assertions), inline(always))]
fn bent<L: Real>(rotation: Quaternion<L>, bend: Quaternion<L>, weight: f32) -> Quaternion<L> {
    let bend = if weight < 1.0 { Quaternion::identity(bend.w).nlerp(bend, bend.w.all(weight)) } else { bend };
    (bend * rotation).renormalized()
}

/// Writes the last step's bends to a pose, for a frame in which no time passes.
pub(super) fn show(system: &SpringSystem, past: &Past, pose: &mut dyn PosedJoints, weight: f32) {
    for row in system.rows() {
        for (lane, joint) in row.joints.iter().map(|&joint| usize::from(joint)).enumerate() {
            let Particle { bend, .. } =
                Fields::load(OneLane(lane), &past.particles[row.first_block + lane / LANES]);
            let local = pose.local(joint);
            let rotation = bent(local.rotation.into(), bend, weight);
            if rotation.w.is_finite() {
                pose.set_local(joint, &Transform { rotation: rotation.into(), ..local });
            }
        }
    }
}

impl Scene<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn place_carriers(&mut self, system: &SpringSystem, past: &mut Past, pose: &dyn PosedJoints) {
        let Step { share, trial, drift, placement, .. } = *self.step;
        self.frames.push(placement);
        for (&(joint, parent), last) in system.carriers.iter().zip(&mut past.carriers) {
            let local = last.towards(&Similarity::of_local(&pose.local(joint)), share);
            self.frames.push(self.frames[parent].child(&local));
            *last = if trial.is_some() { *last } else { local };
        }
        for (frame, collider) in &system.colliders {
            self.colliders.push(frame.map_or(
                *collider,
                #[inline(always)]
                |at| collider.placed(&self.frames[at]),
            ));
        }

        let mut carried = Affine::from(glam::Affine3A::IDENTITY);
        if let Some(centre) = system.centre.map(|frame| self.frames[frame]) {
            carried = centre.child(&past.centre.inverse()).to_affine().into();
            (self.carried, past.centre) = (Some(carried), if trial.is_some() { past.centre } else { centre });
        }
        let Affine { x, y, z, translation } = drift.to_affine().into();
        self.drift = Affine {
            x: x - carried.x,
            y: y - carried.y,
            z: z - carried.z,
            translation: translation - carried.translation,
        };
    }

    /// Moves the tails by their velocities and forces.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn integrate<L: Real>(
        &self,
        lanes: impl Access<L>,
        row: &Row,
        parameters: &[FieldRow],
        particles: &mut [FieldRow],
        block: &mut Block,
    ) {
        let (step, own, last) =
            (self.step, Parameters::<L>::load(lanes, parameters), Particle::<L>::load(lanes, particles));
        let (like, is_used) = (own.length, own.length.is_set());
        let Trs { translation, rotation, scale } = Fields::load(lanes, &block.locals);
        let one = Vector::splat(like, glam::Vec3::ONE);
        let mut local = Similarity::of_parts(translation, rotation, scale.when(is_used, one)).0;
        if step.kind != StepKind::Starting {
            local = last.local.towards(&local, step.share);
        }
        let frame = Similarity::<L>::load(lanes, &block.parents).child(&local);
        let (head, length) = (frame.translation, own.length * frame.scale.abs());
        let axis = frame.rotation.rotate(own.axis).negated_where(frame.scale.lt(0.0));

        let mut gravity = own.gravity;
        if let Some(tilt) = step.tilt {
            gravity = Quaternion::splat(like, tilt.into()).rotate(gravity);
        }
        let (force, wind) =
            (axis * (own.pull * length) + gravity, Vector::splat(like, step.wind.into()) * own.wind);
        let (mut start, mut velocity, mut last_head) = (last.tail, last.velocity, last.head);
        let bone = if matches!(step.kind, StepKind::Starting | StepKind::Settling) {
            let bone = if step.kind == StepKind::Starting { axis * length } else { last.tail - last.head };
            let pace = (length * SETTLING_PACE).at_most(if row.contacts.is_empty() {
                f32::MAX
            } else {
                CAREFUL_PACE
            });
            bone + (force + wind * (-own.after_drag + 1.0)).normalized() * pace
        } else {
            if let Some(carried) = &self.carried {
                let carried = splat(like, carried);
                (start, velocity, last_head) =
                    (carried.point(start), carried.vector(velocity), carried.point(last_head));
            }
            let drift = splat(like, &self.drift);
            start = start + drift.point(last.tail) * own.inertia;
            velocity = velocity + drift.vector(last.velocity) * own.inertia;
            let of_head = head - (last_head + drift.point(last.head) * own.inertia);
            velocity = if step.kind == StepKind::Joining {
                of_head
            } else {
                of_head.lerp(velocity, own.after_damping)
            };
            (start - head) + wind.lerp(velocity, own.after_drag) + force
        };
        let rounder = one * like.all(ROUNDER);
        let tail = head + with_length((bone + rounder) - rounder, length);
        Swinging { tail, frame, axis, length, start }.store(lanes, &mut block.swinging);
        if step.trial.is_none() {
            Particle { head, local, ..last }.store(lanes, particles);
        }
    }

    /// Draws neighbours together, and pushes the links between them out of spheres and capsules.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn relax_links<L: Real>(
        &self,
        lanes: impl Access<L>,
        (row, at): (&Row, usize),
        parameters: &[FieldRow],
        block: &mut Block,
    ) {
        let (own, Swinging { tail, frame, length, .. }) =
            (Parameters::<L>::load(lanes, parameters), Swinging::<L>::load(lanes, &block.swinging));
        let (scale, mut moved) = (frame.scale.abs(), tail);
        for side in 0..2 {
            let longest = if side == 0 { own.first_link } else { own.second_link } * scale;
            let span = Vector::<L>::load(lanes, &block.exchange[3 * side..]) - tail;
            let distance = span.length().at_least(1e-10);
            let mut shift = span * ((distance - longest).at_least(0.0) / distance * 0.5);
            for contact in row.contacts.iter().filter(|contact| !contact.is_inside) {
                if let Collider::Round(round) = &self.colliders[contact.collider] {
                    let pushed = shift + round.push_link(tail, span, own.radius * scale);
                    shift = pushed.when(lanes.load(&contact.lanes[at]).is_set(), shift);
                }
            }
            moved = (moved + shift).when(longest.is_set(), moved);
        }
        let moved = frame.translation + with_length(moved - frame.translation, length);
        moved.when((own.first_link + own.second_link).is_set(), tail).store(lanes, &mut block.swinging);
    }

    /// Applies limits and collisions, and turns the joints to their tails. Says whether what it shows is finite.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn finish<L: Real>(
        &self,
        lanes: impl Access<L>,
        (row, at): (&Row, usize),
        parameters: &[FieldRow],
        particles: &mut [FieldRow],
        block: &mut Block,
    ) -> bool {
        let (step, own) = (self.step, Parameters::<L>::load(lanes, parameters));
        let Swinging { mut tail, frame, axis, length, start } = Swinging::<L>::load(lanes, &block.swinging);
        let (head, is_used) = (frame.translation, own.length.is_set());
        let is_beyond = (tail - head).dot(axis).lt(own.limit_cosine * length) & is_used;
        if is_beyond.any() {
            let aside = (tail - head).rejected_from(axis).normalized();
            tail = (head + (axis * own.limit_cosine + aside * own.limit_sine) * length).when(is_beyond, tail);
        }
        let radius = own.radius * frame.scale.abs();
        for contact in &row.contacts {
            let applies = lanes.load(&contact.lanes[at]).is_set();
            if let Some((depth, normal)) =
                self.colliders[contact.collider].push((tail, radius), contact.is_inside, applies)
            {
                let is_hit = depth.is_set() & applies;
                if is_hit.any() {
                    tail = (head + with_length(tail - head + normal * depth, length)).when(is_hit, tail);
                }
            }
        }

        let bone = tail - head;
        let turn =
            Quaternion::new(axis.cross(bone), (length + axis.dot(bone)).at_least(length * 1e-6 + 1e-15))
                .normalized();
        let bend =
            Quaternion::new(Similarity::<L>::load(lanes, &block.parents).rotation.unrotate(turn.xyz), turn.w);
        Similarity { rotation: turn * frame.rotation, ..frame }.store(lanes, &mut block.parents);
        let (last, mut shown) = (Particle::<L>::load(lanes, particles), bend);
        match step.trial {
            Some(share) => shown = last.bend.nlerp(bend, length.all(share)),
            None => Particle { tail, velocity: tail - start, bend, ..last }.store(lanes, particles),
        }
        let Some(weight) = step.shown_weight else { return true };
        let animated = Trs::<L>::load(lanes, &block.locals).rotation;
        let rotation = bent(animated, shown, weight);
        let is_finite = rotation.dot(rotation).finite();
        rotation.when(is_finite, animated).store(lanes, &mut block.exchange);
        !(!is_finite & is_used).any()
    }
}
