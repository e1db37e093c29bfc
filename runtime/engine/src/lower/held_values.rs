//! Finds, for each step of a scalar loop, which register has the result of the last operation before it.
//! That value is held in a CPU register too. This is a forward data-flow analysis.

use crate::code::ScalarStep;

pub fn find(steps: &[ScalarStep]) -> Vec<Option<u32>> {
    let result = |step: &ScalarStep| match step {
        ScalarStep::Op(_, operands) | ScalarStep::Math(_, operands) => Some(operands.out),
        _ => None,
    };
    // A step that has not been reached has `None`. The executor reads the held value wherever it starts or
    // goes on, so the first step may hold any, and takes the one that the loop's end is likely to have.
    let mut found: Vec<Option<Option<u32>>> = vec![None; steps.len()];
    found[0] = Some(steps.iter().rev().find_map(result));
    let mut pending = vec![0];
    while let Some(number) = pending.pop() {
        let held = found[number].flatten();
        let unless = |written: Option<u32>| held.filter(|_| held != written);
        let (after, successors) = match &steps[number] {
            ScalarStep::Leave(_) => continue,
            ScalarStep::Branch(branch) => {
                (unless(branch.sum.map(|sum| sum.out)), branch.targets.map(|it| it as usize))
            }
            ScalarStep::Access(access) => {
                (unless((!access.step.writes).then_some(access.value)), [number + 1; 2])
            }
            step => (result(step), [number + 1; 2]),
        };
        for next in successors {
            let agreed = Some(after.filter(|_| found[next].is_none_or(|known| known == after)));
            if std::mem::replace(&mut found[next], agreed) != agreed {
                pending.push(next);
            }
        }
    }
    found.into_iter().map(Option::flatten).collect()
}
