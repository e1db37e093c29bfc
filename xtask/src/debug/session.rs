//! Runs the program, gives each launch its orders, and turns what stops a launch into a [`Stop`].

use super::breakpoints::{Breakpoints, Result, Trigger};
use super::kernel::Kernel;
use super::program::Program;
use super::stop::{self, Kind, Reason, Stop};
use crate::check::Job;
use crate::host::process::Ending;
use crate::{files, text};
use cacl_protocol::debug::{
    self, Cause, Channel, Filter, Frame, ItemState, Motion, Name, Reply, Request, Value,
};
use cacl_protocol::{Finding, HasPlaces, Note, Place};
use camino::Utf8Path;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::time::Duration;

pub struct Session<'a> {
    job: &'a Job<'a>,
    pub breakpoints: Breakpoints,
    run: Option<Run<'a>>,
    /// Present while the program is halted.
    pub stop: Option<Stop>,
    /// What the user last asked for.
    motion: Motion,
    wants_pause: bool,
    /// That of the latest run, or 1 if that is 0 and any run has made a finding that fails it.
    pub exit_status: u8,
    has_failing_finding: bool,
}

struct Run<'a> {
    // It is dropped first, so that a stopped launch is killed before it can see its channel close.
    program: Program<'a>,
    /// The launch or the finding that is being served.
    channel: Option<Channel>,
    kernel: Option<(u64, Rc<Kernel>)>,
    kernels: HashMap<u64, Rc<Kernel>>,
    /// The causes of the findings that have been shown.
    shown: HashSet<String>,
}

pub enum Event {
    Stopped,
    /// With words on how.
    Ended(String),
}

impl<'a> Session<'a> {
    pub fn new(job: &'a Job<'a>, breakpoints: Breakpoints) -> Self {
        Session {
            job,
            breakpoints,
            run: None,
            stop: None,
            motion: Motion::Continue,
            wants_pause: false,
            exit_status: 0,
            has_failing_finding: false,
        }
    }

    pub fn has_program(&self) -> bool {
        self.run.is_some()
    }

    /// Starts the program, after killing any earlier run.
    pub fn start(&mut self, motion: Motion) -> Result {
        self.kill();
        let program = Program::start(self.job).map_err(|error| {
            self.exit_status = 1;
            error.message
        })?;
        let (kernels, shown) = Default::default();
        self.run = Some(Run { program, channel: None, kernel: None, kernels, shown });
        self.motion = motion;
        self.breakpoints.all.values_mut().for_each(|it| it.hits = 0);
        Ok(())
    }

    pub fn kill(&mut self) {
        self.end_run(0);
    }

    /// Prints the findings that no stop has shown.
    fn end_run(&mut self, status: u8) {
        let Some(run) = self.run.take() else { return };
        let observed = run.program.finish();
        for finding in observed.findings.iter().filter(|it| !run.shown.contains(&it.cause())) {
            eprintln!("{}", self.finding_text(finding.clone()));
        }
        self.has_failing_finding |= observed.has_failing_finding;
        self.exit_status = if status == 0 { self.has_failing_finding.into() } else { status };
        (self.stop, self.wants_pause) = (None, false);
        self.breakpoints.end_run();
    }

    pub fn resume(&mut self, motion: Motion) -> Result {
        let stop = self.stop.take().ok_or("the program is not stopped; use `run`")?;
        // From the host's code, a step goes to the next kernel.
        self.motion = if stop.kernel.is_none() && motion != Motion::Continue {
            Motion::AnyLine
        } else {
            motion
        };
        self.give_orders(Some(motion));
        Ok(())
    }

    /// Stops at the next line that a work-item runs. Says whether a kernel is running now.
    pub fn pause(&mut self) -> bool {
        self.wants_pause = self.stop.is_none();
        self.send(&Request::Interrupt).is_some()
    }

    /// Call this after a change of the breakpoints.
    pub fn update_breakpoints(&mut self) {
        if let Some((key, kernel)) = self.run.as_ref().and_then(|run| run.kernel.as_ref()) {
            self.breakpoints.place_in(*key, kernel);
            // A running launch then stops for no cause, and gets its new orders.
            self.send(&Request::Interrupt);
        }
    }

