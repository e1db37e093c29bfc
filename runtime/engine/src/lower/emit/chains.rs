//! Writes a block's instructions, and makes a chain of each run of cheap arithmetic among them.

use super::Emitter;
use crate::code::Step;
use crate::ir::{Action, Value, Width};
use crate::lower::Lowered;
use crate::lower::chains::link_of;
use cacl_builtins::lanes::{
    CHUNK, Chain, Level, Link, LinkFn, MAX_LINKS, Operands, ScalarLink, Simd, strip_chunks,
};

/// A chain that spares no write still keeps its strip in the cache, which pays from this length on.
const LONG: usize = 4;
/// One operation alone is quicker as a plain step, which needs no link to stop it.
const SHORTEST_THREADED_CODE: usize = 2;

/// The widest level of whose strips a batch fills more than half, and the lanes in such a strip.
fn strip(lanes: usize, simd: Simd, width: Width) -> Option<(Simd, usize)> {
    let at = |simd| Some((simd, strip_chunks(simd, width)? * CHUNK));
    [simd, simd.limited_to(Level::Avx2)]
        .into_iter()
        .filter_map(at)
        .find(|&(_, strip)| 2 * lanes > strip)
}

/// How many lanes a register of this width must have room for.
pub fn padded(lanes: usize, simd: Simd, width: Width) -> usize {
    lanes.next_multiple_of(strip(lanes, simd, width).map_or(CHUNK, |(_, strip)| strip))
}

impl Emitter<'_> {
    pub(super) fn instructions(&mut self, mut values: &[Value]) {
        while !values.is_empty() {
            let taken = self
                .sum(values)
                .or_else(|| self.bundle(values))
                .or_else(|| self.threaded_code(values))
                .or_else(|| self.chain(values))
                .unwrap_or_else(|| {
                    self.instruction(values[0]);
                    1
                });
            values = &values[taken..];
        }
    }

    /// If the values start with several uniform operations, writes those as threaded code and gives their number.
    fn threaded_code(&mut self, values: &[Value]) -> Option<usize> {
        let function = &self.lowered.function;
        let (mut links, mut held) = (Vec::new(), None);
        for &value in values.iter().take(MAX_LINKS) {
            let Action::Op(op) = function[value].action else { break };
            let Some(out) = Some(self.input(value)).filter(|it| it.is_uniform()) else { break };
            let (args, mut inputs) = (&function[value].args, [0; 3]);
            inputs.iter_mut().zip(args).for_each(|(input, &arg)| *input = self.input(arg).offset);
            let run = op.scalar(self.simd, args.iter().position(|&arg| Some(arg) == held));
            links.push(ScalarLink {
                run,
                operands: Operands { out: out.offset, inputs },
                extra: [0; 4],
            });
            held = Some(value);
        }
        let count = Some(links.len()).filter(|&count| count >= SHORTEST_THREADED_CODE)?;
        links.push(ScalarLink::STOP);
        self.steps.push(Step::ThreadedCode(links.into()));
        Some(count)
    }

    /// The link for a value that follows `previous`, and whether it holds that one's result.
    fn link(&self, simd: Simd, value: Value, previous: Option<Value>) -> Option<(LinkFn, bool)> {
        let Lowered { function, uniformity, .. } = self.lowered;
        let args = &function[value].args;
        let handed = args.iter().position(|&arg| Some(arg) == previous);
        let held = handed.or_else(|| args.iter().position(|&arg| uniformity.is_varying(arg)))?;
        Some((link_of(function, uniformity, simd, value, held)?, handed.is_some()))
    }

    /// Writes a chain for the first of the values, if that pays, and gives how many it took.
    fn chain(&mut self, values: &[Value]) -> Option<usize> {
        let Lowered { function, tables, .. } = self.lowered;
        let width = function[values[0]].width;
        let (simd, _) =
            strip(self.lanes, self.simd, width).filter(|_| tables.variant.is_optimised)?;
        let mut forms: Vec<(LinkFn, bool)> = Vec::new();
        while let Some(&value) = values.get(forms.len()).filter(|_| forms.len() < MAX_LINKS)
            && function[value].width == width
            && let Some(form) = self.link(simd, value, values[..forms.len()].last().copied())
        {
            forms.push(form);
        }
        let last = *values[..forms.len()].last()?;
        let packs_last = |next: &Value| {
            function[*next].action == Action::Signs && function[*next].operand() == last
        };
        let signs = values.get(forms.len()).copied().filter(packs_last);
        let is_handed_on =
            |place: usize| forms.get(place + 1).map_or(signs.is_some(), |next| next.1);
        let writes: Vec<bool> = (0..forms.len())
            .map(|place| self.uses[values[place].index()] > 1 || !is_handed_on(place))
            .collect();
        if !writes.contains(&false) && forms.len() < LONG {
            return None;
        }

        let (start, count) = (self.steps.len(), forms.len() + usize::from(signs.is_some()));
        values[..count].iter().for_each(|&value| self.instruction(value));
        let lane_loop = |step| match step {
            Step::Lanes(run, operands) => (run, operands),
            _ => unreachable!("an operation that has a link needs no broadcast"),
        };
        let loops: Vec<_> = self.steps.drain(start..).map(lane_loop).collect();
        let links = forms.into_iter().zip(writes).zip(&loops).map(
            |(((run, is_handed), writes), &(_, operands))| Link {
                run,
                operands,
                reads: !is_handed,
                writes,
            },
        );
        let signs = signs.map(|signs| self.input(signs).offset);
        let chain = Chain::new(simd, width, links.collect(), loops, signs);
        self.steps.push(Step::Chain(Box::new(chain.expect("a level with links has chains"))));
        Some(count)
    }
}
