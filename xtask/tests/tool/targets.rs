//! What a manifest can build.

use crate::sandbox::*;

#[test]
fn public_settings_reach_users_and_private_ones_do_not() {
    let manifest = r#"
        [[library]]
        name = "headers"
        kind = "interface"
        public-includes = ["include"]
        [[library]]
        name = "inner"
        sources = ["inner.cpp"]
        public-defines = ["INNER"]
        system-libraries = ["m"]
        [[library]]
        name = "outer"
        sources = ["*.c", "!a.c"]
        libraries = ["inner"]
        public-libraries = ["headers"]
        defines = ["PRIVATE"]
        public-flags = ["-DPUBLIC"]
        [[executable]]
        name = "a"
        sources = ["a.c"]
        libraries = ["outer"]
        link = "none""#;
    let main = "#include <api.h>\n#if defined PRIVATE || defined INNER || !defined PUBLIC || CL_TARGET_OPENCL_VERSION != 300\n#error\n#endif\nint main(int c) { return outer(c); }";
    let files = [
        ("include/api.h", "int outer(int);"),
        (
            "inner.cpp",
            "#include <math.h>\nextern \"C\" int inner(int x) { return *new double(cbrt(27 * x) + 0.5); }",
        ),
        ("outer.c", "int inner(int); int outer(int x) { return INNER + inner(x); }"),
        ("a.c", main),
    ];
    Sandbox::new(manifest, &files).cacl(&["run", "--", "a"]).exits(4);
}

#[test]
fn imported_and_pkg_config_libraries_link_and_a_missing_module_fails_only_its_user() {
    let manifest = "[[library]]\nname = 'one'\nimported = 'vendor/libone.so'\n".to_owned()
        + &executable("a", "libraries = ['one']\npkg-config = ['two >= 2']")
        + &executable("b", "pkg-config = ['cacl-absent']");
    let pc = "Name: two\nDescription: two\nVersion: 2.1\nCflags: -DTWO=2\nLibs: -lm\n";
    let files = [
        ("one.c", "int one = 1;"),
        ("a.c", "extern int one; int main(void) { return one + TWO; }"),
        ("b.c", EMPTY_MAIN),
        ("vendor/two.pc", pc),
    ];
    let project = Sandbox::new(&manifest, &files);
    project
        .tool(
            "cc",
            &["-shared", "-fPIC", "one.c", "-Wl,-soname,libone.so", "-o", "vendor/libone.so"],
        )
        .ok();
    let path = [("PKG_CONFIG_PATH", "vendor")];
    project.cacl_with(&path, &["run", "--", "a"]).exits(3);
    project.write("vendor/two.pc", pc.replace("TWO=2", "TWO=5"));
    project.cacl_with(&path, &["run", "--", "a"]).exits(6);
    project.cacl_with(&path, &["build", "b"]).exits(1).says("cacl-absent");
}

#[test]
fn files_are_configured_generated_and_copied() {
    let manifest = r#"
        options = { YES_PLEASE = true, NO_THANKS = false }
        configure = [{ input = "c.h.in", output = "my/c.h", values = { N = 7 } }]
        generate = [{ name = "table", command = ["tool"], stdout = "table.c" },
                    { name = "header", command = ["cp", "seed.txt", "{generated:g.h}"], inputs = "seed.txt", outputs = "g.h" }]
        copy = [{ name = "data", files = ["data"], to = "share" }]
        executable = [{ name = "tool", sources = "tool.c", link = "none" },
                      { name = "a", sources = ["a.c", "{generated:table.c}"], depends = "header" }]
        check = [{ name = "data", command = ["cat", "{build-dir}/share/data/deep/x.txt"], pass-pattern = "^pixels$" }]"#;
    let template = "#cmakedefine YES_PLEASE @N@\n#cmakedefine NO_THANKS 1\n#cmakedefine01 NO_THANKS\n#define MINOR ${PROJECT_VERSION_MINOR}\n";
    let files = [
        ("c.h.in", template),
        ("tool.c", "#include <stdio.h>\nint main(void) { puts(\"int table = 20;\"); }"),
        ("seed.txt", "#define SEED 30"),
        (
            "a.c",
            "#include <my/c.h>\n#include <g.h>\nextern int table; int main(void) { return table + SEED + YES_PLEASE + MINOR; }",
        ),
        ("data/deep/x.txt", "pixels"),
    ];
    let project = Sandbox::new(manifest, &files);
    project.cacl(&["run", "--", "a"]).exits(59);
    assert_eq!(
        project.read("build/generated/my/c.h"),
        "#define YES_PLEASE 7\n/* #undef NO_THANKS */\n#define NO_THANKS 0\n#define MINOR 2\n"
    );
    project.write("seed.txt", "#define SEED 40");
    project.cacl(&["run", "--", "a"]).exits(69);
    project.cacl(&["check"]).ok();
    project.write("c.h.in", "\n@PROJECT_NAMe@");
    project.cacl(&["build"]).exits(1).says("c.h.in:2").says("did you mean `PROJECT_NAME`?");
}