    /// Serves the program for about this long at most.
    pub fn poll(&mut self, patience: Duration) -> Option<Event> {
        let run = self.run.as_mut().filter(|_| self.stop.is_none())?;
        if run.channel.is_none() {
            run.channel = run.program.next_launch(patience);
        }
        let Some(channel) = &mut run.channel else {
            let ending = run.program.ending()?;
            return Some(Event::Ended(self.conclude(&ending)));
        };
        match channel.receive_within(patience) {
            Ok(None) => {}
            Ok(Some(Reply::Launching { key })) => drop(self.greet(key)),
            Ok(Some(Reply::Stopped(causes))) => self.consider(causes),
            Ok(Some(Reply::HostFinding(finding))) => self.consider_host_finding(*finding),
            // The launch has ended.
            _ => (run.channel, run.kernel) = (None, None),
        }
        self.stop.as_ref().map(|_| Event::Stopped)
    }

    fn conclude(&mut self, ending: &Ending) -> String {
        let kernels = self.run.iter().flat_map(|run| run.kernels.values());
        let files: BTreeSet<_> =
            kernels.flat_map(|it| it.points().iter().flat_map(|it| &it.file)).collect();
        let seen = Vec::from_iter(files.iter().take(10).map(|file| self.shorten(file))).join(", ");
        let unplaced =
            self.breakpoints.all.iter().filter(|(_, it)| it.place.is_none() && !it.is_watch());
        for (id, breakpoint) in unplaced {
            let trigger = &breakpoint.trigger;
            match files.is_empty() {
                true => eprintln!(
                    "warning: breakpoint {id} ({trigger}) was not reached, as no kernel with line information ran"
                ),
                false => eprintln!(
                    "warning: breakpoint {id} ({trigger}) is in no kernel that ran; their code is in {seen}"
                ),
            }
        }
        self.end_run(match *ending {
            Ending::Exited(code) => code.try_into().unwrap_or(1),
            Ending::Signalled(signal) => 128 + signal as u8,
            _ => 1,
        });
        format!("The program {ending}.")
    }

    fn send(&mut self, request: &Request) -> Option<&mut Channel> {
        let channel = self.run.as_mut()?.channel.as_mut()?;
        channel.send(request).ok().map(|()| channel)
    }

    fn ask(&mut self, request: &Request) -> Option<Reply> {
        self.send(request)?.receive().ok()
    }

    fn greet(&mut self, key: u64) -> Option<()> {
        if !self.run.as_ref()?.kernels.contains_key(&key) {
            let Reply::Description(description) = self.ask(&Request::Describe)? else {
                return None;
            };
            let kernel = Kernel::new(description, &self.job.sources.locator);
            if kernel.points().is_empty() {
                eprintln!(
                    "warning: kernel `{}` has no line information, so it stops only at findings",
                    kernel.name()
                );
            }
            self.run.as_mut()?.kernels.insert(key, kernel.into());
        }
        let run = self.run.as_mut()?;
        run.kernel = Some((key, run.kernels[&key].clone()));
        let runs_freely = self.motion == Motion::Continue && !self.wants_pause;
        self.give_orders(Some(if runs_freely { Motion::Continue } else { Motion::AnyLine }));
        Some(())
    }

    /// If the launch is gone, the next `poll` finds that.
    fn give_orders(&mut self, motion: Option<Motion>) {
        let orders = match self.run.as_ref().and_then(|run| run.kernel.as_ref()) {
            Some((key, kernel)) => self.breakpoints.orders(*key, kernel, motion),
            None => debug::Orders::default(),
        };
        self.send(&Request::Resume(orders));
    }

    fn consider_host_finding(&mut self, finding: Finding) {
        let host_place = finding.place.clone();
        match self.reason_for_finding(finding, Vec::new()) {
            Some(reason) => {
                self.stop = Some(Stop {
                    reasons: vec![reason],
                    item: 0,
                    items: Vec::new(),
                    kernel: None,
                    host_place,
                });
                self.wants_pause = false;
            }
            None => self.give_orders(None),
        }
    }

