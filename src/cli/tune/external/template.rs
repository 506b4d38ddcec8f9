//! The user's command, with placeholders for a trial's values.

use crate::{Params, Space, Value};

use crate::cli::output::shell_word;
use crate::space::sweep::Spelling;

/// A command line whose `{name}` placeholders have been found.
pub struct Template {
    arguments: Vec<Vec<Piece>>,
    spelling: Spelling,
}

/// The placeholders that are no parameters. Each is also in the environment, as `SCOT_NAME`.
pub const FACTS: [&str; 5] = ["task", "trial", "dir", "slot", "repeat"];
/// Their values for one trial.
pub type Facts = [String; FACTS.len()];

#[derive(PartialEq)]
enum Piece {
    Text(String),
    Fact(usize),
    Parameter(String),
    /// `{name:--flag}`, or `{name:}` if the value is the flag. It is a whole argument.
    Switch(String, Option<String>),
}

impl Template {
    pub fn new(command: &[String], space: &Space, spelling: Spelling) -> Self {
        Self {
            arguments: command.iter().map(|argument| parse(argument, space)).collect(),
            spelling,
        }
    }

    /// One word with its placeholders filled.
    pub fn word(&self, facts: &Facts, params: &Params) -> String {
        self.pieces().map(|piece| piece.fill(facts, params)).collect()
    }

    /// Whether two trials that run at once fill it differently.
    pub fn is_each_trials_own(&self) -> bool {
        let is_own = |index: usize| ["trial", "dir", "slot"].contains(&FACTS[index]);
        self.pieces().any(|piece| matches!(piece, Piece::Fact(index) if is_own(*index)))
    }

    fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.arguments.iter().flatten()
    }

    fn appends_parameters(&self) -> bool {
        !self.pieces().any(|piece| matches!(piece, Piece::Parameter(_)))
    }

    fn has_switch(&self, name: &str) -> bool {
        self.pieces().any(|piece| matches!(piece, Piece::Switch(used, _) if used == name))
    }

    /// The program and its arguments for one trial.
    pub fn fill(&self, facts: &Facts, params: &Params) -> Vec<String> {
        let is_inactive = |name: &str| params.get(name).is_none();
        let mut filled: Vec<String> = Vec::new();
        let mut follows_flag = false;
        for argument in &self.arguments {
            match argument.as_slice() {
                // An option for an inactive parameter is left out whole, in either spelling.
                [Piece::Parameter(name)] if follows_flag && is_inactive(name) => drop(filled.pop()),
                [Piece::Text(key), Piece::Parameter(name)]
                    if !filled.is_empty() && is_key(key) && is_inactive(name) => {}
                [Piece::Switch(name, _)]
                    if !filled.is_empty() && params.get(name).is_none_or(is_off) => {}
                pieces => filled.push(pieces.iter().map(|p| p.fill(facts, params)).collect()),
            }
            follows_flag =
                filled.len() > 1 && matches!(argument.as_slice(), [Piece::Text(t)] if is_flag(t));
        }
        if self.appends_parameters() {
            let values = params.iter().filter(|(name, _)| !self.has_switch(name));
            match self.spelling {
                Spelling::Flags => filled.extend(flags(values)),
                Spelling::Joined(dashes) => {
                    filled
                        .extend(values.map(|(name, own)| format!("{dashes}{name}={}", spell(own))));
                }
            }
        }
        filled
    }

    /// What looks like a slip. Other braces may belong to awk or JSON, so none is an error.
    pub fn warnings(&self, space: &Space) -> Vec<String> {
        let texts = || {
            self.pieces().filter_map(|piece| match piece {
                Piece::Text(text) => Some(text.as_str()),
                _ => None,
            })
        };
        let braced: Vec<&str> = (texts().flat_map(|text| text.split('{').skip(1)))
            .filter_map(|rest| Some(rest.split_once('}')?.0))
            .map(|word| word.split_once(":-").map_or(word, |(name, _)| name))
            .collect();
        let mut warnings = Vec::new();
        for (name, param) in space.iter() {
            let placeholder = Piece::Parameter(name.to_owned());
            let values = param.choices().unwrap_or_default();
            let is_any = |test: fn(&str) -> bool| values.iter().any(|value| test(&spell(value)));
            let stands_alone = self.arguments.iter().any(|pieces| pieces.iter().eq([&placeholder]));
            if stands_alone && is_any(str::is_empty) && is_any(is_flag) {
                warnings.push(format!(
                    "{{{name}}} can be an empty argument; {{{name}:}} leaves that out"
                ));
            }
            if self.has_switch(name) || self.pieces().any(|piece| *piece == placeholder) {
                continue;
            }
            let resembles = |word: &&&str| {
                space.get(word).is_none()
                    && strsim::jaro_winkler(&word.to_lowercase(), &name.to_lowercase()) > 0.8
            };
            if let Some(word) = braced.iter().find(resembles) {
                warnings.push(format!("{{{word}}} is passed as it is; did you mean {{{name}}}?"));
            } else if !self.appends_parameters() && !texts().any(|t| t.contains("SCOT_PARAMS")) {
                warnings.push(format!(
                    "the command has no {{{name}}}, so it gets that value only in SCOT_PARAMS"
                ));
            }
        }
        warnings
    }
}

impl Piece {
    fn fill(&self, facts: &Facts, params: &Params) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Fact(index) => facts[*index].clone(),
            Self::Switch(_, Some(flag)) => flag.clone(),
            Self::Parameter(name) | Self::Switch(name, None) => {
                params.get(name).map(spell).unwrap_or_default()
            }
        }
    }
}

fn is_off(value: &Value) -> bool {
    match value {
        Value::Text(text) => text.is_empty(),
        other => matches!(other, Value::Null | Value::Bool(false) | Value::Int(0)),
    }
}

