//! Kernels of the kinds that other CPU runtimes have run wrongly.

use crate::harness::*;

#[test]
fn conditional_barriers_in_nested_loops_repeat_no_effect() {
    let cl = Session::new();
    let kernel = cl.kernel(
        "kernel void k(global int *out, int n) {
            for (int i = 0; i < n; i++) {
                for (int j = 0; j < n; j++) {
                    out[get_global_id(0)] += 1;
                    if (j > i) barrier(CLK_GLOBAL_MEM_FENCE);
                    if (get_local_id(0) == 0) out[get_global_id(0)] += 100;
                }
                if (i == get_group_id(0)) { barrier(CLK_GLOBAL_MEM_FENCE); break; }
            }
        }",
        "",
    );
    let out = cl.buffer(&[0; 6]);
    assert_eq!(cl.launch(kernel, &[&out, &3], &[6], &[2]), CL_SUCCESS);
    assert_eq!(cl.read::<i32>(out), [303, 3, 606, 6, 909, 9]);
}

const PRIVATE_ARRAY: &str = "kernel void k(global int *out, int last) {
    int mine[N];
    mine[last] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = mine[N - 1];
}";

#[test]
fn large_private_arrays_need_no_stack() {
    let small_stack = std::thread::Builder::new().stack_size(256 << 10);
    let thread = small_stack.spawn(|| {
        let cl = Session::new();
        let (kernel, out) = (cl.kernel(PRIVATE_ARRAY, "-DN=100000"), cl.buffer(&[0; 64]));
        assert_eq!(cl.launch(kernel, &[&out, &99_999], &[64], &[64]), CL_SUCCESS);
        cl.read::<i32>(out)
    });
    assert_eq!(thread.unwrap().join().unwrap(), Vec::from_iter(0..64));
}

#[test]
fn private_memory_past_the_limit_fails_the_build() {
    let cl = Session::new();
    let program = cl.source(PRIVATE_ARRAY);
    assert_eq!(cl.build(program, "-DN=500000000"), CL_BUILD_PROGRAM_FAILURE);
    assert!(cl.log(program).contains("private"), "{}", cl.log(program));
}

#[test]
fn correct_kernels_give_no_finding() {
    let run = isolated(&[("CACL_DETECT", "misaligned,access,race,uninitialised")], || {
        let cl = Session::new();
        for (body, expected) in [
            // Three elements, at the very end of a buffer.
            ("if (id == 0) vstore3(vload3(0, in + 1), 0, out + 1);", [0, 2, 3, 4]),
            // Only the writer reads.
            (
                "local int shared; if (id == 2) shared = in[0]; out[id] = id == 2 ? shared : 9;",
                [9, 9, 1, 9],
            ),
            // A vector that is filled lane by lane.
            ("int4 v; v.x = id; v.y = 1; v.z = 2; v.w = 3; out[id] = v.x + v.w;", [3, 4, 5, 6]),
        ] {
            let source = format!(
                "kernel void k(global int *in, global int *out) {{ int id = get_global_id(0); {body} }}"
            );
            let (input, out) = (cl.buffer(&[1, 2, 3, 4]), cl.buffer(&[0; 4]));
            assert_eq!(cl.launch(cl.kernel(&source, ""), &[&input, &out], &[4], &[4]), CL_SUCCESS);
            assert_eq!(cl.read::<i32>(out), expected);
        }
    });
    assert_eq!(run.stderr, "");
}

#[test]
fn vectors_print_as_the_specification_shows() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = r#"kernel void k() {
            printf("[%2.2v4hlf] [%#v4hhx]\n", (float4)(1, 2, 3, 4), (uchar4)(0xFA, 0xFB, 0xFC, 0xFD));
        }"#;
        cl.run(cl.kernel(source, ""), &[], &[1]);
    });
    assert!(run.stdout.contains("[1.00,2.00,3.00,4.00] [0xfa,0xfb,0xfc,0xfd]\n"), "{}", run.stdout);
}

#[test]
fn an_unsupported_operation_fails_the_build_by_name() {
    let cl = Session::new();
    let text = crate::programs::STORE_CONSTANT
        .replace("%type =", "%queue = OpTypeQueue\n%type =")
        .replace("OpReturn", "%default = OpGetDefaultQueue %queue\nOpReturn");
    let program = cl.il(&assemble(&text)).unwrap();
    assert_eq!(cl.build(program, ""), CL_BUILD_PROGRAM_FAILURE);
    assert!(cl.log(program).contains("Queue"), "{}", cl.log(program));
}
