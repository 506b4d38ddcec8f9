//! The size of a workbook's parts, measured before its reader unpacks any of them into memory.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use zip::ZipArchive;

use crate::Result;
use crate::data::limits;
use crate::data::source::read_error;

/// Damage is left for the workbook's reader to name.
pub(super) fn check_size(path: &Path) -> Result<()> {
    let file = BufReader::new(File::open(path).map_err(read_error)?);
    let Ok(mut archive) = ZipArchive::new(file) else { return Ok(()) };
    limits::FILE_BYTES.check(archive.decompressed_size().unwrap_or(0))?;
    let mut total = 0_usize;
    for index in 0..archive.len() {
        let Ok(part) = archive.by_index(index) else { continue };
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        if !name.ends_with(".xml") && !name.ends_with(".rels") {
            continue;
        }
        if name.ends_with("sharedstrings.xml") {
            limits::check_room(part.size().saturating_mul(2))?;
        }
        let mut part = BufReader::with_capacity(1 << 16, part);
        let mut since_tag = 0;
        while let Ok(chunk @ [_, ..]) = part.fill_buf() {
            let length = chunk.len();
            since_tag = memchr::memrchr(b'<', chunk).map_or(since_tag + length, |at| length - at);
            total = total.saturating_add(length);
            limits::CELL_BYTES.check(since_tag)?;
            limits::FILE_BYTES.check(total)?;
            part.consume(length);
        }
    }
    Ok(())
}
