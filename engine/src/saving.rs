//! Carrying the core's state over a restart, an upgrade or a change of its set-up.
//!
//! A snapshot is two CBOR values: a [`Header`], then the [`State`]. CBOR names its fields, so a later release can
//! add one with a default and still read older snapshots. Indexes and all that the set-up gives are left out.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};

use roundtable::{Manager, digest};
use roundtable_ontology::{LabelId, LabelTree, Name, Received, Record, Timestamp};
use serde::{Deserialize, Serialize};

use crate::agents::Agents;
use crate::alarms::Alarms;
use crate::people::People;
use crate::rounds::{PROMPT, Round};
use crate::situations::{self, Situations};
use crate::watch::Watch;
use crate::{Core, Setup};

/// Rises when older snapshots can no longer be read, or would be misread. That includes a change to how rules
/// are compiled, since their state refers to the compiled form.
const VERSION: u32 = 1;

/// Why a snapshot or a set-up cannot be used. [`Core::resume`] is the way out.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RestoreError(String);

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
    /// Each label with its parent. The state knows labels only by their positions.
    labels: Vec<(Name, Option<LabelId>)>,
    /// Of the state's bytes. Tables trust their own indexes, so damage must not get as far as them.
    crc32: Option<u32>,
    /// What format 1 has in place of that.
    #[serde(skip_serializing)]
    digest: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct State<'a> {
    manager: roundtable::Snapshot<'a>,
    situations: situations::Snapshot<'a>,
    alarms: Cow<'a, Alarms>,
    people: Cow<'a, People>,
    agents: Cow<'a, Agents>,
    #[serde(default)]
    watch: Cow<'a, Watch>,
    inbox: Cow<'a, BTreeMap<Timestamp, Vec<Received>>>,
    last_query: u64,
    round: Option<Round>,
    closed: Timestamp,
    clock: Timestamp,
}

impl Core {
    /// Its whole state, but for messages and records that were not polled.
    pub fn snapshot(&self) -> Vec<u8> {
        let mut state = encode(&State {
            manager: self.manager.snapshot(),
            situations: self.situations.snapshot(),
            alarms: Cow::Borrowed(&self.alarms),
            people: Cow::Borrowed(&self.people),
            agents: Cow::Borrowed(&self.agents),
            watch: Cow::Borrowed(&self.watch),
            inbox: Cow::Borrowed(&self.inbox),
            last_query: self.last_query,
            round: self.round,
            closed: self.closed,
            clock: self.clock,
        });
        let (labels, crc32) = (outline(&self.setup.labels), Some(crc32fast::hash(&state)));
        state.splice(..0, encode(&Header { version: VERSION, labels, crc32, digest: None }));
        state
    }

    /// The core that took the snapshot. With the same set-up it goes on exactly as that would have; another is
    /// taken as by [`reconfigure`](Self::reconfigure).
    pub fn restore(setup: Setup, mut snapshot: &[u8]) -> Result<Self, RestoreError> {
        let damaged = |cause: String| RestoreError(format!("the snapshot is damaged: {cause}"));
        // No text can be longer than the whole, and a name must fit into the buffer at once.
        let mut buffer = vec![0; snapshot.len()];
        let header: Header = ciborium::de::from_reader_with_buffer(&mut snapshot, &mut buffer)
            .map_err(|error| damaged(error.to_string()))?;
        if header.version != VERSION {
            let message =
                format!("the snapshot is of version {}; this release reads {VERSION}", header.version);
            return Err(RestoreError(message));
        } else if header.labels != outline(&setup.labels) {
            return Err(RestoreError("the snapshot was taken with another label tree".to_owned()));
        } else if header.crc32 != Some(crc32fast::hash(snapshot)) && header.digest != Some(digest([snapshot]))
        {
            return Err(damaged("its checksum does not fit".to_owned()));
        }
        let state: State = ciborium::de::from_reader_with_buffer(snapshot, &mut buffer)
            .map_err(|error| damaged(error.to_string()))?;

        let Setup { labels, priors, tables, rules, .. } = setup.clone();
        let mut core = Self {
            manager: Manager::restore(labels, priors, tables, state.manager),
            situations: Situations::restore(rules, state.situations, state.closed),
            alarms: state.alarms.into_owned(),
            people: state.people.into_owned(),
            agents: state.agents.into_owned(),
            watch: state.watch.into_owned(),
            outbox: VecDeque::new(),
            inbox: state.inbox.into_owned(),
            last_query: state.last_query,
            round: state.round,
            closed: state.closed,
            clock: state.clock,
            ..Self::new(setup, [])
        };
        core.set_up_watch();
        core.announce_new_rules();
        Ok(core)
    }

    /// A core that goes on from what was announced, for when there is no snapshot to use. `latest` holds the last
    /// record of each subject, oldest first. Every id is kept; the tables ask for their evidence again.
    pub fn resume(setup: Setup, latest: &[Record], now: Timestamp) -> Self {
        let mut core = Self::new(setup, []);
        let incidents =
            || latest.iter().filter_map(|it| if let Record::Incident(it) = it { Some(it) } else { None });
        // Whatever the clock says, nothing may be dated before what is on record.
        core.closed = incidents().map(|event| event.incident.updated_at).fold(now.floor(PROMPT), Ord::max);
        core.clock = now.max(core.closed);
        incidents().for_each(|event| core.manager.resume(event, core.closed));
        core.situations = Situations::resume(core.setup.rules.clone(), latest, core.closed);
        core.alarms = Alarms::resume(latest, core.clock, core.setup.terms());
        core.people = People::resume(latest, &mut core.manager, core.closed);
        let changes = std::iter::from_fn(|| core.situations.poll()).collect();
        core.announce(changes);
        core.collect_messages();
        core
    }

    /// Goes on under other rules, priors and policies. The label tree must be the same.
    ///
    /// New rules are shown the incidents that can still be revised. The situations that they state again go on
    /// under their ids, and the others end or are retracted at once.
    pub fn reconfigure(&mut self, setup: Setup) -> Result<(), RestoreError> {
        if outline(&setup.labels) != outline(&self.setup.labels) {
            return Err(RestoreError("the label tree has changed".to_owned()));
        }
        self.manager.reconfigure(setup.priors.clone(), setup.tables.clone());
        self.situations.reconfigure(setup.rules.clone(), self.closed);
        self.setup = setup.sound();
        self.set_up_watch();
        self.announce_new_rules();
        Ok(())
    }

    fn announce_new_rules(&mut self) {
        let changes: Vec<_> = std::iter::from_fn(|| self.situations.poll()).collect();
        if !changes.is_empty() {
            self.announce(changes);
        }
        self.alarms.review(self.clock, self.setup.terms());
        self.records.extend(std::iter::from_fn(|| self.alarms.poll()));
    }
}

fn outline(labels: &LabelTree) -> Vec<(Name, Option<LabelId>)> {
    labels.ids().map(|label| (labels.name(label).clone(), labels.parent(label))).collect()
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Memory takes any bytes, and CBOR any value. Were it otherwise, `restore` would refuse what is cut short.
    let _ = ciborium::into_writer(value, &mut bytes);
    bytes
}
