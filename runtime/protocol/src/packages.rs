//! The systems' package managers, and what each calls the packages that cacl needs. The tool
//! installs them for `--setup`, and the runtime names them when a program is missing.

#[derive(Clone, Copy)]
pub enum Package {
    CCompiler,
    CxxCompiler,
    OpenClHeaders,
    IcdLoader,
    PkgConfig,
    Clang,
    SpirvTools,
}

pub struct PackageManager {
    /// Its key in a `[[prerequisite]]`.
    pub key: &'static str,
    /// The command that the packages' names are appended to.
    pub install: &'static str,
    pub needs_root: bool,
    /// In the order of `Package`. A name is empty if there is no such package.
    packages: [&'static str; 7],
}

pub const PACKAGE_MANAGERS: &[PackageManager] = &[
    PackageManager {
        key: "apt",
        install: "apt-get install -y",
        needs_root: true,
        packages: [
            "build-essential",
            "g++",
            "opencl-headers",
            "ocl-icd-opencl-dev",
            "pkg-config",
            "clang",
            "spirv-tools",
        ],
    },
    PackageManager {
        key: "dnf",
        install: "dnf install -y",
        needs_root: true,
        packages: [
            "gcc",
            "gcc-c++",
            "opencl-headers",
            "ocl-icd-devel",
            "pkgconf-pkg-config",
            "clang",
            "spirv-tools",
        ],
    },
    PackageManager {
        key: "pacman",
        install: "pacman -S --needed --noconfirm",
        needs_root: true,
        packages: ["gcc", "gcc", "opencl-headers", "ocl-icd", "pkgconf", "clang", "spirv-tools"],
    },
    PackageManager {
        key: "zypper",
        install: "zypper install -y",
        needs_root: true,
        packages: [
            "gcc",
            "gcc-c++",
            "opencl-headers",
            "ocl-icd-devel",
            "pkgconf-pkg-config",
            "clang",
            "spirv-tools",
        ],
    },
    PackageManager {
        key: "apk",
        install: "apk add",
        needs_root: true,
        packages: [
            "build-base",
            "g++",
            "opencl-headers",
            "opencl-icd-loader-dev",
            "pkgconf",
            "clang",
            "spirv-tools",
        ],
    },
    PackageManager {
        key: "brew",
        install: "brew install",
        needs_root: false,
        packages: [
            "llvm",
            "llvm",
            "opencl-headers",
            "opencl-icd-loader",
            "pkgconf",
            "llvm",
            "spirv-tools",
        ],
    },
    PackageManager {
        key: "winget",
        install: "winget install --exact --source winget",
        needs_root: false,
        packages: ["", "", "", "", "", "LLVM.LLVM", "KhronosGroup.VulkanSDK"],
    },
];

impl PackageManager {
    /// The first whose program is installed. On Windows a `pacman` is MSYS2's, whose names differ.
    pub fn find(is_installed: impl Fn(&str) -> bool) -> Option<&'static Self> {
        let mut native = PACKAGE_MANAGERS.iter().filter(|it| (it.key == "winget") == cfg!(windows));
        native.find(|it| it.install.split(' ').next().is_some_and(&is_installed))
    }

    pub fn name_of(&self, package: Package) -> Option<&'static str> {
        Some(self.packages[package as usize]).filter(|name| !name.is_empty())
    }
}
