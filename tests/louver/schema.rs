//! The JSON Schema of scene files agrees with the reader.

use serde_json::Value;
use toml::de::{DeTable, DeValue};

use crate::support::{CLASSIC, Folder, in_project};

fn schema() -> Value {
    let output = Folder::new().command().arg("schema").output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

fn to_json(value: &DeValue) -> Value {
    match value {
        DeValue::Table(table) => {
            table.iter().map(|(key, value)| (key.get_ref().to_string(), to_json(value.get_ref()))).collect()
        }
        DeValue::Array(items) => items.iter().map(|item| to_json(item.get_ref())).collect(),
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(flag) => (*flag).into(),
        DeValue::Integer(number) => number.as_str().parse::<i64>().unwrap().into(),
        DeValue::Float(number) => number.as_str().parse::<f64>().unwrap().into(),
        DeValue::Datetime(_) => Value::Null,
    }
}

/// Knows the keywords that our schema uses, and panics on any other.
fn fits(value: &Value, schema: &Value) -> bool {
    let Value::Object(keywords) = schema else { return schema == true };
    let (items, entries) = (value.as_array().into_iter().flatten(), value.as_object().into_iter().flatten());
    keywords.iter().all(|(keyword, rule)| {
        let mut listed = rule.as_array().into_iter().flatten();
        match keyword.as_str() {
            "$schema" | "title" | "description" => true,
            "type" => match value {
                Value::Number(number) => rule == "number" || (rule == "integer" && number.is_i64()),
                Value::String(_) => rule == "string",
                Value::Bool(_) => rule == "boolean",
                Value::Array(_) => rule == "array",
                _ => rule == "object",
            },
            "enum" => listed.any(|word| word == value),
            "anyOf" => listed.any(|schema| fits(value, schema)),
            "required" => listed.all(|key| value.get(key.as_str().unwrap()).is_some()),
            "minimum" => value.as_f64() >= rule.as_f64(),
            "maximum" => value.as_f64() <= rule.as_f64(),
            "minItems" => Some(items.clone().count() as u64) >= rule.as_u64(),
            "maxItems" => Some(items.clone().count() as u64) <= rule.as_u64(),
            "items" => items.clone().all(|item| fits(item, rule)),
            "properties" => {
                entries.clone().all(|(key, item)| rule.get(key).is_none_or(|own| fits(item, own)))
            }
            "additionalProperties" => {
                entries.clone().all(|(key, item)| schema["properties"].get(key).is_some() || fits(item, rule))
            }
            _ => panic!("the keyword {keyword} is unknown"),
        }
    })
}

fn is_valid(scene: &str, schema: &Value) -> bool {
    fits(&to_json(&DeValue::Table(DeTable::parse(scene).unwrap().into_inner())), schema)
}

#[test]
fn our_scenes_and_the_manuals_examples_are_valid() {
    let (schema, read) = (schema(), |path| std::fs::read_to_string(path).unwrap());
    let paths = in_project("scenes").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut scenes: Vec<_> =
        paths.filter(|path| path.extension() == Some("toml".as_ref())).map(read).collect();
    let manual = read(in_project("docs/scene-format.md"));
    scenes.extend(manual.split("```toml").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()));
    assert!(scenes.len() >= 7);
    scenes.iter().for_each(|scene| assert!(is_valid(scene, &schema), "{scene}"));
}

#[test]
fn the_schema_refuses_what_the_reader_refuses() {
    let (schema, folder, classic) = (schema(), Folder::new(), std::fs::read_to_string(CLASSIC).unwrap());
    for (right, wrong) in [
        ("radius = 3", "raduis = 3"),
        ("radius = 3", ""),
        ("radius = 3", "radius = -3"),
        ("radius = 3", "radius = 3\ncorner = [0, 0, 0]"),
        ("[camera]", "[camra]"),
        ("shininess = 30", "roughness = 1"),
        ("\"rectangle\"", "\"rect\""),
        ("falloff = \"none\"", "falloff = \"linear\""),
        ("[5, 0, 5]", "[5, 0]"),
        ("bounces = 2", "bounces = 2.5"),
        ("version = 1", "version = 2"),
    ] {
        let scene = classic.replacen(right, wrong, 1);
        assert!(!is_valid(&scene, &schema), "{wrong}");
        folder.write("s.toml", scene).run("info", "s.toml", "").exits(3, &[]);
    }
}

/// The keys and the words of `schema`, at any depth.
fn vocabulary(schema: &Value) -> Vec<&str> {
    let keys = schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.as_str());
    let words = schema["enum"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let entries = schema.as_object().into_iter().flat_map(|entries| entries.values());
    keys.chain(words)
        .chain(entries.chain(schema.as_array().into_iter().flatten()).flat_map(vocabulary))
        .collect()
}

#[test]
fn the_manual_has_every_key_and_word() {
    let (schema, manual) = (schema(), std::fs::read_to_string(in_project("docs/scene-format.md")).unwrap());
    let (known, vocabulary) =
        (manual.split(['`', '"', '[', ']', ' ', ',']).collect::<Vec<_>>(), vocabulary(&schema));
    assert!(vocabulary.len() > 100);
    vocabulary.iter().for_each(|word| assert!(known.contains(word), "{word}"));
}
