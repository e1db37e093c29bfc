//! Shortens a list of entries: shared values go to the defaults, and entries that differ in one
//! word become one entry with `for-each`.

use super::document::{Fields, render, table};
use super::spelling::Spelling;
use super::{patterns, rows};
use crate::files;
use crate::plan::PRIVATE_DIR;
use camino::Utf8Path;
use std::collections::{BTreeMap, BTreeSet};
use toml::{Table, Value};

/// The keys whose text may hold `{each}`.
const VARYING: &str = "name output-name output-dir install-dir sources includes system-includes defines string-defines flags \
    libraries depends after command env working-dir files to input inputs output outputs stdout depfile values file-values text \
    groups clean";

/// Stands for a family's `{each}` while a second word is looked for. No text can hold it.
const FIRST_WORD: &str = "\0";

/// Moves the usual value of `key` to `defaults`. Entries without the key do not care, and
/// `built_in` is what they get if the defaults say nothing.
pub fn share(entries: &mut [&mut Table], defaults: &mut Table, key: &str, built_in: Option<Value>) {
    let mut counts: BTreeMap<String, (usize, Value)> = BTreeMap::new();
    for value in entries.iter().filter_map(|entry| entry.get(key)) {
        counts.entry(value.to_string()).or_insert((0, value.clone())).0 += 1;
    }
    let plain = built_in
        .as_ref()
        .and_then(|value| counts.get(&value.to_string()))
        .map_or(0, |(count, _)| *count);
    let total: usize = counts.values().map(|(count, _)| count).sum();
    let usual = counts.into_values().max_by_key(|(count, _)| *count);
    // With no built-in value to go back to, every entry must have one of its own.
    let all_have_it = entries.iter().all(|entry| entry.contains_key(key));
    let usual = usual
        .filter(|(count, _)| {
            *count > plain + 1 && *count * 2 > total && (built_in.is_some() || all_have_it)
        })
        .map(|(_, value)| value);
    defaults.set_some(key, usual.clone());
    let inherited = usual.or(built_in);
    for entry in entries {
        entry.retain(|own, value| own != key || Some(&*value) != inherited.as_ref());
    }
}

/// Moves the items of a list, or the keys of a table, that all the entries have to `defaults`.
pub fn share_items(entries: &mut [&mut Table], defaults: &mut Table, key: &str) {
    let Some(mut common) =
        entries.first().and_then(|first| first.get(key)).filter(|_| entries.len() > 1).cloned()
    else {
        return;
    };
    let keep_if_shared = |own: &mut Value, other: Option<&Value>, shared: bool| match own {
        Value::Array(items) => items.retain(|item| {
            other.and_then(Value::as_array).is_some_and(|all| all.contains(item)) == shared
        }),
        Value::Table(fields) => fields
            .retain(|name, value| (other.and_then(|it| it.get(name)) == Some(value)) == shared),
        _ => {}
    };
    entries.iter().for_each(|entry| keep_if_shared(&mut common, entry.get(key), true));
    let is_empty = |value: &Value| matches!(value.to_string().as_str(), "[]" | "{}");
    for entry in entries {
        entry.get_mut(key).into_iter().for_each(|own| keep_if_shared(own, Some(&common), false));
        entry.retain(|own, value| own != key || !is_empty(value));
    }
    defaults.set_some(key, Some(common).filter(|common| !is_empty(common)));
}

fn map_texts(value: &mut Value, change: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| map_texts(item, change)),
        Value::Table(fields) => {
            let varying =
                fields.iter_mut().filter(|(key, _)| !matches!(key.as_str(), "when" | "language"));
            varying.for_each(|(_, value)| map_texts(value, change));
        }
        _ => {}
    }
}

/// Calls `change` with each text that may hold `{each}`, and its key.
pub fn map_entry(entry: &mut Table, mut change: impl FnMut(&str, &mut String)) {
    let varying =
        entry.iter_mut().filter(|(key, _)| VARYING.split_whitespace().any(|it| it == *key));
    varying.for_each(|(key, value)| map_texts(value, &mut |text| change(key, text)));
}

/// `text` with `{each}` for each whole-word `word`.
fn abstracted(text: &str, word: &str) -> String {
    let (mut result, mut end) = (String::new(), 0);
    for (start, _) in text.match_indices(word) {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        // The kind of a placeholder, such as `build-dir`, must stay readable.
        let is_kind = before.rsplit_once('{').is_some_and(|(_, open)| !open.contains([':', '}']));
        let touches = |c: char| c.is_alphanumeric() || c == '$';
        if !is_kind && !before.ends_with(touches) && !after.starts_with(char::is_alphanumeric) {
            result = result + &text[end..start] + "{each}";
            end = start + word.len();
        }
    }
    result + &text[end..]
}

