//! The table of built-in functions, against the declarations in clang's `opencl-c.h`.

use crate::*;

const ENABLE_HALF: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n";

/// The overloads that the header declares for our device, such as `uint abs(int x)`.
fn declarations(standard: &str, features: &[&str]) -> Vec<String> {
    let enabled: String = features.iter().map(|name| format!(",+{name}")).collect();
    let mut arguments = vec![standard.into(), format!("-cl-ext=-all{enabled}")];
    arguments.extend(features.iter().map(|name| format!("-D{name}=1")));
    let mut arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    arguments.extend(["-U__SPIR__", "-x", "cl"]);
    let header = run_clang(&arguments, "#include <opencl-c.h>");
    let lines: String = header.lines().filter(|line| !line.starts_with('#')).collect();
    let without_attributes = |declaration: &str| {
        let mut plain = declaration.to_string();
        while let Some(start) = plain.find("__attribute__((") {
            plain.replace_range(start..start + plain[start..].find("))").unwrap() + 2, " ");
        }
        plain
    };
    // By mistake, the header has block writes to read-only images.
    let is_real = |it: &&str| !(it.contains("block_write") && it.contains("read_only"));
    let functions = lines.split(';').filter(|it| it.contains("overloadable")).filter(is_real);
    functions.map(without_attributes).collect()
}

/// Those of OpenCL C 3.0, and those of 1.2 that take pointers. Without generic pointers, such
/// functions have other overloads.
fn new_and_old_declarations() -> [Vec<String>; 2] {
    let extensions = ALL_EXTENSIONS.iter().copied().filter(|it| it.starts_with("cl_"));
    let mut old = declarations("-cl-std=CL1.2", &extensions.collect::<Vec<_>>());
    old.retain(|declaration| declaration.contains('*'));
    [declarations("-cl-std=CL3.0", ALL_EXTENSIONS), old]
}

/// `int f7(int a7_0) { return abs(a7_0); }` for a declaration of `abs(int x)`. No two parameters
/// share a name, since that slows `spirv-val` down by minutes.
fn caller(index: usize, declaration: &str) -> String {
    let (head, list) = declaration.trim().strip_suffix(')').unwrap().split_once('(').unwrap();
    let (result, name) = head.trim().rsplit_once(' ').unwrap();
    let is_qualifier = |word: &&str| {
        let word = word.trim_start_matches("__");
        word.ends_with("_only") || matches!(word, "read_write" | "const" | "unsigned")
    };
    let type_of = |parameter: &str| match parameter.rfind('*') {
        Some(star) => parameter[..=star].to_string(),
        None => {
            let words: Vec<&str> = parameter.split_whitespace().collect();
            words[..=words.iter().take_while(|it| is_qualifier(it)).count()].join(" ")
        }
    };
    let types = list.split(',').filter(|it| !matches!(it.trim(), "" | "void")).map(type_of);
    let (parameters, mut arguments): (Vec<_>, Vec<_>) = types
        .enumerate()
        .map(|(at, ty)| (format!("{ty} a{index}_{at}"), format!("a{index}_{at}")))
        .unzip();
    // SPIR-V 1.3 allows only a constant id here. `docs/sub-groups.md` says what that means for users.
    if name == "sub_group_non_uniform_broadcast" {
        arguments[1] = "1".into();
    }
    let (parameters, arguments) = (parameters.join(", "), arguments.join(", "));
    format!("{result} f{index}({parameters}) {{ return {name}({arguments}); }}\n")
}

#[test]
fn every_overload_that_clang_declares_becomes_valid_spir_v() {
    let [new, old] = new_and_old_declarations();
    assert!(new.len() > 9000 && old.len() > 1000, "{} and {}", new.len(), old.len());
    for (declarations, options) in [(new, "-cl-std=CL3.0 -w"), (old, "-w")] {
        let callers = declarations.iter().enumerate().map(|(index, it)| caller(index, it));
        let source = format!("{ENABLE_HALF}{}", callers.collect::<String>());
        let text = validated(&build(&source, options).unwrap_or_else(|log| panic!("{log}")).words);
        let is_left = |line: &&str| line.ends_with(" Import") && !line.contains("__spirv_BuiltIn");
        assert_eq!(text.lines().filter(is_left).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn a_declaration_with_another_signature_is_an_import() {
    let declarations = [
        "float length(float2, float)",
        "float length(float8)",
        "float2 rotate(float2, float)",
        "int dot(int2, int2)",
        "int max(int, int, int)",
        "int2 min(int2, uint2)",
        "int convert_rgb(int)",
        "int convert_int4(float2)",
        "float convert_float_sat(int)",
        "float atomic_add(volatile global float *, float)",
        "int atomic_add(global int *, int)",
        "int atomic_add(volatile private int *, int)",
        "long atomic_inc(volatile global long *)",
        "float atom_xchg(volatile global float *, float)",
        "float4 vload4(size_t, global float *)",
        "void vstore2(int2, size_t, volatile local int *)",
        "float fract(float, constant float *)",
        "void prefetch(const local int *, size_t)",
        "event_t async_work_group_copy(global int *, const global int *, size_t, event_t)",
        "int get_image_depth(read_only image2d_t)",
        "int get_image_height(read_only image1d_t)",
        "int4 read_imagei(read_only image1d_buffer_t, sampler_t, int)",
        "float vload(size_t, const global float *)",
        "size_t get_global_id(void)",
        "float4 read_imagef(read_only image2d_t, float2)",
        "float sin(struct S)",
    ];
    for declaration in declarations {
        let source = format!(
            "struct S {{ float x; }}; __attribute__((overloadable)) {declaration};\n{}",
            caller(0, &declaration.replace("struct S", "S")).replace("(S ", "(struct S ")
        );
        let text = validated(&build(&source, "").unwrap().words);
        assert!(text.contains("OpFunctionCall") && text.contains(" Import"), "{declaration}");
    }
}
