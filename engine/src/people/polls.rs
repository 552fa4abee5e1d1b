//! Questions to citizens: a few for each event, their replies as evidence, and how those turned out.

use roundtable::Manager;
use roundtable_ontology::{
    CITIZENS, Decision, Incident, LabelId, LabelTree, Likelihoods, Name, Question, Record, Refusal, Reply,
    TableId, Timestamp,
};
use serde::{Deserialize, Serialize};

use super::panel::Panel;
use super::topic::{Topic, is_kind_of};
use super::{ExitRule, Minutes, Scene};

/// Open and closed ones together. Few are open, since each takes citizens who then rest.
const MAX_POLLS: usize = 1000;
/// The other sources have settled a table only if they have moved its log odds this far since it asked.
const MIN_NEWS: f64 = 1.0;
/// They have found it real from this confidence on, whatever the budget makes of that.
const LIKELY: f64 = 0.6;

/// One question, put to several citizens.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Poll {
    /// The table that hears the replies: the one that asked, or its heir.
    table: TableId,
    topic: Topic,
    questions: Vec<Question>,
    /// Until when the table waits, while it does.
    open_until: Option<Timestamp>,
    /// The log odds by the other sources, when it asked.
    first_odds: Option<f64>,
    /// Whether it was so, once that is known from elsewhere.
    truth: Option<bool>,
}

impl Poll {
    fn settle(&mut self, truth: bool, panel: &mut Panel, minutes: &mut Minutes) {
        if self.truth.is_none() {
            self.truth = Some(truth);
            self.questions.iter().for_each(|question| check(question, truth, panel, minutes));
        }
    }

    /// What the other sources have come to without the citizens, if that is new and clear.
    fn truth_by_others(&mut self, manager: &Manager, scene: Scene<'_>) -> Option<bool> {
        let odds = manager.odds_without(&self.table, CITIZENS)?;
        let news = odds - *self.first_odds.get_or_insert(odds);
        let (confidence, settings) = (1.0 / (1.0 + (-odds).exp()), &scene.setup.tables);
        let is_real = news >= MIN_NEWS && confidence >= LIKELY.max(settings.announce);
        let is_nothing = news <= -MIN_NEWS && confidence < settings.doubt;
        (is_real || is_nothing).then_some(is_real)
    }
}

/// The open polls and those that closed lately, oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Polls(Vec<Poll>);

impl Polls {
    /// Takes a question up again. If it can still be answered, its table opens again to hear that.
    pub(super) fn resume(&mut self, question: &Question, manager: &mut Manager, now: Timestamp) {
        let Question { table, label, area, asked_at, expires_at, reply, .. } = question;
        let topic = Topic { label: label.clone(), bounds: *area.bounds(), seen_at: *expires_at };
        if topic.is_forgotten(now) {
            return;
        } else if !self.has_asked(table) {
            let (table, questions) = (table.clone(), Vec::new());
            self.keep(Poll { table, topic, questions, open_until: None, first_odds: None, truth: None });
        }
        let Some(poll) = self.0.iter_mut().find(|poll| poll.table == *table) else { return };
        poll.questions.push(question.clone());
        if reply.is_none() && now < *expires_at {
            poll.open_until = Some(*expires_at);
            manager.reopen(table, area, *asked_at, now);
            manager.wait_for_people(table, *expires_at);
        }
    }

    pub(super) fn has_asked(&self, table: &TableId) -> bool {
        self.0.iter().any(|poll| poll.table == *table)
    }

    /// Asks about a draft, unless its event has been asked about or nobody lives near. Returns until when there may
    /// be replies, if there may.
    pub(super) fn ask(
        &mut self,
        (draft, rule): (&Incident, &ExitRule),
        manager: &Manager,
        panel: &mut Panel,
        scene: Scene<'_>,
        minutes: &mut Minutes,
    ) -> Option<Timestamp> {
        let (clock, labels) = (scene.clock, &scene.setup.labels);
        let earlier =
            self.0.iter_mut().filter(|it| it.table == draft.id || it.topic.is(draft, clock, labels));
        if let Some(poll) = earlier.max_by_key(|poll| poll.table == draft.id) {
            poll.topic.see(clock);
            return poll.open_until.filter(|&until| clock < until);
        }
        let (area, expires_at) = (draft.area(), clock + rule.citizens_deadline());
        let question = |(citizen, number): (Name, u32)| Question {
            id: format!("{}-q{number}", draft.id).into(),
            citizen,
            table: draft.id.clone(),
            label: draft.label.clone(),
            area: area.clone(),
            asked_at: clock,
            expires_at,
            reply: None,
        };
        let questions: Vec<_> =
            panel.nearest(&area, rule, clock).into_iter().zip(1..).map(question).collect();
        if questions.is_empty() {
            return None;
        }
        for question in &questions {
            panel.note_question(question);
            minutes.records.push_back(Record::Question(question.clone()));
            minutes.tally.questions += 1;
        }
        self.keep(Poll {
            table: draft.id.clone(),
            topic: Topic::of(draft, expires_at),
            questions,
            open_until: Some(expires_at),
            first_odds: manager.odds_without(&draft.id, CITIZENS),
            truth: None,
        });
        Some(expires_at)
    }

