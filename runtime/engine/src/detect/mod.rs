//! Finds bugs in kernels as they run. The executor calls in here at each event that matters.

mod history;
mod instrument;
mod ordering;
mod races;
mod uninitialised;
mod watch;
mod wording;

pub use history::History;
pub use instrument::instrument;
pub use watch::watched_access;
