//! The shape of a loop's input or of an agent's output.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::loops::text::clip;

/// A JSON Schema for an object, known to compile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema(Value);

const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "object", "array"];

impl Schema {
    /// A table with `type = "object"` is a JSON Schema. Any other gives each field a shorthand type.
    pub(super) fn from_table(table: &Map<String, Value>) -> Result<Self, String> {
        if table.get("type").is_some_and(|kind| kind == "object") {
            let schema = Value::Object(table.clone());
            jsonschema::validator_for(&schema)
                .map_err(|error| format!("This is not a JSON Schema: {error}."))?;
            return Ok(Self(schema));
        }
        let (mut properties, mut required) = (Map::new(), Vec::new());
        for (name, shorthand) in table {
            let written = shorthand.as_str().unwrap_or_default().trim();
            let optional = written.strip_suffix('?');
            required.extend(optional.is_none().then_some(name));
            let kind = optional.unwrap_or(written);
            let item = kind.strip_suffix("[]");
            if !TYPES.contains(&item.unwrap_or(kind)) {
                return Err(format!(
                    "`{name}` has the type {shorthand}. Use one of {}, with [] after it for a list and ? if it is optional.",
                    TYPES.join(", ")
                ));
            }
            let list = item.map(|item| json!({ "type": "array", "items": { "type": item } }));
            properties.insert(name.clone(), list.unwrap_or_else(|| json!({ "type": kind })));
        }
        Ok(Self::closed(properties.into(), json!(required)))
    }

    /// What every judge answers with.
    pub(super) fn verdict() -> Self {
        let properties = json!({
            "passed": { "type": "boolean" },
            "feedback": { "type": "string" },
            "missing": { "type": "array", "items": { "type": "string" } },
        });
        Self::closed(properties, json!(["passed", "feedback", "missing"]))
    }

    fn closed(properties: Value, required: Value) -> Self {
        Self(json!({
            "type": "object", "properties": properties, "required": required, "additionalProperties": false,
        }))
    }

    pub fn json(&self) -> &Value {
        &self.0
    }

    /// The declared fields, or `None` when the schema declares none and so allows any.
    pub fn fields(&self) -> Option<Vec<&str>> {
        Some(self.0.get("properties")?.as_object()?.keys().map(String::as_str).collect())
    }

    pub fn required(&self) -> impl Iterator<Item = &str> {
        self.0["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    /// The first few ways in which `value` does not fit.
    pub fn complaint(&self, value: &Value) -> Option<String> {
        let validator = match jsonschema::validator_for(&self.0) {
            Ok(validator) => validator,
            Err(error) => return Some(error.to_string()),
        };
        let describe = |error: jsonschema::ValidationError| match error.instance_path().as_str() {
            "" => clip(&error.to_string(), 300).into_owned(),
            path => format!("{path}: {}", clip(&error.to_string(), 300)),
        };
        let complaints: Vec<_> = validator.iter_errors(value).take(5).map(describe).collect();
        (!complaints.is_empty()).then(|| complaints.join("; "))
    }
}
