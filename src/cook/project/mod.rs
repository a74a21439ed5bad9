//! The project file: what goes into a package, and how each clip is treated. `docs/cooking.md` gives its lines.

mod clip_settings;

pub(super) use clip_settings::{Additive, ClipSettings, Root};

use super::Profile;
use crate::asset::{DocumentKind, Skeleton};
use crate::error::{Error, Result};
use crate::import::beside;
use crate::retarget::{BoneLengths, RetargetOptions};
use crate::words::{self, Parsed, Words};

const STATEMENTS: [&str; 7] = ["rig", "clips", "retarget", "setup", "graph", "default", "clip"];
const BONES: [(&str, BoneLengths); 3] =
    [("keep", BoneLengths::Keep), ("stretch", BoneLengths::Stretch), ("source", BoneLengths::Source)];

/// A value with the number of the line that set it.
pub(super) type OnLine<T> = (usize, T);

/// File paths are relative to the working folder.
#[derive(Debug, Default)]
pub(super) struct Project {
    /// Empty if there is no project file.
    pub(super) name: String,
    pub(super) rig: Option<String>,
    pub(super) skeleton: Option<String>,
    pub(super) clip_files: Vec<String>,
    pub(super) retargets: Vec<OnLine<Retarget>>,
    /// Each one's kind, name and file.
    pub(super) documents: Vec<(DocumentKind, String, String)>,
    pub(super) default_clip: Option<OnLine<String>>,
    /// The settings before the first block. They are read for each clip, once the joints are known.
    shared: Vec<OnLine<String>>,
    pub(super) blocks: Vec<Block>,
}

/// Clips of another rig.
#[derive(Debug, Default)]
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
    pub(super) fn parse(name: &str, text: &str) -> Result<Self> {
        let mut project = Self { name: name.into(), ..Self::default() };
        for (line, text) in words::lines(text) {
            project.read(line, text).map_err(|reason| project.error_at(line, reason))?;
        }
        Ok(project)
    }

    pub(super) fn error_at(&self, line: usize, reason: impl ToString) -> Error {
        Error::InvalidProject { line, reason: reason.to_string() }.in_file(&self.name)
    }

    fn read(&mut self, line: usize, text: &str) -> Parsed<()> {
        let (words, name) = (&mut Words::new(text)?, self.name.clone());
        let file = |words: &mut Words| words.name("a file").map(|file| beside(&name, &file));
        match words.accept_one(&STATEMENTS.map(|statement| (statement, statement))) {
            Some("rig") if self.rig.is_some() => return Err("there already is a rig".into()),
            Some("rig") => {
                self.rig = Some(file(words)?);
                self.skeleton =
                    words.accept("skeleton").then(|| words.name("a skeleton's path")).transpose()?;
            }
            Some("clips") => loop {
                self.clip_files.push(file(words)?);
                if words.is_empty() {
                    break;
                }
            },
            Some("retarget") => self.retargets.push((line, Retarget::read(words, file)?)),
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
                ClipSettings::default().read(line, words, None, &STATEMENTS)?;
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

    /// Applies the shared settings, then `profile`, then each block that matches the name.
    pub(super) fn clip_settings(
        &self,
        clip: Option<&str>,
        profile: Option<Profile>,
        skeleton: &Skeleton,
    ) -> Result<ClipSettings> {
        let apply = |settings: &mut ClipSettings, lines: &[OnLine<String>]| {
            lines.iter().try_for_each(|&(line, ref text)| {
                let read = Words::new(text)
                    .and_then(|mut words| settings.read(line, &mut words, Some(skeleton), &[]));
                read.map_err(|reason| self.error_at(line, reason))
            })
        };
        let mut settings = ClipSettings::default();
        apply(&mut settings, &self.shared)?;
        settings.compress.tolerance = profile.map_or(settings.compress.tolerance, Profile::tolerance);
        for block in
            self.blocks.iter().filter(|block| clip.is_some_and(|clip| matches_pattern(&block.pattern, clip)))
        {
            settings.is_skipped &= block.source.is_none();
            apply(&mut settings, &block.settings)?;
        }
        Ok(settings)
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

/// Whether a name matches a pattern, in which `*` stands for any text.
pub(super) fn matches_pattern(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}
