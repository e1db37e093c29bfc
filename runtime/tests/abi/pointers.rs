//! A pointer stays within the object that it came from, however it travels.

use crate::harness::*;
use cacl_protocol::Kind;
use std::collections::BTreeSet;

/// The engine has three ways to access memory, and these choose each.
fn in_every_mode(body: impl Fn() + Copy) -> [Run; 3] {
    let modes =
        [("CACL_OPTIMISE", "1"), ("CACL_OPTIMISE", "0"), ("CACL_DETECT", "race,uninitialised")];
    modes.map(|mode| isolated(&[mode], body))
}

#[track_caller]
fn assert_overruns(runs: [Run; 3], expected: &[(&str, i64)]) {
    for run in runs {
        let findings = run.findings();
        assert!(findings.iter().all(|it| it.kind == Kind::OutOfBounds), "{}", run.stderr);
        let found =
            findings.iter().map(|it| (it.object.as_deref().unwrap_or(""), it.offset.unwrap()));
        assert_eq!(Vec::from_iter(BTreeSet::from_iter(found)), expected, "{}", run.stderr);
    }
}

fn sub_buffer(parent: cl_mem, origin: usize, size: usize) -> cl_mem {
    let region = cl_buffer_region { origin, size };
    let region = (&raw const region).cast();
    create!(clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, region)).unwrap()
}

#[test]
fn swapped_local_arrays_keep_their_own_bounds() {
    let runs = in_every_mode(|| {
        let cl = Session::new();
        let source = "kernel void k(global int *out, int swaps, int at) {
            local int t[64], u[64], *a = t, *b = u;
            for (int i = 0; i < 64; i++) t[i] = u[i] = 0;
            for (int i = 0; i < swaps; i++) { local int *old = a; a = b; b = old; }
            a[at] = 1;
            for (int i = 0; i < 64; i++) out[0] += t[i] + 10 * u[i];
        }";
        let kernel = cl.kernel(source, "");
        let sum = |swaps: i32, at: i32| {
            let out = cl.buffer(&[0]);
            cl.run(kernel, &[&out, &swaps, &at], &[1]);
            cl.read::<i32>(out)[0]
        };
        assert_eq!([sum(2, 63), sum(3, 0)], [1, 10]);
        // One of these is where the other array lies.
        assert!((64..400).all(|at| sum(2, at) == 0 && sum(3, -at) == 0));
    });
    assert_overruns(runs, &[("t", 256), ("u", -256)]);
}

#[test]
fn a_chosen_sub_buffer_does_not_run_into_its_neighbour() {
    let runs = in_every_mode(|| {
        let cl = Session::new();
        let source =
            "kernel void k(global int *low, global int *high, global int *all, int first) {
            int i = get_global_id(0);
            global int *uniform = first ? low : high;
            uniform[i + 1] = 1;
            barrier(CLK_GLOBAL_MEM_FENCE);
            global int *varying = i % 2 ? low : high;
            varying[i + 1] += 2;
            barrier(CLK_GLOBAL_MEM_FENCE);
            global int *stored[2] = {low, high};
            stored[first - 1][i + 1] += 4;
        }";
        let (kernel, all) = (cl.kernel(source, ""), cl.buffer(&[0; 96]));
        let (low, high) = (sub_buffer(all, 0, 128), sub_buffer(all, 128, 256));
        assert_eq!(cl.launch(kernel, &[&low, &high, &null::<u8>(), &1], &[32], &[32]), CL_SUCCESS);
        assert_eq!(cl.read::<i32>(all)[29..35], [5, 7, 5, 0, 2, 0]);
    });
    for run in &runs {
        let lines: Vec<u32> =
            run.findings().iter().map(|it| it.place.as_ref().unwrap().line).collect();
        assert!([4, 7, 10].iter().all(|line| lines.contains(line)), "{}", run.stderr);
    }
    assert_overruns(runs, &[("low", 128)]);
}

#[test]
fn a_chosen_sub_buffer_does_not_run_into_its_parent() {
    let runs = in_every_mode(|| {
        let cl = Session::new();
        let source = "kernel void k(global int *part, global int *all, int first) {
            (first ? part : all)[40] = first + 1;
        }";
        let (kernel, all) = (cl.kernel(source, ""), cl.buffer(&[0; 64]));
        for first in [0, 1] {
            cl.run(kernel, &[&sub_buffer(all, 0, 128), &all, &first], &[1]);
            assert_eq!(cl.read::<i32>(all)[40], 1);
        }
    });
    assert_overruns(runs, &[("part", 160)]);
}

