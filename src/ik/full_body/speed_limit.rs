//! Limits how fast a stack's full-body correction changes.
//!
//! Where a limb can reach a goal in two ways, the solve switches between them within a frame. The stack then shows a pose
//! on the way from its last correction to the new one. The allowed step grows with the goals' own movement, so a fast
//! target is still followed at once.

use super::pull::{MAX_PULLS, Pull, PullKind};
use super::refine::ROOT_SHIFT;
use super::task::firmness;
use super::tree::{MAX_NODES, Tree};
use crate::error::Result;
use crate::math::spatial::{Quaternion, Vector};
use crate::record::{Reader, Writer};
use arrayvec::ArrayVec;
use glam::Vec3;
use serde::{Deserialize, Serialize};
use std::f32::consts::TAU;

/// In radians a second, while the goals stand still relative to the animation.
const SPEED: f32 = 2.5;
/// The further radians for each body size that a goal moves, and for each radian that one turns.
const PER_SHIFT: f32 = 6.0;
const PER_TURN: f32 = 2.0;
/// The share of a step that may go into keeping the effectors in place. Below 1, the pose always catches up.
const HOLDING: f32 = 0.6;
/// In body sizes, about how far a radian moves an effector.
const LEVER: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Quantity {
    /// A goal's error in the animated pose, by its [`PullKind`].
    Error(u8),
    /// The correction of a joint's angles, or of the root's rotation.
    Turn,
    RootShift,
}

type Value = (u32, Quantity, Vec3);

/// The goals and the correction of a stack's last full-body solve. It is empty if there was none.
#[derive(Debug)]
pub(crate) struct LastCorrection {
    values: Vec<Value>,
}

impl LastCorrection {
    const CAPACITY: usize = MAX_PULLS + MAX_NODES + 1;
    pub(crate) const LARGEST_SIZE: usize = Self::CAPACITY * size_of::<Value>();

    pub(crate) fn new() -> Self {
        Self { values: Vec::with_capacity(Self::CAPACITY) }
    }

    pub(crate) fn clear(&mut self) {
        self.values.clear();
    }

    pub(crate) fn write(this: Option<&Self>, writer: &mut Writer) {
        writer.put_list(this.map_or(&[][..], |this| &this.values).iter());
    }

    /// Without `this`, it only checks.
    pub(crate) fn read(mut this: Option<&mut Self>, reader: &mut Reader) -> Result<()> {
        this.iter_mut().for_each(|this| this.clear());
        reader.take_list((Self::CAPACITY, "full-body correction"), |_, value: Value| {
            this.iter_mut().for_each(|this| this.values.push(value));
            value.2.is_finite().then_some(()).ok_or(Reader::DAMAGED)
        })
    }
}

/// The value for the same joint and quantity, or zero. It is usually at the same place as in the other frame.
fn find(values: &[Value], place: usize, (joint, quantity, _): Value) -> Vec3 {
    let is_same = |value: &&Value| (value.0, value.1) == (joint, quantity);
    values.get(place).filter(is_same).or_else(|| values.iter().find(is_same)).map_or(Vec3::ZERO, |it| it.2)
}

/// What a stack gives a solve.
pub(crate) struct SpeedLimit<'a> {
    pub(crate) last: &'a mut LastCorrection,
    /// Infinite for no limit.
    pub(crate) seconds: f32,
    /// The largest weight of a full-body goal.
    pub(crate) weight: f32,
}

/// A solve's input, taken before it moves anything.
pub(super) struct Animated {
    values: ArrayVec<Value, { LastCorrection::CAPACITY }>,
    root: Quaternion,
}

