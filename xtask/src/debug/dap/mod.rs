//! The debug adapter: serves an editor through the Debug Adapter Protocol. Each work-item of the
//! running group is a thread.

mod breaking;
mod console;
mod inspecting;
mod wire;

use super::breakpoints::{Breakpoints, Result};
use super::session::{Event, Session};
use super::stop::Kind;
use crate::check::Job;
use crate::error::{self, Cannot, Error};
use crate::host::signals;
use cacl_protocol::debug::{Frame, Motion};
use console::Console;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, HashMap};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;
use wire::Request;

/// How long a request may have to wait while the program runs.
const TURN: Duration = Duration::from_millis(10);

/// The arguments of `launch`. Each adds to the command line, or takes the place of its part.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Launch {
    pub check: Option<String>,
    pub program: Option<String>,
    pub args: Vec<String>,
    pub flags: Vec<String>,
    pub cwd: Option<String>,
    pub env: BTreeMap<String, Option<String>>,
    stop_on_entry: bool,
    no_debug: bool,
}

/// Builds what a launch needs, and calls its second argument with the job.
pub type Prepare<'a> =
    &'a dyn Fn(&Launch, &mut dyn FnMut(&Job<'_>) -> error::Result) -> error::Result;

struct Adapter {
    console: Console,
    requests: Receiver<Result<Request>>,
    /// The numbers that the editor gives the first line and the first column.
    first_line: u32,
    first_column: u32,
    is_configured: bool,
    has_disconnected: bool,
    /// The ids of the watches, by the editor's `dataId`.
    watches: HashMap<String, u32>,
    /// What each `variablesReference` of this stop stands for, from 1.
    containers: Vec<inspecting::Container>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct OfThread {
    thread_id: usize,
}

pub fn serve(prepare: Prepare) -> error::Result {
    signals::watch();
    let mut adapter = Adapter {
        console: Console::open().cannot("take over", "standard output")?,
        requests: wire::requests(),
        first_line: 1,
        first_column: 1,
        is_configured: false,
        has_disconnected: false,
        watches: HashMap::new(),
        containers: Vec::new(),
    };
    let mut breakpoints = Breakpoints::new();
    while !adapter.has_disconnected {
        let Some(request) = adapter.next_request(signals::POLL)? else { continue };
        if request.command != "launch" {
            adapter.serve_any_time(&request, &mut breakpoints);
            continue;
        }
        let mut has_begun = false;
        let outcome = request.arguments().map_err(Error::usage).and_then(|launch: Launch| {
            prepare(&launch, &mut |job| {
                has_begun = true;
                let breakpoints = std::mem::replace(&mut breakpoints, Breakpoints::new());
                adapter.console.client.respond(&request, Ok(json!({})));
                adapter.run(&mut Session::new(job, breakpoints), &launch)
            })
        });
        match outcome {
            Err(error) if !has_begun => {
                adapter.console.flush();
                adapter.console.client.respond(&request, Err(error.message));
            }
            outcome => return outcome,
        }
    }
    Ok(())
}

impl Adapter {
    fn next_request(&mut self, patience: Duration) -> error::Result<Option<Request>> {
        signals::stop_if_received()?;
        let received = self.requests.recv_timeout(patience);
        self.has_disconnected |= matches!(received, Err(RecvTimeoutError::Disconnected));
        received.ok().transpose().map_err(Error::usage)
    }

    fn run(&mut self, session: &mut Session, launch: &Launch) -> error::Result {
        let mut has_started = false;
        while !self.has_disconnected {
            if self.is_configured && !std::mem::replace(&mut has_started, true) {
                if launch.no_debug {
                    session.breakpoints.all.clear();
                    session.breakpoints.stops_at_findings = false;
                }
                let stops = launch.stop_on_entry && !launch.no_debug;
                if let Err(why) =
                    session.start(if stops { Motion::AnyLine } else { Motion::Continue })
                {
                    self.announce_end(session, &format!("error: {why}"));
                }
            }
            let is_running = session.has_program() && session.stop.is_none();
            if let Some(request) =
                self.next_request(if is_running { Duration::ZERO } else { signals::POLL })?
            {
                self.serve(&request, session);
            }
            let event = session.poll(TURN);
            self.announce_breakpoints(&mut session.breakpoints);
            match event {
                Some(Event::Stopped) => self.announce_stop(session),
                Some(Event::Ended(how)) => self.announce_end(session, &how),
                None => {}
            }
        }
        Ok(())
    }

    /// The requests that need no program.
    fn serve_any_time(&mut self, request: &Request, breakpoints: &mut Breakpoints) {
        let outcome = match &*request.command {
            "initialize" => self.initialize(request),
            "setBreakpoints" => self.set_line_breakpoints(request, breakpoints),
            "setFunctionBreakpoints" => self.set_function_breakpoints(request, breakpoints),
            "setExceptionBreakpoints" => breaking::set_exception_filters(request, breakpoints),
            "setDataBreakpoints" => self.set_watches(request, None),
            "threads" => Ok(inspecting::threads(None)),
            "configurationDone" | "disconnect" | "terminate" => Ok(json!({})),
            "attach" => Err("cacl starts the program itself; use a `launch` configuration".into()),
            other => Err(format!("`{other}` is not supported, or not at this time")),
        };
        let is_ready = request.command == "initialize" && outcome.is_ok();
        self.is_configured |= request.command == "configurationDone";
        self.has_disconnected |= request.command == "disconnect";
        self.console.client.respond(request, outcome);
        if is_ready {
            self.console.client.event("initialized", json!({}));
        }
    }

