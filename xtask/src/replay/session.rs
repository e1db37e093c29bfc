//! Runs players, and gathers their verdicts even if a driver crashes.

use super::orders::{Event, Orders, Verdict};
use super::recording::Recording;
use crate::check::{Inbox, Job, Records};
use crate::device::{Device, Driver};
use crate::error::{Cannot, Error, Result};
use crate::host::process::{self, Ending};
use crate::host::{self, EXTRA_KERNEL_OPTIONS, Environment, signals};
use crate::project::Project;
use crate::text::words;
use crate::{files, text};
use cacl_protocol::{Listener, env};
use camino::Utf8Path;
use std::collections::{BTreeMap, HashSet};
use std::process::{Command, Stdio};

/// How many lines of a crashed player's output are shown.
const SHOWN_LINES: usize = 10;

/// One device of one driver.
pub struct Target {
    pub driver: Driver,
    /// `None` for the project's own runtime.
    pub device: Option<Device>,
}

pub struct Session<'a> {
    pub recording: &'a Recording,
    /// Has the environment for cacl's runtime, and takes its reports.
    pub job: &'a Job<'a>,
}

/// What came of running some launches on one target.
pub struct Played {
    /// By the launch's index. It lacks those that the player did not get to.
    pub verdicts: BTreeMap<usize, Verdict>,
    /// Empty unless the driver is cacl's.
    pub records: Records,
}

impl Target {
    pub fn name(&self) -> String {
        match (&self.device, self.driver.origin.file_name()) {
            (Some(device), Some(file)) => format!("{} ({file})", device.name),
            _ => "cacl's runtime".into(),
        }
    }

    fn is_cacl(&self) -> bool {
        self.device.as_ref().is_none_or(|device| device.platform == "cacl")
    }
}

/// Without `--orders`, which may follow.
pub fn player_command(
    project: &Project,
    library: &Utf8Path,
    recording: &Recording,
) -> Result<Vec<String>> {
    let (program, scratch) = (files::current_exe()?, project.private_dir().join("replay"));
    Ok(words![program, "play", host::loadable(library), recording.directory, scratch])
}

impl Session<'_> {
    /// Runs the chosen launches. `variables` are added to the environment.
    pub fn play(
        &self,
        target: &Target,
        chosen: &[usize],
        orders: &Orders,
        variables: &Environment,
    ) -> Result<Played> {
        let private = self.job.project.private_dir();
        let temporary = tempfile::tempdir_in(&private).cannot("create a directory in", &private)?;
        let directory = files::utf8(temporary.path().into())?;
        let inbox = Inbox::create(&directory.join("reports"))?;
        let mut environment = self.environment(target);
        environment.0.extend(variables.0.clone());
        orders.watch.iter().for_each(|_| environment.set(env::WATCH, directory.join("watch")));

        let (mut verdicts, mut left) = (BTreeMap::new(), chosen.to_vec());
        while let Some(&first) = left.first() {
            // cacl's runtime reads its settings once, so each player has launches that agree on them.
            let settings = |index: usize| {
                let launch = &self.recording.launches[index];
                target.is_cacl().then_some((&launch.device, launch.schedule))
            };
            let alike =
                Vec::from_iter(left.iter().copied().filter(|it| settings(*it) == settings(first)));
            let orders = Orders {
                launches: Some(self.recording.with_preparations(&alike)),
                device: target.device.as_ref().map_or([0; 2], |it| [it.platform_index, it.index]),
                events: Some(directory.join("events")),
                ..orders.clone()
            };
            let mut command = self.command(target, &orders, &directory)?;
            environment.apply(&mut command);
            inbox.listen_to(
                &mut command,
                Listener { shows_findings: true, ..Listener::default() },
            )?;
            let new = self.run(command, &directory)?;
            // A program's variables cannot be trusted after one of its launches has failed.
            let failed = new.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Failed(_)));
            let instance = |index: &usize| self.recording.launches[*index].instance.as_ref();
            let spoilt: HashSet<_> = failed.filter_map(|(index, _)| instance(index)).collect();
            // A launch that only prepares for a chosen one counts if it is the cause of trouble.
            let counts = |(index, verdict): &(usize, Verdict)| {
                verdict.is_difference() || chosen.binary_search(index).is_ok()
            };
            verdicts.extend(new.into_iter().filter(counts));
            let limit = verdicts.iter().find(|(_, it)| it.is_difference() && !orders.keep_going);
            left.retain(|index| {
                !verdicts.contains_key(index)
                    && limit.is_none_or(|(limit, _)| index < limit)
                    && instance(index).is_none_or(|it| !spoilt.contains(it))
            });
        }
        Ok(Played { verdicts, records: inbox.collect(self.job) })
    }

    fn environment(&self, target: &Target) -> Environment {
        let mut environment = self.job.environment.clone();
        if !target.is_cacl() {
            // The player loads the driver itself, and passes it the options of `--cl-options`.
            environment.0.retain(|name, _| name == EXTRA_KERNEL_OPTIONS);
        }
        environment
    }

    fn command(&self, target: &Target, orders: &Orders, directory: &Utf8Path) -> Result<Command> {
        let argv = player_command(self.job.project, &target.driver.library, self.recording)?;
        let (path, log) = (directory.join("orders"), directory.join("output"));
        files::write(&path, serde_json::to_string(orders).map_err(Error::failed)?)?;
        files::write(&directory.join("events"), "")?;
        let output = std::fs::File::create(&log).cannot("create", &log)?;
        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]).args(["--orders", path.as_str()]).stdin(Stdio::null());
        command.stdout(output.try_clone().cannot("open", &log)?).stderr(output);
        Ok(command)
    }

    /// Gives at least one verdict.
    fn run(&self, command: Command, directory: &Utf8Path) -> Result<Vec<(usize, Verdict)>> {
        signals::watch();
        let ending = process::run(command, None, false, || {});
        let output = files::read_output(directory.join("output"));
        if self.job.project.shared.verbose {
            eprint!("{output}");
        }
        let (mut verdicts, mut running) = (Vec::new(), None);
        let events = files::read_output(directory.join("events"));
        for event in events.lines().flat_map(serde_json::from_str) {
            running = match event {
                Event::Started(index) => Some(index),
                Event::Ended(index, verdict) => {
                    verdicts.push((index, verdict));
                    None
                }
            };
        }
        if let (Some(index), Ending::Interrupted) = (running, &ending) {
            let kernel = &self.recording.launches[index].kernel;
            eprintln!("cacl: launch {}, of kernel `{kernel}`, was running", index + 1);
        }
        signals::stop_if_received()?;
        let last_words = text::last_lines(&output, SHOWN_LINES);
        match running {
            Some(index) => {
                let why = format!("crashed: its process {ending}{last_words}");
                verdicts.push((index, Verdict::Failed(why)));
            }
            None if verdicts.is_empty() => {
                let why = format!("the process that loads the driver {ending}{last_words}");
                return Err(Error::usage(why));
            }
            None => {}
        }
        Ok(verdicts)
    }
}
