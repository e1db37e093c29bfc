//! Compiled sources on disk. Whatever goes wrong here is a miss, never an error.
//!
//! An entry is a checksum, a line of JSON and the module. It is written under another name and
//! renamed, so processes share the cache without locks.

use crate::{Compiled, module};
use serde::{Deserialize, Serialize};
use std::{
    cmp::Reverse,
    env,
    fs::{self, File},
    hash::Hash,
    io::Write,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

const DEFAULT_MEGABYTES: u64 = 512;
/// The cache has this many directories, each with its share of the size. Making room for an entry
/// then means listing only one of them.
const SHARDS: u64 = 64;
/// File times lag behind the clock by up to a kernel tick.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

#[derive(Clone, Debug)]
pub struct Cache {
    pub directory: PathBuf,
    pub max_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    compiled: Compiled,
    search_dirs: Vec<PathBuf>,
    /// One for each of `compiled.includes`.
    hashes: Vec<u128>,
}

pub fn key(inputs: &impl Hash) -> u128 {
    let mut hasher = Xxh3::new();
    inputs.hash(&mut hasher);
    hasher.digest128()
}

/// Whether the text can compile differently though no file that it read has changed.
pub fn is_volatile(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let names = ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include"];
    names.iter().any(|name| text.contains(name))
}

impl Cache {
    /// `cacl/kernels` in the user's cache directory, unless `CACL_CACHE_SIZE` is 0 megabytes.
    pub fn from_environment() -> Option<Self> {
        let size = env::var("CACL_CACHE_SIZE").ok();
        let megabytes = size.and_then(|size| size.trim().parse().ok());
        let megabytes: u64 = megabytes.unwrap_or(DEFAULT_MEGABYTES);
        let base = cacl_protocol::user_cache_dir()?;
        (megabytes > 0).then(|| Cache {
            directory: base.join("kernels"),
            max_bytes: megabytes.saturating_mul(1 << 20),
        })
    }

    fn path(&self, key: u128) -> PathBuf {
        let shard = key as u64 % SHARDS;
        self.directory.join(format!("{shard:02x}/{key:032x}"))
    }

    pub(crate) fn load(&self, key: u128, search_dirs: &[PathBuf]) -> Option<Compiled> {
        let path = self.path(key);
        let bytes = fs::read(&path).ok()?;
        let (checksum, body) = bytes.split_first_chunk()?;
        (u128::from_le_bytes(*checksum) == xxh3_128(body) ^ key).then_some(())?;
        let (json, spirv) = body.split_at(body.iter().position(|&byte| byte == b'\n')? + 1);
        let entry: Entry = serde_json::from_slice(json).ok()?;
        let mut compiled = entry.compiled;
        let hashes = compiled.includes.iter().map(|file| hash_of(file));
        let is_current = (compiled.includes.is_empty() || entry.search_dirs == search_dirs)
            && hashes.eq(entry.hashes.into_iter().map(Some))
            && !compiled.shadows.iter().any(|path| path.exists());
        is_current.then_some(())?;
        compiled.words = module::read_module(spirv).ok()?;
        // Marks the entry as used, for eviction. Windows allows that only to a writer.
        let file = File::options().write(true).open(path);
        let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        Some(compiled)
    }

    pub(crate) fn store(
        &self,
        key: u128,
        search_dirs: &[PathBuf],
        compiled: &Compiled,
        started: SystemTime,
    ) -> Option<()> {
        // If a header was saved while clang ran, we can't tell which text clang read, so nothing is
        // stored.
        let settled_hash = |file: &PathBuf| {
            let hash = hash_of(file)?;
            let modified = fs::metadata(file).ok()?.modified().ok()?;
            (modified + CLOCK_SLACK < started).then_some(hash)
        };
        let hashes = compiled.includes.iter().map(settled_hash);
        let entry = Entry {
            hashes: hashes.collect::<Option<_>>()?,
            compiled: compiled.clone(),
            search_dirs: search_dirs.to_vec(),
        };
        let mut body = serde_json::to_vec(&entry).ok()?;
        body.push(b'\n');
        body.extend(module::to_bytes(&compiled.words));
        let bytes = [&(xxh3_128(&body) ^ key).to_le_bytes()[..], &body].concat();

        let room = (self.max_bytes / SHARDS).checked_sub(bytes.len() as u64)?;
        let path = self.path(key);
        let shard = path.parent()?;
        fs::create_dir_all(shard).ok()?;
        evict(shard, room)?;
        let mut file = tempfile::NamedTempFile::new_in(shard).ok()?;
        file.write_all(&bytes).ok()?;
        file.persist(&path).ok().map(drop)
    }
}

fn hash_of(header: &Path) -> Option<u128> {
    let text = fs::read(header).ok()?;
    (!is_volatile(&text)).then(|| xxh3_128(&text))
}

/// Removes the least recently used files until the rest fit in `room` bytes.
fn evict(shard: &Path, room: u64) -> Option<()> {
    let files = fs::read_dir(shard).ok()?.filter_map(|file| {
        let file = file.ok()?;
        let metadata = file.metadata().ok()?;
        Some((Reverse(metadata.modified().ok()?), metadata.len(), file.path()))
    });
    let mut newest_first: Vec<_> = files.collect();
    newest_first.sort();
    let mut total = 0;
    for (_, size, path) in newest_first {
        total += size;
        if total > room {
            let _ = fs::remove_file(path);
        }
    }
    Some(())
}
