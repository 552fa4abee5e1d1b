//! The service, fed at a steady rate over loopback, under the data clock.
//!
//! Each source delivers each minute's records in one request. An alarm's delay ends when it has come down the event
//! stream, and is counted from two starts. One is the close of its round. The other is when the round's requests
//! were due, sent or not, which adds reading, storing and judging the records, and any queue that has built up.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use futures_util::future::try_join_all;
use roundtable_config::SourceKind;
use roundtable_connectors::read::Record;
use roundtable_connectors::write::input_line;
use roundtable_ontology::{Interval, Observation, Position, Reading, Span, Timestamp};
use roundtable_runtime::wall_clock;
use roundtable_sim::Nation;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep_until};

use crate::service::Service;
use crate::world::{self, KINDS};

const ROUND: Span = Span::minutes(1);
const START_HOUR: i64 = 12;
/// What one city sends in a simulated second, at the least.
const LEAST_RATE: f64 = 30.0;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The product's binary
    binary: PathBuf,
    /// How many cities feed it, of 1,000 cells each
    #[arg(long, default_value_t = 3)]
    cities: u32,
    /// Observations a second
    #[arg(long, default_value_t = 100_000.0)]
    rate: f64,
    /// For how long. Every five minutes each agent takes a snapshot, and then deletes the records that this covers
    #[arg(long, default_value_t = 630.0)]
    seconds: f64,
}

/// One source's requests, one after the other in a file.
struct Deliveries {
    source: &'static str,
    file: File,
    /// For each round, how many records and how many bytes.
    sizes: Vec<(u64, usize)>,
}

pub(crate) async fn measure(args: &Args) -> anyhow::Result<Value> {
    let length = Span::seconds((args.rate * args.seconds / LEAST_RATE / f64::from(args.cities)) as i64);
    let days = (length + Span::hours(START_HOUR)).ratio(Span::days(1)).ceil() as u32;
    let (nation, folder) = (Nation::new(args.cities, &world::large_city(days))?, tempfile::tempdir()?);
    let (start, history) =
        (world::at_hour(&nation, START_HOUR), |source: &str| format!("files = ['{source}.history']"));
    let prepare = |&kind| prepare(&nation, kind, (start, length), folder.path());
    let sources = KINDS.iter().map(prepare).collect::<anyhow::Result<Vec<_>>>()?;
    world::deploy(&nation, folder.path(), history, "[service]\nclock = 'data'")?;

    // A round is due when its records would have come at the rate.
    let (mut due, mut records) = (Vec::new(), 0);
    while (records as f64) < args.rate * args.seconds {
        let counts = sources.iter().map(|source| source.sizes.get(due.len()).map(|&(count, _)| count));
        records += counts.sum::<Option<u64>>().context("the simulated days have too few records")?;
        due.push(Duration::from_secs_f64(records as f64 / args.rate));
    }
    let end_of = |round: usize| start + ROUND * (round + 1) as f64;

    let service = Service::start(&args.binary, folder.path(), "admin").await?;
    let (stream, began) = (service.get("stream?kind=alarm").await?, Instant::now());
    let rounds: BTreeMap<_, _> =
        due.iter().enumerate().map(|(round, &due)| (end_of(round), began + due)).collect();
    let feed = async {
        let accepted = try_join_all(sources.into_iter().map(|source| source.send(&service, &rounds))).await?;
        let (seconds, last) = (began.elapsed().as_secs_f64(), json!(end_of(due.len() - 1)));
        let overview = service.overview_when(|overview| overview["tables_time"] == last).await?;
        anyhow::Ok((accepted.into_iter().sum::<u64>(), [seconds, began.elapsed().as_secs_f64()], overview))
    };
    let mut arrivals = Vec::new();
    let (accepted, [stored_seconds, decided_seconds], overview) = tokio::select! {
        fed = feed => fed?,
        ended = listen(stream, &mut arrivals) => return Err(ended.err().context("the event stream ended")?),
    };

    let (closings, mut from_close, mut from_due) = (closings(&service.log()), Vec::new(), Vec::new());
    for Arrival { round, at, by_clock } in arrivals {
        // When an agent has missed its deadline, the tables go on between two of the rounds that were sent.
        let due = rounds.range(..=round).next_back().map(|(_, due)| due);
        let (due, closed) = due.zip(closings.get(&round)).context("an alarm is of no round")?;
        from_close.push((by_clock - *closed).as_seconds());
        from_due.push((at - *due).as_secs_f64());
    }
    ensure!(!from_close.is_empty(), "there was no alarm");
    let sources = overview["sources"].as_array().into_iter().flatten();
    Ok(json!({
        "sent": records,
        "accepted": accepted,
        "stored_seconds": stored_seconds,
        "decided_seconds": decided_seconds,
        "rounds": rounds.len(),
        "alarms": from_close.len(),
        "from_close_s": quantiles(from_close),
        "from_due_s": quantiles(from_due),
        "missed_deadlines": sources.filter_map(|source| source["missed_deadlines"].as_u64()).sum::<u64>(),
        "most_open_tables": overview["counts"]["tables_most_open"],
    }))
}

