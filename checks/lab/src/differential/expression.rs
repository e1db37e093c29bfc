//! Random expressions with no side effects and no undefined behaviour.
//!
//! Each comes from a pattern, in which `<type>` is another expression of that type, `<#N>` a
//! number below N, and `$` the type that is being made.

use fastrand::Rng;

pub const INTEGERS: [&str; 8] =
    ["uint", "int", "ulong", "long", "uchar", "char", "ushort", "short"];

#[rustfmt::skip]
const INTEGER_LEAVES: &[&str] = &[
    "v_$", "v_$", "v_$", "w_$", "w_$", "<#9>", "<#300>", "-<#4>", "1ul << <#64>", "x", "y", "id",
    "lid", "x + <#5> - 2", "k<#4>", "round<#2>", "same<#2>", "in[id + <#64>]", "in[k<#3> & 31]",
    "own[<#8>]", "record.tag", "record.wide", "spare.parts[<#3>]",
];

/// `@` is an unsigned type that is wide enough, where sums can wrap.
#[rustfmt::skip]
const INTEGER: &[&str] = &[
    "(@)<$> + <$>", "(@)<$> + <$>", "(@)<$> - <$>", "(@)<$> * <$>", "(@)<$> * <#20>", "-(@)<$>",
    "<$> & <$>", "<$> | <$>", "<$> ^ <$>", "~<$>", "<$> & <#64>", "(@)<$> << <#32>",
    "(@)<$> << (<uint> & 31)", "<$> >> <#32>", "<$> >> (<uint> & 7)", "<$> / (<uchar> + 1)",
    "<$> % (<uchar> + 1)", "<$> / (<#20> + 1)", "<$> % (<#20> + 1)", "<$> / (-2 - <#7>)",
    "<$> % (1 << <#9>)", "min(<$>, <$>)", "max(<$>, <$>)", "<bool> ? <$> : <$>", "<bool>",
    "<integer>", "<integer>", "(int)(TAME(<float>) * 8)", "(long)(TAME(<double>) * 1e9)",
    "rotate(<uint>, <uint>)", "mul_hi(<uint>, <uint>)", "add_sat(<uint>, <uint>)",
    "clz(<uint>)", "popcount(<uint>)", "<uint4>[<#4>]", "v_uint4[<uint> % 4]", "own[<uint> % 8]",
    "own[k<#3> & 7]", "table[<uint> % 8]", "record.parts[<uint> % 3]", "in[<uint> % n]",
    "in[clamp(id + <#9> - 4, 0, n - 1)]", "in[n - 1 - id]", "in[(uchar)(id + <#256>) % n]",
    "in[id / (<#4> + 1)]", "in[<same> % n]", "((global const uchar *)in)[id * <#5> + <#9>]",
    "(<bool> ? &v_uint : &w_uint)[0]", "<same>",
];

const REAL_LEAVES: &[&str] = &["v_$", "w_$", "<#9>", "<#99> * 0.125f", "-0.3f", "x % 16"];

/// Only operations that OpenCL rounds correctly. `TAME` keeps them finite.
#[rustfmt::skip]
const REAL: &[&str] = &[
    "<$> + <$>", "<$> - <$>", "TAME(<$> * <$>)", "-<$>", "fabs(<$>)", "floor(<$>)",
    "fmin(<$>, <$>)", "TAME(fma(<$>, <$>, <$>))", "<bool> ? <$> : <$>", "TAME(($)<integer>)",
    "<float>", "<double>", "sqrt(fabs(<double>))", "<double> / (fabs(<double>) + 1)",
];

const VECTOR_LEAVES: &[&str] = &[
    "v_uint4",
    "w_uint4",
    "record.lanes",
    "vload4(<#8>, in + id)",
    "((global const uint4 *)in)[id / 4]",
];

#[rustfmt::skip]
const VECTOR: &[&str] = &[
    "<$> + <$>", "<$> * <$>", "<$> ^ <$>", "<$> >> <#32>", "<$> - <uint>", "reversed(<$>)",
    "VECTOR(<uint>, <uint>, <#9>, <uint>)", "<bool> ? <$> : <$>",
];

