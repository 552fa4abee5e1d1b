//! A small incident to write out.

use roundtable_ontology::{
    Bounds, Detection, EvidencePoint, Incident, Interval, NoData, Point, SourceEvidence, Span, Stance,
    Status, TableId, Timestamp,
};

/// So many minutes after noon, UTC, on 1 March 2025.
pub(crate) fn at(minute: i64) -> Timestamp {
    Timestamp::from_millis(1_740_830_400_000) + Span::minutes(minute)
}

pub(crate) fn bounds(south: f64, west: f64, north: f64, east: f64) -> Bounds {
    Bounds::new(Point::wrapping(south, west), Point::wrapping(north, east))
}

/// An hour's accident that the buses saw, the posts did not, and the cells were too new to judge.
pub(crate) fn incident(id: &str) -> Incident {
    let evidence = |source: &str, stance, weight, series| SourceEvidence {
        source: source.into(),
        stance,
        weight,
        reports_for: 4,
        reports_against: 1,
        reliability: None,
        unit: Some("km/h".into()),
        series,
    };
    let speeds = [(-15, 24.0), (0, 6.0), (15, 5.0), (60, 23.0)].map(|(minute, observed)| EvidencePoint {
        start: at(minute),
        end: at(minute + 15),
        observed,
        expected: 25.0,
    });
    Incident {
        id: TableId::new(id),
        label: "traffic_accident".into(),
        confidence: 0.912_345_6,
        interval: Interval::between(at(0), at(60)),
        bounds: bounds(50.0, 7.0, 50.01, 7.02),
        footprint: Vec::new(),
        status: Status::Ended,
        detection: Detection { at: at(20), label: "accident".into(), confidence: 0.6 },
        updated_at: at(75),
        decisions: Vec::new(),
        drawn_area: None,
        label_shares: vec![("traffic_accident".into(), 0.8), ("congestion".into(), 0.2)],
        evidence: vec![
            evidence("buses", Stance::Supports, 4.256, speeds.into()),
            evidence("cells", Stance::Silent(NoData::Learning), 0.0, Vec::new()),
            evidence("posts", Stance::Contradicts, -0.5, Vec::new()),
        ],
    }
}
