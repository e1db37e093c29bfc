//! `for-each`, conditions on single values, settings of single sources, and object libraries.

use crate::sandbox::*;

const KERNEL: &str = "kernel void k(global int *x) { x[0] = 1; }";

fn printing(expression: &str) -> String {
    format!("#include <stdio.h>\nint main(void) {{ printf(\"%d\", {expression}); }}")
}

#[test]
fn one_kernel_entry_covers_a_pattern_and_its_name_stands_for_all() {
    let manifest = "[[kernel]]\nname = 'k-{each:stem}'\nfor-each = ['kernels/*.cl', '!kernels/bad.cl']\nsource = '{each}'\n\
        [[check]]\nname = 'exists'\nfor-each = ['a', 'b']\ncommand = ['test', '-s', '{kernel:k-{each}}']\n"
        .to_owned()
        + &executable("app", "embed = 'k-{each:stem}'\nlink = 'none'");
    let main = "#include \"k-a.spv.h\"\n#include \"k-b.spv.h\"\nint main(void) { return k_a_spv_size != k_b_spv_size; }";
    let files = [
        ("kernels/a.cl", KERNEL),
        ("kernels/b.cl", KERNEL),
        ("kernels/bad.cl", "?"),
        ("app.c", main),
    ];
    let project = Sandbox::new(&manifest, &files);
    project.cacl(&["build", "k-{each:stem}"]).ok();
    assert!(project.has("build/share/kernels/k-b.spv") && !project.has("build/bin/app"));
    assert_eq!(
        project.cacl(&["check", "exists"]).ok().results(),
        ["PASS exists/a", "PASS exists/b"]
    );
    project.cacl(&["build"]).ok();
    project.write("kernels/c.cl", KERNEL);
    assert!(project.cacl(&["build"]).ok().steps().contains(&"kernel kernels/c.cl"));
    std::fs::remove_file(project.path("kernels/c.cl")).unwrap();
    project.cacl(&["build"]).ok();
    assert!(!project.has("build/share/kernels/k-c.spv"));
}

#[test]
fn a_table_is_a_product_and_when_can_test_each_member() {
    let manifest = "[[executable]]\nname = '{each:file:stem}-{each:n}'\nlink = 'none'\n\
        for-each = { file = 'src/*.c', n = [1, 2] }\nwhen = '{each:n} == 1 || {each:file:stem} != b'\n\
        sources = '{each:file}'\ndefines = 'N={each:n}'\n\
        [[executable]]\nname = 'sample-{each:name}'\nfor-each = 'samples/*/'\nsources = '{each}/*.c'\nlink = 'none'";
    let files = [
        ("src/a.c", &*printing("N")),
        ("src/b.c", &printing("-N")),
        ("samples/x/m.c", &printing("7")),
        ("samples/notes", ""),
    ];
    let project = Sandbox::new(manifest, &files);
    project.cacl(&["build"]).ok();
    assert_eq!(
        ["a-1", "a-2", "b-1", "sample-x"].map(|name| project.output_of(name)),
        ["1", "2", "-1", "7"]
    );
    project.cacl(&["build", "b-2"]).exits(2).says("`when` switches it off");
}

#[test]
fn generators_and_copies_repeat_and_matched_files_are_found_from_anywhere() {
    let inner = "[[generate]]\nname = 'upper'\nfor-each = 'in/*.txt'\ncommand = ['sed', 's/.*/\\U&/', '{each}']\nstdout = '{each}.up'\n\
        [[copy]]\nname = 'c'\nfor-each = 'in/*.txt'\nfiles = '{generated:{each}.up}'\nto = 'share/{each:stem:upper}'\noutput-name = 'text'\n\
        [[check]]\nname = 'read {each}'\nfor-each = 'in/*.txt'\ncommand = ['cmp', '{each}', '{source-dir}/{each}']\ndepends = 'c'\n\
        [[check]]\nname = 'star'\nfor-each = '=*'\ncommand = ['test', '{each}', '=', '*']";
    let project = Sandbox::new(
        "[[include]]\npath = 'sub'",
        &[("sub/ca.toml", inner), ("sub/in/a [1].txt", "x\n")],
    );
    assert_eq!(project.cacl(&["check"]).ok().results(), ["PASS read in/a [1].txt", "PASS star/*"]);
    assert_eq!(project.read("build/share/A [1]/text"), "X\n");
}

