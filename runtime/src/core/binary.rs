//! Compiled code, and the stored form that `CL_PROGRAM_BINARIES` gives it.
//!
//! The form is described in `docs/runtime.md`. Every later release must read version 1.

use super::record::Recipe;
use super::settings::settings;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

const MAGIC: &[u8; 8] = b"CACLPROG";
const VERSION: u32 = 1;
const UNIFORM_WORK_GROUPS: u32 = 1;
const NO_ARGUMENT_INFO: u32 = 2;
const HAS_TEXTS: u32 = 4;

pub type SpecConstants = BTreeMap<u32, Vec<u8>>;

/// SPIR-V modules that are still to be linked, so a binary runs on any machine.
#[derive(Clone)]
pub struct Binary {
    pub kind: cl_program_binary_type,
    pub uniform_work_groups: bool,
    /// Compiled from source without `-cl-kernel-arg-info`.
    pub no_argument_info: bool,
    pub units: Vec<Unit>,
}

#[derive(Clone)]
pub struct Unit {
    pub spirv: Arc<[u8]>,
    pub constants: SpecConstants,
    /// The sources that exist only in memory, by name, for findings to quote.
    pub texts: Vec<(String, Arc<[u8]>)>,
    /// Present while launches are recorded. It is not stored.
    pub recipe: Option<Arc<Recipe>>,
}

impl Binary {
    pub fn to_bytes(&self) -> Vec<u8> {
        fn put(body: &mut Vec<u8>, number: usize) {
            body.extend((number as u32).to_le_bytes());
        }
        fn put_bytes(body: &mut Vec<u8>, bytes: &[u8]) {
            put(body, bytes.len());
            body.extend(bytes);
        }
        // Under the tool, the source texts are stored too. Applications cache binaries, and a
        // finding in a cached one must still be traced to its source.
        let has_texts = settings().sources.is_some();
        let flags = u32::from(has_texts) * HAS_TEXTS
            + u32::from(self.uniform_work_groups) * UNIFORM_WORK_GROUPS
            + u32::from(self.no_argument_info) * NO_ARGUMENT_INFO;
        let mut body = [self.kind, flags].map(u32::to_le_bytes).concat();
        put(&mut body, self.units.len());
        for unit in &self.units {
            put_bytes(&mut body, &unit.spirv);
            put(&mut body, unit.constants.len());
            for (id, value) in &unit.constants {
                put(&mut body, *id as usize);
                put_bytes(&mut body, value);
            }
            if has_texts {
                put(&mut body, unit.texts.len());
                for (name, text) in &unit.texts {
                    put_bytes(&mut body, name.as_bytes());
                    put_bytes(&mut body, text);
                }
            }
        }
        let checksum = xxh3_64(&body).to_le_bytes();
        [MAGIC, &VERSION.to_le_bytes()[..], &checksum, &body].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Binary, String> {
        let mut reader =
            Reader(bytes.strip_prefix(MAGIC).ok_or("it is not a cacl program binary")?);
        let version = reader.number()?;
        if version != VERSION {
            return Err(format!(
                "it has format version {version}, and this release reads {VERSION}"
            ));
        }
        if reader.take(8)? != xxh3_64(reader.0).to_le_bytes() {
            return Err("it is truncated or damaged: the checksum differs".into());
        }
        let (kind, flags) = (reader.number()?, reader.number()?);
        let mut units = Vec::new();
        for _ in 0..reader.number()? {
            let spirv = reader.bytes()?.into();
            let mut constants = SpecConstants::new();
            for _ in 0..reader.number()? {
                constants.insert(reader.number()?, reader.bytes()?.to_vec());
            }
            let mut texts = Vec::new();
            for _ in 0..if flags & HAS_TEXTS != 0 { reader.number()? } else { 0 } {
                texts.push((
                    String::from_utf8_lossy(reader.bytes()?).into(),
                    reader.bytes()?.into(),
                ));
            }
            units.push(Unit { spirv, constants, texts, recipe: None });
        }
        let known_kind = matches!(
            kind,
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
                | CL_PROGRAM_BINARY_TYPE_LIBRARY
                | CL_PROGRAM_BINARY_TYPE_EXECUTABLE
        );
        let known_flags = flags & !(UNIFORM_WORK_GROUPS | NO_ARGUMENT_INFO | HAS_TEXTS) == 0;
        if !known_kind || !known_flags || units.is_empty() || !reader.0.is_empty() {
            return Err("it is damaged: its fields make no program".into());
        }
        Ok(Binary {
            kind,
            uniform_work_groups: flags & UNIFORM_WORK_GROUPS != 0,
            no_argument_info: flags & NO_ARGUMENT_INFO != 0,
            units,
        })
    }
}

struct Reader<'a>(&'a [u8]);

const TRUNCATED: &str = "it is truncated";

impl<'a> Reader<'a> {
    fn take(&mut self, size: usize) -> Result<&'a [u8], &'static str> {
        self.0.split_off(..size).ok_or(TRUNCATED)
    }

    fn number(&mut self) -> Result<u32, &'static str> {
        let bytes = self.take(4)?.first_chunk().ok_or(TRUNCATED)?;
        Ok(u32::from_le_bytes(*bytes))
    }

    fn bytes(&mut self) -> Result<&'a [u8], &'static str> {
        let size = self.number()?;
        self.take(size as usize)
    }
}
