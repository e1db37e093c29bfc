//! `device`: the device profile, which sets the type and limits that the runtime reports to a
//! check.

use super::reader::Value;
use crate::error::Result;
use cacl_protocol::extensions::Extension;
use cacl_protocol::{DeviceProfile, DeviceType};

const MAX_WORK_GROUP_SIZE: u32 = DeviceProfile::MAX_WORK_GROUP_SIZE;
const MAX_SUB_GROUP_SIZE: u32 = DeviceProfile::MAX_SUB_GROUP_SIZE;
const MAX_LOCAL_MEMORY_MIB: u64 = DeviceProfile::MAX_LOCAL_MEMORY_MIB;

pub fn parse_size(text: &str) -> Result<u64, String> {
    let text = text.replace('_', "");
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = ["", "KiB", "MiB", "GiB"].iter().position(|known| *known == unit.trim());
    let bytes = shift.and_then(|shift| digits.parse::<u64>().ok()?.checked_mul(1 << (10 * shift)));
    bytes.filter(|bytes| *bytes > 0).ok_or_else(|| {
        format!("`{text}` is not a size such as 32768, \"32 KiB\", \"64 MiB\" or \"2 GiB\"")
    })
}

fn local_memory(text: &str) -> Result<u64, String> {
    match parse_size(text)? {
        size if size <= MAX_LOCAL_MEMORY_MIB << 20 => Ok(size),
        _ => Err(format!("this must be at most {MAX_LOCAL_MEMORY_MIB} MiB")),
    }
}

fn work_group_size(value: Value<'_>) -> Result<u32> {
    match value.integer()? {
        size @ 1..=MAX_WORK_GROUP_SIZE => Ok(size),
        _ => Err(value.at().error(format_args!("this must be from 1 to {MAX_WORK_GROUP_SIZE}"))),
    }
}

fn sub_group_size(value: Value<'_>) -> Result<u32> {
    match value.integer()? {
        size @ 1..=MAX_SUB_GROUP_SIZE if size.is_power_of_two() => Ok(size),
        _ => Err(value
            .at()
            .error(format_args!("this must be a power of two up to {MAX_SUB_GROUP_SIZE}"))),
    }
}

fn extension(value: Value<'_>) -> Result<String> {
    let known = Extension::switches();
    let name = value.text()?;
    if known.contains(&name.as_str()) {
        return Ok(name);
    }
    let error = value
        .at()
        .error(format_args!("`{name}` is not an extension that can be disabled or enabled"));
    Err(error.help(crate::text::suggest_or_list(&name, &known)))
}

/// A name replaces the inherited profile, and a table changes only its own keys.
pub fn extend(profile: &mut DeviceProfile, value: Value<'_>) -> Result {
    if value.as_str().is_some() {
        *profile = value.parsed(DeviceProfile::named)?;
        return Ok(());
    }
    let table = value.table()?;
    let types = [
        ("cpu", DeviceType::Cpu),
        ("gpu", DeviceType::Gpu),
        ("accelerator", DeviceType::Accelerator),
    ];
    table.update("type", &mut profile.device_type, |value| value.choice(&types))?;
    table.update("name", &mut profile.name, Value::text)?;
    table.update("max-work-group-size", &mut profile.max_work_group_size, work_group_size)?;
    table.update("local-memory", &mut profile.local_memory, |value| value.parsed(local_memory))?;
    table.update("global-memory", &mut profile.global_memory, |value| value.parsed(parse_size))?;
    table.update("sub-group-size", &mut profile.sub_group_size, sub_group_size)?;
    let enabled = table.list("enable-extensions", extension)?;
    profile.disable_extensions.retain(|name| !enabled.contains(name));
    profile.enable_extensions.extend(enabled);
    profile.disable_extensions.extend(table.list("disable-extensions", extension)?);
    table.finish()
}
