//! Finds the parts of a human body among a skeleton's joints.
//!
//! Names vary most in the middle of a limb, where "leg" and "shoulder" each mean two things. So hands and feet
//! are found by name, and the joints above them by their order.

use crate::asset::Skeleton;

/// Words in the names of joints that only help an animator or the skin.
const HELPERS: [&str; 17] = [
    "ik", "pole", "target", "ctrl", "control", "mch", "org", "twist", "roll", "share", "helper", "prop",
    "weapon", "socket", "end", "nub", "leaf",
];
const SIDES: [[&str; 2]; 2] = [["l", "left"], ["r", "right"]];
const FINGERS: [&[&str]; 5] =
    [&["thumb"], &["index", "pointer"], &["middle", "mid"], &["ring"], &["pinky", "pinkie", "little"]];

/// One side's joints.
#[derive(Debug, Default)]
pub(crate) struct Side {
    pub(super) clavicle: Option<usize>,
    /// The upper arm, forearm and hand.
    pub(super) arm: Option<[usize; 3]>,
    /// From the thumb on, each from the hand outwards.
    pub(super) fingers: [Vec<usize>; 5],
    /// The thigh, shin and foot.
    pub(crate) leg: Option<[usize; 3]>,
    pub(super) toe: Option<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct Humanoid {
    pub(super) root: Option<usize>,
    /// The highest and the lowest of the joints that are named as hips.
    pub(super) hips: Option<[usize; 2]>,
    pub(super) spine: Vec<usize>,
    pub(super) neck: Vec<usize>,
    pub(super) head: Option<usize>,
    /// Left, then right.
    pub(crate) sides: [Side; 2],
}

/// The words and numbers of a name, in small letters and without its namespace.
pub(super) fn words(name: &str) -> Vec<String> {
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

struct Joints<'a> {
    skeleton: &'a Skeleton,
    words: Vec<Vec<String>>,
}

impl Joints<'_> {
    fn has_word(&self, joint: usize, any: &[&str]) -> bool {
        self.words[joint].iter().any(|word| any.contains(&word.as_str()))
    }

    fn side(&self, joint: usize) -> Option<usize> {
        SIDES.iter().position(|side| self.has_word(joint, side))
    }

    /// Those that are no helpers, parents first.
    fn all(&self) -> impl Iterator<Item = usize> {
        (0..self.words.len()).filter(|&joint| !self.has_word(joint, &HELPERS))
    }

    fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        let is_child = move |&joint: &usize| self.skeleton.parent(joint) == Some(parent);
        (parent..self.words.len()).filter(is_child).filter(|&joint| !self.has_word(joint, &HELPERS))
    }

    /// A joint, its first child, and so on.
    fn first_child_chain(&self, first: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(first), |&joint| self.children(joint).next())
    }

    /// A limb's joints from its end up, while they are on its side. A bone in numbered pieces counts once.
    fn limb_from_end(&self, end: usize) -> Vec<usize> {
        let own = self.skeleton.lineage(end).take_while(|&joint| self.side(joint) == self.side(end));
        let joints: Vec<_> = own.filter(|&joint| !self.has_word(joint, &HELPERS)).collect();
        let stem = |joint: usize| self.words[joint].iter().filter(|word| !word.starts_with(char::is_numeric));
        let bones: Vec<_> =
            joints.chunk_by(|&a, &b| stem(a).eq(stem(b))).filter_map(<[_]>::last).copied().collect();
        if bones.len() >= 3 { bones } else { joints }
    }

    /// The limb's three joints, and the one above them if that is on its side too.
    fn limb(&self, side: usize, ends: &[&str], whole: &str) -> (Option<[usize; 3]>, Option<usize>) {
        let own = || self.all().filter(move |&joint| self.side(joint) == Some(side));
        let mut named = own().filter(|&joint| self.has_word(joint, ends)).map(|end| self.limb_from_end(end));
        // Some rigs only number the joints of a limb.
        let numbered = || {
            Some(self.limb_from_end(
                self.first_child_chain(own().find(|&joint| self.has_word(joint, &[whole]))?).nth(2)?,
            ))
        };
        match named.find(|joints| joints.len() >= 3).or_else(numbered).as_deref() {
            Some(&[end, middle, top, ref above @ ..]) => (Some([top, middle, end]), above.first().copied()),
            _ => (None, None),
        }
    }

    fn finger(&self, first: usize) -> Option<usize> {
        // 3ds Max counts them from the thumb.
        let numbered = || {
            let at = self.words[first].iter().position(|word| word == "finger")?;
            Some(self.words[first].get(at + 1)?.chars().next()?.to_digit(5)? as usize)
        };
        FINGERS.iter().rposition(|names| self.has_word(first, names)).or_else(numbered)
    }

    fn side_of_body(&self, side: usize) -> Side {
        let (arm, clavicle) = self.limb(side, &["hand", "wrist"], "arm");
        let (leg, _) = self.limb(side, &["foot", "ankle"], "leg");
        let mut fingers: [Vec<usize>; 5] = Default::default();
        let is_palm = |&joint: &usize| {
            self.has_word(joint, &["palm", "metacarpal", "meta"]) && !self.has_word(joint, FINGERS[0])
        };
        let mut starts: Vec<usize> = arm.iter().flat_map(|arm| self.children(arm[2])).collect();
        while let Some(start) = starts.pop() {
            match self.finger(start).filter(|_| !is_palm(&start)) {
                Some(finger) => fingers[finger] = self.first_child_chain(start).take(3).collect(),
                None => starts.extend(self.children(start)),
            }
        }
        let toe = leg.and_then(|[.., foot]| {
            let named = self.children(foot).find(|&joint| self.has_word(joint, &["toe", "toes", "ball"]));
            named.or_else(|| self.children(foot).next())
        });
        Side { clavicle, arm, fingers, leg, toe }
    }

    /// The lowest common ancestor of two limbs.
    fn common_ancestor(&self, [left, right]: [Option<[usize; 3]>; 2]) -> Option<usize> {
        let above_right: Vec<_> = self.skeleton.lineage(right?[0]).collect();
        self.skeleton.lineage(left?[0]).find(|joint| above_right.contains(joint))
    }
}

impl Humanoid {
    /// What is not found is left empty.
    pub(crate) fn find(skeleton: &Skeleton) -> Self {
        let name = |joint| words(skeleton.joint_name(joint).unwrap_or_default());
        let joints = Joints { skeleton, words: (0..skeleton.joint_count()).map(name).collect() };
        let sides = [0, 1].map(|side| joints.side_of_body(side));
        let legs = joints.common_ancestor(sides.each_ref().map(|side| side.leg));
        let chest = joints.common_ancestor(sides.each_ref().map(|side| side.arm));
        let head =
            joints.all().find(|&joint| joints.has_word(joint, &["head"]) && joints.side(joint).is_none());

        let above_legs: Vec<usize> = legs.into_iter().flat_map(|fork| skeleton.lineage(fork)).collect();
        let mut trunk: Vec<usize> =
            head.or(chest).into_iter().flat_map(|top| skeleton.lineage(top)).collect();
        // The hips carry the trunk too, which in some rigs hangs beside a pelvis.
        let carriers =
            || above_legs.iter().copied().filter(|joint| trunk.is_empty() || trunk.contains(joint));
        let is_hips = |&joint: &usize| joints.has_word(joint, &["hips", "hip", "pelvis"]);
        let highest = carriers().rfind(is_hips).or(carriers().next());
        let hips = highest.map(|highest| [highest, carriers().find(is_hips).unwrap_or(highest)]);
        let is_root = |&joint: &usize| joints.has_word(joint, &["root", "reference"]);
        let root = highest.and_then(|hips| skeleton.lineage(hips).skip(1).find(is_root));

        trunk.retain(|joint| {
            Some(*joint) != head && !above_legs.contains(joint) && !joints.has_word(*joint, &HELPERS)
        });
        trunk.reverse();
        let is_neck =
            |&joint: &usize| joints.has_word(joint, &["neck"]) || chest.is_some_and(|chest| joint > chest);
        let neck = trunk.split_off(trunk.iter().position(is_neck).unwrap_or(trunk.len()));
        Self { root, hips, spine: trunk, neck, head, sides }
    }
}
