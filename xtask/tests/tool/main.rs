//! Drives the real `cacl` binary on projects in temporary directories.

mod adoption;
mod checks;
mod devices;
mod documents;
mod findings;
mod incremental;
mod install;
mod intercept;
mod linking;
mod manifests;
mod platforms;
mod processes;
mod sandbox;
mod setup;
mod targets;
