//! The engine's shortcuts, each where it applies and just past where it must not.

use crate::harness::*;

fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}

#[test]
fn a_spin_lock_lets_its_holder_run() {
    let cl = Session::new();
    let source = "kernel void k(volatile global int *state) {
        while (atomic_cmpxchg(state, 0, 1) != 0) {}
        state[1] += get_global_id(0);
        atomic_xchg(state, 0);
    }";
    let state = cl.buffer(&[0, 0]);
    cl.run(cl.kernel(source, ""), &[&state], &[300]);
    assert_eq!(cl.read::<i32>(state), [0, 299 * 300 / 2]);
}

const ROW_SUMS: &str = "kernel void k(global const uint *in, global uint *out, int n, int poke) {
    int row = get_global_id(0);
    uint sum = 0;
    for (int i = 0; i < n; i++) {
        sum += in[row * n + i];
        if (poke && i + 1 < n) out[row * n + i + 1] = sum;
    }
    out[row * n] = sum;
}";

#[test]
fn rows_are_read_ahead_only_as_far_as_the_buffer_goes() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let (input, out) = (cl.buffer(&counting(70 * 21)), cl.buffer(&[0u32; 70 * 21]));
        cl.run(cl.kernel(ROW_SUMS, ""), &[&input, &out, &21, &0], &[70]);
        let sums: Vec<u32> = cl.read::<u32>(out).into_iter().step_by(21).collect();
        let expected: Vec<u32> = counting(70 * 21).chunks(21).map(|row| row.iter().sum()).collect();
        assert_eq!(sums, expected);
    });
    assert!(run.findings().is_empty(), "{}", run.stderr);
}

#[test]
fn a_row_that_another_argument_writes_is_not_read_ahead() {
    let cl = Session::new();
    let both = cl.buffer(&[1u32; 64 * 20]);
    cl.run(cl.kernel(ROW_SUMS, ""), &[&both, &both, &20, &1], &[64]);
    assert!(cl.read::<u32>(both).chunks(20).all(|row| row[0] == 1 << 19));
}

#[test]
fn a_factor_that_is_out_of_bounds_is_zero_and_a_finding() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global const float *a, global float *out) {
            int i = get_global_id(0);
            out[i] = fma(a[i], a[i + 1], (float)i);
        }";
        let (a, out) = (cl.buffer(&[2f32; 128]), cl.buffer(&[0f32; 128]));
        cl.run(cl.kernel(source, ""), &[&a, &out], &[128]);
        assert_eq!(cl.read::<f32>(out)[125..], [129.0, 130.0, 127.0]);
    });
    let findings = run.findings();
    assert_eq!((findings.len(), findings[0].offset, findings[0].count), (1, Some(512), 1));
}

#[test]
fn the_last_of_several_factors_is_checked_too() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global const float *a, global float *out) {
            int i = get_global_id(0);
            float sum = i;
            for (int j = 0; j < 6; j++) sum = fma(a[i + j], a[i / 16 + j], sum);
            out[i] = sum;
        }";
        let (a, out) = (cl.buffer(&[2f32; 132]), cl.buffer(&[0f32; 128]));
        cl.run(cl.kernel(source, ""), &[&a, &out], &[128]);
        assert_eq!(cl.read::<f32>(out)[125..], [149.0, 150.0, 147.0]);
    });
    let findings = run.findings();
    assert_eq!((findings.len(), findings[0].offset, findings[0].count), (1, Some(528), 1));
}

#[test]
fn a_guard_that_lets_one_work_item_too_many_through_is_a_finding() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global uint *out, uint first) {
            local uint tile[128];
            uint id = 2 * get_local_id(0);
            tile[id] = tile[id + 1] = 7;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id >= first) out[id / 2] = tile[id - 4];
        }";
        let (kernel, out) = (cl.kernel(source, ""), cl.buffer(&[9u32; 64]));
        for (first, expected) in [(4, [9, 9, 7, 7]), (2, [9, 0, 7, 7])] {
            cl.run(kernel, &[&out, &first], &[64]);
            assert_eq!(cl.read::<u32>(out)[..4], expected);
        }
    });
    let findings = run.findings();
    assert_eq!((findings.len(), findings[0].count), (1, 1));
}

