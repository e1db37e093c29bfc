//! Drives the real `cacl` binary on projects in temporary directories.

mod adoption;
mod checks;
mod delivery;
mod dependencies;
mod devices;
mod discovery;
mod documents;
mod findings;
mod import;
mod incremental;
mod install;
mod intercept;
mod linking;
mod manifests;
mod platforms;
mod probes;
mod processes;
mod rules;
mod runners;
mod sandbox;
mod scale;
mod setup;
mod shipping;
mod stored;
mod targets;
