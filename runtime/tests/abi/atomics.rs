//! Atomics keep their meaning through the engine's shortcuts.

use crate::harness::*;
use cacl_protocol::Kind;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

#[test]
fn a_retry_loop_that_reads_its_word_again_stops_at_its_limit() {
    let cl = Session::new();
    // The second read is of the word itself, of an alias, and through a pointer that is not traced.
    for again in ["*p", "*(global int *)p", "*alias", "*(get_work_dim() > 1 ? other : alias)"] {
        let source = format!(
            "kernel void k(volatile global int *p, global int *alias, global int *other) {{
                int s;
                do {{ s = *p; }} while (atomic_cmpxchg(p, s, s + ({again} < 100)) != s);
            }}"
        );
        let word = cl.buffer(&[0]);
        cl.run(cl.kernel(&source, ""), &[&word, &word, &cl.buffer(&[0])], &[256]);
        assert_eq!(cl.read::<i32>(word), [100], "{again}");
    }
}

#[test]
fn the_host_sees_relaxed_additions_while_the_kernel_runs() {
    let cl = Session::new();
    let flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    let count = cl!(clSVMAlloc(cl.context, flags, 4, 0));
    // SAFETY: the allocation is aligned, and never freed.
    let (seen, signal) = (unsafe { AtomicU32::from_ptr(count.cast()) }, &AtomicU32::new(0));
    // Nothing in the kernel could tell when it adds. Only the host can.
    let source = "kernel void k(global atomic_uint *count, int rounds) {
        for (int i = 0; i < rounds; i++)
            atomic_fetch_add_explicit(count, 1, memory_order_relaxed, SCOPE);
    }";
    for scope in ["memory_scope_all_svm_devices", "memory_scope_device"] {
        let kernel = cl.kernel(source, &format!("-cl-std=CL3.0 -DSCOPE={scope}"));
        ok!(clSetKernelArgSVMPointer(kernel, 0, count));
        // A thread that adds up in private publishes once, so it shows at most one value between.
        let most_values = |rounds: i32| {
            let mut values = std::collections::HashSet::new();
            [seen, signal].iter().for_each(|word| word.store(0, SeqCst));
            std::thread::scope(|threads| {
                threads.spawn(|| {
                    while signal.load(SeqCst) == 0 {
                        values.insert(seen.load(SeqCst));
                    }
                });
                assert_eq!(rounds.set(kernel, 1), CL_SUCCESS);
                assert_eq!(cl.launch(kernel, &[], &[8], &[8]), CL_SUCCESS);
                signal.store(1, SeqCst);
            });
            assert_eq!(seen.load(SeqCst), 8 * rounds as u32);
            values.len()
        };
        assert!((16..26).any(|bits| most_values(1 << bits) > 3), "{scope}");
    }
}

#[test]
fn a_release_orders_only_the_work_items_in_its_scope() {
    let run = isolated(&[("CACL_DETECT", "race")], || {
        let cl = Session::new();
        let source = "kernel void k(global atomic_int *flag, global int *data) {
            if (get_global_id(0) == 0) {
                data[0] = 1;
                atomic_store_explicit(flag, 1, memory_order_release, SCOPE);
            } else {
                while (!atomic_load_explicit(flag, memory_order_acquire, SCOPE)) {}
                data[1] = data[0];
            }
        }";
        for (name, group) in [("device", 1), ("work_group", 2), ("work_group", 1)] {
            let source = format!("#line 1 \"{name}-{group}.cl\"\n{source}");
            let kernel = cl.kernel(&source, &format!("-cl-std=CL3.0 -DSCOPE=memory_scope_{name}"));
            let (flag, data) = (cl.buffer(&[0]), cl.buffer(&[0, 0]));
            assert_eq!(cl.launch(kernel, &[&flag, &data], &[2], &[group]), CL_SUCCESS);
            assert_eq!(cl.read::<i32>(data), [1, 1]);
        }
    });
    let found =
        run.findings().into_iter().map(|it| (it.kind, it.place.clone().unwrap().file.unwrap()));
    // Between groups, both the flag and the data race.
    assert_eq!(found.collect::<Vec<_>>(), vec![(Kind::Race, "work_group-1.cl".to_owned()); 2]);
}