#[test]
fn additions_gathered_by_each_thread_reach_the_buffer_and_its_aliases() {
    let cl = Session::new();
    let source = "kernel void k(global uint *bins, global const uint *alias, global uint *seen) {
        uint i = get_global_id(0);
        atomic_add(&bins[i < 4096 ? i % 3 : 3], i);
        if (i == 4096) *seen = alias[3];
    }";
    let kernel = cl.kernel(source, "");
    let sum = |bin: u32| 5 + (bin..4096).step_by(3).sum::<u32>();
    for is_aliased in [false, true] {
        let (bins, seen) = (cl.buffer(&[5u32; 4]), cl.buffer(&[0u32]));
        let alias = if is_aliased { bins } else { cl.buffer(&[4101u32; 4]) };
        cl.run(kernel, &[&bins, &alias, &seen], &[4097]);
        assert_eq!(cl.read::<u32>(bins), [sum(0), sum(1), sum(2), 4101]);
        assert_eq!(cl.read::<u32>(seen), [4101]);
    }
}

#[test]
fn an_index_that_wraps_within_a_batch_keeps_its_meaning() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global const uint *in, global uint *out, uint back) {
            uint i = get_global_id(0);
            out[i] = in[i - back];
        }";
        let (input, out) = (cl.buffer(&[9u32; 64]), cl.buffer(&[1u32; 64]));
        cl.run(cl.kernel(source, ""), &[&input, &out, &2u32], &[64]);
        assert_eq!(cl.read::<u32>(out)[..4], [0, 0, 9, 9]);
    });
    let findings = run.findings();
    assert_eq!((findings[0].offset, findings[0].count), (Some(4 * 0xffff_fffe), 2));
}

#[test]
fn division_by_a_constant_is_exact_over_the_whole_range() {
    let cl = Session::new();
    let source = "kernel void k(global uint *x) {
        global uint *own = x + 4 * get_global_id(0);
        uint n = own[0];
        own[0] = n / D, own[1] = n % D, own[2] = (n >> 1) / D, own[3] = (int)n / (int)D;
    }";
    for d in [3u32, 7, 10, 641, 1000, 0x7fff_ffff] {
        let inputs = [0, d - 1, d, u32::MAX, u32::MAX / d * d, u32::MAX / d * d - 1, 1 << 31];
        let x = cl.buffer(&inputs.map(|n| [n; 4]));
        cl.run(cl.kernel(source, &format!("-DD={d}u")), &[&x], &[inputs.len()]);
        let expected = inputs.map(|n| [n / d, n % d, (n >> 1) / d, (n as i32 / d as i32) as u32]);
        assert_eq!(cl.read::<[u32; 4]>(x), expected);
    }
}

#[test]
fn retry_loops_give_each_work_item_the_value_that_it_replaced() {
    let cl = Session::new();
    let retries = [
        "do old = *sum; while (atomic_cmpxchg(sum, old, as_uint(as_float(old) + in[0])) != old);",
        "uint seen = 0;
         do old = seen, seen = atomic_cmpxchg(sum, old, as_uint(in[0] + as_float(old)));
         while (seen != old);",
    ];
    for retry in retries {
        let source = format!(
            "kernel void k(volatile global uint *sums, global const float *in, global float *before) {{
                volatile global uint *sum = sums + get_global_id(0) % SUMS;
                uint old;
                {retry}
                before[get_global_id(0)] = as_float(old);
            }}"
        );
        for count in [1, 3] {
            let (sums, before) = (cl.buffer(&vec![0f32; count]), cl.buffer(&[0f32; 900]));
            let kernel = cl.kernel(&source, &format!("-DSUMS={count}"));
            cl.run(kernel, &[&sums, &cl.buffer(&[1f32]), &before], &[900]);
            assert_eq!(cl.read::<f32>(sums), vec![(900 / count) as f32; count]);
            let mut before = cl.read::<f32>(before);
            before.sort_by(f32::total_cmp);
            assert!(before.iter().enumerate().all(|(i, &old)| old == (i / count) as f32));
        }
    }
}

#[test]
fn every_work_item_runs_once_whichever_way_the_batch_lies() {
    let cl = Session::new();
    for (read, write) in [("x * 70 + y", "x * 70 + y"), ("y * 45 + x", "x * 70 + y")] {
        let source = format!(
            "kernel void k(global const uint *in, global uint *out) {{
                int x = get_global_id(0), y = get_global_id(1);
                out[{write}] += in[{read}];
            }}"
        );
        let (input, out) = (cl.buffer(&counting(45 * 70)), cl.buffer(&[1u32; 45 * 70]));
        cl.run(cl.kernel(&source, ""), &[&input, &out], &[45, 70]);
        let origin = |i| {
            if read == write { i } else { i % 70 * 45 + i / 70 }
        };
        assert_eq!(cl.read::<u32>(out), (0..45 * 70).map(|i| 1 + origin(i)).collect::<Vec<_>>());
    }
}

