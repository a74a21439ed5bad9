//! Reduces a text layer to what a rig needs, so that nothing else can make openusd's parser refuse it. Every
//! line keeps its number. What is not understood here is left for that parser to report.

use super::properties::{UNSUPPORTED, escaped, is_read};
use super::text::{Kind, blanked, token_at};
use std::ops::Range;

/// The metadata of layers and prims that composition or timing depends on.
const PRIM_METADATA: &str = "active apiSchemas clipSets clips defaultPrim expressionVariables framesPerSecond \
    inherits instanceable metersPerUnit payload references relocates specializes subLayers timeCodesPerSecond \
    upAxis variantSets variants";
const PROPERTY_METADATA: &str = "elementSize interpolation weight";
const LIST_EDITS: &str = "add append delete prepend reorder";

/// `text` must nest no deeper than the stack allows.
pub(super) fn filter(text: &mut [u8]) -> Vec<u8> {
    let mut filter = Filter { text, at: 0, insertions: Vec::new() };
    filter.metadata(PRIM_METADATA);
    filter.body();
    let (mut out, mut copied) = (Vec::with_capacity(filter.text.len()), 0);
    filter.insertions.sort_by_key(|(at, _)| *at);
    for (at, inserted) in &filter.insertions {
        out.extend_from_slice(&filter.text[copied..*at]);
        out.extend_from_slice(inserted.as_bytes());
        copied = *at;
    }
    out.extend_from_slice(&filter.text[copied..]);
    out
}

struct Filter<'a> {
    text: &'a mut [u8],
    at: usize,
    /// Text to insert at a position, where the old text has been blanked.
    insertions: Vec<(usize, String)>,
}