#[test]
fn mistakes_in_for_each_are_named() {
    let big = format!("[{}]", "1,".repeat(100));
    for (entry, message) in [
        ("for-each = '*.x'\nname = 'a'", "no file matches `*.x`"),
        ("for-each = 'a'\nname = '{each:stme}'", "did you mean `stem`?"),
        ("for-each = { x = 1, y = 2 }\nname = '{each}'", "the choices are x, y"),
        ("for-each = ['a.c', 'a.h']\nname = '{each:stem}'", "already a check named `a`"),
        (
            &format!("for-each = {{ a = {big}, b = {big}, c = {big} }}\nname = 'a'"),
            "more than 100000",
        ),
    ] {
        Sandbox::new(&format!("[[check]]\ncommand = 'true'\n{entry}"), &[])
            .cacl(&["list"])
            .exits(2)
            .says(message);
    }
    let off = "[[check]]\nname = 'a'\ncommand = 'true'\nfor-each = '*.x'\nwhen = false";
    Sandbox::new(off, &[]).cacl(&["list"]).ok();
    let run = Sandbox::new("unheard-of = 1", &[]).cacl(&["list"]).exits(2);
    assert_eq!(run.all.matches("include").count(), 1);
}

#[test]
fn a_kernel_can_state_its_language_and_its_file_name() {
    let assembly = std::fs::read_to_string(repository().join("kernels/vector_add.spvasm")).unwrap();
    let manifest = "[[kernel]]\nname = 'a'\nsource = 'a.spvasm64'\nlanguage = 'spvasm'\noutput-name = 'a.spv64'\n\
        [[kernel]]\nname = 'b'\nsource = 'b.ocl'\nlanguage = 'cl'\noptions = '-DX'";
    let project = Sandbox::new(manifest, &[("a.spvasm64", &assembly), ("b.ocl", KERNEL)]);
    project.cacl(&["build"]).ok();
    for module in ["a.spv64", "b.spv"] {
        let bytes = std::fs::read(project.path("build/share/kernels").join(module)).unwrap();
        assert_eq!(bytes[..4], 0x0723_0203_u32.to_le_bytes());
    }
    project.manifest("[[kernel]]\nname = 'b'\nsource = 'b.ocl'");
    project.cacl(&["build"]).exits(2).says("set `language`");
}

#[test]
fn any_single_value_can_be_conditional() {
    let manifest = "options.SHARED = false\n[[library]]\nname = 'l'\nsources = 'l.c'\nlink = 'none'\n\
        kind = { when = 'SHARED', then = 'shared', else = 'static' }\noutput-name = { when = 'SHARED', then = 'dynamic' }\n"
        .to_owned()
        + &check("c", "test \"$A$B\" = no", "env = { A = { when = 'SHARED', then = 'yes', else = 'no' }, B = { when = 'SHARED', then = '!' } }");
    let project = Sandbox::new(&manifest, &[("l.c", "int l;")]);
    project.cacl(&["build"]).ok();
    assert!(project.has("build/lib/libl.a"));
    project.cacl(&["check"]).ok();
    project.cacl(&["build", "-DSHARED=ON"]).ok();
    assert!(project.has("build/lib/libdynamic.so"));
    project.cacl(&["check", "-DSHARED=ON"]).exits(1);
}

#[test]
fn single_sources_have_their_own_flags_definitions_and_language() {
    let manifest = "[[executable]]\nname = 'a'\nlink = 'none'\ndefines = 'ALL=1'\nflags = '-O0'\nsources = ['*.c',\n\
        { files = 'fast.c', flags = '-O2', defines = 'OWN=20' }, { files = 'cxx.c', language = 'c++' }]";
    let main =
        "int fast(void), cxx(void);\n#if defined OWN || defined __OPTIMIZE__\n#error\n#endif\n"
            .to_owned()
            + &printing("fast() + cxx()");
    let files = [
        ("main.c", &*main),
        ("fast.c", "int fast(void) { return ALL + OWN * __OPTIMIZE__; }"),
        ("cxx.c", "extern \"C\" int cxx() { return *new int(300); }"),
    ];
    let project = Sandbox::new(manifest, &files);
    project.cacl(&["build"]).ok();
    assert_eq!(project.output_of("a"), "321");
    project.manifest(&manifest.replace("OWN=20", "OWN=40"));
    assert_eq!(
        project.cacl(&["build"]).ok().steps(),
        ["compile fast.c", "link bin/a", "write compile_commands.json"]
    );
}

