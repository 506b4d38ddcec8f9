//! Spaces as text: TOML for people, and the same tables through serde for everything else.

use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value as Json, json};

use super::sweep::SpaceFile;
use super::{Domain, Param, Space, Value, refuse};
use crate::error::{Error, ErrorKind, Result, name_hint};

const MOST_BYTES: u64 = 1 << 20;

impl Space {
    /// Reads a space from TOML text with one table per parameter.
    pub fn from_toml(text: &str) -> Result<Self> {
        let tables: toml::Table =
            text.parse().map_err(|cause| Error::space(format!("{cause}").trim_end()))?;
        // JSON, through which the tables pass, would turn `inf` into null.
        if let Some((name, _)) = tables.iter().find(|(_, table)| !is_finite(table)) {
            return Err(refuse(name, "every number must be finite"));
        }
        Self::from_tables(&tables.into_iter().map(|(name, table)| (name, json!(table))).collect())
    }

    /// Reads a space from a TOML file. One whose name ends in `.yaml` or `.yml` is a W&B sweep, or a
    /// Hydra file with `hydra.sweeper.params`.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        SpaceFile::read(path.as_ref()).map(|file| file.space)
    }

    /// The space as [`from_toml`](Self::from_toml) reads it.
    pub fn to_toml(&self) -> String {
        // Tables of strings, finite numbers and booleans always serialise.
        toml::to_string(&self.tables(&json!({ "null": true }))).unwrap_or_default()
    }

    fn from_tables(tables: &Map<String, Json>) -> Result<Self> {
        let params: Result<Vec<_>> = (tables.iter())
            .map(|(name, table)| {
                let param = check_undotted(name, table).and_then(|()| read_param(table));
                Ok((name, param.map_err(|cause| refuse(name, cause))?))
            })
            .collect();
        Self::new(params?)
    }

    fn tables(&self, null: &Json) -> Map<String, Json> {
        self.iter().map(|(name, param)| (name.to_owned(), write_param(param, null))).collect()
    }
}

impl SpaceFile {
    pub fn read(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        std::fs::File::open(path)
            .and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::io(path, &cause))?;
        let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
        let file = match str::from_utf8(&bytes).map(|text| text.trim_start_matches('\u{feff}')) {
            _ if bytes.len() as u64 > MOST_BYTES => {
                Err(Error::new(ErrorKind::TooLarge, "over 1 MiB, the limit for a space file"))
            }
            Err(_) => Err(Error::space("a space file must be UTF-8 text; save the file as UTF-8")),
            Ok(text) if ending == "yaml" || ending == "yml" => Self::from_yaml(text),
            Ok(text) => Space::from_toml(text).map(Self::of),
        };
        file.map_err(|error| error.at(path.display()))
    }
}

fn is_finite(value: &toml::Value) -> bool {
    match value {
        toml::Value::Float(number) => number.is_finite(),
        toml::Value::Array(values) => values.iter().all(is_finite),
        toml::Value::Table(table) => table.values().all(is_finite),
        _ => true,
    }
}

/// TOML reads `[model.lr]` as a table `lr` inside a table `model`.
fn check_undotted(name: &str, table: &Json) -> Result<(), String> {
    let is_own =
        |key: &str| ["when", "values", "default"].iter().any(|own| key.eq_ignore_ascii_case(own));
    let mut inner = table.as_object().into_iter().flatten().filter(|(key, _)| !is_own(key));
    let Some((key, table)) = inner.find(|(_, value)| value.is_object()) else { return Ok(()) };
    let name = format!("{name}.{key}");
    check_undotted(&name, table)?;
    Err(format!("a name with a dot needs quotes; write [{name:?}]"))
}