    fn serve(&mut self, request: &Request, session: &mut Session) {
        let had_program = session.has_program();
        let outcome = match &*request.command {
            "continue" => {
                session.resume(Motion::Continue).map(|()| json!({ "allThreadsContinued": true }))
            }
            "next" => step(request, session, Motion::Over),
            "stepIn" => step(request, session, Motion::Into),
            "stepOut" => step(request, session, Motion::Out),
            "pause" => Ok((session.pause(), json!({})).1),
            "threads" => Ok(inspecting::threads(session.stop.as_ref())),
            "stackTrace" => self.stack_trace(request, session),
            "scopes" => self.scopes(request, session),
            "variables" => self.variables(request, session),
            "evaluate" => self.evaluate(request, session),
            "exceptionInfo" => inspecting::exception_info(session),
            "dataBreakpointInfo" => self.describe_watch(request, session),
            "setDataBreakpoints" => self.set_watches(request, Some(session)),
            "disconnect" | "terminate" => {
                session.kill();
                if had_program {
                    self.announce_end(session, "The program was killed.");
                }
                return self.serve_any_time(request, &mut session.breakpoints);
            }
            _ => {
                self.serve_any_time(request, &mut session.breakpoints);
                return session.update_breakpoints();
            }
        };
        self.console.client.respond(request, outcome);
    }

    fn initialize(&mut self, request: &Request) -> Result<Value> {
        let arguments: Value = request.arguments()?;
        if arguments["pathFormat"] == "uri" {
            return Err("cacl needs paths, and not URIs".into());
        }
        self.first_line = (arguments["linesStartAt1"] != false).into();
        self.first_column = (arguments["columnsStartAt1"] != false).into();
        Ok(json!({
            "supportsConfigurationDoneRequest": true,
            "supportsFunctionBreakpoints": true,
            "supportsConditionalBreakpoints": true,
            "supportsHitConditionalBreakpoints": true,
            "supportsDataBreakpoints": true,
            "supportsEvaluateForHovers": true,
            "supportsValueFormattingOptions": true,
            "supportsExceptionInfoRequest": true,
            "supportsTerminateRequest": true,
            "exceptionBreakpointFilters": [{ "filter": breaking::FINDINGS, "label": "Findings", "default": true }],
        }))
    }

    fn announce_stop(&mut self, session: &Session) {
        let Some(stop) = &session.stop else { return };
        let (client, first) = (&self.console.client, &stop.reasons[0]);
        self.containers.clear();
        self.console.flush();
        for reason in stop.reasons.iter().filter(|it| !it.text.is_empty()) {
            client.output("console", &format!("{}\n", reason.text));
        }
        let ids = stop.reasons.iter().filter_map(|it| match it.kind {
            Kind::Breakpoint(id) | Kind::Watch(id) => Some(id),
            _ => None,
        });
        let mut body = json!({
            "reason": match first.kind {
                Kind::Finding => "exception",
                Kind::Watch(_) => "data breakpoint",
                Kind::Breakpoint(id) if breaking::is_on_function(&session.breakpoints, id) => "function breakpoint",
                Kind::Breakpoint(_) => "breakpoint",
                Kind::Entry => "entry",
                Kind::Step => "step",
                Kind::Pause => "pause",
            },
            "threadId": stop.item + 1,
            "allThreadsStopped": true,
            "hitBreakpointIds": Vec::from_iter(ids),
        });
        if !first.text.is_empty() {
            body["text"] = json!(first.text);
        }
        client.event("stopped", body);
    }

    fn announce_end(&self, session: &Session, how: &str) {
        self.console.flush();
        self.console.client.output("console", &format!("{how}\n"));
        self.console.client.event("exited", json!({ "exitCode": session.exit_status }));
        self.console.client.event("terminated", json!({}));
    }
}

/// The innermost call of a request's thread. The host's code is thread 1.
fn frame_of_thread(request: &Request, session: &Session) -> Result<Frame> {
    let OfThread { thread_id } = request.arguments()?;
    let stop = session.stop.as_ref().ok_or("the program is not stopped")?;
    let item = thread_id.checked_sub(1).filter(|&item| item < stop.items.len().max(1));
    Ok(stop.frame(item.ok_or_else(|| format!("there is no thread {thread_id}"))?, 0))
}

fn step(request: &Request, session: &mut Session, motion: fn(Frame) -> Motion) -> Result<Value> {
    session.resume(motion(frame_of_thread(request, session)?)).map(|()| json!({}))
}