impl Tree<'_> {
    pub(super) fn animated(&self) -> Animated {
        let error = |pull: &Pull| {
            (self.nodes[pull.node].joint as u32, Quantity::Error(pull.kind as u8), pull.error.into())
        };
        Animated { values: self.pulls.iter().map(error).collect(), root: self.nodes[0].rotation }
    }

    /// Holds the solved pose back if it has changed too fast, and remembers it. Says whether it was held back.
    pub(super) fn limit_speed(&mut self, limit: SpeedLimit, animated: &Animated) -> bool {
        let (last, goals) = (&limit.last.values[..], &animated.values[..]);
        let movement = |from: &[Value], to: &[Value]| {
            let radians = |(place, &value): (usize, &Value)| match value.1 {
                Quantity::Error(kind) if kind == PullKind::Position as u8 => {
                    value.2.distance(find(to, place, value)) * PER_SHIFT
                }
                Quantity::Error(_) => {
                    let turn = |vector: Vec3| Quaternion::from_vector(vector.into());
                    turn(value.2).turn_to(turn(find(to, place, value))).length() * PER_TURN
                }
                _ => 0.0,
            };
            from.iter().enumerate().map(radians).fold(0.0, f32::max)
        };
        let mut is_held_back = false;
        if !last.is_empty() {
            let (lags, shift) = self.lags(last, animated, limit.weight);
            let largest = lags.iter().map(|lag| lag.length()).fold(shift.length() * ROOT_SHIFT, f32::max);
            let mut step = SPEED * limit.seconds;
            if largest > step {
                step += movement(last, goals).max(movement(goals, last));
            }
            is_held_back = largest > step;
            if is_held_back {
                self.hold_back((&lags, shift), 1.0 - step / largest, step);
            }
        }
        let values = &mut limit.last.values;
        values.clear();
        values.extend_from_slice(goals);
        values.extend(self.nodes.iter().enumerate().map(|(index, node)| {
            let turn =
                if index == 0 { animated.root.turn_to(node.rotation) } else { node.angles - node.animated };
            (node.joint as u32, Quantity::Turn, Vec3::from(turn))
        }));
        values.push((0, Quantity::RootShift, (self.root_shift + self.nodes[0].offset).into()));
        if !values.iter().all(|value| value.2.is_finite()) {
            values.clear();
        }
        is_held_back
    }

    /// From the solved pose to the last correction: each node's turn, and the root's shift.
    fn lags(
        &self,
        last: &[Value],
        animated: &Animated,
        weight: f32,
    ) -> (ArrayVec<Vector, MAX_NODES>, Vector) {
        // A joint's lag ends with the last goal that moves it.
        let (mut most, overall) = ([0f32; MAX_NODES], firmness(weight));
        for pull in &self.pulls {
            most[pull.node] = most[pull.node].max(pull.firmness.min(overall) * TAU);
        }
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let parent = usize::from(node.parent.unwrap_or(0));
            most[parent] = most[parent].max(most[index]);
        }
        let within = |lag: Vector, index: usize| match self.nodes[index].moves {
            true => Vector::from(Vec3::from(lag).clamp_length_max(most[index])),
            false => Vector::default(),
        };
        let first = animated.values.len();
        let lags = self.nodes.iter().enumerate().map(|(index, node)| {
            let turn =
                Vector::from(find(last, first + index, (node.joint as u32, Quantity::Turn, Vec3::ZERO)));
            let lag = match index {
                0 => node.rotation.turn_to(Quaternion::from_vector(turn) * animated.root),
                _ => node.bounds.clamp(node.animated + turn) - node.angles,
            };
            within(lag, index)
        });
        let shift = Vector::from(find(last, last.len() - 1, (0, Quantity::RootShift, Vec3::ZERO)));
        (lags.collect(), within(shift - self.root_shift - self.nodes[0].offset, 0))
    }

    /// Goes back by a share of the lags, and from there brings the effectors towards where the solve had them.
    #[cold]
    fn hold_back(&mut self, (lags, shift): (&[Vector], Vector), share: f32, step: f32) {
        let root = &mut self.nodes[0];
        root.neutral = (Quaternion::from_vector(lags[0] * share) * root.neutral).normalized();
        root.offset = root.offset + shift * share;
        for (node, &lag) in self.nodes.iter_mut().zip(lags).skip(1) {
            node.angles = node.angles + lag * share;
        }
        let room = HOLDING * step;
        self.refine(room, &|pull, solved| {
            let unit = if pull.kind == PullKind::Position { LEVER } else { 1.0 };
            let most = if pull.task.is_some() { room * unit } else { f32::MAX };
            pull.error - Vec3::from(pull.error - solved).clamp_length_max(most).into()
        });
    }
}
