//! Puts drivers in the order of their dependencies.

use super::Driver;
use crate::asset::Skeleton;
use crate::constraints::post_solve::Line;
use crate::error::Result;

const MAX_DRIVERS: usize = 1024;

impl Driver {
    /// A pose driver adds to a joint, and the others set its rotation.
    fn adds(&self) -> bool {
        matches!(self, Self::Pose { .. })
    }

    /// Whether its result depends on a joint's local transform.
    fn reads(&self, joint: usize, skeleton: &Skeleton) -> bool {
        match *self {
            Self::Aim { joint: own, target, .. } => {
                skeleton.is_above(joint, target) || joint != own && skeleton.is_above(joint, own)
            }
            _ => joint == self.source(),
        }
    }

    /// The joints that it changes without driving them.
    fn carried(&self) -> impl Iterator<Item = usize> {
        let joints = if let Self::Twist { joints, .. } = self { &joints[..] } else { &[] };
        joints.iter().filter_map(|twist| twist.carried)
    }
}

/// Drivers that do not depend on each other keep their order.
pub(super) fn sorted(statements: &[(Driver, Line)], skeleton: &Skeleton) -> Result<Box<[Driver]>> {
    if let Some((_, line)) = statements.get(MAX_DRIVERS) {
        return Err(line.error("the number of drivers must be at most 1024"));
    }
    let (drivers, lines): (Vec<_>, Vec<_>) = statements.iter().map(|(driver, line)| (driver, line.0)).unzip();
    let mut setter = vec![None; skeleton.joint_count()];
    for (at, driver) in drivers.iter().enumerate().filter(|(_, driver)| !driver.adds()) {
        if let Some(joint) = driver.joints().find(|&joint| setter[joint].replace(at).is_some()) {
            let name = skeleton.short_name(joint);
            return Err(Line(lines[at])
                .error(format!("joint '{name}' is driven by more than one twist, copy or aim")));
        }
    }
    let needs = |later: usize, earlier: usize| {
        let (driver, other) = (drivers[later], drivers[earlier]);
        let adds_to_it = driver.adds() && driver.joints().any(|joint| setter[joint] == Some(earlier));
        let mut changed = other.joints().chain(other.carried().filter(|_| later != earlier));
        adds_to_it || changed.any(|joint| driver.reads(joint, skeleton))
    };
    let all = 0..drivers.len();
    let needed: Vec<Vec<usize>> =
        all.clone().map(|at| all.clone().filter(|&other| needs(at, other)).collect()).collect();

    // A depth-first search, whose path holds each driver and how many of those that it needs have been visited.
    let (mut order, mut is_done) = (Vec::new(), vec![false; drivers.len()]);
    for first in all {
        let mut path = Vec::from_iter((!is_done[first]).then_some((first, 0)));
        while let Some((at, visited)) = path.pop() {
            let Some(&next) = needed[at].get(visited) else {
                is_done[at] = true;
                order.push(drivers[at].clone());
                continue;
            };
            path.push((at, visited + 1));
            if is_done[next] {
                continue;
            } else if let Some(start) = path.iter().position(|&(other, _)| other == next) {
                let cycle = path[start..]
                    .iter()
                    .copied()
                    .chain([(next, 0)])
                    .filter_map(|(at, _)| drivers[at].joints().next());
                let names: Vec<_> = cycle.map(|joint| format!("'{}'", skeleton.short_name(joint))).collect();
                let last_line = path[start..].iter().map(|&(at, _)| lines[at]).max().unwrap_or(0);
                return Err(
                    Line(last_line).error(format!("driven joints form a cycle: {}", names.join(" needs ")))
                );
            }
            path.push((next, 0));
        }
    }
    Ok(order.into())
}
