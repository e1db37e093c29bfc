//! The kinds of finding, and sets of them.

use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    OutOfBounds,
    Divergence,
    Misaligned,
    /// A write to read-only memory, or a read of write-only memory.
    Access,
    Mapped,
    Released,
    Race,
    SameValueRace,
    #[serde(alias = "uninitialized")]
    Uninitialised,
    ApiError,
    Leak,
    /// A use of a result that OpenCL C leaves undefined, such as that of a division by zero.
    Arithmetic,
    SignedOverflow,
    Nan,
    CommandRace,
    AsyncCopy,
    /// Only a switch: it has indices checked against arrays that lie inside a larger object. What
    /// that finds is `OutOfBounds`.
    ArrayIndex,
}

const NAMES: [(Kind, &str); 17] = [
    (Kind::OutOfBounds, "out-of-bounds"),
    (Kind::Divergence, "divergence"),
    (Kind::Misaligned, "misaligned"),
    (Kind::Access, "access"),
    (Kind::Mapped, "mapped"),
    (Kind::Released, "released"),
    (Kind::Race, "race"),
    (Kind::SameValueRace, "same-value-race"),
    (Kind::Uninitialised, "uninitialised"),
    (Kind::ApiError, "api-error"),
    (Kind::Leak, "leak"),
    (Kind::Arithmetic, "arithmetic"),
    (Kind::SignedOverflow, "signed-overflow"),
    (Kind::Nan, "nan"),
    (Kind::CommandRace, "command-race"),
    (Kind::AsyncCopy, "async-copy"),
    (Kind::ArrayIndex, "array-index"),
];

impl Kind {
    /// What findings of this kind are about, in a few words.
    pub fn summary(self) -> &'static str {
        match self {
            Kind::OutOfBounds => "An access outside its buffer, variable or image",
            Kind::Divergence => "A barrier or collective that only part of a group reaches",
            Kind::Misaligned => "An access at an address that its type does not allow",
            Kind::Access => "A write to read-only memory, or a read of write-only memory",
            Kind::Mapped => "A command uses memory that the host has mapped",
            Kind::Released => "A command uses memory that the host has released",
            Kind::Race => "A data race between work-items",
            Kind::SameValueRace => "A race between writes of the same value",
            Kind::Uninitialised => "A use of a value that was never set",
            Kind::ApiError => "An OpenCL call failed",
            Kind::Leak => "An OpenCL object was never released",
            Kind::Arithmetic => "A use of a result that OpenCL C leaves undefined",
            Kind::SignedOverflow => "A use of a signed result that overflowed",
            Kind::Nan => "A use of a NaN or an infinity that came from finite inputs",
            Kind::CommandRace => "A race between commands, or between a command and the host",
            Kind::AsyncCopy => "A misuse of an asynchronous copy or of its event",
            Kind::ArrayIndex => "An index outside an array that lies within a larger object",
        }
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Whether a finding has two sides, of which the second is its first note.
    pub fn is_race(self) -> bool {
        matches!(self, Kind::Race | Kind::SameValueRace | Kind::CommandRace)
    }

    /// Advisory findings fail a check only when it asks for that.
    pub fn is_advisory(self) -> bool {
        matches!(self, Kind::ApiError | Kind::Leak)
    }

    /// Whether a finding of this kind fails a run. An advisory kind does so only if it is in the
    /// given set.
    pub fn fails(self, fail_on: Kinds) -> bool {
        !self.is_advisory() || fail_on.contains(self)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Kind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().replace("uninitialized", "uninitialised");
        let known = NAMES.iter().find(|(_, known)| *known == name);
        known.map(|(kind, _)| *kind).ok_or_else(|| {
            let names = NAMES.map(|(_, name)| name).join(", ");
            format!("`{name}` is not a kind of finding; the kinds are {names}")
        })
    }
}

/// The kinds to look for. The default holds the two that are always on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kinds(u32);

impl Default for Kinds {
    fn default() -> Self {
        Kinds(0).with(Kind::OutOfBounds).with(Kind::Divergence)
    }
}

impl Kinds {
    /// What `all` means. It leaves out the kinds that programs often cause on purpose.
    pub fn all() -> Self {
        const BY_NAME_ONLY: [Kind; 3] = [Kind::SameValueRace, Kind::SignedOverflow, Kind::Nan];
        let kinds = NAMES.iter().map(|(kind, _)| *kind);
        kinds.filter(|kind| !BY_NAME_ONLY.contains(kind)).fold(Kinds(0), Kinds::with)
    }

    #[must_use]
    pub fn with(self, kind: Kind) -> Self {
        Kinds(self.0 | 1 << kind as u32)
    }

    #[must_use]
    pub fn union(self, other: Kinds) -> Self {
        Kinds(self.0 | other.0)
    }

    pub fn contains(self, kind: Kind) -> bool {
        self.0 & 1 << kind as u32 != 0
    }

    pub fn contains_any(self, kinds: &[Kind]) -> bool {
        kinds.iter().any(|&kind| self.contains(kind))
    }
}

impl FromStr for Kinds {
    type Err = String;

    /// Reads a comma-separated list of kinds, `all` and `none`.
    fn from_str(text: &str) -> Result<Self, String> {
        text.split(',').try_fold(Kinds::default(), |kinds, word| match word.trim() {
            "" | "none" => Ok(kinds),
            "all" => Ok(kinds.union(Kinds::all())),
            name => Ok(kinds.with(name.parse()?)),
        })
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let present = NAMES.iter().filter(|(kind, _)| self.contains(*kind));
        f.write_str(&present.map(|(_, name)| *name).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_agree_with_json_and_parse_back() {
        for (kind, name) in NAMES {
            assert_eq!(kind.name(), name);
            assert_eq!(serde_json::to_value(kind).unwrap(), name);
            assert_eq!(name.parse(), Ok(kind));
        }
    }

    #[test]
    fn all_leaves_out_same_value_races_until_they_are_named() {
        assert!(!Kinds::all().contains(Kind::SameValueRace));
        let kinds: Kinds = "all, same-value-race".parse().unwrap();
        assert!(kinds.contains(Kind::SameValueRace));
        assert_eq!(kinds.to_string().parse(), Ok(kinds));
    }
}
