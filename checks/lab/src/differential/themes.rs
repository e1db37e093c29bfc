//! Statements that aim at one weak spot each: what a special case of the engine looks for, with near
//! misses of it, and what strains the front end. Patterns are those of `expression.rs`, and `$` is an integer type.
//!
//! Results must not depend on the order of work-items, so each word of `totals` sees only operations
//! that commute with each other. If the number of work-items is odd, `alias` is the same buffer.

pub const THEMES: [&[&str]; 7] =
    [RETRY_LOOPS, TALLIES, SORTED_LOOPS, ROW_WALKS, PRODUCTS, OVERLOADS, DECLARATIONS];

/// The ways in which lanes are computed and moved. Their statements are not mixed with other themes',
/// because they share out `out` in their own way.
pub const LANE_THEMES: [&[&str]; 10] =
    [NARROW, LAYOUTS, FEW_LANES, HALVES, RANGES, SUMS, GUARDS, FORMULAS, RECORDS, CONVERSIONS];

/// `RETRY(word, new)` exchanges until it succeeds, with `old` as the value that it expects.
#[rustfmt::skip]
const RETRY_LOOPS: &[&str] = &[
    "{ uint step = <uint>; RETRY(8, old + step); }",
    "{ uint step = <uint>; RETRY(8, old - step); }",
    "RETRY(8, in[id] + old);",
    "{ uint step = <uint>, old, seen = <#9>; do old = seen; while ((seen = atomic_cmpxchg(totals + 8, old, old + step)) != old); }",
    "{ float step = <uint> % 4; RETRY(9, as_uint(as_float(old) + step)); }",
    "{ uint bits = <uint>; RETRY(10 + id % 2, old ^ bits); }",
    "{ uint factor = <uint> | 1; RETRY(12, (old + 1) * factor - 1); }",
    "{ uint bid = <uint>; RETRY(13, max(old, bid)); }",
    // Counters that stop at a limit.
    "RETRY(14, old + (old < 100));",
    "RETRY(14, old + (LATEST(totals, 14) < 100));",
    "RETRY(15, old + (LATEST(n & 1 ? alias : totals, 15) < 37));",
    "if (n & 1) RETRY(15, old + (LATEST(alias, 15) < 37));",
];

#[rustfmt::skip]
const TALLIES: &[&str] = &[
    "atomic_add(&totals[<uint> % 4], <uint>);",
    "atomic_add(&totals[id % 4], 1);",
    "atomic_sub(&totals[<#4>], <uint>);",
    "atomic_inc(&totals[in[id] % 4]);",
    "for (int j = 0; j < <end>; j++) atomic_add(&totals[j % 4], in[j]);",
    "atomic_add(&alias[<uint> % 4], <uint>);",
    // One work-item has this word to itself, and sees its own additions.
    "if (id == 0) { atomic_add(&totals[4], <uint>); hash += alias[4]; }",
    "if (id == 0) hash += atomic_add(&totals[4], <uint>);",
    "if (id == 0) { atomic_add(&totals[4], 3); totals[4] *= 5; }",
    "atomic_xor(&totals[5], <uint>);",
];

#[rustfmt::skip]
const SORTED_LOOPS: &[&str] = &[
    "for (uint j = in[id] % 30; j < in[id + 1] % 60; j++) { hash = hash * 31 + in[j]; v_ulong += j * w_ulong; }",
    "{ int to = in[id + 2] % 60; for (long j = <#9>; j <= to; j += 1 + <#2>) if (in[j] & 1) v_float = TAME(v_float + reals[j]); else w_uint = j; }",
    "{ int to = in[id] % 60, j = 0; for (; j < to; j++) v_uint = v_uint * 3 + in[j] + w_uint; hash += j; }",
    "{ int to = in[id] % 60; for (int j = to; j > <#9>; j--) hash = hash * 31 + in[j] + <uint>; }",
    "{ int to = in[id] % 60; for (int j = 0; j < to; j++) { if (in[j] % 7 == v_uint % 7) break; hash += j; } }",
    "{ int to = in[id] % 60; for (int j = 0; j < to; j++) own[j & 7] += in[j]; }",
    "{ int to = in[id] % 60; for (int j = 0; j < to; j++) out[8 + 3 * n + id] += in[j]; }",
    "{ int to = in[id] % 60; for (int j = 0; j < to; j++) { hash += j; to -= in[j] & 1; } }",
];

