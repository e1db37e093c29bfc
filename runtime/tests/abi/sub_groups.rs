//! The sub-group functions, against a model on the host, at every size and for any active lanes.

use crate::harness::*;

const CL3: &str = "-cl-std=CL3.0";

/// What one work-item can know: its lane, and the value of each lane of its sub-group that is active.
struct View<'a> {
    lane: usize,
    values: &'a [Option<i32>],
    /// The size of a full sub-group.
    size: usize,
}

impl View<'_> {
    fn own(&self) -> i32 {
        self.values[self.lane].unwrap()
    }

    fn all(&self) -> impl Iterator<Item = i32> {
        self.values.iter().flatten().copied()
    }

    fn before(&self, end: usize) -> impl Iterator<Item = i32> {
        self.values[..end].iter().flatten().copied()
    }

    fn at(&self, lane: usize) -> Option<i32> {
        *self.values.get(lane)?
    }

    fn odd_lanes(&self) -> u128 {
        let is_odd = |&lane: &usize| self.at(lane).is_some_and(|it| it % 2 != 0);
        (0..self.size).filter(is_odd).map(|lane| 1 << lane).sum()
    }
}

/// An expression of `x` and `lane`, and its value. `None` is undefined.
type Case = (&'static str, fn(&View) -> Option<i32>);

const CASES: &[Case] = &[
    ("sub_group_non_uniform_reduce_add(x)", |it| Some(it.all().sum())),
    ("sub_group_non_uniform_reduce_min(x)", |it| it.all().min()),
    ("sub_group_non_uniform_reduce_max((uint)x)", |it| it.all().max_by_key(|&x| x as u32)),
    ("sub_group_non_uniform_reduce_mul(x | 1)", |it| {
        it.all().map(|x| x | 1).reduce(i32::wrapping_mul)
    }),
    ("sub_group_non_uniform_reduce_add((float)x)", |it| Some(it.all().sum())),
    ("sub_group_non_uniform_reduce_max((half)x)", |it| it.all().max()),
    ("sub_group_non_uniform_reduce_add((double)x)", |it| Some(it.all().sum())),
    ("sub_group_non_uniform_reduce_xor((long)x << 32) >> 32", |it| it.all().reduce(|a, b| a ^ b)),
    ("sub_group_non_uniform_reduce_logical_xor(x > 0)", |it| {
        Some(it.all().filter(|&x| x > 0).count() as i32 % 2)
    }),
    ("sub_group_non_uniform_scan_inclusive_add((char)x)", |it| {
        Some((it.before(it.lane + 1).sum::<i32>() as i8).into())
    }),
    ("sub_group_non_uniform_scan_exclusive_add((float)x)", |it| Some(it.before(it.lane).sum())),
    ("sub_group_non_uniform_scan_exclusive_min((short)x)", |it| {
        Some(it.before(it.lane).min().unwrap_or(i16::MAX.into()))
    }),
    ("fmax(sub_group_non_uniform_scan_exclusive_max((float)x), -500.0f)", |it| {
        Some(it.before(it.lane).max().unwrap_or(-500))
    }),
    ("sub_group_non_uniform_scan_exclusive_and((long)x)", |it| {
        Some(it.before(it.lane).fold(-1, |a, b| a & b))
    }),
    ("clustered_sum(x, 4)", |it| {
        (it.size >= 4).then(|| (it.lane & !3..=it.lane | 3).filter_map(|lane| it.at(lane)).sum())
    }),
    ("sub_group_elect()", |it| Some((it.before(it.lane).count() == 0).into())),
    ("sub_group_non_uniform_any(x > 90)", |it| Some(it.all().any(|x| x > 90).into())),
    ("sub_group_non_uniform_all_equal(x > -90)", |it| {
        Some(it.all().all(|x| (x > -90) == (it.own() > -90)).into())
    }),
    ("sub_group_broadcast_first(x)", |it| it.all().next()),
    ("sub_group_non_uniform_broadcast((int2)(0, x), 2).y", |it| it.at(2)),
    ("sub_group_shuffle((double)x, (uint)x % SIZE)", |it| {
        it.at(it.own() as u32 as usize % it.size)
    }),
    ("sub_group_shuffle_xor((char)x, 5)", |it| it.at(it.lane ^ 5)),
    ("sub_group_shuffle_xor(x, 22)", |it| it.at(it.lane ^ 22)),
    ("sub_group_shuffle_xor(x, x & 9)", |it| it.at(it.lane ^ (it.own() & 9) as usize)),
    ("sub_group_shuffle_up(x, x & 15)", |it| {
        it.at(it.lane.checked_sub((it.own() & 15) as usize)?)
    }),
    ("sub_group_shuffle_up(x, 16)", |it| it.at(it.lane.checked_sub(16)?)),
    ("sub_group_shuffle(x, 13)", |it| it.at(13)),
    ("sub_group_shuffle_up(x, 3)", |it| it.at(it.lane.checked_sub(3)?)),
    ("sub_group_shuffle_down(x, 9)", |it| it.at(it.lane + 9)),
    ("sub_group_rotate(x, -3)", |it| it.at((it.lane + 125) % it.size)),
    ("sub_group_clustered_rotate(x, 3, 4)", |it| {
        it.at(it.lane & !3 | (it.lane + 3) & 3).filter(|_| it.size >= 4)
    }),
    ("intel_sub_group_shuffle_down((char2)x, (char2)-x, 1).y", |it| match it.lane + 1 {
        next if next == it.size => it.at(0).map(|x| -x),
        next => it.at(next),
    }),
    ("intel_sub_group_shuffle_up(-x, x, 1)", |it| match it.lane {
        0 => it.at(it.size - 1).map(|x| -x),
        lane => it.at(lane - 1),
    }),
    ("sub_group_ballot(x & 1).x", |it| Some(it.odd_lanes() as i32)),
    ("sub_group_ballot(x & 1).w", |it| Some((it.odd_lanes() >> 96) as i32)),
    ("sub_group_inverse_ballot(sub_group_ballot(x & 1))", |it| Some(it.own() & 1)),
    ("sub_group_ballot_bit_count(sub_group_ballot(1))", |it| Some(it.all().count() as i32)),
    ("sub_group_ballot_exclusive_scan((uint4)~0)", |it| Some(it.lane as i32)),
    ("sub_group_ballot_find_lsb(get_sub_group_ge_mask())", |it| Some(it.lane as i32)),
    ("sub_group_ballot_find_msb(sub_group_ballot(x & 1))", |it| {
        it.odd_lanes().checked_ilog2().map(|bit| bit as i32)
    }),
    ("sub_group_ballot_bit_count(get_sub_group_gt_mask())", |it| {
        Some((it.size - it.lane - 1) as i32)
    }),
];

fn source() -> String {
    let stores = CASES.iter().map(|(expression, _)| format!("*out++ = {expression};\n"));
    format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        int clustered_sum(int x, uint size) {{ return sub_group_clustered_reduce_add(x, size); }}
        __attribute__((intel_reqd_sub_group_size(SIZE)))
        kernel void k(global int2 *in, global int *out) {{
            int id = get_global_id(0), x = in[id].x;
            out += id * {};
            if (in[id].y) {{ {} }}
        }}",
        CASES.len(),
        stores.collect::<String>()
    )
}

