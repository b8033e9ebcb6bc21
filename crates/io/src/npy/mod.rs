//! NumPy's `.npy` files.

mod header;

use std::io::{self, BufRead, BufReader, Read, Write};

use npyz::half::f16;
use npyz::{AutoSerialize, DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar, WriterBuilder};
use tephrite::{Complex32, Complex64, MatRef, Matrix, Scalar};

use crate::any_matrix::Storage;
use crate::{AnyMatrix, Error, ReadOptions, Result, memory, number};

pub(crate) fn read(bytes: Box<dyn Read>, options: &ReadOptions) -> Result<AnyMatrix> {
    let mut bytes = BufReader::with_capacity(1 << 16, bytes);
    let header = header::read(&mut bytes)?;
    let DType::Plain(element) = header.dtype() else { return Err(header::malformed()) };
    let body = Body { header, bytes, copies: options.copies };
    match (element.type_char(), element.size_field()) {
        (TypeChar::Float, 2) => body.read(f16::to_f32).map(AnyMatrix::F32),
        (TypeChar::Float, 4) => body.read(|x: f32| x).map(AnyMatrix::F32),
        (TypeChar::Float, 8) => body.read(|x: f64| x).map(AnyMatrix::F64),
        (TypeChar::Complex, 8) => body.read(|z: Complex32| z).map(AnyMatrix::C32),
        (TypeChar::Complex, 16) => body.read(|z: Complex64| z).map(AnyMatrix::C64),
        (TypeChar::Bool, 1) => body.read::<bool, _>(f64::from).map(AnyMatrix::F64),
        (TypeChar::Int, 1) => body.read::<i8, _>(f64::from).map(AnyMatrix::F64),
        (TypeChar::Int, 2) => body.read::<i16, _>(f64::from).map(AnyMatrix::F64),
        (TypeChar::Int, 4) => body.read::<i32, _>(f64::from).map(AnyMatrix::F64),
        (TypeChar::Int, 8) => body.read(|n: i64| n as f64).map(AnyMatrix::F64),
        (TypeChar::Uint, 1) => body.read::<u8, _>(f64::from).map(AnyMatrix::F64),
        (TypeChar::Uint, 2) => body.read::<u16, _>(f64::from).map(AnyMatrix::F64),
        (TypeChar::Uint, 4) => body.read::<u32, _>(f64::from).map(AnyMatrix::F64),
        (TypeChar::Uint, 8) => body.read(|n: u64| n as f64).map(AnyMatrix::F64),
        _ => Err(header::malformed()),
    }
}

struct Body {
    header: NpyHeader,
    bytes: BufReader<Box<dyn Read>>,
    copies: usize,
}

impl Body {
    fn read<S: Deserialize, T: Scalar>(mut self, widen: impl Fn(S) -> T) -> Result<Matrix<T>> {
        let shape = self.header.shape();
        let (rows, cols) = memory::ensure_matrix_fits::<T>(shape[0], shape[1], self.copies)?;
        let storage = Storage { rows, cols, row_major: cols > 1 && self.header.order() == Order::C };
        // Reserved pages are not touched until data arrives to fill them.
        let mut entries = Vec::new();
        memory::reserve(&mut entries, rows * cols)?;
        let file = NpyFile::with_header(self.header, &mut self.bytes);
        for stored in file.data::<S>().map_err(|_| header::malformed())? {
            let entry = widen(stored.map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => Error::invalid(format!(
                    "the file is truncated: it holds {} of the {rows} x {cols} entries",
                    entries.len()
                )),
                _ => Error::reading(error),
            })?);
            if !number::is_finite(entry) {
                return Err(
                    storage.fault_at(entries.len(), &format!("is {entry}; every entry must be finite"))
                );
            }
            entries.push(entry);
        }
        // Reading to the end also makes gzip verify its checksum.
        if !self.bytes.fill_buf().map_err(Error::reading)?.is_empty() {
            return Err(Error::invalid(format!("more data follows the {rows} x {cols} array")));
        }
        storage.matrix(entries)
    }
}

pub(crate) fn write<T: Scalar>(out: impl Write, matrix: MatRef<'_, T>) -> io::Result<()> {
    match (T::PRECISION.is_complex(), T::PRECISION.is_double()) {
        (false, false) => write_as::<f32, T>(out, matrix),
        (false, true) => write_as::<f64, T>(out, matrix),
        (true, false) => write_as::<Complex32, T>(out, matrix),
        (true, true) => write_as::<Complex64, T>(out, matrix),
    }
}

/// `S` is `T` by a name that npyz knows.
fn write_as<S: Scalar + AutoSerialize, T: Scalar>(out: impl Write, matrix: MatRef<'_, T>) -> io::Result<()> {
    let shape = [matrix.rows() as u64, matrix.cols() as u64];
    let shape = if matrix.cols() == 1 { &shape[..1] } else { &shape };
    let by_rows = matrix.is_row_major() || matrix.cols() == 1;
    let (order, runs) = if by_rows { (Order::C, matrix) } else { (Order::Fortran, matrix.t()) };
    let mut writer =
        npyz::WriteOptions::<S>::new().default_dtype().shape(shape).order(order).writer(out).begin_nd()?;
    for run in 0..runs.rows() {
        for place in 0..runs.cols() {
            let (re, im) = number::parts(runs.get(run, place));
            writer.push(&S::from_f64(re, im))?;
        }
    }
    writer.finish()
}
