//! The project file: what goes into a package, and how each clip is treated. `docs/cooking.md` gives its lines.

mod clip_settings;
mod load_settings;
mod patterns;

pub(super) use clip_settings::{Additive, ClipSettings, Root};
pub(crate) use patterns::matches_pattern;

use super::{BuildSettings, CookOptions, Profile};
use crate::asset::{DocumentKind, Skeleton};
use crate::error::{Error, Result, require};
use crate::import::{LoadOptions, Source, beside, read_file};
use crate::retarget::{BoneLengths, RetargetOptions};
use crate::words::{self, Parsed, Words};
use load_settings::LoadSettings;
use std::num::NonZeroU16;
use std::path::PathBuf;

const STATEMENTS: [&str; 7] = ["rig", "clips", "retarget", "setup", "graph", "default", "clip"];
const BUILD_STATEMENTS: [&str; 6] = ["output", "depfile", "plot", "cache", "no_cache", "jobs"];
/// These write files or loosen the caller's guards, which an untrusted project must not do.
const UNCONFINED: [&str; 6] = ["output", "depfile", "plot", "cache", "allow_folder", "limit"];
const BONES: [(&str, BoneLengths); 3] =
    [("keep", BoneLengths::Keep), ("stretch", BoneLengths::Stretch), ("source", BoneLengths::Source)];

/// A value with the number of the line that set it.
pub(super) type OnLine<T> = (usize, T);

/// File paths are relative to the working folder.
#[derive(Debug, Default)]
pub(super) struct Project {
    /// Empty if there is no project file.
    pub(super) name: String,
    /// Set only if the project is the cook's input.
    pub(super) rig: Option<String>,
    pub(super) load: LoadSettings,
    pub(super) build: BuildSettings,
    /// Its own file, and the folders that its patterns searched.
    pub(super) dependencies: Vec<PathBuf>,
    pub(super) clip_files: Vec<ClipFile>,
    pub(super) retargets: Vec<OnLine<Retarget>>,
    /// Each one's kind, name and file.
    pub(super) documents: Vec<(DocumentKind, String, String)>,
    pub(super) default_clip: Option<OnLine<String>>,
    /// The settings before the first block. They are read for each clip, once the joints are known.
    shared: Vec<OnLine<String>>,
    pub(super) blocks: Vec<Block>,
}

/// A file of clips for the rig.
#[derive(Debug, Default)]
pub(super) struct ClipFile {
    pub(super) name: String,
    pub(super) unit: Option<f64>,
    pub(super) rotations_only: bool,
}

/// Clips of another rig.
#[derive(Clone, Debug, Default)]
pub(super) struct Retarget {
    pub(super) file: String,
    /// The file with their skeleton, if compressor_peak lacks it.
    pub(super) rig: Option<String>,
    pub(super) map: Option<String>,
    pub(super) only: Option<String>,
    pub(super) prefix: String,
    pub(super) options: RetargetOptions,
}

/// A `clip` line and the settings under it.
#[derive(Debug)]
pub(super) struct Block {
    pub(super) line: usize,
    pub(super) pattern: String,
    /// The clip that this one is a copy of.
    pub(super) source: Option<String>,
    settings: Vec<OnLine<String>>,
}

impl Project {
    /// The project of a cook: the input if that is one, or else that of the options, or else an empty one.
    pub(super) fn open(input: Source, options: &CookOptions) -> Result<Self> {
        let is_input = input.to_string().to_ascii_lowercase().ends_with(".cook");
        require(!is_input || options.project.is_none(), "the project file", "given only once")?;
        let Some(file) = options.project.or(is_input.then_some(input)) else { return Ok(Self::default()) };
        let bytes = read_file(file, None, &options.load).map_err(|cause| cause.in_file(file))?;
        let mut project = Self { name: file.to_string(), ..Self::default() };
        if let Source::Path(path) = file {
            project.dependencies.push(path.into());
        }
        for (line, text) in words::lines(&words::decode(&bytes)) {
            project.read(line, text, &options.load).map_err(|reason| project.error_at(line, reason))?;
        }
        project.rig.take_if(|_| !is_input);
        if is_input && project.rig.is_none() {
            return Err(Error::NoSkeleton("the project has no `rig` line".into()).in_file(input));
        }
        Ok(project)
    }

    pub(super) fn error_at(&self, line: usize, reason: impl ToString) -> Error {
        Error::InvalidProject { line, reason: reason.to_string() }.in_file(&self.name)
    }

