//! The name under which a recording stores some bytes.

use serde::{Deserialize, Serialize};
use std::fmt;

const DIGITS: usize = 32;

/// The XXH3 hash of 128 bits, written in hexadecimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Digest(u128);

impl Digest {
    pub fn of(bytes: &[u8]) -> Digest {
        Digest(xxhash_rust::xxh3::xxh3_128(bytes))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:0DIGITS$x}", self.0)
    }
}

impl From<Digest> for String {
    fn from(digest: Digest) -> String {
        digest.to_string()
    }
}

impl TryFrom<String> for Digest {
    type Error = String;

    fn try_from(text: String) -> Result<Digest, String> {
        let number = u128::from_str_radix(&text, 16).ok().filter(|_| text.len() == DIGITS);
        number.map(Digest).ok_or_else(|| format!("`{text}` is not {DIGITS} hexadecimal digits"))
    }
}
