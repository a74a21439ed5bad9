//! Selects variants, by a session layer that overrides the file's own selections.

use super::attribute::field;
use super::stage::Stage;
use crate::error::{Error, Result};
use openusd::sdf::{Path, Value};
use std::collections::{BTreeMap, BTreeSet};

/// `set=variant`, or `/Prim{set=variant}`.
struct Choice<'a> {
    text: &'a str,
    prim: Option<&'a str>,
    set: &'a str,
    variant: &'a str,
    was_found: bool,
    /// The variants that prims with its set have.
    offered: BTreeSet<String>,
}

pub(super) struct Variants<'a> {
    choices: Vec<Choice<'a>>,
    /// For each prim's path, the choice for each set.
    selections: BTreeMap<Vec<String>, BTreeMap<&'a str, &'a str>>,
}

impl<'a> Variants<'a> {
    pub(super) fn new(choices: &[&'a str]) -> Result<Self> {
        let parse = |&text: &&'a str| {
            let on_prim = text.strip_suffix('}').and_then(|text| text.split_once('{'));
            let (set, variant) =
                on_prim.map_or(text, |(_, choice)| choice).split_once('=').ok_or(Error::InvalidArgument {
                    what: "a variant",
                    expected: "written set=variant or /Prim{set=variant}",
                })?;
            let prim = on_prim.map(|(prim, _)| prim);
            Ok(Choice { text, prim, set, variant, was_found: false, offered: BTreeSet::new() })
        };
        let mut choices: Vec<Choice> = choices.iter().map(parse).collect::<Result<_>>()?;
        // The last to apply counts.
        choices.sort_by_key(|choice| choice.prim.is_some());
        Ok(Self { choices, selections: BTreeMap::new() })
    }

    /// Applies the choices to a stage's prims, and says whether that changed a selection. If so, the stage
    /// must be composed again, and may then have more prims to apply them to.
    pub(super) fn select(&mut self, stage: &Stage) -> Result<bool> {
        let before = self.selections.clone();
        for (path, _) in stage.prims.iter().take(if self.choices.is_empty() { 0 } else { usize::MAX }) {
            for choice in
                self.choices.iter_mut().filter(|choice| choice.prim.is_none_or(|prim| prim == path.as_str()))
            {
                let offered = offered_variants(stage, path, choice.set)?;
                if offered.iter().any(|variant| variant == choice.variant) {
                    let names = path.as_str().split('/').skip(1).map(String::from).collect();
                    self.selections.entry(names).or_default().insert(choice.set, choice.variant);
                    choice.was_found = true;
                }
                choice.offered.extend(offered);
            }
        }
        Ok(self.selections != before)
    }

    /// Fails if a choice applied to no prim.
    pub(super) fn require_all(&self) -> Result<()> {
        let Some(Choice { text, offered, .. }) = self.choices.iter().find(|choice| !choice.was_found) else {
            return Ok(());
        };
        let offered = Vec::from_iter(offered.iter().take(16).map(String::as_str)).join(", ");
        let hint = if offered.is_empty() {
            "no such prim has that set".into()
        } else {
            format!("the set has {offered}")
        };
        Err(Error::VariantNotFound { choice: text.to_string(), hint })
    }

    /// The text of the session layer's prims, if anything is selected.
    pub(super) fn session_prims(&self) -> Option<String> {
        let quoted = |name: &str| format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\""));
        let (mut text, mut open): (String, &[String]) = (String::new(), &[]);
        for (names, sets) in &self.selections {
            let shared = open.iter().zip(names).take_while(|(a, b)| a == b).count();
            text += &"}\n".repeat(open.len() - shared);
            // Opinions on what lies inside an instance would be ignored.
            for name in &names[shared..names.len() - 1] {
                text += &format!("over {} (instanceable = false) {{\n", quoted(name));
            }
            let entry =
                |(set, variant): (&&str, &&str)| format!("string {} = {}\n", quoted(set), quoted(variant));
            let (name, entries) =
                (quoted(&names[names.len() - 1]), String::from_iter(sets.iter().map(entry)));
            text += &format!("over {name} (instanceable = false\nvariants = {{\n{entries}}}) {{\n");
            open = names;
        }
        (!open.is_empty()).then(|| text + &"}\n".repeat(open.len()))
    }
}

fn offered_variants(stage: &Stage, path: &Path, set: &str) -> Result<Vec<String>> {
    let (prim, mut offered) = (stage.prim(path)?, Vec::new());
    for site in &prim.sites {
        let set = site.path.append_variant_selection(set, "");
        if let Some(Value::TokenVec(names)) =
            prim.in_layer(site, |data| field(data, &set, "variantChildren"))?
        {
            offered.extend(names.into_iter().map(String::from));
        }
    }
    Ok(offered)
}
