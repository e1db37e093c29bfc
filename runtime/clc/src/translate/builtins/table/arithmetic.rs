//! Functions of numbers and vectors that touch no memory, or only store a second result.

use super::*;
use spirv::OpenclStd100Op::*;

const TWO_OR_SCALAR: Signatures = &[&[T, T], &[T, Component]];
const CLAMP: Signatures = &[&[T, T, T], &[T, Component, Component]];
const STORES_T: Signatures = &[&[T, Pointer(OUT, &T)]];
const STORES_INT: Signatures = &[&[T, Pointer(OUT, &AsLong(Int))]];
const SINGLE: Family = all_lengths(&[Float]);

pub const MATH: &[Row] = &[
    row("acos", FLOATS, ONE, Library(acos)),
    row("acosh", FLOATS, ONE, Library(acosh)),
    row("acospi", FLOATS, ONE, Library(acospi)),
    row("asin", FLOATS, ONE, Library(asin)),
    row("asinh", FLOATS, ONE, Library(asinh)),
    row("asinpi", FLOATS, ONE, Library(asinpi)),
    row("atan", FLOATS, ONE, Library(atan)),
    row("atanh", FLOATS, ONE, Library(atanh)),
    row("atanpi", FLOATS, ONE, Library(atanpi)),
    row("cbrt", FLOATS, ONE, Library(cbrt)),
    row("ceil", FLOATS, ONE, Library(ceil)),
    row("cos", FLOATS, ONE, Library(cos)),
    row("cosh", FLOATS, ONE, Library(cosh)),
    row("cospi", FLOATS, ONE, Library(cospi)),
    row("erf", FLOATS, ONE, Library(erf)),
    row("erfc", FLOATS, ONE, Library(erfc)),
    row("exp", FLOATS, ONE, Library(exp)),
    row("exp10", FLOATS, ONE, Library(exp10)),
    row("exp2", FLOATS, ONE, Library(exp2)),
    row("expm1", FLOATS, ONE, Library(expm1)),
    row("fabs", FLOATS, ONE, Library(fabs)),
    row("floor", FLOATS, ONE, Library(floor)),
    row("ilogb", FLOATS, ONE, Library(ilogb)),
    row("lgamma", FLOATS, ONE, Library(lgamma)),
    row("log", FLOATS, ONE, Library(log)),
    row("log10", FLOATS, ONE, Library(log10)),
    row("log1p", FLOATS, ONE, Library(log1p)),
    row("log2", FLOATS, ONE, Library(log2)),
    row("logb", FLOATS, ONE, Library(logb)),
    row("rint", FLOATS, ONE, Library(rint)),
    row("round", FLOATS, ONE, Library(round)),
    row("rsqrt", FLOATS, ONE, Library(rsqrt)),
    row("sin", FLOATS, ONE, Library(sin)),
    row("sinh", FLOATS, ONE, Library(sinh)),
    row("sinpi", FLOATS, ONE, Library(sinpi)),
    row("sqrt", FLOATS, ONE, Library(sqrt)),
    row("tan", FLOATS, ONE, Library(tan)),
    row("tanh", FLOATS, ONE, Library(tanh)),
    row("tanpi", FLOATS, ONE, Library(tanpi)),
    row("tgamma", FLOATS, ONE, Library(tgamma)),
    row("trunc", FLOATS, ONE, Library(trunc)),
    row("atan2", FLOATS, TWO, Library(atan2)),
    row("atan2pi", FLOATS, TWO, Library(atan2pi)),
    row("copysign", FLOATS, TWO, Library(copysign)),
    row("fdim", FLOATS, TWO, Library(fdim)),
    row("fmod", FLOATS, TWO, Library(fmod)),
    row("hypot", FLOATS, TWO, Library(hypot)),
    row("maxmag", FLOATS, TWO, Library(maxmag)),
    row("minmag", FLOATS, TWO, Library(minmag)),
    row("nextafter", FLOATS, TWO, Library(nextafter)),
    row("pow", FLOATS, TWO, Library(pow)),
    row("powr", FLOATS, TWO, Library(powr)),
    row("remainder", FLOATS, TWO, Library(remainder)),
    row("fmax", FLOATS, TWO_OR_SCALAR, Library(fmax)),
    row("fmin", FLOATS, TWO_OR_SCALAR, Library(fmin)),
    row("fma", FLOATS, THREE, Library(fma)),
    row("mad", FLOATS, THREE, Library(mad)),
    row("fract", FLOATS, STORES_T, Library(fract)),
    row("modf", FLOATS, STORES_T, Library(modf)),
    row("sincos", FLOATS, STORES_T, Library(sincos)),
    row("frexp", FLOATS, STORES_INT, Library(frexp)),
    row("lgamma_r", FLOATS, STORES_INT, Library(lgamma_r)),
    row("remquo", FLOATS, &[&[T, T, Pointer(OUT, &AsLong(Int))]], Library(remquo)),
    row("ldexp", FLOATS, &[&[T, AsLong(Int)], &[T, Just(Int)]], Library(ldexp)),
    row("pown", FLOATS, &[&[T, AsLong(Int)]], Library(pown)),
    row("rootn", FLOATS, &[&[T, AsLong(Int)]], Library(rootn)),
    row("nan", all_lengths(&[UShort, UInt, ULong]), ONE, Library(nan)),
    row("half_cos", SINGLE, ONE, Library(half_cos)),
    row("half_exp", SINGLE, ONE, Library(half_exp)),
    row("half_exp10", SINGLE, ONE, Library(half_exp10)),
    row("half_exp2", SINGLE, ONE, Library(half_exp2)),
    row("half_log", SINGLE, ONE, Library(half_log)),
    row("half_log10", SINGLE, ONE, Library(half_log10)),
    row("half_log2", SINGLE, ONE, Library(half_log2)),
    row("half_recip", SINGLE, ONE, Library(half_recip)),
    row("half_rsqrt", SINGLE, ONE, Library(half_rsqrt)),
    row("half_sin", SINGLE, ONE, Library(half_sin)),
    row("half_sqrt", SINGLE, ONE, Library(half_sqrt)),
    row("half_tan", SINGLE, ONE, Library(half_tan)),
    row("half_divide", SINGLE, TWO, Library(half_divide)),
    row("half_powr", SINGLE, TWO, Library(half_powr)),
    row("native_cos", SINGLE, ONE, Library(native_cos)),
    row("native_exp", SINGLE, ONE, Library(native_exp)),
    row("native_exp10", SINGLE, ONE, Library(native_exp10)),
    row("native_exp2", SINGLE, ONE, Library(native_exp2)),
    row("native_log", SINGLE, ONE, Library(native_log)),
    row("native_log10", SINGLE, ONE, Library(native_log10)),
    row("native_log2", SINGLE, ONE, Library(native_log2)),
    row("native_recip", SINGLE, ONE, Library(native_recip)),
    row("native_rsqrt", SINGLE, ONE, Library(native_rsqrt)),
    row("native_sin", SINGLE, ONE, Library(native_sin)),
    row("native_sqrt", SINGLE, ONE, Library(native_sqrt)),
    row("native_tan", SINGLE, ONE, Library(native_tan)),
    row("native_divide", SINGLE, TWO, Library(native_divide)),
    row("native_powr", SINGLE, TWO, Library(native_powr)),
];