#[rustfmt::skip]
const ROW_WALKS: &[&str] = &[
    "for (int j = 0; j < <end>; j++) hash = hash * 31 + (int)(reals[id * 48 + j] * 256);",
    "for (int j = 0; j < <end>; j += 1 + <#3>) if (<bool>) hash += (int)(reals[<walk>] * 256);",
    "for (int j = 0; j < <end>; j++) hash += (int)(reals[id * 64 + j] * 256) * (int)(reals[id * 64 + j + <#9>] * 4);",
    "for (int j = 0; j < 4; j++) hash = hash * 31 + (int)(reals[4 * id + j] * 256);",
    // The last row ends where its buffer does.
    "for (int j = 0; j < n % 9 + 56; j++) hash = hash * 31 + (int)(reals[id * 64 + 72 - n % 9 + j] * 256);",
    "for (int j = 0; j < 2 + n % 1; j++) { hash += out[8 + 2 * id + j]; out[8 + 2 * id + 1] += <uint>; }",
];

#[rustfmt::skip]
const PRODUCTS: &[&str] = &[
    "for (int j = 0; j < <end>; j++) v_float = fma(reals[<walk>], reals[<walk>], v_float); v_float = TAME(v_float);",
    "for (int j = <#3>; j < <end>; j++) w_float = fma(v_float, reals[<walk>], w_float); v_float = TAME(w_float); w_float = 1;",
    "for (int j = 0; j < <end>; j++) { float r = reals[<walk>]; v_float = fma(r, r, v_float); } v_float = TAME(v_float);",
    "for (int j = 0; j < <end>; j++) v_float = fma(-reals[<walk>], w_float, reals[<walk>]); v_float = TAME(v_float);",
    // A store comes between a factor's load and its product.
    "{ global float *slot = (global float *)out + 8 + 2 * n + id; *slot = <uint> % 9; float old = *slot; *slot = 3; v_float = TAME(fma(old, reals[id], v_float)); }",
];

/// These two use the names of `declarations.rs`.
const OVERLOADS: &[&str] =
    &["hash = hash * 31 + OWN<#3>(<uint>);", "v_uint = OWN<#3>(OWN<#3>(<uint>));"];

#[rustfmt::skip]
const DECLARATIONS: &[&str] = &[
    "hash = hash * 31 + texel(image, sampler, <int> % 12, <#12> - 2);",
    "hash = hash * 31 + bordered(image, x - <#5>, y);",
    "hash = hash * 31 + rows[<uint> % 3][<uint> % 3];",
    "hash = hash * 31 + views[<uint> % 2].start[<uint> % 2] + views[<#2>].size;",
    "{ struct { uint *to; constant uint *from; } both[2] = {{&w_uint, table + <#4>}, {own + 1, &table[4]}}; *both[id & 1].to += both[x & 1].from[<#4>]; }",
    "hash = hash * 31 + sparse[<uint> % 4 * 23333];",
    "hash = hash * 31 + elsewhere(<uint>, &w_uint);",
    "hash = hash * 31 + far_table[<uint> % 5];",
];