fn check_against_the_model(cl: &Session, size: usize) {
    let mut random = fastrand::Rng::with_seed(size as u64);
    let kernel = cl.kernel(&source(), &format!("{CL3} -DSIZE={size}"));
    // Groups that tile chunks, that are smaller than one, and that straddle them.
    for (group, percent_active) in [(256, 100), (256, 60), (8, 80), (50, 100), (50, 30)] {
        let items = 5 * group;
        let draw = |_| [random.i32(-100..=100), (random.u32(..100) < percent_active).into()];
        let input: Vec<[i32; 2]> = (0..items).map(draw).collect();
        let out = cl.buffer(&vec![0; items * CASES.len()]);
        assert_eq!(cl.launch(kernel, &[&cl.buffer(&input), &out], &[items], &[group]), CL_SUCCESS);
        let results = cl.read::<i32>(out);
        let mut results = results.chunks(CASES.len());
        let values: Vec<_> = input.iter().map(|&[x, is_on]| (is_on != 0).then_some(x)).collect();
        for values in values.chunks(group).flat_map(|group| group.chunks(size)) {
            for (lane, results) in results.by_ref().take(values.len()).enumerate() {
                for ((expression, model), &got) in CASES.iter().zip(results) {
                    let wanted = values[lane].and_then(|_| model(&View { lane, values, size }));
                    let place =
                        || format!("lane {lane} of {size} in a group of {group}: {values:?}");
                    assert_eq!(got, wanted.unwrap_or(got), "{expression}, {}", place());
                }
            }
        }
    }
}

