//! Driven joints: joints and blend shapes that follow other joints.

mod order;
mod parts;

pub(in crate::constraints) use parts::{Driver, Output, PoseReader, TwistJoint};

use super::{Fading, PosedJoints, StageFrame, StageParts, read_into};
use crate::asset::Rig;
use crate::constraints::ancestry::Ancestry;
use crate::constraints::fade::Fade;
use crate::error::Result;
use crate::math::rotation::{self, LONGEST_TURN};
use crate::math::spatial::{Quaternion, Similarity, Vector};
use crate::math::{Transform, quat};
use crate::record::{Reader, Writer};
use crate::sort;
use glam::{Quat, Vec3};

/// A setup's drivers, each after those that it depends on.
#[derive(Debug)]
pub(super) struct Drivers {
    list: Box<[Driver]>,
    fading: Fading,
    /// The blend shapes that they drive, in rising order.
    pub(super) shapes: Box<[usize]>,
}

impl Drivers {
    pub(super) fn new(rig: &Rig, parts: &StageParts) -> Result<Self> {
        let shape = |(driver, _): &(Driver, _)| match driver {
            Driver::Pose { output: Output::BlendShape(shape), .. } => Some(*shape),
            _ => None,
        };
        let mut shapes: Vec<usize> = parts.drivers.iter().filter_map(shape).collect();
        sort::by(&mut shapes, Ord::cmp);
        shapes.dedup();
        let fading = parts.driver_fading.unwrap_or(Fading::labelled("drivers"));
        Ok(Self { list: order::sorted(&parts.drivers, rig.skeleton())?, fading, shapes: shapes.into() })
    }

    pub(super) fn layout(&self) -> impl std::fmt::Debug {
        (self.list.iter().map(Driver::source).collect::<Vec<_>>(), self.shapes.len())
    }

    /// Each source with a joint that it drives.
    pub(super) fn pairs(&self) -> impl Iterator<Item = [usize; 2]> {
        self.list.iter().flat_map(|driver| driver.joints().map(|joint| [driver.source(), joint]))
    }
}

#[derive(Debug)]
pub(super) struct DriverState {
    fade: Fade,
    /// Each driver's last reading of its source, as a rotation vector. It lets a share of a turn pass half a turn.
    turns: Box<[Vec3]>,
    pub(super) shape_weights: Box<[f32]>,
}

/// The part of a rotation about a unit axis, as a rotation vector.
fn twist(rotation: Quat, axis: Vec3) -> Vec3 {
    let along = rotation.xyz().dot(axis) * 1f32.copysign(rotation.w);
    axis * (2.0 * libm::atan2f(along, rotation.w.abs()))
}

/// Carries out one driver after another on a pose.
struct Run<'a> {
    pose: &'a mut dyn PosedJoints,
    frame: &'a StageFrame<'a>,
    weight: f32,
}

impl DriverState {
    pub(super) fn new(drivers: &Drivers) -> Self {
        let (turns, shape_weights) =
            (vec![Vec3::ZERO; drivers.list.len()].into(), vec![0.0; drivers.shapes.len()].into());
        Self { fade: Fade::default(), turns, shape_weights }
    }

    pub(super) fn weight(&self) -> f32 {
        self.fade.weight
    }

    pub(super) fn forget_turns(&mut self) {
        self.turns.fill(Vec3::ZERO);
    }

    pub(super) fn run(&mut self, drivers: &Drivers, pose: &mut dyn PosedJoints, frame: &StageFrame) {
        let weight = drivers.fading.follow(&mut self.fade, frame);
        self.shape_weights.fill(0.0);
        if weight == 0.0 {
            return self.forget_turns();
        }
        let mut run = Run { pose, frame, weight };
        for (driver, last) in drivers.list.iter().zip(&mut self.turns) {
            let turned =
                quat::mul(run.rest(driver.source()).conjugate(), run.pose.local(driver.source()).rotation);
            let mut follow = |turn: Vec3| {
                *last = rotation::unwrap(turn, *last, LONGEST_TURN);
                *last
            };
            match *driver {
                Driver::Twist { axis, ref joints, .. } => {
                    let angle = follow(twist(turned, axis)).dot(axis);
                    joints.iter().for_each(|joint| run.twist(joint, angle));
                }
                Driver::Copy { joint, share, .. } => {
                    run.turn_from_rest(joint, follow(rotation::to_vector(turned)) * share)
                }
                Driver::Aim { joint, target, offset, axis, share } => {
                    let turn = run.turn_to_aim(joint, axis, (target, offset));
                    run.turn_from_rest(joint, follow(turn) * share);
                }
                Driver::Pose { reader, output, weight: own, .. } => {
                    let reading = match reader {
                        PoseReader::Angle { axis, from, to } => {
                            ((follow(twist(turned, axis)).dot(axis) - from) / (to - from)).clamp(0.0, 1.0)
                        }
                        PoseReader::Cone { axis, direction, within } => {
                            1.0 - rotation::smooth_step(
                                0.0,
                                within,
                                rotation::angle_between(quat::rotate(turned, axis), direction),
                            )
                        }
                    };
                    let share = reading * own * weight;
                    match output {
                        Output::Joint { joint, offset } => run.add(joint, &offset, share),
                        Output::BlendShape(shape) => {
                            self.shape_weights[drivers.shapes.partition_point(|&it| it < shape)] += share
                        }
                    }
                }
            }
        }
    }

