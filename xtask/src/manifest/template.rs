//! Strings with placeholders such as `{kernel:blur}`. Any other text in braces stays text.

use super::reader::Scope;
use super::{Location, each};
use crate::error::Result;
use crate::{files, text};

#[derive(Clone)]
pub struct Template {
    pub parts: Vec<Part>,
    pub at: Location,
}

/// Options and directories are replaced while the manifest is read. The paths of built files are
/// filled in by the planner, and devices when a check is about to run.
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

    /// A file that `for-each` matched is written in full if `absolute`, unless it follows a `/`.
    pub fn parse(source: &str, at: Location, scope: Scope<'_>, absolute: bool) -> Result<Self> {
        let mut template = Template { parts: Vec::with_capacity(1), at };
        let mut rest = source;
        while let Some((before, after)) = rest.split_once('{') {
            template.push(Part::Text(before.into()));
            let at = &template.at;
            let found = match scope.each.zip(each::split_placeholder(after)) {
                _ if before.ends_with('$') => None,
                Some((each, (inside, tail))) => {
                    let absolute = absolute && !before.ends_with(['/', '\\']);
                    Some((Part::Text(each.expand(inside, absolute, at)?), tail))
                }
                None => match braced(after, at, scope)? {
                    Some((inside, tail)) => placeholder(&inside, at, scope)?.map(|it| (it, tail)),
                    None => None,
                },
            };
            let (part, tail) = found.unwrap_or_else(|| (Part::Text("{".into()), after));
            template.push(part);
            rest = tail;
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

    /// The built file that is all of it.
    pub fn only_file(&self) -> Option<&Built> {
        match self.parts.as_slice() {
            [Part::Text(before), Part::File(built), Part::Text(after)]
                if before.is_empty() && after.is_empty() =>
            {
                Some(built)
            }
            _ => None,
        }
    }

    pub fn mentions_device(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::Device(_)))
    }

    /// Makes a relative path absolute, from its manifest's directory, and accepts `\` as a
    /// separator.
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

/// Splits the text after an opening brace at the closing one, and fills in any `{each}` between.
fn braced<'t>(text: &'t str, at: &Location, scope: Scope<'_>) -> Result<Option<(String, &'t str)>> {
    let (mut inside, mut rest) = (String::new(), text);
    while let Some(end) = rest.find(['{', '}']) {
        inside += &rest[..end];
        let after = &rest[end + 1..];
        if rest[end..].starts_with('}') {
            return Ok(Some((inside, after)));
        }
        let Some((nested, tail)) = each::split_placeholder(after) else {
            break;
        };
        inside += &match scope.each {
            Some(each) => each.expand(nested, false, at)?,
            // This is the name of another entry's family, as in `{kernel:k-{each:stem}}`.
            None if ["kernel:", "target:"].iter().any(|kind| inside.starts_with(kind)) => {
                format!("{{{nested}}}")
            }
            None => break,
        };
        rest = tail;
    }
    Ok(None)
}

fn placeholder(inside: &str, at: &Location, scope: Scope<'_>) -> Result<Option<Part>> {
    let variables = scope.variables;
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
        Some(("dependency", name)) if !variables.trees.is_empty() => {
            Part::Text(match variables.trees.get(name) {
                Some(Ok(directory)) => directory.to_string(),
                Some(Err(cause)) if scope.active => {
                    return Err(at.error(format_args!("`{name}` has no directory: {cause}")));
                }
                None if scope.active => {
                    let known: Vec<_> = variables.trees.keys().map(String::as_str).collect();
                    return Err(unknown(name, &known));
                }
                _ => name.into(),
            })
        }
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
