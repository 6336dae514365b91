//! Reads the file of a `contents` statement: NumPy's `.npy`, or the elements' own bytes.

use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use crate::question::Table;
use crate::text::phrase::counted;

const NPY_MAGIC: &[u8] = b"\x93NUMPY";
/// The extensions of formats that would be taken for raw bytes, and read as nonsense.
const OTHER_FORMATS: [&str; 9] = ["csv", "tsv", "txt", "json", "npz", "pt", "pth", "pkl", "safetensors"];

/// The bytes of the table, or what is wrong with the file.
pub fn read_contents(path: &Path, table: Table, buffer: &str) -> Result<Vec<u8>, String> {
    let bytes = std::fs::read(path).map_err(|cause| format!("cannot be read: {cause}"))?;
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let bytes = match extension.as_str() {
        _ if bytes.starts_with(NPY_MAGIC) => array(&bytes, table, buffer)?,
        "npy" => return Err("does not start as a .npy file does".to_owned()),
        other if OTHER_FORMATS.contains(&other) => {
            return Err(format!("is a .{other} file; save the array with `numpy.save`, or as raw bytes"));
        }
        _ => bytes,
    };
    match bytes.len() {
        0 => Err("holds no element".to_owned()),
        length if length.is_multiple_of(table.bytes as usize) => Ok(bytes),
        length => Err(format!("has {}, and an element of `{buffer}` has {}", counted(length, "byte"), table.bytes)),
    }
}

fn array(mut data: &[u8], table: Table, buffer: &str) -> Result<Vec<u8>, String> {
    let header = NpyHeader::from_reader(&mut data).map_err(|cause| format!("is a malformed .npy file: {cause}"))?;
    let DType::Plain(ty) = header.dtype() else { return Err("holds records, and not numbers".to_owned()) };
    let width = ty.size_field();
    let (kind, is_float) = match ty.type_char() {
        TypeChar::Bool => ("bool".to_owned(), false),
        TypeChar::Int => (format!("int{}", 8 * width), false),
        TypeChar::Uint => (format!("uint{}", 8 * width), false),
        TypeChar::Float => (format!("float{}", 8 * width), true),
        _ => return Err(format!("holds elements of type {ty}, which are neither integers nor floats")),
    };
    if width != table.bytes || is_float != table.holds_floats {
        let own = if table.holds_floats { "floats" } else { "integers" };
        return Err(format!("holds {kind}, and `{buffer}` holds {}-bit {own}; convert it with `astype`", table.bits()));
    }
    if header.order() == Order::Fortran && header.shape().iter().filter(|extent| **extent > 1).count() > 1 {
        return Err("is in Fortran order; save `array.ravel(order)`, in the order that the kernel sees".to_owned());
    }
    let length = header.shape().iter().try_fold(width, |bytes, extent| bytes.checked_mul(*extent));
    let data = length.and_then(|length| data.get(..length.try_into().ok()?));
    let mut data = data.ok_or("is too short for the shape that its header gives")?.to_vec();
    if ty.endianness() == Endianness::Big {
        data.chunks_mut(width as usize).for_each(<[u8]>::reverse);
    }
    Ok(data)
}