#[test]
fn object_libraries_are_compiled_once_and_linked_whole() {
    let manifest = "target-defaults.link = 'none'\n[[library]]\nname = 'o'\nkind = 'object'\nsources = 'o.c'\npublic-defines = 'N=5'\n\
        [[library]]\nname = 'archive'\npublic-libraries = 'o'\n"
        .to_owned()
        + &executable("a", "libraries = 'o'")
        + &executable("b", "libraries = 'archive'");
    let registers = "#include <stdio.h>\nint o = 1;\n__attribute__((constructor)) static void start(void) { printf(\"o\"); }";
    let uses = "extern int o;\n".to_owned() + &printing("N + o");
    let project =
        Sandbox::new(&manifest, &[("o.c", registers), ("a.c", &printing("N")), ("b.c", &uses)]);
    assert_eq!(project.cacl(&["build"]).ok().all.matches("compile o.c").count(), 1);
    assert_eq!([project.output_of("a"), project.output_of("b")], ["o5", "o6"]);
}

#[test]
fn outputs_can_lie_anywhere_in_the_build_directory_and_be_directories() {
    let manifest = "[[generate]]\nname = 'g'\ncommand = ['cp', '{source-dir}/seed', 'tree/leaf']\nworking-dir = '{build-dir}/deep'\noutputs = '{build-dir}/deep/tree/'\n\
        [[copy]]\nname = 'c'\nfiles = '{build-dir}/deep/tree'\nto = 'share'\n\
        [[configure]]\noutput = 'v.h'\ntext = '#define V \"{project:version} @V@\"'\n"
        .to_owned()
        + &executable("a", "output-dir = 'deep/er'\nlink-flags = '-Wl,--no-as-needed'");
    let main = "#include <stdio.h>\n#include \"v.h\"\nint main(void) { puts(V); }";
    let project = Sandbox::new(&manifest, &[("seed", "1"), ("a.c", main)]);
    project.cacl(&["build"]).ok();
    project.tool("build/deep/er/a", &[]).ok().says("1.2.3 @V@");
    project.write("seed", "2");
    project.cacl(&["install", "--prefix", "prefix"]).ok();
    assert_eq!(project.read("prefix/share/tree/leaf"), "2");
    project.tool("prefix/bin/a", &[]).ok();
    project.cacl(&["build"]).ok();
    project.cacl(&["build"]).ok().says("nothing to do");
}

#[test]
fn cl_options_reach_kernels_at_build_time_and_at_run_time() {
    let manifest = "[[kernel]]\nname = 'k'\nsource = 'k.cl'\n[[check]]\nname = 'c'\ncommand = ['launch', 'k.cl', 'k']\n".to_owned()
        + &executable("launch", "");
    let kernel = "#include <word.h>\nkernel void k(global int *x) { x[0] = N + WORD; }";
    let project = Sandbox::new(
        &manifest,
        &[("k.cl", kernel), ("my headers/word.h", "#define WORD 40"), ("launch.c", LAUNCH)],
    );
    project.cacl(&["build", "k"]).exits(1);
    project.cacl(&["build", "--cl-options", "-bogus"]).exits(2).says("--cl-options: `-bogus`");
    project.cacl(&["build", "--cl-options", "-DN=2 -I 'my headers'"]).ok();
    project.cacl(&["check", "-v", "--cl-options", "-DN=2 -I 'my headers'"]).ok().says("first = 42");
    let run =
        project.cacl_with(&[("CA_EXTRA_COMPILE_OPTS", "-DN=3 -I\"my headers\"")], &["build"]).ok();
    assert_eq!(run.steps(), ["kernel k.cl"]);
}

#[test]
fn a_placeholder_for_a_family_gives_all_its_files() {
    let manifest = "[[kernel]]\nname = 'k-{each:stem}'\nfor-each = '**/*.cl'\nsource = '{each}'\n\
        [[executable]]\nname = 'e'\nfor-each = [1, 2]\nsources = 'a.c'\n\
        [[copy]]\nname = 'modules'\nfiles = '{kernel:k-{each:stem}}'\nto = 'modules'\n\
        [[generate]]\nname = 'list'\ncommand = ['basename', '-a', '{kernel:k-{each:stem}}', '{target:e}']\nstdout = 'list'";
    let files =
        [("a.cl", "kernel void a() {}"), ("b.cl", "kernel void b() {}"), ("a.c", EMPTY_MAIN)];
    let project = Sandbox::new(manifest, &files);
    project.cacl(&["build", "list", "modules"]).ok();
    assert_eq!(project.read("build/generated/list"), "k-a.spv\nk-b.spv\ne-1\ne-2\n");
    assert!(project.has("build/modules/k-a.spv") && project.has("build/modules/k-b.spv"));
    project.write("more/a.cl", "");
    project.cacl(&["build"]).exits(2).says("`k-a`").says("{each:identifier}");
}

