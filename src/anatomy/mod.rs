//! Finds the parts of a body among a skeleton's joints: by a VRM humanoid table, by names, or by shape.

mod by_name;
mod by_shape;
mod by_table;
mod joints;
mod trunk;

pub(crate) use joints::Joints;
#[cfg(all(feature = "cook", feature = "cli"))]
pub use joints::words;

/// An arm or a leg. What a rig lacks is `None`.
#[derive(Clone, Debug, Default)]
pub struct Limb {
    /// The clavicle, or the joint between the pelvis and the thigh.
    pub girdle: Option<usize>,
    /// The upper arm, forearm and hand, or the thigh, shin and foot.
    pub joints: [Option<usize>; 3],
    pub toe: Option<usize>,
}

impl Limb {
    /// Its three joints, if it has them all.
    pub fn whole(&self) -> Option<[usize; 3]> {
        Some([self.joints[0]?, self.joints[1]?, self.joints[2]?])
    }

    pub(crate) fn first(&self) -> Option<usize> {
        self.girdle.or(self.joints[0])
    }

    fn last(&self) -> Option<usize> {
        self.joints.into_iter().flatten().next_back()
    }
}

/// One side's joints.
#[derive(Debug, Default)]
pub struct Side {
    /// For a quadruped, the front leg.
    pub arm: Limb,
    /// A second joint at the wrist. In CMU's captures the first only twists, and this one bends.
    pub second_wrist: Option<usize>,
    /// From the thumb on, each from the hand outwards.
    pub fingers: [Vec<usize>; 5],
    pub leg: Limb,
    pub eye: Option<usize>,
}

/// What is not found is left empty.
#[derive(Debug, Default)]
pub struct Anatomy {
    pub root: Option<usize>,
    /// The highest and the lowest of the joints that are named as hips.
    pub hips: Option<[usize; 2]>,
    pub spine: Vec<usize>,
    /// The joint that carries the arms.
    pub chest: Option<usize>,
    pub neck: Vec<usize>,
    pub head: Option<usize>,
    pub jaw: Option<usize>,
    pub tail: Vec<usize>,
    /// Left, then right.
    pub sides: [Side; 2],
    pub is_quadruped: bool,
    /// Whether some limbs were found by shape, which is less certain than a name.
    pub is_by_shape: bool,
}

impl crate::Rig {
    /// The arms and legs that its joints' names or shape suggest. Each is its shoulder or hip, its elbow or knee, and
    /// its end.
    pub fn guess_limbs(&self) -> Vec<[usize; 3]> {
        Anatomy::of(self)
            .sides
            .iter()
            .flat_map(|side| [side.arm.whole(), side.leg.whole()])
            .flatten()
            .collect()
    }
}

impl Anatomy {
    pub fn of(rig: &crate::Rig) -> Self {
        Self::find(&Joints::new(rig))
    }

    pub(crate) fn find(joints: &Joints) -> Self {
        let mut anatomy = Self::from_table(joints.skeleton).unwrap_or_else(|| Self::guess(joints));
        let mut above_hips =
            anatomy.hips.into_iter().flat_map(|[hips, _]| joints.skeleton.lineage(hips).skip(1));
        anatomy.root = above_hips.find(|&joint| joints.has_word(joint, &["root", "reference"]));
        anatomy
    }

    fn guess(joints: &Joints) -> Self {
        let mut anatomy = Self::default();
        anatomy.find_limbs(joints);
        anatomy.is_quadruped = anatomy.stands_on_all_fours(joints);
        for side in &mut anatomy.sides {
            side.leg.toe = side.leg.joints[2].and_then(|foot| joints.toe(foot));
            match side.arm.last() {
                Some(_) if anatomy.is_quadruped => {
                    side.arm.toe = side.arm.joints[2].and_then(|it| joints.toe(it))
                }
                Some(hand) => {
                    side.fingers = joints.named_fingers(hand);
                    if side.fingers.iter().all(Vec::is_empty) {
                        side.fingers = joints.fingers_by_shape(hand);
                    }
                    side.second_wrist = joints.second_wrist(&side.arm, &side.fingers);
                }
                None => {}
            }
        }
        anatomy.find_trunk(joints);
        anatomy
    }

    fn find_limbs(&mut self, joints: &Joints) {
        let mut arms = [0, 1].map(|side| joints.named_arm(side));
        let mut legs = [0, 1].map(|side| joints.named_leg(side));
        let is_missing = |pair: &[Limb; 2]| pair.iter().all(|limb| limb.first().is_none());
        let by_shape = (is_missing(&arms) || is_missing(&legs)).then(|| joints.limbs_by_shape()).flatten();
        if let Some((shape_arms, shape_legs)) = by_shape {
            let overlap = |a: &[Limb; 2], b: &[Limb; 2]| {
                a[0].last()
                    .is_some_and(|end| b.iter().filter_map(Limb::first).any(|top| joints.is_under(end, top)))
            };
            // Names that call all four limbs legs may have led to the front ones. A pair of named arms with
            // nothing below them has no legs.
            if is_missing(&legs) && !overlap(&shape_legs, &arms) || overlap(&shape_arms, &legs) {
                (legs, self.is_by_shape) = (shape_legs, true);
            }
            if is_missing(&arms) && !is_missing(&shape_arms) {
                (arms, self.is_by_shape) = (shape_arms, true);
            }
        }
        for (side, (arm, leg)) in self.sides.iter_mut().zip(arms.into_iter().zip(legs)) {
            (side.arm, side.leg) = (arm, leg);
        }
    }

    /// Whether all four limbs point down from a level trunk.
    fn stands_on_all_fours(&self, joints: &Joints) -> bool {
        let points_down = |limb: &Limb| {
            let ends = limb.joints[0].zip(limb.last());
            ends.is_some_and(|(top, end)| {
                (joints.positions[end] - joints.positions[top]).normalize_or_zero().y < -0.6
            })
        };
        let tops = self.pair(|side| side.arm.joints[0]).zip(self.pair(|side| side.leg.joints[0]));
        let trunk = tops.map(|(arms, legs)| joints.midpoint(arms) - joints.midpoint(legs));
        trunk.is_some_and(|trunk| trunk.with_y(0.0).length() > trunk.y.abs()) && self.limbs().all(points_down)
    }

    /// A joint of the left side and of the right, if both have it.
    pub fn pair<T>(&self, part: impl Fn(&Side) -> Option<T>) -> Option<[T; 2]> {
        Some([part(&self.sides[0])?, part(&self.sides[1])?])
    }

    /// The left arm and leg, then the right.
    pub(crate) fn limbs(&self) -> impl Iterator<Item = &Limb> {
        self.sides.iter().flat_map(|side| [&side.arm, &side.leg])
    }
}
