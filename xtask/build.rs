//! Embeds the runtime's sources, so that an installed `cacl` can build its runtime anywhere.
//!
//! In the repository, which a git URL gives too, they are in `../runtime`. A package cannot hold
//! other crates, so there they are taken from the runtime's own packages, if those are unpacked
//! beside this one. Failing that, Cargo downloads them when the runtime is first built.

#[path = "src/runtime/sources.rs"]
mod sources;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, error::Error, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let own = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let parent = own.parent().ok_or("the package has no parent directory")?;
    let is_packaged = !parent.join("runtime/Cargo.toml").exists() || !own.ends_with("xtask");
    let parts =
        if is_packaged { parts_of_packages(parent) } else { sources::parts_of_repository(parent)? };
    println!("cargo::rerun-if-changed=build.rs");
    parts.iter().for_each(|part| println!("cargo::rerun-if-changed={}", part.display()));

    let mut hasher = DefaultHasher::new();
    let mut table = String::from("&[\n");
    for path in sources::files(parts)? {
        let name = path.strip_prefix(parent)?;
        (name, fs::read(&path)?).hash(&mut hasher);
        let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        table += &format!("({name:?}, include_bytes!({path:?})),\n");
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("bundle.rs"), table + "]")?;
    println!("cargo::rustc-env=CACL_BUNDLE_HASH={:016x}", hasher.finish());
    println!("cargo::rustc-env=CACL_HOST={}", env::var("TARGET")?);
    Ok(())
}

/// The package `cacl-runtime` of this version with its lock file, and those of cacl's other
/// packages that it depends on.
fn parts_of_packages(directory: &Path) -> Vec<PathBuf> {
    let package = |name: &str| directory.join(format!("{name}-{}", env!("CARGO_PKG_VERSION")));
    let runtime = package("cacl-runtime");
    let Ok(manifest) = fs::read_to_string(runtime.join("Cargo.toml")) else {
        return Vec::new();
    };
    // `cargo package` gives each dependency a table of its own.
    let names =
        manifest.lines().filter_map(|line| line.strip_prefix("[dependencies.")?.strip_suffix(']'));
    let crates =
        names.filter(|name| name.starts_with("cacl-")).map(package).chain([runtime.clone()]);
    let lock_file = Some(runtime.join("Cargo.lock")).filter(|file| file.exists());
    crates.flat_map(|it| sources::parts_of_crate(&it)).chain(lock_file).collect()
}
