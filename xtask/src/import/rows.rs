//! Writes entries of one shape as one entry whose `for-each` is a list of tables, with a key for each
//! part in which they differ.

use super::document::{Fields, table};
use super::fold::map_entry;
use toml::Table;

/// More than this, and the rows are no clearer than the entries.
const MAX_COLUMNS: usize = 3;

/// The text that all of `texts` start with and end with, in whole words.
fn frame<'t>(texts: &[&'t String]) -> (&'t str, &'t str) {
    let (first, is_break) = (texts[0].as_str(), |c: char| !c.is_alphanumeric());
    let starts = first.match_indices(is_break).map(|(at, mark)| &first[..at + mark.len()]);
    let start = starts
        .take_while(|start| texts.iter().all(|it| it.starts_with(start)))
        .last()
        .unwrap_or_default();
    let mut ends = first.match_indices(is_break).map(|(at, _)| &first[at..]);
    (
        start,
        ends.find(|end| texts.iter().all(|it| it[start.len()..].ends_with(end)))
            .unwrap_or_default(),
    )
}

/// What is left of an entry without the texts that may vary. Entries of one shape have it in common.
pub fn shape(entry: &Table) -> String {
    let mut blank = entry.clone();
    map_entry(&mut blank, |_, text| text.clear());
    toml::Value::from(blank).to_string()
}

/// None if the entries differ in too many ways.
pub fn merge(entries: &[Table]) -> Option<Table> {
    let texts_of = |entry: &Table| {
        let mut texts = Vec::new();
        map_entry(&mut entry.clone(), |_, text| texts.push(text.clone()));
        texts
    };
    let all: Vec<_> = entries.iter().map(texts_of).collect();
    let (mut template, mut columns, mut position) =
        (entries.first()?.clone(), Vec::<(String, Vec<&str>)>::new(), 0);
    let mut is_possible = true;
    map_entry(&mut template, |key, text| {
        let texts: Vec<_> = all.iter().map(|own| &own[position]).collect();
        position += 1;
        if texts.iter().all(|other| *other == text) {
            return;
        }
        let (start, end) = frame(&texts);
        let cells: Vec<_> = texts.iter().map(|it| &it[start.len()..it.len() - end.len()]).collect();
        is_possible &= !start.ends_with(['$', '{', '-']) || !start.contains(['$', '{']);
        is_possible &= cells.iter().all(|cell| !cell.contains(['{', '}']));
        let known = columns.iter().position(|(_, known)| *known == cells).unwrap_or_else(|| {
            let word = key.rsplit('-').next().unwrap_or(key).replace("libraries", "library");
            let word = word.trim_end_matches('s');
            let is_taken = columns.iter().any(|(name, _)| name == word);
            // Two words of a command that vary make for rows that no one can read.
            is_possible &= !is_taken || key != "command";
            columns.push((
                if is_taken { format!("{word}{}", columns.len()) } else { word.into() },
                cells,
            ));
            columns.len() - 1
        });
        *text = format!("{start}{{each:{}}}{end}", columns[known].0);
    });
    let cell = |text: &str| {
        if text.contains(['*', '?', '[']) || text.starts_with(['!', '=']) {
            format!("={text}")
        } else {
            text.into()
        }
    };
    let rows = (0..entries.len())
        .map(|row| table(columns.iter().map(|(name, cells)| (name, cell(cells[row])))));
    let mut entry = table([("name", template.get("name")?.clone())]);
    entry.set_list("for-each", rows);
    entry.extend(template);
    Some(entry)
        .filter(|_| is_possible && (2..=MAX_COLUMNS).contains(&columns.len()) && entries.len() > 2)
}
