//! A kernel's points, traced to the files that the user can open.

use cacl_protocol::debug::{Description, Point};
use cacl_protocol::{HasPlaces, Place};
use cacl_sources::{Hints, Locator, Traced};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

pub struct Kernel {
    /// Its points have the user's files and lines.
    description: Description,
}

impl Kernel {
    pub fn new(mut description: Description, locator: &Locator) -> Self {
        let Description { points, texts, test, directory, .. } = &mut description;
        let hints = Hints { test, directory };
        let (mut traces, mut names) = (HashMap::new(), HashMap::<_, Arc<str>>::new());
        for point in points {
            let Some(name) = point.file.clone() else { continue };
            let (traced, copy) = traces.entry(name.clone()).or_insert_with(|| {
                let traced = locator.trace(&name, texts, &hints);
                (traced, std::cell::OnceCell::new())
            });
            let locate = |line, column| match &*traced {
                Traced::File(path) => Some((path.clone(), line, column)),
                Traced::Text { text, map, copy: original } => match map.spots(line, column).first()
                {
                    Some(spot) => Some((spot.file.into(), spot.line, spot.column)),
                    None => {
                        let path = copy
                            .get_or_init(|| original.clone().or_else(|| locator.save(&name, text)));
                        Some((path.clone()?, map.real_line(line), column))
                    }
                },
                Traced::Unknown => None,
            };
            if let Some((path, line, column)) = locate(point.line, point.column) {
                let heading =
                    |own| locate(own, 0).filter(|it| it.0 == path).map_or(line, |it| it.1);
                point.entry = point.entry.map(heading);
                let file =
                    names.entry(path).or_insert_with_key(|path| path.to_string_lossy().into());
                (point.file, point.line, point.column) = (Some(file.clone()), line, column);
            }
        }
        Kernel { description }
    }

    pub fn name(&self) -> &str {
        &self.description.kernel
    }

    pub fn points(&self) -> &[Point] {
        &self.description.points
    }

    /// Traces the places that a launch of this kernel has sent.
    pub fn locate(&self, report: &mut impl HasPlaces, locator: &Locator) {
        let Description { texts, test, directory, .. } = &self.description;
        locator.locate(report, texts, &Hints { test, directory });
    }

    /// The point and its callers, innermost first.
    pub fn calls(&self, point: Option<u32>) -> Vec<Place> {
        let get = |point: Option<u32>| self.points().get(point? as usize);
        std::iter::successors(get(point), |it| get(it.caller)).map(place_of).collect()
    }

    pub fn entries(&self, function: &str) -> Vec<u32> {
        self.numbers(|point| point.entry.is_some() && *point.function == *function)
    }

    /// The points that start a line. One that has no code stands for the next one in its function.
    /// Without a file it is that line of any.
    pub fn starts_of_line(&self, file: Option<&str>, line: u32) -> Vec<u32> {
        let mut verdicts = HashMap::new();
        let in_file = self.numbers(|point| {
            let own = point.file.as_deref().unwrap_or_default();
            point.is_start
                && *verdicts
                    .entry(own)
                    .or_insert_with(|| file.is_none_or(|it| is_same_file(own, it)))
        });
        let numbered = || in_file.iter().map(|&number| (number, &self.points()[number as usize]));
        // The function around a line is the last to begin at or above it.
        let headings =
            numbered().filter_map(|(_, it)| Some((it.entry.filter(|&own| own <= line)?, it)));
        let around = headings.max_by_key(|it| it.0).map(|it| it.1);
        let is_inside = |point: &Point| {
            around.is_some_and(|it| (&it.function, &it.file) == (&point.function, &point.file))
        };
        let candidates =
            numbered().filter(|(_, it)| it.line == line || it.line > line && is_inside(it));
        let nearest = candidates.clone().map(|(_, it)| it.line).min();
        candidates.filter(|(_, it)| Some(it.line) == nearest).map(|it| it.0).collect()
    }

    fn numbers<'a>(&'a self, mut keeps: impl FnMut(&'a Point) -> bool) -> Vec<u32> {
        (0..).zip(self.points()).filter(|(_, point)| keeps(point)).map(|it| it.0).collect()
    }
}

fn place_of(point: &Point) -> Place {
    Place {
        file: point.file.as_deref().map(Into::into),
        line: point.line,
        column: point.column,
        function: point.function.to_string(),
        ..Place::default()
    }
}

/// `typed` is the last components of the path, or any path that leads to the same file.
fn is_same_file(own: &str, typed: &str) -> bool {
    let real = |path: &str| Path::new(path).canonicalize().ok();
    Path::new(own).ends_with(typed) || real(typed).is_some_and(|typed| Some(typed) == real(own))
}
