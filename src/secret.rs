//! Keeps passwords and keys out of text that is stored or shown.

const MASK: &str = "***";
/// A name whose last word is one of these holds a secret: `PGPASSWORD`, `--api-key`, `hf_token`.
const SECRET_WORDS: [&str; 10] = [
    "apikey",
    "key",
    "passwd",
    "password",
    "pgpassword",
    "pwd",
    "secret",
    "sig",
    "signature",
    "token",
];

fn ends_a_word(letter: char) -> bool {
    letter.is_whitespace() || "\"'`<>".contains(letter)
}

/// Masks the password of every URL, and the value of every name that says that it is a secret.
pub(crate) fn masked(text: &str) -> String {
    mask_named(&mask_urls(text))
}

fn mask_urls(text: &str) -> String {
    let mut parts = text.split("://");
    let mut masked = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let url = &part[..part.find(char::is_whitespace).unwrap_or(part.len())];
        // A password may have an unescaped `@` or `/` in it. A port is all digits.
        let secret = url.rfind('@').and_then(|at| match url[..at].split_once(':') {
            Some((user, rest)) => {
                let is_port =
                    rest.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
                (!user.contains('/') && !is_port).then_some(user.len() + 1..at)
            }
            // A long user with no password is a token.
            None => (at >= 20 && !url[..at].contains('/')).then_some(0..at),
        });
        masked += "://";
        match secret {
            Some(secret) => masked.extend([&part[..secret.start], MASK, &part[secret.end..]]),
            None => masked += part,
        }
    }
    masked
}

fn mask_named(text: &str) -> String {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
    let (mut masked, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(is_in_name) {
        let end =
            rest[start..].find(|letter| !is_in_name(letter)).map_or(rest.len(), |end| start + end);
        let (name, after) = (&rest[start..end], &rest[end..]);
        masked += &rest[..end];
        rest = after;
        let Some(joint) = joint(name, after) else { continue };
        let value = &after[joint..];
        let quote = after[..joint].chars().next_back().filter(|last| "\"'".contains(*last));
        let length = value.find(|letter| {
            quote.map_or(ends_a_word(letter) || letter == '&', |quote| letter == quote)
        });
        let length = length.unwrap_or(value.len());
        if length > 0 {
            masked.extend([&after[..joint], MASK]);
            rest = &value[length..];
        }
    }
    masked + rest
}

/// If `name` is a secret's, the length of what lies between it and its value.
fn joint(name: &str, after: &str) -> Option<usize> {
    let last = name.rsplit(['-', '_']).next().unwrap_or(name);
    // Python's errors call every name of a dict `key`.
    let is_secret =
        name != "key" && SECRET_WORDS.iter().any(|word| last.eq_ignore_ascii_case(word));
    let joints: &[&str] = match name {
        "Bearer" => &[" "],
        _ if !is_secret => &[],
        // A sentence such as `unexpected token: x` holds no secret.
        _ if name.starts_with('-') => &["=", " "],
        _ => &["=", "\": ", "': ", "\":"],
    };
    let joint = joints.iter().find(|joint| after.starts_with(**joint))?.len();
    Some(joint + usize::from(after[joint..].starts_with(['"', '\''])))
}

#[cfg(test)]
mod tests {
    use super::masked;

    #[test]
    fn secrets_are_masked_and_the_rest_stays() {
        for (text, expected) in [
            ("no postgresql://ann:p@s/s@db:5432/x here", "no postgresql://ann:***@db:5432/x here"),
            ("'redis://:pw@h' and https://a:b@c", "'redis://:***@h' and https://a:***@c"),
            ("https://ghp_0123456789abcdefghij@git/x", "https://***@git/x"),
            ("https://h/x?a=1&token=abc&b=2", "https://h/x?a=1&token=***&b=2"),
            (
                "train --api-key=sk-1 --hf_token hf_2 --lr 3",
                "train --api-key=*** --hf_token *** --lr 3",
            ),
            ("host=db password='a b' PGPASSWORD=c", "host=db password='***' PGPASSWORD=***"),
            (
                r#"{"api_key": "sk 1", "n": 2} Bearer xyz"#,
                r#"{"api_key": "***", "n": 2} Bearer ***"#,
            ),
        ] {
            assert_eq!((masked(text).as_str(), masked(expected).as_str()), (expected, expected));
        }
        for text in [
            "http://h:80/a@b é",
            "ssh://git@h/x",
            "bad token: x; max_tokens=5 --tokenizer t",
            "password=",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
