//! Markdown tables, printed a row at a time so that a long run shows progress.

pub struct Table(Vec<usize>);

impl Table {
    pub fn new(title: &str, headings: impl IntoIterator<Item = String>) -> Self {
        let headings: Vec<_> = headings.into_iter().collect();
        let width = |(column, heading): (usize, &String)| match column {
            0 => heading.len().max(36),
            _ => heading.len().max(11),
        };
        let table = Table(headings.iter().enumerate().map(width).collect());
        println!("\n{title}\n");
        table.row(headings);
        table.row(table.0.iter().map(|width| "-".repeat(*width)));
        table
    }

    pub fn row(&self, cells: impl IntoIterator<Item = String>) {
        for (column, (cell, width)) in cells.into_iter().zip(&self.0).enumerate() {
            match column {
                0 => print!("| {cell:width$} |"),
                _ => print!(" {cell:>width$} |"),
            }
        }
        println!();
    }
}
