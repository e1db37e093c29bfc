//! The three link modes, the runtime's libraries and the environment that hides other drivers.

use crate::sandbox::*;

fn project(more: &str) -> Sandbox {
    let manifest = executable("platforms", "")
        + "[[check]]\nname = 'one'\ncommand = ['platforms']\nfail-pattern = 'Portable'\n"
        + more;
    Sandbox::new(&manifest, &[("platforms.c", PLATFORMS)])
}

/// The OpenCL libraries that a program needs.
fn needs(project: &Sandbox, program: &str) -> Vec<&'static str> {
    let section = project.dynamic_section(program).stdout;
    ["libCL.so.1", "libOpenCL.so.1"]
        .into_iter()
        .filter(|name| section.contains(&format!("[{name}]")))
        .collect()
}

const MODES: [(&str, &[&str]); 3] =
    [("direct", &["libCL.so.1"]), ("loader", &["libOpenCL.so.1"]), ("static", &[])];

#[test]
fn each_mode_links_its_library_and_sees_only_our_platform() {
    assert!(std::path::Path::new(POCL).exists(), "this test needs PoCL installed");
    let project =
        project("[[executable]]\nname = 'fixed'\nsources = ['platforms.c']\nlink = 'direct'");
    let inherited = [
        ("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"),
        ("OCL_ICD_FILENAMES", "libpocl.so.2"),
        ("OPENCL_LAYERS", "absent.so"),
    ];
    for (mode, libraries) in MODES {
        project.cacl(&["build", "--link", mode]).ok();
        project.cacl_with(&inherited, &["check", "--link", mode]).ok();
        assert_eq!(needs(&project, "build/bin/platforms"), libraries);
        assert_eq!(needs(&project, "build/bin/fixed"), ["libCL.so.1"]);
    }
    assert_eq!(
        project.cacl(&["check", "--link", "all"]).ok().results(),
        ["PASS one (direct)", "PASS one (loader)", "PASS one (static)"]
    );
    assert!(project.cacl(&["check", "--link", "static,direct"]).ok().steps().is_empty());
}

#[test]
fn the_old_switches_keep_their_precedence() {
    let project = project("[cl]\nlink = 'loader'");
    let (loader, fixed) = ("-DCA_CL_ENABLE_ICD_LOADER=ON", "-DCA_CL_TEST_STATIC_LIB=1");
    for (flags, mode) in [
        (vec![], 1),
        (vec!["-DCA_CL_ENABLE_ICD_LOADER=OFF"], 0),
        (vec![loader, fixed], 2),
        (vec![fixed, "--link=loader"], 1),
    ] {
        project.cacl(&[vec!["build"], flags].concat()).ok();
        assert_eq!(needs(&project, "build/bin/platforms"), MODES[mode].1);
    }
}

#[test]
fn a_rust_program_follows_the_mode_and_its_sources() {
    let manifest = "[[library]]\nname = 'c'\nsources = ['c.c']\n[[executable]]\nname = 'rusty'\npackage = 'host'\nlibraries = ['c']";
    let main = r#"mod n;
        #[link(name = "OpenCL")]
        extern "C" { fn clGetPlatformIDs(room: u32, out: usize, count: &mut u32) -> i32; static from_c: u32; }
        fn main() { let mut count = 0; unsafe { clGetPlatformIDs(0, 0, &mut count); print!("{}", count + n::N + from_c) } }"#;
    let package = "[package]\nname = 'host'\nedition = '2021'\n[workspace]";
    let files = [
        ("host/Cargo.toml", package),
        ("host/src/main.rs", main),
        ("host/src/n.rs", "pub const N: u32 = 10;"),
        ("c.c", "int from_c = 100;"),
    ];
    let project = Sandbox::new(manifest, &files);
    for (mode, libraries) in MODES.into_iter().rev() {
        assert_eq!(project.cacl(&["run", "--link", mode, "--", "rusty"]).ok().stdout, "111");
        assert_eq!(needs(&project, "build/bin/rusty"), libraries);
    }
    project.cacl(&["build"]).ok().says("nothing to do");
    project.write("host/src/n.rs", "pub const N: u32 = 20;");
    assert_eq!(project.cacl(&["run", "--", "rusty"]).ok().stdout, "121");
    project.write("c.c", "int from_c = 200;");
    assert_eq!(project.cacl(&["run", "--", "rusty"]).ok().stdout, "221");
}

