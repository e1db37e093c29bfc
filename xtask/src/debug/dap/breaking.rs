//! The requests that set breakpoints and watches. Each replaces all of its kind.

use super::Adapter;
use super::wire::Request;
use crate::debug::breakpoints::{Breakpoints, Result, Trigger, condition};
use crate::debug::session::Session;
use cacl_protocol::debug::{Filter, Frame};
use serde::Deserialize;
use serde_json::{Value, json};

/// The one exception filter.
pub const FINDINGS: &str = "findings";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Wanted {
    line: u32,
    name: String,
    data_id: String,
    condition: Option<String>,
    hit_condition: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct List {
    source: Value,
    breakpoints: Vec<Wanted>,
}

impl Wanted {
    fn filter(&self) -> Result<Filter> {
        Ok(Filter {
            work_item: None,
            condition: condition(self.condition.as_deref().unwrap_or_default())?,
        })
    }

    /// A hit condition is the number of the first hit that stops.
    fn hits_to_ignore(&self) -> Result<u64> {
        match self.hit_condition.as_deref().unwrap_or_default().trim() {
            "" => Ok(0),
            text => text
                .parse::<u64>()
                .map(|it| it.saturating_sub(1))
                .map_err(|_| format!("the hit count `{text}` is not a whole number")),
        }
    }

    fn add(&self, trigger: Trigger, breakpoints: &mut Breakpoints) -> Result<u32> {
        let (filter, hits_to_ignore) = (self.filter()?, self.hits_to_ignore()?);
        let (id, breakpoint) = breakpoints.add(trigger, filter);
        breakpoint.hits_to_ignore = hits_to_ignore;
        Ok(id)
    }
}

/// A breakpoint counts as verified from the start, as a kernel is known only once it is launched.
fn verdict(added: Result<u32>) -> Value {
    match added {
        Ok(id) => json!({ "id": id, "verified": true }),
        Err(why) => json!({ "verified": false, "reason": "failed", "message": why }),
    }
}

pub fn is_on_function(breakpoints: &Breakpoints, id: u32) -> bool {
    breakpoints.all.get(&id).is_some_and(|it| matches!(it.trigger, Trigger::Function(_)))
}

pub fn set_exception_filters(request: &Request, breakpoints: &mut Breakpoints) -> Result<Value> {
    #[derive(Deserialize)]
    struct Filters {
        filters: Vec<String>,
    }
    breakpoints.stops_at_findings =
        request.arguments::<Filters>()?.filters.iter().any(|it| it == FINDINGS);
    Ok(json!({}))
}

impl Adapter {
    pub(super) fn set_line_breakpoints(
        &self,
        request: &Request,
        breakpoints: &mut Breakpoints,
    ) -> Result<Value> {
        let List { source, breakpoints: wanted } = request.arguments()?;
        let path = source["path"].as_str().ok_or("the source has no path")?;
        breakpoints
            .all
            .retain(|_, it| !matches!(&it.trigger, Trigger::Line(Some(own), _) if own == path));
        let add = |wanted: &Wanted| {
            let trigger =
                Trigger::Line(Some(path.into()), wanted.line.saturating_add(1 - self.first_line));
            let mut verdict = verdict(wanted.add(trigger, breakpoints));
            (verdict["line"], verdict["source"]) = (json!(wanted.line), source.clone());
            verdict
        };
        Ok(json!({ "breakpoints": Vec::from_iter(wanted.iter().map(add)) }))
    }

    pub(super) fn set_function_breakpoints(
        &self,
        request: &Request,
        breakpoints: &mut Breakpoints,
    ) -> Result<Value> {
        let wanted = request.arguments::<List>()?.breakpoints;
        breakpoints.all.retain(|_, it| !matches!(it.trigger, Trigger::Function(_)));
        let add = |wanted: &Wanted| {
            verdict(wanted.add(Trigger::Function(wanted.name.trim().into()), breakpoints))
        };
        Ok(json!({ "breakpoints": Vec::from_iter(wanted.iter().map(add)) }))
    }

    /// Tells the editor the line of each breakpoint that a kernel has turned out to have.
    pub(super) fn announce_breakpoints(&self, breakpoints: &mut Breakpoints) {
        for id in std::mem::take(&mut breakpoints.newly_placed) {
            if let Some(place) = breakpoints.all.get(&id).and_then(|it| it.place.as_ref()) {
                let breakpoint = json!({ "id": id, "verified": true, "line": self.line(place) });
                self.console
                    .client
                    .event("breakpoint", json!({ "reason": "changed", "breakpoint": breakpoint }));
            }
        }
    }

    /// A `dataId` is the frame and the expression, with a number that keeps it apart from earlier ones.
    pub(super) fn describe_watch(
        &mut self,
        request: &Request,
        session: &mut Session,
    ) -> Result<Value> {
        let (frame, expression) = self.named_value(request, session)?;
        Ok(match session.evaluate(frame, &format!("&({expression})"), false) {
            Ok(_) => {
                let id = json!((frame, &expression, session.breakpoints.next_id())).to_string();
                json!({ "dataId": id, "description": expression, "accessTypes": ["write"] })
            }
            Err(why) => json!({ "dataId": null, "description": why }),
        })
    }

    /// A watch that is set already keeps its memory.
    pub(super) fn set_watches(
        &mut self,
        request: &Request,
        mut session: Option<&mut Session>,
    ) -> Result<Value> {
        let wanted = request.arguments::<List>()?.breakpoints;
        let mut old = std::mem::take(&mut self.watches);
        let mut add = |wanted: &Wanted| {
            let session = session.as_mut().ok_or("the program is not running")?;
            let id = match old.remove(&wanted.data_id) {
                Some(id) => id,
                None => {
                    let parsed = serde_json::from_str::<(Frame, String, u32)>(&wanted.data_id);
                    let (frame, expression, _) =
                        parsed.map_err(|_| "the `dataId` is not one of cacl's")?;
                    session.in_kernel()?;
                    session.watch(frame, &expression, wanted.filter()?)?
                }
            };
            self.watches.insert(wanted.data_id.clone(), id);
            let watch = session.breakpoints.all.get_mut(&id).ok_or("its memory is gone")?;
            watch.filter = wanted.filter()?;
            watch.hits_to_ignore = wanted.hits_to_ignore()?.saturating_sub(watch.hits);
            Ok(id)
        };
        let verdicts = Vec::from_iter(wanted.iter().map(|it| verdict(add(it))));
        if let Some(session) = session {
            session.breakpoints.all.retain(|id, _| !old.values().any(|it| it == id));
            session.update_breakpoints();
        }
        Ok(json!({ "breakpoints": verdicts }))
    }
}
