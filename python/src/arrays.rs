//! NumPy's arrays: read and written where they lie, whatever their strides.

#![allow(unsafe_code, reason = "FFI")]

use std::marker::PhantomData;
use std::ops::Range;

use numpy::npyffi::{self, NPY_ARRAY_WRITEABLE, PY_ARRAY_API};
use numpy::prelude::*;
use numpy::{Element, PyArrayDyn, PyUntypedArray};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::error::Checked;

/// The types that are read with no conversion.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    F32,
    F64,
    I32,
    I64,
    U8,
    U16,
    U32,
}

pub struct Array<'py> {
    array: Bound<'py, PyUntypedArray>,
    pub kind: Kind,
}

fn kind_of(array: &Bound<PyUntypedArray>) -> Option<Kind> {
    let dtype = array.dtype();
    Some(match (dtype.kind(), dtype.itemsize()) {
        _ if dtype.is_native_byteorder() == Some(false) => return None,
        (b'f', 4) => Kind::F32,
        (b'f', 8) => Kind::F64,
        (b'i', 4) => Kind::I32,
        (b'i', 8) => Kind::I64,
        (b'u', 1) => Kind::U8,
        (b'u', 2) => Kind::U16,
        (b'u', 4) => Kind::U32,
        _ => return None,
    })
}

/// As Python prints it.
pub fn tuple(shape: &[usize]) -> String {
    let sides: Vec<_> = shape.iter().map(usize::to_string).collect();
    format!("({}{})", sides.join(", "), if shape.len() == 1 { "," } else { "" })
}

impl<'py> Array<'py> {
    /// Of anything that NumPy can view as real numbers.
    pub fn of(value: &Bound<'py, PyAny>) -> Checked<Self> {
        static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let array = match value.cast::<PyUntypedArray>() {
            Ok(array) => Ok(array.clone()),
            Err(_) => (AS_ARRAY.import(value.py(), "numpy", "asarray"))
                .and_then(|as_array| Ok(as_array.call1((value,))?.cast_into()?)),
        };
        let array = array.map_err(|cause| format!("expected an array of numbers ({cause})"))?;
        if let Some(kind) = kind_of(&array) {
            return Ok(Self { array, kind });
        }
        let wider = match (array.dtype().kind(), array.dtype().itemsize()) {
            (b'f', _) | (b'b', _) => "float64",
            (b'u', 2) => "uint16",
            (b'i' | b'u', _) => "int64",
            _ => {
                return Err(format!(
                    "expected real numbers, not {} of {}",
                    crate::values::type_of(value),
                    array.dtype()
                ));
            }
        };
        Self::of(&array.call_method1("astype", (wider,)).map_err(|cause| cause.to_string())?)
    }

    pub fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    pub fn holds_integers(&self) -> bool {
        !matches!(self.kind, Kind::F32 | Kind::F64)
    }

    pub fn misfit<T>(&self, expected: &str) -> Checked<T> {
        Err(format!("expected the shape {expected}, not {}", tuple(self.shape())))
    }

    /// Its rows, if it is a table of `columns`, or else its numbers. They are repeated to fill `shape`, by NumPy's rules.
    pub fn rows(&self, shape: &[usize], has_columns: bool) -> Option<Rows<'_>> {
        let (own, strides) = (self.shape(), self.array.strides());
        let leading = own.len().checked_sub(has_columns.into())?;
        let (missing, mut axes) = (shape.len().checked_sub(leading)?, Vec::<(usize, isize)>::new());
        for (axis, &length) in shape.iter().enumerate().rev() {
            let stride = match axis.checked_sub(missing) {
                Some(axis) if own[axis] == length => strides[axis],
                Some(axis) if own[axis] != 1 => return None,
                _ => 0,
            };
            match axes.last_mut() {
                Some((inner, step)) if step.checked_mul(*inner as isize) == Some(stride) => *inner *= length,
                _ => axes.push((length, stride)),
            }
        }
        let (columns, step) = if has_columns { (own[leading], strides[leading]) } else { (1, 0) };
        // SAFETY: the array is alive.
        let data = unsafe { (*npyffi::_PyArray_GET_ITEM_DATA(self.array.as_array_ptr())).data.cast() };
        let len = shape.iter().try_fold(1usize, |count, &length| count.checked_mul(length))?;
        Some(Rows { data, kind: self.kind, axes, len, columns, step, array: PhantomData })
    }

    /// The first `N` of each row of a table that has `N` to `most` columns.
    pub fn table<T, const N: usize>(&self, most: usize, convert: impl Fn([f64; N]) -> T) -> Checked<Vec<T>> {
        match *self.shape() {
            [count, columns] if (N..=most).contains(&columns) => {
                let rows = self.rows(&[count], true).expect("it has that shape");
                rows.collect(convert)
            }
            _ => self.misfit(&format!("(N, {N})")),
        }
    }

    /// All of its numbers, in C's order.
    pub fn numbers<T>(&self, convert: impl Fn(f64) -> T) -> Checked<Vec<T>> {
        let rows = self.rows(self.shape(), false).expect("it has that shape");
        rows.collect(|[number]| convert(number))
    }

    /// For a caller's `out`, which must hold float32.
    pub fn writable(value: &Bound<'py, PyAny>, shape: &[usize]) -> Checked<Self> {
        let array = value.cast::<PyUntypedArray>().ok().filter(|array| kind_of(array) == Some(Kind::F32));
        let array =
            Self { array: array.ok_or("expected a NumPy array of float32")?.clone(), kind: Kind::F32 };
        if array.shape() != shape {
            return array.misfit(&tuple(shape));
        }
        // SAFETY: the array is alive.
        let flags = unsafe { (*npyffi::_PyArray_GET_ITEM_DATA(array.array.as_array_ptr())).flags };
        if flags & NPY_ARRAY_WRITEABLE == 0 { Err("it is read-only".into()) } else { Ok(array) }
    }

    /// Fills such an array, whose last side must be 3.
    pub fn fill(
        value: &Bound<'py, PyAny>,
        [height, width]: [usize; 2],
        pixels: impl Iterator<Item = [f32; 3]>,
    ) -> Checked<()> {
        let array = Self::writable(value, &[height, width, 3])?;
        let rows = array.rows(&[height, width], true).expect("it has that shape");
        for (row, pixel) in (0..rows.len).zip(pixels) {
            for (column, value) in (0..).zip(pixel) {
                // SAFETY: that is an element of the array, which may be written.
                unsafe { rows.start(row).offset(column * rows.step).cast::<f32>().write_unaligned(value) };
            }
        }
        Ok(())
    }
}