/// A configured file goes by its output.
fn name_of(entry: &Table) -> &str {
    let output = || entry.get("output")?.as_str()?.rsplit('/').next();
    entry.get("name").and_then(Value::as_str).or_else(output).unwrap_or_default()
}

/// The runs of whole words in an entry's name.
fn candidates(name: &str) -> BTreeSet<&str> {
    let breaks: Vec<_> = name.match_indices(|c: char| !c.is_alphanumeric()).take(8).collect();
    let starts = [0].into_iter().chain(breaks.iter().map(|(at, mark)| at + mark.len()));
    let ends = || breaks.iter().map(|(at, _)| *at).chain([name.len()]);
    let runs = starts.flat_map(|start| ends().filter_map(move |end| name.get(start..end)));
    runs.filter(|run| {
        run.starts_with(char::is_alphanumeric) && !run.contains(['*', '?', '[', '{', '}'])
    })
    .collect()
}

/// Uses a pattern for `words` if they are the stems of nearly all the like files in one directory.
fn with_for_each(mut template: Table, words: Vec<&str>, base: &Utf8Path) -> Table {
    let (mut file, mut items): (_, Vec<String>) =
        (None, words.iter().map(|word| word.to_string()).collect());
    map_entry(&mut template, |_, text| {
        let Some((directory, extension)) = text.split_once("{each}.") else {
            return;
        };
        let is_plain = !format!("{directory}{extension}").contains(['{', '*', '?', '['])
            && (directory.is_empty() || directory.ends_with('/'));
        let found = if is_plain {
            patterns::matched(&files::join(base, directory), extension, false)
        } else {
            Vec::new()
        };
        let (taken, extra): (Vec<_>, Vec<_>) = found
            .iter()
            .partition(|path| path.file_stem().is_some_and(|stem| words.contains(&stem)));
        if file.is_none() && taken.len() == words.len() && taken.len() >= 4 * extra.len() {
            let left_out = extra
                .iter()
                .filter_map(|path| path.file_name())
                .map(|name| format!("!{directory}{name}"));
            items = [text.replace("{each}", "*")].into_iter().chain(left_out).collect();
            file = Some(text.clone());
        }
    });
    let mut entry = Table::new();
    if let Some(file) = &file {
        map_entry(&mut template, |_, text| *text = text.replace("{each}", "{each:stem}"));
        let whole = Value::from(file.replace("{each}", "{each:stem}"));
        let sources =
            template.get_mut("sources").and_then(Value::as_array_mut).into_iter().flatten();
        sources.filter(|source| **source == whole).for_each(|source| *source = "{each}".into());
    }
    entry.set_some("name", template.get("name").cloned());
    entry.set(
        "for-each",
        if let [one] = &items[..] { Value::from(one.as_str()) } else { items.into() },
    );
    entry.extend(template);
    entry
}

/// Folds each set of entries of one shape in whichever way is shorter. `base` is the manifest's directory.
pub fn repeat(entries: Vec<Table>, base: &Utf8Path) -> Vec<Table> {
    let (mut sets, mut positions): (Vec<Vec<Table>>, BTreeMap<_, _>) = Default::default();
    for entry in entries {
        let position = *positions.entry(rows::shape(&entry)).or_insert(sets.len());
        sets.resize_with(sets.len().max(position + 1), Vec::new);
        sets[position].push(entry);
    }
    let lines = |entries: &Vec<Table>| {
        render(&Vec::from_iter(entries.iter().map(|entry| ("", entry.clone())))).lines().count()
    };
    let shortest = |set: Vec<Table>| {
        let by_words = by_words(&set, base);
        // The entries that no word unites may still fit in rows.
        let (mut mixed, single): (Vec<_>, Vec<_>) =
            by_words.iter().cloned().partition(|it| it.contains_key("for-each"));
        mixed.extend(rows::merge(&single).map_or(single, |entry| vec![entry]));
        let ways = [
            Some(by_words),
            Some(mixed),
            by_files(&set, base),
            rows::merge(&set).map(|entry| vec![entry]),
        ];
        ways.into_iter().flatten().min_by_key(lines).unwrap_or(set)
    };
    sets.into_iter().flat_map(shortest).collect()
}

