//! The joint map and its text format.

use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result};
use crate::math::rotation;
use crate::words::{Quoted, Words};
use glam::{Quat, Vec3};
use std::fmt::Write;

/// What a joint does besides turning as its source does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JointRole {
    /// Nothing more.
    #[default]
    Plain,
    /// Its bone points as the source's does, however the rest poses differ: for arms, legs and fingers.
    Aim,
    /// It carries the body, and moves as the source's does. A map has at most one.
    Hips,
    /// It stands on the ground above the hips in the hierarchy, and moves as the source's does.
    Root,
    /// An ankle. The next two pairs above it are its knee and thigh, and the first below is its toe.
    Foot,
}

const ROLES: [(&str, JointRole); 4] = [
    ("aim", JointRole::Aim),
    ("hips", JointRole::Hips),
    ("root", JointRole::Root),
    ("foot", JointRole::Foot),
];

/// A joint of the target, and the joint of the source that it follows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct JointPair {
    /// Several pairs may have the same.
    pub source: usize,
    /// No two pairs have the same.
    pub target: usize,
    /// What it does besides turning.
    pub role: JointRole,
    /// Added to the target joint in its own axes, to correct a difference between the rest poses.
    pub turn: Quat,
}

impl JointPair {
    /// A pair with no turn of its own.
    pub fn new(source: usize, target: usize, role: JointRole) -> Self {
        Self { source, target, role, turn: Quat::IDENTITY }
    }
}

/// The joints of a target that follow a source. Its other joints stay at rest.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JointMap {
    /// In any order.
    pub pairs: Vec<JointPair>,
}

impl JointMap {
    /// Reads a map as `docs/retargeting.md` describes it. An error names its line.
    pub fn parse(source: &Rig, target: &Rig, text: &str) -> Result<Self> {
        let mut map = Self::default();
        for (line, text) in crate::words::lines(text) {
            let read = Words::new(text).and_then(|mut words| map.read(source, target, &mut words));
            read.map_err(|reason| Error::InvalidJointMap(format!("line {line}: {reason}")))?;
        }
        Ok(map)
    }

    fn read(&mut self, source: &Rig, target: &Rig, words: &mut Words) -> Result<(), String> {
        let joint = |words: &mut Words, rig: &Rig, side: &str| {
            let name = words.name(&format!("a joint of the {side}"))?;
            rig.skeleton().find_joint(&name).map_err(|cause| format!("in the {side}, {cause}"))
        };
        if words.accept("guess") {
            Self::guess(source, target).pairs.into_iter().for_each(|pair| self.set(pair));
        } else if words.accept("unmap") {
            let joint = joint(words, target, "target")?;
            self.pairs.retain(|pair| pair.target != joint);
        } else if words.accept("map") {
            let from = joint(words, source, "source")?;
            words.one_of(&[("->", ())]).map_err(|_| words.expected("->"))?;
            let to = joint(words, target, "target")?;
            let mut pair = JointPair::new(from, to, words.accept_one(&ROLES).unwrap_or_default());
            if words.accept("turn") {
                let mut degrees = || words.number::<f32>("an angle in degrees").map(f32::to_radians);
                pair.turn = rotation::from_vector(Vec3::new(degrees()?, degrees()?, degrees()?));
            }
            self.set(pair);
        } else if !words.is_empty() {
            return Err(words.expected("map, unmap or guess"));
        }
        if words.is_empty() { Ok(()) } else { Err(words.expected("the end of the line")) }
    }

    /// Adds a pair, in the place of any with the same target.
    pub fn set(&mut self, pair: JointPair) {
        match self.pairs.iter_mut().find(|known| known.target == pair.target) {
            Some(known) => *known = pair,
            None => self.pairs.push(pair),
        }
    }

    /// The text that [`JointMap::parse`] reads, with the target's other joints in comments.
    pub fn to_text(&self, source: &Rig, target: &Rig) -> String {
        let (source, target, mut text) = (source.skeleton(), target.skeleton(), String::new());
        for joint in 0..target.joint_count() {
            let name = shortest_name(target, joint);
            let Some(pair) = self.pairs.iter().find(|pair| pair.target == joint) else {
                _ = writeln!(text, "# at rest: {name}");
                continue;
            };
            _ = write!(text, "map {} -> {name}", shortest_name(source, pair.source));
            if let Some((role, _)) = ROLES.iter().find(|(_, role)| *role == pair.role) {
                _ = write!(text, " {role}");
            }
            if pair.turn != Quat::IDENTITY {
                let [x, y, z] = rotation::to_vector(pair.turn).to_array().map(f32::to_degrees);
                _ = write!(text, " turn {x} {y} {z}");
            }
            text.push('\n');
        }
        text
    }
}

fn shortest_name(skeleton: &Skeleton, joint: usize) -> Quoted<'_> {
    let name = skeleton.joint_name(joint).filter(|name| skeleton.find_joint(name) == Ok(joint));
    Quoted(name.or(skeleton.joint_path(joint)).unwrap_or_default())
}