fn flags<'a>(values: impl Iterator<Item = (&'a str, &'a Value)>) -> impl Iterator<Item = String> {
    values.flat_map(|(name, value)| [format!("--{name}"), spell(value)])
}

/// A setting as it is appended to a command, ready to paste into a shell.
pub fn as_flags(params: &Params) -> String {
    flags(params.iter()).map(|word| shell_word(&word)).collect::<Vec<_>>().join(" ")
}

/// Braces are special only around a known name: `{name}` is its value, `{{name}}` is `{name}`.
fn parse(argument: &str, space: &Space) -> Vec<Piece> {
    let placeholder = |name: &str| match space.get(name) {
        Some(_) => Some(Piece::Parameter(name.to_owned())),
        None => FACTS.iter().position(|fact| *fact == name).map(Piece::Fact),
    };
    if let Some(switch) = parse_switch(argument, space) {
        return vec![switch];
    }
    let mut pieces = Vec::new();
    let mut text = String::new();
    let mut rest = argument;
    while let Some((before, after)) = rest.split_once('{') {
        text.push_str(before);
        let escaped = after.strip_prefix('{').and_then(|inner| inner.split_once("}}"));
        if let Some((name, tail)) = escaped.filter(|(name, _)| placeholder(name).is_some()) {
            text.push_str(&format!("{{{name}}}"));
            rest = tail;
        } else if let Some((name, tail)) = after.split_once('}')
            && let Some(piece) = placeholder(name)
        {
            pieces.extend([Piece::Text(std::mem::take(&mut text)), piece]);
            rest = tail;
        } else {
            text.push('{');
            rest = after;
        }
    }
    pieces.push(Piece::Text(text + rest));
    pieces.retain(|piece| *piece != Piece::Text(String::new()));
    pieces
}

fn parse_switch(argument: &str, space: &Space) -> Option<Piece> {
    let inner = argument.strip_prefix('{')?.strip_suffix('}')?;
    // A name may have a colon of its own.
    let mut splits = inner.match_indices(':').map(|(at, _)| (&inner[..at], &inner[at + 1..]));
    let (name, flag) = splits.find(|(name, _)| space.get(name).is_some())?;
    let is_switch = space.get(inner).is_none() && (flag.is_empty() || is_flag(flag));
    is_switch.then(|| Piece::Switch(name.into(), (!flag.is_empty()).then(|| flag.into())))
}

/// `--gamma` or `-g`, but not `--` or `-1`.
fn is_flag(text: &str) -> bool {
    let name = text.trim_start_matches('-');
    name.len() < text.len() && name.starts_with(char::is_alphabetic) && is_name(name)
}

/// `--gamma=` or `model.gamma=`.
fn is_key(text: &str) -> bool {
    text.strip_suffix('=').is_some_and(is_name)
}

fn is_name(text: &str) -> bool {
    text.chars().all(|letter| letter.is_alphanumeric() || "-_.+:".contains(letter))
}

/// Small numbers have no exponent, since Python's argparse takes `-1e-5` for a flag.
fn spell(value: &Value) -> String {
    match value {
        Value::Float(number) if (1e-20..1.0).contains(&number.abs()) => number.to_string(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use crate::Param;

    use super::*;

    fn space() -> Space {
        let kernel = Param::choice(["linear", "rbf"]);
        let gamma = Param::float(-1.0, 1.0).when("kernel", ["rbf"]);
        Space::new([("kernel", kernel), ("gamma", gamma)]).unwrap()
    }

    fn template(command: &str) -> Template {
        Template::new(
            &command.split(' ').map(String::from).collect::<Vec<_>>(),
            &space(),
            Spelling::Flags,
        )
    }

    fn facts(task: &str) -> Facts {
        [task, "7", "/d", "1", "0"].map(String::from)
    }

    #[test]
    fn placeholders_are_filled_once_and_other_braces_stay() {
        let params = Params::new().with("kernel", "{gamma}").with("gamma", -1e-5);
        let command = template(r#"run {task}.csv {kernel} {"g":{gamma}} {{gamma}} {print} }{"#);
        assert_eq!(
            command.fill(&facts("a b"), &params),
            ["run", "a b.csv", "{gamma}", r#"{"g":-0.00001}"#, "{gamma}", "{print}", "}{"]
        );
    }

    #[test]
    fn an_inactive_parameter_drops_its_option_and_keeps_its_position() {
        let fill =
            |command| template(command).fill(&facts(""), &Params::new().with("kernel", "linear"));
        assert_eq!(fill("run --gamma {gamma} -k {kernel}"), ["run", "-k", "linear"]);
        assert_eq!(fill("run --gamma={gamma} svm.gamma={gamma}"), ["run"]);
        assert_eq!(fill("run -- {gamma} {kernel}"), ["run", "--", "", "linear"]);
        assert_eq!(fill("sh -c f({gamma})"), ["sh", "-c", "f()"]);
    }

    #[test]
    fn with_no_parameter_placeholder_the_active_values_are_appended() {
        let params = Params::new().with("a", Value::Null).with("b", true).with("c", 2.0);
        let filled = template("run {task}").fill(&facts("t"), &params);
        assert_eq!(filled, ["run", "t", "--a", "null", "--b", "true", "--c", "2.0"]);
    }

    #[test]
    fn slips_get_a_warning() {
        let warnings = |command| template(command).warnings(&space()).join("\n");
        assert!(warnings("run {kernel} {gama}").contains("did you mean {gamma}"));
        assert!(warnings("run {kernel}").contains("has no {gamma}"));
        assert_eq!(warnings("awk {print}"), "");
    }
}
