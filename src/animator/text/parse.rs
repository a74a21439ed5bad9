//! Parses statements from text. The compiler resolves the names in them.

use super::statement::*;
use crate::asset::{ClipEvent, Marker};
use crate::error::Error;
use crate::words::{self, Parsed, Words, options, time, vector};

/// Reads what follows a line's first word.
type Reader = fn(&mut Words) -> Parsed<Statement>;

/// Each statement, with the number of its line.
pub(crate) fn parse(text: &str) -> crate::Result<Vec<(usize, Statement)>> {
    let mut statements = Vec::new();
    for (line, text) in words::lines(text) {
        let statement = parse_line(text).map_err(|reason| Error::InvalidGraph { line, reason })?;
        statements.extend(statement.map(|statement| (line, statement)));
    }
    Ok(statements)
}

fn parse_line(text: &str) -> Parsed<Option<Statement>> {
    const STATEMENTS: [(&str, Reader); 14] = [
        ("version", |words| words.number("a version").map(Statement::Version)),
        ("parameter", parameter),
        ("mask", |words| Ok(Statement::Mask { name: words.name("the mask's name")? })),
        ("subtree", subtree),
        ("joint", |words| {
            Ok(Statement::Joint { joint: words.name("a joint")?, weight: words.number("a weight")? })
        }),
        ("mirror", mirror),
        ("clip", clip),
        ("event", |words| event(words).map(Statement::Event)),
        ("marker", |words| {
            Ok(Statement::Marker(Marker::new(words.name("the marker's name")?, time(words)?)))
        }),
        ("sync", sync),
        ("layer", layer),
        ("state", state),
        ("point", point),
        ("transition", transition),
    ];
    let words = &mut Words::new(text)?;
    if words.is_empty() {
        return Ok(None);
    }
    let statement = words.one_of(&STATEMENTS)?(words)?;
    if words.is_empty() { Ok(Some(statement)) } else { Err(words.expected("the end of the line")) }
}

fn meaning<T: Copy + Default>(choices: &[(&str, T)], option: &str) -> T {
    choices.iter().find(|&&(keyword, _)| keyword == option).map(|&(_, value)| value).unwrap_or_default()
}

fn parameter(words: &mut Words) -> Parsed<Statement> {
    let (name, kind) = (words.name("the parameter's name")?, words.one_of(&PARAMETER_KINDS)?);
    let initial = match kind {
        _ if words.is_empty() => 0.0,
        ParameterKind::Bool => words.one_of(&TRUTHS)?.into(),
        ParameterKind::Int => words.number::<i32>("a whole number")?.into(),
        ParameterKind::Float => words.number::<f32>("a number")?.into(),
        ParameterKind::Trigger => return Err("a trigger has no initial value".into()),
    };
    Ok(Statement::Parameter { name, kind, initial })
}

fn subtree(words: &mut Words) -> Parsed<Statement> {
    let (joint, mut weight, mut feather) = (words.name("a joint")?, 1.0, 0);
    options(words, &["weight", "feather"], |option, words| {
        match option {
            "weight" => weight = words.number("a weight")?,
            _ => feather = words.number("a number of joints")?,
        }
        Ok(())
    })?;
    Ok(Statement::Subtree { joint, weight, feather })
}

fn mirror(words: &mut Words) -> Parsed<Statement> {
    Ok(match words.one_of(&[("sides", 0), ("pair", 1), ("normal", 2)])? {
        0 => Statement::MirrorSides {
            left: words.name("a name for left")?,
            right: words.name("a name for right")?,
        },
        1 => Statement::MirrorPair { left: words.name("a joint")?, right: words.name("its partner")? },
        _ => Statement::MirrorNormal(vector(words)?),
    })
}

fn clip(words: &mut Words) -> Parsed<Statement> {
    let mut clip = ClipDesc::new(words.name("the clip's name")?);
    options(
        words,
        &["from", "root_motion|travel", "root_joint", "mirrored", "additive"],
        |option, words| {
            match option {
                "from" => clip.source = Some(words.name("a clip")?),
                "root_motion" => clip.root_motion = Some(words.one_of(&ROOT_MODES)?),
                "root_joint" => clip.root_joint = Some(words.name("a joint")?),
                "travel" => clip.travel = Some(vector(words)?),
                "mirrored" => clip.is_mirrored = true,
                _ => {
                    clip.additive = Some(
                        match words.one_of(&[("rest", 0), ("frame", 1), ("clip", 2), ("given", 3)])? {
                            0 => AdditiveFrom::Rest,
                            1 => {
                                AdditiveFrom::Frame(words.name("a clip")?, words.number("a time in seconds")?)
                            }
                            2 => AdditiveFrom::Clip(words.name("a clip")?),
                            _ => AdditiveFrom::Given,
                        },
                    );
                }
            }
            Ok(())
        },
    )?;
    Ok(Statement::Clip(clip))
}