    fn read(&mut self, line: usize, text: &str, caller: &LoadOptions) -> Parsed<()> {
        let (words, name) = (&mut Words::new(text)?, self.name.clone());
        let file = |words: &mut Words| words.name("a file").map(|file| beside(&name, &file));
        let mut expand = |pattern: &str| {
            patterns::expand(pattern, &name, caller, &mut self.dependencies)
                .map_err(|cause| cause.to_string())
        };
        let keywords = [&STATEMENTS[..], &BUILD_STATEMENTS, &load_settings::STATEMENTS].concat();
        match keywords.iter().copied().find(|keyword| words.accept(keyword)) {
            Some(statement) if caller.allowed_folders.is_some() && UNCONFINED.contains(&statement) => {
                return Err(format!(
                    "a project that is confined to allowed folders cannot use '{statement}'"
                ));
            }
            Some("rig") if self.rig.is_some() => return Err("there already is a rig".into()),
            Some("rig") => {
                self.rig = Some(file(words)?);
                words::options(words, &["skeleton", "unit"], |option, words| self.load.read(option, words))?;
            }
            Some("clips") => {
                let (mut names, mut options) = (expand(&file(words)?)?, ClipFile::default());
                while !words.is_empty() {
                    if words.accept("unit") {
                        options.unit = Some(load_settings::unit(words)?);
                    } else if words.accept("rotations_only") {
                        options.rotations_only = true;
                    } else {
                        names.extend(expand(&file(words)?)?);
                    }
                }
                self.clip_files.extend(names.into_iter().map(|name| ClipFile { name, ..options }));
            }
            Some("retarget") => {
                let retarget = Retarget::read(words, file)?;
                let files = expand(&retarget.file)?.into_iter();
                self.retargets.extend(files.map(|file| (line, Retarget { file, ..retarget.clone() })));
            }
            Some("output") => self.build.outputs.package = Some(file(words)?.into()),
            Some("depfile") => self.build.outputs.depfile = Some(file(words)?.into()),
            Some("plot") => self.build.outputs.plot = Some(file(words)?.into()),
            Some("cache") => self.build.cache_folder = Some(file(words)?.into()),
            Some("no_cache") => self.build.no_cache = true,
            Some("jobs") => {
                self.build.threads = words.number::<NonZeroU16>("a count above zero")?.get().into()
            }
            Some("allow_folder") => self.load.allowed_folders.push(file(words)?),
            Some(statement) if load_settings::STATEMENTS.contains(&statement) => {
                self.load.read(statement, words)?
            }
            Some("default") => self.default_clip = Some((line, words.name("a clip")?)),
            Some("clip") => {
                let pattern = words.name("a clip's name")?;
                let source = words.accept("from").then(|| words.name("a clip")).transpose()?;
                if source.is_some() && pattern.contains('*') {
                    return Err("a copy needs a name without *".into());
                }
                self.blocks.push(Block { line, pattern, source, settings: Vec::new() });
            }
            Some(kind) => {
                let kind = if kind == "graph" { DocumentKind::Graph } else { DocumentKind::Setup };
                self.read_document(kind, file(words)?, words)?;
            }
            None if words.is_empty() => {}
            None => {
                ClipSettings { frame_rate: Some(1.0), ..Default::default() }
                    .read(line, words, None, &keywords)?;
                let settings = self.blocks.last_mut().map_or(&mut self.shared, |block| &mut block.settings);
                settings.push((line, text.into()));
            }
        }
        if words.is_empty() { Ok(()) } else { Err(words.expected("the end of the line")) }
    }

    fn read_document(&mut self, kind: DocumentKind, file: String, words: &mut Words) -> Parsed<()> {
        let stem = || crate::Source::from(&file).stem().ok_or("give it a name, after 'as'".to_owned());
        let name = if words.accept("as") { words.name("a name") } else { stem() }?;
        if self.documents.iter().any(|known| (known.0, &known.1) == (kind, &name)) {
            return Err(format!("there already is a {} '{name}': name this one with 'as'", kind.name()));
        }
        self.documents.push((kind, name, file));
        Ok(())
    }

    fn apply(
        &self,
        settings: &mut ClipSettings,
        lines: &[OnLine<String>],
        skeleton: &Skeleton,
    ) -> Result<()> {
        lines.iter().try_for_each(|&(line, ref text)| {
            let read =
                Words::new(text).and_then(|mut words| settings.read(line, &mut words, Some(skeleton), &[]));
            read.map_err(|reason| self.error_at(line, reason))
        })
    }

    /// Applies the shared settings, then `profile`, then each block that matches one of a clip's names. A second name
    /// is that of a skipped clip which it replaces, so only the first decides whether it is skipped.
    pub(super) fn clip_settings(
        &self,
        names: &[&str],
        frame_rate: Option<f64>,
        profile: Option<Profile>,
        skeleton: &Skeleton,
    ) -> Result<ClipSettings> {
        let mut settings = ClipSettings { frame_rate, ..ClipSettings::default() };
        self.apply(&mut settings, &self.shared, skeleton)?;
        settings.compress.tolerance = profile.map_or(settings.compress.tolerance, Profile::tolerance);
        for block in &self.blocks {
            let Some(matched) = names.iter().position(|name| matches_pattern(&block.pattern, name)) else {
                continue;
            };
            let was_skipped = settings.is_skipped;
            settings.is_skipped &= block.source.is_none();
            self.apply(&mut settings, &block.settings, skeleton)?;
            if matched > 0 {
                settings.is_skipped = was_skipped;
            }
        }
        Ok(settings)
    }

    /// Whether the settings above a line leave a clip out.
    pub(super) fn skips_before(&self, line: usize, clip: &str, skeleton: &Skeleton) -> Result<bool> {
        let mut settings = ClipSettings { frame_rate: Some(1.0), ..ClipSettings::default() };
        self.apply(&mut settings, &self.shared, skeleton)?;
        for block in self.blocks.iter().filter(|it| it.line < line && matches_pattern(&it.pattern, clip)) {
            settings.is_skipped &= block.source.is_none();
            self.apply(&mut settings, &block.settings, skeleton)?;
        }
        Ok(settings.is_skipped)
    }
}

impl Retarget {
    fn read(words: &mut Words, file: impl Fn(&mut Words) -> Parsed<String>) -> Parsed<Self> {
        let mut retarget = Self { file: file(words)?, ..Self::default() };
        words::options(words, &["rig", "map", "only", "prefix", "bones", "feet"], |option, words| {
            match option {
                "rig" => retarget.rig = Some(file(words)?),
                "map" => retarget.map = Some(file(words)?),
                "only" => retarget.only = Some(words.name("a clip's name")?),
                "prefix" => retarget.prefix = words.name("the start of a name")?,
                "bones" => retarget.options.bone_lengths = words.one_of(&BONES)?,
                _ => retarget.options.keep_feet = words.one_of(&[("keep", true), ("free", false)])?,
            }
            Ok(())
        })?;
        Ok(retarget)
    }
}
