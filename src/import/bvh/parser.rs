//! Parses BVH text. Writers differ in case, white space and where they break lines, so all of those are free.

use crate::error::{Error, Result};
use crate::import::limits::{Budget, Limit};
use crate::math::Channel;
use glam::DVec3;
use std::fmt::Display;

pub(super) struct Joint<'a> {
    pub(super) name: &'a str,
    pub(super) parent: Option<usize>,
    pub(super) offset: DVec3,
    /// The offsets of its End Sites.
    pub(super) ends: Vec<DVec3>,
    /// In the file's order, in which rotations also apply from the outermost in.
    pub(super) columns: Vec<Column>,
}

/// One number of each frame.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub(super) channel: Channel,
    pub(super) axis: usize,
    /// Its index in a frame.
    pub(super) index: usize,
}

pub(super) struct Capture<'a> {
    /// Parents come first.
    pub(super) joints: Vec<Joint<'a>>,
    pub(super) seconds_per_frame: f64,
    /// The number after `Frames:`, which need not be right.
    pub(super) stated_frames: usize,
    values: Vec<f64>,
    column_count: usize,
}

impl Capture<'_> {
    pub(super) fn frames(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        self.values.chunks_exact(self.column_count.max(1))
    }
}

pub(super) fn parse<'a>(text: &'a str, budget: &Budget) -> Result<Capture<'a>> {
    let mut parser = Parser { rest: text.trim_end_matches(is_space), line: 1, column_count: 0, budget };
    parser.expect("HIERARCHY")?;
    let joints = parser.hierarchy()?;
    let (mut seconds_per_frame, mut stated_frames, mut values) = (1.0, 0, Vec::new());
    // A file may hold only a skeleton.
    if parser.peek().is_some() {
        parser.expect("MOTION")?;
        (stated_frames, seconds_per_frame) = parser.motion_header()?;
        values = parser.frames(joints.len())?;
    }
    Ok(Capture { joints, seconds_per_frame, stated_frames, values, column_count: parser.column_count })
}

/// DOS ends a file with 0x1a, and some writers with a NUL.
fn is_space(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\0' | '\u{1a}' | '\u{feff}' | '\u{200b}')
}

struct Parser<'a, 'b> {
    rest: &'a str,
    /// That of the last token.
    line: usize,
    column_count: usize,
    budget: &'b Budget,
}

