//! Findings point to the host's file and line, if it has debug information.

use crate::sandbox::*;

const WRAPPER: &str = "#include <CL/cl.h>
static cl_mem make_buffer(cl_context c) { return clCreateBuffer(c, 0, 8, NULL, NULL); }
";

fn project() -> Sandbox {
    let files = [("careless.c", include_str!("files/careless.c")), ("CL/wrapper.h", WRAPPER)];
    Sandbox::new(&executable("careless", ""), &files)
}

#[test]
fn each_link_mode_shows_the_hosts_lines_and_skips_a_wrapper() {
    let project = project();
    for link in ["direct", "static", "loader"] {
        let args = ["run", "--link", link, "--detect", "all", "--", "careless"];
        let run = project.cacl_with(&[("CFLAGS", "-g")], &args).exits(1).never_says("wrapper.h");
        for (line, text) in [
            (14, "warning[leak]: a buffer of 8 bytes"),
            (14, "note: clCreateBuffer made these 8 bytes"),
            (15, "warning[api-error]: clSetKernelArg"),
            (17, "note: the kernel was enqueued here"),
        ] {
            let place = format!("careless.c:{line}:");
            let is_shown = run.all.lines().any(|it| it.starts_with(&place) && it.contains(text));
            assert!(is_shown, "{link}: {text}\n{}", run.all);
        }
    }
}

#[test]
fn without_debug_information_there_is_no_place() {
    let project = project();
    project.cacl(&["build"]).ok();
    project.tool("objcopy", &["--strip-debug", "build/bin/careless", "stripped"]).ok();
    project.tool("mv", &["stripped", "build/bin/stripped"]).ok();
    let run = project.cacl(&["run", "--detect", "all", "--", "stripped"]).exits(1);
    let run = run.says("cacl: warning[leak]").says("cacl: warning[api-error]");
    run.says("cacl: note: clCreateBuffer made these 8 bytes").never_says("enqueued here");
}
