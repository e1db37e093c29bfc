//! A generated kernel with its range, and how to shrink one that fails.

use super::declarations::{self, Declaration};
use super::statement::{Flow, Line, Writer};
use super::themes::{LANE_THEMES, THEMES};
use fastrand::Rng;

#[derive(Clone)]
pub struct Kernel {
    pub range: String,
    declarations: Vec<Declaration>,
    /// The bodies of the helper function and of the kernel.
    bodies: [Vec<Line>; 2],
    /// Its work-items are numbered column by column.
    is_by_columns: bool,
}

impl Kernel {
    /// A multiple of four mixes everything. Other seeds keep to one theme, and take the themes in turn.
    pub fn generate(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let range = range(&mut random);
        let mut helper = Writer::new(random.fork());
        helper.block(&Flow::helper(), 4);
        let mut kernel = Writer::new(random.fork());
        if seed.is_multiple_of(4) {
            kernel.block(&Flow::with_barriers(), random.usize(2..12));
            kernel.block(&Flow::after_barriers(), random.usize(2..8));
        } else if seed.is_multiple_of(2) {
            kernel.theme(LANE_THEMES[(seed / 4) as usize % LANE_THEMES.len()], random.usize(4..10));
        } else {
            kernel.theme(THEMES[(seed / 2) as usize % THEMES.len()], random.usize(2..7));
        }
        let has_barriers = kernel.lines.iter().any(|line| line.text.contains("barrier"));
        Kernel {
            is_by_columns: seed % 4 == 2 && range.contains('x') && !has_barriers,
            range,
            declarations: declarations::generate(&mut random),
            bodies: [helper.lines, kernel.lines],
        }
    }

    pub fn source(&self) -> String {
        let [helper, kernel] = self.bodies.each_ref().map(|lines| {
            let indented =
                |line: &Line| format!("{}{}\n", "    ".repeat(line.depth + 1), line.text);
            lines.iter().map(indented).collect::<String>()
        });
        let is_used =
            |declaration: &&Declaration| declaration.names.iter().any(|it| kernel.contains(it));
        let declarations: String =
            self.declarations.iter().filter(is_used).map(|it| &*it.text).collect();
        let frame = include_str!("frame.cl").replace("// DECLARATIONS\n", &declarations);
        let order = if self.is_by_columns { "#define BY_COLUMNS\n" } else { "" };
        order.to_owned()
            + &frame.replace("    // HELPER\n", &helper).replace("    // KERNEL\n", &kernel)
    }

    /// Drops every statement without which the kernel still fails.
    pub fn reduce(&mut self, still_fails: impl Fn(&Kernel) -> bool) {
        for body in [1, 0, 1, 0] {
            let mut at = 0;
            while let Some(first) = self.bodies[body].get(at) {
                let mut smaller = self.clone();
                smaller.bodies[body].retain(|line| {
                    !line.statements.contains(first.statements.last().unwrap_or(&0))
                });
                let is_start =
                    at == 0 || smaller.bodies[body].get(at - 1) == self.bodies[body].get(at - 1);
                match is_start && still_fails(&smaller) {
                    true => *self = smaller,
                    false => at += 1,
                }
            }
        }
    }
}

/// One to three dimensions. In a quarter of ranges the last group is smaller than the others.
fn range(random: &mut Rng) -> String {
    let choices: [&[usize]; 3] = [
        &[1, 2, 3, 7, 16, 31, 32, 33, 64, 100, 128, 256, 257, 600],
        &[1, 2, 3, 4, 5, 8, 16, 17],
        &[1, 2, 3, 4, 5],
    ];
    let dimensions = [1, 1, 2, 2, 3][random.usize(..5)];
    let (sizes, is_ragged) = (choices[dimensions - 1], random.usize(..4) == 0);
    let span = [900, 44, 12][dimensions - 1];
    let (global, local): (Vec<_>, Vec<_>) = (0..dimensions)
        .map(|_| {
            let local = sizes[random.usize(..sizes.len())];
            let extra = if is_ragged { random.usize(..local) } else { 0 };
            let global = random.usize(1..=span).next_multiple_of(local) + extra;
            (global.to_string(), local.to_string())
        })
        .unzip();
    format!("{}/{}", global.join("x"), local.join("x"))
}
