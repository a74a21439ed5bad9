//! Guesses a joint map.

use super::helper_joints::guess_helpers;
use super::map::{JointMap, JointPair, JointRole, MapBuilder};
use crate::anatomy::{Anatomy, Joints, Limb, Side};
use crate::asset::Rig;
use std::collections::HashMap;

impl JointMap {
    /// Pairs the parts of two bodies, which it finds by a VRM humanoid table, by common names or by the skeletons'
    /// shapes. Other joints are paired if their names differ at most in case, punctuation and namespace. It is
    /// empty if nothing is alike.
    pub fn guess(source: &Rig, target: &Rig) -> Self {
        let joints = [source, target].map(Joints::new);
        let (from, to) = (Anatomy::find(&joints[0]), Anatomy::find(&joints[1]));
        let mut map = MapBuilder::new(target.skeleton());
        map.add_anatomy(&from, &to);
        let equal_names = equal_names(&joints);
        map.add_equal_metacarpals(&joints, [&from, &to], &equal_names);
        if (from.is_by_shape || to.is_by_shape) && have_same_tree(&joints, &equal_names) {
            for pair in map.pairs.iter_mut().flatten() {
                pair.source = equal_names[pair.target].unwrap_or(pair.source);
            }
        }
        guess_helpers(&mut map, &joints[1], &to, |map| map.add_equal_names(&joints, &equal_names));
        if let Some(top) = map.pairs.iter_mut().flatten().next().filter(|_| from.hips.and(to.hips).is_none())
        {
            top.role = JointRole::Hips;
        }
        map.finish()
    }
}

impl MapBuilder {
    fn add(&mut self, source: Option<usize>, target: Option<usize>, role: JointRole) {
        if let Some((source, target)) = source.zip(target) {
            self.pairs[target] = Some(JointPair::new(source, target, role));
        }
    }

    fn add_anatomy(&mut self, from: &Anatomy, to: &Anatomy) {
        self.add_chain(&from.spine, &to.spine, JointRole::Plain);
        self.add_chain(&from.neck, &to.neck, JointRole::Plain);
        self.add(from.head, to.head, JointRole::Plain);
        self.add(from.jaw, to.jaw, JointRole::Plain);
        let has_hips = from.hips.and(to.hips).is_some();
        self.add_chain(&from.tail, &to.tail, if has_hips { JointRole::Aim } else { JointRole::Plain });
        for (from_side, to_side) in from.sides.iter().zip(&to.sides) {
            self.add_side(from_side, to_side, from.is_quadruped && to.is_quadruped, has_hips);
        }
        self.add(from.root, to.root, JointRole::Root);
        // With two hip joints, the source's lower one has the full rotation and the target's upper one moves the body.
        self.add(from.hips.map(|hips| hips[1]), to.hips.map(|hips| hips[0]), JointRole::Hips);
    }

    /// Each joint of the target's chain follows the one that is as far along the source's.
    fn add_chain(&mut self, source: &[usize], target: &[usize], role: JointRole) {
        for (at, &joint) in target.iter().enumerate() {
            let along = ((2 * at + 1) * source.len()) / (2 * target.len());
            let along = if at + 1 == target.len() { source.len().saturating_sub(1) } else { along };
            self.add(source.get(along).copied(), Some(joint), role);
        }
    }

    fn add_side(&mut self, from: &Side, to: &Side, are_quadrupeds: bool, has_hips: bool) {
        self.add(from.arm.girdle, to.arm.girdle, JointRole::Plain);
        self.add(from.eye, to.eye, JointRole::Plain);
        // Quadrupeds stand on differently angled bones, which each should keep.
        let bone = if are_quadrupeds { JointRole::Plain } else { JointRole::Aim };
        let mut add_limb = |from: &Limb, to: &Limb, is_leg: bool| {
            let end = match from.whole().and(to.whole()) {
                Some(_) if is_leg && has_hips => JointRole::Foot,
                _ if is_leg => JointRole::Plain,
                _ => JointRole::Aim,
            };
            for (at, role) in [bone, bone, end].into_iter().enumerate() {
                self.add(from.joints[at], to.joints[at], role);
            }
            self.add(from.toe, to.toe, JointRole::Plain);
        };
        add_limb(&from.arm, &to.arm, are_quadrupeds);
        add_limb(&from.leg, &to.leg, true);
        // The source's second wrist joint has the hand's full rotation.
        match to.second_wrist {
            Some(_) => self.add(from.second_wrist, to.second_wrist, JointRole::Plain),
            None => self.add(from.second_wrist, to.arm.joints[2], JointRole::Aim),
        }
        for (&source, &target) in
            from.fingers.iter().zip(&to.fingers).flat_map(|(from, to)| from.iter().zip(to))
        {
            self.add(Some(source), Some(target), JointRole::Aim);
        }
    }