impl Filter<'_> {
    fn peek(&mut self) -> Option<(Kind, Range<usize>)> {
        loop {
            match token_at(self.text, self.at)? {
                (Kind::Blank, range) => self.at = range.end,
                token => return Some(token),
            }
        }
    }

    fn take_if(&mut self, wanted: impl FnOnce(Kind, &[u8]) -> bool) -> Option<Range<usize>> {
        let (_, range) = self.peek().filter(|(kind, range)| wanted(*kind, &self.text[range.clone()]))?;
        self.at = range.end;
        Some(range)
    }

    fn take_kind(&mut self, wanted: Kind) -> Option<Range<usize>> {
        self.take_if(|kind, _| kind == wanted)
    }

    /// Takes the next token if it is in a list that spaces separate.
    fn take(&mut self, list: &str) -> bool {
        self.take_if(|_, token| is_listed(token, list)).is_some()
    }

    fn word(&self, range: &Range<usize>) -> String {
        String::from_utf8_lossy(&self.text[range.clone()]).into()
    }

    /// Also undoes the replacements within it, which are the latest.
    fn blank(&mut self, range: Range<usize>) {
        while self.insertions.pop_if(|(at, _)| range.contains(at)).is_some() {}
        self.text[range].iter_mut().for_each(|byte| *byte = blanked(*byte));
    }

    fn replace(&mut self, range: Range<usize>, new: String) {
        self.blank(range.clone());
        self.insertions.push((range.start, new));
    }

    /// Skips one token, or one bracket with all that is in it. Returns the name of a kind of value in it that
    /// openusd lacks.
    fn skip(&mut self) -> Option<&'static str> {
        let (mut depth, mut unsupported) = (0, None);
        while let Some((kind, range)) = self.peek() {
            self.at = range.end;
            match kind {
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                Kind::Other if self.text[range.clone()] == *b"+" => continue,
                Kind::Word => match &*self.word(&range) {
                    "AnimationBlock" => unsupported = Some("an AnimationBlock"),
                    "edit" if self.take("[") => (depth, unsupported) = (depth + 1, Some("an array edit")),
                    // A reference may have some.
                    "customData"
                        if self.take("=") && self.peek().is_some_and(|(kind, _)| kind == Kind::Open) =>
                    {
                        self.skip();
                        self.blank(range.start..self.at);
                    }
                    // The key of a dictionary may be a string instead.
                    word if !word.is_ascii() => self.replace(range, format!("\"{word}\"")),
                    _ => {}
                },
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
        unsupported
    }

    /// The start of the next statement in a block; `None` once the block has closed.
    fn next_statement(&mut self) -> Option<usize> {
        while let Some(separator) = self.take_if(|_, token| token == b";") {
            self.blank(separator);
        }
        let start = self.peek()?.1.start;
        self.take_kind(Kind::Close).is_none().then_some(start)
    }

    fn metadata(&mut self, needed: &str) {
        if !self.take("(") {
            return;
        }
        while let Some(start) = self.next_statement() {
            self.take(LIST_EDITS);
            if let Some(comment) = self.take_kind(Kind::Quoted) {
                self.blank(comment);
                continue;
            }
            let key = self.take_kind(Kind::Word);
            let Some(key) = key.filter(|_| self.take("=")) else {
                self.skip();
                continue;
            };
            let value = self.peek().map_or(self.at, |(_, range)| range.start);
            // `symmetryFunction` may have no value.
            if !self.peek().is_some_and(|(kind, _)| kind == Kind::Close) {
                self.skip();
            }
            if !is_listed(&self.text[key.clone()], needed) {
                self.blank(start..self.at);
            } else if is_listed(&self.text[key], "active instanceable") {
                self.respell_bool(value..self.at);
            } else {
                // A lone reference or payload may go on with a prim path and a layer offset.
                self.take_if(|_, token| token.starts_with(b"<"));
                if self.peek().is_some_and(|(_, next)| self.text[next] == *b"(") {
                    self.skip();
                }
            }
        }
    }

    /// openusd knows only `true` and `false`.
    fn respell_bool(&mut self, value: Range<usize>) {
        let word = self.word(&value).trim_matches(['"', '\'']).to_ascii_lowercase();
        let number = word.parse::<f64>().ok();
        if matches!(&*word, "true" | "yes") || number.is_some_and(|number| number != 0.0) {
            self.replace(value, "true".into());
        } else if matches!(&*word, "false" | "no") || number.is_some() {
            self.replace(value, "false".into());
        }
    }

    /// The prims, variant sets and properties of a layer, a prim or a variant.
    fn body(&mut self) {
        while let Some(start) = self.next_statement() {
            if self.take("def over class") {
                if let Some(type_name) = self.take_kind(Kind::Word) {
                    while self.take(".") && self.take_kind(Kind::Word).is_some() {}
                    let type_name = type_name.start..self.at;
                    // No type that we know is spelled so.
                    if !self.text[type_name.clone()].trim_ascii().iter().all(u8::is_ascii_alphanumeric) {
                        self.replace(
                            type_name.clone(),
                            escaped(self.word(&type_name).trim()).replace(['.', ':'], "_") + " ",
                        );
                    }
                }
                self.named_block();
            } else if self.take("variantSet") {
                if self.take_kind(Kind::Quoted).is_some() && self.take("=") && self.take("{") {
                    while self.next_statement().is_some() {
                        self.named_block();
                    }
                }
            } else {
                self.property(start);
            }
        }
    }

    fn named_block(&mut self) {
        if self.take_kind(Kind::Quoted).is_none() {
            self.skip();
            return;
        }
        self.metadata(PRIM_METADATA);
        if self.take("{") {
            self.body();
        }
    }

    fn property(&mut self, start: usize) {
        let is_reorder = self.take("reorder");
        self.take(LIST_EDITS);
        self.take("custom");
        if let Some(variability) = self.take_if(|_, token| is_listed(token, "uniform varying config")) {
            self.blank(variability);
        }
        let Some(type_range) = self.take_kind(Kind::Word) else {
            self.skip();
            return;
        };
        let _is_array = self.take("[") && self.take("]");
        let Some(name_range) = self.take_kind(Kind::Word) else { return };
        let (type_name, name) = (self.word(&type_range), self.word(&name_range));
        // Older files declare a blend shape's indices as `uint[]`.
        if type_name == "uint" {
            self.blank(type_range.start..type_range.start + 1);
        }
        if !name.is_ascii() {
            self.replace(name_range, escaped(&name).into());
        }
        let suffix =
            if self.take(".") { self.take_kind(Kind::Word).map(|suffix| self.word(&suffix)) } else { None };
        let mut unsupported = None;
        if self.take("=") {
            let value = self.peek().map_or(self.at, |(_, range)| range.start);
            unsupported = self.skip();
            if suffix.as_deref() == Some("spline") && self.at > value + 2 {
                self.blank(value + 1..self.at - 1);
            }
        }
        self.metadata(PROPERTY_METADATA);
        let is_needed = match (&*type_name, suffix.as_deref()) {
            // A binding may lead through any other relationship.
            ("rel", suffix) => suffix.is_none(),
            (_, None | Some("timeSamples" | "spline")) => is_read(&type_name, &name),
            _ => false,
        };
        if !is_needed || is_reorder {
            self.blank(start..self.at);
        } else if let Some(kind) = unsupported {
            self.replace(start..self.at, format!("string {} ({UNSUPPORTED} = \"{kind}\") ", escaped(&name)));
        }
    }
}

pub(super) fn is_listed(token: &[u8], list: &str) -> bool {
    list.split(' ').any(|listed| listed.as_bytes() == token)
}
