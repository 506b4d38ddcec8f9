//! Metrics in what a program prints: `name=0.1`, `name: 0.1`, JSON or a dict.

use super::series::Found;

/// What PyTorch and NumPy print around a number.
const WRAPPERS: [&str; 4] = ["tensor(", "np.float64(", "np.float32(", "array("];

/// Reads whole lines, each with the break that ends it. True if a wanted metric was among them.
pub(super) fn read(lines: &str, found: &mut Found) -> bool {
    let mut has_news = false;
    for line in lines.replace("\r\n", "\n").split_inclusive(['\n', '\r']) {
        // tqdm shows its metrics in every redraw, and may never end its line. Other bars end
        // theirs with the final values.
        let is_bar = line.contains("%|") || line.contains("it/s") && line.contains('[');
        if is_bar || line.ends_with('\n') {
            let line = console::strip_ansi_codes(line);
            let last =
                line.trim_end().trim_end_matches('\x08').rsplit('\x08').next().unwrap_or_default();
            has_news |= read_line(last, is_bar, found);
        }
    }
    has_news
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || "_-/.@".contains(letter)
}

fn read_line(line: &str, is_bar: bool, found: &mut Found) -> bool {
    let mut has_news = false;
    for (at, _) in line.match_indices([':', '=']) {
        let Some(value) = number(&line[at + 1..]) else { continue };
        let head = line[..at].trim_end().trim_end_matches(['"', '\'']);
        let word = head.rsplit(|letter| !is_in_name(letter)).next().unwrap_or_default();
        if !word.contains(char::is_alphabetic) && !head.ends_with(')') {
            continue;
        }
        found.note(qualified(head, word.len()));
        let fits = |name: &str| {
            let start = head.len().checked_sub(name.len())?;
            let is_same = head.get(start..)?.eq_ignore_ascii_case(name);
            (is_same && !head[..start].ends_with(is_in_name)).then(|| qualified(head, name.len()))
        };
        let fitting: Vec<_> = found
            .names()
            .enumerate()
            .filter_map(|(index, name)| Some((index, fits(name)?)))
            .collect();
        has_news |= !fitting.is_empty();
        fitting.into_iter().for_each(|(index, name)| found.add(index, name, value, is_bar));
    }
    has_news
}

/// The name that ends `head`, with a word before it that belongs to it: `val loss`, `valid_0's l2`.
fn qualified(head: &str, length: usize) -> &str {
    let own = head.len() - length;
    let Some(before) = head[..own].strip_suffix(' ') else { return &head[own..] };
    let word = before.rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_word = word.ends_with("'s") || !word.is_empty() && word.chars().all(char::is_alphabetic);
    // It may be another metric's value, such as `nan`.
    if is_word && word.parse::<f64>().is_err() {
        &head[before.len() - word.len()..]
    } else {
        &head[own..]
    }
}

/// The number that starts a text. One with a unit such as `M` or `ms` is none, since units may vary.
fn number(text: &str) -> Option<f64> {
    let text = text.trim_start().trim_start_matches(['"', '\'']);
    let text = WRAPPERS.iter().find_map(|wrapper| text.strip_prefix(wrapper)).unwrap_or(text);
    let end = text.find(|letter: char| !letter.is_alphanumeric() && !"+-./_:".contains(letter));
    let word = text[..end.unwrap_or(text.len())].trim_end_matches('.');
    match word.split_once('/') {
        Some((part, whole)) => Some(part.parse::<f64>().ok()? / whole.parse::<f64>().ok()?),
        None => word.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(name: &str, text: &str) -> Result<Vec<f64>, String> {
        let mut found = Found::new(&[name.to_owned()]);
        read(text, &mut found);
        found.values(0).map(<[f64]>::to_vec)
    }

    #[test]
    fn a_name_is_found_however_it_is_printed() {
        for text in [
            "loss=0.5 val_loss=9\nloss = 25e-2, val_loss=9\n",
            "Epoch 1 Loss: 0.5.\r\nEpoch 2 Loss: tensor(0.25, grad_fn=<Mean>)\r\nbest loss: 7\n",
            "{\"loss\": 0.5, \"val/loss\": 9}\n{'loss': '0.25', 'time': 1:30}\n",
            "\r1/9 loss: 7\r9/9 loss: 0.5\nloss: 1.2M\nloss: 25/100 (25%)\n",
            "\r 1%|# | [00:01, loss=0.5]\r50%|# | [00:02, loss=0.5]\r99%|# | [00:03, loss=0.25]\r",
        ] {
            assert_eq!(values("loss", text), Ok(vec![0.5, 0.25]), "{text:?}");
        }
    }

    #[test]
    fn a_name_that_is_missing_or_in_doubt_lists_the_others() {
        let text = "train loss: 1 val loss: 2\n";
        assert_eq!(values("val loss", text), Ok(vec![2.0]));
        for name in ["loss", "val_loss"] {
            assert!(values(name, text).unwrap_err().contains("`train loss`, `val loss`"));
        }
    }
}
