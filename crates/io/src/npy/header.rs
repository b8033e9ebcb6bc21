//! The header of a `.npy` file.
//!
//! npyz reads only the spelling that today's NumPy writes, and trusts the length and the shape. So the header is
//! checked here, and handed on in that spelling.

use std::io::Read;

use npyz::NpyHeader;

use crate::error::quote;
use crate::{Error, Result, memory};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit when it loads a file.
const LONGEST: u32 = 10_000;

/// The types that can be read, each with NumPy's other names for it on 64-bit Linux.
const TYPES: [&[&str]; 14] = [
    &["b1", "?", "bool"],
    &["i1", "b", "int8", "byte"],
    &["i2", "h", "int16", "short"],
    &["i4", "i", "int32", "intc"],
    &["i8", "l", "q", "p", "int64", "int", "long", "longlong", "intp"],
    &["u1", "B", "uint8", "ubyte"],
    &["u2", "H", "uint16", "ushort"],
    &["u4", "I", "uint32", "uintc"],
    &["u8", "L", "Q", "P", "uint64", "uint", "ulong", "ulonglong", "uintp"],
    &["f2", "e", "float16", "half"],
    &["f4", "f", "float32", "single"],
    &["f8", "d", "float64", "float", "double"],
    &["c8", "F", "complex64", "csingle"],
    &["c16", "D", "complex128", "complex", "cdouble"],
];

pub(super) fn malformed() -> Error {
    Error::invalid("the .npy header is malformed")
}

pub(super) fn read(bytes: &mut impl Read) -> Result<NpyHeader> {
    let mut text = read_text(bytes)?.replace('"', "'");
    text.retain(|c| !c.is_whitespace());
    let value = |key: &str| Ok(text.rsplit_once(&format!("'{key}':")).ok_or_else(malformed)?.1);
    let order = value("fortran_order")?;
    let order = ["True", "False"].into_iter().find(|word| order.starts_with(word)).ok_or_else(malformed)?;
    let (element, shape) = (element_type(value("descr")?)?, shape(value("shape")?)?);
    let text = format!("{{'descr': '{element}', 'fortran_order': {order}, 'shape': {shape:?}}}\n");
    let header = [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat();
    NpyHeader::from_reader(header.as_slice()).map_err(|_| malformed())
}

fn read_text(bytes: &mut impl Read) -> Result<String> {
    let mut start = Vec::new();
    bytes.by_ref().take(8).read_to_end(&mut start).map_err(Error::reading)?;
    if start.is_empty() {
        return Err(Error::invalid("the file is empty"));
    }
    if start.iter().zip(MAGIC).any(|(found, expected)| found != expected) {
        return Err(Error::invalid("this is not a .npy file; numpy.save writes one"));
    }
    let mut length = [0; 4];
    let length_size = if start.get(MAGIC.len()) == Some(&1) { 2 } else { 4 };
    bytes.read_exact(&mut length[..length_size]).map_err(Error::reading)?;
    let length = u32::from_le_bytes(length);
    if length > LONGEST || !matches!(start[MAGIC.len()..], [1..=3, 0]) {
        return Err(malformed());
    }
    let mut text = vec![0; length as usize];
    bytes.read_exact(&mut text).map_err(Error::reading)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// The type in quotes at the start of `text`, spelt like `<f8`.
fn element_type(text: &str) -> Result<String> {
    if text.starts_with('[') {
        return Err(Error::invalid("the array has named fields; save a plain array of numbers"));
    }
    // Python 2 marks a Unicode string with u.
    let quoted = text.trim_start_matches('u').strip_prefix('\'').and_then(|rest| rest.split_once('\''));
    let given = quoted.ok_or_else(malformed)?.0;
    let name = given.strip_prefix(['<', '>', '=', '|']).unwrap_or(given);
    let Some(names) = TYPES.iter().find(|names| names.contains(&name)) else {
        let advice = "convert the array with astype(float) or astype(complex)";
        return Err(Error::invalid(format!("the type {} is not supported; {advice}", quote(given))));
    };
    let is_big_endian = given.starts_with('>') || (!given.starts_with('<') && cfg!(target_endian = "big"));
    Ok(format!("{}{}", if is_big_endian { '>' } else { '<' }, names[0]))
}

/// The rows and columns of the tuple at the start of `text`.
fn shape(text: &str) -> Result<(u64, u64)> {
    let tuple = text.strip_prefix('(').and_then(|rest| rest.split_once(')')).ok_or_else(malformed)?.0;
    // Python 2 marks a long integer with L.
    let lengths =
        tuple.split_terminator(',').map(|length| length.strip_suffix('L').unwrap_or(length).parse());
    match lengths.collect::<Result<Vec<u64>, _>>().map_err(|_| malformed())?[..] {
        [] => Ok((1, 1)),
        [rows] => Ok((rows, 1)),
        [rows, cols] if rows.checked_mul(cols).is_some() => Ok((rows, cols)),
        [rows, cols] => memory::ensure_matrix_fits::<f64>(rows, cols, 1).map(|_| (rows, cols)),
        ref more => {
            Err(Error::invalid(format!("the array has {} dimensions; a matrix has 1 or 2", more.len())))
        }
    }
}
