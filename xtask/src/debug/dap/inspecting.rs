//! The requests that look at a stopped kernel: threads, calls and variables.

use super::wire::Request;
use super::{Adapter, frame_of_thread};
use crate::debug::breakpoints::Result;
use crate::debug::session::Session;
use crate::debug::stop::{Kind, Stop, global_id};
use cacl_protocol::debug::{self, Class, Frame, Parts};
use cacl_protocol::{DeviceProfile, Place};
use camino::Utf8Path;
use serde::Deserialize;
use serde_json::{Value, json};

/// A frame's id is its depth times this, plus its thread's id.
const MAX_THREADS: usize = DeviceProfile::MAX_WORK_GROUP_SIZE as usize;
/// How many elements an editor gets if it does not ask for a range, and at most.
const USUAL_ELEMENTS: u64 = 1000;
const MAX_ELEMENTS: u64 = 100_000;

/// What a `variablesReference` stands for.
#[derive(Clone)]
pub enum Container {
    Scope(Frame, Class),
    /// The frame's variables, each to be opened across the group.
    Group(Frame),
    /// An expression's value for each work-item.
    Across(Frame, String),
    Parts(Frame, String, Parts),
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Arguments {
    frame_id: Option<usize>,
    start_frame: usize,
    levels: usize,
    variables_reference: usize,
    filter: Option<String>,
    start: u64,
    count: u64,
    format: Value,
    expression: String,
    name: String,
}

impl Arguments {
    /// By default, the innermost call of the work-item that stopped.
    fn frame(&self, session: &Session) -> Result<Frame> {
        let stop = session.stop.as_ref().ok_or("the program is not stopped")?;
        Ok(match self.frame_id.and_then(|id| id.checked_sub(1)) {
            Some(id) => Frame { item: id % MAX_THREADS, depth: (id / MAX_THREADS) as u32 },
            None => stop.frame(stop.item, 0),
        })
    }

    fn is_hexadecimal(&self) -> bool {
        self.format["hex"] == true
    }
}

/// An editor can only pause a thread, so there is always one.
pub fn threads(stop: Option<&Stop>) -> Value {
    let items = stop.iter().flat_map(|stop| &stop.items);
    let mut names = Vec::from_iter(items.map(|it| format!("work-item {}", global_id(it.id))));
    names.extend(names.is_empty().then(|| "host".into()));
    let threads = (1..).zip(names).map(|(id, name)| json!({ "id": id, "name": name }));
    json!({ "threads": Vec::from_iter(threads) })
}

pub fn exception_info(session: &Session) -> Result<Value> {
    let reasons = session.stop.iter().flat_map(|stop| &stop.reasons);
    let texts = Vec::from_iter(reasons.filter(|it| it.kind == Kind::Finding).map(|it| &*it.text));
    match texts.is_empty() {
        true => Err("the program is not stopped at a finding".into()),
        false => Ok(
            json!({ "exceptionId": "finding", "description": texts.join("\n"), "breakMode": "always" }),
        ),
    }
}

/// The expression of a member, or of an element such as `[3]`.
fn part_of(whole: &str, name: &str) -> String {
    let is_plain = whole.chars().all(|c| c.is_alphanumeric() || "_.[]".contains(c));
    let dot = if name.starts_with('[') { "" } else { "." };
    if is_plain { format!("{whole}{dot}{name}") } else { format!("({whole}){dot}{name}") }
}

impl Adapter {
    pub(super) fn line(&self, place: &Place) -> u32 {
        place.line.saturating_sub(1 - self.first_line)
    }

    /// The compiler counts bytes, and the protocol counts UTF-16 code units.
    fn column(&self, place: &Place) -> usize {
        let bytes = place.column.saturating_sub(1) as usize;
        let text = place.file.as_ref().and_then(|file| cacl_sources::read_text(file.as_ref()));
        let line = text
            .as_ref()
            .and_then(|it| cacl_sources::lines(it).nth(place.line.checked_sub(1)? as usize));
        let before = line.and_then(|line| line.get(..bytes));
        before.map_or(bytes, |it| it.encode_utf16().count()) + self.first_column as usize
    }