const UP_TO_32_BITS: Family = all_lengths(&[Char, UChar, Short, UShort, Int, UInt]);

pub const INTEGER: &[Row] = &[
    row("abs", INTEGERS, ONE, BySign(s_abs, u_abs)),
    row("abs_diff", INTEGERS, TWO, BySign(s_abs_diff, u_abs_diff)),
    row("add_sat", INTEGERS, TWO, BySign(s_add_sat, u_add_sat)),
    row("sub_sat", INTEGERS, TWO, BySign(s_sub_sat, u_sub_sat)),
    row("hadd", INTEGERS, TWO, BySign(s_hadd, u_hadd)),
    row("rhadd", INTEGERS, TWO, BySign(s_rhadd, u_rhadd)),
    row("mul_hi", INTEGERS, TWO, BySign(s_mul_hi, u_mul_hi)),
    row("max", INTEGERS, TWO_OR_SCALAR, BySign(s_max, u_max)),
    row("min", INTEGERS, TWO_OR_SCALAR, BySign(s_min, u_min)),
    row("clamp", INTEGERS, CLAMP, BySign(s_clamp, u_clamp)),
    row("mad_hi", INTEGERS, THREE, BySign(s_mad_hi, u_mad_hi)),
    row("mad_sat", INTEGERS, THREE, BySign(s_mad_sat, u_mad_sat)),
    row("mul24", all_lengths(&[Int, UInt]), TWO, BySign(s_mul24, u_mul24)),
    row("mad24", all_lengths(&[Int, UInt]), THREE, BySign(s_mad24, u_mad24)),
    row("upsample", UP_TO_32_BITS, &[&[T, Unsigned]], BySign(s_upsample, u_upsample)),
    row("clz", INTEGERS, ONE, Library(clz)),
    row("ctz", INTEGERS, ONE, Library(ctz)),
    row("popcount", INTEGERS, ONE, Library(popcount)),
    row("rotate", INTEGERS, TWO, Library(rotate)),
];

