//! Blanks the parts of a text layer that openusd's parser refuses and a rig does not need: properties of
//! types that it lacks, most metadata, and the knots of splines. What is not understood here is left for
//! that parser to report.

use super::text::{Kind, blanked, fault, token_at};
use crate::error::Result;
use std::ops::Range;

/// The metadata that composition, timing or skinning depends on.
const NEEDED_METADATA: &str = "active apiSchemas clipSets clips defaultPrim elementSize expressionVariables \
    framesPerSecond inherits instanceable interpolation metersPerUnit payload references relocates \
    specializes subLayers timeCodesPerSecond upAxis variantSets variants weight";

const PARSED_TYPES: &str = "asset bool color3d color3f color3h color4d color4f color4h double double2 double3 \
    double4 float float2 float3 float4 frame4d half half2 half3 half4 int int2 int3 int4 int64 matrix2d \
    matrix3d matrix4d normal3d normal3f normal3h point3d point3f point3h quatd quatf quath rel string \
    texCoord2d texCoord2f texCoord2h texCoord3d texCoord3f texCoord3h timecode token uchar vector3d \
    vector3f vector3h";

const LIST_EDITS: &str = "add append delete prepend reorder";

/// `text` must nest no deeper than the stack allows.
pub(super) fn filter(text: &mut [u8]) -> Result<()> {
    let mut filter = Filter { text, at: 0 };
    filter.metadata()?;
    filter.body()
}

struct Filter<'a> {
    text: &'a mut [u8],
    at: usize,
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

    fn blank(&mut self, range: Range<usize>) {
        self.text[range].iter_mut().for_each(|byte| *byte = blanked(*byte));
    }

    /// Skips one token, or one bracket with all that is in it.
    fn skip(&mut self) -> Result<()> {
        let mut depth = 0;
        while let Some((kind, range)) = self.peek() {
            self.at = range.end;
            match kind {
                Kind::Open => depth += 1,
                Kind::Close => depth -= 1,
                Kind::Word if self.text[range.clone()] == *b"edit" && self.take("[") => {
                    return Err(fault(
                        self.text,
                        range.start,
                        "array edits are not supported: flatten the file",
                    ));
                }
                Kind::Word if self.text[range.clone()] == *b"AnimationBlock" => {
                    return Err(fault(
                        self.text,
                        range.start,
                        "AnimationBlock is not supported: flatten the file",
                    ));
                }
                _ => {}
            }
            if depth <= 0 {
                break;
            }
        }
        Ok(())
    }

    /// The start of the next statement in a block; `None` once the block has closed.
    fn next_statement(&mut self) -> Option<usize> {
        while let Some(separator) = self.take_if(|_, token| token == b";") {
            self.blank(separator);
        }
        let start = self.peek()?.1.start;
        self.take_kind(Kind::Close).is_none().then_some(start)
    }

    fn metadata(&mut self) -> Result<()> {
        if !self.take("(") {
            return Ok(());
        }
        while let Some(start) = self.next_statement() {
            self.take(LIST_EDITS);
            if let Some(comment) = self.take_kind(Kind::Quoted) {
                self.blank(comment);
                continue;
            }
            let key = self.take_kind(Kind::Word);
            let Some(key) = key.filter(|_| self.take("=")) else {
                self.skip()?;
                continue;
            };
            self.skip()?;
            if is_listed(&self.text[key], NEEDED_METADATA) {
                // A lone reference or payload may go on with a prim path and a layer offset.
                self.take_if(|_, token| token.starts_with(b"<"));
                if self.peek().is_some_and(|(_, next)| self.text[next] == *b"(") {
                    self.skip()?;
                }
            } else {
                self.blank(start..self.at);
            }
        }
        Ok(())
    }

    /// The prims, variant sets and properties of a layer, a prim or a variant.
    fn body(&mut self) -> Result<()> {
        while let Some(start) = self.next_statement() {
            if self.take("def over class") {
                self.take_kind(Kind::Word);
                self.named_block()?;
            } else if self.take("variantSet") {
                if self.take_kind(Kind::Quoted).is_some() && self.take("=") && self.take("{") {
                    while self.next_statement().is_some() {
                        self.named_block()?;
                    }
                }
            } else {
                self.property(start)?;
            }
        }
        Ok(())
    }

    fn named_block(&mut self) -> Result<()> {
        if self.take_kind(Kind::Quoted).is_none() {
            return self.skip();
        }
        self.metadata()?;
        if self.take("{") { self.body() } else { Ok(()) }
    }

    fn property(&mut self, start: usize) -> Result<()> {
        self.take(LIST_EDITS);
        self.take("custom");
        if let Some(variability) = self.take_if(|_, token| is_listed(token, "uniform varying config")) {
            self.blank(variability);
        }
        let Some(type_name) = self.take_kind(Kind::Word) else { return self.skip() };
        let _is_array = self.take("[") && self.take("]");
        let Some(name) = self.take_kind(Kind::Word) else { return Ok(()) };
        let suffix = if self.take(".") { self.take_kind(Kind::Word) } else { None };
        if self.take("=") {
            let value = self.peek().map_or(self.at, |(_, range)| range.start);
            self.skip()?;
            if suffix.is_some_and(|suffix| self.text[suffix] == *b"spline") && self.at > value + 2 {
                self.blank(value + 1..self.at - 1);
            }
        }
        self.metadata()?;
        // Older files declare a blend shape's indices as `uint[]`.
        if self.text[type_name.clone()] == *b"uint" && self.text[name.clone()] == *b"pointIndices" {
            self.blank(type_name.start..type_name.start + 1);
        } else if !is_listed(&self.text[type_name], PARSED_TYPES) || !self.text[name].is_ascii() {
            self.blank(start..self.at);
        }
        Ok(())
    }
}

fn is_listed(token: &[u8], list: &str) -> bool {
    list.split(' ').any(|listed| listed.as_bytes() == token)
}