    pub(super) fn write(&self, writer: &mut Writer) {
        writer.put(&self.fade);
        self.turns.iter().for_each(|turn| writer.put(turn));
        self.shape_weights.iter().for_each(|weight| writer.put(weight));
    }

    pub(super) fn read(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        read_into(&mut self.fade, (reader, is_dry_run), Fade::is_valid)?;
        self.turns
            .iter_mut()
            .try_for_each(|turn| read_into(turn, (reader, is_dry_run), |turn| turn.is_finite()))?;
        self.shape_weights
            .iter_mut()
            .try_for_each(|it| read_into(it, (reader, is_dry_run), |it| it.is_finite()))
    }
}

impl Run<'_> {
    fn rest(&self, joint: usize) -> Quat {
        self.frame.skeleton.rest_pose()[joint].rotation
    }

    /// Replaces a joint's rotation with its rest, turned in its own space.
    fn turn_from_rest(&mut self, joint: usize, turn: Vec3) {
        let (local, driven) =
            (self.pose.local(joint), quat::mul(self.rest(joint), rotation::from_vector(turn)));
        let rotation = if self.weight < 1.0 {
            quat::slerp(local.rotation, driven, self.weight)
        } else {
            quat::renormalize(driven)
        };
        self.pose.set_local(joint, &Transform { rotation, ..local });
    }

    fn twist(&mut self, &TwistJoint { joint, share, axis, carried }: &TwistJoint, angle: f32) {
        let Some(child) = carried else { return self.turn_from_rest(joint, axis * (angle * share)) };
        let turn = rotation::from_vector(axis * (angle * share * self.weight));
        let (own, below) = (self.pose.local(joint), self.pose.local(child));
        self.pose.set_local(
            joint,
            &Transform { rotation: quat::renormalize(quat::mul(own.rotation, turn)), ..own },
        );
        let rotation = quat::renormalize(quat::mul(turn.conjugate(), below.rotation));
        self.pose.set_local(
            child,
            &Transform { translation: quat::rotate(turn.conjugate(), below.translation), rotation, ..below },
        );
    }

    /// The shortest turn from its rest, in its own space, that points an axis of a joint at a point of another.
    fn turn_to_aim(&self, joint: usize, axis: Vec3, (target, offset): (usize, Vec3)) -> Vec3 {
        let (StageFrame { skeleton, placement, .. }, mut ancestry) = (self.frame, Ancestry::new());
        let mut model = |joint: Option<usize>| {
            ancestry.get(skeleton, joint, placement, |parent: &Similarity, at| {
                parent.child(&Similarity::of_local(&self.pose.local(at)))
            })
        };
        let (parent, point, local) =
            (model(skeleton.parent(joint)), model(Some(target)).point(offset.into()), self.pose.local(joint));
        let towards = parent.vector_inside(point - parent.translation) - local.translation.into();
        let towards = Quaternion::from(self.rest(joint)).unrotate(towards).normalized();
        Quaternion::arc(Vector::from(axis * local.scale).normalized(), towards, Vec3::Y.into())
            .to_vector()
            .into()
    }

    /// Adds a share of an offset to a joint.
    fn add(&mut self, joint: usize, offset: &Transform, share: f32) {
        let Transform { translation, rotation, scale } = self.pose.local(joint);
        if share != 0.0 {
            let local = Transform {
                translation: translation + offset.translation * share,
                rotation: quat::renormalize(quat::mul(
                    rotation,
                    rotation::from_vector(rotation::to_vector(offset.rotation) * share),
                )),
                scale: scale * Vec3::ONE.lerp(offset.scale, share),
            };
            self.pose.set_local(joint, &local);
        }
    }
}
