//! Finds bugs in kernels as they run. The executor calls in here at each event that matters.

mod bounds;
mod history;
mod ordering;
mod races;
mod uninitialised;
mod watch;

pub use history::History;
pub use uninitialised::instrument;
pub use watch::watched_access;
