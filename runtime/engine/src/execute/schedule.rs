//! Runs a batch. Lanes that part at a branch wait at their blocks, and the earliest block with any
//! lanes runs next, so lanes meet again as soon as their paths do. That is also why a barrier has
//! nothing to wait for.

use super::code::{Edge, Exit, Step};
use super::machine::Machine;
use super::mask::Mask;
use super::vector::Vector;
use cacl_builtins::for_simd;
use cacl_builtins::lanes::{Bits, CHUNK, Simd};

const NOWHERE: u32 = u32::MAX;

/// The lanes that are not running.
pub struct Waiting {
    /// The blocks at which any wait, the earliest last.
    blocks: Vec<u32>,
    /// For each block, the lanes that wait there.
    masks: Vec<Mask>,
}

impl Waiting {
    pub fn new(blocks: usize) -> Self {
        Waiting { blocks: Vec::new(), masks: vec![Mask::default(); blocks] }
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// Moves the lanes to the block.
    #[inline(always)]
    fn add(&mut self, block: u32, lanes: &mut Mask) {
        let mask = &mut self.masks[block as usize];
        if mask.chunks == 0 {
            self.blocks.push(block);
            for place in (1..self.blocks.len()).rev() {
                if self.blocks[place - 1] > block {
                    break;
                }
                self.blocks.swap(place - 1, place);
            }
        }
        mask.take(lanes);
    }
}

/// Runs `machine.mask` from the block after the prologue to the end, and leaves it empty.
pub fn batch_fn(simd: Simd) -> unsafe fn(&mut Machine<'_>) {
    for_simd!(simd, fn[][](machine: &mut Machine<'_>) = with_vector!(LEVEL, run_batch(machine)))
}

/// # Safety
/// The machine is set up for these steps, and its launch's memory is valid.
#[inline(always)]
pub unsafe fn run_steps(machine: &mut Machine, steps: &[Step]) {
    let (file, chunks) = (machine.file, machine.mask.chunks);
    for step in steps {
        // SAFETY: each function was chosen for its operands, and the caller vouches for the rest.
        unsafe {
            if let Step::Lanes(run, operands) = step {
                run(file, operands, chunks);
            } else if let Step::Memory(run, memory) = step {
                run(machine, memory);
            } else {
                run_rarer(machine, step);
            }
        }
    }
}

/// Out of line, so that the two common steps are told apart without a jump table.
#[inline(never)]
unsafe fn run_rarer(machine: &mut Machine, step: &Step) {
    // SAFETY: as in `run_steps`.
    unsafe {
        match step {
            Step::Blend(run, operands) => run(machine.file, operands, &machine.mask),
            Step::Pattern(run, pattern) => run(machine, pattern),
            Step::Products(run, products) => run(machine, products),
            Step::Call(call) => machine.call(call),
            Step::Lanes(..) | Step::Memory(..) => {}
        }
    }
}

#[inline(always)]
unsafe fn run_copies(file: *mut u8, copies: &[Step], mask: &Mask) {
    for step in copies {
        // SAFETY: each function was chosen for its operands, which are registers of the file.
        unsafe {
            match step {
                Step::Lanes(run, operands) => run(file, operands, mask.chunks),
                Step::Blend(run, operands) => run(file, operands, mask),
                _ => unreachable!("an edge only copies"),
            }
        }
    }
}

#[inline(always)]
unsafe fn run_batch<V: Vector>(machine: &mut Machine) {
    let blocks = &machine.job.code.blocks[..];
    let (mut current, mut leaving) = (1, Mask::default());
    loop {
        let block = &blocks[current as usize];
        // SAFETY: the caller vouches for the machine and the CPU.
        unsafe {
            run_steps(machine, &block.steps);
            current = match &block.exit {
                Exit::Jump(target) => *target,
                Exit::Retry(header) if machine.put_aside_if_spinning(*header) => NOWHERE,
                Exit::Retry(header) => *header,
                Exit::Return => {
                    machine.mask.clear();
                    NOWHERE
                }
                Exit::Compare(test, targets) => {
                    let a = machine.read_uniform(test.inputs[0]) ^ test.sign;
                    let b = machine.read_uniform(test.inputs[1]) ^ test.sign;
                    if (test.passes_if_less && a < b) || (test.passes_if_equal && a == b) {
                        targets[0]
                    } else {
                        // Keeps this a branch, which the CPU can predict, and not a select.
                        std::hint::black_box(());
                        targets[1]
                    }
                }
                Exit::Branch(test, edges) => {
                    let edge = match test.is_uniform() {
                        true if machine.read_uniform(test.offset) as i32 >= 0 => {
                            std::hint::black_box(());
                            &edges[1]
                        }
                        true => &edges[0],
                        false => part::<V>(machine, test.offset, edges, &mut leaving),
                    };
                    run_copies(machine.file, &edge.copies, &machine.mask);
                    edge.target
                }
            };
        }
        let Machine { waiting, mask, .. } = machine;
        match waiting.blocks.last() {
            Some(&earliest) if earliest <= current => {
                waiting.blocks.pop();
                if current != earliest && current != NOWHERE {
                    waiting.add(current, mask);
                }
                mask.take(&mut waiting.masks[earliest as usize]);
                current = earliest;
            }
            None if current == NOWHERE => match machine.resume_spinners() {
                Some(block) => current = block,
                None => return,
            },
            _ => {}
        }
    }
}

/// Leaves the lanes that take the later edge waiting, and gives the edge that the rest take.
#[inline(always)]
unsafe fn part<'e, V: Vector>(
    machine: &mut Machine,
    test: u32,
    edges: &'e [Edge; 2],
    leaving: &mut Mask,
) -> &'e Edge {
    let later = usize::from(edges[1].target > edges[0].target);
    let (tests, flip) = (machine.pointer::<i32>(test), (later as u32).wrapping_neg());
    let mask = &mut machine.mask;
    let (mut leaving_chunks, mut emptied_chunks) = (0, 0);
    for chunk in Bits(mask.chunks) {
        let mut leaves = 0;
        for first in (0..CHUNK).step_by(V::LANES) {
            // SAFETY: the test is a 32-bit varying register, and the caller vouches for the CPU.
            leaves |= unsafe { V::load(tests.add(chunk * CHUNK + first)) }.signs() << first;
        }
        leaving.words[chunk] = mask.word(chunk) & (leaves ^ flip);
        leaving_chunks |= u32::from(leaving.words[chunk] != 0) << chunk;
    }
    // Usually few chunks lose any lanes.
    for chunk in Bits(leaving_chunks) {
        mask.words[chunk] ^= leaving.words[chunk];
        emptied_chunks |= u32::from(mask.words[chunk] == 0) << chunk;
    }
    (mask.chunks, leaving.chunks) = (mask.chunks ^ emptied_chunks, leaving_chunks);
    if mask.chunks == 0 {
        mask.take(leaving);
        return &edges[later];
    }
    if leaving_chunks != 0 {
        // SAFETY: the caller vouches for the machine.
        unsafe { run_copies(machine.file, &edges[later].copies, leaving) };
        machine.waiting.add(edges[later].target, leaving);
    }
    &edges[1 - later]
}
