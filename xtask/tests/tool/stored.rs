//! Files that users stored with release 0.1.0 still open.

use crate::sandbox::*;

#[test]
fn a_manifest_with_every_key_of_the_first_release_means_what_it_meant() {
    let main = "#include <stdio.h>\n#include \"config.h\"\n#include \"k.spv.h\"\n\
        #if !defined OWN_THREADS || !defined FROM_CL || CL_TARGET_OPENCL_VERSION != 120\n#error\n#endif\n\
        int main(void) { puts(GREETING); }";
    let files = [
        ("ca.toml", include_str!("stored/format-1.toml")),
        ("part/ca.toml", &check("inner", "true", "")),
        ("k.cl", "kernel void k(global int *x) { x[0] = N; }"),
        ("config.h.in", "#define GREETING \"@GREETING@\"\n"),
        ("include/util.h", ""),
        ("main.c", main),
        ("unused.c", "?"),
    ];
    let project = Sandbox::new("", &files);
    project
        .cacl(&["check"])
        .ok()
        .says("app/plain (device 0.0: small)")
        .says("2 passed, 0 failed, 0 skipped");
    project.cacl(&["install", "--prefix", "prefix"]).ok();
    let record: serde_json::Value =
        serde_json::from_str(include_str!("stored/installed-1.json")).unwrap();
    let now = project.json("prefix/share/cacl/installed/stored.json");
    for (path, components) in record["files"].as_object().unwrap() {
        assert_eq!(now["files"][path], *components, "{path}");
    }
}

#[test]
fn an_install_record_of_the_first_release_uninstalls() {
    let text = include_str!("stored/installed-1.json");
    let record: serde_json::Value = serde_json::from_str(text).unwrap();
    let project = Sandbox::new(
        "",
        &[("prefix/share/cacl/installed/stored.json", text), ("prefix/bin/other", "")],
    );
    record["files"]
        .as_object()
        .unwrap()
        .keys()
        .for_each(|path| project.write(&format!("prefix/{path}"), ""));
    project.cacl(&["uninstall", "--prefix", "prefix", "--project", "stored"]).ok();
    project
        .tool("find", &["prefix", "-mindepth", "1", "-printf", "%P "])
        .ok()
        .says("bin bin/other ")
        .never_says("lib")
        .never_says("share");
}
