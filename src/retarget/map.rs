//! The joint map and its text format.

use crate::asset::{Rig, Skeleton};
use crate::error::{Error, Result};
use crate::math::rotation;
use crate::words::{Parsed, Quoted, Words};
use glam::{Quat, Vec3};
use std::collections::HashMap;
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
const HELPERS: [(&str, HelperKind); 3] =
    [("attach", HelperKind::Attach), ("pin", HelperKind::Pin), ("twist", HelperKind::Twist(0.0))];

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

/// How one joint of the target drives another.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum HelperKind {
    /// The joint moves as if it were the driver's child: for a foot or a limb that is parented outside the body.
    /// It may be in a pair too.
    Attach,
    /// The joint sits on the driver and turns with it: for an IK target.
    Pin,
    /// The joint turns about its bone by this share of the driver's twist.
    Twist(f32),
}

/// A joint of the target that another joint of the target drives.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HelperJoint {
    /// The joint that it follows.
    pub driver: usize,
    /// No two helpers have the same.
    pub joint: usize,
    /// How it follows.
    pub kind: HelperKind,
}

impl HelperJoint {
    /// Both are joints of the target.
    pub fn new(driver: usize, joint: usize, kind: HelperKind) -> Self {
        Self { driver, joint, kind }
    }
}

/// The joints of a target that follow a source. Its other joints stay at rest.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct JointMap {
    /// In any order.
    pub pairs: Vec<JointPair>,
    /// In any order.
    pub helpers: Vec<HelperJoint>,
}

/// A map with an entry for each joint of the target.
pub(super) struct MapBuilder {
    pub(super) pairs: Vec<Option<JointPair>>,
    pub(super) helpers: Vec<Option<HelperJoint>>,
}

impl MapBuilder {
    pub(super) fn new(target: &Skeleton) -> Self {
        Self { pairs: vec![None; target.joint_count()], helpers: vec![None; target.joint_count()] }
    }

    fn set_pair(&mut self, pair: JointPair) {
        self.helpers[pair.target].take_if(|helper| helper.kind != HelperKind::Attach);
        self.pairs[pair.target] = Some(pair);
    }

    pub(super) fn set_helper(&mut self, helper: HelperJoint) {
        self.pairs[helper.joint].take_if(|_| helper.kind != HelperKind::Attach);
        self.helpers[helper.joint] = Some(helper);
    }

    pub(super) fn finish(self) -> JointMap {
        JointMap {
            pairs: self.pairs.into_iter().flatten().collect(),
            helpers: self.helpers.into_iter().flatten().collect(),
        }
    }

    fn read(&mut self, [source, target]: &[JointNames; 2], words: &mut Words) -> Parsed<()> {
        let arrow = |words: &mut Words| words.one_of(&[("->", ())]).map_err(|_| words.expected("->"));
        if words.accept("guess") {
            let JointMap { pairs, helpers } = JointMap::guess(source.rig, target.rig);
            pairs.into_iter().for_each(|pair| self.set_pair(pair));
            helpers.into_iter().for_each(|helper| self.set_helper(helper));
        } else if words.accept("unmap") {
            let joint = target.read(words)?;
            (self.pairs[joint], self.helpers[joint]) = (None, None);
        } else if words.accept("map") {
            let (from, (), to) = (source.read(words)?, arrow(words)?, target.read(words)?);
            let mut pair = JointPair::new(from, to, words.accept_one(&ROLES).unwrap_or_default());
            if words.accept("turn") {
                let mut degrees = || words.number::<f32>("an angle in degrees").map(f32::to_radians);
                pair.turn = rotation::from_vector(Vec3::new(degrees()?, degrees()?, degrees()?));
            }
            self.set_pair(pair);
        } else if let Some(mut kind) = words.accept_one(&HELPERS) {
            let (driver, (), joint) = (target.read(words)?, arrow(words)?, target.read(words)?);
            if let HelperKind::Twist(share) = &mut kind {
                *share = words.number("a share of the twist")?;
            }
            self.set_helper(HelperJoint { driver, joint, kind });
        } else if !words.is_empty() {
            return Err(words.expected("map, unmap, guess, attach, pin or twist"));
        }
        if words.is_empty() { Ok(()) } else { Err(words.expected("the end of the line")) }
    }
}

