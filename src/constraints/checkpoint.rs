//! Saves and restores the runtime state of a stack.

use super::entry::{Entry, GoalState, KnownTarget, Origin};
use super::fade::Glide;
use super::feet::{BodyState, FootState};
use super::frames::HostFrame;
use super::held::{Crossfade, JointDelta};
use super::resolved_target::World;
use super::root::Suggestion;
use super::solve::Progress;
use super::{Constraints, Goal, Name};
use crate::asset::Skeleton;
use crate::error::{Error, Result, require, require_index};
use crate::ik::full_body::LastCorrection;
use crate::ik::state::LimitMemory;
use crate::record::{self, Reader, Writer};
use crate::slots::Handle;
use glam::{Affine3A, Vec3};

const FORMAT: [u8; 4] = *b"LSC2";

/// An entry's index, and all of it but its key.
type SavedEntry = (u32, Goal, Origin, GoalState, Option<KnownTarget>, Glide, f32);

pub(super) fn joints_hash(skeleton: &Skeleton) -> u64 {
    skeleton.joint_paths().fold(0, |hash, path| hash.rotate_left(5) ^ record::hash(path.as_bytes()))
}

impl Constraints {
    /// The bytes that [`Constraints::save_state`] would write now.
    pub fn state_size(&self) -> usize {
        Writer::size(|writer| self.write_state(writer))
    }

    /// Saves the runtime state: goals, fades, bindings, labels, held corrections and solver state, but not
    /// limits or callbacks. Returns the number of bytes written.
    pub fn save_state(&self, out: &mut [u8]) -> Result<usize> {
        Writer::save(out, |writer| self.write_state(writer))
    }

    /// Restores a state that this version of Lissom saved from a stack with the same joints and no larger
    /// capacities. Goals get their old ids back, and goals added since are removed.
    pub fn restore_state(&mut self, bytes: &[u8]) -> Result<()> {
        Reader::restore(bytes, |reader, is_dry_run| self.read_state(reader, is_dry_run))
    }

    /// The most that [`Constraints::state_size`] can become with its present setup and limits.
    pub fn largest_state_size(&self) -> usize {
        // Nothing is saved in more than a quarter more than its size in memory.
        let fixed = size_of::<(Progress, Affine3A, Suggestion, Crossfade, BodyState)>() + 64;
        let entries = self.goals.entries.places() * size_of::<(SavedEntry, Name, Vec3)>()
            + self.goal_capacity() * size_of::<u32>();
        let feet = size_of_val(&*self.goals.foot_states)
            + self.leg_count() * size_of::<(FootState, Affine3A, u128)>();
        let lists = self.frames.capacity * size_of::<HostFrame>()
            + self.labels.capacity * size_of::<(Name, f32)>()
            + self.held.deltas.capacity() * size_of::<JointDelta>()
            + self.limit_memory.len() * size_of::<(usize, LimitMemory)>();
        let full_body = self.last_full_body.as_ref().map_or(0, |_| LastCorrection::LARGEST_SIZE);
        (fixed + entries + feet + lists + full_body) * 5 / 4 + self.largest_stages_size()
    }

    pub(crate) fn write_state(&self, writer: &mut Writer) {
        writer.put(&(FORMAT, self.joints_hash, &self.progress, &self.world.transform));
        writer.put_list(self.goals.entries.generations());
        writer.put_list(self.goals.entries.iter().map(|(handle, entry)| {
            (handle.index, &entry.goal, &entry.origin, &entry.state, &entry.known, entry.glide, entry.taken)
        }));
        self.feet.write(writer);
        writer.put_list(self.goals.foot_states.iter());
        writer.put(&(&self.root.suggestion, self.held.crossfade));
        writer.put_list(self.slides.list.iter());
        writer.put_list(self.frames.list.iter());
        writer.put_list(self.labels.shares.iter());
        writer.put_list(self.held.deltas.iter());
        writer.put_list(
            self.limit_memory.iter().enumerate().filter(|(_, memory)| **memory != LimitMemory::default()),
        );
        LastCorrection::write(self.last_full_body.as_deref(), writer);
        self.write_stages(writer);
    }

