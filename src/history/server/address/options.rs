//! A connection's options, taken one by one, so that any that is left can be refused.

use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::history::location::conninfo::Conninfo;

impl Conninfo {
    /// An empty value asks for the default.
    pub(super) fn text(&mut self, keyword: &str) -> Option<String> {
        self.options.remove(keyword).map(|(value, _)| value).filter(|value| !value.is_empty())
    }

    /// Absolute, since the file is read again at each connection.
    pub(super) fn file(&mut self, keyword: &str) -> Option<PathBuf> {
        self.text(keyword).map(|path| std::path::absolute(&path).unwrap_or(path.into()))
    }

    /// Values with commas between them, each read by `read`.
    pub(super) fn list<T>(
        &mut self,
        keyword: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        let Some((value, name)) = self.options.remove(keyword) else { return Ok(Vec::new()) };
        let items: Option<_> = value.split(',').map(|item| read(item.trim())).collect();
        items.ok_or_else(|| unsupported(name, wanted))
    }

    /// Zero stands for no limit, or for the system's.
    pub(super) fn number(&mut self, keyword: &str) -> Result<Option<u32>> {
        let Some((value, name)) = self.options.remove(keyword) else { return Ok(None) };
        let number: i32 = value.trim().parse().map_err(|_| unsupported(name, "a whole number"))?;
        Ok(Some(number.max(0).unsigned_abs()))
    }

    pub(super) fn choice<T: Copy>(
        &mut self,
        keyword: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>> {
        let Some((value, name)) = self.options.remove(keyword) else { return Ok(None) };
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&value));
        let words: Vec<_> = choices.iter().map(|(word, _)| *word).collect();
        chosen.map(|own| Some(own.1)).ok_or_else(|| unsupported(name, &words.join(" or ")))
    }

    pub(super) fn refuse_the_rest(&self) -> Result<()> {
        match self.options.values().find(|(value, _)| !value.is_empty()) {
            Some((_, name)) => Err(Error::argument(format!(
                "scot does not support `{name}`, and will not connect without it; remove it"
            ))),
            None => Ok(()),
        }
    }
}

fn unsupported(name: &str, wanted: &str) -> Error {
    Error::argument(format!("scot does not support this value of `{name}`; give {wanted}"))
}
