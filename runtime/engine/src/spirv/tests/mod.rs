//! What the translator accepts, refuses and reports. The runtime's tests check what kernels compute.

mod describing;
mod fuzz;
mod refusals;
mod running;

use super::{Linked, Module, translate};
use cacl_clc::{ALL_EXTENSIONS, Compiler, Options, Request, Source, Stage, to_bytes};

fn compile(source: &str) -> Vec<u32> {
    let compiler = Compiler { cache: None, ..Compiler::find().unwrap() };
    let request = Request {
        source: Source::Text(source.as_bytes()),
        options: &Options::parse("-cl-std=CL3.0 -g", Stage::Compile).unwrap(),
        headers: &[],
        extensions: ALL_EXTENSIONS,
        directory: None,
    };
    compiler.compile(&request).unwrap().words
}

/// A module with kernel `k(global int *out)`, whose first block is open where `body` starts.
fn assemble(declarations: &str, body: &str, functions: &str) -> Vec<u32> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let text = format!(
        r#"OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k"
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 0
        %long = OpTypeInt 64 0
        %float = OpTypeFloat 32
        %one = OpConstant %int 1
        %ints = OpTypePointer CrossWorkgroup %int
        %kernel = OpTypeFunction %void %ints
        %procedure = OpTypeFunction %void
        {declarations}
        %k = OpFunction %void None %kernel
        %out = OpFunctionParameter %ints
        %entry = OpLabel
        {body}
        OpReturn
        OpFunctionEnd
        {functions}"#
    );
    std::fs::write(file.path(), text).unwrap();
    cacl_clc::assemble(file.path()).unwrap()
}

fn link(modules: &[Vec<u32>]) -> Result<Linked, String> {
    let modules = modules.iter().map(|words| Module::parse(&to_bytes(words)));
    let modules: Result<Vec<_>, _> = modules.collect();
    modules
        .and_then(|modules| {
            translate(&modules, &crate::BuildOptions { coverage: true, ..Default::default() })
        })
        .map_err(|error| error.0)
}
