//! JSON schemas of the types that are serialised by hand.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{Area, Span, Timestamp};

macro_rules! schema {
    ($type:ident, $schema:tt) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

schema!(Timestamp, {"type": "string", "format": "date-time"});
schema!(Span, {"type": "string", "description": "A length of time", "examples": ["30s", "15m", "2h", "7d"]});
schema!(Area, {
    "type": "object",
    "description": "A GeoJSON geometry. A point with `radius_m` is a circle.",
    "required": ["type", "coordinates"],
    "properties": {
        "type": {"enum": ["Point", "Polygon", "MultiPolygon"]},
        "coordinates": {"type": "array", "items": true},
        "radius_m": {"type": "number", "minimum": 0}
    }
});
