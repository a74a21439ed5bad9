//! Matches a clip's curves with a rig's blend shapes.

use super::clip::ClipMetadata;
use super::names::{Names, quoted_list};
use super::{Clip, NameRules, Rig};
use crate::warning::{Warning, WarningCode};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

impl Rig {
    /// The clip with its curves renamed to the blend shapes that they match under `rules`. Warns of the curves
    /// that match none, unless the rig has no meshes or one of its clips has the curve already.
    pub(crate) fn match_curves(
        &self,
        clip: &Arc<Clip>,
        rules: &NameRules,
        warn: &mut dyn FnMut(Warning),
    ) -> Arc<Clip> {
        let curves: Vec<&str> = clip.curve_names().collect();
        if curves.is_empty() || self.meshes().is_empty() {
            return clip.clone();
        }
        let shapes: Vec<&str> = self.blend_shape_names().collect();
        let matches = match_names(&curves, &shapes, rules);
        let is_new =
            |curve: &&str| self.clips().iter().all(|own| own.metadata().curve_names.find(curve).is_none());
        let without_shape = curves.iter().zip(&matches).filter(|(_, shape)| shape.is_none());
        let unmatched: Vec<&str> = without_shape.map(|(curve, _)| *curve).filter(is_new).collect();
        if !unmatched.is_empty() {
            let message = format!(
                "clip '{}': {} of its {} curves drive no blend shape: {}{}",
                clip.name(),
                unmatched.len(),
                curves.len(),
                quoted_list(&unmatched, 64),
                rule_hint(&curves, &shapes, rules),
            );
            warn(Warning::new(WarningCode::UnmatchedCurves, clip.name(), message));
        }
        // A mapped curve can take the name of another, which then needs a new one.
        let taken: HashSet<&str> = matches.iter().flatten().copied().collect();
        let renamed = curves.iter().zip(&matches).map(|(&curve, shape)| match shape {
            None if taken.contains(curve) => format!("{curve} (unmapped)"),
            _ => shape.unwrap_or(curve).into(),
        });
        match Names::new(&Vec::from_iter(renamed)) {
            Ok(curve_names) if curve_names != *clip.metadata().curve_names => {
                Arc::new(clip.with_metadata(Arc::new(ClipMetadata {
                    curve_names: curve_names.into(),
                    ..clip.metadata().clone()
                })))
            }
            _ => clip.clone(),
        }
    }
}

/// Each curve's blend shape: by the map, then by equal names, then by the fewest rules that give a match.
fn match_names<'a>(curves: &[&str], shapes: &[&'a str], rules: &NameRules) -> Vec<Option<&'a str>> {
    let map: HashMap<&str, &str> = rules.map.iter().map(|(from, to)| (&**from, &**to)).collect();
    let mut free: HashMap<&str, &'a str> = shapes.iter().map(|&shape| (shape, shape)).collect();
    let mut matches: Vec<_> = curves.iter().map(|curve| free.remove(map.get(curve)?)).collect();
    for rules in rules.subsets() {
        let open = (0..curves.len()).filter(|&curve| matches[curve].is_none());
        let open = unique_by_key(open.map(|curve| (key(curves[curve], &rules), curve)));
        let offered = unique_by_key(free.values().map(|&shape| (key(shape, &rules), shape)));
        for (key, curve) in open {
            if let Some((curve, &Some(shape))) = curve.zip(offered.get(&key)) {
                matches[curve] = free.remove(shape);
            }
        }
    }
    matches
}

/// `None` for a key that several items have.
fn unique_by_key<T>(items: impl Iterator<Item = (String, T)>) -> HashMap<String, Option<T>> {
    let mut unique = HashMap::new();
    for (key, item) in items {
        unique.entry(key).and_modify(|only| *only = None).or_insert(Some(item));
    }
    unique
}

/// A curve's name as the rules see it. Face rigs differ in how they write the side, and Maya puts the
/// deformer's name in front: `blendShape1.eyeBlink_L`.
fn key(name: &str, rules: &NameRules) -> String {
    let side = [('L', "Left"), ('R', "Right")].into_iter().find_map(|(letter, word)| {
        let stem =
            name.strip_suffix([letter, letter.to_ascii_lowercase()])?.strip_suffix(['_', '.', '-', ' '])?;
        rules.ignore_punctuation.then(|| format!("{stem}{word}"))
    });
    let name = side.as_deref().unwrap_or(name);
    rules.key(name.rsplit_once(['.', '/']).filter(|_| rules.match_leaf_names).map_or(name, |(_, leaf)| leaf))
}

/// Suggests the fewest rules under which the most curves would match. Empty if no rule would help.
fn rule_hint(curves: &[&str], shapes: &[&str], rules: &NameRules) -> String {
    let count = |rules: &NameRules| match_names(curves, shapes, rules).iter().flatten().count();
    let wider = NameRules::every_rule().subsets().filter(|wider| wider.bits() & rules.bits() == rules.bits());
    let (mut best, mut hint) = (count(rules), String::new());
    for wider in wider.map(|wider| NameRules { map: rules.map.clone(), ..wider }) {
        let matched = count(&wider);
        if matched > best {
            (best, hint) = (matched, format!("; {matched} would match under the name rules: {wider}"));
        }
    }
    hint
}
