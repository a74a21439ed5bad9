//! The kinds of fault, and their thresholds.

use super::measure::continuity::Tolerances;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Pop,
    /// A pop at the seam of a clip that loops.
    UnclosedLoop,
    VelocityJump,
    BackwardBend,
    FootSlide,
    PlantedFootSlide,
    RootSpeedSpike,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pop => "pop",
            Self::UnclosedLoop => "unclosed loop",
            Self::VelocityJump => "velocity jump",
            Self::BackwardBend => "backward bend",
            Self::FootSlide => "foot slide",
            Self::PlantedFootSlide => "planted foot slide",
            Self::RootSpeedSpike => "root speed spike",
        }
    }

    /// The unit in which it is reported, and how many of those make a metre, a radian or a metre a second.
    pub fn unit(self) -> (&'static str, f32) {
        match self {
            Self::VelocityJump | Self::RootSpeedSpike => ("m/s", 1.0),
            Self::BackwardBend => ("degrees", 1f32.to_degrees()),
            _ => ("mm", 1e3),
        }
    }
}

/// One occurrence of a fault in a run.
#[derive(Clone, Copy)]
pub struct Fault {
    pub kind: Kind,
    /// The first frame that shows it. Frame 0 is the pose that the run starts with.
    pub frame: u64,
    pub joint: usize,
    /// In metres, radians or metres a second.
    pub size: f32,
    /// For a pop, the joint's turn in radians.
    pub angle: Option<f32>,
    /// The graph's clip that has the fault by itself, and the time in it.
    pub own: Option<(usize, f64)>,
}

fn threshold(text: &str) -> Result<f32, &'static str> {
    Some(crate::input::positive(text)? as f32)
        .filter(|number| number.is_normal())
        .ok_or("the number is out of range")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Thresholds")]
pub struct Thresholds {
    /// The largest pop of a joint's position
    #[arg(long, value_name = "MM", default_value_t = 5.0, value_parser = threshold)]
    max_pop: f32,
    /// The largest pop of a joint's rotation
    #[arg(long, value_name = "DEG", default_value_t = 2.0, value_parser = threshold)]
    max_pop_angle: f32,
    /// The largest sudden change of a joint's velocity, beyond those at the clips' keys
    #[arg(long, value_name = "M/S", default_value_t = 2.0, value_parser = threshold)]
    max_velocity_jump: f32,
    /// The largest change of a joint's velocity at a clip's key
    #[arg(long, value_name = "M/S", default_value_t = 25.0, value_parser = threshold)]
    pub max_key_jump: f32,
    /// The furthest that a knee or an elbow may bend backwards
    #[arg(long, value_name = "DEG", default_value_t = 10.0, value_parser = threshold)]
    max_backward_bend: f32,
    /// The furthest that a foot may slide in one contact with the ground
    #[arg(long, value_name = "MM", default_value_t = 100.0, value_parser = threshold)]
    max_slide: f32,
    /// The same during transitions, where a blend of two stances always moves a foot [default: no limit]
    #[arg(long, value_name = "MM", value_parser = threshold)]
    max_transition_slide: Option<f32>,
    /// The furthest that a foot may slide while the stack reports it as planted
    #[arg(long, value_name = "MM", default_value_t = 2.0, value_parser = threshold)]
    max_planted_slide: f32,
    /// A heel or ball below this height touches the ground
    #[arg(long, value_name = "MM", default_value_t = 5.0, value_parser = threshold)]
    contact_height: f32,
    /// By how much the root may be faster than the fastest clip that plays
    #[arg(long, value_name = "M/S", default_value_t = 1.0, value_parser = threshold)]
    pub max_root_spike: f32,
}

/// These are in metres and radians.
impl Thresholds {
    pub fn continuity(&self) -> Tolerances {
        let (distance, angle) = (self.max_pop * 1e-3, self.max_pop_angle.to_radians());
        Tolerances { distance, angle, velocity: self.max_velocity_jump }
    }

    pub fn backward_bend(&self) -> f32 {
        self.max_backward_bend.to_radians()
    }

    pub fn slide(&self) -> f32 {
        self.max_slide * 1e-3
    }

    pub fn transition_slide(&self) -> f32 {
        self.max_transition_slide.map_or(f32::INFINITY, |most| most * 1e-3)
    }

    pub fn planted_slide(&self) -> f32 {
        self.max_planted_slide * 1e-3
    }

    pub fn contact_height(&self) -> f32 {
        self.contact_height * 1e-3
    }
}