    /// Rigs start their metacarpals at different places in the palm, so only those of one name are paired.
    fn add_equal_metacarpals(
        &mut self,
        [source, target]: &[Joints; 2],
        anatomies: [&Anatomy; 2],
        equal_names: &[Option<usize>],
    ) {
        let [from, to] = anatomies.map(|anatomy| anatomy.sides.iter().flat_map(|side| &side.fingers));
        for (&from, &to) in from.zip(to).filter_map(|(from, to)| from.first().zip(to.first())) {
            let above = source.skeleton.parent(from);
            let is_alike = |&joint: &usize| self.pairs[joint].is_none() && equal_names[joint] == above;
            self.add(above, target.skeleton.parent(to).filter(is_alike), JointRole::Aim);
        }
    }

    fn add_equal_names(&mut self, [source, target]: &[Joints; 2], equal_names: &[Option<usize>]) {
        // A joint inside a limb stays out, where it would count as the knee or the elbow.
        let mut in_limb = vec![false; self.pairs.len()];
        for joint in (0..self.pairs.len()).rev() {
            let ends_bone = |pair: JointPair| matches!(pair.role, JointRole::Aim | JointRole::Foot);
            let is_knee = |pair: JointPair| in_limb[joint] && pair.role == JointRole::Plain;
            let marks = self.pairs[joint].map_or(in_limb[joint], |pair| ends_bone(pair) || is_knee(pair));
            if let Some(parent) = target.skeleton.parent(joint).filter(|_| marks) {
                in_limb[parent] = true;
            }
        }
        let mut is_used = vec![false; source.words.len()];
        self.pairs.iter().flatten().for_each(|pair| is_used[pair.source] = true);
        // The source of each joint's nearest part of the body.
        let mut anchors: Vec<Option<usize>> = Vec::with_capacity(self.pairs.len());
        for (joint, &same_name) in equal_names.iter().enumerate() {
            let above = target.skeleton.parent(joint).and_then(|parent| anchors[parent]);
            anchors.push(self.pairs[joint].map(|pair| pair.source).or(above));
            // Names such as `Bone.007` are equal by chance, so the joint must also be in the same part of the body.
            let fits =
                |&found: &usize| !is_used[found] && above.is_none_or(|anchor| source.is_under(found, anchor));
            if self.pairs[joint].is_none() && !(in_limb[joint] && above.is_some()) {
                self.add(same_name.filter(fits), Some(joint), JointRole::Plain);
            }
        }
    }
}

/// For each joint of the target, the source's with the same path, or else its only one with the same words.
fn equal_names([source, target]: &[Joints; 2]) -> Vec<Option<usize>> {
    let mut named: HashMap<String, Option<usize>> = HashMap::new();
    for (joint, words) in source.words.iter().enumerate() {
        named.entry(words.concat()).and_modify(|only| *only = None).or_insert(Some(joint));
    }
    let find = |(path, words): (&str, &Vec<String>)| {
        source.skeleton.paths.find(path).or_else(|| *named.get(&words.concat())?)
    };
    target.skeleton.joint_paths().zip(&target.words).map(find).collect()
}

/// Whether nearly all of the target's joints have the name and the parent of one of the source's.
fn have_same_tree([source, target]: &[Joints; 2], equal_names: &[Option<usize>]) -> bool {
    let agrees = |&joint: &usize| {
        let parent = target.skeleton.parent(joint).and_then(|parent| equal_names[parent]);
        equal_names[joint].is_some_and(|same| source.skeleton.parent(same) == parent)
    };
    10 * (0..equal_names.len()).filter(agrees).count() >= 9 * equal_names.len()
}
