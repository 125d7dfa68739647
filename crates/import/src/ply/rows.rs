//! Rows of equal length, which all threads can read at once.

use louver_scene::math::NONE;
use louver_scene::parallel::tabulate;
use louver_scene::scene::Mesh;
use rayon::prelude::*;

use super::header::{Element, Scalar};
use super::values::{decode, whole};
use crate::text::{Words, parse_number};

/// The numbers of `element`, if each of `lines` is a sound row of it whose lists have three items.
pub fn parse(element: &Element, lines: Words) -> Option<Vec<f64>> {
    let read = |mut lines: Words| {
        let mut numbers = Vec::new();
        while let Some(mut line) = lines.line() {
            if line.peek().is_none() {
                continue;
            }
            for property in &element.properties {
                let is_list = property.length.is_some();
                if is_list && line.next()? != "3" {
                    return None;
                }
                for _ in 0..if is_list { 3 } else { 1 } {
                    numbers.push(parse_number(line.next()?)?);
                }
            }
            line.next().is_none().then_some(())?;
        }
        Some(numbers)
    };
    let parts: Vec<_> = lines.pieces(|_| true).into_par_iter().map(read).collect::<Option<_>>()?;
    let mut all = Vec::with_capacity(parts.iter().map(Vec::len).sum());
    parts.into_iter().for_each(|part| all.extend(part));
    Some(all)
}

pub struct Rows<'a> {
    pub bytes: &'a [u8],
    row_len: usize,
    /// For each property, the offset and the type of its value or of the first item of its list.
    columns: Vec<(usize, Scalar)>,
    is_big_endian: bool,
}

impl<'a> Rows<'a> {
    /// The rows of `element` at the start of `bytes`, if they are all there and each list has three items.
    pub fn new(element: &Element, bytes: &'a [u8], is_big_endian: bool) -> Option<Self> {
        let (mut columns, mut lengths, mut row_len) = (Vec::new(), Vec::new(), 0);
        for property in &element.properties {
            lengths.extend(property.length.map(|length| (row_len, length)));
            row_len += property.length.map_or(0, Scalar::bytes);
            columns.push((row_len, property.value));
            row_len += property.value.bytes() * if property.length.is_some() { 3 } else { 1 };
        }
        let bytes = bytes.get(..element.count.checked_mul(row_len)?)?;
        let rows = Self { bytes, row_len, columns, is_big_endian };
        lengths.iter().all(|&length| rows.each().all(|row| rows.number(row, length) == 3.0)).then_some(rows)
    }

    /// Those that [`parse`] has given, if they are all of `element`.
    pub fn of_numbers(element: &Element, numbers: &'a [f64]) -> Option<Self> {
        let (mut columns, mut row_len) = (Vec::new(), 0);
        for property in &element.properties {
            columns.push((row_len, Scalar::F64));
            row_len += size_of::<f64>() * if property.length.is_some() { 3 } else { 1 };
        }
        let (bytes, is_big_endian) = (bytemuck::cast_slice(numbers), cfg!(target_endian = "big"));
        (bytes.len() / row_len == element.count).then_some(Self { bytes, row_len, columns, is_big_endian })
    }

    fn each(&self) -> impl IndexedParallelIterator<Item = &'a [u8]> + use<'a> {
        self.bytes.par_chunks_exact(self.row_len).with_min_len(Mesh::SHARE)
    }

    #[inline(always)]
    fn number(&self, row: &[u8], (offset, scalar): (usize, Scalar)) -> f64 {
        decode(&row[offset..], scalar, self.is_big_endian).unwrap_or_default()
    }

    /// What `convert` makes of `columns` in each row.
    pub fn gather<const N: usize, T: bytemuck::Zeroable + Send>(
        &self,
        columns: [usize; N],
        convert: impl Fn([f64; N]) -> T + Sync,
    ) -> Vec<T> {
        let columns = columns.map(|column| self.columns[column]);
        tabulate(self.bytes.len() / self.row_len, |row| {
            let row = &self.bytes[row * self.row_len..];
            convert(std::array::from_fn(|i| self.number(row, columns[i])))
        })
    }

    /// The items of the list `column`, row after row, if all are indices.
    pub fn indices(&self, column: usize) -> Option<Vec<u32>> {
        let (first, scalar) = self.columns[column];
        let index =
            |row, i: usize| whole(self.number(row, (first + i * scalar.bytes(), scalar))).unwrap_or(NONE);
        let triples: Vec<_> = self.each().map(|row| [index(row, 0), index(row, 1), index(row, 2)]).collect();
        Some(triples.into_flattened()).filter(|indices| !indices.contains(&NONE))
    }
}