/// Arithmetic that fits 8 or 16 bits, or just does not.
#[rustfmt::skip]
const NARROW: &[&str] = &[
    "{ uchar a = BYTES[x + y], b = BYTES[id + <#9>], c = BYTES[<#5> * id]; v_uchar = max(min(a, b), min(max(a, b), c)); }",
    "{ uchar most = BYTES[id]; for (int j = 0; j < <end>; j++) most = max(most, BYTES[(id + j) * <#3>]); hash = hash * 31 + most; }",
    "{ ushort least = 65535; for (int j = 0; j < <end>; j++) if (<bool>) least = min(least, SHORTS[id + j]); hash = hash * 31 + least; }",
    "{ int sum = BYTES[id] * <#300> + BYTES[id + 1] * <#9> + BYTES[id + 2] + BYTES[id + 3]; hash = hash * 31 + (sum >> <#9>); }",
    "{ int gap = BYTES[id] - BYTES[id + 1] + BYTES[id + 2] - BYTES[id + 5]; hash = hash * 31 + max(gap, <#9>); }",
    "{ ushort sum = 0; for (int j = 0; j < <end>; j++) sum += SHORTS[id + j] * 3 + (BYTES[id + j] << <#12>); v_ushort = sum; }",
    "((global uchar *)(out + 8 + 3 * n))[id] = (BYTES[id] + BYTES[id + 1] ^ BYTES[id + 7]) - <uchar>;",
    "((global uchar *)(out + 8 + 3 * n))[id] += (BYTES[id] + 2 * BYTES[id + 1] + BYTES[id + 2] + 2) >> 2;",
    "if (<bool>) ((global ushort *)(out + 8 + 2 * n))[id] = <bool> ? SHORTS[id] | BYTES[id] : SHORTS[id + 1] & SHORTS[id + 2];",
];

/// Strides, repeats and small tables, up to the end of the buffer.
#[rustfmt::skip]
const LAYOUTS: &[&str] = &[
    "hash = hash * 31 + BYTES[id * <#5> + <#9>] + SHORTS[id * <#3> + <#9>] + (int)(reals[id * <#5>] * 256);",
    "if (<bool>) hash = hash * 31 + BYTES[4 * (n + 64) - 1 - id * <#5>] + SHORTS[2 * (n + 64) - 1 - id] + in[n + 63 - id / 3];",
    "hash = hash * 31 + in[(id ^ <#9>) % n] + BYTES[x * 5 / 3 + y] + (int)(reals[lid % (1 << <#7>) * 33] * 256);",
    "for (int j = 0; j < <end>; j++) hash = hash * 31 + (int)(reals[get_local_id(<#2>) * 48 + j] * 256);",
    "if (<bool>) hash = hash * 31 + BYTES[<uint> % (1 + <#256>)] + SHORTS[<uint> % (1 + <#128>)] + in[<uint> % (1 + <#64>)];",
    "for (int j = 0; j < <end>; j += 5) { global const float *at = reals + <walk>; hash = hash * 31 + (int)(at[0] * 256) * (int)(at[1] * 4) + (int)(fma(at[2], at[<#5>], at[3]) * 64); }",
    "if (<bool>) hash = hash * 31 + (int)(reals[id * 64 + 126] * 256) * (int)(reals[id * 64 + 127] * 4) + own[lid % 7] * own[lid % 7 + 1];",
    "for (int j = 0; j < <end> / 4; j++) v_uint4 = v_uint4 * 3 + ((global const uint4 *)reals)[id * 16 + j + <#4>];",
    "v_uint4 += vload4(0, in + <uint> % n) ^ ((global const uint4 *)in)[id / 4];",
    "v_uint4 ^= ((global const uint4 *)reals)[id] + ((global const uint4 *)reals)[id * <#9> + x];",
    "((global uchar *)(out + 8 + 3 * n))[3 * id + <#3>] += <uchar>;",
    "if (<bool>) ((global uchar *)(out + 8 + 2 * n))[4 * id + <#4>] = <uchar>;",
    "((global ushort *)(out + 8 + 2 * n))[2 * id + <#2>] ^= <ushort>;",
    "((global uchar *)(out + 8))[8 * id + 4 + <#4>] = <uchar>; out[8 + 2 * id] += <uint>;",
    "tile[lid] = <uint>; barrier(CLK_LOCAL_MEM_FENCE); if (<bool>) hash += tile[lid * <#4> % size] + tile[size - 1 - lid]; barrier(CLK_LOCAL_MEM_FENCE);",
];

