//! Finds the first element in which a launch's memory differs from the recording.

mod number;
mod view;

pub use number::Tolerance;

use cacl_protocol::recording::Launch;
use number::{Distance, Scale};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use view::View;

/// One block of a launch's memory, after the launch.
pub struct Results {
    pub recorded: Vec<u8>,
    pub replayed: Vec<u8>,
    /// The mask of the bytes that nothing had written when the recorded launch ended.
    pub unset: Option<Vec<u8>>,
}

/// Where a number lies in a launch's memory.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Spot {
    /// `None` if only a pointer in memory leads to it.
    pub argument: Option<usize>,
    pub block: usize,
    pub offset: usize,
    pub size: usize,
}

#[derive(Serialize, Deserialize)]
pub struct Difference {
    pub spot: Spot,
    /// Such as `out[3].y`.
    pub element: String,
    /// Such as "a float".
    pub type_name: String,
    /// Such as "argument 1 (float4* out)".
    pub memory: String,
    pub recorded: String,
    pub replayed: String,
    pub distance: Option<String>,
    /// How many of the `total` numbers in that memory differ.
    pub count: usize,
    pub total: usize,
    /// The element that differs most and its distance, if that is another one.
    pub worst: Option<String>,
}

pub fn is_unset(mask: &[u8], offset: usize) -> bool {
    mask[offset / 8] >> (offset % 8) & 1 != 0
}

pub fn first_difference(
    launch: &Launch,
    blocks: &mut [Results],
    tolerance: Tolerance,
) -> Option<Difference> {
    View::all(launch).into_iter().find_map(|view| {
        let results = &mut blocks[view.block];
        let difference = compare(&view, results, tolerance);
        // Bytes that several arguments share are judged once, by the type of the first.
        for row in &view.rows {
            results.replayed[row.clone()].copy_from_slice(&results.recorded[row.clone()]);
        }
        difference
    })
}

fn compare(view: &View, results: &Results, tolerance: Tolerance) -> Option<Difference> {
    let Results { recorded, replayed, unset } = results;
    if view.rows.iter().all(|row| recorded[row.clone()] == replayed[row.clone()]) {
        return None;
    }
    let was_set = |offset: usize| unset.as_ref().is_none_or(|mask| !is_unset(mask, offset));
    // Each component of a vector or a struct has its own.
    let mut scales = FxHashMap::<usize, Scale>::default();
    for number in view.numbers().filter(|it| was_set(it.offset)) {
        if let Some(value) = number.kind.float(&recorded[number.bytes()]) {
            scales.entry(number.within).or_default().add(value);
        }
    }
    let scale = |within| scales.get(&within).copied().unwrap_or_default();
    let (mut first, mut worst, mut count, mut total) = (None, None, 0, 0);
    for number in view.numbers() {
        total += 1;
        let (old, new) = (&recorded[number.bytes()], &replayed[number.bytes()]);
        if old == new
            || was_set(number.offset)
                && number.kind.agree(old, new, tolerance, scale(number.within))
        {
            continue;
        }
        count += 1;
        let distance = number.kind.distance(old, new).filter(|_| was_set(number.offset));
        first = first.or(Some((number, distance)));
        if let Some(distance) = distance
            && worst.is_none_or(|(_, most): (_, Distance)| distance.steps > most.steps)
        {
            worst = Some((number, distance));
        }
    }
    let (number, distance) = first.filter(|_| count as f64 > tolerance.outliers * total as f64)?;
    let (argument, block, offset) = (view.argument, view.block, number.offset);
    let worst = worst.filter(|(other, _)| other.offset != offset);
    Some(Difference {
        spot: Spot { argument, block, offset, size: number.kind.size() },
        element: view.name_of(&number),
        type_name: number.kind.name(),
        memory: view.description.clone(),
        recorded: match was_set(offset) {
            true => number.kind.show(&recorded[number.bytes()]),
            false => "nothing: it was never written".into(),
        },
        replayed: number.kind.show(&replayed[number.bytes()]),
        distance: distance.map(|it| it.to_string()),
        count,
        total,
        worst: worst.map(|(other, distance)| format!("{}, by {distance}", view.name_of(&other))),
    })
}