/// Writes a source's history, which is the least that its agent needs, and its deliveries.
fn prepare(
    nation: &Nation,
    kind: SourceKind,
    (start, length): (Timestamp, Span),
    folder: &Path,
) -> anyhow::Result<Deliveries> {
    let (days, daily) = match kind {
        SourceKind::Transit => (2, Span::days(1)),
        SourceKind::Posts => (2, ROUND),
        _ => (8, Span::days(1)),
    };
    let during = world::on_days_before(start, start + daily, days)
        .chain([Interval::between(start - Span::hours(3), start + length)]);
    let mut records = world::records(nation, kind, during.collect()).peekable();
    let mut write_until = |limit: Timestamp, mut out: &mut dyn Write| {
        out.write_all(match kind {
            SourceKind::Transit => b"time,vehicle,line,lat,lon,delay\n",
            SourceKind::Posts => b"",
            _ => b"time,sensor,value\n",
        })?;
        let mut count = 0;
        while let Some(record) = records.next_if(|record| record.time() < limit) {
            count += 1;
            match record {
                Observation::Reading(Reading { time, sensor, value }) => {
                    writeln!(out, "{time},{sensor},{value}")
                }
                Observation::Position(Position { time, vehicle, line, point, delay_s, .. }) => {
                    let (line, delay) = (line.unwrap_or_default(), delay_s.unwrap_or_default());
                    writeln!(out, "{time},{vehicle},{line},{},{},{delay}", point.lat(), point.lon())
                }
                other => input_line(&mut out, &Record::Usable(other)),
            }?;
        }
        out.flush().map(|()| count)
    };
    write_until(start, &mut BufWriter::new(File::create(folder.join(format!("{}.history", kind.name())))?))?;

    let mut deliveries =
        Deliveries { source: kind.name(), file: tempfile::tempfile_in(folder)?, sizes: Vec::new() };
    for round in 1..=length.ratio(ROUND) as u32 {
        let mut body = Vec::new();
        deliveries.sizes.push((write_until(start + ROUND * round.into(), &mut body)?, body.len()));
        deliveries.file.write_all(&body)?;
    }
    // Or the system would write it out while the service waits for the disk.
    deliveries.file.sync_all()?;
    deliveries.file.rewind()?;
    Ok(deliveries)
}

impl Deliveries {
    /// Sends each when it is due, or as soon after as the last is acknowledged. Returns how many records were accepted.
    async fn send(mut self, service: &Service, rounds: &BTreeMap<Timestamp, Instant>) -> anyhow::Result<u64> {
        let mut accepted = 0;
        for ((end, &due), (_, bytes)) in rounds.iter().zip(self.sizes) {
            let mut body = vec![0; bytes];
            self.file.read_exact(&mut body)?;
            sleep_until(due).await;
            let path = format!("sources/{}/observations?complete_until={end}", self.source);
            accepted += service.post(&path, "text/plain", body).await?["accepted"].as_u64().unwrap_or(0);
        }
        Ok(accepted)
    }
}

/// When a revision of an alarm has come down the event stream.
struct Arrival {
    round: Timestamp,
    at: Instant,
    by_clock: Timestamp,
}

async fn listen(mut stream: reqwest::Response, arrivals: &mut Vec<Arrival>) -> anyhow::Result<()> {
    let mut unread = Vec::new();
    while let Some(chunk) = stream.chunk().await? {
        let (at, by_clock) = (Instant::now(), wall_clock());
        unread.extend_from_slice(&chunk);
        let whole = unread.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        for data in str::from_utf8(&unread[..whole])?.lines().filter_map(|line| line.strip_prefix("data: ")) {
            let alarm: Value = serde_json::from_str(data)?;
            let round = time(&alarm["properties"]["updated_at"]).context("an alarm has no time")?;
            // No round decides about the alarm for a source.
            let is_decided = alarm["properties"]["faulty_source"].is_null();
            arrivals.extend(is_decided.then_some(Arrival { round, at, by_clock }));
        }
        unread.drain(..whole);
    }
    Ok(())
}

/// From the service's log: when each round that announced something had all it needed, by the machine's clock.
fn closings(log: &str) -> BTreeMap<Timestamp, Timestamp> {
    let entries = log.lines().rev().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    entries.filter_map(|entry| time(&entry["round"]).zip(time(&entry["closed_at"]))).collect()
}

fn time(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

fn quantiles(mut values: Vec<f64>) -> Value {
    values.sort_by(f64::total_cmp);
    let at = |share: f64| values[((values.len() as f64 * share).ceil() as usize).max(1) - 1];
    json!({"median": at(0.5), "p90": at(0.9), "p99": at(0.99), "worst": at(1.0)})
}
