//! Matching a clip's joints with a rig's when their paths are not spelled alike.

use super::names::Names;
use super::skeleton::{Skeleton, leaf};
use crate::sort;
use std::collections::HashMap;
use std::fmt;

/// What to ignore when a clip's joint has no equal path in a rig.
///
/// The map counts first, then equal paths, then the fewest rules that give a match. A name that fits
/// several joints matches none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct NameRules {
    /// `rig:Hips` and `rig|Hips` are `Hips`.
    pub ignore_namespaces: bool,
    /// Only letters and digits count: `Bone.001` is `Bone_001`.
    pub ignore_punctuation: bool,
    /// `hips` is `Hips`.
    pub ignore_case: bool,
    /// Only the last part of a path counts.
    pub match_leaf_names: bool,
    /// Pairs of a clip's joint and a rig's, each given by its path or its name.
    /// A pair may also be a clip's curve and a blend shape.
    pub map: Vec<(String, String)>,
}

/// The four rules, as bits in the order of the fields.
type RuleSet = u32;
const RULES: [RuleSet; 4] = [1, 2, 4, 8];
const EVERY_RULE: RuleSet = 15;
/// How many levels higher or lower a clip's skeleton may start than the rig's.
const MAX_DEPTH_DIFFERENCE: usize = 3;

impl NameRules {
    pub(crate) fn from_bits(bits: RuleSet) -> Self {
        let [ignore_namespaces, ignore_punctuation, ignore_case, match_leaf_names] =
            RULES.map(|rule| bits & rule != 0);
        Self { ignore_namespaces, ignore_punctuation, ignore_case, match_leaf_names, map: Vec::new() }
    }

    pub(super) fn every_rule() -> Self {
        Self::from_bits(EVERY_RULE)
    }

    /// Every combination of these rules, without the map: the strictest first.
    pub(super) fn subsets(&self) -> impl Iterator<Item = Self> + use<> {
        let allowed = self.bits();
        let mut choices: Vec<RuleSet> = (0..=allowed).filter(|choice| choice & !allowed == 0).collect();
        sort::by_key(&mut choices, |choice| (Self::from_bits(*choice).match_leaf_names, choice.count_ones()));
        choices.into_iter().map(Self::from_bits)
    }

    pub(crate) fn bits(&self) -> RuleSet {
        let set = [self.ignore_namespaces, self.ignore_punctuation, self.ignore_case, self.match_leaf_names];
        RULES.into_iter().zip(set).filter(|(_, is_set)| *is_set).map(|(rule, _)| rule).sum()
    }

    /// The name as these rules see it.
    pub(super) fn key(&self, mut name: &str) -> String {
        if self.ignore_namespaces {
            name = name.rsplit([':', '|']).next().unwrap_or(name);
        }
        let kept = name.chars().filter(|letter| !self.ignore_punctuation || letter.is_alphanumeric());
        if self.ignore_case { kept.flat_map(char::to_lowercase).collect() } else { kept.collect() }
    }
}

/// The rules that are set, in words.
impl fmt::Display for NameRules {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let words = ["ignore namespaces", "ignore punctuation", "ignore case", "match leaf names"];
        let set = RULES.into_iter().zip(words).filter(|(rule, _)| self.bits() & rule != 0);
        set.map(|(_, words)| words).collect::<Vec<_>>().join(", ").fmt(formatter)
    }
}

/// A clip's joints and a rig's, to be matched.
pub(super) struct Matcher<'a> {
    pub(super) clip: &'a Names,
    /// For a clip from a scene of nodes, the path of the node that its joints hang from. Files of one
    /// character need not agree on which node that is.
    pub(super) above: Option<&'a str>,
    pub(super) rig: &'a Skeleton,
    pub(super) rules: &'a NameRules,
}

/// For each clip joint, its rig joint.
pub(super) type Matches = Vec<Option<usize>>;

impl Matcher<'_> {
    pub(super) fn matches(&self) -> Matches {
        let certain = self.certain_matches();
        if certain.iter().all(Option::is_some) || (self.rules.bits() == 0 && self.above.is_none()) {
            return certain;
        }
        self.path_trees().complete(certain, self.rules.bits())
    }

    /// The current rules plus the fewest others that match the most joints, and the number of those joints.
    pub(super) fn suggestion(&self) -> Option<(NameRules, usize)> {
        let certain = self.certain_matches();
        if certain.iter().all(Option::is_some) {
            return None;
        }
        let (path_trees, in_force) = (self.path_trees(), self.rules.bits());
        let count = |rules| path_trees.complete(certain.clone(), rules).iter().flatten().count();
        let most = Some(count(EVERY_RULE)).filter(|&most| most > count(in_force))?;
        // The loosest rule is dropped first.
        let needed = RULES.into_iter().rev().fold(EVERY_RULE, |rules, rule| {
            if in_force & rule == 0 && count(rules - rule) >= most { rules - rule } else { rules }
        });
        Some((NameRules { map: self.rules.map.clone(), ..NameRules::from_bits(needed) }, count(needed)))
    }

    /// By the map, then by equal paths.
    fn certain_matches(&self) -> Matches {
        let map: HashMap<&str, &str> = self.rules.map.iter().map(|(from, to)| (&**from, &**to)).collect();
        let (mut matches, mut taken) = (vec![None; self.clip.len()], vec![false; self.rig.joint_count()]);
        let mut take = |joint: &usize| !std::mem::replace(&mut taken[*joint], true);
        for (matched, path) in matches.iter_mut().zip(self.clip.iter()) {
            let mapped = map.get(path).or_else(|| map.get(leaf(path)));
            *matched = mapped.and_then(|name| self.rig.find_joint(name).ok()).filter(&mut take);
        }
        for (matched, path) in matches.iter_mut().zip(self.clip.iter()) {
            *matched = matched.or_else(|| self.rig.paths.find(path).filter(&mut take));
        }
        matches
    }

    fn path_trees(&self) -> PathTrees<'_> {
        let clip = PathTree::new(self.above.unwrap_or_default(), self.clip);
        let (own, spread) = (clip.base_depth, if self.above.is_some() { MAX_DEPTH_DIFFERENCE } else { 0 });
        let others = (own.saturating_sub(spread)..=own + spread).filter(|&depth| depth != own);
        let top_depths = [own].into_iter().chain(others).collect();
        PathTrees { clip, rig: PathTree::new("", &self.rig.paths), top_depths }
    }
}

