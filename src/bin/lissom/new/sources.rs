//! The project's lines that name the rig and the clip files.

use super::text::Draft;
use super::{Arguments, Result};
use lissom::cook::CookOptions;
use lissom::{
    Clip, JointMap, LoadOptions, NameRules, Retargeter, Rig, Source, Warning, WarningCode, authoring,
};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::TempDir;

pub struct Sources {
    pub lines: Draft,
    /// The folder from which the lines find their files.
    folder: PathBuf,
    /// Holds the cooker's cache, so that each file is imported and retargeted once.
    scratch: TempDir,
}

/// A path as a word of a project in `folder`.
fn path_word(path: &Path, folder: &Path) -> Result<String> {
    let mut found = path.to_owned();
    if path.is_relative() && !folder.as_os_str().is_empty() {
        let [path, folder] = [path, folder].map(std::path::absolute);
        let (path, folder) = (path?, folder?);
        // In a folder that is reached through a symbolic link, `..` leads elsewhere.
        let is_linked = |step: &Path| !path.starts_with(step) && step.is_symlink();
        let relative = pathdiff::diff_paths(&path, &folder).filter(|_| !folder.ancestors().any(is_linked));
        found = relative.unwrap_or(path);
    }
    let text = found.to_str().map(|text| text.replace(std::path::MAIN_SEPARATOR, "/"));
    let text = text.filter(|text| !text.contains(['\\', '*']));
    // A project would take the name before a colon for a drive.
    let text =
        text.map(|text| if found.is_relative() && text.contains(':') { format!("./{text}") } else { text });
    let advice = "a project cannot name a file whose path has a backslash or a *, or is not UTF-8: rename it";
    Ok(text.and_then(|text| authoring::word(&text)).ok_or(format!("{}: {advice}", path.display()))?)
}

/// The rig, and a unit that corrects its file's if that makes it a giant.
fn load_rig(arguments: &Arguments) -> Result<(Arc<Rig>, Option<f64>)> {
    let (mut options, mut is_too_large) = (LoadOptions::default(), false);
    (options.skeleton, options.metres_per_unit) = (arguments.skeleton.as_deref(), arguments.unit);
    options.keep_exact_keys = true;
    let warn = &mut |warning: Warning| is_too_large |= warning.code == WarningCode::ImplausibleSize;
    let rig = Rig::load(&arguments.file, &options, warn)?;
    if !is_too_large || arguments.unit.is_some() {
        return Ok((rig, None));
    }
    options.metres_per_unit = Some(super::text::rounded(rig.metres_per_unit() / 100.0, 12));
    Ok((Rig::load(&arguments.file, &options, &mut drop)?, options.metres_per_unit))
}

/// The name rules under which more of the clips' joints match the rig's, each with its word in a project.
fn name_rules(rig: &Rig, clips: &[Arc<Clip>]) -> Option<(NameRules, Vec<&'static str>)> {
    let rules = clips.iter().find_map(|clip| clip.suggest_name_rules(rig.skeleton()))?;
    let words = [
        (rules.ignore_namespaces, "ignore_namespaces"),
        (rules.ignore_punctuation, "ignore_punctuation"),
        (rules.ignore_case, "ignore_case"),
        (rules.match_leaf_names, "match_leaf_names"),
    ];
    Some((rules, words.into_iter().filter_map(|(is_on, word)| is_on.then_some(word)).collect()))
}

