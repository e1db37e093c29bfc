//! Rules that silence findings.

use crate::{Finding, Kind, Place};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// Silences the findings that match every field it gives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel: Option<String>,
    /// The last components of the source file's path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl Suppression {
    /// Either access of a race may match `file` and `line`, as their order is a matter of chance.
    pub fn matches(&self, finding: &Finding) -> bool {
        let anywhere = self.file.is_none() && self.line.is_none();
        // A rule for the host's file must not silence every kernel that is enqueued there.
        let mut places = finding.sides().chain(finding.places().filter(|it| !it.is_in_host()));
        self.kind.is_none_or(|kind| kind == finding.kind)
            && (self.kernel.is_none() || self.kernel == finding.kernel)
            && (anywhere || places.any(|place| self.covers(place)))
    }

    fn covers(&self, place: &Place) -> bool {
        let path = Path::new(place.file.as_deref().unwrap_or_default());
        self.line.is_none_or(|line| line == place.line)
            && self.file.as_ref().is_none_or(|tail| path.ends_with(tail))
    }
}
