//! Finds the hips, spine, neck, head and tail between the limbs.

use super::{Anatomy, Joints, Limb};

impl Anatomy {
    pub(super) fn find_trunk(&mut self, joints: &Joints) {
        let skeleton = joints.skeleton;
        let (shoulders, thighs) = (self.pair(|side| side.arm.first()), self.pair(|side| side.leg.joints[0]));
        let limbs: Vec<usize> = self.limbs().filter_map(Limb::first).collect();
        let mut is_central = vec![false; skeleton.joint_count()];
        for joint in 0..skeleton.joint_count() {
            is_central[joint] =
                !limbs.contains(&joint) && skeleton.parent(joint).is_none_or(|it| is_central[it]);
        }
        let is_central = |joint: &usize| is_central[*joint] && joints.side(*joint).is_none();
        let central = joints.all().filter(is_central);
        let named = |word| central.clone().find(|&joint| joints.has_word(joint, &[word]));

        let arm_fork = shoulders.and_then(|pair| joints.common_ancestor(pair));
        self.hips = thighs.and_then(|thighs| {
            let others = central.clone().filter(|&joint| Some(joint) != arm_fork);
            self.find_hips(joints, thighs, named("head").or(arm_fork), others)
        });
        let hips = self.hips.map(|[highest, _]| highest);

        let leg_fork = thighs.and_then(|pair| joints.common_ancestor(pair));
        let below_spine: Vec<usize> =
            [hips, leg_fork].into_iter().flatten().flat_map(|it| skeleton.lineage(it)).collect();
        let carries_arms =
            |&fork: &usize| !joints.is_helper[fork] && (Some(fork) == hips || !below_spine.contains(&fork));
        self.chest = arm_fork.filter(carries_arms).or_else(|| {
            // The arms hang outside the spine, so the chest is the bone that passes between the shoulders.
            let centre = joints.midpoint(shoulders?);
            let nearest =
                joints.nearest(central.clone().filter(|joint| !below_spine.contains(joint)), centre)?;
            let is_beyond = |&parent: &usize| {
                (joints.positions[nearest] - centre).dot(joints.positions[nearest] - joints.positions[parent])
                    > 0.0
            };
            Some(skeleton.parent(nearest).filter(is_beyond).unwrap_or(nearest))
        });
        self.head = named("head").or_else(|| head_above(joints, self.chest.or(hips)?, is_central));

        let mut trunk: Vec<usize> =
            self.head.or(self.chest).into_iter().flat_map(|top| skeleton.lineage(top)).collect();
        trunk.retain(|&joint| {
            Some(joint) != self.head && !below_spine.contains(&joint) && !joints.is_helper[joint]
        });
        trunk.reverse();
        let is_neck = |&joint: &usize| {
            joints.has_word(joint, &["neck"]) || self.chest.is_some_and(|chest| joint > chest)
        };
        self.neck = trunk.split_off(trunk.iter().position(is_neck).unwrap_or(trunk.len()));
        self.spine = trunk;

        let tail = named("tail").or_else(|| {
            let (rump, forward) =
                (joints.midpoint(thighs?), joints.midpoint(shoulders?) - joints.midpoint(thighs?));
            let trails = |&first: &usize| {
                joints
                    .chain(first)
                    .last()
                    .is_some_and(|last| (joints.positions[last] - rump).dot(forward) < 0.0)
            };
            let chains = joints.children(leg_fork?).iter().copied().filter(is_central).filter(trails);
            chains.max_by(|&a, &b| joints.reach[a].total_cmp(&joints.reach[b])).filter(|_| self.is_quadruped)
        });
        self.tail = tail.into_iter().flat_map(|first| joints.chain(first)).collect();
    }

    /// `top` is the head or the chest. `others` are the joints that may be the hips without being above the legs.
    fn find_hips(
        &self,
        joints: &Joints,
        thighs: [usize; 2],
        top: Option<usize>,
        others: impl Iterator<Item = usize>,
    ) -> Option<[usize; 2]> {
        // The hips carry the trunk too, which in some rigs hangs beside a pelvis.
        let fork = joints.common_ancestor(thighs);
        let fork = fork.and_then(|fork| top.map_or(Some(fork), |top| joints.common_ancestor([fork, top])));
        let carriers: Vec<usize> = fork
            .into_iter()
            .flat_map(|fork| joints.skeleton.lineage(fork))
            .filter(|&it| !joints.is_helper[it])
            .collect();
        let mut named =
            carriers.iter().copied().filter(|&joint| joints.has_word(joint, &["hips", "hip", "pelvis"]));
        if let Some(lowest) = named.next() {
            return Some([named.next_back().unwrap_or(lowest), lowest]);
        }
        // Rigify's legs hang from the root on the ground, and its spine starts between them.
        let centre = joints.midpoint(thighs);
        let leg = self.sides[0].leg.last().map_or(0.0, |end| joints.distance(thighs[0], end));
        let is_near = |joint: &usize| joints.positions[*joint].distance(centre) <= 0.4 * leg;
        let carrier = carriers.first().copied();
        let hips =
            carrier.filter(is_near).or_else(|| joints.nearest(others, centre).filter(is_near)).or(carrier)?;
        Some([hips; 2])
    }
}

/// The end of the highest central chain from a joint, or where that branches into eyes, jaw and hair.
fn head_above(joints: &Joints, chest: usize, is_central: impl Fn(&usize) -> bool) -> Option<usize> {
    let height =
        |&first: &usize| joints.chain(first).map(|joint| joints.positions[joint].y).fold(f32::MIN, f32::max);
    let neck = joints
        .children(chest)
        .iter()
        .copied()
        .filter(is_central)
        .max_by(|a, b| height(a).total_cmp(&height(b)))?;
    let chain: Vec<usize> = joints.chain(neck).collect();
    let branching = chain.iter().copied().find(|&joint| joints.children(joint).len() > 1);
    branching.or(match *chain {
        // A last bone that is much longer than the neck's only marks the top of the head.
        [.., neck, head, top] if joints.distance(head, top) > 1.4 * joints.distance(neck, head) => Some(head),
        _ => chain.last().copied(),
    })
}
