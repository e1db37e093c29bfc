//! The systems' package managers, and what each calls the packages that any project needs.

use crate::host::{find_program, user_id};
use crate::text::words;

pub struct Manager {
    /// Its key in a `[[prerequisite]]`.
    pub key: &'static str,
    pub install: &'static str,
    /// In the order of `Need`.
    pub packages: [&'static str; 5],
}

#[derive(Clone, Copy)]
pub enum Need {
    C,
    Cxx,
    Headers,
    Loader,
    PkgConfig,
}

pub const MANAGERS: [Manager; 6] = [
    Manager {
        key: "apt",
        install: "apt-get install -y",
        packages: ["build-essential", "g++", "opencl-headers", "ocl-icd-opencl-dev", "pkg-config"],
    },
    Manager {
        key: "dnf",
        install: "dnf install -y",
        packages: ["gcc", "gcc-c++", "opencl-headers", "ocl-icd-devel", "pkgconf-pkg-config"],
    },
    Manager {
        key: "pacman",
        install: "pacman -S --needed --noconfirm",
        packages: ["gcc", "gcc", "opencl-headers", "ocl-icd", "pkgconf"],
    },
    Manager {
        key: "zypper",
        install: "zypper install -y",
        packages: ["gcc", "gcc-c++", "opencl-headers", "ocl-icd-devel", "pkgconf-pkg-config"],
    },
    Manager {
        key: "apk",
        install: "apk add",
        packages: ["build-base", "g++", "opencl-headers", "opencl-icd-loader-dev", "pkgconf"],
    },
    Manager {
        key: "brew",
        install: "brew install",
        packages: ["llvm", "llvm", "opencl-headers", "opencl-icd-loader", "pkgconf"],
    },
];

/// The manager's position in `MANAGERS`.
pub fn manager() -> Option<usize> {
    MANAGERS
        .iter()
        .position(|manager| manager.install.split(' ').next().and_then(find_program).is_some())
}

pub fn as_root(command: Vec<String>) -> Vec<String> {
    if user_id() == 0 || command[0] == "brew" {
        command
    } else {
        [words!["sudo"], command].concat()
    }
}
