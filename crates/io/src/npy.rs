//! NumPy's `.npy` files.

use std::io::{self, BufRead, BufReader, Read, Write};

use npyz::half::f16;
use npyz::{AutoSerialize, DType, Deserialize, NpyFile, NpyHeader, Order, TypeChar, WriterBuilder};
use tephrite::{Complex32, Complex64, MatRef, Matrix, Scalar};

use crate::any_matrix::Storage;
use crate::error::quote;
use crate::{AnyMatrix, Error, ReadOptions, Result, memory, number};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit when it loads a file.
const LONGEST_HEADER: u32 = 10_000;

pub(crate) fn read(bytes: Box<dyn Read>, options: &ReadOptions) -> Result<AnyMatrix> {
    let mut bytes = BufReader::with_capacity(1 << 16, bytes);
    let header = read_header(&mut bytes)?;
    let DType::Plain(element) = header.dtype() else { return Err(malformed_header()) };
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
        _ => Err(Error::invalid(format!(
            "the type {} is not supported; convert the array with astype(float) or astype(complex)",
            quote(&element.to_string())
        ))),
    }
}

fn malformed_header() -> Error {
    Error::invalid("the .npy header is malformed")
}

/// npyz trusts a header's length and shape, and would allocate or overflow on wild ones, so look first.
fn read_header(bytes: &mut impl Read) -> Result<NpyHeader> {
    let mut raw = Vec::new();
    bytes.by_ref().take(8).read_to_end(&mut raw).map_err(Error::reading)?;
    if raw.is_empty() {
        return Err(Error::invalid("the file is empty"));
    }
    if raw.iter().zip(MAGIC).any(|(found, expected)| found != expected) {
        return Err(Error::invalid("this is not a .npy file; numpy.save writes one"));
    }
    let mut length = [0; 4];
    let length_size = if raw.get(MAGIC.len()) == Some(&1) { 2 } else { 4 };
    bytes.read_exact(&mut length[..length_size]).map_err(Error::reading)?;
    raw.extend(&length[..length_size]);
    let length = u32::from_le_bytes(length);
    if length > LONGEST_HEADER {
        return Err(malformed_header());
    }
    let start = raw.len();
    raw.resize(start + length as usize, 0);
    bytes.read_exact(&mut raw[start..]).map_err(Error::reading)?;
    check_shape(&String::from_utf8_lossy(&raw[start..]))?;
    NpyHeader::from_reader(raw.as_slice()).map_err(|_| malformed_header())
}

fn check_shape(header: &str) -> Result<()> {
    if header.contains('[') {
        return Err(Error::invalid("the array has named fields; save a plain array of numbers"));
    }
    // A plain array's header is one dictionary, holding one tuple.
    let shape = header.split(['(', ')']).nth(1).filter(|_| header.matches(['(', '{']).count() == 2);
    let lengths: Vec<u64> = (shape.ok_or_else(malformed_header)?.split(',').map(str::trim))
        .filter(|length| !length.is_empty())
        .map(|length| length.parse().map_err(|_| malformed_header()))
        .collect::<Result<_>>()?;
    match lengths[..] {
        [rows, cols] if rows.checked_mul(cols).is_none() => {
            memory::ensure_matrix_fits::<f64>(rows, cols, 1).map(drop)
        }
        [_, _, _, ..] => {
            Err(Error::invalid(format!("the array has {} dimensions; a matrix has 1 or 2", lengths.len())))
        }
        _ => Ok(()),
    }
}

struct Body {
    header: NpyHeader,
    bytes: BufReader<Box<dyn Read>>,
    copies: usize,
}

impl Body {
    fn read<S: Deserialize, T: Scalar>(mut self, widen: impl Fn(S) -> T) -> Result<Matrix<T>> {
        let length = |axis: usize| self.header.shape().get(axis).copied().unwrap_or(1);
        let (rows, cols) = memory::ensure_matrix_fits::<T>(length(0), length(1), self.copies)?;
        let storage = Storage { rows, cols, row_major: cols > 1 && self.header.order() == Order::C };
        // Reserved pages are not touched until data arrives to fill them.
        let mut entries = Vec::new();
        memory::reserve(&mut entries, rows * cols)?;
        let file = NpyFile::with_header(self.header, &mut self.bytes);
        for stored in file.data::<S>().map_err(|_| malformed_header())? {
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
