//! A table of measurements with a column for each driver, which also shows how many times better
//! the first column is than each of the others.

use crate::table::Table;
use anyhow::Result;

#[derive(Clone, Copy)]
pub enum Better {
    Lower,
    Higher,
}

pub struct Comparison {
    table: Table,
    labels: Vec<String>,
    better: Better,
    /// For each column after the first.
    ratios: Vec<Vec<f64>>,
    failures: Vec<String>,
}

impl Comparison {
    pub fn new(title: &str, labels: &[&str], better: Better) -> Self {
        let labels: Vec<_> = labels.iter().map(|label| label.to_string()).collect();
        let against = labels[1..].iter().map(|label| format!("vs {label}"));
        let headings = [String::new()].into_iter().chain(labels.clone());
        Comparison {
            table: Table::new(title, headings.chain(against)),
            ratios: vec![Vec::new(); labels.len() - 1],
            labels,
            better,
            failures: Vec::new(),
        }
    }

    pub fn row(&mut self, name: &str, figures: Vec<Result<f64>>) {
        let mut cells = vec![name.to_string()];
        for (figure, label) in figures.iter().zip(&self.labels) {
            cells.push(figure.as_ref().map_or("failed".into(), |x| format!("{x:.2}")));
            if let Err(error) = figure {
                self.failures.push(format!("{name} on {label}: {error:#}"));
            }
        }
        for (other, ratios) in figures[1..].iter().zip(&mut self.ratios) {
            let ratio = match (&figures[0], other, self.better) {
                (Ok(first), Ok(other), Better::Lower) => Some(other / first),
                (Ok(first), Ok(other), Better::Higher) => Some(first / other),
                _ => None,
            };
            cells.push(ratio.map(times).unwrap_or_default());
            ratios.extend(ratio);
        }
        self.table.row(cells);
    }

    /// Prints the summary and the failures, and counts those.
    pub fn finish(self) -> usize {
        if self.ratios.iter().any(|ratios| ratios.len() > 1) {
            self.summarise("geometric mean", |ratios| {
                (ratios.iter().map(|x| x.ln()).sum::<f64>() / ratios.len() as f64).exp()
            });
            self.summarise("worst", |r| r.iter().copied().fold(f64::NAN, f64::min));
        }
        for failure in &self.failures {
            println!("\n{failure}");
        }
        self.failures.len()
    }

    fn summarise(&self, name: &str, summary: fn(&[f64]) -> f64) {
        let blanks = self.labels.iter().map(|_| String::new());
        let summaries = self.ratios.iter().map(|ratios| match ratios[..] {
            [] => String::new(),
            _ => times(summary(ratios)),
        });
        self.table.row([name.into()].into_iter().chain(blanks).chain(summaries));
    }
}

fn times(ratio: f64) -> String {
    format!("{ratio:.2}x")
}
