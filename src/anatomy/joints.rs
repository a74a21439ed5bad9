//! A skeleton as the guess sees it: the words of each name, the rest positions, and the tree without helpers.

use crate::asset::{Rig, Skeleton};
use glam::Vec3;

/// Words in the names of joints that only help an animator or the skin.
const HELPERS: [&str; 18] = [
    "ik", "pole", "target", "ctrl", "control", "mch", "org", "twist", "roll", "share", "helper", "prop",
    "weapon", "socket", "end", "nub", "leaf", "tip",
];
const SIDES: [[&str; 2]; 2] = [["l", "left"], ["r", "right"]];

/// The words and numbers of a name, in small letters and without its namespace.
pub fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.rsplit([':', '|']).next().unwrap_or(name).chars().collect();
    let mut words = vec![String::new()];
    for (at, &letter) in letters.iter().enumerate() {
        let (last, next) = (letters[at.saturating_sub(1)], letters.get(at + 1));
        let starts_camel_word =
            letter.is_uppercase() && (last.is_lowercase() || next.is_some_and(|next| next.is_lowercase()));
        let follows_side = matches!(words.last().map(String::as_str), Some("left" | "right"));
        if starts_camel_word
            || follows_side
            || !letter.is_alphanumeric()
            || letter.is_numeric() != last.is_numeric()
        {
            words.push(String::new());
        }
        if let Some(word) = words.last_mut().filter(|_| letter.is_alphanumeric()) {
            word.extend(letter.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

pub(crate) struct Joints<'a> {
    pub(crate) skeleton: &'a Skeleton,
    pub(crate) words: Vec<Vec<String>>,
    /// At rest, in Y-up metres.
    pub(crate) positions: Vec<Vec3>,
    pub(crate) is_helper: Vec<bool>,
    /// Each joint's nearest descendants that are no helpers. The last entry holds the roots.
    children: Vec<Vec<usize>>,
    /// The length of the longest chain of bones below each joint.
    pub(crate) reach: Vec<f32>,
    /// The diagonal of the box round the joints.
    pub(crate) size: f32,
}

impl<'a> Joints<'a> {
    pub(crate) fn new(rig: &'a Rig) -> Self {
        let (skeleton, count) = (&**rig.skeleton(), rig.skeleton().joint_count());
        let mut joints = Self {
            skeleton,
            words: (0..count).map(|joint| words(skeleton.joint_name(joint).unwrap_or_default())).collect(),
            positions: rig.placed_rest().iter().map(|joint| joint.translation.into()).collect(),
            is_helper: Vec::new(),
            children: vec![Vec::new(); count + 1],
            reach: vec![0.0; count],
            size: 0.0,
        };
        // Rigify marks the joints that deform the mesh. Beside them, `hips` and `head` are controls.
        let has_controls = (0..count).any(|joint| joints.has_word(joint, &["mch", "org"]))
            && (0..count).any(|joint| joints.has_word(joint, &["def"]));
        let is_control = |joint| has_controls && !joints.has_word(joint, &["def", "root"]);
        joints.is_helper =
            (0..count).map(|joint| joints.has_word(joint, &HELPERS) || is_control(joint)).collect();

        let mut parents = vec![count; count];
        for joint in 0..count {
            if let Some(parent) = skeleton.parent(joint) {
                parents[joint] = if joints.is_helper[parent] { parents[parent] } else { parent };
            }
            if !joints.is_helper[joint] {
                joints.children[parents[joint]].push(joint);
            }
        }
        for joint in (0..count).rev() {
            let below = joints.children(joint).iter().map(|&child| joints.reach_through(joint, child));
            joints.reach[joint] = below.fold(0.0, f32::max);
        }
        let places = || joints.all().map(|joint| joints.positions[joint]);
        let corners = places().reduce(Vec3::min).zip(places().reduce(Vec3::max));
        joints.size = corners.map_or(0.0, |(low, high)| low.distance(high));
        joints
    }

    pub(crate) fn has_word(&self, joint: usize, any: &[&str]) -> bool {
        self.words[joint].iter().any(|word| any.contains(&word.as_str()))
    }

    /// 0 for left and 1 for right, by its name.
    pub(crate) fn side(&self, joint: usize) -> Option<usize> {
        SIDES.iter().position(|side| self.has_word(joint, side))
    }

    /// Those that are no helpers, parents first.
    pub(crate) fn all(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.words.len()).filter(|&joint| !self.is_helper[joint])
    }

    pub(crate) fn children(&self, parent: usize) -> &[usize] {
        &self.children[parent]
    }

    pub(super) fn roots(&self) -> &[usize] {
        &self.children[self.words.len()]
    }

    pub(crate) fn distance(&self, from: usize, to: usize) -> f32 {
        self.positions[from].distance(self.positions[to])
    }

    fn reach_through(&self, parent: usize, child: usize) -> f32 {
        self.distance(parent, child) + self.reach[child]
    }

    /// The child on the longest chain; of equal ones, the first.
    pub(crate) fn main_child(&self, parent: usize) -> Option<usize> {
        let reach = |child: &usize| self.reach_through(parent, *child);
        self.children(parent).iter().copied().rev().max_by(|a, b| reach(a).total_cmp(&reach(b)))
    }

    /// A joint, its main child, and so on.
    pub(super) fn chain(&self, first: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(first), |&joint| self.main_child(joint))
    }

    /// Whether `joint` is `ancestor` or one of its descendants.
    pub(crate) fn is_under(&self, joint: usize, ancestor: usize) -> bool {
        self.skeleton.lineage(joint).any(|above| above == ancestor)
    }

    pub(super) fn common_ancestor(&self, [mut first, mut second]: [usize; 2]) -> Option<usize> {
        while first != second {
            (first, second) = (first.min(second), self.skeleton.parent(first.max(second))?);
        }
        Some(first)
    }

    pub(crate) fn midpoint(&self, [first, second]: [usize; 2]) -> Vec3 {
        self.positions[first].midpoint(self.positions[second])
    }

    pub(super) fn nearest(&self, among: impl Iterator<Item = usize>, point: Vec3) -> Option<usize> {
        let distance = |joint: &usize| self.positions[*joint].distance(point);
        among.min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}
