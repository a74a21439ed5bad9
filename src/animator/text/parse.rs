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
    const STATEMENTS: [(&str, Reader); 24] = [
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
        ("state", |words| state(words).map(Statement::State)),
        ("point", point),
        ("transition", transition),
        ("window", window),
        ("curve", |words| curve(words).map(|(name, keys)| Statement::Curve { name, keys })),
        ("label", |words| {
            Ok(Statement::Label { label: words.name("a label")?, parameter: words.name("a parameter")? })
        }),
        ("contact", |words| {
            Ok(Statement::Contact {
                leg: words.number("a leg's index")?,
                parameter: words.name("a parameter")?,
            })
        }),
        ("leg", |words| {
            Ok(Statement::Leg {
                hip: words.name("a hip joint")?,
                knee: words.name("a knee joint")?,
                ankle: words.name("an ankle joint")?,
            })
        }),
        ("chest", chest),
        ("slot", slot),
        ("section", section),
        ("machine", |words| Ok(Statement::Machine { name: words.name("the machine's name")? })),
        ("tree", |words| state(words).map(Statement::Tree)),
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
    const OPTIONS: [&str; 5] = ["damp", "wrap", "buffer", "from", "range"];
    let initial = match kind {
        _ if words.is_empty() || words.is_at_one_of(&OPTIONS) => 0.0,
        ParameterKind::Bool => words.one_of(&TRUTHS)?.into(),
        ParameterKind::Int => words.number::<i32>("a whole number")?.into(),
        ParameterKind::Float => words.number::<f32>("a number")?.into(),
        ParameterKind::Trigger => return Err("a trigger has no initial value".into()),
    };
    if !words.is_at_one_of(&OPTIONS) {
        return Ok(Statement::Parameter { name, kind, initial });
    }
    let mut desc = ParameterDesc { initial, ..ParameterDesc::new(name, kind) };
    options(words, &OPTIONS, |option, words| {
        match option {
            "damp" => desc.damping = words.number("seconds")?,
            "wrap" => desc.wrap = words.number("a period, such as 360")?,
            "from" => desc.source = Some(parameter_source(words)?),
            "range" => desc.range = [words.number("the value at 0")?, words.number("the value at 1")?],
            _ => desc.buffer = words.number("seconds")?,
        }
        Ok(())
    })?;
    Ok(Statement::ParameterWithOptions(desc))
}

fn parameter_source(words: &mut Words) -> Parsed<ParameterSource> {
    Ok(match words.one_of(&["curve", "state", "window"].map(|kind| (kind, kind)))? {
        "curve" => ParameterSource::Curve(words.name("a curve")?),
        "state" => ParameterSource::State(words.name("a layer")?, words.name("a state")?),
        _ => ParameterSource::Window(words.name("a window")?),
    })
}

/// A curve's name and its keys.
pub(crate) fn curve(words: &mut Words) -> Parsed<(String, Vec<(f64, f32)>)> {
    let (name, mut keys) = (words.name("the curve's name")?, Vec::new());
    while keys.is_empty() || !words.is_empty() {
        keys.push((time(words)?, words.number("the curve's value at that time")?));
    }
    Ok((name, keys))
}

fn window(words: &mut Words) -> Parsed<Statement> {
    let (name, start, end, mut value) = (words.name("the window's name")?, time(words)?, time(words)?, 0.0);
    options(words, &["value"], |_, words| words.number("a number").map(|number| value = number))?;
    Ok(Statement::Window { name, start, end, value })
}

fn chest(words: &mut Words) -> Parsed<Statement> {
    let (joint, mut pelvis_share) = (words.name("a joint")?, PELVIS_SHARE);
    options(words, &["pelvis_share"], |_, words| {
        words.number("a share").map(|number| pelvis_share = number)
    })?;
    Ok(Statement::Chest { joint, pelvis_share })
}

fn bounds(words: &mut Words) -> Parsed<Option<[f64; 2]>> {
    Ok(Some([words.number("the least factor")?, words.number("the greatest factor")?]))
}

