//! Writes an atomic's formula as threaded code, with a small register file of its own.

use crate::code::Formula;
use crate::ir::{self, MAX_FORMULA_OPERANDS, Term};
use cacl_builtins::lanes::{Operands, ScalarLink, Simd};

pub fn lower(formula: &ir::Formula, simd: Simd) -> Formula {
    let first_result = 1 + MAX_FORMULA_OPERANDS;
    let mut words = vec![0; first_result + formula.steps.len()];
    let (mut links, mut operands) = (Vec::new(), 0);
    for (number, (op, terms)) in formula.steps.iter().enumerate() {
        let mut inputs = [0; 3];
        for (input, &term) in inputs.iter_mut().zip(terms) {
            let word = match term {
                Term::Old => 0,
                Term::Operand(number) => {
                    operands = operands.max(1 + number);
                    1 + number
                }
                Term::Step(number) => first_result + number,
                Term::Const(bits) => {
                    words.push(bits);
                    words.len() - 1
                }
            };
            *input = 8 * word as u32;
        }
        let held = number.checked_sub(1).map_or(Term::Old, Term::Step);
        let run = op.scalar(simd, terms.iter().position(|&term| term == held));
        let out = 8 * (first_result + number) as u32;
        links.push(ScalarLink { run, operands: Operands { out, inputs }, extra: [0; 4] });
    }
    let result = first_result + links.len() - 1;
    links.push(ScalarLink::STOP);
    Formula { links, words, operands, result }
}