#[test]
fn a_group_that_lies_by_columns_keeps_its_ids() {
    let cl = Session::new();
    let source = "kernel void k(global uint *out) {
        int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0), top = get_group_id(1);
        out[(left * 8 + x) * 70 + top * 16 + y] += get_global_id(0) * 1000 + get_global_id(1);
    }";
    let (kernel, out) = (cl.kernel(source, "-cl-std=CL3.0"), cl.buffer(&[1u32; 45 * 70]));
    assert_eq!(cl.launch(kernel, &[&out], &[45, 70], &[8, 16]), CL_SUCCESS);
    let expected: Vec<u32> = (0..45 * 70).map(|i| 1 + i / 70 * 1000 + i % 70).collect();
    assert_eq!(cl.read::<u32>(out), expected);
}

#[test]
fn long_division_by_a_constant_is_exact_over_the_whole_range() {
    let cl = Session::new();
    let source = "kernel void k(global ulong4 *x) {
        ulong n = x[get_global_id(0)].x;
        x[get_global_id(0)] = (ulong4)(n / (ulong)D, n % (ulong)D, (long)n / D, (long)n % D);
    }";
    for d in [2, 7, 16, 1_000_000_007, i64::MAX as u64] {
        let top = u64::MAX / d * d;
        let inputs = [0, d - 1, d, u64::MAX, top, top - 1, 1 << 63, d.wrapping_neg()];
        let x = cl.buffer(&inputs.map(|n| [n; 4]));
        cl.run(cl.kernel(source, &format!("-DD={d}L")), &[&x], &[inputs.len()]);
        let signed = |n: u64| [n as i64 / d as i64, n as i64 % d as i64].map(|it| it as u64);
        let expected = inputs.map(|n| [n / d, n % d, signed(n)[0], signed(n)[1]]);
        assert_eq!(cl.read::<[u64; 4]>(x), expected);
    }
}

#[test]
fn a_small_group_can_wait_for_the_one_before_it() {
    let cl = Session::new();
    let source = "kernel void k(volatile global int *turn, global int *order) {
        int group = get_group_id(0);
        if (get_local_id(0) == 0) while (atomic_or(turn, 0) != group) {}
        barrier(CLK_GLOBAL_MEM_FENCE);
        if (get_local_id(0) == 0) order[group] = atomic_inc(turn);
    }";
    let (turn, order) = (cl.buffer(&[0]), cl.buffer(&[0u32; 40]));
    assert_eq!(cl.launch(cl.kernel(source, ""), &[&turn, &order], &[160], &[4]), CL_SUCCESS);
    assert_eq!(cl.read::<u32>(order), counting(40));
}

#[test]
fn a_vector_that_overhangs_its_buffer_moves_the_components_inside() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global int2 *out, global const uchar4 *in) {
            uchar4 bytes = in[0];
            out[0] = (int2)(bytes.x + 10 * bytes.z + 100 * bytes.w, 9);
        }";
        let (out, input) = (cl.buffer(&[0]), cl.buffer(&[1u8, 2, 3]));
        cl.run(cl.kernel(source, ""), &[&out, &input], &[1]);
        assert_eq!(cl.read::<i32>(out), [31]);
    });
    assert_eq!(run.findings().len(), 2, "{}", run.stderr);
}

#[test]
fn a_loop_that_one_work_item_runs_is_still_checked() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global const uint *in, global uint *out, int n) {
            if (get_global_id(0) != 70) return;
            uint sum = 0;
            for (int i = 0; i < n; i++) out[i] = sum += in[i];
        }";
        let (input, out) = (cl.buffer(&counting(10)), cl.buffer(&[0u32; 12]));
        cl.run(cl.kernel(source, ""), &[&input, &out, &13], &[128]);
        assert_eq!(cl.read::<u32>(out), [0, 1, 3, 6, 10, 15, 21, 28, 36, 45, 45, 45]);
    });
    let mut found: Vec<_> = run
        .findings()
        .iter()
        .map(|it| (it.offset, it.count, it.work_item.unwrap().global[0]))
        .collect();
    found.sort_unstable();
    assert_eq!(found, [(Some(40), 3, 70), (Some(48), 1, 70)]);
}

