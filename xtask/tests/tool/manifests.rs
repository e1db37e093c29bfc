//! Manifests as people write them: mistakes, options, includes and other editors.

use crate::sandbox::*;

#[test]
fn a_mistake_shows_its_line_its_text_and_the_fix() {
    let library = |name: &str, uses: &str| {
        format!("[[library]]\nname = '{name}'\nsources = ['a.c']\nlibraries = ['{uses}']\n")
    };
    let cases: [(String, usize, &str); _] = [
        (executable("a", "features = 'x'"), 5, "no meaning without `package`"),
        (
            "[[executable]]\nname = 'a'\npackage = 'a'\nembed = 'k'".into(),
            5,
            "no meaning with `package`",
        ),
        ("[[prerequisite]]\nprogram = 'a'\nfile = 'b'".into(), 2, "exactly one of"),
        (check("a", "true", "device.disable-extensions = 'cl_khr_fp46'"), 5, "did you mean"),
        ("[cl]\nlink\u{a0}= 'loader'".into(), 3, "invisible space"),
        ("[[executable]]\nname = 'a'\nsorces = ['a.c']".into(), 4, "did you mean `sources`?"),
        ("[[executable]]\nnmae = 'a'".into(), 3, "did you mean `name`?"),
        ("[[executabel]]\nname = 'a'".into(), 2, "did you mean `executable`?"),
        ("[[executable]\n".into(), 2, "expected `]`"),
        ("[cl]\nlink = 'loadr'".into(), 3, "did you mean `loader`?"),
        ("[[executable]]\nname = 'a'\nsources = [\"src\\main.c\"]".into(), 4, "'single quotes'"),
        ("[[executable]]\nname = 'a'\nsources = ['b.c']".into(), 4, "b.c does not exist"),
        ("[[executable]]\nname = 'a'\nsources = ['*.cpp']".into(), 4, "no file matches `*.cpp`"),
        ("[[executable]]\nname = '../a'\nsources = ['a.c']".into(), 3, "cannot be a file's name"),
        (executable("a", "flags = ['-cl-fast-relaxed-math']"), 5, "`options` of a [[kernel]]"),
        (executable("a", "libraries = ['m']"), 5, "system-libraries"),
        (executable("a", "when = 'linus'"), 5, "did you mean `linux`?"),
        (executable("a", "when = 'linux &&'"), 5, "expected a name"),
        (executable("a", "").repeat(2), 7, "already a target named `a`"),
        (library("x", "y") + &library("y", "z") + &library("z", "x"), 3, "x -> y -> z -> x"),
        (
            check("a", "true", "depends = 'b'") + &check("b", "true", "depends = 'a'"),
            3,
            "a -> b -> a",
        ),
        ("[[group]]\nname = 'g'\nmembers = ['g']".into(), 3, "g -> g"),
        ("[[include]]\npath = '.'".into(), 3, "in a cycle"),
        (check("a", "cat {kernal:x}", ""), 4, "did you mean `kernel`?"),
        (check("a", "true", "timeout = -1"), 5, "positive number of seconds"),
        (check("a", "true", "detect = ['races']"), 5, "not a kind of finding"),
        (check("a", "true", "clean = ['../victim']"), 5, "outside the project"),
        ("[[copy]]\nname = 'c'\nfiles = ['a.c']\nto = '../out'".into(), 5, "reaches outside"),
        (
            executable("a", "depends = 'g'")
                + "[[generate]]\nname = 'g'\ncommand = ['a']\nstdout = 'g.h'",
            3,
            "link bin/a -> ",
        ),
    ];
    let project = Sandbox::new("", &[("a.c", EMPTY_MAIN)]);
    for (text, line, advice) in cases {
        project.manifest(&text);
        let shown = text.lines().nth(line - 2).unwrap();
        project
            .cacl(&["build"])
            .exits(2)
            .says(&format!("ca.toml:{line}:"))
            .says(shown)
            .says(advice);
    }
}

#[test]
fn a_manifest_saved_on_windows_works() {
    let text = "\u{feff}[project]\r\nname = 'p'\r\n[[executable]]\r\nname = 'é'\r\nsources = ['src\\*.c']\r\n";
    let project = Sandbox::new("", &[("src/a.c", EMPTY_MAIN)]);
    for bytes in
        [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        project.write("ca.toml", bytes);
        project.cacl(&["build", "é"]).ok();
    }
    project.manifest(&check("lines", "true\r\ntrue\r\nexit 0", ""));
    project.cacl(&["check", "-v"]).ok().never_says("not found");
    project.write("ca.toml", b"[project]\nname = '\xe9'\n");
    project.cacl(&["build"]).exits(2).says("ca.toml:2: this is not UTF-8");
}

