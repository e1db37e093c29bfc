//! Random statements that always end, never race, and reach each barrier with the whole group.

use super::expression::{INTEGERS, expand, pick};
use super::themes::THEMES;
use fastrand::Rng;

const MAX_DEPTH: usize = 4;

const ANYWHERE: &[&str] = &[
    "v_$ = <$>;",
    "v_$ = <$>;",
    "w_$ = <$>;",
    "w_$ = <#9>;",
    "w_$ = <same>;",
    "{ $ old = v_$; v_$ = w_$; w_$ = old; }",
    "hash = hash * 31 + <integer>;",
    "hash = hash * 31 + w_$;",
    "v_float = TAME(<float>);",
    "w_float = TAME(<float>);",
    "v_double = TAME(<double>);",
    "v_uint4 = <uint4>;",
    "w_uint4[<#4>] = <uint>;",
    "own[<uint> % 8] = <uint>;",
    "own[k<#3> & 7] += <uint>;",
    "((uchar *)own)[<uint> % 32] = <uchar>;",
    "*(<bool> ? &v_uint : &own[<#8>]) = <uint>;",
    "record.parts[<uint> % 3] = <short>;",
    "record.wide = <ulong>; record.tag++;",
    "record.lanes = <uint4>;",
    "{ Record old = record; record = spare; spare = old; }",
];

const IN_KERNEL: &[&str] = &[
    "out[8 + 2 * id + <#2>] += <uint>;",
    "out[8 + (2 + <#2>) * n + id] ^= <uint>;",
    "out[8 + 3 * n + id] = <uint>;",
    "hash += out[8 + 2 * n + id];",
    "atomic_add(&out[<uint> % 4], <uint>);",
    "atomic_xor(&out[4 + <#2>], <uint>);",
    "atomic_max(&out[6 + id % 2], <uint>);",
    "atomic_add(&counters[<uint> % 4], <uint>);",
    "hash = hash * 31 + in[id - x + clamp(x + <#5> - 2, 0, width - 1)];",
    "v_uint = helper(in, n, <uint>, &record);",
];

/// Each reads between two barriers what was written before the first.
const EXCHANGES: &[&str] = &[
    "tile[<uint> % size]",
    "tile[size - 1 - lid]",
    "tile[<same> % size]",
    "(lid + 1 < size ? tile[lid + 1] : 0)",
    "counters[<#4>]",
];

#[derive(Clone, PartialEq)]
pub struct Line {
    pub text: String,
    pub depth: usize,
    /// The statements that hold this line, outermost first.
    pub statements: Vec<u32>,
}

/// What may be written at some point.
#[derive(Clone)]
pub struct Flow {
    in_kernel: bool,
    /// The whole work-group gets here together.
    converged: bool,
    /// Ways out of here, such as `break;`. Where the flow is converged, all must take them.
    exits: Vec<String>,
}

impl Flow {
    fn new(in_kernel: bool, converged: bool) -> Self {
        Flow { in_kernel, converged, exits: Vec::new() }
    }

    pub fn helper() -> Self {
        Flow::new(false, false).with(&["return DIGEST;"])
    }

    pub fn with_barriers() -> Self {
        Flow::new(true, true)
    }

    pub fn after_barriers() -> Self {
        Flow::new(true, false).with(&["{ out[8 + 2 * id] -= DIGEST; return; }"])
    }

    /// Inside a construct that part of the group may skip.
    fn diverged(&self) -> Self {
        let exits = if self.converged { Vec::new() } else { self.exits.clone() };
        Flow { in_kernel: self.in_kernel, converged: false, exits }
    }

    fn with(mut self, exits: &[&str]) -> Self {
        self.exits.extend(exits.iter().map(|exit| exit.to_string()));
        self
    }
}

pub struct Writer {
    random: Rng,
    pub lines: Vec<Line>,
    open: Vec<u32>,
    count: u32,
}

impl Writer {
    pub fn new(random: Rng) -> Self {
        Writer { random, lines: Vec::new(), open: Vec::new(), count: 0 }
    }

    pub fn block(&mut self, flow: &Flow, length: usize) {
        for _ in 0..length {
            self.count += 1;
            self.open.push(self.count);
            self.statement(flow);
            self.open.pop();
        }
    }

    /// Writes statements from one theme alone. Most special cases apply only to a kernel that does
    /// little else.
    pub fn theme(&mut self, patterns: &[&str], length: usize) {
        for _ in 0..length {
            self.count += 1;
            self.open.push(self.count);
            let guard = pick(
                &mut self.random,
                &["", "", "", "if (<bool>) ", "for (k0 = 0; k0 < 2; k0++) "],
            );
            let pattern = pick(&mut self.random, patterns);
            let guard = if pattern.contains("barrier") { "" } else { guard };
            let pattern = match pattern.contains('$') {
                true => pattern.replace('$', pick(&mut self.random, &INTEGERS)),
                false => pattern.into(),
            };
            self.line(&format!("{guard}{{ {pattern} }}"));
            self.open.pop();
        }
    }