    /// A dry run checks everything and changes nothing.
    pub(crate) fn read_state(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let (format, joints): ([u8; 4], u64) = reader.take()?;
        require(format == FORMAT, "the saved state", "a constraint stack's, from this version of Lissom")?;
        if joints != self.joints_hash {
            return Err(Error::WrongRig { what: "saved state" });
        }
        let (progress, world): (Progress, Affine3A) = reader.take()?;
        let world = World::new(world).filter(|_| progress.interval > 0).ok_or(Reader::DAMAGED)?;
        if !is_dry_run {
            (self.progress, self.world) = (progress, world);
            self.goals.entries.clear();
            self.limit_memory.fill(LimitMemory::default());
            // The host will seek its playheads back. That seek must not count as a cut and reset the restored
            // state.
            self.cuts = None;
        }
        self.read_entries(reader, is_dry_run)?;
        self.feet.read(reader, is_dry_run)?;
        let states = &mut self.goals.foot_states;
        reader.take_list((states.len(), "goal of the feet"), |foot, state: GoalState| {
            states[foot] = if is_dry_run { states[foot] } else { state };
            state.is_valid().then_some(()).ok_or(Reader::DAMAGED)
        })?;
        let (suggestion, crossfade): (Option<Suggestion>, Crossfade) = reader.take()?;
        if suggestion.is_some_and(|suggestion| !suggestion.shift.is_finite()) || !crossfade.is_valid() {
            return Err(Reader::DAMAGED);
        }
        self.read_lists(reader, is_dry_run)?;
        LastCorrection::read(self.last_full_body.as_deref_mut().filter(|_| !is_dry_run), reader)?;
        self.read_stages(reader, is_dry_run)?;
        if !is_dry_run {
            self.held.crossfade = crossfade;
            self.held.crossfade.previous = crossfade.previous.min(self.held.deltas.len() as u32);
            (self.root.suggestion, self.is_idle, self.has_stale_sites) = (suggestion, false, true);
            self.replan();
        }
        Ok(())
    }

    fn read_entries(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let (entries, skeleton) = (&mut self.goals.entries, self.rig.skeleton());
        reader.take_list((entries.capacity(), "goal"), |index, generation| {
            if !is_dry_run {
                entries.set_generation(Handle { index: index as u32, generation });
            }
            Ok(())
        })?;
        reader.take_list((entries.room(), "goal"), |_, saved: SavedEntry| {
            let (index, goal, origin, state, known, glide, taken) = saved;
            require_index(index as usize, entries.places(), "goal")?;
            let entry = Entry { state, known, glide, taken, ..Entry::new(goal.checked(skeleton)?, origin) };
            if !(state.is_valid() && entry.target_joint().is_none_or(|joint| joint < skeleton.joint_count()))
            {
                return Err(Reader::DAMAGED);
            }
            if !is_dry_run {
                entries.put_back(index as usize, entry);
            }
            Ok(())
        })
    }

    fn read_lists(&mut self, reader: &mut Reader, is_dry_run: bool) -> Result<()> {
        let (room, joints) = ((self.goals.entries.room(), "goal"), self.rig.skeleton().joint_count());
        reader.take_vec(&mut self.slides.list, room, is_dry_run, |(_, slide)| slide.is_finite())?;
        let room = (self.frames.capacity, "bound or provided frame");
        reader.take_vec(&mut self.frames.list, room, is_dry_run, |frame| frame.transform.is_finite())?;
        let room = (self.labels.capacity, "suppressed label");
        reader
            .take_vec(&mut self.labels.shares, room, is_dry_run, |(_, share)| (0.0..=1.0).contains(share))?;
        let room = (self.held.deltas.capacity(), "held correction");
        reader.take_vec(&mut self.held.deltas, room, is_dry_run, |delta| {
            usize::from(delta.joint) < joints && delta.value.iter().all(|value| value.is_finite())
        })?;
        // Limits are not part of the state, so the stack may have fewer by now.
        reader.take_list((joints, "joint limit"), |_, (limit, saved): (usize, LimitMemory)| {
            self.limit_memory
                .get_mut(limit)
                .filter(|_| !is_dry_run)
                .into_iter()
                .for_each(|memory| *memory = saved);
            Ok(())
        })
    }
}
