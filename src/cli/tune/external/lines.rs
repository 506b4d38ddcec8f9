//! Finds the result in a stream of any size and content, in constant memory.

use memchr::{memchr3, memmem, memrchr3};

use super::printed::Printed;
use crate::secret::masked;

const MARK: &str = "scot:";
const STEP_MARK: &str = "scot-step:";
/// What is kept of each end of a long line. A result has to fit in it.
const KEPT: usize = 16 << 10;
/// What a message shows of a line.
const SHOWN: usize = 400;

/// The last line of a stream that is not blank, and what its `scot:` lines say.
#[derive(Default)]
pub struct Lines {
    /// From the last line break on, which it includes.
    unfinished: Vec<u8>,
    last: String,
    /// The last line that tells of an error, and whether it is an exception's.
    error: Option<(String, bool)>,
    /// Whole lines that have not been taken yet, if somebody wants them.
    pub whole: Option<Vec<u8>>,
    marked: Printed,
    /// After other words, where the mark may be part of a sentence.
    mentioned: Printed,
    /// Those that have not been taken yet.
    steps: Vec<(u64, f64)>,
    /// The first `scot-step:` line that made no sense.
    unread_step: Option<String>,
}

impl Lines {
    pub fn push(&mut self, chunk: &[u8]) {
        let mut text = std::mem::take(&mut self.unfinished);
        text.extend_from_slice(chunk);
        if memchr3(b'\n', b'\r', 0, chunk).is_some() {
            let end = line_start(&text, text.len());
            self.read(&text[..end]);
            text.drain(..end - 1);
        }
        if text.len() > 2 * KEPT {
            text.drain(KEPT..text.len() - KEPT);
        }
        self.unfinished = text;
    }

    /// Most lines of a talkative program are never looked at.
    fn read(&mut self, whole: &[u8]) {
        let visible = whole.iter().rposition(|&byte| byte > b' ').map_or(0, |last| last + 1);
        let lines = whole[..visible].rsplit(|byte| b"\n\r\0".contains(byte));
        if let Some(last) = lines.map(shown).find(|line| !line.is_empty()) {
            self.last = last;
        }
        self.whole.iter_mut().for_each(|kept| kept.extend(whole));
        let tail = &whole[whole.len().saturating_sub(KEPT)..];
        for line in
            tail.split(|byte| b"\n\r".contains(byte)).filter(|line| is_error(line)).map(shown)
        {
            let is_exception = line.split([':', ' ']).next().is_some_and(names_an_exception);
            if is_exception || self.error.as_ref().is_none_or(|known| !known.1) {
                self.error = Some((line, is_exception));
            }
        }
        lines_with(MARK, whole).for_each(|(line, is_redrawn)| self.read_marked(&line, is_redrawn));
        lines_with(STEP_MARK, whole).for_each(|(line, _)| self.read_step(&line));
    }

    fn read_step(&mut self, line: &str) {
        let Some((_, numbers)) = line.rsplit_once(STEP_MARK) else { return };
        let step = match numbers.split_whitespace().collect::<Vec<_>>()[..] {
            [step, value] => (step.parse::<i64>().ok().and_then(|step| u64::try_from(step).ok()))
                .zip(value.parse().ok()),
            _ => None,
        };
        if step.is_none() {
            self.unread_step.get_or_insert_with(|| shown(line.as_bytes()));
        }
        self.steps.extend(step);
    }

    pub fn take_steps(&mut self) -> Vec<(u64, f64)> {
        std::mem::take(&mut self.steps)
    }

    pub fn unread_step(&self) -> Option<&str> {
        self.unread_step.as_deref()
    }

    /// A progress bar leaves its line open, so the mark need not be the first thing on it.
    fn read_marked(&mut self, line: &str, is_redrawn: bool) {
        let Some((before, results)) = line.rsplit_once(MARK) else { return };
        match before.chars().next_back().filter(|_| !is_redrawn) {
            Some(letter) if letter.is_alphabetic() => {}
            Some(gap) if gap.is_whitespace() => self.mentioned.read(results),
            _ => self.marked.read(results),
        }
    }

    /// Takes in a last line that has no line break.
    pub fn finish(&mut self) {
        self.push(b"\n");
    }

    pub fn last(&self) -> Option<&str> {
        Some(self.last.as_str()).filter(|line| !line.is_empty())
    }

    pub fn error(&self) -> Option<&str> {
        self.error.as_ref().map(|(line, _)| line.as_str())
    }

    pub fn printed(&self) -> Printed {
        let mut printed = self.marked.clone();
        printed.bare = printed.bare.or_else(|| self.last.parse().ok().map(Ok));
        if printed.measurement().is_some() { printed } else { self.mentioned.clone() }
    }
}

