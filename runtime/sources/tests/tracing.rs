//! Programs, built in the ways that hosts build them, are traced back to the right file and line.

use cacl_protocol::{Finding, Kind, Place};
use cacl_sources::{Hints, Locator, Search};
use std::fs;

const KERNEL: &str =
    "kernel void blur(global int *out) {\n  int i = get_global_id(0);\n  out[i + 1] = BUG;\n}\n";
const HELPER: &str = "int twice(int x) {\n  return 2 * x;\n}";

/// Where a finding at the program's word `BUG` is shown, and then its twins, as `FILE:LINE:COLUMN`.
fn locate(files: &[(&str, &str)], program: &str, test: &str) -> Vec<String> {
    let root = tempfile::tempdir().unwrap();
    for (path, text) in files {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::write(root.path().join(path), text).unwrap();
    }
    let (line, text) =
        (1..).zip(cacl_sources::lines(program)).find(|it| it.1.contains("BUG")).unwrap();
    let line = if program.contains("#line 1\n") { 3 } else { line };
    let column = text.find("BUG").unwrap() as u32 + 1;
    let place = Place {
        file: Some("blur.cl".into()),
        line,
        column,
        instruction: "OpStore".into(),
        ..Place::default()
    };
    let mut finding = Finding { place: Some(place), ..Finding::new(Kind::OutOfBounds, "") };
    let saved = root.path().join(".saved");
    let locator =
        Locator::new(Search { roots: vec![root.path().into()], saved, ..Search::default() });
    locator.locate(
        &mut finding,
        &[("blur.cl".into(), program.into())],
        &Hints { test, directory: root.path() },
    );
    let place = finding.place.as_ref().unwrap();
    assert!(
        place.text.as_ref().unwrap()[place.column as usize - 1..].starts_with("BUG"),
        "{place:?}"
    );
    let prefix = format!("{}/", root.path().display());
    finding
        .places()
        .chain(&finding.twins)
        .map(|place| place.to_string().replace(&prefix, ""))
        .collect()
}

#[test]
fn a_file_is_found_whatever_the_host_did_around_it() {
    let programs = [
        KERNEL.into(),
        format!("#define M 1\n#define N 4\n{KERNEL}"),
        format!("{KERNEL}\n\n__constant int defeat_cache_1 = 0;\0"),
        format!("{HELPER}{KERNEL}{HELPER}"),
        format!("#define N 4\n\n\n#line 1\n{KERNEL}"),
        KERNEL.replace('\n', "\r\n"),
        KERNEL.replace('\n', "\r"),
        KERNEL.replace('\n', " "),
    ];
    for saved_as in [KERNEL.into(), KERNEL.replace('\n', "\r\n"), format!("\u{feff}{KERNEL}")] {
        for program in &programs {
            let files = [("cl/blur.cl", &*saved_as), ("cl/helper.cl", HELPER)];
            assert_eq!(locate(&files, program, ""), ["cl/blur.cl:3:16"], "{program:?}");
        }
    }
}

#[test]
fn literals_are_found_in_cpp_python_and_rust() {
    let quoted =
        |end: &str| KERNEL.lines().map(|line| format!("\"{line}{end}\n")).collect::<String>();
    let hosts = [
        ("a.cpp", format!("char q = '\"'; // it's\nauto s = R\"cl({KERNEL})cl\";"), "4:16"),
        ("a.c", format!("/* \" */ const char *s =\n{};", quoted("\\n\" // \"")), "4:17"),
        ("a.c", format!("const char *s =\n{};", quoted("\"")), "4:17"),
        ("a.c", format!("const char *s[] = {{\n{}}};", quoted("\\n\",")), "4:17"),
        ("a.c", format!("const char *s = \"{}\";", KERNEL.replace('\n', "\\n\\\n")), "3:16"),
        (
            "a.cpp",
            format!("#define TEXT(...) #__VA_ARGS__\nauto s = TEXT( // )\n{KERNEL});"),
            "5:16",
        ),
        ("a.rs", format!("const S: &str = stringify!(\n{KERNEL});"), "4:16"),
        ("a.opencl", format!("// licence\nR\"(\n{KERNEL})\"\n"), "5:16"),
        ("a.py", format!("# it's\ns = \"\"\"\n{}\"\"\"", KERNEL.replace("  ", "\t")), "5:15"),
        ("a.py", format!("'''doc'''\nr'''{KERNEL}'''"), "4:16"),
        ("a.rs", format!("fn f<'a>(r#in: &'a str) {{}}\nconst S: &str = r#\"{KERNEL}\"#;"), "4:16"),
        ("a.rs", format!("const S: &str = \"\\\n{KERNEL}\";"), "4:16"),
    ];
    for (name, host, at) in &hosts {
        for program in [KERNEL.into(), KERNEL.replace('\n', "")] {
            assert_eq!(locate(&[(name, host)], &program, ""), [format!("{name}:{at}")], "{host}");
        }
    }
}

