//! Strings with placeholders such as `{kernel:blur}`. Any other text in braces stays text.

use super::{Location, Variables};
use crate::error::Result;
use crate::{files, text};

#[derive(Clone)]
pub struct Template {
    pub parts: Vec<Part>,
    pub at: Location,
}

/// Options and directories become text at once. Built files wait for the plan, and devices for
/// the probe.
#[derive(Clone)]
pub enum Part {
    Text(String),
    File(Built),
    Device(DeviceField),
}

#[derive(Clone)]
pub enum Built {
    Target(String),
    Kernel(String),
    Generated(String),
    Runtime,
}

#[derive(Clone, Copy)]
pub enum DeviceField {
    Name,
    Index,
    Platform,
    PlatformIndex,
}

const KINDS: [&str; 6] = ["target", "kernel", "generated", "option", "project", "device"];

impl Template {
    pub fn plain(text: String, at: Location) -> Self {
        Template { parts: vec![Part::Text(text)], at }
    }

    pub fn parse(source: &str, at: Location, variables: &Variables<'_>) -> Result<Self> {
        let mut template = Template { parts: Vec::with_capacity(1), at };
        let mut rest = source;
        while let Some((before, after)) = rest.split_once('{') {
            template.push(Part::Text(before.into()));
            rest = after;
            let braced = after.find(['{', '}']).map(|end| after.split_at(end));
            let part =
                match braced.filter(|(_, tail)| tail.starts_with('}') && !before.ends_with('$')) {
                    Some((inside, tail)) => {
                        placeholder(inside, &template.at, variables)?.inspect(|_| rest = &tail[1..])
                    }
                    None => None,
                };
            template.push(part.unwrap_or_else(|| Part::Text("{".into())));
        }
        template.push(Part::Text(rest.into()));
        Ok(template)
    }

    /// Keeps the first part a text, and adjacent texts joined.
    pub fn push(&mut self, part: Part) {
        match (self.parts.last_mut(), part) {
            (Some(Part::Text(text)), Part::Text(more)) => *text += &more,
            (_, part) => self.parts.push(part),
        }
    }

    pub fn literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn mentions_device(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Device(_)))
    }

    /// Anchors a relative path at its manifest, and takes Windows's separators.
    pub fn into_path(mut self) -> Self {
        if let [Part::Text(text)] = self.parts.as_mut_slice() {
            if !text.starts_with('/') {
                *text = text.replace('\\', "/");
            }
            *text = files::join(self.at.directory(), &text).into_string();
        }
        self
    }
}

fn placeholder(inside: &str, at: &Location, variables: &Variables<'_>) -> Result<Option<Part>> {
    let unknown = |name: &str, known: &[&str]| {
        at.error(format_args!("unknown placeholder `{{{inside}}}`"))
            .help(text::suggest_or_list(name, known))
    };
    Ok(Some(match inside.split_once(':') {
        None => match inside {
            "source-dir" => Part::Text(at.directory().to_string()),
            "project-dir" => Part::Text(variables.project_dir.to_string()),
            "build-dir" => Part::Text(variables.build_dir.to_string()),
            "brace" => Part::Text("{".into()),
            "runtime" => Part::File(Built::Runtime),
            _ => {
                let directories = ["source-dir", "project-dir", "build-dir"];
                let is_slip = inside.contains('-') && text::closest(inside, directories).is_some();
                return if is_slip { Err(unknown(inside, &directories)) } else { Ok(None) };
            }
        },
        Some(("target", name)) => Part::File(Built::Target(name.into())),
        Some(("kernel", name)) => Part::File(Built::Kernel(name.into())),
        Some(("generated", path)) => Part::File(Built::Generated(path.into())),
        Some(("option", name)) => Part::Text(variables.value(name, at)?),
        Some(("project", "name")) => Part::Text(variables.project_name.clone()),
        Some(("project", "version")) => Part::Text(variables.project_version.clone()),
        Some(("project", field)) => return Err(unknown(field, &["name", "version"])),
        Some(("device", "name")) => Part::Device(DeviceField::Name),
        Some(("device", "index")) => Part::Device(DeviceField::Index),
        Some(("device", "platform")) => Part::Device(DeviceField::Platform),
        Some(("device", "platform-index")) => Part::Device(DeviceField::PlatformIndex),
        Some(("device", field)) => {
            return Err(unknown(field, &["name", "index", "platform", "platform-index"]));
        }
        Some((kind, _)) => {
            let is_slip =
                kind.chars().all(char::is_alphabetic) && text::closest(kind, KINDS).is_some();
            return if is_slip { Err(unknown(kind, &KINDS)) } else { Ok(None) };
        }
    }))
}