fn read_param(table: &Json) -> Result<Param, String> {
    let table = table.as_object().ok_or("expected a table with a `type`, under a [name] line")?;
    let entry = |key: &str| table.iter().find(|(k, _)| k.eq_ignore_ascii_case(key)).map(|e| e.1);
    let needed = |key: &str| entry(key).ok_or_else(|| format!("`{key}` is missing"));
    let number = |key: &str| {
        let given = needed(key)?;
        given.as_f64().ok_or_else(|| format!("`{key}` must be a finite number, not {given}"))
    };
    let whole = |key: &str| match number(key)? {
        bound if bound.fract() == 0.0 => Ok(bound as i64),
        bound => Err(format!("`{key}` is {bound}; use a whole number, or type \"float\"")),
    };

    const KEYS: [&str; 8] = ["type", "low", "high", "log", "step", "values", "when", "default"];
    if let Some(key) = table.keys().find(|key| !KEYS.contains(&key.to_lowercase().as_str())) {
        return Err(format!("unknown key `{key}`; {}", name_hint(key, KEYS)));
    }
    let kind = needed("type")?.as_str().unwrap_or_default().trim().to_lowercase();
    let (mut param, foreign): (_, &[&str]) = match kind.as_str() {
        "float" => (Param::float(number("low")?, number("high")?), &["values"]),
        "int" => (Param::int(whole("low")?, whole("high")?), &["values"]),
        "choice" => (Param::choice(read_values(needed("values")?)?), &["low", "high"]),
        _ => {
            let hint = name_hint(&kind, ["float", "int", "choice"]);
            return Err(format!("unknown type {}; {hint}", needed("type")?));
        }
    };
    if let Some(key) = foreign.iter().find(|key| entry(key).is_some()) {
        return Err(format!("type \"{kind}\" has no `{key}`; drop it"));
    }
    match entry("log") {
        Some(Json::Bool(true)) => param = param.log(),
        Some(Json::Bool(false)) | None => {}
        Some(other) => return Err(format!("`log` must be true or false, not {other}")),
    }
    if entry("step").is_some() {
        param = param.step(number("step")?);
    }
    if let Some(value) = entry("default") {
        param = param.default(Value::deserialize(value).map_err(|cause| cause.to_string())?);
    }
    if let Some(conditions) = entry("when") {
        let example = "`when` must be a table, such as { kernel = [\"rbf\"] }";
        for (parent, values) in conditions.as_object().ok_or(example)? {
            let dotted =
                values.as_object().and_then(|inner| inner.keys().find(|key| *key != "null"));
            if let Some(key) = dotted {
                return Err(format!(
                    "in `when`, a name with a dot needs quotes, as in \"{parent}.{key}\""
                ));
            }
            let listed = if values.is_array() { values.clone() } else { json!([values]) };
            param = param.when(parent, read_values(&listed)?);
        }
    }
    Ok(param)
}

fn read_values(values: &Json) -> Result<Vec<Value>, String> {
    Vec::deserialize(values).map_err(|cause| cause.to_string())
}

fn write_values(values: &[Value], null: &Json) -> Json {
    let write = |value: &Value| match value {
        Value::Null => null.clone(),
        Value::List(items) => write_values(items, null),
        other => json!(other),
    };
    values.iter().map(write).collect()
}

fn write_param(param: &Param, null: &Json) -> Json {
    let list = |values: &[Value]| write_values(values, null);
    let mut table = match &param.domain {
        Domain::Choice(values) => json!({ "type": "choice", "values": list(values) }),
        Domain::Number(range) => json!({
            "type": if range.whole { "int" } else { "float" },
            "low": param.value(range.low),
            "high": param.value(range.high),
        }),
    };
    if let Some(range) = param.range() {
        if range.log {
            table["log"] = json!(true);
        }
        if let Some(step) = range.step {
            table["step"] = json!(param.value(step));
        }
    }
    if let Some(value) = &param.default {
        table["default"] = list(std::slice::from_ref(value))[0].take();
    }
    for (parent, values) in &param.conditions {
        table["when"][parent] = list(values);
    }
    table
}

impl Serialize for Space {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.tables(&Json::Null).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Space {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_tables(&Map::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
