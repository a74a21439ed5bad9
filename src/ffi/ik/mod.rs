//! The solvers and joint limits.

mod chain;
mod limits;
mod solve;

pub use self::{chain::*, limits::*, solve::*};
pub use crate::ik::{Limits as ls_limits, SolverState as ls_solver_state};