const POINTS: Family = Family { components: FLOAT_TYPES, lengths: &[1, 2, 3, 4] };
const SINGLE_POINTS: Family = Family { components: &[Float], ..POINTS };

const FIELD: Signatures = &[&[T, Just(UInt), Just(UInt)]];
const CHAR4: Family = Family { components: &[Char], lengths: &[4] };
const UCHAR4: Family = Family { components: &[UChar], lengths: &[4] };
const PACKED: Family = scalars(&[UInt]);
const DOT: &str = "dot dot_acc_sat";
const WITH_SIGNED_SUM: Signatures = &[&[T, T], &[T, T, Just(Int)]];
const WITH_UNSIGNED_SUM: Signatures = &[&[T, T], &[T, T, Just(UInt)]];
const SIGNED_DOT: Lowering = With(|t, c| Ok(t.integer_dot(c, Op::SDot, false)));
const UNSIGNED_DOT: Lowering = With(|t, c| Ok(t.integer_dot(c, Op::UDot, false)));
const SIGNED_FIRST: Lowering = With(|t, c| Ok(t.integer_dot(c, Op::SUDot, false)));
const SIGNED_SECOND: Lowering = With(|t, c| Ok(t.integer_dot(c, Op::SUDot, true)));

pub const BITS_AND_DOT_PRODUCTS: &[Row] = &[
    row("bit_reverse", INTEGERS, ONE, Core(Op::BitReverse)),
    row("bitfield_extract_signed", INTEGERS, FIELD, Core(Op::BitFieldSExtract)),
    row("bitfield_extract_unsigned", INTEGERS, FIELD, Core(Op::BitFieldUExtract)),
    row("bitfield_insert", INTEGERS, &[&[T, T, Just(UInt), Just(UInt)]], Core(Op::BitFieldInsert)),
    row(DOT, CHAR4, WITH_SIGNED_SUM, SIGNED_DOT),
    row(DOT, UCHAR4, WITH_UNSIGNED_SUM, UNSIGNED_DOT),
    row(DOT, CHAR4, &[&[T, Unsigned], &[T, Unsigned, Just(Int)]], SIGNED_FIRST),
    row(DOT, UCHAR4, &[&[T, AsLong(Char)], &[T, AsLong(Char), Just(Int)]], SIGNED_SECOND),
    row("dot_4x8packed_ss_int dot_acc_sat_4x8packed_ss_int", PACKED, WITH_SIGNED_SUM, SIGNED_DOT),
    row(
        "dot_4x8packed_uu_uint dot_acc_sat_4x8packed_uu_uint",
        PACKED,
        WITH_UNSIGNED_SUM,
        UNSIGNED_DOT,
    ),
    row("dot_4x8packed_su_int dot_acc_sat_4x8packed_su_int", PACKED, WITH_SIGNED_SUM, SIGNED_FIRST),
    row(
        "dot_4x8packed_us_int dot_acc_sat_4x8packed_us_int",
        PACKED,
        WITH_SIGNED_SUM,
        SIGNED_SECOND,
    ),
];