    /// Makes a stop of the causes, or lets the launch go on if the user wants none of them.
    fn consider(&mut self, causes: Vec<Cause>) {
        let kernel = self.run.as_ref().and_then(|run| Some(run.kernel.as_ref()?.1.clone()));
        let (Some(kernel), Some(Reply::Group(items))) = (kernel, self.ask(&Request::Group)) else {
            return;
        };
        let reasons = causes.into_iter().filter_map(|cause| self.reason(cause, &kernel, &items));
        let mut reasons: Vec<_> = reasons.collect();
        if reasons.is_empty() && self.wants_pause {
            let items = Vec::from_iter(items.iter().position(|it| it.is_active));
            reasons.push(Reason { kind: Kind::Pause, text: "Interrupted.".into(), items });
        }
        reasons.sort_by_key(|it| it.kind);
        let Some(first) = reasons.first() else { return self.give_orders(None) };
        // The work-item that is being stepped stays in view, if it is one of those concerned.
        let stepped = match self.motion {
            Motion::Into(from) | Motion::Over(from) | Motion::Out(from) => Some(from.item),
            Motion::Continue | Motion::AnyLine => None,
        };
        let item = stepped.filter(|it| first.items.contains(it)).or(first.items.first().copied());
        self.stop = Some(Stop {
            reasons,
            item: item.unwrap_or(0),
            items,
            kernel: Some(kernel),
            host_place: None,
        });
        self.wants_pause = false;
    }

    fn reason(&mut self, cause: Cause, kernel: &Kernel, states: &[ItemState]) -> Option<Reason> {
        let locator = &self.job.sources.locator;
        let (kind, text, items) = match cause {
            Cause::Interrupted(_) => return None,
            Cause::Stepped(item) => (Kind::Step, String::new(), vec![item]),
            Cause::AnyLine(item) => match self.motion {
                Motion::Continue => (Kind::Pause, "Interrupted.".into(), vec![item]),
                Motion::AnyLine => (Kind::Entry, String::new(), vec![item]),
                _ => (
                    Kind::Step,
                    "The work-item has finished; this is the next to run.".into(),
                    vec![item],
                ),
            },
            Cause::Breakpoint { id, items } => {
                let text = format!(
                    "{}, reached by {}",
                    self.breakpoints.hit(id)?,
                    stop::list(&items, states)
                );
                (Kind::Breakpoint(id), text, items)
            }
            Cause::BadCondition { id, item, why } => {
                let noun = self.breakpoints.all.get(&id)?.noun();
                (
                    Kind::Breakpoint(id),
                    format!("{noun} {id}: its condition fails: {why}"),
                    vec![item],
                )
            }
            Cause::Written { id, items, place, old, new } => {
                let expression = self.breakpoints.all.get(&id)?.trigger.to_string();
                let title = self.breakpoints.hit(id)?;
                let mut notes =
                    vec![Note { message: String::new(), place: Some(*place), work_item: None }];
                kernel.locate(&mut notes, locator);
                let (writers, at) =
                    (stop::list(&items, states), self.place_text(notes[0].place.as_ref()?));
                let text = format!(
                    "{title}: {expression}\nWritten at {at} by {writers}\nOld value = {old}\nNew value = {new}"
                );
                (Kind::Watch(id), text, items)
            }
            Cause::WatchEnded(id) => {
                let trigger = self.breakpoints.all.remove(&id)?.trigger;
                eprintln!("Watchpoint {id} ({trigger}) is deleted, as its work-group has ended.");
                return None;
            }
            Cause::Finding(item, mut finding) => {
                kernel.locate(&mut *finding, locator);
                return self.reason_for_finding(*finding, vec![item]);
            }
        };
        Some(Reason { kind, text, items })
    }