/// Loops that few lanes run, or that few lanes stay in.
#[rustfmt::skip]
const FEW_LANES: &[&str] = &[
    "if (lid == 0) for (int j = 0; j < <end>; j++) { hash = hash * 31 + in[j] + <uint>; v_float = TAME(v_float + reals[<walk>]); }",
    "if (id % 61 == <#9>) for (int j = 0; j < <end>; j++) { if (<bool>) continue; own[j & 7] += <uint>; if (<bool>) break; v_ulong += <ulong>; }",
    "if (id % 37 == 0) for (int j = 0; j < <end>; j++) for (int i = j; i < <#9>; i++) { uint swap = v_uint; v_uint = w_uint + i; w_uint = swap; }",
    "for (int j = 0; j < (in[id] % 29 ? 2 : 40); j++) { v_uint4 += vload4(0, in + j); v_uchar = max(v_uchar, BYTES[id + j]); }",
    "if (id % 50 == 1) for (int j = 0; j < <end>; j++) { out[8 + 2 * n + id] += <uint>; atomic_add(&totals[j % 4], out[8 + 2 * n + id]); }",
    "if (id < 3) for (int j = 0; j < 40; j++) { if (in[j] % 23 == id) { hash += j; break; } *(j & 1 ? &v_uint : &w_uint) += j; }",
    "{ int is_odd = id & 1, j = 0; if (id % 45 == 0) do { if (is_odd) hash ^= in[j]; else v_double = floor(TAME(v_double * 1.5 + j)); } while (++j < <same> % 9); hash += j; }",
    "if (id % 40 == 0) for (long j = <end>; j >= <#3> && (in[j] % 31 || j & 1); j--) { v_float = TAME(v_float * 0.5f + reals[j + <#3>]); hash = (hash ^ SHORTS[j]) * 7 + BYTES[j + id]; }",
    "tile[lid] = <uint>; barrier(CLK_LOCAL_MEM_FENCE); if (lid == 0) for (uint i = 1; i < size; i++) tile[i] += tile[i - 1]; barrier(CLK_LOCAL_MEM_FENCE); hash += tile[lid]; barrier(CLK_LOCAL_MEM_FENCE);",
];

/// Each operation has a cast of its own, because C would otherwise keep its result as a float.
#[rustfmt::skip]
const HALVES: &[&str] = &[
    "{ half a = reals[id], b = <float>; half c = a * b; c = c - a; c = -c; hash = hash * 31 + (int)(TAME((float)c) * 4096); }",
    "{ half a = reals[id] / 3, sum = <#9>; for (int j = 0; j < <end>; j++) { sum = sum * a; sum = sum + (half)reals[<walk>]; } hash = hash * 31 + (int)((float)sum * 4096); }",
    "{ half sum = 0; for (int j = 0; j < <end>; j++) sum = fma((half)reals[<walk>], (half)reals[<walk>], sum); hash = hash * 31 + (int)((float)sum * 4096); }",
    "{ half a = reals[id + 1], b = reals[id + <#9>] / 9000; half c = <bool> ? a : b; c = c * b; hash = hash * 31 + (int)((float)c * 16777216); }",
    "{ union { half real; ushort bits; } it = {.bits = in[id]}; for (int j = 0; j < id % 2 * <#9>; j++) it.real = (half)reals[j] * (half)3; hash = hash * 31 + it.bits; }",
];

