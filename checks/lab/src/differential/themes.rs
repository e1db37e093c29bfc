//! Statements that aim at one weak spot each: what a special case of the engine looks for, with near
//! misses of it, and what strains the front end. Patterns are those of `expression.rs`.
//!
//! Results must not depend on the order of work-items, so each word of `totals` sees only operations
//! that commute with each other. If the number of work-items is odd, `alias` is the same buffer.

pub const THEMES: [&[&str]; 7] =
    [RETRY_LOOPS, TALLIES, SORTED_LOOPS, ROW_WALKS, PRODUCTS, OVERLOADS, DECLARATIONS];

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
