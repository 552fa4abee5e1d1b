//! The OpenAPI 3.1 document, made from the table of routes.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::Route;
use crate::guard::{Access, SESSION_COOKIE};
use crate::{problem, routes};

/// The description of the API, as `/api/v1/openapi.json` serves it.
pub fn openapi() -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    // A type may be read with defaults that it is never written with, so only one of its forms can have the name.
    let mut read = settings.clone().with(|it| it.inline_subschemas = true).for_deserialize().into_generator();
    let mut written = settings.for_serialize().into_generator();
    let mut paths = json!({});
    for route in routes::all() {
        if let Some(operation) = Operation::of(&route, &mut read, &mut written) {
            paths[route.path][route.method.as_str().to_lowercase()] = operation;
        }
    }
    let problem = written.subschema_for::<problem::Document<'_>>();
    let mut schemas = written.take_definitions(true);
    schemas.sort_keys();
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Roundtable",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Incident fusion for civil protection. `x-roles` lists the roles that may use an operation.",
            "license": {"name": env!("CARGO_PKG_LICENSE"), "identifier": env!("CARGO_PKG_LICENSE")},
        },
        "paths": paths,
        "components": {
            "securitySchemes": {
                "token": {"type": "http", "scheme": "bearer"},
                "session": {"type": "apiKey", "in": "cookie", "name": SESSION_COOKIE},
            },
            "responses": {
                "Problem": {
                    "description": "It was not carried out. With 429 and 503, `Retry-After` says when to try again.",
                    "content": {problem::MEDIA_TYPE: {"schema": problem}},
                },
            },
            "schemas": schemas,
        },
    })
}

/// One route's description, while its input and output add to it.
pub(crate) struct Operation<'a> {
    read: &'a mut SchemaGenerator,
    written: &'a mut SchemaGenerator,
    parameters: Vec<Value>,
    body: Option<Value>,
    responses: Value,
}

impl<'a> Operation<'a> {
    fn of(route: &Route, read: &'a mut SchemaGenerator, written: &'a mut SchemaGenerator) -> Option<Value> {
        let (id, summary) = route.about?;
        let in_path =
            |name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}});
        let parameters = route.path.split(['{', '}']).skip(1).step_by(2).map(in_path).collect();
        let mut operation = Self { read, written, parameters, body: None, responses: json!({}) };
        (route.describe)(&mut operation);
        operation.responses["default"] = json!({"$ref": "#/components/responses/Problem"});

        let mut described = json!({"operationId": id, "summary": summary});
        match route.access {
            Access::Anyone => described["security"] = json!([]),
            access => {
                described["security"] = json!([{"token": []}, {"session": []}]);
                described["x-roles"] = json!(access.roles());
            }
        }
        let exception = match route.access {
            Access::Feed => {
                Some("With `public_alarms` it needs no role, and then shows only approved alarms.")
            }
            Access::Monitor => Some("A program on the same machine needs no role."),
            _ => None,
        };
        let optional = [
            ("description", exception.map(Value::from)),
            ("parameters", Some(operation.parameters).filter(|all| !all.is_empty()).map(Value::from)),
            ("requestBody", operation.body),
            ("responses", Some(operation.responses)),
        ];
        for (key, value) in optional.into_iter().filter_map(|(key, value)| Some((key, value?))) {
            described[key] = value;
        }
        Some(described)
    }

    /// A parameter for each field of `T`.
    pub(crate) fn query<T: JsonSchema>(&mut self) {
        let mut schema = self.read.subschema_for::<T>().to_value();
        for (name, field) in schema["properties"].as_object_mut().into_iter().flatten() {
            let description = field.as_object_mut().and_then(|field| field.shift_remove("description"));
            // A parameter is left out, and is never null.
            if let Some(kind) = field["type"].get(0).cloned() {
                field["type"] = kind;
            }
            self.parameters
                .push(json!({"name": name, "in": "query", "description": description, "schema": field}));
        }
    }

    pub(crate) fn header(&mut self, name: &str, description: &str) {
        let schema = json!({"type": "string"});
        self.parameters
            .push(json!({"name": name, "in": "header", "description": description, "schema": schema}));
    }

    pub(crate) fn body<T: JsonSchema>(&mut self, media_types: &[&str], required: bool) {
        let schema = json!({"schema": self.read.subschema_for::<T>()});
        let content: Map<_, _> = media_types.iter().map(|&name| (name.to_owned(), schema.clone())).collect();
        self.body = Some(json!({"required": required, "content": content}));
    }

    pub(crate) fn response<T: JsonSchema>(&mut self, status: u16, media_type: &str, description: &str) {
        let content = json!({media_type: {"schema": self.written.subschema_for::<T>()}});
        self.responses[status.to_string()] = json!({"description": description, "content": content});
    }

    pub(crate) fn empty_response(&mut self, status: u16, description: &str) {
        self.responses[status.to_string()] = json!({"description": description});
    }
}