#[test]
fn a_kernel_is_rebuilt_for_its_includes_and_options_and_faults_name_the_file() {
    let kernel = |source: &str, more: &str| {
        format!("[[kernel]]\nname = 'k'\nsource = '{source}'\n{more}\n") + &executable("launch", "")
    };
    let files = [
        ("launch.c", LAUNCH),
        ("k.cl", "#include \"n.h\"\nkernel void k(global int *x) { x[0] = N + M; }"),
        ("inc dir/n.h", "#define N 1"),
    ];
    let project = Sandbox::new(&kernel("k.cl", "options = ['-I', 'inc dir', '-DM=10']"), &files);
    let launch = || project.cacl(&["run", "--", "launch", "build/share/kernels/k.spv", "k"]);
    launch().ok().says("first = 11");
    project.write("inc dir/n.h", "#define N 2");
    assert_eq!(launch().ok().says("first = 12").steps(), ["kernel k.cl"]);
    project.manifest(&kernel("k.cl", "options = ['-I', 'inc dir', '-DM=20']"));
    launch().ok().says("first = 22");

    let module = std::fs::read(project.path("build/share/kernels/k.spv")).unwrap();
    project.write("k.cl", "\nkernel void k() { oops; }");
    launch().exits(1).says("k.cl:2:").says("oops");
    project.write("cut.spv", &module[..module.len() - 10]);
    project.manifest(&kernel("cut.spv", ""));
    launch().exits(1).says("cut.spv: error:").says("truncated");
    project.manifest(&kernel("k.cl", "options = ['-fast']"));
    launch().exits(2).says("ca.toml:5").says("-fast");
}

#[test]
fn compilers_flags_and_launchers_come_from_the_environment() {
    let manifest = "[[executable]]\nname = 'a'\nsources = ['a.c', 'b.cpp']";
    let files = [
        ("a.c", "int b(void); int main(void) { return A + b(); }"),
        ("b.cpp", "extern \"C\" int b() { return B; }"),
    ];
    let project = Sandbox::new(manifest, &files);
    let launcher = project.script("launcher", "echo \"$1\" >> \"$0.log\"; exec \"$@\"");
    let variables = [
        ("CC", "gcc -DA=1"),
        ("CXX", "g++"),
        ("CXXFLAGS", "'-DB=(1 + 1)'"),
        ("LDFLAGS", "-Wl,-z,now"),
    ];
    project.cacl_with(&variables, &["run", "-j1", "--launcher", &launcher, "--", "a"]).exits(3);
    assert_eq!(project.read("launcher.log"), "g++\ngcc\n");
    project.dynamic_section("build/bin/a").says("NOW");
    let database = project.json("build/compile_commands.json");
    assert_eq!(
        (&database[0]["file"], &database[0]["arguments"][0]),
        (&project.text_path("a.c").into(), &"gcc".into())
    );
    project
        .cacl_with(&[("CFLAGS", "-cl-mad-enable")], &["build"])
        .exits(2)
        .says("CFLAGS")
        .says("[[kernel]]");
}

#[test]
fn a_sanitizer_instruments_targets_and_lets_allocations_fail() {
    let manifest = executable("a", "")
        + "[[check]]\nname = 'a'\ncommand = ['a']\n"
        + &check("env", "echo $ASAN_OPTIONS", "pass-pattern = 'allocator_may_return_null=1'");
    let project = Sandbox::new(&manifest, &[]);
    project.write(
        "a.c",
        "int main(int count) { volatile int most = 2147483647; most += count; return 0; }",
    );
    project.cacl(&["check", "a"]).ok();
    project
        .cacl(&["check", "a", "-DCA_USE_SANITIZER=Undefined"])
        .exits(1)
        .says("signed integer overflow");
    project.cacl(&["check", "env", "-DCA_USE_SANITIZER=Address,Undefined"]).ok();
}

#[test]
fn thread_sanitizer_finds_the_programs_races_and_none_in_the_runtime() {
    let checks = "[[check]]\nname = 'launch'\ncommand = ['launch', 'k.cl', 'k', '-w', '-Werror']\n\
                  [[check]]\nname = 'racy'\ncommand = ['racy']\nexpect-fail = true\npass-pattern = 'data race'\n";
    let racy = "#include <pthread.h>\nint n; void *add(void *p) { n++; return p; }\n\
                int main(void) { pthread_t a, b; pthread_create(&a, 0, add, 0); pthread_create(&b, 0, add, 0); pthread_join(a, 0); pthread_join(b, 0); }";
    let files = [
        ("launch.c", LAUNCH),
        ("racy.c", racy),
        ("k.cl", "kernel void k(global int *x) { x[get_global_id(0)] = 1; }"),
    ];
    let project =
        Sandbox::new(&(executable("launch", "") + &executable("racy", "") + checks), &files);
    // Older builds of the sanitizer cannot start where addresses are randomised widely.
    project
        .cacl(&[
            "check",
            "-DCA_USE_SANITIZER=Thread",
            "--link",
            "direct,static",
            "--emulator",
            "setarch -R",
        ])
        .ok();
}