#[test]
fn a_few_work_items_that_share_memory_in_a_loop_stay_in_lockstep() {
    let cl = Session::new();
    let source = "kernel void k(global uint *words, int n) {
        int i = get_local_id(0);
        if (i < 2) for (int round = 0; round < n; round++) words[i] = words[1 - i] + 1;
    }";
    let words = cl.buffer(&[0u32, 100]);
    cl.run(cl.kernel(source, ""), &[&words, &10], &[64]);
    assert_eq!(cl.read::<u32>(words), [10, 110]);
}

#[test]
fn one_channel_is_moved_without_touching_the_others_or_passing_the_end() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global const uchar *in, global uchar *out, int channel) {
            int i = 3 * get_global_id(0) + channel;
            out[i] = max(in[i], (uchar)7);
        }";
        let bytes: Vec<u8> = (0..3 * 256).map(|i| i as u8).collect();
        let (kernel, input) = (cl.kernel(source, ""), cl.buffer(&bytes));
        for channel in [2usize, 3] {
            let out = cl.buffer(&[1u8; 3 * 256]);
            cl.run(kernel, &[&input, &out, &(channel as i32)], &[256]);
            let is_written = |i: usize| i >= channel && i % 3 == channel % 3;
            let expected = (0..3 * 256).map(|i| if is_written(i) { bytes[i].max(7) } else { 1 });
            assert_eq!(cl.read::<u8>(out), expected.collect::<Vec<_>>());
        }
    });
    let found: Vec<_> = run.findings().iter().map(|it| (it.offset, it.count)).collect();
    assert_eq!(found, [(Some(768), 1); 2]);
}

#[test]
fn an_index_that_wraps_is_out_of_bounds_even_beside_its_neighbour() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global const uint *in, global uint *out) {
            uint i = out[get_global_id(0)];
            out[get_global_id(0)] = in[i] * 10000 + (in + 2)[i - 1u];
        }";
        let places: Vec<u32> = (0..64).map(|lane| lane * 37 % 1000).collect();
        let (input, out) = (cl.buffer(&counting(2000)), cl.buffer(&places));
        cl.run(cl.kernel(source, ""), &[&input, &out], &[64]);
        assert_eq!(cl.read::<u32>(out)[..2], [0, 370_038]);
    });
    assert_eq!(run.findings().iter().map(|it| it.count).collect::<Vec<_>>(), [1]);
}

#[test]
fn records_that_overhang_their_buffers_move_the_fields_inside() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "kernel void k(global const uchar *in, global uchar *out) {
            int i = 3 * get_global_id(0);
            uchar blue = in[i], green = in[i + 1], red = in[i + 2];
            out[i] = red, out[i + 1] = green, out[i + 2] = blue;
        }";
        let pixels: Vec<u8> = (0..3 * 128 - 1).map(|byte| (byte % 250 + 1) as u8).collect();
        let (input, out) = (cl.buffer(&pixels), cl.buffer(&[0u8; 3 * 128 - 1]));
        cl.run(cl.kernel(source, ""), &[&input, &out], &[128]);
        let swapped = pixels.chunks(3).flat_map(|it| [*it.get(2).unwrap_or(&0), it[1], it[0]]);
        assert_eq!(cl.read::<u8>(out), swapped.take(pixels.len()).collect::<Vec<_>>());
    });
    let found: Vec<_> = run.findings().iter().map(|it| (it.offset, it.count)).collect();
    assert_eq!(found, [(Some(383), 1); 2]);
}

#[test]
fn neighbours_that_chose_one_table_each_count_for_reading_past_it() {
    let run = isolated(&[], || {
        let cl = Session::new();
        let source = "constant int few[2] = {1, 2}, many[4] = {10, 20, 30, 40};
        kernel void k(global int *out, int n) {
            int i = get_global_id(0);
            constant int *table = i / 20 % 2 ? few : many;
            for (int j = 0; j < n; j++) out[i] += table[j];
        }";
        let out = cl.buffer(&[0; 100]);
        cl.run(cl.kernel(source, ""), &[&out, &3], &[100]);
        assert_eq!(cl.read::<i32>(out), [[60; 20], [3; 20], [60; 20], [3; 20], [60; 20]].concat());
    });
    let findings = run.findings();
    assert_eq!((findings.len(), findings[0].offset, findings[0].count), (1, Some(8), 40));
}
