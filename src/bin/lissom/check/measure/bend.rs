//! Measures how far a knee or an elbow bends backwards.

use super::Sample;
use lissom::glam::Vec3A;

/// That of a limb within 0.8% of its full length. A knee that snaps at any straighter one is a fault.
const MAX_LEVERAGE: f32 = 4.0;

/// A knee or an elbow.
#[derive(Clone, Copy)]
pub struct Hinge {
    /// The hip or shoulder, the hinge itself, and the ankle or wrist.
    pub joints: [usize; 3],
    /// The hinge's parent, in whose space `fold` is.
    parent: usize,
    /// Where the lower bone goes as the limb bends the right way.
    fold: Vec3A,
}

impl Hinge {
    /// `fold` is in the sample's character space.
    pub fn new(joints: [usize; 3], parent: usize, sample: &Sample, fold: Vec3A) -> Self {
        Self { joints, parent, fold: sample.transform(parent).inverse().transform_vector3a(fold) }
    }

    /// Takes the right way to be the one that the samples show on average. `None` if the limb is straight in them.
    pub fn observed(joints: [usize; 3], parent: usize, samples: &[Sample]) -> Option<Self> {
        let folds = samples.iter().map(|sample| {
            let [upper, lower] = bones(joints, sample);
            Self::new(joints, parent, sample, lower.reject_from_normalized(upper)).fold
        });
        let fold = folds.filter(|fold| fold.is_finite()).sum::<Vec3A>() / samples.len() as f32;
        let sine = samples.first()?.transform(parent).transform_vector3a(fold).length();
        (sine > 0.02).then_some(Self { joints, parent, fold })
    }

    /// How far the hinge moves sideways for each unit by which the limb's ends part, and at least 1.
    pub fn leverage(&self, sample: &Sample) -> f32 {
        let [upper, lower] = bones(self.joints, sample);
        (0.5 * (upper + lower).length() / (upper - lower).length().max(1e-6)).clamp(1.0, MAX_LEVERAGE)
    }

    /// The angle in radians by which the lower bone leans against the fold. It is negative for a bend the right way.
    pub fn backward_angle(&self, sample: &Sample) -> f32 {
        let [upper, lower] = bones(self.joints, sample);
        let fold = sample.transform(self.parent).transform_vector3a(self.fold).reject_from_normalized(upper);
        libm::asinf(-lower.dot(fold.normalize_or_zero()).clamp(-1.0, 1.0))
    }
}

/// The directions of a limb's two bones.
pub fn bones(joints: [usize; 3], sample: &Sample) -> [Vec3A; 2] {
    let [top, middle, end] = joints.map(|joint| sample.positions[joint]);
    [middle - top, end - middle].map(Vec3A::normalize_or_zero)
}
