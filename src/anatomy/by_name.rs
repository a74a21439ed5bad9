//! Finds limbs and fingers by their joints' names.
//!
//! Names vary most in the middle of a limb, where "leg" and "shoulder" each mean two things. So hands and feet
//! are found by name, and the joints above them by their order.

use super::{Joints, Limb};

const FINGERS: [&[&str]; 5] =
    [&["thumb"], &["index", "pointer"], &["middle", "mid"], &["ring"], &["pinky", "pinkie", "little"]];

/// The words by which one kind of limb is known.
struct Vocabulary {
    girdle: &'static [&'static str],
    top: &'static [&'static str],
    middle: &'static [&'static str],
    end: &'static [&'static str],
    /// Whether the names must, or must not, say that they are at the front of the body.
    is_front: Option<bool>,
}

const ARM: Vocabulary = Vocabulary {
    girdle: &["clavicle", "collar", "shoulder", "scapula"],
    top: &["arm", "upperarm", "uparm", "shldr", "humerus", "bicep"],
    middle: &["elbow", "forearm", "lowerarm"],
    end: &["hand", "wrist"],
    is_front: None,
};
const LEG: Vocabulary = Vocabulary {
    girdle: &[],
    top: &["leg", "thigh", "upleg", "upperleg", "femur", "hindleg", "backleg", "foreleg", "frontleg"],
    middle: &["knee", "shin", "calf", "lowerleg"],
    end: &["foot", "ankle", "hock", "paw"],
    is_front: Some(false),
};
const FRONT_LEG: Vocabulary = Vocabulary { girdle: ARM.girdle, is_front: Some(true), ..LEG };

