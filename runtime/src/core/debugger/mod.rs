//! The runtime's half of `cacl debug`: each launch connects to the tool, runs as far as that orders,
//! and answers its questions while it is stopped.
//!
//! The tool serves one launch at a time, so the others wait, in whichever thread or process. If the
//! tool goes away, the launch runs on.
//!
//! | file | job |
//! |---|---|
//! | `control.rs` | follows each work-item, and decides where steps and breakpoints stop |
//! | `watches.rs` | notices writes to watched memory |
//! | `scope.rs` | what names mean in one call of one work-item |
//! | `evaluate.rs`, `operators.rs` | work out an expression's value |
//! | `types.rs`, `show.rs` | sizes and names of types, and values as text |

mod control;
mod evaluate;
mod operators;
mod scope;
mod show;
mod types;
mod watches;

use super::kernel::Function;
use super::lock;
use super::report::{self, Caller};
use super::settings::settings;
use cacl_engine::debug::{Debugger, Event, Group};
use cacl_protocol::Finding;
use cacl_protocol::debug::{Cause, Channel, Description, ItemState, Reply, Request};
use control::Control;
use std::io;
use std::sync::{Mutex, Once};
use std::time::Duration;

/// How many points a running launch passes between two looks for an interrupt.
const POINTS_PER_LOOK: u32 = 512;

/// One launch's connection to the tool.
pub struct Attachment<'a>(Mutex<Option<Attached<'a>>>);

struct Attached<'a> {
    channel: Channel,
    control: Control<'a>,
    points_passed: u32,
}

fn connect() -> Option<Channel> {
    static HAS_WARNED: Once = Once::new();
    let path = settings().debugger.as_ref()?;
    let warn = |why: &io::Error| {
        let path = path.display();
        HAS_WARNED.call_once(|| {
            report::print(format_args!("cacl: warning: cannot reach the debugger at {path}: {why}"))
        })
    };
    Channel::connect(path).inspect_err(warn).ok()
}

/// Holds this thread until the user goes on.
pub fn stop_at_host_finding(finding: Finding) {
    if let Some(mut channel) = connect()
        && channel.send(&Reply::HostFinding(finding.into())).is_ok()
    {
        while let Ok(Request::Interrupt) = channel.receive() {}
    }
}

impl<'a> Attachment<'a> {
    /// Waits for the tool's orders. `None` unless this process is being debugged.
    pub fn new(function: &'a Function, caller: &Caller) -> Option<Self> {
        let (mut channel, kernel) = (connect()?, function.kernel());
        let mut control = Control::new(kernel.source());
        channel.send(&Reply::Launching { key: kernel.source().key }).ok()?;
        loop {
            match channel.receive().ok()? {
                Request::Describe => {
                    let ((test, directory), texts) =
                        (caller.whereabouts(), &function.executable.texts);
                    let as_text = |(name, text): &(String, std::sync::Arc<[u8]>)| {
                        (name.clone(), String::from_utf8_lossy(text).into())
                    };
                    let description = Description {
                        kernel: kernel.signature().name.clone(),
                        points: kernel.source().points.clone(),
                        texts: texts.iter().map(as_text).collect(),
                        test,
                        directory,
                    };
                    channel.send(&Reply::Description(description)).ok()?;
                }
                Request::Resume(orders) => {
                    control.obey(orders);
                    let attached = Attached { channel, control, points_passed: 0 };
                    return Some(Attachment(Mutex::new(Some(attached))));
                }
                Request::Interrupt => {}
                _ => return None,
            }
        }
    }
}

impl Debugger for Attachment<'_> {
    fn notice(&self, group: &Group, event: Event) {
        lock(&self.0).take_if(|attached| attached.notice(group, &event).is_err());
    }
}

impl Attached<'_> {
    fn notice(&mut self, group: &Group, event: &Event) -> io::Result<()> {
        // These come first, so that the writers are still on the line that wrote.
        let written = self.control.finished_writes(group, event);
        self.stop(group, written)?;
        let mut causes = self.control.follow(group, event);
        if let Event::Reached(_) = event {
            self.points_passed = (self.points_passed + 1) % POINTS_PER_LOOK;
            if self.points_passed == 0
                && causes.is_empty()
                && let Some(Request::Interrupt) = self.channel.receive_within(Duration::ZERO)?
            {
                causes.extend(
                    (0..group.size()).find(|&it| group.is_active(it)).map(Cause::Interrupted),
                );
            }
        }
        self.stop(group, causes)?;
        self.control.prepare(group, event);
        Ok(())
    }

    /// Answers the tool until it says to go on. Does nothing if there is no cause.
    fn stop(&mut self, group: &Group, causes: Vec<Cause>) -> io::Result<()> {
        if causes.is_empty() {
            return Ok(());
        }
        self.channel.send(&Reply::Stopped(causes))?;
        loop {
            let control = &mut self.control;
            let reply = match self.channel.receive()? {
                Request::Resume(orders) => {
                    control.obey(orders);
                    return Ok(());
                }
                Request::Interrupt | Request::Describe => continue,
                Request::Group => {
                    let state = |item| ItemState {
                        id: group.work_item(item),
                        point: control.items.point_of(item),
                        is_active: group.is_active(item),
                    };
                    Reply::Group((0..group.size()).map(state).collect())
                }
                Request::Names(frame) => Reply::Names(
                    control.items.scope(group, frame).map(|it| it.names()).unwrap_or_default(),
                ),
                Request::Evaluate { frame, expression, is_hexadecimal } => {
                    Reply::Value(control.items.scope(group, frame).and_then(|mut scope| {
                        let value = scope.evaluate_text(&expression)?;
                        Ok(scope.describe(&value, is_hexadecimal))
                    }))
                }
                Request::Watch { frame, id, expression } => Reply::Value(
                    control
                        .items
                        .scope(group, frame)
                        .and_then(|scope| watches::tie(scope, id, &expression)),
                ),
            };
            self.channel.send(&reply)?;
        }
    }
}
