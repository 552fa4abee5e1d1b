//! A panel of simulated citizens. They never answer; the visitor may do so for them.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::future::pending;

use roundtable_ontology::{Action, Record, RecordKind};
use roundtable_runtime::{Filter, Service, ServiceError};
use roundtable_sim::City;

use super::console;

/// One lives at every so many towers, which leaves few places with nobody near.
const TOWERS_PER_CITIZEN: usize = 4;

pub(super) async fn enrol(service: &Service, city: &City) -> Result<(), ServiceError> {
    for (tower, number) in city.cells().into_iter().step_by(TOWERS_PER_CITIZEN).zip(1..) {
        let citizen = format!("simulated-citizen-{number}").into();
        service.act("(demo)".into(), Action::Enrol { citizen, home: tower.area }, None).await?;
    }
    Ok(())
}

/// Prints one link for each table that asks, where a real deployment's webhook would send one to each citizen.
pub(super) async fn pass_on_questions(service: &Service, url: &str) -> anyhow::Result<Infallible> {
    let (mut news, mut told) = (service.news(), BTreeSet::new());
    loop {
        let store = service.store().clone();
        let latest =
            tokio::task::spawn_blocking(move || store.list(&Filter::new(RecordKind::Question))).await??;
        let (now, mut asking) = (service.overview().time, BTreeSet::new());
        for stored in latest.items {
            if let Record::Question(question) = stored.record
                && now < Some(question.expires_at)
                && asking.insert(question.table.clone())
                && !told.contains(&question.table)
            {
                let (label, link) = (question.label.replace('_', " "), service.link_for(&question));
                console::say(&format!(
                    "A citizen is asked what they see ({label}). Answer for them:\n\n  {url}/q/{link}\n"
                ));
            }
        }
        told = asking;
        if news.changed().await.is_err() {
            return pending().await;
        }
    }
}