impl Joints<'_> {
    /// An arm, or a quadruped's front leg.
    pub(super) fn named_arm(&self, side: usize) -> Limb {
        self.named_limb(side, &ARM).or_else(|| self.named_limb(side, &FRONT_LEG)).unwrap_or_default()
    }

    pub(super) fn named_leg(&self, side: usize) -> Limb {
        self.named_limb(side, &LEG).unwrap_or_default()
    }

    fn named_limb(&self, side: usize, words: &Vocabulary) -> Option<Limb> {
        let is_front = |joint| self.has_word(joint, &["front", "fore", "foreleg", "frontleg"]);
        let own = self.all().filter(|&joint| self.side(joint) == Some(side));
        let fitting =
            own.clone().filter(|&joint| words.is_front.is_none_or(|front| front == is_front(joint)));
        let named = |any: &'static [&str]| fitting.clone().filter(move |&joint| self.has_word(joint, any));
        let on_side = |joint: &usize| self.side(*joint) == Some(side);
        let above =
            |joint| self.skeleton.lineage(joint).take_while(on_side).filter(|&it| !self.is_helper[it]);

        let from_end = named(words.end).find_map(|end| match *self.bones(above(end).collect(), 3) {
            [.., top, middle, end] => Some([top, middle, end].map(Some)),
            _ => None,
        });
        let joints = from_end.or_else(|| {
            let top = named(words.top).next().or_else(|| above(named(words.middle).next()?).nth(1))?;
            let chain = self.chain(top).take_while(|joint| on_side(joint) && self.finger(*joint).is_none());
            let mut chain: Vec<usize> = chain.collect();
            chain.reverse();
            // A rig made for IK has its hands or feet outside the limb.
            let end = named(words.end).next();
            Some(match *self.bones(chain, 2) {
                [top, second, ..] if Some(second) == end => [Some(top), None, end],
                [top, middle, third, ..] => [top, middle, end.unwrap_or(third)].map(Some),
                [top, middle] => [Some(top), Some(middle), end],
                _ => [Some(top), None, end.filter(|&end| end != top)],
            })
        })?;
        let top = joints[0]?;
        let is_girdle = |&joint: &usize| self.has_word(joint, words.girdle) && !self.is_under(joint, top);
        Some(Limb { girdle: above(top).nth(1).or_else(|| own.clone().find(is_girdle)), joints, toe: None })
    }

    /// Turns a limb's joints from its end upwards into its bones from the top down. A bone in numbered pieces
    /// counts once, unless that leaves fewer than `least`: some rigs only number the joints of a limb.
    fn bones(&self, upwards: Vec<usize>, least: usize) -> Vec<usize> {
        let stem = |joint: usize| self.words[joint].iter().filter(|word| !word.starts_with(char::is_numeric));
        let pieces = upwards.chunk_by(|&a, &b| stem(a).eq(stem(b)));
        let merged: Vec<usize> = pieces.filter_map(<[_]>::last).copied().collect();
        if merged.len() >= least { merged } else { upwards }.into_iter().rev().collect()
    }

    fn finger(&self, first: usize) -> Option<usize> {
        // 3ds Max counts them from the thumb.
        let numbered = || {
            let at = self.words[first].iter().position(|word| word == "finger")?;
            Some(self.words[first].get(at + 1)?.chars().next()?.to_digit(5)? as usize)
        };
        let is_limb = self.has_word(first, LEG.top);
        FINGERS.iter().rposition(|names| !is_limb && self.has_word(first, names)).or_else(numbered)
    }

    /// A child of the hand that lies on it, and carries the fingers. The thumb may hang from either.
    pub(super) fn second_wrist(&self, arm: &Limb, fingers: &[Vec<usize>; 5]) -> Option<usize> {
        let [_, elbow, hand] = arm.whole()?;
        let is_part_of_hand = |joint: usize| {
            let name = self.words[joint].concat();
            ["hand", "palm", "finger"].iter().any(|part| name.contains(part)) || self.finger(joint).is_some()
        };
        self.children(hand).iter().copied().find(|&child| {
            self.distance(hand, child) <= 0.02 * self.distance(elbow, hand)
                && self.finger(child).is_none()
                && self.main_child(child).is_some_and(is_part_of_hand)
                && fingers[1..].iter().flatten().all(|&finger| self.is_under(finger, child))
        })
    }

    /// From the thumb on, each from the hand outwards.
    pub(super) fn named_fingers(&self, hand: usize) -> [Vec<usize>; 5] {
        let mut fingers: [Vec<usize>; 5] = Default::default();
        let is_palm = |joint| {
            self.has_word(joint, &["palm", "metacarpal", "meta"]) && !self.has_word(joint, FINGERS[0])
        };
        let mut starts = self.children(hand).to_vec();
        while let Some(start) = starts.pop() {
            match self.finger(start).filter(|_| !is_palm(start)) {
                Some(finger) => fingers[finger] = self.phalanges(hand, start, finger == 0),
                None => starts.extend(self.children(start)),
            }
        }
        fingers
    }

    /// A finger's three joints. Of four, the first is a metacarpal or the last marks the fingertip.
    pub(super) fn phalanges(&self, hand: usize, start: usize, is_thumb: bool) -> Vec<usize> {
        let chain: Vec<usize> = self.chain(start).take(4).collect();
        match <[usize; 4]>::try_from(&*chain) {
            Ok(four) if !is_thumb && self.starts_with_metacarpal(hand, four) => chain[1..].into(),
            _ => chain.into_iter().take(3).collect(),
        }
    }

    fn starts_with_metacarpal(&self, hand: usize, chain: [usize; 4]) -> bool {
        let [first, second, third] = [0, 1, 2].map(|at| self.distance(chain[at], chain[at + 1]));
        // A knuckle is further from the wrist than two phalanges are long.
        let starts_in_palm = self.distance(hand, chain[0]) < first + second;
        // Phalanges get shorter towards the tip, most of all from the first to the second.
        let has_its_length = first > 1.3 * second || first <= second && second > 1.3 * third;
        self.has_word(chain[0], &["root", "carpal"]) || starts_in_palm && has_its_length
    }

    pub(crate) fn toe(&self, foot: usize) -> Option<usize> {
        let is_named = |joint: &usize| self.has_word(*joint, &["toe", "toes", "ball"]);
        self.children(foot).iter().copied().find(is_named).or_else(|| self.main_child(foot))
    }
}
