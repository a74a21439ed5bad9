//! One character's step, with a chain in each SIMD lane.

use super::layout::{BLOCKS, MAX_COLLIDERS, MAX_FRAMES, Row, SpringSystem};
use super::past::{BEND, HEAD, Head, Past, TAIL, Tail};
use super::scene::{Carriers, Motion, Step};
use super::step::{LINK_ITERATIONS, Parameters, Scene, StepKind, Swinging, bent};
use crate::constraints::post_solve::{PosedJoints, StageFrame};
use crate::math::fields::{Access, FieldRow, Fields, OneLane, SomeLanes, inlined, write_floats};
use crate::math::real::{Choose, F32s, Mask, Real};
use crate::math::spatial::{Quaternion, Similarity, Trs, Vector};
use crate::math::{LANES, Transform};
use arrayvec::ArrayVec;
use fearless_simd::prelude::*;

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

/// Reads and writes a register at any place of a list.
trait Unaligned<L>: Access<L> {
    const WIDTH: usize;

    fn read(self, floats: &[f32]) -> L;
    fn write(self, value: L, floats: &mut [f32]);
}

impl Unaligned<f32> for OneLane {
    const WIDTH: usize = 1;

    fn read(self, floats: &[f32]) -> f32 {
        floats[0]
    }

    fn write(self, value: f32, floats: &mut [f32]) {
        floats[0] = value;
    }
}

impl<S: Simd> Unaligned<F32s<S>> for SomeLanes<S> {
    const WIDTH: usize = S::f32s::LEN;

    #[inline(always)]
    fn read(self, floats: &[f32]) -> F32s<S> {
        F32s(S::f32s::from_slice(self.0, &floats[..Self::WIDTH]))
    }

    #[inline(always)]
    fn write(self, value: F32s<S>, floats: &mut [f32]) {
        value.0.store_slice(&mut floats[..Self::WIDTH]);
    }
}

/// The state of the joints in a register.
struct State<'a, A> {
    lanes: A,
    /// From the first of these joints on.
    floats: &'a mut [f32],
    stride: usize,
}

impl<A> State<'_, A> {
    #[inline(always)]
    fn load<L, T: Fields<L>>(&self, mut field: usize) -> T
    where
        A: Unaligned<L>,
    {
        T::build(&mut inlined(
            #[inline(always)]
            || {
                field += 1;
                self.lanes.read(&self.floats[(field - 1) * self.stride..])
            },
        ))
    }

    /// The other lanes hold the joints of later rows.
    #[inline(always)]
    fn store<L: Real>(&mut self, mut field: usize, is_used: L::Mask, value: impl Fields<L>)
    where
        A: Unaligned<L>,
    {
        value.visit(&mut inlined(
            #[inline(always)]
            |value: L| {
                let floats = &mut self.floats[field * self.stride..];
                self.lanes.write(value.when(is_used, self.lanes.read(floats)), floats);
                field += 1;
            },
        ));
    }
}

/// The same struct in every lane.
#[inline(always)]
pub(super) fn splat<L: Real, A: Fields<f32>, B: Fields<L>>(like: L, value: &A) -> B {
    let (mut floats, mut at) = ([0.0; 36], 0);
    write_floats(value, &mut floats);
    B::build(&mut inlined(
        #[inline(always)]
        || {
            at += 1;
            like.all(floats[at - 1])
        },
    ))
}

/// What a step is taken on.
pub(super) struct Alone<'a> {
    pub(super) system: &'a SpringSystem,
    pub(super) past: &'a mut Past,
    pub(super) pose: &'a mut dyn PosedJoints,
    pub(super) frame: &'a StageFrame<'a>,
}