/// Folds the entries that differ only in one word of their names.
fn by_words(entries: &[Table], base: &Utf8Path) -> Vec<Table> {
    let (mut folded, mut products) = (Vec::new(), Vec::new());
    for mut entry in fold_families(entries, |template, words| with_for_each(template, words, base))
    {
        let mut has_modifier = false;
        map_entry(&mut entry, |_, text| has_modifier |= text.contains("{each:"));
        if has_modifier || !entry.contains_key("for-each") {
            folded.push(entry);
            continue;
        }
        map_entry(&mut entry, |_, text| *text = text.replace("{each}", FIRST_WORD));
        products.push(entry);
    }
    // Families with the same words may differ in a second one, and then make a product.
    let as_product = |mut template: Table, words: Vec<&str>| {
        map_entry(&mut template, |_, text| {
            *text = text.replace("{each}", "{each:variant}").replace(FIRST_WORD, "{each:name}")
        });
        let axes = [("name", template["for-each"].clone()), ("variant", words.into())];
        template.set("for-each", table(axes));
        template
    };
    let mut products = fold_families(&products, as_product);
    for entry in &mut products {
        map_entry(entry, |_, text| *text = text.replace(FIRST_WORD, "{each}"));
    }
    [products, folded].concat()
}

/// Replaces the entries that share a template by what `fold` makes of it and of their words.
fn fold_families(entries: &[Table], fold: impl Fn(Table, Vec<&str>) -> Table) -> Vec<Table> {
    // Each template, with the entries that fit it and their words.
    let mut families = BTreeMap::new();
    for (position, entry) in entries.iter().enumerate() {
        for word in candidates(name_of(entry)) {
            let mut template = entry.clone();
            map_entry(&mut template, |_, text| *text = abstracted(text, word));
            let key = Value::from(template.clone()).to_string();
            families
                .entry(key)
                .or_insert((template, Vec::<(usize, &str)>::new()))
                .1
                .push((position, word));
        }
    }
    // Large families choose first and, among equals, the one whose words are shortest.
    let mut families: Vec<_> =
        families.into_values().filter(|(_, members)| members.len() > 1).collect();
    families.sort_by_key(|(_, members)| (std::cmp::Reverse(members.len()), members[0].1.len()));
    let mut folded: Vec<_> = entries.iter().cloned().map(Some).collect();
    let mut is_taken = vec![false; entries.len()];
    for (template, mut members) in families {
        members.retain(|(position, _)| !is_taken[*position]);
        if members.len() * template.len() > 2 * 2 && members.len() > 1 {
            for (position, _) in &members {
                (is_taken[*position], folded[*position]) = (true, None);
            }
            let words = members.iter().map(|(_, word)| *word).collect();
            folded[members[0].0] = Some(fold(template, words));
        }
    }
    folded.into_iter().flatten().collect()
}

/// The entry with `{each}` for its first source, if it is named after that file.
fn by_source(entry: &Table) -> Option<(Table, &str)> {
    let source = entry.get("sources")?.as_array()?.first()?.as_str()?;
    let stem =
        Utf8Path::new(source).file_stem().filter(|_| !source.contains(['*', '?', '[', '{']))?;
    let mut template = entry.clone();
    map_entry(&mut template, |key, text| {
        *text = match key {
            "sources" if text == source => "{each}".into(),
            "name" | "output-name" => abstracted(text, stem).replace("{each}", "{each:stem}"),
            _ => return,
        }
    });
    (template["name"] != entry["name"]).then_some((template, source))
}

/// Folds the entries that are each named after one source, whatever directories those are in.
fn by_files(entries: &[Table], base: &Utf8Path) -> Option<Vec<Table>> {
    let mut families: Vec<(Table, Vec<_>, Vec<&Table>)> = Vec::new();
    let mut rest = Vec::new();
    for entry in entries {
        let Some((template, source)) = by_source(entry) else {
            rest.push(entry.clone());
            continue;
        };
        let position = families.iter().position(|(known, ..)| *known == template);
        let position = position.unwrap_or_else(|| {
            families.push((template, Vec::new(), Vec::new()));
            families.len() - 1
        });
        families[position].1.push(files::join(base, source));
        families[position].2.push(entry);
    }
    let mut spelling = Spelling::new(base);
    spelling.add_root(base, spelling.via_base(base));
    let mut folded = Vec::new();
    for (template, sources, members) in families {
        if members.len() < 2 || !sources.iter().all(|source| source.starts_with(base)) {
            rest.extend(members.into_iter().cloned());
            continue;
        }
        let mut entry = table([("name", template["name"].clone())]);
        entry.set("for-each", patterns::shorten(&sources, &spelling, &base.join(PRIVATE_DIR)));
        entry.extend(template);
        folded.push(entry);
    }
    (!folded.is_empty()).then(|| [folded, by_words(&rest, base)].concat())
}
