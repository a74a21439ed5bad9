//! A transition's condition: comparisons of parameters and of the state's own progress.

use super::Graph;
use super::logic::Driver;
use crate::animator::text::{ParameterKind, TRUTHS, keyword};
use crate::words::Words;

/// Steps such as 1/60 s are rounded, so a time within this tolerance of a threshold counts as equal to it.
pub(crate) const TIME_EPSILON: f64 = 1e-9;

/// Limits on parentheses, which bound the time and the stack that compiling takes.
const MAX_DEPTH: usize = 16;
const MAX_TESTS: usize = 1024;

/// The value that a comparison tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject {
    /// Or a hidden value.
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

/// What a subject is compared with: a parameter, or else a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Threshold {
    pub(super) number: f64,
    pub(super) parameter: Option<u16>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub(super) subject: Subject,
    pub(super) threshold: Threshold,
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

impl Threshold {
    #[inline]
    pub(crate) fn value(self, parameter: impl Fn(u16) -> f64) -> f64 {
        self.parameter.map_or(self.number, parameter)
    }
}

impl Test {
    #[inline]
    fn passes(&self, value: impl Fn(Subject) -> f64) -> bool {
        let threshold = self.threshold.value(|parameter| value(Subject::Parameter(parameter)));
        let (excess, [less, equal, greater]) = (value(self.subject) - threshold, self.passes);
        less && excess < -self.slack || equal && excess.abs() <= self.slack || greater && excess > self.slack
    }
}

impl Condition {
    /// It adds the hidden values that the condition tests to the graph.
    pub(super) fn parse(text: &str, graph: &mut Graph) -> Result<Self, String> {
        let mut words = Words::new(text)?;
        words.split_parentheses(|word| graph.find_parameter(word).is_ok());
        let mut parser = Parser { words, graph, depth: 0 };
        let alternatives = if parser.words.is_empty() { vec![Vec::new()] } else { parser.either(false)? };
        match parser.words.is_empty() {
            true => Ok(Self { alternatives, text: text.into() }),
            false => Err(parser.words.expected("'and', 'or' or the end of the line")),
        }
    }

    /// A subject whose value is NaN passes no test.
    #[inline]
    pub(crate) fn holds(&self, value: impl Fn(Subject) -> f64) -> bool {
        self.alternatives.iter().any(|tests| tests.iter().all(|test| test.passes(&value)))
    }

    /// The values that must be true in the alternative by which a transition is taken. A strict comparison of the
    /// state's progress does not hold yet at that moment, so if no alternative holds, such tests are ignored.
    pub(crate) fn true_values(&self, value: impl Fn(Subject) -> f64) -> impl Iterator<Item = u16> {
        let first = |ignores_own: bool| {
            let passes =
                |test: &Test| ignores_own && test.subject.parameter().is_none() || test.passes(&value);
            self.alternatives.iter().find(|tests| tests.iter().all(passes))
        };
        first(false)
            .or_else(|| first(true))
            .into_iter()
            .flatten()
            .filter(|test| test.passes == EQUAL)
            .filter_map(|test| test.subject.parameter())
    }

    /// Its comparisons of the state's own progress.
    pub(crate) fn own_thresholds(&self) -> impl Iterator<Item = (Subject, Threshold)> {
        let own = self.alternatives.iter().flatten().filter(|test| test.subject.parameter().is_none());
        own.map(|test| (test.subject, test.threshold))
    }

    /// The parameters and hidden values that it tests.
    pub(super) fn values(&self) -> impl Iterator<Item = u16> {
        self.alternatives.iter().flatten().filter_map(|test| test.subject.parameter())
    }
}

impl Subject {
    #[inline]
    pub(crate) fn parameter(self) -> Option<u16> {
        if let Self::Parameter(parameter) = self { Some(parameter) } else { None }
    }
}

/// Multiplies parentheses out as it reads, so that a condition is always a list of alternatives.
struct Parser<'a> {
    words: Words,
    graph: &'a mut Graph,
    depth: usize,
}

type Alternatives = Vec<Vec<Test>>;

