//! `for-each`: repeats one entry for files, values or every combination of them. The copies are the
//! *members* of a *family*.

use super::reader::{Scope, Table, Value};
use super::{Location, Name, Part, Template};
use crate::error::Result;
use crate::{files, text};
use camino::{Utf8Path, Utf8PathBuf};
use std::ops::Range;

/// More members than this are more likely a mistake than a real project.
const MAX_MEMBERS: usize = 100_000;
const MODIFIERS: [&str; 6] = ["stem", "name", "ext", "dir", "identifier", "upper"];

/// The name of an entry with `for-each`, and those of the entries made from it.
pub struct Family {
    pub name: Name,
    /// The entry's table, such as `kernel`.
    pub kind: &'static str,
    pub members: Vec<String>,
}

#[derive(Clone)]
struct Binding {
    /// Empty unless `for-each` is a table.
    axis: String,
    /// For a matched file, its path relative to the manifest.
    text: String,
    file: Option<Utf8PathBuf>,
}

/// What `{each}` stands for in one member of a family.
pub struct Each {
    bindings: Vec<Binding>,
    /// The place of a `name` without `{each}`, and what makes it unique.
    suffix: Option<(Range<usize>, String)>,
}

/// Splits `each…}rest` after the placeholder. `text` follows an opening brace.
pub fn split_placeholder(text: &str) -> Option<(&str, &str)> {
    let (inside, rest) = text.split_once('}')?;
    (inside.split(':').next() == Some("each") && !inside.contains('{')).then_some((inside, rest))
}

impl Each {
    /// The value of a placeholder such as `each:file:stem`.
    pub fn expand(&self, inside: &str, absolute: bool, at: &Location) -> Result<String> {
        let mut words = inside.split(':').skip(1).peekable();
        let axes: Vec<_> = self.bindings.iter().map(|binding| binding.axis.as_str()).collect();
        let unknown = |word: &str, known: &[&str]| {
            at.error(format_args!("unknown placeholder `{{{inside}}}`"))
                .help(text::suggest_or_list(word, known))
        };
        let binding = match words.peek().and_then(|word| axes.iter().position(|axis| axis == word))
        {
            Some(position) => {
                words.next();
                &self.bindings[position]
            }
            None if axes.len() == 1 => &self.bindings[0],
            None => return Err(unknown(words.next().unwrap_or_default(), &axes)),
        };
        let file = binding.file.as_ref().filter(|_| absolute);
        let start = file.map_or_else(|| binding.text.clone(), ToString::to_string);
        words.try_fold(start, |value, modifier| {
            let path = Utf8Path::new(&value);
            Ok(match modifier {
                "stem" => path.file_stem().unwrap_or_default().into(),
                "name" => path.file_name().unwrap_or_default().into(),
                "ext" => path.extension().unwrap_or_default().into(),
                "dir" if files::parent(path) == "" => ".".into(),
                "dir" => files::parent(path).to_string(),
                "identifier" => text::c_identifier(binding.relative(&value, at)),
                "upper" => binding.relative(&value, at).to_uppercase(),
                _ => return Err(unknown(modifier, &MODIFIERS)),
            })
        })
    }

    /// What to append to the name at `span`.
    pub fn suffix_for(&self, span: Range<usize>) -> &str {
        self.suffix.as_ref().filter(|(name, _)| *name == span).map_or("", |(_, suffix)| suffix)
    }
}

impl Binding {
    /// Keeps the project's location out of names that are made from a path.
    fn relative<'a>(&self, value: &'a str, at: &Location) -> &'a str {
        let below = Utf8Path::new(value).strip_prefix(at.directory()).ok();
        below.filter(|_| self.file.is_some()).map_or(value, Utf8Path::as_str)
    }

    fn label(&self) -> &str {
        let stem = self.file.as_ref().and_then(|file| file.file_stem());
        stem.unwrap_or(&self.text)
    }
}

fn too_many(value: Value<'_>) -> crate::error::Error {
    value.at().error(format_args!("`for-each` makes more than {MAX_MEMBERS} entries"))
}