    pub(super) fn reply(
        &mut self,
        (id, reply): (&Name, Reply),
        manager: &mut Manager,
        panel: &mut Panel,
        scene: Scene<'_>,
        minutes: &mut Minutes,
    ) -> Result<(), Refusal> {
        let unknown = || Refusal::Unknown(format!("there is no open question `{id}`"));
        let mut polls = self.0.iter_mut();
        let found = polls.find_map(|poll| Some((poll.questions.iter().position(|it| it.id == *id)?, poll)));
        let (place, poll) = found.ok_or_else(unknown)?;
        let question = &mut poll.questions[place];
        let weight = panel.weight(&question.citizen).ok_or_else(unknown)?;
        if question.reply.is_some() {
            return Err(Refusal::Conflict("this question has been answered".to_owned()));
        } else if scene.clock >= question.expires_at {
            return Err(Refusal::Conflict(format!("this question expired at {}", question.expires_at)));
        }

        question.reply = Some(reply);
        minutes.records.push_back(Record::Question(question.clone()));
        minutes.tally.replies += 1;
        panel.note_reply(&question.citizen, minutes);
        if let Some(truth) = poll.truth {
            check(question, truth, panel, minutes);
        }
        if let Some(sees_it) = claim(reply) {
            let label = scene.setup.labels.id(&question.label).unwrap_or(LabelId::INCIDENT);
            let says = Likelihoods::from_logs([(label, if sees_it { weight } else { -weight })]);
            manager.testify(&poll.table, CITIZENS.into(), id.clone(), says, scene.now);
        }
        if poll.questions.iter().all(|question| question.reply.is_some()) {
            poll.open_until = None;
        }
        Ok(())
    }

    /// Lets the heirs of merged tables hear the replies.
    pub(super) fn follow(&mut self, manager: &Manager) {
        for poll in &mut self.0 {
            if let Some(heir) = manager.heir_of(&poll.table) {
                poll.table = heir.clone();
            }
        }
    }

    /// Takes an expert's decision as the truth. Another label says nothing: a jam may have been in plain view.
    pub(super) fn settle(
        &mut self,
        table: &TableId,
        decision: &Decision,
        panel: &mut Panel,
        labels: &LabelTree,
        minutes: &mut Minutes,
    ) {
        for poll in self.0.iter_mut().filter(|poll| poll.table == *table) {
            match decision {
                Decision::Reject => poll.settle(false, panel, minutes),
                Decision::Relabel { label } if !is_kind_of(label, &poll.topic.label, labels) => {}
                // It may have been elsewhere, or over by the time that they looked.
                Decision::Redraw { .. } | Decision::End => {}
                _ => poll.settle(true, panel, minutes),
            }
        }
    }

    /// Closes those whose time is up, checks replies against the other sources, and forgets old ones.
    pub(super) fn review(
        &mut self,
        manager: &Manager,
        panel: &mut Panel,
        scene: Scene<'_>,
        minutes: &mut Minutes,
    ) {
        for poll in &mut self.0 {
            poll.open_until = poll.open_until.filter(|&until| scene.clock < until);
            let has_claims = poll.questions.iter().any(|question| question.reply.and_then(claim).is_some());
            if has_claims
                && poll.truth.is_none()
                && let Some(truth) = poll.truth_by_others(manager, scene)
            {
                poll.settle(truth, panel, minutes);
            }
        }
        self.0.retain(|poll| !poll.topic.is_forgotten(scene.clock) || manager.inquiry(&poll.table).is_some());
    }

    pub(super) fn next_deadline(&self) -> Option<Timestamp> {
        self.0.iter().filter_map(|poll| poll.open_until).min()
    }

    fn keep(&mut self, poll: Poll) {
        if self.0.len() >= MAX_POLLS {
            self.0.remove(self.0.iter().position(|poll| poll.open_until.is_none()).unwrap_or(0));
        }
        self.0.push(poll);
    }
}

/// Whether the citizen says that it is so, if they say either.
fn claim(reply: Reply) -> Option<bool> {
    (reply != Reply::Unsure).then_some(reply == Reply::Yes)
}

fn check(question: &Question, truth: bool, panel: &mut Panel, minutes: &mut Minutes) {
    if let Some(claim) = question.reply.and_then(claim) {
        panel.check(&question.citizen, claim == truth, minutes);
    }
}
