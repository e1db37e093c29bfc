//! Embeds the runtime's sources, so that an installed `cacl` can build its runtime anywhere.

#[path = "src/runtime/walk.rs"]
mod walk;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    let bundle = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("bundle");
    let mut hasher = DefaultHasher::new();
    let mut table = String::from("&[\n");
    for path in walk::files(&bundle)? {
        let name = path.strip_prefix(&bundle)?;
        (name, fs::read(&path)?).hash(&mut hasher);
        table += &format!("({name:?}, include_bytes!({path:?})),\n");
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("bundle.rs"), table + "]")?;
    println!("cargo::rerun-if-changed=bundle");
    println!("cargo::rustc-env=CACL_BUNDLE_HASH={:016x}", hasher.finish());
    println!("cargo::rustc-env=CACL_HOST={}", env::var("TARGET")?);
    Ok(())
}
