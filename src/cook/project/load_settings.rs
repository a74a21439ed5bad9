//! The statements that stand for the flags of a load.

use super::clip_settings::positive;
use crate::asset::{NameRules, UpAxis};
use crate::import::{Convention, LoadLimits, LoadOptions};
use crate::words::{Parsed, Words};
use std::path::Path;

pub(super) const STATEMENTS: [&str; 15] = [
    "skeleton",
    "unit",
    "variant",
    "name_rules",
    "map_joint",
    "rotations_only",
    "to_unit",
    "to_up",
    "to_left_handed",
    "max_influences",
    "fbx_sample_rate",
    "fbx_exact_curves",
    "skip_meshes",
    "allow_folder",
    "limit",
];
const NAME_RULES: [(&str, u32); 4] =
    [("ignore_namespaces", 0), ("ignore_punctuation", 1), ("ignore_case", 2), ("match_leaf_names", 3)];

#[derive(Debug, Default)]
pub(in crate::cook) struct LoadSettings {
    pub(super) skeleton: Option<String>,
    pub(super) unit: Option<f64>,
    variants: Vec<String>,
    name_rules: NameRules,
    rotations_only: bool,
    convert: Option<Convention>,
    max_influences: usize,
    fbx_sample_rate: Option<f64>,
    fbx_exact_curves: bool,
    skip_meshes: bool,
    pub(super) allowed_folders: Vec<String>,
    limits: LoadLimits,
}

pub(super) fn unit(words: &mut Words) -> Parsed<f64> {
    positive(words, "a length in metres")
}

impl LoadSettings {
    /// Reads the rest of any statement but `allow_folder`.
    pub(super) fn read(&mut self, statement: &str, words: &mut Words) -> Parsed<()> {
        let mut pair = |sign: &str, [first, second]: [&str; 2]| -> Parsed<_> {
            Ok((words.name(first)?, words.accept(sign), words.name(second)?))
                .map(|(first, _, second)| (first, second))
        };
        match statement {
            "variant" => {
                let (set, variant) = pair("=", ["a variant set", "a variant"])?;
                self.variants.push(format!("{set}={variant}"));
            }
            "map_joint" => self.name_rules.map.push(pair("->", ["a joint of a clip", "a joint of the rig"])?),
            "skeleton" => self.skeleton = Some(words.name("a skeleton's path")?),
            "unit" => self.unit = Some(unit(words)?),
            "name_rules" => loop {
                let rules = &mut self.name_rules;
                *match words.one_of(&NAME_RULES)? {
                    0 => &mut rules.ignore_namespaces,
                    1 => &mut rules.ignore_punctuation,
                    2 => &mut rules.ignore_case,
                    _ => &mut rules.match_leaf_names,
                } = true;
                if words.is_empty() {
                    break;
                }
            },
            "rotations_only" => self.rotations_only = true,
            "to_unit" => self.convert.get_or_insert_default().metres_per_unit = unit(words)?,
            "to_up" => {
                self.convert.get_or_insert_default().up_axis =
                    words.one_of(&[("y", UpAxis::Y), ("z", UpAxis::Z)])?
            }
            "to_left_handed" => self.convert.get_or_insert_default().is_left_handed = true,
            "max_influences" => {
                let count = Some(words.number("a count")?).filter(|count| (1..=256).contains(count));
                self.max_influences = count.ok_or("expected a count from 1 to 256")?;
            }
            "fbx_sample_rate" => self.fbx_sample_rate = Some(positive(words, "a rate")?),
            "fbx_exact_curves" => self.fbx_exact_curves = true,
            "skip_meshes" => self.skip_meshes = true,
            _ => {
                let (name, _) = (words.name("a limit's name")?, words.accept("="));
                if !self.limits.set(&name, words.number("a whole number")?) {
                    return Err(format!("there is no limit '{name}'"));
                }
            }
        }
        Ok(())
    }

    /// The caller's options, with the project's wherever the caller has the default. Lists and rules add up.
    pub(in crate::cook) fn under<'a>(&'a self, caller: &LoadOptions<'a>) -> LoadOptions<'a> {
        let mut options = caller.clone();
        options.skeleton = caller.skeleton.or(self.skeleton.as_deref());
        options.metres_per_unit = caller.metres_per_unit.or(self.unit);
        options.variants.splice(..0, self.variants.iter().map(String::as_str));
        let map = [&self.name_rules.map[..], &caller.name_rules.map].concat();
        options.name_rules =
            NameRules { map, ..NameRules::from_bits(self.name_rules.bits() | caller.name_rules.bits()) };
        options.convert = caller.convert.or(self.convert);
        options.fbx_sample_rate = caller.fbx_sample_rate.or(self.fbx_sample_rate);
        options.rotations_only |= self.rotations_only;
        options.fbx_exact_curves |= self.fbx_exact_curves;
        options.skip_meshes |= self.skip_meshes;
        if caller.max_influences == 0 {
            options.max_influences = self.max_influences;
        }
        if caller.limits == LoadLimits::default() {
            options.limits = self.limits;
        }
        if caller.allowed_folders.is_none() && !self.allowed_folders.is_empty() {
            options.allowed_folders = Some(self.allowed_folders.iter().map(Path::new).collect());
        }
        options
    }
}
