//! An error as the page shows it: with its file, its line and the text of that line.

use lissom::Error;
use serde::Serialize;

#[derive(Clone, PartialEq, Serialize)]
pub struct Problem {
    pub file: Option<String>,
    line: Option<usize>,
    excerpt: Option<String>,
    message: String,
}

/// Every text format starts its messages with `line 12: `.
fn split_line(message: &str) -> Option<(usize, &str)> {
    let (number, reason) = message.split_once("line ")?.1.split_once(": ")?;
    Some((number.parse().ok()?, reason))
}

impl From<&Error> for Problem {
    fn from(mut error: &Error) -> Self {
        let mut file = None;
        while let Error::InFile { file: name, cause } = error {
            (file, error) = (Some(name.clone()), cause);
        }
        let whole = error.to_string();
        let has_line = matches!(
            error,
            Error::InvalidGraph { .. }
                | Error::InvalidProject { .. }
                | Error::InvalidSetup(_)
                | Error::InvalidJointMap(_)
        );
        let (line, reason) = split_line(&whole).filter(|_| has_line).unzip();
        let excerpt = file.as_ref().zip(line).and_then(|(file, line)| {
            Some(std::fs::read_to_string(file).ok()?.lines().nth(line.checked_sub(1)?)?.trim().into())
        });
        Self { file, line, excerpt, message: reason.unwrap_or(&whole).into() }
    }
}
