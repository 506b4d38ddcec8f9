//! Opens a file as a workbook, as Parquet or as lines of text, whatever its name says.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::{ReadOptions, limits};
use crate::{Error, ErrorKind, Result};

const BUFFER_BYTES: usize = 1 << 16;

pub(super) enum Source {
    Text(Text),
    #[cfg(feature = "xlsx")]
    Workbook(std::path::PathBuf),
    #[cfg(feature = "parquet")]
    Parquet(std::path::PathBuf),
}

/// UTF-8 in which every line, the last one too, ends with `\n`.
pub(super) struct Text {
    /// The first lines, to tell the format from.
    pub head: String,

    rest: BufReader<Lines>,
}

impl Source {
    pub fn open(path: &Path, options: &ReadOptions) -> Result<Self> {
        Self::of_file(File::open(path).map_err(read_error)?, path, options)
    }

    #[allow(unused_variables, reason = "only the optional formats open the path again")]
    pub fn of_file(mut file: File, path: &Path, options: &ReadOptions) -> Result<Self> {
        limits::FILE_BYTES.check(file.metadata().map_err(read_error)?.len())?;
        // A pipe cannot be rewound, so the signature is read once and put back in front.
        let mut signature = Vec::new();
        file.by_ref().take(8).read_to_end(&mut signature).map_err(read_error)?;
        let bytes = Cursor::new(signature.clone()).chain(file);
        let bytes: Box<dyn Read> = match signature[..] {
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                #[cfg(feature = "xlsx")]
                return Ok(Self::Workbook(path.to_owned()));
                #[cfg(not(feature = "xlsx"))]
                return Err(Error::data(
                    "a workbook needs scot's `xlsx` feature; or save it as CSV",
                ));
            }
            [b'P', b'A', b'R', b'1', next, ..] if next < b' ' && !next.is_ascii_whitespace() => {
                #[cfg(feature = "parquet")]
                return Ok(Self::Parquet(path.to_owned()));
                #[cfg(not(feature = "parquet"))]
                return Err(Error::data(
                    "Parquet needs scot's `parquet` feature; or save it as CSV",
                ));
            }
            [0x1f, 0x8b, ..] => Box::new(MultiGzDecoder::new(bytes)),
            _ => Box::new(bytes),
        };
        Text::decode(bytes, options).map(Self::Text)
    }
}

impl Text {
    fn decode(bytes: Box<dyn Read>, options: &ReadOptions) -> Result<Self> {
        let encoding = match &options.encoding {
            None => UTF_8,
            Some(label) => Encoding::for_label(label.as_bytes()).ok_or_else(|| {
                Error::argument(format!(
                    "unknown --encoding `{label}`; use a name such as windows-1252 or shift_jis"
                ))
            })?,
        };
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(bytes);
        let lines = Lines { text: Box::new(decoded), last: b'\n', bytes: 0, line_bytes: 0 };
        let mut rest = BufReader::with_capacity(BUFFER_BYTES, lines);
        let mut head = String::new();
        let mut count = 0;
        while (head.len() < BUFFER_BYTES || (count < 12 && head.len() < 64 * BUFFER_BYTES))
            && rest.read_line(&mut head).map_err(read_error)? > 0
        {
            count += 1;
        }
        if head.bytes().filter(|&byte| byte < b'\t').count() * 100 > head.len().max(400) {
            return Err(Error::data(
                "this is not a table in a format that scot reads (CSV, ARFF, LIBSVM, gzip, xlsx, \
                 Parquet); if it is UTF-16 with no byte-order mark, pass --encoding utf-16le",
            ));
        }
        Ok(Self { head, rest })
    }

    pub fn into_reader(self) -> impl BufRead + use<> {
        Cursor::new(self.head).chain(self.rest)
    }

    /// Calls `visit` with each line and its number, and adds the number to its errors.
    pub fn each_line(self, mut visit: impl FnMut(&str, usize) -> Result<()>) -> Result<()> {
        let mut reader = self.into_reader();
        let mut line = String::new();
        let mut number = 0;
        while reader.read_line(&mut line).map_err(read_error)? > 0 {
            number += 1;
            visit(&line, number).map_err(|error| error.at(format_args!("line {number}")))?;
            line.clear();
        }
        Ok(())
    }
}

/// Gives every line the same end, so that lines are counted alike, and enforces the limits on
/// bytes, which a compressed file shows only as it is read.
struct Lines {
    text: Box<dyn Read>,
    last: u8,
    bytes: usize,
    line_bytes: usize,
}

impl Lines {
    /// Turns CR and CRLF into LF, and returns how many bytes are left.
    fn unify_ends(&mut self, chunk: &mut [u8]) -> usize {
        let mut from = usize::from(self.last == b'\r' && chunk[0] == b'\n');
        let mut kept = 0;
        self.last = chunk[chunk.len() - 1];
        while let Some(length) = memchr::memchr(b'\r', &chunk[from..]) {
            chunk.copy_within(from..from + length, kept);
            chunk[kept + length] = b'\n';
            kept += length + 1;
            from += length + 1;
            from += usize::from(chunk.get(from) == Some(&b'\n'));
        }
        chunk.copy_within(from.., kept);
        kept + chunk.len() - from
    }

    fn count(&mut self, chunk: &[u8]) -> Result<()> {
        self.bytes = self.bytes.saturating_add(chunk.len());
        self.line_bytes = match memchr::memrchr(b'\n', chunk) {
            Some(end) => chunk.len() - end,
            None => self.line_bytes + chunk.len(),
        };
        limits::FILE_BYTES.check(self.bytes)?;
        limits::LINE_BYTES.check(self.line_bytes)
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.text.read(buffer)?;
            if read == 0 {
                if matches!(self.last, b'\n' | b'\r') || buffer.is_empty() {
                    return Ok(0);
                }
                (self.last, buffer[0]) = (b'\n', b'\n');
                return Ok(1);
            }
            let kept = self.unify_ends(&mut buffer[..read]);
            self.count(&buffer[..kept]).map_err(io::Error::other)?;
            if kept > 0 {
                return Ok(kept);
            }
        }
    }
}

/// Recovers a refusal that passed through a reader, or else words the system's error.
pub(super) fn read_error(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| match cause.kind() {
        io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput => {
            Error::data(format!("the file is damaged or cut short ({cause}); fetch it again"))
        }
        _ => Error::new(ErrorKind::Io, cause.to_string()),
    })
}
