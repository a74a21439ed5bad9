//! A file as it is being written, and what the command prints.

use lissom::authoring;
use lissom::output::printable;
use std::fmt::Display;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Draft {
    pub text: String,
    /// What it holds, in a few words each.
    pub contents: Vec<String>,
    /// What could not be guessed. Each is a comment in the text too.
    pub notes: Vec<String>,
}

impl Draft {
    /// Control characters from names are escaped, as the text formats read them, so a name never starts a line.
    pub fn line(&mut self, line: impl Display) {
        self.text += &format!("{}\n", printable(&line.to_string(), &[]));
    }

    pub fn comment(&mut self, comment: impl Display) {
        self.line(format_args!("# {comment}"));
    }

    /// Starts a paragraph with a comment.
    pub fn section(&mut self, comment: impl Display) {
        self.line("");
        self.comment(comment);
    }

    pub fn note(&mut self, note: impl Display) {
        self.section(&note);
        self.notes.push(printable(&note.to_string(), &[]).to_string());
    }

    pub fn append(&mut self, other: Self) {
        self.text += &other.text;
        self.contents.extend(other.contents);
        self.notes.extend(other.notes);
    }
}

/// A name in a comment.
pub fn shown(name: &str) -> String {
    authoring::word(name).unwrap_or_else(|| format!("'{name}'"))
}

/// With at most this many decimals.
pub fn rounded(number: impl Into<f64>, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals);
    (number.into() * scale).round() / scale + 0.0
}

/// A path as one argument of a command.
fn argument(path: &Path) -> String {
    let path = path.to_string_lossy();
    let path = if path.starts_with('-') { format!("./{path}") } else { path.into() };
    let is_plain = |it: char| it.is_alphanumeric() || "._-/:".contains(it) || std::path::is_separator(it);
    match path.chars().all(is_plain) {
        true => path,
        false if cfg!(windows) => format!("\"{path}\""),
        false => format!("'{}'", path.replace('\'', r"'\''")),
    }
}

/// The project comes last in both lists.
pub fn summary(paths: &[PathBuf; 3], drafts: [&Draft; 3]) -> String {
    let mut summary = Draft::default();
    for (path, draft) in paths.iter().zip(drafts).rev() {
        let contents =
            if draft.contents.is_empty() { "only comments".into() } else { draft.contents.join(", ") };
        summary.line(format_args!("Wrote {}: {contents}", path.display()));
        draft.notes.iter().for_each(|note| summary.line(format_args!("  {note}")));
    }
    summary.text += "\nNext:\n";
    for command in ["preview", "check", "cook"] {
        summary.line(format_args!("  lissom {command} {}", argument(&paths[2])));
    }
    summary.text
}