#[rustfmt::skip]
const CONDITION_LEAVES: &[&str] = &[
    "x < <#40>", "lid == <#4>", "id % (<#5> + 2) == 0", "in[id + <#9>] & 1", "lid < size / 2",
    "v_uint & 1 << <#8>", "k<#3> < <#4>", "same<#2> & 1", "y != <#3>", "id % 61 != 7",
];

#[rustfmt::skip]
const CONDITION: &[&str] = &[
    "<int> < <int>", "<uint> < <uint>", "<long> >= <long>", "<ulong> > <ulong>",
    "<char> <= <char>", "<ushort> > <ushort>", "<float> < <float>", "<double> >= <double>",
    "<integer> % 3 == 0", "<integer> & 1", "<bool> && <bool>", "<bool> || <bool>", "!<bool>",
];

/// Equal throughout a work-group.
const SAME_LEAVES: &[&str] =
    &["same0", "same1", "n", "size", "round<#2>", "<#9>", "get_group_id(<#3>)", "in[<#64>]"];

const SAME: &[&str] = &[
    "<same> + <same>",
    "<same> * <same>",
    "<same> ^ <same>",
    "<same> >> <#4>",
    "table[<same> % 8]",
];

/// Where step `j` of a loop, which is below 48, reads: along rows and columns, as real kernels do.
#[rustfmt::skip]
const WALKS: &[&str] = &[
    "j", "id", "id + j", "id * 48 + j", "id * 50 + j + <#9>", "id * <#5> + j", "j * n + id",
    "y * 48 + j", "j * width + x", "x * 48 + j", "n - 1 - id + j", "id * 48 + 47 - j",
    "get_group_id(0) * 48 + j", "lid + j * size", "clamp(x + j - 9, 0, width - 1)",
    "in[id] % n + j", "in[id + j] % n",
];

const WALK_ENDS: &[&str] = &["<#48>", "4 * <#12>", "<same> % 48", "id % 48", "in[id] % 48"];

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// Fills in a pattern's holes, with expressions of at most `depth` levels.
pub fn expand(random: &mut Rng, pattern: &str, depth: u32) -> String {
    let mut text = String::new();
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('<') {
        text += before;
        let is_hole = after.starts_with(|c: char| c.is_ascii_lowercase() || c == '#');
        match after.split_once('>').filter(|_| is_hole) {
            Some((hole, after)) => {
                text += &fill(random, hole, depth);
                rest = after;
            }
            None => {
                text.push('<');
                rest = after;
            }
        }
    }
    text + rest
}

fn fill(random: &mut Rng, hole: &str, depth: u32) -> String {
    if let Some(Ok(limit)) = hole.strip_prefix('#').map(str::parse::<u32>) {
        return random.u32(..limit).to_string();
    }
    let hole = if hole == "integer" { pick(random, &INTEGERS) } else { hole };
    let (leaves, branches, cast) = match hole {
        "bool" => (CONDITION_LEAVES, CONDITION, "!!".into()),
        "same" => (SAME_LEAVES, SAME, "(uint)".into()),
        "walk" => (WALKS, WALKS, "(int)".into()),
        "end" => (WALK_ENDS, WALK_ENDS, "(int)".into()),
        "uint4" => (VECTOR_LEAVES, VECTOR, String::new()),
        "float" | "double" => (REAL_LEAVES, REAL, format!("({hole})")),
        _ => (INTEGER_LEAVES, INTEGER, format!("({hole})")),
    };
    let is_leaf = depth == 0 || random.usize(..3) == 0;
    let pattern = pick(random, if is_leaf { leaves } else { branches });
    let wide = if hole.ends_with("long") { "ulong" } else { "uint" };
    let pattern = pattern.replace('$', hole).replace('@', wide);
    format!("({cast}({}))", expand(random, &pattern, depth.saturating_sub(1)))
}
