//! A rule as Make, Ninja and CMake read it.

use crate::error::{Error, Result};
use std::path::{self, Path, PathBuf};

/// The empty rules keep Make going when a source is missing.
///
/// A build that names its target by an absolute path may read the rule from another folder, as CMake does, so then
/// all paths are absolute.
pub(super) fn rule(target: &Path, sources: &[PathBuf]) -> Result<String> {
    let name = |source: &PathBuf| match path::absolute(source) {
        Ok(absolute) if target.is_absolute() => escaped(&absolute),
        _ => escaped(source),
    };
    let sources = sources.iter().map(name).collect::<Result<Vec<_>>>()?;
    // In a target alone, % would make a pattern rule.
    let as_target = |name: &str| name.replace('%', "\\%");
    let empty_rules: String = sources.iter().map(|source| as_target(source) + ":\n").collect();
    Ok(format!("{}: {}\n{empty_rules}", as_target(&escaped(target)?), sources.join(" ")))
}

fn escaped(path: &Path) -> Result<String> {
    let name = path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/");
    let mut escaped = String::new();
    for character in name.chars() {
        match character {
            '$' => escaped.push('$'),
            '#' | ' ' | '[' | '*' | '?' => escaped.push('\\'),
            // The colon of a Windows drive needs no escape.
            ':' if !cfg!(windows) => escaped.push('\\'),
            _ if matches!(character, ';' | '=' | '|' | '\\') || character.is_control() => {
                return Err(Error::Unsupported(format!(
                    "a depfile cannot list {name:?}, because Make has no escape for {character:?}: rename the file"
                )));
            }
            _ => {}
        }
        escaped.push(character);
    }
    Ok(escaped)
}
