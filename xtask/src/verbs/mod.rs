//! One module for each verb.

mod build;
mod check;
mod clean;
mod debug;
mod devices;
mod dist;
mod doctor;
mod import;
mod init;
mod install;
mod list;
mod replay;
mod run;

use crate::cli::{Cli, Verb};
use crate::error::Result;
use clap::CommandFactory;

pub fn dispatch(Cli { verb, shared }: &Cli) -> Result {
    match verb {
        Verb::Build { targets } => build::build(shared, targets),
        Verb::Check(args) => check::check(shared, args),
        Verb::Install(args) => install::install(shared, args),
        Verb::Uninstall { install, project } => {
            install::uninstall(shared, install, project.as_deref())
        }
        Verb::Run(args) => run::run(shared, args),
        Verb::Replay(args) => replay::replay(shared, args),
        Verb::Debug(args) => debug::debug(shared, args),
        Verb::Env { environment, json } => run::env(shared, environment, *json),
        Verb::List { json } => list::list(shared, *json),
        Verb::Devices(args) => devices::devices(shared, args),
        Verb::Doctor => doctor::doctor(shared),
        Verb::Clean => clean::clean(shared),
        Verb::Init { directory, name } => init::init(shared, directory, name.as_deref()),
        Verb::Import(args) => import::import(shared, args),
        Verb::Dist { output } => dist::dist(shared, output.as_deref()),
        Verb::Completions { shell } => {
            print!("{}", completions(*shell));
            Ok(())
        }
        Verb::Probe { library, loader: Some(loader), .. } => {
            crate::device::windows_loader::run(loader, library)
        }
        Verb::Probe { library, modules, .. } => crate::device::probe::run(library, modules),
        Verb::Play(args) => crate::replay::player::run(args),
    }
}

fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "cacl", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
