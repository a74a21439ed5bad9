//! Names and file names in which `*` stands for any text.

use crate::error::{Error, Result};
use crate::import::{LoadOptions, read_file};
use glob::{MatchOptions, Pattern};
use std::path::PathBuf;

/// Whether a name matches a pattern.
pub(crate) fn matches_pattern(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

/// The files that a name in a project stands for, in alphabetical order. Adds the folders that it searches to `searched`.
pub(super) fn expand(
    name: &str,
    project: &str,
    options: &LoadOptions,
    searched: &mut Vec<PathBuf>,
) -> Result<Vec<String>> {
    let Some((before, _)) = name.split_once('*') else { return Ok(vec![name.into()]) };
    if options.reader.is_some() {
        return Err(Error::Unsupported(format!(
            "{name} is a pattern, but a host's reader cannot list a folder"
        )));
    }
    let top = before.rfind('/').map_or(".", |end| &before[..end.max(1)]);
    // A folder cannot be read, but the attempt tells whether the project may look into it.
    if let Err(cause @ Error::ForbiddenPath(_)) = read_file(top.into(), Some(project), options) {
        return Err(cause.in_file(name));
    }
    let search = |pattern: &str| -> Result<Vec<PathBuf>> {
        let escaped = pattern.split('*').map(Pattern::escape).collect::<Vec<_>>().join("*");
        let no_hidden_files = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let unreadable = |cause: String| Error::Unreadable(cause).in_file(name);
        let paths =
            glob::glob_with(&escaped, no_hidden_files).map_err(|cause| unreadable(cause.msg.into()))?;
        paths.map(|path| path.map_err(|cause| unreadable(cause.to_string()))).collect()
    };
    searched.push(top.into());
    for (end, _) in name.match_indices('/').filter(|&(end, _)| end > before.len()) {
        searched.extend(search(&name[..end])?.into_iter().filter(|path| path.is_dir()));
    }
    let files = search(name)?.into_iter().filter(|path| path.is_file());
    let files: Vec<String> = files.map(|path| path.to_string_lossy().into()).collect();
    if files.is_empty() { Err(Error::Unsupported(format!("no file matches {name}"))) } else { Ok(files) }
}
