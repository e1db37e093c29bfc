//! What clang adds to OpenCL C: its `__builtin_` functions, and integers and vectors of odd sizes.

use super::{CL3, linked, linked_output};
use crate::harness::*;

/// An expression in the `ulong`s `a` and `b`, and what it should give.
type Case = (String, Box<dyn Fn(u64, u64) -> u64>);

fn case(expression: &str, expected: impl Fn(u64, u64) -> u64 + 'static) -> Case {
    (expression.into(), Box::new(expected))
}

/// Evaluates each case on all pairs of some edge values and some random ones.
fn check(cases: &[Case]) {
    let mut random = fastrand::Rng::with_seed(10);
    let powers = [0, 1, 7, 15, 31, 32, 63].map(|bit| 1u64 << bit);
    let edges = powers.into_iter().flat_map(|power| [power, power - 1, power.wrapping_neg()]);
    let values: Vec<u64> = edges.chain((0..12).map(|n| random.u64(..) >> (5 * n))).collect();
    let pairs: Vec<[u64; 2]> =
        values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect();
    let body: String = cases.iter().map(|case| format!("*out++ = {};\n", case.0)).collect();
    let source = format!(
        "kernel void k(global ulong2 *in, global ulong *out) {{
            ulong a = in[get_global_id(0)].x, b = in[get_global_id(0)].y;
            out += get_global_id(0) * {};
            {body}
        }}",
        cases.len()
    );
    let cl = Session::new();
    let out = cl.buffer(&vec![0u64; pairs.len() * cases.len()]);
    cl.run(linked(&cl, &[&source], "-w"), &[&cl.buffer(&pairs), &out], &[pairs.len()]);
    for (&[a, b], results) in pairs.iter().zip(cl.read::<u64>(out).chunks(cases.len())) {
        for ((expression, expected), &result) in cases.iter().zip(results) {
            assert_eq!(result, expected(a, b), "{expression} of {a:#x} and {b:#x}");
        }
    }
}

/// The lowest bits of a number, as an integer of that width and sign.
fn wrapped(value: i128, (bits, is_signed): (u32, bool)) -> i128 {
    let top = value << (128 - bits);
    if is_signed { top >> (128 - bits) } else { (top as u128 >> (128 - bits)) as i128 }
}

#[test]
fn overflow_checks_take_any_mix_of_types() {
    let [char, int, uint, long, ulong] = [
        ("char", (8, true)),
        ("int", (32, true)),
        ("uint", (32, false)),
        ("long", (64, true)),
        ("ulong", (64, false)),
    ];
    let same = [char, int, uint, long, ulong].map(|ty| [ty; 3]);
    let mixed = [
        [int, uint, int],
        [uint, uint, char],
        [long, ulong, ulong],
        [ulong, ulong, long],
        [ulong, int, uint],
    ];
    let mut cases = Vec::new();
    for [left, right, result] in [same, mixed].concat() {
        for (name, op) in [
            ("add", i128::overflowing_add as fn(_, _) -> _),
            ("sub", i128::overflowing_sub),
            ("mul", i128::overflowing_mul),
        ] {
            let exact =
                move |a: u64, b: u64| op(wrapped(a.into(), left.1), wrapped(b.into(), right.1));
            let call = format!(
                "{} r; bool o = __builtin_{name}_overflow(({})a, ({})b, &r);",
                result.0, left.0, right.0
            );
            cases.push(case(&format!("({{ {call} r; }})"), move |a, b| {
                wrapped(exact(a, b).0, result.1) as u64
            }));
            cases.push(case(&format!("({{ {call} o; }})"), move |a, b| {
                let (value, is_beyond) = exact(a, b);
                (is_beyond || wrapped(value, result.1) != value).into()
            }));
        }
    }
    check(&cases);
}