    pub(super) fn stack_trace(&self, request: &Request, session: &Session) -> Result<Value> {
        let Arguments { start_frame, levels, .. } = request.arguments()?;
        let innermost = frame_of_thread(request, session)?;
        let calls =
            session.stop.as_ref().map(|stop| stop.calls(innermost.item)).unwrap_or_default();
        let frame = |(depth, place): (usize, &Place)| {
            let id = depth * MAX_THREADS + innermost.item + 1;
            let mut frame = json!({ "id": id, "name": place.function, "line": 0, "column": 0 });
            if let Some(path) = &place.file {
                frame["source"] = json!({ "name": Utf8Path::new(path).file_name(), "path": path });
                (frame["line"], frame["column"]) =
                    (json!(self.line(place)), json!(self.column(place)));
            }
            frame
        };
        let wanted = (0..calls.len()).rev().zip(&calls).skip(start_frame);
        let frames = wanted.take(if levels == 0 { usize::MAX } else { levels }).map(frame);
        Ok(json!({ "stackFrames": Vec::from_iter(frames), "totalFrames": calls.len() }))
    }

    fn reference(&mut self, container: Container) -> usize {
        self.containers.push(container);
        self.containers.len()
    }

    fn container(&self, reference: usize) -> Result<Container> {
        let found = reference.checked_sub(1).and_then(|index| self.containers.get(index));
        found
            .cloned()
            .ok_or_else(|| format!("variables reference {reference} is not one of this stop"))
    }

    pub(super) fn scopes(&mut self, request: &Request, session: &mut Session) -> Result<Value> {
        let frame = request.arguments::<Arguments>()?.frame(session)?;
        let has_globals = session.names(frame).iter().any(|it| it.class == Class::Program);
        let scopes = [
            Some(("Locals", "locals", Container::Scope(frame, Class::Local))),
            Some(("Arguments", "arguments", Container::Scope(frame, Class::Argument))),
            has_globals.then_some(("Program", "globals", Container::Scope(frame, Class::Program))),
            Some(("Across the work-group", "group", Container::Group(frame))),
        ];
        let scopes = scopes.into_iter().flatten().filter(|_| session.in_kernel().is_ok());
        let scopes = scopes.map(|(name, hint, container)| {
            let reference = self.reference(container);
            json!({ "name": name, "presentationHint": hint, "variablesReference": reference, "expensive": false })
        });
        Ok(json!({ "scopes": Vec::from_iter(scopes) }))
    }

    pub(super) fn variables(&mut self, request: &Request, session: &mut Session) -> Result<Value> {
        let arguments: Arguments = request.arguments()?;
        let (container, is_hexadecimal) =
            (self.container(arguments.variables_reference)?, arguments.is_hexadecimal());
        let is_indexed = matches!(container, Container::Parts(.., Parts::Elements(_)));
        if arguments.filter.as_ref().is_some_and(|it| (it == "indexed") != is_indexed) {
            return Ok(json!({ "variables": [] }));
        }
        let count =
            if arguments.count == 0 { USUAL_ELEMENTS } else { arguments.count.min(MAX_ELEMENTS) };
        let (frame, whole, names) = match container {
            Container::Scope(frame, class) => {
                let names = session.names(frame).into_iter().filter(|it| it.class == class);
                (frame, None, names.map(|it| it.name).collect())
            }
            Container::Parts(frame, whole, Parts::Elements(length)) => {
                let indices = (arguments.start..length).take(count as usize);
                (frame, Some(whole), indices.map(|index| format!("[{index}]")).collect())
            }
            Container::Parts(frame, whole, Parts::Members(names)) => (frame, Some(whole), names),
            Container::Parts(frame, ..) => (frame, None, Vec::new()),
            Container::Group(frame) => {
                let names =
                    session.names(frame).into_iter().filter(|it| it.class != Class::Program);
                let variables = names.map(|it| {
                    let reference = self.reference(Container::Across(frame, it.name.clone()));
                    json!({ "name": it.name, "value": "…", "variablesReference": reference })
                });
                return Ok(json!({ "variables": Vec::from_iter(variables) }));
            }
            Container::Across(frame, expression) => {
                let values = session.evaluate_across(frame, &expression, is_hexadecimal)?;
                let rows = session.in_kernel()?.items.iter().zip(values).enumerate();
                let variables = rows.map(|(item, (state, value))| {
                    self.variable(Frame { item, ..frame }, &global_id(state.id), &expression, value)
                });
                return Ok(json!({ "variables": Vec::from_iter(variables) }));
            }
        };
        let variables = names.iter().map(|name| {
            let expression = whole.as_ref().map_or(name.clone(), |whole| part_of(whole, name));
            self.variable(
                frame,
                name,
                &expression,
                session.evaluate(frame, &expression, is_hexadecimal),
            )
        });
        Ok(json!({ "variables": Vec::from_iter(variables) }))
    }