pub(crate) fn event(words: &mut Words) -> Parsed<ClipEvent> {
    let mut event = ClipEvent::new(words.name("the event's name")?, time(words)?);
    options(words, &["value", "gameplay|cosmetic"], |option, words| {
        match option {
            "value" => event.value = words.number("a number")?,
            _ => event.is_cosmetic = option == "cosmetic",
        }
        Ok(())
    })?;
    Ok(event)
}

fn sync(words: &mut Words) -> Parsed<Statement> {
    let (name, mut by, mut blends_pace) = (words.name("the group's name")?, SyncBy::Markers, false);
    options(words, &["markers|phase", "blend_pace"], |option, _| {
        match option {
            "blend_pace" => blends_pace = true,
            _ => by = meaning(&SYNC_MODES, option),
        }
        Ok(())
    })?;
    Ok(Statement::Sync { name, by, blends_pace })
}

fn layer(words: &mut Words) -> Parsed<Statement> {
    let mut layer = LayerDesc::new(words.name("the layer's name")?);
    let known = ["override|model_space|additive", "weight", "weight_by", "mask", "root_motion"];
    options(words, &known, |option, words| {
        match option {
            "weight" => layer.weight = words.number("a weight (a parameter goes after 'weight_by')")?,
            "weight_by" => layer.weight_by = Some(words.name("a parameter")?),
            "mask" => layer.mask = Some(words.name("a mask")?),
            "root_motion" => layer.moves_root = Some(words.one_of(&TRUTHS)?),
            _ => layer.mode = meaning(&LAYER_MODES, option),
        }
        Ok(())
    })?;
    Ok(Statement::Layer(layer))
}

fn state(words: &mut Words) -> Parsed<Statement> {
    let path = words.name("the state's name")?;
    let plays = match words.one_of(&[("clip", 0), ("blend1d", 1), ("blend2d", 2), ("empty", 3)])? {
        0 => Plays::Clip(words.name("a clip")?),
        1 => Plays::Blend1d(words.name("a parameter")?),
        2 => Plays::Blend2d(words.name("a parameter")?, words.name("a second parameter")?),
        _ => Plays::Nothing,
    };
    let mut state = StateDesc::new(path, plays);
    let known = ["loop|once|ping_pong", "rate", "rate_by", "start", "sync", "on_enter", "on_exit", "by_host"];
    options(words, &known, |option, words| {
        match option {
            "rate" => state.rate = words.number("a rate (a parameter goes after 'rate_by')")?,
            "rate_by" => state.rate_by = Some(words.name("a parameter")?),
            "start" => state.start = words.number("a phase")?,
            "sync" => state.sync = Some(words.name("a sync group")?),
            "on_enter" => state.on_enter = Some(words.name("an event's name")?),
            "on_exit" => state.on_exit = Some(words.name("an event's name")?),
            "by_host" => state.is_played_by_host = true,
            _ => state.playback = meaning(&PLAYBACKS, option),
        }
        Ok(())
    })?;
    Ok(Statement::State(state))
}

fn point(words: &mut Words) -> Parsed<Statement> {
    let (clip, x, mut rate) = (words.name("a clip")?, words.number("the point's place")?, 1.0);
    let y = words.is_at_number().then(|| words.number("a number")).transpose()?;
    options(words, &["rate"], |_, words| words.number("a rate").map(|number| rate = number))?;
    Ok(Statement::Point { clip, x, y, rate })
}

fn transition(words: &mut Words) -> Parsed<Statement> {
    let from = words.name("a state, or 'any'")?;
    words.one_of(&[("->", ())]).map_err(|_| words.expected("'->'"))?;
    let mut transition = TransitionDesc::new(from, words.name("a state")?, Handover::Cut, "");
    let known = ["cut|fade|inertialize", "priority", "start", "restart", "uninterruptible", "when"];
    options(words, &known, |option, words| {
        match option {
            "cut" => {}
            "fade" => transition.handover = Handover::Fade(words.number("seconds")?),
            "inertialize" => transition.handover = Handover::Inertialize(words.number("seconds")?),
            "priority" => transition.priority = words.number("a whole number")?,
            "start" => transition.start = Some(words.number("a phase")?),
            "restart" => transition.restarts = true,
            "uninterruptible" => transition.is_uninterruptible = true,
            _ if words.is_empty() => return Err(words.expected("a condition")),
            _ => transition.when = words.rest(),
        }
        Ok(())
    })?;
    Ok(Statement::Transition(transition))
}
