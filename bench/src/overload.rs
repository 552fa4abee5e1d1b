//! The service with three times as many anomalies, far apart, as it may have tables. One of them is a real fire.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use roundtable_config::{Additions, Deployment};
use roundtable_ontology::{Span, Timestamp};
use serde_json::{Value, json};

use crate::service::Service;

const TIMES_TOO_MANY: usize = 3;
/// Anomalies lie this many degrees apart, in rows of this many.
const APART: f64 = 0.2;
const ROW: usize = 60;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The product's binary
    binary: PathBuf,
}

pub(crate) async fn measure(args: &Args) -> anyhow::Result<Value> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("deployment.toml"), "simulated = true\n[service]\nclock = 'data'")?;
    let limit = Deployment::load(None, Additions::default())?.setup().tables.max_tables;
    let service = Service::start(&args.binary, folder.path(), "agent").await?;

    let (start, places): (Timestamp, _) = ("2025-05-13T12:00:00Z".parse()?, TIMES_TOO_MANY * limit);
    let place = |number: usize| (5.0 + APART * (number % ROW) as f64, 42.0 + APART * (number / ROW) as f64);
    let report = |number: usize, minute: i64, log_ratio: f64| {
        let end = start + Span::minutes(minute);
        json!({
            "id": format!("{number}/{minute}"),
            "generated_at": end,
            "interval": {"start": end - Span::minutes(5), "end": end},
            "area": {"type": "Point", "coordinates": place(number), "radius_m": 400},
            "log_likelihoods": {"fire": log_ratio, "not_incident": 0},
        })
    };
    // The fire comes when every table is taken, and amid more anomalies than there is room for.
    let (fire, began) = (places - 1, Instant::now());
    for (step, numbers) in (0..fire).collect::<Vec<_>>().chunks(limit).enumerate() {
        let minute = 5 * (step as i64 + 1);
        let faint = numbers.iter().map(|&number| report(number, minute, 2.5 + (number % 20) as f64 / 10.0));
        let reports: Value = faint.chain((step > 0).then(|| report(fire, minute, 12.0))).collect();
        service.post("reports", "application/json", reports.to_string().into_bytes()).await?;
    }
    let overview =
        service.overview_when(|it| it["counts"]["tables_anomalies"].as_u64() >= Some(places as u64)).await?;
    let seconds = began.elapsed().as_secs_f64();

    let (lon, lat) = place(fire);
    let alarms = service.json(&format!("alarms?bbox={lon},{lat},{lon},{lat}")).await?;
    let count = |name: &str| overview["counts"][name].as_u64().unwrap_or(0);
    Ok(json!({
        "seconds": seconds,
        "limit": limit,
        "anomalies": places,
        "most_open_tables": count("tables_most_open"),
        "shed": count("tables_shed") + count("tables_anomalies_dropped"),
        "says_so": overview["shedding"] == true && service.log().contains("shed"),
        "announces_the_strongest": alarms["features"].as_array().is_some_and(|it| !it.is_empty()),
    }))
}
