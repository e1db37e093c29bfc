use crate::*;

#[test]
fn output_is_valid_and_keeps_lines_names_and_argument_types() {
    let source = "typedef float real;
        kernel void scale(global const real *restrict input, global volatile int *out) {
            local int tile[4];
            tile[0] = sin(input[0]) * 2 + 1;
            out[get_global_id(0)] = tile[0];
        }";
    let compiled = build(source, "").unwrap();
    assert_eq!(compiled.name, name_for(source.as_bytes()));
    assert!(compiled.name.starts_with("scale-"), "{}", compiled.name);
    assert_eq!(compiled.log, "");
    let text = validated(&compiled.words);
    let file = format!("OpString \"{}\"", compiled.name);
    for part in [&file, "\"input\"", "scale.tile", "real*,int*", "restrict const,volatile", " mad "]
    {
        assert!(text.contains(part), "no {part} in {text}");
    }
    assert!(text.lines().any(|l| l.contains("OpLine") && l.contains(" 5 ")));
}

#[test]
fn the_pragma_turns_contraction_off() {
    let source = "#pragma OPENCL FP_CONTRACT OFF
        kernel void k(global float *x) { x[0] = x[1] * x[2] + x[3]; }";
    let text = validated(&build(source, "").unwrap().words);
    assert!(text.contains("ContractionOff") && !text.contains(" mad "));
}

#[test]
fn inline_functions_are_defined_and_others_keep_their_linkage() {
    let source = "inline int a(int x) { return x + 1; }
        static inline int b(int x) { return x + 2; }
        extern inline int c(int x) { return x + 3; }
        int elsewhere(int x);
        kernel void k(global int *x) { *x = elsewhere(a(b(c(*x)))); }";
    let text = validated(&build(source, "").unwrap().words);
    assert_eq!(text.matches("OpIAdd").count(), 3);
    assert!(text.contains("\"elsewhere\" Import") && text.contains("\"c\" Export"));
    assert!(!text.contains("LinkageAttributes \"a\""), "{text}");
}

#[test]
fn errors_and_warnings_carry_the_users_lines() {
    let Err(Error::Failed(log)) = build("\nkernel void k() { oops; }", "") else {
        panic!("it compiled");
    };
    assert!(log.starts_with("k-") && log.contains(".cl:2:19: error: "), "{log}");
    assert!(log.ends_with("1 error generated.\n"), "{log}");
    let warns = "#warning careful\n";
    assert!(build(warns, "").unwrap().log.contains(":1:2: warning: careful"));
    assert_eq!(build(warns, "-w").unwrap().log, "");
    assert!(build(warns, "-Werror").is_err());
}

#[test]
fn macros_describe_the_device() {
    let holds = |condition: &str, options: &str, extensions: &[&str]| {
        let source = format!("#if !({condition})\n#error\n#endif\n");
        let options = parsed(options);
        let request = Request { extensions, ..request(&source, &options) };
        assert_eq!(uncached().compile(&request).map(|c| c.log), Ok(String::new()));
    };
    let always = "__OPENCL_VERSION__ == 300 && __ENDIAN_LITTLE__ && __IMAGE_SUPPORT__ \
        && cl_khr_fp64 && cl_khr_subgroup_ballot && !cl_khr_mipmap_image && !__opencl_c_pipes";
    let old = format!(
        "{always} && __OPENCL_C_VERSION__ == 120 && !__opencl_c_images && !cl_ext_float_atomics"
    );
    holds(&old, "", ALL_EXTENSIONS);
    holds(always, "-cl-std=CL2.0", ALL_EXTENSIONS);
    holds(always, "-cl-std=CLC++2021", ALL_EXTENSIONS);
    holds(&ALL_EXTENSIONS.join(" && "), "-cl-std=CL3.0", ALL_EXTENSIONS);
    let small = "!__IMAGE_SUPPORT__ && !__opencl_c_fp64 && !__opencl_c_read_write_images";
    holds(small, "-cl-std=CL3.0", &["__opencl_c_fp64"]);
    let options = "-cl-fast-relaxed-math -D A -DB=\"1 + 2\" -DC='a' -DD -UD";
    holds("__FAST_RELAXED_MATH__ && A && B == 3 && C == 97 && !D", options, &[]);
}

#[test]
fn no_macro_of_clangs_names_something_that_the_device_lacks() {
    let is_feature = |name: &&str| name.starts_with("cl_") || name.starts_with("__opencl_c_");
    // Only clang's header uses this one, to choose which overloads to declare.
    let is_absent = |name: &&str| !ALL_EXTENSIONS.contains(name) && !name.ends_with("_builtins");
    let mut checked = 0;
    for standard in ["CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++2021"] {
        let option = format!("-cl-std={standard}");
        let language = if standard.contains('+') { "clcpp" } else { "cl" };
        let macros = run_clang(&["-finclude-default-header", "-dM", &option, "-x", language], "");
        let names = macros.lines().filter_map(|line| line.split(' ').nth(1));
        let check = |name| format!("#ifdef {name}\n#error {name}\n#endif\n");
        let checks: Vec<String> = names.filter(is_feature).filter(is_absent).map(check).collect();
        checked += checks.len();
        build(&(checks.concat() + "constant int is_spir = __SPIR__;"), &option).unwrap();
    }
    assert!(checked > 20, "{checked}");
}

#[test]
fn embedded_headers_come_before_those_on_disk() {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("a/x.h"), "#error from disk");
    let header = |name, text: &'static str| Header { name, text: text.as_bytes() };
    let headers = [
        header("a/x.h", "int f(void) { return 41; }"),
        header("a/x.h", "#error the second of its name"),
        header("../up.h", "#define UP 1"),
    ];
    let options = parsed("-I .");
    let source = "#include \"a/x.h\"\n#include \"../up.h\"\nconstant int up = UP;";
    let directory = Some(dir.path());
    let request = Request { headers: &headers, directory, ..request(source, &options) };
    let compiled = uncached().compile(&request).unwrap();
    assert!(validated(&compiled.words).contains("OpString \"a/x.h\""));
    assert!(compiled.includes.is_empty());
}

#[test]
fn a_file_saved_on_windows_in_an_awkward_directory_compiles() {
    let root = tempfile::tempdir().unwrap();
    let dir = root.path().join("é \"q\" $x\\n\n");
    let text = b"\xef\xbb\xbf#include \"near.h\"\r\n#include <far.h>\r\n// caf\xe9\r\n\
        kernel void k(global int *x) { *x = near() + FAR; }";
    write(&dir.join("k.cl"), text);
    write(&dir.join("near.h"), "int near(void) { return 1; }");
    write(&dir.join("my inc/far.h"), "#define FAR 2");
    let options = parsed("-I \"my inc\"");
    let source = Source::File(Path::new("k.cl"));
    let request = Request { source, directory: Some(&dir), ..request("", &options) };
    let compiled = uncached().compile(&request).unwrap();
    assert_eq!(compiled.includes, [dir.join("my inc/far.h"), dir.join("near.h")]);
    assert_eq!((Path::new(&compiled.name), &*compiled.log), (&*dir.join("k.cl"), ""));
    let text = validated(&compiled.words).replace("\\\"", "\"").replace(r"\\", r"\");
    for file in ["k.cl", "near.h"] {
        assert!(text.contains(&format!("OpString \"{}\"", dir.join(file).display())));
    }

    write(&dir.join("k.cl"), b"\xff\xfek\0");
    let log = uncached().compile(&request).unwrap_err().to_string();
    assert!(log.contains("k.cl: error: the text is UTF-16"), "{log}");
}
