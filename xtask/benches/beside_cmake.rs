//! Times cacl beside CMake with Ninja on one generated project, and prints the ratios.
//!
//! `cargo bench -p cacl` takes 200 executables over 10 libraries, then ten times that. Numbers
//! after `--` choose other sizes.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const EXECUTABLES_PER_LIBRARY: usize = 20;

/// Both descriptions give the same compiler flags, and link to the system's loader.
fn generate(root: &Path, executables: usize) -> Result {
    let libraries = executables.div_ceil(EXECUTABLES_PER_LIBRARY);
    let mut manifest = String::from("project.name = 'bench'\ncl.link = 'loader'\n");
    let mut lists = String::from(
        "cmake_minimum_required(VERSION 3.16)\nproject(bench C)\nset(CMAKE_C_STANDARD 11)\n\
         add_compile_options(-g -fPIC)\nadd_compile_definitions(CL_TARGET_OPENCL_VERSION=300)\n",
    );
    for n in 0..libraries {
        let directory = root.join(format!("lib{n}"));
        fs::create_dir_all(&directory)?;
        fs::write(directory.join(format!("lib{n}.h")), format!("int platforms{n}(void);\n"))?;
        let body = "cl_uint count = 0; clGetPlatformIDs(0, 0, &count); return count;";
        fs::write(
            directory.join("lib.c"),
            format!(
                "#include <CL/cl.h>\n#include \"lib{n}.h\"\nint platforms{n}(void) {{ {body} }}\n"
            ),
        )?;
        manifest += &format!(
            "[[library]]\nname = 'lib{n}'\nsources = ['lib{n}/lib.c']\npublic-includes = ['lib{n}']\n"
        );
        lists += &format!(
            "add_library(lib{n} STATIC lib{n}/lib.c)\ntarget_include_directories(lib{n} PUBLIC lib{n})\n"
        );
    }
    fs::create_dir_all(root.join("src"))?;
    for n in 0..executables {
        let library = n % libraries;
        let source = format!(
            "#include <stdio.h>\n#include \"lib{library}.h\"\nint main(void) {{ return printf(\"%d\\n\", platforms{library}()) < 0; }}\n"
        );
        fs::write(root.join(format!("src/app{n}.c")), source)?;
        manifest += &format!(
            "[[executable]]\nname = 'app{n}'\nsources = ['src/app{n}.c']\nlibraries = ['lib{library}']\n"
        );
        lists += &format!(
            "add_executable(app{n} src/app{n}.c)\ntarget_link_libraries(app{n} PRIVATE lib{library} OpenCL)\n"
        );
    }
    fs::write(root.join("ca.toml"), manifest)?;
    Ok(fs::write(root.join("CMakeLists.txt"), lists)?)
}

/// In milliseconds.
fn time(root: &Path, commands: &[&[&str]]) -> Result<f64> {
    let started = Instant::now();
    for argv in commands {
        let output =
            Command::new(argv[0]).args(&argv[1..]).current_dir(root).stdin(Stdio::null()).output();
        let output = output.map_err(|cause| format!("cannot start {}: {cause}", argv[0]))?;
        if !output.status.success() {
            return Err(format!(
                "{argv:?} failed:\n{}",
                String::from_utf8_lossy(&[output.stdout, output.stderr].concat())
            )
            .into());
        }
    }
    Ok(started.elapsed().as_secs_f64() * 1000.0)
}

fn compare(executables: usize) -> Result {
    let directory = tempfile::tempdir()?;
    let root = directory.path();
    generate(root, executables)?;
    let jobs = format!("-j{}", std::thread::available_parallelism()?);
    let cacl: &[&str] = &[env!("CARGO_BIN_EXE_cacl"), "build", "--build-dir", "by-cacl", &jobs];
    let configure: &[&str] = &["cmake", "-S", ".", "-B", "by-cmake", "-G", "Ninja"];
    let ninja: &[&str] = &["ninja", "-C", "by-cmake", &jobs];
    // The runtime is built once for the machine, as CMake itself was.
    time(root, &[&[cacl, &["CL"]].concat()])?;

    let clean = || -> Result {
        let built = ["by-cacl", "by-cmake"].map(|name| root.join(name));
        Ok(built.iter().filter(|path| path.exists()).try_for_each(fs::remove_dir_all)?)
    };
    let edit = || -> Result {
        let path = root.join("src/app0.c");
        Ok(fs::write(&path, fs::read_to_string(&path)? + "\n")?)
    };
    let measure =
        |name: &str, runs: usize, prepare: &dyn Fn() -> Result, peer: &[&[&str]]| -> Result {
            let mut times = [Vec::new(), Vec::new()];
            for _ in 0..runs {
                prepare()?;
                times[0].push(time(root, &[cacl])?);
                times[1].push(time(root, peer)?);
            }
            let [ours, theirs] = times.map(|mut times| {
                times.sort_by(f64::total_cmp);
                times[runs / 2]
            });
            println!("| {executables} | {name} | {ours:.1} | {theirs:.1} | {:.2} |", theirs / ours);
            Ok(())
        };
    measure("clean build", if executables > 500 { 1 } else { 3 }, &clean, &[configure, ninja])?;
    measure("nothing to do", 21, &|| Ok(()), &[ninja])?;
    measure("one file edited", 11, &edit, &[ninja])
}

fn main() -> Result {
    let sizes: Vec<usize> = env::args().filter_map(|word| word.parse().ok()).collect();
    println!(
        "| executables | build | cacl, ms | CMake + Ninja, ms | times as fast |\n|---|---|---|---|---|"
    );
    if sizes.is_empty() { vec![200, 2000] } else { sizes }.into_iter().try_for_each(compare)
}