#[test]
fn a_generator_may_write_among_the_sources_and_a_failure_keeps_what_was_there() {
    let manifest =
        "[[generate]]\nname = 'g'\ncommand = ['sh', 'make.sh']\nstdout = '{source-dir}/a.c'\n\
        outputs = '{source-dir}/a.h'\n"
            .to_owned()
            + &executable("a", "");
    let script = format!("touch a.h; echo '{EMPTY_MAIN}'");
    let project = Sandbox::new(&manifest, &[("make.sh", &script)]);
    project.cacl(&["build"]).ok();
    project.cacl(&["build"]).ok().says("nothing to do");
    project.write("make.sh", "echo half; exit 1");
    project.cacl(&["build"]).exits(1);
    project.cacl(&["clean"]).ok();
    assert_eq!(project.read("a.c").trim(), EMPTY_MAIN.trim());
    assert!(project.has("a.h"));
    project.manifest(&manifest.replace("{source-dir}/a.h", "{source-dir}/../a.h"));
    project.cacl(&["build"]).exits(2).says("reaches outside");
}

#[test]
fn a_files_text_is_escaped_in_a_string_but_not_in_a_raw_one() {
    let manifest = "[[configure]]\ninput = 'k.h.in'\noutput = 'k.h'\nfile-values.K = 'k.cl'\n\
        [[executable]]\nname = 'a'\nsources = 'a.cpp'";
    let template = "char quote = '\"'; const char *texts[] = {\"@K@\", R\"(@K@)\", R\"x(\")\"\n@K@)x\" + 4, \"@K@\"};";
    let main = "#include <stdio.h>\n#include \"k.h\"\nint main() { for (auto text : texts) fputs(text, stdout); }";
    let project = Sandbox::new(manifest, &[("k.h.in", template), ("a.cpp", main)]);
    for text in ["printf(\"%d\\n\", 1);\n", "// changed\n"] {
        project.write("k.cl", text);
        project.cacl(&["build"]).ok();
        assert_eq!(project.output_of("a"), text.repeat(4));
    }
}

#[test]
fn after_orders_checks_without_choosing_them_or_needing_them_to_pass() {
    let manifest = check("reads", "test -f made", "after = 'writes'")
        + &check("writes", "sleep 0.2; touch made; exit 1", "");
    let project = Sandbox::new(&manifest, &[]);
    assert_eq!(project.cacl(&["check", "reads"]).exits(1).results(), ["FAIL reads"]);
    assert_eq!(project.cacl(&["check", "-j2"]).exits(1).results(), ["FAIL writes", "PASS reads"]);
    project.manifest(&check("a", "true", "after = 'b'"));
    project.cacl(&["check"]).exits(2).says("no check or group named `b`");
}

#[test]
fn what_depends_on_a_large_family_waits_for_it_and_follows_its_changes() {
    let manifest = "[[generate]]\nname = 'headers'\nfor-each = 'in/*'\ncommand = ['cat', '{each}']\nstdout = '{each:name}.h'\n".to_owned()
        + &executable("a", "depends = 'headers'")
        + &check("c", "test $(ls build/generated | wc -l) = 20", "depends = 'headers'");
    let main = "#include <stdio.h>\nint main(void) { printf(\"%d\",\n#include \"19.h\"\n); }";
    let project = Sandbox::new(&manifest, &[("a.c", main)]);
    (0..20).for_each(|n| project.write(&format!("in/{n}"), n.to_string()));
    project.cacl(&["check"]).ok();
    project.cacl(&["clean"]).ok();
    for text in ["19", "91"] {
        project.write("in/19", text);
        project.cacl(&["build", "a"]).ok();
        assert_eq!(project.output_of("a"), text);
    }
    project.cacl(&["build", "a"]).ok().says("nothing to do");
}
