//! Writes the project.

use super::clips::Clips;
use super::sources::Sources;
use super::text::{Draft, shown};
use std::path::Path;

pub fn clip_settings(clips: &Clips) -> Draft {
    let mut draft = Draft::default();
    if clips.all().next().is_some() {
        draft.section("The clips that the graph plays. To try another, change the name after `from`.");
    }
    for clip in clips.all() {
        match clip.name == clip.source {
            true => draft.line(format_args!("clip {}", clip.name)),
            false => draft.line(format_args!("clip {} from {}", clip.name, shown(clip.source))),
        }
        clip.motion.settings.iter().for_each(|setting| draft.line(format_args!("  {setting}")));
        draft.contents.push(match clip.role == clip.source {
            true => clip.role.into(),
            false => format!("{} from {}", clip.role, shown(clip.source)),
        });
    }
    draft
}

pub fn write(sources: &Sources, name: &str, folder: &Path, clip_settings: Draft) -> Draft {
    let mut draft = Draft::default();
    draft.comment("The project: what goes into the package. docs/cooking.md describes the statements.");
    draft.append(sources.lines.clone());
    draft.line(format_args!("setup {name}.setup"));
    draft.line(format_args!("graph {name}.graph"));
    // The first cook must not replace a file either.
    let packages =
        (1..).map(|number| if number == 1 { format!("{name}.lsr") } else { format!("{name}_{number}.lsr") });
    let package = packages.into_iter().find(|package| folder.join(package).symlink_metadata().is_err());
    draft.line(format_args!("output {}", package.unwrap_or_default()));
    draft.append(clip_settings);
    if draft.contents.is_empty() {
        draft.contents.push("the rig".into());
    }
    draft
}
