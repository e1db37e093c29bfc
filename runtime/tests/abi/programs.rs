//! Building, compiling and linking.

use crate::harness::*;

/// `k` stores specialisation constant 5, by default 1, in its argument.
pub const STORE_CONSTANT: &str = r#"
    OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    OpDecorate %value SpecId 5
    %void = OpTypeVoid
    %int = OpTypeInt 32 0
    %pointer = OpTypePointer CrossWorkgroup %int
    %type = OpTypeFunction %void %pointer
    %value = OpSpecConstant %int 1
    %k = OpFunction %void None %type
    %out = OpFunctionParameter %pointer
    %entry = OpLabel
    OpStore %out %value
    OpReturn
    OpFunctionEnd
"#;

/// What a kernel stores in its only argument.
pub fn result(cl: &Session, kernel: cl_kernel) -> i32 {
    let out = cl.buffer(&[0]);
    cl.run(kernel, &[&out], &[1]);
    cl.read(out)[0]
}

pub fn compile(cl: &Session, source: &str) -> cl_program {
    let (program, header) = (cl.source(source), cl.source("int twice(int);\n#define N 21"));
    let mut name = c"dir/twice.h".as_ptr();
    ok!(clCompileProgram(program, 0, null(), null(), 1, &header, &mut name, None, null_mut()));
    program
}

pub fn link(cl: &Session, options: &CStr, inputs: &[cl_program]) -> (cl_program, cl_int) {
    let (mut code, count) = (1, inputs.len() as u32);
    (
        cl!(clLinkProgram(
            cl.context,
            0,
            null(),
            options.as_ptr(),
            count,
            inputs.as_ptr(),
            None,
            null_mut(),
            &mut code
        )),
        code,
    )
}

#[test]
fn a_failed_build_has_a_log_and_can_be_repeated() {
    let cl = Session::new();
    let program = cl.source("kernel void k(global int *out) {\n *out = N; }");
    assert_eq!(cl.build(program, "-frobnicate"), CL_INVALID_BUILD_OPTIONS);
    assert!(cl.log(program).contains("-frobnicate"));
    assert_eq!(cl.build(program, ""), CL_BUILD_PROGRAM_FAILURE);
    assert!(cl.log(program).contains(":2:9: error: use of undeclared identifier 'N'"));
    assert_eq!(
        info!(cl_int, clGetProgramBuildInfo(program, cl.device, CL_PROGRAM_BUILD_STATUS)),
        CL_BUILD_ERROR
    );
    assert_eq!(create!(clCreateKernel(program, c"k".as_ptr())), Err(CL_INVALID_PROGRAM_EXECUTABLE));

    let kernel = cl.kernel_of(program, "-DN=3");
    assert_eq!(result(&cl, kernel), 3);
    assert_eq!(cl.build(program, "-DN=4"), CL_INVALID_OPERATION);
    ok!(clReleaseKernel(kernel));
    assert_eq!(result(&cl, cl.kernel_of(program, "-DN=4")), 4);
}

#[test]
fn a_quoted_include_path_is_one_path() {
    let cl = Session::new();
    let dir = tempfile::TempDir::with_prefix("with space é").unwrap();
    std::fs::write(dir.path().join("n.h"), "#define N 9").unwrap();
    let source = "#include <n.h>\nkernel void k(global int *out) { *out = N; }";
    assert_eq!(result(&cl, cl.kernel(source, &format!("-I \"{}\"", dir.path().display()))), 9);
}

#[test]
fn objects_and_libraries_link() {
    let cl = Session::new();
    let main = compile(
        &cl,
        "#include \"dir/twice.h\"\nkernel void k(global int *out) { *out = twice(N); }",
    );
    let (library, _) =
        link(&cl, c"-create-library", &[compile(&cl, "int twice(int x) { return 2 * x; }")]);
    let (program, code) = link(&cl, c"", &[main, library]);
    assert_eq!(code, CL_SUCCESS, "{}", cl.log(program));
    assert_eq!(result(&cl, create!(clCreateKernel(program, c"k".as_ptr())).unwrap()), 42);

    let (broken, code) = link(&cl, c"", &[main]);
    assert_eq!(code, CL_LINK_PROGRAM_FAILURE);
    assert!(cl.log(broken).contains("twice"));
    assert_eq!(link(&cl, c"", &[program]), (null_mut(), CL_INVALID_OPERATION));
    assert_eq!(link(&cl, c"-DN", &[main]), (null_mut(), CL_INVALID_LINKER_OPTIONS));
}

#[test]
fn specialisation_constants_apply_at_the_next_build() {
    let cl = Session::new();
    let program = cl.il(&assemble(STORE_CONSTANT)).unwrap();
    let value = 8i32;
    let set = |id, size| {
        cl!(clSetProgramSpecializationConstant(program, id, size, (&raw const value).cast()))
    };
    let kernel = cl.kernel_of(program, "");
    assert_eq!(
        [set(6, 4), set(5, 2), set(5, 4)],
        [CL_INVALID_SPEC_ID, CL_INVALID_VALUE, CL_SUCCESS]
    );
    assert_eq!(result(&cl, kernel), 1);
    ok!(clReleaseKernel(kernel));
    assert_eq!(result(&cl, cl.kernel_of(program, "")), 8);
}

#[test]
fn without_clang_spirv_runs_and_a_source_build_says_what_to_install() {
    isolated(&[], || {
        let (cl, spirv) = (Session::new(), assemble(STORE_CONSTANT));
        // SAFETY: this process runs one test.
        unsafe {
            std::env::set_var("PATH", "/nonexistent");
            std::env::remove_var("CACL_CLANG");
        }
        assert_eq!(result(&cl, cl.kernel_of(cl.il(&spirv).unwrap(), "")), 1);
        let program = cl.source("kernel void k() {}");
        assert_eq!(cl.build(program, ""), CL_COMPILER_NOT_AVAILABLE);
        assert!(cl.log(program).contains("needs clang"), "{}", cl.log(program));
    });
}

#[test]
fn a_build_names_what_the_device_cannot_run() {
    let cl = Session::new();
    let program = cl.source(
        "int f(int n) { return n ? f(n - 1) : 0; } kernel void k(global int *p) { *p = f(*p); }",
    );
    assert_eq!(cl.build(program, ""), CL_BUILD_PROGRAM_FAILURE);
    assert!(cl.log(program).contains("recurs"), "{}", cl.log(program));
}
