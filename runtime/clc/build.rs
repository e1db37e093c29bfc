//! Hashes this crate's sources into `CACL_CLC_HASH`, so that any change to how kernels are compiled
//! makes the cached ones stale.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fs, io, path::Path};

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    hash_files(Path::new("src"), &mut hasher)?;
    println!("cargo::rustc-env=CACL_CLC_HASH={:016x}", hasher.finish());
    println!("cargo::rerun-if-changed=src");
    Ok(())
}

fn hash_files(dir: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    let paths = fs::read_dir(dir)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        match path.is_dir() {
            true => hash_files(&path, hasher)?,
            false => fs::read(path)?.hash(hasher),
        }
    }
    Ok(())
}