#[test]
fn integers_of_odd_widths_wrap_at_their_width() {
    let mut cases = Vec::new();
    for shape @ (bits, is_signed) in [(5, true), (24, false), (40, true), (65, true), (100, false)]
    {
        let ty = format!("{} _BitInt({bits})", if is_signed { "signed" } else { "unsigned" });
        let mut add = |expression: &str, op: fn(i128, i128) -> i128| {
            // The top of the result is folded in, so that every bit counts.
            let text = format!(
                "({{ {ty} x = a, y = (long)b, r = {expression}; (ulong)r ^ (ulong)(r >> {}); }})",
                bits / 2
            );
            cases.push(case(&text, move |a, b| {
                let (x, y) = (wrapped(a.into(), shape), wrapped((b as i64).into(), shape));
                let r = wrapped(op(x, y), shape);
                r as u64 ^ (r >> (bits / 2)) as u64
            }));
        };
        add("x + y", |x, y| x + y);
        add("x - y", |x, y| x - y);
        add("x * y ^ y", |x, y| x.wrapping_mul(y) ^ y);
        add("x < y ? x : ~y", |x, y| if x < y { x } else { !y });
        add("y << 3 | y >> 2", |_, y| y << 3 | y >> 2);
        if bits <= 64 {
            add("y > 0 ? x / y + x % y : x", |x, y| if y > 0 { x / y + x % y } else { x });
        }
    }
    let wide = |a: u64, b: u64| i128::from(a as i64) << 64 | i128::from(b);
    let of_wide = |text| {
        format!(
            "({{ _BitInt(128) x = (_BitInt(128))(long)a << 64 | b; x = {text}; (ulong)(x ^ x >> 64); }})"
        )
    };
    let folded = |x: i128| (x ^ x >> 64) as u64;
    cases.push(case(&of_wide("x << (b & 127)"), move |a, b| folded(wide(a, b) << (b & 127))));
    cases.push(case(&of_wide("x >> (b & 127)"), move |a, b| folded(wide(a, b) >> (b & 127))));
    check(&cases);
}

#[test]
fn bit_and_class_built_ins_match_the_hosts() {
    let float = |bits: u64| f32::from_bits(bits as u32);
    check(&[
        case("__builtin_bswap16(a)", |a, _| (a as u16).swap_bytes().into()),
        case("__builtin_bswap64(a)", |a, _| a.swap_bytes()),
        case("__builtin_bitreverse32(a)", |a, _| (a as u32).reverse_bits().into()),
        case("__builtin_bitreverse64(a)", |a, _| a.reverse_bits()),
        case("__builtin_rotateleft32(a, b)", |a, b| (a as u32).rotate_left(b as u32).into()),
        case("(uchar)__builtin_rotateright8(a, b)", |a, b| (a as u8).rotate_right(b as u32).into()),
        case("__builtin_popcountl(a) + __builtin_parity(b)", |a, b| {
            (a.count_ones() + (b as u32).count_ones() % 2).into()
        }),
        case("__builtin_clzl(a | 1) + __builtin_ffsl(b | 1L << 63)", |a, b| {
            ((a | 1).leading_zeros() + (b | 1 << 63).trailing_zeros() + 1).into()
        }),
        case("__builtin_labs(a | 1)", |a, _| (a as i64 | 1).unsigned_abs()),
        case("__builtin_expect(a, 0) + __builtin_constant_p(b)", |a, _| a),
        case("__builtin_elementwise_min((long)a, (long)b)", |a, b| (a as i64).min(b as i64) as u64),
        case(
            "__builtin_reduce_max((ulong2)(a, b)) ^ __builtin_reduce_xor((ulong2)(a, b))",
            u64::min,
        ),
        case("__builtin_isnan(as_float((uint)a))", move |a, _| float(a).is_nan().into()),
        case("__builtin_isnormal(as_float((uint)a))", move |a, _| float(a).is_normal().into()),
        case("__builtin_isfinite(as_double(a))", |a, _| f64::from_bits(a).is_finite().into()),
        case("__builtin_isinf(as_double(a << 52))", |a, _| {
            f64::from_bits(a << 52).is_infinite().into()
        }),
        case("!!__builtin_signbit(as_double(a))", |a, _| a >> 63),
    ]);
}

