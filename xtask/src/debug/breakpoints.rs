//! The user's breakpoints and watches, which share one list and last from run to run.

use super::kernel::Kernel;
use cacl_protocol::Place;
use cacl_protocol::debug::{self, Filter, Motion, Orders, expression};
use std::collections::{BTreeMap, HashMap};
use std::fmt;

/// An error is a message for the user.
pub type Result<T = ()> = std::result::Result<T, String>;

#[derive(Clone, PartialEq)]
pub enum Trigger {
    /// Without a file it is that line of any.
    Line(Option<String>, u32),
    /// A kernel or any other function.
    Function(String),
    /// A pending one was set outside any kernel, and has no memory until a launch ties it.
    Watch { expression: String, is_pending: bool },
}

pub struct Breakpoint {
    pub trigger: Trigger,
    pub filter: Filter,
    pub is_enabled: bool,
    pub is_temporary: bool,
    /// Work-items that arrive together are one hit.
    pub hits: u64,
    pub hits_to_ignore: u64,
    /// Where it is, once a kernel with that place has been launched.
    pub place: Option<Place>,
    /// By the key of each kernel seen.
    points: HashMap<u64, Vec<u32>>,
}

pub struct Breakpoints {
    pub all: BTreeMap<u32, Breakpoint>,
    pub stops_at_findings: bool,
    /// Those that have got their `place` since this was last emptied.
    pub newly_placed: Vec<u32>,
    last_id: u32,
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Trigger::Line(Some(file), line) => write!(f, "{file}:{line}"),
            Trigger::Line(None, line) => write!(f, "line {line}"),
            Trigger::Function(text) | Trigger::Watch { expression: text, .. } => f.write_str(text),
        }
    }
}

impl Breakpoint {
    pub fn is_watch(&self) -> bool {
        matches!(self.trigger, Trigger::Watch { .. })
    }

    pub fn noun(&self) -> &'static str {
        match (self.is_watch(), self.is_temporary) {
            (true, _) => "Watchpoint",
            (_, true) => "Temporary breakpoint",
            _ => "Breakpoint",
        }
    }
}

/// A blank condition is none.
pub fn condition(text: &str) -> Result<Option<String>> {
    match text.trim() {
        "" => Ok(None),
        text => expression::parse(text).map(|_| Some(text.into())),
    }
}

impl Breakpoints {
    pub fn new() -> Self {
        Breakpoints {
            all: BTreeMap::new(),
            stops_at_findings: true,
            newly_placed: Vec::new(),
            last_id: 0,
        }
    }

    /// The id that the next one will get.
    pub fn next_id(&self) -> u32 {
        self.last_id + 1
    }

    pub fn add(&mut self, trigger: Trigger, filter: Filter) -> (u32, &mut Breakpoint) {
        self.last_id += 1;
        let new = Breakpoint {
            trigger,
            filter,
            is_enabled: true,
            is_temporary: false,
            hits: 0,
            hits_to_ignore: 0,
            place: None,
            points: HashMap::new(),
        };
        (self.last_id, self.all.entry(self.last_id).or_insert(new))
    }

    /// Counts a hit. Gives its title, such as "Breakpoint 2", if it is to stop the run.
    pub fn hit(&mut self, id: u32) -> Option<String> {
        let breakpoint = self.all.get_mut(&id).filter(|it| it.is_enabled)?;
        breakpoint.hits += 1;
        if breakpoint.hits_to_ignore > 0 {
            breakpoint.hits_to_ignore -= 1;
            return None;
        }
        let title = format!("{} {id}", breakpoint.noun());
        if breakpoint.is_temporary {
            self.all.remove(&id);
        }
        Some(title)
    }

    /// Finds each breakpoint's points in a kernel.
    pub fn place_in(&mut self, key: u64, kernel: &Kernel) {
        for (&id, Breakpoint { trigger, place, points, .. }) in &mut self.all {
            let points = points.entry(key).or_insert_with(|| match trigger {
                Trigger::Line(file, line) => kernel.starts_of_line(file.as_deref(), *line),
                Trigger::Function(name) => kernel.entries(name),
                Trigger::Watch { .. } => Vec::new(),
            });
            if place.is_none() && !points.is_empty() {
                *place = kernel.calls(points.first().copied()).into_iter().next();
                self.newly_placed.push(id);
            }
        }
    }

    pub fn orders(&mut self, key: u64, kernel: &Kernel, motion: Option<Motion>) -> Orders {
        self.place_in(key, kernel);
        let mut orders = Orders { motion, ..Orders::default() };
        for (&id, breakpoint) in self.all.iter().filter(|it| it.1.is_enabled) {
            let (filter, points) = (breakpoint.filter.clone(), breakpoint.points[&key].clone());
            match &breakpoint.trigger {
                Trigger::Watch { expression, is_pending } => {
                    let pending = is_pending.then(|| expression.clone());
                    orders.watches.push(debug::Watch { id, pending, filter });
                }
                _ => orders.breakpoints.push(debug::Breakpoint { id, points, filter }),
            }
        }
        orders
    }

    /// Forgets what belonged to the run's processes.
    pub fn end_run(&mut self) {
        self.all.retain(|_, it| !matches!(it.trigger, Trigger::Watch { is_pending: false, .. }));
        self.all.values_mut().for_each(|it| it.points.clear());
    }
}
