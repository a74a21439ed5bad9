//! Guesses a joint map.

use super::humanoid::{Humanoid, Side, words};
use super::map::{JointMap, JointPair, JointRole};
use crate::asset::{Rig, Skeleton};
use crate::sort;
use std::collections::HashMap;

impl JointMap {
    /// Pairs the parts of a human body as common rigs name them, and then other joints whose names differ at
    /// most in case, punctuation and namespace. It is empty if nothing is alike.
    pub fn guess(source: &Rig, target: &Rig) -> Self {
        let [from, to] = [source, target].map(|rig| Humanoid::find(rig.skeleton()));
        let mut map = Self::default();
        map.add(from.root, to.root, JointRole::Root);
        // With two hip joints, the source's lower one has the full rotation and the target's upper one moves the body.
        map.add(from.hips.map(|hips| hips[1]), to.hips.map(|hips| hips[0]), JointRole::Hips);
        let has_hips = from.hips.and(to.hips).is_some();
        map.map_chain(&from.spine, &to.spine);
        map.map_chain(&from.neck, &to.neck);
        map.add(from.head, to.head, JointRole::Plain);
        for (from, to) in from.sides.iter().zip(&to.sides) {
            map.add_side(from, to, has_hips);
        }
        map.add_equal_names(source.skeleton(), target.skeleton());
        sort::by_key(&mut map.pairs, |pair| pair.target);
        if let Some(top) = map.pairs.first_mut().filter(|_| !has_hips) {
            top.role = JointRole::Hips;
        }
        map
    }

    fn add(&mut self, source: Option<usize>, target: Option<usize>, role: JointRole) {
        if let Some((source, target)) = source.zip(target) {
            self.set(JointPair::new(source, target, role));
        }
    }

    /// Each joint of the target's chain follows the one that is as far along the source's.
    fn map_chain(&mut self, source: &[usize], target: &[usize]) {
        for (at, &joint) in target.iter().enumerate() {
            let along = ((2 * at + 1) * source.len()) / (2 * target.len());
            let along = if at + 1 == target.len() { source.len().saturating_sub(1) } else { along };
            self.add(source.get(along).copied(), Some(joint), JointRole::Plain);
        }
    }

    fn add_side(&mut self, from: &Side, to: &Side, has_hips: bool) {
        self.add(from.clavicle, to.clavicle, JointRole::Plain);
        let arms = from.arm.iter().flatten().zip(to.arm.iter().flatten());
        let fingers = from.fingers.iter().zip(&to.fingers).flat_map(|(from, to)| from.iter().zip(to));
        for (&source, &target) in arms.chain(fingers) {
            self.set(JointPair::new(source, target, JointRole::Aim));
        }
        let roles =
            [JointRole::Aim, JointRole::Aim, if has_hips { JointRole::Foot } else { JointRole::Plain }];
        for (at, role) in roles.into_iter().enumerate() {
            self.add(from.leg.map(|leg| leg[at]), to.leg.map(|leg| leg[at]), role);
        }
        self.add(from.toe, to.toe, JointRole::Plain);
    }

    /// A joint between the thigh and the foot stays out, where it would count as the knee.
    fn add_equal_names(&mut self, source: &Skeleton, target: &Skeleton) {
        let name =
            |skeleton: &Skeleton, joint| words(skeleton.joint_name(joint).unwrap_or_default()).concat();
        let mut named: HashMap<String, Option<usize>> = HashMap::new();
        for joint in 0..source.joint_count() {
            named.entry(name(source, joint)).and_modify(|only| *only = None).or_insert(Some(joint));
        }
        let mut is_free = vec![true; target.joint_count()];
        for pair in &self.pairs {
            is_free[pair.target] = false;
            let is_limb = matches!(pair.role, JointRole::Aim | JointRole::Foot);
            let in_limb = target
                .lineage(pair.target)
                .skip(1)
                .take_while(|&above| is_limb && self.pairs.iter().all(|other| other.target != above));
            in_limb.for_each(|above| is_free[above] = false);
        }
        for joint in (0..target.joint_count()).filter(|&joint| is_free[joint]) {
            let same_path = target.joint_path(joint).and_then(|path| source.paths.find(path));
            let same_name = same_path.or_else(|| *named.get(&name(target, joint))?);
            self.pairs.extend(same_name.map(|source| JointPair::new(source, joint, JointRole::Plain)));
        }
    }
}
