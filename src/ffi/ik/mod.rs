//! The solvers and joint limits.

mod chain;
mod full_body;
mod limits;
mod solve;

pub use self::{chain::*, full_body::*, limits::*, solve::*};
pub use crate::ik::{Limits as ls_limits, SolverState as ls_solver_state};
