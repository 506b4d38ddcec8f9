//! Choices that are lists, tuples or dicts. A history holds them as text, and each tool spells that
//! its own way: `(64, 32)`, `[64, 32]` and `[64,32]` are one value.

/// The literal as Python would print it with lists for tuples; `None` if the text is no literal.
#[cfg(feature = "files")]
pub(crate) fn respelt(text: &str) -> Option<String> {
    let tokens = tokens(text)?;
    let spaced = tokens.iter().map(|token| match token.as_str() {
        "," => ", ",
        ":" => ": ",
        other => other,
    });
    Some(spaced.collect())
}

/// Whether two texts spell one literal.
pub(super) fn same(a: &str, b: &str) -> bool {
    let bare = |text| {
        let mut tokens = tokens(text)?;
        // JSON makes every key of a dict a string.
        for at in 1..tokens.len() {
            if tokens[at] == ":" {
                tokens[at - 1].retain(|letter| letter != '\'');
            }
        }
        Some(tokens)
    };
    bare(a).is_some_and(|a| Some(a) == bare(b))
}

fn tokens(text: &str) -> Option<Vec<String>> {
    if !(text.starts_with(['[', '(', '{']) && text.ends_with([']', ')', '}'])) {
        return None;
    }
    let (mut tokens, mut rest) = (Vec::<String>::new(), text);
    while let Some(first) = rest.chars().next() {
        let (token, length) = match first {
            '[' | '(' => ("[".to_owned(), 1),
            ']' | ')' => ("]".to_owned(), 1),
            '{' | '}' | ',' | ':' => (first.to_string(), 1),
            '\'' | '"' => {
                let inner = &rest[1..=rest[1..].find(first)?];
                (format!("'{inner}'"), inner.len() + 2)
            }
            // NumPy 2 prints a number as `np.float64(0.1)`.
            'n' if rest.starts_with("np.") => {
                let (open, close) = (rest.find('(')?, rest.find(')')?);
                (word(rest.get(open + 1..close)?)?, close + 1)
            }
            _ => {
                let length = rest.find([']', ')', '}', ',', ':'])?;
                (word(rest[..length].trim_end())?, length)
            }
        };
        if token == "]" {
            // As in `(64,)`.
            tokens.pop_if(|last| last == ",");
        }
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Some(tokens)
}

fn word(text: &str) -> Option<String> {
    Some(match text {
        "True" | "true" => "True".to_owned(),
        "False" | "false" => "False".to_owned(),
        "None" | "null" => "None".to_owned(),
        _ if text.parse::<i128>().is_ok() => text.to_owned(),
        _ => format!("{:?}", text.parse::<f64>().ok()?),
    })
}

#[cfg(test)]
mod tests {
    use super::same;

    #[test]
    fn python_and_json_spell_the_same_values() {
        for (python, json) in [
            ("(64, 32)", "[64,32]"),
            ("(8,)", "[8]"),
            ("()", "[]"),
            ("('a, b', None, (True, 1e-05), '')", r#"["a, b",null,[true,0.00001],""]"#),
            ("{0: 1, 'é': 2.5}", r#"{"0":1,"é":2.5}"#),
        ] {
            assert!(same(python, json), "{python}");
        }
        for (a, b) in [
            ("(64, 32)", "[32, 64]"),
            ("['1']", "[1]"),
            ("[a-z]", "(a-z)"),
            ("['a b']", "['ab']"),
            ("[']", "(')"),
        ] {
            assert!(!same(a, b), "{a}");
        }
    }
}
