//! The intercept layer's stages, on a stand-in for it.

use crate::sandbox::*;

const ON: [&str; 2] = ["-DCA_CL_ENABLE_ICD_LOADER=ON", "-DCA_CL_ENABLE_INTERCEPT_LAYER=ON"];

const WITH_LAYER: [&str; 4] =
    ["check", ON[0], ON[1], "-DCA_CL_INTERCEPT_LAYER=build/lib/liblayer.so"];

/// Has built the stand-in. `command` runs `host.c`.
fn project(host: &str, command: &str) -> Sandbox {
    let layer = "[[library]]\nname = 'layer'\nkind = 'shared'\nsources = ['layer.c']\nlink = 'direct'\n\
                 link-flags = ['-Wl,--no-as-needed', '-Wl,-rpath,{build-dir}/lib']\n";
    let check = format!("[[check]]\nname = 'c'\ndepends = 'layer'\ncommand = {command}");
    let files = [
        ("host.c", host),
        ("layer.c", include_str!("files/layer.c")),
        ("k.cl", "kernel void k(global int *x) { x[0] = N; }"),
    ];
    let project = Sandbox::new(&[layer, &executable("host", ""), &check].concat(), &files);
    project.cacl(&["build", "layer"]).ok();
    project
}

#[test]
fn each_build_of_one_source_gets_its_own_binary_and_a_fallback_fails() {
    let project = project(
        LAUNCH,
        "['host', 'k.cl', 'k', '-DN=1', '-DN=2']\npass-pattern = 'first = 1\\nfirst = 2'",
    );
    project.cacl(&WITH_LAYER).ok().says("2 programs injected");
    project
        .cacl_with(&[("LAYER_SPOILS", "1")], &WITH_LAYER)
        .exits(1)
        .says("injected 0 of 2 programs");
}

#[test]
fn programs_that_fail_to_build_or_are_linked_separately_stay_source() {
    let project = project(include_str!("files/two_steps.c"), "['host']");
    project.cacl(&WITH_LAYER).ok().says("1 program injected; 3 cannot be");
}

#[test]
fn the_layer_is_told_the_real_loaders_full_path_and_needs_the_loader_mode() {
    let project = Sandbox::new("", &[]);
    let variables: serde_json::Value =
        serde_json::from_str(&project.cacl(&["env", "--json", ON[0], ON[1]]).ok().stdout).unwrap();
    let loader = std::path::Path::new(variables["CLI_OpenCLFileName"].as_str().unwrap());
    assert!(loader.is_absolute() && loader.is_file());
    assert!(variables["CLI_DumpDir"].as_str().unwrap().starts_with(&project.text_path("build")));
    project.cacl(&["env"]).ok().never_says("CLI_");
    project.cacl(&["build", ON[1]]).exits(2).says("needs the ICD loader");
}
