//! The arguments that say what to load.

use lissom::{LoadOptions, Warning};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Input {
    /// A .usda, .usdc, .usd or .usdz file
    pub file: PathBuf,
    /// The prim path of the skeleton [default: one that a mesh binds]
    #[arg(long, value_name = "PATH")]
    pub skeleton: Option<String>,
    /// Also take clips from this file; may be repeated
    #[arg(long = "clip-file", value_name = "FILE")]
    pub clip_files: Vec<PathBuf>,
    /// Keep every clip's exact keys instead of packing them
    #[arg(long)]
    exact_keys: bool,
}

impl Input {
    pub fn options(&self) -> LoadOptions<'_> {
        let mut options = LoadOptions::default();
        options.skeleton = self.skeleton.as_deref();
        options.clip_files = self.clip_files.iter().map(Into::into).collect();
        options.keep_exact_keys = self.exact_keys;
        options
    }
}

pub fn print_warning(warning: &Warning) {
    crate::report("warning", &warning.message);
}
