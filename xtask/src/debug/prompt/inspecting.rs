//! The commands that look at a stopped kernel: values, work-items, calls and source.

use super::Prompt;
use super::commands::{number, work_item_id};
use crate::debug::breakpoints::{Result, Trigger};
use crate::debug::stop::global_id;
use cacl_protocol::debug::{Class, Frame, ItemState, Parts, expression};

const LISTED_LINES: u32 = 10;

/// Splits off gdb's `/x`, and says whether it was there.
fn split_format(text: &str) -> Result<(&str, bool)> {
    match text
        .strip_prefix('/')
        .map(|rest| rest.split_once(char::is_whitespace).unwrap_or((rest, "")))
    {
        None => Ok((text, false)),
        Some(("x", rest)) => Ok((rest.trim(), true)),
        Some((other, _)) => Err(format!("`/{other}` is not a format; there is `/x`, and casts")),
    }
}

/// Prints a line for each run of neighbouring work-items that have the same text.
fn print_runs(items: &[ItemState], texts: Vec<String>) {
    let rows: Vec<_> = items.iter().map(|it| global_id(it.id)).zip(texts).collect();
    for run in rows.chunk_by(|a, b| a.1 == b.1) {
        match run {
            [(first, text), .., (last, _)] => println!("{first} to {last}: {text}"),
            _ => println!("{}: {}", run[0].0, run[0].1),
        }
    }
}

