//! The examples in the documents work, and the command reference is whole.

use crate::sandbox::*;
use std::fs;

fn document(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The files that the examples name, beside those that `init` writes.
const FILES: [(&str, &str); 10] = [
    ("src/main.cpp", EMPTY_MAIN),
    ("src/util/util.c", "int util;"),
    ("include/util.h", ""),
    ("src/config.h.in", "#define GREETING \"@GREETING@\""),
    ("kernels/blur.cl", "kernel void blur(global int *x) { x[0] = 1; }"),
    ("tools/make_table.c", "#include <stdio.h>\nint main(void) { puts(\"int table;\"); }"),
    ("data/lake.pgm", ""),
    ("tests/ca.toml", "[[check]]\nname = 'inner'\ncommand = ['true']"),
    ("blur-rs/Cargo.toml", "[package]\nname = 'blur-rs'\n[workspace]"),
    ("blur-rs/src/main.rs", "fn main() {}"),
];

fn run_examples(path: &str) {
    let text = document(path);
    let blocks = text.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<_> = blocks.filter(|block| block.contains("[project]")).collect();
    assert!(!examples.is_empty(), "{path} has no example");
    let project = Sandbox::empty();
    project.cacl(&["init"]).ok();
    FILES.iter().for_each(|(path, text)| project.write(path, text));
    for example in examples {
        println!("{example}");
        project.write("ca.toml", example);
        project.cacl(&["install", "--prefix", "prefix"]).ok();
        project.cacl(&["check"]).exits(
            if example.contains("[[check]]") || example.contains("[[include]]") { 0 } else { 3 },
        );
    }
}

#[test]
fn the_readmes_example_works() {
    run_examples("README.md");
}

#[test]
fn the_manifest_references_examples_work() {
    run_examples("docs/manifest.md");
    run_examples("docs/checks.md");
    run_examples("docs/dependencies.md");
    run_examples("docs/shipping.md");
}

#[test]
fn the_migration_guides_example_works() {
    run_examples("docs/from-cmake.md");
}

#[test]
fn the_command_reference_has_every_verb_and_flag() {
    let reference =
        ["commands", "running", "replay"].map(|it| document(&format!("docs/{it}.md"))).concat();
    let project = Sandbox::empty();
    let help = project.cacl(&["--help"]).ok().stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let verbs: Vec<_> = listed.filter(|verb| *verb != "help").collect();
    assert!(verbs.contains(&"check"));
    for verb in verbs {
        assert!(reference.contains(&format!("`{verb}")), "{verb}");
        let help = project.cacl(&[verb, "--help"]).ok().stdout;
        for flag in help.split_whitespace().filter(|word| word.starts_with("--")) {
            assert!(
                reference.contains(flag.trim_end_matches(|c: char| !c.is_alphabetic())),
                "{verb} {flag}"
            );
        }
    }
}