    fn line(&mut self, pattern: &str) {
        let depth = self.random.u32(..3);
        self.lines.push(Line {
            text: expand(&mut self.random, pattern, depth),
            depth: self.open.len() - 1,
            statements: self.open.clone(),
        });
    }

    /// Writes the patterns as lines, with a block between each and the next.
    fn around(&mut self, flow: &Flow, patterns: &[&str]) {
        // Counters and labels are numbered, so that nested constructs don't share them.
        let (level, id) = (self.open.len() - 1, self.count);
        for (index, pattern) in patterns.iter().enumerate() {
            if index > 0 {
                let length = self.random.usize(1..4);
                self.block(flow, length);
            }
            let pattern =
                pattern.replace("%k", &format!("k{level}")).replace("%r", &format!("round{level}"));
            self.line(&pattern.replace("%L", &format!("label{id}")));
        }
    }

    fn statement(&mut self, flow: &Flow) {
        let may_nest = self.open.len() <= MAX_DEPTH && self.random.usize(..2 + self.open.len()) < 2;
        match self.random.usize(..10) {
            0..4 if may_nest && flow.converged => self.converged(flow),
            _ if may_nest => self.divergent(flow),
            0..2 if !flow.exits.is_empty() => {
                let exit = &flow.exits[self.random.usize(..flow.exits.len())];
                let condition = if flow.converged { "<same> % 3 == 0" } else { "<bool>" };
                self.line(&format!("if ({condition}) {exit}"));
            }
            2..5 if flow.converged => {
                let read = pick(&mut self.random, EXCHANGES);
                self.line("tile[lid] = <uint>; barrier(CLK_LOCAL_MEM_FENCE);");
                self.line(&format!("hash = hash * 31 + {read}; barrier(CLK_LOCAL_MEM_FENCE);"));
            }
            8 if flow.converged => {
                self.line("real_tile[lid] = reals[id + <#9>]; barrier(CLK_LOCAL_MEM_FENCE);");
                let at = ["j", "lid", "size - 1 - j", "(lid + j) % size"];
                let [a, b] = [(); 2].map(|()| pick(&mut self.random, &at));
                let sum = format!("v_float = fma(real_tile[{a}], real_tile[{b}], v_float);");
                self.line(&format!("for (int j = 0; j < min(size, <#20>u); j++) {sum}"));
                self.line("v_float = TAME(v_float); barrier(CLK_LOCAL_MEM_FENCE);");
            }
            5 if flow.converged => self.line("same<#2> = <same>;"),
            6..8 if flow.in_kernel => {
                let theme = pick(&mut self.random, &THEMES);
                let patterns = if self.random.bool() { theme } else { IN_KERNEL };
                let pattern = pick(&mut self.random, patterns);
                self.line(pattern);
            }
            _ => {
                let pattern = pick(&mut self.random, ANYWHERE);
                let name = pick(&mut self.random, &INTEGERS);
                self.line(&pattern.replace('$', name));
            }
        }
    }

    fn converged(&mut self, flow: &Flow) {
        match self.random.bool() {
            true => self.around(flow, &["if (<same> & 1) {", "} else {", "}"]),
            false => {
                let inside = flow.clone().with(&["break;", "continue;"]);
                self.around(&inside, &["for (%r = 0; %r < 1 + <same> % 3; %r++) {", "}"]);
            }
        }
    }

    fn divergent(&mut self, flow: &Flow) {
        let flow = flow.diverged();
        let in_loop = flow.clone().with(&["break;", "continue;"]);
        match self.random.usize(..10) {
            0 | 1 => self.around(&flow, &["if (<bool>) {", "}"]),
            2 => self.around(&flow, &["if (<bool>) {", "} else {", "}"]),
            3 => self.around(&in_loop, &["for (%k = 0; %k < <#6>; %k++) {", "}"]),
            4 => self.around(&in_loop, &["for (%k = <uint> % 3; %k < <uint> % 7; %k++) {", "}"]),
            5 => self.around(&in_loop, &["%k = 0; do {", "} while (++%k < 5 && <bool>);"]),
            6 => self.around(
                &flow.with(&["break;"]),
                &[
                    "switch (<integer> % 6) { case 0: ;",
                    "case 1: case 4: ;",
                    "break; default: ;",
                    "case 2: ;",
                    "}",
                ],
            ),
            7 => {
                let exit = format!("goto label{};", self.count);
                self.around(&flow.with(&[&exit, &exit]), &["{", "} %L: ;"]);
            }
            // Loops with two ways in.
            8 => self.around(
                &flow,
                &[
                    "%k = 0; if (<bool>) goto %L_b; %L_a: ;",
                    "%L_b: ;",
                    "if (++%k < 4 && <bool>) goto %L_a;",
                ],
            ),
            _ => self.around(
                &in_loop,
                &["%k = 0; if (<bool>) goto %L; for (; %k < <uint> % 4; %k++) {", "%L: ;", "}"],
            ),
        }
    }
}
