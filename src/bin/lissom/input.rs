//! The arguments that say what to load.

use clap::ValueEnum;
use lissom::constraints::Setup;
use lissom::{Convention, LoadLimits, LoadOptions, Rig, UpAxis, Warning};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
pub struct Input {
    /// A package, or a USD, glTF, VRM, FBX or BVH file
    pub file: PathBuf,
    /// A skeleton's prim path, or a node at or above it [default: one that a mesh binds]
    #[arg(long, value_name = "PATH")]
    pub skeleton: Option<String>,
    /// Also take clips from this file; may be repeated
    #[arg(long = "clip-file", value_name = "FILE")]
    pub clip_files: Vec<PathBuf>,
    /// Select a USD variant, everywhere or as /Prim{SET=VARIANT}; may be repeated
    #[arg(long = "variant", value_name = "SET=VARIANT", value_parser = |text: &str| pair(text).map(|_| text.to_owned()))]
    variants: Vec<String>,
    /// What to ignore when matching a clip's joints and curves with the rig's
    #[arg(long, value_name = "RULE[,RULE...]", value_delimiter = ',')]
    name_rules: Vec<NameRule>,
    /// Let a clip's joint or curve drive this joint or blend shape; may be repeated
    #[arg(long = "map-joint", value_name = "CLIP=RIG", value_parser = pair)]
    joint_map: Vec<(String, String)>,
    /// Take only rotations and the hips' translation from clip files, keeping the rig's bone lengths
    #[arg(long)]
    rotations_only: bool,
    /// The length of FILE's own unit, if it states none or a wrong one
    #[arg(long, value_name = "METRES", value_parser = positive)]
    unit: Option<f64>,
    /// Convert to a unit of this many metres [default when converting: 1]
    #[arg(long, value_name = "METRES", value_parser = positive)]
    to_unit: Option<f64>,
    /// Convert to this up axis [default when converting: y]
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    to_up: Option<Axis>,
    /// Convert to left-handed axes
    #[arg(long)]
    to_left_handed: bool,
    /// Give each vertex exactly this many influences
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u16).range(1..=256))]
    max_influences: Option<u16>,
    /// Take this many linear keys a second from all FBX curves, baked or not
    #[arg(long, value_name = "HZ", value_parser = positive)]
    fbx_sample_rate: Option<f64>,
    /// Follow FBX curves between their keys even where they are baked on every frame
    #[arg(long, conflicts_with = "fbx_sample_rate")]
    fbx_exact_curves: bool,
    /// Read no meshes
    #[arg(long)]
    skip_meshes: bool,
    /// Keep every clip's exact keys instead of packing them
    #[arg(long)]
    exact_keys: bool,
    /// Follow references only into this folder; may be repeated
    #[arg(long = "allow-folder", value_name = "FOLDER")]
    allowed_folders: Vec<PathBuf>,
    /// Change file_bytes, unpacked_bytes, keys, nesting, joints, layers or nodes; may be repeated
    #[arg(long = "limit", value_name = "NAME=NUMBER", value_parser = limit)]
    limits: Vec<(String, u64)>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum NameRule {
    IgnoreNamespaces,
    IgnorePunctuation,
    IgnoreCase,
    MatchLeafNames,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Axis {
    Y,
    Z,
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("expected two parts with = between")
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_normal() && *number > 0.0)
        .ok_or("expected a positive number")
}

fn limit(text: &str) -> Result<(String, u64), &'static str> {
    let (name, number) = pair(text)?;
    let number = number.parse().map_err(|_| "expected a whole number")?;
    LoadLimits::default().set(&name, number).then_some((name, number)).ok_or("there is no such limit")
}

impl Input {
    pub fn options(&self) -> LoadOptions<'_> {
        let mut options = LoadOptions::default();
        options.skeleton = self.skeleton.as_deref();
        options.clip_files = self.clip_files.iter().map(Into::into).collect();
        options.variants = self.variants.iter().map(String::as_str).collect();
        let (rules, has) = (&mut options.name_rules, |rule| self.name_rules.contains(&rule));
        rules.ignore_namespaces = has(NameRule::IgnoreNamespaces);
        rules.ignore_punctuation = has(NameRule::IgnorePunctuation);
        rules.ignore_case = has(NameRule::IgnoreCase);
        rules.match_leaf_names = has(NameRule::MatchLeafNames);
        rules.map.clone_from(&self.joint_map);
        options.convert = self.convention();
        options.max_influences = self.max_influences.map_or(0, usize::from);
        options.fbx_sample_rate = self.fbx_sample_rate;
        options.fbx_exact_curves = self.fbx_exact_curves;
        options.metres_per_unit = self.unit;
        options.rotations_only = self.rotations_only;
        options.skip_meshes = self.skip_meshes;
        options.keep_exact_keys = self.exact_keys;
        let folders = &self.allowed_folders;
        options.allowed_folders =
            (!folders.is_empty()).then(|| folders.iter().map(PathBuf::as_path).collect());
        for (name, number) in &self.limits {
            options.limits.set(name, *number);
        }
        options
    }

    fn convention(&self) -> Option<Convention> {
        let mut to = Convention::default();
        to.metres_per_unit = self.to_unit.unwrap_or(1.0);
        to.up_axis = if self.to_up == Some(Axis::Z) { UpAxis::Z } else { UpAxis::Y };
        to.is_left_handed = self.to_left_handed;
        (self.to_unit.is_some() || self.to_up.is_some() || self.to_left_handed).then_some(to)
    }
}

/// Loads each setup file on top of those before it.
pub fn load_setups(rig: &Rig, files: &[PathBuf]) -> lissom::Result<Arc<Setup>> {
    let empty = Setup::new(Some(rig), Default::default())?;
    files.iter().try_fold(empty, |base, file| Setup::load(Some(rig), Some(&base), file))
}

pub fn print_warning(warning: &Warning) {
    crate::report("warning", &warning.message);
}
