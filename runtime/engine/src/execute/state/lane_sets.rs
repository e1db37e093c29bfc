//! Where the lanes are that are not running, or not in their own place.

use crate::execute::batch::Mask;

/// The lanes that took the later edge of a branch, and wait for their block's turn.
pub struct Waiting {
    /// The blocks at which any wait, the earliest last.
    pub blocks: Vec<u32>,
    /// For each block, the lanes that wait there.
    pub masks: Vec<Mask>,
}

impl Waiting {
    pub fn new(blocks: usize) -> Self {
        Waiting { blocks: Vec::new(), masks: vec![Mask::default(); blocks] }
    }

    /// Moves the lanes to the block.
    #[inline(always)]
    pub fn add(&mut self, block: u32, lanes: &mut Mask) {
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

    /// Each block at which lanes wait, with those lanes.
    pub fn sets(&self) -> impl Iterator<Item = (u32, Mask)> {
        self.blocks.iter().map(|&block| (block, self.masks[block as usize]))
    }

    /// Moves those of the lanes that wait to a list of their own.
    pub fn split_off(&mut self, lanes: &Mask) -> Waiting {
        let mut moved = Waiting::new(self.masks.len());
        self.blocks.retain(|&block| {
            let (mut leaving, staying) = (*lanes, &mut self.masks[block as usize]);
            leaving.intersect(staying);
            staying.subtract(lanes);
            if leaving.chunks != 0 {
                moved.add(block, &mut leaving);
            }
            staying.chunks != 0
        });
        moved
    }
}

/// What is kept to tell when lanes spin, waiting for others.
#[derive(Default)]
pub struct Spinners {
    /// For the loops that may spin and that the lanes have gone around, by rising header.
    pub laps: Vec<Laps>,
    /// The header of the loop at which the lanes have just stopped, to let others run.
    pub stopped_at: Option<u32>,
    /// Some lanes of the batch are not on the machine, and are waiting for their turn.
    pub takes_turns: bool,
}

/// How often in a row this many lanes have gone around a loop.
pub struct Laps {
    pub header: u32,
    pub lanes: u64,
    pub count: u16,
}

/// How work-items were moved for a sorted loop. It covers the active chunks, whose inactive lanes
/// stay where they are.
#[derive(Default)]
pub struct Permutation {
    pub is_sorted: bool,
    /// For each lane: where its work-item came from, and where the one that was there went.
    pub sources: Vec<u16>,
    pub targets: Vec<u16>,
}

impl Permutation {
    /// The lane in which this lane's work-item belongs.
    pub fn home(&self, lane: usize) -> usize {
        if self.is_sorted { self.sources[lane].into() } else { lane }
    }
}

/// What the lanes have done since their launch was told to stop.
pub struct Sample {
    /// How many more blocks to run.
    pub left: u32,
    /// The earliest and the latest block so far.
    pub earliest: u32,
    pub latest: u32,
    /// The first block, with its lanes and a copy of the register file.
    pub start: (u32, Mask, Vec<u8>),
    /// The lanes came back to that very state, so only a change in memory can get them out.
    pub has_recurred: bool,
}
