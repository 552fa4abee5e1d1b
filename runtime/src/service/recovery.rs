//! From what is on disk back to a running core.
//!
//! The usual way is exact: the snapshot, and then the journal since. Each of its rows must lead to the same
//! announcements as it did before. If one does not, because the program or its set-up has changed, what was
//! announced stands: the core resumes from the records, and its tables gather their evidence again.

use roundtable_engine::{Core, Setup};
use roundtable_ontology::{Span, Timestamp};

use super::input::Input;
use crate::store::journal::{Batch, Journal};
use crate::{ServiceError, Store, wall_clock};

/// A core that resumes is told of what ended this recently: as long as the rules may still revise an incident.
const RECENT_RECORDS: Span = Span::days(45);
/// It hears again the anomalies of this last stretch, since an agent that only posts cannot be asked again.
const RECENT_REPORTS: Span = Span::hours(1);

/// The core as it was at the last commit, or as near to that as can be had. Unless `exactly`, it does not try.
pub(super) fn recover(
    store: &Store,
    journal: &Journal,
    setup: &Setup,
    exactly: bool,
) -> Result<Core, ServiceError> {
    let Some((state, through)) = journal.snapshot()? else { return Ok(Core::new(setup.clone(), [])) };
    let reason = match exactly.then(|| Core::restore(setup.clone(), &state)) {
        Some(Ok(mut core)) => match replay(&mut core, journal, through, setup)? {
            true => return Ok(core),
            false => "the journal leads to other announcements than it did".to_owned(),
        },
        Some(Err(error)) => error.to_string(),
        None => "the core keeps failing from its snapshot".to_owned(),
    };
    tracing::warn!(reason, "going on from what was announced; the tables will gather their evidence again");
    resume(store, journal, through, setup)
}

/// Says whether all came out as before.
fn replay(core: &mut Core, journal: &Journal, after: i64, setup: &Setup) -> Result<bool, ServiceError> {
    journal.read(after, |commit| {
        let Some(inputs) = Input::all_of(&commit, &setup.labels) else { return false };
        inputs.into_iter().for_each(|input| input.apply(core));
        while core.poll_message().is_some() {}
        let mut again = Batch::default();
        while let Some(record) = core.poll_record() {
            again.announce(record, core.clock());
        }
        again.digest() == commit.digest
    })
}

fn resume(store: &Store, journal: &Journal, snapshot_row: i64, setup: &Setup) -> Result<Core, ServiceError> {
    let mut now = store.last_announced()?.unwrap_or(Timestamp::MIN);
    let mut anomalies = Vec::new();
    journal.read(journal.last_before(wall_clock() - RECENT_REPORTS)?.min(snapshot_row), |commit| {
        for input in commit
            .lines
            .iter()
            .flat_map(|lines| lines.lines())
            .filter_map(|line| Input::read(line, &setup.labels))
        {
            if let Input::Report { agent, at, report, .. } = input
                && report.table.is_none()
            {
                now = now.max(at);
                anomalies.push((agent, at, report));
            }
        }
        anomalies.retain(|&(_, at, _)| at + RECENT_REPORTS >= now);
        true
    })?;

    let recent = store.current_since(now - RECENT_RECORDS)?.into_iter().map(|stored| stored.record);
    let mut core = Core::resume(setup.clone(), &recent.collect::<Vec<_>>(), now);
    for (agent, _, report) in anomalies {
        core.handle_posted(&agent, report, now);
    }
    Ok(core)
}