/// A value, or the files that a pattern matches.
fn bindings(item: Value<'_>, word: &str, axis: &str) -> Result<Vec<Binding>> {
    let value = |text: &str| vec![Binding { axis: axis.into(), text: text.into(), file: None }];
    if let Some(text) = word.strip_prefix('=') {
        return Ok(value(text));
    }
    if !word.contains(['*', '?', '[']) || !item.scope.active {
        return Ok(value(word));
    }
    let pattern = Template { parts: vec![Part::Text(word.into())], at: item.at() }.into_path();
    let pattern = Utf8Path::new(pattern.literal().unwrap_or_default());
    let matched = item.matches(pattern, word.ends_with(['/', '\\'])).map_err(|error| {
        error.help(format!("if this is a value and not a pattern, write `={word}`"))
    })?;
    let bind = |file: Utf8PathBuf| Binding {
        axis: axis.into(),
        text: files::relative(&file, item.at().directory()).into_string(),
        file: Some(file),
    };
    Ok(matched.into_iter().map(bind).collect())
}

/// A list is the union of its items, and a table the product of its keys.
fn combinations(value: Value<'_>, axis: &str) -> Result<Vec<Vec<Binding>>> {
    let mut all: Vec<Vec<Binding>> = Vec::new();
    for item in value.items()? {
        if let Some(table) = item.as_table() {
            let mut product = vec![Vec::new()];
            for (axis, values) in table.pairs() {
                let values = combinations(values, &axis.text)?;
                if product.len() * values.len() > MAX_MEMBERS {
                    return Err(too_many(item));
                }
                let extend = |start: &Vec<Binding>| -> Vec<_> {
                    values.iter().map(|more| [&start[..], more].concat()).collect()
                };
                product = product.iter().flat_map(extend).collect();
            }
            all.extend(product.into_iter().filter(|bindings| !bindings.is_empty()));
        } else {
            let word = item.text()?;
            match word.strip_prefix('!') {
                Some(unwanted) => {
                    let unwanted = bindings(item, unwanted, axis)?;
                    let unwanted: std::collections::HashSet<_> =
                        unwanted.iter().map(|binding| &binding.text).collect();
                    all.retain(|kept| !kept.iter().any(|binding| unwanted.contains(&binding.text)));
                }
                None => all.extend(bindings(item, &word, axis)?.into_iter().map(|one| vec![one])),
            }
        }
        if all.len() > MAX_MEMBERS {
            return Err(too_many(value));
        }
    }
    Ok(all)
}

/// Calls `read` on the entry or, if it has `for-each`, on each member. Returns the family, if the
/// entry has a name, and `read` gets that name too.
pub fn for_each(
    entry: Value<'_>,
    kind: &'static str,
    mut read: impl FnMut(Table<'_>, Option<&Name>) -> Result,
) -> Result<Option<Family>> {
    let mut table = entry.table()?;
    if table.get("for-each").is_none() {
        return read(table, None).map(|()| None);
    }
    // The files of an entry that is switched off need not exist.
    let mentions_each =
        |value: Value<'_>| value.as_str().is_some_and(|text| text.contains("{each"));
    if !table.get("when").is_some_and(mentions_each) {
        table.apply_when()?;
    }
    let written = table.optional("name", Ok)?;
    let name = written.map(Value::name).transpose()?;
    // The names of targets and kernels become those of files.
    let separator = if matches!(kind, "check" | "generate" | "copy") { "/" } else { "-" };
    let mut members = Vec::new();
    for bindings in table.optional("for-each", |value| combinations(value, ""))?.unwrap_or_default()
    {
        let labels: String =
            bindings.iter().flat_map(|binding| [separator, binding.label()]).collect();
        let plain_name = written.filter(|name| !mentions_each(*name));
        let each = Each { bindings, suffix: plain_name.map(|name| (name.raw.span(), labels)) };
        let member =
            Value { scope: Scope { each: Some(&each), ..entry.scope }, ..entry }.table()?;
        member.get("for-each");
        members.extend(member.optional("name", Value::name)?.map(|name| name.text));
        read(member, name.as_ref())?;
    }
    Ok(name.map(|name| Family { name, kind, members }))
}
