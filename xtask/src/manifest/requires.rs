//! `requires`: what a check needs of a device.

use super::reader::Value;
use crate::error::Result;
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
