//! `requires` and `device`: what a check needs of a device, and the device that the runtime plays.

use super::reader::Value;
use crate::error::Result;
use cacl_protocol::{DeviceProfile, DeviceType};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DeviceKind {
    Cpu,
    Gpu,
    Accelerator,
    Custom,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ByteOrder {
    Little,
    Big,
}

#[derive(Clone, Copy, PartialEq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QueueMode {
    OutOfOrder,
    Profiling,
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub struct Version(pub u8, pub u8);

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
        match (major.parse(), minor.parse()) {
            (Ok(major @ 1..=9), Ok(minor)) => Ok(Version(major, minor)),
            _ => Err(format!("`{text}` is not an OpenCL version such as 1.2")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Requirements {
    pub kinds: Vec<DeviceKind>,
    pub extensions: Vec<String>,
    pub byte_order: Option<ByteOrder>,
    pub queue: Vec<QueueMode>,
    pub gl_sharing: bool,
    pub version: Option<Version>,
    pub compiler: bool,
    pub spirv: bool,
    pub images: bool,
}

impl Requirements {
    pub fn extend(&mut self, value: Value<'_>) -> Result {
        let table = value.table()?;
        let kinds = table.list("type", Value::flag_value)?;
        if !kinds.is_empty() {
            self.kinds = kinds;
        }
        self.extensions.extend(table.list("extensions", Value::text)?);
        table.update("byte-order", &mut self.byte_order, Value::flag_value::<ByteOrder>)?;
        self.queue.extend(table.list("queue", Value::flag_value::<QueueMode>)?);
        table.update("gl-sharing", &mut self.gl_sharing, Value::boolean)?;
        table.update("version", &mut self.version, |value| value.parsed(Version::from_str))?;
        table.update("compiler", &mut self.compiler, Value::boolean)?;
        table.update("spirv", &mut self.spirv, Value::boolean)?;
        table.update("images", &mut self.images, Value::boolean)?;
        table.finish()
    }
}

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

pub fn extend_profile(profile: &mut DeviceProfile, value: Value<'_>) -> Result {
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
