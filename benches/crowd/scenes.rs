//! The crowds that are measured.

#![allow(unsafe_code, reason = "the C ABI takes pointers")]

use crate::layered::Layer;
use crate::support::batched::{BatchedCrowd, playhead};
use crate::support::character::{check, output};
use crate::support::rigs;
use crate::synthetic::Random;
use glam::Vec3;
use lissom::animator::{Graph, GraphOptions};

use lissom::ffi::*;
use lissom::{Mirror, Rig, RigOptions};
use std::fmt::Write;
use std::ptr::null;
use std::sync::Arc;

/// A rig, and the layers that each character plays.
pub struct Scene {
    pub rig: Arc<Rig>,
    pub characters: Vec<Vec<Layer>>,
}

impl Scene {
    /// `clip` chooses each layer's. Times are random, and weights from 0.2 to 0.8.
    pub fn new(
        rig: Arc<Rig>,
        count: usize,
        layers: usize,
        clip: impl Fn(usize, &mut Random) -> usize,
    ) -> Self {
        let mut random = Random(7);
        let mut layer = |level| {
            let clip = clip(level, &mut random);
            let time = f64::from(random.between(0.0, 1.0)) * rig.clips()[clip].duration();
            Layer { clip, time, weight: random.between(0.2, 0.8) }
        };
        let characters = (0..count).map(|_| (0..layers).map(&mut layer).collect()).collect();
        Self { rig, characters }
    }

    /// A real humanoid. Each character blends two of 50 clips, chosen at random: its 45, and 5 mirrored.
    /// The mannequin has fewer.
    pub fn many_clips(count: usize) -> Self {
        let all = rigs::load(&rigs::humanoid_files(), |_| {});
        let [left, right] = if rigs::corpus().is_some() { ["L", "R"] } else { ["l", "r"] };
        let pairs = Mirror::pairs_by_name(all.skeleton(), left, right).unwrap();
        let mirror = Mirror::new(&all, &pairs, Vec3::X).unwrap();
        let moving = all.clips().iter().filter(|clip| clip.duration() > 0.3);
        let mirrored = moving.clone().map(|clip| clip.mirrored(&mirror).unwrap());
        let clips: Vec<_> = moving.cloned().chain(mirrored).take(50).collect();
        let rig =
            Rig::new(all.skeleton().clone(), RigOptions::default()).unwrap().with_clips(&clips, &mut |_| {});
        assert_eq!(rig.clips().len(), clips.len());
        Self::new(rig, count, 2, |_, random| random.between(0.0, clips.len() as f32) as usize)
    }

    /// A made-up rig, with a clip of a second for each layer, in which a third of all channels move.
    pub fn made_up(count: usize, joints: usize, layers: usize) -> Self {
        let mut random = Random(joints as u64);
        let rig = random.rig(joints);
        let clips: Vec<_> =
            (0..layers).map(|_| random.motion(&rig, 31, 30.0, 0.33).build().unwrap()).collect();
        Self::new(rig.with_clips(&clips, &mut |_| {}), count, layers, |level, _| level)
    }

    /// Up to two layers are playheads; more take an animator.
    pub fn batched(&self) -> BatchedCrowd {
        let (rig, mut text) = (&self.rig, String::new());
        for (level, layer) in self.characters[0].iter().enumerate() {
            let (weight, clip) = (
                if level == 0 { "weight 1".into() } else { format!("weight_by w{level}") },
                &rig.clips()[layer.clip],
            );
            writeln!(
                text,
                "parameter w{level} float\nlayer l{level} {weight}\nstate s clip \"{}\"",
                clip.name()
            )
            .unwrap();
        }
        let graph = (self.characters[0].len() > 2)
            .then(|| Graph::parse(rig, &text, &GraphOptions::default()).unwrap());
        BatchedCrowd::new(rig, self.characters.len(), None, 1, |index, character| {
            let layers = &self.characters[index];
            let Some(graph) = &graph else {
                for (layer, place) in layers.iter().zip([&mut character.from, &mut character.to]) {
                    (*place, character.weight) =
                        (playhead(rig, &rig.clips()[layer.clip], layer.time), layer.weight);
                }
                return;
            };
            // SAFETY: the graph is a shared handle, and the animator has just been made.
            unsafe {
                character.animator = output(|out| ls_animator_create(Arc::as_ptr(graph), null(), out));
                for (level, layer) in (0..).zip(layers) {
                    check(ls_animator_set_float(character.animator, level, layer.weight));
                    check(ls_animator_seek(character.animator, level, layer.time));
                }
            }
        })
    }
}