impl JointMap {
    /// Reads a map as `docs/retargeting.md` describes it. An error names its line.
    pub fn parse(source: &Rig, target: &Rig, text: &str) -> Result<Self> {
        let names = [JointNames::new(source, "source"), JointNames::new(target, "target")];
        let mut map = MapBuilder::new(target.skeleton());
        for (line, text) in crate::words::lines(text) {
            let read = Words::new(text).and_then(|mut words| map.read(&names, &mut words));
            read.map_err(|reason| Error::InvalidJointMap(format!("line {line}: {reason}")))?;
        }
        Ok(map.finish())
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
        let (from, to) = (JointNames::new(source, "source"), JointNames::new(target, "target"));
        let pairs: HashMap<usize, &JointPair> =
            self.pairs.iter().rev().map(|pair| (pair.target, pair)).collect();
        let helpers: HashMap<usize, &HelperJoint> = self.helpers.iter().map(|it| (it.joint, it)).collect();
        let mut text = String::new();
        for joint in 0..target.skeleton().joint_count() {
            let (name, pair, helper) = (to.shortest(joint), pairs.get(&joint), helpers.get(&joint));
            if let Some(pair) = pair {
                _ = write!(text, "map {} -> {name}", from.shortest(pair.source));
                if let Some((role, _)) = ROLES.iter().find(|(_, role)| *role == pair.role) {
                    _ = write!(text, " {role}");
                }
                if pair.turn != Quat::IDENTITY {
                    let [x, y, z] = rotation::to_vector(pair.turn).to_array().map(f32::to_degrees);
                    _ = write!(text, " turn {x} {y} {z}");
                }
                text.push('\n');
            }
            _ = match helper.map(|helper| (helper.kind, to.shortest(helper.driver))) {
                Some((HelperKind::Attach, driver)) => writeln!(text, "attach {driver} -> {name}"),
                Some((HelperKind::Pin, driver)) => writeln!(text, "pin {driver} -> {name}"),
                Some((HelperKind::Twist(share), driver)) => {
                    writeln!(text, "twist {driver} -> {name} {share}")
                }
                None if pair.is_none() => writeln!(text, "# at rest: {name}"),
                None => Ok(()),
            };
        }
        text
    }
}

/// Finds a rig's joints by name in constant time.
struct JointNames<'a> {
    rig: &'a Rig,
    /// "source" or "target", for errors.
    role: &'static str,
    /// `None` for a name that several joints have.
    by_name: HashMap<&'a str, Option<usize>>,
}

impl<'a> JointNames<'a> {
    fn new(rig: &'a Rig, role: &'static str) -> Self {
        let mut by_name = HashMap::new();
        for joint in 0..rig.skeleton().joint_count() {
            let name = rig.skeleton().joint_name(joint).unwrap_or_default();
            by_name.entry(name).and_modify(|only| *only = None).or_insert(Some(joint));
        }
        Self { rig, role, by_name }
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.rig.skeleton().paths.find(name).or_else(|| *self.by_name.get(name)?)
    }

    fn read(&self, words: &mut Words) -> Parsed<usize> {
        let name = words.name(&format!("a joint of the {}", self.role))?;
        let found = self.find(&name).map_or_else(|| self.rig.skeleton().find_joint(&name), Ok);
        found.map_err(|cause| format!("in the {}, {cause}", self.role))
    }

    /// Its name if that is unique, or else its path.
    fn shortest(&self, joint: usize) -> Quoted<'a> {
        let name = self.rig.skeleton().joint_name(joint).filter(|name| self.find(name) == Some(joint));
        Quoted(name.or(self.rig.skeleton().joint_path(joint)).unwrap_or_default())
    }
}