/// What follows from the bounds of counters, ids and clamps, and near misses of it.
#[rustfmt::skip]
const RANGES: &[&str] = &[
    "for (int j = <#3>; j < 90 + <#200>; j += 1 + <#3>) hash = hash * 31 + (j * 16 + (int)lid) / 256 + (j - <#3>) % 7 + (j < 200);",
    "for (int j = -<#3>; j <= <end>; j++) hash = hash * 31 + j / 4 + (j >= 0) + (uint)j / 3;",
    "for (uint j = <uint>, left = 9; j < 4294967295u - <#3> && --left; j += 1 << 30) hash = hash * 31 + ((int)j < 0) + j % 5;",
    "{ int at = clamp(<int>, 0, <#64>); hash = hash * 31 + (at >= 0 && at < <#64>) + (at == <#99>) + (at & 63) + at % 40; }",
    "{ int at = max(<int>, -<#2>); hash = hash * 31 + (at < 0) + at / 8 + (at >> 24 & <#300>); }",
    "for (uint step = size / 2; step > 0; step /= 2) if (lid < step) hash = hash * 31 + min(lid, step) + (lid < <#40>);",
    "hash = hash * 31 + (x - (int)get_local_id(0)) + <int> / (2 + <#300>) + <int> % (1 << <#31>) + <int> / (<same> % 99 + 1);",
    "for (int j = 0; j < 90 + <#9>; j++) { uint at = (j << <#9>) + lid % (1 + <#33>); hash = hash * 31 + (at >> <#10>) + (at & (1 << <#10>) - 1) + (at & <#999>); }",
    "for (ulong j = 8 * <#3>; j < 900; j += 4 << <#4>) hash = hash * 31 + (j + x % 8) % 64 + (j + x % 8) / 8 + ((j * 6 + y % 4) & 252);",
];

/// Sums of products that are unrolled, whose factors are loads at constant distances, or shared.
#[rustfmt::skip]
const SUMS: &[&str] = &[
    "for (int j = 0; j < 2 + <#12>; j++) v_float = fma(reals[id + j], reals[y * 48 + j], v_float); v_float = TAME(v_float);",
    "for (int j = 0; j < 2 + <#12>; j++) v_float = fma(reals[<walk>], reals[<walk>], v_float); v_float = TAME(v_float);",
    "for (int j = 0; j < 9; j++) v_float = fma(reals[id + 9 - j], reals[lid / 8 * 3 + j * <#5>], v_float); v_float = TAME(v_float);",
    "{ float more = x; for (int j = 0; j < 3 + <#8>; j++) { float a = reals[get_local_id(0) * 17 + j], b = reals[row + j * 5]; v_float = fma(a, b, v_float); more = fma(b, reals[id + j], more); } v_float = TAME(v_float - more); }",
    "{ float sum = id % 7; for (int j = 0; j < 6; j++) { sum = fma(reals[x + j], j & 1 ? w_float : v_float, sum); if (j == <#9>) hash += (int)sum; } v_float = TAME(sum); }",
    "{ global double *own_slot = (global double *)(out + 8) + id; *own_slot = <#9> + x; for (int j = 0; j < 5; j++) v_double = fma(*own_slot, reals[id + j] + 0.0, v_double); v_double = TAME(v_double); *own_slot = 0; }",
    "if (lid < 64) double_tile[lid] = reals[id]; barrier(CLK_LOCAL_MEM_FENCE); if (size >= 64) for (int j = 0; j < 7; j++) v_double = fma(double_tile[lid % 32 + j], double_tile[lid / 16 % 8 + 3 * j], v_double); v_double = TAME(v_double); barrier(CLK_LOCAL_MEM_FENCE);",
    // The last factor ends where its buffer does.
    "for (int j = 0; j < 8; j++) v_float = fma(reals[63 * n + 57 + id + j], reals[64 * n + 56 + j], v_float); v_float = TAME(v_float);",
];