impl Alone<'_> {
    /// Says whether all that it has shown is finite.
    pub(super) fn take(&mut self, step: &Step, kind: StepKind) -> bool {
        macro_rules! take_at {
            ($simd:expr) => {
                $simd.vectorize(
                    #[inline(always)]
                    || self.take_with(|first| SomeLanes($simd, first), step, kind),
                )
            };
        }
        match self.frame.simd {
            None => self.take_with(OneLane, step, kind),
            // Half-empty registers would only make square roots and divisions slower.
            #[cfg(target_arch = "x86_64")]
            Some(fearless_simd::Level::Avx512(simd)) if self.system.widest_row > LANES / 2 => take_at!(simd),
            // SSE4.2 gains little here, so it shares the code of SSE2.
            #[cfg(target_arch = "x86_64")]
            Some(level) => match level.as_avx2() {
                Some(simd) => take_at!(simd),
                None => level.as_sse2().is_some_and(|simd| take_at!(simd)),
            },
            #[cfg(not(target_arch = "x86_64"))]
            Some(level) => fearless_simd::dispatch!(level, simd => take_at!(simd)),
        }
    }

    /// Writes the last step's bends to the pose, for a frame in which no time passes.
    pub(super) fn show(&mut self, weight: f32) {
        let (floats, stride) = (self.past.parts().1, self.system.stride);
        for (at, &joint) in self.system.rows().flat_map(|row| &row.joints).enumerate() {
            let bend: Quaternion = State { lanes: OneLane(0), floats: &mut floats[at..], stride }.load(BEND);
            let local = self.pose.local(joint.into());
            let rotation = bent(local.rotation.into(), bend, weight);
            if rotation.w.is_finite() {
                self.pose.set_local(joint.into(), &Transform { rotation: rotation.into(), ..local });
            }
        }
    }

    #[inline(never)]
    fn place(&mut self, step: &Step, carriers: &mut Carriers<f32, MAX_FRAMES, MAX_COLLIDERS>) -> Motion {
        0f32.outlined(
            #[inline(always)]
            || {
                let (past, is_real) = (&mut self.past.carriers, step.trial == 0.0);
                carriers.place(
                    self.system,
                    self.frame.placement,
                    #[inline(always)]
                    |at, joint| {
                        let now = Similarity::of_local(&self.pose.local(joint));
                        let local = if step.interpolates() { step.between(&past[at], now) } else { now };
                        past[at] = if is_real { local } else { past[at] };
                        local
                    },
                );
                let last = &mut past[self.system.carriers.len()];
                let centres = self.system.centre.map(|frame| [*last, carriers.frames[frame]]);
                *last = centres.filter(|_| is_real).map_or(*last, |[_, now]| now);
                step.motion(centres)
            },
        )
    }

    /// `from_lane` gives access to a register of lanes.
    #[inline(always)]
    fn take_with<L: Real, A: Unaligned<L>>(
        &mut self,
        from_lane: impl Fn(usize) -> A,
        step: &Step,
        kind: StepKind,
    ) -> bool {
        let mut carriers = Carriers { frames: ArrayVec::new(), colliders: ArrayVec::new() };
        let (motion, system) = (self.place(step, &mut carriers), self.system);
        let (like, has_centre) = (from_lane(0).load(&FieldRow::default()), system.centre.is_some());
        let scene = Scene { step: splat(like, step), motion: splat(like, &motion), kind, has_centre };
        let (floats, stride, is_real) = (self.past.parts().1, system.stride, step.trial == 0.0);
        let (mut blocks, mut is_sound) = (ArrayVec::<Block, BLOCKS>::new(), true);
        let mut unshown: &[u16] = &[];
        for bundle in &system.bundles {
            while blocks.len() < bundle.parents.len().div_ceil(LANES) {
                blocks.push(Block::default());
            }
            for (lane, &parent) in bundle.parents.iter().enumerate() {
                carriers.frames[parent].store(OneLane(lane), &mut blocks[lane / LANES].parents);
            }
            for row in &bundle.rows {
                // In this order, neither copy waits for the arithmetic before it, nor the arithmetic for a copy.
                for (joints, block) in row.joints.chunks(LANES).zip(&mut blocks) {
                    self.pose.gather(joints, &mut block.locals);
                }
                scatter(self.pose, unshown, &blocks);
                unshown = if step.weight > 0.0 { &row.joints } else { &[] };

                let parts = (0..row.joints.len()).step_by(A::WIDTH);
                for lane in parts.clone() {
                    let (lanes, block) = (from_lane(lane), &mut blocks[lane / LANES]);
                    let own =
                        Parameters::<L>::load(lanes, &system.parameters[row.first_block + lane / LANES]);
                    let mut state = State { lanes, floats: &mut floats[row.first_joint + lane..], stride };
                    let last: (Head<L>, Tail<L>) = (state.load(HEAD), state.load(TAIL));
                    let joint = (Fields::load(lanes, &block.parents), Fields::load(lanes, &block.locals));
                    let (swinging, head) = scene.integrate(row, &own, joint, last);
                    swinging.store(lanes, &mut block.swinging);
                    if is_real {
                        state.store(HEAD, own.length.is_set(), head);
                    }
                }
                for _ in 0..if row.neighbours.is_empty() { 0 } else { LINK_ITERATIONS } {
                    exchange_tails(row, &mut blocks);
                    for lane in parts.clone() {
                        let (lanes, at, block) = (from_lane(lane), lane / LANES, &mut blocks[lane / LANES]);
                        let own = Parameters::<L>::load(lanes, &system.parameters[row.first_block + at]);
                        let sides =
                            [Fields::load(lanes, &block.exchange), Fields::load(lanes, &block.exchange[3..])];
                        let tail = Swinging::<L>::load(lanes, &block.swinging).linked(
                            &own,
                            sides,
                            (row, &carriers.colliders),
                            #[inline(always)]
                            |contact| lanes.load(&contact.lanes[at]).is_set(),
                        );
                        tail.store(lanes, &mut block.swinging);
                    }
                }
                for lane in parts {
                    let (lanes, at, block) = (from_lane(lane), lane / LANES, &mut blocks[lane / LANES]);
                    let own = Parameters::<L>::load(lanes, &system.parameters[row.first_block + at]);
                    let mut state = State { lanes, floats: &mut floats[row.first_joint + lane..], stride };
                    let (frame, tail, bend) = Swinging::<L>::load(lanes, &block.swinging).finished(
                        &own,
                        Similarity::<L>::load(lanes, &block.parents).rotation,
                        (row, &carriers.colliders),
                        #[inline(always)]
                        |contact| lanes.load(&contact.lanes[at]).is_set(),
                    );
                    frame.store(lanes, &mut block.parents);
                    let is_used = own.length.is_set();
                    if step.weight > 0.0 {
                        let animated = Trs::<L>::load(lanes, &block.locals).rotation;
                        let (rotation, is_finite) = scene.shown(animated, state.load(BEND), bend);
                        rotation.store(lanes, &mut block.exchange);
                        is_sound &= !(!is_finite & is_used).any();
                    }
                    if is_real {
                        state.store(TAIL, is_used, tail);
                        state.store(BEND, is_used, bend);
                    }
                }
                for &lane in &row.forks {
                    carriers.frames.push(Similarity::load(OneLane(lane), &blocks[lane / LANES].parents));
                }
            }
        }
        scatter(self.pose, unshown, &blocks);
        is_sound
    }
}

#[inline(always)]
fn scatter(pose: &mut dyn PosedJoints, joints: &[u16], blocks: &[Block]) {
    for (joints, Block { exchange: [rotations @ .., _, _], .. }) in joints.chunks(LANES).zip(blocks) {
        pose.scatter(joints, rotations);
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
