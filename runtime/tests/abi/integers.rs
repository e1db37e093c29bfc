//! Integer functions and conversions of every width, against exact arithmetic.

use crate::harness::*;

#[derive(Clone, Copy)]
pub struct Integer {
    pub name: &'static str,
    bits: u32,
}

pub fn integers() -> impl Iterator<Item = Integer> {
    let names = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"];
    (0..).zip(names).map(|(index, name)| Integer { name, bits: 8 << (index / 2) })
}

impl Integer {
    fn min(self) -> i128 {
        if self.name.starts_with('u') { 0 } else { -1 << (self.bits - 1) }
    }

    fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    pub fn saturate(self, value: i128) -> i128 {
        value.clamp(self.min(), self.max())
    }

    pub fn wrap(self, value: i128) -> i128 {
        value.wrapping_sub(self.min()).rem_euclid(1 << self.bits) + self.min()
    }

    fn unsigned(self, value: i128) -> u64 {
        value.rem_euclid(1 << self.bits) as u64
    }

    pub fn samples(self) -> [i128; 10] {
        let (min, max) = (self.min(), self.max());
        [0, 1, 3, -1, -7, min, min + 1, max, max / 2 + 1, 0x1234_5678_9abc_def1]
            .map(|x| self.wrap(x))
    }
}

/// Evaluates each expression for each row of inputs. `declare` names them, from `in[0]` on.
pub fn evaluate<const N: usize>(
    declare: &str,
    expressions: &[String],
    rows: &[[u64; N]],
) -> Vec<Vec<u64>> {
    let stores: String = expressions.iter().map(|text| format!("*out++ = {text};\n")).collect();
    let source = format!(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global ulong *in, global ulong *out) {{
            in += get_global_id(0) * {N}; out += get_global_id(0) * {};
            {declare}; {stores} }}",
        expressions.len()
    );
    let cl = Session::new();
    let out = cl.buffer(&vec![0u64; rows.len() * expressions.len()]);
    cl.run(cl.kernel(&source, ""), &[&cl.buffer(rows), &out], &[rows.len()]);
    cl.read(out).chunks(expressions.len()).map(<[u64]>::to_vec).collect()
}

type Reference = fn(Integer, i128, i128, i128) -> i128;

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(a)", |_, a, _, _| a.abs()),
    ("abs_diff(a, b)", |_, a, b, _| (a - b).abs()),
    ("add_sat(a, b)", |t, a, b, _| t.saturate(a + b)),
    ("sub_sat(a, b)", |t, a, b, _| t.saturate(a - b)),
    ("hadd(a, b)", |_, a, b, _| (a + b) >> 1),
    ("rhadd(a, b)", |_, a, b, _| (a + b + 1) >> 1),
    ("min(a, b)", |_, a, b, _| a.min(b)),
    ("max(a, b)", |_, a, b, _| a.max(b)),
    ("mad_hi(a, b, c)", |t, a, b, c| t.wrap((a.wrapping_mul(b) >> t.bits) + c)),
    ("mad_sat(a, b, c)", |t, a, b, c| t.saturate(a.saturating_mul(b).saturating_add(c))),
    ("clz(a)", |t, a, _, _| (t.unsigned(a).leading_zeros() + t.bits - 64).into()),
    ("popcount(a)", |t, a, _, _| t.unsigned(a).count_ones().into()),
    ("rotate(a, b)", |t, a, b, _| {
        let shifted = u128::from(t.unsigned(a)) << b.rem_euclid(t.bits.into());
        t.wrap((shifted | shifted >> t.bits) as i128)
    }),
    ("bitselect(a, b, c)", |_, a, b, c| a & !c | b & c),
    ("select(a, b, c)", |_, a, b, c| if c != 0 { b } else { a }),
    // Vectors are not promoted to `int`.
    ("select(x, y, z).y", |t, a, b, c| if t.unsigned(c) >> (t.bits - 1) != 0 { b } else { a }),
    ("(x * y - z).y", |t, a, b, c| t.wrap(a.wrapping_mul(b).wrapping_sub(c))),
    ("(x >> y).y", |t, a, b, _| a >> b.rem_euclid(t.bits.into())),
    ("(x << y).y", |t, a, b, _| t.wrap(a << b.rem_euclid(t.bits.into()))),
    ("(x < y).y", |_, a, b, _| -i128::from(a < b)),
    ("(x / y).y", |t, a, b, _| t.wrap(a.checked_div(b).unwrap_or(0))),
    ("(x % y).y", |_, a, b, _| a.checked_rem(b).unwrap_or(a)),
];

#[test]
fn functions_are_exact_at_every_width() {
    for ty in integers() {
        let (name, samples) = (ty.name, ty.samples());
        let inputs: Vec<_> =
            (0..1000).map(|n| [n / 100, n / 10 % 10, n % 10].map(|at| samples[at])).collect();
        let rows: Vec<_> = inputs.iter().map(|row| row.map(|x| x as u64)).collect();
        let declare =
            format!("{name} a = in[0], b = in[1], c = in[2]; {name}2 x = a, y = b, z = c");
        let expressions: Vec<_> = FUNCTIONS.iter().map(|function| function.0.into()).collect();
        for ([a, b, c], results) in inputs.into_iter().zip(evaluate(&declare, &expressions, &rows))
        {
            for ((text, reference), result) in FUNCTIONS.iter().zip(results) {
                assert_eq!(result, reference(ty, a, b, c) as u64, "{name} {text} of {a}, {b}, {c}");
            }
        }
    }
}

#[test]
fn conversions_wrap_or_saturate() {
    let both = |to: Integer| ["", "_sat"].map(|mode| format!("convert_{}{mode}(a)", to.name));
    let expressions: Vec<_> = integers().flat_map(both).collect();
    for from in integers() {
        let rows = from.samples().map(|a| [a as u64]);
        let results = evaluate(&format!("{} a = in[0]", from.name), &expressions, &rows);
        for (a, results) in from.samples().into_iter().zip(results) {
            let expected = integers().flat_map(|to| [to.wrap(a) as u64, to.saturate(a) as u64]);
            assert_eq!(results, expected.collect::<Vec<_>>(), "{} {a}", from.name);
        }
    }
}