/// Accesses that only their condition keeps in bounds, and loops with `&&` or `||` in theirs.
#[rustfmt::skip]
const GUARDS: &[&str] = &[
    "tile[lid] = <uint>; barrier(CLK_LOCAL_MEM_FENCE); for (uint gap = 1; gap < size; gap *= 2) if (lid >= gap) hash = hash * 31 + tile[lid - gap]; barrier(CLK_LOCAL_MEM_FENCE);",
    "tile[1023 - lid] = <uint>; barrier(CLK_LOCAL_MEM_FENCE); for (int j = 0; j < <end>; j++) if (lid >= j) hash = hash * 31 + tile[1023 - lid + j]; barrier(CLK_LOCAL_MEM_FENCE);",
    "for (int j = 0; j < <end>; j++) if (id * 3 >= 7 * j) hash = hash * 31 + BYTES[id * 3 - 7 * j] + (int)(reals[id * 3 - 7 * j] * 256);",
    "for (int j = 0; j < <end>; j++) if (id * 5 + j < n + 64) hash = hash * 31 + in[id * 5 + j];",
    "for (int j = 0; j < <end>; j++) if (lid % 11 + j < 8) own[lid % 11 + j] += own[7 - j] + <uint>;",
    "for (int j = 1; j < 2 + <same> % 1; j++) if (id % 64 < 40) { if (2 * id < n) out[8 + 3 * n + 2 * id + j - 1] += <uint>; }",
    "{ int j = 0; while (j < <#40> && in[id + j] % 9) hash = hash * 31 + j++; hash += j; }",
    "{ int j = 0; while (j < <same> % 5 || (j < 40 && BYTES[id + j] > 30)) v_uint = v_uint * 3 + j++; hash += j; }",
];

/// Retry loops whose new value takes several operations. Each word sees only updates that commute.
#[rustfmt::skip]
const FORMULAS: &[&str] = &[
    "{ uint a = <uint>, b = <uint>, c = <uint>; RETRY(id / (1 + <#40>) % 3, (old + a) - (b - old) - old + c); }",
    "{ uint factor = <uint> | 1; if (<bool>) RETRY(3 + x % 2, (old + 1) * factor - 1); }",
    "{ ulong wide = <ulong>; uint bits = <uint>; RETRY(5 + lid / 9 % 2, (uint)(((ulong)old << 7 ^ wide) >> 7) ^ bits); }",
    "{ float step = <uint> % 4; RETRY(7, as_uint((as_float(old) * 2 + step * 2) * 0.5f)); }",
    "RETRY(8 + y % 2, old + (old < 100));",
    // Each work-item draws a ticket, and the sum of those is the same in any order.
    "if (<bool>) { uint old, next, seen = 0; do { old = seen; next = (old ^ 5 ^ 5) * 2 + 1 - old; } while ((seen = atomic_cmpxchg(totals + 10, old, next)) != old); atomic_add(totals + 11, old + 3 * next); }",
    // It has one operand too many for a formula.
    "{ uint a = in[id], b = in[id + 1], c = in[id + 2], d = in[id + 3], e = in[id + 4], f = in[id + 5]; RETRY(12, old + a + b + c + d + e + (<#2> ? f : 1)); }",
    // Neighbours have other words, or the same one in short rows, and a word comes up again within a chunk.
    "{ uint a = <uint>; RETRY(id / (1 + <#5>) % 3, (old + a) * 2 - old - 7); }",
    "{ ulong wide = <ulong>; if (<bool>) RETRY((id + in[id] % 2) / 3 % 3, (uint)((old + wide << 5) >> 5) + 1); }",
    "{ __local uint *word = tile + lid / (1 + <#5>); uint a = <uint>, old; tile[lid] = 9; barrier(CLK_LOCAL_MEM_FENCE); do old = atomic_add(word, 0); while (atomic_cmpxchg(word, old, (old + a) * 2 - old) != old); barrier(CLK_LOCAL_MEM_FENCE); hash += tile[lid]; barrier(CLK_LOCAL_MEM_FENCE); }",
    // Plain atomics of neighbours are merged in the same way.
    "if (<bool>) atomic_add(totals + 15, atomic_add(totals + 13 + id / 7 % 2, 1));",
];

