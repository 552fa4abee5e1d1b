//! Makes messages fit what the service takes: its labels, and the size of a frame.

use std::collections::BTreeMap;

use roundtable_connectors::protocol::{self, MAX_FRAME_BYTES, Up, Vitals};
use roundtable_ontology::{Area, Bounds, LabelTree, Likelihoods, Name, Shape};

/// The service takes no area with more. One that has goes as its box.
const MAX_VERTICES: usize = 5000;
/// So many boxes, of about 250 bytes each, fill half a frame.
const MAX_BOXES: usize = 2000;
/// About a hundred metres: the first grid on which coverage is merged.
const FINEST_DEGREES: f64 = 0.001;

/// Each message so that it fits a frame. With no `known` labels, all are taken to be known.
pub(super) fn fit(messages: Vec<Up>, labels: &LabelTree, known: &[Name]) -> Vec<Up> {
    let is_known: Vec<bool> =
        labels.ids().map(|label| known.is_empty() || known.contains(labels.name(label))).collect();
    let fit = |mut message: Up| {
        match &mut message {
            Up::Report { report, .. } => {
                let listed = report.likelihoods.listed();
                report.likelihoods =
                    Likelihoods::from_logs(listed.filter(|(label, _)| is_known[label.index()]));
                simplify(&mut report.area);
            }
            Up::Vitals(Vitals { coverage: Some(areas), .. }) => areas.iter_mut().for_each(simplify),
            _ => {}
        }
        let is_large = |message| protocol::encode_one(message, labels).len() > MAX_FRAME_BYTES / 2;
        match &message {
            Up::Vitals(vitals) if is_large(&message) => {
                Up::Vitals(Vitals { coverage: vitals.coverage.as_deref().map(merged), ..vitals.clone() })
            }
            _ => message,
        }
    };
    messages.into_iter().map(fit).collect()
}

/// The messages in as few frames as hold them.
pub(super) fn frames(mut messages: &[String]) -> impl Iterator<Item = String> {
    std::iter::from_fn(move || {
        let mut bytes = "[".len();
        let fitting = messages.iter().take_while(|message| {
            bytes += message.len() + ",".len();
            bytes < MAX_FRAME_BYTES
        });
        let frame = messages.split_off(..fitting.count().max(1))?;
        Some(format!("[{}]", frame.join(",")))
    })
}

fn simplify(area: &mut Area) {
    if matches!(area.shape(), Shape::Polygons(parts) if parts.iter().flatten().map(Vec::len).sum::<usize>() > MAX_VERTICES)
    {
        *area = (*area.bounds()).into();
    }
}

/// Boxes around neighbouring areas, on the finest grid that leaves few enough.
fn merged(areas: &[Area]) -> Vec<Area> {
    let mut degrees = FINEST_DEGREES;
    loop {
        let mut boxes: BTreeMap<[i32; 2], Bounds> = BTreeMap::new();
        for area in areas {
            let cell =
                [area.centre().lat(), area.centre().lon()].map(|angle| (angle / degrees).floor() as i32);
            boxes
                .entry(cell)
                .and_modify(|bounds| *bounds = bounds.union(area.bounds()))
                .or_insert(*area.bounds());
        }
        if boxes.len() <= MAX_BOXES {
            return boxes.into_values().map(Area::from).collect();
        }
        degrees *= 2.0;
    }
}

#[cfg(test)]
mod tests {
    use roundtable_ontology::{Interval, LabelId, Metres, Point, RtData, Timestamp};

    use super::*;

    #[test]
    fn a_large_network_and_a_long_backlog_fit_the_frames_and_labels_of_the_service() {
        let mut labels = LabelTree::default();
        let [flood, ours] = ["flood", "ours"].map(|name| labels.add(name, LabelId::INCIDENT).unwrap());
        let tower =
            |n: i32| Point::wrapping(50.0 + f64::from(n / 150) / 97.0, 7.0 + f64::from(n % 150) / 89.0);
        let areas: Vec<_> = (0..15_000).map(|n| Area::circle(tower(n), Metres(300.0)).unwrap()).collect();
        let report = RtData {
            id: "a".repeat(1000).into(),
            generated_at: Timestamp::MIN,
            table: None,
            interval: Interval::since(Timestamp::MIN),
            area: areas[0].clone(),
            likelihoods: Likelihoods::from_logs([(flood, 1.0), (ours, 2.0)]),
            measurement: Default::default(),
        };
        let mut messages = vec![Up::Report { seq: None, report }; 1500];
        messages.push(Up::Vitals(Vitals { coverage: Some(areas), ..Vitals::default() }));

        let encoded = protocol::Encoder::default().encode(fit(messages, &labels, &["flood".into()]), &labels);
        let frames = frames(&encoded).inspect(|frame| assert!(frame.len() < MAX_FRAME_BYTES));
        let mut received: Vec<_> =
            frames.flat_map(|frame| protocol::decode_up(&frame, &labels).unwrap()).flatten().collect();
        let Some(Up::Vitals(Vitals { coverage: Some(boxes), .. })) = received.pop() else { panic!() };
        assert!((0..15_000).step_by(499).all(|n| boxes.iter().any(|area| area.contains(tower(n)))));
        assert_eq!(received.len(), 1500);
        assert!(
            matches!(&received[0], Up::Report { report, .. } if report.likelihoods.listed().eq([(flood, 1.0)]))
        );
    }
}