#[test]
fn templates_are_found_with_their_placeholders_filled_in() {
    let braces = KERNEL.replace('{', "{{").replace('}', "}}");
    let hosts = [
        ("a.py", format!("f'''{}'''", braces.replace("int", "{dtype.name}"))),
        ("a.rs", format!("format!(\"{}\", t)", braces.replace("int", "{}"))),
        ("a.py", format!("'''{}''' % names", KERNEL.replace("int", "%(type)s"))),
        ("a.cl", KERNEL.replace("int", "${T}")),
        ("a.cpp", format!("R\"({})\";", KERNEL.replace("int", ")\" + type + R\"("))),
    ];
    for (name, host) in &hosts {
        assert_eq!(locate(&[(name, host)], KERNEL, ""), [format!("{name}:3:16")], "{host}");
    }
    let including = KERNEL.replace("  int i", "#include \"helper.cl\"\n  int i");
    let expanded = KERNEL.replace("  int i", &format!("{HELPER}\n  int i"));
    assert_eq!(
        locate(&[("a.cl", &including), ("helper.cl", HELPER)], &expanded, ""),
        ["a.cl:4:16"]
    );
}

#[test]
fn a_program_that_only_resembles_a_file_is_saved_instead() {
    let files =
        [("near.cl", &*KERNEL.replace("+ 1", "+ 2")), ("a.py", "kernel = 'out[i + 1] = BUG;'")];
    let shown = locate(&files, KERNEL, "");
    assert!(shown[0].starts_with(".saved/blur-") && shown[0].ends_with(".cl:3:16"), "{shown:?}");
}

#[test]
fn twins_are_named_and_the_test_chooses_among_them() {
    let files = [
        ("a/k.cl", KERNEL),
        ("b/k.cl", KERNEL),
        ("build/CMakeCache.txt", ""),
        ("build/k.cl", KERNEL),
    ];
    assert_eq!(locate(&files, KERNEL, "host"), ["a/k.cl:3:16", "b/k.cl:3:16"]);
    assert_eq!(locate(&files, KERNEL, "host ./b/k.cl"), ["b/k.cl:3:16", "a/k.cl:3:16"]);
    let suite = format!("def test_a():\n '''{KERNEL}'''\ndef test_b(n):\n '''{KERNEL}'''\n");
    assert_eq!(locate(&[("t.py", &suite)], KERNEL, "t.py::test_b[1]"), ["t.py:10:16", "t.py:4:16"]);
}

#[test]
fn random_host_files_never_panic_and_never_hide_a_kernel_file() {
    let words = [
        "\"",
        "'",
        "\"\"\"",
        "R\"(",
        ")\"",
        "r#\"",
        "\\",
        "\n",
        "\r",
        "/*",
        "//",
        "#",
        "{{",
        "{",
        "}",
        "%(",
        "%s",
        "$",
        "@",
        ";",
        "kernel",
        " M(",
        "stringify!(",
        "é",
        "#include",
        "get_global_id(0);",
    ];
    let mut random = fastrand::Rng::with_seed(11);
    for _ in 0..100 {
        let host: String =
            (0..random.usize(..80)).map(|_| words[random.usize(..words.len())]).collect();
        let files =
            [("k.cl", KERNEL), ("a.c", &host), ("a.py", &host), ("a.rs", &host), ("a.cl", &host)];
        assert_eq!(locate(&files, &format!("{host}\n{KERNEL}"), ""), ["k.cl:3:16"], "{host:?}");
    }
}
