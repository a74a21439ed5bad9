//! A database as a section of a package. `docs/package-format.md` gives the layout, which these functions alone define.

use super::schema::MAX_WEIGHT;
use super::*;
use crate::bytes::{Checked, Reader, Writer, ensure};

const NO_JOINT: u32 = u32::MAX;
/// The most frames. It bounds the depth of the search tree.
pub(crate) const MAX_FRAMES: usize = 1 << 24;

impl Database {
    pub(crate) fn write(&self, out: &mut Writer) {
        let Contents { name, body, channels, space, tags, spans, runs, contacts, start } = &self.contents;
        out.text(name).put(body.forward).put(body.size).list(&body.feet).list(&body.legs);
        out.put(body.chest.unwrap_or(NO_JOINT)).count(channels.len());
        for FeatureChannel { name, feature, weight, deviation } in channels {
            out.text(name).put([*weight, *deviation]);
            match feature {
                Feature::Position(joint) => out.put(0u8).count(*joint),
                Feature::Velocity(joint) => out.put(1u8).count(*joint),
                Feature::Trajectory(times) => out.put(2u8).list(times),
                Feature::Facing(times) => out.put(3u8).list(times),
            };
        }
        out.list(&space.means).list(&space.axes).put(space.step).count(tags.len());
        tags.iter().for_each(|tag| _ = out.text(tag));
        out.count(spans.len());
        for span in spans {
            out.text(&span.clip).put([span.duration, span.start, span.interval]);
            out.put([span.count, span.searched]).put(u8::from(span.loops));
        }
        out.count(runs.len());
        runs.iter().for_each(|run| _ = out.put([run.first, run.tags]).put(run.bias));
        out.put(*start).list(contacts).list(self.index.order(self.contents.searched_frames().count()));
        out.count(contacts.len() * space.width());
        for frame in 0..contacts.len() as u32 {
            self.index.frame(frame).0[..space.width()].iter().for_each(|&it| _ = out.put(it as u16));
        }
    }

    pub(crate) fn read(from: &mut Reader) -> Checked<Self> {
        let (name, body, channels) = (from.text()?.into(), read_body(from)?, from.records(read_channel)?);
        let space = read_space(from, &channels)?;
        let tags = from.records(|from| Ok(Label::from(from.text()?)))?;
        let (spans, frames) = read_spans(from)?;
        let runs =
            from.records(|from| Ok(Run { first: from.take()?, tags: from.take()?, bias: from.take()? }))?;
        let are_in_order =
            runs.first().is_some_and(|run| run.first == 0) && runs.is_sorted_by(|a, b| a.first < b.first);
        let are_in_range = runs.iter().all(|run| run.bias.abs() <= MAX_BIAS) && tags.len() <= MAX_TAGS;
        ensure(are_in_order && are_in_range, "its tags or biases are out of order or out of range")?;

        let (start, contacts, order): (u32, Vec<u8>, Vec<u32>) = (from.take()?, from.list()?, from.list()?);
        let points: Vec<i16> = from.values::<u16>()?.map(|it| it as i16).collect();
        let has_frames = contacts.len() == frames && points.len() == frames * space.width();
        ensure(has_frames && (start as usize) < frames, "its lists do not agree on its frames")?;
        let limit = FeatureSpace::frame_limit(space.means.len());
        let is_valid = |point: &[i16]| {
            point.iter().all(|it| (-limit..=limit).contains(it))
                && point.get(space.means.len()).is_none_or(|&it| it == 0)
        };
        ensure(points.chunks(space.width()).all(is_valid), "a feature is out of range")?;

        let contents = Contents { name, body, channels, space, tags, spans, runs, contacts, start };
        let mut is_awaited = vec![false; frames];
        contents.searched_frames().for_each(|frame| is_awaited[frame as usize] = true);
        let is_new = |&frame: &u32| is_awaited.get_mut(frame as usize).is_some_and(std::mem::take);
        let is_whole = order.len() == contents.searched_frames().count() && order.iter().all(is_new);
        ensure(is_whole, "its search tree does not hold each frame once")?;
        Ok(Self::assemble(contents, &points, &order))
    }
}

fn read_body(from: &mut Reader) -> Checked<Body> {
    let [forward, size]: [f32; 2] = from.take()?;
    let (feet, legs) = (from.list()?, from.list()?);
    let is_valid =
        forward.abs() < 7.0 && (1e-6..=1e6).contains(&size) && feet.len().max(legs.len()) <= MAX_FEET;
    ensure(is_valid, "its body is out of range")?;
    Ok(Body { forward, size, feet, legs, chest: Some(from.take()?).filter(|&joint| joint != NO_JOINT) })
}

fn read_channel(from: &mut Reader) -> Checked<FeatureChannel> {
    let (name, [weight, deviation]): (Label, [f32; 2]) = (from.text()?.into(), from.take()?);
    let feature = match from.choice(&[0, 1, 2, 3])? {
        0 => Feature::Position(from.count()?),
        1 => Feature::Velocity(from.count()?),
        2 => Feature::Trajectory(from.list()?),
        _ => Feature::Facing(from.list()?),
    };
    let is_valid = (1e-9..=MAX_WEIGHT).contains(&weight) && (1e-9..=1e12).contains(&deviation);
    ensure(is_valid && feature.is_valid(), "a channel is out of range")?;
    Ok(FeatureChannel { name, feature, weight, deviation })
}

fn read_space(from: &mut Reader, channels: &[FeatureChannel]) -> Checked<FeatureSpace> {
    let count: usize = channels.iter().map(|channel| channel.feature.size()).sum();
    ensure(
        channels.len() <= MAX_CHANNELS && (1..=MAX_FEATURES).contains(&count),
        "its schema is empty or too large",
    )?;
    let (means, axes, step): (Vec<f32>, Vec<f32>, f32) = (from.list()?, from.list()?, from.take()?);
    let are_valid = means.iter().all(|mean| mean.abs() < 1e12) && axes.iter().all(|part| part.abs() < 1.01);
    let fit = means.len() == count && axes.len() == count * count;
    ensure(fit && are_valid && (1e-6..=1e6).contains(&step), "its axes do not fit its schema")?;
    Ok(FeatureSpace::new(channels, means, axes, step))
}

/// Also returns the number of frames.
fn read_spans(from: &mut Reader) -> Checked<(Vec<Span>, usize)> {
    let mut frames = 0;
    let spans = from.records(|from| {
        let (clip, [duration, start, interval]): (Label, [f64; 3]) = (from.text()?.into(), from.take()?);
        let ([count, searched], loops): ([u32; 2], _) = (from.take()?, from.flag()?);
        let span = Span { clip, duration, start, interval, first: frames as u32, count, searched, loops };
        ensure(
            (1..=count).contains(&searched) && count as usize <= MAX_FRAMES - frames,
            "it has too many frames or none",
        )?;
        frames += count as usize;
        let is_within = start >= 0.0
            && interval > 1e-6
            && (interval..1e9).contains(&duration)
            && span.end() < duration + 1e-3;
        ensure(is_within, "a span lies outside its clip").map(|()| span)
    })?;
    Ok((spans, frames))
}