    fn variable(
        &mut self,
        frame: Frame,
        name: &str,
        expression: &str,
        value: Result<debug::Value>,
    ) -> Value {
        let mut variable =
            json!({ "name": name, "evaluateName": expression, "variablesReference": 0 });
        match value {
            Ok(debug::Value { text, type_name, parts, .. }) => {
                (variable["value"], variable["type"]) = (json!(text), json!(type_name));
                if let Parts::Elements(length) = parts {
                    variable["indexedVariables"] = json!(length.min(i32::MAX as u64));
                }
                if !matches!(parts, Parts::None) {
                    variable["variablesReference"] =
                        json!(self.reference(Container::Parts(frame, expression.into(), parts)));
                }
            }
            Err(why) => variable["value"] = json!(format!("<{why}>")),
        }
        variable
    }

    /// An expression, or `across` and one.
    pub(super) fn evaluate(&mut self, request: &Request, session: &mut Session) -> Result<Value> {
        let arguments: Arguments = request.arguments()?;
        let (frame, text, is_hexadecimal) =
            (arguments.frame(session)?, arguments.expression.trim(), arguments.is_hexadecimal());
        if let Some(expression) = text.strip_prefix("across ") {
            let values = session.evaluate_across(frame, expression, is_hexadecimal)?;
            let texts =
                values.into_iter().map(|it| it.map_or_else(|why| format!("<{why}>"), |it| it.text));
            let reference = self.reference(Container::Across(frame, expression.into()));
            return Ok(
                json!({ "result": format!("{{{}}}", Vec::from_iter(texts).join(", ")), "variablesReference": reference }),
            );
        }
        let value = session.evaluate(frame, text, is_hexadecimal)?;
        let variable = self.variable(frame, text, text, Ok(value));
        let mut body = json!({ "result": variable["value"] });
        for key in ["type", "variablesReference", "indexedVariables"] {
            variable.get(key).inspect(|value| body[key] = (*value).clone());
        }
        Ok(body)
    }

    /// The value that a request names: a child of a container, or else any expression.
    pub(super) fn named_value(
        &self,
        request: &Request,
        session: &Session,
    ) -> Result<(Frame, String)> {
        let arguments: Arguments = request.arguments()?;
        if arguments.variables_reference == 0 {
            return Ok((arguments.frame(session)?, arguments.name));
        }
        Ok(match self.container(arguments.variables_reference)? {
            Container::Scope(frame, _) | Container::Group(frame) => (frame, arguments.name),
            Container::Parts(frame, whole, _) => (frame, part_of(&whole, &arguments.name)),
            Container::Across(frame, expression) => {
                let item = session
                    .in_kernel()?
                    .items
                    .iter()
                    .position(|it| global_id(it.id) == arguments.name);
                (Frame { item: item.ok_or("there is no such work-item")?, ..frame }, expression)
            }
        })
    }
}
