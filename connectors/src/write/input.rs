//! Input in its normal form: what was read, as one flat JSON object a record.
//!
//! The members are those of the plain formats, so what is written here can be read again. What is absent is null,
//! and a mark such as `stale` is there only where it holds.

use std::io::{self, Write};

use roundtable_ontology::{Name, Observation, Point, Reading, Sensor, Shape, Span};
use serde::Serialize;

use super::alert::alert_json;
use crate::read::Record;

/// Writes a record as one line.
pub fn input_line(out: &mut impl Write, record: &Record) -> io::Result<()> {
    let mut line = Line::new(out);
    line.put("time", &record.time())?;
    match record {
        Record::Usable(observation) => line.observation(observation)?,
        Record::Unplaced(reading) => line.reading(reading)?,
        Record::Vehicle(status) => {
            line.put("vehicle", &status.vehicle)?;
            line.point(status.point)?;
            line.put("line", &status.line)?;
            line.put("delay", &status.delay_s)?;
            line.put("speed", &status.speed_mps)?;
            line.put("trip", &status.trip)?;
            line.put("operator", &status.operator)?;
        }
        Record::Trip(status) => {
            line.put("trip", &status.trip)?;
            line.put("vehicle", &status.vehicle)?;
            line.put("line", &status.line)?;
            line.put("delay", &status.delay_s)?;
        }
    }
    if let Some(stamp) = record.stamp() {
        line.put("age_s", &stamp.age.map(Span::as_seconds))?;
        line.mark("stale", stamp.is_stale())?;
        line.mark("future", stamp.is_future())?;
    }
    line.mark("unplaced", record.is_unplaced())?;
    line.end()
}

/// Writes a sensor as one line. One that covers polygons has their middle as its position.
pub fn sensor_line(out: &mut impl Write, sensor: &Sensor) -> io::Result<()> {
    let mut line = Line::new(out);
    line.put("sensor", &sensor.name)?;
    line.point(Some(sensor.area.centre()))?;
    match sensor.area.shape() {
        Shape::Point(_) => line.put("radius_m", &())?,
        Shape::Circle(_, radius) => line.put("radius_m", radius)?,
        Shape::Polygons(_) => {
            line.put("radius_m", &())?;
            line.put("geometry", &sensor.area)?;
        }
    }
    line.end()
}

/// Writes a sensor that is listed with no position.
pub fn unplaced_sensor_line(out: &mut impl Write, name: &Name) -> io::Result<()> {
    let mut line = Line::new(out);
    line.put("sensor", name)?;
    line.point(None)?;
    line.put("radius_m", &())?;
    line.mark("unplaced", true)?;
    line.end()
}

/// An object that is written member by member, since building each first would take longer than reading it.
struct Line<'a, W> {
    out: &'a mut W,
    before_member: &'static [u8],
}

impl<'a, W: Write> Line<'a, W> {
    fn new(out: &'a mut W) -> Self {
        Self { out, before_member: b"{" }
    }

    fn put(&mut self, name: &str, value: &impl Serialize) -> io::Result<()> {
        self.out.write_all(std::mem::replace(&mut self.before_member, b","))?;
        serde_json::to_writer(&mut *self.out, name)?;
        self.out.write_all(b":")?;
        Ok(serde_json::to_writer(&mut *self.out, value)?)
    }

    fn mark(&mut self, name: &str, holds: bool) -> io::Result<()> {
        if holds { self.put(name, &true) } else { Ok(()) }
    }

    fn end(self) -> io::Result<()> {
        self.out.write_all(b"}\n")
    }

    fn point(&mut self, point: Option<Point>) -> io::Result<()> {
        self.put("lat", &point.map(Point::lat))?;
        self.put("lon", &point.map(Point::lon))
    }

    fn reading(&mut self, reading: &Reading) -> io::Result<()> {
        self.put("sensor", &reading.sensor)?;
        self.put("value", &reading.value)
    }

    fn observation(&mut self, observation: &Observation) -> io::Result<()> {
        match observation {
            Observation::Reading(reading) => self.reading(reading),
            Observation::Position(position) => {
                self.put("vehicle", &position.vehicle)?;
                self.point(Some(position.point).filter(|point| !point.is_null_island()))?;
                self.put("line", &position.line)?;
                self.put("delay", &position.delay_s)?;
                self.put("speed", &position.speed_mps)?;
                self.put("trip", &position.trip)
            }
            Observation::Delay(delay) => {
                self.put("trip", &delay.trip)?;
                self.put("vehicle", &delay.vehicle)?;
                self.put("line", &delay.line)?;
                self.put("delay", &delay.delay_s)
            }
            Observation::Post(post) => {
                self.put("id", &post.id)?;
                self.put("author", &post.author)?;
                self.put("text", &post.text)?;
                self.point(post.point)?;
                self.put("radius_m", &post.point.and(Some(post.radius.0)).filter(|&radius| radius > 0.0))?;
                post.hearsay.map_or(Ok(()), |hearsay| self.put("hearsay", &hearsay))
            }
            Observation::Deletion(deletion) => {
                self.put("id", &deletion.id)?;
                self.mark("deleted", true)
            }
            Observation::Alert(alert) => self.members(alert_json(alert)),
        }
    }

    /// Adds all members of an object but its `time`, which every line starts with.
    fn members(&mut self, object: serde_json::Value) -> io::Result<()> {
        let mut members = object.as_object().into_iter().flatten().filter(|(name, _)| *name != "time");
        members.try_for_each(|(name, value)| self.put(name, value))
    }
}
