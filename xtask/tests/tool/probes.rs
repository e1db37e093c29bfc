//! `[[probe]]`.

use crate::sandbox::*;

#[test]
fn probes_answer_for_headers_symbols_flags_and_snippets() {
    let cases = [
        ("header = 'stdio.h'", true),
        ("header = 'no/such.h'", false),
        ("header = 'vector'\nlanguage = 'c++'", true),
        ("symbol = 'EINVAL'\nheader = 'errno.h'", true),
        ("symbol = 'secure_getenv'\nheader = 'stdlib.h'", false),
        ("symbol = 'secure_getenv'\nheader = 'stdlib.h'\ndefines = '_GNU_SOURCE'", true),
        ("symbol = 'no_such_function'", false),
        ("symbol = 'cbrt'\nsystem-libraries = 'm'", true),
        ("symbol = 'omp_get_max_threads'\nheader = 'omp.h'\nlibraries = 'openmp'", true),
        ("flag = '-Wall'", true),
        ("flag = '-Wno-such-warning'", false),
        ("flag = '-fno-rtti'", false),
        ("flag = '-fno-rtti'\nlanguage = 'c++'", true),
        ("compiles = 'int f(void) { return undeclared(); }'", false),
        ("compiles = 'int g(void); int main(void) { return g(); }'", true),
        ("links = 'int g(void); int main(void) { return g(); }'", false),
        ("header = 'stdio.h'\nwhen = 'P1'", false),
        ("compiles = 'int a[{option:P0} - 2];'", false),
    ];
    let entries = cases
        .iter()
        .enumerate()
        .map(|(n, (keys, _))| format!("[[probe]]\nname = 'P{n}'\n{keys}\n"));
    let project = Sandbox::new(&entries.collect::<String>(), &[]);
    let listing: serde_json::Value =
        serde_json::from_str(&project.cacl(&["list", "--json"]).ok().stdout).unwrap();
    for (n, (keys, expected)) in cases.iter().enumerate() {
        assert_eq!(
            listing["options"][format!("P{n}")]["value"],
            u8::from(*expected).to_string(),
            "{keys}"
        );
    }
    assert!(!project.has("build"));
}

#[test]
fn results_reach_conditions_and_templates_and_are_remembered_until_a_header_comes() {
    let manifest = "[[probe]]\nname = 'HAVE_{each:identifier:upper}'\nfor-each = ['math.h', 'late.h']\nheader = '{each}'\nincludes = 'inc'\n\
        [[configure]]\ninput = 'c.in'\noutput = 'c.h'\n"
        .to_owned()
        + &executable("a", "when = 'HAVE_LATE_H'");
    let template = "#cmakedefine HAVE_MATH_H @HAVE_MATH_H@\n#cmakedefine01 HAVE_LATE_H\n";
    let project = Sandbox::new(&manifest, &[("c.in", template), ("a.c", EMPTY_MAIN)]);
    let compiler =
        project.script("counting", "echo >> \"$(dirname \"$0\")/calls\"; exec cc \"$@\"");
    let build =
        |more: &[&str]| project.cacl_with(&[("CC", &compiler)], &[&["build"], more].concat()).ok();
    build(&[]);
    assert_eq!(
        project.read("build/generated/c.h"),
        "#define HAVE_MATH_H 1\n#define HAVE_LATE_H 0\n"
    );
    let calls = project.read("calls");
    build(&[]).says("nothing to do");
    assert_eq!(project.read("calls"), calls);
    project.write("inc/late.h", "");
    build(&[]);
    assert!(project.has("build/bin/a"));
    build(&["-DHAVE_MATH_H=OFF"]);
    assert_eq!(
        project.read("build/generated/c.h"),
        "/* #undef HAVE_MATH_H */\n#define HAVE_LATE_H 1\n"
    );
}

#[test]
fn probes_run_side_by_side() {
    let project =
        Sandbox::new("[[probe]]\nname = 'P{each}'\nfor-each = [1, 2]\nflag = '-DP{each}'", &[]);
    // Each call waits for the other to have started.
    let script = "cd \"$(dirname \"$0\")\"; case \"$*\" in *-DP*) touch started.$$;\n\
        for n in $(seq 600); do [ $(ls started.* | wc -l) = 2 ] && exit; sleep 0.1; done; exit 1;; esac";
    let compiler = project.script("meeting", script);
    project.cacl_with(&[("CC", &compiler)], &["list", "-j2"]).ok().says("P1=1").says("P2=1");
}

#[test]
fn a_probe_that_asks_nothing_or_takes_an_options_name_is_refused() {
    for (manifest, message) in [
        ("[[probe]]\nname = 'P'", "a probe needs"),
        ("options.P = true\n[[probe]]\nname = 'P'\nheader = 'a.h'", "already names"),
        ("[[probe]]\nname = 'P'\nheader = 'a.h'\nwhen = 'Q'", "unknown option `Q`"),
    ] {
        Sandbox::new(manifest, &[]).cacl(&["list"]).exits(2).says(message);
    }
}