/// A view that other threads may read while the GIL is released.
pub struct Rows<'a> {
    data: *mut u8,
    kind: Kind,
    /// The innermost first: their lengths, and their strides in bytes.
    axes: Vec<(usize, isize)>,
    pub len: usize,
    columns: usize,
    step: isize,
    array: PhantomData<&'a ()>,
}

// SAFETY: it only reads plain numbers, from an array that outlives it. NumPy refuses to resize one that is referred to.
unsafe impl Sync for Rows<'_> {}

impl Rows<'_> {
    /// An array that repeats a few numbers may stand for more than memory holds.
    fn collect<T, const N: usize>(&self, convert: impl Fn([f64; N]) -> T) -> Checked<Vec<T>> {
        let mut values = Vec::new();
        values
            .try_reserve_exact(self.len)
            .map_err(|_| format!("memory cannot hold its {} rows", self.len))?;
        self.for_each(0..self.len, |_, row| values.push(convert(row)));
        Ok(values)
    }

    #[inline]
    fn start(&self, mut row: usize) -> *mut u8 {
        assert!(row < self.len);
        let Some(((_, outermost), inner)) = self.axes.split_last() else { return self.data };
        let mut offset = 0;
        for &(length, stride) in inner {
            offset += (row % length) as isize * stride;
            row /= length;
        }
        self.data.wrapping_offset(offset + row as isize * outermost)
    }

    #[inline]
    pub fn get<const N: usize>(&self, row: usize) -> [f64; N] {
        let mut numbers = [0.0; N];
        self.for_each(row..row + 1, |_, own| numbers = own);
        numbers
    }

    /// Calls `visit` with the first `N` numbers of each of `rows`, and with its place among those.
    #[inline(always)]
    pub fn for_each<const N: usize>(&self, rows: Range<usize>, visit: impl FnMut(usize, [f64; N])) {
        assert!(N <= self.columns);
        match self.kind {
            Kind::F32 => self.read::<f32, N>(rows, f64::from, visit),
            Kind::F64 => self.read::<f64, N>(rows, f64::from, visit),
            Kind::I32 => self.read::<i32, N>(rows, f64::from, visit),
            Kind::I64 => self.read::<i64, N>(rows, |number| number as f64, visit),
            Kind::U8 => self.read::<u8, N>(rows, f64::from, visit),
            Kind::U16 => self.read::<u16, N>(rows, f64::from, visit),
            Kind::U32 => self.read::<u32, N>(rows, f64::from, visit),
        }
    }

    #[inline(always)]
    fn read<T, const N: usize>(
        &self,
        rows: Range<usize>,
        widen: impl Fn(T) -> f64,
        mut visit: impl FnMut(usize, [f64; N]),
    ) {
        for (at, row) in rows.enumerate() {
            let (start, mut numbers) = (self.start(row), [0.0; N]);
            for (column, number) in (0..).zip(&mut numbers) {
                // SAFETY: the row and the column are within the array, and the caller has matched the type.
                *number = widen(unsafe { start.offset(column * self.step).cast::<T>().read_unaligned() });
            }
            visit(at, numbers);
        }
    }
}

/// A new array in C's order, which Python cannot see yet.
pub struct Output<'py, T>(Bound<'py, PyArrayDyn<T>>);

impl<'py, T: Element + Copy> Output<'py, T> {
    /// Of zeros, with a last side of `columns` unless that is 1.
    pub fn new(py: Python<'py>, shape: &[usize], columns: usize) -> PyResult<Self> {
        let sides = shape.iter().chain(Some(&columns).filter(|_| columns > 1));
        let mut sides: Vec<_> = sides.map(|&side| side as npyffi::npy_intp).collect();
        // SAFETY: the arguments are as NumPy's API describes them, and it returns such an array or an error.
        unsafe {
            let dtype = T::get_dtype(py).into_dtype_ptr();
            let array = PY_ARRAY_API.PyArray_Zeros(py, sides.len() as _, sides.as_mut_ptr(), dtype, 0);
            Ok(Self(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked()))
        }
    }

    pub fn values(&mut self) -> &mut [T] {
        // SAFETY: it is contiguous and initialised, and there is no other reference to it.
        unsafe { std::slice::from_raw_parts_mut(self.0.data(), self.0.len()) }
    }

    pub fn finish(self) -> Py<PyAny> {
        self.0.into_any().unbind()
    }
}
