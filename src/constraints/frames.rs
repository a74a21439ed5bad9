//! The frames that the host supplies: slots, their sockets, and frames provided for one solve.

use super::{Name, Setup};
use crate::error::{Error, Result, require, require_finite};
use glam::{Affine3A, Vec3, Vec3A};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Role {
    /// In the world.
    Entity(u64),
    /// An entity whose transform comes from its published pose.
    Character(u64),
    /// Relative to its slot's entity.
    Socket(Name),
    /// In the world.
    Provided { is_used: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct HostFrame {
    name: Name,
    role: Role,
    pub(super) transform: Affine3A,
}

impl HostFrame {
    fn is_provided(&self) -> bool {
        matches!(self.role, Role::Provided { .. })
    }
}

#[derive(Debug)]
pub(super) struct HostFrames {
    pub(super) list: Vec<HostFrame>,
    pub(super) capacity: usize,
    /// The shapes and sockets of entities that are not characters.
    setups: Vec<(u64, Arc<Setup>)>,
}

impl HostFrames {
    pub(super) fn new(capacity: usize) -> Self {
        Self { list: Vec::with_capacity(capacity), capacity, setups: Vec::with_capacity(capacity) }
    }

    /// Binds an entity to a slot. If it replaces another entity, that one's sockets are removed.
    pub(super) fn bind(&mut self, slot: Name, entity: u64, transform: Option<Affine3A>) -> Result<()> {
        let is_other = self.entity(slot).is_some_and(|(bound, _)| bound != entity);
        let role = if transform.is_some() { Role::Entity(entity) } else { Role::Character(entity) };
        self.put(HostFrame { name: slot, role, transform: transform.unwrap_or_default() })?;
        if is_other {
            self.list.retain(|frame| frame.name != slot || !matches!(frame.role, Role::Socket(_)));
        }
        Ok(())
    }

    pub(super) fn bind_socket(&mut self, slot: Name, socket: Name, transform: Affine3A) -> Result<()> {
        require(self.entity(slot).is_some(), "a slot", "bound before its sockets are")?;
        require(socket != Name::NONE, "a socket's name", "not empty")?;
        self.put(HostFrame { name: slot, role: Role::Socket(socket), transform })
    }

    pub(super) fn unbind(&mut self, slot: Name) {
        self.list.retain(|frame| frame.name != slot || frame.is_provided());
    }

    pub(super) fn provide(&mut self, name: Name, transform: Affine3A) -> Result<()> {
        self.put(HostFrame { name, role: Role::Provided { is_used: false }, transform })
    }

    /// Drops the provided frames that a solve has already used, and marks the rest as used.
    #[inline]
    pub(super) fn start_frame(&mut self) {
        self.list.retain_mut(|frame| match &mut frame.role {
            Role::Provided { is_used } => !std::mem::replace(is_used, true),
            _ => true,
        });
    }

    pub(super) fn shift_origin(&mut self, origin: Vec3) {
        for frame in &mut self.list {
            if matches!(frame.role, Role::Entity(_) | Role::Provided { .. }) {
                frame.transform.translation -= Vec3A::from(origin);
            }
        }
    }

    pub(super) fn provided_count(&self) -> usize {
        self.list.iter().filter(|frame| frame.is_provided()).count()
    }

    pub(super) fn forget_provided(&mut self) {
        self.list.retain(|frame| frame.role != Role::Provided { is_used: true });
    }

    /// The entity in a slot and, unless it is a character, its transform in the world.
    #[inline]
    pub(super) fn entity(&self, slot: Name) -> Option<(u64, Option<Affine3A>)> {
        self.list.iter().filter(|frame| frame.name == slot).find_map(|frame| match frame.role {
            Role::Entity(entity) => Some((entity, Some(frame.transform))),
            Role::Character(entity) => Some((entity, None)),
            _ => None,
        })
    }

    /// Relative to the slot's entity.
    #[inline]
    pub(super) fn socket(&self, slot: Name, socket: Name) -> Option<Affine3A> {
        self.list
            .iter()
            .find(|frame| frame.name == slot && frame.role == Role::Socket(socket))
            .map(|frame| frame.transform)
    }

    pub(super) fn characters(&self) -> impl Iterator<Item = u64> {
        self.list
            .iter()
            .filter_map(|frame| if let Role::Character(entity) = frame.role { Some(entity) } else { None })
    }

    pub(super) fn setup(&self, entity: u64) -> Option<&Setup> {
        self.setups.iter().find(|(owner, _)| *owner == entity).map(|(_, setup)| &**setup)
    }

    pub(super) fn set_setup(&mut self, entity: u64, setup: Option<Arc<Setup>>) -> Result<()> {
        self.setups.retain(|(owner, _)| *owner != entity);
        if setup.is_some() && self.setups.len() == self.capacity {
            return Err(Error::CapacityExceeded { what: "entity's setup", capacity: self.capacity });
        }
        self.setups.extend(setup.map(|setup| (entity, setup)));
        Ok(())
    }

    pub(super) fn provided(&self, name: Name) -> Option<Affine3A> {
        self.list.iter().find(|frame| frame.name == name && frame.is_provided()).map(|frame| frame.transform)
    }

    fn put(&mut self, new: HostFrame) -> Result<()> {
        require(new.name != Name::NONE, "the name of a slot or frame", "not empty")?;
        require_finite(new.transform.is_finite(), "a frame's transform")?;
        let is_replaced = |old: &HostFrame| match (old.role, new.role) {
            _ if old.name != new.name => false,
            (Role::Socket(old), Role::Socket(new)) => old == new,
            (Role::Entity(_) | Role::Character(_), Role::Entity(_) | Role::Character(_)) => true,
            (old, new) => std::mem::discriminant(&old) == std::mem::discriminant(&new),
        };
        let spent = || self.list.iter().position(|old| old.role == Role::Provided { is_used: true });
        match self.list.iter().position(is_replaced) {
            Some(place) => self.list[place] = new,
            None if self.list.len() < self.capacity => self.list.push(new),
            None => {
                let full =
                    Error::CapacityExceeded { what: "bound or provided frame", capacity: self.capacity };
                let place = spent().ok_or(full)?;
                self.list[place] = new;
            }
        }
        Ok(())
    }
}
