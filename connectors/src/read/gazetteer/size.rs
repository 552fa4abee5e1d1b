//! How far a place reaches, where the gazetteer gives only a point.

use std::f64::consts::PI;

use roundtable_ontology::Metres;

/// People a square kilometre. European cities have two to four times as many, which leaves room for their being
/// no circles: a million give 15 km.
const DENSITY: f64 = 1500.0;

/// What sort of place it is, with its radius if nothing more is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Class {
    /// A country or a part of one, which often bears the name of its town.
    Region(Metres),
    /// A town or a part of one. Its population tells its size.
    Settlement(Metres),
    /// A street, a building, a hill.
    Feature(Metres),
}

use Class::{Feature, Region, Settlement};

impl Class {
    /// By GeoNames' feature class and code. There is none for what no point can stand for, such as a river or a
    /// railway; for what is gone; and for hotels, which are named after anything.
    pub(super) fn of_code(class: &str, code: &str) -> Option<Self> {
        Some(match (class, code) {
            ("A", _) if code.ends_with('H') => return None,
            ("P", "PPLH" | "PPLQ" | "PPLW") | ("R", "RR") | ("S", "HTL") | ("U", _) => return None,
            ("H", _) if code.starts_with("STM") || code.starts_with("CNL") => return None,
            ("A", "ADM2") => Region(Metres(40_000.0)),
            ("A", "ADM3" | "ADMD") => Region(Metres(15_000.0)),
            ("A", "ADM4") => Region(Metres(6000.0)),
            ("A", "ADM5") => Region(Metres(3000.0)),
            ("A", "ADM1") | ("L", "RGN") | ("T", "MTS") => Region(Metres(150_000.0)),
            ("A", _) | ("L", "CONT") | ("H", "SEA" | "OCN" | "GULF") => Region(Metres(500_000.0)),
            ("P", "PPLC" | "PPLA") => Settlement(Metres(10_000.0)),
            ("P", "PPLX") => Settlement(Metres(1500.0)),
            ("P", _) => Settlement(Metres(2000.0)),
            ("S", "AIRP") | ("L", "PRT") => Feature(Metres(2500.0)),
            ("S", _) => Feature(Metres(300.0)),
            ("R", "RD") | ("T", "ISL" | "VAL") => Feature(Metres(10_000.0)),
            ("R" | "L", _) => Feature(Metres(1000.0)),
            _ => Feature(Metres(3000.0)),
        })
    }

    /// By a word such as OpenStreetMap's. A place of no known sort is taken for a small town.
    pub(super) fn of_word(word: &str) -> Self {
        match word.to_lowercase().as_str() {
            "country" => Region(Metres(500_000.0)),
            "state" | "region" => Region(Metres(150_000.0)),
            "county" | "province" => Region(Metres(40_000.0)),
            "city" => Settlement(Metres(10_000.0)),
            "town" | "borough" | "municipality" => Settlement(Metres(4000.0)),
            "district" | "suburb" | "quarter" | "village" => Settlement(Metres(1500.0)),
            "neighbourhood" | "neighborhood" | "hamlet" => Settlement(Metres(800.0)),
            "airport" | "port" => Feature(Metres(2500.0)),
            "street" | "road" | "park" => Feature(Metres(1000.0)),
            "square" | "station" | "stop" | "bridge" | "stadium" | "venue" | "building" | "landmark"
            | "poi" => Feature(Metres(300.0)),
            _ => Settlement(Metres(2000.0)),
        }
    }

    pub(super) fn radius(self, population: Option<u64>) -> Metres {
        /// Even a hamlet's name is used for the fields around it.
        const MIN_SETTLEMENT: Metres = Metres(800.0);

        let housing = |people: u64| Metres(1e3 * (people as f64 / DENSITY / PI).sqrt());
        match (self, population.filter(|&people| people > 0).map(housing)) {
            (Settlement(_), Some(radius)) => radius.max(MIN_SETTLEMENT),
            (Region(usual), Some(radius)) => radius.max(usual),
            (Region(usual) | Settlement(usual) | Feature(usual), _) => usual,
        }
    }
}
