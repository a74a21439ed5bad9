//! What is authored for spring bones.

use crate::asset::Skeleton;
use crate::constraints::Shape;
use crate::constraints::post_solve::{Fading, Line};
use crate::error::{Result, require};
use glam::Vec3;

/// Which joints a spring statement covers.
#[derive(Clone, Copy, Debug)]
pub(in crate::constraints) enum Extent {
    /// All below its root.
    Subtree,
    /// Those from its root to the parent of this one.
    To(usize),
    /// Its root alone, whose bone ends at this point of its space.
    Tail(Vec3),
}

/// Values that are spread evenly from a chain's first bone to its last. There is at least one.
pub(in crate::constraints) type Profile = Vec<f32>;

#[derive(Clone, Debug)]
pub(in crate::constraints) struct Spring {
    pub(in crate::constraints) line: Line,
    pub(in crate::constraints) root: usize,
    pub(in crate::constraints) extent: Extent,
    /// The metres of bone that a joint without children gets.
    pub(in crate::constraints) tip: f32,
    /// The frequency in hertz at which a bone swings about its animated direction.
    pub(in crate::constraints) stiffness: Profile,
    /// Rates of decay a second: of a tail's speed relative to its head, and relative to the air.
    pub(in crate::constraints) damping: Profile,
    pub(in crate::constraints) drag: Profile,
    /// In metres a second squared, along a unit vector of character space.
    pub(in crate::constraints) gravity: Profile,
    pub(in crate::constraints) down: Vec3,
    /// The shares that it feels of the wind, and of the character's motion.
    pub(in crate::constraints) wind: Profile,
    pub(in crate::constraints) inertia: Profile,
    /// In metres.
    pub(in crate::constraints) radius: Profile,
    /// In degrees from the animated direction.
    pub(in crate::constraints) max_angle: Profile,
    /// The joint that it moves along with, as far as it has no inertia.
    pub(in crate::constraints) centre: Option<usize>,
    /// Steps a second. By default it depends on whether the chain is linked.
    pub(in crate::constraints) rate: Option<f32>,
    pub(in crate::constraints) fading: Fading,
    /// The names or tags of shapes and planes, and whether it stays inside them.
    pub(in crate::constraints) colliders: Vec<(String, bool)>,
}

impl Spring {
    pub(in crate::constraints) fn new(root: usize, line: Line) -> Self {
        Self {
            line,
            root,
            extent: Extent::Subtree,
            tip: 0.0,
            stiffness: vec![2.0],
            damping: vec![15.0],
            drag: vec![1.0],
            gravity: vec![9.81],
            down: Vec3::NEG_Y,
            wind: vec![1.0],
            inertia: vec![1.0],
            radius: vec![0.02],
            max_angle: vec![180.0],
            centre: None,
            rate: None,
            fading: Fading::labelled("springs"),
            colliders: Vec::new(),
        }
    }

    pub(in crate::constraints) fn check(&self, skeleton: &Skeleton) -> Result<()> {
        let within = |values: &[f32], most: f32| values.iter().all(|value| (0.0..=most).contains(value));
        let rates = [&self.stiffness, &self.damping, &self.drag, &self.gravity, &self.wind, &self.radius];
        let are_rates = rates.into_iter().all(|values| within(values, 1e4)) && within(&[self.tip], 1e4);
        require(
            are_rates,
            "each of a spring's stiffness, damping, drag, gravity, wind, radius and tip",
            "from 0 to 10000",
        )?;
        require(within(&self.inertia, 1.0), "a spring's inertia", "from 0 to 1")?;
        require(within(&self.max_angle, 180.0), "a spring's angle", "from 0 to 180 degrees")?;
        require(
            self.rate.is_none_or(|rate| (10.0..=1000.0).contains(&rate)),
            "a spring's rate",
            "from 10 to 1000",
        )?;
        let has_bone = match self.extent {
            Extent::Subtree => {
                self.tip > 0.0
                    || (0..skeleton.joint_count()).any(|joint| skeleton.parent(joint) == Some(self.root))
            }
            Extent::To(end) => {
                let is_below = end != self.root && skeleton.is_above(self.root, end);
                require(is_below, "the joint after `to`", "below the spring's first joint")?;
                true
            }
            Extent::Tail(tail) => tail.try_normalize().is_some(),
        };
        require(
            has_bone,
            "a spring",
            "given a bone: a joint below its root, a `tip`, or a `tail` that is not zero",
        )?;
        self.fading.check()
    }
}

pub(super) fn sample(profile: &[f32], along: f32) -> f32 {
    let at = along * (profile.len() - 1) as f32;
    let (first, second) = (profile[at as usize], profile[(at as usize + 1).min(profile.len() - 1)]);
    first + (second - first) * (at - at.floor())
}

/// Chains that lie side by side, as in a skirt or a cape.
#[derive(Clone, Debug)]
pub(in crate::constraints) struct Link {
    pub(in crate::constraints) line: Line,
    /// At least two.
    pub(in crate::constraints) roots: Vec<usize>,
    /// The last chain is linked to the first.
    pub(in crate::constraints) is_loop: bool,
    /// How many times their distance at rest neighbours may be apart.
    pub(in crate::constraints) stretch: f32,
}

/// An endless plane, in a joint's space or in character space. Springs stay on the side of its normal.
#[derive(Clone, Debug)]
pub(in crate::constraints) struct Plane {
    pub(in crate::constraints) name: String,
    pub(in crate::constraints) joint: Option<usize>,
    pub(in crate::constraints) position: Vec3,
    pub(in crate::constraints) normal: Vec3,
}

impl Shape {
    pub(in crate::constraints) fn answers_to(&self, name: &str) -> bool {
        self.name == name || self.tags.iter().any(|tag| tag == name)
    }
}