/// Fields of records that neighbouring work-items have side by side, in any order and up to the end of the buffer.
#[rustfmt::skip]
const RECORDS: &[&str] = &[
    "{ const int fields = 2 + <#3>; global const $ *at = (global const $ *)reals + id * fields + <#3>; hash = hash * 31 + at[fields - 1] * 3 + at[<#2>] + (at[1] >> 5); }",
    "{ const int fields = 2 + <#3>; global const $ *at = (global const $ *)(reals + 64 * (n + 1)) - (n - id) * fields; if (<bool>) v_$ = max(at[1], at[fields - 1]); }",
    "{ global const uchar *at = BYTES + 3 * (id - x + clamp(x + <#5> - 2, 0, width - 1)); v_uchar = min(at[2], max(at[0], at[1])); v_ushort = at[0] * 3 + at[2]; }",
    "{ global uchar *at = (global uchar *)(out + 8 + 3 * n) + 3 * id; at[2] = <uchar>; at[0] = <#200>; at[1] = v_uchar ^ w_uchar; }",
    "{ global uchar *at = (global uchar *)(out + 8 + 3 * n) + 3 * id; if (<bool>) { uchar a = at[0], b = at[1], c = at[2]; at[0] = b; at[1] = c + BYTES[id]; at[2] = (a + b + 1) >> 1; } }",
    "{ global ushort *at = (global ushort *)(out + 8 + 2 * n) + 2 * id; at[1] = SHORTS[id] | 1; at[<#2>] = at[1] + 2; at[0] = <ushort>; }",
    "{ const int fields = 2 + <#3>; __local $ *all = (__local $ *)records, *at = all + lid * fields; $ a = <$>, b = <$>; if (lid < 256) for (int f = 0; f < fields; f++) at[f] = a + f * b; if (lid < 256 && <bool>) for (int f = fields - 1; f >= 0; f--) at[f] = f & 1 ? b : 7; barrier(CLK_LOCAL_MEM_FENCE); if (lid < 256) for (int f = 0; f < fields; f++) hash = hash * 31 + at[f] + (all[lid + f * min(size, 256u)] >> 3); barrier(CLK_LOCAL_MEM_FENCE); }",
];

/// Doubles that may be done as floats or just may not, saturation to narrow types, and high products.
#[rustfmt::skip]
const CONVERSIONS: &[&str] = &[
    "{ float a = reals[id] / 3, b = reals[id + <#9>] / 7; hash = hash * 31 + as_uint((float)(a * 0.75)) + as_uint((float)(a / (b + 3.0))) + as_uint((float)(1.5 - b)) + as_uint((float)(a * 0.1)) + as_uint((float)(a + (double)b)); }",
    "{ float a = reals[id] / 3 * (id & 1 ? 1e-38f : 1), b = reals[id + 1] / 7 * (id & 2 ? 1e-39f : 1); hash = hash * 31 + as_uint((float)fma((double)a, -1.0 / (1 << <#31>), (double)b)) + as_uint((float)fma(3.0, (double)a, (double)b)); }",
    "{ float a = as_float(as_uint(0.1f) + id % 5 - 2), b = -as_float(as_uint(0.7f) + id % 3 - 1); hash = hash * 256 + (a < 0.1) + 2 * (a <= 0.1) + 4 * (a > 0.1) + 8 * (a >= 0.1) + 16 * (b < -0.7) + 32 * (b <= -0.7) + 64 * (b > -0.7) + 128 * (b >= -0.7); }",
    "{ float a = as_float(in[id] % 3 * 0x3fc00000 - id % 2); hash = hash * 16 + (a < 1e300) + 2 * (a >= 1e-300) + 4 * (a <= 0.0) + 8 * (a > 2e38); }",
    "hash = hash * 31 + (short)clamp(<int>, -32768 - <#2>, 32767 + <#2>) + (char)clamp((int)in[id] >> 20, -127 - <#3>, 126 + <#3>) + (ushort)(short)(in[id] & 31);",
    "hash = hash * 31 + ((in[id] & 0xffff >> <#2>) << 15 + <#3> >> 15 + <#3>) + ((int)(in[id] << 24) >> 23 + <#2>);",
    "hash = hash * 31 + (uint)((ulong)in[id] * in[id + 1] >> 32) + (int)((long)(int)in[id + 2] * -(int)in[id + 3] >> 32) + (int)in[id] / (3 + <#999>) + in[id] % (3 + <#999>);",
];