#[test]
fn each_function_agrees_with_a_model_at_each_size_and_simd_level() {
    for setting in [
        ("CACL_SIMD", "baseline"),
        ("CACL_SIMD", "avx2"),
        ("CACL_SIMD", "avx512"),
        ("CACL_OPTIMISE", "0"),
        ("CACL_SCHEDULE", "5"),
    ] {
        let run = isolated(&[INTEL_SUB_GROUPS, setting], || {
            let cl = Session::new();
            [1, 4, 8, 16, 32, 128].into_iter().for_each(|size| check_against_the_model(&cl, size));
        });
        assert_eq!(run.stderr, "", "{setting:?}");
    }
}

#[test]
fn floats_round_alike_at_each_simd_level_and_batch_size() {
    let settings = [("CACL_SIMD", "baseline"), ("CACL_SIMD", "avx512"), ("CACL_BATCH", "64")];
    let sums = settings.map(|setting| {
        let run = isolated(&[setting], || {
            let source = "kernel void k(global float2 *out) {
                float x = 1.0f / (get_global_id(0) + 3);
                out[get_global_id(0)] = (float2)(sub_group_reduce_add(x), sub_group_scan_inclusive_add(x));
            }";
            let cl = Session::new();
            let out = cl.buffer(&[0u32; 2 * 200]);
            assert_eq!(cl.launch(cl.kernel(source, CL3), &[&out], &[200], &[50]), CL_SUCCESS);
            println!("<{:?}>", cl.read::<u32>(out));
        });
        run.stdout.split(['<', '>']).nth(1).unwrap().to_owned()
    });
    assert!(sums.iter().all(|it| *it == sums[0]), "{sums:?}");
}

#[test]
fn opencl_c_1_2_has_the_functions_and_takes_their_pragmas_quietly() {
    let source = "#pragma OPENCL EXTENSION cl_khr_subgroup_shuffle : enable
        #pragma OPENCL EXTENSION cl_khr_work_group_uniform_arithmetic : enable
        #if !defined(cl_khr_subgroups) || defined(cl_ext_float_atomics)
        #error
        #endif
        kernel void k(global int *out) {
            int lane = get_sub_group_local_id();
            out[lane] = sub_group_shuffle(lane, 3 - lane) + 10 * sub_group_reduce_add(lane);
        }";
    let cl = Session::new();
    let out = cl.buffer(&[0; 4]);
    assert_eq!(cl.launch(cl.kernel(source, "-Werror"), &[&out], &[4], &[4]), CL_SUCCESS);
    assert_eq!(cl.read::<i32>(out), [63, 62, 61, 60]);
}

#[test]
fn a_cluster_must_be_a_power_of_two() {
    let cl = Session::new();
    let program =
        cl.source("kernel void k(global int *o) { *o = sub_group_clustered_reduce_add(1, 6); }");
    assert_eq!(cl.build(program, CL3), CL_BUILD_PROGRAM_FAILURE);
    assert!(cl.log(program).contains("clusters of 6"), "{}", cl.log(program));
}
