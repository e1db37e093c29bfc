//! The commands for breakpoints and watches.

use super::Prompt;
use super::commands::{number, work_item_id};
use crate::debug::breakpoints::{Breakpoint, Result, Trigger, condition};
use crate::text;
use cacl_protocol::debug::Filter;

/// Splits a text at the first place where a word stands by itself.
fn split_at_word<'t>(text: &'t str, word: &str) -> (&'t str, Option<&'t str>) {
    let stands_alone = |&(at, _): &(usize, &str)| {
        text[..at].chars().next_back().is_none_or(char::is_whitespace)
            && text[at + word.len()..].chars().next().is_none_or(|c| c.is_whitespace() || c == '(')
    };
    let found = text.match_indices(word).find(stands_alone);
    found.map_or((text, None), |(at, _)| (text[..at].trim(), Some(text[at + word.len()..].trim())))
}

/// Splits `TEXT [workitem ID] [if EXPR]`, whose options may come in either order.
fn split_filter(text: &str) -> Result<(&str, Filter)> {
    let (text, test) = split_at_word(text, "if");
    let (text, before) = split_at_word(text, "workitem");
    let (test, after) = test.map(|it| split_at_word(it, "workitem")).unzip();
    if test == Some("") {
        return Err("`if` needs a condition".into());
    }
    let work_item = before.or(after.flatten()).map(work_item_id).transpose()?;
    Ok((text, Filter { work_item, condition: condition(test.unwrap_or_default())? }))
}

impl Prompt<'_> {
    /// `FILE:LINE`, `LINE`, a function, or nothing for the current line.
    pub(super) fn place(&self, text: &str) -> Result<Trigger> {
        let here = self.session.in_kernel().ok().and_then(|stop| stop.call(self.frame));
        let unquoted = |text: &'_ str| text.trim().trim_matches(['"', '\'']).to_owned();
        let text = unquoted(text);
        let (file, line) =
            text.rsplit_once(':').map_or((None, &*text), |(file, line)| (Some(file), line));
        let is_in_name = |c: char| c.is_alphanumeric() || "_$".contains(c);
        match line.trim().parse() {
            Ok(line @ 1..) => {
                Ok(Trigger::Line(file.map(unquoted).or(here.and_then(|it| it.file)), line))
            }
            _ if text.is_empty() => here
                .map(|it| Trigger::Line(it.file, it.line))
                .ok_or("there is no current line".into()),
            // What comes before the colon of a function is its file or its C++ class.
            Err(_)
                if line.starts_with(|c: char| !c.is_ascii_digit())
                    && line.chars().all(is_in_name) =>
            {
                Ok(Trigger::Function(line.into()))
            }
            _ => Err(format!(
                "`{text}` is not FILE:LINE, a line's number from 1, or a function's name"
            )),
        }
    }

    pub(super) fn add_breakpoint(&mut self, text: &str, is_temporary: bool) -> Result {
        let (place, filter) = split_filter(text)?;
        let trigger = self.place(place)?;
        let (id, breakpoint) = self.session.breakpoints.add(trigger, filter);
        breakpoint.is_temporary = is_temporary;
        self.session.update_breakpoints();
        println!("{}", self.breakpoint_text(id, &self.session.breakpoints.all[&id]));
        Ok(())
    }

    pub(super) fn add_watch(&mut self, text: &str) -> Result {
        // gdb needs this flag to watch the memory, and not the expression.
        let (expression, filter) =
            split_filter(text.trim_start_matches("-location ").trim_start_matches("-l "))?;
        let id = self.session.watch(self.frame, expression, filter)?;
        println!("{}", self.breakpoint_text(id, &self.session.breakpoints.all[&id]));
        Ok(())
    }

    fn breakpoint_text(&self, id: u32, breakpoint: &Breakpoint) -> String {
        let Breakpoint { trigger, filter, hits, hits_to_ignore, .. } = breakpoint;
        let subject = match (&breakpoint.place, trigger) {
            (Some(place), _) => {
                format!(" in {} at {}", place.function, self.session.place_text(place))
            }
            (_, Trigger::Watch { .. }) => format!(": {trigger}"),
            _ => format!(" at {}", self.session.shorten(&trigger.to_string())),
        };
        let remarks = [
            filter.work_item.map(|[x, y, z]| format!(", for work-item ({x}, {y}, {z})")),
            filter.condition.as_ref().map(|it| format!(", if {it}")),
            (*hits > 0).then(|| format!(", hit {}", text::count(*hits as usize, "time"))),
            (*hits_to_ignore > 0).then(|| format!(", ignoring the next {hits_to_ignore}")),
            (!breakpoint.is_enabled).then(|| ", disabled".into()),
        ];
        format!(
            "{} {id}{subject}{}",
            breakpoint.noun(),
            String::from_iter(remarks.into_iter().flatten())
        )
    }

    pub(super) fn list_breakpoints(&self) {
        let all = &self.session.breakpoints.all;
        all.iter().for_each(|(id, it)| println!("{}", self.breakpoint_text(*id, it)));
        if all.is_empty() {
            println!("There are no breakpoints or watches.");
        }
    }

    fn breakpoint(&mut self, id: &str) -> Result<&mut Breakpoint> {
        let all = &mut self.session.breakpoints.all;
        all.get_mut(&number(id, None)?).ok_or_else(|| format!("there is no breakpoint {id}"))
    }

    /// Those that the text names, or else all.
    fn ids(&mut self, text: &str) -> Result<Vec<u32>> {
        match text {
            "" => Ok(self.session.breakpoints.all.keys().copied().collect()),
            _ => text
                .split_whitespace()
                .map(|id| self.breakpoint(id).and_then(|_| number(id, None)))
                .collect(),
        }
    }

    pub(super) fn delete(&mut self, text: &str) -> Result {
        let ids = self.ids(text)?;
        self.session.breakpoints.all.retain(|id, _| !ids.contains(id));
        Ok(())
    }

    pub(super) fn enable(&mut self, text: &str, is_enabled: bool) -> Result {
        let (ids, all) = (self.ids(text)?, &mut self.session.breakpoints.all);
        all.iter_mut()
            .filter(|(id, _)| ids.contains(id))
            .for_each(|(_, it)| it.is_enabled = is_enabled);
        Ok(())
    }

    pub(super) fn set_condition(&mut self, text: &str) -> Result {
        let (id, test) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
        self.breakpoint(id)?.filter.condition = condition(test)?;
        Ok(())
    }

    pub(super) fn ignore(&mut self, text: &str) -> Result {
        let (id, count) =
            text.split_once(char::is_whitespace).ok_or("usage: ignore NUMBER COUNT")?;
        self.breakpoint(id)?.hits_to_ignore = number(count.trim(), None)?;
        Ok(())
    }

    pub(super) fn catch(&mut self, text: &str) -> Result {
        self.session.breakpoints.stops_at_findings = match text {
            "on" | "off" => text == "on",
            _ => return Err("usage: catch on|off".into()),
        };
        Ok(())
    }
}