/// The alternatives of `a and b`, or else of `a or b`.
fn joined(mut a: Alternatives, b: Alternatives, is_and: bool) -> Result<Alternatives, String> {
    let tests = |side: &Alternatives| side.iter().map(Vec::len).sum::<usize>();
    if !is_and {
        a.extend(b);
        return Ok(a);
    }
    let product = tests(&a).saturating_mul(b.len()).saturating_add(tests(&b).saturating_mul(a.len()));
    match (&mut a[..], &b[..]) {
        ([own], [other]) => own.extend(other),
        _ if product > MAX_TESTS => {
            return Err(format!(
                "with its parentheses multiplied out, the condition has over {MAX_TESTS} tests"
            ));
        }
        _ => a = a.iter().flat_map(|own| b.iter().map(move |other| [&own[..], other].concat())).collect(),
    }
    Ok(a)
}

impl Parser<'_> {
    /// Terms joined by `or`. Under a `not`, `and` and `or` change places.
    fn either(&mut self, is_negated: bool) -> Result<Alternatives, String> {
        let mut alternatives = self.both(is_negated)?;
        while self.words.accept("or") {
            alternatives = joined(alternatives, self.both(is_negated)?, is_negated)?;
        }
        Ok(alternatives)
    }

    fn both(&mut self, is_negated: bool) -> Result<Alternatives, String> {
        let mut alternatives = self.term(is_negated)?;
        while self.words.accept("and") {
            alternatives = joined(alternatives, self.term(is_negated)?, !is_negated)?;
        }
        Ok(alternatives)
    }

    fn term(&mut self, is_negated: bool) -> Result<Alternatives, String> {
        let is_negated = is_negated != (self.words.accept("not") || self.words.accept("!"));
        if !self.words.accept("(") {
            return Ok(vec![vec![self.test(is_negated)?]]);
        }
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("parentheses nest at most {MAX_DEPTH} deep"));
        }
        let inner = self.either(is_negated)?;
        self.depth -= 1;
        if self.words.accept(")") { Ok(inner) } else { Err(self.words.expected("'and', 'or' or ')'")) }
    }

    /// What a test starts with, its type and its name.
    fn subject(&mut self) -> Result<(Subject, ParameterKind, String), String> {
        let Self { words, graph, .. } = self;
        if let Some(own) = words.accept_one(&OWN_SUBJECTS) {
            let kind = if own == Subject::Finished { ParameterKind::Bool } else { ParameterKind::Float };
            return Ok((own, kind, keyword(&OWN_SUBJECTS, own).into()));
        }
        let name = words.name("a parameter")?;
        // These two words are not reserved, because older graphs may have parameters with their names.
        let driver = match graph.find_parameter(&name) {
            Ok(index) => return Ok((Subject::Parameter(index as u16), graph.parameters[index].kind, name)),
            Err(_) if name.eq_ignore_ascii_case("open") => graph.window_driver(&words.name("a window")?),
            Err(_) if name.eq_ignore_ascii_case("in") => {
                graph.states_within(&words.name("a layer")?, &words.name("a state")?).map(Driver::InState)
            }
            Err(error) => Err(error),
        };
        let value = graph.logic.watch(driver.map_err(|error| error.to_string())?);
        Ok((Subject::Parameter(value), ParameterKind::Bool, name))
    }

    /// The parameter that a test compares with, if the next word names one.
    fn other_parameter(&mut self) -> Result<Option<u16>, String> {
        let other = self.words.peek().filter(|_| !self.words.is_at_number());
        let Some(index) = other.and_then(|name| self.graph.find_parameter(name).ok()) else {
            return Ok(None);
        };
        let name = self.words.name("a parameter")?;
        match self.graph.parameters[index].kind {
            ParameterKind::Int | ParameterKind::Float => Ok(Some(index as u16)),
            _ => Err(format!("'{name}' is not a number, so nothing can be compared with it")),
        }
    }

    fn test(&mut self, is_negated: bool) -> Result<Test, String> {
        let (subject, kind, name) = self.subject()?;
        let (is_own, comparison) = (subject.parameter().is_none(), self.words.accept_one(&COMPARISONS));
        let is_number = matches!(kind, ParameterKind::Int | ParameterKind::Float);
        let parameter = if is_number && comparison.is_some() { self.other_parameter()? } else { None };
        let words = &mut self.words;
        let (passes, number) = match (kind, comparison) {
            (_, Some(passes)) if parameter.is_some() => (passes, 0.0),
            (ParameterKind::Bool | ParameterKind::Trigger, None) => (EQUAL, 1.0),
            (ParameterKind::Bool, Some(passes @ (EQUAL | UNEQUAL))) => {
                (passes, words.one_of(&TRUTHS)?.into())
            }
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
        Ok(Test { subject, threshold: Threshold { number, parameter }, passes, slack })
    }
}