#[test]
fn the_runtime_has_versioned_symbols_that_bind_to_itself_under_any_name() {
    let project = project("");
    project.cacl(&["check", "-DCA_CL_LIBRARY_NAME=Mine", "-DCA_CL_LIBRARY_VERSION=4.2"]).ok();
    assert_eq!(
        project.read("build/share/OpenCL/vendors/Mine.icd"),
        project.text_path("build/lib/libMine.so") + "\n"
    );
    std::fs::rename(project.path("build/lib/libMine.so.4.2"), project.path("renamed.so")).unwrap();
    project.cacl(&["build", "--link", "loader"]).ok();
    assert!(!project.has("build/lib/libMine.so.4"));
    for (file, soname) in
        [("renamed.so", "[libMine.so.4]"), ("build/lib/libCL.so.1.0", "[libCL.so.1]")]
    {
        project.dynamic_section(file).says(soname);
        project
            .tool("readelf", &["-W", "--dyn-syms", file])
            .says("clGetPlatformIDs@@OPENCL_1.0")
            .says("clCreateProgramWithIL@@OPENCL_2.1");
        let relocations = project.tool("readelf", &["-W", "-r", file]).ok().stdout;
        assert!(!relocations.contains("@@OPENCL"), "{relocations}");
    }
    let globals =
        project.tool("nm", &["-g", "--defined-only", "-j", "build/lib/libCL.a"]).ok().stdout;
    assert!(
        globals
            .lines()
            .all(|name| name.is_empty() || name.starts_with("cl") || name.ends_with(':')),
        "{globals}"
    );

    project
        .tool(
            "sh",
            &["-c", "mkdir as-loader; ln -s ../build/lib/libCL.so as-loader/libOpenCL.so.1"],
        )
        .ok();
    Run::of(project.command("build/bin/platforms", &[]).env("LD_LIBRARY_PATH", "as-loader"))
        .ok()
        .never_says("version")
        .never_says("Portable");
}

#[test]
fn run_env_and_check_agree_and_suit_both_loaders() {
    let show = "env | grep -E '^(OCL_ICD|OPENCL_|PATH=)' | sort";
    let project = project(&check("show", &format!("{show} > seen.txt"), ""));
    project.cacl(&["check", "show", "--link", "loader"]).ok();
    let seen = project.read("seen.txt");
    assert_eq!(
        project.cacl(&["run", "--link", "loader", "--", "sh", "-c", show]).ok().stdout,
        seen
    );
    let script = project.cacl(&["env", "--link", "loader"]).ok().stdout;
    assert_eq!(project.tool("sh", &["-c", &(script.clone() + show)]).ok().stdout, seen);
    // Khronos's loader reads both, and would list two platforms if the paths differed.
    project
        .tool(
            "sh",
            &[
                "-c",
                &(script + "test \"$(cat \"$OCL_ICD_VENDORS\"*.icd)\" = \"$OCL_ICD_FILENAMES\""),
            ],
        )
        .ok();
}

#[test]
fn a_target_without_opencl_is_told_why_it_does_not_link() {
    let project = Sandbox::new(&executable("a", "link = 'none'"), &[("a.c", PLATFORMS)]);
    project.cacl(&["build"]).exits(1).says("clGetPlatformIDs").says("link = \"none\"");
}

