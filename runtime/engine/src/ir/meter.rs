//! The source's operations, as they are listed for counting a kernel's costs.

use super::SiteData;
use cacl_protocol::costs::{Cost, Position};

/// `Action::Count` names a meter by this plus its index. Lower numbers are coverage counters.
pub const FIRST_METER: u32 = 1 << 31;

/// The operations of one work-item in a straight run of the source's instructions. Loads and stores
/// are not listed: their address space may be unknown until they run.
pub type Meter = Vec<Cost>;

impl SiteData {
    pub fn position(&self) -> Position {
        Position { file: self.file.clone(), line: self.line, column: self.column }
    }
}