#[test]
fn a_stored_pointer_may_be_just_past_its_buffer_or_before_it() {
    let runs = in_every_mode(|| {
        let cl = Session::new();
        let source = "kernel void k(global int *low, global int *high, int zero) {
            global int *stored[2] = {low + 32, low - 1};
            stored[zero][-1] = 7;
            stored[zero + 1][1] = 8;
        }";
        let all = cl.buffer(&[0; 64]);
        let (low, high) = (sub_buffer(all, 0, 128), sub_buffer(all, 128, 128));
        cl.run(cl.kernel(source, ""), &[&low, &high, &0], &[1]);
        assert_eq!(cl.read::<i32>(low).into_iter().step_by(31).collect::<Vec<_>>(), [8, 7]);
    });
    assert_overruns(runs, &[]);
}

#[test]
fn each_node_of_a_list_in_svm_has_its_own_bounds() {
    let runs = in_every_mode(|| {
        let cl = Session::new();
        let source = "typedef struct Node { global struct Node *next; long value; } Node;
        kernel void k(global Node *node, global long *out, long jump) {
            if (jump) node->next[jump].value = -1;
            for (; node; node = node->next) *out += node->value;
        }";
        let mut nodes = vec![null_mut::<[usize; 2]>()];
        for value in 1..=500 {
            let node = cl!(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0)).cast();
            nodes.push(node);
            // SAFETY: the host may use fine-grained memory while no kernel runs.
            unsafe { node.write([nodes[value - 1].addr(), value]) };
        }
        let kernel = cl.kernel(source, "-cl-std=CL3.0");
        ok!(clSetKernelArgSVMPointer(kernel, 0, nodes[500].cast()));
        // The second lands exactly on another node.
        for jump in [0, (nodes[7].addr() as i64 - nodes[499].addr() as i64) / 16] {
            let out = cl.buffer(&[0i64]);
            assert_eq!([out.set(kernel, 1), jump.set(kernel, 2)], [CL_SUCCESS; 2]);
            cl.run(kernel, &[], &[1]);
            assert_eq!(cl.read::<i64>(out), [500 * 501 / 2]);
        }
    });
    for run in runs {
        let messages: Vec<_> = run.findings().iter().map(|it| &it.message).collect();
        assert!(
            matches!(messages[..], [only] if only.ends_with("which has 16 bytes")),
            "{messages:?}"
        );
    }
}

#[test]
fn a_race_is_found_in_svm_that_only_a_pointer_leads_to() {
    let run = isolated(&[("CACL_DETECT", "race")], || {
        let cl = Session::new();
        let shared = cl!(clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0));
        let kernel =
            cl.kernel("kernel void k(ulong p) { *(global int *)p = get_global_id(0) + 1; }", "");
        cl.run(kernel, &[&shared], &[2]);
    });
    assert_eq!(run.findings().iter().map(|it| it.kind).collect::<Vec<_>>(), [Kind::Race]);
}

#[test]
fn read_only_pages_of_the_host_are_never_written() {
    static TABLE: [i32; 64] = [5; 64];
    let runs = in_every_mode(|| {
        let cl = Session::new();
        let source = "kernel void k(global int *table, global int *out, int first) {
            int i = get_global_id(0);
            out[i] = table[i];
            table[i] = 1;
            table[3] = 2;
            atomic_add(table + i % 4, 1);
            vstore2((int2)(3), i / 2, table);
            (first ? table : out)[i] = 4;
        }";
        let (kernel, host) = (cl.kernel(source, ""), TABLE.as_ptr().cast_mut().cast());
        for flags in [CL_MEM_READ_ONLY, CL_MEM_READ_WRITE] {
            let table = create!(clCreateBuffer(cl.context, flags | CL_MEM_USE_HOST_PTR, 256, host))
                .unwrap();
            let out = cl.buffer(&[0; 64]);
            cl.run(kernel, &[&table, &out, &1], &[64]);
            assert_eq!([cl.read::<i32>(table), cl.read(out)], [TABLE; 2]);

            let write = |from| enqueue!(clEnqueueWriteBuffer(cl.queue, table, CL_TRUE, 0, 4, from));
            assert_eq!(
                [write(host), write((&raw const flags).cast_mut().cast())],
                [0, CL_INVALID_OPERATION]
            );
            assert_eq!(
                enqueue!(clEnqueueCopyBuffer(cl.queue, out, table, 0, 0, 4)),
                CL_INVALID_OPERATION
            );
        }
    });
    for run in runs {
        let findings = run.findings();
        assert!(findings.iter().all(|it| it.kind == Kind::Access), "{}", run.stderr);
        let mut lines: Vec<u32> =
            findings.iter().map(|it| it.place.as_ref().unwrap().line).collect();
        lines.sort_unstable();
        lines.dedup();
        assert_eq!(lines, [4, 5, 6, 7, 8]);
    }
}
