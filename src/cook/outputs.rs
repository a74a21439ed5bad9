//! The files that a cook writes.

use super::project::Project;
use super::{CookOptions, CookReport, depfile};
use crate::error::{Error, Result, require};
use crate::import::Source;
use crate::output::write_all;
use std::path::{Path, PathBuf};

/// A package under one of these extensions would only confuse the program that opens it.
const OTHER_FORMATS: [&str; 14] =
    ["glb", "gltf", "usd", "usda", "usdc", "usdz", "fbx", "bvh", "vrm", "vrma", "dae", "obj", "abc", "blend"];

/// A package that is not written yet.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cooked {
    /// The same on every run, whatever the threads and the cache.
    pub package: Vec<u8>,
    /// The size and error of each clip.
    pub report: CookReport,
    /// Every file that was read or looked for, and every folder that a pattern searched.
    pub dependencies: Vec<PathBuf>,
}

/// Where a cook's results go. Start from the default and set what you need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CookOutputs {
    /// The package.
    pub package: Option<PathBuf>,
    /// A rule for Make or Ninja by which the package depends on [`Cooked::dependencies`].
    pub depfile: Option<PathBuf>,
    /// [`CookReport::plot`].
    pub plot: Option<PathBuf>,
}

impl CookOutputs {
    /// Fails if they cannot go together, or if the package has another format's extension.
    pub fn check(&self) -> Result<()> {
        let Some(package) = &self.package else {
            return require(self.depfile.is_none(), "a depfile", "given together with the output");
        };
        let extension = package.extension().unwrap_or_default();
        let advice = "a cook writes a package, so name it .lsr; `lissom export` writes .glb, .gltf and .usda";
        match OTHER_FORMATS.iter().any(|other| extension.eq_ignore_ascii_case(other)) {
            true => Err(Error::Unwritable(advice.into()).in_file(package.display())),
            false => Ok(()),
        }
    }
}

/// What a project says about how it is built. [`cook`](super::cook) leaves these to its caller.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildSettings {
    /// From `output`, `depfile` and `plot`.
    pub outputs: CookOutputs,
    /// From `cache`.
    pub cache_folder: Option<PathBuf>,
    /// From `no_cache`.
    pub no_cache: bool,
    /// From `jobs`; otherwise zero.
    pub threads: usize,
}

impl BuildSettings {
    /// Reads them from the project that [`cook`](super::cook) would use, if there is one.
    pub fn read<'a>(input: impl Into<Source<'a>>, options: &CookOptions) -> Result<Self> {
        Ok(Project::open(input.into(), options)?.build)
    }
}

impl Cooked {
    /// Writes the outputs whole or not at all: after a failure, every old file is as it was.
    pub fn write_outputs(&self, outputs: &CookOutputs) -> Result<()> {
        outputs.check()?;
        let CookOutputs { package, depfile, plot } = outputs;
        let rule =
            depfile.as_ref().and(package.as_ref()).map(|target| depfile::rule(target, &self.dependencies));
        let (rule, picture) = (rule.transpose()?.unwrap_or_default(), self.report.plot());
        let files = [(depfile, rule.as_bytes()), (plot, picture.as_bytes()), (package, &self.package)];
        let files: Vec<_> =
            files.iter().filter_map(|(path, bytes)| Some((path.as_deref()?, *bytes))).collect();
        write_all(&files, &self.dependencies)
    }

    /// Writes the package whole or not at all: if the process is killed, the old file stays as it was.
    pub fn write(&self, path: &Path) -> Result<()> {
        self.write_outputs(&CookOutputs { package: Some(path.into()), ..CookOutputs::default() })
    }

    /// Writes a rule for Make or Ninja by which `package` depends on every file that was read.
    pub fn write_depfile(&self, path: &Path, package: &Path) -> Result<()> {
        write_all(&[(path, depfile::rule(package, &self.dependencies)?.as_bytes())], &self.dependencies)
    }

    /// Writes [`CookReport::plot`].
    pub fn write_plot(&self, path: &Path) -> Result<()> {
        self.write_outputs(&CookOutputs { plot: Some(path.into()), ..CookOutputs::default() })
    }
}
