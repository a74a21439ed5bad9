//! How the stages read and write one character's joints, in a pose of its own or in a lane of a batch.

use crate::math::fields::FieldRow;
use crate::math::{Channel, LANES, Transform};
use crate::pose::Pose;

pub(crate) trait PosedJoints {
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
