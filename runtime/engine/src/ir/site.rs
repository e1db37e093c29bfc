//! Where an instruction came from, for findings and build errors.

use super::Site;
use cacl_protocol::Place;
use std::sync::Arc;

/// One instruction of the module. The scalar instructions that it splits into share its site.
#[derive(Clone, Debug, Default)]
pub struct SiteData {
    pub file: Option<Arc<str>>,
    pub line: u32,
    pub column: u32,
    pub function: Arc<str>,
    /// The call that the function was inlined at.
    pub caller: Option<Site>,
    pub opcode: Option<spirv::Op>,
    /// The instruction's position in its module.
    pub word: u32,
    /// For a memory access: its whole size, and the alignment that it relies on.
    pub bytes: u32,
    pub align: u32,
    /// While costs are counted: it moves events, which are in memory only for a detector's sake.
    pub moves_events: bool,
}

impl SiteData {
    /// The place without its callers.
    pub fn place(&self) -> Place {
        Place {
            file: self.file.as_deref().map(str::to_owned),
            line: self.line,
            column: self.column,
            function: self.function.to_string(),
            instruction: format!(
                "Op{:?} at word {}",
                self.opcode.unwrap_or(spirv::Op::Nop),
                self.word
            ),
            ..Place::default()
        }
    }
}