impl Prompt<'_> {
    pub(super) fn print(&mut self, text: &str) -> Result {
        let (expression, is_hexadecimal) = split_format(text)?;
        println!(
            "{expression} = {}",
            self.session.evaluate(self.frame, expression, is_hexadecimal)?.text
        );
        Ok(())
    }

    pub(super) fn print_type(&mut self, expression: &str, is_whole: bool) -> Result {
        // It may be the name of a type.
        let value = self.session.evaluate(self.frame, expression, false).or_else(|why| {
            let of_type = format!("*({expression} *)0");
            self.session.evaluate(self.frame, &of_type, false).map_err(|_| why)
        })?;
        println!("type = {}", if is_whole { value.definition } else { value.type_name });
        Ok(())
    }

    pub(super) fn across(&mut self, text: &str) -> Result {
        let (expression, is_hexadecimal) = split_format(text)?;
        let values = self.session.evaluate_across(self.frame, expression, is_hexadecimal)?;
        if let Some(Err(why)) =
            values.get(self.frame.item).filter(|_| values.iter().all(Result::is_err))
        {
            return Err(why.clone());
        }
        let texts =
            values.into_iter().map(|it| it.map_or_else(|why| format!("<{why}>"), |it| it.text));
        print_runs(&self.session.in_kernel()?.items, texts.collect());
        Ok(())
    }

    pub(super) fn display(&mut self, text: &str) -> Result {
        let (text, is_hexadecimal) = split_format(text)?;
        expression::parse(text)?;
        let id = self.displays.keys().next_back().map_or(1, |last| last + 1);
        self.displays.insert(id, (text.into(), is_hexadecimal));
        self.show_displays();
        Ok(())
    }

    pub(super) fn undisplay(&mut self, text: &str) -> Result {
        let ids =
            text.split_whitespace().map(|id| number(id, None)).collect::<Result<Vec<u32>>>()?;
        self.displays.retain(|id, _| !ids.is_empty() && !ids.contains(id));
        Ok(())
    }

    /// Leaves out those that have no meaning here.
    pub(super) fn show_displays(&mut self) {
        for (id, (expression, is_hexadecimal)) in &self.displays {
            if let Ok(value) = self.session.evaluate(self.frame, expression, *is_hexadecimal) {
                println!("{id}: {expression} = {}", value.text);
            }
        }
    }

    pub(super) fn info(&mut self, topic: &str) -> Result {
        let is = |names: &[&str]| names.iter().any(|name| name.starts_with(topic));
        match () {
            () if is(&["args"]) => self.list_variables(Class::Argument, "arguments"),
            () if is(&["locals"]) => self.list_variables(Class::Local, "local variables"),
            () if is(&["workitems", "threads"]) => self.list_work_items(),
            () if is(&["breakpoints", "watchpoints"]) => {
                self.list_breakpoints();
                Ok(())
            }
            () => Err("usage: info args|locals|breakpoints|workitems".into()),
        }
    }

    /// Each one's name and text. With `is_brief`, `…` stands for a struct or an array.
    fn variables(&mut self, frame: Frame, class: Class, is_brief: bool) -> Vec<(String, String)> {
        let names = self.session.names(frame).into_iter().filter(|it| it.class == class);
        let names: Vec<_> = names.map(|it| it.name).collect();
        let with_text = |name: String| match self.session.evaluate(frame, &name, false) {
            Ok(value)
                if is_brief
                    && value.text.starts_with('{')
                    && !matches!(value.parts, Parts::None) =>
            {
                (name, "…".into())
            }
            value => (name, value.map_or_else(|why| format!("<{why}>"), |it| it.text)),
        };
        names.into_iter().map(with_text).collect()
    }

    fn list_variables(&mut self, class: Class, noun: &str) -> Result {
        self.session.in_kernel()?;
        let variables = self.variables(self.frame, class, false);
        variables.iter().for_each(|(name, text)| println!("{name} = {text}"));
        if variables.is_empty() {
            println!("No {noun} are known here.");
        }
        Ok(())
    }

    fn list_work_items(&self) -> Result {
        let stop = self.session.in_kernel()?;
        let text = |(item, state): (usize, &ItemState)| match stop.calls(item).first() {
            Some(place) => {
                let verb = if state.is_active { "at" } else { "waiting, last at" };
                format!("{verb} {} in {}", self.session.place_text(place), place.function)
            }
            None => "not started".into(),
        };
        println!("[{}]", stop.items[self.frame.item].id);
        print_runs(&stop.items, stop.items.iter().enumerate().map(text).collect());
        Ok(())
    }

    pub(super) fn switch_work_item(&mut self, text: &str) -> Result {
        let stop = self.session.in_kernel()?;
        if !text.is_empty() {
            let local = text.strip_prefix("local");
            let id = work_item_id(local.unwrap_or(text))?;
            let id_of = |it: &ItemState| if local.is_some() { it.id.local } else { it.id.global };
            let Some(item) = stop.items.iter().position(|it| id_of(it) == id) else {
                let [first, last] =
                    [0, stop.items.len() - 1].map(|it| global_id(stop.items[it].id));
                return Err(format!(
                    "that work-item is not in the running group, which has {first} to {last}; `break PLACE workitem ID` stops in any group"
                ));
            };
            self.frame = stop.frame(item, 0);
        }
        let state = &stop.items[self.frame.item];
        println!("[{}]{}", state.id, if state.is_active { "" } else { " waiting for the others" });
        self.heading = state.id.to_string();
        self.show_frame()
    }

    /// Such as `blur (x=0x7f3a8c001000 <x>, n=16) at blur.cl:12`.
    pub(super) fn call_text(&mut self, frame: Frame) -> String {
        let Some(place) = self.session.stop.as_ref().and_then(|stop| stop.call(frame)) else {
            return "at an unknown line".into();
        };
        let arguments = self.variables(frame, Class::Argument, true).into_iter();
        let arguments = Vec::from_iter(arguments.map(|(name, text)| format!("{name}={text}")));
        format!(
            "{} ({}) at {}",
            place.function,
            arguments.join(", "),
            self.session.place_text(&place)
        )
    }

    fn call_count(&self) -> Result<usize> {
        let stop = self.session.stop.as_ref().ok_or("the program is not stopped in a kernel")?;
        Ok(stop.calls(self.frame.item).len().max(1))
    }

    /// How many calls lie inside the chosen one.
    fn level(&self) -> Result<usize> {
        Ok(self.call_count()? - 1 - self.frame.depth as usize)
    }

    pub(super) fn backtrace(&mut self) -> Result {
        for (level, depth) in (0..self.call_count()? as u32).rev().enumerate() {
            println!("#{level}  {}", self.call_text(Frame { depth, ..self.frame }));
        }
        Ok(())
    }

    pub(super) fn switch_frame(&mut self, text: &str) -> Result {
        let (level, count) = (number(text, Some(self.level()?))?, self.call_count()?);
        let depth = (count - 1).checked_sub(level);
        self.frame.depth =
            depth.ok_or_else(|| format!("the frames are 0 to {}", count - 1))? as u32;
        self.show_frame()
    }

    /// `direction` is 1 for the callers, and -1 for the callees.
    pub(super) fn move_frame(&mut self, text: &str, direction: i64) -> Result {
        let (distance, deepest) =
            (i64::from(number(text, Some(1u32))?), self.call_count()? as i64 - 1);
        let depth = (i64::from(self.frame.depth) - direction * distance).clamp(0, deepest) as u32;
        if std::mem::replace(&mut self.frame.depth, depth) == depth && distance > 0 {
            return Err(format!(
                "this is the {} frame",
                if direction > 0 { "outermost" } else { "innermost" }
            ));
        }
        self.show_frame()
    }

    fn show_frame(&mut self) -> Result {
        println!("#{}  {}", self.level()?, self.call_text(self.frame));
        self.show_line();
        Ok(())
    }

    pub(super) fn show_line(&mut self) {
        let Some(place) = self.session.stop.as_ref().and_then(|stop| stop.call(self.frame)) else {
            return;
        };
        self.listing = place.file.clone().map(|file| (file, start_around(place.line)));
        place.file.iter().for_each(|file| drop(print_lines(file, place.line, 1)));
    }

    pub(super) fn list(&mut self, text: &str) -> Result {
        let (file, first) = match text {
            "" => self.listing.clone().ok_or("there is no current line; use `list FILE:LINE`")?,
            _ => {
                let kernel = self.session.stop.as_ref().and_then(|stop| stop.kernel.as_ref());
                let trigger = self.place(text)?;
                let points = kernel.map(|kernel| match &trigger {
                    Trigger::Line(file, line) => kernel.starts_of_line(file.as_deref(), *line),
                    _ => kernel.entries(&trigger.to_string()),
                });
                let known = kernel
                    .zip(points)
                    .and_then(|(it, points)| it.calls(points.first().copied()).into_iter().next());
                match (trigger, known) {
                    (Trigger::Line(Some(file), line), known) => {
                        (known.and_then(|it| it.file).unwrap_or(file), start_around(line))
                    }
                    (_, Some(place)) => (place.file.unwrap_or_default(), start_around(place.line)),
                    (trigger, None) => {
                        return Err(format!(
                            "the running kernel has no {trigger}; use `list FILE:LINE`"
                        ));
                    }
                }
            }
        };
        print_lines(&file, first, LISTED_LINES)?;
        self.listing = Some((file, first.saturating_add(LISTED_LINES)));
        Ok(())
    }
}

fn start_around(line: u32) -> u32 {
    line.saturating_sub(LISTED_LINES / 2).max(1)
}

fn print_lines(file: &str, first: u32, count: u32) -> Result {
    let text =
        cacl_sources::read_text(file.as_ref()).ok_or_else(|| format!("cannot read {file}"))?;
    let lines: Vec<_> = (1u32..)
        .zip(cacl_sources::lines(&text))
        .skip_while(|it| it.0 < first)
        .take(count as usize)
        .collect();
    lines.iter().for_each(|(number, line)| println!("{number}\t{line}"));
    if lines.is_empty() { Err(format!("{file} ends before line {first}")) } else { Ok(()) }
}
