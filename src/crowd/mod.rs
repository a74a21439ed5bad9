//! Many characters at once.

mod governor;
mod order;
mod scheduler;

pub use governor::{Governor, GovernorOptions, GovernorReport};
pub(crate) use scheduler::Cast;
pub use scheduler::{ScheduleReport, Scheduler, SchedulerOptions};