#[test]
fn math_built_ins_are_opencls() {
    let source = "kernel void k(global int *out) {
        float x = out[0] + 2;
        __builtin_assume(x > 0);
        out[0] = __builtin_sqrtf(8 * x) + __builtin_fmaxf(x, 3) + __builtin_powif(x, 3) + __builtin_fmodf(7, x);
        out[1] = 1000 * __builtin_tanf(x) + 0.5f * __builtin_copysignf(1, -x);
        out[2] = __builtin_lroundf(__builtin_cbrtf(x * 13.5f) + __builtin_hypot(1.5 * x, 4) + __builtin_ldexpf(x, 2));
    }";
    assert_eq!(linked_output(&[source], ""), [16, -2185, 16]);
}

#[test]
fn memory_built_ins_take_any_length_and_overlap() {
    let source = "kernel void k(global int *out) {
        int n = out[0] + 3;
        char text[12];
        __builtin_memset(text, n, 4 * n);
        for (int i = 0; i < 4; i++) text[i] = 10 + i;
        __builtin_memmove(text + 1, text, n + 1);
        __builtin_memmove(text + 3, text + 4, n - 1);
        __builtin_memmove(text, text + 4, n - 3);
        __builtin_memcpy(out, text, 2 * n + 2);
        if (n == 3) __builtin_trap();
        out[2] = 1;
    }";
    let expected = [[10, 10, 11, 13], [3; 4], [0; 4]].map(i32::from_le_bytes);
    assert_eq!(linked_output(&[source], CL3), expected);
}

#[test]
fn atomic_built_ins_work_on_integers_and_floats() {
    let source = "kernel void k(global int *out) {
        __sync_fetch_and_add(&out[0], 6);
        out[1] = __sync_fetch_and_nand(&out[0], 3);
        out[2] = __sync_val_compare_and_swap(&out[1], 6, 7) + __sync_bool_compare_and_swap(&out[1], 6, 8);
        __sync_synchronize();
    #if __clang_major__ >= 19
        __atomic_store_n(&out[3], as_int(1.5f), __ATOMIC_RELEASE);
        __atomic_fetch_add((global float *)&out[3], 2.5f, __ATOMIC_RELAXED);
        out[3] = as_float(__atomic_load_n(&out[3], __ATOMIC_ACQUIRE));
    #else
        out[3] = __sync_add_and_fetch(&out[3], 4);
    #endif

        global atomic_float *f = (global atomic_float *)&out[4];
        global float *expected = (global float *)&out[5];
        *expected = 1;
        atomic_init(f, 2);
        int tries = 1;
        while (!atomic_compare_exchange_strong_explicit(f, expected, 9.0f, (memory_order)out[6], memory_order_relaxed))
            tries++;
        out[4] = as_float(out[4]) * 10 + tries;
        out[5] = *expected;
    }";
    assert_eq!(linked_output(&[source], CL3), [!2, 7, 6, 4, 92, 2, 0]);
}

#[test]
fn vectors_may_have_any_length() {
    let source = "typedef int int5 __attribute__((ext_vector_type(5)));
        typedef float float5 __attribute__((ext_vector_type(5)));
        typedef int int1 __attribute__((vector_size(4)));
        typedef uchar uchar32 __attribute__((vector_size(32)));
        typedef struct { char c; int5 v; } Holder;
        constant Holder held = {1, {1, 2, 3, 4, 5}};
        int5 twice(int5 v) { return v + v; }
        kernel void k(global int *out) {
            int i = out[0] + 4;
            int5 v = twice(held.v);
            v[i - 1] = -1;
            float5 f = __builtin_convertvector(v, float5) * 0.5f + 1;
            v = v > 2 ? __builtin_convertvector(f, int5) : v;
            for (int j = 0; j <= i; j++) out[j] = v[j];
            int1 one = {__builtin_shufflevector(v, v, 4, 5)[0]};
            uchar32 bytes = __builtin_astype((int8)(0x01020304 + i), uchar32);
            out[5] = (one * one)[0] + (bytes + bytes)[7 * i];
        }";
    assert_eq!(linked_output(&[source], ""), [2, 3, 4, -1, 6, 52]);
}