impl<'a> Parser<'a, '_> {
    fn error(&self, cause: impl Display) -> Error {
        Error::Unreadable(format!("line {}: {cause}", self.line))
    }

    fn unexpected(&self, expected: &str, found: Option<&str>) -> Error {
        match found {
            Some(token) => self.error(format_args!("expected {expected}, but found '{token:.40}'")),
            None => self.error(format_args!("expected {expected}, but the file ends: is it cut short?")),
        }
    }

    /// A word, a number, a brace or a colon.
    fn peek(&mut self) -> Option<&'a str> {
        let is_mark = |letter| matches!(letter, '{' | '}' | ':');
        let token = self.rest.trim_start_matches(is_space);
        self.line += self.rest[..self.rest.len() - token.len()].matches('\n').count();
        self.rest = token;
        let length = token.find(|letter| is_space(letter) || is_mark(letter)).unwrap_or(token.len());
        token.get(..length.max(1))
    }

    fn next(&mut self) -> Option<&'a str> {
        self.peek().inspect(|token| self.rest = &self.rest[token.len()..])
    }

    fn take(&mut self, word: &str) -> bool {
        self.peek().is_some_and(|token| token.eq_ignore_ascii_case(word)) && self.next().is_some()
    }

    fn expect(&mut self, word: &str) -> Result<()> {
        let found = self.peek();
        if self.take(word) { Ok(()) } else { Err(self.unexpected(&format!("'{word}'"), found)) }
    }

    /// Writers that follow the system's locale use a decimal comma.
    fn number(&mut self) -> Result<f64> {
        let token = self.next();
        let number = token.and_then(|token| token.parse().or_else(|_| token.replace(',', ".").parse()).ok());
        number
            .filter(|&number: &f64| (number as f32).is_finite())
            .ok_or_else(|| self.unexpected("a finite number", token))
    }

    fn count(&mut self, what: &str) -> Result<usize> {
        let token = self.next();
        token.and_then(|token| token.parse().ok()).ok_or_else(|| self.unexpected(what, token))
    }

    fn vector(&mut self) -> Result<DVec3> {
        Ok(DVec3::new(self.number()?, self.number()?, self.number()?))
    }

    /// The rest of the line up to a brace, which it also takes. A name may hold spaces and colons.
    fn name(&mut self) -> Result<&'a str> {
        let (name, rest) = self.rest.split_at(self.rest.find(['\n', '{']).unwrap_or(self.rest.len()));
        self.rest = rest;
        self.expect("{").map(|()| name.trim_matches(is_space))
    }

    fn hierarchy(&mut self) -> Result<Vec<Joint<'a>>> {
        let (mut joints, mut open) = (Vec::<Joint>::new(), None::<usize>);
        loop {
            if self.take("ROOT") || self.take("JOINT") {
                self.budget.check(Limit::Joints, joints.len() + 1)?;
                self.budget.check(Limit::Nodes, joints.len() + 1)?;
                let (name, (offset, ends, columns)) = (self.name()?, Default::default());
                joints.push(Joint { name, parent: open, offset, ends, columns });
                open = Some(joints.len() - 1);
                continue;
            }
            let found = self.peek();
            let Some(joint) = open.map(|joint| &mut joints[joint]) else {
                return if joints.is_empty() { Err(self.unexpected("'ROOT'", found)) } else { Ok(joints) };
            };
            if self.take("OFFSET") {
                joint.offset = self.vector()?;
            } else if self.take("CHANNELS") {
                for _ in 0..self.count("the number of channels")? {
                    joint.columns.push(self.column()?);
                }
            } else if self.take("End") || self.take("EndSite") {
                self.name()?;
                self.expect("OFFSET")?;
                joint.ends.push(self.vector()?);
                self.expect("}")?;
            } else if self.take("}") {
                open = joint.parent;
            } else {
                return Err(self.unexpected("'OFFSET', 'CHANNELS', 'JOINT', 'End Site' or '}'", found));
            }
        }
    }

    fn column(&mut self) -> Result<Column> {
        let token = self.next();
        let known = token.map(str::to_ascii_lowercase).and_then(|name| {
            let (axis, kind) = name.split_at_checked(1)?;
            let channel = match kind {
                "position" => Channel::Translation,
                "rotation" => Channel::Rotation,
                "scale" => Channel::Scale,
                _ => return None,
            };
            Some(Column { channel, axis: "xyz".find(axis)?, index: self.column_count })
        });
        self.column_count += 1;
        known.ok_or_else(|| self.unexpected("a channel such as 'Xposition' or 'Zrotation'", token))
    }

    /// The number of frames, and the seconds between them.
    fn motion_header(&mut self) -> Result<(usize, f64)> {
        self.expect("Frames")?;
        self.take(":");
        let frames = self.count("the number of frames")?;
        if !self.take("FrameTime") {
            self.expect("Frame")?;
            self.expect("Time")?;
        }
        self.take(":");
        let seconds = self.number()?;
        if seconds <= 0.0 && frames > 1 {
            return Err(self.error(format_args!("the frame time is {seconds}, but must be positive")));
        }
        Ok((frames, seconds.max(0.0)))
    }

    /// A frame may go on over several lines, but must end where a line does.
    fn frames(&mut self, joint_count: usize) -> Result<Vec<f64>> {
        let mut values = Vec::new();
        while self.peek().is_some() {
            self.budget.spend(Limit::Keys, (2 * joint_count).max(self.column_count / 3))?;
            let (first_line, mut on_first_line, mut count) = (self.line, 0, 0);
            loop {
                let line = self.line;
                values.push(self.number()?);
                count += 1;
                on_first_line += usize::from(line == first_line);
                if self.peek().is_none() || (count >= self.column_count && self.line > line) {
                    break;
                }
            }
            if count != self.column_count {
                self.line = first_line;
                let cause =
                    format!("the frame has {on_first_line} values for {} channels", self.column_count);
                return Err(self.error(cause));
            }
        }
        Ok(values)
    }
}
