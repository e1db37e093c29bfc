//! Imports go one way, between the engine's stages and between the parts of the executor.

use std::{fs, path::Path};

/// Each stage, and the other stages that it may import.
const STAGES: [(&str, &[&str]); 11] = [
    ("ir", &[]),
    ("analyse", &["ir"]),
    ("spirv", &["ir", "analyse"]),
    ("optimise", &["ir", "analyse"]),
    ("code", &["ir"]),
    ("lower", &["ir", "analyse", "code"]),
    ("execute", &["code"]),
    ("detect", &["code", "execute"]),
    ("costs", &["ir", "code", "execute"]),
    ("debug", &["code", "execute"]),
    ("coverage", &["code", "execute"]),
];

/// Each part may import those before it.
const EXECUTOR: [&str; 7] = ["primitives", "batch", "state", "observer", "memory", "steps", "run"];

/// All the text of a module, without its tests.
fn source(path: &Path) -> String {
    match fs::read_dir(path) {
        _ if path.ends_with("tests") => String::new(),
        Ok(entries) => entries.map(|entry| source(&entry.unwrap().path())).collect(),
        Err(_) => fs::read_to_string(path.with_extension("rs")).unwrap(),
    }
}

fn assert_no_import(module: &str, forbidden: &str) {
    let text = source(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(module));
    let path = format!("crate::{}", forbidden.replace('/', "::"));
    let is_import =
        |(at, _): (usize, &str)| !text[at + path.len()..].starts_with(char::is_alphabetic);
    assert!(!text.match_indices(&path).any(is_import), "`{module}` imports `{forbidden}`");
}

#[test]
fn each_stage_imports_only_what_it_builds_on() {
    for (stage, allowed) in STAGES {
        for (other, _) in STAGES.iter().filter(|row| row.0 != stage && !allowed.contains(&row.0)) {
            assert_no_import(stage, other);
        }
    }
}

#[test]
fn each_part_of_the_executor_imports_only_earlier_ones() {
    for (index, part) in EXECUTOR.iter().enumerate() {
        for later in &EXECUTOR[index + 1..] {
            assert_no_import(&format!("execute/{part}"), &format!("execute/{later}"));
        }
    }
}