fn slot(words: &mut Words) -> Parsed<Statement> {
    let (name, mut seconds) = (words.name("the slot's name")?, [SLOT_BLEND_SECONDS; 2]);
    options(words, &["blend_in", "blend_out"], |option, words| {
        words.number("seconds").map(|number| seconds[usize::from(option == "blend_out")] = number)
    })?;
    Ok(Statement::Slot { name, blend_in: seconds[0], blend_out: seconds[1] })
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
        &["from", "root_motion|travel", "root_joint", "mirrored", "additive", "model_space"],
        |option, words| {
            match option {
                "from" => clip.source = Some(words.name("a clip")?),
                "root_motion" => clip.root_motion = Some(words.one_of(&ROOT_MODES)?),
                "root_joint" => clip.root_joint = Some(words.name("a joint")?),
                "travel" => clip.travel = Some(vector(words)?),
                "mirrored" => clip.is_mirrored = true,
                "model_space" => clip.is_in_model_space = true,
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
    let known = [
        "override|model_space|additive|model_space_additive",
        "weight",
        "weight_by",
        "mask",
        "root_motion",
        "after_ik",
    ];
    options(words, &known, |option, words| {
        match option {
            "weight" => layer.weight = words.number("a weight (a parameter goes after 'weight_by')")?,
            "weight_by" => layer.weight_by = Some(words.name("a parameter")?),
            "mask" => layer.mask = Some(words.name("a mask")?),
            "root_motion" => layer.moves_root = Some(words.one_of(&TRUTHS)?),
            "after_ik" => layer.is_after_ik = true,
            _ => layer.mode = meaning(&LAYER_MODES, option),
        }
        Ok(())
    })?;
    Ok(Statement::Layer(layer))
}

fn plays(words: &mut Words) -> Parsed<Plays> {
    let kinds = ["clip", "blend1d", "blend2d", "empty", "machine", "select", "random", "pose"];
    Ok(match words.one_of(&kinds.map(|kind| (kind, kind)))? {
        "clip" => Plays::Clip(words.name("a clip")?),
        "blend1d" => Plays::Blend1d(words.name("a parameter")?),
        "blend2d" => Plays::Blend2d(words.name("a parameter")?, words.name("a second parameter")?),
        "machine" => Plays::Machine(words.name("a machine or tree")?),
        "select" => Plays::Select(words.name("a parameter")?),
        "random" => Plays::Random(words.name("a parameter for the seed")?),
        "pose" => Plays::Pose(words.name("a name for the host's pose")?),
        _ => Plays::Nothing,
    })
}

const HANDOVERS: &str = "cut|fade|inertialize";

/// Reads what follows one of [`HANDOVERS`].
fn handover(option: &str, words: &mut Words) -> Parsed<Handover> {
    Ok(match option {
        "fade" => Handover::Fade(words.number("seconds")?),
        "inertialize" => Handover::Inertialize(words.number("seconds")?),
        _ => Handover::Cut,
    })
}

fn section(words: &mut Words) -> Parsed<Statement> {
    let mut section = StateDesc::new(words.name("the section's name")?, plays(words)?);
    section.playback = Playback::Once;
    options(words, &["from", "to", "next|loop", "rate", HANDOVERS], |option, words| {
        match option {
            "from" | "to" => {
                section.span.get_or_insert([0.0, f64::INFINITY])[usize::from(option == "to")] = time(words)?;
            }
            "next" => section.next = Some(words.name("a section")?),
            "loop" => section.next = Some(section.path.clone()),
            "rate" => section.rate = words.number("a rate")?,
            _ => section.handover = Some(handover(option, words)?),
        }
        Ok(())
    })?;
    Ok(Statement::Section(section))
}

fn state(words: &mut Words) -> Parsed<StateDesc> {
    let mut state = StateDesc::new(words.name("the state's name")?, plays(words)?);
    let known = [
        "loop|once|ping_pong",
        "rate",
        "rate_by",
        "start",
        "sync",
        "on_enter",
        "on_exit",
        "by_host",
        HANDOVERS,
        "time_by|phase_by|distance_by|speed_by",
        "rate_range",
        "stride_range",
        "direction_by",
        "max_angle",
    ];
    options(words, &known, |option, words| {
        match option {
            "cut" | "fade" | "inertialize" => state.handover = Some(handover(option, words)?),
            "rate" => state.rate = words.number("a rate (a parameter goes after 'rate_by')")?,
            "rate_by" => state.rate_by = Some(words.name("a parameter")?),
            "start" => state.start = words.number("a phase")?,
            "sync" => state.sync = Some(words.name("a sync group")?),
            "on_enter" => state.on_enter = Some(words.name("an event's name")?),
            "on_exit" => state.on_exit = Some(words.name("an event's name")?),
            "time_by" => state.time_by = Some(TimeSource::Seconds(words.name("a parameter")?)),
            "phase_by" => state.time_by = Some(TimeSource::Phase(words.name("a parameter")?)),
            "distance_by" => {
                let parameter = words.name("a parameter")?;
                let curve = words.accept("curve").then(|| words.name("a curve")).transpose()?;
                state.time_by = Some(TimeSource::Distance(parameter, curve));
            }
            "speed_by" => state.speed_by = Some(words.name("a parameter")?),
            "rate_range" => state.rate_range = bounds(words)?,
            "stride_range" => state.stride_range = bounds(words)?,
            "direction_by" => state.direction_by = Some(words.name("a parameter")?),
            "max_angle" => state.max_angle = Some(words.number("degrees")?),
            "by_host" => state.is_played_by_host = true,
            _ => state.playback = meaning(&PLAYBACKS, option),
        }
        Ok(())
    })?;
    Ok(state)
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
    let known = [HANDOVERS, "priority", "start", "restart", "uninterruptible", "when", "duration_by"];
    options(words, &known, |option, words| {
        match option {
            "cut" | "fade" | "inertialize" => transition.handover = handover(option, words)?,
            "duration_by" => transition.duration_by = Some(words.name("a parameter")?),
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
