//! Measures how far a foot slides over level ground.

use super::Sample;
use lissom::glam::{Affine3A, Vec3A};

/// The heel and the ball of a foot.
pub type Footprint = [Vec3A; 2];

pub struct Sole {
    pub ankle: usize,
    /// In the ankle's space.
    points: Footprint,
}

impl Sole {
    /// `footprint` is in the sample's character space.
    pub fn new(ankle: usize, sample: &Sample, footprint: Footprint) -> Self {
        let to_ankle = sample.transform(ankle).inverse();
        Self { ankle, points: footprint.map(|point| to_ankle.transform_point3a(point)) }
    }

    pub fn footprint(&self, sample: &Sample, world: Affine3A) -> Footprint {
        let ankle = world * sample.transform(self.ankle);
        self.points.map(|point| ankle.transform_point3a(point))
    }
}

/// How far a foot has moved along the ground while it was below a height, or `None` if it was above. A foot may roll
/// or pivot about either point, so the one that has moved less counts.
pub fn slip(before: Footprint, after: Footprint, height: f32) -> Option<Vec3A> {
    let moves = before.into_iter().zip(after);
    let least = moves.clone().map(|(from, to)| (to - from).with_y(0.0));
    let least = least.min_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    least.filter(|_| moves.clone().any(|(from, to)| from.y.max(to.y) < height))
}

/// Whether a foot has gone from its heel to its ball, or back. Both points then move, though the foot has not slid.
pub fn rolls_over(before: Footprint, after: Footprint) -> bool {
    let [from, to] = [before, after].map(|[heel, ball]| heel.y - ball.y);
    from * to < 0.0 && from.abs().min(to.abs()) > 1e-3
}
