//! Tables for the terminal and for HTML.

use std::fmt;

use comfy_table::CellAlignment;
use louver_scene::error::printable;

use super::figures::{MISSING, markup};

pub struct Table {
    pub title: String,
    header: Vec<String>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(
        title: impl Into<String>,
        header: &[&str],
        rows: impl IntoIterator<Item = impl Into<Vec<String>>>,
    ) -> Self {
        let header = header.iter().map(|&name| name.into()).collect();
        Self { title: title.into(), header, rows: rows.into_iter().map(Into::into).collect() }
    }

    fn is_numeric(&self, column: usize) -> bool {
        let is_figure = |cell: &String| {
            cell == MISSING || cell.trim_start_matches(['+', '-']).starts_with(|c: char| c.is_ascii_digit())
        };
        let cells = || self.rows.iter().map(|row| &row[column]);
        cells().any(is_figure) && cells().all(|cell| cell.is_empty() || is_figure(cell))
    }

    pub fn html(&self) -> String {
        let row = |cells: &[String], tag: &str| -> String {
            let cell = |(column, text): (usize, &String)| {
                let class = if self.is_numeric(column) { " class=figure" } else { "" };
                // A share also gets a bar behind it.
                let share = text.strip_suffix('%').and_then(|number| number.parse::<f64>().ok());
                let bar = share.map(|share| format!(" style=\"--share:{share}%\"")).unwrap_or_default();
                format!("<{tag}{class}{bar}>{}</{tag}>", markup(text))
            };
            format!("<tr>{}</tr>\n", cells.iter().enumerate().map(cell).collect::<String>())
        };
        let body: String = self.rows.iter().map(|cells| row(cells, "td")).collect();
        format!("<table><thead>{}</thead><tbody>{body}</tbody></table>", row(&self.header, "th"))
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = comfy_table::Table::new();
        table.load_style(comfy_table::presets::NOTHING).set_header(&self.header);
        table.add_rows(self.rows.iter().map(|row| row.iter().map(|cell| printable(cell))));
        for (index, column) in table.column_iter_mut().enumerate() {
            column.set_padding((2, 0));
            column.set_cell_alignment(if self.is_numeric(index) {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        write!(f, "{}\n{}", printable(&self.title), table.trim_fmt())
    }
}
