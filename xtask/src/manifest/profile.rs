//! `device`: the smaller device that the runtime plays for a check.

use super::reader::Value;
use crate::error::Result;
use cacl_protocol::{DeviceProfile, DeviceType};

fn parse_bytes(text: &str) -> Result<u64, String> {
    let text = text.replace('_', "");
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = ["", "KiB", "MiB", "GiB"].iter().position(|known| *known == unit.trim());
    let bytes = shift.and_then(|shift| digits.parse::<u64>().ok()?.checked_mul(1 << (10 * shift)));
    bytes.filter(|bytes| *bytes > 0).ok_or_else(|| {
        format!("`{text}` is not a size such as 32768, \"32 KiB\", \"64 MiB\" or \"2 GiB\"")
    })
}

fn positive(value: Value<'_>) -> Result<u32> {
    Some(value.integer()?)
        .filter(|number| *number > 0)
        .ok_or_else(|| value.at().error("this must be at least 1"))
}

fn power_of_two(value: Value<'_>) -> Result<u32> {
    Some(positive(value)?)
        .filter(|number| number.is_power_of_two())
        .ok_or_else(|| value.at().error("this must be a power of two"))
}

/// The runtime has more extensions than the kernel compiler knows, so only a near miss is refused here.
fn extension(value: Value<'_>) -> Result<String> {
    let (name, known) = (value.text()?, cacl_clc::ALL_EXTENSIONS);
    match crate::text::suggest(&name, known.iter().copied()) {
        Some(advice) if !known.contains(&name.as_str()) => {
            Err(value.at().error(format_args!("unknown extension `{name}`")).help(advice))
        }
        _ => Ok(name),
    }
}

pub fn extend(profile: &mut DeviceProfile, value: Value<'_>) -> Result {
    let table = value.table()?;
    let types = [
        ("cpu", DeviceType::Cpu),
        ("gpu", DeviceType::Gpu),
        ("accelerator", DeviceType::Accelerator),
    ];
    table.update("type", &mut profile.device_type, |value| value.choice(&types))?;
    table.update("name", &mut profile.name, Value::text)?;
    table.update("max-work-group-size", &mut profile.max_work_group_size, positive)?;
    table.update("local-memory", &mut profile.local_memory, |value| value.parsed(parse_bytes))?;
    table.update("global-memory", &mut profile.global_memory, |value| value.parsed(parse_bytes))?;
    table.update("sub-group-size", &mut profile.sub_group_size, power_of_two)?;
    profile.disable_extensions.extend(table.list("disable-extensions", extension)?);
    table.finish()
}
