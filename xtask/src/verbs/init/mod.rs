//! `init`: writes a small project whose check passes at once.

use crate::cli::Shared;
use crate::error::{Cannot, Error, Result};
use crate::files;
use crate::manifest::check_file_name;
use camino::Utf8Path;
use std::{fs::File, io::Write};

const FILES: [(&str, &str); 3] = [
    ("ca.toml", include_str!("ca.toml.in")),
    ("kernels/scale.cl", include_str!("scale.cl")),
    ("src/main.c", include_str!("main.c")),
];

pub fn init(shared: &Shared, directory: &Utf8Path, name: Option<&str>) -> Result {
    let directory =
        files::absolute(shared.manifest_path.as_deref().map_or(directory, files::parent))?;
    let name = name.or(directory.file_name()).unwrap_or("project");
    check_file_name(name)
        .map_err(|cause| Error::usage(cause).help("choose another with --name".to_owned()))?;
    let taken: Vec<_> = FILES
        .iter()
        .map(|(path, _)| *path)
        .filter(|path| directory.join(path).symlink_metadata().is_ok())
        .collect();
    if !taken.is_empty() {
        let error = Error::usage(format_args!(
            "{directory} already has {}, so nothing was written",
            taken.join(" and ")
        ));
        return Err(error.help("give another directory, as in `cacl init example`".to_owned()));
    }
    let quoted = toml::Value::from(name.replace('{', "{brace}")).to_string();
    for (path, text) in FILES {
        let path = directory.join(path);
        println!("write {path}");
        if !shared.dry_run {
            files::create_dir(files::parent(&path))?;
            let text = text.replace("name = \"example\"", &format!("name = {quoted}"));
            File::create_new(&path)
                .and_then(|mut file| file.write_all(text.as_bytes()))
                .cannot("write", &path)?;
        }
    }
    println!(
        "now run `cacl check` there, with --setup if this machine lacks clang or the OpenCL headers"
    );
    Ok(())
}
