//! Event windows, laid out on their states' sync time.

use super::sync::SyncedClip;
use crate::animator::text::Playback;
use crate::asset::{Clip, END_TOLERANCE};
use crate::sort;

/// The shortest window, in seconds.
const SHORTEST: f64 = 1e-4;

/// A window of a clip.
#[derive(Clone, Debug)]
pub(super) struct Window {
    pub(super) name: String,
    value: f32,
    /// In seconds. The end comes first if it crosses the loop's seam.
    times: [f64; 2],
}

/// Where a window opens or closes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WindowEdge {
    pub(crate) sync_time: f64,
    /// The window is open after it, and closed before.
    pub(crate) opens: bool,
    pub(crate) name: u32,
    pub(crate) value: f32,
    /// Seconds from the clip's start.
    pub(crate) time: f64,
}

impl Window {
    /// Checks a window against its clip and that clip's earlier windows.
    pub(super) fn new(
        name: &str,
        times: [f64; 2],
        value: f32,
        clip: &Clip,
        earlier: &[Self],
    ) -> Result<Self, String> {
        let duration = clip.duration();
        let is_within = |time: f64| time == f64::INFINITY || (0.0..=duration + END_TOLERANCE).contains(&time);
        if let Some(time) = times.into_iter().find(|&time| !is_within(time)) {
            return Err(format!(
                "window '{name}' has an edge at {time} s, but the clip lasts {duration:.3} s"
            ));
        }
        let window = Self { name: name.into(), value, times: times.map(|time| time.min(duration)) };
        if window.spans(duration).map(|[start, end]| end - start).sum::<f64>() < SHORTEST {
            return Err(format!("window '{name}' has no length: use an event for a moment"));
        }
        let mut others =
            earlier.iter().filter(|other| other.name == name).flat_map(|other| other.spans(duration));
        if others.any(|[start, end]| window.spans(duration).any(|own| own[0] < end && start < own[1])) {
            return Err(format!("window '{name}' overlaps an earlier one of that name"));
        }
        Ok(window)
    }

    /// Its one span, or its two on either side of the seam.
    fn spans(&self, duration: f64) -> impl Iterator<Item = [f64; 2]> + use<> {
        let [start, end] = self.times;
        let spans = if start <= end { [[start, end], [0.0; 2]] } else { [[start, duration], [0.0, end]] };
        spans.into_iter().filter(|[start, end]| start < end)
    }

    fn add_edges(&self, name: u32, clip: &SyncedClip, playback: Playback, edges: &mut Vec<WindowEdge>) {
        let mut add = |sync_time: f64, opens: bool, time: f64| {
            edges.push(WindowEdge { sync_time, opens, name, value: self.value, time });
        };
        let is_forward = clip.rate > 0.0;
        if playback == Playback::Loop {
            for (time, is_start) in self.times.into_iter().zip([true, false]) {
                let sync_times = clip.sync_times_at(clip.phase_at(time), playback);
                sync_times.for_each(|sync_time| add(sync_time, is_start == is_forward, time));
            }
            return;
        }
        for (time, is_start) in self.spans(clip.duration).flat_map(|span| span.into_iter().zip([true, false]))
        {
            let (phase, opens) = (clip.phase_at(time), is_start == is_forward);
            // A ping-pong stays inside a window at whose edge it turns.
            let is_turning_point = playback == Playback::PingPong && (phase == 0.0 || phase == 1.0);
            if !is_turning_point || self.times == [0.0, clip.duration] && opens {
                add(phase, opens, time);
            }
            if playback == Playback::PingPong && !is_turning_point {
                add(2.0 - phase, !opens, time);
            }
        }
    }
}

/// The edges of a clip's windows, each of which comes with the index of its name. Where two meet, the one that
/// closes comes first.
pub(super) fn edges(windows: &[(u32, Window)], clip: &SyncedClip, playback: Playback) -> Vec<WindowEdge> {
    let mut edges = Vec::new();
    windows.iter().for_each(|(name, window)| window.add_edges(*name, clip, playback, &mut edges));
    sort::by(&mut edges, |a, b| a.sync_time.total_cmp(&b.sync_time).then(a.opens.cmp(&b.opens)));
    edges
}
