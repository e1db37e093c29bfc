//! What one thread holds while it runs batches. The steps are functions that take the `Machine`.

mod job;
mod lane_sets;
mod machine;
mod region;
mod regions;
mod reports;
mod tallies;
mod wording;

pub use job::Job;
pub use lane_sets::{Laps, Permutation, Sample, Spinners, Waiting};
pub use machine::Machine;
pub use region::Region;
pub use regions::Regions;
pub use reports::{FindingKey, Reports, Stall};
pub use tallies::Tallies;
pub use wording::{describe_access, describe_region, report_refused_access};