/// Paths split into their parts, so that a pass over them takes one step per joint, whatever their depth.
struct PathTree<'a> {
    /// Each part's parent, name and depth. Parents come first.
    parts: Vec<(Option<usize>, &'a str, usize)>,
    /// Each joint's last part.
    ends: Vec<usize>,
    base_depth: usize,
}

impl<'a> PathTree<'a> {
    fn new(above: &'a str, paths: &'a Names) -> Self {
        let (mut parts, mut known) = (Vec::<(Option<usize>, &str, usize)>::new(), HashMap::new());
        let mut descend = |parent: Option<usize>, name: &'a str| {
            Some(*known.entry((parent, name)).or_insert_with(|| {
                parts.push((parent, name, parent.map_or(0, |parent| parts[parent].2 + 1)));
                parts.len() - 1
            }))
        };
        let base = above.split_terminator('/').fold(None, &mut descend);
        let mut ends: Vec<usize> = Vec::with_capacity(paths.len());
        for path in paths.iter() {
            let from_parent = (path.rsplit_once('/'))
                .and_then(|(parent, name)| Some((Some(*ends.get(paths.find(parent)?)?), name)));
            let (start, rest) = from_parent.unwrap_or((base, path));
            ends.push(rest.split('/').fold(start, &mut descend).unwrap_or_default());
        }
        Self { parts, ends, base_depth: above.split_terminator('/').count() }
    }

    /// A number for each joint, equal for paths that the rules take as one. Levels above `top` do not count.
    fn keys(&self, rules: &NameRules, top: usize, known: &mut Keys) -> Vec<Option<usize>> {
        let mut keys: Vec<Option<usize>> = Vec::with_capacity(self.parts.len());
        for &(parent, name, depth) in &self.parts {
            let parent = parent.filter(|_| !rules.match_leaf_names).and_then(|parent| keys[parent]);
            let next = known.len();
            keys.push((depth >= top).then(|| *known.entry((parent, rules.key(name))).or_insert(next)));
        }
        self.ends.iter().map(|&end| keys[end]).collect()
    }
}

type Keys = HashMap<(Option<usize>, String), usize>;

struct PathTrees<'a> {
    clip: PathTree<'a>,
    rig: PathTree<'a>,
    /// The levels of the clip's paths at which the rig's may start, the likeliest first.
    top_depths: Vec<usize>,
}

impl PathTrees<'_> {
    /// Tries each choice among the rules, the smallest first: a looser rule can make a name ambiguous.
    fn complete(&self, mut matches: Matches, allowed: RuleSet) -> Matches {
        for rules in NameRules::from_bits(allowed).subsets() {
            if matches.iter().all(Option::is_some) {
                break;
            }
            let mut known = Keys::new();
            let mut rig_keys = self.rig.keys(&rules, 0, &mut known);
            matches.iter().flatten().for_each(|&taken| rig_keys[taken] = None);
            let free = unique_joints_by_key(&rig_keys);
            let pairs = |&top: &usize| {
                let mut clip_keys = self.clip.keys(&rules, top, &mut known);
                clip_keys
                    .iter_mut()
                    .zip(&matches)
                    .for_each(|(key, matched)| *key = key.filter(|_| matched.is_none()));
                let holders = unique_joints_by_key(&clip_keys).into_iter();
                holders.filter_map(|(key, joint)| joint.zip(*free.get(&key)?)).collect::<Vec<_>>()
            };
            let best = self.top_depths.iter().rev().map(pairs).max_by_key(Vec::len);
            best.into_iter().flatten().for_each(|(clip, rig)| matches[clip] = Some(rig));
        }
        matches
    }
}

/// For each key, the joint that has it; `None` if several do.
fn unique_joints_by_key(keys: &[Option<usize>]) -> HashMap<usize, Option<usize>> {
    let mut holders = HashMap::new();
    for (joint, key) in keys.iter().enumerate().filter_map(|(joint, key)| Some((joint, (*key)?))) {
        holders.entry(key).and_modify(|holder| *holder = None).or_insert(Some(joint));
    }
    holders
}
