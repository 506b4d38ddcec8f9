//! Finds the result in a stream of any size and content, in constant memory.

use memchr::{memchr3, memmem, memrchr3};

const MARK: &str = "scot:";
/// No result is this long, so the rest of such a line can go.
const LONGEST_LINE: usize = 400;

/// The last line of a stream that is not blank, and its last `scot: NUMBER`.
#[derive(Default)]
pub struct Lines {
    unfinished: Vec<u8>,
    last: String,
    marked: Option<f64>,
}

impl Lines {
    pub fn push(&mut self, chunk: &[u8]) {
        let mut text = std::mem::take(&mut self.unfinished);
        text.extend_from_slice(chunk);
        let (whole, unfinished) = text.split_at(line_start(&text, text.len()));
        // From the end, so that most lines of a talkative program are never looked at.
        let visible = whole.iter().rposition(|&byte| byte > b' ').map_or(0, |last| last + 1);
        let lines = whole[..visible].rsplit(|byte| b"\n\r\0".contains(byte));
        if let Some(last) = lines.map(plain).find(|line| !line.is_empty()) {
            self.last = last;
        }
        let marked = memmem::rfind_iter(whole, MARK).find_map(|at| {
            let end = at + memchr3(b'\n', b'\r', 0, &whole[at..])?;
            plain(&whole[line_start(whole, at)..end]).strip_prefix(MARK)?.trim().parse().ok()
        });
        self.marked = marked.or(self.marked);
        self.unfinished = unfinished[..unfinished.len().min(LONGEST_LINE + 1)].to_vec();
    }

    /// Takes in a last line that has no line break.
    pub fn finish(&mut self) {
        self.push(b"\n");
    }

    pub fn last(&self) -> Option<&str> {
        Some(self.last.as_str()).filter(|line| !line.is_empty())
    }

    pub fn result(&self) -> Option<f64> {
        self.marked.or_else(|| self.last.parse().ok())
    }
}

/// A carriage return ends a line too, since progress bars redraw with it. So does a zero byte.
fn line_start(text: &[u8], within: usize) -> usize {
    memrchr3(b'\n', b'\r', 0, &text[..within]).map_or(0, |end| end + 1)
}

fn plain(line: &[u8]) -> String {
    let text = String::from_utf8_lossy(&line[..line.len().min(LONGEST_LINE)]);
    let cut = if line.len() > LONGEST_LINE { "…" } else { "" };
    format!("{}{cut}", console::strip_ansi_codes(&text).trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_does_not_depend_on_how_the_stream_is_cut() {
        let long_number = format!("{}\n", "1".repeat(2 * LONGEST_LINE));
        let cases: [(&[u8], Option<f64>); 9] = [
            (b"epoch 1\n0.25\n\n", Some(0.25)),
            (b"scot: 1\nscot: -2e-3\nscot: done\n7\n", Some(-0.002)),
            (b"10%\r100%\rscot:3", Some(3.0)),
            (b"\xff\xfe\x00\r\n 4 \r\n", Some(4.0)),
            (b"\x1b[32mscot: 5\x1b[0m\n", Some(5.0)),
            (b"0.5\ndone\n", None),
            (b"mascot: 6\n", None),
            (long_number.as_bytes(), None),
            (b"", None),
        ];
        for (stream, expected) in cases {
            for size in [1, 2, 7, 4096] {
                let mut lines = Lines::default();
                stream.chunks(size).for_each(|chunk| lines.push(chunk));
                lines.finish();
                assert_eq!(lines.result(), expected, "{}", stream.escape_ascii());
            }
        }
    }
}
