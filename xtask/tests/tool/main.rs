//! Drives the real `cacl` binary on projects in temporary directories.

mod adoption;
mod checks;
mod dependencies;
mod devices;
mod documents;
mod findings;
mod incremental;
mod install;
mod intercept;
mod linking;
mod manifests;
mod platforms;
mod probes;
mod processes;
mod rules;
mod sandbox;
mod scale;
mod setup;
mod shipping;
mod targets;