#[test]
fn options_switch_entries_and_items_in_cmakes_spellings() {
    let manifest = "[options]\nEXTRA = false\nSIZE = { default = 4, choices = [4, 8] }\n"
        .to_owned()
        + &executable(
            "a",
            "defines = ['SIZE={option:SIZE}', { when = 'EXTRA && !windows', then = 'MORE=10', else = 'MORE=0' }]",
        )
        + &check("extra", "true", "when = 'EXTRA'");
    let project = Sandbox::new(&manifest, &[("a.c", "int main(void) { return SIZE + MORE; }")]);
    for (spellings, more) in
        [(["ON", "yes", "True", "Y", "1"], 10), (["OFF", "no", "False", "", "X-NOTFOUND"], 0)]
    {
        for spelling in spellings {
            project
                .cacl(&["run", &format!("-DEXTRA:BOOL={spelling}"), "-D", "SIZE=8", "--", "a"])
                .exits(8 + more);
        }
    }
    project.cacl(&["check", "extra"]).exits(2).says("its `when` switches it off");
    project.cacl(&["check", "-DEXTRA=ON"]).ok();
    project
        .cacl(&["check", "-DEXTRA=ON", "-DCA_ENABLE_TESTS=OFF"])
        .exits(3)
        .says("CA_ENABLE_TESTS is off");
    project.cacl(&["build", "-DEXTRE=ON"]).exits(2).says("did you mean `EXTRA`?");
    project.cacl(&["build", "-DEXTRA=maybe"]).exits(2).says("neither true nor false");
    project.cacl(&["build", "-DSIZE=5"]).exits(2).says("not a choice");
}

#[test]
fn cmakes_build_types_and_the_standard_reach_the_compiler() {
    let source = "int main(void) {\nint code = CL_TARGET_OPENCL_VERSION / 10;\n\
                  #ifdef __OPTIMIZE__\ncode += 100;\n#endif\n#ifdef NDEBUG\ncode += 50;\n#endif\nreturn code; }";
    let project = Sandbox::new(&executable("a", ""), &[("a.c", source)]);
    for (flag, code) in [
        ("-DCA_CL_STANDARD=1.2", 12),
        ("-DCMAKE_BUILD_TYPE=Release", 180),
        ("-DCMAKE_BUILD_TYPE=ReleaseAssert", 130),
    ] {
        project.cacl(&["run", flag, "--", "a"]).exits(code);
    }
    project.cacl(&["build", "-DCA_CL_STANDARD=1.5"]).exits(2).says("there is no OpenCL 1.5");
}

#[test]
fn an_included_manifest_has_its_own_directory_and_inherits_defaults() {
    let inner =
        executable("a", "") + "[[check]]\nname = 'a'\ncommand = ['./run.sh']\ndepends = 'a'";
    let manifest = "[target-defaults]\ndefines = ['CODE=0']\n[check-defaults]\nenv.WORD = 'hi'\n[[include]]\npath = 'sub'";
    let project = Sandbox::new(
        manifest,
        &[("sub/ca.toml", &inner), ("sub/a.c", "int main(void) { return CODE; }")],
    );
    project.script("sub/run.sh", "test $WORD = hi && test -d sub && a");
    Run::of(project.command(CACL, &["check"]).current_dir(project.path("sub"))).ok();
    Run::of(
        project
            .command(CACL, &["check", "--manifest-path", &project.text_path("ca.toml")])
            .current_dir("/"),
    )
    .ok();
    assert!(project.has("build/bin/a") && !project.has("sub/build"));
}

#[test]
fn quotes_dollars_and_braces_stay_text() {
    let nasty = r#"a "b" 'c' $(touch x) ${HOME} `d` \n <&> {"e": 1} ??/"#;
    let manifest = format!(
        "[options]\nTEXT = ''\n[check-defaults]\nenv.TEXT = '{{option:TEXT}}'\n\
         [[configure]]\ninput = 'c.h.in'\noutput = 'c.h'\n\
         [[executable]]\nname = \"it's $a\"\nsources = ['$x #\"y\"/*.c']\nstring-defines.DEFINED = '{{option:TEXT}}'\n\
         [[check]]\nname = '''{nasty} '''\ncommand = [\"it's $a\", '''{nasty} ''']\nexit-code = 1"
    );
    let source = "#include <stdio.h>\n#include \"c.h\"\n#include \"h #$.h\"\nint main(int c, char **v) { printf(\"%s|%s|%s\", DEFINED, CONFIGURED, v[c - 1]); }";
    let project = Sandbox::new(
        &manifest,
        &[
            ("$x #\"y\"/a.c", source),
            ("$x #\"y\"/h #$.h", ""),
            ("c.h.in", "#define CONFIGURED \"@TEXT@\"\n"),
        ],
    );
    let option = format!("-DTEXT={nasty}");
    let run = project.cacl(&["check", &option, "--junit", "out.xml"]).exits(1);
    let printed = format!("{nasty}|{nasty}|{nasty} ");
    let xml = project.read("out.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert!(
        document.descendants().any(|node| node.attribute("name") == Some(&format!("{nasty} ")))
    );
    assert!(document.descendants().any(|node| node.text() == Some(&printed)), "{xml}");

    let again =
        run.stdout.lines().find_map(|line| line.trim().strip_prefix("reproduce: ")).unwrap();
    assert!(project.tool("sh", &["-c", again]).exits(1).says(&printed).steps().is_empty());
    let script = project.cacl(&["env", &option]).ok().stdout + "printf %s \"$TEXT\"";
    assert_eq!(project.tool("sh", &["-c", &script]).ok().stdout, nasty);
    project.write("$x #\"y\"/h #$.h", "#error tracked");
    project.cacl(&["build", &option]).exits(1).says("tracked");
    assert!(!project.has("x"));
}
