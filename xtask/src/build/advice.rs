//! Recognises the usual failures of an OpenCL build, and names their fix.

use crate::project::Project;
use crate::setup::Missing;

pub fn for_output(output: &str, project: &Project) -> Option<String> {
    let has =
        |marks: &[&str]| output.lines().any(|line| marks.iter().all(|mark| line.contains(mark)));
    let lacks_header =
        |directory| has(&[directory, "No such file"]) || has(&[directory, "not found"]);
    for (variable, tool) in [("CC", &project.toolchain.c), ("CXX", &project.toolchain.cxx)] {
        if !["cc", "c++"].contains(&tool.program())
            && has(&[&format!("cannot start {}:", tool.program())])
        {
            return Some(format!(
                "install the compiler `{}`, or name another with {variable}",
                tool.program()
            ));
        }
    }
    let lacks_package = lacks_header("CL/")
        || has(&["find", "-lOpenCL"])
        || has(&["cannot start"])
        || has(&["not on PATH"])
        || has(&["pkg-config cannot"]);
    if lacks_package
        && let Some(advice) = Missing::find(&project.manifest, &project.toolchain).advice()
    {
        return Some(advice);
    }
    let advice = if lacks_header("OpenCL/") {
        "<OpenCL/opencl.h> is macOS's name; elsewhere it is <CL/opencl.h>"
    } else if lacks_header("CL/") {
        "install the OpenCL headers (--setup does; opencl-headers on Debian), or give their directory as `includes` under [cl]"
    } else if has(&["find", "-lOpenCL"]) {
        "the loader mode needs an ICD loader for the target (ocl-icd-opencl-dev on Debian); --link direct needs none"
    } else if undefined_opencl_function(output) {
        "the target is not linked to OpenCL if it says `link = \"none\"`: remove that. \
         An extension's function is not exported: get it from clGetExtensionFunctionAddressForPlatform"
    } else {
        return None;
    };
    Some(advice.into())
}

fn undefined_opencl_function(output: &str) -> bool {
    let is_opencl = |word: &str| {
        word.strip_prefix("cl")
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()))
    };
    output
        .lines()
        .filter(|line| line.contains("undefined"))
        .any(|line| line.split(|c: char| !c.is_ascii_alphanumeric()).any(is_opencl))
}