pub const COMMON_AND_GEOMETRIC: &[Row] = &[
    row("clamp", FLOATS, CLAMP, Library(fclamp)),
    row("max", FLOATS, TWO_OR_SCALAR, Library(fmax_common)),
    row("min", FLOATS, TWO_OR_SCALAR, Library(fmin_common)),
    row("degrees", FLOATS, ONE, Library(degrees)),
    row("radians", FLOATS, ONE, Library(radians)),
    row("sign", FLOATS, ONE, Library(sign)),
    row("mix", FLOATS, &[&[T, T, T], &[T, T, Component]], Library(mix)),
    row("step", FLOATS, &[&[T, T], &[Component, T]], Library(step)),
    row("smoothstep", FLOATS, &[&[T, T, T], &[Component, Component, T]], Library(smoothstep)),
    row("cross", Family { lengths: &[3, 4], ..POINTS }, TWO, Library(cross)),
    row("dot", POINTS, TWO, With(|t, c| Ok(t.dot(c)))),
    row("distance", POINTS, TWO, Library(distance)),
    row("length", POINTS, ONE, Library(length)),
    row("normalize", POINTS, ONE, Library(normalize)),
    row("fast_distance", SINGLE_POINTS, TWO, Library(fast_distance)),
    row("fast_length", SINGLE_POINTS, ONE, Library(fast_length)),
    row("fast_normalize", SINGLE_POINTS, ONE, Library(fast_normalize)),
];

const SIGNED: Family = all_lengths(&[Char, Short, Int, Long]);
const SHUFFLED: Family = Family { components: ALL_TYPES, lengths: &[2, 4, 8, 16] };

pub const RELATIONAL: &[Row] = &[
    row("isequal", FLOATS, TWO, Test(Op::FOrdEqual)),
    row("isnotequal", FLOATS, TWO, Test(Op::FUnordNotEqual)),
    row("isgreater", FLOATS, TWO, Test(Op::FOrdGreaterThan)),
    row("isgreaterequal", FLOATS, TWO, Test(Op::FOrdGreaterThanEqual)),
    row("isless", FLOATS, TWO, Test(Op::FOrdLessThan)),
    row("islessequal", FLOATS, TWO, Test(Op::FOrdLessThanEqual)),
    row("islessgreater", FLOATS, TWO, Test(Op::FOrdNotEqual)),
    row("isordered", FLOATS, TWO, Test(Op::Ordered)),
    row("isunordered", FLOATS, TWO, Test(Op::Unordered)),
    row("isfinite", FLOATS, ONE, Test(Op::IsFinite)),
    row("isinf", FLOATS, ONE, Test(Op::IsInf)),
    row("isnan", FLOATS, ONE, Test(Op::IsNan)),
    row("isnormal", FLOATS, ONE, Test(Op::IsNormal)),
    row("signbit", FLOATS, ONE, Test(Op::SignBitSet)),
    row("any", SIGNED, ONE, With(|t, c| Ok(t.any_or_all(c, Op::Any)))),
    row("all", SIGNED, ONE, With(|t, c| Ok(t.any_or_all(c, Op::All)))),
    row("bitselect", NUMBERS, THREE, Library(bitselect)),
    row("select", NUMBERS, &[&[T, T, AnySign]], Library(select)),
    row("shuffle", SHUFFLED, &[&[T, Mask]], Library(shuffle)),
    row("shuffle2", SHUFFLED, &[&[T, T, Mask]], Library(shuffle2)),
];

pub const CONVERSIONS: &[Row] = &[
    row("convert_char{n?}{sat}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, Char)))),
    row("convert_uchar{n?}{sat}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, UChar)))),
    row("convert_short{n?}{sat}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, Short)))),
    row("convert_ushort{n?}{sat}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, UShort)))),
    row("convert_int{n?}{sat}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, Int)))),
    row("convert_uint{n?}{sat}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, UInt)))),
    row("convert_long{n?}{sat}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, Long)))),
    row("convert_ulong{n?}{sat}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, ULong)))),
    row("convert_half{n?}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, Half)))),
    row("convert_float{n?}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, Float)))),
    row("convert_double{n?}{rounding}", NUMBERS, ONE, With(|t, c| Ok(t.convert(c, Double)))),
];
