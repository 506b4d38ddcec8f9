//! Text that should be UTF-8 and is not, with its different bytes kept different.

use std::io::{self, BufRead, Read};

/// Appends `bytes` as a lossy conversion would, but with an invisible variation selector after
/// each `�` for every byte that it stands for. `Müller` and `Möller` in Latin-1 thus stay apart.
fn push_distinct(text: &mut Vec<u8>, valid: &str, invalid: &[u8]) {
    const SELECTORS: u32 = 0xe0100;
    text.extend_from_slice(valid.as_bytes());
    if !invalid.is_empty() {
        let selector = |&byte: &u8| char::from_u32(SELECTORS + u32::from(byte & 0x7f));
        let marks = [char::REPLACEMENT_CHARACTER].into_iter();
        text.extend(marks.chain(invalid.iter().filter_map(selector)).collect::<String>().bytes());
    }
}

/// Makes valid UTF-8 of any bytes.
pub(super) struct Distinct<R> {
    bytes: R,
    /// The start of a character whose end has not been read.
    pending: Vec<u8>,
    text: io::Cursor<Vec<u8>>,
}

impl<R: BufRead> Distinct<R> {
    pub fn new(bytes: R) -> Self {
        Self { bytes, pending: Vec::new(), text: io::Cursor::default() }
    }

    /// Converts the next bytes, and says whether there were any.
    fn advance(&mut self) -> io::Result<bool> {
        let fresh = self.bytes.fill_buf()?;
        let length = fresh.len();
        self.pending.extend_from_slice(fresh);
        self.bytes.consume(length);
        self.text.set_position(0);
        let text = self.text.get_mut();
        text.clear();
        if str::from_utf8(&self.pending).is_ok() {
            std::mem::swap(text, &mut self.pending);
            return Ok(length > 0);
        }
        let mut chunks = self.pending.utf8_chunks().peekable();
        let mut held = 0;
        while let Some(chunk) = chunks.next() {
            let may_go_on = length > 0 && chunks.peek().is_none();
            held = if may_go_on { chunk.invalid().len() } else { 0 };
            push_distinct(text, chunk.valid(), &chunk.invalid()[held..]);
        }
        self.pending.drain(..self.pending.len() - held);
        Ok(true)
    }
}

impl<R: BufRead> Read for Distinct<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.text.fill_buf()?.is_empty() && self.advance()? {}
        self.text.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_text_does_not_depend_on_how_the_bytes_are_cut() {
        for size in [1, 2, 3, 100] {
            let bytes = io::BufReader::with_capacity(size, &b"\xe2\x82\xac M\xfc\xf6 \xe2\x82"[..]);
            assert_eq!(
                io::read_to_string(Distinct::new(bytes)).unwrap(),
                "€ M\u{fffd}\u{e017c}\u{fffd}\u{e0176} \u{fffd}\u{e0162}\u{e0102}"
            );
        }
    }
}
