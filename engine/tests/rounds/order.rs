//! The order in which messages arrive never shows in what comes out.

use std::collections::VecDeque;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roundtable_ontology::{
    Action, Change, Downward, IncidentEvent, NoData, Progress, RtData, Signed, Stance, TableId, Upward,
};

use crate::world::{Agent, STEP, at, report, sign, square};
use crate::{core, events};

const NAMES: [&str; 3] = ["phone", "posts", "transit"];
const STEPS: i64 = 12;

type Output = (Vec<Downward>, Vec<IncidentEvent>);

/// What comes out if no agent reads on while any message is under way.
static IN_STEP: LazyLock<Output> = LazyLock::new(|| run(&[0, 1, 2], [0; 3]));

/// Two floods that run together, and a fire that one source is too late to see.
fn agents() -> [Agent; 3] {
    let floods = [
        sign("flood", 0..2, 0..2, 0..60),
        sign("flood", 8..10, 0..2, 10..60),
        sign("flood", 0..10, 0..2, 30..60),
    ];
    let fire = sign("fire", 20..22, 20..22, 10..40);
    let mut agents = NAMES.map(|name| Agent::new(name, floods.iter().chain([&fire]).cloned()));
    agents[1].cell_km = 2;
    agents[2].silent = 0..40;
    agents
}

/// Takes one message at a time from the agent whose turn it is. Each agent is its `lead` in steps ahead.
fn run(turns: &[usize], leads: [i64; 3]) -> Output {
    let (mut core, mut agents, mut asked) = (core(&NAMES), agents(), Vec::new());
    let mut under_way: [VecDeque<Upward>; 3] = Default::default();
    let mut turns = turns.iter().chain(&[0, 1, 2]).cycle();
    for step in -STEPS..STEPS {
        for ((agent, queue), lead) in agents.iter_mut().zip(&mut under_way).zip(leads) {
            if (0..STEPS).contains(&(step + lead)) {
                queue.extend(agent.advance());
            }
        }
        while under_way.iter().any(|queue| !queue.is_empty()) {
            let turn = *turns.next().unwrap();
            let Some(message) = under_way[turn].pop_front() else { continue };
            core.handle(&agents[turn].name, message, at(step * STEP));
            while let Some(message) = core.poll_message() {
                agents
                    .iter_mut()
                    .zip(&mut under_way)
                    .for_each(|(it, queue)| queue.extend(it.receive(&message)));
                asked.push(message.message);
            }
        }
    }
    (asked, events(&mut core))
}

#[test]
fn the_story_has_announcements_a_merger_and_ends() {
    for change in [Change::Opened, Change::Merged, Change::Ended] {
        assert!(IN_STEP.1.iter().any(|event| event.change == change), "nothing is {change:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 12,
        rng_seed: RngSeed::Fixed(2014),
        failure_persistence: None,
        max_shrink_iters: 8,
        ..Default::default()
    })]

    #[test]
    fn any_interleaving_gives_the_same_output(turns in prop::collection::vec(0..3usize, 1..200)) {
        prop_assert!(run(&turns, [0; 3]) == *IN_STEP);
    }

    #[test]
    fn agents_that_run_ahead_give_the_same_output(
        turns in prop::collection::vec(0..3usize, 1..200),
        leads in [0..=STEPS, 0..=STEPS, 0..=STEPS],
    ) {
        prop_assert!(run(&turns, leads) == *IN_STEP);
    }
}

#[test]
fn an_excuse_from_an_agent_that_runs_ahead_waits_for_its_round() {
    let mut core = core(&["phone", "posts"]);
    let action = Action::Investigate { area: square(0, 0, 1), start: at(10) };
    let table = TableId::new(core.act(Signed { by: "expert".into(), at: at(10) }, action).unwrap());
    let progress = |minute| Upward::Progress(Progress { watermark: at(minute), answered: u64::MAX });
    let excuse = |reason| Upward::NoData(table.clone(), reason);
    for message in [excuse(NoData::Learning), progress(10), excuse(NoData::Silent), progress(60)] {
        core.handle(&"posts".into(), message, at(10));
    }
    let smoke = |id| {
        Upward::Report(RtData {
            table: Some(table.clone()),
            ..report(id, square(0, 0, 1), 0..10, &[("fire", 12.0)])
        })
    };
    core.handle(&"press".into(), smoke("a"), at(10));
    for message in [smoke("b"), progress(10)] {
        core.handle(&"phone".into(), message, at(10));
    }
    let posts = events(&mut core)[0].incident.evidence[1].clone();
    assert_eq!((posts.source.as_str(), posts.stance), ("posts", Stance::Silent(NoData::Learning)));
}
