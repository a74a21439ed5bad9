//! Finds limbs by the shape of an upright rest pose: they are the long chains that come in mirrored pairs.

use super::{Joints, Limb};
use crate::sort;
use glam::Vec3;

/// The shortest limb, as a share of the skeleton's size. Eyes, ears and breasts are shorter.
const SHORTEST_LIMB: f32 = 0.12;
/// How much two chains may differ, as a share of their length, and still be a pair.
const ASYMMETRY: f32 = 0.3;
/// Only so many of a joint's longest chains are compared.
const MAX_SIBLINGS: usize = 8;

/// Two sibling chains, each from its first joint to its last.
struct ChainPair {
    chains: [Vec<usize>; 2],
    length: f32,
    /// The height of their lowest joint.
    bottom: f32,
}

impl ChainPair {
    fn tops(&self) -> [usize; 2] {
        self.chains.each_ref().map(|chain| chain[0])
    }
}

impl Joints<'_> {
    /// The arms or front legs, if there are any, and the legs. In each pair the left comes first.
    pub(super) fn limbs_by_shape(&self) -> Option<([Limb; 2], [Limb; 2])> {
        let mut pairs = self.chain_pairs();
        sort::by(&mut pairs, |a, b| a.bottom.total_cmp(&b.bottom));
        let (mut legs, others) = pairs.split_first()?;
        let height = |pair: &ChainPair| self.midpoint(pair.tops()).y - pairs[0].bottom;
        let stands = |pair: &&ChainPair| pair.bottom - pairs[0].bottom < 0.2 * height(pair);
        let span = |pair: &ChainPair| self.midpoint(pair.tops()) - self.midpoint(pairs[0].tops());
        let other_legs =
            others.iter().filter(stands).find(|pair| span(pair).with_y(0.0).length() > span(pair).y.abs());
        let mut arms = other_legs.or_else(|| others.iter().max_by(|a, b| a.length.total_cmp(&b.length)));

        let mut forward = Vec3::ZERO;
        if let Some(other) = other_legs {
            // The hind legs hang from the joint that is nearer to the root.
            let depth = |pair: &ChainPair| self.skeleton.lineage(pair.tops()[0]).count();
            if depth(other).cmp(&depth(legs)).then(span(other).z.total_cmp(&0.0)).is_lt() {
                (arms, legs) = (Some(legs), other);
            }
            forward = self.midpoint(arms?.tops()) - self.midpoint(legs.tops());
        }
        let limb = |chain: &Vec<usize>, is_leg: bool| match (other_legs, is_leg) {
            (Some(_), _) => self.longest_bones(chain),
            (None, true) => self.biped_leg(chain),
            (None, false) => {
                self.biped_arm(chain, arms.map_or(Vec3::ZERO, |arms| self.midpoint(arms.tops())))
            }
        };
        let mut leg_limbs = legs.chains.each_ref().map(|chain| limb(chain, true));
        if other_legs.is_none() {
            forward = leg_limbs.iter().map(|leg| self.facing_of_leg(leg)).sum();
        }
        let left = Vec3::Y.cross(if forward.length() > 0.01 * self.size { forward } else { Vec3::Z });
        let put_left_first = |limbs: &mut [Limb; 2], pair: &ChainPair| {
            let offsets = pair.chains[0].iter().zip(&pair.chains[1]);
            let across: Vec3 = offsets.map(|(&a, &b)| self.positions[a] - self.positions[b]).sum();
            if self.side(pair.tops()[0]).map_or(across.dot(left) < 0.0, |side| side == 1) {
                limbs.reverse();
            }
        };
        put_left_first(&mut leg_limbs, legs);
        let arm_limbs = arms.map(|arms| {
            let mut limbs = arms.chains.each_ref().map(|chain| limb(chain, false));
            put_left_first(&mut limbs, arms);
            limbs
        });
        Some((arm_limbs.unwrap_or_default(), leg_limbs))
    }

    /// Every mirrored pair of long sibling chains that is not inside another.
    fn chain_pairs(&self) -> Vec<ChainPair> {
        let (mut pairs, mut families) = (Vec::new(), vec![(Vec3::ZERO, self.roots())]);
        while let Some((origin, children)) = families.pop() {
            let length = |joint: usize| self.positions[joint].distance(origin) + self.reach[joint];
            let mut long: Vec<usize> = children.to_vec();
            long.retain(|&child| length(child) > SHORTEST_LIMB * self.size);
            sort::by(&mut long, |&a, &b| length(b).total_cmp(&length(a)));
            long.truncate(MAX_SIBLINGS);
            let mut candidates: Vec<(f32, [usize; 2])> = Vec::new();
            for (at, &first) in long.iter().enumerate() {
                for &second in &long[at + 1..] {
                    let asymmetry = self.asymmetry([first, second], origin) / length(first);
                    candidates.extend((asymmetry < ASYMMETRY).then_some((asymmetry, [first, second])));
                }
            }
            sort::by(&mut candidates, |a, b| a.0.total_cmp(&b.0));
            let mut paired = Vec::new();
            for (_, tops) in candidates {
                if tops.iter().all(|top| !paired.contains(top)) {
                    paired.extend(tops);
                    let chains = tops.map(|top| self.chain(top).collect::<Vec<_>>());
                    let bottom = chains.iter().flatten().map(|&joint| self.positions[joint].y);
                    pairs.push(ChainPair {
                        bottom: bottom.fold(f32::MAX, f32::min),
                        length: length(tops[0]),
                        chains,
                    });
                }
            }
            let central = children.iter().filter(|child| !paired.contains(child));
            families.extend(central.map(|&child| (self.positions[child], self.children(child))));
        }
        pairs
    }

    /// How much two chains differ in their bones' lengths and in the heights of their ends, in metres.
    fn asymmetry(&self, tops: [usize; 2], origin: Vec3) -> f32 {
        let [a, b] = tops.map(|top| self.chain(top).map(|joint| self.positions[joint]).collect::<Vec<_>>());
        if a.len() != b.len() || a == b {
            return f32::INFINITY;
        }
        let bones = a.array_windows().zip(b.array_windows());
        let lengths: f32 =
            bones.map(|([a, a_end], [b, b_end])| (a.distance(*a_end) - b.distance(*b_end)).abs()).sum();
        let heights = (a[0].y - b[0].y).abs() + 0.5 * (a[a.len() - 1].y - b[b.len() - 1].y).abs();
        lengths + heights + (a[0].distance(origin) - b[0].distance(origin)).abs()
    }

    /// The limb whose upper and lower bone are the two longest neighbours in a chain.
    fn longest_bones(&self, chain: &[usize]) -> Limb {
        let product = |&top: &usize| {
            self.distance(chain[top], chain[top + 1]) * self.distance(chain[top + 1], chain[top + 2])
        };
        let tops = (0..chain.len().saturating_sub(2)).rev();
        let top = tops.max_by(|a, b| product(a).total_cmp(&product(b))).unwrap_or(0);
        let joints = [0, 1, 2].map(|at| chain.get(top + at).copied());
        Limb { girdle: top.checked_sub(1).map(|at| chain[at]), joints, toe: None }
    }

    /// The limb between two places in a chain. Its middle joint is the one nearest half-way, so that twist joints
    /// are passed over.
    fn limb_between(&self, chain: &[usize], top: usize, end: Option<usize>) -> Limb {
        let Some(end) = end.filter(|&end| end >= top + 2) else { return self.longest_bones(chain) };
        let imbalance =
            |joint: &usize| (self.distance(chain[top], *joint) - self.distance(*joint, chain[end])).abs();
        let middle = chain[top + 1..end].iter().copied().min_by(|a, b| imbalance(a).total_cmp(&imbalance(b)));
        let girdle = top.checked_sub(1).map(|at| chain[at]);
        Limb { girdle, joints: [Some(chain[top]), middle, Some(chain[end])], toe: None }
    }

    /// The thigh is the first bone that points down, and the ankle the first joint near the ground.
    fn biped_leg(&self, chain: &[usize]) -> Limb {
        let points_down = |&[from, to]: &[usize; 2]| {
            (self.positions[to] - self.positions[from]).normalize_or_zero().y < -0.85
        };
        let top = chain.array_windows().position(points_down).unwrap_or(0);
        let height = |joint: usize| self.positions[joint].y - self.positions[chain[chain.len() - 1]].y;
        self.limb_between(
            chain,
            top,
            chain.iter().position(|&joint| height(joint) < 0.2 * height(chain[top])),
        )
    }

    /// A clavicle starts near the middle of the body, and the hand is where the fingers branch.
    fn biped_arm(&self, chain: &[usize], centre: Vec3) -> Limb {
        let has_clavicle = self.positions[chain[0]].distance(centre) < 0.15 * self.reach[chain[0]];
        let hand = chain.iter().rposition(|&joint| self.children(joint).len() >= 3);
        self.limb_between(chain, usize::from(has_clavicle), hand)
    }

    /// Toes point forwards, and so does a bent knee.
    fn facing_of_leg(&self, leg: &Limb) -> Vec3 {
        let Some([hip, knee, ankle]) = leg.whole() else { return Vec3::ZERO };
        let toe = self.toe(ankle).map(|toe| self.positions[toe] - self.positions[ankle]);
        toe.unwrap_or(self.positions[knee] - self.midpoint([hip, ankle])).with_y(0.0)
    }

    /// Five unnamed fingers: the thumb starts nearest to the wrist, and the others follow by their distance from it.
    pub(super) fn fingers_by_shape(&self, hand: usize) -> [Vec<usize>; 5] {
        let Ok(mut starts) = <[usize; 5]>::try_from(self.children(hand)) else { return Default::default() };
        sort::by(&mut starts, |&a, &b| self.distance(hand, a).total_cmp(&self.distance(hand, b)));
        let thumb = self.main_child(starts[0]).unwrap_or(starts[0]);
        sort::by(&mut starts[1..], |&a, &b| self.distance(thumb, a).total_cmp(&self.distance(thumb, b)));
        starts.map(|start| self.phalanges(hand, start, start == starts[0]))
    }
}
