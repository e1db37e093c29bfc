//! The manifest that is being written, and its layout as text.

use toml::{Table, Value};

const WIDTH: usize = 100;

pub trait Fields {
    fn set(&mut self, key: &str, value: impl Into<Value>);

    /// Leaves out an empty list.
    fn set_list<T: Into<Value>>(&mut self, key: &str, items: impl IntoIterator<Item = T>) {
        let items: Vec<Value> = items.into_iter().map(Into::into).collect();
        if !items.is_empty() {
            self.set(key, items);
        }
    }

    fn set_some(&mut self, key: &str, value: Option<impl Into<Value>>) {
        value.into_iter().for_each(|value| self.set(key, value));
    }
}

impl Fields for Table {
    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.insert(key.into(), value.into());
    }
}

pub fn table<T: Into<Value>>(fields: impl IntoIterator<Item = (impl Into<String>, T)>) -> Table {
    fields.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

pub fn named(name: &str) -> Table {
    table([("name", name)])
}

fn key(name: &str) -> String {
    let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_bare { name.into() } else { Value::from(name).to_string() }
}

/// Fills lines with the items of a long list.
fn wrapped(items: &[Value]) -> String {
    let items: Vec<_> = items.iter().map(|item| format!("{item},")).collect();
    // Paths and tables read better one to a line.
    let is_short = |item: &String| !item.contains(['/', '{']);
    let mut lines: Vec<String> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let joins = index > 0 && is_short(&items[index - 1]) && is_short(item);
        match lines.last_mut().filter(|line| joins && line.len() + item.len() < WIDTH) {
            Some(line) => *line += &format!(" {item}"),
            None => lines.push(format!("    {item}")),
        }
    }
    format!("[\n{}\n]", lines.join("\n"))
}

fn field(name: &str, value: &Value) -> String {
    let line = format!("{name} = {value}\n");
    match value {
        _ if line.len() <= WIDTH => line,
        Value::Array(items) => format!("{name} = {}\n", wrapped(items)),
        Value::Table(fields) => fields
            .iter()
            .map(|(inner, value)| field(&format!("{name}.{}", key(inner)), value))
            .collect(),
        _ => line,
    }
}

/// Each table with its header, such as `[cl]` or `[[check]]`. Empty ones are left out.
pub fn render(tables: &[(&str, Table)]) -> String {
    let render = |(header, fields): &(&str, Table)| {
        fields
            .iter()
            .fold(format!("{header}\n"), |text, (name, value)| text + &field(&key(name), value))
    };
    tables
        .iter()
        .filter(|(_, fields)| !fields.is_empty())
        .map(render)
        .collect::<Vec<_>>()
        .join("\n")
}
