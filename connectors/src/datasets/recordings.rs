//! Writes recordings in the plainest of the forms that can be replayed. Each writer streams, and buffers.

use std::fmt::{self, Display};
use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use jiff::civil::Date;
use roundtable_ontology::{Name, Point, Position, Post, Reading, Sensor, Timestamp};
use serde::Serialize;

/// Compresses what `write` writes. The header holds no time, so equal content gives equal bytes.
pub fn gzipped<W: Write>(out: W, write: impl FnOnce(&mut GzEncoder<W>) -> io::Result<()>) -> io::Result<()> {
    // A low level, because someone is usually waiting to replay the file.
    let mut encoder = GzEncoder::new(out, Compression::new(2));
    write(&mut encoder)?;
    encoder.finish()?.flush()
}

/// CSV `sensor,lat,lon`. A sensor that covers an area is written as its centre.
pub fn write_sensors(out: impl Write, sensors: &[Sensor]) -> io::Result<()> {
    write_lines(out, "sensor,lat,lon\n", sensors, |out, Sensor { name, area }| {
        write!(out, "{},{},{}", Text(name), area.centre().lat(), area.centre().lon())
    })
}

/// CSV `date,name`.
pub fn write_holidays(out: impl Write, holidays: impl IntoIterator<Item = (Date, Name)>) -> io::Result<()> {
    write_lines(out, "date,name\n", holidays, |out, (date, name)| write!(out, "{date},{}", Text(&name)))
}

/// CSV `time,sensor,value`.
pub fn write_series(out: impl Write, readings: impl IntoIterator<Item = Reading>) -> io::Result<()> {
    write_lines(out, "time,sensor,value\n", readings, |out, Reading { time, sensor, value }| {
        write!(out, "{time},{},{value}", Text(&sensor))
    })
}

/// CSV `time,vehicle,line,lat,lon,delay,speed`, in seconds and metres a second. What is unknown is empty.
pub fn write_positions(out: impl Write, positions: impl IntoIterator<Item = Position>) -> io::Result<()> {
    write_lines(out, "time,vehicle,line,lat,lon,delay,speed\n", positions, |out, position| {
        let Position { time, vehicle, line, point, delay_s, speed_mps, .. } = position;
        let (vehicle, line) = (Text(&vehicle), Text(line.as_deref().unwrap_or_default()));
        write!(out, "{time},{vehicle},{line},{},{}", point.lat(), point.lon())?;
        [delay_s, speed_mps].into_iter().try_for_each(|number| match number {
            Some(number) => write!(out, ",{number}"),
            None => write!(out, ","),
        })
    })
}

/// JSON lines with `id`, `time`, `author` and `text`, and `lat`, `lon` and `radius_m` where they apply.
pub fn write_posts(out: impl Write, posts: impl IntoIterator<Item = Post>) -> io::Result<()> {
    write_lines(out, "", posts, |out, Post { time, id, author, text, point, radius, .. }| {
        let (lat, lon) = (point.map(Point::lat), point.map(Point::lon));
        let radius_m = (radius.0 > 0.0).then_some(radius.0);
        Ok(serde_json::to_writer(out, &PostLine { id, time, author, text, lat, lon, radius_m })?)
    })
}

#[derive(Serialize)]
struct PostLine {
    id: Name,
    time: Timestamp,
    author: Name,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    lat: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lon: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    radius_m: Option<f64>,
}

fn write_lines<W: Write, T>(
    out: W,
    header: &str,
    records: impl IntoIterator<Item = T>,
    write_record: impl Fn(&mut BufWriter<W>, T) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    out.write_all(header.as_bytes())?;
    for record in records {
        write_record(&mut out, record)?;
        out.write_all(b"\n")?;
    }
    out.flush()
}

/// A CSV cell, quoted if RFC 4180 asks for it.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.contains([',', '"', '\n', '\r']) {
            write!(f, "\"{}\"", self.0.replace('"', "\"\""))
        } else {
            f.write_str(self.0)
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use roundtable_ontology::Metres;

    use super::*;

    #[test]
    fn awkward_names_are_quoted_and_unknown_values_left_empty() {
        let position = Position {
            time: Timestamp::from_millis(0),
            vehicle: "bus \"7\", old".into(),
            line: None,
            point: Point::wrapping(-1.5, 2.25),
            delay_s: Some(-30.0),
            speed_mps: None,
            trip: None,
        };
        let mut file = Vec::new();
        write_positions(&mut file, [position]).unwrap();
        let row = str::from_utf8(&file).unwrap().lines().nth(1);
        assert_eq!(row, Some(r#"1970-01-01T00:00:00Z,"bus ""7"", old",,-1.5,2.25,-30,"#));
    }

    #[test]
    fn a_post_without_a_place_has_no_coordinates_and_survives_gzip() {
        let (time, text) = (Timestamp::from_millis(0), "two\nlines".into());
        let post = Post {
            time,
            id: "1".into(),
            author: "a".into(),
            text,
            point: None,
            radius: Metres(0.0),
            hearsay: None,
        };
        let (mut file, mut line) = (Vec::new(), String::new());
        gzipped(&mut file, |out| write_posts(out, [post])).unwrap();
        flate2::read::GzDecoder::new(&file[..]).read_to_string(&mut line).unwrap();
        assert_eq!(
            line.trim_end(),
            r#"{"id":"1","time":"1970-01-01T00:00:00Z","author":"a","text":"two\nlines"}"#
        );
    }
}
