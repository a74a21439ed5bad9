//! The solvers and joint limits.
