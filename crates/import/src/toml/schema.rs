//! The forms that the values of a scene file take, and their JSON Schema.

use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};

pub struct Key {
    pub name: &'static str,
    form: Form,
    is_required: bool,
    description: &'static str,
}

pub const fn key(name: &'static str, form: Form, description: &'static str) -> Key {
    Key { name, form, is_required: false, description }
}

pub const fn required(name: &'static str, form: Form, description: &'static str) -> Key {
    Key { name, form, is_required: true, description }
}

/// Keys come in groups, so that tables can share some.
pub type Groups = &'static [&'static [Key]];

/// A table whose `type` says which further keys it has.
pub struct Kinds {
    /// Whether `type` may be left out.
    pub is_implied: bool,
    pub common: &'static [Key],
    pub own: &'static [(&'static str, Groups)],
}

pub enum Form {
    Flag,
    Text,
    Word(fn() -> Vec<&'static str>),
    Integer(RangeInclusive<u64>),
    Number(RangeInclusive<f64>),
    Array(usize, &'static Form),
    /// An array, or one value that stands for all its items.
    OneOrEach(usize, &'static Form),
    List(&'static Form),
    Table(Groups),
    Typed(&'static Kinds),
    /// A table with any keys.
    Named(&'static Form),
    /// A table whose keys all take one form.
    Keyed(fn() -> Vec<&'static str>, &'static Form),
    Either(&'static [Form]),
}

pub fn words<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
    choices.iter().map(|&(word, _)| word).collect()
}

impl Kinds {
    /// Those of one kind or, without one, of them all.
    pub fn keys(&self, kind: Option<&str>) -> impl Iterator<Item = &'static Key> {
        let own = self.own.iter().filter(move |(own, _)| kind.is_none_or(|kind| kind == *own));
        self.common.iter().chain(own.flat_map(|(_, groups)| groups.iter().copied().flatten()))
    }

    fn schema(&self, kind: &str) -> Value {
        let mut schema = table(self.keys(Some(kind)), (!self.is_implied).then_some("type"));
        schema["properties"]["type"] =
            json!({ "description": "Says which other keys apply.", "enum": [kind] });
        schema
    }
}

/// The schema of a whole file, whose top level has `keys`.
pub fn document(keys: &[Key]) -> Value {
    let mut document = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "louver scene",
        "description": "Colours are linear Rec. 709, and paths are relative to the scene file.",
    });
    if let (Some(document), Value::Object(root)) = (document.as_object_mut(), table(keys, None)) {
        document.extend(root);
    }
    document
}

fn table<'a>(keys: impl IntoIterator<Item = &'a Key>, also_required: Option<&str>) -> Value {
    let (mut properties, mut required) = (Map::new(), Vec::from_iter(also_required));
    for key in keys {
        let mut schema = key.form.schema();
        schema["description"] = key.description.into();
        properties.insert(key.name.into(), schema);
        required.extend(key.is_required.then_some(key.name));
    }
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

impl Form {
    fn schema(&self) -> Value {
        let any_of = |schemas: Vec<Value>| json!({ "anyOf": schemas });
        match *self {
            Self::Flag => json!({ "type": "boolean" }),
            Self::Text => json!({ "type": "string" }),
            Self::Word(words) => json!({ "type": "string", "enum": words() }),
            Self::Integer(ref range) => {
                json!({ "type": "integer", "minimum": range.start(), "maximum": range.end() })
            }
            Self::Number(ref range) => {
                json!({ "type": "number", "minimum": range.start(), "maximum": range.end() })
            }
            Self::Array(len, item) => {
                json!({ "type": "array", "items": item.schema(), "minItems": len, "maxItems": len })
            }
            Self::OneOrEach(len, item) => any_of(vec![item.schema(), Self::Array(len, item).schema()]),
            Self::List(item) => json!({ "type": "array", "items": item.schema() }),
            Self::Table(groups) => table(groups.iter().copied().flatten(), None),
            Self::Typed(kinds) => any_of(kinds.own.iter().map(|(kind, _)| kinds.schema(kind)).collect()),
            Self::Named(item) => json!({ "type": "object", "additionalProperties": item.schema() }),
            Self::Keyed(names, item) => {
                let properties: Map<_, _> =
                    names().into_iter().map(|name| (name.into(), item.schema())).collect();
                json!({ "type": "object", "properties": properties, "additionalProperties": false })
            }
            Self::Either(forms) => any_of(forms.iter().map(Self::schema).collect()),
        }
    }
}
