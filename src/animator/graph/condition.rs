//! A transition's condition: comparisons of parameters and of the state's own progress.

use super::Parameter;
use crate::animator::text::{ParameterKind, TRUTHS};
use crate::words::Words;

/// Steps such as 1/60 s are rounded, so a time within this tolerance of a threshold counts as equal to it.
pub(crate) const TIME_EPSILON: f64 = 1e-9;

/// The value that a comparison tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    Parameter(u16),
    Time,
    Phase,
    Plays,
    Finished,
}

const OWN_SUBJECTS: [(&str, Subject); 4] = [
    ("time", Subject::Time),
    ("phase", Subject::Phase),
    ("plays", Subject::Plays),
    ("finished", Subject::Finished),
];

/// Whether the comparison passes for less, equal and greater.
type Passes = [bool; 3];
const EQUAL: Passes = [false, true, false];
const UNEQUAL: Passes = [true, false, true];
const COMPARISONS: [(&str, Passes); 7] = [
    ("<", [true, false, false]),
    ("<=", [true, true, false]),
    ("==", EQUAL),
    ("=", EQUAL),
    ("!=", UNEQUAL),
    (">=", [false, true, true]),
    (">", [false, false, true]),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub(super) subject: Subject,
    pub(super) threshold: f64,
    pub(super) passes: Passes,
    slack: f64,
}

/// True if all the tests of any one alternative pass.
#[derive(Debug)]
pub(crate) struct Condition {
    pub(super) alternatives: Vec<Vec<Test>>,
    pub(super) text: String,
}

pub(super) fn is_reserved(name: &str) -> bool {
    let own = OWN_SUBJECTS.iter().map(|&(word, _)| word);
    own.chain(["and", "or", "not"]).any(|word| word.eq_ignore_ascii_case(name))
}

impl Condition {
    pub(super) fn parse(text: &str, parameters: &[Parameter]) -> Result<Self, String> {
        let (mut words, mut alternatives, mut tests) = (Words::new(text)?, Vec::new(), Vec::new());
        let mut wants_more = !words.is_empty();
        while wants_more {
            tests.push(test(&mut words, parameters)?);
            wants_more = !words.is_empty();
            if words.accept("or") {
                alternatives.push(std::mem::take(&mut tests));
            } else if wants_more && !words.accept("and") {
                return Err(words.expected("'and', 'or' or the end of the line"));
            }
        }
        alternatives.push(tests);
        Ok(Self { alternatives, text: text.into() })
    }

    /// A subject whose value is NaN passes no test.
    #[inline]
    pub(crate) fn holds(&self, value: impl Fn(Subject) -> f64) -> bool {
        let passes = |test: &Test| {
            let (excess, [less, equal, greater]) = (value(test.subject) - test.threshold, test.passes);
            less && excess < -test.slack
                || equal && excess.abs() <= test.slack
                || greater && excess > test.slack
        };
        self.alternatives.iter().any(|tests| tests.iter().all(passes))
    }

    /// Its comparisons of the state's own progress.
    pub(crate) fn own_thresholds(&self) -> impl Iterator<Item = (Subject, f64)> {
        let own =
            self.alternatives.iter().flatten().filter(|test| !matches!(test.subject, Subject::Parameter(_)));
        own.map(|test| (test.subject, test.threshold))
    }
}

fn test(words: &mut Words, parameters: &[Parameter]) -> Result<Test, String> {
    let is_negated = words.accept("not") || words.accept("!");
    let (subject, kind, name) = match words.accept_one(&OWN_SUBJECTS) {
        Some(Subject::Finished) => (Subject::Finished, ParameterKind::Bool, "finished".into()),
        Some(own) => (own, ParameterKind::Float, crate::animator::text::keyword(&OWN_SUBJECTS, own).into()),
        None => {
            let name = words.name("a parameter")?;
            let index =
                super::position(parameters.iter().map(|parameter| &*parameter.name), &name, "parameter");
            let index = index.map_err(|error| error.to_string())?;
            (Subject::Parameter(index as u16), parameters[index].kind, name)
        }
    };
    let is_own = !matches!(subject, Subject::Parameter(_));
    let (passes, threshold) = match (kind, words.accept_one(&COMPARISONS)) {
        (ParameterKind::Bool | ParameterKind::Trigger, None) => (EQUAL, 1.0),
        (ParameterKind::Bool, Some(passes @ (EQUAL | UNEQUAL))) => (passes, words.one_of(&TRUTHS)?.into()),
        (ParameterKind::Bool | ParameterKind::Trigger, _) => {
            return Err(format!("'{name}' is not a number: test it as `{name}` or `not {name}`"));
        }
        (_, None) => return Err(format!("'{name}' is a number: compare it, as in `{name} > 0`")),
        (ParameterKind::Int, Some(passes)) => (passes, words.number::<i32>("a whole number")?.into()),
        (_, Some(passes)) if is_own => (passes, words.number("a number")?),
        // Rounded to `f32` like the parameter, so that 0.1 equals 0.1.
        (_, Some(passes)) => (passes, words.number::<f32>("a number")?.into()),
    };
    let (passes, slack) =
        (passes.map(|passes| passes != is_negated), if is_own { TIME_EPSILON } else { 0.0 });
    Ok(Test { subject, threshold, passes, slack })
}
