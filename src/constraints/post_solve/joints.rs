//! How the stages read and write one character's joints, in a pose of its own or in a lane of a batch.

use crate::kernel::batch::LanePose;
use crate::math::fields::FieldRow;
use crate::math::lanes::each;
use crate::math::real::F32s;
use crate::math::spatial::{Quaternion, Trs, Vector};
use crate::math::{Channel, LANES, Transform};
use crate::pose::Pose;
use fearless_simd::Simd;

pub(super) trait PosedJoints {
    fn local(&self, joint: usize) -> Transform;
    fn set_local(&mut self, joint: usize, local: &Transform);
    /// Copies up to sixteen joints' translations, rotations and scales to a lane each.
    fn gather(&self, joints: &[u16], locals: &mut [FieldRow; 10]);
    /// Sets their rotations.
    fn scatter(&mut self, joints: &[u16], rotations: &[FieldRow; 4]);
}

impl PosedJoints for Pose {
    fn local(&self, joint: usize) -> Transform {
        Pose::local(self, joint)
    }

    fn set_local(&mut self, joint: usize, local: &Transform) {
        self.correct(joint, local);
    }

    fn gather(&self, joints: &[u16], locals: &mut [FieldRow; 10]) {
        for (lane, joint) in (0..LANES).zip(joints.iter().map(|&joint| usize::from(joint))) {
            for (out, row) in locals.iter_mut().zip(&self.groups()[joint / LANES].rows) {
                out.0[lane] = row[joint % LANES];
            }
        }
    }

    fn scatter(&mut self, joints: &[u16], [x, y, z, w]: &[FieldRow; 4]) {
        for (lane, &joint) in (0..LANES).zip(joints) {
            self.correct_channel(
                joint.into(),
                Channel::Rotation,
                [x.0[lane], y.0[lane], z.0[lane], w.0[lane]],
            );
        }
    }
}

/// For each [`Channel`], a bit for each joint of a group that has been corrected in some lane.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Corrected(pub(crate) [u16; 3]);

impl Corrected {
    #[inline(always)]
    fn mark(&mut self, joint: usize, channel: Channel) {
        self.0[channel as usize] |= 1 << (joint % LANES);
    }
}

/// The pose of a lane group, and what has been corrected in it.
pub(crate) struct GroupJoints<'a> {
    pub(crate) pose: &'a mut LanePose,
    pub(crate) corrected: &'a mut [Corrected],
}

impl GroupJoints<'_> {
    #[inline(always)]
    pub(crate) fn local<S: Simd>(&self, simd: S, joint: usize) -> Trs<F32s<S>> {
        let [x, y, z, w] = self.pose.read(simd, joint, Channel::Rotation);
        Trs {
            translation: self.vector(simd, joint, Channel::Translation),
            rotation: Quaternion::new(Vector::new(F32s(x), F32s(y), F32s(z)), F32s(w)),
            scale: self.vector(simd, joint, Channel::Scale),
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(&self, simd: S, joint: usize, channel: Channel) -> Vector<F32s<S>> {
        let [x, y, z] = self.pose.read(simd, joint, channel);
        Vector::new(F32s(x), F32s(y), F32s(z))
    }

    #[inline(always)]
    pub(crate) fn turn<S: Simd>(
        &mut self,
        simd: S,
        joint: usize,
        Quaternion { xyz, w }: Quaternion<F32s<S>>,
    ) {
        self.pose.write(simd, joint, Channel::Rotation, [xyz.x.0, xyz.y.0, xyz.z.0, w.0]);
        self.corrected[joint / LANES].mark(joint, Channel::Rotation);
    }

    #[inline(always)]
    pub(crate) fn shift<S: Simd>(&mut self, simd: S, joint: usize, Vector { x, y, z }: Vector<F32s<S>>) {
        self.pose.write(simd, joint, Channel::Translation, [x.0, y.0, z.0]);
        self.corrected[joint / LANES].mark(joint, Channel::Translation);
    }

    pub(super) fn lane(&mut self, lane: usize) -> LaneJoints<'_> {
        LaneJoints { pose: self.pose, corrected: self.corrected, lane }
    }
}

/// One character of a lane group.
pub(super) struct LaneJoints<'a> {
    pose: &'a mut LanePose,
    corrected: &'a mut [Corrected],
    lane: usize,
}

impl PosedJoints for LaneJoints<'_> {
    fn local(&self, joint: usize) -> Transform {
        let [x, y, z, _] = self.pose.get_lane(self.lane, joint, Channel::Translation);
        let rotation = glam::Quat::from_array(self.pose.get_lane(self.lane, joint, Channel::Rotation));
        let [scale @ .., _] = self.pose.get_lane(self.lane, joint, Channel::Scale);
        Transform { translation: [x, y, z].into(), rotation, scale: scale.into() }
    }

    fn set_local(&mut self, joint: usize, local: &Transform) {
        self.pose.set_lane(self.lane, joint, local);
        self.corrected[joint / LANES].0.iter_mut().for_each(|joints| *joints |= 1 << (joint % LANES));
    }

    fn gather(&self, joints: &[u16], locals: &mut [FieldRow; 10]) {
        for (lane, joint) in (0..LANES).zip(joints.iter().map(|&joint| usize::from(joint))) {
            each!(at in [0, 1, 2] => {
                let channel = Channel::ALL[at];
                let values = self.pose.get_lane(self.lane, joint, channel);
                locals[channel.rows()].iter_mut().zip(values).for_each(|(row, value)| row.0[lane] = value);
            });
        }
    }

    fn scatter(&mut self, joints: &[u16], [x, y, z, w]: &[FieldRow; 4]) {
        for (lane, &joint) in (0..LANES).zip(joints) {
            self.corrected[usize::from(joint) / LANES].mark(joint.into(), Channel::Rotation);
            self.pose.set_channel(
                self.lane,
                joint.into(),
                Channel::Rotation,
                [x.0[lane], y.0[lane], z.0[lane], w.0[lane]],
            );
        }
    }
}
