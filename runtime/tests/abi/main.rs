//! The runtime, tested through its C ABI. Add a module for each topic; `harness` has the tools.
#![allow(non_upper_case_globals)]

#[macro_use]
mod harness;

mod active_lanes;
mod atomics;
mod binaries;
mod buffers;
mod causes;
mod command_buffers;
mod command_races;
mod device_addresses;
mod devices;
mod early_reads;
mod events;
mod execution;
mod fast_paths;
mod findings;
mod floats;
mod forward_progress;
mod garbage;
mod groups;
mod handles;
mod images;
mod instructions;
mod integers;
mod intel_sub_groups;
mod kernel_extensions;
mod kernels;
mod language;
mod library;
mod maps;
mod named_profiles;
mod pointers;
mod process;
mod profile;
mod programs;
mod requirements;
mod small_extensions;
mod sub_groups;
mod svm;
mod uneven_loops;
mod unwritten;
mod usm;
