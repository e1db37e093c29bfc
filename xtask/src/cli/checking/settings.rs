//! The values of `--device` and `--suppress`: JSON in place, or a file of JSON or TOML.

use crate::{files, manifest};
use cacl_protocol::{DeviceProfile, Suppression};
use serde_json::Value;

#[derive(Clone)]
pub struct Given<T> {
    /// The argument, in a form that works from any directory.
    pub written: String,
    pub value: T,
}

/// Tells `[{…}]` and `{…}` from TOML, whose `[table]` also starts with a bracket.
fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    text.starts_with('{')
        || text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']))
}

/// A file may have the value under `key`, as a manifest has.
fn document(argument: &str, key: &str) -> Result<Given<Value>, String> {
    let (written, text) = match is_json(argument) {
        true => (argument.into(), argument.into()),
        false => {
            let path = files::absolute(&super::path(argument)?).map_err(|error| error.message)?;
            (path.to_string(), files::read_text(&path).map_err(|error| error.message)?)
        }
    };
    let mut value: Value = match is_json(&text) {
        true => {
            serde_json::from_str(&text).map_err(|cause| format!("this is not JSON: {cause}"))?
        }
        false => toml::from_str(&text).map_err(|cause| cause.to_string())?,
    };
    let inner =
        value.as_object_mut().filter(|table| table.len() == 1).and_then(|it| it.remove(key));
    Ok(Given { written, value: inner.unwrap_or(value) })
}

/// A file wins over the built-in profile of the same name.
pub fn device_profile(argument: &str) -> Result<Given<DeviceProfile>, String> {
    if DeviceProfile::looks_like_name(argument) && !std::path::Path::new(argument).is_file() {
        let value = DeviceProfile::named(argument);
        let value = value.map_err(|cause| format!("there is no such file, and {cause}"))?;
        return Ok(Given { written: argument.into(), value });
    }
    let Given { written, mut value } = document(argument, "device")?;
    for (key, value) in value.as_object_mut().ok_or("a profile is a table of keys and values")? {
        match (key.as_str(), value.as_str()) {
            ("local-memory" | "global-memory", Some(size)) => {
                *value = manifest::parse_size(size)?.into()
            }
            ("enable-extensions" | "disable-extensions", Some(name)) => *value = [name].into(),
            _ => {}
        }
    }
    let value: DeviceProfile = serde_json::from_value(value).map_err(|cause| cause.to_string())?;
    value.check().map(|()| Given { written, value })
}

pub fn suppressions(argument: &str) -> Result<Given<Vec<Suppression>>, String> {
    let Given { written, value } = document(argument, "suppress")?;
    let items = match value {
        Value::Array(items) => items,
        Value::Object(table) if table.is_empty() => Vec::new(),
        lone => vec![lone],
    };
    let rule = |(number, item): (usize, Value)| {
        let rule = serde_json::from_value(item).map_err(|cause| cause.to_string());
        rule.and_then(manifest::tidy_suppression).map_err(|cause| format!("rule {number}: {cause}"))
    };
    Ok(Given { written, value: (1..).zip(items).map(rule).collect::<Result<_, _>>()? })
}
