//! `CMAKE_INSTALL_PREFIX` and the names of CMake's GNUInstallDirs, for templates.

use super::Defines;
use crate::error::{Error, Result};
use crate::files;
use camino::{Utf8Path, Utf8PathBuf};

/// The prefix as installed files know it.
pub fn install_prefix(flag: Option<&Utf8Path>, defines: &Defines) -> Result<Utf8PathBuf> {
    let defined = defines.get("CMAKE_INSTALL_PREFIX").map(Into::into);
    match flag.or(defined).unwrap_or("/usr/local".into()) {
        prefix if prefix == "" => Err(Error::usage("CMAKE_INSTALL_PREFIX is empty")),
        prefix => files::absolute(prefix),
    }
}

pub fn install_dirs(prefix: &Utf8Path, project: &str) -> Vec<(String, String)> {
    let documents = format!("share/doc/{project}");
    let directories = [
        ("BINDIR", "bin"),
        ("SBINDIR", "sbin"),
        ("LIBEXECDIR", "libexec"),
        ("SYSCONFDIR", "etc"),
        ("SHAREDSTATEDIR", "com"),
        ("LOCALSTATEDIR", "var"),
        ("RUNSTATEDIR", "var/run"),
        ("LIBDIR", "lib"),
        ("INCLUDEDIR", "include"),
        ("OLDINCLUDEDIR", "/usr/include"),
        ("DATAROOTDIR", "share"),
        ("DATADIR", "share"),
        ("INFODIR", "share/info"),
        ("LOCALEDIR", "share/locale"),
        ("MANDIR", "share/man"),
        ("DOCDIR", &documents),
    ];
    let mut values = vec![("CMAKE_INSTALL_PREFIX".to_owned(), prefix.to_string())];
    for (name, directory) in directories {
        // As in GNUInstallDirs, a system prefix keeps settings and state in /etc and /var.
        let is_state = directory.starts_with("etc") || directory.starts_with("var");
        let full = match prefix.as_str() {
            "/usr" if is_state => format!("/{directory}"),
            opt if is_state && opt.starts_with("/opt/") => format!("/{directory}{opt}"),
            _ => prefix.join(directory).into_string(),
        };
        values.push((format!("CMAKE_INSTALL_{name}"), directory.into()));
        values.push((format!("CMAKE_INSTALL_FULL_{name}"), full));
    }
    values
}
