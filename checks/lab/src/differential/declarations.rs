//! The functions and variables that come before a generated kernel. Each is included only if the
//! kernel names it, so that a reduced kernel shows which one matters.

use super::expression::{expand, pick};
use fastrand::Rng;

/// Marks a source that is built as two units, with `UNIT` as 1 and as 2.
pub const LINKED: &str = "#if UNIT != 1";

#[rustfmt::skip]
const BUILT_IN_NAMES: &[&str] = &[
    "convert_int", "length", "distance", "dot", "mix", "step", "select", "sin", "hadd", "isequal",
    "all", "shuffle", "prefetch", "write_imagef",
];

/// How families of built-in functions start.
#[rustfmt::skip]
const BUILT_IN_PREFIXES: &[&str] = &[
    "convert", "atomic", "atom", "vload", "vstore", "read_image", "get_global", "get_image",
    "native", "half", "work_group", "sub_group", "async", "to",
];

/// Parameters that no built-in has, and the arguments for them.
const SIGNATURES: &[(&str, &str)] = &[
    ("uint a, float b, short c", "(uint)(x), 2.0f, (short)3"),
    ("uint a, uchar b, double c", "(uint)(x), (uchar)7, 5.0"),
    ("uint4 v, long b, int c", "VECTOR(x, 1, 2, 3), 9L, 4"),
];

const TEXEL: &str = "uint texel(read_only image2d_t image, sampler_t sampler, int x, int y)
{ return read_imagef(image, sampler, POINT(x, y))[<#4>] * 255 + 0.5f; }
";

/// The second has a kernel of its own that uses the sampler before the generated one does.
const BORDERED: &[&str] = &[
    "uint bordered(read_only image2d_t image, int x, int y)
{ const sampler_t zero_outside = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST; return texel(image, zero_outside, x, y); }
",
    "constant sampler_t zero_outside = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
kernel void earlier(read_only image2d_t image, global uint *out) { *out = texel(image, zero_outside, 1, 1); }
uint bordered(read_only image2d_t image, int x, int y) { return texel(image, zero_outside, x, y); }
",
];

const ELSEWHERE: &str = "extern constant uint far_table[];
uint elsewhere(uint a, private uint *b);
#if UNIT != 1
constant uint far_table[] = {<#999>, <#9>, 0, <#99999>, 7};
static uint own_helper(uint a) { return a * <#99> + far_table[a % 5]; }
uint elsewhere(uint a, private uint *b) { return own_helper(a) ^ (*b)++; }
#endif
";

#[derive(Clone)]
pub struct Declaration {
    /// The words that a kernel needs it for.
    pub names: &'static [&'static str],
    pub text: String,
}

/// In the order that they must appear in.
pub fn generate(random: &mut Rng) -> Vec<Declaration> {
    let [first, second, third] = overloads(random);
    let bordered = pick(random, BORDERED);
    let all: [(&[&str], &str); 9] = [
        (&["OWN0"], &first),
        (&["OWN1"], &second),
        (&["OWN2"], &third),
        (&["texel(", "bordered("], TEXEL),
        (&["bordered("], bordered),
        (&["rows["], "constant uint *constant rows[3] = {table, &table[<#5>], table + 5};\n"),
        (
            &["views["],
            "constant struct { char size; constant uchar *start; } views[] =
    {{<#99>, (constant uchar *)&table[<#8>] + 1}, {2, (constant uchar *)table}};\n",
        ),
        (&["sparse["], "constant uint sparse[70000] = {<#9>, [23333] = <#999>, [69999] = 5};\n"),
        (&["elsewhere(", "far_table["], ELSEWHERE),
    ];
    // The second unit holds only `ELSEWHERE`.
    let declare = |(names, text): (_, &str)| {
        let filled = expand(random, text, 0);
        let text =
            if text == ELSEWHERE { filled } else { format!("#if UNIT != 2\n{filled}#endif\n") };
        Declaration { names, text }
    };
    all.map(declare).into()
}

/// Three functions whose names only start like a built-in's, or three that overload one.
fn overloads(random: &mut Rng) -> [String; 3] {
    let prefix = random.bool().then(|| pick(random, BUILT_IN_PREFIXES));
    let name = pick(random, BUILT_IN_NAMES);
    std::array::from_fn(|number| match prefix {
        Some(prefix) => {
            let name = format!("{prefix}_{}", ["rgb", "next", "key"][number]);
            overload(number, &name, ("uint a", "(uint)(x)"))
        }
        None => overload(number, name, SIGNATURES[number]),
    })
}

/// A function of the program's own, and the macro `OWNn(x)` that calls it.
fn overload(number: usize, name: &str, (parameters, arguments): (&str, &str)) -> String {
    let first = if parameters.starts_with("uint4") { "v[0]" } else { "a" };
    let rest = if parameters.contains(',') { " + (uint)b * (uint)c" } else { "" };
    format!(
        "OVERLOADABLE uint OWN({name}, {number})({parameters}) {{ return {first} * <#99> + <#9>{rest}; }}
#define OWN{number}(x) OWN({name}, {number})({arguments})\n"
    )
}