#[test]
fn this_repositorys_own_checks_pass_in_every_mode_and_on_pocl() {
    let manifest = format!("--manifest-path={}/ca.toml", repository().display());
    let build_dir = format!("--build-dir={}/root-checks", env!("CARGO_TARGET_TMPDIR"));
    let check =
        |args: &[&str]| Sandbox::empty().cacl(&[&["check", &manifest, &build_dir], args].concat());
    check(&["--link=all", "--detect=all", "--fail-on=all"])
        .ok()
        .says("(static)")
        .says(" 0 skipped");
    check(&["--icd", POCL]).ok();
}

#[test]
fn a_program_and_its_shared_library_see_one_runtime_in_every_mode() {
    let manifest = "[[library]]\nname = 'l'\nkind = 'shared'\nsources = ['l.c']\n[[check]]\nname = 'a'\ncommand = ['a']\n".to_owned() + &executable("a", "libraries = 'l'");
    let first = |name| {
        format!(
            "#include <CL/cl.h>\ncl_platform_id {name}(void) {{ cl_platform_id p = 0; clGetPlatformIDs(1, &p, 0); return p; }}\n"
        )
    };
    let main = first("mine")
        + "cl_platform_id theirs(void); int main(void) { return !mine() || mine() != theirs(); }";
    Sandbox::new(&manifest, &[("l.c", &first("theirs")), ("a.c", &main)])
        .cacl(&["check", "--link", "all"])
        .ok();
}

#[test]
fn a_vendors_unversioned_loader_on_the_library_path_does_not_break_the_link() {
    let manifest = "cl.link = 'loader'\n[[library]]\nname = 'l'\nkind = 'shared'\nsources = 'l.c'\n"
        .to_owned() + &executable("a", "link = 'none'\nlibraries = 'l'");
    let files = [
        (
            "l.c",
            "#include <CL/cl.h>\nint l(void) { cl_uint n; return clGetPlatformIDs(0, 0, &n); }",
        ),
        ("a.c", "int l(void); int main(void) { return l(); }"),
        ("vendor/v.c", "int clGetPlatformIDs(void) { return 0; }"),
    ];
    let project = Sandbox::new(&manifest, &files);
    project
        .tool(
            "cc",
            &[
                "-shared",
                "-fPIC",
                "-Wl,-soname=libOpenCL.so.1",
                "vendor/v.c",
                "-o",
                "vendor/libOpenCL.so.1",
            ],
        )
        .ok();
    project.cacl_with(&[("LD_LIBRARY_PATH", &project.text_path("vendor"))], &["build"]).ok();
    project.dynamic_section("build/bin/a").never_says("libOpenCL");
}

#[test]
fn a_project_below_a_name_that_the_dynamic_linker_replaces_works_in_every_mode() {
    let manifest = "project.name = 'p'\n[[library]]\nname = 'l'\nkind = 'shared'\nsources = 'l.c'\n\
        [[check]]\nname = 'a'\ncommand = 'a'\npass-pattern = 'cacl'\nrequires.compiler = true\n"
        .to_owned() + &executable("a", "libraries = 'l'");
    let project = Sandbox::new(
        "",
        &[
            ("$ORIGIN/${LIB}/ca.toml", &manifest),
            ("$ORIGIN/${LIB}/a.c", PLATFORMS),
            ("$ORIGIN/${LIB}/l.c", "int l;"),
        ],
    );
    let run = project.cacl(&["check", "--link", "all", "--manifest-path", "$ORIGIN/${LIB}"]).ok();
    assert_eq!(run.results(), ["PASS a (direct)", "PASS a (loader)", "PASS a (static)"]);
    let vendors = project.path("$ORIGIN/${LIB}/build/link-loader/share/OpenCL/vendors/");
    Run::of(
        project
            .command("$ORIGIN/${LIB}/build/link-loader/bin/a", &[])
            .env("OCL_ICD_VENDORS", vendors),
    )
    .ok()
    .says("cacl");
}