fn is_error(line: &[u8]) -> bool {
    const SIGNS: [&str; 8] = [
        "Error",
        "error:",
        "ERROR",
        "Exception",
        "FATAL",
        "fatal:",
        "panicked at",
        "out of memory",
    ];
    SIGNS.iter().any(|sign| memmem::find(line, sign.as_bytes()).is_some())
}

fn names_an_exception(word: &str) -> bool {
    word.ends_with("Error") || word.ends_with("Exception")
}

/// Each line that has a mark, and whether it was drawn over another.
fn lines_with(mark: &str, whole: &[u8]) -> impl Iterator<Item = (String, bool)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let at = end + memmem::find(&whole[end..], mark.as_bytes())?;
        let start = line_start(whole, at);
        end = at + memchr3(b'\n', b'\r', 0, &whole[at..]).unwrap_or(whole.len() - at);
        let line = &whole[start..end];
        let is_redrawn = whole[..start].ends_with(b"\r") || line.contains(&b'\x08');
        Some((plain(&line[line.len().saturating_sub(KEPT)..]), is_redrawn))
    })
}

/// A carriage return ends a line too, since progress bars redraw with it. So does a zero byte.
fn line_start(text: &[u8], within: usize) -> usize {
    memrchr3(b'\n', b'\r', 0, &text[..within]).map_or(0, |end| end + 1)
}

fn plain(line: &[u8]) -> String {
    console::strip_ansi_codes(&String::from_utf8_lossy(line)).trim().to_owned()
}

fn shown(line: &[u8]) -> String {
    // A secret that is cut in half would no longer be known for one.
    let line = masked(&plain(&line[..line.len().min(KEPT)]));
    let end = (0..=SHOWN).rfind(|&end| line.is_char_boundary(end)).unwrap_or(0);
    line[..end].to_owned() + if end < line.len() { "…" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::super::printed::MOST_METRICS;
    use super::*;

    impl Printed {
        fn result(&self) -> Option<f64> {
            self.measurement()?.ok()?.value()
        }
    }

    /// What a stream says, which must not depend on how it is cut.
    fn printed(stream: &[u8]) -> Printed {
        let [first, rest @ ..] = [1, 2, 7, 4096, 1 << 20].map(|size| {
            let mut lines = Lines::default();
            stream.chunks(size).for_each(|chunk| lines.push(chunk));
            lines.finish();
            lines.printed()
        });
        assert!(rest.iter().all(|other| *other == first), "{}", stream.escape_ascii());
        first
    }

    #[test]
    fn the_result_is_the_last_marked_number_or_else_the_last_line() {
        let long_number = format!("{}\n", "1".repeat(2 * SHOWN));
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
            assert_eq!(printed(stream).result(), expected, "{}", stream.escape_ascii());
        }
    }

    #[test]
    fn a_result_may_follow_a_progress_bar_but_a_sentence_overrules_none() {
        for stream in [
            "scot: 1\n\r100%|████| 9/9 [00:01<00:00, 8.1it/s]scot: 0.5\n",
            "scot: 1\n\r9/9 - 2ms/stepscot: 0.5\ndone\n",
            "scot: 1\n50\x08\x08100 scot: 0.5\n",
            "[====] 100% scot: 0.5\n",
            &format!("{}scot: 0.5", ".".repeat(3 * KEPT)),
            "scot: 0.5\r\nlast week's scot: 1\r\n",
            "last week's scot: 1\n0.5\n",
        ] {
            assert_eq!(printed(stream.as_bytes()).result(), Some(0.5), "{stream:?}");
        }
    }

    #[test]
    fn metrics_add_up_and_the_first_stands_in_for_a_bare_value() {
        for (stream, result) in [
            ("scot: top=0.9 ms=12.5\n", 0.9),
            (
                "scot: top=0.1, ms=3\nscot: ms=12.5\nscot: top=0.9\nscot: ms=1 so far\nscot: ckpt=e3.pt\n",
                0.9,
            ),
            ("scot: 7 top=0.9 ms=12.5", 7.0),
            ("scot: 7\nscot: top=0.9 ms=12.5", 7.0),
            ("scot: top=0.9 ms=12.5\n7\n", 7.0),
        ] {
            let printed = printed(stream.as_bytes());
            assert_eq!(printed.result(), Some(result), "{stream:?}");
            let metrics = printed.measurement().unwrap().unwrap().metrics().clone();
            assert_eq!(metrics, [("top".into(), 0.9), ("ms".into(), 12.5)].into(), "{stream:?}");
        }
        let flood: String = (0..=MOST_METRICS).map(|name| format!("scot: m{name}=1\n")).collect();
        let flood = printed(flood.as_bytes());
        assert_eq!(
            (flood.measurement().unwrap().unwrap().metrics().len(), flood.overflowed),
            (MOST_METRICS, true)
        );
    }
}