/// How a file's clips get onto the rig.
enum Fit {
    /// As they are, under these name rules.
    Direct(Vec<&'static str>),
    Retargeted,
}

fn fit(rig: &Arc<Rig>, file: &Path) -> Result<Fit> {
    let mut options = LoadOptions::default();
    (options.skip_meshes, options.keep_exact_keys) = (true, true);
    let (clips, mut differs) = (Clip::load(file, &options, &mut drop)?, false);
    let (rules, words) = name_rules(rig, &clips).unwrap_or_default();
    let clips: Vec<_> = clips.iter().map(|clip| clip.with_name_rules(&rules)).collect();
    rig.with_clips(&clips, &mut |warning| {
        differs |= matches!(warning.code, WarningCode::RestPoseDiffers | WarningCode::ClipDrivesNothing)
    });
    // Two skeletons may share a few names, such as Hips and Head, and no more.
    let is_mostly_unmatched = |clip: &Arc<Clip>| {
        let binding = clip.bind(rig.skeleton());
        2 * binding.unmatched_clip_joints().count() > clip.joint_paths().len()
            && 2 * binding.undriven_rig_joints().count() > rig.skeleton().joint_count()
    };
    if !differs && !clips.iter().any(is_mostly_unmatched) {
        return Ok(Fit::Direct(words));
    }
    let is_mapped = |source: Arc<Rig>| {
        Retargeter::new(&source, rig, &JointMap::guess(&source, rig), Default::default()).is_ok()
    };
    if Rig::load(file, &options, &mut drop).is_ok_and(is_mapped) {
        return Ok(Fit::Retargeted);
    }
    if clips.iter().all(is_mostly_unmatched) {
        let cause =
            "its clips are for another skeleton, which it lacks or which could not be mapped to the rig";
        let advice = "leave it out, then add it to the project with `retarget FILE [rig FILE] [map FILE]`";
        return Err(format!("{}: {cause}: {advice}", file.display()).into());
    }
    // The cooker warns of what differs.
    Ok(Fit::Direct(words))
}

impl Sources {
    pub fn new(arguments: &Arguments, folder: &Path) -> Result<Self> {
        if arguments.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cook")) {
            return Err(
                format!("{} is a project already: name a rig's file", arguments.file.display()).into()
            );
        }
        let (rig, guessed_unit) = load_rig(arguments)?;
        let (mut lines, mut line) =
            (Draft::default(), format!("rig {}", path_word(&arguments.file, folder)?));
        if let Some(skeleton) = &arguments.skeleton {
            line += &format!(" skeleton {}", authoring::word(skeleton).ok_or("--skeleton needs a path")?);
        }
        if let Some(unit) = arguments.unit.or(guessed_unit) {
            line += &format!(" unit {unit}");
        }
        match guessed_unit {
            Some(_) => {
                lines.note("The file's own unit makes a giant, so `unit` makes it a hundred times smaller.")
            }
            None => lines.line(""),
        }
        lines.line(line);
        let (mut seen, mut rules) = (BTreeSet::from([arguments.file.canonicalize()?]), BTreeSet::new());
        for file in &arguments.clip_files {
            // A shell's pattern often matches the rig's own file too.
            if file.canonicalize().is_ok_and(|real| !seen.insert(real)) {
                continue;
            }
            let word = path_word(file, folder)?;
            match fit(&rig, file)? {
                Fit::Retargeted => lines.line(format_args!("retarget {word}   # it has another skeleton")),
                Fit::Direct(needed) => {
                    lines.line(format_args!("clips {word}"));
                    rules.extend(needed);
                }
            }
        }
        if !rules.is_empty() {
            lines.line(format_args!("name_rules {}", Vec::from_iter(rules).join(" ")));
        }
        Ok(Self { lines, folder: folder.into(), scratch: tempfile::tempdir()? })
    }

    /// The rig as the cooker prepares it from these lines and `more`.
    pub fn assemble(&self, more: &str, warn: &mut dyn FnMut(Warning)) -> Result<Arc<Rig>> {
        let (mut options, text) = (CookOptions::default(), format!("{}{more}", self.lines.text));
        options.cache_folder = Some(self.scratch.path());
        let name = self.folder.join("new.cook");
        let project = Source::Memory { name: &name.to_string_lossy(), bytes: text.as_bytes() };
        Ok(authoring::assemble(project, &options, warn)?)
    }

    /// Has the cooker check all three texts together, before any is written.
    pub fn validate(&self, clip_settings: &str, graph: &str, setup: &str) -> Result<()> {
        let mut more = String::new();
        for (kind, text) in [("setup", setup), ("graph", graph)] {
            let path = self.scratch.path().join(format!("new.{kind}"));
            std::fs::write(&path, text)?;
            more += &format!("{kind} {}\n", path_word(&path, Path::new(""))?);
        }
        self.assemble(&(more + clip_settings), &mut drop).map(drop)
    }
}