    /// Each cause stops a run once, unless it is suppressed.
    fn reason_for_finding(&mut self, finding: Finding, items: Vec<debug::Item>) -> Option<Reason> {
        if self.job.suppressions.iter().any(|rule| rule.matches(&finding)) {
            return None;
        }
        // The runtime reports it only when the launch ends, which the user may not wait for.
        self.has_failing_finding |= self.job.fails_on(&finding);
        let is_new =
            self.breakpoints.stops_at_findings && self.run.as_mut()?.shown.insert(finding.cause());
        is_new.then(|| Reason { kind: Kind::Finding, text: self.finding_text(finding), items })
    }

    fn finding_text(&self, mut finding: Finding) -> String {
        finding.edit_places(|place| place.file = place.file.as_deref().map(|it| self.shorten(it)));
        finding.tests.retain(|test| !self.job.is_own_command_line(test));
        finding.to_string()
    }

    /// A path from the working directory, if it lies below that.
    pub fn shorten(&self, file: &str) -> String {
        let below =
            files::current_dir().ok().and_then(|here| Utf8Path::new(file).strip_prefix(here).ok());
        below.map_or(file, Utf8Path::as_str).into()
    }

    /// Such as `kernels/blur.cl:12`.
    pub fn place_text(&self, place: &Place) -> String {
        place
            .file
            .as_ref()
            .map_or(place.to_string(), |file| format!("{}:{}", self.shorten(file), place.line))
    }

    pub fn command_line(&self) -> String {
        text::command_line(&self.job.argv)
    }

    /// The stop, if it is one with work-items.
    pub fn in_kernel(&self) -> Result<&Stop> {
        match &self.stop {
            Some(stop) if stop.kernel.is_some() => Ok(stop),
            Some(_) => {
                Err("the program is stopped in the host's code, where there are no work-items"
                    .into())
            }
            None => Err("the program is not stopped in a kernel".into()),
        }
    }

    fn ask_for_value(&mut self, request: &Request) -> Result<Value> {
        self.in_kernel()?;
        match self.ask(request) {
            Some(Reply::Value(value)) => value,
            _ => Err("the program has gone".into()),
        }
    }

    pub fn evaluate(
        &mut self,
        frame: Frame,
        expression: &str,
        is_hexadecimal: bool,
    ) -> Result<Value> {
        self.ask_for_value(&Request::Evaluate {
            frame,
            expression: expression.into(),
            is_hexadecimal,
        })
    }

    /// The expression's value for each work-item, in its call at the frame's depth.
    pub fn evaluate_across(
        &mut self,
        frame: Frame,
        expression: &str,
        is_hexadecimal: bool,
    ) -> Result<Vec<Result<Value>>> {
        debug::expression::parse(expression)?;
        let stop = self.in_kernel()?;
        let function = |item| stop.call(Frame { item, ..frame }).map(|it| it.function);
        let (own, functions) =
            (function(frame.item), Vec::from_iter((0..stop.items.len()).map(function)));
        let value = |(item, function)| match function == own {
            true => self.evaluate(Frame { item, ..frame }, expression, is_hexadecimal),
            false => Err(format!("not in `{}`", own.as_deref().unwrap_or_default())),
        };
        Ok(functions.into_iter().enumerate().map(value).collect())
    }

    pub fn names(&mut self, frame: Frame) -> Vec<Name> {
        match self.in_kernel().is_ok().then(|| self.ask(&Request::Names(frame))) {
            Some(Some(Reply::Names(names))) => names,
            _ => Vec::new(),
        }
    }

    /// Outside any kernel, the watch waits for a launch in which the expression has a meaning.
    pub fn watch(&mut self, frame: Frame, expression: &str, filter: Filter) -> Result<u32> {
        debug::expression::parse(expression)?;
        let (id, is_pending) = (self.breakpoints.next_id(), self.in_kernel().is_err());
        if !is_pending {
            self.ask_for_value(&Request::Watch { frame, id, expression: expression.into() })?;
        }
        Ok(self
            .breakpoints
            .add(Trigger::Watch { expression: expression.into(), is_pending }, filter)
            .0)
    }
}
